"""A file's module, classes and named functions, under the names that the evaluator gives them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.shapes.steps import Function
from unwind_analysis.syntax import Unit
from unwind_model.graph import DefinitionKind
from unwind_model.ids import class_id, function_id, module_id

Nested = ir.Function | ir.Class | ir.Deferred

# The name of what a module exports without one.
DEFAULT = "default"


class Definition(NamedTuple):
    """What has no name, such as a callback, is part of the definition around it.

    The kind of a Ruby module is `class`, and a `module` is a file.
    """

    kind: DefinitionKind
    name: str
    at: ir.Site
    body: ir.BodyKey
    parent: Definition | None = None

    @property
    def id(self) -> str:
        if self.kind == "module":
            return module_id(self.at.path)
        if self.kind == "class":
            return class_id(self.at.path, self.name)
        return function_id(self.at.path, self.name, is_method=self.kind == "method")

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "method")

    @property
    def function(self) -> Function:
        return Function(self.name, self.at, self.kind == "method")

    @property
    def last_name(self) -> str:
        return self.name.replace("#", ".").replace("::", ".").rpartition(".")[2]


class _Place(NamedTuple):
    """`prefix` starts the names of what is defined here, and `mark` joins a Ruby method's name to it."""

    holder: Definition
    prefix: str
    is_class: bool = False
    mark: str = "#"


def outline_of(unit: Unit) -> tuple[Definition, ...]:
    """Return the module, and then what it defines, each before its own members."""
    module = Definition("module", unit.path, ir.Site(unit.path, (), -1), ())
    return (module, *_definitions(unit, (), _Place(module, "")))


def with_parents(nodes: Iterable[object]) -> Iterator[tuple[ir.Node, ir.Node | None]]:
    """Yield each node with the one that holds it. A pair, a decorator and a cast hold nothing themselves."""
    pending: list[tuple[object, ir.Node | None]] = [(tuple(nodes), None)]
    while pending:
        one, parent = pending.pop()
        if type(one) is tuple and one:
            pending += ((inner, parent) for inner in reversed(one))
        elif isinstance(one, ir.Node):
            yield one, parent
            holder = parent if isinstance(one, ir.Pair | ir.Decorate | ir.Cast) else one
            pending += ((getattr(one, name), holder) for name in reversed(getattr(one, "__slots__", ())))


def nested_in(nodes: Iterable[object]) -> dict[ir.BodyKey, tuple[Nested, ir.Node | None]]:
    return {one.body: (one, parent) for one, parent in with_parents(nodes) if isinstance(one, Nested)}


def _definitions(unit: Unit, key: ir.BodyKey, place: _Place) -> Iterator[Definition]:
    body = unit.body(key)
    for node, parent in nested_in(body.statements if body else ()).values():
        found, inner = _definition(node, parent, place)
        if found:
            yield found
        yield from _definitions(unit, node.body, inner)


def _definition(node: Nested, parent: ir.Node | None, place: _Place) -> tuple[Definition | None, _Place]:
    def define(kind: DefinitionKind, name: str, mark: str = ".") -> Definition:
        full = f"{place.prefix}{mark}{name}" if place.prefix else name
        return Definition(kind, full, node.at, node.body, place.holder)

    match node, parent:
        case ir.Class(name), _ if not (name or "").startswith("<"):
            found = define("class", name or DEFAULT)
            return found, _Place(found, found.name, is_class=True)
        case ir.Function(str() as name), ir.Operator("class" | "module", (outer, _)):
            found = define("class", "::".join((*_constants(outer), name)), "::")
            return found, _Place(found, found.name, is_class=True)
        case _, ir.Operator("singleton class"):
            return None, place._replace(mark=".")
        case ir.Function(str() as name), ir.Operator("def", (owner, _)):
            mark = "." if isinstance(owner, ir.Operator) else place.mark
            found = define("method" if place.prefix else "function", name, mark)
            return found, place._replace(holder=found)
        case ir.Function(str()), ir.Field(name) if place.holder.kind == "module" and "." in name:
            found = define("method", name)
        case ir.Function(str() as name), _:
            is_member = place.is_class and not isinstance(parent, ir.MapOf)
            found = define("method" if is_member else "function", name)
        case ir.Function(), ir.MapOf(entries) if key := _key_of(node, entries):
            found = define("function", key)
            return found, _Place(found, "")
        case ir.Function(), ir.Assign(target) if len(node.body) == 1:
            label = ir.label(target)
            found = define("function", DEFAULT if label in (None, "module.exports") else label or "")
            return found, _Place(found, "")
        case _:
            # A Ruby block stays in its class, as that of `included do` does.
            is_block = isinstance(node, ir.Function) and isinstance(parent, ir.Call) and place.is_class
            return None, place if is_block else _Place(place.holder, "")
    return found, _Place(found, found.name)


def _key_of(node: Nested, entries: tuple[ir.Pair, ...]) -> str | None:
    key = next((ir.keyword(one) for one in entries if one.value is node), None)
    return key if isinstance(key, str) and key.isidentifier() else None


def _constants(written: ir.Node) -> list[str]:
    """Return the modules before the last name in `class Admin::Orders`."""
    if isinstance(written, ir.Member) and not written.name.startswith("<"):
        return [*_constants(written.owner), written.name]
    return []
