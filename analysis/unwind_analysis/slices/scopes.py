"""Match a slice's `paths` and `routes` against ids."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from unwind_analysis.slices.facts import digest_of
from unwind_model.slices import Slice

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
_WILDCARD = re.compile(r"(\*\*/|\*\*|\*)")
_DIGITS = 6


class Rule(NamedTuple):
    """The greater rule is the narrower. One that `is_new` was written since the slice was last saved."""

    is_route: bool
    length: int
    is_new: bool
    slice: str
    pattern: re.Pattern[str]


class Scopes:
    def __init__(self, slices: Iterable[Slice]) -> None:
        rules = (
            _rule(one, text, is_route)
            for one in slices
            for is_route, texts in ((False, one.paths), (True, one.routes))
            for text in texts
        )
        self._rules = sorted(rules, key=lambda one: (-one.is_route, -one.length, -one.is_new, one.slice))
        self._found: dict[tuple[str, bool], list[Rule]] = {}

    def matching(self, file: str, route: str | None) -> list[Rule]:
        """The narrowest comes first."""
        return [*(self._matching(route, True) if route else ()), *self._matching(file, False)]

    def _matching(self, text: str, is_route: bool) -> list[Rule]:
        if (text, is_route) not in self._found:
            own = (one for one in self._rules if one.is_route == is_route)
            self._found[text, is_route] = [one for one in own if one.pattern.fullmatch(text)]
        return self._found[text, is_route]


def stamp_of_scope(one: Slice) -> str:
    return " ".join(sorted(map(_stamp, (*one.paths, *one.routes))))


def _stamp(text: str) -> str:
    return digest_of(text)[:_DIGITS]


def _rule(owner: Slice, text: str, is_route: bool) -> Rule:
    """A folder or a prefix stands for all that is below it."""
    plain = text.strip().replace("\\", "/").removeprefix("./").strip("/")
    plain = "" if plain == "." else re.sub(r"\*{3,}", "**", plain)
    spelled = "".join(_WILDCARDS.get(one) or re.escape(one) for one in _WILDCARD.split(plain))
    pattern = re.compile(f"/?{spelled}(?:/.*)?" if plain else ".*", re.DOTALL)
    length = len(plain.replace("*", "").strip("/"))
    return Rule(is_route, length, _stamp(text) not in owner.stamp.scope, owner.id, pattern)
