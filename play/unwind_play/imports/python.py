"""Python's imports, in the order and the layout of isort and ruff."""

import re
import sys
from collections.abc import Sequence

from tree_sitter import Node

from unwind_play.imports.dialect import Binding, Dialect

_WIDTH = 88


class PythonImports(Dialect):
    parts_sections = True

    def bindings(self, node: Node) -> tuple[Binding, ...]:
        if node.type not in ("import_statement", "import_from_statement", "future_import_statement"):
            return ()
        names = [
            (self.field(one, "name") or self.source(one), self.field(one, "alias"))
            for one in node.children_by_field_name("name")
        ]
        if node.type == "import_statement":
            return tuple(Binding("import", name, name.partition(".")[0], alias) for name, alias in names)
        module = self.field(node, "module_name") or "__future__"
        return tuple(Binding("from", module, name, alias) for name, alias in names or [("*", "")])

    def spell(self, bindings: Sequence[Binding]) -> str:
        first = bindings[0]
        if first.form == "import":
            return f"import {', '.join(_aliased(one.module, one.alias) for one in bindings)}"
        names = [_aliased(one.name, one.alias) for one in sorted(bindings, key=_name_rank)]
        line = f"from {first.module} import {', '.join(names)}"
        if len(line) <= (self.width or _WIDTH) or first.name == "*":
            return line
        return "\n".join([f"from {first.module} import (", *(f"    {one}," for one in names), ")"])

    def rank(self, binding: Binding) -> tuple[int, str]:
        top = binding.module.partition(".")[0]
        own = self.path.removeprefix("src/").partition("/")[0]
        sections = (
            top == "__future__",
            top in sys.stdlib_module_names,
            top not in (own, ""),
            top == own,
            True,
        )
        digits = re.sub(r"\d+", lambda number: number[0].zfill(9), binding.module.lower())
        return sections.index(True), f"{binding.form == 'from':d}{digits}"

    def joins(self, binding: Binding, others: Sequence[Binding]) -> bool:
        return all(
            (one.form, one.module, one.alias) == ("from", binding.module, "") and one.name != "*"
            for one in (binding, *others)
        )

    def moved(self, binding: Binding, source: str) -> Binding:
        module = binding.module.lstrip(".")
        dots = len(binding.module) - len(module)
        if not dots:
            return binding
        wanted, here = (
            [*source.split("/")[:-dots], *filter(None, module.split("."))],
            self.path.split("/")[:-1],
        )
        shared = max(size for size in range(len(here) + 1) if here[:size] == wanted[:size])
        return binding._replace(module="." * (len(here) - shared + 1) + ".".join(wanted[shared:]))

    def is_preamble(self, node: Node) -> bool:
        only = node.named_children[0] if node.type == "expression_statement" else node
        return only.type == "string"


def _aliased(name: str, alias: str) -> str:
    return f"{name} as {alias}" if alias else name


def _name_rank(binding: Binding) -> tuple[bool, bool, str, str]:
    """Constants come first, and then classes."""
    name = binding.name
    digits = re.sub(r"\d+", lambda number: number[0].zfill(9), name.lower())
    return not (name.isupper() and len(name) > 1), not name[0].isupper(), digits, name
