"""Bind a handler's parameters as Spring does, and declare the inputs that they stand for."""

import json
from contextlib import suppress

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.reflection import ENUM, Member, modifiers_of
from unwind_analysis.evaluate.values import Class, Value, base_of
from unwind_analysis.exchanges.java.spring.servlet import servlet_value
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BEARER, FORM, MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.java.classes import COLLECTIONS, MAPS, SCALARS, JavaTypes
from unwind_analysis.typings.java.marks import Mark, Marks, type_name
from unwind_analysis.validators.java import constraints

NAME = "spring"

_NAMED: dict[str, Location] = {
    "PathVariable": "path",
    "RequestParam": "query",
    "RequestHeader": "header",
    "CookieValue": "cookie",
    "RequestPart": "body",
}
# Annotations that leave a parameter to the default rules. Any other may belong to a resolver of its own.
_NEUTRAL = (
    "Valid",
    "Validated",
    "ModelAttribute",
    "ParameterObject",
    "Parameter",
    "ApiParam",
    "Nullable",
    "NotNull",
)
_PAGING = {"page": schemas.INTEGER, "size": schemas.INTEGER, "sort": schemas.array_of(schemas.STRING)}


def bind(exchange: Exchange, parameter: Member, marks: Marks, declared: Value) -> Value:
    """`marks` include the annotations on the same parameter of the methods that the handler overrides."""
    session, name = exchange.session, type_name(declared)
    if part := servlet_value(exchange, name):
        return part
    evidence = Evidence("validator" if marks.has("Valid", "Validated") else "type", NAME, parameter.node.at)
    is_optional = name == "Optional" or marks.has("Nullable")
    kind = next((one for one in _NAMED if marks.has(one)), None)
    is_neutral = all(one in _NEUTRAL for one in marks.names) and not marks.get("Parameter").flag("hidden")
    if marks.has("RequestBody") or name in ("HttpEntity", "RequestEntity"):
        is_required = not is_optional and not any(
            one.flag("required") is False for one in marks.every("RequestBody")
        )
        # A string is given the body's text, whatever that holds.
        schema = {} if name == "String" else session.describe(declared, "input") or {}
        exchange.declare("body", (), schema, evidence, is_required=is_required)
    elif (
        kind and name in (*MAPS, "MultiValueMap", "HttpHeaders") and not marks.get(kind).text("value", "name")
    ):
        exchange.notes.partial.add(_NAMED[kind])
    elif kind:
        mark = marks.get(kind)
        is_required = (
            not is_optional and mark.flag("required") is not False and not mark.items("defaultValue")
        )
        return _named(exchange, _NAMED[kind], parameter, marks, mark, declared, is_required=is_required)
    elif name in ("Pageable", "Sort"):
        for key in _PAGING if name == "Pageable" else ("sort",):
            exchange.declare(
                "query", (key,), _PAGING[key], evidence._replace(kind="framework"), is_required=False
            )
    elif is_neutral and _is_simple(declared) and not marks.has("ModelAttribute"):
        return _named(exchange, "query", parameter, marks, Mark({}), declared, is_required=False)
    elif is_neutral and isinstance(cls := base_of(declared), Class):
        _command(exchange, session.model(JavaTypes).bean(declared, cls, "input", is_json=False), evidence)
    return session.typed(declared)


def _named(
    exchange: Exchange,
    location: Location,
    parameter: Member,
    marks: Marks,
    mark: Mark,
    declared: Value,
    *,
    is_required: bool,
) -> Value:
    name = mark.text("value", "name") or parameter.name
    schema = exchange.session.describe(declared, "input") or {}
    schema = {
        **schema,
        **constraints.keywords_of(marks, schema),
        **_default(mark.text("defaultValue"), schema),
    }
    is_file = any(one.get("format") == "binary" for one in (schema, schema.get("items", {})))
    evidence = Evidence("framework", NAME, parameter.node.at)
    if location == "header" and name.lower() == "authorization":
        if is_required:
            exchange.demand(NAME, "required", [BEARER], refusal=None)
        return exchange.credential(BEARER)
    if is_file or location == "body":
        exchange.declare("body", (name,), schema, evidence, is_required=is_required, media_type=MULTIPART)
    else:
        exchange.declare(location, (name,), schema, evidence, is_required=is_required)
    return exchange.session.typed(declared)


def _command(exchange: Exchange, schema: Schema, evidence: Evidence) -> None:
    """An object is filled from the query or from a form. Nested objects are left out of a query."""
    is_query = exchange.linked.method in ("GET", "HEAD", "DELETE", "ANY")
    fields = list(schemas.properties_of(schema).values())
    if is_query:
        fields = [
            one
            for one in fields
            if "object" not in (schemas.types_of(schemas.items_of(one.schema) or one.schema) or ())
        ]
    has_file = any(one.schema.get("format") == "binary" for one in fields)
    if fields:
        flat, media_type = schemas.object_of(fields, evidence), MULTIPART if has_file else FORM
        exchange.declare("query" if is_query else "body", (), flat, evidence, media_type=media_type)


def _is_simple(declared: Value) -> bool:
    base, name = base_of(declared), type_name(declared)
    return (
        ENUM in modifiers_of(base)
        if isinstance(base, Class)
        else name in (*SCALARS, *COLLECTIONS[:1], "Optional")
    )


def _default(text: str | None, schema: Schema) -> Schema:
    if text is None or "${" in text:
        return {}
    if not (schemas.types_of(schema) or set()) & {"integer", "number", "boolean"}:
        return {"default": text.split(",") if schema.get("type") == "array" else text}
    with suppress(ValueError):
        return {"default": json.loads(text)}
    return {}
