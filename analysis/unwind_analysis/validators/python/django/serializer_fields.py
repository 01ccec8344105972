"""The shape of each field of a serializer, in one direction."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis.detail.chains import flag_of, number_of, option_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Arguments, Bound, Obj, Seq, Value, text_of
from unwind_analysis.orms.python.django.declarations import (
    Made,
    attribute,
    kind_among,
    limits_of,
    pattern_of,
)
from unwind_analysis.orms.python.django.fields import FILES, MANY_TO_MANY, Field
from unwind_analysis.orms.python.django.rows import Row, follow
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.python.django import model_serializers
from unwind_analysis.validators.python.django.fieldsets import Item, Source, item_of
from unwind_analysis.validators.python.django.scalars import (
    SCALARS,
    TEXTS,
    bounded,
    choice_of,
    key_of,
    with_default,
)

if TYPE_CHECKING:
    from unwind_analysis.validators.python.django.serializers import Serializer

NAME = "rest-framework-serializers"
_READ_ONLY = ("SerializerMethodField", "ReadOnlyField", "StringRelatedField", "HyperlinkedIdentityField")
_KINDS = (
    *SCALARS,
    *_READ_ONLY,
    *("PrimaryKeyRelatedField", "SlugRelatedField", "HyperlinkedRelatedField", "HiddenField"),
    *("ChoiceField", "MultipleChoiceField", "ListField", "ListSerializer", "DictField", "HStoreField"),
    "TagListSerializerField",
)
_URI = SCALARS["URLField"]
_MOST_DEPTH = 3


class Fields:
    def __init__(
        self, serializer: Serializer, this: Value, direction: Direction, *, is_partial: bool
    ) -> None:
        self._serializer = serializer
        self._this = this
        self._session = serializer.session
        self._vm = serializer.session.vm
        self._tables = serializer.orm.tables
        self._direction = direction
        self._is_input = direction == "input"
        self._is_partial = is_partial

    def object_of(self, items: list[Item], evidence: Evidence, depth: int | None = None) -> Schema:
        if depth is None:
            depth = int(number_of(attribute(self._vm, self._serializer.meta, "depth")) or 0)
        properties = []
        for item in filter(self._is_sent, items):
            own = evidence._replace(at=item.source.at or evidence.at)
            is_nested = depth > 0 and item.source.field is not None and item.source.field.target is not None
            if not (is_nested and self._is_input):
                schema = self._shape(item, own, min(depth, _MOST_DEPTH))
                properties.append(Property(item.name, schemas.marked(schema, own), self._is_required(item)))
        return schemas.object_of(properties, evidence)

    def _kind(self, item: Item) -> str:
        return (item.made and kind_among(item.made.names, _KINDS)) or ""

    def _is_sent(self, item: Item) -> bool:
        kind, field = self._kind(item), item.source.field
        if not self._is_input:
            return kind != "HiddenField" and not item.flag("write_only")
        is_attribute = not item.source.declared and not field and self._serializer.table is not None
        is_fixed = kind in _READ_ONLY or is_attribute or bool(field and model_serializers.is_read_only(field))
        is_read_only = is_fixed if item.flag("read_only") is None else item.flag("read_only")
        return kind != "HiddenField" and not is_read_only

    def _is_required(self, item: Item) -> bool:
        said, field = item.flag("required"), item.source.field
        if not self._is_input:
            # An attribute that is not there is skipped, and a model has all of its own.
            may_lack = said is False and "default" not in item.options and not self._source_field(item)
            return item.is_sure and not (may_lack and not item.flag("allow_null") and not field)
        is_known = bool(item.made and not item.made.given.is_open)
        usual = model_serializers.is_required(field) if field else is_known
        is_required = (usual and "default" not in item.options) if said is None else said
        return is_required and item.is_sure and not self._is_partial

    def _shape(self, item: Item, evidence: Evidence, depth: int = 0) -> Schema:
        field = item.source.field
        if field:
            schema = self._of_model_field(item, field, evidence, depth)
        else:
            schema = self._of_declared(item, item.made, evidence) if item.made else self._of_attribute(item)
        is_nullable = item.flag("allow_null")
        if is_nullable is None:
            stored = field or (None if self._is_input else self._source_field(item))
            is_nullable = bool(stored and stored.is_nullable and stored.kind != MANY_TO_MANY)
            is_nullable = is_nullable and self._kind(item) != "SerializerMethodField"
        schema = schemas.nullable(schema) if is_nullable else schema
        has_default = self._is_input and not self._is_partial
        if has_default and field and field.default and not field.default.is_computed:
            schema = {**schema, "default": field.default.value}
        return with_default(self._vm, schema, item.options.get("default")) if has_default else schema

    def _of_model_field(self, item: Item, field: Field, evidence: Evidence, depth: int) -> Schema:
        schema = self._tables.stored_as(field).schema
        if depth and (table := self._tables.target(field)):
            names = model_serializers.default_names(table)
            sources = {name: Source(table.fields[name].at, field=table.fields[name]) for name in names}
            schema = self.object_of(
                [item_of(self._vm, *pair) for pair in sources.items()], evidence, depth - 1
            )
        elif field.target and self._serializer.is_hyperlinked:
            schema = _URI
        elif field.kind in FILES:
            schema = schemas.BINARY if self._is_input else schemas.nullable(_URI) if field.is_blank else _URI
        elif field.kind == "DecimalField" and "enum" not in schema:
            schema = self._decimal(item)
        schema = schemas.array_of(schema) if field.kind == MANY_TO_MANY else schema
        extra = limits_of(self._vm, Made((), Arguments(named=item.options), None))
        is_filled = field.kind in TEXTS and not field.is_blank
        return self._bounded(item, schema, field.limits | extra, is_filled=is_filled)

    def _of_declared(self, item: Item, made: Made, evidence: Evidence) -> Schema:
        declared, kind = item.source.declared, self._kind(item)
        native = declared.native if isinstance(declared, Obj) else None
        if (
            isinstance(declared, Obj)
            and isinstance(native, type(self._serializer))
            and kind != "ListSerializer"
        ):
            return native.nested_schema(declared, self._direction, is_partial=self._is_partial)
        converter = "to_internal_value" if self._is_input else "to_representation"
        if isinstance(own := attribute(self._vm, declared, converter), Bound):
            # The project's own conversion may take anything, and gives what it is seen to return.
            schema = {} if self._is_input else self._session.shape(self._converted(own), evidence.at)
        else:
            schema = self._of_kind(item, made, kind, evidence)
        schema = schemas.array_of(schema) if made.flag("many") else schema
        pattern = pattern_of(made.option("regex", 0)) if kind == "RegexField" else {}
        return self._bounded(item, schema, limits_of(self._vm, made) | pattern, is_filled=kind in TEXTS)

    def _of_kind(self, item: Item, made: Made, kind: str, evidence: Evidence) -> Schema:
        vm = self._vm
        match kind:
            case "SerializerMethodField":
                method = attribute(
                    vm, self._this, text_of(made.option("method_name", 0)) or f"get_{item.name}"
                )
                return self._session.shape(vm.call(method, self._row()), evidence.at) if method else {}
            case "ReadOnlyField":
                return self._of_attribute(item)
            case "StringRelatedField":
                return schemas.STRING
            case "HyperlinkedIdentityField" | "HyperlinkedRelatedField":
                return _URI
            case "PrimaryKeyRelatedField" | "SlugRelatedField":
                stored = self._source_field(item)
                rows = made.option("queryset") or self._tables.model(stored.target if stored else None)
                return key_of(self._serializer.orm, rows, text_of(made.option("slug_field", 0)))
            case "ChoiceField" | "MultipleChoiceField":
                one = choice_of(vm, made.option("choices", 0))
                one = schemas.enum_of([*one["enum"], ""]) if one and made.flag("allow_blank") else one
                return schemas.array_of(one) if kind == "MultipleChoiceField" else one
            case "ListField" | "ListSerializer" | "DictField" | "HStoreField":
                child = made.option("child") or attribute(vm, made.cls, "child")
                one = self._shape(item_of(vm, "", Source(evidence.at, child)), evidence) if child else {}
                return schemas.array_of(one) if kind.startswith("List") else schemas.map_of(one)
            case "TagListSerializerField":
                return schemas.array_of(schemas.STRING)
            case "DecimalField":
                return self._decimal(item)
            case "FileField" | "ImageField" if not self._is_input:
                return _URI
        has_format = made.option("input_formats" if self._is_input else "format") is not None
        return schemas.STRING if has_format else SCALARS.get(kind, {})

    def _bounded(self, item: Item, schema: Schema, limits: Schema, *, is_filled: bool) -> Schema:
        if not self._is_input:
            return schema
        is_filled = is_filled if item.flag("allow_blank") is None else not item.flag("allow_blank")
        is_filled = (is_filled and "format" not in schema) or item.flag("allow_empty") is False
        return bounded(schema, {"minLength": 1, **limits} if is_filled else limits)

    def _decimal(self, item: Item) -> Schema:
        settings = self._serializer.orm.project.get("REST_FRAMEWORK")
        is_text = item.flag("coerce_to_string")
        is_text = (
            flag_of(option_of(self._vm, settings, "COERCE_DECIMAL_TO_STRING")) if is_text is None else is_text
        )
        return schemas.NUMBER if is_text is False else SCALARS["DecimalField"]

    def _path(self, item: Item) -> list[str]:
        return (text_of(item.options.get("source")) or item.name).split(".")

    def _source_field(self, item: Item) -> Field | None:
        return follow(self._tables, self._serializer.table, self._path(item))

    def _row(self) -> Value:
        model = self._serializer.model
        return Row(self._tables, model) if model and self._serializer.table else unknown()

    def _of_attribute(self, item: Item) -> Schema:
        """A property or a method of the model is sent as it is."""
        value = self._row()
        for name in self._path(item):
            value = self._vm.member(value, name)
            value = self._vm.call(value) if isinstance(value, Bound) else value
        return self._session.shape(value, item.source.at)

    def _converted(self, convert: Bound) -> Value:
        """A field that many serializers inherit converts once, unless that leads back to the field itself."""
        call = partial(self._vm.call, convert, unknown())
        kept = self._session.once(("converted", convert.this), lambda: Seq([call()]))
        return kept.items[0] if isinstance(kept, Seq) else call()
