"""All that an operation changes: what its `ensures` say, and what the database adds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from unwind_analysis.contracts import store
from unwind_analysis.contracts.clauses import Reader
from unwind_analysis.contracts.effects import effects_of, fitted, in_order
from unwind_analysis.contracts.expressions import (
    INPUT,
    OUTPUT,
    Expression,
    conjuncts,
    old,
    variable,
)
from unwind_analysis.contracts.kinds import set_of
from unwind_analysis.contracts.nodes import Entity, Operation, Write


def with_changes(operation: Operation, reader: Reader) -> Operation:
    assigned, freed, results = effects_of(operation.ensures, reader.faults, operation.results)
    entity, entities, problem = operation.entity, reader.types.entities, operation.problem
    writes = [*(freed if operation.action not in ("read", "list") else []), *assigned]
    removals: dict[str, Expression] = {}
    if entity and operation.action == "create":
        operation = replace(operation, key=_given_key(operation, entity))
        writes = [*_first_values(entity, writes), *writes]
    elif entity and operation.deletes:
        removed = operation.batch or Expression("set", set_of(entity.row_type), (entity.row,))
        cascade = store.cascades(entity, removed, entities)
        removals, writes = (cascade[0], writes + cascade[1]) if cascade else ({entity.name: removed}, writes)
        problem = problem if cascade else "its deletes cascade in a circle"
        writes = [one._replace(value=_left(one.value, removals)) if one.value else one for one in writes]
    writes += _stamps(writes, entities)
    if (ordered := in_order(writes)) is None:
        problem = "its `ensures` define fields by each other"
    chosen = [
        (entities[one.place.column[0]].fields[one.place.name], one.place)
        for one in writes
        if not (one.value or one.source)
    ]
    given = [
        (one, variable(OUTPUT + one.name, one.type))
        for one in operation.outputs.values()
        if one.name not in results | operation.results
    ]
    bounds = (
        *(own for one, value in chosen for own in store.length_of(one, value)),
        *(own for one, value in given for own in store.existence_of(one, value, entities)),
    )
    ensures, results = (*operation.ensures, *bounds), operation.results | results
    return replace(
        operation,
        ensures=ensures,
        writes=tuple(ordered or writes),
        removals=removals,
        results=results,
        problem=problem,
    )


def _left(value: Expression, removals: Mapping[str, Expression]) -> Expression:
    """Rows go only after the writes, which may point others away from them. So a value must skip them."""
    if value.operator == "rows" and value.name in removals:
        return Expression("difference", value.type, (value, old(removals[value.name])))
    if value.operator == "old":
        return value
    return replace(value, operands=tuple(_left(one, removals) for one in value.operands))


def _given_key(operation: Operation, entity: Entity) -> Expression | None:
    for part in (part for one in operation.ensures if one.expression for part in conjuncts(one.expression)):
        others = [one for one in part.operands if one != entity.row]
        if (
            part.operator == "=="
            and len(others) == 1
            and all(one.startswith(INPUT) for one in others[0].variables())
        ):
            return old(others[0])
    return None


def _first_values(entity: Entity, writes: Sequence[Write]) -> Iterator[Write]:
    written = {one.place for one in writes if one.condition is None}
    for one in (
        one for one in entity.fields.values() if one.name != entity.key and one.type.kind != "opaque"
    ):
        if (place := entity.field_of(entity.row, one.name)) not in written:
            default = store.default_of(entity, one)
            yield Write(place, default and fitted(default, place))


def _stamps(writes: Sequence[Write], entities: Mapping[str, Entity]) -> list[Write]:
    """The database sets a field that is generated as `updated` whenever its row changes."""
    stamps = {}
    for write in writes:
        entity, row = entities[write.place.column[0]], write.place.operands[0]
        for one in (one for one in entity.fields.values() if one.declared.generated == "updated"):
            place = entity.field_of(row, one.name)
            if one.type.kind == "time" and all(other.place != place for other in writes):
                stamp = write._replace(place=place, value=store.CLOCK, clause=None)
                stamps[stamp] = stamp
    return list(stamps)
