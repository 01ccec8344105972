"""Find the statements that declare tables: in `.sql` files, and in the strings of source files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from unwind_analysis.text import with_line_feeds

_KINDS = (
    rb"(?:CREATE(?:\s+UNLOGGED)?|ALTER|DROP|RENAME)\s+TABLE|(?:CREATE|ALTER)\s+TYPE|CREATE\s+UNIQUE\s+INDEX"
)
_START = re.compile(rb"'(?:[^'\n]|'')*'|\b(%b)\s" % _KINDS, re.IGNORECASE)
_COMMENT_OR_STRING = re.compile(rb"'(?:[^'\n]|'')*'|(--[^\n]*|^#[^\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL | re.M)
# SQL Server's scripts end a statement with a line that says `GO`.
_TOKEN = re.compile(rb"'(?:[^'\n]|'')*'|[();]|^GO\s*$", re.MULTILINE)
# A schema's name that a template fills in.
_TEMPLATED_SCHEMA = re.compile(rb'"?(?:\{\{[^{}]*\}\}|\$\{[^{}]*\})"?\.')
# goose, dbmate and sql-migrate keep both directions in one file.
_DOWN_SECTION = re.compile(rb"^--\s*(?:\+(?:goose|migrate)\s+down|migrate:down|!downs)", re.I | re.M)
_UNDOING_NAME = re.compile(r"(^|[/._-])(down|undo|rollback|revert|drop)([/._-]sql$|/)|\.undo\.|/U\d+__", re.I)
_CREATE_IN_SOURCE = re.compile(rb"CREATE TABLE\s+(?:IF NOT EXISTS\s+)?[\w.\"`]+\s*\(")
# A statement starts a string or a line, or follows another. In mid-sentence it is only being talked about.
_IN_SOURCE = re.compile(
    rb"(?m)(?:(?P<quote>[\"'`])\s*+|(?:^|;|\\n|\bBEGIN|\bTHEN)[ \t]*+)(?P<start>%b|(?:ALTER|DROP) TABLE\s)"
    % _CREATE_IN_SOURCE.pattern
)
# Where one line's string ends and the next line's goes on.
_SEAM = re.compile(rb"""(["'])[ \t]*+[+\\]?[ \t]*+\r?\n\s*+\+?[ \t]*+\1""")
_DOWN_FUNCTION = re.compile(
    rb"\b(?:func|def|function|async)\s+(?:down|Down)\w*\s*\(|\b(?:down|Down|Rollback)\s*[:=]"
)
_DIALECT = re.compile(
    r"(?i)(?<![a-z])(postgres|pgsql|pg(?![a-z])|mysql|mariadb|sqlite|mssql|sqlserver|oracle|hsql|h2|derby|db2)"
)
_LONGEST_HEAD = 40
_LONGEST_STATEMENT = 20_000


class Statement(NamedTuple):
    start: int
    source: bytes


def is_undoing(path: str) -> bool:
    return _UNDOING_NAME.search(path) is not None


def in_order(paths: list[str]) -> list[str]:
    """Sort as migration tools do, with `V2` before `V10`."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(24), path))


def of_one_dialect(found: list[tuple[str, Statement]]) -> list[tuple[str, Statement]]:
    """Where each database has its own scripts, keep the fullest set, with those that name no database."""
    dialects = {path: [word.lower()[:4] for word in _DIALECT.findall(path)][-1:] for path, _ in found}
    counts = Counter(word for path, one in found if _is_creation(one.source) for word in dialects[path])
    kept = [word for word, _ in counts.most_common(1)]
    return [(path, one) for path, one in found if dialects[path] in ([], kept) or not kept]


def is_teardown(path: str, statements: Sequence[Statement]) -> bool:
    """A migration has a number, so a script without one that only drops tables is there to start afresh."""
    is_numbered = any(map(str.isdigit, path.rpartition("/")[2] + "".join(path.split("/")[-2:-1])))
    return not is_numbered and all(one.source[:4].upper() == b"DROP" for one in statements)


def statements_in_script(data: bytes) -> Iterator[Statement]:
    data = with_line_feeds(data)
    down = _DOWN_SECTION.search(data)
    data = _cleaned(data[: down.start()] if down else data)
    end = 0
    for match in _START.finditer(data):
        if match[1] and match.start() >= end:
            end = _end(data, match.start())
            yield Statement(match.start(), data[match.start() : end])


def statements_in_source(path: str, data: bytes) -> Iterator[Statement]:
    """Outside a migration, a program drops a table only to start afresh."""
    if b" TABLE" not in data:
        return
    down = _DOWN_FUNCTION.search(data)
    for match in _IN_SOURCE.finditer(data):
        start, rest = match.start("start"), data[match.start("start") : match.end() + _LONGEST_STATEMENT]
        if not _is_creation(rest):
            if (down and down.start() < start) or (rest.startswith(b"DROP") and "migrat" not in path.lower()):
                continue
            rest = re.split(match["quote"] or rb'`|"""', rest, maxsplit=1)[0]
        elif match["quote"] in (b'"', b"'"):
            rest = _SEAM.sub(lambda seam: b" " * len(seam[0]), rest)
        rest = _cleaned(rest)
        yield Statement(start, rest[: _end(rest, 0)])


def parts_of(listed: bytes) -> list[bytes]:
    """Split a list at the commas that are in no brackets or strings."""
    depth, cuts = 0, [-1]
    for token in re.finditer(rb"'(?:[^'\n]|'')*'|[(),]", listed):
        depth += {b"(": 1, b")": -1}.get(token[0], 0)
        cuts += [token.start()] if token[0] == b"," and not depth else []
    return [listed[start + 1 : end] for start, end in pairwise([*cuts, len(listed)])]


def _is_creation(source: bytes) -> bool:
    return re.match(rb"(?i)CREATE\s+(UNLOGGED\s+)?TABLE", source) is not None


def _end(data: bytes, start: int) -> int:
    """A table's options are left out, since each database has its own."""
    depth, stops_at_bracket = 0, _is_creation(data[start : start + _LONGEST_HEAD])
    for token in _TOKEN.finditer(data, start):
        depth += {b"(": 1, b")": -1}.get(token[0], 0)
        if token[0].startswith((b";", b"GO")):
            return token.start()
        if stops_at_bracket and token[0] == b")" and not depth:
            return token.end()
    return len(data)


def _cleaned(data: bytes) -> bytes:
    """Blank out what cannot be parsed, keeping each offset."""
    data = _TEMPLATED_SCHEMA.sub(lambda match: b" " * len(match[0]), data)
    return _COMMENT_OR_STRING.sub(_blank_comment, data)


def _blank_comment(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0]) if match[1] else match[0]
