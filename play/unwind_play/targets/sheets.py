"""A file as a frame, its imports, and the bodies of its holes."""

import textwrap
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from unwind_analysis.languages import language_of, parse_unit
from unwind_analysis.text import Edit, Text, apply_edits
from unwind_play.holes import START, FileHoles, Hole, find_holes
from unwind_play.imports import bindings_of, dialect_of
from unwind_play.imports.dialect import Binding
from unwind_play.targets import fingerprints


class Body(NamedTuple):
    """A hole's lines as they stand under a marker with this indentation."""

    path: str
    indent: str
    lines: tuple[str, ...]

    @property
    def is_blank(self) -> bool:
        return not "".join(self.lines).strip()

    def fingerprint(self) -> str:
        return fingerprints.of_code(dialect_of(self.path, self._alone()).root)

    def names(self) -> set[str]:
        return fingerprints.names_in(dialect_of(self.path, self._alone()).root)

    def under(self, indent: str) -> str:
        """A line that starts inside a string is that string's text, and does not move."""
        written = _joined(self.lines)
        unit = parse_unit(self.path, Text.of(written))
        if indent == self.indent or unit is None:
            return written
        return _joined(
            tuple(
                indent + line.removeprefix(self.indent)
                if line.strip() and not (number and unit.is_in_string(unit.text.line_start(number) - 1))
                else line
                for number, line in enumerate(self.lines)
            )
        )

    def _alone(self) -> Text:
        return Text.of(textwrap.dedent(_joined(self.lines)))


class Sheet:
    """Its `text` is UTF-8 with line feeds, whatever `data` is."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.is_code = language_of(path) is not None
        try:
            content, self._is_utf8 = data.decode("utf-8-sig"), True
        except UnicodeDecodeError:
            content, self._is_utf8 = data.decode("latin-1"), False
        self.text = Text.of(content.replace("\r\n", "\n").replace("\r", "\n"))

    @cached_property
    def holes(self) -> dict[str, Hole]:
        return {one.id: one for one in self._found.holes}

    @cached_property
    def fault(self) -> str | None:
        """Why its holes cannot be told from the rest, to follow its name."""
        for one in self._found.diagnostics:
            if one.code == "malformed-hole":
                return f"has a broken marker in line {self.text.line_of(one.span.start) + 1}: {one.message}"
        return None if self._is_utf8 else "is not UTF-8"

    @cached_property
    def frame(self) -> str:
        """The fingerprint of all but the imports and the holes' bodies."""
        if not self.is_code:
            return fingerprints.of_data(self.path, self.text.data.decode())
        # A name parses both as a statement and as an expression.
        dialect = dialect_of(
            self.path, self.with_bodies(dict.fromkeys(self.holes, Body(self.path, "", ("_",))))
        )
        imports = [one for one in dialect.root.named_children if dialect.is_import(one)]
        return fingerprints.of_code(dialect.root, imports)

    @cached_property
    def bindings(self) -> set[Binding]:
        return set(bindings_of(self.path, self.text)) if self.is_code else set()

    @cached_property
    def bodies(self) -> dict[str, Body]:
        return {
            identity: Body(
                self.path,
                self.text.indent_at(hole.marker.start),
                tuple(self.text.slice(hole.body.start, hole.body.end).split("\n")[:-1]),
            )
            for identity, hole in self.holes.items()
        }

    def with_bodies(self, bodies: Mapping[str, Body]) -> Text:
        edits = (
            Edit(self.holes[identity].body, body.under(self.bodies[identity].indent))
            for identity, body in bodies.items()
        )
        return apply_edits(self.text, edits)

    @cached_property
    def _found(self) -> FileHoles:
        return find_holes(self.path, self.text) if START.encode() in self.text.data else FileHoles()


def _joined(lines: tuple[str, ...]) -> str:
    return "".join(f"{line}\n" for line in lines)
