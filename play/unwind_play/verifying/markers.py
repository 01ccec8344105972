"""Read the target's `@unwind-id` markers."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from unwind_analysis.text import Span
from unwind_play.holes import ID_MARKER
from unwind_play.verifying.rescan import Rescan

Found = TypeVar("Found")

_MARKER = re.compile(rb"^[ \t]*(?://|#)[ \t]*@unwind-id[ \t]+(.*\S)", re.MULTILINE)
# A marker is for the code below it, as far as the next blank line or marker.
_PARAGRAPH = re.compile(rb".*\n(?:\s*(?://|#).*\n)*\s*((?:(?![ \t]*(?://|#)[ \t]*@unwind-id)[ \t]*\S.*\n?)*)")


class Markers:
    def __init__(self, rescan: Rescan) -> None:
        self._marked: defaultdict[str, list[Span]] = defaultdict(list)
        # The first marker with each id.
        self.places: dict[str, Span] = {}
        for path, text in rescan.sources.items():
            for marker in _MARKER.finditer(text.data) if ID_MARKER.encode() in text.data else ():
                node = _unquoted(marker[1].decode(errors="replace"))
                self.places.setdefault(node, Span(path, *marker.span(1)))
                if below := _PARAGRAPH.match(text.data, marker.end()):
                    self._marked[node].append(Span(path, *below.span(1)))

    def paths(self, ids: Iterable[str]) -> list[str]:
        return [span.path for one in ids for span in self._marked.get(one, ())]

    def choose(self, ids: Iterable[str], found: Iterable[tuple[Span | None, Found]]) -> list[Found]:
        """Return what stands first below a marker with one of these ids. One place may be several things."""
        marked = [span for one in ids for span in self._marked.get(one, ())]
        below = [(span, one) for span, one in found if span and any(is_within(span, m) for m in marked)]
        first = min((span for span, _ in below), default=None)
        return [one for span, one in below if span == first]


def is_within(inner: Span, outer: Span) -> bool:
    return inner.path == outer.path and outer.start <= inner.start < outer.end


def letters(name: str) -> str:
    """Reduce a name to what stays the same from one language's casing to another's."""
    return re.sub(r"[\W_]", "", name).lower()


def _unquoted(written: str) -> str:
    with suppress(ValueError):
        return str(json.loads(written)) if written.startswith('"') else written
    return written
