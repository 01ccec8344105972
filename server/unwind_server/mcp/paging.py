"""Cut answers to a size that an agent can take in, and mark where the next page starts."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from unwind_server.documents import text_checksum
from unwind_server.mcp.live import QuestionError

Json = dict[str, Any]
Item = TypeVar("Item")

MOST_CHARACTERS = 24_000
# What is too large is cut to these depths and widths, the first that fits.
_CUTS = ((12, 200), (8, 100), (6, 50), (4, 30), (3, 20), (2, 20), (1, 10))
_CHARACTERS_PER_WIDTH = 10
_OMITTED = "…"
_CURSOR = re.compile(r"(\d{1,9}) (\w+) (\w+)")
_DIGEST_LENGTH = 8


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def cursor_at(offset: int, question: str, fingerprint: str) -> str:
    plain = f"{offset} {_digest(question)} {_digest(fingerprint)}"
    return base64.urlsafe_b64encode(plain.encode()).decode()


def offset_of(cursor: str, question: str, fingerprint: str) -> int:
    try:
        parts = _CURSOR.fullmatch(base64.urlsafe_b64decode(cursor).decode())
    except ValueError:
        parts = None
    if parts is None:
        raise QuestionError("That is not a cursor. Pass a nextCursor unchanged, or none for the first page.")
    if parts[2] != _digest(question):
        raise QuestionError(
            "That cursor belongs to another question. Repeat the tool and the arguments that gave it, "
            "or leave it out for the first page."
        )
    if parts[3] != _digest(fingerprint):
        raise QuestionError("That cursor is stale, since files have changed. Ask again without it.")
    return int(parts[1])


def fill(items: Sequence[Item], describe: Callable[[Item], Json], room: int) -> list[Json]:
    """Take items for as long as there is room, and always the first."""
    page: list[Json] = []
    for item in items:
        row = fitted(describe(item), MOST_CHARACTERS // 2)
        room -= len(compact(row)) + 1
        if page and room < 0:
            break
        page.append(row)
    return page


def fitted(value: Json, room: int) -> Json:
    shown = value
    for depth, width in _CUTS:
        if len(compact(shown)) <= room:
            break
        shown = {**_abridged(value, depth, width), "truncated": True}
    return shown


def _abridged(value: Any, depth: int, width: int) -> Any:
    if isinstance(value, str):
        longest = width * _CHARACTERS_PER_WIDTH
        return value[:longest] + _OMITTED * (len(value) > longest)
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return _OMITTED
    rest = f"{len(value) - width} more" if len(value) > width else None
    if isinstance(value, list):
        return [_abridged(one, depth - 1, width) for one in value[:width]] + (
            [_OMITTED + rest] if rest else []
        )
    kept = {key: _abridged(value[key], depth - 1, width) for key in list(value)[:width]}
    return kept | ({_OMITTED: rest} if rest else {})


def _digest(text: str) -> str:
    return text_checksum(text)[:_DIGEST_LENGTH]
