// Signatures that have been released, and whose functions have gained parameters since. A call picks the newer function.
// These serve a program that passes one as a value, or satisfies a protocol with it.

extension Store {
  /// A store for a child feature.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func scope<Child, ChildAction>(
    state keyPath: KeyPath<State, Child>, action embed: @escaping (ChildAction) -> Action
  ) -> Store<Child, ChildAction> {
    scope(state: keyPath, action: embed, fileID: #fileID)
  }

  /// A store for an optional child.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func scope<Child, ChildAction>(
    ifLet keyPath: KeyPath<State, Child?>, action embed: @escaping (ChildAction) -> Action
  ) -> Store<Child, ChildAction>? {
    scope(ifLet: keyPath, action: embed, fileID: #fileID)
  }

  /// A store for the payload of an enum's case.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func scope<Enum, Child, ChildAction>(
    state keyPath: KeyPath<State, Enum>, ifCase extract: @escaping (Enum) -> Child?,
    action embed: @escaping (ChildAction) -> Action
  ) -> Store<Child, ChildAction>? {
    scope(state: keyPath, ifCase: extract, action: embed, fileID: #fileID)
  }

  /// A store for one row.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func scope<Row, RowAction>(
    state keyPath: KeyPath<State, Entities<Row>>, id: Row.ID, action embed: @escaping (Row.ID, RowAction) -> Action
  ) -> Store<Row, RowAction>? {
    scope(state: keyPath, id: id, action: embed, fileID: #fileID)
  }

  /// A store for one screen of a stack.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func scope<Screen, ScreenAction>(
    state keyPath: KeyPath<State, ScreenStack<Screen>>, id: ScreenID,
    action embed: @escaping (ScreenID, ScreenAction) -> Action
  ) -> Store<Screen, ScreenAction>? {
    scope(state: keyPath, id: id, action: embed, fileID: #fileID)
  }
}

extension LiveQuery {
  /// The first `count` rows.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func prefix(_ count: Int) -> LiveQuery<Row> {
    prefix(count, fileID: #fileID)
  }

  /// The first rows, as many as `count` says at the time.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func prefix(_ count: Derived<Int>) -> LiveQuery<Row> {
    prefix(count, fileID: #fileID)
  }

  /// The rows at these positions.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func window(_ positions: Range<Int>) -> LiveQuery<Row> {
    window(positions, fileID: #fileID)
  }

  /// The rows at the positions that `positions` says at the time.
  @_disfavoredOverload @_documentation(visibility: internal)
  public func window(_ positions: Derived<Range<Int>>) -> LiveQuery<Row> {
    window(positions, fileID: #fileID)
  }
}

extension UndoMark {
  /// An undoable step.
  @_disfavoredOverload @_documentation(visibility: internal)
  public static func step(
    _ name: String, group: AnyHashable? = nil, onUndo: Cmd<Action> = .none, onRedo: Cmd<Action> = .none
  ) -> UndoMark {
    step(name, group: group, id: nil, onUndo: onUndo, onRedo: onRedo)
  }
}

extension UndoablePart {
  /// A collection that is undone row by row.
  @_disfavoredOverload @_documentation(visibility: internal)
  public static func rows<Row: Equatable, each Field: Equatable>(
    _ keyPath: WritableKeyPath<State, Entities<Row>>, fields: repeat WritableKeyPath<Row, each Field>
  ) -> UndoablePart {
    rows(keyPath, id: nil, fields: repeat each fields)
  }
}
