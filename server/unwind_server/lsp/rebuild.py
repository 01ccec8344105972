"""A target in the editor: a lens on each node, and the way back to the Spec and the legacy code."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types

from unwind_analysis.text import Span, Text, difference_of
from unwind_play.verifying.origins import origins_of
from unwind_play.verifying.report import Rating
from unwind_play.verifying.workspace import Verification
from unwind_server.lsp.held_drift import moved_by
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.sources import Source, source_in
from unwind_server.lsp.view import View

GO_TO_SPEC = "unwind.goToSpec"
NODE_AT = "unwind/nodeAt"


class Node(NamedTuple):
    """`lines` are those of its name and of its marker, as the file is now."""

    verification: Verification
    rating: Rating
    span: Span | None
    lines: set[int]


def register(server: UnwindServer) -> None:
    shown: list[object] = []

    @server.feature(NODE_AT)
    async def node_at(params: Any) -> dict[str, Any]:
        view = await server.view(params.uri)
        title, sources = await node_origins(server, view, view.offset(params.position)) if view else ("", [])
        return {"title": title, "provenance": sources}

    def refresh_lenses() -> None:
        """Positions are left out: the editor asks again by itself for the document that was edited."""
        reports = (one.report for root in server.roots.values() for one in root.verifications)
        titles: list[object] = [(one.id, _title(one)) for own in reports if own for one in own.distinct]
        if titles != shown:
            server.refresh_lenses()
        shown[:] = titles

    server.when_audited.append(refresh_lenses)


def node_lenses(server: UnwindServer, view: View) -> Iterator[types.CodeLens]:
    for node in _nodes_in(server, view):
        if node.span:
            place = view.range(node.span)
            arguments = [view.uri(view.path), place.start]
            yield types.CodeLens(
                place, types.Command(_title(node.rating), command=GO_TO_SPEC, arguments=arguments)
            )


async def node_origins(server: UnwindServer, view: View, offset: int) -> tuple[str, list[Source]]:
    """Return the title and the sources of the node that is named or marked on the offset's line."""
    root = server.roots.get(view.snapshot.root)
    if root and view.snapshot.has_targets:
        await root.is_audited.wait()
    line = view.text.line_of(offset)
    node = next((one for one in _nodes_in(server, view) if line in one.lines), None)
    if node is None or node.verification.goal is None:
        return "", []
    target = Path(view.snapshot.root, node.verification.folder).resolve()
    origins = await asyncio.to_thread(origins_of, node.verification.goal.saved, target, node.rating.id)
    return node.rating.title, [
        source_in(
            label,
            text,
            span._replace(path=_short(file, target)),
            types.Location(server.uri_of(file.as_posix()), view.positions.range(text, span)),
        )
        for label, file, text, span in origins
    ]


def _nodes_in(server: UnwindServer, view: View) -> Iterator[Node]:
    """Until the next verification ends, the last one's nodes move with the text."""
    root = server.roots.get(view.snapshot.root)
    before: Text | None = root.verified_texts.get(view.path) if root else None
    if root is None or before is None:
        return
    change = difference_of(view.path, before, view.text)
    for verification in root.verifications:
        for rating in verification.report.distinct if verification.report else ():
            span, marker = (
                moved_by(change, one) if one and one.path == view.path else None
                for one in (rating.span, rating.marker)
            )
            if lines := {view.text.line_of(one.start) for one in (span, marker) if one}:
                yield Node(verification, rating, span, lines)


def _title(rating: Rating) -> str:
    counts = {"different": (len(rating.differences), "difference"), "claimed": (len(rating.holes), "hole")}
    if rating.state not in counts:
        return rating.state + " as far as it was read" * bool(rating.unread)
    count, noun = counts[rating.state]
    return f"{rating.state}: {count} {noun}{'s' * (count > 1)}"


def _short(file: Path, target: Path) -> str:
    return Path(os.path.relpath(file, target) if file.drive == target.drive else file).as_posix()
