"""Read a saved endpoint as a promise. What a person left out promises nothing."""

from unwind_analysis.drift.differences import SURE
from unwind_analysis.drift.promises import (
    Promise,
    PromisedAccess,
    PromisedParameter,
    PromisedPayload,
    Written,
)
from unwind_analysis.routing.templates import parameter_names
from unwind_analysis.saved_drift.addresses import Listed
from unwind_analysis.saved_drift.sides import Sides, is_scanned, states
from unwind_analysis.shapes.contract import Contract, Scheme
from unwind_model.spec import SCHEMA_PREFIX, Endpoint


def promise_of(sides: Sides, old: Listed, contract: Contract) -> Promise:
    endpoint, written = old.endpoint, sides.written(("endpoints", old.place))
    parameters = _parameters(endpoint, written, contract)
    in_path = {one.name: one for one in parameters if one.location == "path"}
    return Promise(
        written,
        tuple(map(in_path.get, parameter_names(endpoint.path))),
        tuple(one for one in parameters if one.location != "path"),
        _body(endpoint, written),
        _responses(endpoint, written),
        _access(endpoint, written),
        frozenset({*endpoint.partial} - _newly_declared(endpoint, contract) | unsaid_parts(endpoint)),
    )


def unsaid_parts(endpoint: Endpoint) -> set[str]:
    """Return the parts of the request of which a person wrote nothing."""
    if is_scanned(endpoint):
        return set()
    unsaid = {"query", "header", "cookie"} - {one.location for one in endpoint.parameters}
    unsaid -= {"query"} if states(endpoint, "parameters") and not endpoint.parameters else set()
    return unsaid | ({"body"} if endpoint.request is None else set())


def follow(reference: Written) -> Written | None:
    name = (reference.node.text_at("$ref") or "").removeprefix(SCHEMA_PREFIX)
    shelf = Written(reference.tree, reference.tree.root).get("schemas")
    return shelf and (shelf.get(name) or shelf.get(name.replace("~1", "/").replace("~0", "~")))


def _newly_declared(endpoint: Endpoint, contract: Contract) -> set[str]:
    """A scan may have missed an input that was only read somewhere, but not one that was declared."""
    known = {(one.name, one.location) for one in endpoint.parameters}
    declared = (one for one in contract.parameters if one.evidence.confidence >= SURE)
    parts: set[str] = {one.location for one in declared if (one.name, one.location) not in known}
    is_declared = contract.body is not None and contract.body.evidence.confidence >= SURE
    return parts | ({"body"} if is_declared and endpoint.request is None else set())


def _parameters(endpoint: Endpoint, written: Written, contract: Contract) -> list[PromisedParameter]:
    holder = written.get("parameters") or written
    required = {(one.name, one.location) for one in contract.parameters if one.is_required}
    return [
        PromisedParameter(
            one.name,
            one.location,
            one.required if states(one, "required") else (one.name, one.location) in required,
            entry.get("schema"),
            entry,
            entry,
            holder,
            one.confidence,
        )
        for one, entry in zip(endpoint.parameters, holder.items(), strict=False)
    ]


def _body(endpoint: Endpoint, written: Written) -> PromisedPayload | None:
    request, details = written.get("request"), endpoint.request_details
    if request is None or endpoint.request is None:
        return None
    if details is None or details.required is None:
        return PromisedPayload(request, {"": request}, None, details.confidence if details else 1.0)
    whole = written.get("requestDetails") or request
    return PromisedPayload(whole, {"": request}, details.required, details.confidence)


def _responses(endpoint: Endpoint, written: Written) -> dict[str, PromisedPayload]:
    listed, found = written.get("responses"), {}
    for status, one in listed.pairs().items() if listed else ():
        details = endpoint.response_details.get(status)
        media_type = details and details.media_type
        found[status] = PromisedPayload(
            one, {media_type or "": one}, None, details.confidence if details else 1.0
        )
    return found


def _access(endpoint: Endpoint, written: Written) -> PromisedAccess:
    guards = [one for one in endpoint.guards if one.auth == endpoint.auth]
    return PromisedAccess(
        endpoint.auth,
        tuple(Scheme(one.type, one.location, one.name, one.url) for guard in guards for one in guard.schemes),
        tuple(dict.fromkeys(scope for guard in guards for scope in guard.scopes)),
        written.get("auth") or written,
    )
