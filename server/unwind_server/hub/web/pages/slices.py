"""A slice, and its claim."""

from collections.abc import Callable

from fastapi import APIRouter, Response

from unwind_analysis.context.coverage import context_coverage
from unwind_model.hub import Search
from unwind_server.hub.claims import claim_slice, release_slice
from unwind_server.hub.errors import HubError
from unwind_server.hub.history import history_of
from unwind_server.hub.views.search import search_spec
from unwind_server.hub.web.pages.spec import rows_of
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import TheForm, TheVisit, Visit, go_to

_NODES_SHOWN = 15
_RECENT_COMMITS = 5

router = APIRouter(prefix="/projects/{project}/slices/{slice_id}")


@router.get("")
def slice_page(visit: TheVisit, project: str, slice_id: str) -> Response:
    return _page(visit, project, slice_id)


@router.post("/claim")
def claim(visit: TheVisit, form: TheForm, project: str, slice_id: str) -> Response:
    return _change(claim_slice, visit, project, slice_id, force="force" in form)


@router.post("/release")
def release(visit: TheVisit, form: TheForm, project: str, slice_id: str) -> Response:
    return _change(release_slice, visit, project, slice_id, force="force" in form)


def _change(
    change: Callable[..., object], visit: Visit, project: str, slice_id: str, force: bool
) -> Response:
    try:
        change(visit.hub, visit.caller, project, slice_id, force=force)
    except HubError as error:
        if error.status != 409:
            raise
        return _page(visit, project, slice_id, error.status, str(error).removeprefix(f"{slice_id}: "))
    return go_to("projects", project, "slices", slice_id)


def _page(
    visit: Visit, project: str, slice_id: str, status: int = 200, refusal: str | None = None
) -> Response:
    reading = Reading(visit, project)
    views = reading.views
    spec, slices, statuses = views.spec.value, views.slices.value, views.statuses.value
    own = next((one for one in statuses.slices if one.id == slice_id), None) if statuses else None
    if not (spec and slices and statuses and own):
        raise HubError("not-found", "the project has no such slice, or its files cannot be read")
    register = None if views.register.problems else views.register.value
    found = search_spec(visit.hub, visit.caller, project, Search(slice=slice_id, limit=_NODES_SHOWN))
    history = history_of(visit.hub, visit.caller, project, path=f"slices/{slice_id}", limit=_RECENT_COMMITS)
    return visit.page(
        "slice",
        status,
        project=reading,
        refusal=refusal,
        slice=own,
        scope=slices.slices[slice_id],
        needed_by=[(one.id, seam) for one in statuses.slices for seam in one.seams if seam.slice == slice_id],
        count=len(statuses.slices),
        context=register and context_coverage(spec, register, slices.members(slice_id)),
        open_gaps=sum(one.status == "open" for one in reading.gaps_in(slice_id)),
        rows=rows_of(reading, found),
        commits=history.commits,
        problems=reading.problems(views.statuses),
    )
