"""The list of projects, and a project's overview."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from fastapi import APIRouter, Response

from unwind_model.hub import Commit, Project
from unwind_server.hub.errors import HubError
from unwind_server.hub.history import history_of
from unwind_server.hub.projects import get_project, list_projects
from unwind_server.hub.views.reports import slices_report
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import TheVisit, Visit

_RECENT_COMMITS = 5

router = APIRouter()


class _Card(NamedTuple):
    project: Project
    states: Counter[str]
    size: int = 0
    latest: Commit | None = None


@router.get("/")
def projects_page(visit: TheVisit) -> Response:
    return visit.page("projects", cards=[_card(visit, one) for one in list_projects(visit.hub, visit.caller)])


@router.get("/projects/{project}")
def overview_page(visit: TheVisit, project: str) -> Response:
    reading = Reading(visit, project)
    views = reading.views
    convergence = views.convergence.value
    return visit.page(
        "overview",
        project=reading,
        members=get_project(visit.hub, visit.caller, project).members,
        spec=views.spec.value,
        statuses=views.statuses.value,
        convergence=convergence,
        docs=views.doc_coverage.value,
        context=views.context.value,
        conflicts=len(convergence.conflicts if convergence else ()) + len(views.doc_conflicts.value or ()),
        commits=history_of(visit.hub, visit.caller, project, limit=_RECENT_COMMITS).commits,
        problems=reading.problems(views.statuses, views.convergence, views.doc_conflicts, views.register),
    )


def _card(visit: Visit, project: Project) -> _Card:
    """It comes from the index, so that the list need not parse every project's Spec."""
    # One damaged repository must not take the list with it.
    with suppress(HubError):
        if project.revision:
            slices = slices_report(visit.hub, visit.caller, project.name)["slices"]
            (latest,) = history_of(visit.hub, visit.caller, project.name, limit=1).commits
            states = Counter(one["state"] for one in slices)
            return _Card(project, states, sum(one["size"] for one in slices), latest)
    return _Card(project, Counter())
