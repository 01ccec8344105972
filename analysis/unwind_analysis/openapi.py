"""Export a Spec as an OpenAPI 3.1 document."""

import re
from typing import Any

from unwind_analysis.drift.documents import EXTRA_METHODS, METHODS
from unwind_analysis.routing import templates
from unwind_model.spec import Endpoint, Spec

Json = dict[str, Any]


def to_openapi(spec: Spec, title: str, service: str | None = None) -> Json:
    """Describe one service, or all in one document, where the larger wins an operation that two serve."""
    sizes = {one.name: sum(e.service == one.name for e in spec.endpoints) for one in spec.services}
    endpoints = [endpoint for endpoint in spec.endpoints if service in (None, endpoint.service)]
    paths: Json = {}
    # OpenAPI forbids two paths that differ only in their parameters' names, so one spelling serves both.
    spellings: dict[tuple[str, bool], str] = {}
    operation_ids: set[str] = set()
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
            item[method] = _operation(endpoint, path, operation_ids)
    return {
        "openapi": "3.1.0",
        "info": {"title": title, "version": "unknown"},
        "paths": dict(sorted(paths.items())),
    }


def _operation(endpoint: Endpoint, path: str, taken_ids: set[str]) -> Json:
    parameters = [
        {
            "name": name,
            "in": parameter.location,
            "required": parameter.required,
            "schema": parameter.json_schema,
        }
        for name, parameter in zip(templates.parameter_names(path), endpoint.parameters, strict=False)
    ]
    provenance = endpoint.model_dump(
        include={"id", "service", "resolution", "confidence", "conditions", "assumptions"}, by_alias=True
    )
    provenance["sources"] = [f"{source.file}:{source.line}" for source in endpoint.provenance]
    return {
        "operationId": _operation_id(endpoint, taken_ids),
        **({"parameters": parameters} if parameters else {}),
        "responses": {"default": {"description": "Not described yet"}},
        "x-unwind-provenance": {key: value for key, value in provenance.items() if value},
    }


def _operation_id(endpoint: Endpoint, taken: set[str]) -> str:
    by_path = re.sub(r"\W+", "_", f"{endpoint.method.lower()} {endpoint.path}").strip("_")
    by_handler = endpoint.handler.name if endpoint.handler and endpoint.handler.id else None
    choices = (by_handler or by_path, by_path, *(f"{by_path}_{n}" for n in range(2, len(taken) + 3)))
    chosen = next(choice for choice in choices if choice not in taken)
    taken.add(chosen)
    return chosen
