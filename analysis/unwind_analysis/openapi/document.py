"""Export a Spec as an OpenAPI 3.1 document."""

import re
from typing import Any

from unwind_analysis.drift.documents import METHODS
from unwind_analysis.drift.references import EXTRA_METHODS
from unwind_analysis.drift.statuses import NOT_KNOWN, description_of
from unwind_analysis.openapi.extensions import AUTH, CONFLICTS, PROVENANCE, RATE_LIMITS
from unwind_analysis.openapi.keywords import acceptable
from unwind_analysis.openapi.security import Security
from unwind_analysis.routing import templates
from unwind_analysis.shapes.schemas import EVIDENCE, HOLD_LIST, HOLD_MAP, HOLD_ONE
from unwind_model.spec import Endpoint, Fact, Payload, Spec

Json = dict[str, Any]


def to_openapi(spec: Spec, title: str, service: str | None = None) -> Json:
    """Describe one service, or all in one document, where the larger wins an operation that two serve."""
    sizes = {one.name: sum(e.service == one.name for e in spec.endpoints) for one in spec.services}
    endpoints = [endpoint for endpoint in spec.endpoints if service in (None, endpoint.service)]
    paths: Json = {}
    # OpenAPI forbids two paths that differ only in their parameters' names, so one spelling serves both.
    spellings: dict[tuple[str, bool], str] = {}
    writer = _Writer(spec)
    for endpoint in sorted(
        endpoints, key=lambda one: (-sizes.get(one.service or "", 0), one.path, one.method)
    ):
        path = spellings.setdefault(
            (templates.shape(endpoint.path), endpoint.path.endswith("/")), endpoint.path
        )
        item, method = paths.setdefault(path, {}), endpoint.method.lower()
        if method not in METHODS:
            item, method = item.setdefault(EXTRA_METHODS, {}), endpoint.method
        if method not in item:
            item[method] = writer.operation(endpoint, path)
    return {
        "openapi": "3.1.0",
        "info": {"title": title, "version": "unknown"},
        "paths": dict(sorted(paths.items())),
        **_present(components=writer.components()),
    }


class _Writer:
    """A document has only the named schemas and the security schemes that its operations use."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._operation_ids: set[str] = set()
        self._used: list[str] = []
        self._security = Security()

    def components(self) -> Json:
        schemas = {name: self._schema(self._spec.schemas.get(name, {})) for name in self._used}
        return _present(schemas=dict(sorted(schemas.items())), securitySchemes=self._security.schemes)

    def operation(self, endpoint: Endpoint, path: str) -> Json:
        in_path = iter(templates.parameter_names(path))
        parameters = [
            {
                "name": next(in_path, one.name) if one.location == "path" else one.name,
                "in": one.location,
                "required": one.required,
                "schema": self._schema(one.json_schema),
                **_mark(one),
            }
            for one in endpoint.parameters
        ]
        responses = {
            status: {
                "description": description_of(status),
                **self._payload(schema, endpoint.response_details.get(status)),
            }
            for status, schema in endpoint.responses.items()
        }
        provenance = endpoint.model_dump(
            include={"id", "service", "resolution", "confidence", "conditions", "assumptions", "partial"},
            by_alias=True,
        )
        provenance["sources"] = [f"{source.file}:{source.line}" for source in endpoint.provenance]
        security = self._security.requirements(endpoint)
        return {
            "operationId": _operation_id(endpoint, self._operation_ids),
            **_present(parameters=parameters, requestBody=self._body(endpoint)),
            "responses": responses or {"default": {"description": NOT_KNOWN}},
            **({} if security is None else {"security": security}),
            AUTH: endpoint.auth,
            **_present(**_lists(endpoint)),
            PROVENANCE: _present(**provenance),
        }

    def _body(self, endpoint: Endpoint) -> Json | None:
        if endpoint.request is None:
            return None
        details = endpoint.request_details or Payload()
        payload = self._payload(endpoint.request, details, is_there=True)
        return {**_present(required=details.required), **payload}

    def _payload(self, schema: Json, details: Payload | None, *, is_there: bool = False) -> Json:
        media_type = (details and details.media_type) or ((is_there or schema) and "application/json")
        content = media_type and {media_type: {"schema": self._schema(schema)}}
        return {**_present(content=content), **(_mark(details) if details else {})}

    def _schema(self, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        written = {}
        for key, value in schema.items():
            if key == "$ref":
                name = value.rpartition("/")[2]
                self._used += [name] * (name not in self._used)
                value = f"#/components/schemas/{name}"
            elif key in HOLD_ONE:
                value = self._schema(value)
            elif key in HOLD_LIST:
                value = list(map(self._schema, value))
            elif key in HOLD_MAP:
                value = {name: self._schema(one) for name, one in value.items()}
            written[key] = value
        return acceptable(written)


def _lists(endpoint: Endpoint) -> Json:
    data = endpoint.model_dump(
        mode="json", include={"rate_limits", "conflicts"}, by_alias=True, exclude_none=True
    )
    return {RATE_LIMITS: data["rateLimits"], CONFLICTS: data["conflicts"]}


def _mark(fact: Fact) -> Json:
    source = fact.provenance[0].model_dump(include={"extractor", "file", "line"}) if fact.provenance else {}
    return {EVIDENCE: _present(confidence=fact.confidence, evidence=fact.evidence, **source)}


def _present(**entries: Any) -> Json:
    return {key: value for key, value in entries.items() if value}


def _operation_id(endpoint: Endpoint, taken: set[str]) -> str:
    by_path = re.sub(r"\W+", "_", f"{endpoint.method.lower()} {endpoint.path}").strip("_")
    by_handler = endpoint.handler.name if endpoint.handler and endpoint.handler.id else None
    choices = (by_handler or by_path, by_path, *(f"{by_path}_{n}" for n in range(2, len(taken) + 3)))
    chosen = next(choice for choice in choices if choice not in taken)
    taken.add(chosen)
    return chosen
