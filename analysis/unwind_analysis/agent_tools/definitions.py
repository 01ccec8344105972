"""Write one endpoint as MCP's `Tool`."""

from collections.abc import Iterator, Mapping
from typing import Any

from unwind_analysis.agent_tools.doubts import exposed_parameters, weak_fields
from unwind_analysis.agent_tools.names import legal, unused
from unwind_analysis.agent_tools.schemas import Field, resolved, self_contained
from unwind_analysis.shapes.contract import UNKNOWN_STATUS
from unwind_analysis.shapes.schemas import is_unknown
from unwind_model.spec import Endpoint, JsonSchema

Json = dict[str, Any]

META_KEY = "unwind/endpoint"
# Before protocol version 2026-07-28 a tool's result must be an object, so any other goes under this key.
_RESULT_KEY = "result"


def definition(endpoint: Endpoint, name: str, named: Mapping[str, JsonSchema], *, is_read_only: bool) -> Json:
    input_schema, arguments = _input(endpoint, named)
    result = _sure_result(endpoint, named)
    is_wrapped = result is not None and result.get("type") != "object"
    if is_wrapped:
        result = {"type": "object", "properties": {_RESULT_KEY: result}, "required": [_RESULT_KEY]}
    stored = endpoint.model_dump(mode="json", by_alias=True, exclude_none=True)
    meta = {
        **{key: stored[key] for key in ("id", "service", "method", "path")},
        "arguments": arguments,
        "auth": endpoint.auth,
        "guards": list(map(_without_evidence, stored["guards"])),
        "rateLimits": list(map(_without_evidence, stored["rateLimits"])),
        **{key: stored[key] for key in ("conditions", "assumptions", "partial") if stored[key]},
        **({"resultKey": _RESULT_KEY} if is_wrapped else {}),
    }
    return {
        "name": name,
        "title": f"{endpoint.method} {endpoint.path}",
        "description": " ".join(_sentences(endpoint)),
        "inputSchema": input_schema,
        **({"outputSchema": self_contained(result, named, "writeOnly")} if result else {}),
        "annotations": _annotations(endpoint.method, is_read_only=is_read_only),
        "_meta": {META_KEY: meta},
    }


def _input(endpoint: Endpoint, named: Mapping[str, JsonSchema]) -> tuple[JsonSchema, Json]:
    """Return the schema of the arguments, and where each goes."""
    body = endpoint.request_details
    properties: Json = {}
    places: Json = {}
    required = []
    for one in exposed_parameters(endpoint):
        taken = [*properties, *["body"] * bool(body)]
        name = legal(one.name)
        name = unused(name if name and name not in taken else legal(f"{one.location} {name}"), taken)
        properties[name], places[name] = one.json_schema, {"in": one.location, "name": one.name}
        required += [name] * one.required
    if body and endpoint.request is not None:
        properties["body"] = resolved(endpoint.request, named)
        places["body"] = {"in": "body", "mediaType": body.media_type}
        required += ["body"] * bool(body.required)
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return self_contained(schema, named, "readOnly"), places


def _sure_result(endpoint: Endpoint, named: Mapping[str, JsonSchema]) -> JsonSchema | None:
    """A client rejects a result that does not fit, so every way of succeeding must be known."""
    options = []
    for status, schema in endpoint.responses.items():
        if status.startswith(("2", "3")) or status == UNKNOWN_STATUS:
            details, plain = endpoint.response_details[status], resolved(schema, named)
            is_weak = any(weak_fields(Field(status, schema, details.confidence), named, "writeOnly"))
            if is_weak or is_unknown(plain) or "json" not in (details.media_type or ""):
                return None
            options += [plain] * (plain not in options)
    return {"anyOf": options} if len(options) > 1 else next(iter(options), None)


def _annotations(method: str, *, is_read_only: bool) -> Json:
    """MCP's defaults are the cautious ones, and stand where the method promises nothing."""
    if is_read_only:
        return {"readOnlyHint": True}
    return {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": method in ("PUT", "DELETE")}


def _sentences(endpoint: Endpoint) -> Iterator[str]:
    """A model sees the description, and not `_meta`."""
    handler = f" ({endpoint.handler.name})" if endpoint.handler and endpoint.handler.id else ""
    yield f"Call {endpoint.method} {endpoint.path}{handler} of {endpoint.service}."
    if endpoint.auth == "required":
        grants = dict.fromkeys(word for guard in endpoint.guards for word in (*guard.roles, *guard.scopes))
        yield f"It needs credentials{' for ' * bool(grants)}{', '.join(grants)}."
    for limit in endpoint.rate_limits:
        is_known = limit.requests is not None and limit.seconds is not None
        yield (
            f"It allows {limit.requests} calls in {limit.seconds:g} s." if is_known else "It is rate limited."
        )
    if statuses := [one for one in endpoint.responses if one != UNKNOWN_STATUS]:
        yield f"Statuses: {', '.join(statuses)}."


def _without_evidence(fact: Json) -> Json:
    return {key: value for key, value in fact.items() if key not in ("evidence", "provenance")}
