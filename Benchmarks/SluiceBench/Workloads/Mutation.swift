import SluiceSync

private struct Flag: SyncMutation {
  let ids: [Int]

  func apply(to rows: inout EditableRows<Row>) { for id in ids { rows[id: id]?.done.toggle() } }
}

/// One mutation of 10,000 of 200,000 rows under an observed top 50, against the same edit of a table that is not synced.
@MainActor
func runMutation() throws {
  let samples: [Row] = Row.samples(200_000)
  let ids: [Int] = (0..<10_000).map { $0 * 20 + scrambled($0) % 20 }
  var expected: [Row] = samples
  for id in ids { expected[id].done.toggle() }
  func time<State>(_ store: Store<State, [Int]>, rows: KeyPath<State, Entities<Row>>, in times: inout Samples) throws {
    let token: SinkToken = store.liveQuery(rows).sorted(by: \.score).prefix(50).results.sink { _ in }
    times.time { store.send(ids) }
    token.cancel()
    guard store.state[keyPath: rows].elementsEqual(expected) else { throw BenchFailure("mutation gave wrong rows") }
  }
  var (synced, plain): (Samples, Samples) = (Samples(), Samples())
  for _ in 0..<11 {
    let syncedStore = Store<Synced<Flag>, [Int]>(initialState: Synced(Entities(samples))) { table, ids in
      table.perform(Flag(ids: ids))
      return .none
    }
    try time(syncedStore, rows: \.rows, in: &synced)
    let plainStore = Store<Entities<Row>, [Int]>(initialState: Entities(samples)) { rows, ids in
      for id in ids { rows[id: id]?.done.toggle() }
      return .none
    }
    try time(plainStore, rows: \.self, in: &plain)
  }
  synced.print("mutation", against: plain, target: nil)
}
