"""Look for the signs in each file. A file is searched again only when it changes."""

import posixpath
import re
from collections.abc import Callable, Iterator

from unwind_analysis.facts import Opaque
from unwind_analysis.languages import language_of
from unwind_analysis.opaque.signs import SIGNS, UNPARSED, Sign
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.listing import is_test

_MOST_IN_A_FILE = 20


class OpaqueIndex:
    suffixes = tuple(UNPARSED)

    def __init__(self, text_of: Callable[[str], Text | None], unit_of: Callable[[str], Unit | None]) -> None:
        self._text_of = text_of
        self._unit_of = unit_of
        self._found: dict[str, list[Opaque]] = {}

    def update(self, changed: set[str]) -> tuple[Opaque, ...]:
        for path in changed:
            self._found.pop(path, None)
            if not is_test(path) and (found := list(self._search(path))):
                self._found[path] = found
        return tuple(one for _, found in sorted(self._found.items()) for one in found)

    def _search(self, path: str) -> Iterator[Opaque]:
        language = language_of(path)
        name = language.name if language else UNPARSED.get(posixpath.splitext(path)[1], "")
        if name in SIGNS and (text := self._text_of(path)):
            for sign in SIGNS[name]:
                if sign.mention in text.data:
                    yield from _matches(path, text, self._unit_of(path) if language else None, sign)


def _matches(path: str, text: Text, unit: Unit | None, sign: Sign) -> list[Opaque]:
    found = []
    comments = (unit.grammar.line_comment if unit else "//", "*", "/*")
    for match in re.finditer(sign.construct, text.data):
        line = text.line(text.line_of(match.start())).lstrip()
        if not line.startswith(comments) and not (unit and unit.is_in_string(match.start())):
            found.append(Opaque(sign.protocol, sign.library, Span(path, *match.span()), sign.host))
        # Each socket is a surface of its own. A schema or a router is named once in a file.
        if len(found) == (_MOST_IN_A_FILE if sign.protocol == "websocket" else 1):
            break
    return found
