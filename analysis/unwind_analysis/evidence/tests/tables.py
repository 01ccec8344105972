"""The rows of a table-driven Go test."""

import re
from typing import NamedTuple

from unwind_analysis.evidence.tests.source import Block, Source

_RANGE = re.compile(r"\bfor \w+, (\w+) := range (?:(\w+) \{|(?=\[|map\[))")
_TYPE = re.compile(r"\s*(?:\[[.\d]*\]|map\[\w+\])\*?(?:(struct) ?|(\w+))\{")
_KEYED = re.compile(r"(\w+):\s*")
_STRUCT = re.compile(r"&?\w+\{|struct ?\{[^{}]*\}\{")
_FIELD_NAMES = re.compile(r"\w+(?:, \w+)*")


class Row(NamedTuple):
    """`cells` has the place of each value, by the expression that reads it, such as `tt.want.status`."""

    start: int
    cells: dict[str, tuple[int, int]]


def rows_around(source: Source, offset: int, test: Block) -> list[Row]:
    """Return the rows that the innermost loop around an offset goes through, if they are written out."""
    for loop in reversed([*_RANGE.finditer(source.code, test.start, offset)]):
        start: int | None = loop.end()
        if loop[2]:
            start = _value_of(source, loop[2], test.start, loop.start())
            if source.block_end(loop.start()) < offset:
                continue
        if start and (rows := _rows(source, start, loop[1])):
            return rows
    return []


def _value_of(source: Source, name: str, start: int, end: int) -> int | None:
    local = [*re.compile(rf"\b{name} :?= ").finditer(source.code, start, end)][-1:]
    found = local[0] if local else re.search(rf"(?m)^var {name} = ", source.code)
    return found.end() if found else None


def _rows(source: Source, start: int, variable: str) -> list[Row]:
    code, kind = source.code, _TYPE.match(source.code, start)
    if kind is None:
        return []
    declared = kind if kind[1] else re.search(rf"\btype {kind[2]} struct ?\{{", code)
    lines = source.split(declared.end(), "\n") if declared else []
    listed = (_FIELD_NAMES.match(code, *line) for line in lines)
    fields = [name for names in listed if names for name in names[0].split(", ")]
    first = code.find("{", lines[-1][1]) + 1 if kind[1] else kind.end()
    return [
        Row(row[0], _cells(source, opening, fields, variable))
        for row in source.split(first, ",", len(code))
        if (opening := code.find("{", *row) + 1)
    ]


def _cells(source: Source, start: int, fields: list[str], owner: str) -> dict[str, tuple[int, int]]:
    cells = {}
    for position, (first, end) in enumerate(source.split(start, ",")):
        if keyed := _KEYED.match(source.code, first, end):
            cells[f"{owner}.{keyed[1]}"] = keyed.end(), end
            if "." not in owner and (inner := _STRUCT.match(source.code, keyed.end(), end)):
                cells |= _cells(source, inner.end(), [], f"{owner}.{keyed[1]}")
        elif position < len(fields) and first < end:
            cells[f"{owner}.{fields[position]}"] = first, end
    return cells
