"""Hover on a route or its handler, on a payload's field, and on an entity."""

from lsprotocol import types

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Function, Route
from unwind_analysis.saved.finding import find_notes
from unwind_server.lsp.contract_text import Writer
from unwind_server.lsp.entity_users import BackgroundTracing
from unwind_server.lsp.notes_text import describe_notes, describe_subject_notes
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.styles import style_of
from unwind_server.lsp.subject_text import describe_subject

_MOST_ROUTES = 12


def register(server: UnwindServer) -> None:
    tracing = BackgroundTracing(server)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        view = await server.view(params.text_document.uri, is_on=server.settings.hover)
        if view is None:
            return None
        offset, style = view.offset(params.position), style_of(server)

        def write(catalog: Catalog) -> str | None:
            writer = Writer(view, catalog, style)
            if routes := view.routes_at(offset):
                return _describe(writer, routes)
            subject = catalog.subject_at(view.path, offset)
            if subject is None:
                return None
            if subject.entity and not subject.column:
                # Its readers and writers come from the graph, which may be half built.
                catalog.details.require_turn()
                server.from_thread(lambda: tracing.start(view.snapshot))
            notes = find_notes(catalog.analysis) if subject.entity else None
            said = list(describe_subject_notes(writer, notes, subject)) if notes else []
            title, gap, rest = describe_subject(writer, subject).partition("\n\n")
            return "\n\n".join([title, *said]) + gap + rest

        text = await server.consult(view.snapshot, write, is_urgent=True)
        return types.Hover(types.MarkupContent(style.kind, text)) if text else None


def _describe(writer: Writer, routes: list[Route]) -> str:
    told: list[list[str]] = []
    sections, notes = [], find_notes(writer.view.analysis)
    for route in routes[:_MOST_ROUTES]:
        contract = list(writer.contract(writer.catalog.contract(route)))
        # A router that is mounted twice would repeat its tables.
        shown = contract[:1] if contract[1:] in told else contract
        said = describe_notes(writer, notes.of_route(route)) if notes else ()
        sections.append(_section(writer, route, [*said, *shown]))
        told.append(contract[1:])
    if rest := routes[_MOST_ROUTES:]:
        sections.append("Also " + ", ".join(writer.style.code(route.title) for route in rest))
    return writer.style.rule.join(sections)


def _section(writer: Writer, route: Route, contract: list[str]) -> str:
    style = writer.style

    def function(one: Function) -> str:
        label = style.code(one.name) if one.name else "inline function"
        return writer.linked(label, one.definition or one.mention) + " (conditional)" * one.is_conditional

    about = [route.resolution, f"confidence {route.confidence}"]
    if len(writer.view.analysis.routing.services) > 1:
        about.append(style.prose(route.service))
    paragraphs = [f"{style.strong}{style.code(route.title)}{style.strong} · {' · '.join(about)}"]
    if route.conditions:
        paragraphs.append(f"Only {style.prose(', and '.join(route.conditions))}")
    if route.assumptions:
        paragraphs.append(f"Assumes that {style.prose(', and '.join(route.assumptions))}")
    paragraphs += contract
    if route.handler.name:
        paragraphs.append(f"Handler: {function(route.handler)}")
    if route.middleware:
        paragraphs.append(f"Middleware: {' → '.join(map(function, route.middleware))}")
    steps = [
        f"- {writer.place(span)} {role}" + (f" {style.code(detail)}" if detail else "")
        for role, span, detail in route.steps
    ]
    return "\n\n".join([*paragraphs, "\n".join(steps)])
