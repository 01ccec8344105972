"""Restate the claims about an answer as a step's `then`. A pattern may say less than the test, never more."""

import re
from dataclasses import dataclass, field
from typing import Any

from unwind_play.mining.record import Claim, Matcher
from unwind_play.mining.values import HOLE, UNDEFINED, Contained, Value, is_scalar
from unwind_play.mining.wording import Wording
from unwind_play.parity.patterns import ABSENT, ANY, CONTAINS, IGNORED, LENGTH
from unwind_play.scenarios.places import keys_of
from unwind_play.scenarios.variables import ORIGIN, escaped, reference

_TEST_ORIGIN = re.compile(r"https?://(localhost|testserver)(?=/)")
# Texts and maps have lengths too.
_LISTS = re.compile(r"(?i)(?<![su])s$|data|list|result|children|^$")
_STATUS = re.compile(r"[1-5]\d\d|[2-5]XX")


@dataclass
class Expectations:
    """`dropped` has the claims that are left out, or restated only in part."""

    wording: Wording
    dropped: list[Claim] = field(default_factory=list)
    _is_whole: bool = True
    _is_open: bool = False

    def then_of(self, claims: list[Claim]) -> dict[str, Any]:
        then: dict[str, Any] = {}
        of_json: list[tuple[Claim, Any]] = []
        for claim in claims:
            self._is_whole, self._is_open = True, False
            pattern = self._pattern(claim.pattern, "".join(keys_of(claim.place)[-1:]))
            if pattern == IGNORED or not _takes(then, of_json, claim, pattern):
                self._is_whole = False
            elif claim.part == "json" and not claim.place and claim.is_exact and self._is_whole:
                then |= {} if self._is_open else {"json": pattern, "exact": True}
            self.dropped += [] if self._is_whole else [claim]
        if of_json and "json" not in then:
            then["json"] = self._merged(of_json, 0)
        return {key: then[key] for key in ("status", "headers", "json", "exact", "text") if key in then}

    def _merged(self, claims: list[tuple[Claim, Any]], depth: int) -> Any:
        here = [(claim, one) for claim, one in claims if len(claim.place) == depth]
        stated = [one for claim, one in here if claim.part == "json"]
        below: dict[str | int, list[tuple[Claim, Any]]] = {}
        for claim, one in claims:
            if len(claim.place) > depth:
                below.setdefault(claim.place[depth], []).append((claim, one))
        parts = {key: self._merged(own, depth + 1) for key, own in below.items()}
        if named := {escaped(key): one for key, one in parts.items() if isinstance(key, str)}:
            return {key: one for own in (*stated, named) if isinstance(own, dict) for key, one in own.items()}
        length = next((one for claim, one in here if claim.part == "length"), None)
        if any(isinstance(one, list) for one in stated) or (length is None and not parts):
            return max(stated, key=lambda one: (isinstance(one, dict | list), one != ANY))
        items = {key: one for key, one in parts.items() if isinstance(key, int) and one != ABSENT}
        if type(length) is int and items and length <= 2 * len(items) + 2:
            return [items.get(at, items.get(at - length, ANY)) for at in range(length)]
        # The last item may also be the first.
        distinct = [one for at, one in items.items() if at >= 0] or list(items.values())
        return {LENGTH: length} if not distinct and length is not None else _listed(distinct, length)

    def _pattern(self, value: Value, key: str) -> Any:
        if isinstance(value, dict):
            known = {name: one for name, one in value.items() if name != "" and "\0" not in str(name)}
            self._is_open |= len(known) < len(value)
            return {escaped(str(name)): self._pattern(one, str(name)) for name, one in known.items()}
        if isinstance(value, list):
            return [self._pattern(one, key) for one in value]
        if isinstance(value, str):
            parts = enumerate(HOLE.split(value))
            return "".join(
                self._symbol(self.wording.symbols[int(one)], is_alone=False)
                if at % 2
                else self._text(one, key)
                for at, one in parts
            )
        if value is UNDEFINED:
            return ABSENT
        return value if is_scalar(value) else self._symbol(value, is_alone=True)

    def _text(self, text: str, key: str) -> str:
        if self.wording.is_hidden(text):
            return self.wording.literal(text, key)
        # An error's message may stand under the name of the field that it is about.
        if self.wording.vault.hides("" if " " in text.strip() else key, text):
            self._is_whole = False
            return ANY
        return _TEST_ORIGIN.sub(lambda _: reference(ORIGIN), escaped(text))

    def _symbol(self, symbol: Value, *, is_alone: bool) -> str:
        if isinstance(symbol, Matcher):
            return reference(symbol.name)
        if isinstance(symbol, Contained):
            return f"{ANY}{self._text(symbol.text, '')}{ANY}"
        known = self.wording.variable(symbol, is_alone=is_alone)
        self._is_whole &= known is not None
        return known or (IGNORED if is_alone else ANY)


def _takes(then: dict[str, Any], of_json: list[tuple[Claim, Any]], claim: Claim, pattern: Any) -> bool:
    if claim.part == "status":
        if not all(
            _STATUS.fullmatch(str(one)) for one in (pattern or [0] if type(pattern) is list else [pattern])
        ):
            return False
        earlier = then.get("status", pattern)
        is_both_listed = isinstance(earlier, list) and isinstance(pattern, list)
        shared = [one for one in pattern if one in earlier] if is_both_listed else None
        then["status"] = shared or (earlier if type(earlier) is int else pattern)
    elif claim.part == "header" and claim.place and isinstance(pattern, str | int):
        then.setdefault("headers", {})[claim.place[0]] = pattern
    elif claim.part == "text" and isinstance(pattern, str) and (pattern == "" or pattern.replace(ANY, "")):
        return bool(then.setdefault("text", pattern) == pattern)
    elif claim.part == "json" or (
        claim.part == "length" and type(pattern) is int and _LISTS.search("".join(keys_of(claim.place)[-1:]))
    ):
        of_json.append((claim, pattern))
    else:
        return False
    return True


def _listed(items: list[Any], length: Any) -> Any:
    return {CONTAINS: items} | ({} if length is None else {LENGTH: length})
