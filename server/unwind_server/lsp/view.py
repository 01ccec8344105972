"""One file of one snapshot, as a feature sees it."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types

from unwind_analysis.analysis import Analysis
from unwind_analysis.facts import Route
from unwind_analysis.text import Edit, Span, Text, difference_of
from unwind_play.holes import Hole
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.held_drift import moved_by
from unwind_server.lsp.positions import Positions


@dataclass(frozen=True)
class View:
    snapshot: Snapshot
    path: str
    positions: Positions
    spell_uri: Callable[[str], str]

    @property
    def analysis(self) -> Analysis:
        return self.snapshot.analysis

    @property
    def text(self) -> Text:
        return self.analysis.texts[self.path]

    @property
    def holes(self) -> list[Hole]:
        found = self.snapshot.holes.get(self.path)
        return found.holes if found else []

    def registrations(self) -> list[list[Route]]:
        """Return this file's routes, grouped by the call that registers them, from the top down."""
        groups: dict[Span, list[Route]] = {}
        for route in self.analysis.routes_by_file.get(self.path, []):
            groups.setdefault(route.registration.name, []).append(route)
        return [groups[name] for name in sorted(groups) if self.is_intact(name)]

    def routes_at(self, offset: int) -> list[Route]:
        """Return the routes whose registration, path or handler's name is at the offset."""
        return [
            route
            for route in self.analysis.routes_touching(self.path)
            if any(span.path == self.path and span.touches(offset) for span in _spans_of(route))
        ]

    def routes_around(self, offset: int) -> list[Route]:
        """Be lenient, for a command: also take a route on the line, its operation, or a call around it."""
        line = self.text.line_of(offset)
        start, end = self.text.line_start(line), self.text.line_end(line)

        def is_on_line(span: Span) -> bool:
            return span.path == self.path and span.start <= end and start <= span.end

        routes, matches = self.analysis.routes_touching(self.path), self.analysis.drift.matches
        return (
            self.routes_at(offset)
            or [route for route in routes if any(map(is_on_line, _spans_of(route)))]
            or [route for route in routes if is_on_line(route.registration.own_part)]
            or [route for route, one in matches if is_on_line(one.whole) or is_on_line(one.path_span)]
        )

    def is_intact(self, span: Span) -> bool:
        """Say whether the editor still has what stands there."""
        return True

    def offset(self, position: types.Position) -> int:
        return self.positions.offset(self.text, position)

    def range(self, span: Span) -> types.Range:
        return self.positions.range(self.analysis.texts.get(span.path) or Text(b""), span)

    def uri(self, path: str) -> str:
        return self.spell_uri(posixpath.join(self.snapshot.root, path))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.path), self.range(span))

    def workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        created = {}
        for span, text in edits:
            uri = self.uri(span.path)
            changes.setdefault(uri, []).append(types.TextEdit(self.range(span), text))
            if span.path not in self.analysis.texts:
                # Without this option, Neovim empties a file that is there but that Unwind skips.
                created[uri] = types.CreateFile(uri, options=types.CreateFileOptions(ignore_if_exists=True))
        if not created:
            # Every client takes plain `changes`, but they cannot create a file.
            return types.WorkspaceEdit(changes={**changes})
        edited = (
            types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri), [*own])
            for uri, own in changes.items()
        )
        return types.WorkspaceEdit(document_changes=[*created.values(), *edited])


@dataclass(frozen=True)
class LaggingView(View):
    """The file has been edited since the snapshot. Offsets are the snapshot's, and positions the buffer's."""

    buffer: Text

    def is_intact(self, span: Span) -> bool:
        return moved_by(self._change, span) is not None

    def offset(self, position: types.Position) -> int:
        offset, old = self.positions.offset(self.buffer, position), self._change.span
        return offset if offset <= old.start else max(offset - self._growth, old.start)

    def range(self, span: Span) -> types.Range:
        if span.path != self.path:
            return super().range(span)
        start = self._change.span.start
        moved = moved_by(self._change, span) or Span(self.path, start, start)
        return self.positions.range(self.buffer, moved)

    @cached_property
    def _change(self) -> Edit:
        return difference_of(self.path, self.text, self.buffer)

    @property
    def _growth(self) -> int:
        return len(self.buffer.data) - len(self.text.data)


def _spans_of(route: Route) -> list[Span]:
    definition, mention = route.handler.definition, route.handler.mention
    if definition and mention and mention.path == definition.path and mention.touches(definition.start):
        # The function is written in place, so the mention would cover its whole body.
        mention = None
    spans = (route.registration.head, route.registration.path, definition, mention)
    return [span for span in spans if span and span.end > span.start]
