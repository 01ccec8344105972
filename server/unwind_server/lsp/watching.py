"""Changes on disk: from the editor's watcher if it offers one, and else from our own."""

import posixpath
import threading
from functools import partial
from typing import NamedTuple

from lsprotocol import types

from unwind_analysis.workspace import Workspace
from unwind_server.lsp import uris
from unwind_server.lsp.folders import Folders
from unwind_server.lsp.server import UnwindServer


class _Watch(NamedTuple):
    folders: list[str]
    stop: threading.Event


class Watcher:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._uses_editor = False
        self._has_told = False
        self._watches: dict[str, _Watch] = {}

        @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
        def did_change(params: types.DidChangeWatchedFilesParams) -> None:
            self._refresh([path for change in params.changes if (path := uris.to_path(change.uri))])

    def start(self) -> None:
        if self._server.supports("workspace.did_change_watched_files.dynamic_registration"):
            self._uses_editor = True
            self._server.in_background(self._register())

    def update(self) -> None:
        """Watch just the folders that were listed, so that dependency folders use up no watches."""
        is_on = self._server.settings.watch_files and not self._uses_editor
        wanted = {
            path: root.snapshot.folders
            for path, root in self._server.roots.items()
            if is_on and root.snapshot
        }
        for path, watch in list(self._watches.items()):
            if wanted.get(path) != watch.folders:
                self._watches.pop(path).stop.set()
        for path in wanted.keys() - self._watches.keys():
            watch = self._watches[path] = _Watch(wanted[path], threading.Event())
            threading.Thread(target=self._watch, args=(path, watch), name="watcher", daemon=True).start()

    async def _register(self) -> None:
        # Every name, since a folder that is moved or deleted is reported without its files.
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        registration = types.Registration("unwind-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        try:
            await self._server.client_register_capability_async(types.RegistrationParams([registration]))
        except Exception:
            self._uses_editor = False
            self.update()

    def _watch(self, root: str, watch: _Watch) -> None:
        server = self._server
        rescan = partial(server.from_thread, partial(self._rescan, root))

        def report(paths: list[str]) -> None:
            server.from_thread(partial(self._refresh, [posixpath.join(root, path) for path in paths]))

        folders = Folders(root, watch.folders, watch.stop, report, rescan)
        try:
            folders.watch()
        except (OSError, RuntimeError, UnicodeError) as error:
            server.from_thread(partial(self._tell_once, str(error).partition(" about [")[0]))
            folders.poll()

    def _tell_once(self, cause: str) -> None:
        if not self._has_told:
            self._has_told = True
            is_used_up = "limit" in cause or "Too many" in cause
            self._server.tell(
                f"Files cannot be watched ({cause}), so Unwind looks for changes on disk every few seconds."
                + " On Linux, raise fs.inotify.max_user_watches and max_user_instances." * is_used_up
            )

    def _rescan(self, path: str) -> None:
        if root := self._server.roots.get(path):
            self._server.change(root, Workspace.rescan)

    def _refresh(self, paths: list[str]) -> None:
        for root in self._server.roots.values() if self._server.settings.watch_files else ():
            if any(uris.below(posixpath.normpath(path), f"{root.path}/") is not None for path in paths):
                # The root or a folder above it was moved, and nothing is reported of what is inside.
                self._rescan(root.path)
            elif inside := [relative for path in paths if (relative := uris.below(root.path, path))]:
                self._server.change(root, partial(Workspace.refresh, paths=inside))
