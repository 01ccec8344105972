"""The lenses on an endpoint that has scenarios, and on each scenario in its file."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Iterator

from lsprotocol import types

from unwind_analysis.markdown import one_line
from unwind_model.wording import counted
from unwind_play.parity.scripts import NotRunnableError, script_of
from unwind_play.scenarios.files import Entry
from unwind_server.lsp import uris
from unwind_server.lsp.scenario_commands import CANCEL_SCENARIOS, GO_TO_SCENARIOS, RUN_SCENARIOS
from unwind_server.lsp.scenarios.board import Board, key_of
from unwind_server.lsp.scenarios.boards import Boards
from unwind_server.lsp.scenarios.runs import Runs
from unwind_server.lsp.scenarios.wording import tally, verdict_of
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.sources import Source, source_in
from unwind_server.lsp.view import View


class Lenses:
    def __init__(self, server: UnwindServer, boards: Boards, runs: Runs) -> None:
        self._server, self._boards, self._runs = server, boards, runs

    def on_routes(self, view: View) -> Iterator[types.CodeLens]:
        for board in self._boards.all:
            for routes in view.registrations() if board.snapshot.root == view.snapshot.root else ():
                if ids := list({key: 0 for one in routes for key in board.by_route.get(key_of(one), ())}):
                    place, uri = view.range(routes[0].registration.name), uris.to_uri(board.folder)
                    yield types.CodeLens(place, self._command(board, ids, counted(len(ids), "scenario")))
                    title = f"Go to scenario{'s' * (len(ids) > 1)}"
                    yield types.CodeLens(place, types.Command(title, GO_TO_SCENARIOS, arguments=[uri, ids]))

    async def on_scenarios(self, uri: str) -> list[types.CodeLens]:
        """A file that serves a legacy project and its target has a lens for each."""
        found, owners = [], list(self._boards.opened(uri))
        for opened in owners:
            board, entries = opened.board, (await self._boards.parsed(opened)).entries
            project = f" in {posixpath.basename(board.folder)}" * (len(owners) > 1 or board.home.is_target)
            obstacles = await asyncio.to_thread(_obstacles, board, entries)
            for entry, obstacle in zip(entries, obstacles, strict=True):
                place = self._server.positions.range(opened.text, entry.span("id"))
                if not obstacle:
                    command = self._command(board, [entry.scenario.id], f"scenario{project}")
                    found.append(types.CodeLens(place, command))
                elif opened is owners[0]:
                    found.append(
                        types.CodeLens(place, types.Command(_plain(f"Not runnable: {obstacle}"), ""))
                    )
        return found

    def _command(self, board: Board, ids: list[str], name: str) -> types.Command:
        """Not every editor's display of progress can cancel, so the lens of what is running offers that."""
        uri = uris.to_uri(board.folder)
        if self._runs.is_running(board, ids):
            return types.Command("Cancel this run", CANCEL_SCENARIOS, arguments=[uri])
        verdicts = Counter(verdict_of(board.standings.get(one)) for one in ids)
        said = f": {tally(verdicts)}" if any(one in board.standings for one in ids) else ""
        return types.Command(_plain(f"Run {name}{said}"), RUN_SCENARIOS, arguments=[uri, ids])


def source_of(server: UnwindServer, board: Board, entry: Entry) -> Source:
    span, key = entry.span("id"), entry.scenario.id
    label = one_line(f"{key}: {verdict_of(board.standings.get(key))}")
    short = span._replace(path=posixpath.basename(span.path))
    return source_in(label, entry.tree.text, short, board.location(server, span))


def _obstacles(board: Board, entries: list[Entry]) -> list[str]:
    found = []
    for entry in entries:
        try:
            script_of(entry, board.checked.suite.settings)
            found.append("")
        except NotRunnableError as error:
            found.append(str(error))
    return found


def _plain(title: str) -> str:
    """VS Code turns `$(name)` in a lens into an icon."""
    return one_line(title).replace("$(", "$ (")
