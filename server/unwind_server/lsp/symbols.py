"""Routes and entities as symbols: in the workspace by path, URL, handler or name, and in a file's outline."""

from functools import partial

from lsprotocol import types

from unwind_analysis.facts import Route
from unwind_analysis.search import search_routes
from unwind_analysis.text import Span
from unwind_server.lsp.entity_outline import ListedEntity, entities_in, list_entities
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

_MOST_SYMBOLS = 1_000


def register(server: UnwindServer) -> None:
    @server.feature(types.WORKSPACE_SYMBOL)
    async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        roots = list(server.roots.values()) if server.settings.workspace_symbols else []
        await server.settle(roots)
        symbols = [
            types.SymbolInformation(
                name=_name(route, params.query),
                kind=types.SymbolKind.Function,
                location=view.location(route.registration.focus),
                container_name=route.service,
            )
            for root in roots
            if root.snapshot
            for route in search_routes(root.snapshot.analysis.routing.routes, params.query)[:_MOST_SYMBOLS]
            if (view := server.view_in(root.snapshot, route.file))
        ]
        words = params.query.lower().split()
        for snapshot in (root.snapshot for root in roots if root.snapshot and "/" not in params.query):
            symbols += (
                types.SymbolInformation(
                    name=one.title,
                    kind=types.SymbolKind.Struct,
                    location=view.location(one.span),
                    container_name=one.component,
                )
                for one in await server.consult(snapshot, list_entities) or ()
                if all(word in one.title.lower() for word in words)
                and (view := server.view_in(snapshot, one.span.path))
            )
        return symbols[:_MOST_SYMBOLS]

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolOptions(label="Unwind"))
    async def document_symbols(
        params: types.DocumentSymbolParams,
    ) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
        view = await server.view(params.text_document.uri, is_on=server.settings.document_symbols)
        entities = await server.consult(view.snapshot, partial(entities_in, view.path)) if view else None
        symbols = _outline(view, entities or []) if view else []
        if server.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
            return symbols or None
        uri = params.text_document.uri
        return [
            types.SymbolInformation(name=one.name, kind=one.kind, location=types.Location(uri, one.range))
            for one in symbols
        ] or None


def _name(route: Route, query: str) -> str:
    """Editors filter symbols again by name, so the name must hold whatever the query matched."""
    is_by_handler = route.handler.name and not all(
        word in route.title.lower() for word in query.lower().split()
    )
    name = f"{route.title} · {route.handler.name}" if is_by_handler and "/" not in query else route.title
    return (
        name
        if all(word in name.lower() for word in query.lower().split())
        else f"{route.title} ← {query.strip()}"
    )


def _outline(view: View, entities: list[ListedEntity]) -> list[types.DocumentSymbol]:
    def symbol(
        name: str, detail: str | None, kind: types.SymbolKind, whole: Span, focus: Span
    ) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=name, detail=detail, kind=kind, range=view.range(whole), selection_range=view.range(focus)
        )

    symbols = [
        symbol(
            route.title,
            route.handler.name,
            types.SymbolKind.Function,
            registration.own_part,
            registration.name,
        )
        for routes in view.registrations()
        for route in routes
        for registration in [route.registration]
    ]
    symbols += [
        symbol(
            hole.id,
            "hole" if hole.is_filled else "unfilled hole",
            types.SymbolKind.Null,
            hole.whole,
            hole.marker,
        )
        for hole in view.holes
    ]
    symbols += [symbol(one.title, "entity", types.SymbolKind.Struct, one.span, one.span) for one in entities]
    return sorted(symbols, key=lambda one: one.range.start)
