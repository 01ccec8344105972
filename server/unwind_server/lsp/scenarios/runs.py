"""Run scenarios on request. A run has a thread of its own, and writes nothing but its verdicts."""

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from lsprotocol import types

from unwind_analysis.markdown import one_line
from unwind_model.wording import counted
from unwind_play.parity.expecting import fixes_in, rebuild_scripts
from unwind_play.parity.http_driver import DriverError
from unwind_play.parity.running import Access, Result, run_scripts
from unwind_play.parity.scope import Scope
from unwind_play.parity.scripts import Script
from unwind_play.parity.setting import setting_of
from unwind_play.parity.verdicts import store_verdicts
from unwind_play.scenarios.checking import INVALID
from unwind_play.scenarios.files import Entry, ScenarioError
from unwind_server.lsp.progress import cancellable_progress
from unwind_server.lsp.scenarios.addresses import Addresses
from unwind_server.lsp.scenarios.board import Board
from unwind_server.lsp.scenarios.boards import Boards
from unwind_server.lsp.scenarios.wording import tally
from unwind_server.lsp.server import UnwindServer

_LONGEST_REASON = 400
_OPTIONS = {"--sandbox": "a sandbox", "--database": "a database, which the setting scenarioServices names"}


@dataclass
class _Run:
    """The runner's thread adds to `results`."""

    board: Board
    entries: list[Entry]
    show: Callable[[str], None] = lambda _: None
    results: list[Result] = field(default_factory=list)
    task: asyncio.Task[None] | None = None

    @cached_property
    def ids(self) -> set[str]:
        return {one.scenario.id for one in self.entries}


class Runs:
    def __init__(self, server: UnwindServer, boards: Boards, update: Callable[[], Awaitable[None]]) -> None:
        self._server, self._boards, self._update = server, boards, update
        self.addresses = Addresses(server)
        self._running: dict[Path, _Run] = {}

    def is_running(self, board: Board, ids: list[str]) -> bool:
        run = self._running.get(board.home.folder)
        return run is not None and not run.ids.isdisjoint(ids)

    def cancel(self, uri: str) -> bool:
        board = self._boards.of_uri(uri)
        run = self._running.get(board.home.folder) if board else None
        return bool(run and run.task and run.task.cancel())

    async def run(self, uri: str, ids: list[str]) -> dict[str, str]:
        try:
            run = self._prepared(uri, ids)
            await self._supervise(run)
        except (ScenarioError, DriverError) as error:
            self._tell(f"The scenarios could not be run: {error}", types.MessageType.Error)
            return {}
        return {one.entry.scenario.id: one.verdict for one in run.results}

    def _prepared(self, uri: str, ids: list[str]) -> _Run:
        boards = self._boards
        board = boards.of_uri(uri) or (boards.all[0] if len(boards.all) == 1 and not uri else None)
        if board is None:
            raise ScenarioError("open a file of the project that has them")
        if board.home.folder in self._running:
            raise ScenarioError("another run of this project has not ended")
        # As on the command line: a file that is passed over could hide a failure.
        for cause in (*board.checked.unread, *_faults(board)):
            raise ScenarioError(cause)
        if not (entries := board.chosen(ids)):
            raise ScenarioError(f"{board.home.scenarios} has {f'no {ids[0]}' if ids else 'none'}")
        return _Run(board, entries)

    async def _supervise(self, run: _Run) -> None:
        task = run.task = asyncio.ensure_future(self._run_by_service(run))
        self._running[run.board.home.folder] = run
        self._boards.announce()
        try:
            async with cancellable_progress(self._server, "running scenarios", task.cancel) as run.show:
                await asyncio.wait([task])
        finally:
            task.cancel()
            del self._running[run.board.home.folder]
            await self._update()
            self._boards.announce()
        if task.cancelled():
            done = f"{len(run.results)} of {counted(len(run.entries), 'scenario')}"
            self._tell(f"The run was cancelled after {done}", types.MessageType.Info)
        else:
            task.result()
            self._sum_up(run)

    async def _run_by_service(self, run: _Run) -> None:
        board, groups = run.board, defaultdict[str | None, list[Entry]](list)
        for entry in run.entries:
            groups[board.handlers.service_of(entry.scenario)].append(entry)
        for service, entries in groups.items():
            if service not in board.handlers.scopes:
                raise ScenarioError(
                    f"{entries[0].scenario.id} covers no endpoint, so its service is not known"
                )
        for service, entries in groups.items():
            access = await self.addresses.of(board.home.folder, service)
            if access is None:
                return
            start = len(run.results)
            try:
                work = asyncio.run_coroutine_threadsafe(self._play(run, service, entries, access), self._loop)
                await asyncio.wrap_future(work)
            finally:
                own, suite = run.results[start:], board.checked.suite
                await asyncio.to_thread(store_verdicts, own, suite, board.handlers, access.base_url)
            if any(one.verdict == "error" or "--sandbox" in one.reason for one in own):
                self.addresses.forget(board.home.folder, service)

    async def _play(self, run: _Run, service: str | None, entries: list[Entry], access: Access) -> None:
        def report() -> None:
            message = f"{len(run.results)} of {len(run.entries)} on {access.base_url}"
            self._server.from_thread(lambda: run.show(message))

        report()
        async for one in run_scripts(list(_scripts(run.board, service, entries)), access):
            run.results.append(one)
            report()

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """Comparing a large answer would hold up the server's own loop."""
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="scenarios", daemon=True).start()
        return loop

    def _sum_up(self, run: _Run) -> None:
        if not run.results:
            return
        verdicts = Counter(one.verdict.replace("-", " ") for one in run.results)
        said = [f"{counted(len(run.results), 'scenario')}: {tally(verdicts)}"]
        odd = (one for verdict in ("error", "not-runnable") for one in run.results if one.verdict == verdict)
        if first := next(odd, None):
            reason = first.reason
            for option, words in _OPTIONS.items():
                reason = reason.replace(option, words)
            said.append(f"{first.entry.scenario.id}: {reason[:_LONGEST_REASON]}")
        if any(map(partial(self._is_unsaved, run.board), run.entries)):
            said.append("A handler has unsaved changes, which the service cannot have")
        kinds = types.MessageType
        kind = (
            kinds.Error if verdicts["error"] else kinds.Warning if verdicts["failed"] or first else kinds.Info
        )
        self._tell(". ".join(said), kind)

    def _is_unsaved(self, board: Board, entry: Entry) -> bool:
        routes = filter(None, map(board.handlers.routes.get, board.handlers.subjects_of(entry.scenario)))
        paths = (board.full_path((one.handler.definition or one.registration.call).path) for one in routes)
        return any(one.is_edited for one in map(self._server.documents.get, paths) if one)

    def _tell(self, message: str, kind: types.MessageType) -> None:
        self._server.tell(one_line(message) + "." * (not message.endswith(("?", "."))), kind)


def _faults(board: Board) -> Iterator[str]:
    for one in board.checked.diagnostics:
        if one.code == INVALID:
            line = board.text_of(one.span.path).line_of(one.span.start) + 1
            yield f"{one.span.path}:{line}: {one.message}"


def _scripts(board: Board, service: str | None, entries: list[Entry]) -> Iterator[Script | Result]:
    """The legacy service is held to its own goldens, so no mapping and no verdict of the Spec applies."""
    home, suite = board.home, replace(board.checked.suite, entries=entries)
    if home.is_target:
        yield from replace(setting_of(home.folder, service=service), suite=suite).scripts()
        return
    scope = board.handlers.scopes[service]
    for one in rebuild_scripts(suite, Scope(), None):
        if isinstance(one, Script) and any(
            fixes_in(call, one, scope) for call in one.calls if call.step is not None
        ):
            yield Result(one.entry, "left-out", "it expects what the rebuild is to correct")
        else:
            yield one
