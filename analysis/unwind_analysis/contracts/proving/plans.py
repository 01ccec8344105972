"""Whether the calls of one trace would also reach a goal from another state, with other numbers and rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import z3

from unwind_analysis.contracts.expressions import NOW, OUTPUT, SELF, Expression, Value
from unwind_analysis.contracts.kinds import Type
from unwind_analysis.contracts.nodes import Clause
from unwind_analysis.contracts.proving.duties import is_at_stake
from unwind_analysis.contracts.proving.moves import Choices, all_hold, move_of
from unwind_analysis.contracts.proving.terms import Symbol, Term, Truth, both, every, fixed, listed
from unwind_analysis.contracts.proving.translating import Translator
from unwind_analysis.contracts.proving.universe import Universe
from unwind_analysis.contracts.running import Step, Trace


class Plan(NamedTuple):
    """The trace reaches the goal for the row of this `kind` and `key`."""

    trace: Trace
    kind: Type | None
    key: Value


def works(
    plan: Plan, start: Translator, time: Term, goal: Expression, constraints: Sequence[Clause]
) -> Truth:
    """The clock is left out: a time after all the stored ones exists, though not among endless rows."""
    universe, store, opened, needs = start.universe, start.store, _Opened(plan, start), []
    for step in plan.trace.steps:
        operation = replace(
            step.operation, requires=tuple(one for one in step.operation.requires if one.implied != "clock")
        )
        types, results = operation.variable_types, {OUTPUT + one for one in operation.results}
        is_timed = any(NOW in one.variables() for clause in operation.requires if (one := clause.expression))
        given = {
            name: opened.term(one, types[name])
            for name, one in step.variables.items()
            if name not in (NOW, *results)
        }
        now = opened.term(0, types[NOW]) if is_timed else time
        move = move_of(universe, operation, store, given | {NOW: now}, _choices(universe, step))
        store = move.end.store
        needs += [
            time.value <= now.value,
            move.is_allowed,
            all_hold(move.end, [one for one in constraints if is_at_stake(one, operation)]),
        ]
        time = now
    body = both(every(needs), replace(start, store=store).holds(goal))
    return z3.Exists(opened.symbols, body) if opened.symbols and not isinstance(body, bool) else body


class _Opened:
    """A text stays as it was, since no solver could show that one with its length and parts exists."""

    def __init__(self, plan: Plan, start: Translator) -> None:
        self._universe = start.universe
        self._rows = {(plan.kind.entity, plan.key): start.variables[SELF]} if plan.kind else {}
        self.symbols: list[Symbol] = []

    def term(self, value: Value, kind: Type) -> Term:
        if isinstance(value, frozenset) and kind.item:
            return Term(listed([(True, self.term(one, kind.item).value) for one in sorted(value)]))
        if (kind.entity, value) in self._rows:
            return self._rows[kind.entity, value]
        if value is None or kind.values or (kind.kind == "string" and not kind.entity):
            return self._universe.constant(value, kind)
        self.symbols.append(symbol := self._universe.plain(kind))
        if kind.entity:
            self._rows[kind.entity, value] = Term(symbol)
        return Term(symbol)


def _choices(universe: Universe, step: Step) -> Choices:
    def chosen(place: Expression) -> Term:
        rows = step.state[place.column[0]]
        own = (one for key, one in rows.items() if key == step.variables.get(SELF))
        row = next(own, None) or next(iter(rows.values()), {})
        return (
            universe.constant(row[place.name], place.type)
            if place.name in row
            else universe.unknown(place.type)
        )

    terms = {one.place.column: chosen(one.place) for one in step.operation.writes if not one.value}
    return {column: partial(fixed, term) for column, term in terms.items()}
