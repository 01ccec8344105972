"""Spell a schema in one short line, for people."""

import json

from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

_MOST_OPTIONS = 6
_BOUNDS = {
    "minimum": "≥ {}",
    "exclusiveMinimum": "> {}",
    "maximum": "≤ {}",
    "exclusiveMaximum": "< {}",
    "multipleOf": "multiple of {}",
    "minLength": "length ≥ {}",
    "maxLength": "length ≤ {}",
    "minItems": "items ≥ {}",
    "maxItems": "items ≤ {}",
    "pattern": "/{}/",
}


def spell_type(schema: Schema) -> str:
    """Objects and arrays that have a name go by it. A named scalar is spelled out."""
    plain = schemas.resolved(schema)
    if "$ref" in schema and (plain.keys() & {"$ref", "anyOf", "oneOf", "allOf", "items", "properties"}):
        return str(schema["$ref"].name)
    if "const" in plain or "enum" in plain:
        return _listed([_json(one) for one in plain.get("enum", [plain.get("const")])], " | ")
    if options := plain.get("anyOf") or plain.get("oneOf"):
        return _listed([spell_type(one) for one in options], " | ")
    if "allOf" in plain:
        return _listed([spell_type(one) for one in plain["allOf"]], " & ")
    kind = plain.get("type", "unknown")
    if kind == "array":
        item = spell_type(items) if isinstance(items := plain.get("items"), dict) else "unknown"
        return f"({item})[]" if " | " in item and not item.startswith("{") else f"{item}[]"
    if plain.get("properties"):
        return f"{{{_listed(list(plain['properties']), ', ')}}}"
    if kind == "string" and "format" in plain:
        return str(plain["format"])
    return kind if isinstance(kind, str) else " | ".join(kind)


def spell_limits(schema: Schema) -> list[str]:
    plain = schemas.resolved(schemas.without_null(schemas.resolved(schema)))
    limits = [wording.format(plain[key]) for key, wording in _BOUNDS.items() if key in plain]
    return limits + ([f"default {_json(plain['default'])}"] if "default" in plain else [])


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _listed(words: list[str], separator: str) -> str:
    words = list(dict.fromkeys(words))
    return separator.join(words if len(words) <= _MOST_OPTIONS else [*words[: _MOST_OPTIONS - 1], "…"])
