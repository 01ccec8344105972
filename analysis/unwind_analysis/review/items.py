"""One matter for review, and whether someone has confirmed it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.differences import Difference
from unwind_analysis.facts import Route
from unwind_analysis.saved.finding import find_notes
from unwind_analysis.saved.notes import Notes
from unwind_analysis.text import Span
from unwind_model.spec import Confirmation

Kind = Literal["conflict", "difference", "weak"]

_DIGEST_LENGTH = 12


@dataclass(frozen=True, eq=False)
class Item:
    """`subject` names it within `owner`, or within the whole Spec. `digest` changes when the fact does.

    Neither holds a file or a route's path, so a confirmation outlasts a move and a new prefix.
    """

    kind: Kind
    subject: str
    message: str
    confidence: float
    span: Span
    digest: str
    routes: tuple[Route, ...]
    owner: Route | None
    label: str = ""

    @property
    def title(self) -> str:
        label = self.label or self.subject
        return f"{self.owner.title} {label}" if self.owner else label

    @property
    def reach(self) -> str:
        """What to add to the title, to say which endpoints share it."""
        count = len({one.title for one in self.routes})
        if count == 1 and not self.owner:
            return f" (in {self.routes[0].title})"
        return f" (in {count} endpoints)" if count > 1 else ""


def digest_of(fact: Any) -> str:
    text = json.dumps(fact, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


def of_difference(difference: Difference) -> Item:
    found = difference.diagnostic
    owner = next((one for one in difference.routes if f"{found.subject} ".startswith(f"{one.title} ")), None)
    label = found.subject.removeprefix(owner.title).strip() if owner else found.subject
    return Item(
        kind="conflict" if found.code == "doc-conflict" else "difference",
        subject=" ".join(filter(None, (found.code, label, "in", difference.document))),
        message=found.message,
        confidence=difference.confidence,
        span=found.span,
        digest=digest_of((difference.promised, difference.actual)),
        routes=difference.routes,
        owner=owner,
        label=label or found.code,
    )


def confirmations_of(item: Item, notes: Notes) -> list[Confirmation]:
    """Return the confirmations of an item's subject, whether or not the fact has changed since."""
    holders = [one.node for route in item.routes for one in notes.of_route(route)] if item.owner else []
    owners = holders if item.owner else [notes.saved.spec]
    return [one for owner in owners for one in owner.confirmations or () if one.subject == item.subject]


def is_confirmed(item: Item, notes: Notes) -> bool:
    return any(one.digest == item.digest for one in confirmations_of(item, notes))


def unconfirmed(differences: list[Difference], analysis: Analysis) -> list[Difference]:
    """Leave out the plausible differences that someone has confirmed as meant."""
    notes = find_notes(analysis) if any(one.is_plausible for one in differences) else None
    if notes is None or not any(notes.confirmations()):
        return differences
    return [one for one in differences if not (one.is_plausible and is_confirmed(of_difference(one), notes))]
