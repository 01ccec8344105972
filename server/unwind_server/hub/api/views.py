"""The routes of what is computed from a project's files, and of claims."""

import json
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Response

from unwind_model.hub import Claimed, Search
from unwind_server.hub import claims
from unwind_server.hub.api.asking import TheCaller, TheHub
from unwind_server.hub.errors import HubError
from unwind_server.hub.views import reports
from unwind_server.hub.views.search import search_spec

router = APIRouter(prefix="/projects/{project}")


@router.get("/slices")
def slices(hub: TheHub, caller: TheCaller, project: str) -> Response:
    return _as_json(lambda: reports.slices_report(hub, caller, project))


@router.get("/spec")
def search(hub: TheHub, caller: TheCaller, project: str, asked: Annotated[Search, Query()]) -> Response:
    return _as_json(lambda: search_spec(hub, caller, project, asked).model_dump(mode="json"))


@router.get("/docs")
def docs(hub: TheHub, caller: TheCaller, project: str) -> Response:
    return _as_json(lambda: reports.docs_report(hub, caller, project))


@router.get("/gaps")
def gaps(hub: TheHub, caller: TheCaller, project: str) -> Response:
    return _as_json(lambda: reports.gaps_report(hub, caller, project))


@router.get("/convergence")
def convergence(hub: TheHub, caller: TheCaller, project: str) -> Response:
    return _as_json(lambda: reports.convergence_report(hub, caller, project))


@router.post("/slices/{id}/claim")
def claim(hub: TheHub, caller: TheCaller, project: str, id: str, force: bool = False) -> Claimed:
    return claims.claim_slice(hub, caller, project, id, force=force)


@router.delete("/slices/{id}/claim")
def release(hub: TheHub, caller: TheCaller, project: str, id: str, force: bool = False) -> Claimed:
    return claims.release_slice(hub, caller, project, id, force=force)


def _as_json(report: Callable[[], reports.Report]) -> Response:
    """A report passes on keys that Unwind does not know, and those may hold anything."""
    try:
        return Response(json.dumps(report(), allow_nan=False), media_type="application/json")
    except (ValueError, RecursionError) as error:
        message = "a pushed file has a value that is too deep, or that JSON cannot hold"
        raise HubError("damaged", message) from error
