"""Operators and their parentheses, and what TypeScript makes of a value's type."""

from typing import NamedTuple

from unwind_play import programs as p
from unwind_play.design.nodes import Column

CHOICE, COALESCE, OR, AND, EQUALITY, ORDER, SUM, PRODUCT, UNARY, ATOM = range(10)
OPERATORS = {
    "==": ("===", EQUALITY),
    "!=": ("!==", EQUALITY),
    "and": ("&&", AND),
    "or": ("||", OR),
    "coalesce": ("??", COALESCE),
    **{one: (one, ORDER) for one in ("<", "<=", ">", ">=")},
    **{one: (one, SUM) for one in "+-"},
    **{one: (one, PRODUCT) for one in "*/%"},
}


class Term(NamedTuple):
    """`level` is how tightly its outermost `operator` binds."""

    text: str
    level: int = ATOM
    operator: str = ""

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    def as_arm(self) -> str:
        return self.text if self.operator in ("await", "?") else self.within(OR)


def operand(side: Term, operator: str, level: int, *, is_right: bool = False) -> str:
    """Prettier adds parentheses for the reader where operators are mixed."""
    is_mixed = side.operator not in ("", operator) and (
        (side.level <= AND and level <= AND)
        or side.level == level == PRODUCT
        or (side.operator == "%" and level == SUM)
    )
    is_chained = side.level == level and (level == EQUALITY or operator == "%")
    return f"({side.text})" if is_mixed or is_chained else side.within(level + (is_right and level > AND))


def is_object(value: p.Expression) -> bool:
    """Whether `===` would compare it by identity."""
    if isinstance(value, p.Cell):
        return value.column.is_list or value.column.type in ("datetime", "json", "binary")
    if isinstance(value, p.Convert):
        return not value.is_to_wire and value.type in ("datetime", "json", "binary")
    return isinstance(value, p.Record | p.Items) or (
        isinstance(value, p.Constant) and isinstance(value.value, dict | list)
    )


def is_wider(value: p.Expression, column: Column) -> bool:
    """Whether the column is an enum's, whose type is narrower than the value's."""
    if column.type != "enum" or column.is_list or not all(isinstance(one, str) for one in column.values):
        return False
    own = value.column.values if isinstance(value, p.Cell) else ()
    own = value.property.shape.values if isinstance(value, p.Input) else own
    own = (value.value,) if isinstance(value, p.Constant) else own
    return not own or any(one is not None and one not in column.values for one in own)
