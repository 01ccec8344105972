"""Read and write hole markers.

    // @unwind-hole id=operation:src/billing.ts:chargeCard kind=operation
    throw new Error("unwind-hole: chargeCard");
    // @unwind-hole-end

A marker is a line comment on a line of its own. A value with a space in it is quoted, as in JSON.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from unwind_analysis.facts import Diagnostic
from unwind_analysis.languages import SOURCE_SUFFIXES, parse_unit
from unwind_analysis.text import Edit, Span, Text
from unwind_model.ids import operation_id

SENTINEL = "unwind-hole:"
START = "@unwind-hole"
END = "@unwind-hole-end"
ID_MARKER = "@unwind-id"

_ATTRIBUTE = re.compile(r'\s*([\w-]+)=("(?:[^"\\]|\\.)*"|[^\s"]+)(?=\s|$)')


@dataclass(frozen=True)
class Hole:
    """`marker` is the opening comment, `body` the whole lines between the markers, `whole` all of it."""

    attributes: dict[str, str]
    marker: Span
    body: Span
    whole: Span
    is_filled: bool

    @property
    def id(self) -> str:
        return self.attributes["id"]


@dataclass
class FileHoles:
    holes: list[Hole] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


class HoleIndex:
    """The holes of a workspace. A file is read again only when its text changes."""

    def __init__(self) -> None:
        self._texts: Mapping[str, Text] = {}
        self._found: dict[str, FileHoles] = {}

    def update(self, texts: Mapping[str, Text]) -> dict[str, FileHoles]:
        for path, _ in texts.items() ^ self._texts.items():
            self._found.pop(path, None)
            text = texts.get(path)
            if text and path.endswith(SOURCE_SUFFIXES) and START.encode() in text.data:
                self._found[path] = find_holes(path, text)
        self._texts = dict(texts)
        return dict(sorted(self._found.items()))


def find_holes(path: str, text: Text) -> FileHoles:
    found, ids = FileHoles(), set[str]()
    opened: tuple[Span, str] | None = None
    for marker, word, rest in _markers(path, text):
        if word == START:
            if opened:
                _malformed(found, opened[0], f"This hole has no {END} before the next hole starts.")
            opened = (marker, rest)
        elif opened:
            _close(found, ids, text, *opened, marker)
            opened = None
        else:
            _malformed(found, marker, f"This {END} closes no hole.")
    if opened:
        _malformed(found, opened[0], f"This hole has no {END}.")
    return found


def opening_marker(comment: str, **attributes: str) -> str:
    spelled = (
        f"{key}={value if re.fullmatch(r'[!#-~]+', value) else json.dumps(value)}"
        for key, value in attributes.items()
    )
    return f"{comment} {START} {' '.join(spelled)}"


def unused_id(path: str, name: str, text: Text) -> str:
    taken = {hole.id for hole in find_holes(path, text).holes}
    choices = (
        operation_id(path, f"{name}{number if number > 1 else ''}") for number in range(1, len(taken) + 2)
    )
    return next(choice for choice in choices if choice not in taken)


def wrap_in_hole(selection: Span, text: Text) -> list[Edit]:
    """Put markers around the whole statements that a selection touches, unless that would nest holes."""
    path, selected = selection.path, text.data[selection.start : selection.end]
    unit = parse_unit(path, text)
    start, end = selection.end - len(selected.lstrip()), selection.start + len(selected.rstrip())
    statements = unit.statements_in(start, end) if unit and start < end else None
    if unit is None or statements is None:
        return []
    first, last = text.line_of(statements.start), text.line_of(statements.end - 1)
    indent, comment = text.indent_at(statements.start), unit.grammar.line_comment
    trailing = text.slice(statements.end, text.line_end(last)).strip(" \t;")
    shares_line = text.line_start(first) + len(indent) != statements.start or trailing[:1] not in (
        "",
        comment[0],
    )
    others = find_holes(path, text).holes
    if shares_line or any(
        h.whole.start <= statements.end and statements.start <= h.whole.end for h in others
    ):
        return []
    hole_id = unused_id(path, unit.function_name_at(statements.start) or "region", text)
    return [
        text.insert_lines(path, first, [indent + opening_marker(comment, id=hole_id, kind="operation")]),
        text.insert_lines(path, last + 1, [f"{indent}{comment} {END}"]),
    ]


def _markers(path: str, text: Text) -> list[tuple[Span, str, str]]:
    unit = parse_unit(path, text)
    if unit is None:
        return []
    pattern = re.compile(rf"\s*{unit.grammar.line_comment}\s*({END}|{START})(?![\w-])(.*)")
    markers = []
    for line in sorted({text.line_of(match.start()) for match in re.finditer(START.encode(), text.data)}):
        start = text.line_start(line) + len(text.indent_at(text.line_start(line)))
        if (match := pattern.match(text.line(line))) and not unit.is_in_string(start):
            markers.append((Span(path, start, text.line_end(line)), match[1], match[2]))
    return markers


def _close(found: FileHoles, ids: set[str], text: Text, marker: Span, written: str, closer: Span) -> None:
    try:
        attributes = _attributes(written)
    except ValueError as error:
        _malformed(found, marker, f"This hole's marker cannot be read: {error}.")
        return
    if attributes["id"] in ids:
        _malformed(found, marker, f"Another hole in this file has the id {attributes['id']}.")
        return
    ids.add(attributes["id"])
    first, after = text.line_of(marker.start) + 1, text.line_of(closer.start)
    body = Span(marker.path, text.line_start(first), text.line_start(after))
    content = text.slice(body.start, body.end)
    is_filled = bool(content.strip()) and SENTINEL not in content
    found.holes.append(Hole(attributes, marker, body, marker._replace(end=closer.end), is_filled))
    if not is_filled:
        found.diagnostics.append(
            Diagnostic("unfilled-hole", "warning", f"{attributes['id']} is not filled.", marker)
        )


def _attributes(written: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    position = 0
    while match := _ATTRIBUTE.match(written, position):
        try:
            value = json.loads(match[2]) if match[2].startswith('"') else match[2]
            # Half of a surrogate pair could be neither printed nor stored.
            attributes[match[1]] = value.encode().decode()
        except ValueError:
            break
        position = match.end()
    if rest := written[position:].strip():
        raise ValueError(f"`{rest}` is not key=value, and a value with a space needs double quotes")
    if not attributes.get("id"):
        raise ValueError("it has no id")
    return attributes


def _malformed(found: FileHoles, marker: Span, message: str) -> None:
    found.diagnostics.append(Diagnostic("malformed-hole", "warning", message, marker))
