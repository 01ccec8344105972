"""The plain evaluator: what an expression means. It is Python's meaning, with exact fractions for floats."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from unwind_analysis.contracts.expressions import FOLDS, Expression, Scalar, Value
from unwind_analysis.contracts.kinds import Type

Row = dict[str, Value]
# The rows of each entity, by their keys.
State = Mapping[str, Mapping[Scalar, Row]]

# None is an operand of none of these.
_STRICT: dict[str, Callable[..., Any]] = {
    "not": operator.not_, "<": operator.lt, "<=": operator.le, "+": operator.add, "-": operator.sub,
    "*": operator.mul, "/": lambda left, right: Fraction(left) / right, "//": operator.floordiv,
    "%": operator.mod, "abs": abs, "min": min, "max": max, "len": len, "concat": operator.add,
    "startswith": str.startswith, "endswith": str.endswith, "contains": operator.contains,
    "set": lambda *members: frozenset(members), "union": operator.or_, "intersection": operator.and_,
    "difference": operator.sub, "subset": operator.le,
}  # fmt: skip


class UndefinedError(Exception):
    """The message completes "it"."""


@dataclass(frozen=True)
class Evaluator:
    """`old` reads the state `before`."""

    state: State
    variables: Mapping[str, Value] = field(default_factory=dict)
    before: State | None = None

    def holds(self, expression: Expression) -> bool:
        return self.why_undefined(expression) is None and self.value(expression) is True

    def why_undefined(self, expression: Expression) -> str | None:
        try:
            self.value(expression)
        except UndefinedError as error:
            return str(error)
        return None

    def binding(self, name: str, value: Value) -> "Evaluator":
        return replace(self, variables={**self.variables, name: value})

    def value(self, expression: Expression) -> Any:
        """It raises UndefinedError."""
        parts = expression.operands
        match expression.operator:
            case "constant":
                return expression.value
            case "variable":
                return self.variables[expression.name]
            case "rows":
                return frozenset(self.state[expression.name])
            case "field":
                row = self.state[expression.column[0]].get(self.required(parts[0]))
                if row is None or expression.name not in row:
                    raise UndefinedError("reads a row that is not there")
                return row[expression.name]
            case "old":
                return replace(self, state=self.state if self.before is None else self.before).value(parts[0])
            case "and" | "or" as word:
                return (all if word == "and" else any)(map(self.required, parts))
            case "if":
                return self.value(parts[1 if self.required(parts[0]) else 2])
            case "coalesce":
                return self.value(parts[1]) if (first := self.value(parts[0])) is None else first
            case "==":
                return self.value(parts[0]) == self.value(parts[1])
            case "in":
                return self.value(parts[0]) in self.required(parts[1])
            case "fit":
                return _fitted(self.value(parts[0]), expression.type)
            case "defined":
                return self.why_undefined(parts[0]) is None
            case "holds":
                return self.holds(parts[0])
            case word if word in FOLDS:
                return self._fold(expression)
        try:
            return _STRICT[expression.operator](*map(self.required, parts))
        except ZeroDivisionError as error:
            raise UndefinedError("divides by zero") from error

    def required(self, expression: Expression) -> Any:
        if (found := self.value(expression)) is None:
            raise UndefinedError("uses None")
        return found

    def _fold(self, fold: Expression) -> Any:
        """Rows have no order, so one that settles `all` or `any` does so even if another is undefined."""
        outcomes = list(self._outcomes(fold))
        if fold.operator in ("all", "any") and (fold.operator == "any") in outcomes:
            return fold.operator == "any"
        if error := next((one for one in outcomes if isinstance(one, UndefinedError)), None):
            raise error
        folding: dict[str, Callable[..., Any]] = {"all": all, "any": any, "sum": sum, "collect": frozenset}
        return folding[fold.operator](outcomes)

    def _outcomes(self, fold: Expression) -> Iterator[Any]:
        source, condition, body = fold.operands
        for member in sorted(self.required(source)):
            inner = self.binding(fold.name, member)
            try:
                if inner.required(condition):
                    yield inner.required(body)
            except UndefinedError as error:
                yield error


def _fitted(value: Any, kind: Type) -> Any:
    if value is None and not kind.is_optional:
        raise UndefinedError("gives None to what must have a value")
    allowed = (kind.item or kind).values
    for one in value if isinstance(value, frozenset) else [value]:
        if allowed and one is not None and one not in allowed:
            raise UndefinedError(f"gives an enum the value {one!r}, which it does not have")
    return value
