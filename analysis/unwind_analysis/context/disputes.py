"""What a gap's answers come to: an outcome or a disagreement, and further questions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unwind_analysis.context.making import gap_id
from unwind_model.gaps import Answer, Gap, GapEvidence
from unwind_model.spec import Decision, Priority


class Outcome(NamedTuple):
    """`answers` are those that nobody has overruled. If they disagree, nothing is decided."""

    answers: list[Answer]
    is_disputed: bool
    verdict: Decision | None = None
    priority: Priority | None = None


def is_raised(gap: Gap) -> bool:
    return gap.parent is not None


def is_dispute(gap: Gap) -> bool:
    return is_raised(gap) and gap.kind == "contradiction"


def dispute_id(gap: Gap) -> str:
    return gap_id("dispute", gap.id)


def outcome_of(gap: Gap, dispute: Gap | None) -> Outcome:
    pool = [*gap.answers, *(dispute.answers if dispute else ())]
    settled = {name for one in pool for name in one.settles or ()}
    standing = [one for one in pool if one.id not in settled]
    verdicts = {one.verdict for one in standing if one.verdict}
    priorities = {own for one in standing if (own := priority_of(one, gap))}
    is_kept_and_dropped = gap.kind == "dead-endpoint" and "DONT" in priorities and bool(verdicts - {"drop"})
    if len(verdicts) > 1 or len(priorities) > 1 or is_kept_and_dropped:
        return Outcome(standing, True)
    return Outcome(standing, False, next(iter(verdicts), None), next(iter(priorities), None))


def priority_of(answer: Answer, gap: Gap) -> Priority | None:
    """To drop an endpoint is to retag it. To drop a rule is not to drop the nodes that have it."""
    return answer.priority or ("DONT" if (gap.kind, answer.verdict) == ("dead-endpoint", "drop") else None)


def with_raised(gaps: Iterable[Gap]) -> list[Gap]:
    """Bring each gap's status up to date, with the disputes and follow-ups that its answers raise."""
    by_id = {one.id: one for one in gaps}
    pending = [one.id for one in by_id.values() if one.parent not in by_id]
    for name in pending:
        gap = by_id[name]
        if gap.status != "gone" and not is_dispute(gap):
            is_answered = any(one.text or one.verdict or one.priority or one.scenario for one in gap.answers)
            gap = by_id[name] = gap.model_copy(update={"status": "answered" if is_answered else "open"})
        for raised in (*_follow_ups(gap), *_dispute(gap, by_id.get(dispute_id(gap)))):
            if old := by_id.get(raised.id):
                raised = raised.model_copy(update={"answers": old.answers, **(old.model_extra or {})})
            by_id[raised.id] = raised
            pending.append(raised.id)
    return list(by_id.values())


def said_in(answer: Answer) -> str:
    decided = ", ".join(filter(None, (answer.verdict, answer.priority)))
    return ": ".join(filter(None, (decided, " ".join(answer.text.split()))))


def _follow_ups(gap: Gap) -> Iterator[Gap]:
    for answer in gap.answers:
        if answer.follow_up:
            yield Gap(
                id=gap_id("follow-up", gap.id, answer.id),
                kind="follow-up",
                priority=gap.priority,
                subject=gap.subject,
                question=answer.follow_up,
                capability=gap.capability,
                audience=answer.follow_up_audience or gap.audience,
                nodes=gap.nodes,
                evidence=[GapEvidence(note=f"Raised by {answer.stamp}, on being asked: {gap.question}")],
                parent=gap.id,
            )


def _dispute(gap: Gap, old: Gap | None) -> Iterator[Gap]:
    outcome = outcome_of(gap, old)
    if is_dispute(gap) or not (outcome.is_disputed or old):
        return
    sides = [one for one in outcome.answers if one.verdict or one.priority]
    evidence = [GapEvidence(note=f"{one.stamp} says {said_in(one)}") for one in sides]
    yield Gap(
        id=dispute_id(gap),
        kind="contradiction",
        priority="high",
        status="open" if outcome.is_disputed else "answered",
        subject=gap.subject,
        question=f"The answers on {gap.subject or gap.id} disagree. Which holds?",
        capability=gap.capability,
        audience="stakeholder",
        nodes=gap.nodes,
        evidence=old.evidence if old and not outcome.is_disputed else evidence,
        parent=gap.id,
    )
