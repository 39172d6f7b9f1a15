import Foundation
import Sluice
import Testing

@testable import SluicePersistence

@MainActor
struct FirstScreenTests {
  struct State {
    var notes = Entities<Note>()
    var isWhole = false
    /// How many rows each action found.
    var seenCounts: [Int] = []
  }

  typealias Action = (isUrgent: Bool, change: (inout Entities<Note>) -> Void)

  @MainActor struct Launched {
    let store: Store<State, Action>
    let file: StateFile<State>
    let page: LiveQuery<Note>
    let errors: AsyncStream<StorageError>

    init(in folder: Folder, waits: Bool = true, start: Cmd<Action> = .none, loadsEarly: Bool = false) throws {
      var state = State()
      file = try StateFile(
        at: folder.file, keeping: [.rows("notes", \.notes)], delay: .seconds(3600), loadingFirstScreenInto: &state,
        isWhole: \.isWhole)
      store = Store(initialState: state, middleware: waits ? [file.waitForTables { $0.isUrgent }] : [], start: start) {
        state, action in
        state.seenCounts.append(state.notes.count)
        action.change(&state.notes)
        return .none
      }
      let (errors, continuation) = AsyncStream<StorageError>.makeStream()
      self.errors = errors
      if loadsEarly { try file.writer.performAndWait { try $0.takeFileIfLaunching() } }
      file.attach(to: store) { continuation.yield($0) }
      page = store.liveQuery(\.notes).filter { $0.id % 2 == 0 }.sorted(by: \.id, descending: true).prefix(3)
      file.rememberFirstScreen(page, of: \.notes)
    }
  }

  let folder: Folder

  init() throws {
    folder = try Folder()
    let first = try Launched(in: folder)
    first.store.send((false, { $0 = notes(0..<1_000) }))
    try first.file.close()
  }

  @Test func thePageComesFirstAndActionsWaitInOrderForTheRest() async throws {
    let app = try Launched(in: folder, start: .ofMsg((false, { $0.remove(id: 0) })))
    var pages: [[Int]] = []
    let token = app.page.results.sink { pages.append($0.ids) }
    #expect(app.store.notes.ids == [994, 996, 998] && !app.store.isWhole)
    await app.store.send((false, { $0.append(Note(id: 2_000)) })).finish()
    #expect(
      app.store.seenCounts == [1_000, 999] && app.store.isWhole && pages == [[998, 996, 994], [2_000, 998, 996]])
    token.cancel()
    try app.file.close()
    #expect(try Launched(in: folder).page.ids.value == [2_000, 998, 996])
  }

  @Test func tablesThatAreReadyDuringAttachStillComeAfterThePage() async throws {
    let app = try Launched(in: folder, loadsEarly: true)
    #expect(app.store.notes.ids == [994, 996, 998] && !app.store.isWhole)
    try await app.file.flush()
    #expect(app.store.notes.count == 1_000 && app.store.isWhole)
  }

  /// A flush runs off the actor, so it may ask while the actions that waited are still running.
  @Test func aFlushWaitsUntilTheLastWaitingActionIsOver() async throws {
    let app = try Launched(in: folder)
    var wouldWait: Bool?
    let writer = app.file.writer
    app.store.send((false, { _ in wouldWait = try? writer.performAndWait { try $0.hasWaitingArrival() } }))
    try await app.file.flush()
    #expect(try wouldWait == true && !writer.performAndWait { try $0.hasWaitingArrival() })
  }

  enum Ending: CaseIterable { case flush, close, release, closeWithoutTheStore }

  @Test(arguments: Ending.allCases) func whatIsDoneBeforeTheRestArrivesIsKept(ending: Ending) async throws {
    var app: Launched? = try Launched(in: folder)
    app?.store.send(
      (
        true,
        { rows in
          rows[id: 994]?.text = "Edited"
          rows.remove(id: 996)
          rows.insert(Note(id: -1), at: 0)
          rows.append(Note(id: -2))
        }
      ))
    var expected = notes(0..<1_000)
    (expected[id: 994], expected[id: 996]) = (Note(id: 994, text: "Edited"), nil)
    expected = Entities([Note(id: -1)] + expected + [Note(id: -2)])
    if ending != .closeWithoutTheStore {
      app?.store.send((false, { $0.remove(id: 5) }))
      expected.remove(id: 5)
    }
    #expect(app?.store.seenCounts == [3])
    var file = app?.file
    switch ending {
    case .flush: try await file?.flush()
    case .close: try file?.close()
    case .release: withExtendedLifetime(app?.store) { (app, file) = (nil, nil) }
    case .closeWithoutTheStore:
      app = nil
      try file?.close()
    }
    var loaded = Notebook()
    try StateFile.read(at: folder.file, keeping: Notebook.parts, into: &loaded)
    #expect(loaded.notes == expected)
  }

  @Test(arguments: [false, true]) func signingOutBeforeTheRestArrivesBringsNothingBack(isUrgent: Bool) async throws {
    let app = try Launched(in: folder)
    app.store.send((isUrgent, { $0 = [] }))
    app.store.send((isUrgent, { $0.append(Note(id: -1)) }))
    try app.file.close()
    #expect(try app.store.notes.ids == [-1] && folder.load().notes.ids == [-1])
  }

  @Test(arguments: 0..<14) func noOtherEditOfAnEmptyFirstScreenDeletesTheRest(number: Int) throws {
    let edits: [(inout Entities<Note>) -> Void] = [
      { $0.append(contentsOf: []) }, { $0.insert(contentsOf: [], at: 0) }, { $0[0..<0] = $0[0..<0] },
      { $0.sort(using: KeyPathComparator(\.id)) }, { $0.sort { $0.id < $1.id } }, { $0.reverse() }, { $0.shuffle() },
      { $0.removeAll { _ in true } }, { $0.removeSubrange(0..<0) }, { $0.remove(id: -1) }, { $0.apply(.init()) },
      { _ = $0.partition { $0.id > 0 } }, { $0.reconcile(with: []) }, { $0[...].reverse() },
    ]
    let app = try Launched(in: folder)
    app.store.send((true, { $0.removeAll { _ in true } }))
    app.store.send((true, edits[number]))
    try app.file.close()
    #expect(try app.store.seenCounts == [3, 0] && folder.load().notes.count == 997)
  }

  @Test func aFirstScreenStaysWhileItsConditionIsFalse() async throws {
    var notebook = Notebook()
    let file = try StateFile(at: folder.file, keeping: [.rows("notes", \.notes)], loadingInto: &notebook)
    let store = Store<Notebook, Int>(initialState: notebook) { state, id in
      state.notes.remove(id: id)
      return .none
    }
    let search = Store<Int?, Int?>(initialState: nil) { state, id in
      state = id
      return .none
    }
    file.attach(to: store) { Issue.record($0) }
    let page = store.liveQuery(\.notes).filter { search.state == nil || $0.id == search.state }.prefix(2)
    file.rememberFirstScreen(page, of: \.notes, while: search.derived(\.self).map { $0 == nil })
    func shown() async throws -> [Int] {
      try await file.flush()
      var loaded = Notebook()
      try StateFile.read(at: folder.file, keeping: Notebook.parts, firstScreenOnly: true, into: &loaded)
      return loaded.notes.ids
    }
    #expect(try await shown() == [0, 1])
    search.send(700)
    store.send(0)
    #expect(try await shown() == [1])
    search.send(nil)
    #expect(try await shown() == [1, 2])
    try file.close()
  }

  @Test func aTableThatIsEmptiedBeforeTheStoreIsMadeStaysEmpty() throws {
    var state = Notebook()
    let file = try StateFile(at: folder.file, keeping: Notebook.parts, loadingFirstScreenInto: &state)
    state.notes = []
    let store = Store<Notebook, Int>(initialState: state, middleware: [file.waitForTables()]) { _, _ in .none }
    file.attach(to: store) { Issue.record($0) }
    try file.close()
    #expect(try store.notes.count + folder.load().notes.count == 0)
  }

  @Test func removingJustTheRowsThatAreShownLeavesTheRest() throws {
    let app = try Launched(in: folder)
    app.store.send((true, { $0.removeAll { $0.id > 900 } }))
    try app.file.close()
    #expect(try folder.load().notes.count == 997)
  }

  @Test func damageInTheRestIsHeardAndTheFileIsLeftAloneUntilItIsErased() async throws {
    try folder.execute("UPDATE notes SET text = 'Damaged' WHERE id = 5")
    let before = try Data(contentsOf: folder.file)
    let app = try Launched(in: folder)
    app.store.send((true, { $0.append(Note(id: -1)) }))
    app.store.send((false, { $0 = [Note(id: -2)] }))
    var errors = app.errors.makeAsyncIterator()
    #expect(await errors.next()?.kind == .corrupt)
    #expect(await #expect(throws: StorageError.self) { try await app.file.flush() }?.kind == .corrupt)
    #expect(try folder.contents().values.filter { !$0.isEmpty } == [before] && app.store.seenCounts == [3])
    try await app.file.erase()
    try app.file.close()
    #expect(try folder.load().notes.ids == [-2])
  }

  @Test func aStoreWithoutTheMiddlewareIsToldAndGetsTheWholeTable() async throws {
    let app = try Launched(in: folder, waits: false)
    var errors = app.errors.makeAsyncIterator()
    #expect(app.store.notes.count == 1_000)
    #expect(await errors.next()?.kind == .misuse)
  }

  @Test func aSecondStoreWithOnlyTheFirstScreenIsNotSaved() async throws {
    let app = try Launched(in: folder)
    let second = Store<State, Action>(initialState: app.store.state) { _, _ in .none }
    try await app.file.flush()
    app.file.attach(to: second) { _ in }
    #expect(await #expect(throws: StorageError.self) { try await app.file.flush() }?.kind == .misuse)
    var stored = Notebook()
    try StateFile.read(at: folder.file, keeping: Notebook.parts, into: &stored)
    #expect(stored.notes.count == 1_000)
  }

  @Test func aWidgetCanReadJustTheFirstScreen() throws {
    var state = Notebook()
    try StateFile.read(at: folder.file, keeping: Notebook.parts, firstScreenOnly: true, into: &state)
    #expect(state.notes.ids == [994, 996, 998])
  }
}
