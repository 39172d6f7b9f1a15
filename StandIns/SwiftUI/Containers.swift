import Foundation

public struct VStack<Content: View>: PrimitiveView {
  private let content: Content

  public init(@ViewBuilder content: () -> Content) { self.content = content() }

  public var elements: [Element] { render(content) }
}

public struct HStack<Content: View>: PrimitiveView {
  private let content: Content

  public init(@ViewBuilder content: () -> Content) { self.content = content() }

  public var elements: [Element] { render(content) }
}

public struct List<SelectionValue: Hashable, Content: View>: PrimitiveView {
  private let content: Content

  public var elements: [Element] { render(content) }
}

extension List where SelectionValue == Never {
  public init(@ViewBuilder content: () -> Content) { self.content = content() }

  public init<Data: RandomAccessCollection, ID: Hashable, RowContent: View>(
    _ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder rowContent: @escaping (Data.Element) -> RowContent
  ) where Content == ForEach<Data, ID, RowContent> {
    content = ForEach(data, id: id, content: rowContent)
  }
}

/// Unlike SwiftUI's, it traps on a row that is a bare `if`, for which a `List` would build every row.
public struct ForEach<Data: RandomAccessCollection, ID: Hashable, Content: View>: View {
  public let body: ViewList

  public init(_ data: Data, id: KeyPath<Data.Element, ID>, @ViewBuilder content: @escaping (Data.Element) -> Content) {
    precondition(!isBareCondition(Content.self), "Put the `if` of the row \(Content.self) in a stack")
    body = ViewList(data.map(content))
  }

  public init(_ data: Data, @ViewBuilder content: @escaping (Data.Element) -> Content)
  where Data.Element: Identifiable, ID == Data.Element.ID {
    self.init(data, id: \.id, content: content)
  }
}

private func isBareCondition<Row: View>(_ row: Row.Type) -> Bool {
  row is any ExpressibleByNilLiteral.Type || (row != Never.self && isBareCondition(Row.Body.self))
}

public struct NavigationPath {}

public struct NavigationStack<Data, Root: View>: View {
  public let body: Root

  public init(@ViewBuilder root: () -> Root) where Data == NavigationPath { body = root() }

  /// Shows the root, whatever the path holds.
  public init(path: Binding<Data>, @ViewBuilder root: () -> Root)
  where Data: MutableCollection & RandomAccessCollection & RangeReplaceableCollection, Data.Element: Hashable {
    body = root()
  }
}

extension View {
  nonisolated public func navigationDestination<Value: Hashable, Destination: View>(
    for data: Value.Type, @ViewBuilder destination: @escaping (Value) -> Destination
  ) -> some View {
    ViewList([self])
  }
}

extension MutableCollection {
  /// It moves nothing, so that a test notices if Swift picks it over a collection's own method.
  public mutating func move(fromOffsets source: IndexSet, toOffset destination: Int) {}
}
