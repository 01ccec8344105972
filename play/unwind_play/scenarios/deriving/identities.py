"""Propose the identities of a first parity.yaml."""

import re
from collections import Counter
from typing import Any

from unwind_model.scenarios import Settings
from unwind_model.spec import Scheme
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.callers import LOGIN_NAMES, STRANGER, USER, is_sign_in, roles_for
from unwind_play.scenarios.deriving.inputs import BODY, Filler, Inputs, Slot
from unwind_play.scenarios.deriving.keys import key_for
from unwind_play.scenarios.deriving.samples import NoValueError, Variant
from unwind_play.scenarios.names import folded, words_of
from unwind_play.scenarios.places import Place, spelled
from unwind_play.scenarios.variables import ENVIRONMENT, escaped, reference

_SIGNING_UP = re.compile(r"signup|regist(er|ration)")
_SELF_MADE_ROLES = (USER, "member", "customer")
_TOKENS = ("accesstoken", "token", "jwt", "authtoken", "access", "idtoken", "key")
# No request of a scenario has this number, so none repeats an identity's values.
_NUMBER = 200

Data = dict[str, Any]


def starter_settings(api: Api, routes: list[Route]) -> Settings:
    guarded = [one for one in routes if one.endpoint.auth == "required"]
    names = sorted({roles_for(one)[0] for one in guarded})
    identities = {
        name: _identity(api, name, [one for one in guarded if roles_for(one)[0] == name], position)
        for position, name in enumerate(names)
    }
    own = next((one for one in names if one in _SELF_MADE_ROLES), None)
    if own and _sign_up(api, 0) and any(one.parameters for one in guarded):
        fitting = [one for one in guarded if roles_for(one)[0] == own]
        identities.setdefault(STRANGER, _identity(api, own, fitting, len(names)))
    return Settings.model_validate({"formatVersion": 1, "identities": identities})


def _identity(api: Api, name: str, routes: list[Route], position: int) -> Data:
    def variable(what: str) -> str:
        service = "".join(one.name for one in api.spec.services[:1])
        spelling = re.sub(r"[^A-Z\d]+", "_", f"{service}_{name}_{what}".upper()).lstrip("_0123456789")
        return reference(ENVIRONMENT + spelling)

    scheme = _scheme(routes)
    sign_up = _sign_up(api, position) if name in _SELF_MADE_ROLES else None
    values: Data = {"username": variable("username"), "password": variable("password")}
    steps = []
    if sign_up:
        own = {
            one: value for one in (*LOGIN_NAMES, "password") if (value := sign_up.sent(one)) is not NOTHING
        }
        values = {key: one for key, one in own.items() if isinstance(one, str)}
        key = api.place_in(sign_up.route, key_for(sign_up.route, "id"))
        steps.append(_step(_with_variables(sign_up, values), {"id": key} if "id" not in values else {}))
    if scheme.type == "basic":
        is_keyed = sign_up and "id" in values and "username" not in values
        login = "id" if is_keyed else next(one for one in (*LOGIN_NAMES, "password") if one in values)
        credentials = {"basic": {"user": reference(login), "password": reference("password")}}
        return {"values": values} | ({"steps": steps} if steps else {}) | credentials
    has_cookie = scheme.location == "cookie" or scheme.type == "unknown"
    sign_in = _sign_in(api, scheme)
    token = _token_in(api, sign_in.route) if sign_in else None
    if sign_in and (token or has_cookie or scheme.location is None):
        token = token or (None if has_cookie else ("token",))
        steps.append(_step(_with_variables(sign_in, values), {"token": token}))
    elif sign_up and (token := _token_in(api, sign_up.route)):
        steps[0]["capture"] = steps[0].get("capture", {}) | {"token": spelled(token)}
    else:
        return _credentials(scheme, variable("key" if scheme.type == "apiKey" else "token"))
    is_sent = token and scheme.location != "cookie"
    return {"values": values, "steps": steps} | (_credentials(scheme, reference("token")) if is_sent else {})


def _scheme(routes: list[Route]) -> Scheme:
    """A password needs no signing in, so of those that are as common, it comes first."""
    accepted = [own for one in routes for guard in one.endpoint.guards for own in guard.schemes]
    counts = Counter((one.type, one.name) for one in accepted)
    return max(
        accepted,
        key=lambda one: (one.type != "unknown", counts[one.type, one.name], one.type == "basic"),
        default=Scheme(type="unknown"),
    )


def _credentials(scheme: Scheme, secret: str) -> Data:
    if not scheme.name or scheme.type != "apiKey":
        return {"bearer": secret}
    name = escaped(scheme.name)
    if scheme.location == "cookie":
        return {"headers": {"cookie": f"{name}={secret}"}}
    return {"query" if scheme.location == "query" else "headers": {name: secret}}


def _sign_up(api: Api, position: int) -> Inputs | None:
    def is_named(route: Route) -> bool:
        return bool(_SIGNING_UP.search(folded(route.noun)))

    routes = [one for one in api.routes if (is_named(one) or one in api.creators) and not is_sign_in(one)]
    routes.sort(
        key=lambda one: (one.endpoint.resolution == "conditional", not is_named(one), not one.statuses(201))
    )
    return _first_with_password(api, routes, _NUMBER + position)


def _sign_in(api: Api, scheme: Scheme) -> Inputs | None:
    routes = [one for one in api.routes if is_sign_in(one)]
    routes.sort(key=lambda one: (one.endpoint.path != scheme.url, not _token_in(api, one)))
    return _first_with_password(api, routes, _NUMBER)


def _first_with_password(api: Api, routes: list[Route], number: int) -> Inputs | None:
    for route in routes:
        if route.method == "POST" and route.endpoint.auth != "required" and not route.parameters:
            try:
                inputs = Filler(api, Inputs(route, Variant("", number)), lambda _: NOTHING).fill()
            except NoValueError:
                continue
            if isinstance(inputs.sent("password"), str):
                return inputs
    return None


def _with_variables(inputs: Inputs, values: Data) -> Inputs:
    def name_for(slot: Slot) -> str | None:
        name = folded(slot.name)
        if "password" in words_of(name) or name.startswith("password") or name.endswith("password"):
            return "password"
        is_login = name in LOGIN_NAMES and is_sign_in(inputs.route)
        return next((one for one in (name, *(LOGIN_NAMES if is_login else ())) if one in values), None)

    for slot in inputs.slots:
        if slot.place[0] == BODY and isinstance(inputs.at(slot.place), str) and (name := name_for(slot)):
            inputs = inputs.with_value(slot.place, reference(name))
    return inputs


def _step(inputs: Inputs, places: dict[str, Place | None]) -> Data:
    capture = {name: spelled(one) for name, one in places.items() if one}
    return {"when": {"http": inputs.request()}} | ({"capture": capture} if capture else {})


def _token_in(api: Api, route: Route) -> Place | None:
    places = [place for place, one in api.schemas.members(route.answer) if place and one.type != "object"]
    return next((one for name in _TOKENS for one in places if folded(str(one[-1])) == name), None)
