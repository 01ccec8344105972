"""One fill for an editor. It has a thread of its own, since it loads kits and SDKs and rescans a draft."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.text import Edit, Text
from unwind_play.filling.answers import hole_named
from unwind_play.filling.by_hand import order_by_hand
from unwind_play.filling.filler import Filler, Order
from unwind_play.filling.in_target import InTarget, target_around
from unwind_play.filling.log import DecisionLog
from unwind_play.filling.providers import find_provider
from unwind_play.fills import FillError
from unwind_play.targets.folder import TargetError
from unwind_play.targets.opening import open_target
from unwind_server.lsp import uris
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View
from unwind_server.threads import start_deep_thread

Result = TypeVar("Result")


class Done(NamedTuple):
    """`edits_in` takes the file's text as it is by then, and raises FillError if the hole has changed."""

    edits_in: Callable[[Text], list[Edit]]
    notes: list[str]


class FillJob:
    def __init__(self, server: UnwindServer, view: View, hole_id: str) -> None:
        self.show: Callable[[str], None] = lambda _: None
        self._server, self._view, self._hole_id = server, view, hole_id
        self._settings = server.settings

    async def run(self) -> Done:
        """It raises FillError."""
        view, server = self._view, self._server
        root, file = Path(view.snapshot.root), Path(posixpath.join(view.snapshot.root, view.path))
        hole = hole_named(self._hole_id, view.path, view.text)
        if target := target_around(file, root):
            below = ((uris.below(target.as_posix(), path), one) for path, one in server.documents.items())
            path = file.relative_to(target).as_posix()
            buffers = {own: one.text for own, one in below if own} | {path: view.text}
            return await _on_own_thread(partial(self._in_target, target, path, buffers))

        def order_if_unchanged(project: Project, catalog: Catalog) -> Order | None:
            text = catalog.analysis.texts.get(view.path)
            return order_by_hand(hole, catalog) if text and text.data == view.text.data else None

        order = await asyncio.wrap_future(server.engine.ask(view.snapshot.root, order_if_unchanged))
        if order is None:
            raise FillError("the file was edited just as the fill began")
        return await _on_own_thread(partial(_filled, self._filler(root), order))

    async def _in_target(self, folder: Path, path: str, buffers: dict[str, Text]) -> Done:
        self._report("Reading the Spec and the kit")
        try:
            target = InTarget(open_target(folder), Project(folder), self._report)
        except TargetError as error:
            raise FillError(str(error)) from error
        filler = self._filler(folder)
        filler.judge, filler.texts = target, buffers
        self._server.when_ending.append(target.close)
        try:
            order = target.order(hole_named(self._hole_id, path, buffers[path]), buffers[path])
            return (await _filled(filler, order))._replace(notes=target.notes)
        finally:
            target.close()
            self._server.when_ending.remove(target.close)

    def _filler(self, root: Path) -> Filler:
        log = DecisionLog(root, lambda line: self._server.from_thread(partial(self._server.log, line)))
        return Filler(log, partial(find_provider, root, self._settings), report=self._report)

    def _report(self, message: str) -> None:
        self._server.from_thread(lambda: self.show(message))


async def _filled(filler: Filler, order: Order) -> Done:
    (outcome,) = [one async for one in filler.fill([order])]
    if outcome.code is None:
        raise FillError(outcome.reason)
    return Done(partial(filler.edits_in, outcome), [])


async def _on_own_thread(work: Callable[[], Awaitable[Result]]) -> Result:
    """Cancelling this returns at once, and cancels the work as soon as it next waits."""
    result: Future[Result] = Future()

    async def guarded() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work())

        def cancel(_: object) -> None:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(task.cancel)

        result.add_done_callback(cancel)
        await asyncio.wait([task])
        error = None if task.cancelled() else task.exception()
        if result.set_running_or_notify_cancel():
            if error:
                result.set_exception(error)
            else:
                result.set_result(task.result())

    start_deep_thread(lambda: asyncio.run(guarded()), "fill")
    return await asyncio.wrap_future(result)
