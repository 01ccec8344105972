"""Holes as regions of a document: to fold, to tint, and to step through."""

import posixpath
from typing import Any, TypedDict

from lsprotocol import types

from unwind_server.lsp import uris
from unwind_server.lsp.server import UnwindServer

HOLES_IN = "unwind/holesIn"
NEXT_HOLE = "unwind/nextHole"


class Region(TypedDict):
    range: types.Range
    filled: bool


def register(server: UnwindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
    async def folding_ranges(params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
        view = await server.view(params.text_document.uri, is_on=server.settings.folding)
        ranges = [view.range(hole.whole) for hole in view.holes] if view else []
        kind = types.FoldingRangeKind.Region
        # An empty list would switch off VS Code's folding by indentation.
        return [types.FoldingRange(one.start.line, one.end.line, kind=kind) for one in ranges] or None

    @server.feature(HOLES_IN)
    async def holes_in(params: Any) -> list[Region]:
        view = await server.view(params.uri)
        return [Region(range=view.range(h.whole), filled=h.is_filled) for h in view.holes] if view else []

    @server.feature(NEXT_HOLE)
    async def next_hole(params: Any) -> types.Location | None:
        """Return the first unfilled hole after the line, going through the files and round to the start."""
        await server.settle(list(server.roots.values()))
        unfilled = {
            (posixpath.join(root.path, path), location.range.start.line): location
            for root in server.roots.values()
            if root.snapshot
            for path in root.snapshot.holes
            if (view := server.view_in(root.snapshot, path))
            for location in (view.location(hole.marker) for hole in view.holes if not hole.is_filled)
        }
        here = (uris.to_path(params.uri) or "", params.line)
        first = min(unfilled, key=lambda place: (place <= here, place), default=None)
        return unfilled[first] if first else None
