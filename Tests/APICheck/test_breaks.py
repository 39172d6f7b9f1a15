"""Runs Scripts/check-api on a tiny package, to show which changes it takes to break a user's program."""
import pathlib
import re
import shutil
import subprocess
import tempfile
import unittest

SCRIPT = pathlib.Path(__file__).resolve().parents[2] / "Scripts" / "check-api"
CORE, VIEWS = "Sources/Core/Core.swift", "Sources/Views/Views.swift"
RELEASE = {
    "Package.swift": '.library(name: "Core") .library(name: "Views")',
    "StandIns/SwiftUI/SwiftUI.swift": "public protocol View {}",
    CORE: """
        public protocol Base {}
        public protocol Readable: Base {}
        public protocol Unused { var requirement: Int { get } }
        public extension Unused { var requirement: Int { 0 } }
        public extension Unused { var fromConformance: Int { 0 } }
        @dynamicMemberLookup open class Store<State>: Readable, CustomStringConvertible {
          public subscript<Value>(dynamicMember path: KeyPath<State, Value>) -> Value { fatalError() }
          public var description: String { "" }
          public func send() {}
        }
        @dynamicMemberLookup public protocol Forwarding {
          subscript(dynamicMember name: String) -> Int { get }
        }
        public struct Proxy: Forwarding {
          public subscript(dynamicMember name: String) -> Int { 0 }
        }
        public struct Plain {}
        """,
    VIEWS: """
        import Core
        import SwiftUI
        public final class ViewStore: Store<Int> {}
        extension Store { public func binding() {} }
        """,
}


def check(additions: dict[str, str], core_edit: tuple[str, str] = ("", "")) -> tuple[int, str]:
    """The script's status and output, for a tree that adds these lines to the files of the release, after one edit."""
    with tempfile.TemporaryDirectory() as folder:
        root = pathlib.Path(folder)

        def append(files: dict[str, str]) -> None:
            for name, text in files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                with open(root / name, "a") as file:
                    # The script also wants a doc comment on each declaration.
                    file.write(re.sub(r"((@\w+ )?(public|open) (?!extension)|(?<=\{ )var |(?<=  )subscript)",
                                      r"\n/// Text.\n\1", text) + "\n")

        append(RELEASE)
        for command in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Release"):
            subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)
        (root / CORE).write_text((root / CORE).read_text().replace(*core_edit))
        append(additions)
        (root / "Scripts").mkdir()
        result = subprocess.run([shutil.copy(SCRIPT, root / "Scripts"), "HEAD"], capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr


class BreakTests(unittest.TestCase):
    def test_a_new_name_fails_however_it_arrives(self):
        status, output = check({
            CORE: """
                extension Store { public var property: Int { 0 } }
                extension Store { public func method(label: Int) {} }
                extension Store { public var _underscored: Int { 0 } }
                extension Store { public func binding(outsideViews: Int) {} }
                extension Store where State == Int { public var constrained: Int { 0 } }
                extension Proxy { public var onConformer: Int { 0 } }
                """,
            VIEWS: """
                extension Store { public var otherModule: Int { 0 } }
                extension Store: Unused {}
                extension Base { public var protocolExtension: Int { 0 } }
                extension CustomStringConvertible { public var standardExtension: Int { 0 } }
                extension ViewStore { public var onSubclass: Int { 0 } }
                extension ViewStore: Identifiable {}
                #if canImport(SwiftUI)
                  extension Store { public var appleOnly: Int { 0 } }
                  extension ViewStore: View {}
                #endif
                """,
        })
        inherited = {"property", "method", "_underscored", "constrained", "otherModule", "requirement",
                     "fromConformance", "protocolExtension", "standardExtension", "appleOnly"}
        own = {"onSubclass", "the members of Swift.Identifiable", "the members of SwiftUI.View"}
        expected = {("Store", name) for name in inherited | {"binding"}} | {("Proxy", "onConformer")}
        expected |= {("ViewStore", name) for name in inherited | own}
        self.assertEqual(set(re.findall(r"^Hides a user's field on (\w+): (.+)$", output, re.M)), expected, output)
        self.assertIn(f": {len(expected)}.", output)
        self.assertEqual(status, 1)

    def test_a_new_parameter_fails_unless_the_old_signature_stays(self):
        edit = ("func send()", "func send(line: Int = 0)")
        status, output = check({}, edit)
        self.assertEqual((status, "Changed: Core.Store.send" in output), (1, True), output)
        status, output = check({CORE: "extension Store { public func send() {} }"}, edit)
        self.assertEqual(status, 0, output)

    def test_additions_that_hide_nothing_pass(self):
        status, output = check({
            CORE: """
                extension Store { public func send(twice: Bool) {} }
                extension Store { public static var shared: Int { 0 } }
                extension Store { public struct Nested {} }
                extension Store { public subscript(index: Int) -> Int { 0 } }
                extension Store { package var inPackage: Int { 0 } }
                extension Store { @usableFromInline var inModule: Int { 0 } }
                extension Store: @unchecked Sendable {}
                extension Plain { public var anything: Int { 0 } }
                public final class NewStore: Store<Int> { public var fresh: Int { 0 } }
                """,
            VIEWS: "extension Store { public func send(animated: Bool) {} }",
        })
        self.assertEqual(status, 0, output)
