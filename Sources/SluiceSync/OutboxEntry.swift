import Foundation
import Sluice

/// A pending mutation, and how far it has got.
@usableFromInline
struct OutboxEntry<Mutation: SyncMutation>: Identifiable, Codable, Sendable {
  /// The mutation's number.
  @usableFromInline let id: Int
  private var body: Body
  /// The rows that it used when it last ran.
  @usableFromInline var rowIDs: [Mutation.Row.ID]
  /// Set and saved before the first push. From then until the server answers, nobody knows whether it has been applied.
  @usableFromInline var key: String?
  /// For a mutation that was set aside and is being tried again, the key that the server may have seen.
  @usableFromInline var formerKey: String?
  @usableFromInline var isAccepted: Bool = false
  /// The number of the mutation that undoes this one.
  @usableFromInline var undoneBy: Int?
  /// Why it was set aside.
  var failure: String?

  private enum CodingKeys: String, CodingKey {
    case id, rowIDs, key, formerKey, isAccepted, undoneBy, failure
    case body = "mutation"
  }

  @usableFromInline
  init(number: Int, _ mutation: Mutation, rowIDs: [Mutation.Row.ID], formerKey: String?) {
    (id, body, self.rowIDs, self.formerKey) = (number, .readable(mutation), rowIDs, formerKey)
  }

  /// Nil if it did not decode.
  @usableFromInline var mutation: Mutation? { if case .readable(let mutation) = body { mutation } else { nil } }

  mutating func replaceMutation(with mutation: Mutation) { body = .readable(mutation) }

  /// One that does not decode is kept as it was written, for a later version of the app to read.
  private enum Body: Codable, Sendable {
    case readable(Mutation)
    case unreadable(UntypedValue)

    init(from decoder: any Decoder) throws {
      let container: any SingleValueDecodingContainer = try decoder.singleValueContainer()
      self = try (try? container.decode(Mutation.self)).map(Body.readable) ?? .unreadable(UntypedValue(from: decoder))
    }

    func encode(to encoder: any Encoder) throws {
      var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
      switch self {
      case .readable(let mutation): try container.encode(mutation)
      case .unreadable(let value): try container.encode(value)
      }
    }
  }
}

extension OutboxEntry: Equatable {
  @usableFromInline
  static func == (first: Self, second: Self) -> Bool {
    first.id == second.id && first.key == second.key && first.isAccepted == second.isAccepted
      && first.rowIDs == second.rowIDs && ValueDiff.areSame(first.mutation, second.mutation)
  }
}

/// Whatever JSON holds, so that it can be encoded again.
private struct UntypedValue: Codable, Sendable {
  private let value: (any Encodable & Sendable)?

  init(from decoder: any Decoder) throws {
    let container: any SingleValueDecodingContainer = try decoder.singleValueContainer()
    // Each type of number before those that would round it.
    let types: [any (Codable & Sendable).Type] = [
      Bool.self, String.self, Int64.self, UInt64.self, [UntypedValue].self, [String: UntypedValue].self, Decimal.self,
    ]
    value =
      try container.decodeNil()
      ? nil : types.lazy.compactMap { try? container.decode($0) }.first ?? container.decode(Double.self)
  }

  func encode(to encoder: any Encoder) throws {
    var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
    if let value { try container.encode(value) } else { try container.encodeNil() }
  }
}
