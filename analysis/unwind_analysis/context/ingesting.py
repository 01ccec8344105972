"""Put answers into the register, and what follows from them into the saved Spec."""

import difflib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unwind_analysis.context.answers import AnswerError, Given
from unwind_analysis.context.disputes import dispute_id, is_dispute, outcome_of, priority_of, with_raised
from unwind_analysis.context.stamping import Stamper
from unwind_model.gaps import Gap


class Taken(NamedTuple):
    """`new` has the answers that the register lacked."""

    gaps: list[Gap]
    new: list[Given]


def take_in(gaps: Iterable[Gap], answers: Iterable[Given]) -> Taken:
    """It raises AnswerError."""
    before = {one.id: one for one in gaps}
    after, new = dict(before), []
    for one in answers:
        if (gap := after.get(one.gap)) is None:
            hint = "".join(
                f"; did you mean {name}?" for name in difflib.get_close_matches(one.gap, before, 1, 0.85)
            )
            raise AnswerError(f"{one.where}: there is no gap {one.gap!r}{hint}")
        if any(known.id == one.answer.id for known in gap.answers):
            continue
        answer, asked = one.answer, _asked(gap, before)
        _check(one, asked)
        if is_dispute(gap) and gap.status == "open" and (answer.verdict or answer.priority):
            # It overrules what was known when it was given, and not another ruling that comes with it.
            known = outcome_of(asked, before[gap.id]).answers
            answer = answer.model_copy(update={"settles": [own.id for own in known]})
        after[gap.id] = gap.model_copy(update={"answers": [*gap.answers, answer]})
        new.append(one)
    return Taken(with_raised(after.values()), new)


def apply(taken: Taken, stamper: Stamper) -> list[Gap]:
    """Only a gap with a new answer changes the Spec, so what a person has withdrawn since stays so."""
    gaps = {one.id: one for one in taken.gaps}
    for one in taken.new:
        stamper.add_rationale(_asked(gaps[one.gap], gaps), one.answer)
    deciding = [one.gap for one in taken.new if one.answer.verdict or one.answer.priority]
    for name in dict.fromkeys(_asked(gaps[one], gaps).id for one in deciding):
        gap = gaps[name]
        dispute = gaps.get(dispute_id(gap))
        known = {one.id for one in gap.answers}
        earlier = [one for one in stamper.contradicted(gap, outcome_of(gap, dispute)) if one.id not in known]
        gaps[name] = gap = gap.model_copy(update={"answers": [*gap.answers, *earlier]})
        stamper.decide(gap, outcome_of(gap, dispute))
    return with_raised(gaps.values())


def scenarios_of(taken: Taken) -> Iterator[tuple[Given, dict[str, object]]]:
    """One that is only told in words names a driver that Unwind lacks, so it is reported as not runnable."""
    gaps = {one.id: one for one in taken.gaps}
    for one in taken.new:
        if (told := one.answer.scenario) is not None:
            gap = gaps[one.gap]
            own = {"id": f"scenario:interview:{gap.id}:{one.answer.id[:6]}", "covers": gap.nodes}
            own |= {"priority": one.answer.priority} if one.answer.priority else {}
            is_runnable = told.keys() & {"when", "then", "steps"}
            steps = {} if is_runnable else {"when": {"described": told.get("description", "")}}
            yield one, own | told | steps | {"source": "interview", "origin": one.answer.stamp}


def _asked(gap: Gap, gaps: dict[str, Gap]) -> Gap:
    return gaps.get(gap.parent or "", gap) if is_dispute(gap) else gap


def _check(one: Given, gap: Gap) -> None:
    answer = one.answer
    if priority_of(answer, gap) and not answer.text:
        raise AnswerError(f"{one.where}: this changes a priority, so it needs the reason as its answer")
    if answer.priority and not gap.nodes:
        raise AnswerError(f"{one.where}: {gap.id} is about no node of the Spec, so it takes no priority")
    says_both = gap.kind == "dead-endpoint" and answer.verdict and answer.priority
    if says_both and (answer.verdict == "drop") != (answer.priority == "DONT"):
        raise AnswerError(f"{one.where}: {answer.verdict} and {answer.priority} contradict each other")
