"""Watch the evaluator: what each comparison was given, and how near it came."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from unwind_analysis.contracts.evaluating import Evaluator, UndefinedError
from unwind_analysis.contracts.expressions import Expression
from unwind_analysis.contracts.kinds import Type

AFFIXES = ("startswith", "endswith", "contains")
COMPARISONS = ("==", "<", "<=", "in", "subset", *AFFIXES)

# A time is in seconds from now, and a minute is more than a request takes.
_STEPS: dict[str, int | Fraction] = {"int": 1, "date": 1, "number": Fraction(1, 100), "time": 60}


class Comparison(NamedTuple):
    expression: Expression
    left: Any
    right: Any

    @property
    def kind(self) -> Type:
        kinds = [one.type for one in self.expression.operands if one.type.kind != "none"]
        return max(kinds or [self.expression.type], key=lambda one: (bool(one.values), one.kind == "number"))

    @property
    def gap(self) -> Any:
        """How far apart they are, if they are quantities."""
        if self.expression.operator == "in" or None in (self.left, self.right) or not step_of(self.kind):
            return None
        return self.left - self.right


@dataclass
class Trace:
    """Two evaluations with the same `outcomes` test the same thing."""

    comparisons: list[Comparison] = field(default_factory=list)
    outcomes: set[Hashable] = field(default_factory=set)
    values: dict[int, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tracer(Evaluator):
    """It also evaluates the operands that `and` and `or` have no need of."""

    trace: Trace = field(default_factory=Trace)

    def holds(self, expression: Expression) -> bool:
        return self.outcome(expression) is True

    def outcome(self, expression: Expression) -> Any:
        """None stands for undefined too."""
        try:
            return self.value(expression)
        except UndefinedError:
            return None

    def value(self, expression: Expression) -> Any:
        is_joined = expression.operator in ("and", "or")
        found = self._joined(expression) if is_joined else super().value(expression)
        self.trace.values[id(expression)] = found
        if expression.operator in COMPARISONS:
            made = Comparison(expression, *(self.trace.values[id(one)] for one in expression.operands))
            self.trace.comparisons.append(made)
            self.trace.outcomes.add((id(expression), found, _nearness(made)))
        return found

    def _joined(self, expression: Expression) -> bool:
        outcomes, usual = tuple(map(self.outcome, expression.operands)), expression.operator == "and"
        self.trace.outcomes.add((id(expression), outcomes))
        settling = next((one for one in outcomes if one is not usual), usual)
        if settling is None:
            raise UndefinedError("has an undefined part")
        return bool(settling)


def step_of(kind: Type) -> int | Fraction:
    """The least change that is tried. It is 0 for what is no quantity."""
    return 0 if kind.entity or kind.values else _STEPS.get(kind.kind, 0)


def _nearness(made: Comparison) -> Hashable:
    left, right, operator = made.left, made.right, made.expression.operator
    if (gap := made.gap) is not None:
        return gap > 0, gap < 0, abs(gap) <= step_of(made.kind)
    if operator in AFFIXES:
        return right in left, right.lower() in left.lower(), right[:-1] in left
    if made.kind.values:
        return left, right
    return left is None, right is None, min(len(left), 2) if isinstance(left, frozenset) else None
