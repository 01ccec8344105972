"""Compare an endpoint's request body."""

from unwind_analysis.drift import describing
from unwind_analysis.drift.differences import LIKELY, SURE
from unwind_analysis.drift.fields.context import Context, Endpoint, Use
from unwind_analysis.drift.fields.parameters import FORM_DATA
from unwind_analysis.drift.fields.payloads import compare_schemas, note, schema_for
from unwind_analysis.drift.promises import PromisedPayload
from unwind_analysis.drift.writing import Json, Writer
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, MULTIPART, Body


def compare_body(context: Context, endpoint: Endpoint) -> None:
    route, contract, promise, _ = endpoint
    body, promised = contract.body, promise.body
    if body and promised:
        use = Use(
            True,
            body.evidence,
            is_text=body.media_type in (FORM, MULTIPART),
            is_partial="body" in contract.partial or "body" in promise.partial,
            cap=promised.confidence,
        )
        written = schema_for(promised, body.media_type) or next(iter(promised.schemas.values()), None)
        compare_schemas(context, endpoint, "body", written, body.schema, use)
        _compare_body_required(context, endpoint, promised, body)
    elif (
        body
        and "body" not in promise.partial
        and not any(one.location == FORM_DATA for one in promise.parameters)
    ):
        _note_undocumented_body(context, endpoint, body)
    elif (
        promised
        and "body" not in contract.partial
        and not _is_read_as_parameters(context, endpoint, promised)
    ):
        is_declaring = endpoint.is_declaring or context.is_exact
        if not (is_declaring or contract.is_followed):
            return
        note(
            context,
            endpoint,
            "missing-body",
            "body",
            f"{route.title} has a body in {{document}}, but the code does not read one.",
            in_code=route.handler.definition or route.registration.focus,
            in_document=(promise.operation.get("requestBody") or promised.whole).key_span,
            confidence=min(SURE if is_declaring else LIKELY, promised.confidence),
            promised=f"body of {route.title}",
            breaks=True,
            fix=context.fix(f"Remove the body of {route.title}", promise.operation, _remove_body),
        )


def _compare_body_required(
    context: Context, endpoint: Endpoint, promised: PromisedPayload, body: Body
) -> None:
    """Most authors leave `required` out without meaning anything by it."""
    point = ("required", promised.whole.node)
    if promised.is_required in (None, body.is_required):
        context.ledger.agree(point)
    else:
        words = ["optional", "required"][:: 1 if body.is_required else -1]
        title = endpoint.route.title
        note(
            context,
            endpoint,
            "required-mismatch",
            "body",
            f"The body of {title} is {words[1]} in the code, but {words[0]} in {{document}}.",
            in_code=endpoint.route.registration.focus,
            in_document=(promised.whole.get("required") or promised.whole).span,
            confidence=min(body.evidence.confidence, promised.confidence),
            promised=words[0],
            actual=words[1],
            breaks=body.is_required,
            is_plausible=not (context.is_exact or (body.is_required and context.is_enforced(body.evidence))),
            point=point,
            fix=context.fix(
                f"Make the body {words[1]}",
                promised.whole,
                lambda data, _: data.update(required=body.is_required),
            ),
        )


def _note_undocumented_body(context: Context, endpoint: Endpoint, body: Body) -> None:
    route, operation = endpoint.route, endpoint.promise.operation
    fields = schemas.properties_of(body.schema).keys()
    # Some frameworks give the query and the body as one.
    if body.evidence.confidence < SURE and fields <= {one.name for one in endpoint.promise.parameters}:
        return
    note(
        context,
        endpoint,
        "undocumented-body",
        "body",
        f"The body of {route.title} is not in {{document}}.",
        in_code=route.registration.focus,
        in_document=operation.key_span,
        confidence=body.evidence.confidence,
        actual=f"{'required ' * body.is_required}body of {route.title}",
        breaks=body.is_required,
        fix=context.fix(
            f"Add the body of {route.title}",
            operation,
            lambda data, writer: describing.add_body(data, writer, body),
        ),
    )


def _is_read_as_parameters(context: Context, endpoint: Endpoint, promised: PromisedPayload) -> bool:
    names = {one.name for one in endpoint.contract.parameters if one.location == "query"}
    return any(names.intersection(context.fields_in(one)) for one in promised.schemas.values())


def _remove_body(operation: Json, writer: Writer) -> None:
    operation.pop("requestBody", None)
    if writer.dialect == "2.0" and isinstance(listed := operation.get("parameters"), list):
        listed[:] = [one for one in listed if not (isinstance(one, dict) and one.get("in") == "body")]
        if not listed:
            del operation["parameters"]
