"""Turn `ensures` into writes, which say what changes. The clauses are still checked afterwards.

`field == value` assigns, also under `all`, `implies` and `if`. Any other clause lets the fields that it is
about take whatever values it allows, unless another clause assigns them. The rest stay as they are.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.contracts.expressions import (
    FALSE,
    FOLDS,
    OUTPUT,
    TRUE,
    Column,
    Expression,
    conjunction,
    conjuncts,
    disjunction,
    negation,
    rows,
    variable,
)
from unwind_analysis.contracts.freeing import moved_in, subjects_of
from unwind_analysis.contracts.kinds import set_of
from unwind_analysis.contracts.nodes import Clause, Fault, Write


class Effects(NamedTuple):
    """`freed` have no values."""

    assigned: list[Write]
    freed: list[Write]
    results: dict[str, Expression]


class _Guard(NamedTuple):
    """What stands around a part of a clause."""

    conditions: tuple[Expression, ...] = ()
    fold: Expression | None = None

    def given(self, condition: Expression) -> "_Guard":
        return self if condition == TRUE else self._replace(conditions=(*self.conditions, condition))


def effects_of(
    ensures: Sequence[Clause], faults: list[Fault], results: Mapping[str, Expression] | None = None
) -> Effects:
    """`results` are the outputs that the operation has by itself."""
    stated = [(one, one.expression) for one in ensures if one.expression]
    # An output that is known beforehand stands for its value, so a field can be assigned from it.
    known: dict[str, Expression] = {}
    parts = (part for _, whole in stated for part in conjuncts(whole))
    taken = [one for one in parts if not _reads_after(one) and _take_result(one, known)]
    found = Effects([], [], {**(results or {}), **known})
    for clause, whole in stated:
        rest = conjunction(_with_outputs(one, known) for one in conjuncts(whole) if one not in taken)
        for part, guard in _parts(rest, _Guard()):
            if write := _assignment(part, guard, clause, faults):
                found.assigned.append(write)
                continue
            if guard == _Guard():
                _take_result(part, found.results)
            found.freed.extend(_freed(part, guard, clause))
    freed = (one for one in found.freed if not any(_settles(own, one) for own in found.assigned))
    return found._replace(freed=list({one[:4]: one for one in freed}.values()))


def in_order(writes: Sequence[Write]) -> list[Write] | None:
    """Each comes after those whose columns it reads. There is no such order if they read each other's."""
    left, ordered = list(writes), []
    while left:
        ready = next((one for one in left if not any(_waits(one, other) for other in left)), None)
        if ready is None:
            return None
        left.remove(ready)
        ordered.append(ready)
    return ordered


def fitted(value: Expression, place: Expression) -> Expression:
    """A value that may be None, or no value of an enum, is checked where it is stored."""
    given, wanted = value.type.item or value.type, place.type.item or place.type
    is_listed = {*(given.values or [value.value])} <= {*wanted.values} if wanted.values else True
    is_safe = (is_listed or value.type.kind == "none") and (
        place.type.is_optional or not value.type.is_optional
    )
    return value if is_safe else Expression("fit", place.type, (value,))


def _parts(whole: Expression, guard: _Guard) -> Iterator[tuple[Expression, _Guard]]:
    for part in conjuncts(whole):
        first, *rest = part.operands or (TRUE,)
        if part.operator == "all" and guard == _Guard():
            yield from _parts(rest[1], _Guard(fold=part).given(rest[0]))
        elif part.operator == "or" and first.operator == "not":
            yield from _parts(disjunction(rest), guard.given(first.operands[0]))
        elif part.operator == "or" and _is_settled(first):
            yield from _parts(disjunction(rest), guard.given(negation(first)))
        elif part.operator == "if":
            yield from _parts(rest[0], guard.given(first))
            yield from _parts(rest[1], guard.given(negation(first)))
        else:
            yield part, guard


def _settles(assigned: Write, freed: Write) -> bool:
    """Two branches of an `if` each have their say."""
    if freed.source:
        return freed.place.column == assigned.place.column
    is_apart = freed.condition and assigned.condition and freed.condition != assigned.condition
    return freed.place == assigned.place and not is_apart


def _reads_after(part: Expression) -> bool:
    return any(one.operator in ("field", "rows") for one in part.walk(into_old=False))


def _with_outputs(part: Expression, known: Mapping[str, Expression]) -> Expression:
    if part.name.startswith(OUTPUT) and (value := known.get(part.name.removeprefix(OUTPUT))):
        return _with_outputs(value, known)
    return (
        replace(part, operands=tuple(_with_outputs(one, known) for one in part.operands)) if known else part
    )


def _is_settled(part: Expression) -> bool:
    """Whether it is about the inputs and the state before alone."""
    return not part.columns(into_old=False) and not _outputs(part)


def _outputs(part: Expression) -> set[str]:
    return {one for one in part.variables() if one.startswith(OUTPUT)}


def _sides(part: Expression) -> list[tuple[Expression, Expression]]:
    if part.operator == "==":
        left, right = part.operands
        return [(left, right), (right, left)]
    return [(part.operands[0], FALSE) if part.operator == "not" else (part, TRUE)]


def _assignment(part: Expression, guard: _Guard, clause: Clause, faults: list[Fault]) -> Write | None:
    fold = guard.fold
    if any(map(_outputs, (part, *guard.conditions, *(fold.operands[:1] if fold else ())))):
        return None
    for place, value in _sides(part):
        if place.operator != "field" or place in value.walk(into_old=False):
            continue
        if fold and place.operands[0].name != fold.name:
            continue
        if ((place.type.item or place.type).kind, (value.type.item or value.type).kind) == ("int", "number"):
            message = f"`{place.name}` is whole, and its value may have a fraction; `//` rounds down"
            faults.append(Fault("contract-type-mismatch", message, clause.pointer))
            return None
        condition = conjunction(guard.conditions) if guard.conditions else None
        return Write(place, fitted(value, place), fold and fold.operands[0], condition, clause)
    return None


def _take_result(part: Expression, results: dict[str, Expression]) -> bool:
    for place, value in _sides(part):
        name = place.name.removeprefix(OUTPUT)
        is_output = place.operator == "variable" and name != place.name and name not in results
        is_narrower = (place.type.kind, value.type.kind) == ("int", "number")
        if is_output and not is_narrower and _outputs(value) <= {OUTPUT + one for one in results}:
            results[name] = fitted(value, place)
            return True
    return False


def _freed(part: Expression, guard: _Guard, clause: Clause) -> Iterator[Write]:
    """What is only compared with an output is read, and not changed."""
    inner, fold = {one.name for one in part.walk() if one.operator in FOLDS}, guard.fold
    for place in moved_in(part) if _outputs(part) else subjects_of(part, clause):
        row, each = place.operands[0], variable("row#", place.operands[0].type.required)
        if row.variables() & inner or _outputs(row) or (fold and _outputs(fold.operands[0])):
            yield Write(replace(place, operands=(each,)), None, rows(each.type), None, clause)
        elif fold is None or fold.name not in row.variables():
            yield Write(place, None, None, None if fold else _condition(guard), clause)
        elif row.name == fold.name:
            yield Write(place, None, fold.operands[0], _condition(guard), clause)
        else:
            parts = fold.operands[0], _condition(guard) or TRUE, row
            referred = Expression("collect", set_of(each.type), parts, fold.name)
            yield Write(replace(place, operands=(each,)), None, referred, None, clause)


def _condition(guard: _Guard) -> Expression | None:
    return (
        conjunction(guard.conditions)
        if guard.conditions and not any(map(_outputs, guard.conditions))
        else None
    )


def _waits(write: Write, other: Write) -> bool:
    return other.place.column != write.place.column and other.place.column in _reads(write)


def _reads(write: Write) -> set[Column]:
    parts = [write.place.operands[0], *write.parts[1:]]
    return {column for one in parts for column in one.columns(into_old=False)}
