// Signatures that have been released, and whose functions have gained parameters since. A call picks the newer function.
// These serve a program that passes one as a value, or satisfies a protocol with it.

#if canImport(SwiftUI)
  import Sluice
  import SwiftUI

  extension Store {
    /// A binding that presents an optional child.
    @MainActor @_disfavoredOverload @_documentation(visibility: internal)
    public func binding<Child, ChildAction>(
      ifLet keyPath: KeyPath<State, Child?>, action embed: @escaping (ChildAction) -> Action, dismiss: Action
    ) -> Binding<PresentedChild<Child, ChildAction>?> {
      binding(ifLet: keyPath, action: embed, dismiss: dismiss, fileID: #fileID)
    }

    /// A binding that presents the payload of an enum's case.
    @MainActor @_disfavoredOverload @_documentation(visibility: internal)
    public func binding<Enum, Child, ChildAction>(
      state keyPath: KeyPath<State, Enum>, ifCase extract: @escaping (Enum) -> Child?,
      action embed: @escaping (ChildAction) -> Action, dismiss: Action
    ) -> Binding<PresentedChild<Child, ChildAction>?> {
      binding(state: keyPath, ifCase: extract, action: embed, dismiss: dismiss, fileID: #fileID)
    }
  }
#endif
