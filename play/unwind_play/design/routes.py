"""Turn endpoints into routers, and their guards into checks."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from unwind_model import spec
from unwind_play.design.models import Modeller, property_of
from unwind_play.design.names import Name, Namespace, SpecText
from unwind_play.design.nodes import Body, Check, Gap, Guard, Module, Property, Route, Shape
from unwind_play.design.selecting import endpoints_of

PARAMETER = re.compile(r"\{([^{}/]+)\}")

_VERBS = {"GET": "get", "POST": "create", "PUT": "replace", "PATCH": "update", "DELETE": "delete"}
_PREFIX = re.compile(r"api|rest|v\d+")
_WITHOUT_BODY = (204, 205, 304)
_ENCODINGS: dict[str, Literal["json", "form", "multipart"]] = {
    "application/json": "json",
    "application/x-www-form-urlencoded": "form",
    "multipart/form-data": "multipart",
}
_UNKNOWN_GUARD = spec.Guard(name="authenticate", auth="required")


class Router:
    def __init__(self, source: spec.Spec, modeller: Modeller, reserved: Collection[str]) -> None:
        self._spec = source
        self._modeller = modeller
        self._reserved = reserved
        self._guard_names = Namespace("guard", reserved)
        self.guards: dict[tuple[str, bool], Guard] = {}
        # The operation that each endpoint's handler is, where it is no other endpoint's too.
        self.own = {own[0]: one for one in source.operations if len(own := endpoints_of(one)) == 1}

    def routers(self) -> tuple[Module, ...]:
        """Each first segment has a router. One that starts with a parameter comes last."""
        same: defaultdict[tuple[str, str], list[spec.Endpoint]] = defaultdict(list)
        for endpoint in sorted(self._spec.endpoints, key=_rank):
            same[endpoint.method, PARAMETER.sub("{}", endpoint.path)].append(endpoint)
        groups: defaultdict[tuple[bool, str], list[list[spec.Endpoint]]] = defaultdict(list)
        for twins in same.values():
            first = next(iter(_segments(twins[0].path)), "")
            groups["{" in first, "" if "{" in first else first].append(twins)
        names = Namespace("routes", self._reserved)
        routers = [
            self._router(names.add(first or "root"), own) for (_, first), own in sorted(groups.items())
        ]
        return tuple(routers)

    def with_nodes(self, routers: Sequence[Module]) -> tuple[Guard, ...]:
        """Return the guards, each with the endpoints that wait for it."""
        users: defaultdict[Name, list[SpecText]] = defaultdict(list)
        for route in (one for router in routers for one in router.routes):
            for check in route.checks:
                users[check.guard.name] += (one for one in route.ids if one not in self._operation_ids)
        guards = sorted(self.guards.values(), key=lambda one: one.name)
        return tuple(replace(one, gap=replace(one.gap, nodes=tuple(users[one.name]))) for one in guards)

    @property
    def _operation_ids(self) -> set[str]:
        return {one["id"] for one in self.own.values()}

    def _router(self, name: Name, groups: list[list[spec.Endpoint]]) -> Module:
        names = Namespace("route", self._reserved)
        return Module(name, tuple(self._route(twins, names.add(_wording(twins[0]))) for twins in groups))

    def _route(self, twins: list[spec.Endpoint], name: Name) -> Route:
        endpoint = twins[0]
        operations = [self.own[one.id] for one in twins if one.id in self.own]
        ids = tuple(map(SpecText, [*(one.id for one in twins), *(one["id"] for one in operations)]))
        statuses = sorted({int(one) for one in endpoint.responses if re.fullmatch(r"[2-5]\d\d", one)})
        successes = [one for one in statuses if one < 400] or [200]
        doc = next(filter(None, map(doc_of, [endpoint.model_extra or {}, *operations])), None)
        return Route(
            ids,
            name,
            SpecText(endpoint.method),
            SpecText(endpoint.path),
            self._parameters(endpoint, name),
            self._request(endpoint, name),
            {status: self._response(endpoint, status, name) for status in successes},
            tuple(one for one in statuses if one >= 400),
            self._checks(endpoint),
            Gap(ids[0], "handler", ids, doc),
            endpoint,
        )

    def _parameters(
        self, endpoint: spec.Endpoint, route: Name
    ) -> dict[spec.ParameterLocation, tuple[Property, ...]]:
        """The path says which parameters it has. One of no known type is text, as it is on the wire."""
        stated = {(one.location, one.name): one for one in endpoint.parameters}
        in_path = [("path", key) for key in dict.fromkeys(PARAMETER.findall(endpoint.path))]
        found: dict[Any, list[Property]] = {location: [] for location in get_args(spec.ParameterLocation)}
        names = Namespace("parameter", self._reserved)
        for location, key in (*in_path, *(one for one in stated if one[0] != "path")):
            own = next((one for place, one in stated.items() if place == (location, key)), None)
            schema = own.json_schema if own else {}
            shape = self._modeller.shape_for(endpoint.id, schema, f"{route.snake} {key}")
            shape = Shape("string") if shape.kind == "any" else replace(shape, is_nullable=False)
            is_required = location == "path" or bool(own and own.required)
            found[location].append(property_of(names.add(key), key, shape, schema, is_required))
        return {location: tuple(own) for location, own in found.items()}

    def _request(self, endpoint: spec.Endpoint, route: Name) -> Body | None:
        if endpoint.request is None:
            return None
        details = endpoint.request_details or spec.Payload()
        body = self._body(endpoint, endpoint.request, details, f"{route.snake} request")
        return replace(body, is_required=details.required is not False)

    def _response(self, endpoint: spec.Endpoint, status: int, route: Name) -> Body | None:
        details = endpoint.response_details.get(str(status)) or spec.Payload()
        schema = endpoint.responses.get(str(status), {})
        if status in _WITHOUT_BODY or (status >= 300 and not schema):
            return None
        return self._body(endpoint, schema, details, f"{route.snake} response")

    def _body(
        self, endpoint: spec.Endpoint, schema: spec.JsonSchema, details: spec.Payload, hint: str
    ) -> Body:
        media = details.media_type or "application/json"
        # It is sent as a header.
        media = media if media.isascii() and media.isprintable() else "application/octet-stream"
        encoding = _ENCODINGS.get("application/json" if media.endswith("+json") else media)
        return Body(self._modeller.shape_for(endpoint.id, schema, hint), encoding or "other", SpecText(media))

    def _checks(self, endpoint: spec.Endpoint) -> tuple[Check, ...]:
        """What a guard that was not understood lets through is not known, so it lets nothing through."""
        guards = [one for one in endpoint.guards if one.auth != "none"]
        is_stated = "auth" in endpoint.model_fields_set
        if not guards and is_stated and endpoint.auth != "none":
            guards = [_UNKNOWN_GUARD.model_copy(update={"auth": endpoint.auth})]
        return tuple(
            Check(self._guard(one), tuple(map(SpecText, one.roles)), tuple(map(SpecText, one.scopes)))
            for one in guards
        )

    def _guard(self, guard: spec.Guard) -> Guard:
        title, is_optional = guard.name.removesuffix("(…)").removesuffix("()"), guard.auth == "optional"
        if (title, is_optional) not in self.guards:
            gap = Gap(SpecText(f"guard:{title}{':optional' * is_optional}"), "auth", ())
            name = self._guard_names.add(title)
            self.guards[title, is_optional] = Guard(
                name, SpecText(title), is_optional, tuple(guard.schemes), gap
            )
        return self.guards[title, is_optional]


def doc_of(node: Mapping[str, Any]) -> SpecText | None:
    return SpecText(found) if isinstance(found := node.get("docRef") or node.get("doc"), str) else None


def _rank(endpoint: spec.Endpoint) -> tuple[object, ...]:
    segments = [("{" in one, PARAMETER.sub("", one)) for one in endpoint.path.split("/")]
    return segments, endpoint.method == "ANY", endpoint.method, -endpoint.confidence, endpoint.id


def _segments(path: str) -> list[str]:
    segments = [one for one in path.split("/") if one]
    while len(segments) > 1 and _PREFIX.fullmatch(segments[0]):
        segments.pop(0)
    return segments


def _wording(endpoint: spec.Endpoint) -> str:
    """A name comes from the address, so that it stays the same when the legacy handler is renamed."""
    segments = _segments(endpoint.path)
    words = [one for one in segments if "{" not in one] or ["root"]
    last = PARAMETER.findall(segments[-1]) if segments else []
    verb = _VERBS.get(endpoint.method, endpoint.method.lower())
    verb = "post" if verb == "create" and len(segments) > 1 else verb
    return " ".join([verb, *words, *(["by", last[-1]] if last else [])])
