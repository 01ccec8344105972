"""What keeps the Spec from converging, and where the docs disagree. No page picks a winner."""

from typing import NamedTuple

from fastapi import APIRouter, Response

from unwind_analysis.tagged import conflicts as tagged
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model import slices
from unwind_server.hub.web.paging import Paging
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import PageNumber, TheVisit

_PAGE_SIZES = {"conflicts": 20, "overlaps": 50, "uncovered": 50, "stale": 50}
_SOURCES = {"code": "The code", "docs": "The docs", "saved": "The saved Spec"}

router = APIRouter()


class _Side(NamedTuple):
    title: str
    value: object
    place: str
    address: str | None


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
        *(_between_slices(reading, one) for one in (convergence.conflicts if convergence else ())),
        *(_with_docs(reading, one) for one in views.doc_conflicts.value or ()),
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


def _between_slices(reading: Reading, conflict: slices.Conflict) -> _Dispute:
    sides = [
        _side(reading, f"The slice {one.slice}", one.value, one.path)
        if one.slice
        else _side(reading, _SOURCES["saved"], one.value, reading.views.spec_path)
        for one in conflict.sides
    ]
    return _Dispute(conflict.id, conflict.subject, conflict.kind, sides)


def _with_docs(reading: Reading, conflict: tagged.DocConflict) -> _Dispute:
    sides = [
        _side(reading, _SOURCES.get(one.source, one.source), one.claim, one.file, one.line)
        for one in (conflict.kept, conflict.dropped)
    ]
    return _Dispute(conflict.id, conflict.subject, "docs", sides)


def _side(reading: Reading, title: str, value: object, file: str | None, line: int | None = None) -> _Side:
    """A page links to itself, and another artifact to its history, which says who wrote what."""
    path = (file or "").removeprefix(f"{ARTIFACT_FOLDER}/")
    address = reading.link("docs", path) if path.endswith(".md") else reading.link("history", path=path)
    place = f"{path}:{line}" if path and line else path
    return _Side(title, value, place, address if path in reading.views.files else None)
