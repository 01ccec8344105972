"""The list for review. It is worked out only for a client that asks, and gives way to typing."""

import posixpath
import time
from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from lsprotocol import types

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.review.decisions import Decided, decided
from unwind_analysis.review.nodes import route_name
from unwind_analysis.review.queue import Entry, Review
from unwind_analysis.saved.finding import find_saved
from unwind_analysis.saved.reading import SavedError
from unwind_analysis.storing import id_of
from unwind_analysis.text import Span
from unwind_server.lsp import uris
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.server import Root, UnwindServer

REVIEW = "unwind/review"
NODES_AT = "unwind/nodesAt"

# Contracts are worked out in slices of this length, between which other requests are answered.
_SLICE_SECONDS = 0.03
_MOST_NODES = 50


class NamedNode(TypedDict):
    title: str
    name: str


class Row(TypedDict):
    """`root` and `name` are what the commands take. `nodes` are those that a verdict from here can be on."""

    id: str
    kind: str
    title: str
    label: str
    detail: str
    root: str
    name: str
    nodes: list[NamedNode]
    location: NotRequired[types.Location]


def register(server: UnwindServer) -> None:
    @server.feature(REVIEW)
    async def review(params: Any) -> list[Row]:
        """The open items, and then what has been decided."""
        return [row for _, root in sorted(server.roots.items()) for row in await _rows(server, root)]

    @server.feature(NODES_AT)
    async def nodes_at(params: Any) -> list[NamedNode]:
        view = await server.view(params.uri)
        if view is None:
            return []
        offset = view.offset(params.position)
        subject = await server.consult(view.snapshot, lambda catalog: catalog.subject_at(view.path, offset))
        if subject and subject.entity:
            field = f".{subject.column.name}" if subject.column else ""
            return [NamedNode(title=subject.entity.name + field, name=id_of(subject.entity) + field)]
        return _nodes(view.routes_around(offset))


async def _rows(server: UnwindServer, root: Root) -> list[Row]:
    await server.settle([root])
    if (snapshot := root.snapshot) is None:
        return []
    try:
        entries, decisions = await _listed(server, snapshot) or ([], [])
    except SavedError as error:
        return [_row(server, snapshot, "fault", "", str(error), error.cause, "", error.span)]
    return [*_open_rows(server, snapshot, entries), *_decided_rows(server, snapshot, decisions)]


async def _listed(server: UnwindServer, snapshot: Snapshot) -> tuple[list[Entry], list[Decided]] | None:
    routes, position = snapshot.analysis.routing.routes, 0

    def work(catalog: Catalog) -> int:
        reached, deadline = position, time.monotonic() + _SLICE_SECONDS
        while reached < len(routes) and time.monotonic() < deadline:
            catalog.contract(routes[reached])
            reached += 1
        return reached

    def finish(catalog: Catalog) -> tuple[list[Entry], list[Decided]]:
        saved = find_saved(catalog.analysis)
        return Review(catalog, saved).entries(), list(decided(catalog, saved)) if saved else []

    while position < len(routes):
        if (reached := await server.consult(snapshot, work)) is None:
            return None
        position = reached
    return await server.consult(snapshot, finish)


def _open_rows(server: UnwindServer, snapshot: Snapshot, entries: list[Entry]) -> Iterator[Row]:
    for entry in entries:
        item = entry.item
        if server.view_in(snapshot, item.span.path):
            title = f"{item.title}{item.reach}: {entry.message}"
            detail = f"{item.confidence} · {posixpath.basename(snapshot.analysis.where(item.span))}"
            row = _row(server, snapshot, item.kind, entry.id, title, item.title, detail, item.span)
            row["nodes"] = _nodes(list(item.routes[:_MOST_NODES]))
            yield row


def _decided_rows(server: UnwindServer, snapshot: Snapshot, decisions: list[Decided]) -> Iterator[Row]:
    for one in decisions:
        title = f"{one.title}: {one.decision}. {one.reason}"
        yield _row(server, snapshot, "decided", one.id, title, one.title, one.decision, one.span)


def _row(
    server: UnwindServer,
    snapshot: Snapshot,
    kind: str,
    name: str,
    title: str,
    label: str,
    detail: str,
    span: Span | None,
) -> Row:
    root = uris.to_uri(snapshot.root)
    row = Row(
        id=f"{root} {kind} {name} {label}",
        kind=kind,
        title=title,
        label=label,
        detail=detail,
        root=root,
        name=name,
        nodes=[],
    )
    if span and (view := server.view_in(snapshot, span.path)):
        row["location"] = view.location(span)
    return row


def _nodes(routes: list[Route]) -> list[NamedNode]:
    titles = {route_name(one): one.title for one in routes}
    return [NamedNode(title=title, name=name) for name, title in titles.items()]
