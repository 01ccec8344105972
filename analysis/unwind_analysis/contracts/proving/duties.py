"""Which rules an operation must keep, and which other operations it must be told from."""

from collections.abc import Iterator

from unwind_analysis.contracts.actions import transitions_of
from unwind_analysis.contracts.nodes import Clause, Operation
from unwind_analysis.contracts.proving.slices import entities_in, entities_of
from unwind_analysis.contracts.reading import Reading


def rules_for(operation: Operation, contracts: Reading) -> Iterator[Clause]:
    """The rest are about other entities, or are implied and out of its reach."""
    is_unread = bool(operation.problem) or any(one.expression is None for one in operation.ensures)
    names = entities_of(operation) if is_unread else operation.changed_entities
    for rule in contracts.invariants:
        is_near = bool(names) and (
            not entities_in(rule).isdisjoint(names) or (rule.expression is None and rule.entity is None)
        )
        if is_near and (rule.is_written or (rule.expression and is_at_stake(rule, operation))):
            yield rule
    written = {one.place.column for one in operation.writes}
    for machine in contracts.machines if not operation.is_implied else ():
        if machine.place.column not in written:
            continue
        if operation.action == "create" and operation.entity is machine.entity:
            yield from [machine.first_rule] if machine.declared.initial is not None else []
        elif machine.declared.transitions:
            yield machine.rule


def is_at_stake(rule: Clause, operation: Operation) -> bool:
    if rule.expression is None:
        return False
    grown = {operation.entity.name} if operation.entity and operation.action == "create" else set()
    is_written = not rule.expression.columns().isdisjoint(one.place.column for one in operation.writes)
    return is_written or not entities_in(rule).isdisjoint({*grown, *operation.removals})


def rivals_of(operation: Operation, contracts: Reading) -> Iterator[Operation]:
    """Those before it that make the same changes. A lifecycle may have two names for one move."""
    for one in contracts.operations[: contracts.operations.index(operation)]:
        is_stated = not (one.is_scanned or operation.is_scanned or operation.is_implied)
        is_declared = all(own.entity and transitions_of(own.name, own.entity) for own in (one, operation))
        if (
            is_stated
            and one.changed_entities
            and one.name != operation.name
            and not is_declared
            and _deed(one) == _deed(operation)
        ):
            yield one


def _deed(operation: Operation) -> object:
    inputs = {name: one.type for name, one in operation.inputs.items()}
    writes = {one[:4] for one in operation.writes}
    is_open = any(one.clause and not one.value for one in operation.writes)
    promises = {one.expression for one in operation.ensures} if is_open else None
    row = operation.entity, operation.has_row, operation.by, operation.action == "create"
    return row, inputs, writes, promises, operation.removals, operation.results
