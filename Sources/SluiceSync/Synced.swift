import Foundation
import Sluice

/// A table that is shared with a server: the server's rows, with the user's pending mutations on top.
///
/// ```swift
/// var todos = Synced<Edit>()
///
/// case .renamed(let id, let title): state.todos.perform(.rename(id, to: title))
/// case .sync(let event): for rollback in state.todos.handle(event) { state.banner = rollback.reason }
/// ```
///
/// It is a plain value, which also decides what to ask the server next. `Cmd.sync` does the asking.
public struct Synced<Mutation: SyncMutation>: Sendable {
  /// A row of the table.
  public typealias Row = Mutation.Row

  /// What the table is doing.
  public enum Status: Hashable, Codable, Sendable {
    /// `Cmd.sync` is not running, or `isPaused` is set.
    case paused
    /// A request is under way.
    case syncing
    /// Everything has been pushed and pulled.
    case upToDate
    /// It is waiting to try again. `lastError` says why.
    case retrying
    /// The server wants the user to sign in. Call `syncNow()` once they have.
    case needsSignIn
  }

  /// A row that pending mutations have changed or read.
  public struct PendingRow: Identifiable, Equatable, Sendable {
    /// The row's id. The row itself may have been removed.
    public let id: Row.ID
    /// Those of the mutations, in order.
    @usableFromInline var numbers: [Int]

    @inlinable
    init(id: Row.ID, numbers: [Int]) { (self.id, self.numbers) = (id, numbers) }
  }

  /// A mutation that has been rolled back.
  public struct Rollback: Sendable {
    /// Nil if an earlier version of the app made it, and it no longer decodes.
    public let mutation: Mutation?
    /// The server's reason, or the last error.
    public let reason: String
    /// Whether it is kept in `setAside`. One that the server has rejected, or the user has undone, is not.
    public let isSetAside: Bool
  }

  /// What the user sees. Rows have no order of their own, so sort them with a query.
  public internal(set) var rows: Entities<Row>
  /// For a view to observe one row by: `store.liveQuery(\.todos.pendingRows).row(id: id)`.
  public internal(set) var pendingRows: Entities<PendingRow> = []
  /// What the table is doing.
  public internal(set) var status: Status = .paused
  /// Why the last request failed. The next one that succeeds clears it.
  public internal(set) var lastError: String?

  /// The server's versions of the pending rows. For any other row, that is the one in `rows`.
  @usableFromInline var confirmed: Entities<Row> = []
  /// The pending mutations, in order. Those that the server has accepted come first.
  @usableFromInline var outbox: Entities<OutboxEntry<Mutation>> = []
  var setAsideEntries: Entities<OutboxEntry<Mutation>> = []
  @usableFromInline var bookmark: Bookmark = Bookmark()
  // The rest is not stored.
  @usableFromInline var download: Download<Row> = Download()
  var schedule: Schedule = Schedule()
  /// The mutations that were rolled back, or lost their inverse to a rollback, which undo must pass over.
  var rolledBackNumbers: IndexSet = []
  /// Under a mutation's number, what undo must perform in place of an inverse that a rollback has outdated.
  var revisedInverses: Entities<OutboxEntry<Mutation>> = []

  /// Creates a table that takes these rows to be the server's, until the first pull.
  public init(_ rows: Entities<Row> = []) { self.rows = rows }

  /// How many mutations the server's rows do not yet include.
  public var pendingCount: Int { outbox.count }

  /// The mutations that kept failing or no longer decode. They are stored until the app retries or discards them.
  public var setAside: [Rollback] {
    setAsideEntries.map { Rollback(mutation: $0.mutation, reason: $0.failure ?? "", isSetAside: true) }
  }

  /// Set it while the device is offline, to spare the attempts. Clearing it syncs at once.
  public var isPaused: Bool {
    get { schedule.isPaused }
    set {
      guard exchange(&schedule.isPaused, with: newValue) != newValue else { return }
      if newValue { plan() } else { syncNow() }
    }
  }

  /// Shows the edit at once, and queues it for the server.
  ///
  /// - Complexity: O(*k* log *n*) for a mutation that uses *k* rows.
  @inlinable
  public mutating func perform(_ mutation: Mutation) { enqueue(mutation) }

  /// Pushes and pulls without waiting any longer, as after a sign-in or a pull to refresh.
  public mutating func syncNow() {
    (schedule.needsPull, schedule.needsSignIn) = (true, false)
    if case .wait = schedule.request?.kind { schedule.request = nil }
    plan()
  }

  /// Takes a page that the server sent unasked, as over a socket, with the cursor that the page follows on from.
  ///
  /// If it does not follow on, may hold a pending mutation or may be older than a reply, the table pulls instead.
  @inlinable
  public mutating func receive(_ page: ServerChanges<Row>, after cursor: String?) {
    receive(page, after: cursor, installer: Self.installer)
  }

  @usableFromInline
  mutating func receive(_ page: ServerChanges<Row>, after cursor: String?, installer: Installer) {
    if cursor == pullCursor, page.cursor != nil, outbox.first?.key == nil, !download.isBehindReply,
      schedule.request?.kind != .pull
    {
      installer.page(&self, page)
      if page.hasMore { schedule.needsPull = true }
      // A watch would go on from the old cursor.
      if case .watch = schedule.request?.kind { schedule.request = nil }
    } else {
      schedule.needsPull = true
    }
    plan()
  }

  /// Queues the mutations in `setAside` again, except for those that do not decode.
  public mutating func retrySetAside() {
    for entry in setAsideEntries {
      guard let mutation: Mutation = entry.mutation else { continue }
      setAsideEntries.remove(id: entry.id)
      enqueue(mutation, formerKey: entry.key ?? entry.formerKey)
    }
  }

  /// Forgets the mutations in `setAside`.
  public mutating func discardSetAside() { setAsideEntries = [] }
}

/// What is stored of a table besides its rows and mutations.
@usableFromInline
struct Bookmark: Equatable, Codable, Sendable {
  /// Nil until the table has first synced.
  @usableFromInline var clientID: String?
  @usableFromInline var cursor: String?
  @usableFromInline var nextNumber: Int = 1
}

extension Synced: Equatable where Row: Equatable {
  /// Whether the two show the same rows, and are at the same point with the server.
  public static func == (first: Synced, second: Synced) -> Bool {
    first.schedule == second.schedule && first.bookmark == second.bookmark && first.lastError == second.lastError
      && first.rows == second.rows && first.confirmed == second.confirmed && first.outbox == second.outbox
      && first.setAsideEntries == second.setAsideEntries
  }
}

extension Synced: Codable {
  private enum CodingKeys: CodingKey {
    case rows, status, lastError, confirmed, outbox, setAsideEntries, bookmark, download, schedule, rolledBackNumbers
    case revisedInverses
  }

  /// Decodes all of the value, as a recording holds it. To store a table, use `StoredPart.synced`.
  public init(from decoder: any Decoder) throws {
    let container: KeyedDecodingContainer<CodingKeys> = try decoder.container(keyedBy: CodingKeys.self)
    rows = try container.decode(Entities<Row>.self, forKey: .rows)
    status = try container.decode(Status.self, forKey: .status)
    lastError = try container.decodeIfPresent(String.self, forKey: .lastError)
    confirmed = try container.decode(Entities<Row>.self, forKey: .confirmed)
    setAsideEntries = try container.decode(Entities<OutboxEntry<Mutation>>.self, forKey: .setAsideEntries)
    bookmark = try container.decode(Bookmark.self, forKey: .bookmark)
    download = try container.decode(Download<Row>.self, forKey: .download)
    schedule = try container.decode(Schedule.self, forKey: .schedule)
    rolledBackNumbers = try container.decode(IndexSet.self, forKey: .rolledBackNumbers)
    revisedInverses = try container.decode(Entities<OutboxEntry<Mutation>>.self, forKey: .revisedInverses)
    loadedOutbox = try container.decode(Entities<OutboxEntry<Mutation>>.self, forKey: .outbox)
  }
}
