"""Pydantic's classes as schemas, and the calls that apply them to a request or dump them for a response."""

from unwind_analysis.detail.chains import arguments_of, flag_of, receiver_of, texts_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.symbols import Encoded, Missing, Shaped
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.values import (
    NONE,
    Applied,
    Arguments,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    base_of,
    derive,
    is_none,
    text_of,
)
from unwind_analysis.languages.python.methods import dictionary
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.validators.python.pydantic import describing, fields, library
from unwind_analysis.validators.python.pydantic.fields import EXPOSED, Created
from unwind_analysis.validators.python.pydantic.options import PACKAGES, FieldInfo, is_required, last_name

_PARSERS = ("model_validate", "model_validate_json", "model_validate_strings", "parse_obj", "parse_raw")
_ADAPTERS = ("validate_python", "validate_json", "validate_strings")
_MAKERS = ("from_orm", "model_construct", "construct")
_DUMPERS = ("model_dump", "dict", "model_dump_json", "json")


class Pydantic(Model):
    name = describing.EXTRACTOR
    title = "Pydantic and SQLModel"
    covers = (
        "Versions 1 and 2: constraints, aliases, configuration, generics, discriminated unions, "
        "computed fields, `RootModel`, `create_model`, `TypeAdapter`, `model_validate` and `model_dump`"
    )
    omits = "What a validator function or a metaclass changes; the conversions of lax mode"
    packages = (*PACKAGES, *library.NAMERS)

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        is_type = isinstance(value, Class | Library | Applied | Const | Created)
        return describing.describe(self.session, value, direction) if is_type else None

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        if name not in ("model_fields", "__fields__") or not isinstance(owner, Class):
            return None
        if EXPOSED in owner.slots:
            return owner.slots[EXPOSED]
        exposed = Obj(is_map=True)
        for field in fields.fields_of(self.session, owner):
            types = dict.fromkeys(("annotation", "outer_type_"), field.type)
            self.vm.write(exposed, field.name, FieldInfo(field.options | types))
        if self.vm.exchange is None:
            owner.slots[EXPOSED] = exposed
        return exposed

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, session = self.vm, self.session
        (receiver, _), name = receiver_of(callee), last_name(callee)
        if isinstance(callee, Library) and callee.path in library.NAMERS:
            text = text_of(arguments.get(0))
            return None if text is None else derive(library.NAMERS[callee.path](text), arguments.positional)
        if name in ("ConfigDict", "SettingsConfigDict", "SQLModelConfig"):
            return dictionary(vm, arguments)
        if name == "create_model" and vm.call_stack:
            return Created(session, arguments, vm.call_stack[-1].at)
        if name == "parse_obj_as":
            return self._validate(arguments.at(0, "type_"), arguments.at(1, "obj"))
        if receiver and last_name(receiver) == "TypeAdapter()" and (made := arguments_of(receiver)):
            if name in _ADAPTERS:
                return self._validate(made.at(0, "type"), arguments.at(0))
            return session.typed(made.at(0, "type")) if name == "dump_python" else None
        if receiver is None or isinstance(receiver, Library):
            return None
        declared = receiver if isinstance(receiver, Class) else session.types.of(receiver)
        if declared is None or not fields.is_model(vm, declared):
            return None
        if name in (*_PARSERS, *_MAKERS):
            return self._validate(declared, arguments.at(0, "obj") if name in _PARSERS else None)
        if name in ("model_copy", "copy"):
            return receiver
        if name in _DUMPERS:
            dumped = Shaped(self._dumped(declared, arguments))
            if name.endswith("json") or not schemas.properties_of(dumped.schema):
                return Encoded(dumped) if name.endswith("json") else dumped
            # Code goes on to add and remove entries.
            entries = Obj(is_map=True)
            members.copy_entries(vm, entries, dumped)
            return entries
        return None

    def construct(self, cls: Class, arguments: Arguments) -> None:
        given = {name: one for name, one in arguments.named.items() if isinstance(one, Input | Missing)}
        if not (given or arguments.spread) or not fields.is_model(self.vm, cls):
            return
        for _, spread in alternatives(arguments.spread or NONE):
            if isinstance(spread, Input):
                self._validate(cls, spread)
        for field in fields.fields_of(self.session, cls) if given else ():
            if isinstance(one := given.get(field.name), Input):
                schema = describing.field_schema(self.session, field.type, field.options, "input")
                # A value that is read with `get` arrives as None, which the type may refuse.
                is_needed = is_required(field.options) and "default" not in one.claim.schema
                is_needed &= "null" not in (schemas.types_of(schema) or {"null"}) and one.exchange.is_sure
                one.must_be(schema, Evidence("validator", self.name, field.at), is_required=is_needed or None)
                self._may_fail()

    def _validate(self, declared: Value, given: Value | None) -> Value:
        if isinstance(given, Input):
            schema = self.session.describe(declared, "input") or {}
            at = fields.site_of(declared) or given.exchange.here
            given.must_be(schema, Evidence("validator", self.name, at))
            self._may_fail()
        if isinstance(given, Missing):
            raise self.vm.leave_with(Library("pydantic.ValidationError()"))
        return self.session.typed(declared)

    def _may_fail(self) -> None:
        self.vm.note_thrown(Library("pydantic.ValidationError()"))

    def _dumped(self, declared: Value, given: Arguments) -> Schema:
        config = fields.config_of(self.vm, base_of(declared))
        by_alias = bool(flag_of(given.named.get("by_alias") or config.get("serialize_by_alias")))
        sent = describing.model_schema(self.session, declared, "output")
        if not by_alias:
            named = describing.model_schema(self.session, declared, "output", by_alias=False)
            is_same = schemas.properties_of(named).keys() == schemas.properties_of(sent).keys()
            sent = sent if is_same else named
        return narrowed(sent, given.named.get("include"), given.named.get("exclude"))


def narrowed(schema: Schema, include: Value | None, exclude: Value | None) -> Schema:
    """Keep the fields that `include=` and `exclude=` leave. With sets that are not known, any may be gone."""
    sets = [one for one in (include, exclude) if one and not is_none(one)]
    if not sets:
        return schema
    if (items := schemas.items_of(schema)) is not None:
        return schemas.array_of(narrowed(items, include, exclude))
    listed, evidence = list(schemas.properties_of(schema).values()), schemas.evidence_of(schema)
    if not listed or evidence is None:
        return schema
    if not all(isinstance(one, Seq) and one.is_exact for one in sets):
        return schemas.object_of((one._replace(is_required=False) for one in listed), evidence)
    wanted = texts_of(include) if isinstance(include, Seq) else [one.name for one in listed]
    kept = (one for one in listed if one.name in wanted and one.name not in texts_of(exclude))
    return schemas.object_of(kept, evidence)
