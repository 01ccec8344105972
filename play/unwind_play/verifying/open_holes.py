"""Say which holes each node still waits for. An ejected target has only their placeholders."""

import re
from collections import defaultdict
from collections.abc import Iterator

from unwind_analysis.text import Span, Text
from unwind_play.design.names import Name
from unwind_play.design.nodes import Column, Design, Gap, Property
from unwind_play.holes import SENTINEL
from unwind_play.verifying.markers import is_within, letters
from unwind_play.verifying.rescan import Rescan

_PLACEHOLDER = re.compile(rb"%b +([^\n\"'`]+)" % SENTINEL.encode())
_FIRST_NAME = re.compile(r"""\s*(?:"(.*?)"|(\w*))""")


class OpenHoles:
    def __init__(self, design: Design, rescan: Rescan) -> None:
        self.present = {one.id for one in rescan.holes}
        self._open = [(one.marker, one.id) for one in rescan.holes if not one.is_filled]
        self.unfilled = {identity for _, identity in self._open}
        for span, text in _bare_placeholders(rescan):
            name = text.slice(span.start, span.end).strip()
            self._open.append((span, name))
            self.unfilled.update(one.id for one in _gaps_at(design, name, text, text.line_of(span.start)))
        self._by_node: defaultdict[str, list[str]] = defaultdict(list)
        for gap in (one for one in design.gaps if one.id in self.unfilled):
            for node in gap.nodes:
                self._by_node[node].append(str(gap.id))

    def of(self, node: str, code: Span | None = None) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.within(code), *self._by_node.get(node, ())]))

    def within(self, code: Span | None) -> list[str]:
        """A hole that a person put into a node's code counts too."""
        return [identity for span, identity in self._open if code and is_within(span, code)]


def _bare_placeholders(rescan: Rescan) -> Iterator[tuple[Span, Text]]:
    for path, text in rescan.sources.items():
        holes = [one.whole for one in rescan.holes if one.whole.path == path]
        for found in _PLACEHOLDER.finditer(text.data):
            span = Span(path, *found.span(1))
            if not any(is_within(span, one) for one in holes):
                yield span, text


def _gaps_at(design: Design, name: str, text: Text, line: int) -> list[Gap]:
    """A guard's placeholder names it. A type's stands above its field, in its owner's declaration."""
    if guards := [one.gap for one in design.guards if letters(one.name.snake) == letters(name)]:
        return guards
    below = _FIRST_NAME.match(text.line(line + 1)) if line + 1 < len(text.line_starts) else None
    field = letters(below[1] or below[2] or "") if below else ""
    head = next((one for at in range(line, -1, -1) if (one := text.line(at))[:1].isalpha()), "")
    members: list[tuple[Name, Column | Property]] = [
        (own.name, one) for own in design.tables for one in own.columns
    ]
    members += ((own.name, one) for own in design.models for one in own.properties)
    found = [
        (owner, one.gap)
        for owner, one in members
        if one.gap and letters(one.name.snake) == field and letters(owner.snake) in letters(head)
    ]
    longest = max((len(owner.snake) for owner, _ in found), default=0)
    return [gap for owner, gap in found if len(owner.snake) == longest]
