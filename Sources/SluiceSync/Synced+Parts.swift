import Sluice
import SluicePersistence

extension StoredPart {
  /// A synced table: its rows, its pending mutations and its cursor, which are saved together or not at all.
  ///
  /// The file has the rows that the user sees under `name`, and the server's versions of the pending ones under
  /// `name_confirmed`. A migration of the rows must change both. `example` gives new properties their defaults.
  public static func synced<Mutation>(
    _ name: String, _ keyPath: WritableKeyPath<State, Synced<Mutation>>, example: Mutation.Row? = nil
  ) -> StoredPart {
    .together(
      .rows(name, keyPath.appending(path: \.rows), example: example),
      .rows("\(name)_confirmed", keyPath.appending(path: \.confirmed), example: example),
      .rows("\(name)_outbox", keyPath.appending(path: \.loadedOutbox)),
      .rows("\(name)_set_aside", keyPath.appending(path: \.setAsideEntries)),
      .value("\(name)_bookmark", keyPath.appending(path: \.bookmark)))
  }
}

extension UndoablePart {
  /// A synced table. Undo performs the inverse of each mutation, unless that has been rolled back.
  @inlinable
  public static func synced<Mutation>(_ keyPath: WritableKeyPath<State, Synced<Mutation>>) -> UndoablePart {
    synced(keyPath, inverses: { $1.inverses(since: $0) }, enqueue: { $0.enqueue($1, undoing: $2) })
  }

  /// The closures are made in the app's code, where they are specialized for its rows.
  @usableFromInline
  static func synced<Mutation>(
    _ keyPath: WritableKeyPath<State, Synced<Mutation>>,
    inverses: @escaping (_ old: Synced<Mutation>, _ new: Synced<Mutation>) -> [Synced<Mutation>.Undo],
    enqueue: @escaping (inout Synced<Mutation>, Mutation, _ undoing: Int) -> Void
  ) -> UndoablePart {
    UndoablePart(
      keyPath, diff: inverses, canRevert: { $1.canUndo($0) }, revert: { enqueue(&$1, $1.inverse(of: $0), $0.number) })
  }
}

extension Synced {
  /// How to undo the mutation with this number, in the table with this client id.
  @usableFromInline typealias Undo = (number: Int, inverse: Mutation, clientID: String?, isSmall: Bool)

  fileprivate func inverse(of undo: Undo) -> Mutation { revisedInverses[id: undo.number]?.mutation ?? undo.inverse }

  /// The table may have been replaced since, as at a sign-out.
  fileprivate func canUndo(_ undo: Undo) -> Bool {
    (undo.clientID == nil || undo.clientID == bookmark.clientID) && undo.number < bookmark.nextNumber
      && !rolledBackNumbers.contains(undo.number) && !(undo.isSmall && changesNothing(inverse(of: undo)))
  }

  /// Rows are compared as they encode, since their `==` may look at ids alone. That is too slow for a bulk edit, as a view
  /// may ask after every action whether it can undo.
  private func changesNothing(_ mutation: Mutation) -> Bool {
    let coder = JSONCoder()
    return Self.run(mutation, over: rows).written.allSatisfy { id, row in
      (try? coder.encode([row]) == coder.encode([rows[id: id]])) == true
    }
  }

  /// Those of the mutations that have been performed since `old`.
  @inlinable
  func inverses(since old: Synced) -> [Undo] {
    var draft = EditableRows<Row> { old.rows[id: $0] }
    let start: Int = outbox.partitionPoint { $0.id >= old.bookmark.nextNumber }
    return outbox[start...].compactMap { entry in
      guard let mutation: Mutation = entry.mutation else { return nil }
      defer { if entry.id != outbox.last?.id { _ = draft.run(mutation) } }
      return mutation.inverse(in: draft).map {
        (entry.id, $0, bookmark.clientID, entry.rowIDs.count == 1 && outbox.count - start <= 32)
      }
    }
  }
}
