"""Keys under which a rule would be passed over, while all the others are proved."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from unwind_analysis.contracts.expressions import INPUT
from unwind_analysis.contracts.nodes import Entity, Fault, Member, Operation
from unwind_analysis.contracts.presence import RULE_KEYS
from unwind_analysis.saved.reading import Pointer

_CLAUSES = ("requires", "ensures")
_SYNONYMS = {
    **dict.fromkeys(("pre", "precondition", "preconditions", "guard", "guards"), "requires"),
    **dict.fromkeys(("post", "postcondition", "postconditions"), "ensures"),
}
_BOUNDS = ("min", "max", "minimum", "maximum", "minLength", "check")
_ALIKE = 0.8


def slips_in_operation(data: Mapping[str, Any], pointer: Pointer) -> Iterator[Fault]:
    yield from _misspelt(data, pointer, (*_CLAUSES, "input", "output", "where"))
    yield from _misplaced(data, pointer, RULE_KEYS, "put it on an entity, or at the top of the Spec")


def slips_in_inputs(operation: Operation) -> Iterator[Fault]:
    """One that no clause uses, and that would be stored if it were spelt as a field is."""
    if operation.entity is None or any(one.expression is None for one in operation.clauses):
        return
    stated = [one.expression for one in operation.ensures if one.expression]
    used = {name for one in stated for name in one.variables()}
    promised = {name for one in stated for _, name in one.columns()}
    fields = {
        _letters(one): one for one in operation.entity.fields.keys() - operation.inputs.keys() - promised
    }
    for one in operation.inputs.values() if operation.action in ("create", "replace", "patch") else ():
        is_placed = INPUT + one.name in used or one.name in operation.entity.fields
        for meant in () if is_placed else difflib.get_close_matches(_letters(one.name), fields, 1, _ALIKE):
            message = (
                f"`{operation.name}` does not store its input `{one.name}`; did you mean `{fields[meant]}`?"
            )
            yield Fault("empty-operation", message, one.pointer)


def slips_in_holder(data: Mapping[str, Any], pointer: Pointer) -> Iterator[Fault]:
    """Of an entity, or of the Spec itself."""
    yield from _misspelt(data, pointer, RULE_KEYS)
    yield from _misplaced(data, pointer, _CLAUSES, "put it on an operation")


def slips_in_parts(entity: Entity) -> Iterator[Fault]:
    for member in entity.fields.values():
        yield from slips_in_member(member, "the entity's `invariants`")
    for position, lifecycle in enumerate(entity.declared.lifecycles):
        for at, one in enumerate(lifecycle.transitions):
            pointer = (*entity.pointer, "lifecycles", position, "transitions", at)
            advice = "put it on an operation that is named as the transition's `action`"
            yield from _misplaced(one.model_extra or {}, pointer, (*_CLAUSES, *_SYNONYMS), advice)


def slips_in_member(member: Member, home: str) -> Iterator[Fault]:
    keys = (*RULE_KEYS, "invariant", *_CLAUSES, *_BOUNDS)
    return _misplaced(member.declared.model_extra or {}, member.pointer, keys, f"write a clause in {home}")


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def _misspelt(data: Mapping[str, Any], pointer: Pointer, known: tuple[str, ...]) -> Iterator[Fault]:
    for key in (one for one in data if one not in known):
        word = _SYNONYMS.get(str(key).lower(), str(key).lower())
        # `variants` is no slip for `invariants`.
        for meant in difflib.get_close_matches(word, [one for one in known if one[0] == word[:1]], 1, _ALIKE):
            yield Fault("invalid-contract", f"`{key}` is not read; write `{meant}`", (*pointer, key))


def _misplaced(
    data: Mapping[str, Any], pointer: Pointer, keys: Iterable[str], advice: str
) -> Iterator[Fault]:
    for key in (one for one in keys if one in data):
        yield Fault("invalid-contract", f"`{key}` is not read here; {advice}", (*pointer, key))
