"""URLs in a client's calls: completing them, and finding those that reach a route."""

import asyncio
import re
from collections.abc import Iterator

from lsprotocol import types

from unwind_analysis.analysis import Analysis
from unwind_analysis.client_calls import ClientCall, client_calls, routes_called
from unwind_analysis.facts import Route
from unwind_analysis.languages import language_of
from unwind_analysis.text import Span, Text
from unwind_server.lsp import uris
from unwind_server.lsp.contract_commands import complete_contract
from unwind_server.lsp.server import UnwindServer

# A call's name is at most this many lines above its URL.
_LINES_ABOVE = 3


def register(server: UnwindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    async def references(params: types.ReferenceParams) -> list[types.Location] | None:
        view = await server.view(params.text_document.uri, is_on=server.settings.references)
        if view is None:
            return None
        offset, analysis = view.offset(params.position), view.analysis
        routes = view.routes_at(offset) or routes_called_at(analysis, view.path, offset)
        spans = await asyncio.to_thread(lambda: list(_calls_of(analysis, routes))) if routes else []
        return [view.location(span) for span in spans] or None

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["/", "."]))
    async def complete(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        """Answer from the last analysis. Waiting for the next would hold up every other server's list."""
        uri, scenarios = params.text_document.uri, server.settings.completion and server.scenarios
        if scenarios and (ids := scenarios.covers.complete(uri, params.position)):
            return ids
        if server.settings.completion and (own := await complete_contract(server, uri, params.position)):
            return own
        if server.settings.completion and (doc := await server.doc_view(uri)):
            from unwind_server.lsp import tagged_docs

            return await tagged_docs.complete(server, doc, params.position) or None
        # Only a contract has anything to offer after a dot.
        if params.context and params.context.trigger_character == ".":
            return None
        path = uris.to_path(uri) or ""
        document, view = server.documents.get(path), server.owner(path)
        if not (document and view and server.settings.completion):
            return None
        text = document.text
        offset = server.positions.offset(text, params.position)
        call = _call_at(view.path, text, offset)
        if call is None or _is_on_router(view.analysis, call):
            return None
        typed = re.search(rb"(?:^|(?<=\})|(?<=\w))(?:/(?!/)[^\s?#]*)?$", _after_origin(text, call, offset))
        start = offset - len(typed.group()) if typed else offset
        replaced = server.positions.range(text, Span(view.path, start, offset))
        opening = "${" if text.data[call.span.start - 1 : call.span.start] == b"`" else "{"
        routes: dict[str, list[Route]] = {}
        for route in view.analysis.routing.routes:
            if call.request.accepts(route.method) or not call.receiver:
                routes.setdefault(route.path, []).append(route)
        return [
            types.CompletionItem(
                label=label,
                kind=types.CompletionItemKind.Value,
                detail=", ".join(dict.fromkeys(route.method for route in alike)),
                text_edit=types.TextEdit(replaced, label.replace("{", opening)),
            )
            for label, alike in routes.items()
            # A path goes into a string as it is, so it must hold nothing that could end the string.
            if re.fullmatch(r"[\w/{}.~:@,=+*-]+", label)
        ]


def routes_called_at(analysis: Analysis, path: str, offset: int) -> list[Route]:
    call = _call_at(path, analysis.texts[path], offset)
    if call is None or _is_on_router(analysis, call):
        return []
    return routes_called(analysis.routing.routes, call.request)


def _call_at(path: str, text: Text, offset: int) -> ClientCall | None:
    start = text.line_start(max(text.line_of(offset) - _LINES_ABOVE, 0))
    calls = client_calls(path, text, start, offset + 1) if language_of(path) else ()
    return next((call for call in calls if call.span.start - 1 <= offset <= call.span.end), None)


def _after_origin(text: Text, call: ClientCall, offset: int) -> bytes:
    return re.sub(rb"^\w+://[^/]*", b"", text.data[call.span.start : offset])


def _is_on_router(analysis: Analysis, call: ClientCall) -> bool:
    """`api.get("/x", …)` registers a route, in a file that registers others on `api`."""
    routing = analysis.routing
    registrations = [one.registration for one in analysis.routes_by_file.get(call.span.path, [])]
    registrations += [
        one.registration for one in routing.surfaces if one.registration.call.path == call.span.path
    ]
    receivers = {
        analysis.source(one.receiver).rpartition(".")[2] if one.receiver else "" for one in registrations
    }
    return call.receiver in receivers or any(
        one.path and one.path.touches(call.span.start) for one in registrations
    )


def _calls_of(analysis: Analysis, routes: list[Route]) -> Iterator[Span]:
    # Whatever calls a route spells the last word of its path.
    words = {(re.sub(r"\{.*?\}", "/", route.path).strip("/").rpartition("/")[2]).encode() for route in routes}
    for path, text in sorted(analysis.texts.items()):
        if language_of(path) and any(word in text.data for word in words):
            for call in client_calls(path, text):
                is_likely = any(word in call.request.path.encode() for word in words)
                if is_likely and not _is_on_router(analysis, call):
                    called = routes_called(analysis.routing.routes, call.request)
                    yield from [call.span] if any(route in called for route in routes) else []
