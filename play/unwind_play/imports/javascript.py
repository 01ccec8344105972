"""The imports of JavaScript and TypeScript, and `require`. Quotes and semicolons follow the file's."""

import posixpath
import re
from collections.abc import Sequence

from tree_sitter import Node

from unwind_analysis.syntax import children
from unwind_play.imports.dialect import Binding, Dialect

_WIDTH = 80
_REQUIRE = re.compile(
    r"""const\s+(?:([\w$]+)|\{([\w$\s,:]+)\})\s*=\s*require\(\s*(["'])([^"'\\\n]+)\3\s*\)\s*;?"""
)


class JavaScriptImports(Dialect):
    preamble = frozenset({"hash_bang_line"})

    def bindings(self, node: Node) -> tuple[Binding, ...]:
        if node.type == "lexical_declaration":
            return _required(self.source(node))
        module = self.field(node, "source")[1:-1] if node.type == "import_statement" else ""
        if not module:
            return ()
        parts = {one.type: one for one in node.children}
        if "import_attribute" in parts:
            return (Binding(self.source(node).rstrip(";"), module),)
        is_type, found = "type" in parts, []
        for part in children(parts.get("import_clause")):
            if part.type == "identifier":
                found.append(Binding("import", module, "default", self.source(part), is_type))
            elif part.type == "namespace_import":
                found.append(Binding("import", module, "*", self.source(children(part)[0]), is_type))
            else:
                found += (self._named(one, module, is_type) for one in children(part))
        return tuple(found) or (Binding("import", module),)

    def spell(self, bindings: Sequence[Binding]) -> str:
        first = bindings[0]
        model = next((self.source(one.node) for one in self.statements()), '";')
        quote, end = '"' if '"' in model or "'" in first.module else "'", ";" * model.endswith(";")
        module = quote + first.module + quote
        if first.form not in ("import", "require"):
            return first.form + end
        if not first.name:
            return f"import {module}{end}"
        is_type = all(one.is_type for one in bindings)
        head, tail, link = f"import {'type ' * is_type}", f" from {module}{end}", " as "
        if first.form == "require":
            head, tail, link = "const ", f" = require({module}){end}", ": "
        whole = [one.alias for one in bindings if one.name == "default"]
        whole += (f"* as {one.alias}" for one in bindings if one.name == "*")
        names = [
            "type " * (one.is_type and not is_type) + one.name + (one.alias and link + one.alias)
            for one in sorted(bindings, key=lambda one: (one.name.lower(), one.name, one.alias))
            if one.name not in ("default", "*")
        ]
        line = head + ", ".join([*whole, *([f"{{ {', '.join(names)} }}"] if names else [])]) + tail
        if len(line) <= (self.width or _WIDTH) or len(bindings) == 1 or not names:
            return line
        return "\n".join([head + ", ".join([*whole, "{"]), *(f"  {one}," for one in names), "}" + tail])

    def rank(self, binding: Binding) -> tuple[int, str]:
        """Node's own modules come first, then packages, then files from the farthest to the nearest."""
        module = binding.module
        sections = (module.startswith("node:"), module[0] != ".", module.startswith(".."), True)
        return sections.index(True), module.lower().replace("/", "\0")

    def joins(self, binding: Binding, others: Sequence[Binding]) -> bool:
        together = (binding, *others)
        defaults = [one for one in together if one.name == "default"]
        takes_default = binding.form == "import" and len(defaults) == 1 and not defaults[0].is_type
        return (not defaults or takes_default) and all(
            (one.form, one.module) == (binding.form, binding.module) and one.name not in ("", "*")
            for one in together
        )

    def moved(self, binding: Binding, source: str) -> Binding:
        if not binding.module.startswith(".") or posixpath.dirname(source) == posixpath.dirname(self.path):
            return binding
        wanted = posixpath.join("/", posixpath.dirname(source), binding.module)
        module = posixpath.relpath(wanted, posixpath.join("/", posixpath.dirname(self.path)))
        return binding._replace(module=module if module.split("/")[0] in (".", "..") else f"./{module}")

    def is_preamble(self, node: Node) -> bool:
        is_directive = node.type == "expression_statement" and node.named_children[0].type == "string"
        return is_directive or super().is_preamble(node)

    def _named(self, specifier: Node, module: str, is_type: bool) -> Binding:
        is_type = is_type or specifier.children[0].type == "type"
        return Binding(
            "import", module, self.field(specifier, "name"), self.field(specifier, "alias"), is_type
        )


def _required(statement: str) -> tuple[Binding, ...]:
    match = _REQUIRE.fullmatch(statement)
    if match is None:
        return ()
    if match[1]:
        return (Binding("require", match[4], "default", match[1]),)
    pairs = (one.partition(":") for one in "".join(match[2].split()).split(",") if one)
    return tuple(Binding("require", match[4], name, alias) for name, _, alias in pairs)
