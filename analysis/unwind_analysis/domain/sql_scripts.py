"""Find the statements that declare tables: in `.sql` files, and in the strings of source files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_START = re.compile(
    rb"'(?:[^'\n]|'')*'|"
    rb"\b(CREATE\s+(?:UNLOGGED\s+)?TABLE|ALTER\s+TABLE|DROP\s+TABLE|CREATE\s+TYPE|CREATE\s+UNIQUE\s+INDEX)\s",
    re.IGNORECASE,
)
_COMMENT_OR_STRING = re.compile(rb"'(?:[^'\n]|'')*'|(--[^\n]*|/\*.*?\*/)", re.DOTALL)
_TOKEN = re.compile(rb"'(?:[^'\n]|'')*'|[();]")
# goose, dbmate and sql-migrate keep both directions in one file.
_DOWN_SECTION = re.compile(rb"^--\s*(?:\+(?:goose|migrate)\s+down|migrate:down|!downs)", re.I | re.M)
_UNDOING_NAME = re.compile(r"(^|[/._-])(down|undo|rollback|revert|drop)([/._-]sql$|/)|\.undo\.|/U\d+__", re.I)
_CREATE_IN_SOURCE = re.compile(rb"CREATE TABLE\s+(?:IF NOT EXISTS\s+)?[\w.\"`]+\s*\(")


class Statement(NamedTuple):
    start: int
    source: bytes


def is_undoing(path: str) -> bool:
    return _UNDOING_NAME.search(path) is not None


def in_order(paths: list[str]) -> list[str]:
    """Sort as migration tools do, with `V2` before `V10`."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(24), path))


def statements_in_script(data: bytes) -> Iterator[Statement]:
    down = _DOWN_SECTION.search(data)
    data = _COMMENT_OR_STRING.sub(_blank_comment, data[: down.start()] if down else data)
    end = 0
    for match in _START.finditer(data):
        if match[1] and match.start() >= end:
            end = _end(data, match.start(), stops_at_bracket=False)
            yield Statement(match.start(), data[match.start() : end])


def statements_in_source(data: bytes) -> Iterator[Statement]:
    for match in _CREATE_IN_SOURCE.finditer(data):
        source = data[match.start() : _end(data, match.start(), stops_at_bracket=True)]
        yield Statement(match.start(), _COMMENT_OR_STRING.sub(_blank_comment, source))


def _end(data: bytes, start: int, *, stops_at_bracket: bool) -> int:
    depth = 0
    for token in _TOKEN.finditer(data, start):
        depth += {b"(": 1, b")": -1}.get(token[0], 0)
        if token[0] == b";":
            return token.start()
        if stops_at_bracket and token[0] == b")" and not depth:
            return token.end()
    return len(data)


def _blank_comment(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0]) if match[1] else match[0]
