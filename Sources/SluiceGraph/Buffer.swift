/// A growable array of trivial elements, with no reference counts and no uniqueness checks.
///
/// It can start on one slot inside its owner, since most nodes have one source and one reader. The owner calls
/// `deallocate` once and never copies it.
struct Buffer<Element> {
  private var base: UnsafeMutablePointer<Element>
  private var length: Int32 = 0
  /// The capacity. It is one while the buffer is on the owner's slot, which must not be deallocated.
  private var room: Int32

  init(inline slot: UnsafeMutableRawPointer) {
    base = slot.assumingMemoryBound(to: Element.self)
    room = 1
  }

  init() {
    base = .allocate(capacity: 16)
    room = 16
  }

  var count: Int { Int(length) }
  var isInline: Bool { room == 1 }
  var isFull: Bool { length == room }
  var isOverHalfFull: Bool { length > room / 2 }

  subscript(index: Int) -> Element {
    @inline(__always) unsafeAddress {
      assert(index >= 0 && index < count)
      return UnsafePointer(base + index)
    }
    @inline(__always) nonmutating unsafeMutableAddress {
      assert(index >= 0 && index < count)
      return base + index
    }
  }

  @inline(__always)
  mutating func append(_ element: Element) {
    if isFull { grow() }
    (base + count).initialize(to: element)
    length &+= 1
  }

  @inline(__always)
  mutating func removeLast() -> Element {
    assert(length > 0)
    length &-= 1
    return base[count]
  }

  mutating func truncate(to count: Int) { length = Int32(truncatingIfNeeded: count) }

  func sort(by areInOrder: (Element, Element) -> Bool) {
    var elements: UnsafeMutableBufferPointer<Element> = UnsafeMutableBufferPointer(start: base, count: count)
    elements.sort(by: areInOrder)
  }

  @inline(never)
  mutating func grow() {
    let larger: UnsafeMutablePointer<Element> = .allocate(capacity: Int(room) * 2)
    larger.moveInitialize(from: base, count: count)
    deallocate()
    base = larger
    room *= 2
  }

  func deallocate() {
    if room > 1 { base.deallocate() }
  }
}
