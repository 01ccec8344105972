"""JavaScript's and TypeScript's syntax, as far as it matters outside lowering."""

import re

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.syntax import Grammar, Lowering, children

_NAME_IN_HOLDER = {
    "variable_declarator": "name",
    "pair": "key",
    "public_field_definition": "name",
    "field_definition": "property",
    "assignment_expression": "left",
}


class JavaScriptGrammar(Grammar):
    suffixes = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx")
    line_comment = "//"
    block_types = frozenset({"program", "statement_block", "switch_case", "switch_default"})
    function_types = frozenset(
        {"function_declaration", "function_expression", "arrow_function", "method_definition"}
    )
    gaps = (
        re.compile(rb"\bexport\s+(type)\s+\*"),
        re.compile(rb"\w(<[^`;()]{1,400}?>)`"),
    )

    def parser_name(self, path: str) -> str:
        return "tsx" if path.endswith(".tsx") else "typescript" if path.endswith("ts") else "javascript"

    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering:
        from unwind_analysis.languages.javascript.lower_declarations import JavaScriptLowering

        return JavaScriptLowering(path, key, source)

    def imports_package(self, source: bytes, package: str) -> bool:
        if package.encode() not in source:
            return False
        name = re.escape(package).encode()
        specifier = rb"(?:from|require\s*\(|import\s*\()\s*['\"](?:npm:|jsr:)?%b['\"@]" % name
        return re.search(specifier, source) is not None

    def call_parts(self, call: Node) -> tuple[Node, Node | None, list[Node]]:
        callee = call.child_by_field_name("function") or call.child_by_field_name("constructor") or call
        if callee.type == "await_expression":
            callee = callee.children[-1]
        name = callee.child_by_field_name("property") or callee.child_by_field_name("index") or callee
        return name, callee.child_by_field_name("object"), children(call.child_by_field_name("arguments"))

    def function_name(self, function: Node) -> Node | None:
        if name := function.child_by_field_name("name"):
            return name
        holder = function.parent
        # In `const list = asyncHandler(async () => …)`, the function goes by the name `list`.
        if holder and holder.type == "arguments" and holder.named_child_count == 1 and holder.parent:
            holder = holder.parent.parent
        if holder is None or holder.type not in _NAME_IN_HOLDER:
            return None
        name = holder.child_by_field_name(_NAME_IN_HOLDER[holder.type])
        if name and name.type == "member_expression":
            name = name.child_by_field_name("property")
        is_name = name and name.type.endswith("identifier") and name.text != b"exports"
        return name if is_name else None
