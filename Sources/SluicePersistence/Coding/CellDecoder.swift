import Foundation

/// Decodes a row straight from its columns, which is several times quicker than going through JSON.
///
/// It handles only the cases in which the result is plainly what `JSONDecoder` would give. At anything else, and at any
/// error, it gives up, and the caller decodes the row's JSON. So it has no rules or messages of its own.
final class CellDecoder: Decoder {
  private struct GivingUp: Error {}

  /// A buffer, because an array would be retained and released at each use.
  let columns: UnsafeMutableBufferPointer<Column>
  /// The caller fills these for each row. There is one for each column.
  let cells: UnsafeMutableBufferPointer<CellView>
  private let coder: JSONCoder
  /// It stays set even if the row's initializer catches the error. Clear it before each row.
  @exclusivity(unchecked) var hasGivenUp: Bool = false
  /// For each column, the one that was asked for next. Rows usually ask for their keys in the same order, so this guess
  /// spares a search.
  private let successors: UnsafeMutableBufferPointer<Int>
  @exclusivity(unchecked) private var lastIndex: Int = 0
  /// Making a container allocates, so the last one serves again.
  @exclusivity(unchecked) private var container: (keyType: Any.Type, box: AnyObject)?

  init(columns: [Column], coder: JSONCoder) {
    (self.columns, self.coder) = (.allocate(capacity: columns.count), coder)
    _ = self.columns.initialize(from: columns)
    (cells, successors) = (.allocate(capacity: columns.count), .allocate(capacity: columns.count))
    cells.initialize(repeating: .null)
    successors.initialize(repeating: 0)
  }

  deinit {
    columns.deinitialize().deallocate()
    cells.deallocate()
    successors.deallocate()
  }

  var codingPath: [any CodingKey] { [] }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  /// Copying a container takes its type's metadata. Here that comes with the object, where it needs no lookup.
  private final class Box<Container> {
    private let container: Container

    init(_ container: Container) { self.container = container }

    @inline(never)
    func copy() -> Container { container }
  }

  func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    if container?.keyType != type { makeContainer(keyedBy: type) }
    return unsafeDowncast(container.unsafelyUnwrapped.box, to: Box<KeyedDecodingContainer<Key>>.self).copy()
  }

  @inline(never)
  private func makeContainer<Key: CodingKey>(keyedBy type: Key.Type) {
    container = (type, Box(KeyedDecodingContainer(Fields<Key>(row: self))))
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer { throw giveUp() }
  func singleValueContainer() throws -> any SingleValueDecodingContainer { throw giveUp() }

  fileprivate func giveUp() -> any Error {
    hasGivenUp = true
    return GivingUp()
  }

  /// Nil if the row lacks the key.
  @inline(__always)
  fileprivate func index(of key: String) -> Int? {
    guard !columns.isEmpty, columns[successors[lastIndex]].key == key else { return search(for: key) }
    lastIndex = successors[lastIndex]
    return cells[lastIndex].isNull ? nil : lastIndex
  }

  @inline(never)
  private func search(for key: String) -> Int? {
    guard
      let index: Int = !columns.isEmpty && columns[lastIndex].key == key
        ? lastIndex : columns.firstIndex(where: { $0.key == key })
    else { return nil }
    if index != lastIndex { successors[lastIndex] = index }
    lastIndex = index
    return cells[index].isNull ? nil : index
  }

  fileprivate func decodeJSON<Value: Decodable>(_ type: Value.Type, in field: Field) throws -> Value {
    let json: JSONText.Bytes = field.column.pointee.json(of: field.cell.pointee) ?? []
    do { return try coder.decode(json, as: type) } catch { throw giveUp() }
  }
}

/// One cell. The decoder outlives it, since it lasts only for one row's initializer.
private struct Field: Decoder, SingleValueDecodingContainer {
  unowned(unsafe) let row: CellDecoder
  /// These point into the decoder's buffers, so that reading a cell does not retain the decoder.
  let column: UnsafePointer<Column>
  let cell: UnsafePointer<CellView>

  var codingPath: [any CodingKey] { [] }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  /// Nil unless the cell is a string or a number.
  @inline(__always) private var plain: CellView? { column.pointee.kind == .plain ? cell.pointee : nil }

  func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> { throw row.giveUp() }
  func unkeyedContainer() throws -> any UnkeyedDecodingContainer { throw row.giveUp() }
  func singleValueContainer() throws -> any SingleValueDecodingContainer { self }

  private var json: UnsafeRawBufferPointer? {
    switch cell.pointee {
    case .blob(let bytes): bytes
    case .text(let bytes) where column.pointee.kind == .json: bytes
    default: nil
    }
  }

  func decodeNil() -> Bool { json?.elementsEqual(JSONText.null) == true }

  func decode(_ type: Bool.Type) throws -> Bool {
    guard column.pointee.kind == .flag, let number: Int64 = cell.pointee.integer else {
      return try row.decodeJSON(type, in: self)
    }
    return number != 0
  }

  func decode(_ type: String.Type) throws -> String { try plain?.string ?? row.decodeJSON(type, in: self) }

  func decode(_ type: Double.Type) throws -> Double {
    if case .real(let number)? = plain { return number }
    return try plain?.integer.map(Double.init) ?? row.decodeJSON(type, in: self)
  }

  func decode(_ type: Float.Type) throws -> Float {
    // Rounding the digits to a `Double` first could give another `Float`.
    if case .real(let number)? = plain, let float = Float(String(number)), float.isNormal { return float }
    return try plain?.integer.map(Float.init) ?? row.decodeJSON(type, in: self)
  }

  @inline(__always)
  func integer<Value: FixedWidthInteger & Decodable>() throws -> Value {
    try plain?.integer.flatMap(Value.init(exactly:)) ?? row.decodeJSON(Value.self, in: self)
  }

  func decode(_ type: Int.Type) throws -> Int { try integer() }
  func decode(_ type: Int8.Type) throws -> Int8 { try integer() }
  func decode(_ type: Int16.Type) throws -> Int16 { try integer() }
  func decode(_ type: Int32.Type) throws -> Int32 { try integer() }
  func decode(_ type: Int64.Type) throws -> Int64 { try integer() }
  func decode(_ type: UInt.Type) throws -> UInt { try integer() }
  func decode(_ type: UInt8.Type) throws -> UInt8 { try integer() }
  func decode(_ type: UInt16.Type) throws -> UInt16 { try integer() }
  func decode(_ type: UInt32.Type) throws -> UInt32 { try integer() }
  func decode(_ type: UInt64.Type) throws -> UInt64 { try integer() }

  func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
    // `JSONDecoder` treats these three types specially, and does not use their `init(from:)`.
    guard json == nil, type != URL.self, type != Data.self, type != Decimal.self else {
      return try row.decodeJSON(type, in: self)
    }
    do { return try Value(from: self) } catch { throw row.giveUp() }
  }
}

private struct Fields<Key: CodingKey>: KeyedDecodingContainerProtocol {
  /// The decoder owns the container.
  unowned(unsafe) let row: CellDecoder

  var codingPath: [any CodingKey] { [] }
  var allKeys: [Key] { zip(row.columns, row.cells).compactMap { $1.isNull ? nil : Key(stringValue: $0.key) } }

  func contains(_ key: Key) -> Bool { row.index(of: key.stringValue) != nil }

  @inline(__always)
  private func field(_ key: Key) throws -> Field {
    let name: String = key.stringValue
    return try Unmanaged.passUnretained(row)._withUnsafeGuaranteedRef { row in
      guard let index: Int = row.index(of: name) else { throw row.giveUp() }
      return Field(
        row: row, column: row.columns.baseAddress.unsafelyUnwrapped + index,
        cell: row.cells.baseAddress.unsafelyUnwrapped + index)
    }
  }

  func decodeNil(forKey key: Key) throws -> Bool { try field(key).decodeNil() }
  func decode(_ type: Bool.Type, forKey key: Key) throws -> Bool { try field(key).decode(type) }
  func decode(_ type: String.Type, forKey key: Key) throws -> String { try field(key).decode(type) }
  func decode(_ type: Double.Type, forKey key: Key) throws -> Double { try field(key).decode(type) }
  func decode(_ type: Float.Type, forKey key: Key) throws -> Float { try field(key).decode(type) }
  func decode(_ type: Int.Type, forKey key: Key) throws -> Int { try field(key).integer() }
  func decode(_ type: Int8.Type, forKey key: Key) throws -> Int8 { try field(key).integer() }
  func decode(_ type: Int16.Type, forKey key: Key) throws -> Int16 { try field(key).integer() }
  func decode(_ type: Int32.Type, forKey key: Key) throws -> Int32 { try field(key).integer() }
  func decode(_ type: Int64.Type, forKey key: Key) throws -> Int64 { try field(key).integer() }
  func decode(_ type: UInt.Type, forKey key: Key) throws -> UInt { try field(key).integer() }
  func decode(_ type: UInt8.Type, forKey key: Key) throws -> UInt8 { try field(key).integer() }
  func decode(_ type: UInt16.Type, forKey key: Key) throws -> UInt16 { try field(key).integer() }
  func decode(_ type: UInt32.Type, forKey key: Key) throws -> UInt32 { try field(key).integer() }
  func decode(_ type: UInt64.Type, forKey key: Key) throws -> UInt64 { try field(key).integer() }
  func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value { try field(key).decode(type) }

  func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
    -> KeyedDecodingContainer<Nested>
  { throw row.giveUp() }
  func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer { throw row.giveUp() }
  func superDecoder() throws -> any Decoder { throw row.giveUp() }
  func superDecoder(forKey key: Key) throws -> any Decoder { throw row.giveUp() }
}
