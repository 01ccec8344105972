"""Read all the contracts of a Spec."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from unwind_analysis.contracts import store
from unwind_analysis.contracts.actions import transitions_of
from unwind_analysis.contracts.clauses import Reader
from unwind_analysis.contracts.heading import heading_of
from unwind_analysis.contracts.lifecycles import Machine, machines_of
from unwind_analysis.contracts.lints import lints_of
from unwind_analysis.contracts.members import Types
from unwind_analysis.contracts.names import Moment
from unwind_analysis.contracts.nodes import Clause, Contracts, Entity, Operation
from unwind_analysis.contracts.operations import with_clauses
from unwind_analysis.contracts.presence import is_contract
from unwind_analysis.contracts.scanned import scanned_operations, transitions_made
from unwind_analysis.saved.completing import complete_member
from unwind_analysis.saved.reading import Pointer
from unwind_model.ids import operation_id
from unwind_model.spec import Spec, Transition


@dataclass
class Reading(Contracts):
    """`reader` gives the scope of a clause that is still being typed."""

    machines: list[Machine] = field(default_factory=list)
    reader: Reader = field(kw_only=True)


def read_contracts(spec: Spec) -> Reading:
    """It raises nothing: what is wrong is in the `faults`."""
    types = Types(spec.entities)
    reader = Reader(types, [])
    found = Reading(types.entities, faults=reader.faults, reader=reader)
    holders: list[tuple[Entity | None, Mapping[str, Any], Pointer]] = [(None, spec.model_extra or {}, ())]
    holders += ((one, one.declared.model_extra or {}, one.pointer) for one in types.entities.values())
    for entity, data, pointer in holders:
        reader.declare(data.get("predicates"), (*pointer, "predicates"), entity)
    found.predicates += reader.predicates()
    for entity, data, pointer in holders:
        found.invariants += _rules(reader, entity, data, (*pointer, "invariants"), "state")
        found.always += _rules(reader, entity, data, (*pointer, "always"), "step")
        found.eventually += _rules(reader, entity, data, (*pointer, "eventually"), "state")
    for entity in types.entities.values():
        _add_declared(found, entity)
    for heading in _headings(spec, reader):
        found.operations.append(with_clauses(heading, reader, _machines(found, heading.entity)))
    made = transitions_made(spec, reader)
    lacking = [one for one in _transitions(found) if (one.entity, one.name) not in made]
    found.operations += scanned_operations(spec, reader, found)
    found.operations += [with_clauses(one, reader, ()) for one in lacking]
    found.faults += lints_of(spec, found)
    found.faults[:] = dict.fromkeys(found.faults)
    return found


def _rules(
    reader: Reader, entity: Entity | None, data: Mapping[str, Any], pointer: Pointer, moment: Moment
) -> list[Clause]:
    clauses = reader.clauses(data.get(str(pointer[-1])), pointer, reader.scope(entity, moment))
    return [replace(one, entity=entity) for one in clauses]


def _add_declared(found: Reading, entity: Entity) -> None:
    """A scan's clause that cannot be read is no fault of the user's."""
    quiet = replace(found.reader, faults=[])
    checks = (entity.declared.model_dump(include={"checks"}, exclude_none=True)).get("checks")
    scanned = quiet.clauses(checks, (*entity.pointer, "checks"), quiet.scope(entity), is_scanned=True)
    found.invariants += (replace(one, entity=entity) for one in scanned if one.expression)
    for member in entity.fields.values():
        lengths = store.length_of(member, entity.field_of(entity.row, member.name), entity)
        found.invariants += (replace(one, is_scanned=entity.is_scanned) for one in lengths)
    found.constraints += store.constraints_of(entity, found.entities)
    found.machines += machines_of(entity, found.faults)


def _machines(found: Reading, entity: Entity | None) -> list[Machine]:
    return [one for one in found.machines if one.entity is entity]


def _headings(spec: Spec, reader: Reader) -> Iterator[Operation]:
    for position, data in enumerate(spec.operations):
        if is_contract(data) and complete_member("operations", data).get("priority") != "DONT":
            name = str(
                data.get("name") or str(data.get("id") or "").rpartition(":")[2] or f"operation{position + 1}"
            )
            identity = str(data.get("id") or operation_id("", name))
            yield heading_of(identity, name, data, ("operations", position), reader)


def _transitions(found: Reading) -> Iterator[Operation]:
    """A transition stands for an operation that is lacking, unless it is nameless and others move the row."""
    for machine in found.machines:
        entity, groups = machine.entity, dict[str, list[Transition]]()
        own = [one for one in found.operations if one.entity is entity and one.action != "create"]
        made = [transition for one in own for _, transition in transitions_of(one.name, entity)]
        is_written = any(write.place.column == machine.place.column for one in own for write in one.writes)
        for one in machine.declared.transitions:
            if one not in made and (one.action or not is_written or machine.is_scanned):
                groups.setdefault(one.action or f"to {one.target}", []).append(one)
        yield from (_transition(machine, name, own) for name, own in groups.items())


def _transition(machine: Machine, name: str, own: Sequence[Transition]) -> Operation:
    entity = machine.entity
    return Operation(
        operation_id("", f"{entity.name}.{name}"),
        name,
        machine.pointer_of(own[0]),
        "transition",
        entity,
        has_row=True,
        by=entity.key,
        requires=tuple(machine.requires(own)),
        ensures=tuple(machine.ensures(own)),
        is_scanned=machine.is_scanned,
        is_implied=True,
    )
