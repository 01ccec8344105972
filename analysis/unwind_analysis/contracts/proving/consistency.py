"""Whether the invariants can hold together, with a row of each entity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from unwind_analysis.contracts.expressions import SELF, TRUE, Expression
from unwind_analysis.contracts.kinds import BOOL
from unwind_analysis.contracts.nodes import Clause, Contracts, Entity
from unwind_analysis.contracts.outcomes import Bounds, Outcome
from unwind_analysis.contracts.proving.runs import runs_of
from unwind_analysis.contracts.proving.slices import Slice, entities_in, obstacles_in, slice_of
from unwind_analysis.contracts.proving.solving import is_impossible, reaching, search
from unwind_analysis.contracts.proving.universe import Clock, OutOfTimeError
from unwind_analysis.contracts.proving.verdicts import judged, obstructed, quoted, upheld
from unwind_model.wording import counted


def check_invariants(contracts: Contracts, bounds: Bounds) -> Iterator[Outcome]:
    stated = [one for one in contracts.invariants if not one.implied]
    for entity in (*contracts.entities.values(), None):
        if own := [one for one in stated if one.entity is entity]:
            part = slice_of(contracts, (name for one in own for name in entities_in(one)), ())
            claim = f"the invariants{f' of {entity.name}' if entity else ''} can hold together"
            asked = Outcome(
                "consistent", claim, own[0].pointer, is_scanned=all(one.is_scanned for one in own)
            )
            clock = Clock(bounds.seconds)
            outcome = judged(asked, clock, partial(_judge, asked, part, entity, bounds, clock))
            yield outcome
            if outcome.verdict == "refuted" and len(part.entities) > 1:
                return


def some_row(entity: Entity, condition: Expression = TRUE) -> Expression:
    return Expression("any", BOOL, (entity.rows, TRUE, condition), SELF)


def needed(clauses: Sequence[Clause], is_conflict: Callable[[list[Clause]], bool]) -> list[Clause]:
    """Leave out each clause without which the rest still conflict, as far as time allows."""
    left = [one for one in clauses if one.expression]
    try:
        for one in left[::-1]:
            if is_conflict(rest := [other for other in left if other is not one]):
                left = rest
    except OutOfTimeError:
        pass
    return left


def _judge(asked: Outcome, part: Slice, entity: Entity | None, bounds: Bounds, clock: Clock) -> Outcome:
    question = reaching(some_row(entity) if entity else TRUE, 0, is_shown=False)
    answer = search(runs_of(part, clock), question, part.sizes(bounds))
    if answer.example:
        return obstructed(asked, obstacles_in(part.invariants)) or upheld(asked)
    if answer.bound:
        return replace(
            asked, detail=f"there is no such state with up to {counted(answer.bound, 'row')} of each entity"
        )
    core = needed(
        part.invariants,
        lambda rest: is_impossible(runs_of(replace(part, invariants=rest), clock), question.formula),
    )
    detail = f"no {entity.name if entity else 'state'} can have {quoted(one.text for one in core)}"
    places = [one.pointer for one in sorted(core, key=lambda one: one.is_written)]
    other = places[-2] if places[1:] else None
    return replace(
        asked, verdict="refuted", detail=detail + " at once" * bool(other), pointer=places[-1], other=other
    )
