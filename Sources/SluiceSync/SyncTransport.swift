/// The app's way to its server. Only one request is under way at a time.
///
/// A closure throws a ``SyncError`` for an answer that means something. After any other error the request is tried again.
public struct SyncTransport<Mutation: SyncMutation>: Sendable {
  /// A mutation on its way to the server.
  public struct Push: Sendable {
    /// The edit.
    public let mutation: Mutation
    /// The same for every attempt, and different for every mutation. The server must apply each key once.
    public let idempotencyKey: String
    /// Stands for this copy of the table.
    public let clientID: String
    /// Rises with each of this client's mutations. It may skip some numbers.
    public let number: Int
  }

  let push: @Sendable (Push) async throws -> ServerChanges<Mutation.Row>?
  let pull: @Sendable (_ cursor: String?, _ clientID: String) async throws -> ServerChanges<Mutation.Row>
  let watch: (@Sendable (_ cursor: String?) async throws -> Void)?

  /// Creates a transport.
  ///
  /// - Parameters:
  ///   - push: Returns once the server has accepted a mutation, with all the rows that it changed, or with nil if the
  ///     server does not say. A pull then follows.
  ///   - pull: Returns the present version of the rows that have changed since a cursor, or of all rows for nil.
  ///   - watch: Returns when there may be changes since a cursor, as after a long poll or a pause. It is cancelled
  ///     whenever there is other work.
  public init(
    push: @escaping @Sendable (Push) async throws -> ServerChanges<Mutation.Row>?,
    pull: @escaping @Sendable (_ cursor: String?, _ clientID: String) async throws -> ServerChanges<Mutation.Row>,
    watch: (@Sendable (_ cursor: String?) async throws -> Void)? = nil
  ) {
    (self.push, self.pull, self.watch) = (push, pull, watch)
  }
}

/// Rows from the server: a page of a pull, or the reply to a push. As JSON, it needs only the key `rows`.
public struct ServerChanges<Row: Identifiable & Codable & Sendable>: Codable, Sendable
where Row.ID: Codable & Sendable {
  /// The rows that are new or changed.
  public var rows: [Row]
  /// The ids of the rows that have gone.
  public var removedIDs: [Row.ID]
  /// Where the next pull starts. A page must have one.
  public var cursor: String?
  /// Whether the server has more pages now.
  public var hasMore: Bool
  /// The `number` of this client's last mutation that the rows include, for a server whose reads can lag its writes.
  public var lastMutationNumber: Int?

  /// Creates a page or a reply.
  public init(
    rows: [Row], removedIDs: [Row.ID] = [], cursor: String? = nil, hasMore: Bool = false, lastMutationNumber: Int? = nil
  ) {
    (self.rows, self.removedIDs, self.cursor) = (rows, removedIDs, cursor)
    (self.hasMore, self.lastMutationNumber) = (hasMore, lastMutationNumber)
  }

  /// Decodes an object with the names of the properties as its keys.
  public init(from decoder: any Decoder) throws {
    let container: KeyedDecodingContainer<CodingKeys> = try decoder.container(keyedBy: CodingKeys.self)
    try self.init(
      rows: container.decode([Row].self, forKey: .rows),
      removedIDs: container.decodeIfPresent([Row.ID].self, forKey: .removedIDs) ?? [],
      cursor: container.decodeIfPresent(String.self, forKey: .cursor),
      hasMore: container.decodeIfPresent(Bool.self, forKey: .hasMore) ?? false,
      lastMutationNumber: container.decodeIfPresent(Int.self, forKey: .lastMutationNumber))
  }
}

extension ServerChanges: Equatable where Row: Equatable {}

/// What a transport throws for an answer that trying again at once would not change.
public enum SyncError: Error, Hashable, Codable, Sendable {
  /// The server will never accept the mutation, for this reason. It is rolled back.
  case rejected(String)
  /// The user must sign in again. Nothing is dropped, and nothing more is sent until `syncNow()`.
  case needsSignIn
  /// The server has forgotten the cursor, so the table loads afresh.
  case cursorExpired
  /// The server asks for a pause. That never counts against the mutation.
  case busy(retryAfter: Duration)
}
