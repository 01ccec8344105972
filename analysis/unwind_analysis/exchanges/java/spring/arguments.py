"""Bind a handler's parameters as Spring does, and declare the inputs that they stand for."""

import json
import re
from contextlib import suppress

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.reflection import ENUM, Member, modifiers_of
from unwind_analysis.evaluate.values import Class, Library, Value, base_of
from unwind_analysis.exchanges.java.spring.servlet import servlet_value
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BEARER, FORM, MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.classes import MAPS, SCALARS, JavaTypes
from unwind_analysis.typings.java.marks import Mark, Marks, lineage, type_name
from unwind_analysis.validators.java import constraints

NAME = "spring"
INVALID_ARGUMENT = "MethodArgumentNotValidException"

NAMED: dict[str, Location] = {
    "PathVariable": "path",
    "RequestParam": "query",
    "RequestHeader": "header",
    "CookieValue": "cookie",
    "RequestPart": "body",
}
# Annotations that leave a parameter to the default rules. Any other may belong to a resolver of its own.
_NEUTRAL = re.compile(
    r"Valid(ated)?|ModelAttribute|Parameter(Object)?|ApiParam|Schema|Nullable|No[tn][Nn]ull|Not(Blank|Empty)"
    r"|(Decimal)?(Min|Max)|Size|Length|Range|Pattern|Email|(Positive|Negative)(OrZero)?|(DateTime|Number)Format"
)
_PRINCIPAL = re.compile(r"Principal|Authentication|\w*AuthenticationToken")
_NAMES_A_USER = re.compile(r"(?i)token|login|auth|session|principal|user|member|account")
_WITHOUT_BODY = ("GET", "HEAD", "DELETE", "ANY")
_PAGING = {"page": schemas.INTEGER, "size": schemas.INTEGER, "sort": schemas.array_of(schemas.STRING)}


def bind_all(exchange: Exchange, cls: Class, declarations: list[Member]) -> list[Value]:
    """A parameter also has the annotations that it has in the methods which the handler overrides."""
    vm, scopes = exchange.vm, generics.scopes_of(exchange.vm, cls)
    lists = [generics.parameters_of(vm, one) for one in declarations]
    takes_form = _takes_form(exchange, Marks(vm, *declarations, *lineage(vm, cls)))
    given = []
    for position, parameter in enumerate(lists[0]):
        marks = Marks(vm, *(own[position] for own in lists if position < len(own)))
        declared = generics.type_of(vm, parameter, scopes)
        given.append(_bind(exchange, parameter, marks, declared, takes_form=takes_form))
        following = lists[0][position + 1 : position + 2]
        is_caught = any(one.type_name in ("BindingResult", "Errors") for one in following)
        if marks.has("Valid", "Validated") and not is_caught:
            error = Library(f"{INVALID_ARGUMENT}()")
            with exchange.failing(error, parameter.node.at), exchange.aside():
                exchange.on_error(error, parameter.node.at)
    return given


def _takes_form(exchange: Exchange, marks: Marks) -> bool:
    """Spring fills an object from the query and from a form alike. Its OpenAPI generators name the query."""
    if exchange.linked.method in _WITHOUT_BODY:
        return False
    mappings = marks.every(*(name for name in marks.names if name.endswith("Mapping")))
    return not marks.has("RestController", "ResponseBody") or any(one.items("consumes") for one in mappings)


def _bind(exchange: Exchange, parameter: Member, marks: Marks, declared: Value, *, takes_form: bool) -> Value:
    session, name = exchange.session, type_name(declared)
    if part := servlet_value(exchange, name):
        return part
    if _is_principal(exchange, marks, declared):
        return exchange.identity(session.typed(declared))
    evidence = Evidence("validator" if marks.has("Valid", "Validated") else "type", NAME, parameter.node.at)
    is_optional = name == "Optional" or marks.has("Nullable")
    kind = next((one for one in NAMED if marks.has(one)), None)
    is_neutral = all(map(_NEUTRAL.fullmatch, marks.names)) and not marks.get("Parameter").flag("hidden")
    if marks.has("RequestBody") or name in ("HttpEntity", "RequestEntity"):
        is_required = not is_optional and not any(
            one.flag("required") is False for one in marks.every("RequestBody")
        )
        # A string is given the body's text, whatever that holds.
        schema = {} if name == "String" else session.model(JavaTypes).document(declared, "input")
        exchange.declare("body", (), schema, evidence, is_required=is_required)
    elif (
        kind and name in (*MAPS, "MultiValueMap", "HttpHeaders") and not marks.get(kind).text("value", "name")
    ):
        exchange.notes.partial.add(NAMED[kind])
    elif kind:
        mark = marks.get(kind)
        is_required = (
            not is_optional and mark.flag("required") is not False and not mark.items("defaultValue")
        )
        return _named(exchange, NAMED[kind], parameter, marks, mark, declared, is_required=is_required)
    elif name in ("Pageable", "Sort"):
        for key in _PAGING if name == "Pageable" else ("sort",):
            exchange.declare(
                "query", (key,), _PAGING[key], evidence._replace(kind="framework"), is_required=False
            )
    elif resolved := _resolved_by_project(exchange, marks, declared):
        # A resolver that finds the user may well refuse a request without one.
        exchange.current.is_opaque |= any(map(_NAMES_A_USER.search, resolved))
    elif is_neutral and _is_simple(declared) and not marks.has("ModelAttribute"):
        return _named(exchange, "query", parameter, marks, Mark({}), declared, is_required=False)
    elif is_neutral and isinstance(cls := base_of(declared), Class):
        schema = session.model(JavaTypes).bean(declared, cls, "input", is_json=False)
        _command(exchange, schema, evidence, takes_form=takes_form and not marks.has("ParameterObject"))
    return session.typed(declared)


def _is_principal(exchange: Exchange, marks: Marks, declared: Value) -> bool:
    vm, base = exchange.vm, base_of(declared)
    line = classes.ancestry(vm, base) if isinstance(base, Class) else [base]
    return any(one.has("AuthenticationPrincipal") for one in (marks, Marks(vm, *marks.own_types()))) or any(
        isinstance(one, Library) and _PRINCIPAL.fullmatch(type_name(one)) for one in line
    )


def _resolved_by_project(exchange: Exchange, marks: Marks, declared: Value) -> list[str]:
    """Return the names of the annotations, or else of the class, that an argument resolver looks for."""
    own = marks.own_types() or [base for base in [base_of(declared)] if isinstance(base, Class)]
    looks_for = rb"supportsParameter\([^}]*?\b%b\.class"
    names = (one.node.name or "" for one in own)
    matching = exchange.session.memory.matching
    return [name for name in names if matching(re.compile(looks_for % re.escape(name).encode()))]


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
    evidence = Evidence("framework", NAME, parameter.node.at)
    if location == "header" and name.lower() == "authorization":
        if is_required:
            exchange.demand(NAME, "required", [BEARER], refusal=None)
        return exchange.credential(BEARER)
    if _is_file(schema) or location == "body":
        exchange.declare("body", (name,), schema, evidence, is_required=is_required, media_type=MULTIPART)
    else:
        exchange.declare(location, (name,), schema, evidence, is_required=is_required)
    return exchange.session.typed(declared)


def _command(exchange: Exchange, schema: Schema, evidence: Evidence, *, takes_form: bool) -> None:
    """Nested objects are left out of a query."""
    fields = list(schemas.properties_of(schema).values())
    has_file = any(_is_file(one.schema) for one in fields) and exchange.linked.method not in _WITHOUT_BODY
    is_query = not (takes_form or has_file)
    fields = [one for one in fields if not (is_query and _is_nested(one.schema))]
    if fields:
        flat, media_type = schemas.object_of(fields, evidence), MULTIPART if has_file else FORM
        exchange.declare("query" if is_query else "body", (), flat, evidence, media_type=media_type)


def _is_file(schema: Schema) -> bool:
    return any(one.get("format") == "binary" for one in (schema, schema.get("items", {})))


def _is_nested(schema: Schema) -> bool:
    return "object" in (schemas.types_of(schemas.items_of(schema) or schema) or ())


def _is_simple(declared: Value) -> bool:
    base, name = base_of(declared), type_name(declared)
    return ENUM in modifiers_of(base) if isinstance(base, Class) else name in (*SCALARS, "[]", "Optional")


def _default(text: str | None, schema: Schema) -> Schema:
    if text is None or "${" in text:
        return {}
    if not (schemas.types_of(schema) or set()) & {"integer", "number", "boolean"}:
        return {"default": text.split(",") if schema.get("type") == "array" else text}
    with suppress(ValueError):
        return {"default": json.loads(text)}
    return {}
