"""Connections to SQLite, for any number of threads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue

from unwind_server.hub.errors import StartError
from unwind_server.hub.storage.migrations import migrate


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._idle: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        # SQLite's own wait for a writer polls, and gives up.
        self._writer = threading.Lock()
        file.touch(mode=0o600)
        try:
            with closing(self._connect()) as connection:
                migrate(connection, str(file))
        except sqlite3.Error as error:
            raise StartError(f"{file} cannot be used: {error}") from error

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self.reading() as connection:
            return connection.execute(query, values).fetchall()

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.rows(query, *values)), None)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Its queries all see one state."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on the disk when the block ends, or none if that raises."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.get_nowait()
        except Empty:
            connection = self._connect()
        try:
            with connection:
                connection.execute(begin)
                yield connection
        finally:
            self._idle.put(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._file, timeout=30, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        return connection
