"""Parse a statement of an unknown dialect, or as much of it as can be understood."""

import logging
import re
from functools import lru_cache

import sqlglot
from sqlglot import exp

from unwind_analysis.domain.sql_scripts import parts_of

_CREATE = re.compile(rb"(?is)(CREATE\s+(?:UNLOGGED\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?[^\s(]+)\s*\((.*)\)")
_ALTER = re.compile(rb"(?is)(ALTER\s+TABLE\s+(?:IF\s+EXISTS\s+)?(?:ONLY\s+)?\S+)\s(.*)")
_RENAME = re.compile(rb"(?is)RENAME\s+TABLE\s(.*)")
_CHANGES_NO_COLUMN = re.compile(
    rb"(?i)\s*(OWNER|ENABLE|DISABLE|FORCE|COMMENT|ENGINE|(ADD|DROP)\s+(INDEX|KEY))\b"
)
_DROP_CHECK = re.compile(rb"(?i)^\s*DROP\s+CHECK\b")
_NO_COLUMN = (
    rb"(?!(?:CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|EXCLUDE|LIKE|FULLTEXT|SPATIAL|INDEX|KEY|DEFAULT)\b)"
)
_NAME_AND_TYPE = re.compile(
    rb"(?i)\s*(?:ADD\s+(?:COLUMN\s+)?+(?:IF NOT EXISTS\s+)?+)?+%b\S+\s+\w+" % _NO_COLUMN
)
_BARE_DROP = re.compile(rb"(?i)^\s*DROP\s+(?!COLUMN\b)%b" % _NO_COLUMN)
_BARE_RENAME = re.compile(rb"(?i)^\s*RENAME\s+(?=\S+\s+TO\s)")

# sqlglot warns of each statement that it keeps as plain text.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@lru_cache(maxsize=8192)
def parse(source: bytes) -> tuple[exp.Expr, ...]:
    """Each change of a table is a statement of its own, so that one that is not understood costs no other."""
    if renames := _RENAME.fullmatch(source):
        pairs = (re.sub(rb"(?i)\sTO\s", b" RENAME TO ", one) for one in parts_of(renames[1]))
        found = [_whole(b"ALTER TABLE " + one) for one in pairs]
    elif alter := _ALTER.fullmatch(source):
        changes = (one for one in parts_of(alter[2]) if not _CHANGES_NO_COLUMN.match(one))
        found = [_change(alter[1], one) for one in changes]
    else:
        found = [_whole(source) or _table_by_parts(source)]
    return tuple(one for one in found if one)


@lru_cache(maxsize=1024)
def parse_condition(sql: str) -> exp.Expr | None:
    return _whole(sql.encode(errors="replace"))


def _change(head: bytes, change: bytes) -> exp.Expr | None:
    change = _DROP_CHECK.sub(b"DROP CONSTRAINT", change)
    change = _BARE_RENAME.sub(b"RENAME COLUMN ", _BARE_DROP.sub(b"DROP COLUMN ", change))
    if (parsed := _whole(b"%b %b" % (head, change))) or change.lstrip()[:3].upper() != b"ADD":
        return parsed
    # A program may append the type to the text.
    plain = _NAME_AND_TYPE.match(change + b" unknown_type")
    return _whole(b"%b %b" % (head, plain[0])) if plain else None


def _table_by_parts(source: bytes) -> exp.Expr | None:
    """Of a column that is not understood, the name and the type are kept."""
    create = _CREATE.fullmatch(source)
    table = _whole(create[1] + b" (a int)") if create else None
    if create is None or table is None:
        return None
    parts: list[exp.Expr] = []
    for part in parts_of(create[2]):
        plain = _NAME_AND_TYPE.match(part)
        alone = _whole(b"CREATE TABLE t (%b)" % part) or (plain and _whole(b"CREATE TABLE t (%b)" % plain[0]))
        parts += alone.this.expressions if alone else ()
    table.this.set("expressions", parts)
    return table


def _whole(source: bytes) -> exp.Expr | None:
    """A file does not name its dialect, so the first that understands a statement is taken."""
    text = source.decode(errors="replace")
    is_mysql = re.search(r"(?i)`|auto_increment|\b(key|index)\s+\w+\s*\(", text)
    for dialect in ("mysql", "sqlite", "postgres") if is_mysql else ("postgres", "mysql", "sqlite", "tsql"):
        try:
            parsed = sqlglot.parse_one(text, dialect=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        if not isinstance(parsed, exp.Command):
            return parsed
    return None
