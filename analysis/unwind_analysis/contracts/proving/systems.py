"""The sequences of a slice's operations. They are searched by length, so a trace is the shortest.

A sequence keeps the invariants, since an operation that breaks one is reported by itself.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from unwind_analysis.contracts.expressions import SELF, TRUE, Expression, for_all, negation, test
from unwind_analysis.contracts.kinds import Type
from unwind_analysis.contracts.nodes import Clause
from unwind_analysis.contracts.outcomes import Bounds
from unwind_analysis.contracts.proving.consistency import some_row
from unwind_analysis.contracts.proving.runs import ANYWHERE, Run, Runs, Start, runs_of
from unwind_analysis.contracts.proving.slices import (
    Obstacle,
    Slice,
    entities_in,
    obstacles_in,
    obstacles_of,
    slice_of,
)
from unwind_analysis.contracts.proving.solving import (
    Found,
    Question,
    UndecidedError,
    find,
    is_impossible,
    reaching,
)
from unwind_analysis.contracts.proving.terms import Term, Truth, both, every, negated
from unwind_analysis.contracts.proving.touring import toured
from unwind_analysis.contracts.proving.universe import Clock, OutOfTimeError
from unwind_analysis.contracts.reading import Reading
from unwind_analysis.contracts.store import default_of

_FEW_ENTITIES = 2


class System:
    """A slice, with all the operations that change it."""

    def __init__(self, contracts: Reading, part: Slice, bounds: Bounds) -> None:
        self.part = part
        self.bounds = bounds
        self.clock = Clock(bounds.seconds)
        self.machines = [one for one in contracts.machines if one.entity.name in part.entities]
        self.obstacles: list[Obstacle] = [
            *obstacles_in(part.invariants),
            *(own for one in part.operations for own in obstacles_of(one, contracts)),
        ]
        self.made = tuple(one.entity.name for one in part.operations if one.entity and one.action == "create")
        self.anywhere = runs_of(part, self.clock)
        # Enough to make a row of each entity, and to take one through all its states.
        self.depth = max(
            [bounds.steps, *(len(one.declared.states) + len(part.entities) - 1 for one in self.machines)]
        )
        self._rows: dict[tuple[Run, Type], Term] = {}

    @cached_property
    def runs(self) -> Runs:
        return runs_of(self.part, self.clock, self._start)

    @cached_property
    def _start(self) -> Start:
        """An entity that some operation creates starts with no rows, unless an invariant needs one."""
        first = [(one, default_of(one.entity, one.member)) for one in self.machines]
        conditions = tuple(
            for_all(SELF, one.entity.rows, test("==", one.place, state)) for one, state in first if state
        )
        for start in (Start(self.made, conditions), Start((), conditions)):
            question = reaching(TRUE, 0, is_shown=False)
            if find(runs_of(self.part, self.clock, start), question, self.bounds.rows):
                return start
        return ANYWHERE

    @cached_property
    def reached(self) -> set[Expression]:
        """Some of the states that rows can be in. Among many entities, a search by length takes too long."""
        if len(self.part.entities) <= _FEW_ENTITIES:
            return set()
        goals = [some_row(one) for one in self.part.entities.values()]
        goals += (
            some_row(one.entity, one.is_in([own])) for one in self.machines for own in one.declared.states
        )
        return toured(self.part, self._start, goals, self.bounds.rows, Clock(self.clock.left() / 2))

    def shortest(
        self, ask: Callable[[int], Question[Found]], first: int = 0, runs: Runs | None = None
    ) -> tuple[Found | None, int]:
        """Return an example, or the number of steps within which there is none."""
        for depth in range(first, self.depth + 1):
            try:
                if (example := find(runs or self.runs, ask(depth), self.bounds.rows)) is not None:
                    return example, depth
            except (OutOfTimeError, UndecidedError):
                if depth <= 1:
                    raise
                return None, depth - 1
        return None, self.depth

    def row(self, run: Run, kind: Type | None) -> Mapping[str, Term]:
        """Bind `self` to some one key, which is the same all through a run."""
        if kind and (run, kind) not in self._rows:
            self._rows[run, kind] = run.universe.unknown(kind)
        return {SELF: self._rows[run, kind]} if kind else {}

    def lasting(
        self, candidates: Sequence[Expression], given: Expression = TRUE, kind: Type | None = None
    ) -> list[Expression]:
        """Return the most candidates that no step ends while they all hold, and `given` goes on holding."""

        def ends(left: Sequence[Expression], one: Expression, run: Run) -> Truth:
            before, after = (run.at(depth, self.row(run, kind)) for depth in (0, 1))
            return both(
                run.is_possible(1),
                every(map(before.holds, (given, *left))),
                after.holds(given),
                negated(after.holds(one)),
            )

        left = list(candidates)
        while (
            kept := [one for one in left if is_impossible(self.anywhere, partial(ends, left, one))]
        ) != left:
            left = kept
        return left

    @cached_property
    def lemmas(self) -> list[Expression]:
        """Guesses that hold at the start: a field stays on one side of its default, or out of a state."""
        guesses = [
            negation(some_row(one.entity, one.is_in([state])))
            for one in self.machines
            for state in one.declared.states
        ]
        for name, field in sorted(self.part.columns):
            entity = self.part.entities[name]
            place, first = entity.field_of(entity.row, field), default_of(entity, entity.fields[field])
            if first and first.operator == "constant":
                is_number = place.type.is_numeric and first.value is not None
                rules = (
                    [test("<=", place, first), test("<=", first, place)]
                    if is_number
                    else [test("==", place, first)]
                )
                guesses += (for_all(SELF, entity.rows, one) for one in rules)
        return [one for one in guesses if self.is_first(one)]

    def is_first(self, expression: Expression, kind: Type | None = None) -> bool:
        """Whether it is shown to hold at every start."""
        return is_impossible(
            self.runs,
            lambda run: both(run.is_possible(0), negated(run.at(0, self.row(run, kind)).holds(expression))),
        )


class Sequences:
    """The checks of one slice share its formulas."""

    def __init__(self, contracts: Reading, bounds: Bounds) -> None:
        self.contracts = contracts
        self._bounds = bounds
        self._systems: dict[frozenset[str], System] = {}

    def system(self, clause: Clause) -> System:
        contracts = self.contracts
        part = slice_of(contracts, entities_in(clause), None)
        if (names := frozenset(part.entities)) not in self._systems:
            asked = (*contracts.always, *contracts.eventually, *(one.rule for one in contracts.machines))
            goals = [one for one in asked if entities_in(one) <= names]
            self._systems[names] = System(contracts, replace(part, goals=goals), self._bounds)
        return self._systems[names]
