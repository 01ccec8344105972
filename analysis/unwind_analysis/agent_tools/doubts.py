"""Why an endpoint gets no tool. `docs/mcp.md` lists the codes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from unwind_analysis.agent_tools.schemas import Field, Unsent, fields_within, resolved
from unwind_analysis.routing.records import ANY
from unwind_analysis.shapes.schemas import is_unknown
from unwind_model.spec import Endpoint, JsonSchema, Parameter

LEAST_CONFIDENCE = 0.8

_METHODS_WITH_BODY = ("POST", "PUT", "PATCH")
_METHODS_WITHOUT_RESULT = ("HEAD", "OPTIONS")


class Doubt(NamedTuple):
    code: str
    message: str
    field: str | None = None
    confidence: float | None = None

    def to_data(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}


def doubts_of(endpoint: Endpoint, named: Mapping[str, JsonSchema]) -> Iterator[Doubt]:
    if endpoint.method == ANY:
        yield Doubt("unknown-method", "it takes every method, and the code does not say which is meant")
    if endpoint.method in _METHODS_WITHOUT_RESULT:
        yield Doubt("no-result", f"{endpoint.method} gives an agent nothing to read")
    if endpoint.hidden:
        yield Doubt("hidden", "the code leaves it out of its own API description")
    if endpoint.confidence < LEAST_CONFIDENCE:
        why = f": it depends on {', '.join(endpoint.conditions)}" if endpoint.conditions else ""
        message = f"the route has confidence {endpoint.confidence}{why}"
        yield Doubt("weak-route", message, confidence=endpoint.confidence)
    if endpoint.auth == "unknown":
        yield Doubt("unknown-auth", "it is not known whether it needs credentials")
    if parts := _incomplete_parts(endpoint):
        message = f"code that was not followed may read more of its {', '.join(parts)}"
        yield Doubt("incomplete-input", message)
    for root in _inputs(endpoint):
        weak = list(weak_fields(root, named, "readOnly"))
        yield from weak
        if not weak and root.name == "body" and is_unknown(resolved(root.schema, named)):
            yield Doubt("unknown-body", "the shape of its body is not known", root.name)
        files = (
            one for one in fields_within(root, named, "readOnly") if one.schema.get("format") == "binary"
        )
        for name in dict.fromkeys(one.name for one in files):
            yield Doubt("file-input", f"{name} is a file, which a tool's arguments cannot hold", name)


def weak_fields(root: Field, named: Mapping[str, JsonSchema], unsent: Unsent) -> Iterator[Doubt]:
    """Name each weak field, and not the weak objects around it."""
    weak: dict[str, float] = {}
    for name, _, confidence in (root, *fields_within(root, named, unsent)):
        if confidence < weak.get(name, LEAST_CONFIDENCE):
            weak[name] = confidence
    for name, confidence in weak.items():
        if not any(other.startswith((f"{name}.", f"{name}[]")) for other in weak):
            yield Doubt("weak-field", f"{name} has confidence {confidence}", name, confidence)


def exposed_parameters(endpoint: Endpoint) -> list[Parameter]:
    """Credentials are for the caller to add, never for a model to write."""
    schemes = [scheme for guard in endpoint.guards for scheme in guard.schemes if scheme.name]
    credentials = {(one.location or "header", (one.name or "").lower()) for one in schemes}
    credentials.add(("header", "authorization"))
    return [one for one in endpoint.parameters if (one.location, one.name.lower()) not in credentials]


def _inputs(endpoint: Endpoint) -> Iterator[Field]:
    for one in exposed_parameters(endpoint):
        yield Field(f"{one.location}.{one.name}", one.json_schema, one.confidence)
    if endpoint.request is not None and endpoint.request_details:
        yield Field("body", endpoint.request, endpoint.request_details.confidence)


def _incomplete_parts(endpoint: Endpoint) -> list[str]:
    """A body that a validator has passed is enough, wherever it goes next."""
    body = endpoint.request_details
    is_settled = body.evidence == "validator" if body else endpoint.method not in _METHODS_WITH_BODY
    return [part for part in endpoint.partial if part == "query" or (part == "body" and not is_settled)]
