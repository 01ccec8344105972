"""The symbols of one formula, and the states that are made of them."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, count, pairwise
from typing import Any

import z3

from unwind_analysis.contracts.evaluating import State
from unwind_analysis.contracts.expressions import Column, Value
from unwind_analysis.contracts.kinds import INT, Type
from unwind_analysis.contracts.nodes import Entity
from unwind_analysis.contracts.proving.strings import Exact
from unwind_analysis.contracts.proving.terms import (
    Members,
    Symbol,
    Term,
    Truth,
    both,
    chosen,
    equal,
    fixed,
    identity,
    listed,
    some,
)


class OutOfTimeError(Exception):
    """A check has used up its time."""


class Clock:
    """The time that the check in hand has left."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.restart()

    def restart(self) -> None:
        self._end = time.monotonic() + self.seconds

    def left(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise OutOfTimeError
        return seconds


@dataclass(eq=False)
class Store:
    """A symbolic state. `read` is asked once for each cell."""

    rows: Mapping[str, Members]
    read: Callable[[Column, Symbol], Term]
    # The sums over any number of its rows, each with the terms that it depends on.
    totals: dict[object, tuple[object, Symbol]] = field(default_factory=dict)
    _cells: dict[tuple[Column, int], tuple[Symbol, Term]] = field(default_factory=dict)

    def cell(self, column: Column, key: Symbol) -> Term:
        if (place := (column, identity(key))) not in self._cells:
            self._cells[place] = key, self.read(column, key)
        return self._cells[place][1]


class Universe:
    """Each unknown set, and each entity, has at most `size` members. With None, it has any number."""

    def __init__(
        self, entities: Mapping[str, Entity], size: int | None, strings: Exact, clock: Clock
    ) -> None:
        self.entities = entities
        self.size = size
        self.strings = strings
        self.clock = clock
        self.facts: list[Truth] = []
        # What makes an example easier to read.
        self.first_keys: list[Truth] = []
        self.numbers: list[Symbol] = []
        self._names = count()

    def sort(self, kind: Type) -> Any:
        if kind.kind == "string":
            self.strings.is_used = True
            return self.strings.sort
        return {"bool": z3.BoolSort, "int": z3.IntSort, "date": z3.IntSort}.get(kind.kind, z3.RealSort)()

    def function(self, *sorts: Any) -> Callable[..., Symbol]:
        made: Callable[..., Symbol] = z3.Function(f"f{next(self._names)}", *sorts)
        return made

    def plain(self, kind: Type) -> Symbol:
        """Return a new constant of its sort, to bind with a quantifier."""
        return self.function(self.sort(kind))()

    def constant(self, value: Value, kind: Type) -> Term:
        if value is None:
            return Term(None, is_none=True)
        if isinstance(value, frozenset):
            return Term(listed([(True, self.constant(one, kind.item or INT).value) for one in sorted(value)]))
        if isinstance(value, str | bool):
            return Term(self.strings.literal(value) if isinstance(value, str) else value)
        return Term(z3.IntVal(value) if kind.kind in ("int", "date") else z3.RealVal(str(value)))

    def unknown(self, kind: Type) -> Term:
        return self.unknowns(kind)()

    def unknowns(self, kind: Type, *domain: Any) -> Callable[..., Term]:
        """Return a function from keys of these sorts to any value of the type."""
        is_none = self.function(*domain, z3.BoolSort()) if kind.is_optional else lambda *_: False
        value = self._sets(kind.item or INT, domain) if kind.kind == "set" else self._scalars(kind, domain)

        def term(*keys: Symbol) -> Term:
            found = Term(value(*keys), is_none(*keys))
            self.numbers += [found.value] if kind.is_numeric and not kind.values else []
            return found

        return term

    def any_store(self, empty: Sequence[str] = ()) -> Store:
        columns: dict[Column, Callable[..., Term]] = {}

        def read(column: Column, key: Symbol) -> Term:
            if column not in columns:
                columns[column] = self.unknown_column(column)
            return columns[column](key)

        return Store(
            {name: listed([]) if name in empty else self._rows(one) for name, one in self.entities.items()},
            read,
        )

    def unknown_column(self, column: Column) -> Callable[..., Term]:
        entity = self.entities[column[0]]
        return self.unknowns(entity.fields[column[1]].type, self.sort(entity.row_type))

    def store_of(self, state: State) -> Store:
        other = self.any_store(list(self.entities))

        def read(column: Column, key: Symbol) -> Term:
            entity, found = self.entities[column[0]], other.cell(column, key)
            for own, row in state[entity.name].items():
                if column[1] in row:
                    value = self.constant(row[column[1]], entity.fields[column[1]].type)
                    found = chosen(equal(key, self.constant(own, entity.row_type).value), value, found)
            return found

        keys = {
            name: self.constant(frozenset(state[name]), one.rows.type) for name, one in self.entities.items()
        }
        return Store({name: one.value for name, one in keys.items()}, read)

    def _scalars(self, kind: Type, domain: Sequence[Any]) -> Callable[..., Symbol]:
        """Whatever is no value of an enum stands for its first, so no axiom has to say that it is one."""
        if not kind.values:
            return self.function(*domain, self.sort(kind))
        position, options = (
            self.function(*domain, z3.IntSort()),
            [self.constant(one, kind).value for one in kind.values],
        )

        def value(*keys: Symbol) -> Symbol:
            found, own = options[0], position(*keys)
            for number, one in enumerate(options[1:], 1):
                found = z3.If(own == number, one, found)
            return found

        return value

    def _sets(self, item: Type, domain: Sequence[Any]) -> Callable[..., Members]:
        if self.size is None and not item.values and item.kind != "bool":
            has = self.function(*domain, self.sort(item), z3.BoolSort())

            def contains(keys: Sequence[Symbol], member: Symbol) -> Truth:
                if item.kind == "int" and z3.is_real(member):
                    return both(z3.IsInt(member), has(*keys, z3.ToInt(member)))
                return has(*keys, member)

            more = self.function(*domain, z3.IntSort())
            return lambda *keys: self._endless(item, partial(contains, keys), more(*keys))
        known = item.values or ((False, True) if item.kind == "bool" else ())
        values = [self._scalars(item, domain) for _ in range(0 if known else self.size or 0)]
        values += (partial(fixed, self.constant(one, item).value) for one in known)
        entries = [(self.function(*domain, z3.BoolSort()), one) for one in values]
        return lambda *keys: listed([(is_in(*keys), one(*keys)) for is_in, one in entries])

    def _endless(self, item: Type, has: Callable[[Symbol], Truth], more: Symbol) -> Members:
        """All that ties its size to its members is that it is 0 only if there are none."""

        def count() -> Symbol:
            member = self.plain(item)
            return z3.If(z3.Exists([member], has(member)), 1 + z3.Abs(more), 0)

        return Members(has, None, count)

    def _rows(self, entity: Entity) -> Members:
        if self.size is None:
            has = self.function(self.sort(entity.row_type), z3.BoolSort())
            return self._endless(entity.row_type, has, self.plain(INT))
        keys = [self.plain(entity.row_type) for _ in range(self.size)]
        flags = [self.function(z3.BoolSort())() for _ in keys]
        self.facts += (first != second for first, second in combinations(keys, 2))
        self.facts += (z3.Implies(later, earlier) for earlier, later in pairwise(flags))
        self.first_keys += (
            key == number for number, key in enumerate(keys, 1) if entity.row_type.kind == "int"
        )
        own = {identity(key): flag for key, flag in zip(keys, flags, strict=True)}

        def contains(member: Symbol) -> Truth:
            if identity(member) in own:
                return own[identity(member)]
            return some(both(flag, member == key) for key, flag in zip(keys, flags, strict=True))

        return Members(contains, keys)
