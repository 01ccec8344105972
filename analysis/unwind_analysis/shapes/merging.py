"""Make one shape of what several sources claim. The strongest wins, and disagreements are kept."""

from collections.abc import Sequence
from dataclasses import dataclass

from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Conflict, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import EVIDENCE, Property, Schema

# The step of a path that leads to any item of an array.
ITEM = "[]"

_STRUCTURE = ("properties", "required", "items", EVIDENCE)


@dataclass(slots=True, eq=False)
class Claim:
    """What one source says of the value at a path in a request. `is_required` is None if it does not say."""

    location: Location
    path: tuple[str, ...]
    schema: Schema
    evidence: Evidence
    is_required: bool | None = None
    media_type: str | None = None


def merge(claims: Sequence[Claim], subject: str, conflicts: list[Conflict], depth: int = 0) -> Property:
    """Merge the claims whose paths agree up to `depth`. The result has no name."""
    ranked = sorted(claims, key=lambda claim: -claim.evidence.confidence)
    own = [claim for claim in ranked if len(claim.path) == depth]
    below = [claim for claim in ranked if len(claim.path) > depth]
    shaped = [claim for claim in own if not schemas.is_unknown(claim.schema)]
    best = shaped[0] if shaped else ranked[0]
    schema = best.schema if shaped else {}
    for other in shaped[1:]:
        if other.schema is not best.schema and not _note_other_type(best, other, subject, conflicts):
            schema = _refined(schema, best, other)
            below += _spread(other) if _may_widen(best, other) else []
    if "default" not in schema:
        schema = {
            **schema,
            **next(({"default": c.schema["default"]} for c in own if "default" in c.schema), {}),
        }
    if below:
        schema = _with_parts(schema, best if shaped else None, below, subject, conflicts, depth)
    is_required = _is_required(own, subject, conflicts)
    if is_required is None:
        is_required = not own and any(claim.is_required for claim in below if ITEM not in claim.path[depth:])
    # Where a weaker source gave the whole, the fields that a stronger one declares are still as sure.
    evidence = (
        ranked[0].evidence if below and schema is not best.schema and "$ref" not in schema else best.evidence
    )
    return Property("", schemas.marked(schema, evidence), is_required)


def _with_parts(
    schema: Schema,
    whole: Claim | None,
    below: list[Claim],
    subject: str,
    conflicts: list[Conflict],
    depth: int,
) -> Schema:
    """Add what is claimed of the parts. A schema to which that adds nothing stays as it is, name and all."""
    declared = {claim.path[depth]: claim for claim in _spread(whole)} if whole else {}
    merged: dict[str, Property] = {}
    for name in dict.fromkeys(claim.path[depth] for claim in below):
        others = [claim for claim in below if claim.path[depth] == name]
        strongest = max(others, key=lambda claim: claim.evidence.confidence).evidence
        title = f"{subject}{'' if name == ITEM else '.'}{name}"
        if whole and name not in declared and not _may_gain(whole, name, strongest):
            if name != ITEM and declared and not schemas.resolved(schema).get("additionalProperties"):
                there = "read" if strongest.kind == "usage" else "declared"
                conflicts.append(Conflict(title, ("not declared", whole.evidence), (there, strongest)))
            continue
        known = [declared[name]] if name in declared else []
        part = merge([*known, *others], title, conflicts, depth + 1)._replace(name=name)
        if not known or not _is_unchanged(known[0], part):
            merged[name] = part
    if not merged:
        return schema
    plain = schemas.resolved(schemas.without_null(schema))
    rest = {key: value for key, value in plain.items() if key not in _STRUCTURE}
    if ITEM in merged and (len(merged) == 1 or plain.get("type") == "array"):
        rebuilt = {**rest, **schemas.array_of(merged[ITEM].schema)}
    elif "anyOf" in plain or "oneOf" in plain:
        return schema
    else:
        parts = [
            *schemas.properties_of(plain).values(),
            *(one for one in merged.values() if one.name != ITEM),
        ]
        rebuilt = {**rest, **schemas.object_of(parts, (whole or below[0]).evidence)}
    return schemas.nullable(rebuilt) if "null" in (schemas.types_of(schema) or ()) else rebuilt


def _may_widen(best: Claim, other: Claim) -> bool:
    """The type of a function that is handed a validated query often serves many endpoints."""
    is_validated = best.evidence.kind == "validator" and best.location == "query" and not best.path
    return not (is_validated and other.evidence.kind == "type")


def _may_gain(whole: Claim, name: str, evidence: Evidence) -> bool:
    """A weaker source adds no field to an object whose fields are declared, nor parts to a scalar."""
    types = schemas.types_of(whole.schema)
    if types and ("array" if name == ITEM else "object") not in types:
        return False
    is_declared = bool(schemas.properties_of(whole.schema)) and whole.evidence.kind != "usage"
    # Each validator of a query or of the headers may take its own few of them.
    is_shared = whole.location != "body" and not whole.path
    return is_shared or not is_declared or evidence.confidence >= whole.evidence.confidence


def _spread(claim: Claim) -> list[Claim]:
    """Restate a claim as claims of its parts."""
    parts = list(schemas.properties_of(claim.schema).values())
    if (items := schemas.items_of(claim.schema)) is not None:
        parts.append(Property(ITEM, items, False))
    return [
        Claim(claim.location, (*claim.path, name), schema, within(claim.evidence, schema), is_required)
        for name, schema, is_required in parts
    ]


def within(outer: Evidence, part: Schema) -> Evidence:
    """A field is no surer than the use that is made of its schema."""
    own: Evidence = part.get(EVIDENCE, outer)
    return own if own.confidence <= outer.confidence else own._replace(kind=outer.kind)


def _is_unchanged(claim: Claim, part: Property) -> bool:
    is_as_strong = part.schema[EVIDENCE].confidence <= claim.evidence.confidence
    return (
        is_as_strong and part.is_required == claim.is_required and schemas.is_same(claim.schema, part.schema)
    )


def _refined(schema: Schema, best: Claim, other: Claim) -> Schema:
    """Two validators of one scalar both apply."""
    is_scalar = not {"$ref", "anyOf", "oneOf", *_STRUCTURE[:-1]} & (schema.keys() | other.schema.keys())
    return {**other.schema, **schema} if is_scalar and other.evidence.kind == best.evidence.kind else schema


def _note_other_type(best: Claim, other: Claim, subject: str, conflicts: list[Conflict]) -> bool:
    kept, dropped = (_comparable(claim) for claim in (best, other))
    if not kept or not dropped or kept & dropped:
        return False
    # Outside a JSON body everything arrives as text, and code that converts a value accepts several types.
    is_loose = other.evidence.kind == "usage" or (best.location != "body" and "string" in kept | dropped)
    if not is_loose:
        words = (" or ".join(sorted(schemas.types_of(claim.schema) or ())) for claim in (best, other))
        conflicts.append(Conflict(subject, (next(words), best.evidence), (next(words), other.evidence)))
    return True


def _comparable(claim: Claim) -> set[str]:
    return {one.replace("integer", "number") for one in schemas.types_of(claim.schema) or ()} - {"null"}


def _is_required(own: list[Claim], subject: str, conflicts: list[Conflict]) -> bool | None:
    said = [claim for claim in own if claim.is_required is not None]
    if not said:
        return None
    first = said[0]
    peers = [claim for claim in said if claim.evidence.confidence == first.evidence.confidence]
    is_required = any(claim.is_required for claim in peers)
    stricter = next((claim for claim in said if claim.is_required), None)
    if stricter and not is_required and "default" not in first.schema and first.path:
        conflicts.append(Conflict(subject, ("optional", first.evidence), ("required", stricter.evidence)))
    return is_required
