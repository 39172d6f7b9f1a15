import Sluice
import Testing

private protocol Pageable { func prefix(_ count: Int) -> Self }

extension LiveQuery: Pageable {}

@MainActor struct ReleasedSignatureTests {
  struct Row: Identifiable { let id: Int }

  @Test func functionsThatGainedParametersStillServeAsValuesAndWitnesses() {
    let store = Store<Entities<Row>, Int>(initialState: Entities((0..<9).map(Row.init))) { rows, id in
      rows.remove(id: id)
      return .none
    }
    func firstTwo<Rows: Pageable>(of rows: Rows) -> Rows { rows.prefix(2) }
    let query = store.liveQuery(\.self)
    let pages = [0..<1, 3..<5].map(query.window) + [3].map(query.prefix) + [firstTwo(of: query)]
    let scope: (KeyPath<Entities<Row>, Int>, @escaping (Int) -> Int) -> Store<Int, Int> = store.scope(state:action:)
    let count = scope(\.count) { $0 }
    count.send(0)
    #expect(count.state == 8 && pages.map { Array($0.ids.value) } == [[1], [4, 5], [1, 2, 3], [1, 2]])
  }
}
