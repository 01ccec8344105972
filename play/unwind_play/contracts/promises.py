"""Find the `ensures` that the writes do not make true by themselves, and that are checked after them."""

from unwind_analysis.contracts.expressions import INPUT, OUTPUT, Expression, conjuncts, test
from unwind_analysis.contracts.nodes import Clause, Operation, Write
from unwind_play.contracts.ages import aged, reads_in
from unwind_play.contracts.facts import Facts


def is_kept(clause: Clause, operation: Operation, facts: Facts) -> bool:
    assert clause.expression
    own = [one for one in operation.writes if one.clause is clause]
    parts = [one for one in conjuncts(clause.expression) if not _is_given(one, operation)]
    return sum(map(_count, parts)) == len(own) and all(_stays(one, operation, facts) for one in own)


def _is_given(part: Expression, operation: Operation) -> bool:
    """Whether it says what an output is, or a new row's key."""
    for place, value in (part.operands, part.operands[::-1]) if part.operator == "==" else ():
        is_output = place.operator == "variable" and place.name.startswith(OUTPUT)
        result = operation.results.get(place.name.removeprefix(OUTPUT)) if is_output else None
        if result and value in (result, *result.operands[: result.operator == "fit"]):
            return True
        is_key = operation.entity and place == operation.entity.row and operation.key
        if is_key and operation.key == Expression("old", value.type, (value,)):
            return all(one.startswith(INPUT) for one in value.variables()) and not value.entities()
    return False


def _count(part: Expression) -> int:
    """Return how many writes it makes, if all of it is assignments."""
    inner = {
        "and": part.operands,
        "if": part.operands[1:],
        "or": part.operands[-1:],
        "all": part.operands[2:],
    }
    return sum(map(_count, inner[part.operator])) if part.operator in inner else 1


def _stays(write: Write, operation: Operation, facts: Facts) -> bool:
    """Whether nothing after it changes its field, or what it was worked out from."""
    position = next(at for at, one in enumerate(operation.writes) if one is write)
    row, later = aged(write.place.operands[0], operation), operation.writes[position + 1 :]
    for other in (one for one in later if one.place.column == write.place.column):
        is_same = facts.simple(test("==", row, aged(other.place.operands[0], operation)))
        if write.source or other.source or is_same.value is not False:
            return False
    parts = [row, *(aged(one, operation) for one in write.parts[1:])]
    read = [one for part in parts for one, is_old in reads_in(part) if not is_old]
    changed = {one.place.column for one in (write, *later)}
    entities = {write.place.column[0], *(one.column[0] if one.operands else one.name for one in read)}
    return entities.isdisjoint(operation.removals) and all(
        one.column not in changed for one in read if one.operands
    )
