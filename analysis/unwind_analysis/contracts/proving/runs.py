"""A symbolic trace: a start, and steps that each make one of a slice's operations."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import z3

from unwind_analysis.contracts.evaluating import Evaluator, State
from unwind_analysis.contracts.expressions import NOW, SELF, Expression, Value
from unwind_analysis.contracts.kinds import INT, TIME
from unwind_analysis.contracts.proving.decoding import Decoder
from unwind_analysis.contracts.proving.moves import Move, all_hold, merged, move_of, unknown_arguments
from unwind_analysis.contracts.proving.slices import Slice
from unwind_analysis.contracts.proving.strings import Exact
from unwind_analysis.contracts.proving.terms import Term, Truth, both, either, every, negated, some
from unwind_analysis.contracts.proving.translating import Translator
from unwind_analysis.contracts.proving.universe import Clock, Universe
from unwind_analysis.contracts.running import RefusedError, Trace, perform


class Start(NamedTuple):
    """A run starts in this `state` at this `time`, or in any where the `empty` entities have no rows."""

    empty: tuple[str, ...] = ()
    conditions: tuple[Expression, ...] = ()
    state: State | None = None
    time: Value = None


ANYWHERE = Start()


class Run:
    """If it `keeps_invariants`, no step leads to a state that breaks one."""

    def __init__(self, universe: Universe, part: Slice, start: Start, *, keeps_invariants: bool) -> None:
        self.universe = universe
        self.part = part
        self.stores = [
            universe.any_store(start.empty) if start.state is None else universe.store_of(start.state)
        ]
        self.times = [universe.unknown(TIME) if start.time is None else universe.constant(start.time, TIME)]
        self.steps: list[list[tuple[Truth, Move]]] = []
        self._start = start
        self._kept = part.rules if keeps_invariants else part.constraints
        self._last_keys = {
            name: 0 if name in start.empty else universe.size or 0 for name in universe.entities
        }
        first = self.at(0)
        self._truths = [both(all_hold(first, part.rules), every(map(first.holds, start.conditions)))]

    def at(self, depth: int, variables: Mapping[str, Term] | None = None) -> Translator:
        self._extend(depth)
        return Translator(self.universe, self.stores[depth], variables or {}, self.stores[max(depth - 1, 0)])

    def is_possible(self, depth: int) -> Truth:
        self._extend(depth)
        return every(self._truths[: depth + 1])

    def start_of(self, decoder: Decoder) -> State:
        """It raises RefusedError unless the state is one that the run may start in."""
        state = decoder.state(self.stores[0], self.part.columns)
        if not all(
            map(
                Evaluator(state).holds,
                (*(one.of_all_rows for one in self.part.rules), *self._start.conditions),
            )
        ):
            raise RefusedError("it starts where it cannot")
        return state

    def replayed(self, decoder: Decoder, depth: int) -> Trace:
        """It raises RefusedError unless the plain evaluator can make each of the model's calls."""
        trace = Trace(self.start_of(decoder))
        for options in self.steps[:depth]:
            move = next(one for is_chosen, one in options if decoder.is_true(is_chosen))
            step = perform(
                move.operation, trace.states[-1], decoder.arguments(move), decoder.choice(move), self._kept
            )
            trace = Trace(trace.start, (*trace.steps, step))
        return trace

    def _extend(self, depth: int) -> None:
        while len(self.steps) < depth:
            universe, before, now = self.universe, self.stores[-1], self.universe.unknown(TIME)
            selector, options = universe.plain(INT), []
            rows = {name: universe.unknown(one.row_type) for name, one in universe.entities.items()}
            for number, one in enumerate(self.part.operations):
                own = {SELF: rows[one.entity.name]} if one.entity and one.has_row else {}
                move = move_of(universe, one, before, {NOW: now, **own, **unknown_arguments(universe, one)})
                options.append((len(self.part.operations) == 1 or selector == number, move))
            store = merged(before, [(is_chosen, move.end.store) for is_chosen, move in options])
            is_made = some(both(is_chosen, move.is_allowed) for is_chosen, move in options)
            truth = both(
                self.times[-1].value <= now.value, is_made, all_hold(Translator(universe, store), self._kept)
            )
            self._count_keys(options)
            self.stores.append(store)
            self.times.append(now)
            self.steps.append(options)
            self._truths.append(truth)

    def _count_keys(self, options: list[tuple[Truth, Move]]) -> None:
        """An example is easier to read if each new row has the next key."""
        for is_chosen, move in options:
            entity = move.operation.entity
            if (
                entity
                and move.operation.action == "create"
                and entity.row_type.kind == "int"
                and not move.operation.key
            ):
                self._last_keys[entity.name] += z3.If(is_chosen, 1, 0)
                is_next = move.start.variables[SELF].value == self._last_keys[entity.name]
                self.universe.first_keys.append(either(negated(is_chosen), is_next))


# The run with so many rows, and strings of this kind.
Runs = Callable[[int | None, type[Exact]], Run]


def runs_of(part: Slice, clock: Clock, start: Start = ANYWHERE, *, keeps_invariants: bool = True) -> Runs:
    """Each is made once, as the checks of one slice share most of their formulas."""
    made: dict[object, Run] = {}

    def run(size: int | None, strings: type[Exact]) -> Run:
        if (size, strings) not in made:
            universe = Universe(part.entities, size, strings(), clock)
            made[size, strings] = Run(universe, part, start, keeps_invariants=keeps_invariants)
        return made[size, strings]

    return run
