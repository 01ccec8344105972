"""Scenarios for an endpoint that lists or sums up rows. One that does not apply returns False."""

from contextlib import suppress
from typing import Any

from unwind_play.parity.patterns import LENGTH
from unwind_play.scenarios.deriving.api import Route
from unwind_play.scenarios.deriving.drafting import Draft
from unwind_play.scenarios.deriving.inputs import BODY
from unwind_play.scenarios.deriving.samples import OWN, NoValueError, range_of
from unwind_play.scenarios.deriving.scrubs import scrub_for
from unwind_play.scenarios.names import folded, is_secret
from unwind_play.scenarios.places import Place
from unwind_play.scenarios.variables import escaped

_LISTED_ROWS = 3
_PAGE_SIZES = ("limit", "perpage", "pagesize", "size", "take", "first")
_STARTS = {"offset": 1, "skip": 1, "page": 2, "pagenumber": 2}
_FAR = 100_000
_SEARCHES = ("q", "search", "query", "keyword", "term")


def pagination(draft: Draft, route: Route) -> bool:
    if route.method != "GET" or not draft.api.creator_at(route.shape):
        return False
    inputs = draft.inputs(route)
    named = {folded(one.name): one for one in inputs.slots if one.place[0] == "query"}
    size = next((named[one] for one in _PAGE_SIZES if one in named), None)
    start = next((one for one in _STARTS if one in named), None)
    if not (size or start) or not populate(draft, route):
        return False
    pages, count = [], int(max(range_of(size.shape).low or 1, 1)) if size else 0
    if size:
        inputs = inputs.with_value(size.place, count)
        pages.append(("the first page", inputs))
    if start:
        pages.append(("the next page", inputs.with_value(named[start].place, _STARTS[start])))
        pages.append(("past the end", inputs.with_value(named[start].place, _FAR)))
    lists = list(draft.api.lists_in(route))
    for position, (name, page) in enumerate(pages):
        step = draft.send(page, name, None if position or not size else route.successes)
        step["scrub"] = page_scrub(draft, route, step)
        if size and count == 1 and len(lists) == 1 and name != "past the end":
            step["then"] = (step["then"] or {}) | {"json": nested(lists[0], {LENGTH: 1})}
    draft.cover(route)
    return True


def filters(draft: Draft, route: Route) -> bool:
    """Only a value that no other scenario has makes the answer the same on each run."""
    creator = draft.api.creator_at(route.shape)
    if not creator or not populate(draft, route):
        return False
    inputs, row, before = draft.inputs(route), draft.rows[creator].inputs, len(draft.steps)
    own = [one for one in row.slots if one.place[0] == BODY and OWN in str(row.sent(one.name))]
    for slot in (one for one in inputs.slots if one.place[0] == "query" and not one.is_required):
        is_search = folded(slot.name) in _SEARCHES
        named = (one for one in own if is_search or folded(one.name) == folded(slot.name))
        if source := next((one for one in named if not is_secret(one.name)), None):
            step = draft.succeed(inputs.with_value(slot.place, row.sent(source.name)), f"by {slot.title}")
            step["scrub"] = scrub_for(draft.api, route, is_own=True)
    draft.cover(route)
    return len(draft.steps) > before


def populate(draft: Draft, route: Route, *, is_full: bool = False) -> bool:
    """Give a list or a summary something to show, and say whether that was possible."""
    if route.method != "GET":
        return False
    creator, before = draft.api.creator_at(route.shape), len(draft.steps)
    creators = [creator] * _LISTED_ROWS if creator in draft.api.creators and creator else []
    if not creators and route.parameters:
        owner = route.shape.rpartition("{}")[0] + "{}/"
        inner = (one for one in draft.api.creators if one.shape.startswith(owner) and one.entity)
        is_summary = not route.shape.endswith("}")
        creators = [
            one for one in inner if is_summary and one.entity and one.entity.id in route.endpoint.entities
        ]
    with suppress(NoValueError):
        for one in creators:
            draft.succeed(draft.inputs(one, is_full=is_full), "set up")
    return len(draft.steps) > before


def page_scrub(draft: Draft, route: Route, step: dict[str, Any]) -> dict[str, list[str]]:
    return scrub_for(draft.api, route, is_own=not {"shared", "shapes"} & step["scrub"].keys(), is_page=True)


def nested(place: Place, pattern: Any) -> Any:
    return {escaped(str(place[0])): nested(place[1:], pattern)} if place else pattern
