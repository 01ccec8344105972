"""Scenarios in which an endpoint is meant to succeed. One that does not apply returns False."""

from contextlib import suppress
from typing import Any

from unwind_play.parity.patterns import LENGTH, NOTHING
from unwind_play.scenarios.deriving.api import Route
from unwind_play.scenarios.deriving.drafting import Draft
from unwind_play.scenarios.deriving.edges import edges_of
from unwind_play.scenarios.deriving.inputs import BODY, Inputs
from unwind_play.scenarios.deriving.lifecycles import Move, ways_from_start
from unwind_play.scenarios.deriving.samples import NoValueError, literal, range_of
from unwind_play.scenarios.deriving.scrubs import scrub_for
from unwind_play.scenarios.names import folded
from unwind_play.scenarios.places import Place
from unwind_play.scenarios.variables import escaped

_LISTED_ROWS = 3
_MOST_EDGES = 16
_PAGE_SIZES = ("limit", "perpage", "pagesize", "size", "take", "first")
_STARTS = {"offset": 1, "skip": 1, "page": 2, "pagenumber": 2}
_FAR = 100_000


def happy_path(draft: Draft, route: Route) -> bool:
    draft.prepare(route)
    _populate(draft, route)
    inputs = draft.inputs(route)
    is_empty = route.method in ("PUT", "PATCH") and not any(one.is_required for one in _fields(inputs))
    _exercise(draft, draft.inputs(route, is_full=True) if is_empty else inputs)
    return True


def all_fields(draft: Draft, route: Route) -> bool:
    """Beside the happy path, which shows the defaults."""
    draft.prepare(route)
    least, inputs = draft.inputs(route), draft.inputs(route, is_full=True)
    added = [one for one in _fields(inputs) if least.at(one.place) is NOTHING is not inputs.at(one.place)]
    if not added or (route.method != "POST" and not any(one.is_required for one in _fields(inputs))):
        return False
    _exercise(draft, inputs)
    return True


def bounds(draft: Draft, route: Route) -> bool:
    first = draft.inputs(route)
    states = {folded(one.field) for one in (route.entity.lifecycles if route.entity else ())}
    slots = [one for one in first.slots if one.is_enforced and folded(one.name) not in states]
    chosen = [(one, edge.name) for one in slots for edge in edges_of(first, one) if edge.is_valid]
    for position, (slot, name) in enumerate(chosen[:_MOST_EDGES]):
        if position and not route.is_safe and route.parameters and route not in draft.api.creators:
            # A row may allow the request only once.
            draft.rows.pop(draft.api.creator_for_parameter(route, route.parameters[-1]) or route, None)
        if any(one.route is route for one in draft.moves):
            draft.prepare(route)
        inputs = draft.inputs(route)
        value = next(one.value for one in edges_of(inputs, slot) if one.name == name)
        step = draft.succeed(inputs.with_value(slot.place, value), f"{slot.title} {name}")
        step["scrub"] = _page_scrub(draft, route, step) if route.is_safe else step["scrub"]
    draft.cover(route)
    return bool(chosen)


def crud(draft: Draft, route: Route) -> bool:
    """A second row stands by, to show a write that reaches too far."""
    item = f"{route.shape.rstrip('/')}/{{}}"
    writes = list(filter(None, (draft.api.at(one, item) for one in ("PUT", "PATCH", "DELETE"))))
    if draft.api.creator_at(route.shape) is not route or not writes:
        return False
    if draft.callers.own_key(writes[0], route, "id"):
        return False
    other = draft.make(route)
    _exercise(draft, draft.inputs(route), "create")
    for one in writes:
        inputs = draft.inputs(one, is_full=True)
        _exercise(draft, inputs, "delete" if one.method == "DELETE" else "update")
        if one.method == "DELETE":
            draft.send(inputs, "delete again")
    if lister := draft.api.at("GET", route.shape):
        draft.succeed(draft.inputs(lister), "list")
    draft.rows[route] = other
    draft.read_back(route)
    return True


def pagination(draft: Draft, route: Route) -> bool:
    if route.method != "GET" or not draft.api.creator_at(route.shape):
        return False
    inputs = draft.inputs(route)
    named = {folded(one.name): one for one in inputs.slots if one.place[0] == "query"}
    size = next((named[one] for one in _PAGE_SIZES if one in named), None)
    start = next((one for one in _STARTS if one in named), None)
    if not (size or start) or not _populate(draft, route):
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
        step["scrub"] = _page_scrub(draft, route, step)
        if size and count == 1 and len(lists) == 1 and name != "past the end":
            step["then"] = (step["then"] or {}) | {"json": _nested(lists[0], {LENGTH: 1})}
    draft.cover(route)
    return True


def transition(draft: Draft, move: Move, state: str) -> bool:
    """Try a move from a state, whether or not that is allowed."""
    for one in ways_from_start(draft.moves, move)[state]:
        draft.succeed(draft.moving(one), "set up")
    is_legal, target = move.starts_from(state), move.transition.target
    name = f"from {state} to {target}"
    if is_legal:
        draft.succeed(draft.moving(move), name)
    else:
        draft.send(draft.moving(move), name, ["4XX"] if move.route.statuses(409) else None)
    draft.cover(move.route, is_success=is_legal)
    if read := draft.read_back(move.route):
        reader, step = read
        place = draft.api.place_in(reader, move.lifecycle.field)
        members = dict(draft.api.schemas.members(reader.answer))
        if is_legal and place and target in members[place].choices:
            step["then"]["json"] = _nested(place, literal(target))
    return True


def _exercise(draft: Draft, inputs: Inputs, name: str = "") -> None:
    draft.succeed(inputs, name)
    draft.cover(inputs.route)
    # What is deleted may be gone, or only marked.
    draft.read_back(inputs.route, is_there=inputs.route.method != "DELETE")


def _populate(draft: Draft, route: Route) -> bool:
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
            draft.succeed(draft.inputs(one), "set up")
    return len(draft.steps) > before


def _page_scrub(draft: Draft, route: Route, step: dict[str, Any]) -> dict[str, list[str]]:
    return scrub_for(draft.api, route, is_own=not {"shared", "shapes"} & step["scrub"].keys(), is_page=True)


def _fields(inputs: Inputs) -> list[Any]:
    return [one for one in inputs.slots if one.place[0] == BODY and one.name]


def _nested(place: Place, pattern: Any) -> Any:
    return {escaped(str(place[0])): _nested(place[1:], pattern)} if place else pattern
