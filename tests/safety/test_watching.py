"""Changes on disk are noticed when the system has no watches left, and in a folder that was replaced."""

import queue
import shutil
import threading
from types import SimpleNamespace
from unittest import mock

import pytest

from tests.support import write_files
from unwind_server.lsp import folders
from unwind_server.lsp.settings import Settings
from unwind_server.lsp.watching import Watcher

PATIENCE = 60


class Server:
    """As much of the server as its watcher uses. `changes` gets the paths, or None for a rescan."""

    def __init__(self, root):
        snapshot = SimpleNamespace(folders=["", "src"])
        self.roots = {str(root): SimpleNamespace(path=str(root), snapshot=snapshot)}
        self.settings, self.told, self.changes = Settings(), [], queue.SimpleQueue()
        self.tell, self.feature = self.told.append, mock.Mock()

    def from_thread(self, callback):
        callback()

    def change(self, root, apply):
        for path in getattr(apply, "keywords", {"paths": [None]})["paths"]:
            self.changes.put(path)

    def wait_for(self, path):
        while self.changes.get(timeout=PATIENCE) != path:
            pass


@pytest.fixture
def watched(root, tmp_path):
    """The editor knows the folder by a link."""
    (tmp_path / "link").symlink_to(write_files(root, {"src/a.js": ""}))
    server = Server(tmp_path / "link")
    watcher = Watcher(server)
    yield server, watcher
    server.roots = {}
    watcher.update()
    for thread in threading.enumerate():
        if thread.name == "watcher":
            thread.join(PATIENCE)


@pytest.mark.parametrize(
    "refusal", [OSError('OS file watch limit reached. about ["src"]'), RuntimeError("Too many open files")]
)
def test_without_watches_the_user_is_told_once_and_changes_still_count(root, watched, monkeypatch, refusal):
    def refuse(*paths, ignore_permission_denied, **options):
        assert not ignore_permission_denied, "the library would hide the refusal"
        raise refusal

    monkeypatch.setattr("watchfiles.watch", refuse)
    monkeypatch.setattr(folders, "_POLL_SECONDS", 0.01)
    server, watcher = watched
    watcher.update()
    server.wait_for(None)
    write_files(root, {"src/a.js": "changed"})
    server.wait_for("src/a.js")
    (root / "new").mkdir()
    server.wait_for("new")

    next(iter(server.roots.values())).snapshot.folders = ["", "new", "src"]
    watcher.update()
    server.wait_for(None)
    (root / "src/a.js").unlink()
    server.wait_for("src/a.js")
    (message,) = server.told
    assert "every few seconds" in message and "max_user_watches" in message


def test_a_folder_that_is_replaced_is_watched_again(root, watched):
    server, watcher = watched
    watcher.update()
    server.wait_for(None)
    shutil.rmtree(root / "src")
    (root / "src").mkdir()
    server.wait_for(None)
    write_files(root, {"src/b.js": ""})
    server.wait_for("src/b.js")
    assert not server.told
