"""Find where code gives a field one of its states, and which states the guards before that allow.

This reads the IR alone. A state is a literal, or a constant named after it, such as `Status.PAID`.
"""

import re
from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.syntax import Unit

_UPDATES = re.compile(r"(?i)update|^set$|^save|patch|assign")
_FILTERS = re.compile(r"(?i)^(where|filter|filter_by)$")
_EQUALS = ("==", "===", "loosely ==", "equals", "eq")
_CONTAINS = ("includes", "include?", "contains", "Contains", "has")

# The states that a test allows. None stands for all of them.
States = frozenset[str] | None


class Field(NamedTuple):
    """`spellings` has each state under the ways in which code may write it."""

    name: str
    spellings: tuple[tuple[str, str], ...]


class Change(NamedTuple):
    """`hints` are the names around it, the nearest first, that may tell whose field it is.

    `table` says so for certain.
    """

    sources: States
    target: str
    action: str | None
    at: ir.Site
    hints: tuple[str, ...]
    table: str | None = None


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def changes_in(unit: Unit, field: Field) -> tuple[Change, ...]:
    name = re.escape(field.name.encode().lower()).replace(b"_", b"_?")
    ways = (
        rb"\.(%b)\s*=[^=]",
        rb"(set(?<!\wset)%b)\(",
        *(verb + rb"\w*!?\([^;]{0,300}?\b(%b)['\"]?\s*[:=,]" for verb in (b"update", b"set", b"patch")),
    )
    # Without a literal start, a pattern that ignores case is tried at every byte.
    lowered = unit.text.data.lower()
    matches = (match for way in ways for match in re.finditer(way % name, lowered))
    offsets = [match.start(1) for match in matches]
    found: list[Change] = []
    for key in unit.bodies_at(offsets):
        names = [own for end in range(len(key), 0, -1) if (own := unit.body_name(key[:end]))]
        if key and (body := unit.body(key)):
            first = min(offset for offset in offsets if offset >= unit.body_start(key))
            reader = _Reader(field, ir.Site(unit.path, ir.BY_OFFSET, first), (*names, unit.path))
            reader.read_block(body.statements, None)
            found += (change._replace(action=next(iter(names), None)) for change in reader.changes)
    return tuple(found)


class _Reader:
    def __init__(self, field: Field, at: ir.Site, hints: tuple[str, ...]) -> None:
        self.changes: list[Change] = []
        self._name, self._spellings = bare(field.name), dict(field.spellings)
        self._all = frozenset(self._spellings.values())
        self._at, self._hints = at, hints
        self._aliases: set[str] = set()
        # The variables whose field has been tested. A guard says nothing of any other's.
        self._tested: set[str] = set()

    def read_block(self, block: ir.Block, allowed: States) -> States:
        """Return the states that are still possible after the block, which are none if it always leaves."""
        for node in block:
            match node:
                case ir.If(test, then, otherwise):
                    holds, fails = self._test(test)
                    first = self.read_block(then, _both(allowed, holds))
                    allowed = _either(first, self.read_block(otherwise, _both(allowed, fails)))
                case ir.Scoped(body, False) | ir.Try(body):
                    allowed = self.read_block(body, allowed)
                case ir.Scoped(body) | ir.Each(_, _, body) | ir.While(_, body):
                    self.read_block(body, allowed)
                case ir.Assign(ir.Name(name), value) if self._is_field(value):
                    self._aliases.add(name)
                case _:
                    self._read_expression(node, allowed)
                    if isinstance(node, ir.Jump) or (
                        isinstance(node, ir.Call) and ir.called_name(node) == "abort"
                    ):
                        return frozenset()
        return allowed

    def _read_expression(self, node: ir.Node, allowed: States) -> None:
        for one in _within(node):
            match one:
                case ir.Assign(ir.Member(owner, name), value) if bare(name) == self._name:
                    self._note(value, allowed, owner, None)
                case ir.Call(ir.Member(owner, name), (value,), at) if bare(name) == f"set{self._name}":
                    self._note(value, allowed, owner, at)
                case ir.Call(ir.Name(name), (value,), at) if bare(name) == f"set{self._name}":
                    self._note(value, allowed, one, at)
                case ir.Call(_, arguments, at) if _UPDATES.search(ir.called_name(one) or ""):
                    filters = [part for part in _within(node) if _FILTERS.search(_heading(part))]
                    tested = [inner for part in filters for held in _held(part) for inner in _within(held)]
                    for part in tested:
                        allowed = _both(allowed, self._filter(part))
                    for value in self._given(arguments, tested):
                        self._note(value, allowed, one, at)

    def _given(self, arguments: ir.Block, tested: list[ir.Node]) -> Iterator[ir.Node]:
        for position, argument in enumerate(arguments):
            if isinstance(argument, ir.Literal) and bare(str(argument.value)) == self._name:
                yield from arguments[position + 1 : position + 2]
            for one in _within(argument):
                is_own = isinstance(one, ir.Pair) and bare(str(ir.keyword(one))) == self._name
                if isinstance(one, ir.Pair) and is_own and not any(one is part for part in tested):
                    yield one.value

    def _note(self, value: ir.Node, allowed: States, subject: ir.Node, at: ir.Site | None) -> None:
        if (target := self._state(value)) and allowed != frozenset():
            names = [
                label
                for one in _within(subject)
                if isinstance(one, ir.Name | ir.Member) and (label := one.name)
            ]
            at = (value.at if isinstance(value, ir.Literal) else None) or at or self._at
            is_other = isinstance(subject, ir.Name) and self._tested and subject.name not in self._tested
            sources = None if allowed == self._all or is_other else allowed
            self.changes.append(Change(sources, target, None, at, (" ".join(names), *self._hints)))

    def _filter(self, node: ir.Node) -> States:
        if isinstance(node, ir.Pair) and bare(str(ir.keyword(node))) == self._name:
            return self._states(node.value)
        return self._test(node)[0] if isinstance(node, ir.Call | ir.Operator) else None

    def _test(self, node: ir.Node) -> tuple[States, States]:
        """Return the states that are possible where a test holds, and where it fails."""
        sides: ir.Block = ()
        match node:
            case ir.Operator("not", (inner,)):
                return self._test(inner)[::-1]
            case ir.Logical(("and" | "or") as operator, left, right):
                first, second = self._test(left), self._test(right)
                joins = (_both, _either) if operator == "and" else (_either, _both)
                return joins[0](first[0], second[0]), joins[1](first[1], second[1])
            case ir.Operator(operator, operands) if operator in (*_EQUALS, "in"):
                sides = operands
            case ir.Call(callee, arguments) if ir.called_name(node) in (*_EQUALS, *_CONTAINS):
                sides = (callee.owner, *arguments)[-2:] if isinstance(callee, ir.Member) else arguments
            case ir.Call(ir.Member(_, name), ()) if name.endswith("?") and bare(name) in self._spellings:
                own = frozenset({self._spellings[bare(name)]})
                return own, self._all - own
        for one, other in (sides, sides[::-1]) if len(sides) == 2 else ():
            if self._is_field(one) and (states := self._states(other)):
                return states, self._all - states
        return None, None

    def _is_field(self, node: ir.Node) -> bool:
        if isinstance(node, ir.Name):
            return node.name in self._aliases or bare(node.name) == self._name
        name = (
            node.name
            if isinstance(node, ir.Member)
            else ir.called_name(node)
            if isinstance(node, ir.Call)
            else None
        )
        if bare(name or "") not in (self._name, f"get{self._name}"):
            return False
        read = node.callee if isinstance(node, ir.Call) else node
        if isinstance(read, ir.Member) and isinstance(read.owner, ir.Name):
            self._tested.add(read.owner.name)
        return True

    def _states(self, node: ir.Node) -> States:
        states = [self._state(one) for one in (node.items if isinstance(node, ir.ListOf) else (node,))]
        return frozenset(filter(None, states)) if states and all(states) else None

    def _state(self, node: ir.Node) -> str | None:
        match node:
            case ir.Literal(str() | int() as value) if not isinstance(value, bool):
                return self._spellings.get(bare(str(value)))
            case ir.Member(owner, "value" | "name"):
                return self._state(owner)
            case ir.Operator(_, (ir.Literal() as symbol,)):
                return self._state(symbol)
            case ir.Member(_, name) | ir.Name(name) if name[:1].isupper():
                words = re.split(r"_|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", name)
                endings = (bare("".join(words[start:])) for start in range(len(words)))
                return next(filter(None, map(self._spellings.get, endings)), None)
        return None


def _within(node: ir.Node) -> Iterator[ir.Node]:
    pending = [node]
    for one in pending:
        yield one
        for field in fields(one):  # type: ignore[arg-type]
            held = getattr(one, field.name)
            pending += (
                part for part in (held if type(held) is tuple else (held,)) if isinstance(part, ir.Node)
            )


def _heading(node: ir.Node) -> str:
    return str(ir.called_name(node) if isinstance(node, ir.Call) else ir.keyword(node))


def _held(node: ir.Node) -> ir.Block:
    return node.arguments if isinstance(node, ir.Call) else (node.value,) if isinstance(node, ir.Pair) else ()


def _both(first: States, second: States) -> States:
    return second if first is None else first if second is None else first & second


def _either(first: States, second: States) -> States:
    return None if first is None or second is None else first | second
