"""What a finder hands in, and how that becomes a gap."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import get_args

from unwind_analysis.context.nodes import Nodes
from unwind_analysis.review.items import digest_of
from unwind_model.gaps import Audience, Gap, GapEvidence, GapKind, GapPriority

PRIORITIES: tuple[GapPriority, ...] = get_args(GapPriority)

_ID_LENGTH = 7
_MOST_EVIDENCE = 6


@dataclass(frozen=True)
class Finding:
    """`what` and `where` identify it, and hold no line. `priority` is the one that it has on a MUST node."""

    kind: GapKind
    what: str
    where: str
    priority: GapPriority
    audience: Audience
    subject: str
    question: str
    nodes: tuple[str, ...]
    evidence: tuple[GapEvidence, ...]
    people: tuple[str, ...] = ()


def gaps_of(findings: Iterable[Finding], nodes: Nodes, authors_of: Callable[[str], list[str]]) -> list[Gap]:
    """Findings of one identity are one gap. What only DONT nodes have is none."""
    merged: dict[str, Finding] = {}
    for one in findings:
        fingerprint = f"{digest_of((one.kind, one.what))}.{digest_of(one.where)}"
        first = merged.get(fingerprint)
        merged[fingerprint] = _joined(first, one) if first else one
    gaps = []
    for fingerprint, one in merged.items():
        named = sorted(name for name in set(one.nodes) if nodes.priorities.get(name) != "DONT")
        if one.nodes and not named:
            continue
        is_needed = any(nodes.priorities.get(name) == "MUST" for name in named)
        file = next((own.file for own in one.evidence if own.file), None)
        gaps.append(
            Gap(
                id=gap_id(fingerprint),
                kind=one.kind,
                priority=one.priority if is_needed else lowered(one.priority),
                subject=one.subject,
                question=one.question,
                capability=nodes.capability_of(named, file),
                audience=one.audience,
                people=list(one.people) or authors_of(file or ""),
                nodes=named,
                evidence=list(one.evidence[:_MOST_EVIDENCE]),
                fingerprint=fingerprint,
            )
        )
    return gaps


def gap_id(*marks: str) -> str:
    return f"gap-{digest_of(marks)[:_ID_LENGTH]}"


def lowered(priority: GapPriority) -> GapPriority:
    return "medium" if priority == "high" else "low"


def by_urgency(gaps: Iterable[Gap]) -> list[Gap]:
    kinds = get_args(GapKind)

    def rank(gap: Gap) -> tuple[object, ...]:
        places = [(one.file, one.line or 0) for one in gap.evidence if one.file]
        return PRIORITIES.index(gap.priority), kinds.index(gap.kind), places[:1], gap.id

    return sorted(gaps, key=rank)


def _joined(first: Finding, second: Finding) -> Finding:
    return replace(
        first,
        priority=min(first.priority, second.priority, key=PRIORITIES.index),
        nodes=(*first.nodes, *second.nodes),
        evidence=(*first.evidence, *(one for one in second.evidence if one not in first.evidence))[
            :_MOST_EVIDENCE
        ],
    )
