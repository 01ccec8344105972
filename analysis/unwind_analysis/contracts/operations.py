"""Read an operation's clauses, and add those that it implies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from unwind_analysis.contracts import store
from unwind_analysis.contracts.actions import batch_input, transitions_of
from unwind_analysis.contracts.changes import with_changes
from unwind_analysis.contracts.clauses import Reader
from unwind_analysis.contracts.effects import effects_of
from unwind_analysis.contracts.expressions import (
    INPUT,
    NOW,
    OUTPUT,
    RESULT,
    SELF,
    Expression,
    conjunction,
    for_all,
    old,
    test,
    variable,
)
from unwind_analysis.contracts.kinds import joined, set_of
from unwind_analysis.contracts.lifecycles import Machine
from unwind_analysis.contracts.names import Moment, Scope, members_of
from unwind_analysis.contracts.nodes import Clause, Entity, Fault, Member, Operation
from unwind_analysis.contracts.operators import common


def scope_of(operation: Operation, reader: Reader, key: str) -> Scope:
    """What the clauses under `requires`, `where` or `ensures` can name."""
    moment: Moment = "requires" if key == "requires" else "ensures"
    scope = replace(reader.scope(operation.entity, moment), action=operation.action, inputs=operation.inputs)
    if key == "where":
        return replace(scope, action="batch")
    return replace(scope, deletes=operation.deletes, outputs=operation.outputs)


def with_clauses(operation: Operation, reader: Reader, machines: Sequence[Machine]) -> Operation:
    """`operation` is a heading. One that stands for a transition has its clauses already."""

    if operation.entity is None and operation.data.get("entity") is not None:
        # That there is no such entity has been said, and need not be again for each of its fields.
        reader = replace(reader, faults=[])

    def read(key: str) -> list[Clause]:
        scope, place = scope_of(operation, reader, key), (*operation.pointer, key)
        return reader.clauses(operation.data.get(key), place, scope, is_scanned=operation.is_scanned)

    if operation.deletes and _is_soft(operation, reader):
        operation = replace(operation, deletes=False, action="action" if operation.has_row else "batch")
    entities, faults = reader.types.entities, reader.faults
    requires, ensures, where = (
        [*operation.requires, *read("requires")],
        [*operation.ensures, *read("ensures")],
        read("where"),
    )
    if where[1:] or (where and operation.has_row):
        faults.append(
            Fault("invalid-contract", "only a list or a batch has a `where`, and just one", where[-1].pointer)
        )
    operation = replace(operation, where=next(iter(where), None))
    if entity := operation.entity:
        assigned = {one.place for one in effects_of(ensures, []).assigned}
        ensures += (one for one in _stored_inputs(operation, entity, faults) if _place(one) not in assigned)
        for machine in (
            machines if not (operation.is_implied or operation.action in ("create", "list")) else ()
        ):
            if own := [
                one
                for lifecycle, one in transitions_of(operation.name, entity)
                if lifecycle is machine.declared
            ]:
                requires = [*machine.requires(own), *requires]
                ensures += machine.ensures(own) if machine.place not in assigned else []
        operation = _with_rows(operation, entity, [*requires, *ensures])
    if operation.batch:
        requires, ensures = ([_folded(one, operation.batch) for one in own] for own in (requires, ensures))
    given = [(one, variable(INPUT + one.name, one.type)) for one in operation.inputs.values()]
    lengths = [own for one, value in given for own in store.length_of(one, value)]
    references = [own for one, value in given for own in store.existence_of(one, value, entities)]
    requires = [*lengths, *(references if operation.action != "list" else []), *requires]
    operation = with_changes(replace(operation, requires=tuple(requires), ensures=tuple(ensures)), reader)
    if any(NOW in one.variables() for one in operation.expressions):
        timed = sorted({name for one in operation.expressions for name in one.entities()})
        clock = (one for name in timed for one in store.clock_of(entities[name]))
        operation = replace(operation, requires=(*clock, *operation.requires))
    return operation


def _is_soft(operation: Operation, reader: Reader) -> bool:
    """Whether it is only named as a delete, and assigns a field of its own rows."""
    if operation.is_scanned or operation.data.get("action") == "delete" or operation.entity is None:
        return False
    scope = replace(scope_of(operation, reader, "ensures"), deletes=False)
    ensures = replace(reader, faults=[]).clauses(operation.data.get("ensures"), operation.pointer, scope)
    return any(one.place.operands[0] == operation.entity.row for one in effects_of(ensures, []).assigned)


def _place(clause: Clause) -> Expression:
    assert clause.expression
    return clause.expression.operands[0]


def _namesakes(
    operation: Operation, entity: Entity, faults: list[Fault]
) -> Iterator[tuple[Member, Expression, Expression]]:
    """Yield each input that is named as a field is, with its value and that field."""
    for one in operation.inputs.values():
        own = members_of(entity).get(one.name)
        if own is None or (
            own.name != one.name and (own.name in operation.inputs or one.type.entity is None)
        ):
            continue
        value, place = variable(INPUT + one.name, one.type), entity.field_of(entity.row, own.name)
        both = joined(one.type, place.type)
        if both and both.kind == place.type.kind != "opaque":
            yield one, value, place
        elif place.type.kind != "opaque" and one.type.kind != "opaque":
            message = f"`{one.name}` is {one.type}, and the field of that name is {place.type}"
            faults.append(Fault("contract-type-mismatch", message, one.pointer))


def _stored_inputs(operation: Operation, entity: Entity, faults: list[Fault]) -> Iterator[Clause]:
    """What is left out gets its default in a new or replaced row, and stays in a patched one."""
    if operation.action not in ("create", "replace", "patch") or operation.is_scanned:
        return
    for one, value, place in _namesakes(operation, entity, faults):
        fallback = (
            old(place)
            if operation.action == "patch"
            else store.default_of(entity, members_of(entity)[one.name])
        )
        text = f"{members_of(entity)[one.name].name} == input.{one.name}"
        if one.type.is_optional and fallback and fallback != store.NOTHING:
            kind = replace(common((value, fallback)), is_optional=fallback.type.is_optional)
            value, text = Expression("coalesce", kind, (value, fallback)), f"{text}, if that is given"
        yield Clause(text, one.pointer, test("==", place, value), implied="input")


def _with_rows(operation: Operation, entity: Entity, clauses: Sequence[Clause]) -> Operation:
    """Say which rows it is about."""
    passes = [operation.where.expression] if operation.where and operation.where.expression else []
    if operation.action == "list":
        named = {
            one
            for own in (*clauses, *([operation.where] if operation.where else []))
            if own.expression
            for one in own.expression.variables()
        }
        namesakes = (one for one in _namesakes(operation, entity, []) if one[1].name not in named)
        passes += (store.unless_none(value, test("==", place, value)) for _, value, place in namesakes)
    listed = batch_input(entity, operation.inputs) if operation.action == "batch" else None
    source = variable(INPUT + listed.name, listed.type) if listed else entity.rows
    if passes:
        source = Expression(
            "collect", set_of(entity.row_type), (source, conjunction(passes), entity.row), SELF
        )
    if operation.action == "list":
        is_stated = any(_is_about_result(one.expression) for one in clauses if one.expression)
        return replace(operation, results={} if is_stated and not operation.where else {RESULT: source})
    if operation.action == "batch":
        return replace(operation, batch=old(source))
    is_about_row = any(one.expression is None or SELF in one.expression.variables() for one in clauses)
    if operation.action == "action" and not is_about_row and "by" not in operation.data:
        return replace(operation, has_row=False, by=None)
    return operation


def _is_about_result(rule: Expression) -> bool:
    """`total == len(result)` only reads it."""
    sides = rule.operands if rule.operator == "==" else ()
    others = (one for one in sides if one.operator == "variable" and one.name != OUTPUT + RESULT)
    return OUTPUT + RESULT in rule.variables() and not any(one.name.startswith(OUTPUT) for one in others)


def _folded(clause: Clause, batch: Expression) -> Clause:
    if clause.expression is None or SELF not in clause.expression.variables():
        return clause
    return replace(clause, expression=for_all(SELF, batch, clause.expression))
