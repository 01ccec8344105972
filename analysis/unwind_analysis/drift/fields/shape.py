"""One reading of a schema, whichever way it is spelled and whichever side it comes from."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from unwind_analysis.drift.writing import EXCLUSIVE
from unwind_analysis.shapes.schemas import Schema

# It gives what a schema's `$ref` stands for, or None if that cannot be followed.
Resolve = Callable[[Schema], Schema | None]

NULLABLE_FLAGS = ("nullable", "x-nullable")
UNIONS = ("anyOf", "oneOf")
LOWER_BOUNDS = ("minimum", "minLength", "minItems")
UPPER_BOUNDS = ("maximum", "maxLength", "maxItems")

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_KNOWN_TYPES = frozenset(_TYPES.values())
_MOST_NESTED_UNIONS = 4


class Bound(NamedTuple):
    """`keyword` in `holder` says it. An integer's bound is never exclusive."""

    value: float
    is_exclusive: bool
    holder: Schema
    keyword: str


class Shape:
    """`parts` all hold of the value: the schema, what it refers to, its `allOf`, and a union's only option.

    `options` are the alternatives of a real union. One that `is_opaque` has a part that cannot be read.
    """

    def __init__(self, schema: Schema, resolve: Resolve, depth: int = 0) -> None:
        self.schema = schema
        self.parts: list[Schema] = []
        self.references: list[Schema] = []
        self.options: list[Shape] = []
        self.is_opaque = depth > _MOST_NESTED_UNIONS
        self._has_null_option = False
        pending, seen = [] if self.is_opaque else [schema], set()
        for part in pending:
            if id(part) not in seen:
                seen.add(id(part))
                self.parts.append(part)
                pending += self._parts_of(part, resolve, depth)

    def holder(self, keyword: str) -> Schema | None:
        return next((part for part in self.parts if keyword in part), None)

    def value(self, keyword: str) -> Any:
        return next((part[keyword] for part in self.parts if keyword in part), None)

    def has_flag(self, keyword: str) -> bool:
        return any(is_true(part.get(keyword)) for part in self.parts)

    @cached_property
    def is_nullable(self) -> bool:
        return (
            self._has_null_option
            or any(map(self.has_flag, NULLABLE_FLAGS))
            or any(_lists_null(part) for part in self.parts)
            or any(option.is_nullable for option in self.options)
        )

    @cached_property
    def types(self) -> frozenset[str] | None:
        """The types that it allows apart from null, or None if it does not say."""
        if (holder := self.holder("type")) is not None:
            named = {"string" if one == "file" else one for one in _type_names(holder)} - {"null"}
            return frozenset(named) if named and named <= _KNOWN_TYPES else None
        if self.properties is not None or self.holder("items"):
            return frozenset(["array" if self.properties is None else "object"])
        if self.options:
            each = [option.types for option in self.options]
            return None if None in each else frozenset(name for own in each for name in own or ())
        return frozenset(_TYPES[type(value)] for value in self.values or ()) or None

    @cached_property
    def values(self) -> list[Any] | None:
        """The values of an enum, a constant or a union of them, apart from null."""
        for part in self.parts:
            if "const" in part or isinstance(part.get("enum"), list):
                listed = [part["const"]] if "const" in part else part["enum"]
                return [value for value in listed if value is not None] or None
        each = [option.values for option in self.options]
        return [value for own in each for value in own or ()] if each and None not in each else None

    @cached_property
    def properties(self) -> dict[str, list[Schema]] | None:
        """The parts that declare each property, or None if none lists any."""
        holders = [part for part in self.parts if isinstance(part.get("properties"), dict)]
        found: dict[str, list[Schema]] = {}
        for part in holders:
            for name in part["properties"]:
                found.setdefault(name, []).append(part)
        return found if holders else None

    @cached_property
    def required(self) -> dict[str, Schema]:
        """The part that requires each property."""
        holders = [part for part in reversed(self.parts) if isinstance(part.get("required"), list)]
        return {str(name): part for part in holders for name in part["required"]}

    @property
    def is_open(self) -> bool:
        """Whether it is said to have properties beyond those listed."""
        more = self.value("additionalProperties")
        return isinstance(more, dict) or is_true(more) or self.holder("patternProperties") is not None

    def bound(self, name: str, *, is_integer: bool) -> Bound | None:
        """Return the tightest bound of a kind. OpenAPI before 3.1 makes `exclusiveMinimum` a flag."""
        sign, exclusive = 1 if name in LOWER_BOUNDS else -1, EXCLUSIVE.get(name, "")
        found = []
        for part in self.parts:
            if _is_number(part.get(name)):
                found.append(Bound(part[name], part.get(exclusive) is True, part, name))
            if _is_number(part.get(exclusive)):
                found.append(Bound(part[exclusive], True, part, exclusive))
        if is_integer:
            found = [
                one._replace(value=sign * (math.floor(sign * one.value) + 1), is_exclusive=False)
                if one.is_exclusive
                else one
                for one in found
            ]
        tightest = max(found, key=lambda one: (sign * one.value, one.is_exclusive), default=None)
        return None if tightest and name in ("minLength", "minItems") and not tightest.value else tightest

    def _parts_of(self, part: Schema, resolve: Resolve, depth: int) -> list[Schema]:
        found = _schemas(part.get("allOf"))
        if "$ref" in part:
            target = resolve(part)
            self.references.append(part)
            self.is_opaque |= target is None
            found += [] if target is None else [target]
        for listed in (_schemas(part.get(keyword)) for keyword in UNIONS):
            options = [one for one in listed if not is_null(one)]
            self._has_null_option |= len(options) < len(listed)
            for shape in (Shape(one, resolve, depth + 1) for one in options if len(options) > 1):
                self._has_null_option |= shape.is_nullable
                self.options += shape.options if shape.options and shape.properties is None else [shape]
            found += options if len(options) == 1 else []
        return found


def is_true(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() in ("true", "yes", "on"))


def is_null(schema: Schema) -> bool:
    """Say whether a schema allows only null."""
    is_bare_flag = len(schema) == 1 and is_true(schema.get("nullable"))
    is_constant = schema.get("enum") == [None] or schema.get("const", 0) is None
    return is_bare_flag or is_constant or _type_names(schema) == ["null"]


def _lists_null(part: Schema) -> bool:
    return "null" in _type_names(part) or (isinstance(part.get("enum"), list) and None in part["enum"])


def _type_names(part: Schema) -> list[str]:
    """YAML reads an unquoted `null` as nothing, where its author meant the type."""
    given = part.get("type", [])
    return ["null" if one is None else str(one) for one in (given if isinstance(given, list) else [given])]


def _schemas(listed: Any) -> list[Schema]:
    return [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
