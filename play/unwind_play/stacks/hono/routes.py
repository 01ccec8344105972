"""What a route declares to `createRoute`, and a request that its test can send."""

import re
from http import HTTPStatus
from urllib.parse import quote

from unwind_play.design.names import Name
from unwind_play.design.nodes import Body, Check, Design, Module, Property, Route
from unwind_play.design.routes import PARAMETER
from unwind_play.stacks.hono.literals import literal, record
from unwind_play.stacks.hono.schemas import models_in, property_schema, schema_of
from unwind_play.stacks.hono.settings import Settings

_DOCUMENTED = ("get", "post", "put", "delete", "patch", "head", "options", "trace")
_PARTS = {"path": "params", "query": "query", "header": "headers", "cookie": "cookies"}
_PHRASES = {one.value: one.phrase for one in HTTPStatus}
# Python renamed these, and the output must not depend on its version.
_PHRASES |= {
    413: "Content Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable",
    422: "Unprocessable Content",
}
_REST = "/{wildcard}"


def declaration_of(settings: Settings, design: Design, route: Route) -> str:
    method = "all" if route.method == "ANY" else route.method.lower()
    members = [
        ("method", literal(method) + " as Method" * (method not in _DOCUMENTED)),
        ("path", literal(_path(route))),
    ]
    if route.checks:
        members.append(("middleware", f"[{', '.join(map(_check, route.checks))}]"))
    request = [
        (_PARTS[location], _parameters(settings, own, route.path if location == "path" else ""))
        for location, own in route.parameters.items()
        if own
    ]
    if body := route.body:
        content = _content(body, _body_schema(settings, design, body))
        request.append(
            ("body", record([("required", literal(body.is_required)), ("content", content)], is_open=True))
        )
    if request:
        members.append(("request", record(request, is_open=True)))
    responses = [f"{status}: {_response(settings, status, one)}" for status, one in route.responses.items()]
    failures = {*route.failures, *[HTTPStatus.UNAUTHORIZED.value] * bool(route.checks)}
    failures |= {settings.conventions["errors"]["validationStatus"]} if request else set()
    responses += (f"{status}: failure({_phrase(status)})" for status in sorted(failures))
    return record([*members, ("responses", "{\n" + ", ".join(responses) + "}")], is_open=True)


def models_of(design: Design, router: Module) -> list[Name]:
    """Those that its declarations may name."""
    bodies = [one for route in router.routes for one in (route.body, *route.responses.values()) if one]
    members = [one for route in router.routes for own in route.parameters.values() for one in own]
    members += (one for body in bodies for one in _form_fields(design, body))
    return models_in([*(one.shape for one in bodies), *(one.shape for one in members)])


def sample_path(route: Route) -> str:
    """It fits the route, but no parameter that is a number or has a format."""
    return quote(PARAMETER.sub("x", route.path), safe="/:@$&+,;=")


def _path(route: Route) -> str:
    """Hono's parameters are whole segments, so one that is part of a segment takes all of it at first."""
    segments = route.path.removesuffix(_REST).split("/")
    spelled = "/".join(
        f":{PARAMETER.findall(one)[0]}{{{_pattern(one, '[^/]+')}}}" if _is_mixed(one) else one
        for one in segments
    )
    return spelled + "/:wildcard{.*}" * route.path.endswith(_REST)


def _is_mixed(segment: str) -> bool:
    return bool(PARAMETER.search(segment)) and not PARAMETER.fullmatch(segment)


def _pattern(segment: str, parameter: str) -> str:
    return parameter.join(map(re.escape, PARAMETER.split(segment)[::2]))


def _parameters(settings: Settings, own: tuple[Property, ...], path: str) -> str:
    written = f"z.object({_text_fields(settings, own)})"
    for segment in filter(_is_mixed, path.split("/")):
        pattern, names = f"^{_pattern(segment, '(.+)')}$", PARAMETER.findall(segment)
        written = f"splitting({literal(pattern)}, {literal(names)}, {written})"
    return written


def _text_fields(settings: Settings, own: tuple[Property, ...]) -> str:
    members = [(str(one.key), property_schema(settings, one, is_text=True)) for one in own]
    return record(members, is_open=len(members) > 1)


def _check(check: Check) -> str:
    needs = {name: own for name, own in (("roles", check.roles), ("scopes", check.scopes)) if own}
    return f"guards.{check.guard.name.camel}({literal(needs) if needs else ''})"


def _body_schema(settings: Settings, design: Design, body: Body) -> str:
    written = schema_of(settings, body.shape)
    fields = tuple(
        one
        for one in _form_fields(design, body)
        if property_schema(settings, one) != property_schema(settings, one, is_text=True)
    )
    return f"{written}.extend({_text_fields(settings, fields)})" if fields else written


def _form_fields(design: Design, body: Body) -> tuple[Property, ...]:
    if body.encoding not in ("form", "multipart") or body.shape.is_nullable:
        return ()
    models = (one for one in design.models if one.name == body.shape.model and not one.is_recursive)
    return next((one.properties for one in models), ())


def _response(settings: Settings, status: int, body: Body | None) -> str:
    members = [("description", _phrase(status))]
    if body:
        members.append(("content", _content(body, schema_of(settings, body.shape))))
    return record(members, is_open=body is not None)


def _content(body: Body, schema: str) -> str:
    return record([(body.media_type, record([("schema", schema)]))])


def _phrase(status: int) -> str:
    return literal(_PHRASES.get(status, f"Status {status}"))
