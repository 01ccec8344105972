"""The commands that store a person's decisions in the saved Spec, on disk."""

import asyncio
import os
import posixpath
from collections.abc import Callable
from functools import partial
from typing import get_args

from lsprotocol import types

from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.review.decisions import Decisions
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.saved.reading import SavedError, read_saved_text
from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.writing import write_whole
from unwind_model.spec import Decision
from unwind_server.lsp import uris
from unwind_server.lsp.server import Root, UnwindServer
from unwind_server.saving.deciding import Change, decide

CONFIRM = "unwind.confirm"
GIVE_VERDICT = "unwind.giveVerdict"
WITHDRAW = "unwind.withdraw"


def register(server: UnwindServer) -> None:
    store = _Store(server)

    @server.command(CONFIRM)
    async def confirm(uri: str, item: str, reason: str) -> bool:
        return await store.run(uri, lambda decisions: decisions.confirm(item, reason))

    @server.command(GIVE_VERDICT)
    async def give_verdict(uri: str, node: str, verdict: str, reason: str) -> bool:
        def give(decisions: Decisions) -> str:
            decision = next((one for one in get_args(Decision) if one == verdict), None)
            if decision is None:
                raise RefusalError(f"a verdict is one of {', '.join(get_args(Decision))}")
            return decisions.give_verdict(node, decision, reason)

        return await store.run(uri, give)

    @server.command(WITHDRAW)
    async def withdraw(uri: str, name: str) -> bool:
        return await store.run(uri, lambda decisions: decisions.withdraw(name))


class _Store:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._turn = asyncio.Lock()
        # The texts that were written over. A buffer with one of them is not yet reloaded, and has no edits.
        self._replaced: set[int] = set()

    async def run(self, uri: str, act: Callable[[Decisions], str]) -> bool:
        """`uri` is a root, or a file in one."""

        def plan(project: Project, catalog: Catalog) -> Change:
            return decide(catalog, partial(project.files, catalog.analysis), lambda one: [act(one)])

        server, path = self._server, uris.to_path(uri) or ""
        root = server.roots.get(path) or next((one for one, _ in server.roots_around(path)), None)
        try:
            async with self._turn:
                change = await asyncio.wrap_future(server.engine.ask(root.path, plan)) if root else None
                if not (root and change):
                    raise RefusalError("this is in no folder that Unwind has read")
                self._write(root, change)
        except (RefusalError, SavedError) as error:
            server.tell(f"Nothing was stored: {error}.")
            return False
        if change.notice:
            server.tell(change.notice, types.MessageType.Info)
        return True

    def _write(self, root: Root, change: Change) -> None:
        document = self._server.documents.get(posixpath.join(root.path, change.path))
        before = _fingerprint(change.before)
        if document and _fingerprint(document.text) not in (before, *self._replaced):
            raise RefusalError(f"{change.path} has unsaved changes; save it first")
        if (
            _fingerprint(read_saved_text(change.file, change.path) if os.path.exists(change.file) else None)
            != before
        ):
            raise RefusalError(f"{change.path} changed meanwhile; try again")
        try:
            write_whole(change.file, change.text, keeps_encoding=True)
        except ValueError as error:
            raise RefusalError(f"{change.path} {error}") from error
        self._replaced.add(before)
        self._server.change(root, partial(Workspace.refresh, paths=[change.path]))


def _fingerprint(text: Text | None) -> int:
    """Editors differ from the disk in a byte order mark, in line ends and in the last of those."""
    return hash(
        text.data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").rstrip("\n") if text else ""
    )
