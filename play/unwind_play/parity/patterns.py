"""Match JSON against a pattern. `docs/scenarios.md` gives the language."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from unwind_play.scenarios.places import Place, spelled
from unwind_play.scenarios.variables import DOLLAR, PLACEHOLDER, as_text, filled, reference, whole_name

UNORDERED, CONTAINS, EACH, LENGTH = OPERATORS = ("$unordered", "$contains", "$each", "$length")
ANY, ABSENT, IGNORED = map(reference, ("any", "absent", "ignored"))

DATE = r"\d{4}-\d\d-\d\d"
TIME = (
    rf"{DATE}[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?UTC| ?[+-]\d\d:?\d\d)?"
    r"|[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT"
)
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# What each matcher takes within a longer text.
MATCHERS = {
    "any": r".*",
    "any.string": r".*",
    "any.integer": r"-?\d+",
    "any.number": r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?",
    "any.boolean": r"true|false",
    "any.array": r"\[.*\]",
    "any.object": r"\{.*\}",
    "any.id": r"[\w-]+",
    "any.token": r"\S+",
    "any.uuid": UUID,
    "any.date": DATE,
    "any.time": TIME,
    "absent": "",
    "ignored": r".*",
}

_TYPES: dict[str, tuple[type, ...]] = {
    "any.string": (str,),
    "any.number": (int, float),
    "any.boolean": (bool,),
    "any.array": (list,),
    "any.object": (dict,),
}
_TOLERANCE = 1e-9


class _Nothing:
    """Stands where a key or a body is not there."""


NOTHING = _Nothing()


class Difference(NamedTuple):
    """`expected` is a pattern, with its variables filled. `remark` says how it is meant."""

    subject: str
    expected: Any
    actual: Any
    remark: str = ""


def matcher(kind: str) -> str:
    return reference(f"any.{kind}")


def is_operator(pattern: Any) -> bool:
    return isinstance(pattern, dict) and bool(pattern) and pattern.keys() <= set(OPERATORS)


def is_status(expected: list[Any], status: int) -> bool:
    return status in expected or f"{status // 100}XX" in expected


@dataclass(frozen=True)
class Comparer:
    """Where it `is_exact`, an object may have no keys but the pattern's."""

    values: Mapping[str, Any]
    is_exact: bool = False

    def fits(self, pattern: Any, actual: Any) -> bool:
        return next(self.differences(pattern, actual), None) is None

    def differences(self, pattern: Any, actual: Any, place: Place = ()) -> Iterator[Difference]:
        if is_operator(pattern) and isinstance(actual, list):
            yield from self._of_operators(pattern, actual, place)
        elif isinstance(pattern, dict) and not is_operator(pattern) and isinstance(actual, dict):
            wanted = {as_text(filled(key, self.values)): own for key, own in pattern.items()}
            for key in wanted | (actual if self.is_exact else {}):
                yield from self.differences(wanted.get(key, ABSENT), actual.get(key, NOTHING), (*place, key))
        elif isinstance(pattern, list) and isinstance(actual, list) and len(pattern) == len(actual):
            for position, (own, item) in enumerate(zip(pattern, actual, strict=True)):
                yield from self.differences(own, item, (*place, position))
        elif isinstance(pattern, dict | list) or not self._fits_scalar(pattern, actual):
            yield self._difference(place, pattern, actual)

    def fits_text(self, pattern: Any, actual: Any) -> bool:
        """For a header or a plain body, in which even a number is text."""
        if actual is NOTHING or pattern == ABSENT:
            return self._fits_scalar(pattern, actual)
        parts = [
            re.escape(part) if position % 2 == 0 else self._expression(part)
            for position, part in enumerate(PLACEHOLDER.split(as_text(pattern)))
        ]
        return isinstance(actual, str) and bool(re.fullmatch("".join(parts), actual, re.DOTALL))

    def _expression(self, name: str) -> str:
        if name in MATCHERS:
            return f"(?:{MATCHERS[name]})"
        return re.escape(DOLLAR if name == DOLLAR else as_text(self.values[name]))

    def _fits_scalar(self, pattern: Any, actual: Any) -> bool:
        name = whole_name(pattern)
        if name in ("absent", "ignored") or actual is NOTHING:
            return name == "ignored" or (name == "absent" and actual is NOTHING)
        if name in MATCHERS:
            return _is_kind(name, actual)
        if name is not None:
            return _is_equal(self.values[name], actual)
        return self.fits_text(pattern, actual) if isinstance(pattern, str) else _is_equal(pattern, actual)

    def _of_operators(self, pattern: dict[str, Any], actual: list[Any], place: Place) -> Iterator[Difference]:
        if LENGTH in pattern and not self.fits(pattern[LENGTH], len(actual)):
            yield self._difference(place, pattern[LENGTH], len(actual), "its length")
        if EACH in pattern:
            each = (self.differences(pattern[EACH], one, (*place, at)) for at, one in enumerate(actual))
            # The first item that differs speaks for all.
            yield from next(filter(None, map(list, each)), [])
        for operator in sorted(pattern.keys() & {UNORDERED, CONTAINS}):
            wanted = pattern[operator] if isinstance(pattern[operator], list) else [pattern[operator]]
            paired = self._pairs(wanted, actual)
            spare = sorted(set(range(len(actual))) - set(paired.values()))
            for own in (own for position, own in enumerate(wanted) if position not in paired):
                yield from self._of_nearest(own, actual, spare, place)
            for at in spare if operator == UNORDERED else ():
                yield self._difference((*place, at), ABSENT, actual[at])

    def _of_nearest(self, own: Any, actual: list[Any], spare: list[int], place: Place) -> list[Difference]:
        """An item that is nearly right makes a better report than the whole list."""
        tries = {at: list(self.differences(own, actual[at], (*place, at))) for at in spare}
        if tries and isinstance(own, dict):
            nearest = min(reversed(tries), key=lambda at: len(tries[at]))
            if len(tries[nearest]) < len(own):
                spare.remove(nearest)
                return tries[nearest]
        return [self._difference(place, own, NOTHING, "one of its items")]

    def _pairs(self, wanted: list[Any], actual: list[Any]) -> dict[int, int]:
        """Give as many patterns as possible an item of their own."""
        free, paired = dict(enumerate(actual)), {}
        for position, own in enumerate(wanted):
            if (at := next((at for at, item in free.items() if self.fits(own, item)), None)) is not None:
                paired[position] = at
                del free[at]
        if len(paired) == len(wanted):
            return paired
        # A loose pattern may have taken the only item that fits a strict one.
        import networkx

        graph: networkx.Graph[int] = networkx.Graph(
            (position, ~at)
            for position, own in enumerate(wanted)
            for at, item in enumerate(actual)
            if self.fits(own, item)
        )
        matched = networkx.bipartite.hopcroft_karp_matching(graph, [one for one in graph if one >= 0])
        return {position: ~at for position, at in matched.items() if position >= 0}

    def _difference(self, place: Place, pattern: Any, actual: Any, remark: str = "") -> Difference:
        expected = NOTHING if pattern == ABSENT else filled(pattern, self.values)
        return Difference(spelled(place), expected, actual, remark)


def _is_kind(name: str, actual: Any) -> bool:
    if name in _TYPES:
        return type(actual) in _TYPES[name]
    is_integer = type(actual) is int or (type(actual) is float and actual.is_integer())
    if name in ("any.id", "any.token"):
        return (isinstance(actual, str) and bool(actual)) or (name == "any.id" and is_integer)
    if name in ("any", "any.integer"):
        return name == "any" or is_integer
    return isinstance(actual, str) and bool(re.fullmatch(MATCHERS[name], actual))


def _is_equal(expected: Any, actual: Any) -> bool:
    kinds = {type(expected), type(actual)}
    if kinds in ({float}, {int, float}):
        try:
            return math.isclose(expected, actual, rel_tol=_TOLERANCE)
        except OverflowError:
            return False
    return len(kinds) == 1 and bool(expected == actual)
