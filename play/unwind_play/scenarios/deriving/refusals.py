"""Scenarios in which an endpoint is likely to refuse. One that does not apply returns False."""

from unwind_model.scenarios import ANONYMOUS
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import Route
from unwind_play.scenarios.deriving.callers import STRANGER, is_sign_in
from unwind_play.scenarios.deriving.drafting import Draft
from unwind_play.scenarios.deriving.edges import edges_of
from unwind_play.scenarios.deriving.inputs import BODY
from unwind_play.scenarios.deriving.keys import absent_key, referent_of
from unwind_play.scenarios.deriving.samples import OWN
from unwind_play.scenarios.deriving.schemas import is_scalar
from unwind_play.scenarios.names import folded

_MOST_FAULTS = 40


def validation(draft: Draft, route: Route) -> bool:
    draft.prepare(route)
    first = draft.inputs(route)
    chosen = [
        (slot, edge.name)
        for slot in first.slots
        for edge in edges_of(first, slot)
        if not edge.is_valid and (slot.is_enforced or edge.value is NOTHING) and 1 not in slot.place
    ]
    # Where there are too many, each kind of fault is tried before any is tried twice.
    ranks = {at: [name for _, name in chosen[:at]].count(name) for at, (_, name) in enumerate(chosen)}
    statuses = route.statuses(400, 422) if _is_served(route) else []
    for position in sorted(sorted(ranks, key=lambda one: ranks[one])[:_MOST_FAULTS]):
        (slot, name), inputs = chosen[position], draft.inputs(route)
        edge = next(one for one in edges_of(inputs, slot) if one.name == name)
        expected = statuses if slot.is_enforced and edge.is_sure else None
        draft.send(inputs.with_value(slot.place, edge.value), f"{slot.title} {name}", expected)
    if route not in draft.api.creators:
        draft.read_back(route)
    draft.cover(route, is_success=False)
    return bool(chosen)


def auth(draft: Draft, route: Route) -> bool:
    wrong = f"wrong{OWN}"
    if is_sign_in(route):
        inputs = draft.inputs(route)
        slot = next((one for one in inputs.slots if folded(one.name) == "password" and one.is_given), None)
        if slot:
            draft.send(inputs.with_value(slot.place, wrong), "a wrong password")
        draft.cover(route, is_success=False)
        return bool(slot)
    if route.endpoint.auth != "required":
        return False
    draft.makes_up = True
    inputs, guards = draft.inputs(route), route.endpoint.guards
    is_sure = _is_served(route) and any(one.auth == "required" and not one.conditional for one in guards)
    # A guard that sends browsers to a page to sign in may do either.
    statuses = route.statuses(401, 403) if is_sure and not route.statuses(302, 303) else []
    draft.send(inputs, "no credentials", statuses, ANONYMOUS)
    kinds = {own.type for one in guards for own in one.schemes}
    if kinds & {"bearer", "oauth2", "openIdConnect", "basic"}:
        credentials = {"basic": {"user": wrong, "password": wrong}} if "basic" in kinds else {"bearer": wrong}
        draft.send(inputs, "wrong credentials", None, ANONYMOUS)["when"]["http"] |= credentials
    if login := draft.callers.basic_user(route):
        step = draft.send(inputs, "a wrong password", None, ANONYMOUS)
        step["when"]["http"]["basic"] = {"user": login, "password": wrong}
    # One role may include another, so only the golden can tell.
    if other := draft.callers.other_than(route):
        draft.send(inputs, "another role", None, other)
    if route.parameters and draft.callers.has_stranger(route):
        draft.send(inputs, "another caller", None, STRANGER)
    if route not in draft.api.creators and route.parameters:
        draft.read_back(route, is_there=False)
    draft.cover(route, is_success=False)
    return True


def not_found(draft: Draft, route: Route) -> bool:
    draft.makes_up = not draft.callers.why_spared(route)
    inputs, handling = draft.inputs(route), route.endpoint.handling
    last = [("path", one) for one in route.parameters[-1:]]
    slots = [
        one
        for one in inputs.slots
        if (one.place in last and not one.shape.choices)
        or (
            one.is_given
            and referent_of(draft.api, route, one, draft.api.schemas.shape(one.shape.keywords.get("items")))
        )
    ]
    is_plain = bool(handling and handling.kind == "crud" and handling.action == "read") and _is_served(route)
    for slot in slots:
        is_sure = is_plain and slot.place in last and route.shape.endswith("}") and route.statuses(404)
        absent = draft.inputs(route).with_value(slot.place, absent_key(draft.api, route, slot))
        draft.send(absent, f"no such {slot.title}", ["4XX"] if is_sure else None)
    draft.cover(route, is_success=False)
    return bool(slots)


def conflict(draft: Draft, route: Route) -> bool:
    if route not in draft.api.creators or route.entity is None:
        return False
    singles = [[one.name] for one in route.entity.fields if one.unique or one.primary]
    first = draft.inputs(route)
    sent = [one for one in first.slots if one.place[0] == BODY and is_scalar(first.at(one.place))]
    columns = {
        folded(name): one
        for one in sent
        if (own := route.column(one.name))
        for name in (own.name, own.column or "")
    }
    groups = [
        [columns[folded(one)] for one in own if folded(one) in columns]
        for own in singles + route.entity.uniques
    ]
    draft.succeed(first, "set up")
    # The code may have a rule that the table lacks.
    draft.send(first, "the same request")
    for slots in filter(None, groups):
        inputs = draft.inputs(route)
        for slot in slots:
            inputs = inputs.with_value(slot.place, first.at(slot.place))
        # The database refuses, but only the golden knows what the service makes of that.
        draft.send(inputs, f"the same {' and '.join(one.title for one in slots)}")
    draft.cover(route, is_success=False)
    return bool(sent)


def _is_served(route: Route) -> bool:
    return route.endpoint.resolution != "conditional"
