"""The quick fix for an unresolved route: an entry in `unwind.toml`, with its value left for the user."""

from functools import partial
from pathlib import Path

from lsprotocol import types

from unwind_analysis.config import CONFIG_FILE, PLACEHOLDER, Remedy
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.text import Edit, Span, Text
from unwind_analysis.workspace import Workspace
from unwind_server.lsp.provenance import show_location
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

SUPPLY_PATH = "unwind.supplyPath"


def register(server: UnwindServer) -> None:
    @server.command(SUPPLY_PATH)
    async def supply_path(uri: str, file: str, expression: str) -> bool:
        view = await view_with_file(server, uri, CONFIG_FILE)
        if view is None:
            return False
        remedy, analysis = Remedy(file, expression or None), view.analysis
        text = analysis.texts[CONFIG_FILE]
        if supplied := analysis.config.paths.get(remedy):
            span = analysis.config.spans[supplied.at.ordinal]
        else:
            edit = _append(text, remedy)
            params = types.ApplyWorkspaceEditParams(view.workspace_edit([edit]), "Supply a path")
            if not (await server.workspace_apply_edit_async(params)).applied:
                return False
            text = text.replace(edit.span.start, edit.span.end, edit.text)
            start = text.data.rindex(PLACEHOLDER.encode())
            span = Span(CONFIG_FILE, start, start + len(PLACEHOLDER))
        await show_location(server, types.Location(view.uri(CONFIG_FILE), server.positions.range(text, span)))
        return True


def supply_command(view: View, remedy: Remedy) -> types.Command:
    subject = "its router's prefix" if remedy.expression is None else "this path"
    arguments = [view.uri(view.path), remedy.file, remedy.expression or ""]
    return types.Command(title=f"Supply {subject} in {CONFIG_FILE}", command=SUPPLY_PATH, arguments=arguments)


async def view_with_file(server: UnwindServer, uri: str, path: str) -> View | None:
    """A missing file is made empty and on disk, since not every editor can create one in an edit."""
    view = await server.view(uri)
    if view is None or path in view.analysis.texts:
        return view
    root = server.roots[view.snapshot.root]
    if not is_inside(Path(root.path, path), Path(root.path)):
        server.tell(f"{path} leads out of the project, so it is not written.")
        return None
    try:
        Path(root.path, path).parent.mkdir(parents=True, exist_ok=True)
        Path(root.path, path).touch()
    except OSError as error:
        server.tell(f"{path} cannot be written: {error.strerror}.")
        return None
    server.change(root, partial(Workspace.refresh, paths=[path]))
    view = await server.view(uri)
    if view and path not in view.analysis.texts:
        server.tell(f"{path} is not used: it {view.analysis.problems.get(path, 'is ignored by git')}.")
        return None
    return view


def _append(text: Text, remedy: Remedy) -> Edit:
    gap = [""] if text.data.strip() else []
    return text.insert_lines(CONFIG_FILE, len(text.line_starts), gap + remedy.entry())
