"""Open the data folder, for one server at a time."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from unwind_server.hub.errors import StartError
from unwind_server.hub.storage.database import Database
from unwind_server.hub.storage.repository import Repository


class Hub:
    """All that the server keeps. It checks no permission: the functions that take a `Caller` do."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.database = database
        self._repositories: dict[str, Repository] = {}
        self._lock = threading.Lock()

    def repository(self, project: str) -> Repository:
        with self._lock:
            if project not in self._repositories:
                self._repositories[project] = Repository(self.folder / "repos" / f"{project}.git")
            return self._repositories[project]

    def stored_projects(self) -> list[str]:
        """The names of the repositories on the disk, be they in the database or not."""
        return sorted(one.parent.stem for one in (self.folder / "repos").glob("*.git/HEAD"))


@contextmanager
def open_hub(folder: Path) -> Iterator[Hub]:
    """It raises StartError or OSError."""
    if folder.exists() and not folder.is_dir():
        raise StartError(f"{folder} is not a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _alone_in(folder), closing(Database(folder / "unwind.db")) as database:
        (folder / "repos").mkdir(mode=0o700, exist_ok=True)
        hub = Hub(folder, database)
        for project in hub.stored_projects():
            hub.repository(project).recover()
        yield hub


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every platform, and ends with the process however that ends."""
    file = folder / "server.lock"
    try:
        connection = sqlite3.connect(file, timeout=0, isolation_level=None)
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise StartError(f"another server is using {folder}: stop it, or give another --data") from error
        raise StartError(f"{file} cannot be written: {error}") from error
    with closing(connection):
        yield
