import Foundation
import Sluice
import SluiceTesting
import Testing

@MainActor @Suite struct ReplacedStackTests {
  let store = makeHouse()

  static let replacements: [@Sendable (inout House.State) -> Void] = [
    { $0.stack = [Guest.State(), Guest.State()] },
    { $0 = House.State(stack: [Guest.State(), Guest.State()]) },
    {
      $0.stack = ScreenStack()
      for _ in 0..<2 { $0.stack.push(Guest.State()) }
    },
  ]

  @Test(arguments: 0..<3) func anOldIDNamesNoScreenOfTheNewStack(replacement: Int) {
    store.send(.edit { $0.stack.push(Guest.State()) })
    for _ in 0..<2 {
      let old = store.stack.ids[1]
      store.send(.edit(Self.replacements[replacement]))
      #expect(
        !store.stack.ids.contains(old) && store.scope(state: \.stack, id: old, action: House.Action.screen) == nil)
      store.send(.screen(old, .write(1)))
      store.send(.edit { $0.stack.pop(from: old) })
      store.send(.edit { $0.stack[id: old] = nil })
      #expect(store.stack == [Guest.State(), Guest.State()] && store.stack[id: old] == nil)
    }
  }

  @Test func aStackEqualsALiteralOfItsScreensInAndOutOfAReducer() {
    let store = makeStore(ScreenStack<String>())
    store.send { $0.push("settings") }
    let before = store.state
    store.send { if $0 != ["settings"] { $0 = ["other"] } }
    #expect(store.state.ids == before.ids && store.state == ["settings"])
    store.send { $0 = ["settings"] }
    #expect(store.state.ids != before.ids && store.state == before)
  }

  /// With many readers, the store evaluates the getter as the action ends.
  @Test(arguments: [1, 200]) func aGetterMayCompareAStackWithALiteral(readerCount: Int) {
    struct State {
      var path = ScreenStack<String>()
      var isAtSettings: Bool { path == ["settings"] }
    }
    let store = makeStore(State())
    let readers = (0..<readerCount).map { _ in Heard(store.derived(\.isAtSettings).map { $0 }) }
    store.send { $0.path.push("settings") }
    #expect(readers.allSatisfy { $0.values == [false, true] })
  }

  @Test func anObserverHearsOfAStackWithTheSameScreens() {
    store.send(.edit(Self.replacements[0]))
    let ids = Heard(store.derived(\.stack).map(\.ids))
    store.send(.edit(Self.replacements[0]))
    store.send(.edit { $0.stack.pop(from: ids.values[1][1]) })
    #expect(store.stack.count == 1)
  }

  @Test func aStateWithIDsBesideItsStackSurvivesCoding() throws {
    struct State: Codable, Equatable {
      var path = ScreenStack<String>()
      var notes: [ScreenID: String] = [:]
    }
    let store = makeStore(State())
    store.send { $0.notes[$0.path.push("a")] = "n" }
    let json = try JSONEncoder().encode(store.state)
    #expect(try JSONDecoder().decode(State.self, from: json) == store.state)
    #expect(store.path.ids == ScreenStack([0]).ids)
    store.send { $0 = (try? JSONDecoder().decode(State.self, from: json)) ?? State() }
    #expect(store.notes[store.path.ids[0]] == "n")
  }

  @Test func idsAreEncodedAsNumbersAndStillNameTheirScreens() throws {
    store.send(.edit(Self.replacements[0]))
    let json = try JSONEncoder().encode(store.stack.ids)
    #expect(String(decoding: json, as: UTF8.self) == "[0,1]")
    let decoded = try JSONDecoder().decode([ScreenID].self, from: json)
    store.send(.edit { $0.stack.pop(from: decoded[1]) })
    #expect(store.stack.count == 1)
  }

  @Test func anAssertionMakesTheSameIDsAsItsReducer() async {
    let store = TestStore(initialState: ScreenStack<String>()) { (path, link: String) in
      path = [link]
      return .none
    }
    for link in ["a", "b"] {
      var ids: [ScreenID] = []
      await store.send(link) {
        $0 = [link]
        ids = $0.ids
      }
      #expect(ids == store.state.ids)
    }
  }
}
