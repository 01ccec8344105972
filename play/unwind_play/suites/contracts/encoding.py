"""Values, types and expressions as JSON, which a kit's evaluator reads."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from unwind_analysis.contracts.expressions import NOW, Expression, Value
from unwind_analysis.contracts.kinds import Type
from unwind_analysis.contracts.nodes import Clause
from unwind_play.suites.schemas import Json

_EXACT_IN_JAVASCRIPT = 2**53
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "sum")


def value_data(value: Value) -> Any:
    """A set is a list, and a number that JSON would round is a `ratio`."""
    if isinstance(value, frozenset):
        return list(map(value_data, sorted(value)))
    if not isinstance(value, int | Fraction) or isinstance(value, bool):
        return value
    is_plain = value.denominator == 1 and abs(value.numerator) < _EXACT_IN_JAVASCRIPT
    return int(value) if is_plain else {"ratio": f"{value.numerator}/{value.denominator}"}


def type_data(kind: Type) -> Json:
    """A set has the `kind` of its members."""
    own = kind.item or kind
    more = {
        "isOptional": kind.is_optional,
        "isSet": kind.kind == "set",
        "values": list(own.values),
        "entity": own.entity,
    }
    return {"kind": own.kind} | {key: one for key, one in more.items() if one}


def expression_data(expression: Expression) -> Json:
    data: Json = {"op": expression.operator}
    data |= {"name": expression.name} if expression.name else {}
    match expression.operator:
        case "constant":
            data["value"] = value_data(expression.value)
        case "field":
            data["entity"] = expression.column[0]
        case "fit":
            data["type"] = type_data(expression.type)
        case "==" | "<" | "<=":
            data |= _slack(expression)
    return data | ({"of": list(map(expression_data, expression.operands))} if expression.operands else {})


def clauses_data(clauses: Iterable[Clause]) -> list[Json]:
    return [
        {"text": " ".join(one.text.split()), "expression": expression_data(one.of_all_rows)}
        for one in clauses
        if one.expression
    ]


def _slack(comparison: Expression) -> Json:
    """A service reads another clock than the test, and computes with floats.

    So a comparison that is close may go either way. Even equal sides may, where it `isComputed`.
    """
    sides = [one for one in comparison.operands if one.type.kind in ("int", "number", "time")]
    parts = [part for one in sides for part in one.walk()]
    if len(sides) < 2 or any(one.type.entity or one.operator == "len" for one in sides):
        return {}
    reads_clock = any(one.operator == "variable" and one.name == NOW for one in parts)
    if reads_clock or sides[0].type.kind == "time":
        return {"slack": "time", "isComputed": reads_clock}
    if all(one.type.kind == "int" for one in sides):
        return {}
    is_computed = any(one.operator in _ARITHMETIC and one.type.kind == "number" for one in parts)
    return {"slack": "number", "isComputed": is_computed}
