"""The register of context gaps."""

from typing import get_args

from fastapi import APIRouter, Response

from unwind_model.gaps import Audience, Gap, GapKind, GapPriority, GapStatus
from unwind_server.hub.web.paging import Paging
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import PageNumber, TheVisit

_PAGE_SIZE = 25
_CHOICES = {
    "status": get_args(GapStatus),
    "priority": get_args(GapPriority),
    "kind": get_args(GapKind),
    "audience": get_args(Audience),
}

router = APIRouter()


@router.get("/projects/{project}/gaps")
def gaps_page(
    visit: TheVisit,
    project: str,
    q: str = "",
    status: str = "",
    priority: str = "",
    kind: str = "",
    audience: str = "",
    slice: str = "",
    page: PageNumber = 1,
) -> Response:
    reading = Reading(visit, project)
    wanted = {"status": status, "priority": priority, "kind": kind, "audience": audience}
    words = q.casefold().split()
    found = [
        gap
        for gap in (reading.gaps_in(slice) if slice else reading.gaps)
        if all(getattr(gap, key) == value for key, value in wanted.items() if value) and _has(gap, words)
    ]
    paging = Paging(page, _PAGE_SIZE, len(found))
    return visit.page(
        "gaps",
        project=reading,
        query={"q": q, **wanted, "slice": slice},
        choices=_CHOICES,
        gaps=paging.of(sorted(found, key=_urgency)),
        paging=paging,
        context=reading.views.context.value,
        problems=reading.problems(reading.views.context),
    )


def _has(gap: Gap, words: list[str]) -> bool:
    parts = (gap.id, gap.question, gap.capability, *gap.nodes, *(one.text for one in gap.answers))
    text = "\n".join(parts).casefold()
    return all(word in text for word in words)


def _urgency(gap: Gap) -> tuple[int, int]:
    return _CHOICES["status"].index(gap.status), _CHOICES["priority"].index(gap.priority)
