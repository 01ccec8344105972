"""Decide whether a change to a function, a class or a file touches an endpoint, and by which way."""

import posixpath
from collections.abc import Iterator
from functools import cache, cached_property

from unwind_analysis import ir
from unwind_analysis.boot.units import ask
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import Definition, with_parents
from unwind_analysis.graph.callers import module_name
from unwind_analysis.graph.index import Index
from unwind_analysis.graph.overriding import Overrides
from unwind_analysis.graph.reaching import Path, Reached
from unwind_analysis.shapes.fields import fields_of
from unwind_analysis.syntax import Unit


class Change:
    """`changed` is None for a whole file, which need not be source: it may be an ORM's schema."""

    def __init__(self, index: Index, overrides: Overrides, path: str, changed: Definition | None) -> None:
        self._index = index
        self._overrides = overrides
        self._path = path
        self._changed = changed
        self._runs_it = cache(self._is_changed_code)
        self._names_it = cache(self._has_changed_name)

    def way_from(self, route: Route, reached: Reached) -> tuple[Path, str] | None:
        """Return the calls that lead to it, and a word for what happens there."""
        changed = self._changed
        if ways := [calls for at, calls in reached.functions.items() if self._runs_it(at)]:
            return min(ways, key=len), "calls"
        if changed and changed.is_function:
            # A function that a request makes for itself is no step of its trace.
            outer = changed.parent if changed.parent and changed.parent.is_function else None
            around = outer and reached.functions.get(outer.at)
            return ((*around, changed.function), "calls") if around else None
        for (how, at), calls in sorted(reached.entities.items(), reverse=True):
            if at == changed.at if changed else at.path == self._path:
                return calls, how
        if changed is None and self._path in (route.file, *(one.span.path for one in route.steps)):
            return (), "declares"
        contract = self._index.details.contract(route)
        if changed.at in contract.touched if changed else self._path in fields_of(contract):
            return (), "uses"
        ways = [calls for at, calls in reached.functions.items() if self._names_it(at)]
        return (min(ways, key=len), "mentions") if ways else None

    @cached_property
    def _members(self) -> set[Definition]:
        key = self._changed.body if self._changed else ()
        return {one for one in self._index.details.outline(self._path) if one.body[: len(key)] == key}

    @cached_property
    def _method_names(self) -> set[str]:
        return {one.last_name for one in self._members if one.kind == "method"}

    @cached_property
    def _names(self) -> set[str]:
        """What other code can use of it without a call: its constants, its variables and its classes."""
        classes = {one.last_name for one in self._members if one.kind == "class" and not self._is_shell(one)}
        unit = None if self._changed else self._index.details.unit(self._path)
        others = {one.last_name for one in self._members}
        return classes | (ask(unit, _variables) - others if unit else set())

    def _is_shell(self, cls: Definition) -> bool:
        """Every file of a Ruby namespace opens its module."""
        return any(one.parent == cls and one.name.startswith(f"{cls.name}::") for one in self._members)

    def _is_changed_code(self, at: ir.Site) -> bool:
        changed, overrides = self._changed, self._overrides
        key = changed.body if changed else ()
        if at.path == self._path and (at.body[: len(key)] == key or (changed and at == changed.at)):
            return True
        other = self._index.defined_at(at) if self._method_names else None
        if other is None or other.last_name not in self._method_names:
            return False
        # An abstract method stands for those that implement it.
        if overrides.is_abstract(other):
            return any(
                other in overrides.above(one) for one in self._members if one.last_name == other.last_name
            )
        return any(one in self._members and overrides.is_abstract(one) for one in overrides.above(other))

    def _has_changed_name(self, at: ir.Site) -> bool:
        unit = self._index.details.unit(at.path) if self._names else None
        whole = unit and self._index.details.whole(at)
        if not (unit and whole):
            return False
        return any(
            whole.touches(offset) and not unit.is_in_string(offset) and not unit.is_in_comment(offset)
            for name in self._names_within(unit)
            for offset in unit.find_word(name)
        )

    def _names_within(self, unit: Unit) -> Iterator[str]:
        """A file knows the names of a file that it imports, and of its own package unless it has its own."""
        folder, module = posixpath.dirname(self._path), module_name(self._path)
        is_near = posixpath.dirname(unit.path) == folder
        is_imported = any(unit.find_word(word, 1) for word in (module, posixpath.basename(folder)) if word)
        own = {one.last_name for one in self._index.details.outline(unit.path)} | ask(unit, _variables)
        for name in self._names:
            # Ruby finds a file by the name of its class.
            is_known = is_near or is_imported or name.lower() == module.replace("_", "").lower()
            if unit.path == self._path or (is_known and name not in own):
                yield name


def _variables(unit: Unit) -> set[str]:
    """Return the names that a module gives values, other than those that it requires."""
    body, found = unit.body(()), set()
    for node, _ in with_parents(body.statements if body else ()):
        match node:
            case ir.Assign(ir.Name(name), value) | ir.Field(name, value):
                parts = (one for one, _ in with_parents([value]))
                if not any(isinstance(one, ir.Call) and ir.called_name(one) == "require" for one in parts):
                    found.add(name)
    return found
