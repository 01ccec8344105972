"""What keeps the Spec from converging, and where the docs disagree. No page picks a winner."""

from typing import NamedTuple

from fastapi import APIRouter, Response

from unwind_analysis.tagged import conflicts as tagged
from unwind_model import slices
from unwind_server.hub.web.paging import Paging
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import PageNumber, TheVisit

_PAGE_SIZES = {"conflicts": 20, "overlaps": 50, "uncovered": 50, "stale": 50}
_SOURCES = {"code": "The code", "docs": "The docs", "saved": "The saved Spec"}

router = APIRouter()


class _Side(NamedTuple):
    title: str
    place: str | None
    value: object
    slice: str | None = None


class _Dispute(NamedTuple):
    id: str
    subject: str
    kind: str
    sides: list[_Side]


@router.get("/projects/{project}/conflicts")
def conflicts_page(visit: TheVisit, project: str, show: str = "", page: PageNumber = 1) -> Response:
    reading = Reading(visit, project)
    views = reading.views
    convergence = views.convergence.value
    lists: dict[str, list[object]] = {
        name: list(getattr(convergence, name)) if convergence else [] for name in _PAGE_SIZES
    }
    lists["conflicts"] = [
        *(_between_slices(one, views.spec_path) for one in (convergence.conflicts if convergence else ())),
        *map(_with_docs, views.doc_conflicts.value or ()),
    ]
    show = show if show in lists else "conflicts"
    paging = Paging(page, _PAGE_SIZES[show], len(lists[show]))
    return visit.page(
        "conflicts",
        project=reading,
        convergence=convergence,
        counts={name: len(own) for name, own in lists.items()},
        show=show,
        entries=paging.of(lists[show]),
        paging=paging,
        problems=reading.problems(views.convergence, views.doc_conflicts),
    )


def _between_slices(conflict: slices.Conflict, spec_path: str) -> _Dispute:
    sides = [
        _Side(f"The slice {one.slice}", one.path, one.value, one.slice)
        if one.slice
        else _Side(_SOURCES["saved"], spec_path, one.value)
        for one in conflict.sides
    ]
    return _Dispute(conflict.id, conflict.subject, conflict.kind, sides)


def _with_docs(conflict: tagged.DocConflict) -> _Dispute:
    sides = [
        _Side(
            _SOURCES.get(one.source, one.source),
            f"{one.file}:{one.line}" if one.file and one.line else one.file,
            one.claim,
        )
        for one in (conflict.kept, conflict.dropped)
    ]
    return _Dispute(conflict.id, conflict.subject, "docs", sides)
