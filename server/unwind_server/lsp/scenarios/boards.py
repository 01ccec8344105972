"""Keep the boards up to date, and show their diagnostics."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Text
from unwind_play.parity.verdicts import verdicts_file
from unwind_play.scenario_homes import Home
from unwind_play.scenarios.checking import Checker, Parsed, stamp_of
from unwind_play.scenarios.files import is_read
from unwind_server.lsp import uris
from unwind_server.lsp.diagnostics import placed
from unwind_server.lsp.held_drift import identity
from unwind_server.lsp.scenarios.board import Board, board_of
from unwind_server.lsp.server import Root, UnwindServer

_POLL_SECONDS = 1
# Looking for changes takes at most this share of a core.
_POLL_SHARE = 0.01

_log = logging.getLogger(__name__)


class OpenFile(NamedTuple):
    """A file of a board's scenario folder, as the editor has it now. `path` is what the board calls it."""

    board: Board
    path: str
    file: Path
    text: Text


class Boards:
    def __init__(self, server: UnwindServer, update: Callable[[], Awaitable[None]]) -> None:
        self._server = server
        self.all: list[Board] = []
        self._checkers: dict[tuple[str, Home], Checker] = {}
        self._shown: object = None
        self._sent: dict[str, list[types.Diagnostic]] = {}
        server.in_background(self._poll(update))

    def of_uri(self, uri: str) -> Board | None:
        """Return the board of the innermost project around a file, or else one that has it as a scenario."""
        path = uris.to_path(uri) or ""
        around = [one for one in self.all if uris.below(one.folder, f"{path}/") is not None]
        others = (one.board for one in self.opened(uri))
        return max(around, key=lambda one: len(one.folder)) if around else next(others, None)

    def opened(self, uri: str) -> Iterator[OpenFile]:
        path = uris.to_path(uri) or ""
        document = self._server.documents.get(path)
        for board in self.all if path.lower().endswith((".yaml", ".yml")) else ():
            analysis, relative = board.snapshot.analysis, uris.below(board.snapshot.root, path)
            file, folder = analysis.root / relative if relative else Path(path), board.home.scenarios
            if document and file.is_relative_to(folder) and is_read(file.relative_to(folder)):
                own = relative if relative and relative in analysis.texts else file.as_posix()
                yield OpenFile(board, own, file, document.text)

    async def parsed(self, opened: OpenFile) -> Parsed:
        board = opened.board
        checker = self._checkers.get((board.snapshot.root, board.home)) or Checker(board.home)
        return await asyncio.to_thread(checker.parsed, opened.path, opened.text, opened.file)

    async def update(self, homes: Mapping[str, list[Home]]) -> None:
        """An edit ends it, and schedules another."""
        server, known = self._server, self._checkers
        keys = [(path, home) for path, own in homes.items() for home in own]
        self._checkers = {key: known.get(key) or Checker(key[1]) for key in keys}
        buffers = {Path(path): one.text for path, one in server.documents.items()}
        work = [
            (server.roots[path], one) for (path, _), one in self._checkers.items() if path in server.roots
        ]
        try:
            with suppress(CancelledError):
                self.all = await asyncio.to_thread(lambda: [_board(*one, buffers) for one in work])
                self._show()
        except Exception as error:
            _log.error("Reading the scenarios failed", exc_info=error)

    def announce(self) -> None:
        """Unwind's own clients ask for lenses after a summary, if they cannot be told to."""
        self._server.refresh_lenses()
        for hook in self._server.when_audited:
            hook()

    def _show(self) -> None:
        server = self._server
        for path, root in server.roots.items():
            self._hand_over(root, [one for one in self.all if one.snapshot.root == path])
        self._send_outside()
        shown = [
            (one.home, one.by_route, one.standings, one.diagnostics, one.checked.suite.settings)
            for one in self.all
        ]
        if shown != self._shown:
            self._shown = shown
            self.announce()

    def _hand_over(self, root: Root, boards: list[Board]) -> None:
        """The publisher moves them with the text, apart from links to files that are not in the analysis."""
        found, root.far_links = [], {}
        for board in boards:
            analysis = board.snapshot.analysis
            for one in analysis.unsilenced(
                one for one in board.diagnostics if one.span.path in analysis.texts
            ):
                near = tuple(other for other in one.related if other.span.path in analysis.texts)
                found.append(replace(one, related=near))
                root.far_links[identity(one)] = self._links(board, one, beyond=analysis.texts)
        texts = boards[0].snapshot.analysis.texts if boards else {}
        root.of_scenarios.take(list(dict.fromkeys(found)), texts, None)

    def _send_outside(self) -> None:
        """A target's scenarios are seldom in its workspace, and get their diagnostics while they are open."""
        server, now = self._server, dict[str, list[types.Diagnostic]]()
        for path, document in server.documents.items() if server.settings.diagnostics else ():
            opened = next(self.opened(document.uri), None)
            if opened and not server.owner(path):
                board = opened.board
                now[document.uri] = [
                    placed(one, board.location(server, one.span).range, self._links(board, one, beyond={}))
                    for one in board.diagnostics
                    if one.span.path == opened.path
                ]
        for uri in self._sent.keys() | now.keys():
            if self._sent.get(uri, []) != now.get(uri, []):
                server.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, now.get(uri, []))
                )
        self._sent = now

    def _links(
        self, board: Board, diagnostic: Diagnostic, beyond: Mapping[str, Text]
    ) -> list[types.DiagnosticRelatedInformation]:
        return [
            types.DiagnosticRelatedInformation(board.location(self._server, span), said)
            for span, said in diagnostic.related
            if span.path not in beyond
        ]

    async def _poll(self, update: Callable[[], Awaitable[None]]) -> None:
        """No watcher reports a terminal's run, or a change to the scenarios of another folder."""
        known: object = None
        while True:
            boards = self.all if self._server.settings.watch_files else []
            stamps, seconds = await asyncio.to_thread(_stamps, boards)
            if boards and stamps != known:
                await update()
            known = stamps
            await asyncio.sleep(max(_POLL_SECONDS, seconds / _POLL_SHARE))


def _board(root: Root, checker: Checker, buffers: Mapping[Path, Text]) -> Board:
    snapshot = root.snapshot
    assert snapshot

    def give_way() -> None:
        if not root.is_current.is_set():
            raise CancelledError

    return board_of(snapshot, checker.check(snapshot.analysis, buffers, give_way))


def _stamps(boards: list[Board]) -> tuple[list[object], float]:
    """Also return the processor time that it took."""
    started = time.thread_time()
    files = [verdicts_file(one.home.folder) for one in boards]
    for board in boards:
        scenarios, analysis = board.home.scenarios, board.snapshot.analysis
        if not any(path in analysis.texts for path in board.checked.files):
            files += [board.home.spec, *sorted(scenarios.rglob("*"))]
    return [(one, stamp_of(one)) for one in files], time.thread_time() - started
