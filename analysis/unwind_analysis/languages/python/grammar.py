"""Python's syntax, as far as it matters outside lowering."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.syntax import Grammar, Lowering, children

# Outside brackets, the grammar takes a star only before a name, and so rejects `return a, *(b)`.
_STAR = re.compile(rb"""(?:[,=]|\b(?:return|yield|in))[ \t]*+\*(?=[ \t]*+(?:[(\[{-]|\w{0,2}["']|await\b))""")


class PythonGrammar(Grammar):
    suffixes = (".py",)
    line_comment = "#"
    block_types = frozenset({"module", "block"})
    function_types = frozenset({"function_definition"})
    # Type parameters, which the grammar rejects when one has a default.
    gaps = (re.compile(rb"\b(?:def|class|type) +\w+(\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\])"),)
    has_closed_bodies = True

    def parser_name(self, path: str) -> str:
        return "python"

    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering:
        from unwind_analysis.languages.python.lower_statements import PythonLowering

        return PythonLowering(path, key, source)

    def mended(self, source: bytes, errors: Iterable[Node]) -> bytes:
        """On a line with an error, such a star becomes a `~`. Lowering still sees the star."""
        respelled, end = bytearray(source), 0
        for error in errors:
            if error.end_byte > end:
                start = max(source.rfind(b"\n", 0, error.start_byte), end)
                end = source.find(b"\n", error.end_byte) % (len(source) + 1)
                for star in _STAR.finditer(source, start, end):
                    respelled[star.end() - 1] = ord("~")
        return super().mended(bytes(respelled), errors)

    def imports_package(self, source: bytes, package: str) -> bool:
        name = package.encode()
        return name in source and re.search(rb"(?:from|import|,) +%b\b" % name, source) is not None

    def call_parts(self, call: Node) -> tuple[Node, Node | None, list[Node]]:
        callee = call.child_by_field_name("function") or call
        given = call.child_by_field_name("arguments")
        arguments = [given] if given and given.type != "argument_list" else children(given)
        values = [
            (one.type == "keyword_argument" and one.child_by_field_name("value")) or one for one in arguments
        ]
        return callee.child_by_field_name("attribute") or callee, callee.child_by_field_name("object"), values

    def function_name(self, function: Node) -> Node | None:
        return function.child_by_field_name("name")
