// Deciding what to ask the server next.
//
// This is a state machine with no side effects. It names one request at a time, `Cmd.sync` carries that out, and the
// outcome comes back as an event. One at a time means that every pull begins after the acceptances before it, and so
// includes them. While a push's outcome is unknown a page might or might not include it, so no page is taken in then.

import Foundation
import Sluice
import SluicePersistence

struct Schedule: Equatable, Codable, Sendable {
  struct Request: Equatable, Codable, Sendable {
    enum Kind: Equatable, Codable, Sendable {
      case push(number: Int)
      case pull
      /// A pull whose rows are thrown away. It tells a mutation that fails from a server that is down.
      case probe
      case watch(after: Duration)
      /// A new mutation ends the wait, unless the server asked for it.
      case wait(Duration, isRequired: Bool)
    }

    /// The request's events have it too.
    let serial: Int
    let kind: Kind
  }

  /// How many pushes of one mutation fail before each is followed by a probe.
  static let failuresBeforeProbing: Int = 3
  /// How many probes in a row must succeed before the mutation is taken to be at fault.
  static let probeLimit: Int = 8
  /// A long outbox makes way for a pull after this many.
  static let pushesBetweenPulls: Int = 100
  /// With more mutations than this pending on a row, replies for it are left to the next pull.
  static let crowdLimit: Int = 32

  /// New for each start of `Cmd.sync`, so that no key is used twice, even by a file that was restored from a backup.
  var runID: String?
  var request: Request?
  var requestCount: Int = 0
  var isPaused: Bool = false
  var needsSignIn: Bool = false
  var needsPull: Bool = true
  var pushesSincePull: Int = 0
  /// These three count in a row.
  var failureCount: Int = 0
  var watchFailureCount: Int = 0
  var goodProbeCount: Int = 0
  /// Whether a watch has ended and no pull since has brought anything.
  var wasWokenInVain: Bool = false

  mutating func reset(runID: String?) { self = Schedule(runID: runID, requestCount: requestCount, isPaused: isPaused) }

  mutating func begin(_ kind: Request.Kind) {
    requestCount += 1
    request = Request(serial: requestCount, kind: kind)
  }

  /// Waits 1, 2, 4 and up to 60 seconds, less up to a fifth, so that clients which failed together come back apart.
  mutating func backOff(afterFailures count: Int) {
    let noise: Int = (runID ?? "").utf8.reduce(requestCount) { ($0 &* 31 &+ Int($1)) & 0xFF_FFFF }
    let seconds: Int = min(60, 1 << min(max(count - 1, 0), 6))
    begin(.wait(.milliseconds(seconds * (1000 - noise % 200)), isRequired: false))
  }
}

extension Synced {
  /// News from `Cmd.sync`, which the reducer passes to ``Synced/handle(_:)``.
  public struct Event: Codable, Sendable {
    enum Outcome: Codable, Sendable {
      case started(runID: String)
      case stopped(runID: String)
      case accepted(ServerChanges<Row>?)
      case pulled(ServerChanges<Row>)
      /// A probe, watch or wait is over.
      case ended
      case refused(SyncError)
      case failed(String)
      /// The mutation was not pushed, as it is not safely on disk.
      case notSaved(String)
    }

    /// The request's serial number.
    let request: Int
    let outcome: Outcome
  }

  /// Takes in an event, and returns the mutations that it rolled back.
  ///
  /// - Complexity: O(*k* log *n*), for the *k* rows that it brings or that the pending mutations linked to those use.
  @inlinable @discardableResult
  public mutating func handle(_ event: Event) -> [Rollback] {
    handle(event, installer: Self.installer)
  }

  @usableFromInline
  mutating func handle(_ event: Event, installer: Installer) -> [Rollback] {
    defer { plan() }
    if case .started(let runID) = event.outcome { return start(runID: runID) }
    if case .stopped(let runID) = event.outcome {
      // The next run may have started already.
      if runID == schedule.runID { schedule.reset(runID: nil) }
      return []
    }
    guard let request: Schedule.Request = schedule.request, request.serial == event.request else { return [] }
    schedule.request = nil
    switch (event.outcome, request.kind) {
    case (.accepted(let reply), .push(let number)): accept(number, reply: reply, installer: installer)
    case (.refused(.rejected(let reason)), .push(let number)): return rollBack(number, because: reason, keeping: false)
    case (.pulled(let page), _): take(page, installer: installer)
    case (.ended, .probe), (.refused(.cursorExpired), .probe): return noteGoodProbe()
    case (.ended, .watch): (schedule.needsPull, schedule.watchFailureCount, schedule.wasWokenInVain) = (true, 0, true)
    case (.refused(.needsSignIn), _): (schedule.needsSignIn, lastError) = (true, "The server needs a new sign-in.")
    case (.refused(.busy(let pause)), _):
      (schedule.needsPull, schedule.goodProbeCount, lastError) = (true, 0, "The server is busy.")
      schedule.begin(.wait(min(max(pause, .seconds(1)), .seconds(3600)), isRequired: true))
    case (.refused(.cursorExpired), .pull): forgetCursor()
    case (.refused(.cursorExpired), _): fail(request.kind, because: "The server has forgotten the cursor.")
    case (.refused(.rejected(let reason)), _), (.failed(let reason), _): fail(request.kind, because: reason)
    case (.notSaved(let reason), _): return noteFailedSave(because: reason)
    case (.ended, _), (.accepted, _), (.started, _), (.stopped, _): break
    }
    return []
  }

  /// Names the next request, unless one is under way that must not be interrupted.
  @usableFromInline
  mutating func plan() {
    guard let runID: String = schedule.runID, !schedule.isPaused, !schedule.needsSignIn else {
      (schedule.request, schedule.needsPull) = (nil, true)
      status = schedule.needsSignIn && !schedule.isPaused ? .needsSignIn : .paused
      return
    }
    let position: Int = outbox.partitionPoint { !$0.isAccepted }
    let next: OutboxEntry<Mutation>? = position < outbox.count ? outbox[position] : nil
    switch schedule.request?.kind {
    case .push?, .pull?, .probe?: return
    case .wait(_, let isRequired)? where isRequired || next == nil || next?.key != nil:
      status = .retrying
      return
    case .watch? where next == nil && !schedule.needsPull: return
    default: status = .syncing
    }
    if let next, next.key != nil || schedule.pushesSincePull < Schedule.pushesBetweenPulls {
      if next.key == nil { outbox[position].key = next.formerKey ?? "\(runID)-\(next.id)" }
      schedule.begin(.push(number: next.id))
    } else if next != nil || schedule.needsPull {
      (schedule.needsPull, schedule.pushesSincePull) = (false, 0)
      schedule.begin(.pull)
    } else {
      // The pause keeps a watch that always returns at once from spinning.
      schedule.begin(.watch(after: exchange(&schedule.wasWokenInVain, with: false) ? .seconds(1) : .zero))
      status = .upToDate
    }
  }

  private mutating func start(runID: String) -> [Rollback] {
    schedule.reset(runID: runID)
    bookmark.clientID = bookmark.clientID ?? runID
    let unreadable: [Int] = outbox.compactMap { $0.mutation == nil ? $0.id : nil }
    return unreadable.flatMap { number in
      // One that the server has accepted comes back with the next pull.
      guard let entry = outbox[id: number], entry.isAccepted else {
        return rollBack(number, because: "This version of the app cannot read the edit.", keeping: true)
      }
      var staleIDs = IDSequence<Row.ID>()
      retire(entry, staleIDs: &staleIDs)
      rebase(staleIDs)
      return []
    }
  }

  private mutating func succeed() { (schedule.failureCount, schedule.goodProbeCount, lastError) = (0, 0, nil) }

  private mutating func accept(_ number: Int, reply: ServerChanges<Row>?, installer: Installer) {
    succeed()
    schedule.pushesSincePull += 1
    // The rows would also include any earlier mutation that is still waiting for a pull.
    // For a former key, they may be a stored answer that is older than the pulls since.
    if let reply, let entry = outbox.first, entry.id == number, entry.formerKey == nil, !isCrowded(entry) {
      return installer.reply(&self, reply, entry)
    }
    outbox[id: number]?.isAccepted = true
    schedule.needsPull = true
  }

  /// Whether so many mutations share its rows that it is better to run them again once a pull than once a reply.
  private func isCrowded(_ entry: OutboxEntry<Mutation>) -> Bool {
    entry.rowIDs.contains { pendingRows[id: $0]?.numbers.count ?? 0 > Schedule.crowdLimit }
  }

  private mutating func take(_ page: ServerChanges<Row>, installer: Installer) {
    guard page.cursor != nil, !page.hasMore || page.cursor != pullCursor else {
      return fail(.pull, because: "The server's page has no new cursor.")
    }
    let failureCount: Int = schedule.failureCount
    // A fresh load, or a page that leaves the cursor where it was, may only repeat what the table has.
    if pullCursor != nil, page.cursor != pullCursor, !page.rows.isEmpty || !page.removedIDs.isEmpty {
      schedule.wasWokenInVain = false
    }
    succeed()
    installer.page(&self, page)
    if page.hasMore {
      schedule.needsPull = true
    } else if outbox.first?.isAccepted == true {
      schedule.failureCount = failureCount
      fail(.pull, because: "The server's rows do not yet include an edit that it has accepted.")
    }
  }

  private mutating func forgetCursor() {
    // A server that also forgets the cursors of a fresh load must not be asked without a pause.
    if bookmark.cursor == nil { fail(.pull, because: "The server has forgotten the cursor.") }
    (bookmark.cursor, download, schedule.needsPull) = (nil, Download(), true)
  }

  private mutating func fail(_ kind: Schedule.Request.Kind?, because reason: String) {
    schedule.needsPull = true
    switch kind {
    case .probe?:
      schedule.goodProbeCount = 0
      schedule.backOff(afterFailures: schedule.failureCount)
    case .watch?:
      (lastError, schedule.watchFailureCount) = (reason, schedule.watchFailureCount + 1)
      schedule.backOff(afterFailures: schedule.watchFailureCount)
    default:
      (lastError, schedule.failureCount) = (reason, schedule.failureCount + 1)
      if case .push? = kind, schedule.failureCount >= Schedule.failuresBeforeProbing { return schedule.begin(.probe) }
      schedule.backOff(afterFailures: schedule.failureCount)
    }
  }

  /// A mutation that cannot be encoded would keep the whole table from being saved, and so from being pushed.
  private mutating func noteFailedSave(because reason: String) -> [Rollback] {
    let coder = JSONCoder()
    let numbers: [Int] = outbox.compactMap { !$0.isAccepted && (try? coder.encode($0)) == nil ? $0.id : nil }
    if numbers.isEmpty { fail(nil, because: reason) }
    return numbers.flatMap { rollBack($0, because: reason, keeping: false) }
  }

  private mutating func noteGoodProbe() -> [Rollback] {
    schedule.goodProbeCount += 1
    guard schedule.goodProbeCount >= Schedule.probeLimit, let entry = outbox.first(where: { !$0.isAccepted }) else {
      schedule.backOff(afterFailures: schedule.failureCount)
      return []
    }
    return rollBack(entry.id, because: lastError ?? "", keeping: true)
  }

  private mutating func rollBack(_ number: Int, because reason: String, keeping: Bool) -> [Rollback] {
    guard var entry: OutboxEntry<Mutation> = outbox[id: number] else { return [] }
    var staleIDs = IDSequence<Row.ID>()
    // Its undo must go too, and the redo of that. They come later in the outbox, so none has been pushed.
    var chain: [OutboxEntry<Mutation>] = [entry]
    while let next: Int = chain.last?.undoneBy, let later = outbox[id: next] { chain.append(later) }
    for link in chain {
      retire(link, staleIDs: &staleIDs)
      rolledBackNumbers.insert(link.id)
    }
    reviseInverses(linkedTo: staleIDs)
    rebase(staleIDs)
    succeed()
    schedule.needsPull = true
    entry.failure = reason
    // A retry must not make an edit that stands undone.
    let isSetAside: Bool = keeping && !chain.count.isMultiple(of: 2)
    if isSetAside { setAsideEntries.append(entry) }
    return [Rollback(mutation: entry.mutation, reason: reason, isSetAside: isSetAside)]
  }
}

extension Synced.Event: Equatable where Mutation.Row: Equatable {}
extension Synced.Event.Outcome: Equatable where Mutation.Row: Equatable {}
