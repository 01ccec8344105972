"""A checked expression. It has no positions and no predicates, so equal ones mean the same."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Literal

from unwind_analysis.contracts.kinds import BOOL, Type, set_of

Scalar = bool | int | Fraction | str
Value = Scalar | frozenset[Scalar] | None
# An entity's name and a field's.
Column = tuple[str, str]

Operator = Literal[
    # `name` is a variable's, a field's or an entity's.
    "constant", "variable", "field", "rows", "old",
    # From left to right, and only as far as needed. `if` has the test first.
    "not", "and", "or", "if", "coalesce",
    "==", "<", "<=", "in",
    "+", "-", "*", "/", "//", "%", "abs", "min", "max", "len",
    "concat", "startswith", "endswith", "contains",
    "set", "union", "intersection", "difference", "subset",
    # `name` takes each member of the first operand that passes the second, and the third is folded.
    "all", "any", "sum", "collect",
    # Its operand, which is undefined unless it is a value of `type`.
    "fit",
    # These two are never undefined.
    "defined", "holds",
]  # fmt: skip

FOLDS = ("all", "any", "sum", "collect")
SELF, NOW, RESULT = "self", "now", "result"
INPUT, OUTPUT = "input.", "output."


@dataclass(frozen=True)
class Expression:
    operator: Operator
    type: Type
    operands: tuple["Expression", ...] = ()
    name: str = ""
    value: Scalar | None = None

    def walk(self, *, into_old: bool = True) -> Iterator["Expression"]:
        yield self
        for one in self.operands if into_old or self.operator != "old" else ():
            yield from one.walk(into_old=into_old)

    @property
    def column(self) -> Column:
        """What a `field` reads."""
        return str(self.operands[0].type.entity), self.name

    def columns(self, *, into_old: bool = True) -> set[Column]:
        return {one.column for one in self.walk(into_old=into_old) if one.operator == "field"}

    def entities(self) -> set[str]:
        """Those whose rows or fields it reads."""
        return {one.name for one in self.walk() if one.operator == "rows"} | {
            one for one, _ in self.columns()
        }

    def variables(self) -> set[str]:
        return {one.name for one in self.walk() if one.operator == "variable"}

    def uses(self, operator: Operator) -> bool:
        return any(one.operator == operator for one in self.walk())


def constant(value: Scalar | None, kind: Type) -> Expression:
    return Expression("constant", kind, value=value)


TRUE, FALSE = constant(True, BOOL), constant(False, BOOL)


def variable(name: str, kind: Type) -> Expression:
    return Expression("variable", kind, name=name)


def rows(row: Type) -> Expression:
    return Expression("rows", set_of(row), name=str(row.entity))


def old(inner: Expression) -> Expression:
    return Expression("old", inner.type, (inner,))


def test(operator: Operator, *operands: Expression) -> Expression:
    return Expression(operator, BOOL, operands)


def negation(inner: Expression) -> Expression:
    return test("not", inner)


def failure(inner: Expression) -> Expression:
    """True if it is false or undefined."""
    return negation(test("holds", inner))


def conjunction(parts: Iterable[Expression]) -> Expression:
    listed = tuple(parts)
    return test("and", *listed) if listed[1:] else next(iter(listed), TRUE)


def disjunction(parts: Iterable[Expression]) -> Expression:
    listed = tuple(parts)
    return test("or", *listed) if listed[1:] else next(iter(listed), FALSE)


def conjuncts(whole: Expression) -> list[Expression]:
    if whole.operator != "and":
        return [whole]
    return reduce(list.__add__, map(conjuncts, whole.operands))


def for_all(name: str, source: Expression, body: Expression, condition: Expression = TRUE) -> Expression:
    return Expression("all", BOOL, (source, condition, body), name)
