"""A JSON Schema as the rows of a table. A Spec may be written by hand, so any part may have any form."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from unwind_model.spec import SCHEMA_PREFIX

# Schemas that refer to each other multiply. Each part that is looked at counts, be it a field or not.
_MOST_PARTS = 800
_DEEPEST = 4
_LIMITS = ("format", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minLength", "maxLength")
_LIMITS_AND_DEFAULTS = (*_LIMITS, "minItems", "maxItems", "pattern", "default")


class Field(NamedTuple):
    """`within` is the path to its object, and `source` what the scan says of it."""

    within: str
    name: str
    type: str
    limits: list[str]
    is_required: bool
    source: Mapping[str, Any]


def fields_of(schema: Any, schemas: Mapping[str, Any]) -> tuple[list[Field], bool]:
    """Also say whether there may be more."""
    parts = list(islice(_fields(schema, schemas, "", frozenset(), _DEEPEST * 2), _MOST_PARTS))
    return list(filter(None, parts)), len(parts) == _MOST_PARTS


def type_of(schema: Any, depth: int = _DEEPEST) -> str:
    schema = _mapping(schema)
    if "$ref" in schema:
        return str(schema["$ref"]).removeprefix(SCHEMA_PREFIX)
    if values := [schema["const"]] if "const" in schema else _list(schema.get("enum")):
        return " | ".join(map(_spelled, values[:12])) + " | …" * (len(values) > 12)
    for key, separator in (("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")):
        if depth and (options := _list(schema.get(key))):
            return separator.join(dict.fromkeys(type_of(one, depth - 1) for one in options))
    kinds = _list(schema.get("type")) or [schema.get("type") or "unknown"]
    item = type_of(schema.get("items"), depth - 1) if depth and "array" in kinds else "unknown"
    listed = f"({item})[]" if " " in item else f"{item}[]"
    return " | ".join(listed if kind == "array" else str(kind) for kind in kinds)


def limits_of(schema: Any) -> list[str]:
    schema = _mapping(schema)
    return [f"{key} {_spelled(schema[key])}" for key in _LIMITS_AND_DEFAULTS if key in schema]


def _fields(
    schema: Any, schemas: Mapping[str, Any], within: str, seen: frozenset[str], depth: int
) -> Iterator[Field | None]:
    schema = _mapping(schema)
    if not depth or not schema:
        return
    yield None
    if (name := str(schema.get("$ref", "")).removeprefix(SCHEMA_PREFIX)) and name not in seen:
        yield from _fields(schemas.get(name), schemas, within, seen | {name}, depth - 1)
    yield from _fields(schema.get("items"), schemas, f"{within.removesuffix('.')}[].", seen, depth - 1)
    for key in ("allOf", "anyOf", "oneOf"):
        for option in _list(schema.get(key)):
            yield from _fields(option, schemas, within, seen, depth - 1)
    required = _list(schema.get("required"))
    for name, own in _mapping(schema.get("properties")).items():
        source = _mapping(_mapping(own).get("x-unwind"))
        yield Field(within, name, type_of(own), limits_of(own), name in required, source)
        yield from _fields(own, schemas, f"{within}{name}.", seen, depth - 1)


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
