"""Find one's way in the text between a document's nodes. All places count characters."""

import re

_LINE_END = re.compile(r"[\r\n]|\Z")
_GAP = re.compile(r"(?:\s+|#[^\r\n]*)*")
_BLANKS = re.compile(r"\s*")
_INDENT = re.compile(r"[ \t]*")
_NEXT_COMMENT = re.compile(r"(?:\r\n|\r|\n)([ \t]*)#[^\r\n]*")
_NEXT_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[ \t]*(?=[\r\n])")


class Lines:
    def __init__(self, source: str) -> None:
        self._source = source
        self._first = int(source.startswith("\ufeff"))

    def start(self, index: int) -> int:
        after_feed = self._source.rfind("\n", 0, index) + 1
        return max(after_feed, self._source.rfind("\r", after_feed, index) + 1, self._first)

    def end(self, index: int) -> int:
        match = _LINE_END.search(self._source, index)
        return match.start() if match else index

    def previous_end(self, index: int) -> int:
        start = self.start(index)
        return start - (2 if self._source.endswith("\r\n", 0, start) else 1)

    def indent(self, index: int) -> str:
        return self._source[self.start(index) : self._skip(_INDENT, self.start(index))]

    def margin(self, index: int) -> str:
        """Return the blanks that lead to the same column on another line."""
        return re.sub(r"\S", " ", self._source[self.start(index) : index])

    def opens_line(self, index: int) -> bool:
        """Say whether the place is the first of a line that has another above it."""
        start = self.start(index)
        return start > self._first and self._skip(_INDENT, start) >= index

    def are_apart(self, start: int, end: int) -> bool:
        return any(self._source.find(mark, start, end) >= 0 for mark in "\n\r")

    def next_token(self, index: int) -> int:
        return self._skip(_GAP, index)

    def next_character(self, index: int) -> int:
        return self._skip(_BLANKS, index)

    def has_blank_line_after(self, line_end: int) -> bool:
        return _NEXT_BLANK_LINE.match(self._source, line_end) is not None

    def end_with_comments(self, index: int, margin: str) -> int:
        """Return where the line ends, or the comments below it that are indented beyond `margin`."""
        end = self.end(index)
        while (comment := _NEXT_COMMENT.match(self._source, end)) and len(comment[1]) > len(margin):
            end = comment.end()
        return end

    def _skip(self, pattern: re.Pattern[str], index: int) -> int:
        match = pattern.match(self._source, index)
        return match.end() if match else index
