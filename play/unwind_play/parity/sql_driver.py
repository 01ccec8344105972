"""Write a script's rows and read its tables, in SQLite or PostgreSQL.

A scenario holds no SQL. Its names are looked up in the database, in any casing, and its values are bound.
"""

import json
import math
import re
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from unwind_play.parity.http_driver import DriverError
from unwind_play.scenarios.names import folded

POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://")
_SQLITE = re.compile(r"sqlite(\+\w+)?:///|file:(//)?")
_MOST_ROWS = 10_000
_POSTGRES_TABLES = """select relname from pg_class where relkind in ('r', 'p', 'v', 'm')
    and pg_table_is_visible(oid) and relnamespace <> 'pg_catalog'::regnamespace"""
_POSTGRES_COLUMNS = """select attname, exists(
        select from pg_index where indrelid = attrelid and indisprimary and attnum = any(indkey)
    ), format_type(atttypid, null) from pg_attribute
    where attrelid = %s::regclass and attnum > 0 and not attisdropped"""

Values = Mapping[str, Any]


class SchemaError(Exception):
    """The database lacks a table or a column, or refuses a row."""


class SqlDriver:
    """Its methods raise DriverError and SchemaError. Unless it `may_write`, the connection is read-only."""

    def __init__(self, address: str, seconds: float, *, may_write: bool) -> None:
        self._is_postgres = bool(POSTGRES.match(address))
        self._mark = "%s" if self._is_postgres else "?"
        connect = to_postgres if self._is_postgres else _to_sqlite
        self._connection, self._library = connect(address, seconds, may_write)
        try:
            self._tables()
        except SchemaError as error:
            self.close()
            raise DriverError(str(error)) from error

    def close(self) -> None:
        self._connection.close()

    def write(self, table: str, row: Values, wanted: Iterable[str]) -> dict[str, Any]:
        """Return its `wanted` columns. A row with the same key is overwritten, so a script can run again."""
        name, columns = self._table(table)
        given = {_find(key, columns, f"{table} has no column"): one for key, one in row.items()}
        keys = [column for column, (is_key, _) in columns.items() if is_key]
        listed, marks = ", ".join(map(self._quoted, given)), ", ".join([self._mark] * len(given))
        override = " overriding system value" * self._is_postgres
        statement = f"({listed}){override} values ({marks})" if given else "default values"
        if keys and given.keys() >= set(keys):
            changed = [self._quoted(one) for one in given if one not in keys] or [self._quoted(keys[0])]
            changes = ", ".join(f"{one} = excluded.{one}" for one in changed)
            statement += f" on conflict ({', '.join(map(self._quoted, keys))}) do update set {changes}"
        values = [self._bound(one, columns[column][1]) for column, one in given.items()]
        (stored,) = self._run(f"insert into {self._quoted(name)} {statement} returning *", values)
        for key in given.keys() & keys if self._is_postgres else ():
            self._pass_key(name, key, stored[key])
        return {one: stored[_find(one, columns, f"{table} has no column")] for one in wanted}

    def count(self, table: str, where: Values) -> int:
        clause, values = self._selection(table, where)
        return int(self._run(f"select count(*) as n {clause}", values)[0]["n"])

    def rows(self, table: str, where: Values, wanted: Iterable[str]) -> list[dict[str, Any]]:
        """The columns go by the names that were `wanted`."""
        columns = self._table(table)[1]
        names = {one: _find(one, columns, f"{table} has no column") for one in wanted}
        clause, values = self._selection(table, where)
        found = self._run(f"select * {clause} limit {_MOST_ROWS + 1}", values)
        if len(found) > _MOST_ROWS:
            raise DriverError(f"{table} has more than {_MOST_ROWS:,} such rows; narrow them with `where`")
        # SQLite has only numbers for truth values.
        flags = {column for column, (_, kind) in columns.items() if kind.startswith("bool")}
        return [
            {
                one: bool(row[own]) if own in flags and row[own] in (0, 1) else row[own]
                for one, own in names.items()
            }
            for row in found
        ]

    def _selection(self, table: str, where: Values) -> tuple[str, list[Any]]:
        name, columns = self._table(table)
        given = {_find(key, columns, f"{table} has no column"): one for key, one in where.items()}
        tests = [
            f"{self._quoted(key)} {'is null' if one is None else f'= {self._mark}'}"
            for key, one in given.items()
        ]
        values = [self._bound(one, columns[key][1]) for key, one in given.items() if one is not None]
        return f"from {self._quoted(name)} where {' and '.join(tests) or '1 = 1'}", values

    def _pass_key(self, table: str, key: str, value: Any) -> None:
        """PostgreSQL would hand out a given key again."""
        name = self._quoted(table).replace("%%", "%")
        sequence = self._run("select pg_get_serial_sequence(%s, %s) as s", [name, key])[0]["s"]
        if sequence:
            self._run(
                "select setval(%s::regclass, greatest(%s, nextval(%s::regclass)))",
                [sequence, value, sequence],
            )

    def _tables(self) -> list[str]:
        statement = "select name as relname from sqlite_master where type in ('table', 'view')"
        return [one["relname"] for one in self._run(_POSTGRES_TABLES if self._is_postgres else statement, [])]

    def _table(self, table: str) -> tuple[str, dict[str, tuple[bool, str]]]:
        """Return its name and, of each column, whether it is a key and its type."""
        name = _find(table, self._tables(), "the database has no table")
        if self._is_postgres:
            found = self._run(_POSTGRES_COLUMNS, [self._quoted(name).replace("%%", "%")])
        else:
            found = self._run("select name, pk, type from pragma_table_info(?)", [name])
        return name, {column: (bool(key), kind.lower()) for column, key, kind in map(dict.values, found)}

    def _quoted(self, name: str) -> str:
        return '"{}"'.format(name.replace('"', '""').replace("%", "%%" if self._is_postgres else "%"))

    def _bound(self, value: Any, kind: str) -> Any:
        """PostgreSQL reads a text as whatever its column needs."""
        if not self._is_postgres:
            return json.dumps(value) if isinstance(value, dict | list) else value
        if isinstance(value, list) and kind.endswith("[]"):
            return [self._bound(one, kind[:-2]) for one in value]
        is_text = isinstance(value, str) and not kind.startswith("json")
        return value if value is None or is_text else json.dumps(value)

    def _run(self, statement: str, values: list[Any]) -> list[dict[str, Any]]:
        try:
            cursor = self._connection.execute(statement, values)
            rows = cursor.fetchall()
        except (self._library.OperationalError, self._library.InterfaceError) as error:
            raise DriverError(f"the database failed: {_first_line(error)}") from error
        except (self._library.Error, OverflowError, UnicodeError) as error:
            raise SchemaError(f"the database refuses: {_first_line(error)}") from error
        names = [one[0] for one in cursor.description]
        return [dict(zip(names, map(_plain, row), strict=True)) for row in rows]


def _to_sqlite(address: str, seconds: float, may_write: bool) -> tuple[Any, Any]:
    prefix = _SQLITE.match(address)
    if "://" in address and not prefix:
        raise DriverError("the database should be a SQLite file, or a URL that starts with postgresql://")
    file = Path(address[prefix.end() if prefix else 0 :])
    if not file.is_file():
        raise DriverError(f"there is no SQLite database at {file}")
    uri = f"{file.resolve().as_uri()}?mode={'rw' if may_write else 'ro'}"
    try:
        connection = sqlite3.connect(uri, seconds, uri=True, isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise DriverError(f"{file} cannot be opened: {error}") from error
    return connection, sqlite3


def to_postgres(address: str, seconds: float, may_write: bool) -> tuple[Any, Any]:
    try:
        import psycopg
    except ImportError as error:
        raise DriverError(
            "PostgreSQL needs psycopg, which the extra unwind-lsp[postgres] installs"
        ) from error
    try:
        url = POSTGRES.sub("postgresql://", address, 1)
        connection = psycopg.connect(url, autocommit=True, connect_timeout=math.ceil(seconds))
        limits = {
            "statement_timeout": math.ceil(seconds * 1000),
            "default_transaction_read_only": not may_write,
        }
        for name, value in limits.items():
            connection.execute("select set_config(%s, %s, false)", [name, str(value)])
    except psycopg.OperationalError as error:
        raise DriverError(f"the database cannot be reached: {_first_line(error)}") from error
    except psycopg.Error as error:
        # Its own message would repeat the password.
        raise DriverError("the database's URL is malformed") from error
    return connection, psycopg


def _find(name: str, known: Iterable[str], lack: str) -> str:
    listed = list(known)
    fitting = [name] if name in listed else [one for one in listed if folded(one) == folded(name)]
    if len(fitting) != 1:
        raise SchemaError(f"{lack} {name}")
    return fitting[0]


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, str | int | float | dict | None) else str(value)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
