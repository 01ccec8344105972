"""Turn into findings what the review queue and the tagged docs hold against the code."""

import re
from collections.abc import Iterator

from unwind_analysis.compile import endpoint_routes
from unwind_analysis.context.making import Finding
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.drift.differences import SURE
from unwind_analysis.evidence.store import EVIDENCE_FOLDER
from unwind_analysis.review.items import Item
from unwind_analysis.review.queue import Review
from unwind_analysis.tagged.conflicts import conflicts_of
from unwind_analysis.tagged.reading import Docs
from unwind_model.gaps import GapEvidence, GapPriority

_SIDES = {"code": "The code says", "docs": "The docs say"}


def review_findings(review: Review) -> Iterator[Finding]:
    """A weak fact is left to the review, since reading the code settles it."""
    analysis = review.catalog.analysis
    names = {id(route): name for name, own in endpoint_routes(analysis).items() for route in own}
    for item in (one.item for one in review.entries()):
        # `doc_findings` has both sides of a doc's conflict.
        if item.kind == "weak" or item.subject.startswith("doc-conflict"):
            continue
        title = item.title.removesuffix(" contradiction").removesuffix(" conflict")
        yield Finding(
            kind="contradiction",
            what=f"{item.subject} {item.digest}",
            where=item.owner.title if item.owner else "",
            priority=_priority(item),
            audience="developer",
            subject=title,
            question=f"Sources disagree on {title}. Is the code right as it is?",
            nodes=tuple(names[id(one)] for one in item.routes if id(one) in names),
            evidence=(GapEvidence(note=item.message, file=item.span.path, line=analysis.line(item.span)),),
        )


def doc_findings(nodes: Nodes, docs: Docs) -> Iterator[Finding]:
    for name, title, subject, *sides in conflicts_of(nodes.spec, docs):
        is_tag = subject == "priority"
        # A field's id is its entity's and its own name.
        owner = name if name in nodes.priorities else name.rpartition(".")[0]
        yield Finding(
            kind="contradiction",
            what=f"docs {subject} {sorted(one.claim for one in sides)}",
            where=title,
            priority="high" if is_tag else "medium",
            audience="stakeholder" if is_tag else "developer",
            subject=f"{title} {subject}",
            question=f"The docs are contradicted on {title} {subject}. Which side is right?",
            nodes=(owner,) * (owner in nodes.priorities),
            evidence=tuple(
                GapEvidence(
                    note=f"{_SIDES.get(one.source, 'The Spec says')}: {one.claim}",
                    file=one.file,
                    line=one.line,
                )
                for one in sides
            ),
        )


def _priority(item: Item) -> GapPriority:
    if not item.subject.endswith(" contradiction"):
        return "medium" if item.kind == "conflict" else "low"
    # A running service has done what the code rules out, or has failed a scenario. A test may just be stale.
    is_of_status = re.fullmatch(r"(route|response \w+) contradiction", item.subject)
    is_sure = item.confidence >= SURE or (is_of_status and EVIDENCE_FOLDER in item.message)
    return "high" if is_sure or "was observed to be" in item.message else "medium"
