"""Make an empty database for one run of a rebuild, and throw it away. The user's own is never opened."""

import re
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from unwind_play.filling.loop.trials import LoopError
from unwind_play.kits.loading import Kit
from unwind_play.parity.http_driver import DriverError
from unwind_play.parity.sql_driver import POSTGRES, to_postgres

_SECONDS = 60
# As a parameter, it would win over the path.
_NAMED_DATABASE = re.compile(r"(?i)(dbname|database)=")


def check_server(kit: Kit, server: str | None) -> None:
    """`server` is the URL of a PostgreSQL on which databases may be made. It raises LoopError."""
    kind = kit.profile.get("db", "sqlite")
    if kind not in ("sqlite", "postgres"):
        raise LoopError(f"Unwind can make no throw-away database for the kit {kit.name}, whose db is {kind}")
    if kind == "sqlite" and server:
        raise LoopError("--database is for a target on PostgreSQL, and this one gets a temporary SQLite file")
    if kind == "postgres" and not POSTGRES.match(server or ""):
        raise LoopError(
            "the target runs on PostgreSQL, so give --database postgresql://…, "
            "a server on which Unwind may create and drop a database of its own"
        )
    if server:
        with _on_postgres(server):
            pass


@contextmanager
def empty_database(kit: Kit, server: str | None, scratch: Path) -> Iterator[str]:
    """Give its URL, as the kit's service reads it from DATABASE_URL. It raises LoopError."""
    if server:
        with _on_postgres(server) as url:
            yield url
        return
    file = scratch / "throw-away.db"
    file.touch()
    yield f"{'file:' if kit.profile.get('runtime') == 'node' else 'sqlite:///'}{file.as_posix()}"


@contextmanager
def _on_postgres(server: str) -> Iterator[str]:
    name = f"unwind_{uuid.uuid4().hex}"
    _execute(server, f"create database {name}")
    try:
        parts = urlsplit(server)
        query = "&".join(one for one in parts.query.split("&") if not _NAMED_DATABASE.match(one))
        yield f"postgresql://{parts.netloc}/{name}{'?' * bool(query)}{query}"
    finally:
        _execute(server, f"drop database {name} with (force)")


def _execute(server: str, statement: str) -> None:
    try:
        connection, library = to_postgres(server, _SECONDS, True)
    except DriverError as error:
        raise LoopError(str(error)) from error
    with closing(connection):
        try:
            connection.execute(statement)
        except library.Error as error:
            raise LoopError(f"`{statement}` failed: {str(error).splitlines()[0]}") from error
