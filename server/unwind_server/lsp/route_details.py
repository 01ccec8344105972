"""What Unwind's own clients need for their commands on the route at the cursor."""

from typing import Any, TypedDict

from lsprotocol import types

from unwind_analysis.facts import Route
from unwind_analysis.sample_requests import as_curl, as_http, local_origin
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

ROUTES_AT = "unwind/routesAt"


class Source(TypedDict):
    label: str
    place: str
    code: str
    location: types.Location


class RouteDetails(TypedDict):
    title: str
    path: str
    curl: str
    http: str
    provenance: list[Source]


def register(server: UnwindServer) -> None:
    @server.feature(ROUTES_AT)
    async def routes_at(params: Any) -> list[RouteDetails]:
        view = await server.view(params.uri)
        if view is None:
            return []
        routes = view.routes_around(view.offset(params.position))
        return [_details(server, view, route) for route in routes]


def _details(server: UnwindServer, view: View, route: Route) -> RouteDetails:
    analysis = view.analysis
    origin = server.settings.base_url or local_origin(analysis, route)
    sources = [
        Source(
            label=f"{role} {detail}".strip(),
            place=analysis.where(span),
            code=analysis.texts[span.path].line(analysis.line(span) - 1).strip()[:200],
            location=view.location(span),
        )
        for role, span, detail in (route.steps if server.settings.provenance else ())
    ]
    return RouteDetails(
        title=route.title,
        path=route.path,
        curl=as_curl(route, origin),
        http=as_http(route, origin),
        provenance=sources,
    )
