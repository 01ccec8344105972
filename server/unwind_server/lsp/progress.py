"""Show progress while a root is indexed for the first time, and of long work that the user asked for."""

import asyncio
import posixpath
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from uuid import uuid4

from lsprotocol import types

from unwind_server.lsp.server import Root, UnwindServer


class IndexingProgress:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        # The messages waiting to be shown for each root. None ends the display.
        self._messages: dict[str, asyncio.Queue[str | None]] = {}
        self._tokens = count(1)

    def report(self, root: Root, message: str) -> None:
        if root.snapshot is not None or not self._server.supports("window.work_done_progress"):
            return
        if root.path not in self._messages:
            self._messages[root.path] = asyncio.Queue()
            self._server.in_background(self._show(root, self._messages[root.path]))
        self._messages[root.path].put_nowait(message)

    def finish(self) -> None:
        for path in list(self._messages):
            root = self._server.roots.get(path)
            if root is None or root.is_current.is_set():
                self._messages.pop(path).put_nowait(None)

    async def _show(self, root: Root, messages: asyncio.Queue[str | None]) -> None:
        progress, token = self._server.work_done_progress, f"unwind-indexing-{next(self._tokens)}"
        await progress.create_async(token)
        progress.begin(token, types.WorkDoneProgressBegin(title=f"Unwind: {posixpath.basename(root.path)}"))
        while (message := await messages.get()) is not None:
            progress.report(token, types.WorkDoneProgressReport(message=message))
        routes = len(root.snapshot.analysis.routing.routes) if root.snapshot else 0
        progress.end(token, types.WorkDoneProgressEnd(message=f"{routes} routes"))


@asynccontextmanager
async def cancellable_progress(
    server: UnwindServer, activity: str, cancel: Callable[[], object]
) -> AsyncIterator[Callable[[str], None]]:
    if not server.supports("window.work_done_progress"):
        yield lambda _: None
        return
    progress, token = server.work_done_progress, f"unwind-{uuid4()}"

    def show(message: str) -> None:
        if token in progress.tokens:
            progress.report(token, types.WorkDoneProgressReport(message=message, cancellable=True))

    await progress.create_async(token)
    progress.begin(token, types.WorkDoneProgressBegin(title=f"Unwind: {activity}", cancellable=True))
    progress.tokens[token].add_done_callback(lambda _: cancel())
    try:
        yield show
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
