"""Which fields a part of an `ensures` is about, if it assigns none. The others it only reads."""

from collections import Counter
from collections.abc import Iterator

from unwind_analysis.contracts.expressions import Expression
from unwind_analysis.contracts.nodes import Clause

_COMPARISONS = ("==", "<", "<=", "subset")


def subjects_of(part: Expression, clause: Clause) -> list[Expression]:
    """`balance <= limit` must not be kept by raising the limit."""
    compared = part.operands[0] if part.operator == "not" else part
    if compared.operator not in _COMPARISONS:
        return list(_places(part))
    if moved := moved_in(part):
        return moved
    sides = [list(_places(one)) for one in compared.operands]
    # The middle of a chain is mentioned twice, and so comes first.
    named = [one.name for one, _ in Counter(clause.mentions).most_common() if one.kind == "field"]
    for name in named:
        if own := [side for side in sides if any(".".join(one.column) == name for one in side)]:
            return [one for side in own for one in side]
    return list(_places(part))


def moved_in(part: Expression) -> list[Expression]:
    """Those that it reads both before and after."""
    former = {own for one in part.walk() if one.operator == "old" for own in one.walk()}
    return [one for one in _places(part) if one in former]


def _places(part: Expression) -> Iterator[Expression]:
    """Not a reference that is only followed."""
    if part.operator == "field":
        yield part
    elif part.operator != "old":
        for one in part.operands:
            yield from _places(one)
