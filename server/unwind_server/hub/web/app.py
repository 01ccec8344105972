"""Add the pages to the server's application."""

import inspect
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from unwind_model.hub import Failure
from unwind_server.hub.web import assets
from unwind_server.hub.web.drawing import draw, link
from unwind_server.hub.web.pages import (
    admin,
    conflicts,
    docs,
    gaps,
    history,
    login,
    projects,
    slices,
    spec,
    tokens,
)

_TITLES = {403: "Not allowed", 404: "Not found", 409: "That clashes", 422: "That cannot be used"}


def add_pages(app: FastAPI) -> None:
    """Call it once the API has its handlers of failures."""
    for routes in (assets, login, projects, slices, spec, docs, gaps, conflicts, history, tokens, admin):
        app.include_router(routes.router, default_response_class=Response)
    for kind, handler in list(app.exception_handlers.items()):
        if inspect.iscoroutinefunction(handler):
            app.add_exception_handler(kind, _as_page(handler))


def _as_page(handler: Any) -> Any:
    """Outside the API, say in a page what it would have said in JSON."""

    async def answer(request: Request, error: Exception) -> Response:
        response: Response = await handler(request, error)
        if request.scope["path"].partition("/")[2].partition("/")[0] in ("api", "health"):
            return response
        if response.status_code == 401:
            return RedirectResponse(link("login", next=_way_back(request)), 303)
        told = Failure.model_validate_json(bytes(response.body)).error
        title = _TITLES.get(response.status_code, "That did not work")
        visit = getattr(request.state, "visit", None)
        return draw("failure", response.status_code, visit=visit, title=title, message=told.message)

    return answer


def _way_back(request: Request) -> str | None:
    parts = (request.scope["raw_path"], request.scope["query_string"])
    address = b"?".join(filter(None, parts)).decode("latin-1")
    return address if request.method == "GET" and address != "/" else None
