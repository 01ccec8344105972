"""Scenarios in the editor.

In pauses of typing, a thread of its own makes a *board* for each project: its scenarios, the routes that they
exercise, and their last verdicts. Lenses and diagnostics are read off the boards, so they never wait for it.
"""

from collections.abc import Awaitable, Callable

from unwind_server.lsp.scenarios.boards import Boards
from unwind_server.lsp.scenarios.covers import Covers
from unwind_server.lsp.scenarios.lenses import Lenses, source_of
from unwind_server.lsp.scenarios.runs import Runs
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.sources import Source


class Scenarios:
    def __init__(self, server: UnwindServer, update: Callable[[], Awaitable[None]]) -> None:
        self._server = server
        self.boards = Boards(server, update)
        self.runs = Runs(server, self.boards, update)
        self.lenses = Lenses(server, self.boards, self.runs)
        self.covers = Covers(server, self.boards)

    def sources(self, uri: str, ids: list[str]) -> list[Source]:
        board = self.boards.of_uri(uri)
        return [source_of(self._server, board, one) for one in board.chosen(ids)] if board else []
