"""Shapes as JSON Schema, with only those constraints that every stack reads alike."""

import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from unwind_play.design.names import Name
from unwind_play.design.nodes import Model, Property, Shape

Json = dict[str, Any]
Models = Mapping[Name, Model]

# Values of each format. `{n}` stands for four digits, from 1000 up.
FORMATS = {
    "date-time": ["2024-02-29T12:30:00Z", "{n}-06-15T23:59:59.250+02:00"],
    "date": ["2024-02-29", "{n}-12-31"],
    "time": ["12:30:00", "23:59:59"],
    "duration": ["P1D", "PT{n}S"],
    "uuid": ["00000000-0000-4000-8000-00000000{n}"],
    "email": ["user{n}@example.com", "first.last+{n}@mail.example.org"],
    "uri": ["https://example.com/{n}", "https://example.org/a?b={n}"],
    "binary": ["data{n}"],
}
# Look-around, flags, back-references, classes of Unicode, set operations, and lazy or possessive repeats.
_DIALECT = re.compile(r"\(\?[^:]|\\[^dws.+*?()\[\]{}|^$/\\]|[+*?}][+?]|\[\^?\]|\[\[|&&|--|\{,|[^ -~]")


def schema_of(shape: Shape) -> Json:
    schema = _bare(shape)
    return {"anyOf": [schema, {"type": "null"}]} if shape.is_nullable else schema


def definition_of(model: Model) -> Json:
    return {
        "type": "object",
        "properties": {one.key: schema_of(one.shape) for one in model.properties},
        "required": [one.key for one in model.properties if one.is_required],
    }


def properties_of(shape: Shape, models: Models) -> tuple[Property, ...]:
    return models[shape.model].properties if shape.model else ()


def bounds_of(shape: Shape) -> dict[str, int | float]:
    """Stacks differ on which fractions are multiples, and refuse a length that is none."""
    is_length = shape.kind in ("string", "array")
    return {
        key: int(one) if one == int(one) else one
        for key, one in shape.bounds.items()
        if not (is_length or key == "multipleOf") or (one == int(one) and one >= (key == "multipleOf"))
    }


def pattern_of(shape: Shape) -> str | None:
    if shape.pattern is None or _DIALECT.search(shape.pattern):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(shape.pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        return None
    return shape.pattern


def is_exact(shape: Shape, models: Models) -> bool:
    """Whether its schema says all that the service may ask, also once the type holes are filled."""
    return not any(
        one.pattern != pattern_of(one)
        or len(one.bounds) != len(bounds_of(one))
        or one.format == "binary"
        or any(own.gap for own in properties_of(one, models))
        for one in _reached(shape, models)
    )


def _reached(shape: Shape, models: Models) -> Iterator[Shape]:
    pending, seen = [shape], set[Name]()
    while pending:
        for one in pending.pop().walk():
            yield one
            if one.model and one.model not in seen:
                seen.add(one.model)
                pending += (own.shape for own in properties_of(one, models))


def _bare(shape: Shape) -> Json:
    inner = [schema_of(one) for one in shape.of]
    if shape.model:
        return {"$ref": f"#/$defs/{shape.model.pascal}"}
    if shape.values:
        return {"enum": list(shape.values)}
    match shape.kind:
        case "any":
            return {}
        case "union":
            return {"anyOf": inner}
        case "map":
            return {"type": "object", "additionalProperties": inner[0]}
    more = {
        "items": inner[0] if inner else None,
        "format": shape.format if shape.format in FORMATS else None,
        "pattern": pattern_of(shape),
    }
    return {"type": shape.kind, **bounds_of(shape), **{k: one for k, one in more.items() if one is not None}}
