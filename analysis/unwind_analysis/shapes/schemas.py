"""JSON Schema 2020-12, as dictionaries that no one changes once they are made. `{}` is an unknown shape.

Two things differ from the stored form. Each object and each property has its `Evidence` under `EVIDENCE`, and
the value of `$ref` is a `Definition`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from unwind_analysis import ir
from unwind_analysis.shapes.evidence import Evidence

Schema = dict[str, Any]

EVIDENCE = "x-unwind"
# People write these into a Spec too, so a stored schema lists under `FROM_CODE` those that the code gave.
NOTES = ("description", "deprecated")
FROM_CODE = "x-unwind-from-code"
NULL: Schema = {"type": "null"}
BOOLEAN: Schema = {"type": "boolean"}
INTEGER: Schema = {"type": "integer"}
NUMBER: Schema = {"type": "number"}
STRING: Schema = {"type": "string"}
DATE_TIME: Schema = {"type": "string", "format": "date-time"}
BINARY: Schema = {"type": "string", "format": "binary"}

# The keywords that hold one schema, a list of them, or a map of them.
HOLD_ONE = ("items", "additionalProperties", "propertyNames", "not", "contains", "if", "then", "else")
HOLD_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
HOLD_MAP = ("properties", "patternProperties")

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


@dataclass(eq=False)
class Definition:
    """A schema with a name. Its `schema` is still empty while it is being worked out."""

    name: str
    at: ir.Site
    schema: Schema = field(default_factory=dict, repr=False)
    is_input: bool = False


class Property(NamedTuple):
    name: str
    schema: Schema
    is_required: bool


def marked(schema: Schema, evidence: Evidence) -> Schema:
    return {**schema, EVIDENCE: evidence}


def object_of(properties: Iterable[Property], evidence: Evidence, **keywords: Any) -> Schema:
    """A later property replaces an earlier one of its name. One with no evidence gets the object's."""
    named = {one.name: one for one in properties}
    schema: Schema = {"type": "object"}
    if named:
        schema["properties"] = {name: {EVIDENCE: evidence, **one.schema} for name, one in named.items()}
    if required := [name for name, one in named.items() if one.is_required]:
        schema["required"] = required
    return {**schema, **keywords, EVIDENCE: evidence}


def array_of(items: Schema) -> Schema:
    return {"type": "array", "items": items} if items else {"type": "array"}


def map_of(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values or True}


def type_of_scalar(scalar: ir.Scalar) -> Schema:
    return {"type": _JSON_TYPES[type(scalar)]}


def enum_of(values: Iterable[ir.Scalar]) -> Schema:
    distinct = [value for _, value in dict.fromkeys((type(value), value) for value in values)]
    types = {_JSON_TYPES[type(value)] for value in distinct}
    return {"type": types.pop(), "enum": distinct} if len(types) == 1 else {"enum": distinct}


def nullable(schema: Schema) -> Schema:
    """What describes the whole value, and not one alternative, stays outside the union."""
    outer = {key: schema[key] for key in (EVIDENCE, "default", "readOnly", "writeOnly") if key in schema}
    return {**union_of([{key: schema[key] for key in schema if key not in outer}, NULL]), **outer}


def union_of(options: Iterable[Schema]) -> Schema:
    """A union with an unknown option is unknown."""
    distinct: list[Schema] = []
    for option in options:
        for one in option["anyOf"] if option.keys() - {EVIDENCE} == {"anyOf"} else [option]:
            if is_unknown(one):
                return {}
            if not any(is_same(one, known) for known in distinct):
                distinct.append(one)
    enums = [one for one in distinct if one.keys() - {EVIDENCE, "type"} == {"enum"}]
    if len(enums) > 1:
        others = [one for one in distinct if not any(one is enum for enum in enums)]
        distinct = [enum_of(value for one in enums for value in one["enum"]), *others]
    distinct.sort(key=lambda one: one.get("type") == "null")
    return {"anyOf": distinct} if len(distinct) > 1 else next(iter(distinct), {})


def without_null(schema: Schema) -> Schema:
    options = [one for one in schema.get("anyOf", ()) if one.get("type") != "null"]
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    return {**union_of(options), **rest} if options else schema


def is_unknown(schema: Schema) -> bool:
    return not schema.keys() - {EVIDENCE, "default", "description", "readOnly", "writeOnly"}


def is_same(first: Any, second: Any) -> bool:
    """Compare two schemas apart from their evidence."""
    if isinstance(first, dict) and isinstance(second, dict):
        keys = first.keys() - {EVIDENCE}
        return keys == second.keys() - {EVIDENCE} and all(is_same(first[key], second[key]) for key in keys)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_same, first, second))
    return type(first) is type(second) and bool(first == second)


def resolved(schema: Schema) -> Schema:
    """Put what a reference stands for in its place. The keywords beside it win."""
    seen = []
    while (definition := schema.get("$ref")) and definition not in seen:
        seen.append(definition)
        schema = {**definition.schema, **{key: value for key, value in schema.items() if key != "$ref"}}
    return schema


def alternatives_of(schema: Schema, above: tuple[Definition, ...] = ()) -> Iterator[Schema]:
    """Yield the resolved options of a union, or the schema itself."""
    if (definition := schema.get("$ref")) in above:
        return
    plain = resolved(schema)
    options = plain.get("anyOf") or plain.get("oneOf")
    if not options or "properties" in plain:
        yield plain
        return
    for option in options:
        yield from alternatives_of(option, (*above, definition) if definition else above)


def types_of(schema: Schema) -> frozenset[str] | None:
    """Return the JSON types that a schema allows, or None if it may allow any."""
    found: set[str] = set()
    for option in alternatives_of(schema):
        own = option.get("type") or [_JSON_TYPES.get(type(one), "object") for one in option.get("enum", ())]
        if not own:
            return None
        found.update([own] if isinstance(own, str) else own)
    return frozenset(found) or None


def properties_of(schema: Schema, above: tuple[Definition, ...] = ()) -> dict[str, Property]:
    """Return the properties of an object. One that only some options of a union have is not required."""
    if (definition := schema.get("$ref")) in above:
        return {}
    above = (*above, definition) if definition else above
    options = [one for one in alternatives_of(schema) if one.get("type") != "null"]
    each = [_own_properties(one, above) for one in options]
    found: dict[str, Property] = {}
    for name in dict.fromkeys(name for own in each for name in own):
        present = [own[name] for own in each if name in own]
        is_required = len(present) == len(each) and all(one.is_required for one in present)
        joint = present[0].schema
        if len(present) > 1:
            joint = {**union_of(one.schema for one in present), **_evidence_entry(joint)}
        found[name] = Property(name, joint, is_required)
    return found


def items_of(schema: Schema) -> Schema | None:
    """Return the schema of an array's items, or None if it is not known to be an array."""
    arrays = [one for one in alternatives_of(schema) if one.get("type") == "array"]
    items = (one.get("items") for one in arrays)
    return union_of(one if isinstance(one, dict) else {} for one in items) if arrays else None


def evidence_of(schema: Schema) -> Evidence | None:
    """Return the evidence for a shape as a whole: its own, or that of what it refers to or holds."""
    pending, seen = [schema], set()
    for one in pending:
        if EVIDENCE in one:
            evidence: Evidence = one[EVIDENCE]
            return evidence
        if (definition := one.get("$ref")) and definition not in seen:
            seen.add(definition)
            pending.append(definition.schema)
        pending += parts_of(one)
    return None


def parts_of(schema: Schema) -> Iterator[Schema]:
    """Yield the schemas that stand directly within one. References are not followed."""
    for key, value in schema.items():
        held = value.values() if key in HOLD_MAP else value if key in HOLD_LIST else [value]
        if key in HOLD_ONE or key in HOLD_LIST or key in HOLD_MAP:
            yield from (one for one in held if isinstance(one, dict))


def walk(schemas: Iterable[Schema]) -> Iterator[Schema]:
    """Yield every schema that these hold or refer to, each once."""
    pending = list(schemas)
    seen = {id(one) for one in pending}
    for one in pending:
        yield one
        for part in (*parts_of(one), *([one["$ref"].schema] if "$ref" in one else ())):
            if id(part) not in seen:
                seen.add(id(part))
                pending.append(part)


def _own_properties(schema: Schema, above: tuple[Definition, ...]) -> dict[str, Property]:
    found: dict[str, Property] = {}
    for one in (one for part in schema.get("allOf", ()) for one in properties_of(part, above).values()):
        earlier = found.get(one.name, one)
        best = earlier if is_unknown(one.schema) else one
        found[one.name] = best._replace(is_required=one.is_required or earlier.is_required)
    declared: Mapping[str, Any] = schema.get("properties", {})
    for name, own in declared.items():
        found[name] = Property(name, own if isinstance(own, dict) else {}, name in found and found[name][2])
    required = schema.get("required", ())
    return {
        name: one._replace(is_required=one.is_required or name in required) for name, one in found.items()
    }


def _evidence_entry(schema: Schema) -> Schema:
    return {EVIDENCE: schema[EVIDENCE]} if EVIDENCE in schema else {}
