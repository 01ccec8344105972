"""The OpenAPI document of the service that a kit builds."""

from typing import Any

from unwind_analysis.openapi import to_openapi
from unwind_analysis.openapi.extensions import MARKS
from unwind_analysis.yaml_text import to_yaml
from unwind_model import spec
from unwind_model.kit import ErrorConventions
from unwind_model.spec import SCHEMA_PREFIX
from unwind_play.design.nodes import Body, Design, Route

_ENVELOPE = "ErrorEnvelope"
_VERSION = "0.1.0"
_REFUSED = 401


def api_document(design: Design, errors: ErrorConventions) -> str:
    schemas = design.spec.schemas
    name = next(one for count in range(len(schemas) + 1) if (one := _ENVELOPE + "_" * count) not in schemas)
    envelope = {"$ref": SCHEMA_PREFIX + name} if errors.json_schema else {}
    endpoints = [_endpoint(one, envelope, errors.validation_status) for one in design.routes]
    built = spec.Spec(endpoints=endpoints, schemas={**schemas, name: errors.json_schema})
    document = to_openapi(built, design.name.kebab)
    document["info"]["version"] = _VERSION
    return to_yaml(_without_legacy(document))


def _endpoint(route: Route, envelope: spec.JsonSchema, validation_status: int | None) -> spec.Endpoint:
    old = route.endpoint
    stated = {(one.location, one.name): one.json_schema for one in old.parameters}
    parameters = [
        spec.Parameter.model_validate(
            {
                "name": str(one.key),
                "in": location,
                "required": one.is_required,
                "schema": stated.get((location, one.key)) or {"type": "string"},
            }
        )
        for location, own in route.parameters.items()
        for one in own
    ]
    failures = {*route.failures, *[_REFUSED] * bool(route.checks)}
    if validation_status and (parameters or route.body):
        failures.add(validation_status)
    successes = {str(status): body for status, body in route.responses.items()}
    responses = {status: old.responses.get(status, {}) if body else {} for status, body in successes.items()}
    is_optional = all(one.guard.is_optional for one in route.checks)
    changes = {
        "parameters": parameters,
        "request_details": _payload(route.body, is_request=True),
        "responses": responses | {str(status): envelope for status in (*sorted(failures), "default")},
        "response_details": {
            one: _payload(body) for one, body in successes.items() if body and responses[one]
        },
        "auth": "none" if not route.checks else "optional" if is_optional else "required",
        "handler": None,
    }
    return old.model_copy(update=changes)


def _payload(body: Body | None, *, is_request: bool = False) -> spec.Payload | None:
    if body is None:
        return None
    return spec.Payload(media_type=str(body.media_type), required=is_request and body.is_required)


def _without_legacy(part: Any, *, has_names: bool = False) -> Any:
    if isinstance(part, dict):
        return {
            key: _without_legacy(one, has_names=not has_names and key in ("properties", "schemas"))
            for key, one in part.items()
            if has_names or key not in MARKS
        }
    return list(map(_without_legacy, part)) if isinstance(part, list) else part
