"""Compare an endpoint's statuses and its responses."""

import re
from http import HTTPStatus

from unwind_analysis.drift import describing
from unwind_analysis.drift.differences import SURE
from unwind_analysis.drift.fields.context import Context, Endpoint, Use
from unwind_analysis.drift.fields.mending import rename_key
from unwind_analysis.drift.fields.payloads import compare_schemas, note, schema_for
from unwind_analysis.drift.writing import Json, Writer, mapping_at
from unwind_analysis.shapes.contract import JSON, UNKNOWN_STATUS, Response
from unwind_analysis.shapes.evidence import CONFIDENCE
from unwind_analysis.text import Span

_WITHOUT_CONTENT = ("204", "205", "304")
# As in `404`, `NotFoundException`, `:not_found` and `HTTP_404_NOT_FOUND`.
_STATUS_WORDS = {
    str(one.value): rb"(?i)[\w$]*(?:(?<!\d)%d(?!\d)|%b)\w*"
    % (one.value, one.name.replace("_", "_?").encode())
    for one in HTTPStatus
}
# Many words hold these two letters, as `token` does.
_STATUS_WORDS["200"] = rb"[\w$]*(?:(?<!\d)200(?!\d)|(?<![A-Z])O[Kk](?![A-Za-z])|(?<![A-Za-z])ok(?![a-z]))\w*"


def compare_responses(context: Context, endpoint: Endpoint) -> None:
    """Few documents list every error, and code that was not followed may raise any."""
    sent = {one.status: one for one in endpoint.contract.responses}
    promised = {status.upper(): one for status, one in endpoint.promise.responses.items()}
    added = [
        one
        for status, one in sent.items()
        if status != UNKNOWN_STATUS and not promised.keys() & {status, f"{status[0]}XX"}
    ]
    gone = [status for status in promised if status.isdigit() and status not in sent]
    if UNKNOWN_STATUS in sent or not any(map(_is_success, sent)):
        gone = []
    partners = {status: one for status, one in promised.items() if status in sent}
    new, old = [one for one in added if _is_success(one.status)], list(filter(_is_success, gone))
    if len(new) == len(old) == 1:
        _note_other_status(context, endpoint, new[0], old[0])
        partners[new[0].status] = promised[old[0]]
        added.remove(new[0])
        gone.remove(old[0])
    for response in added if promised else ():
        if "DEFAULT" not in promised or (_is_success(response.status) and any(map(_is_success, promised))):
            _note_undocumented_status(context, endpoint, response)
    for status in gone:
        if _is_success(status) or context.is_exact:
            _note_missing_status(context, endpoint, status)
    for status, one in partners.items():
        response = sent[status]
        _status_habit(context, endpoint, status, is_kept=True)
        is_own = _is_success(status) or (response.evidence.kind != "framework" and _token(context, response))
        if is_own:
            written = schema_for(one, response.media_type or JSON)
            use = Use(False, response.evidence, cap=one.confidence)
            compare_schemas(context, endpoint, f"response {status}", written, response.schema, use)


def _status_habit(context: Context, endpoint: Endpoint, status: str, *, is_kept: bool) -> str | None:
    """A fault needs no mention, and neither does a refusal where the operation asks for credentials."""
    is_guarded = endpoint.promise.access.auth in ("required", "optional")
    is_implied = status >= "500" or (status in ("401", "403") and is_guarded)
    return context.habit(f"status {status}", endpoint.scope, is_kept=is_kept) if is_implied else None


def _is_success(status: str) -> bool:
    return status[:1] in ("2", "3")


def _note_other_status(context: Context, endpoint: Endpoint, response: Response, status: str) -> None:
    route, promised = endpoint.route, endpoint.promise.responses[status]

    def rename(operation: Json, _: Writer) -> None:
        responses = mapping_at(operation, "responses")
        rename_key(responses, status, response.status)
        entry = responses.get(response.status)
        if response.status not in _WITHOUT_CONTENT or not (promised.schemas and isinstance(entry, dict)):
            return
        # What a reference or an alias stands for may be another operation's too.
        if "$ref" in entry or promised.whole.node.is_shared:
            responses[response.status] = {"description": HTTPStatus(int(response.status)).phrase}
        else:
            for key in ("content", "schema", "examples"):
                entry.pop(key, None)

    note(
        context,
        endpoint,
        "status-mismatch",
        f"response {status}",
        f"{route.title} answers {response.status} in the code, but {status} in {{document}}.",
        in_code=_token(context, response) or route.registration.focus,
        in_document=promised.whole.key_span,
        confidence=CONFIDENCE["framework"],
        promised=status,
        actual=response.status,
        breaks=True,
        is_plausible=_overrides_its_declaration(context, endpoint, response),
        fix=context.fix(f"Change {status} to {response.status}", endpoint.promise.operation, rename),
    )


def _note_undocumented_status(context: Context, endpoint: Endpoint, response: Response) -> None:
    """An error that the project's own code does not name is the framework's."""
    route, operation = endpoint.route, endpoint.promise.operation
    token, is_success = _token(context, response), _is_success(response.status)
    if not (is_success or token):
        return
    is_beside_another = any(status in endpoint.promise.responses for status in _successes(endpoint))

    def add(data: Json, writer: Writer) -> None:
        responses = mapping_at(data, "responses")
        later = [key for key in responses if key > response.status]
        responses.setdefault(response.status, describing.response_entry(writer, response))
        if later == list(responses)[-1 - len(later) : -1]:
            responses.update({key: responses.pop(key) for key in later})

    note(
        context,
        endpoint,
        "undocumented-status",
        f"response {response.status}",
        f"{route.title} can answer {response.status}, which is not in {{document}}.",
        in_code=token or route.registration.focus,
        in_document=(operation.get("responses") or operation).key_span,
        confidence=CONFIDENCE["framework"],
        actual=f"status {response.status}",
        breaks=is_success,
        is_plausible=not context.is_exact
        and (not is_success or is_beside_another or _overrides_its_declaration(context, endpoint, response)),
        habit=_status_habit(context, endpoint, response.status, is_kept=False),
        fix=context.fix(f"Add the {response.status} response", operation, add),
    )


def _note_missing_status(context: Context, endpoint: Endpoint, status: str) -> None:
    """A status may be set in code that was not followed, so its absence is less sure than its presence."""
    route, promise = endpoint.route, endpoint.promise
    note(
        context,
        endpoint,
        "missing-status",
        f"response {status}",
        f"{route.title} answers {status} in {{document}}, but was not seen to in the code.",
        in_code=route.handler.definition or route.registration.focus,
        in_document=promise.responses[status].whole.key_span,
        confidence=SURE,
        promised=f"status {status}",
        breaks=context.is_exact and _is_success(status),
        is_plausible=not context.is_exact,
        fix=context.fix(
            f"Remove the {status} response",
            promise.operation,
            lambda data, _: mapping_at(data, "responses").pop(status, None),
        ),
    )


def _successes(endpoint: Endpoint) -> list[str]:
    return [one.status for one in endpoint.contract.responses if _is_success(one.status)]


def _overrides_its_declaration(context: Context, endpoint: Endpoint, response: Response) -> bool:
    """FastAPI documents what the route declares. If its handler sends another status, either may be meant."""
    declaration = endpoint.route.linked.route.piece.place.call
    is_set_inside = declaration not in response.sites and response.status != "200"
    return endpoint.route.framework == "fastapi" and is_set_inside and not context.is_exact


def _token(context: Context, response: Response) -> Span | None:
    """Return where the project's own code names a status."""
    pattern = _STATUS_WORDS.get(response.status, re.escape(response.status.encode()))
    return next(filter(None, (context.code.search(site, pattern) for site in response.sites)), None)
