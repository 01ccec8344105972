"""What applying a form, a serializer or a filter set says of the request."""

from __future__ import annotations

from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Obj, Value
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import MULTIPART
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM, Claim, within
from unwind_analysis.shapes.schemas import Schema


def validate(session: Session, data: Value | None, schema: Schema, extractor: str) -> None:
    """Take note that data must fit a schema: a part of the request, or a dictionary made from its parts."""
    vm = session.vm
    if vm.exchange is None or data is None:
        return
    evidence = Evidence("validator", extractor, vm.exchange.here)
    fields = schemas.properties_of(schemas.items_of(schema) or schema)
    for _, one in alternatives(data):
        if isinstance(one, Input):
            has_file = one.location == "body" and any(_is_file(field.schema) for field in fields.values())
            media_type = MULTIPART if has_file else one.claim.media_type
            fitted = _without(schema, one.supplied, evidence)
            vm.exchange.declare(one.location, one.path, fitted, evidence, media_type=media_type)
        for name, held, _, _ in entries_of(vm, one) if isinstance(one, Obj) else ():
            if isinstance(held, Input) and name in fields:
                is_required = fields[name].is_required and "default" not in held.claim.schema
                held.must_be(fields[name].schema, evidence, is_required=is_required)


def reconcile(claims: list[Claim]) -> list[Claim]:
    """A view may read fields beside a form's, or choose among forms. Each is then claimed on its own."""
    of_body = [one for one in claims if one.location == "body"]
    wholes = [
        one
        for one in of_body
        if not one.path and one.evidence.kind == "validator" and schemas.properties_of(one.schema)
    ]
    each = [schemas.properties_of(one.schema) for one in wholes]
    names = {one.path[0] for one in of_body if one.path and one.path[0] != ITEM}.union(*each)
    if all(fields.keys() == names for fields in each):
        return claims
    parts = [
        Claim(
            "body",
            (name,),
            schema,
            within(whole.evidence, schema),
            all(name in other and other[name].is_required for other in each),
            whole.media_type,
        )
        for whole, fields in zip(wholes, each, strict=True)
        for name, schema, _ in fields.values()
    ]
    return [*parts, *(one for one in claims if one not in wholes)]


def _without(schema: Schema, supplied: set[str], evidence: Evidence) -> Schema:
    """What the view has put into the data is not the client's to send."""
    fields = schemas.properties_of(schema)
    if not supplied & fields.keys():
        return schema
    return schemas.object_of((one for one in fields.values() if one.name not in supplied), evidence)


def _is_file(schema: Schema) -> bool:
    plain = schemas.without_null(schema)
    return bool(plain.get("items", plain).get("format") == "binary")
