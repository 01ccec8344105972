"""The parts of a contract that evidence is held against."""

from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.schemas import EVIDENCE, Schema


def request_parts(contract: Contract) -> dict[str, Schema]:
    """Return the body, and the parameters of each place as one object. Those of the path are always there."""
    parts: dict[str, Schema] = {"body": contract.body.schema} if contract.body else {}
    for one in contract.parameters:
        if one.location != "path":
            own = parts.setdefault(one.location, {"type": "object", "properties": {}, "required": []})
            own["properties"][one.name] = {**one.schema, EVIDENCE: one.evidence}
            own["required"] += [one.name] * one.is_required
    return parts


def map_values(schema: Schema) -> Schema | None:
    """Return the schema of the values under keys that the code does not list, if it allows any."""
    for option in schemas.alternatives_of(schema):
        if (values := option.get("additionalProperties", False)) is not False:
            return values if isinstance(values, dict) else {}
    return None


def declarations(schema: Schema, name: str) -> list[Schema]:
    """Return a field's own schemas, as they stand in each option and each base of an object."""
    found, pending, seen = [], [schema], set()
    for one in pending:
        if id(one) not in seen:
            seen.add(id(one))
            found += [own] if isinstance(own := one.get("properties", {}).get(name), dict) else []
            pending += [one["$ref"].schema] if "$ref" in one else []
            pending += (
                part for key in ("anyOf", "oneOf", "allOf") for part in one.get(key, ()) if part is not True
            )
    return found
