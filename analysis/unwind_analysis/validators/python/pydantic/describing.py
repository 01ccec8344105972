"""Give the JSON Schema of a model, and of a type as Pydantic reads it."""

from collections.abc import Hashable

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, default_of, flag_of, texts_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Class,
    Closure,
    Library,
    Unknown,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.python import records
from unwind_analysis.typings.python.forms import Form, name_of, take_apart
from unwind_analysis.validators.python.pydantic import fields, library
from unwind_analysis.validators.python.pydantic.fields import Created, Field
from unwind_analysis.validators.python.pydantic.options import (
    PACKAGES,
    Options,
    bounded,
    is_required,
    last_name,
    options_of,
)

EXTRACTOR = "pydantic"

_SEE_THROUGH = ("SerializeAsAny", "SkipValidation", "InstanceOf", "SkipJsonSchema", "OnErrorOmit", "Secret")
_TEXT_BOUNDS = {
    **{f"str_{end}_length": f"{end}_length" for end in ("min", "max")},
    **{f"{end}_anystr_length": f"{end}_length" for end in ("min", "max")},
}
_ANYTHING = Unknown("it has no type")


def describe(session: Session, declared: Value, direction: Direction) -> Schema | None:
    """Return None for a type to which Pydantic adds nothing."""
    form = take_apart(session.vm, declared)
    schema = _own_type(session, form, direction)
    if schema is None and not form.notes:
        return None
    replacement = _replacement(session, form, direction)
    if replacement or schema is None:
        schema = session.describe(replacement or form.bare, direction) or {}
    schema = bounded(schema, {} if replacement else options_of(form.notes))
    return schemas.nullable(schema) if form.is_optional and schema else schema


def field_schema(session: Session, declared: Value, options: Options, direction: Direction) -> Schema:
    """Return the schema of a field or a parameter, with its bounds and its default."""
    schema = bounded(session.describe(declared, direction) or {}, options)
    default = None if is_required(options) else default_of(session.vm, options.get("default"))
    return {**schema, **default} if default and default["default"] is not None else schema


def model_schema(session: Session, declared: Value, direction: Direction, *, by_alias: bool = True) -> Schema:
    cls = base_of(declared)

    def build() -> Schema:
        return _model(session, declared, direction, by_alias)

    if isinstance(cls, Created):
        name = text_of(cls.given.get(0)) or "Model"
        variant: Hashable = (direction, by_alias, *cls.given.named, *map(fields.site_of, cls.bases))
        return session.define(name, cls.at, build, variant)
    return (
        records.named(session, declared, build, (direction, by_alias)) if isinstance(cls, Class) else build()
    )


def _own_type(session: Session, form: Form, direction: Direction) -> Schema | None:
    if fields.is_model(session.vm, form.base):
        return model_schema(session, form.bare, direction)
    if isinstance(form.base, Class):
        bases = records.library_bases(session.vm, form.base)
        return next(filter(None, map(library.type_named, bases)), None)
    name = last_name(form.base) if form.name.startswith(PACKAGES) else ""
    if name in library.CONSTRAINED:
        given, base = arguments_of(form.base) or Arguments(), Library(library.CONSTRAINED[name])
        item = given.get(0, "item_type")
        return bounded(
            session.describe(Applied(base, (item,)) if item else base, direction) or {}, given.named
        )
    if name == "Json" and direction == "input":
        return schemas.STRING
    if name in (*_SEE_THROUGH, "Json") and form.arguments:
        return session.describe(form.arguments[0], direction) or {}
    return library.type_named(form.name)


def _replacement(session: Session, form: Form, direction: Direction) -> Value | None:
    """Return the type that a note puts in the place of the one that is written."""
    for note in reversed(form.notes):
        given, name = arguments_of(note) or Arguments(), last_name(note)
        if direction == "output" and name == "PlainSerializer()":
            function = given.get(0, "func")
            own = _returned(session, function) if isinstance(function, Closure) else function
            return given.get(1, "return_type") or own or _ANYTHING
        if direction == "input" and (taken := given.named.get("json_schema_input_type")):
            return taken
    return None


def _returned(session: Session, function: Closure) -> Value:
    body = session.vm.enter(function.node.at.path, function.node.body)
    return session.vm.eval(body.full_type, function.scope) if body and body.full_type else _ANYTHING


def _model(session: Session, declared: Value, direction: Direction, by_alias: bool) -> Schema:
    vm, cls = session.vm, base_of(declared)
    config, listed = fields.config_of(vm, declared), fields.fields_of(session, declared)
    here = vm.exchange.here if vm.exchange else None
    evidence = Evidence("validator", EXTRACTOR, fields.site_of(declared) or here)
    if direction == "output" and isinstance(cls, Class):
        for decorator, method, owner in fields.decorated(vm, cls, "model_serializer"):
            if text_of((arguments_of(decorator) or Arguments()).named.get("mode")) != "wrap":
                return session.describe(_method_type(session, declared, method, owner), direction) or {}
        listed = _as_sent(session, declared, cls, listed)
    if root := _root(session, declared, listed):
        return schemas.marked(field_schema(session, root.type, root.options, direction), evidence)
    of_text = {option: config[key] for key, option in _TEXT_BOUNDS.items() if key in config}
    properties, is_whole = [], not (isinstance(cls, Created) and cls.given.is_open)
    for field in listed:
        name = fields.alias_of(vm, field, config, direction) if by_alias else field.name
        form = take_apart(vm, field.type)
        options = of_text | field.options if form.name == "str" else field.options
        schema = field_schema(session, field.type, options, direction)
        if direction == "output" and form.name == "decimal.Decimal" and fields.is_first_version(session, cls):
            schema = schemas.nullable(schemas.NUMBER) if form.is_optional else schemas.NUMBER
        if name is not None:
            own = evidence._replace(at=field.at or evidence.at)
            properties.append(Property(name, schemas.marked(schema, own), is_required(options)))
        is_whole = is_whole and name is not None
    told = config.get("extra")
    extra = (text_of(told) or last_name(told)) if told else None
    if extra == "allow" or not is_whole:
        return schemas.object_of(properties, evidence, additionalProperties=True)
    return schemas.object_of(
        properties, evidence, **({"additionalProperties": False} if extra == "forbid" else {})
    )


def _root(session: Session, declared: Value, listed: list[Field]) -> Field | None:
    bases = (name_of(base_of(one)) for one in records.foreign_bases(session, declared))
    names = ("root", "__root__") if any(one.endswith(".RootModel") for one in bases) else ("__root__",)
    return next((one for one in listed if one.name in names), None)


def _as_sent(session: Session, declared: Value, cls: Class, listed: list[Field]) -> list[Field]:
    found = {one.name: one for one in listed if not flag_of(one.options.get("exclude"))}
    for decorator, method, owner in fields.decorated(session.vm, cls, "field_serializer", "computed_field"):
        given = arguments_of(decorator) or Arguments()
        sent = given.named.get("return_type") or _method_type(session, declared, method, owner)
        if "computed_field" in decorator.path and method.name:
            found[method.name] = Field(method.name, sent, given.named, method.at)
        elif text_of(given.named.get("mode")) != "wrap":
            for name in (name for one in given.positional for name in texts_of(one) if name in found):
                kept = {
                    key: one for key, one in found[name].options.items() if "alias" in key or "default" in key
                }
                found[name] = found[name]._replace(type=sent, options=kept)
    return list(found.values())


def _method_type(session: Session, declared: Value, method: ir.Function, owner: Class) -> Value:
    body = session.vm.enter(method.at.path, method.body) or ir.Body(())
    bindings = records.bindings_of(session, declared).get(owner, {})
    return records.type_within(session, owner, body.full_type, bindings, declared)
