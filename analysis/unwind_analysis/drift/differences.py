"""One way in which the code and a document part ways, with its fix."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.tree import DOCUMENT_SUFFIXES
from unwind_analysis.facts import Diagnostic, Related, Route
from unwind_model.findings import Severity

# From these confidences up, a difference is a warning, and a note.
SURE = 0.8
LIKELY = 0.5


class Fix(NamedTuple):
    """`apply` changes the drafts of the documents. Any number of fixes may be applied to one `Drafts`."""

    title: str
    apply: Callable[[Drafts], None]

    @classmethod
    def of_all(cls, title: str, fixes: list["Fix"]) -> "Fix":
        def apply(drafts: Drafts) -> None:
            for fix in fixes:
                fix.apply(drafts)

        return cls(title, apply)


@dataclass(frozen=True, eq=False)
class Difference:
    """`promised` and `actual` are each side in a few words, and None for a side that lacks the subject.

    One that `is_plausible` may be meant: it goes to review, and only a person applies its fix.
    """

    diagnostic: Diagnostic
    document: str
    confidence: float
    promised: str | None = None
    actual: str | None = None
    routes: tuple[Route, ...] = ()
    is_plausible: bool = False
    fix: Fix | None = None
    # It only adds detail to a document that is a mere list of endpoints, and so is no finding.
    is_elaboration: bool = False


def joined(found: list[Difference]) -> list[Difference]:
    """Make one of those with one cause in the code, as where a document is kept in both YAML and JSON."""
    groups: defaultdict[object, list[Difference]] = defaultdict(list)
    for one in found:
        spans = (one.diagnostic.span, *(other.span for other in one.diagnostic.related))
        in_code = next((span for span in spans if not span.path.endswith(DOCUMENT_SUFFIXES)), spans[0])
        groups[one.diagnostic.code, one.diagnostic.subject, one.promised, one.actual, in_code].append(one)
    return [_joint(group) if len(group) > 1 else group[0] for group in groups.values()]


def _joint(group: list[Difference]) -> Difference:
    first, fixes = group[0], [one.fix for one in group if one.fix]
    places = [
        place
        for one in group
        for place in (*one.diagnostic.related, Related(one.diagnostic.span, "In another document"))
        if place.span != first.diagnostic.span
    ]
    return replace(
        first,
        diagnostic=replace(first.diagnostic, related=tuple(dict.fromkeys(places))),
        fix=Fix.of_all(fixes[0].title, fixes) if len(fixes) == len(group) else None,
    )


def severity_of(confidence: float, *, is_plausible: bool = False) -> Severity:
    if confidence < LIKELY:
        return "hint"
    return "warning" if confidence >= SURE and not is_plausible else "info"
