"""A file's text, and places in it. Offsets count UTF-8 bytes, as tree-sitter's do."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

# Only these end a line in LSP. `str.splitlines` would also split at a form feed and at U+2028.
_LINE_END = re.compile(rb"\r\n|\r|\n")
_INDENT = re.compile(rb"[ \t]*")


class Span(NamedTuple):
    path: str
    start: int
    end: int

    def touches(self, offset: int) -> bool:
        return self.start <= offset <= self.end


class Edit(NamedTuple):
    """Replace `span` with `text`."""

    span: Span
    text: str


def with_line_feeds(data: bytes) -> bytes:
    """End every line with a line feed, keeping each offset, for parsers that know no other line end."""
    return re.sub(rb"\r(?!\n)", b"\n", data)


class Text:
    """Immutable text with its line index. Lines count from 0."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @classmethod
    def of(cls, content: str) -> "Text":
        return cls(content.encode(errors="replace"))

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _LINE_END.finditer(self.data))]

    @cached_property
    def newline(self) -> str:
        match = _LINE_END.search(self.data)
        return match.group().decode() if match else "\n"

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset) - 1

    def line_start(self, line: int) -> int:
        return self.line_starts[line] if line < len(self.line_starts) else len(self.data)

    def line_end(self, line: int) -> int:
        """Return the offset at which the line's break begins."""
        match = _LINE_END.search(self.data, self.line_start(line))
        return match.start() if match else len(self.data)

    def line(self, line: int) -> str:
        return self.slice(self.line_start(line), self.line_end(line))

    def indent_at(self, offset: int) -> str:
        match = _INDENT.match(self.data, self.line_start(self.line_of(offset)))
        return match.group().decode() if match else ""

    def slice(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def replace(self, start: int, end: int, content: str) -> "Text":
        return Text(self.data[:start] + content.encode(errors="replace") + self.data[end:])

    def insert_lines(self, path: str, line: int, lines: list[str]) -> Edit:
        """Return the edit that puts whole lines before `line`, with this text's own line ends."""
        offset = self.line_start(line)
        block = "".join(content + self.newline for content in lines)
        if offset and self.data[offset - 1] not in b"\r\n":
            block = self.newline + block
        return Edit(Span(path, offset, offset), block)


def apply_edits(text: Text, edits: Iterable[Edit]) -> Text:
    """Apply edits that do not overlap, in one pass."""
    parts, end = [], 0
    for span, content in sorted(edits):
        parts += [text.data[end : span.start], content.encode(errors="replace")]
        end = span.end
    return Text(b"".join([*parts, text.data[end:]]))


def difference_of(path: str, before: Text, after: Text) -> Edit:
    """Return the one edit that spans all that differs. It splits no character and no line end."""
    old, new = before.data, after.data
    start = _common_length(old, new)
    while start and (old[start - 1] >= 0x80 or old[start - 1 : start] == b"\r"):
        start -= 1
    tail = _common_length(old[start:][::-1], new[start:][::-1])
    while tail and (old[-tail] >= 0x80 or old[-tail] == ord("\n")):
        tail -= 1
    return Edit(Span(path, start, len(old) - tail), after.slice(start, len(new) - tail))


def _common_length(first: bytes, second: bytes) -> int:
    sizes = range(min(len(first), len(second)) + 1)
    return bisect_right(sizes, False, key=lambda size: first[:size] != second[:size]) - 1
