"""Read and restate the Spec's schemas for one direction of a call."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from unwind_analysis.openapi.keywords import acceptable
from unwind_analysis.shapes.schemas import EVIDENCE, HOLD_LIST, HOLD_MAP, HOLD_ONE
from unwind_model.spec import SCHEMA_PREFIX, JsonSchema

# A request has no read-only fields, and a response no write-only ones.
Unsent = Literal["readOnly", "writeOnly"]


class Field(NamedTuple):
    name: str
    schema: JsonSchema
    confidence: float


def fields_within(root: Field, named: Mapping[str, JsonSchema], unsent: Unsent) -> Iterator[Field]:
    """Yield a schema and its parts, outermost first. One without evidence has that of what holds it."""
    pending, followed = [root], set()
    for name, schema, confidence in pending:
        confidence = schema.get(EVIDENCE, {}).get("confidence", confidence)
        yield Field(name, schema, confidence)
        parts = [(f"{name}.{key}", one) for key, one in _sent_properties(schema, unsent).items()]
        parts += [(name + "[]" * (key == "items"), schema.get(key)) for key in HOLD_ONE]
        parts += [(name, one) for key in HOLD_LIST for one in schema.get(key, ())]
        parts += [(name, one) for one in schema.get("patternProperties", {}).values()]
        if (target := _target(schema)) and target not in followed:
            followed.add(target)
            parts.append((name, named[target]))
        pending += (Field(inner, one, confidence) for inner, one in parts if isinstance(one, dict))


def resolved(schema: JsonSchema, named: Mapping[str, JsonSchema]) -> JsonSchema:
    """Put what a reference stands for in its place, for clients that look no deeper than the top."""
    target = _target(schema)
    return {**named[target], **{k: v for k, v in schema.items() if k != "$ref"}} if target else schema


def self_contained(schema: JsonSchema, named: Mapping[str, JsonSchema], unsent: Unsent) -> JsonSchema:
    """Return plain JSON Schema, with what it refers to under `$defs`."""
    used: list[str] = []

    def restated(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        written = {}
        for key, value in part.items():
            if key == "$ref" and (target := _target(part)):
                used.extend([target] * (target not in used))
                value = f"#/$defs/{target}"
            elif key == "required" and "properties" in part:
                dropped = part["properties"].keys() - _sent_properties(part, unsent).keys()
                value = [name for name in value if name not in dropped]
            elif key in HOLD_ONE:
                value = restated(value)
            elif key in HOLD_LIST:
                value = list(map(restated, value))
            elif key in HOLD_MAP:
                held = _sent_properties(part, unsent) if key == "properties" else value
                value = {name: restated(one) for name, one in held.items()}
            written[key] = value
        # A discriminator is OpenAPI's, and would point at schemas that are not there.
        kept = acceptable(written).items()
        return {key: value for key, value in kept if not key.startswith(EVIDENCE) and key != "discriminator"}

    whole: JsonSchema = restated(schema)
    definitions = {name: restated(named[name]) for name in used}
    return {**whole, "$defs": dict(sorted(definitions.items()))} if definitions else whole


def _target(schema: JsonSchema) -> str | None:
    return schema.get("$ref", "").removeprefix(SCHEMA_PREFIX) or None


def _sent_properties(schema: JsonSchema, unsent: Unsent) -> dict[str, Any]:
    properties = schema.get("properties", {}).items()
    return {name: one for name, one in properties if not (isinstance(one, dict) and one.get(unsent))}
