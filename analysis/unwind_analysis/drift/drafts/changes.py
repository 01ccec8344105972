"""Collect changes of a document's text, by characters, and give them as edits."""

from typing import NamedTuple

from unwind_analysis.drift.tree import Node, Tree
from unwind_analysis.text import Edit, Span


class Slot(NamedTuple):
    """A member as it is written. `start` is at its key or its dash."""

    holder: Node
    start: int
    key: Node | None
    value: Node


class Changes:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._changes: list[tuple[int, int, str]] = []

    def edits(self) -> list[Edit]:
        joined: list[tuple[int, int, str]] = []
        # Of the insertions at one place, the innermost was made first.
        for start, end, text in sorted(self._changes, key=lambda change: change[:2]):
            if joined and start <= joined[-1][1]:
                first, last, earlier = joined.pop()
                start, end, text = first, max(last, end), earlier + text
            joined.append((start, end, text))
        path, offset = self._tree.path, self._tree.offset
        return [Edit(Span(path, offset(start), offset(end)), text) for start, end, text in joined]

    def add(self, start: int, end: int, text: str) -> None:
        if self._tree.source[start:end] != text:
            self._changes.append((start, end, text))

    def below(self, lines: list[str], margin: str) -> str:
        return "".join(self._tree.text.newline + (line and margin + line) for line in lines)
