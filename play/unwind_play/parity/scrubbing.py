"""Loosen a pattern where a scrubber says so. Twice does no harm, so a new scrubber needs no new golden."""

from typing import Any

from unwind_model.scenarios import Scrub
from unwind_play.parity import patterns
from unwind_play.parity.patterns import ANY, CONTAINS, EACH, IGNORED, UNORDERED, is_operator, matcher
from unwind_play.scenarios.places import Place, is_selected, selector_of
from unwind_play.scenarios.variables import ORIGIN, names_in, whole_name

_KINDS = {bool: "boolean", int: "integer", float: "number", str: "string"}


def scrubbed(pattern: Any, scrub: Scrub, place: Place = ()) -> Any:
    if is_selected(place, scrub.ignore):
        return IGNORED
    if is_selected(place, scrub.shapes):
        return _shape(pattern)
    if is_operator(pattern):
        return {key: _in_operator(key, one, scrub, place) for key, one in pattern.items()}
    if isinstance(pattern, dict):
        # A key that only the rebuild has can be ignored too.
        last = (step for one in scrub.ignore for step in selector_of(one)[-1:] if isinstance(step, str))
        added = {key: IGNORED for key in last if is_selected((*place, key), scrub.ignore)}
        return {key: scrubbed(one, scrub, (*place, key)) for key, one in pattern.items()} | added
    if isinstance(pattern, list):
        items = [scrubbed(one, scrub, (*place, position)) for position, one in enumerate(pattern)]
        if is_selected(place, scrub.shared):
            own = [one for one in items if _is_own(one)]
            return {EACH: _item_shape(items)} | ({CONTAINS: own} if own else {})
        return {UNORDERED: items} if is_selected(place, scrub.unordered) else items
    # A scrubber may name a list of such values.
    places = [place, *[place[:-1]] * bool(place and isinstance(place[-1], int))]
    for selectors, loose in ((scrub.tokens, "token"), (scrub.ids, "id"), (scrub.times, "id")):
        if pattern not in (None, IGNORED, "") and any(is_selected(one, selectors) for one in places):
            if isinstance(pattern, bool):
                return pattern
            return matcher("id" if _shape(pattern) != matcher("string") else loose)
    return pattern


def type_matcher(value: str | bool | int | float) -> str:
    return matcher(_KINDS[type(value)])


def _in_operator(operator: str, operand: Any, scrub: Scrub, place: Place) -> Any:
    if operator == EACH:
        return scrubbed(operand, Scrub(ignore=scrub.ignore), (*place, 0))
    if operator in (UNORDERED, CONTAINS) and isinstance(operand, list):
        return [scrubbed(one, scrub, (*place, position)) for position, one in enumerate(operand)]
    return operand


def _is_own(item: Any) -> bool:
    return any(one not in patterns.MATCHERS and one != ORIGIN for one in names_in(item))


def _shape(pattern: Any) -> Any:
    if is_operator(pattern):
        return {EACH: pattern.get(EACH) or _item_shape(pattern.get(UNORDERED, []))}
    if isinstance(pattern, dict):
        return {key: _shape(one) for key, one in pattern.items()}
    if isinstance(pattern, list):
        return {EACH: _item_shape(pattern)}
    if (name := whole_name(pattern)) is not None:
        return pattern if name in patterns.MATCHERS else ANY
    is_number = type(pattern) in (int, float)
    return ANY if pattern is None else matcher("number") if is_number else type_matcher(pattern)


def _item_shape(items: list[Any]) -> Any:
    """Another database has other rows, with nulls in other places, so only the keys are sure."""
    if not items or not all(isinstance(one, dict) and not is_operator(one) for one in items):
        return ANY
    keys = dict.fromkeys(key for one in items for key in one)
    return {key: ANY if all(one.get(key, IGNORED) != IGNORED for one in items) else IGNORED for key in keys}
