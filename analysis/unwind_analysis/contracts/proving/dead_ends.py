"""`eventually`: look for a state from which a clause can never come true.

Each state in which it is still owed needs a way on. When one is found, its calls are kept as a plan with open
numbers and rows, and the next state is one where no plan works. A state with no way on is a dead end only if
some facts of it, the clause's failure among them, are shown to last.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from unwind_analysis.contracts.evaluating import Evaluator
from unwind_analysis.contracts.examples import example_of
from unwind_analysis.contracts.expressions import (
    NOW,
    SELF,
    TRUE,
    Expression,
    Value,
    constant,
    failure,
    negation,
    test,
)
from unwind_analysis.contracts.nodes import Clause
from unwind_analysis.contracts.outcomes import Outcome
from unwind_analysis.contracts.proving.decoding import Decoder
from unwind_analysis.contracts.proving.plans import Plan, works
from unwind_analysis.contracts.proving.runs import Run, Start, runs_of
from unwind_analysis.contracts.proving.slices import obstacles_in
from unwind_analysis.contracts.proving.solving import Question, is_impossible
from unwind_analysis.contracts.proving.systems import Sequences, System
from unwind_analysis.contracts.proving.terms import Truth, both, every, negated, some
from unwind_analysis.contracts.proving.verdicts import judged, quoted, upheld
from unwind_analysis.contracts.running import Trace
from unwind_model.wording import counted

_MOST_PLANS = 24


class _Waiting(NamedTuple):
    """At the end of the trace, the clause is still owed for the row with this key."""

    trace: Trace
    key: Value


def check_eventually(sequences: Sequences) -> Iterator[Outcome]:
    for clause in sequences.contracts.eventually:
        asked, system = (
            Outcome("eventually", f"{quoted([clause.text])} can always come true", clause.pointer),
            sequences.system(clause),
        )
        judge = partial(_Search(clause, system).judge, asked)
        yield judged(asked, system.clock, judge, [*obstacles_in([clause]), *system.obstacles])


class _Search:
    def __init__(self, clause: Clause, system: System) -> None:
        self._clause, self._system, entity = clause, system, clause.entity
        self._kind = entity.row_type if entity else None
        self._is_there = test("in", entity.row, entity.rows) if entity else TRUE
        self._is_met = test("and", self._is_there, test("holds", clause.expression or TRUE))
        self._plans: list[Plan] = []

    def judge(self, asked: Outcome) -> Outcome:
        system, depth, lemmas = self._system, 0, self._states_that_come_later()
        while not is_impossible(system.anywhere, partial(self._is_unplanned, lemmas, 0)):
            waiting, depth = system.shortest(self._waiting, first=depth)
            if waiting is None:
                return replace(asked, verdict="bounded", detail=f"up to {counted(depth, 'step')}")
            way_on, within = self._way_on(waiting)
            if way_on is None:
                return self._without_way(asked, waiting, within)
            if len(self._plans) == _MOST_PLANS:
                return replace(asked, detail="too many different sequences lead there")
            self._plans.append(Plan(way_on, self._kind, waiting.key))
        return upheld(asked)

    def _states_that_come_later(self) -> list[Expression]:
        """Say of each state that a row reaches only after the clause has held that it is not there."""
        system, is_owed = self._system, negation(self._is_met)
        machines = (one for one in system.machines if one.entity is self._clause.entity)
        absences = [
            negation(test("and", self._is_there, one.is_in([state])))
            for one in machines
            for state in one.declared.states
        ]
        first = [one for one in absences if system.is_first(test("or", self._is_met, one), self._kind)]
        return system.lasting(first, is_owed, self._kind)

    def _is_unplanned(self, known: Sequence[Expression], depth: int, run: Run) -> Truth:
        row = self._system.row(run, self._kind)
        is_owed = every(negated(run.at(one, row).holds(self._is_met)) for one in range(depth + 1))
        last = run.at(depth, row)
        is_planned = some(
            works(one, last, run.times[depth], self._is_met, run.part.constraints) for one in self._plans
        )
        return both(
            run.is_possible(depth),
            every(map(last.holds, (self._is_there, *known))),
            is_owed,
            negated(is_planned),
        )

    def _waiting(self, depth: int) -> Question[_Waiting]:
        def replay(run: Run, decoder: Decoder) -> _Waiting | None:
            trace = run.replayed(decoder, depth)
            key = decoder.value(self._system.row(run, self._kind)[SELF], self._kind) if self._kind else None
            states = [Evaluator(one, {SELF: key}) for one in trace.states]
            is_owed = states[-1].holds(self._is_there) and not any(one.holds(self._is_met) for one in states)
            return _Waiting(trace, key) if is_owed else None

        return Question(partial(self._is_unplanned, (), depth), replay)

    def _way_on(self, waiting: _Waiting) -> tuple[Trace | None, int]:
        system, end = self._system, waiting.trace.at_end

        def ask(depth: int) -> Question[Trace]:
            def formula(run: Run) -> Truth:
                row = {SELF: run.universe.constant(waiting.key, self._kind)} if self._kind else {}
                stays = every(run.at(one, row).holds(self._is_there) for one in range(depth))
                return both(run.is_possible(depth), stays, run.at(depth, row).holds(self._is_met))

            def replay(run: Run, decoder: Decoder) -> Trace | None:
                trace = run.replayed(decoder, depth)
                return trace if Evaluator(trace.states[-1], {SELF: waiting.key}).holds(self._is_met) else None

            return Question(formula, replay, is_shown=False)

        start = Start(state=end.state, time=end.variables.get(NOW))
        return system.shortest(ask, 1, runs_of(system.part, system.clock, start))

    def _without_way(self, asked: Outcome, waiting: _Waiting, within: int) -> Outcome:
        system, entity, text = self._system, self._clause.entity, quoted([self._clause.text])
        fails = failure(self._clause.expression or TRUE)
        example = example_of(waiting.trace, system.part.entities, [self._clause])
        if fails not in system.lasting([fails, *self._facts(waiting)], self._is_there, self._kind):
            return replace(
                asked,
                detail=f"from one state, no sequence of up to {counted(within, 'operation')} leads there",
                example=example,
            )
        subject = f" for {entity.name} {waiting.key!r}" if entity else ""
        when = "after this" if waiting.trace.steps else "from this start"
        return replace(
            asked, verdict="refuted", detail=f"{text} can never come true{subject} {when}", example=example
        )

    def _facts(self, waiting: _Waiting) -> Iterator[Expression]:
        """What is true of each row at the end, and which entities have none."""
        for name, rows in waiting.trace.states[-1].items():
            entity = self._system.part.entities[name]
            if not rows:
                yield test("==", entity.rows, Expression("set", entity.rows.type))
            for key, row in rows.items():
                is_own = entity is self._clause.entity and key == waiting.key
                subject = entity.row if is_own else constant(key, entity.row_type)
                for field, value in row.items():
                    place = entity.field_of(subject, field)
                    if not isinstance(value, frozenset):
                        known = constant(value, place.type)
                        is_ordered = place.type.is_numeric and value is not None and not place.type.entity
                        yield from (
                            [test("<=", place, known), test("<=", known, place)]
                            if is_ordered
                            else [test("==", place, known)]
                        )
