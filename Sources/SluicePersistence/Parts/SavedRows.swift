import SluiceCollections

/// A collection that is written row by row, from its diff with the version that the file has.
struct SavedRows<Row: Identifiable & Codable & Sendable>: SavedPart {
  /// A collection this small is quicker to load than to wait for.
  private static var smallCount: Int64 { 500 }

  private let coding: RowCoding<Row>
  private var order: Placements = Placements()
  private var rows: Entities<Row> = []
  /// Set while `rows` are only those of the first screen. Nothing may be written until `catchUp` has loaded the rest.
  private(set) var isPartial: Bool = false
  /// The revision of the first screen's rows. A collection with the same lineage was made from those rows alone, so
  /// saving it would delete the rest.
  private var firstScreenRevision: Revision?
  /// Rows that took a default as they loaded. The next save writes them, as that way of loading is slow.
  private var filledNumbers: Set<Int64> = []

  init(_ coding: RowCoding<Row>) { self.coding = coding }

  /// Replaces `initial` if the file has the collection.
  init(_ coding: RowCoding<Row>, in database: Database, how: Loading, loadingInto initial: inout Entities<Row>) throws {
    self.coding = coding
    guard var table: RowTable = try database.table(named: coding.name) else { return }
    if table.part.kind == .partitions {
      guard how.mayWrite else { throw table.needsConversion }
      var order = Placements()
      try database.convert(table, to: .rows) { new, json, _ in
        try RowsEdit(inserted: [(order.placements.count, json)]).write(to: new, order: &order)
      }
      table = try database.table(named: coding.name) ?? table
    }
    if how.isFirstScreenOnly, table.part.rowCount > Self.smallCount {
      try loadFirstScreen(of: table)
    } else {
      try load(table)
    }
    initial = rows
  }

  private mutating func loadFirstScreen(of table: RowTable) throws {
    // A row that is passed over is reported when the rest loads.
    let quiet = RowCoding(
      name: coding.name, example: coding.example, onBadRow: coding.onBadRow.map { _ in { @Sendable _ in } },
      kit: coding.kit)
    var (shown, numbers): ([Row], [Int64]) = ([], [])
    for number in table.part.firstScreen {
      guard let row: Row = try table.record(numbered: number, { try quiet.row(in: $0, of: table.database) }) ?? nil
      else { continue }
      shown.append(row)
      numbers.append(number)
    }
    (rows, isPartial) = (try quiet.distinct(shown, numbers: { numbers }, of: table.database).0, true)
    // An empty collection normally has no storage. Giving it some lets `PartAccess.wasEmptied` tell a first screen with
    // no rows from a collection that the app has emptied.
    rows.reserveStorage()
    firstScreenRevision = rows.erased.revision
  }

  private mutating func load(_ table: RowTable) throws {
    let (coding, database): (RowCoding<Row>, Database) = (coding, table.database)
    var (records, decoded, hidden, filled): ([Placement], [Row], [Int64], [Int64]) = ([], [], [], [])
    records.reserveCapacity(Int(min(table.part.rowCount, 1 << 20)))
    decoded.reserveCapacity(records.capacity)
    let decode: (any Decoder, inout [Row]) -> Bool = coding.kit.decode
    try table.readAll { record in
      records.append(try table.placement(of: record))
      guard !record.appendQuickly(to: &decoded, with: decode) else { return }
      var wasFilled: Bool = false
      if try !coding.appendFromJSON(record, of: database, to: &decoded, wasFilled: &wasFilled) {
        hidden.append(record.number)
      }
      if wasFilled { filled.append(record.number) }
    }
    let indices: [Int]
    (order, indices) = try table.arrange(records)
    order.hidden = Set(hidden)
    if !hidden.isEmpty {
      let byNumber: [Int64: Row] = Dictionary(uniqueKeysWithValues: zip(order.visibleNumbers.sorted(), decoded))
      decoded = order.visibleNumbers.compactMap { byNumber[$0] }
    } else if !indices.elementsEqual(indices.indices) {
      decoded = indices.map { decoded[$0] }
    }
    let repeats: [Int64]
    (rows, repeats) = try coding.distinct(decoded, numbers: { order.visibleNumbers }, of: database)
    order.hidden.formUnion(repeats)
    (filledNumbers, isPartial) = (Set(filled), false)
  }

  mutating func write(_ snapshot: PartSnapshot, to database: Database) throws -> StorageError? {
    order.prepare()
    precondition(!isPartial, "A part of a collection must never be saved as the whole")
    var target: Entities<Row> = snapshot.value as! Entities<Row>
    guard !isFirstScreen(target) else {
      throw StorageError(
        .misuse, path: database.path, reason: "the store has only the first screen of \"\(coding.name)\"")
    }
    // By bytes, since a row's `==` may compare ids alone.
    var changes: Entities<Row>.Changes = changesToSave(in: target)
    let (encoded, fault) = try coding.encode(
      changes.inserted.map { $0.row } + changes.updated.map { $0.new }, in: &target, saved: rows, for: database)
    if fault != nil { changes = changesToSave(in: target) }

    let edit = RowsEdit(
      removed: changes.removed.map { $0.index },
      updated: changes.updated.compactMap { change in encoded[change.new.id].map { (change.oldIndex, $0) } },
      moved: changes.moved.map { ($0.oldIndex, $0.newIndex) },
      inserted: changes.inserted.compactMap { change in encoded[change.row.id].map { (change.index, $0) } })
    let table: RowTable = try database.table(named: coding.name) ?? database.addTable(named: coding.name, kind: .rows)
    try edit.write(to: table, order: &order)
    (rows, filledNumbers) = (target, [])
    try table.finish(firstScreen: snapshot.firstScreen.map(numbers(of:)))
    return fault
  }

  private func changesToSave(in target: Entities<Row>) -> Entities<Row>.Changes {
    var changes: Entities<Row>.Changes = target.changes(since: rows, byBytes: true)
    guard !filledNumbers.isEmpty else { return changes }
    let edited: Set<Int> = Set(changes.updated.map(\.oldIndex))
    for (index, (number, row)) in zip(order.visibleNumbers, rows).enumerated() {
      guard filledNumbers.contains(number), !edited.contains(index), let newIndex: Int = target.index(id: row.id) else {
        continue
      }
      changes.updated.append(.init(oldIndex: index, newIndex: newIndex, old: row, new: row))
    }
    return changes
  }

  private func numbers(of ids: [AnyHashable]) -> [Int64] {
    let locate: (Int) -> Int = order.makeLocator()
    return Set(ids.compactMap { ($0.base as? Row.ID).flatMap(rows.index(id:)) }).sorted().map {
      order.placements[locate($0)].id
    }
  }

  mutating func catchUp(with database: Database, changedRows: Set<Int64>?) throws -> Merge? {
    let base: Entities<Row> = rows
    guard let table: RowTable = try database.table(named: coding.name) else {
      forgetFile()
      return { Entities<Row>().merging($0 as! Entities<Row>, base: base) }
    }
    guard table.part.kind == .rows else { throw table.needsConversion }
    if isPartial {
      try load(table)
    } else {
      guard changedRows?.isEmpty != true else { return nil }
      try reread(changedRows, of: table)
    }
    return { [theirs = rows] in theirs.merging($0 as! Entities<Row>, base: base) }
  }

  /// Decodes only the rows whose contents have changed, and leaves `rows` an edited copy, so that queries see just those.
  private mutating func reread(_ changed: Set<Int64>?, of table: RowTable) throws {
    order.prepare()
    var known: [Int64: Row] = Dictionary(uniqueKeysWithValues: zip(order.visibleNumbers, rows))
    var records: [Placement] = changed.map { changed in order.placements.filter { !changed.contains($0.id) } } ?? []
    var freshIDs: Set<Row.ID> = []
    func take(_ record: Record) throws {
      records.append(try table.placement(of: record))
      guard order.placements[id: record.number]?.contents != record.contents else { return }
      known[record.number] = try coding.row(in: record, of: table.database)
      if let id: Row.ID = known[record.number]?.id { freshIDs.insert(id) }
    }
    if let changed {
      for number in changed { try table.record(numbered: number, take) }
    } else {
      try table.readAll(take)
    }
    guard records.count == table.part.rowCount else { throw table.damage("the table") }
    var newOrder: Placements = try table.arrange(records).order
    newOrder.hidden = Set(newOrder.numbers.filter { known[$0] == nil })
    let numbers: [Int64] = newOrder.visibleNumbers
    let (fresh, repeats) = try coding.distinct(
      numbers.compactMap { known[$0] }, numbers: { numbers }, of: table.database)
    newOrder.hidden.formUnion(repeats)
    var changes: Entities<Row>.Changes = fresh.changes(since: rows, byBytes: true)
    // Copying a row may change its padding, so only the rows that were decoded again count as updated.
    changes.updated.removeAll { !freshIDs.contains($0.new.id) }
    rows.apply(changes)
    order = newOrder
  }

  mutating func forgetFile() {
    (order, rows, filledNumbers, isPartial, firstScreenRevision) = (Placements(), [], [], false, nil)
  }

  func isFirstScreen(_ value: any Sendable) -> Bool {
    firstScreenRevision?.distance(to: (value as! Entities<Row>).erased.revision) != nil
  }

  func isUnrelated(to value: any Sendable) -> Bool { rows.isUnrelated(to: value as! Entities<Row>) }
}

/// How a file's parts are loaded.
struct Loading {
  var isFirstScreenOnly: Bool = false
  var mayWrite: Bool = true
}

extension RowTable {
  var needsConversion: StorageError {
    let reason: String = part.kind == .rows ? "it is not stored by partition" : "it is stored by partition"
    return StorageError(.undecodable(part: part.name, row: nil), path: database.path, reason: reason)
  }
}
