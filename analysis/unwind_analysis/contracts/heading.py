"""Read what an operation is about, before any of its clauses: its entity, action, inputs and outputs."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from unwind_analysis.contracts.actions import action_of, is_deleting, named_field, words_of
from unwind_analysis.contracts.clauses import Reader
from unwind_analysis.contracts.expressions import RESULT
from unwind_analysis.contracts.kinds import set_of
from unwind_analysis.contracts.names import suggestion
from unwind_analysis.contracts.nodes import Action, Entity, Fault, Member, Operation
from unwind_analysis.saved.reading import Pointer
from unwind_model import spec

ACTIONS: tuple[Action, ...] = get_args(Action)


def heading_of(
    identity: str, name: str, data: Mapping[str, Any], pointer: Pointer, reader: Reader
) -> Operation:
    faults, entity = reader.faults, _entity(data, pointer, reader)
    inputs = reader.types.members(data.get("input"), (*pointer, "input"), entity, faults)
    outputs = reader.types.members(data.get("output"), (*pointer, "output"), entity, faults)
    action = _stated_action(data, pointer, faults)
    if entity is None:
        return Operation(identity, name, pointer, "action", None, inputs=inputs, outputs=outputs, data=data)
    is_many = "where" in data or action_of(name, entity, inputs, has_where=False) == "batch"
    deletes = action == "delete"
    action = (
        "batch"
        if deletes and is_many
        else action or action_of(name, entity, inputs, has_where="where" in data)
    )
    deletes = deletes or action == "delete" or (action == "batch" and is_deleting(name))
    if action == "patch" and "action" not in data and _is_whole(entity, inputs):
        action = "replace"
    by = None if action in ("create", "list", "batch") else _address(name, data, action, entity, inputs)
    if by and by != entity.key and not (by in entity.fields and entity.fields[by].declared.unique):
        message = f"`{by}` names no one row, as it is no unique field of {entity.name}"
        faults.append(Fault("invalid-contract", message, (*pointer, "by" if "by" in data else "name")))
    if action == "list":
        declared = spec.EntityField(name=RESULT, type=f"ref({entity.name})[]")
        outputs = {RESULT: Member(RESULT, set_of(entity.row_type), pointer, declared)} | outputs
    inputs = {key: one for key, one in inputs.items() if key != by}
    has_row = action not in ("list", "batch")
    return Operation(
        identity,
        name,
        pointer,
        action,
        entity,
        has_row,
        by,
        deletes=deletes,
        inputs=inputs,
        outputs=outputs,
        data=data,
    )


def _entity(data: Mapping[str, Any], pointer: Pointer, reader: Reader) -> Entity | None:
    if (word := data.get("entity")) is None:
        return None
    if (entity := reader.types.entity(str(word))) is None:
        message = f"there is no entity `{word}`{suggestion(str(word), reader.types.entities)}"
        reader.faults.append(Fault("undefined-name", message, (*pointer, "entity")))
    return entity


def _stated_action(data: Mapping[str, Any], pointer: Pointer, faults: list[Fault]) -> Action | None:
    word = data.get("action")
    action = next((one for one in ACTIONS if one == {"update": "patch"}.get(str(word), word)), None)
    if word is not None and action is None:
        faults.append(
            Fault("invalid-contract", f"an action is one of {', '.join(ACTIONS)}", (*pointer, "action"))
        )
    elif action not in (None, "action") and "entity" not in data:
        faults.append(Fault("invalid-contract", f"a {action} needs an `entity`", (*pointer, "action")))
    return action


def _is_whole(entity: Entity, inputs: Mapping[str, Member]) -> bool:
    """An update that must be given every field that a caller can set is a replacement."""
    own = [one for one in entity.fields.values() if one.name != entity.key and not one.declared.generated]
    return all(one.name in inputs and inputs[one.name].type == one.type for one in own)


def _address(
    name: str, data: Mapping[str, Any], action: Action, entity: Entity, inputs: Mapping[str, Member]
) -> str:
    """An input that is a unique field finds the row, unless the operation could be setting it."""
    if by := data.get("by") or named_field(name, entity):
        return str(by)
    promised = set(words_of(re.sub(r"old\([^()]*\)", "", str(data.get("ensures") or ""))))
    unique = [
        one
        for one in inputs
        if one in entity.fields and entity.fields[one].declared.unique and not promised >= set(words_of(one))
    ]
    is_found_by_it = entity.key not in inputs and len(unique) == 1 and action not in ("replace", "patch")
    return unique[0] if is_found_by_it else entity.key
