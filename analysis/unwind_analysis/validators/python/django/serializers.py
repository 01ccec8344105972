"""REST framework's serializers."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from unwind_analysis.detail.chains import data_of, flag_of
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Const,
    Library,
    Native,
    Obj,
    Value,
)
from unwind_analysis.orms.python.django.declarations import Made, attribute, last_name, library_paths
from unwind_analysis.orms.python.django.rows import Row, touched
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.validators.python.django.claims import validate
from unwind_analysis.validators.python.django.fieldsets import FieldSet, Item, Source, declared_fields
from unwind_analysis.validators.python.django.model_serializers import model_sources
from unwind_analysis.validators.python.django.serializer_fields import NAME, Fields

INVALID = Library("rest_framework.exceptions.ValidationError()")
# These send and take other shapes than their fields.
_RESHAPING = ("rest_framework_gis.", "rest_framework_json_api.", "rest_polymorphic.")


class Representation(Obj):
    """A serializer's `data`, to which a view may add. It goes by its `schema` until it has changed."""

    def __init__(self, schema: Schema) -> None:
        fields = schemas.properties_of(schema).values()
        self.schema = schema
        self.original: dict[Hashable, Value] = {one.name: Shaped(one.schema, one.name) for one in fields}
        super().__init__(is_map=True, slots=dict(self.original))


class Serializer(FieldSet):
    def __init__(self, session: Session, cls: Class, path: str, given: Arguments) -> None:
        super().__init__(session, cls, path, given)
        self.is_hyperlinked = "Hyperlinked" in path
        self._at = cls.node.at
        self._name = cls.qualified_name.removesuffix("Serializer") or cls.qualified_name
        self._data = given.get(1, "data")
        self._is_many = bool(flag_of(given.named.get("many"))) or last_name(path) == "ListSerializer"
        self._is_partial = flag_of(given.named.get("partial") or Const(False)) is not False
        self._parses_fields = False
        self._plain: Schema | None = None
        context = given.named.get("context") or unknown()
        self.slots.update(context=context, _context=context, initial_data=self._data or unknown())

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "is_valid":
                return Builtin(partial(self._validate, this))
            case "data":
                return self._represent(this)
            case "validated_data":
                return Shaped(self._whole(this, "input"))
            case "errors":
                return Shaped(schemas.array_of({}) if self._is_many else {"type": "object"})
            case "instance":
                return self._row(vm)
            case "save" | "create" | "update":
                return Builtin(lambda *_: self._row(vm))
            case "to_representation":
                return Builtin(
                    lambda *_: Representation(self._plain) if self._plain else self._represent(this)
                )
            case "to_internal_value":
                self._parses_fields = True
        return super().member(vm, name, this)

    def find_sources(self) -> tuple[dict[str, Source], bool]:
        vm, own = self.session.vm, last_name(self.path)
        declared = declared_fields(vm, self.cls, _is_field)
        is_open = own not in ("Serializer", "BaseSerializer") and not own.endswith("ModelSerializer")
        if self.model is None or own == "Serializer":
            return declared, is_open or own.endswith("ModelSerializer")
        return model_sources(vm, self.orm.tables, self.meta, declared, is_hyperlinked=self.is_hyperlinked)

    def schema(self, this: Value, direction: Direction, *, is_partial: bool = False) -> Schema:
        """Return the shape of one item."""
        if self.path.startswith(_RESHAPING) or last_name(self.path) == "ListSerializer":
            return {}
        is_partial &= direction == "input"
        ending = "Patch" if is_partial else "Input" if direction == "input" else ""
        name = self._name.removesuffix(ending) + ending
        return self.define(
            this, name, (direction, is_partial), partial(self._build, this, direction, is_partial)
        )

    def nested_schema(self, this: Obj, direction: Direction, *, is_partial: bool) -> Schema:
        """A nested serializer that parses for itself, and not by its fields, usually takes a key."""
        twin = self._first_alike(this)
        own = twin.native if isinstance(twin, Obj) and isinstance(twin.native, Serializer) else self
        parses = direction == "input" and self.session.once(
            ("parses", twin), partial(own._parses_by_fields, twin)
        )
        one = own.schema(twin, direction, is_partial=is_partial) if parses in (False, TRUE) else {}
        return schemas.array_of(one) if self._is_many else one

    def _first_alike(self, this: Obj) -> Value:
        """Instances whose constructors left them in the same state have the same fields."""
        vm = self.session.vm
        if self.slots.get("fields"):
            return this
        try:
            state = repr([(name, data_of(vm, vm.read(this, name))) for name in this.slots])
        except ValueError:
            return this
        return self.session.once(("alike", self.cls, state), lambda: this)

    def _parses_by_fields(self, this: Value) -> Value:
        parse = attribute(self.session.vm, this, "to_internal_value")
        if isinstance(parse, Bound):
            self.session.vm.call(parse, unknown())
        return TRUE if self._parses_fields or not isinstance(parse, Bound) else NONE

    def _whole(self, this: Value, direction: Direction) -> Schema:
        exchange = self.session.vm.exchange
        if exchange and exchange.is_probe:
            return {}
        touched(self.session.vm, self.orm.tables, self.model)
        one = self.schema(this, direction, is_partial=self._is_partial)
        return schemas.array_of(one) if self._is_many else one

    def _represent(self, this: Value) -> Value:
        schema = self._whole(this, "output")
        return (
            Representation(schema) if not self._is_many and schemas.properties_of(schema) else Shaped(schema)
        )

    def _row(self, vm: Machine) -> Value:
        model = self.model
        is_row = not self._is_many and touched(vm, self.orm.tables, model)
        return Row(self.orm.tables, model) if model and is_row else unknown()

    def _validate(self, this: Value, vm: Machine, given: Arguments) -> Value:
        validate(self.session, self._data, self._whole(this, "input"), NAME)
        if not flag_of(given.get(0, "raise_exception")):
            return Shaped(schemas.BOOLEAN)
        self.session.vm.note_thrown(INVALID)
        return TRUE

    def _build(self, this: Value, direction: Direction, is_partial: bool, items: list[Item]) -> Schema:
        vm = self.session.vm
        # Its own `run_validation` may rewrite or refuse the data before the fields see it.
        is_checked = direction == "input" and not isinstance(attribute(vm, this, "run_validation"), Bound)
        evidence = Evidence("validator" if is_checked else "serializer", NAME, self._at)
        schema = Fields(self, this, direction, is_partial=is_partial).object_of(items, evidence)
        schema = {**schema, "additionalProperties": True} if self.is_open else schema
        represent = attribute(vm, this, "to_representation") if direction == "output" else None
        if not isinstance(represent, Bound):
            return schema
        self._plain = schema
        try:
            result = vm.call(represent, Row(self.orm.tables, self.model or NONE) if self.table else unknown())
        finally:
            self._plain = None
        own = self.session.shape(result, self._at)
        return schemas.marked(
            schemas.resolved(own) if own.keys() == {"$ref"} and own["$ref"].schema else own, evidence
        )


class Serializers(Model):
    name = NAME
    title = "REST framework's serializers"
    covers = (
        "`Serializer` and `ModelSerializer` in both directions, nesting, `many`, `source`, `extra_kwargs`, "
        "`depth`, method fields, `partial`, and overrides of `fields` and `to_representation`"
    )
    omits = "`validate` methods, `get_field_names`, and the fields of other libraries' serializers"

    def construct(self, cls: Class, arguments: Arguments) -> Native | None:
        paths = (one for one in library_paths(self.vm, cls) if one.endswith("Serializer"))
        path = next((one for one in paths if "rest" in one or "drf" in one or "ModelSerializer" in one), None)
        return Serializer(self.session, cls, path, arguments) if path else None

    def shape(self, value: Value) -> Schema | None:
        is_unchanged = (
            isinstance(value, Representation) and value.slots == value.original and not value.is_open
        )
        return value.schema if is_unchanged and isinstance(value, Representation) else None


def _is_field(made: Made) -> bool:
    return any(name.endswith(("Field", "Serializer")) for name in made.names)
