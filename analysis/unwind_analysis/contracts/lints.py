"""What is wrong with contracts as a whole, and needs no solver to see."""

from collections.abc import Iterator, Mapping
from typing import Any

from unwind_analysis.contracts.actions import words_of
from unwind_analysis.contracts.expressions import old
from unwind_analysis.contracts.nodes import Contracts, Fault, Operation
from unwind_analysis.contracts.presence import PROSE_KEYS, is_contract
from unwind_analysis.saved.reading import Pointer
from unwind_model.spec import Spec

# Under such a key a rule would be passed over, and all the others proved.
_OF_OPERATIONS = {
    **dict.fromkeys(("require", "required", "pre", "precondition", "preconditions"), "requires"),
    **dict.fromkeys(("ensure", "post", "postcondition", "postconditions"), "ensures"),
    "inputs": "input",
    "outputs": "output",
}
_OF_HOLDERS = {"invariant": "invariants", "predicate": "predicates"}


def lints_of(spec: Spec, contracts: Contracts) -> Iterator[Fault]:
    yield from _slips(spec.model_extra or {}, (), _OF_HOLDERS)
    for entity in contracts.entities.values():
        yield from _slips(entity.declared.model_extra or {}, entity.pointer, _OF_HOLDERS)
    written = [one for one in contracts.operations if not (one.is_scanned or one.is_implied)]
    first: dict[object, Operation] = {}
    for one in written:
        slips = list(_slips(one.data, one.pointer, _OF_OPERATIONS))
        yield from slips
        if not slips and _promises_nothing(one, contracts):
            yield Fault(
                "empty-operation",
                f"`{one.name}` promises nothing: it changes no field and gives no output",
                (*one.pointer, "name"),
            )
        for trait, mark in _marks(one):
            if (other := first.setdefault(mark, one)) is not one:
                message = f"`{one.name}` has the same {trait} as an operation above"
                yield Fault(
                    "overlapping-operations", message, (*one.pointer, trait), other=(*other.pointer, trait)
                )
    if contracts.has_written_rules:
        yield from _bare_operations(spec)
    if written:
        yield from _unused_entities(spec, contracts)


def _slips(data: Mapping[str, Any], pointer: Pointer, known: Mapping[str, str]) -> Iterator[Fault]:
    for key in (one for one in data if one in known):
        yield Fault("invalid-contract", f"`{key}` is not read; write `{known[key]}`", (*pointer, key))


def _promises_nothing(operation: Operation, contracts: Contracts) -> bool:
    is_faulty = any(one.pointer[: len(operation.pointer)] == operation.pointer for one in contracts.faults)
    if (
        is_faulty
        or operation.action in ("create", "read", "list")
        or any(map(operation.data.get, PROSE_KEYS))
    ):
        return False
    changes = any(one.clause and one.value != old(one.place) for one in operation.writes)
    is_unread = any(one.expression is None for one in operation.ensures)
    return not (changes or is_unread or operation.deletes or (operation.outputs and operation.ensures))


def _marks(operation: Operation) -> Iterator[tuple[str, object]]:
    """Two entities may each have their `create`, but not under one id."""
    yield "name", ("".join(words_of(operation.name)), operation.entity)
    if "id" in operation.data:
        yield "id", operation.id
    if operation.data.get("path") and operation.data.get("method"):
        yield "path", (str(operation.data["method"]).upper(), str(operation.data["path"]))


def _bare_operations(spec: Spec) -> Iterator[Fault]:
    for position, data in enumerate(spec.operations):
        if not is_contract(data) and not any(map(data.get, (*PROSE_KEYS, "provenance"))):
            slips = list(_slips(data, ("operations", position), _OF_OPERATIONS))
            message = f"`{data.get('name') or data.get('id')}` promises nothing: it has no `ensures`"
            yield from slips or [Fault("empty-operation", message, ("operations", position, "name"))]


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
