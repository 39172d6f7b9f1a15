// Keeping `rows` equal to the server's rows with the pending mutations applied.
//
// There is one whole table, `rows`. A row that no pending mutation has used is the server's. For the others, `confirmed`
// has the server's version, and `pendingRows` says which mutations used them. When such a row changes on the server, or
// one of its mutations leaves the outbox, the mutations that are linked to it through shared rows run again. That is a
// *rebase*. It edits `rows` in place, so queries and storage see only those rows.
//
// What runs once for each row is inlinable, and so is the way to it, so that it is specialized for the app's rows.

import Foundation
import Sluice

extension Synced {
  // Inlinable code cannot use the internal setter of a public property.
  @usableFromInline var writableRows: Entities<Row> {
    get { rows }
    _modify { yield &rows }
  }

  @usableFromInline var writablePendingRows: Entities<PendingRow> {
    get { pendingRows }
    _modify { yield &pendingRows }
  }

  /// The outbox as it is loaded. `pendingRows` follows from it, and so is not stored.
  var loadedOutbox: Entities<OutboxEntry<Mutation>> {
    get { outbox }
    set {
      (outbox, pendingRows) = (newValue, [])
      for entry in outbox {
        let numbers: [Int] = [entry.id]
        for id in entry.rowIDs { note(numbers, uses: id) }
      }
    }
  }

  @inlinable
  mutating func enqueue(_ mutation: Mutation, formerKey: String? = nil, undoing undone: Int? = nil) {
    let number: Int = bookmark.nextNumber
    bookmark.nextNumber += 1
    let (ids, written): ([Row.ID], [Row.ID: Row?]) = Self.run(mutation, over: rows)
    let numbers: [Int] = [number]
    for id in ids {
      let old: Row? = written[id].map { writableRows.set($0, id: id) } ?? rows[id: id]
      if note(numbers, uses: id), let old { confirmed.upsert(old) }
    }
    outbox.append(OutboxEntry(number: number, mutation, rowIDs: ids, formerKey: formerKey))
    if let undone { outbox[id: undone]?.undoneBy = number }
    plan()
  }

  /// A function of its own, so that its copy of the rows has gone before they are edited.
  @inlinable
  static func run(_ mutation: Mutation, over rows: Entities<Row>) -> (ids: [Row.ID], written: [Row.ID: Row?]) {
    var draft = EditableRows<Row> { rows[id: $0] }
    return (draft.run(mutation), draft.written)
  }

  /// Returns whether the row was not pending before. It takes an array, which all the rows of a mutation then share.
  @inlinable @discardableResult
  mutating func note(_ numbers: [Int], uses id: Row.ID) -> Bool {
    guard writablePendingRows[id: id]?.numbers.append(contentsOf: numbers) == nil else { return false }
    writablePendingRows.append(PendingRow(id: id, numbers: numbers))
    return true
  }

  /// Takes the server's version of a row. The caller must then rebase `staleIDs`.
  @inlinable
  mutating func confirm(_ row: Row?, id: Row.ID, staleIDs: inout IDSequence<Row.ID>) {
    guard pendingRows.contains(id: id) else {
      writableRows.set(row, id: id)
      return
    }
    confirmed.set(row, id: id)
    staleIDs.append(id)
  }

  /// Takes a mutation out of the outbox. The caller must then rebase `staleIDs`.
  @inlinable
  mutating func retire(_ entry: OutboxEntry<Mutation>, staleIDs: inout IDSequence<Row.ID>) {
    outbox.remove(id: entry.id)
    for id in entry.rowIDs {
      if pendingRows[id: id]?.numbers == [entry.id] {
        // No other mutation uses the row, so it is the server's again, with nothing to run.
        writablePendingRows.remove(id: id)
        writableRows.set(confirmed.remove(id: id), id: id)
      } else {
        writablePendingRows[id: id]?.numbers.removeAll { $0 == entry.id }
        staleIDs.append(id)
      }
    }
  }

  @inlinable
  mutating func rebase(_ staleIDs: IDSequence<Row.ID>) {
    guard !staleIDs.elements.isEmpty else { return }
    let rerun: Rerun = rerunMutations(linkedTo: staleIDs)
    var users: [Row.ID: [Int]] = [:]
    for (number, ids) in rerun.uses {
      for id in ids { users[id, default: []].append(number) }
      if outbox[id: number]?.rowIDs != ids { outbox[id: number]?.rowIDs = ids }
    }
    for id in rerun.ids {
      let wasPending: Bool = pendingRows.contains(id: id)
      guard wasPending || users[id] != nil else { continue }
      let base: Row? = serverRow(id: id)
      if let numbers: [Int] = users[id] {
        if !wasPending { confirmed.set(base, id: id) }
        writablePendingRows.upsert(PendingRow(id: id, numbers: numbers))
      } else {
        confirmed.remove(id: id)
        writablePendingRows.remove(id: id)
      }
      writableRows.set(rerun.written[id] ?? base, id: id)
    }
  }

  /// After a rollback, the inverses of later mutations may hold what was rolled back. The caller must then rebase.
  mutating func reviseInverses(linkedTo staleIDs: IDSequence<Row.ID>) {
    var draft = EditableRows<Row>(over: serverRow(id:))
    for (number, _) in rerunMutations(linkedTo: staleIDs).uses {
      guard let entry = outbox[id: number], let mutation: Mutation = entry.mutation else { continue }
      if let inverse: Mutation = mutation.inverse(in: draft) {
        revisedInverses.upsert(OutboxEntry(number: number, inverse, rowIDs: [], formerKey: nil))
        if let undo: Int = entry.undoneBy { outbox[id: undo]?.replaceMutation(with: inverse) }
      } else {
        rolledBackNumbers.insert(number)
      }
      _ = draft.run(mutation)
    }
  }

  @inlinable
  func serverRow(id: Row.ID) -> Row? { pendingRows.contains(id: id) ? confirmed[id: id] : rows[id: id] }

  /// Every row that is involved; the rows that each mutation used, in the order that they ran; and what they wrote.
  @usableFromInline typealias Rerun = (ids: [Row.ID], uses: [(number: Int, ids: [Row.ID])], written: [Row.ID: Row?])

  @inlinable
  func rerunMutations(linkedTo staleIDs: IDSequence<Row.ID>) -> Rerun {
    var (ids, numbers, followedCount): (IDSequence<Row.ID>, Set<Int>, Int) = (staleIDs, [], 0)
    while true {
      while followedCount < ids.elements.count {
        for number in pendingRows[id: ids.elements[followedCount]]?.numbers ?? [] where numbers.insert(number).inserted
        {
          ids.append(contentsOf: outbox[id: number]?.rowIDs ?? [])
        }
        followedCount += 1
      }
      var draft = EditableRows<Row>(over: serverRow(id:))
      let uses: [(number: Int, ids: [Row.ID])] = numbers.sorted().map { number in
        (number, outbox[id: number]?.mutation.map { draft.run($0) } ?? [])
      }
      // A mutation may use other rows than before, and those may have mutations of their own.
      for use in uses { ids.append(contentsOf: use.ids) }
      if followedCount == ids.elements.count { return (ids.elements, uses, draft.written) }
    }
  }
}

extension Entities {
  /// Returns the row that was there.
  @inlinable @discardableResult
  mutating func set(_ row: Element?, id: Element.ID) -> Element? {
    if let row { upsert(row) } else { remove(id: id) }
  }
}
