"""Fill a hole with the command from the user's settings. Nothing in the workspace can choose that command."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from pathlib import Path
from uuid import uuid4

from lsprotocol import types

from unwind_play.filling.prompts import Part, prompt_for
from unwind_play.fills import FillError, fill_edit, run_fill_command
from unwind_play.holes import Hole
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

FILL_HOLE = "unwind.fillHole"

_LONGEST_DOCUMENTATION = 8_000


def register(server: UnwindServer) -> None:
    @server.command(FILL_HOLE)
    async def fill_hole(uri: str, hole_id: str) -> bool:
        try:
            await _fill(server, uri, hole_id)
        except FillError as error:
            server.tell(f"The hole was not filled: {error}.")
            return False
        return True


async def _fill(server: UnwindServer, uri: str, hole_id: str) -> None:
    command, timeout = server.settings.fill_command, server.settings.fill_timeout_seconds
    if not command:
        raise FillError("set unwind.fillCommand in your editor's user settings to a command that writes code")
    view, hole = await _find(server, uri, hole_id)
    body = view.analysis.source(hole.body)
    prompt = prompt_for(hole, view.text, [Part("The API document", _documentation(view, hole) or "")])
    running = asyncio.ensure_future(run_fill_command(command, prompt, Path(view.snapshot.root), timeout))
    try:
        async with _progress(server, running):
            await asyncio.wait([running])
    finally:
        running.cancel()
    if running.cancelled():
        raise FillError("it was cancelled")
    answer = running.result()
    # The user may have gone on typing meanwhile.
    view, hole = await _find(server, uri, hole_id)
    if view.analysis.source(hole.body) != body:
        raise FillError("it was edited while the command ran")
    edit = view.workspace_edit([fill_edit(hole, view.text, answer)])
    result = await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, "Fill hole"))
    if not result.applied:
        raise FillError(result.failure_reason or "the editor refused the edit")


async def _find(server: UnwindServer, uri: str, hole_id: str) -> tuple[View, Hole]:
    view = await server.view(uri)
    hole = next((hole for hole in view.holes if hole.id == hole_id), None) if view else None
    if view is None or hole is None:
        raise FillError(f"there is no hole {hole_id} in this file")
    return view, hole


def _documentation(view: View, hole: Hole) -> str | None:
    """Return the OpenAPI text of the endpoint that the nearest `@unwind-id` above the hole names."""
    named = re.findall(r"@unwind-id endpoint:.*?:([A-Z]+ /.*)", view.text.slice(0, hole.marker.start))
    for route, operation in view.analysis.drift.matches if named else ():
        if route.file == view.path and route.title == named[-1].strip():
            return view.analysis.source(operation.whole)[:_LONGEST_DOCUMENTATION]
    return None


@contextlib.asynccontextmanager
async def _progress(server: UnwindServer, running: "asyncio.Future[str]") -> AsyncIterator[None]:
    if not server.supports("window.work_done_progress"):
        yield
        return
    progress, token = server.work_done_progress, f"unwind-fill-{uuid4()}"
    await progress.create_async(token)
    progress.begin(token, types.WorkDoneProgressBegin(title="Unwind: filling a hole", cancellable=True))
    progress.tokens[token].add_done_callback(lambda _: running.cancel())
    try:
        yield
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
