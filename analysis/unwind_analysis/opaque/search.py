"""Look for the signs in each file. A file is searched again only when it changes."""

import re
from collections.abc import Callable

from unwind_analysis.facts import Opaque
from unwind_analysis.languages import language_of
from unwind_analysis.opaque.signs import SIGNS, Sign
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Span
from unwind_analysis.workspace.listing import is_test

_MOST_IN_A_FILE = 20


class OpaqueIndex:
    def __init__(self, unit_of: Callable[[str], Unit | None]) -> None:
        self._unit_of = unit_of
        self._found: dict[str, list[Opaque]] = {}

    def update(self, changed: set[str]) -> tuple[Opaque, ...]:
        for path in changed:
            self._found.pop(path, None)
            language = None if is_test(path) else language_of(path)
            unit = self._unit_of(path) if language else None
            if language and unit:
                signs = (sign for sign in SIGNS.get(language.name, ()) if sign.mention in unit.text.data)
                if found := [one for sign in signs for one in _matches(unit, sign)]:
                    self._found[path] = found
        return tuple(one for _, found in sorted(self._found.items()) for one in found)


def _matches(unit: Unit, sign: Sign) -> list[Opaque]:
    found = []
    for match in re.finditer(sign.construct, unit.text.data):
        line = unit.text.line(unit.text.line_of(match.start())).lstrip()
        if not line.startswith((unit.grammar.line_comment, "*", "/*")) and not unit.is_in_string(
            match.start()
        ):
            found.append(Opaque(sign.protocol, sign.library, Span(unit.path, *match.span())))
        # Each socket is a surface of its own. A schema or a router is named once in a file.
        if len(found) == (_MOST_IN_A_FILE if sign.protocol == "websocket" else 1):
            break
    return found
