"""The bodies that make up a definition: its own, and those within it that have no name."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.boot.units import ask
from unwind_analysis.functions.outline import Definition, Nested, outline_of, with_parents
from unwind_analysis.syntax import Unit


class Owned(NamedTuple):
    """`nodes` are all of its own, each with its parent. `left_out` are the calls that no statement holds."""

    key: ir.BodyKey
    written: tuple[Nested, ir.Node | None] | None
    nodes: list[tuple[ir.Node, ir.Node | None]]
    left_out: list[ir.Call]

    @property
    def calls(self) -> list[ir.Call]:
        """Neither an annotation nor the use of what a decorator's call gives is written as a call."""
        return [
            one
            for one, parent in self.nodes
            if isinstance(one, ir.Call)
            and not isinstance(parent, ir.Declaration)
            and not (isinstance(one.callee, ir.Call) and one.callee.decorates)
        ]

    @property
    def bare_decorators(self) -> list[ir.Decorate]:
        decorations = (one for one, _ in self.nodes if isinstance(one, ir.Decorate))
        return [one for one in decorations if not isinstance(one.decorator, ir.Call)]


def bodies_of(unit: Unit, definition: Definition) -> list[Owned]:
    """Each comes before those within it."""
    return list(_bodies(unit, definition.body, None, ask(unit, _named_bodies)))


def fingerprint_of(bodies: list[Owned]) -> tuple[str, ...]:
    """The memory compares statements, so it misses an edit of a call that they leave out."""
    return tuple(repr(call) for body in bodies for call in body.left_out)


def _named_bodies(unit: Unit) -> set[ir.BodyKey]:
    return {one.body for one in ask(unit, outline_of)}


def _bodies(
    unit: Unit, key: ir.BodyKey, written: tuple[Nested, ir.Node | None] | None, named: set[ir.BodyKey]
) -> Iterator[Owned]:
    body = unit.body(key) or ir.Body(())
    nodes = list(with_parents((*body.statements, *body.parameters)))
    held = {one.at for one, _ in nodes if isinstance(one, ir.Call)}
    left_out = []
    # A call is lowered after those within it.
    for call in reversed(unit.written_calls(key)):
        if call.at not in held:
            left_out.append(call)
            inner = list(with_parents([call]))
            held.update(one.at for one, _ in inner if isinstance(one, ir.Call))
            nodes += inner
    yield Owned(key, written, nodes, left_out)
    nested = {one.body: (one, parent) for one, parent in nodes if isinstance(one, Nested)}
    for inner_key in sorted(nested.keys() - named):
        yield from _bodies(unit, inner_key, nested[inner_key], named)
