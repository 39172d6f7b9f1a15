import Foundation
import Sluice
import SluiceSupport

/// Keeps parts of a store's state in a SQLite file, and writes only what changed.
///
/// ```swift
/// var state = Inbox.State()
/// let file = try StateFile(
///   at: url, keeping: [.rows("messages", \.messages), .value("settings", \.settings)], loadingInto: &state)
/// let store = Store(initialState: state, reducer: Inbox())
/// file.attach(to: store) { error in logger.error("\(error)") }
/// ```
///
/// Keep it for as long as the store. Releasing it saves what is pending, waits for that, and closes the file.
///
/// Every error that it throws is a ``StorageError``.
// The throws are untyped because Swift 6.3 crashes on a caller's `catch … where` for a typed one.
public final class StateFile<State>: Sendable {
  /// What was at the path before it was opened.
  public let found: FoundFile

  let writer: Writer
  let parts: [PartAccess<State>]
  let follower: Locked<Follower<State>?> = Locked(nil)
  /// Both are set if some table was loaded with only the rows of its first screen. The hold is used only on the store's
  /// actor.
  let launch: FirstScreenLaunch?
  nonisolated(unsafe) let hold: ActionHold?
  private nonisolated(unsafe) let isWhole: WritableKeyPath<State, Bool>?

  /// Opens or creates a file, and loads it. If that fails, the file and `state` stay as they were.
  ///
  /// - Parameters:
  ///   - url: Where the file is. Folders that are missing are made.
  ///   - parts: What to keep. Whatever else the file holds is left alone.
  ///   - version: The app's schema version, from 1 up.
  ///   - migrations: For each version, the step that brings a file to it from the one before.
  ///   - delay: How long a change waits for others to share its transaction.
  ///   - state: The initial state. Each part that the file has is replaced, and the rest keep their defaults.
  /// - Complexity: O(n) in the size of the file.
  public init(
    at url: URL, keeping parts: [StoredPart<State>], version: Int = 1, migrations: [Int: Migration.Step] = [:],
    delay: Duration = .milliseconds(50), loadingInto state: inout State
  ) throws {
    let location = try FileLocation(url, version: version, migrations: migrations)
    (found, writer, self.parts, launch) = try Self.open(
      location, parts: parts, delay: delay, how: Loading(), into: &state)
    (hold, isWhole) = (nil, nil)
  }

  init(
    firstScreenAt location: FileLocation, parts: [StoredPart<State>], delay: Duration,
    isWhole: WritableKeyPath<State, Bool>?,
    state: inout State
  ) throws {
    (found, writer, self.parts, launch) = try Self.open(
      location, parts: parts, delay: delay, how: Loading(isFirstScreenOnly: true), into: &state)
    (hold, self.isWhole) = (launch.map { _ in ActionHold() }, isWhole)
    if let isWhole { state[keyPath: isWhole] = launch == nil }
  }

  private static func open(
    _ location: FileLocation, parts groups: [StoredPart<State>], delay: Duration, how: Loading, into state: inout State
  ) throws -> (FoundFile, Writer, [PartAccess<State>], FirstScreenLaunch?) {
    let parts: [PartAccess<State>] = try Self.members(of: groups, at: location)
    var loaded: State = state
    var saved: [any SavedPart] = []
    let opened: OpenedFile = try location.open { database, _ in
      saved = try parts.map { try $0.load(database, how, &loaded) }
    }
    let partial: [Int] = parts.indices.filter { parts[$0].isPartial(saved[$0]) }
    let launch: FirstScreenLaunch? = partial.isEmpty ? nil : FirstScreenLaunch(partialIndices: partial)
    let ranges: [Range<Int>] = groups.flatMap(\.groups).reduce(into: []) { ranges, group in
      let start: Int = ranges.last?.upperBound ?? 0
      ranges.append(start..<start + group.count)
    }
    let writer = Writer(
      Session(opened, at: location.withoutMigrations, parts: saved, groups: ranges, removals: parts.map(\.removal)),
      names: parts.map(\.name), owners: parts.map { $0.owners(loaded) }, launch: launch, delay: delay)
    state = loaded
    return (opened.found, writer, parts, launch)
  }

  static func members(of parts: [StoredPart<State>], at location: FileLocation) throws -> [PartAccess<State>] {
    let members: [PartAccess<State>] = parts.flatMap(\.members)
    var names: Set<String> = []
    for part in members where !names.insert(part.name).inserted {
      throw location.misuse("two parts are named \"\(part.name)\"")
    }
    return members
  }

  deinit {
    do { try close(force: true) } catch {
      if let error = error as? StorageError { writer.onError.withLock { $0 }?(error) }
    }
  }

  /// Makes the file follow a store, starting with its state now. It stops following any earlier store.
  ///
  /// If an earlier `StateFile` of the same file followed this store until it closed, the store first takes in what other
  /// writers have done since, as in ``resume()``.
  ///
  /// - Parameters:
  ///   - store: The store, which the file does not keep alive.
  ///   - onError: Called on any thread when a background save, or the one on release, fails. Saving is retried, and
  ///     the same error is not given again until a save has succeeded.
  public func attach<Action>(to store: Store<State, Action>, onError: @escaping @Sendable (StorageError) -> Void) {
    if let error: StorageError = writer.closingError.withLock({ $0 }) { return onError(error) }
    let new = Follower(of: store, writer: writer, parts: parts, hold: hold) { [isWhole] state in
      if let isWhole { state[keyPath: isWhole] = true }
    }
    guard new.link != nil || launch == nil && !parts.contains(where: \.isPartitioned) else {
      return onError(needsRootStore)
    }
    let earlier: Follower<State>? = follower.withLock { exchange(&$0, with: new) }
    earlier?.detach()
    _ = writer.onError.withLock { exchange(&$0, with: onError) }
    _ = writer.onDelivery.withLock {
      exchange(&$0, with: { [weak new] in new?.link?.post { [weak new] in new?.takeDeliveries() } })
    }
    let isReturning: Bool
    do { isReturning = try new.takeOverFromEarlierFile() } catch {
      follower.withLock { $0 = nil }
      return (error as? StorageError).map(onError) ?? ()
    }
    if let launch {
      // A store that has followed the file before has whole tables already.
      let whole: [Int] = launch.partialIndices.filter { isReturning || parts[$0].wasEmptied(store.state) }
      launch.wholeIndices.withLock { $0.formUnion(whole) }
    }
    new.follow()
    let lacksMiddleware: Bool = !isReturning && hold?.isInstalled(in: store) == false
    if lacksMiddleware {
      onError(
        StorageError(
          .misuse, path: writer.path, reason: "the store lacks the middleware waitForTables(), so the tables load now"))
      try? writer.performAndWait { try $0.takeFileIfLaunching() }
    }
    // In an ordinary launch a quick writer may have the rest of the tables by now. They wait for a later turn, so that
    // the first screen always comes first.
    if launch == nil || earlier != nil || isReturning || lacksMiddleware { new.takeDeliveries() }
    if launch != nil { writer.workSoon() }
  }

  /// Returns when every action that has finished is safely on disk. If it throws, the changes stay pending.
  ///
  /// After a first screen, it also waits for the rest of the tables, and for the actions that were waiting for those.
  ///
  /// - Complexity: O(k log n) for k changed rows, off the caller's actor.
  public func flush() async throws {
    try requireAttachment(for: "flush()")
    if launch != nil, try await writer.perform({ try $0.hasWaitingArrival() }) { await takeDeliveries() }
    try await writer.perform { try $0.save() }
  }

  /// Saves what is pending and closes the file, blocking until that is done. Later changes are not saved.
  ///
  /// If it throws, the file is still open and attached. Closing twice does nothing. On the store's actor, it first lets
  /// any actions run that are waiting for the rest of the tables.
  ///
  /// - Complexity: O(k log n) for k changed rows.
  public func close() throws { try close(force: false) }

  private func close(force: Bool) throws {
    takeDeliveriesIfOnActor()
    try writer.performAndWait { writer in
      try writer.close(force: force) { parts, endCounts in
        follower.withLock { $0.take() }?.end(knowing: parts, savedEndCounts: endCounts)
      }
    }
  }

  func takeDeliveries() async {
    guard let follower: Follower<State> = follower.withLock({ $0 }) else { return }
    await follower.link?.perform { follower.takeDeliveries() }
  }

  /// Loads the rest of the tables and takes the deliveries now, if the caller is on the store's actor. The caller is
  /// about to block that actor, so the actions that wait for the tables would otherwise not run in time to be saved.
  func takeDeliveriesIfOnActor() {
    guard let follower: Follower<State> = follower.withLock({ $0 }), let link = follower.link, link.isOnActor,
      link.isAlive
    else { return }
    try? writer.performAndWait { try $0.takeFileIfLaunching() }
    follower.takeDeliveries()
  }

  func requireAttachment(for call: String) throws {
    if let error: StorageError = writer.closingError.withLock({ $0 }) { throw error }
    guard follower.withLock({ $0 == nil }) else { return }
    throw StorageError(.misuse, path: writer.path, reason: "call attach(to:onError:) before \(call)")
  }

  var needsRootStore: StorageError {
    StorageError(
      .misuse, path: writer.path, reason: "a first screen, partitions and suspension need a root store on an actor")
  }
}
