"""The methods that a method overrides."""

from unwind_analysis import ir
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.index import Index
from unwind_analysis.graph.links import Linker
from unwind_analysis.languages import language_of


class Overrides:
    def __init__(self, index: Index, linker: Linker) -> None:
        self._index = index
        self._linker = linker
        self._found: dict[Definition, list[Definition]] = {}

    def above(self, method: Definition) -> list[Definition]:
        if method not in self._found:
            members = (
                one
                for base in self._ancestors(method)
                for one in self._index.details.outline(base.at.path)
                if one.parent == base
            )
            self._found[method] = [one for one in members if one.last_name == method.last_name]
        return self._found[method]

    def is_abstract(self, method: Definition) -> bool:
        """Say whether it does nothing, or nothing but throw."""
        unit = self._index.details.unit(method.at.path) if method.kind == "method" else None
        if (body := unit.body(method.body) if unit else None) is None:
            return False
        match body.statements:
            case () | (ir.Name("Ellipsis"),) | (ir.Jump(ir.Exit.THROW),):
                return True
            case (ir.Jump(ir.Exit.RETURN, ir.Opaque(), None),):
                # Java's method without a body.
                return True
        return False

    def _ancestors(self, method: Definition) -> list[Definition]:
        language = language_of(method.at.path)
        if method.kind != "method" or not language or method.last_name == language.semantics.constructor:
            return []
        line = [method.parent] if method.parent and method.parent.kind == "class" else []
        for cls in line:
            line += [one.target for one in self._linker.bases(cls) if one.target and one.target not in line]
        return line[1:]
