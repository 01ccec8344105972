"""One way in which the code and a document part ways, with its fix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.facts import Diagnostic, Route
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


def severity_of(confidence: float, *, is_plausible: bool = False) -> Severity:
    if confidence < LIKELY:
        return "hint"
    return "warning" if confidence >= SURE and not is_plausible else "info"
