"""Rows that keep the invariants, and changes of them that still do."""

import datetime as dt
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from unwind_analysis.contracts import store
from unwind_analysis.contracts.evaluating import Evaluator, Row, State
from unwind_analysis.contracts.expressions import NOW, SELF, Column, Expression, Scalar, Value, conjuncts
from unwind_analysis.contracts.nodes import Clause, Entity, Member
from unwind_play.contracts.bindings import contracts_of
from unwind_play.design.nodes import Design, Table
from unwind_play.suites.contracts.moves import everyday, moves_of
from unwind_play.suites.contracts.tracing import Comparison, Tracer
from unwind_play.suites.rows import FIRST_KEY, Rows
from unwind_play.suites.schemas import Json

MOST_ROWS = 24

_MOST_REPAIRS = 40
# Where now is in the other suites' rows, which are the same on every day.
_LONG_AGO = dt.datetime(2002, 1, 1, tzinfo=dt.UTC)


class Cell(NamedTuple):
    entity: str
    key: Scalar
    field: str


class _Rule(NamedTuple):
    """A part of an invariant. With an `entity`, it is about each of its rows."""

    expression: Expression
    entity: str | None
    columns: list[Column]
    entities: list[str]


class World:
    """`givens` hold in every state that a test starts from. `usual` is one, if it `is_possible`."""

    def __init__(self, design: Design, rows: Rows) -> None:
        contracts = contracts_of(design)
        by_id = {one.declared.id: one for one in contracts.entities.values()}
        self.tables = {by_id[one.entity.id].name: one for one in design.tables if one.entity.id in by_id}
        self.entities, self.samples = contracts.entities, rows
        lasting = [one for one in contracts.always if one.expression and not one.expression.uses("old")]
        clocks = [one for entity in self.entities.values() for one in store.clock_of(entity)]
        stated = (*contracts.constraints, *contracts.invariants, *lasting, *clocks)
        self.givens = [one for one in stated if one.expression]
        self._rules = [rule for one in self.givens for rule in _rules_of(one)]
        self._repaired: dict[Hashable, State | None] = {}
        self._held: dict[Hashable, bool] = {}
        state: State = {name: {} for name in self.entities}
        for name, table in self.tables.items():
            for sample in rows.of(table):
                state = self._with_row(state, name, sample)
            if sibling := self._sibling(name):
                state = self._with_row(state, name, sibling)
        empty: State = {name: {} for name in self.entities}
        found = self.repaired(state) or self.repaired(empty)
        self.usual, self.is_possible = found or empty, found is not None

    def changes(self, state: State, cell: Cell, seen: Sequence[Comparison]) -> Iterator[State]:
        """Yield the state with other values there. They may break an invariant."""
        entity, row = self.entities[cell.entity], state[cell.entity][cell.key]
        if cell.field != entity.key and cell.field in row:
            member = entity.fields[cell.field]
            usual = everyday(member, sorted(state[cell.entity]).index(cell.key) + 3, state)
            for value in moves_of(member, row[cell.field], usual, seen, state):
                yield {**state, cell.entity: {**state[cell.entity], cell.key: {**row, cell.field: value}}}

    def resized(self, state: State, name: str) -> Iterator[State]:
        """Yield the state with a row more, which is like the last, and with one less."""
        rows, table = state[name], self.tables.get(name)
        for number in range(1, MOST_ROWS + 1) if table else ():
            sample = self.samples.sample(self.tables[name], number)
            if sample and len((more := self._with_row(state, name, sample))[name]) > len(rows):
                yield more
                if rows:
                    (key,) = more[name].keys() - rows.keys()
                    own = self._distinct_fields(name)
                    like = {field: one for field, one in rows[max(rows)].items() if field not in own}
                    yield {**more, name: {**rows, key: {**more[name][key], **like}}}
                break
        if rows:
            yield self.without(state, name, max(rows))

    def emptied(self, state: State, name: str, kept: Scalar | None) -> State:
        for key in (one for one in list(state[name]) if one != kept):
            state = self.without(state, name, key)
        return state

    def unmade(self, state: State, names: set[str]) -> State:
        """Leave out the rows of these entities, but those that other rows or the invariants need."""
        for name in [one for one in reversed(self.tables) if one in names]:
            for key in list(state[name]):
                fewer = self.without(state, name, key)
                is_alone = all(fewer[one] == state[one] for one in state if one not in names)
                state = fewer if is_alone and not self._faults(fewer) else state
        return state

    def begun(self, state: State) -> State:
        """Put each row at the start of its lifecycles, where the invariants allow."""
        for name, entity in self.entities.items():
            members = filter(None, (store.field_of(entity, one) for one in entity.declared.lifecycles))
            for member, key in product(members, state[name]):
                if first := store.default_of(entity, member):
                    rows = {**state[name], key: {**state[name][key], member.name: first.value}}
                    state = self.repaired({**state, name: rows}, Cell(name, key, member.name)) or state
        return state

    def without(self, state: State, name: str, key: Scalar) -> State:
        """The rows that refer to it go too."""
        state = {**state, name: {own: row for own, row in state[name].items() if own != key}}
        for entity in self.entities.values():
            fields = [one.name for one in entity.fields.values() if one.type.entity == name]
            for own, row in state[entity.name].items():
                if any(row.get(one) == key for one in fields if one != entity.key):
                    state = self.without(state, entity.name, own)
        return state

    def repaired(self, state: State, kept: Cell | None = None) -> State | None:
        """Change other cells, one at a time, until the invariants hold."""
        if (key := (signature_of(state), kept)) not in self._repaired:
            self._repaired[key] = self._repair(state, kept)
        return self._repaired[key]

    def stored_rows(self) -> Iterator[tuple[Table, list[Json]]]:
        """Yield the usual rows, as the other suites store them."""
        for name, table in self.tables.items() if self.is_possible else ():
            fields, sample = self.entities[name].fields, self.samples.first(table)
            columns = {str(one.field): str(one.stored) for one in table.columns}
            rows = self.usual[name].values()
            spelled = (
                {columns[key]: _spelled(fields.get(key), one) for key, one in row.items()} for row in rows
            )
            yield table, [{**sample, **one} for one in spelled]

    def _repair(self, state: State, kept: Cell | None) -> State | None:
        faults, tried = self._faults(state), {signature_of(state)}
        for _ in range(_MOST_REPAIRS if kept is None else 3):
            if not faults:
                break
            best: tuple[State, list[tuple[_Rule, Scalar | None]]] | None = None
            for other in self._mendings(state, *faults[0], kept):
                if (signature := signature_of(other)) not in tried:
                    tried.add(signature)
                    own = self._faults(other)
                    if faults[0] not in own and (best is None or len(own) < len(best[1])):
                        best = other, own
                    if best and len(best[1]) < len(faults):
                        break
            if best is None:
                return None
            state, faults = best
        return None if faults else state

    def _mendings(self, state: State, rule: _Rule, key: Scalar | None, kept: Cell | None) -> Iterator[State]:
        tracer = Tracer(state, {NOW: 0, SELF: key})
        tracer.holds(rule.expression)
        cells = [Cell(name, own, field) for name, field in rule.columns for own in state[name]]
        for cell in sorted(cells, key=lambda one: (one.entity, one.key) != (rule.entity, key)):
            if cell != kept and (
                cell.entity != rule.entity or cell.key == key or rule.expression.uses("rows")
            ):
                yield from self.changes(state, cell, tracer.trace.comparisons)
        for name in rule.entities if kept is None else ():
            yield from self.resized(state, name)

    def _faults(self, state: State) -> list[tuple[_Rule, Scalar | None]]:
        return [
            (rule, key)
            for rule in self._rules
            for key in (state[rule.entity] if rule.entity else [None])
            if not self._holds(rule, state, key)
        ]

    def _holds(self, rule: _Rule, state: State, key: Scalar | None) -> bool:
        """Most changes leave alone what a rule reads."""
        cells = (row.get(field) for name, field in rule.columns for row in state[name].values())
        read = (id(rule), key, *(tuple(state[name]) for name in rule.entities), *cells)
        if read not in self._held:
            self._held[read] = Evaluator(state, {NOW: 0, SELF: key}).holds(rule.expression)
        return self._held[read]

    def _with_row(self, state: State, name: str, sample: Json) -> State:
        entity, number = self.entities[name], len(state[name]) + 1
        row: Row = {}
        for column in self.tables[name].columns:
            member, value = entity.fields.get(column.field), sample[column.stored]
            if member is None:
                row[str(column.field)] = value
            elif member.type.kind != "opaque":
                row[member.name] = _read(member, value, number, state)
        key = row.get(entity.key, FIRST_KEY + number)
        assert isinstance(key, int | str)
        return state if key in state[name] else {**state, name: {**state[name], key: row}}

    def _sibling(self, name: str) -> Json | None:
        """Return a third row that refers to what the first does."""
        table, distinct = self.tables[name], self._distinct_fields(name)
        shared = [one.stored for one in table.columns if one.reference and one.field not in distinct]
        third = self.samples.sample(table, 3) if shared and self.samples.of(table)[1:] else None
        return third and third | {one: self.samples.first(table)[one] for one in shared}

    def _distinct_fields(self, name: str) -> set[str]:
        table = self.tables[name]
        last = (next((one for one in own if not one.reference), own[-1]) for own in table.uniques)
        return {one.field for one in (*table.key, *last, *(one for one in table.columns if one.is_unique))}


def signature_of(state: State) -> Hashable:
    return tuple(tuple((key, *row.values()) for key, row in rows.items()) for rows in state.values())


def _rules_of(clause: Clause) -> Iterator[_Rule]:
    assert clause.expression
    own: Entity | None = clause.entity
    for one in conjuncts(clause.expression):
        yield _Rule(one, own.name if own else None, sorted(one.columns()), sorted(one.entities()))


def _read(member: Member, value: Any, number: int, state: State) -> Value:
    kind = member.type
    if value is None or kind.item:
        return value if value is None else frozenset()
    is_plain = isinstance(value, {"string": str, "bool": bool, "int": int}.get(kind.kind, ()))
    found: Value = value if is_plain else everyday(member, number, state)
    return str(found) if isinstance(found, str) else found


def _spelled(member: Member | None, value: Any) -> Any:
    kind = member and (member.type.item or member.type).kind
    if isinstance(value, frozenset):
        return [_spelled(member, one) for one in sorted(value)]
    if value is not None and kind == "time":
        return (_LONG_AGO + dt.timedelta(seconds=float(value))).isoformat()
    if value is not None and kind == "date":
        return (dt.date(1970, 1, 1) + dt.timedelta(days=value)).isoformat()
    return float(value) if isinstance(value, Fraction) else value
