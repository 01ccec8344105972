"""Java's syntax, as far as it matters outside lowering."""

import re

from tree_sitter import Node, Tree

from unwind_analysis import ir
from unwind_analysis.syntax import Grammar, Lowering, children
from unwind_analysis.text import Span


class JavaGrammar(Grammar):
    suffixes = (".java",)
    line_comment = "//"
    block_types = frozenset(
        {"program", "block", "constructor_body", "class_body", "interface_body", "enum_body_declarations"}
    )
    function_types = frozenset({"method_declaration", "constructor_declaration"})
    gaps = (
        # An annotation on the dots of a variable-length parameter.
        re.compile(rb"(@\w+) *\.\.\."),
        # A call of another constructor after other statements. Less its first letter, it is a method's call.
        re.compile(rb"[;}]\s*([ts])(?:his|uper)\("),
    )

    def parser_name(self, path: str) -> str:
        return "java"

    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering:
        from unwind_analysis.languages.java.lower_declarations import JavaLowering

        return JavaLowering(path, key, source)

    def imports_package(self, source: bytes, package: str) -> bool:
        return b"%b." % package.encode() in source

    def call_parts(self, call: Node) -> tuple[Node, Node | None, list[Node]]:
        """An annotation is a call, and a declaration is one without arguments."""
        values = [
            (one.type == "element_value_pair" and one.child_by_field_name("value")) or one
            for one in children(call.child_by_field_name("arguments"))
        ]
        name = call.child_by_field_name("name") or call.child_by_field_name("type") or call
        return name, call.child_by_field_name("object"), values

    def breaks_declaration(self, tree: Tree, error: Span) -> bool:
        node = tree.root_node.descendant_for_byte_range(error.start, error.end)
        while node is not None and node.type not in ("block", "constructor_body"):
            node = node.parent
        return node is None

    def function_name(self, function: Node) -> Node | None:
        return function.child_by_field_name("name")
