"""What a commit did to a file, line by line."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from unwind_server.artifacts.decoding import text_of

_CONTEXT = 3
# Matching takes quadratic time, so a long file is matched piece by piece.
_PIECE = 1000
_LONGEST_LINE = 500


class Line(NamedTuple):
    """`kind` is `same`, `added`, `deleted`, or `fold` between hunks. Numbers start at 1."""

    kind: str
    before: int | None = None
    after: int | None = None
    text: str = ""


class Diff(NamedTuple):
    lines: list[Line]
    is_cut: bool


def diff_of(before: bytes, after: bytes, most_lines: int, piece: int = _PIECE) -> Diff:
    old, new = ((text_of(one) or "").splitlines() for one in (before, after))
    lines = list(islice(_hunks(old, new, piece), most_lines + 1))
    return Diff(lines[:most_lines], len(lines) > most_lines)


def _hunks(old: list[str], new: list[str], piece: int) -> Iterator[Line]:
    def same(start: int, end: int, shift: int) -> Iterator[Line]:
        return (Line("same", at + 1, at + 1 + shift, _cut(old[at])) for at in range(start, end))

    done, shift, is_first = 0, 0, True
    for old_start, old_end, new_start, new_end in _changes(old, new, piece):
        trailing = done if is_first else min(done + _CONTEXT, old_start)
        leading = max(trailing, old_start - _CONTEXT)
        yield from same(done, trailing, shift)
        yield from [Line("fold")] * (leading > trailing)
        yield from same(leading, old_start, shift)
        yield from (Line("deleted", at + 1, None, _cut(old[at])) for at in range(old_start, old_end))
        yield from (Line("added", None, at + 1, _cut(new[at])) for at in range(new_start, new_end))
        done, shift, is_first = old_end, new_end - old_end, False
    yield from () if is_first else same(done, min(done + _CONTEXT, len(old)), shift)


def _changes(old: list[str], new: list[str], piece: int) -> Iterator[tuple[int, int, int, int]]:
    """Each piece starts at a difference and yields it, so the caller's limit of lines bounds the work."""
    left = right = 0
    while True:
        while left < len(old) and right < len(new) and old[left] == new[right]:
            left, right = left + 1, right + 1
        ours, theirs = old[left : left + piece], new[right : right + piece]
        if not (ours or theirs):
            return
        steps = SequenceMatcher(None, ours, theirs).get_opcodes()
        # What follows the last match may match in the next piece.
        steps = steps[:-1] if len(steps) > 1 else steps
        for kind, old_start, old_end, new_start, new_end in steps:
            if kind != "equal":
                yield left + old_start, left + old_end, right + new_start, right + new_end
        left, right = left + steps[-1][2], right + steps[-1][4]


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
