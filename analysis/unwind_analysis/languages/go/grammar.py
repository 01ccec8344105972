"""Go's syntax, as far as it matters outside lowering."""

import re

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.syntax import Grammar, Lowering, children


class GoGrammar(Grammar):
    suffixes = (".go",)
    line_comment = "//"
    block_types = frozenset({"source_file", "statement_list"})
    function_types = frozenset({"function_declaration", "method_declaration", "func_literal"})
    # Since Go 1.26, `new` takes an expression too.
    gaps = (re.compile(rb"(?<![\w.])(new)\((?![\w.*\[\]]+\))"),)

    def parser_name(self, path: str) -> str:
        return "go"

    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering:
        from unwind_analysis.languages.go.lower_declarations import GoLowering

        return GoLowering(path, key, source)

    def imports_package(self, source: bytes, package: str) -> bool:
        name = package.encode()
        return name in source and re.search(rb'"%b(/v\d+)?"' % re.escape(name), source) is not None

    def call_parts(self, call: Node) -> tuple[Node, Node | None, list[Node]]:
        if call.type != "call_expression":
            body = call.child_by_field_name("body") or call.child_by_field_name("operand") or call
            arguments = children(body) if body.type == "literal_value" else [body]
            return call.child_by_field_name("type") or call, None, arguments
        callee = call.child_by_field_name("function") or call
        name = callee.child_by_field_name("field") or callee
        return name, callee.child_by_field_name("operand"), children(call.child_by_field_name("arguments"))

    def function_name(self, function: Node) -> Node | None:
        if name := function.child_by_field_name("name"):
            return name
        values = function.parent
        if values is None or values.type != "expression_list" or values.parent is None:
            return None
        # In `list := func(…) {…}`, the function goes by the name `list`.
        holder = values.parent
        names = holder.children_by_field_name("name") or children(holder.child_by_field_name("left"))
        return names[0] if len(names) == 1 and names[0].type == "identifier" else None
