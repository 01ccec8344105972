"""Read an operation of Swagger 2.0 or OpenAPI 3 as a promise."""

from collections.abc import Iterator

from unwind_analysis.drift.access import promised_access
from unwind_analysis.drift.documents import Document, Operation
from unwind_analysis.drift.promises import Promise, PromisedParameter, PromisedPayload, Written
from unwind_analysis.limits import MAX_REFERENCE_HOPS
from unwind_analysis.routing import templates

_EVERYWHERE = frozenset({"query", "header", "cookie", "body"})


def promise_of(document: Document, root: Written, operation: Operation) -> Promise:
    """What is behind a reference that cannot be followed may be anything."""
    written = operation.written
    listed = list(_parameters(document, operation))
    # An operation's own parameter replaces its path's.
    named = {(one.location, one.name): one for one in listed if one}
    partial = set(_EVERYWHERE if None in listed else ())
    body = None
    if given := written.get("requestBody"):
        body = _payload(document, given)
        partial |= set() if body else {"body"}
    elif sole := next((one for one in named.values() if one.location == "body"), None):
        body = _payload(document, sole.whole)
    responses = written.get("responses")
    return Promise(
        written,
        tuple(named.get(("path", name)) for name in templates.parameter_names(operation.path)),
        tuple(one for one in named.values() if one.location not in ("path", "body")),
        body,
        {
            status: (_payload(document, one) or PromisedPayload(one, {}))._replace(whole=one)
            for status, one in (responses.pairs() if responses else {}).items()
            if not status.startswith("x-")
        },
        promised_access(root, written),
        frozenset(partial),
    )


def _parameters(document: Document, operation: Operation) -> Iterator[PromisedParameter | None]:
    for owner in (operation.item, operation.written):
        if (holder := owner.get("parameters")) is None:
            continue
        for entry in holder.items():
            whole = _followed(document, entry)
            name, location = (whole.node.text_at(key) if whole else None for key in ("name", "in"))
            if whole is None or name is None or location is None:
                yield None
                continue
            schema = whole.get("schema") or (whole if whole.get("type") else None)
            yield PromisedParameter(
                name, location, whole.is_set("required"), schema, whole, entry, holder, owner=owner
            )


def _payload(document: Document, given: Written) -> PromisedPayload | None:
    whole = _followed(document, given)
    if whole is None:
        return None
    content = whole.get("content")
    schemas = {
        media_type: schema
        for media_type, one in (content.pairs() if content else {"": whole}).items()
        if (schema := one.get("schema"))
    }
    return PromisedPayload(whole, schemas, whole.is_set("required") if whole.get("required") else None)


def _followed(document: Document, written: Written) -> Written | None:
    found: Written | None = written
    for _ in range(MAX_REFERENCE_HOPS):
        if found is None or found.get("$ref") is None:
            return found
        found = document.follow(found)
    return None
