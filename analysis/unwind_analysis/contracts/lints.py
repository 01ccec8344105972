"""What is wrong with contracts as a whole, and needs no solver to see."""

from collections.abc import Iterator

from unwind_analysis.contracts.actions import words_of
from unwind_analysis.contracts.expressions import INPUT, old
from unwind_analysis.contracts.nodes import Contracts, Fault, Member, Operation
from unwind_analysis.contracts.presence import PROSE_KEYS, is_contract
from unwind_analysis.contracts.slips import (
    slips_in_holder,
    slips_in_inputs,
    slips_in_member,
    slips_in_operation,
    slips_in_parts,
)
from unwind_model.spec import Spec


def lints_of(spec: Spec, contracts: Contracts) -> Iterator[Fault]:
    has_rules = contracts.has_written_rules
    yield from slips_in_holder(spec.model_extra or {}, ())
    for entity in contracts.entities.values():
        yield from slips_in_holder(entity.declared.model_extra or {}, entity.pointer)
        yield from slips_in_parts(entity) if has_rules else ()
    written = [one for one in contracts.operations if not (one.is_scanned or one.is_implied)]
    first: dict[object, Operation] = {}
    for one in written:
        slips = list(slips_in_operation(one.data, one.pointer))
        slips += (own for given in one.inputs.values() for own in slips_in_member(given, "`requires`"))
        slips += slips_in_inputs(one)
        yield from slips or _omissions(one, contracts)
        for trait, mark in _marks(one):
            if (other := first.setdefault(mark, one)) is not one:
                message = f"`{one.name}` has the same {trait} as an operation above"
                yield Fault(
                    "overlapping-operations", message, (*one.pointer, trait), other=(*other.pointer, trait)
                )
    if has_rules:
        yield from _bare_operations(spec)
    if written and not any(one.code == "undefined-name" for one in contracts.faults):
        yield from _unused_entities(spec, contracts)


def _omissions(operation: Operation, contracts: Contracts) -> Iterator[Fault]:
    """Every invariant is kept by doing nothing, so a name that misleads must not go unnoticed."""
    is_faulty = any(one.pointer[: len(operation.pointer)] == operation.pointer for one in contracts.faults)
    is_unread = any(one.expression is None for one in operation.ensures)
    if (
        is_faulty
        or is_unread
        or operation.deletes
        or operation.action in ("create", "read", "list")
        or any(map(operation.data.get, PROSE_KEYS))
    ):
        return
    changes = any(one.clause and one.value != old(one.place) for one in operation.writes)
    if lost := next(_unstored(operation), None):
        message = (
            f"`{operation.name}` does not store its input `{lost.name}`; ensure "
            f"`{lost.name} == input.{lost.name}`, or give it an `action` such as `create` or `patch`"
        )
        yield Fault("empty-operation", message, lost.pointer)
    elif not (changes or (operation.outputs and operation.ensures)):
        message = f"`{operation.name}` promises nothing: it changes no field and gives no output"
        advice = "; if it makes or deletes a row, say so with `action`" * (operation.action == "action")
        yield Fault("empty-operation", message + advice, (*operation.pointer, "name"))


def _unstored(operation: Operation) -> Iterator[Member]:
    """The inputs that are named as a field is, and that nothing sets it by or compares it with."""
    if (entity := operation.entity) is None or any(one.expression is None for one in operation.clauses):
        return
    read = {part for one in operation.expressions for part in one.walk()}
    stated = (one.expression for one in (*operation.ensures, operation.where) if one and one.expression)
    used = {name for one in stated for name in one.variables()}
    for one in operation.inputs.values():
        is_field = one.name in entity.fields and one.name != entity.key and one.type.kind != "opaque"
        if is_field and INPUT + one.name not in used and entity.field_of(entity.row, one.name) not in read:
            yield one


def _marks(operation: Operation) -> Iterator[tuple[str, object]]:
    """Two entities may each have their `create`, but not under one id."""
    yield "name", ("".join(words_of(operation.name)), operation.entity)
    if "id" in operation.data:
        yield "id", operation.id
    if operation.data.get("path") and operation.data.get("method"):
        yield "path", (str(operation.data["method"]).upper(), str(operation.data["path"]))


def _bare_operations(spec: Spec) -> Iterator[Fault]:
    for position, data in enumerate(spec.operations):
        if is_contract(data) or data.get("provenance"):
            continue
        name, pointer = data.get("name") or data.get("id"), ("operations", position)
        if not any(map(data.get, PROSE_KEYS)):
            message = f"`{name}` promises nothing: it has no `ensures`"
        elif data.get("entity"):
            message = f"no proof covers `{name}`, as it has no clause; give it at least `requires: []`"
        else:
            continue
        slips = list(slips_in_operation(data, pointer))
        yield from slips or [Fault("empty-operation", message, (*pointer, "name"))]


def _unused_entities(spec: Spec, contracts: Contracts) -> Iterator[Fault]:
    """An endpoint that is written by hand names its entity in its path."""
    used = {name for one in contracts.operations for own in one.expressions for name in own.entities()}
    used |= {one.name for clause in contracts.clauses() for one in clause.mentions if one.kind == "entity"}
    members = (
        one
        for entity in contracts.entities.values()
        for one in entity.fields.values()
        if one.name != entity.key
    )
    used |= {str((one.type.item or one.type).entity) for one in members}
    ids = {entity for one in spec.endpoints for entity in one.entities}
    paths = "".join(word for one in spec.endpoints for word in words_of(one.path))
    for entity in contracts.entities.values():
        is_served = entity.declared.id in ids or "".join(words_of(entity.name)).removesuffix("y") in paths
        if not (entity.name in used or is_served or entity.is_scanned):
            yield Fault(
                "unused-entity",
                f"no operation, endpoint or reference uses {entity.name}",
                (*entity.pointer, "name"),
            )
