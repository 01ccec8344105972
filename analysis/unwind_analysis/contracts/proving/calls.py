"""The checks of one call, from any state in which the invariants hold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from unwind_analysis.contracts.examples import example_of
from unwind_analysis.contracts.expressions import TRUE, conjunction, failure, negation, old
from unwind_analysis.contracts.nodes import Clause, Operation
from unwind_analysis.contracts.outcomes import Bounds, Check, Outcome
from unwind_analysis.contracts.proving.consistency import needed
from unwind_analysis.contracts.proving.duties import is_at_stake, rivals_of, rules_for
from unwind_analysis.contracts.proving.promises import breach_of
from unwind_analysis.contracts.proving.runs import runs_of
from unwind_analysis.contracts.proving.slices import obstacles_in, obstacles_of, slice_of
from unwind_analysis.contracts.proving.solving import is_impossible, reaching, search
from unwind_analysis.contracts.proving.universe import Clock
from unwind_analysis.contracts.proving.verdicts import judged, obstructed, quoted, upheld
from unwind_analysis.contracts.reading import Reading
from unwind_model.wording import counted


def check_operations(contracts: Reading, bounds: Bounds) -> Iterator[Outcome]:
    """What else a scanned transition does is not known."""
    for one in contracts.operations:
        if not (one.is_implied and one.is_scanned):
            yield from _Call(contracts, one, bounds).outcomes()


class _Call:
    def __init__(self, contracts: Reading, operation: Operation, bounds: Bounds) -> None:
        self._operation = operation
        self._name = f"`{operation.name}`"
        self._rules = list(rules_for(operation, contracts))
        self._rivals = [
            one for one in rivals_of(operation, contracts) if not any(obstacles_of(one, contracts))
        ]
        goals = [
            *(one for one in self._rules if is_at_stake(one, operation)),
            *(own for one in self._rivals for own in one.requires),
        ]
        self._part = slice_of(contracts, (), [operation], goals)
        self._obstacles = list(obstacles_of(operation, contracts))
        # An example may start in a state that one of these rules out.
        self._doubts = list(obstacles_in(self._part.invariants))
        self._clock = Clock(bounds.seconds)
        self._sizes = self._part.sizes(bounds)
        self._runs = runs_of(self._part, self._clock, keeps_invariants=False)

    def outcomes(self) -> Iterator[Outcome]:
        """An operation that cannot run keeps every rule, so nothing more is said of it."""
        asked = self._asked("runnable", "can run")
        yield (runnable := judged(asked, self._clock, partial(self._runnable, asked), self._obstacles))
        if runnable.verdict == "refuted":
            return
        asked = self._asked("defined", "is defined for every call")
        yield judged(asked, self._clock, partial(self._defined, asked), self._obstacles)
        for rule in self._rules:
            words = f"follows {rule.text}" if rule.implied == "lifecycle" else f"keeps {quoted([rule.text])}"
            asked = replace(
                self._asked("preserves", words),
                other=rule.pointer,
                is_scanned=self._operation.is_scanned and not rule.is_written,
            )
            yield judged(
                asked,
                self._clock,
                partial(self._preserves, asked, rule),
                [*obstacles_in([rule]), *self._obstacles],
            )
        for rival in self._rivals:
            asked = replace(
                self._asked("distinct", f"does not overlap `{rival.name}`"), other=(*rival.pointer, "name")
            )
            yield judged(asked, self._clock, partial(self._distinct, asked, rival), self._obstacles)

    def _asked(self, check: Check, words: str) -> Outcome:
        operation = self._operation
        place = (*operation.pointer, "action" if operation.is_implied else "name")
        return Outcome(
            check, f"{self._name} {words}", place, operation=operation.id, is_scanned=operation.is_scanned
        )

    def _runnable(self, asked: Outcome) -> Outcome:
        answer = search(self._runs, reaching(TRUE, 1, is_shown=False), self._sizes)
        if answer.example:
            return obstructed(asked, self._doubts) or upheld(asked)
        if answer.bound:
            return replace(
                asked, detail=f"it cannot with up to {counted(answer.bound, 'row')} of each entity"
            )
        operation = self._operation
        core = needed([*self._part.invariants, *operation.requires, *operation.ensures], self._is_conflict)
        own = [one for one in core if one in operation.clauses and one.is_written]
        reason = (
            f"{quoted(one.text for one in core)} cannot hold{' together' * bool(core[1:])}"
            if core
            else "its changes can never be made"
        )
        if any(map(_lacks_old, (one for one in own if one in operation.ensures))):
            reason += "; a field's value before the call is `old(…)`"
        return replace(
            asked,
            verdict="refuted",
            detail=f"{self._name} can never run: {reason}",
            pointer=own[-1].pointer if own else asked.pointer,
        )

    def _is_conflict(self, clauses: list[Clause]) -> bool:
        def kept(own: tuple[Clause, ...]) -> tuple[Clause, ...]:
            return tuple(one for one in own if one in clauses)

        whole = self._operation
        writes = tuple(
            one._replace(value=None) if one.clause and one.clause not in clauses else one
            for one in whole.writes
        )
        operation = replace(whole, requires=kept(whole.requires), ensures=kept(whole.ensures), writes=writes)
        part = replace(self._part, invariants=kept(tuple(self._part.invariants)), operations=[operation])
        return is_impossible(runs_of(part, self._clock, keeps_invariants=False), reaching(TRUE, 1).formula)

    def _defined(self, asked: Outcome) -> Outcome:
        answer = search(self._runs, breach_of(self._operation), self._sizes)
        if (breach := answer.example) is None:
            return upheld(asked, answer.bound)
        example = example_of(breach.trace, self._part.entities, self._operation.clauses)
        refuted = replace(
            asked,
            verdict="refuted",
            detail=breach.detail,
            pointer=breach.pointer or asked.pointer,
            example=example,
        )
        return obstructed(asked, self._doubts) or refuted

    def _preserves(self, asked: Outcome, rule: Clause) -> Outcome:
        if not is_at_stake(rule, self._operation):
            return upheld(asked)
        answer = search(self._runs, reaching(failure(rule.of_all_rows), 1), self._sizes)
        if (trace := answer.example) is None:
            return upheld(asked, answer.bound)
        broken = rule.text if rule.implied == "lifecycle" else f"the invariant {quoted([rule.text])}"
        detail = f"{self._name} can break {broken}"
        if why := trace.at_end.why_undefined(negation(rule.of_all_rows)):
            detail += f", which then {why}"
        example = example_of(trace, self._part.entities, [rule, *self._operation.clauses])
        return obstructed(asked, self._doubts) or replace(
            asked, verdict="refuted", detail=detail, example=example
        )

    def _distinct(self, asked: Outcome, rival: Operation) -> Outcome:
        is_allowed = old(conjunction(one.of_all_rows for one in rival.requires))
        answer = search(self._runs, reaching(is_allowed, 1), self._sizes)
        if (trace := answer.example) is None:
            return upheld(asked, answer.bound)
        example = example_of(trace, self._part.entities, [*self._operation.clauses, *rival.clauses])
        detail = f"{self._name} and `{rival.name}` do the same, and both take this call"
        return obstructed(asked, self._doubts) or replace(
            asked, verdict="refuted", detail=detail, example=example
        )


def _lacks_old(clause: Clause) -> bool:
    """As `balance == balance + 1` does."""
    whole = clause.of_all_rows
    if whole.operator not in ("==", "<"):
        return False
    left, right = (
        {own for own in one.walk(into_old=False) if own.operator == "field"} for one in whole.operands
    )
    return not left.isdisjoint(right)
