"""Give the shape that a value has in JSON, from what the evaluation knows of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.symbols import Encoded, Missing, Shaped
from unwind_analysis.evaluate.values import (
    Bound,
    Choice,
    Closure,
    Const,
    Library,
    Many,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session


def shape_of(session: Session, value: Value, at: ir.Site | None, above: tuple[Value, ...] = ()) -> Schema:
    """`at` is the evidence for what has no place of its own."""
    if value in above or len(above) > MAX_SHAPE_DEPTH:
        return {}
    session.vm.budget.step()
    if isinstance(value, Encoded) and not above:
        return shape_of(session, value.content, at, (value,))
    above = (*above, value)
    if isinstance(value, Choice):
        return _either([shape_of(session, one, at, above[:-1]) for _, one in value.options])
    if isinstance(value, Const):
        is_known = not isinstance(value, Missing) and (value.value is not None or is_none(value))
        return schemas.type_of_scalar(value.value) if is_known else {}
    declared = session.vm.annotated.get(value)
    schema = session.describe(declared(), "output") if declared else None
    if schema and session.is_more_telling(schema, {}):
        return schema
    own: Schema | None = session.ask("shape", value)
    if own is not None:
        return own
    match value:
        case Shaped():
            return value.schema
        case Unknown(text=str()):
            return schemas.STRING
        case Unknown(declared=declared) | Library(declared=declared) if declared:
            return session.describe(declared(), "output") or {}
        case Seq():
            samples = (one.sample if isinstance(one, Many) else one for one in value.items)
            return schemas.array_of(_either([shape_of(session, one, at, above) for one in samples if one]))
        case Obj():
            described = session.describe(value.cls, "output") if value.cls else None
            return (
                described
                if described and session.is_more_telling(described, {})
                else _object(session, value, at, above)
            )
    return {}


def _object(session: Session, value: Obj, at: ir.Site | None, above: tuple[Value, ...]) -> Schema:
    evidence = Evidence("usage", session.language.name, at)
    properties = []
    for name, held, key_at, is_sure in entries_of(session.vm, value):
        if not isinstance(held, Closure | Bound) and not (value.cls and name.startswith(("_", "<", "#"))):
            options = held.options if isinstance(held, Choice) else (((), held),)
            sent = tuple(one for one in options if not session.vm.language.is_left_out(one[1]))
            is_sure &= len(sent) == len(options)
            schema = shape_of(
                session, held if len(sent) == len(options) else Choice(sent), key_at or at, above
            )
            # The field is there because this code puts it there, and its type is as sure as its source.
            source = schema.get(schemas.EVIDENCE) or schemas.evidence_of(schema) or evidence
            own = evidence._replace(at=key_at) if key_at else source
            properties.append(Property(name, schemas.marked(schema, own), is_sure))
    if value.cls and not properties:
        return {}
    return schemas.object_of(
        properties, evidence, **({"additionalProperties": True} if value.is_open else {})
    )


def _either(options: list[Schema]) -> Schema:
    """Say what can be said of alternatives. Null beside something unknown says nothing."""
    known = [one for one in options if not schemas.is_unknown(one)]
    if len(known) < len(options):
        known = [one for one in known if schemas.properties_of(one) or schemas.items_of(one)]
    if any(schemas.items_of(one) for one in known):
        known = [one for one in known if not schemas.is_same(one, {"type": "array"})]
    return schemas.union_of(known)
