"""The `fields` and the models of Flask-RESTful and Flask-RESTX."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import default_of, entries_of, flag_of, receiver_of, site_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.evaluate.values import Arguments, Const, Library, Obj, Seq, Value, is_none, text_of
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.python.annotations import text
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_analysis.validators.python.limits import choices_of, numbers_of

_SCALARS: dict[str, Schema] = {
    **dict.fromkeys(("String", "FormattedString", "Url", "ClassName"), schemas.STRING),
    "Integer": schemas.INTEGER,
    "Float": schemas.NUMBER,
    "Boolean": schemas.BOOLEAN,
    "DateTime": schemas.DATE_TIME,
    "Date": text("date"),
}
_BOUNDS = {"minimum": "min", "maximum": "max", "minLength": "min_length", "maxLength": "max_length"}
_BOUNDS |= {"minItems": "min_items", "maxItems": "max_items"}
_MODELS = ("model", "Model", "OrderedModel", "inherit", "clone", "extend")


def marshal(
    session: Session, data: Value, fields: Value, envelope: Value | None, *, is_list: bool = False
) -> Value:
    """A list is marshalled item by item."""
    schema = schema_of(session, fields, "output")
    if (
        is_list
        or isinstance(data, Seq)
        or (isinstance(data, Shaped) and schemas.items_of(data.schema) is not None)
    ):
        schema = schemas.array_of(schema)
    key = text_of(envelope)
    return Obj(is_map=True, slots={key: Shaped(schema)}) if key else Shaped(schema)


def schema_of(session: Session, model: Value, direction: Direction, depth: int = 0) -> Schema:
    """Describe a named model, or a dictionary of fields."""
    name, at = text_of(made_with(model).get(0, "name")), site_of(model)
    if last_name(model) in _MODELS and name and at:
        return session.define(name, at, partial(_object, session, model, direction, at, 0), direction)
    is_plain = isinstance(model, Obj) and model.is_map and depth < MAX_SHAPE_DEPTH
    return _object(session, model, direction, None, depth) if is_plain else {}


def _object(session: Session, model: Value, direction: Direction, at: ir.Site | None, depth: int) -> Schema:
    evidence = Evidence("serializer" if direction == "output" else "validator", "flask-restful", at)
    properties = []
    for name, field, key_at, is_sure in (
        one for part in _parts(model) for one in entries_of(session.vm, part)
    ):
        named = made_with(field).named
        evidence = evidence._replace(at=evidence.at or key_at or site_of(field))
        own = evidence._replace(at=key_at or site_of(field) or evidence.at)
        if direction == "output" or not flag_of(named.get("readonly")):
            schema = schemas.marked(_field(session, field, direction, depth + 1), own)
            is_required = is_sure and (direction == "output" or bool(flag_of(named.get("required"))))
            properties.append(Property(name, schema, is_required))
    return schemas.object_of(properties, evidence) if properties else {}


def _parts(model: Value) -> list[Value]:
    """Return the dictionaries of a model and of those that it inherits from."""
    if not isinstance(model, Library) or model.origin is None:
        return [model]
    given, (owner, _) = made_with(model), receiver_of(model.origin.source)
    parents = [owner] if owner and last_name(owner) in _MODELS else []
    parents += [*given.positional[1:], *(given.named[key] for key in ("model",) if key in given.named)]
    return [part for one in parents if not isinstance(one, Const) for part in _parts(one)]


def _field(session: Session, field: Value, direction: Direction, depth: int) -> Schema:
    vm, kind = session.vm, last_name(field)
    given = made_with(field) if isinstance(field, Library) else Arguments()
    if isinstance(field, Obj):
        # A subclass formats its value as it likes.
        return schema_of(session, field, direction, depth)
    if kind == "Nested":
        schema = schema_of(session, given.at(0, "model"), direction, depth)
        schema = schemas.array_of(schema) if flag_of(given.named.get("as_list")) else schema
        return schemas.nullable(schema) if flag_of(given.get(1, "allow_null")) else schema
    schema = _SCALARS.get(kind, {})
    if kind == "List":
        schema = schemas.array_of(_field(session, given.at(0, "cls_or_instance"), direction, depth))
    elif kind == "DateTime" and isinstance(field, Library):
        usual = "rfc822" if field.path.startswith("flask_restful") else "iso8601"
        schema = schema if (text_of(given.get(0, "dt_format")) or usual) == "iso8601" else schemas.STRING
    schema = {**schema, **choices_of(vm, given.named.get("enum"))}
    if direction == "output" or not schema:
        return schema
    schema |= numbers_of({keyword: given.named.get(name) for keyword, name in _BOUNDS.items()})
    schema |= {"pattern": pattern} if (pattern := text_of(given.named.get("pattern"))) else {}
    return (
        schema if is_none(given.at(None, "default")) else schema | default_of(vm, given.named.get("default"))
    )
