"""Read the Spec's schemas in one flat form, whatever their spelling and whoever wrote them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from unwind_model.spec import SCHEMA_PREFIX, EntityField
from unwind_play.scenarios.places import Place

_MOST_HOPS = 6
_MOST_PARTS = 4
_WRAPPER_DEPTH = 2
_STORED_TYPES = {
    **dict.fromkeys(("integer", "bigint"), "integer"),
    **dict.fromkeys(("float", "decimal"), "number"),
    "boolean": "boolean",
    "json": "object",
}
_STORED_FORMATS = {"datetime": "date-time"} | {one: one for one in ("date", "time", "uuid", "objectid")}
_TYPES = ("string", "integer", "number", "boolean", "array", "object")

Number = int | float


@dataclass(frozen=True)
class Shape:
    """`keywords` are the schema's own. Those of a wrong type count as absent."""

    keywords: Mapping[str, Any] = field(default_factory=dict)
    properties: Mapping[str, Any] = field(default_factory=dict)
    required: tuple[str, ...] = ()

    @property
    def type(self) -> str | None:
        given = self.keywords.get("type")
        named = (one for one in (given if isinstance(given, list) else [given]) if one in _TYPES)
        return next(named, "object" if self.properties else "array" if "items" in self.keywords else None)

    @property
    def choices(self) -> list[Any]:
        listed = [self.keywords["const"]] if "const" in self.keywords else self.keywords.get("enum")
        return [one for one in listed if is_scalar(one)] if isinstance(listed, list) else []

    @property
    def evidence(self) -> Any:
        notes = self.keywords.get("x-unwind")
        return notes.get("evidence") if isinstance(notes, dict) else None

    def text(self, keyword: str) -> str:
        return value if isinstance(value := self.keywords.get(keyword), str) else ""

    def number(self, keyword: str) -> Number | None:
        value = self.keywords.get(keyword)
        # Beyond this, JSON's readers disagree.
        return value if type(value) in (int, float) and abs(value or 0) < 2**53 else None

    def count(self, keyword: str) -> int | None:
        return None if (value := self.number(keyword)) is None or value < 0 else int(value)

    def with_keywords(self, keywords: Mapping[str, Any]) -> "Shape":
        return replace(self, keywords={**self.keywords, **keywords})


@dataclass(frozen=True)
class Schemas:
    named: Mapping[str, Any]

    def shape(self, schema: Any, hops: int = _MOST_HOPS) -> Shape:
        """Of a union, it is the first member that is not null."""
        if not isinstance(schema, dict) or not hops:
            return Shape()
        name = str(schema.get("$ref", "")).removeprefix(SCHEMA_PREFIX).replace("~1", "/").replace("~0", "~")
        members = [*_listed(schema.get("anyOf")), *_listed(schema.get("oneOf"))]
        chosen = [one for one in members if isinstance(one, dict) and one.get("type") != "null"][:1]
        inner = [self.named.get(name), *_listed(schema.get("allOf"))[:_MOST_PARTS], *chosen]
        own = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
        parts = [self.shape(one, hops - 1) for one in inner if one]
        parts.append(Shape(schema, own, tuple(map(str, _listed(schema.get("required"))))))
        return Shape(
            {key: value for one in parts for key, value in one.keywords.items()},
            {str(key): value for one in parts for key, value in one.properties.items()},
            tuple(key for one in parts for key in one.required),
        )

    def members(self, schema: Any) -> Iterator[tuple[Place, Shape]]:
        """Yield a schema and what its objects hold, the outermost first."""
        level: list[tuple[Place, Shape]] = [((), self.shape(schema))]
        for _ in range(_WRAPPER_DEPTH):
            yield from level
            level = [
                ((*place, key), self.shape(one))
                for place, own in level
                for key, one in own.properties.items()
            ]
        yield from level


def schema_of_column(column: EntityField) -> dict[str, Any]:
    stored = column.key_type or column.type.removesuffix("[]")
    keywords = {
        "type": _STORED_TYPES.get(stored, "string"),
        "format": _STORED_FORMATS.get(stored),
        "enum": column.values,
        "maxLength": column.max_length,
    }
    schema = {key: one for key, one in keywords.items() if one}
    return {"type": "array", "items": schema} if column.type.endswith("[]") else schema


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
