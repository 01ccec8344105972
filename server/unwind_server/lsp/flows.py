"""Show the flow of the route or the function at a place.

Unwind's own clients draw an outline and a diagram. Any other editor is shown a Markdown file.
"""

import asyncio
import posixpath
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from lsprotocol import types

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.narration.choosing import flow_of
from unwind_analysis.narration.outline import Line, outline_of, summary_of
from unwind_analysis.narration.phrases import Phrase
from unwind_analysis.narration.prose import flow_markdown
from unwind_analysis.narration.sequence import flow_diagram
from unwind_analysis.placing import id_of_function
from unwind_analysis.project import Project
from unwind_analysis.shapes.steps import Function
from unwind_analysis.text import Span
from unwind_analysis.workspace.writing import write_whole
from unwind_model.ids import endpoint_id
from unwind_server.lsp import uris
from unwind_server.lsp.provenance import choose, show_location
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

FLOW = "unwind/flow"
FLOWS_AT = "unwind/flowsAt"
OPEN_FLOW = "unwind.openFlow"
_LONGEST_FILE_NAME = 80


class Start(TypedDict):
    """It holds no position, so a client can ask for the same flow after an edit.

    `service` is empty unless it tells two starts apart.
    """

    root: str
    id: str
    title: str
    service: str


class Row(TypedDict):
    level: int
    ordinal: int
    kind: str
    phrase: Phrase
    place: str
    location: types.Location | None


class ShownFlow(TypedDict):
    title: str
    summary: list[Phrase]
    steps: list[Row]
    provenance: list[Row]
    diagram: str


def register(server: UnwindServer) -> None:
    scratch: list[tempfile.TemporaryDirectory[str]] = []

    async def starts_at(uri: str, position: Any) -> list[Start]:
        view = await server.view(uri)
        return (
            view and await server.consult(view.snapshot, partial(_starts, view, view.offset(position)))
        ) or []

    @server.feature(FLOWS_AT)
    async def flows_at(params: Any) -> list[Start]:
        return await starts_at(params.uri, params.position)

    @server.feature(FLOW)
    async def flow(params: Any) -> ShownFlow | None:
        return await asyncio.wrap_future(
            server.engine.ask(params.root, partial(_shown, server, params.root, params.id))
        )

    @server.command(OPEN_FLOW)
    async def open_flow(uri: str, position: types.Position) -> str | None:
        """Return the Markdown that was shown."""
        starts = {f"{one['title']}  {one['service']}".strip(): one for one in await starts_at(uri, position)}
        if not starts:
            server.tell("There is no route or function here.", types.MessageType.Info)
            return None
        start = starts.get(await choose(server, "Which route's flow?", list(starts)))
        if start is None:
            return None
        text = await asyncio.wrap_future(server.engine.ask(start["root"], partial(_markdown, server, start)))
        if text is None:
            return None
        if not scratch:
            scratch.append(tempfile.TemporaryDirectory(prefix="unwind-flows-", ignore_cleanup_errors=True))
            server.when_ending.append(scratch[0].cleanup)
        name = re.sub(r"[^A-Za-z0-9]+", "-", start["title"]).strip("-")[:_LONGEST_FILE_NAME]
        path, top = Path(scratch[0].name, f"flow-{name}.md"), types.Position(0, 0)
        try:
            write_whole(path, text)
        except ValueError as error:
            server.tell(f"{path} {error}")
        else:
            await show_location(server, types.Location(path.as_uri(), types.Range(top, top)))
        return text


def flow_command(view: View, title: str, offset: int) -> types.Command:
    position = view.range(Span(view.path, offset, offset)).start
    return types.Command(title=title, command=OPEN_FLOW, arguments=[view.uri(view.path), position])


def id_of_route(route: Route) -> str:
    return endpoint_id(route.file, route.method, route.path, route.service)


def _starts(view: View, offset: int, catalog: Catalog) -> list[Start]:
    """Within a handler, the flow is its route's: that has the guards, and knows the request."""
    routes, root = view.routes_around(offset), view.snapshot.root
    function = None if routes else catalog.graph.function_at(view.path, offset)
    if function:
        routes = [r for r in view.analysis.routing.routes if r.linked.route.handler.definition == function.at]
    if function and not routes:
        return [Start(root=root, id=id_of_function(function), title=function.name, service="")]
    is_shared = len({one.title for one in routes}) < len({id_of_route(one) for one in routes})
    return [
        Start(root=root, id=identity, title=one.title, service=one.service * is_shared)
        for identity, one in {id_of_route(one): one for one in routes}.items()
    ]


def _find(catalog: Catalog, identity: str) -> Route | Function | None:
    if identity.startswith("endpoint:"):
        return next((one for one in catalog.analysis.routing.routes if id_of_route(one) == identity), None)
    return next(iter(catalog.graph.find(identity)), None)


def _markdown(server: UnwindServer, start: Start, project: Project, catalog: Catalog) -> str | None:
    if (found := _find(catalog, start["id"])) is None:
        return None
    flow = flow_of(catalog, found, server.settings.flow_depth)
    text = flow_markdown(flow, uri_of=lambda file: uris.to_uri(posixpath.join(start["root"], file)))
    return f"{text}\n```mermaid\n{flow_diagram(flow).source}```\n"


def _shown(
    server: UnwindServer, root: str, identity: str, project: Project, catalog: Catalog
) -> ShownFlow | None:
    if (start := _find(catalog, identity)) is None:
        return None
    analysis, flow = catalog.analysis, flow_of(catalog, start, server.settings.flow_depth)

    def row(level: int, ordinal: int, kind: str, phrase: Phrase, span: Span | None) -> Row:
        location = span and types.Location(
            server.uri_of(posixpath.join(root, span.path)),
            server.positions.range(analysis.texts[span.path], span),
        )
        place = analysis.where(span) if span else ""
        return Row(level=level, ordinal=ordinal, kind=kind, phrase=phrase, place=place, location=location)

    sources = start.steps if isinstance(start, Route) and server.settings.provenance else ()
    return ShownFlow(
        title=flow.title,
        summary=summary_of(flow),
        steps=[
            row(one.level, one.ordinal, one.step.kind, one.phrase, _span(analysis, one))
            for one in outline_of(flow)
        ],
        provenance=[
            row(0, ordinal, role, (f"{role} ", detail) if detail else (role,), span)
            for ordinal, (role, span, detail) in enumerate(sources, 1)
        ],
        diagram=flow_diagram(flow, is_numbered=True).source,
    )


def _span(analysis: Analysis, line: Line) -> Span | None:
    file, number = line.step.file, line.step.line
    if not (file and number and (text := analysis.texts.get(file))):
        return None
    start = text.line_start(number - 1)
    written = text.data[start : text.line_end(number - 1)]
    start += len(written) - len(written.lstrip())
    return Span(file, start, start)
