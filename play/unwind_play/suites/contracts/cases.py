"""Search for the calls of an operation that just meet its clauses, and those that just miss each."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, islice, zip_longest
from typing import NamedTuple

from unwind_analysis.contracts.evaluating import State, UndefinedError
from unwind_analysis.contracts.expressions import INPUT, NOW, SELF, Column, Scalar, Value
from unwind_analysis.contracts.nodes import Clause, Operation
from unwind_analysis.contracts.running import apply
from unwind_play.suites.contracts.moves import absent_key, everyday, moves_of
from unwind_play.suites.contracts.tracing import Comparison, Trace, Tracer
from unwind_play.suites.contracts.world import MOST_ROWS, Cell, World, signature_of

_MOST_TRIES = 1500
_MOST_CASES = 48
# An input differs from every stored value, so that a handler cannot pass by ignoring it.
_EVERYDAY = 7


class Call(NamedTuple):
    """`key` is that of its row, which may not be there."""

    state: State
    key: Scalar | None
    inputs: Mapping[str, Value]


@dataclass
class Case:
    """`broken` are positions in `requires_of`. `upshot` tells apart the calls that break none."""

    call: Call
    broken: tuple[int, ...] = ()
    upshot: Hashable = None
    outcomes: set[Hashable] = field(default_factory=set)
    requires: list[Trace] = field(default_factory=list)
    effects: Trace = field(default_factory=Trace)

    @property
    def is_met(self) -> bool:
        return not self.broken and self.upshot != "absent"


def requires_of(operation: Operation) -> list[Clause]:
    """That no row is from the future is a given, and nothing that a handler checks."""
    return [one for one in operation.requires if one.implied != "clock"]


def cases_of(operation: Operation, world: World, can_send: Callable[[Call], bool]) -> list[Case]:
    """The simplest come first. A clause that never breaks alone has the case that breaks fewest others."""
    found = list(_Search(operation, world, can_send).run())
    groups: defaultdict[Hashable, list[Case]] = defaultdict(list)
    for one in (one for one in found if not one.broken[1:]):
        groups[one.broken, one.upshot].append(one)
    for position in range(len(requires_of(operation))):
        own = [one for one in found if position in one.broken]
        if own and ((position,), None) not in groups:
            groups[position].append(min(own, key=lambda one: len(one.broken)))
    in_turn = (one for row in zip_longest(*groups.values()) for one in row if one)
    kept = {id(one) for one in islice(in_turn, max(_MOST_CASES, 3 * len(groups)))}
    return [one for one in found if id(one) in kept]


class _Search:
    def __init__(self, operation: Operation, world: World, can_send: Callable[[Call], bool]) -> None:
        self._operation, self._world, self._can_send = operation, world, can_send
        self._requires = [one.expression for one in requires_of(operation) if one.expression]
        parts = [*self._requires, *(one.expression for one in operation.ensures if one.expression)]
        parts += [*operation.results.values(), *operation.removals.values()]
        new = operation.entity.row if operation.entity and operation.action == "create" else None
        cells = (one for part in parts for one in part.walk() if one.operator == "field")
        self._columns = sorted({one.column for one in cells if one.operands[0] != new})
        counted = {one.name for part in parts for one in part.walk() if one.operator == "rows"}
        self._counted = sorted(counted)
        written = self._written = {one.place.column for one in operation.writes}
        resized = operation.changed_entities if operation.action == "create" else set(operation.removals)
        self._at_risk = [
            one.of_all_rows
            for one in world.givens
            if one.implied not in ("length", "clock")
            and (one.of_all_rows.columns() & written or one.of_all_rows.entities() & resized)
        ]
        self._tried: set[Hashable] = set()
        self._read: dict[int, set[str | Column]] = {}

    def run(self) -> Iterator[Case]:
        """Those that break fewest clauses are varied first."""
        entity, state = self._operation.entity, self._world.usual
        inputs = {name: everyday(one, _EVERYDAY, state) for name, one in self._operation.inputs.items()}
        key = min(state[entity.name], default=None) if entity and self._operation.by else None
        if self._operation.by and key is None:
            return
        calls, order, tries = iter([Call(state, key, inputs)]), count(), _MOST_TRIES
        waiting: list[tuple[int, int, Case]] = []
        met: Call | None = None
        shown, passed = set[Hashable](), set[Hashable]()
        while True:
            for call in islice(filter(self._is_untried, calls), tries):
                case, tries = self._examined(call), tries - 1
                own = {(case.broken, case.upshot, one) for one in (None, *case.outcomes)}
                steps = {(min(len(case.broken), 9), one) for one in _stepping_stones(case)}
                is_new = not own <= shown and self._can_send(call)
                if is_new:
                    shown |= own
                    met = met or (None if case.broken or case.upshot else call)
                    yield case
                if (is_new and not case.broken[1:]) or not steps <= passed:
                    passed |= steps
                    heapq.heappush(waiting, (_rank(case, is_met=met is not None), next(order), case))
            if not (waiting and tries):
                break
            calls = self._neighbours(heapq.heappop(waiting)[2])
        if key is not None:
            yield Case((met or Call(state, key, inputs))._replace(key=absent_key(key)), upshot="absent")

    def _is_untried(self, call: Call) -> bool:
        known = len(self._tried)
        self._tried.add((signature_of(call.state), call.key, *call.inputs.values()))
        return len(self._tried) > known

    def _examined(self, call: Call) -> Case:
        variables = {NOW: 0, SELF: call.key, **{INPUT + name: one for name, one in call.inputs.items()}}
        tracers = [Tracer(call.state, variables) for _ in self._requires]
        truths = [tracer.outcome(one) for tracer, one in zip(tracers, self._requires, strict=True)]
        # A clause that is undefined for the lack of a row is no second fault.
        wrong = [position for position, one in enumerate(truths) if not one]
        broken = (*wrong[:1], *(one for one in wrong[1:] if truths[one] is False))
        case = Case(call, broken, requires=[one.trace for one in tracers])
        if not broken:
            case.upshot = self._performed(case, variables)
            case.outcomes = {(name, one is None) for name, one in call.inputs.items()} | case.effects.outcomes
        case.outcomes.update(*(case.requires[one].outcomes for one in broken or range(len(tracers))))
        return case

    def _performed(self, case: Case, variables: dict[str, Value]) -> Hashable:
        """Return the invariants and constraints that it breaks."""
        operation, before = self._operation, case.call.state

        def choose(column: Column, key: Scalar) -> Value:
            usual: Value = everyday(self._world.entities[column[0]].fields[column[1]], _EVERYDAY, before)
            return before[column[0]].get(key, {}).get(column[1], usual)

        if operation.entity and operation.action == "create":
            given = operation.key and Tracer(before, variables).outcome(operation.key)
            if given in before[operation.entity.name]:
                return "taken"
            variables[SELF] = given or absent_key("" if operation.entity.row_type.kind == "string" else 0, 1)
        try:
            step = apply(operation, before, variables, choose)
        except UndefinedError:
            return "undefined"
        outputs = {f"output.{name}": None for name in operation.outputs}
        tracer = Tracer(step.state, outputs | step.variables, before, case.effects)
        for one in filter(
            None, (*(one.expression for one in operation.ensures), *operation.results.values())
        ):
            tracer.outcome(one)
        for place in (
            one.place for one in operation.writes if operation.action != "create" and not one.source
        ):
            is_changed = tracer.outcome(place) != Tracer(before, variables).outcome(place)
            # A write that strays to other rows shows only in one that has another value.
            values = {row.get(place.name) for row in step.state[place.column[0]].values()}
            case.effects.outcomes |= {(place.name, is_changed), (place.name, "stands out", len(values) > 1)}
        watcher = Tracer(step.state, step.variables, before, Trace(case.effects.comparisons))
        return tuple(position for position, one in enumerate(self._at_risk) if not watcher.holds(one)) or None

    def _neighbours(self, case: Case) -> Iterator[Call]:
        call, operation, world = case.call, self._operation, self._world
        state = call.state
        required = [one for trace in case.requires for one in trace.comparisons]
        for name, member in operation.inputs.items():
            seen = [*self._reading(required, INPUT + name), *case.effects.comparisons]
            for value in moves_of(member, call.inputs[name], everyday(member, _EVERYDAY, state), seen, state):
                if value is not None or member.declared.default is None:
                    yield call._replace(inputs={**call.inputs, name: value})
        own = operation.entity.name if operation.entity and operation.by else None
        yield from (call._replace(key=key) for key in (state[own] if own else ()) if key != call.key)
        for name, part in self._columns:
            seen = self._reading([*required, *case.effects.comparisons], (name, part))
            is_alone = name == own and name not in self._counted and not self._names_rows(name)
            bystanders = [one for one in state[name] if one != call.key and (name, part) in self._written]
            for key in [call.key, *bystanders[:1]] if is_alone else list(state[name])[-3:]:
                assert key is not None
                for other in world.changes(state, cell := Cell(name, key, part), seen):
                    # Failing that, the cell itself moves on to a value that the invariants allow.
                    if repaired := world.repaired(other, cell) or world.repaired(
                        other, cell._replace(field="")
                    ):
                        yield call._replace(state=repaired)
        others = [one for name in self._counted for one in world.resized(state, name)]
        others += (world.emptied(state, name, call.key if name == own else None) for name in self._counted)
        if own and call.key is not None:
            others.append({**world.without(state, own, call.key), own: state[own]})
        for other in others:
            if (repaired := world.repaired(other)) and (not own or call.key in repaired[own]):
                yield call._replace(state=repaired)

    def _names_rows(self, name: str) -> bool:
        """Whether a clause can reach other rows of it, through an input or a reference."""
        entity = self._world.entities[name]
        members = [*self._operation.inputs.values(), *entity.fields.values()]
        return any((one.type.item or one.type).entity == name and one.name != entity.key for one in members)

    def _reading(self, seen: list[Comparison], place: str | Column) -> list[Comparison]:
        """A fold's variable may stand for a member of any set."""
        for one in (one.expression for one in seen if id(one.expression) not in self._read):
            self._read[id(one)] = {*one.variables(), *one.columns()}
        own = [one for one in seen if place in self._read[id(one.expression)]]
        return own or [one for one in seen if not one.expression.columns()]


def _rank(case: Case, *, is_met: bool) -> int:
    """Once a call has met all clauses, a miss of one is as worth varying."""
    return max(len(case.broken) - is_met, 0)


def _stepping_stones(case: Case) -> Iterator[Hashable]:
    """A count that nears its limit shows no new outcome until it is there."""
    for trace in case.requires:
        yield from trace.outcomes
        for one in trace.comparisons:
            if one.gap is not None and abs(one.gap) <= MOST_ROWS and one.expression.uses("rows"):
                yield id(one.expression), "gap", round(one.gap)
