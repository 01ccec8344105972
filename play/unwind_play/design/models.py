"""Turn JSON Schema into shapes, with a named model for each object."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

from unwind_play.design.names import Name, Namespace, SpecText
from unwind_play.design.nodes import Gap, Model, Property, Shape, ShapeKind, spec_value
from unwind_play.design.ordering import in_order

Schema = Mapping[str, Any]

ANY = Shape("any")
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    **dict.fromkeys(
        ("integer", "number"), ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
    ),
}
# The whole bound that admits the same integers as a fraction does.
_WHOLE: dict[str, Callable[[float], int]] = {
    **dict.fromkeys(("minimum", "exclusiveMaximum"), math.ceil),
    **dict.fromkeys(("maximum", "exclusiveMinimum"), math.floor),
}
_FORMATS = ("date-time", "date", "time", "duration", "uuid", "email", "uri", "binary", "password")
_KINDS: dict[type, ShapeKind] = {bool: "boolean", int: "integer", float: "number", str: "string"}
_TELLING = frozenset({"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const", "properties", "items"})
_DEEPEST = 200


class Modeller:
    def __init__(self, schemas: Mapping[str, Schema], reserved: Collection[str]) -> None:
        self._schemas = schemas
        self._reserved = reserved
        self._names = Namespace("model", reserved)
        # The Spec's own names are given out first, so that no object without a name takes one.
        self._named = {key: self._names.add(key) for key in sorted(schemas)}
        self._models: dict[Name, Model | None] = {}
        self._inline: dict[str, Name] = {}
        self._first_hints: dict[str, str] = {}
        self._expanding: list[str] = []
        self._depth = 0
        self._users: defaultdict[str, list[Shape]] = defaultdict(list)

    def shape_for(self, node: str, schema: Schema, hint: str) -> Shape:
        """Return the shape of a part of the node with this id. `hint` names an object that has no name."""
        shape = self._shape(schema, hint)
        self._users[node].append(shape)
        return shape

    def models(self) -> tuple[Model, ...]:
        models = {name: one for name, one in self._models.items() if one}
        needs = {name: _models_in(one.shape for one in model.properties) for name, model in models.items()}
        users: defaultdict[Name, list[SpecText]] = defaultdict(list)
        for node, shapes in sorted(self._users.items()):
            reached = pending = _models_in(shapes)
            while pending := {inner for name in pending for inner in needs[name]} - reached:
                reached = reached | pending
            for name in reached:
                users[name].append(SpecText(node))
        return tuple(_finished(models[name], users[name], loops) for name, loops in in_order(needs))

    def _shape(self, schema: object, hint: str) -> Shape:
        if not isinstance(schema, Mapping) or self._depth > _DEEPEST:
            return ANY
        self._depth += 1
        try:
            shape = self._combined(schema, hint) if "allOf" in schema else self._read(schema, hint)
        finally:
            self._depth -= 1
        return replace(shape, is_nullable=True) if schema.get("nullable") is True else shape

    def _combined(self, schema: Schema, hint: str) -> Shape:
        """`allOf` copies its parts in, so one that leads back to itself would be copied without end."""
        key, merged = json.dumps(schema, default=str), self._merged(schema)
        if "$ref" in merged:
            return self._read(merged, hint)
        if _is_model(merged):
            return self._read(merged, self._first_hints.setdefault(key, hint))
        return self._once(key, lambda: self._read(merged, hint))

    def _once(self, key: str, expand: Callable[[], Shape]) -> Shape:
        """Only a model can refer to itself."""
        if key in self._expanding:
            return ANY
        self._expanding.append(key)
        shape = expand()
        self._expanding.pop()
        return shape

    def _read(self, schema: Schema, hint: str) -> Shape:
        if "$ref" in schema:
            return self._referred(_key_of(schema))
        types = schema.get("type")
        options = _listed(schema, "anyOf") or _listed(schema, "oneOf")
        if isinstance(types, list):
            return _union([self._shape({**schema, "type": one}, hint) for one in types])
        if options and "properties" not in schema:
            shared = {key: one for key, one in schema.items() if key not in ("anyOf", "oneOf")}
            whole = (shared | one if isinstance(one, dict) else one for one in options)
            return _union([self._shape(one, hint) for one in whole])
        if types == "null":
            return Shape("null")
        if values := [schema["const"]] if "const" in schema else _listed(schema, "enum"):
            return _enumeration(values, is_nullable=None in values and types is None)
        if _is_model(schema):
            return Shape("model", model=self._inline_model(schema, hint))
        if types == "object":
            return Shape("map", of=(self._shape(schema.get("additionalProperties"), f"{hint} value"),))
        if types == "array" or "items" in schema:
            items = schema.get("items") or {"anyOf": _listed(schema, "prefixItems")}
            return Shape("array", bounds=_bounds(schema, "array"), of=(self._shape(items, f"{hint} item"),))
        if types not in _KINDS.values():
            return ANY
        pattern = schema.get("pattern") if types == "string" else None
        return Shape(
            cast(ShapeKind, types),
            format=next((one for one in _FORMATS if one == schema.get("format") and types == "string"), None),
            bounds=_bounds(schema, str(types)),
            pattern=SpecText(pattern) if isinstance(pattern, str) else None,
        )

    def _referred(self, key: str) -> Shape:
        schema = self._merged(self._schemas.get(key, {}))
        if _is_model(schema) and not isinstance(schema.get("type"), list):
            self._define(self._named[key], schema)
            return Shape("model", model=self._named[key])
        return self._once(key, lambda: self._shape(schema, f"{key} option"))

    def _merged(self, schema: Schema, seen: tuple[str, ...] = ()) -> Schema:
        parts = [one for one in _listed(schema, "allOf") if isinstance(one, dict)]
        merged = {key: one for key, one in schema.items() if key != "allOf"}
        if len(parts) == 1 and "properties" not in schema:
            return parts[0] | merged
        for part in parts:
            key = _key_of(part) if "$ref" in part else None
            own = (
                {} if key in seen else self._merged(self._schemas.get(key, {}), (*seen, key)) if key else part
            )
            properties = {**_mapped(own, "properties"), **_mapped(merged, "properties")}
            required = [*_listed(own, "required"), *_listed(merged, "required")]
            merged = {**own, **merged, "properties": properties, "required": required}
        return merged

    def _inline_model(self, schema: Schema, hint: str) -> Name:
        key = json.dumps([hint, schema], default=str)
        if key not in self._inline:
            self._inline[key] = self._names.add(hint)
            self._define(self._inline[key], schema)
        return self._inline[key]

    def _define(self, name: Name, schema: Schema) -> None:
        if name in self._models:
            return
        self._models[name] = None
        names, properties = Namespace("field", self._reserved), []
        for key, own in _mapped(schema, "properties").items():
            shape = self._shape(own, f"{name.snake} {key}")
            one = property_of(names.add(str(key)), str(key), shape, own, key in _listed(schema, "required"))
            is_unknown = not isinstance(own, Mapping) or _TELLING.isdisjoint(own)
            gap = Gap(SpecText(f"schema:{name.pascal}#{key}"), "type", ()) if is_unknown else None
            properties.append(replace(one, gap=gap))
        self._models[name] = Model(name, tuple(properties), schema.get("additionalProperties") is False)


def property_of(name: Name, key: str, shape: Shape, schema: object, is_required: bool) -> Property:
    """A default that the shape itself would refuse is none."""
    default = schema.get("default") if isinstance(schema, Mapping) else None
    has_default = not is_required and default is not None and _fits(default, shape)
    return Property(
        name, SpecText(key), shape, is_required, has_default, spec_value(default if has_default else None)
    )


def _fits(value: object, shape: Shape) -> bool:
    if shape.values:
        return value in shape.values
    if shape.kind == "union":
        return any(_fits(value, one) for one in shape.of)
    if isinstance(value, list):
        return shape.kind == "any" or (
            shape.kind == "array" and all(_fits(one, shape.of[0]) for one in value)
        )
    kind = "map" if value == {} else _KINDS.get(type(value))
    is_plain = shape.format in (None, "email", "password")
    return is_plain and (shape.kind in ("any", kind) or (kind, shape.kind) == ("integer", "number"))


def _finished(model: Model, users: list[SpecText], is_recursive: bool) -> Model:
    properties = (
        replace(one, gap=one.gap and replace(one.gap, nodes=tuple(users))) for one in model.properties
    )
    return replace(model, properties=tuple(properties), is_recursive=is_recursive)


def _union(options: list[Shape]) -> Shape:
    flat = [inner for one in options for inner in (one.of if one.kind == "union" else (one,))]
    is_nullable = any(one.is_nullable or one.kind == "null" for one in (*options, *flat))
    bare = [replace(one, is_nullable=False) for one in flat if one.kind != "null"]
    distinct = [one for index, one in enumerate(bare) if one not in bare[:index]]
    if ANY in distinct or not distinct:
        return ANY if distinct or not options else Shape("null")
    return replace(
        distinct[0] if len(distinct) == 1 else Shape("union", of=tuple(distinct)), is_nullable=is_nullable
    )


def _enumeration(values: list[Any], *, is_nullable: bool) -> Shape:
    kinds = dict.fromkeys(_KINDS[type(one)] for one in values if type(one) in _KINDS)
    options = [
        Shape(
            kind,
            values=tuple(dict.fromkeys(spec_value(one) for one in values if _KINDS.get(type(one)) == kind)),
        )
        for kind in kinds
    ]
    return _union([*options, Shape("null")] if is_nullable else options)


def _bounds(schema: Schema, kind: str) -> dict[str, int | float]:
    stated = ((key, schema.get(key)) for key in _BOUNDS.get(kind, ()))
    return {
        key: _WHOLE[key](one) if kind == "integer" and key in _WHOLE else one
        for key, one in stated
        if isinstance(one, int | float) and type(one) is not bool and math.isfinite(one)
    }


def _models_in(shapes: Iterable[Shape]) -> set[Name]:
    return {one.model for shape in shapes for one in shape.walk() if one.model}


def _is_model(schema: Schema) -> bool:
    return bool(_mapped(schema, "properties")) and "$ref" not in schema


def _key_of(schema: Schema) -> str:
    return str(schema["$ref"]).rpartition("/")[2].replace("~1", "/").replace("~0", "~")


def _listed(schema: Schema, key: str) -> list[Any]:
    return found if isinstance(found := schema.get(key), list) else []


def _mapped(schema: Schema, key: str) -> dict[str, Any]:
    return found if isinstance(found := schema.get(key), dict) else {}
