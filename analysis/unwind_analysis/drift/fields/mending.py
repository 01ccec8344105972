"""Change a document's schema as little as will make it agree with the code. What people wrote stays."""

from typing import Any

from unwind_analysis.drift.fields.shape import (
    LOWER_BOUNDS,
    NULLABLE_FLAGS,
    UNIONS,
    UPPER_BOUNDS,
    Bound,
    Shape,
    is_null,
)
from unwind_analysis.drift.writing import EXCLUSIVE, Writer
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_KEYWORDS = {
    "string": ("minLength", "maxLength", "pattern"),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "array": ("items", "minItems", "maxItems", "uniqueItems", "prefixItems", "collectionFormat"),
    "object": ("properties", "additionalProperties", "patternProperties"),
}
_FORMATS = {"int32": "integer", "int64": "integer", "float": "number", "double": "number"}
_COMPOSITION = ("$ref", "allOf", *UNIONS)
_LIMITS = ("enum", "const", *LOWER_BOUNDS, *UPPER_BOUNDS, *EXCLUSIVE.values())
_STRUCTURE = (*_COMPOSITION, "items", "properties", "required", "additionalProperties")


def retype(data: Schema, writer: Writer, schema: Schema, *, is_shared: bool, is_flat: bool) -> None:
    """Keep the keywords that still apply, and the nullability, which is a finding of its own."""
    was_nullable = allows_null(data)
    plain = schemas.without_null(schema)
    if is_shared or is_flat:
        plain = schemas.without_null(schemas.resolved(plain))
    kind = plain.get("type")
    dropped = {key for own in _KEYWORDS.values() for key in own} - set(_KEYWORDS.get(str(kind), ()))
    dropped |= {"required"} if kind != "object" and isinstance(data.get("required"), list) else set()
    dropped |= {"format"} if _FORMATS.get(str(data.get("format")), "string") != kind else set()
    if Shape({key: data[key] for key in ("enum", "const") if key in data}, lambda _: None).types != frozenset(
        [kind]
    ):
        dropped |= {"enum", "const"}
    for key in (*_COMPOSITION, *dropped, *["type"] * (kind is None)):
        data.pop(key, None)
    # The limits of the new type come with it, but one that the document sets is a finding of its own.
    stated = {*data, *(flag for name, flag in EXCLUSIVE.items() if name in data)}
    stated |= {"enum", "const"} if stated & {"enum", "const"} else set()
    if kind and isinstance(data.get("type"), list):
        data["type"][:] = [kind, *(one for one in data["type"] if one in ("null", None))]
    elif kind:
        data["type"] = kind
    if is_flat and kind == "array":
        data.setdefault("items", writer.parameter(plain)["items"])
    elif not data.keys() & {"properties", "items", "additionalProperties"}:
        structure = {key: plain[key] for key in _STRUCTURE if key in plain and key not in data}
        data.update(writer.schema({**structure, "type": kind} if kind == "array" else structure))
    limits = writer.schema({key: plain[key] for key in _LIMITS if key in plain})
    data.update({key: value for key, value in limits.items() if key not in stated})
    if was_nullable and not allows_null(data):
        allow_null(data, writer)


def allows_null(part: Schema) -> bool:
    """Say whether this very schema, and not one that it refers to, lets null through."""
    return Shape({key: part[key] for key in part if key != "allOf"}, lambda _: None).is_nullable


def allow_null(data: Schema, writer: Writer) -> None:
    writer.make_nullable(data)


def forbid_null(data: Schema, writer: Writer) -> None:
    for flag in NULLABLE_FLAGS:
        data.pop(flag, None)
    if isinstance(data.get("type"), list):
        kept = [one for one in data["type"] if one not in ("null", None)]
        data["type"] = kept[0] if len(kept) == 1 else kept
    if isinstance(data.get("enum"), list):
        data["enum"][:] = [one for one in data["enum"] if one is not None]
    for options in (data[key] for key in UNIONS if isinstance(data.get(key), list)):
        options[:] = [one for one in options if isinstance(one, dict) and not is_null(one)]
        for option in options:
            forbid_null(option, writer)


def set_values(data: Schema, values: list[Any] | None) -> None:
    if values is None:
        data.pop("enum", None)
        data.pop("const", None)
    elif "const" in data and len(values) == 1:
        data["const"] = values[0]
    else:
        if not isinstance(data.get("enum"), list):
            data["enum"] = [data.pop("const")] if "const" in data else []
        listed = data["enum"]
        added, removed = beyond(values, listed), [one for one in beyond(listed, values) if one is not None]
        for gone in removed:
            # A value that was renamed keeps its place.
            place = listed.index(gone)
            listed[place : place + 1] = [added.pop(0)] if added else []
        listed += added


def beyond(values: list[Any], others: list[Any]) -> list[Any]:
    """Return the values that the others lack. A document's `200` may be the code's `"200"`."""
    known = set(map(_meaning, others))
    return [value for value in values if _meaning(value) not in known]


def set_bound(data: Schema, writer: Writer, name: str, bound: Bound | None) -> None:
    wanted = writer.bound(name, bound.value, is_exclusive=bound.is_exclusive) if bound else {}
    if wanted and "$ref" in data and writer.dialect != "3.1":
        data["allOf"] = [{"$ref": data.pop("$ref")}]
    for key in (name, EXCLUSIVE.get(name, name)):
        if key not in wanted and data.get(key) is not False:
            data.pop(key, None)
    data.update(wanted)


def require(data: Schema, name: str) -> None:
    if not isinstance(data.get("required"), list):
        data["required"] = []
    data["required"] += [name] * (name not in data["required"])


def unrequire(data: Schema, name: str) -> None:
    """OpenAPI 3.0 forbids an empty list."""
    if isinstance(data.get("required"), list):
        data["required"][:] = [one for one in data["required"] if str(one) != name]
        if not data["required"]:
            del data["required"]


def remove(data: Schema, name: str) -> None:
    if isinstance(data.get("properties"), dict):
        data["properties"].pop(name, None)
    unrequire(data, name)


def rename(data: Schema, old: str, new: str) -> None:
    if isinstance(data.get("properties"), dict):
        rename_key(data["properties"], old, new)
    if isinstance(data.get("required"), list):
        data["required"][:] = [new if str(one) == old else one for one in data["required"]]


def rename_key(mapping: Schema, old: str, new: str) -> None:
    """The entry keeps its place."""
    entries = [(new if key == old else key, value) for key, value in mapping.items()]
    mapping.clear()
    mapping.update(entries)


def _meaning(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    try:
        return repr(float(text)) if text[-1:].isdigit() else text
    except ValueError:
        return text
