"""Hover on a route or its handler, on a payload's field, and on an entity."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import zip_longest

from lsprotocol import types

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Function, Route
from unwind_analysis.text import Span
from unwind_server.lsp.contract_text import Linker, Writer
from unwind_server.lsp.engine import Haste
from unwind_server.lsp.entity_users import BackgroundTracing
from unwind_server.lsp.notes_text import describe_routes_notes, describe_subject_notes
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.styles import style_of
from unwind_server.lsp.subject_text import describe_subject
from unwind_server.lsp.view import View

_MOST_ROUTES = 12
# The analysis thread takes a glance within milliseconds, unless it is in one long step such as a parse.
_GLANCE_SECONDS = 0.05
_STILL_READING = "Payloads are still being read."


def register(server: UnwindServer) -> None:
    tracing = BackgroundTracing(server)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        uri, is_on = params.text_document.uri, server.settings.hover
        if is_on and server.scenarios and (own := await server.scenarios.covers.hover(uri, params.position)):
            return own
        if is_on and server.contracts and (own := await server.contracts.hover(uri, params.position)):
            return own
        if is_on and (doc := await server.doc_view(uri)):
            from unwind_server.lsp import tagged_docs

            return await tagged_docs.hover(server, doc, doc.offset(params.position))
        view = await server.prompt_view(uri, is_on=is_on)
        if view is None:
            return None
        offset, style = view.offset(params.position), style_of(server)
        if not view.is_intact(Span(view.path, offset, offset + 1)):
            return None
        routes, is_large = view.routes_at(offset), view.snapshot.is_large

        def write(catalog: Catalog) -> str | None:
            writer = Writer(view, style, catalog)
            if routes:
                return _describe(writer, routes, _details(writer, routes))
            subject = catalog.subject_at(view.path, offset, is_hurried=is_large)
            if subject is None:
                return None
            if subject.entity and not subject.column:
                if not is_large:
                    # Its readers and writers come from the graph, which may be half built.
                    catalog.details.require_turn()
                server.from_thread(lambda: tracing.start(view.snapshot))
            said = list(describe_subject_notes(writer, subject))
            title, gap, rest = describe_subject(writer, subject).partition("\n\n")
            return "\n\n".join([title, *said]) + gap + rest

        if not is_large:
            text = await server.consult(view.snapshot, write, Haste.URGENT)
        elif (text := await _glance(server, view, write)) is None and routes:
            text = _describe(Linker(view, style), routes, [[_STILL_READING]])
            server.in_background(_read_first(server, view, routes))
        return types.Hover(types.MarkupContent(style.kind, text)) if text else None


async def _glance(server: UnwindServer, view: View, write: Callable[[Catalog], str | None]) -> str | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_GLANCE_SECONDS):
            return await server.consult(view.snapshot, write, Haste.GLANCE)
    return None


async def _read_first(server: UnwindServer, view: View, routes: list[Route]) -> None:
    """Each contract is a question of its own, so that a change need not wait for all. An edit ends it."""
    asked = (
        server.consult(view.snapshot, partial(Catalog.contract, route=route), Haste.URGENT)
        for route in routes[:_MOST_ROUTES]
    )
    await asyncio.gather(*asked)


def _details(writer: Writer, routes: list[Route]) -> list[list[str]]:
    """Return each route's paragraphs."""
    told: list[list[str]] = []
    contracts = [writer.catalog.contract(route) for route in routes[:_MOST_ROUTES]]
    details, notes = [], describe_routes_notes(writer, routes[:_MOST_ROUTES])
    for said, contract in zip(notes, contracts, strict=True):
        access, *tables = writer.contract(contract)
        # A router that is mounted twice would repeat its tables.
        details.append([*said, access, *(() if tables in told else tables)])
        told.append(tables)
    return details


def _describe(writer: Linker, routes: list[Route], details: list[list[str]]) -> str:
    sections = [
        _section(writer, route, own or []) for route, own in zip_longest(routes[:_MOST_ROUTES], details)
    ]
    if rest := routes[_MOST_ROUTES:]:
        sections.append("Also " + ", ".join(writer.style.code(route.title) for route in rest))
    return writer.style.rule.join(sections)


def _section(writer: Linker, route: Route, contract: list[str]) -> str:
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
