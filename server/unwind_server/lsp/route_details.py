"""What Unwind's own clients need for their commands on the route or the field at the cursor."""

from itertools import zip_longest
from typing import Any, TypedDict

from unwind_analysis.facts import Route
from unwind_analysis.sample_requests import as_curl, as_http, local_origin
from unwind_analysis.text import Span
from unwind_server.lsp.field_sources import origins_at, sources_of_route
from unwind_server.lsp.rebuild import node_origins
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.sources import Source, source_at
from unwind_server.lsp.view import View

FIELD_AT = "unwind/fieldAt"
ROUTES_AT = "unwind/routesAt"


class RouteDetails(TypedDict):
    title: str
    path: str
    curl: str
    http: str
    provenance: list[Source]
    fields: list[Source]


class FieldDetails(TypedDict):
    title: str
    provenance: list[Source]


def register(server: UnwindServer) -> None:
    @server.feature(ROUTES_AT)
    async def routes_at(params: Any) -> list[RouteDetails]:
        view = await server.view(params.uri)
        if view is None:
            return []
        routes = view.routes_around(view.offset(params.position))
        # Asking for the fields works out the contract, which copying a path should not wait for.
        with_fields = routes if getattr(params, "fields", False) and server.settings.provenance else []
        fields = await server.consult(
            view.snapshot, lambda one: [sources_of_route(one, r) for r in with_fields]
        )
        found = [_details(server, view, route, own or []) for route, own in zip_longest(routes, fields or ())]
        for route, details in zip(routes if server.settings.provenance else (), found, strict=False):
            if home := server.view_in(view.snapshot, route.file):
                _, sources = await node_origins(server, home, route.registration.name.start)
                details["provenance"][:0] = sources
        return found

    @server.feature(FIELD_AT)
    async def field_at(params: Any) -> FieldDetails | None:
        view = await server.view(params.uri, is_on=server.settings.provenance)
        if view is None or view.routes_at(offset := view.offset(params.position)):
            return None
        origins = await server.consult(view.snapshot, lambda catalog: origins_at(catalog, view.path, offset))
        title, sources = ("", []) if view.routes_around(offset) else await node_origins(server, view, offset)
        if origins:
            title, sources = origins.title, sources + [source_at(view, *one) for one in origins.sources]
        return FieldDetails(title=title, provenance=sources) if origins or sources else None


def _details(server: UnwindServer, view: View, route: Route, fields: list[tuple[str, Span]]) -> RouteDetails:
    analysis = view.analysis
    origin = server.settings.base_url or local_origin(analysis, route)
    sources = [
        source_at(view, f"{role} {detail}".strip(), span)
        for role, span, detail in (route.steps if server.settings.provenance else ())
    ]
    return RouteDetails(
        title=route.title,
        path=route.path,
        curl=as_curl(route, origin),
        http=as_http(route, origin),
        provenance=sources,
        fields=[source_at(view, *one) for one in fields],
    )
