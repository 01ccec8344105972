"""Say of each read whether it is of the state before. After `aged`, an `old` holds one read and no more."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from unwind_analysis.contracts.evaluating import Evaluator
from unwind_analysis.contracts.expressions import FOLDS, Expression, constant, old, test
from unwind_analysis.contracts.kinds import set_of
from unwind_analysis.contracts.nodes import Operation

_READS = ("field", "rows")
_SUMS = ("+", "-", "*")
_MOST_SPELLED_OUT = 4


def aged(whole: Expression, operation: Operation | None = None) -> Expression:
    """What the operation does not change is read from before. With none, everything is."""
    if whole.operator == "old":
        return aged(whole.operands[0])
    own = replace(whole, operands=tuple(aged(one, operation) for one in whole.operands))
    if own.operator == "or" and len(own.operands) > _MOST_SPELLED_OUT and (among := _among(own.operands)):
        return among
    if own.operator in _SUMS and all(one.value is not None for one in own.operands):
        return constant(Evaluator({}).value(own), own.type) if _is_small(own) else own
    return old(own) if own.operator in _READS and not (operation and _changes(operation, own)) else own


def unaged(read: Expression) -> tuple[Expression, bool]:
    """Return the read itself, and whether it is of the state before."""
    return (read.operands[0], True) if read.operator == "old" else (read, False)


def reads_in(whole: Expression) -> Iterator[tuple[Expression, bool]]:
    own, is_old = unaged(whole)
    if own.operator in _READS:
        yield own, is_old
    for one in own.operands:
        yield from reads_in(one)


def free_names(whole: Expression) -> set[str]:
    if whole.operator == "variable":
        return {whole.name}
    found = [free_names(one) for one in whole.operands]
    if whole.operator in FOLDS:
        return found[0] | ((found[1] | found[2]) - {whole.name})
    return set().union(*found)


def renamed(whole: Expression, name: str, other: str) -> Expression:
    if whole.operator == "variable":
        return replace(whole, name=other) if whole.name == name else whole
    reach = 1 if whole.operator in FOLDS and whole.name == name else len(whole.operands)
    inner = (renamed(one, name, other) for one in whole.operands[:reach])
    return replace(whole, operands=(*inner, *whole.operands[reach:]))


def with_values(whole: Expression, values: Mapping[Expression, Expression]) -> Expression:
    """Put the values in for the fields that are to have them."""
    own, is_old = unaged(whole)
    own = replace(own, operands=tuple(with_values(one, values) for one in own.operands))
    return old(own) if is_old else values.get(own, own)


def _among(options: Sequence[Expression]) -> Expression | None:
    """`x in (a, b)` is read as `x == a or x == b`, and a long one is better as it was written."""
    if any(one.operator != "==" or one.operands[0] != options[0].operands[0] for one in options):
        return None
    subject, members = options[0].operands[0], tuple(dict.fromkeys(one.operands[1] for one in options))
    if subject.type.kind == "number" or any(
        one.value is None or one.type.kind != subject.type.kind for one in members
    ):
        return None
    return test("in", subject, Expression("set", set_of(subject.type), members))


def _is_small(sum_: Expression) -> bool:
    """Whether to work it out now. A fraction might get more digits than a literal keeps."""
    return sum_.type.kind == "int" or (sum_.operator == "-" and sum_.operands[0].value == 0)


def _changes(operation: Operation, read: Expression) -> bool:
    entity = read.name if read.operator == "rows" else read.column[0]
    is_made = operation.action == "create" and operation.entity and operation.entity.name == entity
    is_written = read.operator == "field" and any(one.place.column == read.column for one in operation.writes)
    return bool(is_made or is_written or entity in operation.removals)
