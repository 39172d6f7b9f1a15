import CMemoryUse
import Foundation
import SluiceSupport
import SluiceTestSupport
import Testing

private let environment = ProcessInfo.processInfo.environment

@MainActor struct SoakTests {
  @Test func aShortRunAgreesWithTheModel() async throws { _ = try await soak(seed: 1, rounds: 4, actionsEach: 750) }

  /// The heap is the whole process's, so run this through `make soak`: alone, and without the allocator's caches.
  @Test(.enabled(if: environment["SOAK_ACTIONS"] != nil))
  func aLongRunAgreesWithTheModelInFlatMemory() async throws {
    let actions = try #require(environment["SOAK_ACTIONS"].flatMap { Int($0) }, "SOAK_ACTIONS must be a number")
    let seed = try #require(UInt64(environment["SOAK_SEED"] ?? "2"), "SOAK_SEED must be a number")
    try #require(actions >= 40_000, "Fewer than 40,000 actions do not show a trend in memory")
    try stopRecordingBacktraces()
    let heap = try await soak(seed: seed, rounds: 40, actionsEach: actions / 40)
    print("Heap in use after each round, in KiB:", heap.map { $0 >> 10 })
    // The first quarter fills the caches. Means smooth out which watchers happen to be alive.
    let growth = (heap[30...].reduce(0, +) - heap[10..<20].reduce(0, +)) / 10
    #expect(growth < 128 << 10, "seed \(seed)")
  }

  /// Swift Testing keeps a backtrace of every error thrown, so each cancelled sleep would count as growth.
  private func stopRecordingBacktraces() throws {
    let setHandler = try #require(dlsym(dlopen(nil, RTLD_NOW), "_swift_setWillThrowHandler"))
    unsafeBitCast(setHandler, to: (@convention(c) (UnsafeRawPointer?) -> Void).self)(nil)
  }

  private func soak(seed: UInt64, rounds: Int, actionsEach: Int) async throws -> [Int] {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("sluice-soak-\(UUID())")
    defer { try? FileManager.default.removeItem(at: folder) }
    let log = ReportLog()
    var heap: [Int] = []
    weak var store: AnyObject?
    try await Report.withHandler(log.record) {
      let soak = try Soak(seed: seed, savingTo: folder.appendingPathComponent("board.db"))
      let launches = LaunchSoak(seed: seed, savingTo: folder.appendingPathComponent("launches.db"))
      store = soak.store
      for _ in 0..<rounds {
        // Recording sends derived values down a slower path, so half of each round tries the usual one.
        try await soak.recordAndReplay { try await soak.runRound(actions: actionsEach / 2) }
        try await soak.runRound(actions: actionsEach / 2)
        try await launches.runRound(actions: actionsEach / 10)
        heap.append(heap_bytes_in_use())
      }
      // Tracking that still waits would hold the store, through the scopes that it read.
      soak.store.send(.nextRound)
    }
    #expect(log.kinds == [] && store == nil, "seed \(seed)")
    return heap
  }
}
