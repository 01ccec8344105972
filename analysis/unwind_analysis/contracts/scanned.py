"""Read the `contract` that a scan gave an endpoint. What is wrong with one is no fault of the user's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from unwind_analysis.contracts.clauses import Reader
from unwind_analysis.contracts.expressions import Column, Expression, variable
from unwind_analysis.contracts.nodes import Action, Clause, Contracts, Entity, Operation, Write
from unwind_analysis.contracts.operations import with_clauses
from unwind_model.spec import Endpoint, Spec

_ACTIONS: tuple[Action, ...] = ("create", "patch", "delete", "transition", "action")


def scanned_operations(spec: Spec, reader: Reader, rules: Contracts) -> Iterator[Operation]:
    written = (one for one in (*rules.invariants, *rules.always, *rules.eventually) if one.is_written)
    spoken_of = {column for one in written if one.expression for column in one.expression.columns()}
    for position, endpoint in enumerate(spec.endpoints):
        data = _contract_of(endpoint)
        if endpoint.priority == "DONT" or not (entity := reader.types.entity(str(data.get("entity")))):
            continue
        quiet = replace(reader, faults=[])
        operation = with_clauses(_heading(endpoint, position, entity, quiet), quiet, ())
        unsure = data["unsure"] if isinstance(data.get("unsure"), Mapping) else {}
        problems = (
            data.get("reason"),
            operation.problem,
            *(f"its contract cannot be read: {one.message}" for one in quiet.faults),
            *(why for name, why in unsure.items() if (entity.name, name) in spoken_of),
        )
        operation = _with_free_writes(operation, entity, unsure, reader, spoken_of)
        yield replace(
            _with_refusals(operation, entity, rules.invariants),
            problem=str(next(filter(None, problems), "")),
        )


def transitions_made(spec: Spec, reader: Reader) -> set[tuple[Entity | None, str]]:
    """Return the transitions that endpoints make, also those that are not to be rebuilt."""
    return {
        (reader.types.entity(word), name)
        for data in map(_contract_of, spec.endpoints)
        for word in _words(data.get("changes") or [data.get("entity")])
        for name in _words(data.get("transitions"))
    }


def _heading(endpoint: Endpoint, position: int, entity: Entity, reader: Reader) -> Operation:
    """A scan leaves nothing to be told from names."""
    data, pointer = _contract_of(endpoint), ("endpoints", position, "contract")
    action: Action = next((one for one in _ACTIONS if one == data.get("action")), "action")
    return Operation(
        endpoint.id,
        f"{endpoint.method} {endpoint.path}",
        pointer,
        action,
        entity,
        has_row=True,
        by=None if action == "create" else str(data.get("by") or entity.key),
        deletes=action == "delete",
        inputs=reader.types.members(data.get("input"), (*pointer, "input"), entity, reader.faults),
        data=data,
        is_scanned=True,
    )


def _contract_of(endpoint: Endpoint) -> Mapping[str, Any]:
    data = endpoint.contract
    return data if isinstance(data, Mapping) and "evidence" in data else {}


def _words(listed: object) -> list[str]:
    return list(map(str, listed)) if isinstance(listed, list) else []


def _with_free_writes(
    operation: Operation, entity: Entity, unsure: Mapping[str, Any], reader: Reader, spoken_of: set[Column]
) -> Operation:
    """A field whose value is not known may get any. So may each of the entities that it `changes`."""
    writes = [one for one in operation.writes if one.clause or one.place.name not in unsure]
    assigned = {one.place for one in writes}
    own = (one for one in _places(entity, entity.row) if one.name in unsure and one not in assigned)
    free = [Write(one, None) for one in own] if not operation.deletes else []
    for other in filter(None, map(reader.types.entity, _words(operation.data.get("changes")))):
        places = list(_places(other, variable("row#", other.row_type)))
        # Nothing is proved of such an operation, so the other fields would only add unknown verdicts.
        states = {own.field for own in other.declared.lifecycles}
        telling = [one for one in places if one.column in spoken_of or one.name in states]
        free += (Write(one, None, other.rows) for one in telling or places[:1])
    is_about_row = operation.has_row or any(one.source is None for one in free)
    return replace(operation, writes=(*free, *writes), has_row=is_about_row)


def _places(entity: Entity, row: Expression) -> Iterator[Expression]:
    own = (one for one in entity.fields.values() if one.name != entity.key and one.type.kind != "opaque")
    return (entity.field_of(row, one.name) for one in own)


def _with_refusals(operation: Operation, entity: Entity, invariants: Sequence[Clause]) -> Operation:
    """The database refuses a row that fails a CHECK or is too long, so the call is one that writes none."""
    values = {one.place.column: one.value for one in operation.writes if one.place.operands[0] == entity.row}
    requires, ensures = list(operation.requires), list(operation.ensures)
    for rule in (one for one in invariants if one.entity is entity and one.is_scanned):
        if rule.expression and (columns := rule.expression.columns() & values.keys()):
            if all(values[one] for one in columns):
                requires.append(replace(rule, entity=None, expression=_beforehand(rule.expression, values)))
            else:
                ensures.append(replace(rule, entity=None))
    return replace(operation, requires=tuple(requires), ensures=tuple(ensures))


def _beforehand(part: Expression, values: Mapping[Column, Expression | None]) -> Expression:
    if part.operator == "field" and (value := values.get(part.column)):
        return _beforehand(value, {})
    operands = tuple(_beforehand(one, values) for one in part.operands)
    return operands[0] if part.operator == "old" else replace(part, operands=operands)
