"""List every field of a contract, at any depth, with the place where it stands."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import within
from unwind_analysis.shapes.schemas import Definition, Schema


class Field(NamedTuple):
    """`place` is `query`, `body`, `response 200` or the like. `owner` the named schema that has it."""

    place: str
    owner: str | None
    name: str
    schema: Schema
    is_required: bool
    evidence: Evidence


_FIELDS: WeakKeyDictionary[Contract, dict[str, list[Field]]] = WeakKeyDictionary()


def top_fields(place: str, schema: Schema, evidence: Evidence) -> list[Field]:
    """Return the fields of an object, or of an array's items."""
    items = schemas.items_of(schema)
    held = schemas.without_null(schema if items is None else items)
    owner = held["$ref"].name if "$ref" in held else None
    return [
        Field(place, owner, name, own, is_required, within(evidence, own))
        for name, own, is_required in schemas.properties_of(held).values()
    ]


def request_fields(contract: Contract) -> list[Field]:
    found = [
        Field(one.location, None, one.name, one.schema, one.is_required, one.evidence)
        for one in contract.parameters
    ]
    return found + (top_fields("body", contract.body.schema, contract.body.evidence) if contract.body else [])


def fields_of(contract: Contract) -> dict[str, list[Field]]:
    """Return the fields by the file of their evidence. They are kept for as long as the contract is."""
    if contract not in _FIELDS:
        _FIELDS[contract] = _by_file(contract)
    return _FIELDS[contract]


def _by_file(contract: Contract) -> dict[str, list[Field]]:
    found = [one for one in request_fields(contract) if one.place != "body"]
    parts = [(one.place, one.schema, one.evidence) for one in found]
    parts += [("body", contract.body.schema, contract.body.evidence)] if contract.body else []
    parts += [(f"response {one.status}", one.schema, one.evidence) for one in contract.responses]
    for place, schema, evidence in parts:
        found += _deep_fields(place, schema, evidence)
    by_file: defaultdict[str, list[Field]] = defaultdict(list)
    for one in found:
        by_file[one.evidence.at.path if one.evidence.at else ""].append(one)
    return dict(by_file)


def _deep_fields(place: str, top: Schema, evidence: Evidence) -> Iterator[Field]:
    pending: list[tuple[Schema, str | None]] = [(top, None)]
    seen: set[Definition] = set()
    for schema, owner in pending:
        if (definition := schema.get("$ref")) and definition not in seen:
            seen.add(definition)
            pending.append((definition.schema, definition.name))
        required = schema.get("required", ())
        for name, own in schema.get("properties", {}).items():
            if isinstance(own, dict):
                yield Field(place, owner, name, own, name in required, within(evidence, own))
        pending += ((part, None if "properties" in schema else owner) for part in schemas.parts_of(schema))
