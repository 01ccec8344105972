"""Which types each operator and function takes, and what it then means."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.contracts.expressions import Expression, Operator, constant, negation, test
from unwind_analysis.contracts.kinds import BOOL, INT, NUMBER, STRING, TIME, Type, joined, set_of

_SET_OPERATORS: dict[str, Operator] = {"|": "union", "&": "intersection", "-": "difference"}
_ARITHMETIC: dict[str, Operator] = {"+": "+", "-": "-", "*": "*", "/": "/", "//": "//", "%": "%"}
_ORDERED = ("int", "number", "string", "time", "date")
_DAY = 24 * 60 * 60


class MismatchError(Exception):
    """The message says which types do not fit."""


def binary(symbol: str, left: Expression, right: Expression) -> Expression:
    kinds, pair = (left.type.kind, right.type.kind), (left, right)
    if kinds == ("set", "set") and symbol in _SET_OPERATORS:
        return Expression(_SET_OPERATORS[symbol], common(pair).required, pair)
    if kinds == ("string", "string") and symbol == "+":
        return Expression("concat", STRING, pair)
    if kinds == ("time", "time") and symbol == "-":
        return Expression("-", NUMBER, pair)
    if kinds[0] == "time" and right.type.is_numeric and symbol in "+-":
        return Expression(_ARITHMETIC[symbol], TIME, pair)
    if symbol in _ARITHMETIC and left.type.is_numeric and right.type.is_numeric:
        is_whole = symbol == "//" or (symbol != "/" and kinds == ("int", "int"))
        return Expression(_ARITHMETIC[symbol], INT if is_whole else NUMBER, pair)
    raise MismatchError(f"`{symbol}` does not take {left.type} and {right.type}")


def comparison(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol in ("!=", "not in"):
        return negation(comparison({"!=": "==", "not in": "in"}[symbol], left, right))
    if symbol == "in":
        return _membership(left, right)
    kind = common((left, right)).kind
    if symbol == "==":
        _check_values(left, right.type)
        _check_values(right, left.type)
        return test("==", left, right)
    low, high = (left, right) if symbol[0] == "<" else (right, left)
    if "none" in (left.type.kind, right.type.kind) or kind not in (*_ORDERED, "set"):
        raise MismatchError(f"{left.type} and {right.type} have no order")
    if kind == "set":
        inside = test("subset", low, high)
        return inside if symbol[1:] else test("and", inside, negation(test("==", low, high)))
    if kind == "string" and (left.type.values or right.type.values):
        raise MismatchError("an enum's values have no order; use `in`")
    return test("<=" if symbol[1:] else "<", low, high)


def set_from(members: Sequence[Expression]) -> Expression:
    item = common(members) if members else None
    if item and item.kind in ("set", "none"):
        raise MismatchError(f"a set cannot hold {item}")
    return Expression("set", set_of(item), tuple(members))


def common(parts: Sequence[Expression]) -> Type:
    found = parts[0].type
    for one in parts[1:]:
        if (both := joined(found, one.type)) is None:
            raise MismatchError(f"{found} and {one.type} do not go together")
        found = both
    return found


def condition(part: Expression) -> Expression:
    if part.type.kind != "bool":
        advice = "; compare it with something, such as `is not None`" * part.type.is_optional
        raise MismatchError(f"this is {part.type}, and should be true or false{advice}")
    return part


def _membership(member: Expression, whole: Expression) -> Expression:
    if member.type.kind == whole.type.kind == "string":
        return test("contains", whole, member)
    if (
        whole.type.kind != "set"
        or member.type.kind == "set"
        or not joined(member.type, whole.type.item or member.type)
    ):
        raise MismatchError(f"{member.type} cannot be in {whole.type}")
    _check_values(whole, set_of(member.type))
    _check_values(member, whole.type.item or member.type)
    return test("in", member, whole)


def _check_values(written: Expression, kind: Type) -> None:
    """A misspelt value of an enum would only make a clause false."""
    if written.operator == "constant" and kind.values and written.value not in (None, *kind.values):
        raise MismatchError(f"{written.value!r} is not one of {', '.join(map(repr, kind.values))}")
    if written.operator == "set" and kind.item:
        for one in written.operands:
            _check_values(one, kind.item)
    for one in written.operands[1:] if written.operator == "if" else ():
        _check_values(one, kind)


def _length(whole: Expression) -> Expression:
    if whole.type.kind not in ("string", "set"):
        raise MismatchError(f"{whole.type} has no length")
    return Expression("len", INT, (whole,))


def _absolute(number: Expression) -> Expression:
    if not number.type.is_numeric:
        raise MismatchError(f"`abs` does not take {number.type}")
    return Expression("abs", Type(number.type.kind), (number,))


def _extreme(operator: Operator) -> Callable[[Expression, Expression], Expression]:
    def build(first: Expression, second: Expression) -> Expression:
        kind = common(comparison("<", first, second).operands).kind
        if kind in ("string", "set", "bool"):
            raise MismatchError(f"`{operator}` takes numbers and times")
        return Expression(operator, Type(kind), (first, second))

    return build


def _coalesce(first: Expression, second: Expression) -> Expression:
    kind = replace(common((first, second)), is_optional=second.type.is_optional)
    return Expression("coalesce", kind, (first, second))


def _implies(premise: Expression, consequence: Expression) -> Expression:
    return test("or", negation(condition(premise)), condition(consequence))


def _affix(operator: Operator) -> Callable[[Expression, Expression], Expression]:
    def build(whole: Expression, part: Expression) -> Expression:
        if (whole.type.kind, part.type.kind) != ("string", "string"):
            raise MismatchError(f"`{operator}` does not take {whole.type} and {part.type}")
        return Expression(operator, BOOL, (whole, part))

    return build


class Function(NamedTuple):
    parameters: tuple[str, ...]
    summary: str
    build: Callable[..., Expression]


FUNCTIONS = {
    "len": Function(("value",), "How many characters, members or rows there are.", _length),
    "abs": Function(("number",), "The number without its sign.", _absolute),
    "min": Function(("a", "b"), "The lesser of two numbers or times.", _extreme("min")),
    "max": Function(("a", "b"), "The greater of two numbers or times.", _extreme("max")),
    "coalesce": Function(("value", "fallback"), "The value, or the fallback if it is None.", _coalesce),
    "implies": Function(("a", "b"), "If a is true, so is b.", _implies),
    "days": Function(
        ("number",), "So many days, in seconds.", lambda one: binary("*", one, constant(_DAY, INT))
    ),
}
METHODS = {
    "startswith": Function(("text", "prefix"), "Whether the text starts with this.", _affix("startswith")),
    "endswith": Function(("text", "suffix"), "Whether the text ends with this.", _affix("endswith")),
}
