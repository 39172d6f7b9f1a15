// Taking in the server's rows.
//
// An accepted mutation must leave the outbox in the very step that brings its effect. Any sooner and its row would show
// the old value; any later and it would be applied twice. Only the last page of a pull proves that the effect has come,
// so until then the rows of pending mutations are held back.

import Sluice

/// A pull of several pages that is under way.
@usableFromInline
struct Download<Row: Identifiable & Codable & Sendable>: Codable, Sendable where Row.ID: Codable & Sendable {
  @usableFromInline
  struct Item: Identifiable, Codable, Sendable {
    @usableFromInline let id: Row.ID
    /// Nil if the server has removed it.
    @usableFromInline var row: Row?

    @inlinable
    init(id: Row.ID, row: Row? = nil) { (self.id, self.row) = (id, row) }
  }

  /// Set while it is ahead of the stored cursor, which must not pass anything that only this value knows.
  @usableFromInline var cursor: String?
  @usableFromInline var held: Entities<Item> = []
  /// While the table loads afresh, the ids that the server has named. The last page removes all other rows.
  @usableFromInline var named: Entities<Item>?
  /// Set from a reply to the end of the next pull. A page that comes unasked meanwhile may be older than the reply.
  @usableFromInline var isBehindReply: Bool = false

  @inlinable
  init() {}
}

extension Synced {
  /// The two ways to take in rows.
  @usableFromInline typealias Installer = (
    page: (inout Synced, ServerChanges<Row>) -> Void,
    reply: (inout Synced, ServerChanges<Row>, OutboxEntry<Mutation>) -> Void
  )

  /// Public methods make this in the app's code, where it is specialized for the rows, and hand it to the schedule.
  @inlinable static var installer: Installer { (page: { $0.install($1) }, reply: { $0.install($1, of: $2) }) }

  @usableFromInline var pullCursor: String? { download.cursor ?? bookmark.cursor }

  /// No mutation may have an unknown outcome, and the page must be newer than every acceptance or have a number.
  @inlinable
  mutating func install(_ page: ServerChanges<Row>) {
    if pullCursor == nil, !rows.isEmpty || !confirmed.isEmpty { download.named = [] }
    var staleIDs = IDSequence<Row.ID>()
    take(page, holdingPendingRows: page.hasMore, staleIDs: &staleIDs)
    if !page.hasMore {
      for item in download.held { confirm(item.row, id: item.id, staleIDs: &staleIDs) }
      if let named: Entities<Download<Row>.Item> = download.named {
        for id in rows.ids + confirmed.ids where !named.contains(id: id) { confirm(nil, id: id, staleIDs: &staleIDs) }
      }
      download = Download()
      while let entry = outbox.first, entry.isAccepted, entry.id <= page.lastMutationNumber ?? .max {
        retire(entry, staleIDs: &staleIDs)
      }
    }
    let isStorable: Bool = download.held.isEmpty && download.named == nil
    (bookmark.cursor, download.cursor) = isStorable ? (page.cursor, nil) : (bookmark.cursor, page.cursor)
    // A file that was restored from a backup is behind the server.
    if let last: Int = page.lastMutationNumber, last >= bookmark.nextNumber, last < .max / 2 {
      bookmark.nextNumber = last + 1
    }
    rebase(staleIDs)
  }

  /// Retires the first mutation in the outbox, with the rows that the server made of it.
  @inlinable
  mutating func install(_ reply: ServerChanges<Row>, of entry: OutboxEntry<Mutation>) {
    download.isBehindReply = true
    var staleIDs = IDSequence<Row.ID>()
    take(reply, holdingPendingRows: false, staleIDs: &staleIDs)
    retire(entry, staleIDs: &staleIDs)
    rebase(staleIDs)
  }

  @inlinable
  mutating func take(
    _ changes: ServerChanges<Row>, holdingPendingRows: Bool, staleIDs: inout IDSequence<Row.ID>
  ) {
    func take(_ row: Row?, id: Row.ID) {
      download.named?.upsert(.init(id: id))
      if holdingPendingRows, pendingRows.contains(id: id) {
        download.held.upsert(.init(id: id, row: row))
      } else {
        download.held.remove(id: id)
        confirm(row, id: id, staleIDs: &staleIDs)
      }
    }
    for id in changes.removedIDs { take(nil, id: id) }
    for row in changes.rows { take(row, id: row.id) }
  }
}
