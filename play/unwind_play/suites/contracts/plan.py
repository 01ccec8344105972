"""Put the contracts' plan together. Its times are in seconds from now, and its dates in days from 1970."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from unwind_analysis.contracts.evaluating import State
from unwind_analysis.contracts.expressions import RESULT, Expression, Value
from unwind_analysis.contracts.nodes import Member, Write
from unwind_model.kit import ErrorConventions
from unwind_play.contracts.bindings import Binding, bindings_of, contracts_of
from unwind_play.contracts.payloads import member_of
from unwind_play.contracts.refusals import CONFLICT, MISSING
from unwind_play.design.nodes import Design, Shape
from unwind_play.programs import Input
from unwind_play.suites.contracts.cases import Call, Case, cases_of, requires_of
from unwind_play.suites.contracts.encoding import clauses_data, expression_data, type_data, value_data
from unwind_play.suites.contracts.moves import absent_key, everyday, is_free_text
from unwind_play.suites.contracts.world import World
from unwind_play.suites.inputs import places_of
from unwind_play.suites.rows import Rows
from unwind_play.suites.schemas import FORMATS, Json

_FORMAT_VERSION = 1
_MOST_STARTS = 6
_PLAIN_VALUES = {"integer": 1, "number": 1, "boolean": True, "array": [], "map": {}, "model": {}}


def contracts_plan(design: Design, errors: ErrorConventions) -> Json:
    contracts, bindings = contracts_of(design), bindings_of(design, errors.validation_status)
    world = World(design, Rows(design))
    cases = [
        [] if any(_obstacles(one, world)) else cases_of(one.operation, world, partial(_can_send, one))
        for one in bindings
    ]
    return {
        "formatVersion": _FORMAT_VERSION,
        "missingStatus": MISSING,
        "conflictStatuses": sorted({CONFLICT, (errors.model_extra or {}).get("conflictStatus", CONFLICT)}),
        "entities": [_entity(name, world) for name in world.entities],
        "constraints": clauses_data(contracts.constraints),
        "invariants": clauses_data(contracts.invariants),
        "always": clauses_data(contracts.always),
        "givens": clauses_data(
            one for one in world.givens if one not in (*contracts.constraints, *contracts.invariants)
        ),
        "usual": _rows(world.usual, {}),
        "starts": _starts(world, bindings, cases),
        "operations": [_operation(*one, design, world) for one in zip(bindings, cases, strict=True)],
    }


def _entity(name: str, world: World) -> Json:
    """`keyColumns` has several where no field is its `key`. `sample` has the cells that no clause reads."""
    entity, table = world.entities[name], world.tables.get(name)
    fields = [
        _member(member_of(entity, one.field)) | {"column": one.stored}
        for one in (table.columns if table else ())
    ]
    return {
        "name": name,
        "table": table and table.stored,
        "key": entity.key,
        "keyColumns": [one.stored for one in table.key] if table else [],
        "fields": fields,
        "sample": table and world.samples.first(table),
    }


def _member(member: Member) -> Json:
    return {"name": member.name, **type_data(member.type)} | (
        {"isText": True} if is_free_text(member) else {}
    )


def _rows(state: State, usual: State) -> Json:
    """Return the keys and rows of each entity that has others than the usual ones."""
    return {
        name: [[key, {field: value_data(one) for field, one in row.items()}] for key, row in rows.items()]
        for name, rows in state.items()
        if rows != usual.get(name)
    }


def _starts(world: World, bindings: Sequence[Binding], cases: Sequence[list[Case]]) -> list[Json]:
    """Sequences start with only those rows that no operation could make, as some operation needs them."""
    creates = (one.operation for one in bindings if one.operation.action == "create")
    made, usual, found = {one.entity.name for one in creates if one.entity}, world.usual, []
    firsts = (next((one.call.state for one in own if one.is_met), None) for own in cases)
    for state in [*filter(None, firsts)] or [usual]:
        if (start := _rows(world.begun(world.unmade(state, made)), usual)) not in found:
            found.append(start)
    return found[:_MOST_STARTS]


def _operation(binding: Binding, cases: list[Case], design: Design, world: World) -> Json:
    operation, route = binding.operation, binding.route
    entity, obstacle = operation.entity, next(_obstacles(binding, world), None)
    is_shared = sum(one.name == operation.name for one in binding.contracts.operations) > 1
    is_shared |= len(operation.data.get("endpoints") or ()) > 1
    inputs = {name: one for name, one in operation.inputs.items() if one.type.kind != "opaque"}
    address = member_of(entity, operation.by) if entity and operation.by else None
    broken = {position for one in cases for position in one.broken}
    return {
        "name": f"{operation.name} at {route.method} {route.path}" if is_shared else operation.name,
        "endpoint": next(place for place, one in enumerate(design.routes) if one is route),
        "hole": route.gap.id,
        "hindrance": obstacle,
        "action": operation.action,
        "entity": entity and entity.name,
        "entities": sorted({name for one in operation.expressions for name in one.entities()}),
        "row": address
        and binding.row
        and _member(address) | {"at": _at(binding.row), "absent": _absent(address)},
        "inputs": [
            _member(one) | {"at": _at(binding.inputs[name]), "mustBeSent": one.declared.default is not None}
            for name, one in inputs.items()
            if name in binding.inputs
        ],
        "others": list(_others(binding, design, inputs)),
        "outputs": [
            _member(operation.outputs[name]) | {"at": at}
            for name, at in binding.outputs.items()
            if operation.outputs[name].type.kind != "opaque"
        ],
        "shows": dict(binding.fields),
        "count": binding.count,
        "requires": [
            data | {"status": one.status} for one in binding.refusals for data in clauses_data([one.clause])
        ],
        "ensures": clauses_data(operation.ensures),
        "key": _optional(operation.key),
        "batch": _optional(operation.batch),
        "writes": list(map(_write, operation.writes)),
        "removals": {name: expression_data(one) for name, one in operation.removals.items()},
        "results": {name: expression_data(one) for name, one in operation.results.items()},
        "isDetermined": operation.is_determined,
        "mayStore": [name for name in operation.inputs if name not in inputs],
        "unbroken": [
            " ".join(one.text.split())
            for position, one in enumerate(requires_of(operation))
            if one.is_written and position not in broken and not obstacle
        ],
        "cases": [_case(one, world) for one in cases],
    }


def _obstacles(binding: Binding, world: World) -> Iterator[str]:
    operation = binding.operation
    yield from (f"`{one.text}` is outside the language" for one in operation.clauses if not one.expression)
    yield from filter(None, [operation.problem])
    if not world.is_possible:
        yield "no rows that keep the invariants were found"
    if operation.by and not binding.row:
        yield "no one parameter of its path names its row"
    for name, one in operation.inputs.items():
        if name not in binding.inputs and one.type.kind != "opaque":
            yield f"its endpoint has no place for the input {name}"
    for name, one in operation.outputs.items():
        if name not in binding.outputs and name not in operation.results and one.type.kind != "opaque":
            yield f"its answer has no place for the output {name}"
    if operation.entity and operation.action == "list":
        is_keyed = RESULT in binding.outputs and operation.entity.key in binding.fields
        yield from ["its answer does not have the keys of its rows"] * (not is_keyed)


def _can_send(binding: Binding, call: Call) -> bool:
    """A path or a query cannot spell every text, nor an empty set."""
    operation = binding.operation
    sent: list[tuple[str, Value]] = [
        (one.location, call.inputs[name]) for name, one in binding.inputs.items()
    ]
    if operation.entity and operation.by and call.key is not None:
        sent.append(("path", call.state[operation.entity.name][call.key].get(operation.by, call.key)))
    return not any(
        (where != "body" and value in ("", frozenset()))
        or (where == "path" and (value in (None, ".", "..") or "/" in str(value)))
        for where, value in sent
    )


def _others(binding: Binding, design: Design, inputs: dict[str, Member]) -> Iterator[Json]:
    """Yield what the request must have besides, of which no clause speaks."""
    own = [binding.row, *(one for name, one in binding.inputs.items() if name in inputs)]
    taken = {_at(one) for one in own if one}
    for place in places_of(binding.route, {one.name: one for one in design.models}):
        if place.property.is_required and place.at[:2] not in taken:
            yield {"at": place.at, "value": _plain_value(place.property.shape)}


def _plain_value(shape: Shape) -> Any:
    if shape.values or shape.format in FORMATS:
        return shape.values[0] if shape.values else FORMATS[str(shape.format)][0].replace("{n}", "1000")
    return _plain_value(shape.of[0]) if shape.kind == "union" else _PLAIN_VALUES.get(shape.kind, "other")


def _absent(member: Member) -> Any:
    usual = everyday(member, 0, {})
    return value_data(usual if is_free_text(member) or member.type.kind == "date" else absent_key(usual))


def _at(sent: Input) -> tuple[str, ...]:
    return sent.location, sent.property.key


def _optional(expression: Expression | None) -> Json | None:
    return expression_data(expression) if expression else None


def _write(write: Write) -> Json:
    """One that `isPromised` comes from a clause, which judges its value."""
    parts = {name: _optional(getattr(write, name)) for name in ("place", "value", "source", "condition")}
    return parts | {"isPromised": write.clause is not None}


def _case(case: Case, world: World) -> Json:
    inputs = {name: value_data(one) for name, one in case.call.inputs.items()}
    return {
        "isMet": case.is_met,
        "key": case.call.key,
        "inputs": inputs,
        "rows": _rows(case.call.state, world.usual),
    }
