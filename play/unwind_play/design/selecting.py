"""Cut a Spec down to what is to be built: one service, without its DONT nodes."""

from collections.abc import Mapping
from typing import Any

from unwind_analysis.contracts.presence import is_contract
from unwind_model.ids import file_of, operation_id
from unwind_model.spec import Endpoint, Spec

# An endpoint that serves a contract has the id of its operation here.
CONTRACT_KEY = "x-unwind-contract"


class DesignError(Exception):
    """The message completes the Spec's file name and a colon."""


def served(spec: Spec) -> Spec:
    """Add the endpoints that its contracts have by convention. It raises DesignError."""
    if not any(map(is_contract, spec.operations)) or any(map(contract_of, spec.endpoints)):
        return spec
    from unwind_play.contracts.endpoints import with_endpoints

    return with_endpoints(spec)


def served_or_same(spec: Spec) -> Spec:
    """For readers that have no use for the error, which generating reports."""
    try:
        return served(spec)
    except DesignError:
        return spec


def contract_of(endpoint: Endpoint) -> str | None:
    return (endpoint.model_extra or {}).get(CONTRACT_KEY)


def select(spec: Spec, service: str | None) -> Spec:
    """Each operation of the result has an id."""
    spec = served(spec)
    names = sorted(
        {one.service for one in spec.endpoints if one.service} | {one.name for one in spec.services}
    )
    if service is not None and service not in names:
        raise DesignError(f"it has no service {service!r}, only {', '.join(names) or 'unnamed endpoints'}")
    serving = sorted({one.service for one in spec.endpoints if one.service})
    if service is None and len(serving) > 1:
        raise DesignError(f"it has several services, so choose one with --service: {', '.join(serving)}")
    service = service or next(iter(serving or names), None)
    endpoints = [one for one in spec.endpoints if one.service in (None, service) and one.priority != "DONT"]
    kept = {one.id for one in endpoints}
    used = {entity for one in endpoints for entity in one.entities}
    entities = [
        one.model_copy(update={"fields": [field for field in one.fields if field.priority != "DONT"]})
        for one in spec.entities
        if one.priority != "DONT" and (one.id in used or _belongs(spec, one.id, service))
    ]
    operations = [
        one
        for one in map(with_id, spec.operations)
        if priority_of(one) != "DONT"
        and (
            not kept.isdisjoint(answered)
            if (answered := endpoints_of(one))
            else _belongs(spec, one["id"], service)
        )
    ]
    services = [one for one in spec.services if one.name == service]
    parts = {"services": services, "endpoints": endpoints, "entities": entities, "operations": operations}
    return spec.model_copy(update=parts)


def priority_of(operation: Mapping[str, Any]) -> str:
    verdict = operation.get("verdict")
    is_dropped = (verdict.get("decision") if isinstance(verdict, dict) else verdict) == "drop"
    return "DONT" if is_dropped else str(operation.get("priority") or "MUST").upper().replace("'", "")


def endpoints_of(operation: Mapping[str, Any]) -> list[str]:
    listed = operation.get("endpoints")
    return list(map(str, listed)) if isinstance(listed, list) else []


def with_id(operation: dict[str, Any]) -> dict[str, Any]:
    return operation | {"id": str(operation.get("id") or operation_id("", str(operation.get("name"))))}


def _belongs(spec: Spec, node: str, service: str | None) -> bool:
    """A node belongs to the services whose folder is nearest around it, or to all if there is none."""
    file = file_of(node) or ""
    around = [one for one in spec.services if file and (one.root == "." or file.startswith(f"{one.root}/"))]
    nearest = max((one.root for one in around), key=lambda root: len(root.strip(".")), default=None)
    return not around or any(one.name == service for one in around if one.root == nearest)
