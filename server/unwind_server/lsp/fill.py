"""Fill a hole from the editor. Nothing in the workspace can choose the model or the command."""

import asyncio

from lsprotocol import types

from unwind_analysis.text import Edit
from unwind_play.fills import FillError
from unwind_play.holes import Hole
from unwind_server.lsp import uris
from unwind_server.lsp.progress import cancellable_progress
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

FILL_HOLE = "unwind.fillHole"
CANCEL_FILL = "unwind.cancelFill"

_LONGEST_MESSAGE = 900


def register(server: UnwindServer) -> None:
    @server.command(FILL_HOLE)
    async def fill_hole(uri: str, hole_id: str) -> bool:
        try:
            await _fill(server, uri, hole_id)
        except FillError as error:
            server.tell(f"The hole was not filled: {str(error)[:_LONGEST_MESSAGE].rstrip('.')}.")
            return False
        return True

    @server.command(CANCEL_FILL)
    def cancel_fill(uri: str, hole_id: str) -> bool:
        running = server.fills.get((uris.to_path(uri), hole_id))
        return running is not None and running.cancel()


def fill_command(server: UnwindServer, view: View, hole: Hole) -> types.Command:
    """Not every editor's display of progress can cancel, so a hole that is being filled offers that."""
    uri = view.uri(view.path)
    if (uris.to_path(uri), hole.id) in server.fills:
        return types.Command(title="Cancel this fill", command=CANCEL_FILL, arguments=[uri, hole.id])
    title = "Fill this hole again" if hole.is_filled else "Fill this hole"
    return types.Command(title=title, command=FILL_HOLE, arguments=[uri, hole.id])


def fill_lenses(server: UnwindServer, view: View) -> list[types.CodeLens]:
    unfilled = (one for one in view.holes if not one.is_filled)
    return [types.CodeLens(view.range(one.marker), fill_command(server, view, one)) for one in unfilled]


async def _fill(server: UnwindServer, uri: str, hole_id: str) -> None:
    # Kits and their libraries would slow down the server's start.
    from unwind_server.lsp.fill_job import FillJob

    job = FillJob(server, await _view(server, uri), hole_id)
    key = uris.to_path(uri), hole_id
    if key in server.fills:
        raise FillError("it is being filled already")
    running = server.fills[key] = asyncio.ensure_future(job.run())
    server.refresh_lenses()
    try:
        async with cancellable_progress(server, "filling a hole", running.cancel) as job.show:
            await asyncio.wait([running])
    finally:
        server.fills.pop(key).cancel()
        server.refresh_lenses()
    if running.cancelled():
        raise FillError("it was cancelled")
    done = running.result()
    # The user may have gone on typing meanwhile.
    view = await _view(server, uri)
    edits = [Edit(span._replace(path=view.path), text) for span, text in done.edits_in(view.text)]
    params = types.ApplyWorkspaceEditParams(_versioned(server, view, edits), "Fill hole")
    result = await server.workspace_apply_edit_async(params)
    if not result.applied:
        raise FillError(result.failure_reason or "the editor refused the edit")
    for note in done.notes:
        server.tell(f"The hole was filled, but {note}.")


async def _view(server: UnwindServer, uri: str) -> View:
    view = await server.view(uri)
    if view is None:
        raise FillError("Unwind does not read this file")
    return view


def _versioned(server: UnwindServer, view: View, edits: list[Edit]) -> types.WorkspaceEdit:
    """Given the version, an editor refuses an edit that a keystroke has overtaken."""
    edit, uri = view.workspace_edit(edits), view.uri(view.path)
    document = next((one for one in server.documents.values() if one.uri == uri), None)
    if not (document and edit.changes and server.supports("workspace.workspace_edit.document_changes")):
        return edit
    named = types.OptionalVersionedTextDocumentIdentifier(uri, document.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(named, [*edit.changes[uri]])])
