"""Convert between byte offsets and the positions of the encoding that the editor chose."""

from lsprotocol import types

from unwind_analysis.text import Span, Text

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    def __init__(self, encoding: str = "utf-16") -> None:
        self._codec, self._unit_size = _CODECS[encoding]

    def position(self, text: Text, offset: int) -> types.Position:
        line = text.line_of(offset)
        before = text.slice(text.line_start(line), offset)
        return types.Position(line, len(before.encode(self._codec)) // self._unit_size)

    def range(self, text: Text, span: Span) -> types.Range:
        return types.Range(self.position(text, span.start), self.position(text, span.end))

    def offset(self, text: Text, position: types.Position) -> int:
        """A position past the end of its line, or within a character, moves back to the nearest place."""
        units = text.line(position.line).encode(self._codec)[: position.character * self._unit_size]
        return text.line_start(position.line) + len(units.decode(self._codec, errors="ignore").encode())
