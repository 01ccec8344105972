"""Scenarios in which an endpoint is meant to succeed. One that does not apply returns False."""

from typing import Any

from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import Route
from unwind_play.scenarios.deriving.drafting import Draft
from unwind_play.scenarios.deriving.edges import edges_of
from unwind_play.scenarios.deriving.inputs import BODY, Inputs
from unwind_play.scenarios.deriving.keys import key_for
from unwind_play.scenarios.deriving.lifecycles import Move, ways_from_start
from unwind_play.scenarios.deriving.lists import nested, page_scrub, populate
from unwind_play.scenarios.deriving.samples import literal
from unwind_play.scenarios.names import folded

_MOST_EDGES = 16
_MOST_USERS = 3


def happy_path(draft: Draft, route: Route) -> bool:
    draft.prepare(route)
    populate(draft, route)
    inputs = draft.inputs(route)
    is_empty = route.method in ("PUT", "PATCH") and not any(one.is_required for one in _fields(inputs))
    _exercise(draft, draft.inputs(route, is_full=True) if is_empty else inputs)
    return True


def all_fields(draft: Draft, route: Route) -> bool:
    """Beside the happy path, which shows the defaults."""
    if populate(draft, route, is_full=True):
        _exercise(draft, draft.inputs(route))
        made = [row.inputs for row in draft.rows.values()]
        return any(
            not one.is_required and own.at(one.place) is not NOTHING for own in made for one in _fields(own)
        )
    draft.prepare(route)
    least, inputs = draft.inputs(route), draft.inputs(route, is_full=True)
    added = [one for one in _fields(inputs) if least.at(one.place) is NOTHING is not inputs.at(one.place)]
    if not added or (route.method != "POST" and not any(one.is_required for one in _fields(inputs))):
        return False
    _exercise(draft, inputs)
    return True


def bounds(draft: Draft, route: Route) -> bool:
    draft.prepare(route)
    first = draft.inputs(route)
    states = {folded(one.field) for one in (route.entity.lifecycles if route.entity else ())}
    slots = [one for one in first.slots if one.is_enforced and folded(one.name) not in states]
    chosen = [(one, edge.name) for one in slots for edge in edges_of(first, one) if edge.is_valid]
    # Once the usual values have passed, a refusal can only be the bound's.
    draft.succeed(first, "usual values")
    for slot, name in chosen[:_MOST_EDGES]:
        if not route.is_safe and route.parameters and route not in draft.api.creators:
            # A row may allow the request only once.
            draft.rows.pop(draft.api.creator_for_parameter(route, route.parameters[-1]) or route, None)
        if any(one.route is route for one in draft.moves):
            draft.prepare(route)
        inputs = draft.inputs(route)
        value = next(one.value for one in edges_of(inputs, slot) if one.name == name)
        step = draft.succeed(inputs.with_value(slot.place, value), f"{slot.title} {name}")
        step["scrub"] = page_scrub(draft, route, step) if route.is_safe else step["scrub"]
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


def in_use(draft: Draft, route: Route) -> bool:
    """The service may refuse, mark the row, or take the others along. Only the golden can tell."""
    if route.method != "DELETE" or not route.shape.endswith("}"):
        return False
    creator = draft.api.creator_for_parameter(route, route.parameters[-1])
    if creator is None or draft.callers.own_key(route, creator, key_for(creator, route.parameters[-1])):
        return False
    users = [one for one in draft.api.creators if one is not creator and draft.needs(one, creator)]
    for one in users[:_MOST_USERS]:
        draft.make(one)
    draft.send(draft.inputs(route), "delete")
    for one in (route, *users[:_MOST_USERS]):
        draft.read_back(one, is_there=False)
    draft.cover(route, is_success=False)
    return bool(users)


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
            step["then"]["json"] = nested(place, literal(target))
    return True


def _exercise(draft: Draft, inputs: Inputs, name: str = "") -> None:
    draft.succeed(inputs, name)
    draft.cover(inputs.route)
    # What is deleted may be gone, or only marked.
    draft.read_back(inputs.route, is_there=inputs.route.method != "DELETE")


def _fields(inputs: Inputs) -> list[Any]:
    return [one for one in inputs.slots if one.place[0] == BODY and one.name]
