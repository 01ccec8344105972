"""The database's tables. A step that has been released never changes: add another."""

import sqlite3

from unwind_server.hub.errors import StartError

_ACCOUNTS = """
CREATE TABLE users (name TEXT PRIMARY KEY, display_name TEXT NOT NULL, email TEXT);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    scope TEXT NOT NULL,
    projects TEXT,
    created_by TEXT NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL,
    revoked_at REAL,
    is_bootstrap INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    token TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at REAL NOT NULL
);
CREATE TABLE projects (name TEXT PRIMARY KEY, allows_quotes INTEGER NOT NULL);
CREATE TABLE members (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (project, user)
);
"""

_HISTORY = """
CREATE TABLE commits (
    project TEXT NOT NULL,
    number INTEGER NOT NULL,
    revision TEXT NOT NULL,
    user TEXT NOT NULL,
    author TEXT NOT NULL,
    time INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (project, number)
);
CREATE TABLE files (
    project TEXT NOT NULL,
    number INTEGER NOT NULL,
    path TEXT NOT NULL,
    blob TEXT,
    PRIMARY KEY (project, number, path)
);
CREATE INDEX files_by_path ON files (project, path);
"""

_VIEWS = """
CREATE TABLE indexed (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    inputs TEXT NOT NULL,
    rest TEXT NOT NULL,
    PRIMARY KEY (project, name)
);
CREATE TABLE nodes (
    project TEXT NOT NULL,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    priority TEXT NOT NULL,
    slice TEXT,
    title TEXT NOT NULL,
    words TEXT NOT NULL,
    found TEXT NOT NULL,
    PRIMARY KEY (project, position)
);
CREATE TABLE slices (
    project TEXT NOT NULL,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    status TEXT NOT NULL,
    PRIMARY KEY (project, position)
);
"""

STEPS = (_ACCOUNTS, _HISTORY, _VIEWS)


def migrate(connection: sqlite3.Connection, name: str) -> None:
    """Each step is one transaction with its version, so a crash leaves the version before."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(STEPS):
        raise StartError(
            f"{name} has version {version}, and this Unwind reads up to {len(STEPS)}: upgrade Unwind"
        )
    if version == 0 and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise StartError(f"{name} is another program's database")
    connection.execute("PRAGMA journal_mode = WAL")
    for number, step in enumerate(STEPS[version:], version + 1):
        connection.executescript(f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {number}; COMMIT;")
