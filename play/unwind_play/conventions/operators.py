"""Apply an operator or a built-in function to values, where every stack would give the same result."""

from collections.abc import Sequence
from typing import Any, cast

from unwind_model.spec import FieldType
from unwind_play import programs
from unwind_play.conventions.columns import NUMBERS, TEXTS, as_type, for_column
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.values import Scalar, constant
from unwind_play.programs import Binary, Builtin, Constant, IsNull, Not

_NULL = Constant(None)
# What each takes, and gives.
_UNARY: dict[str, tuple[Sequence[str], FieldType | None]] = {
    **dict.fromkeys(("lower", "upper", "trim"), (TEXTS, "string")),
    **dict.fromkeys(("floor", "ceil"), (NUMBERS, "integer")),
    "abs": (NUMBERS, None),
    "len": (TEXTS, "integer"),
}
_CASTS: dict[str, FieldType] = {"number": "float", "float": "float", "int": "integer"}


def truth_of(value: Scalar) -> programs.Expression:
    code = value.code
    if isinstance(code, Constant):
        return Constant(bool(code.value))
    if value.type == "boolean":
        return Binary("==", code, Constant(True)) if value.may_be_null else code
    if value.type == "unknown":
        return programs.Convert(code, "boolean")
    if value.type == "json":
        raise NoConventionError(
            "it tests a list or an object, and languages differ on whether an empty one is true"
        )
    tests: list[programs.Expression] = [Not(IsNull(code))] * value.may_be_null
    if value.type in ("string", "text", *NUMBERS):
        tests.append(Binary("!=", code, constant("" if value.type in TEXTS else 0).code))
    elif value.type in ("decimal", "bigint", "duration"):
        raise NoConventionError(f"it tests a {value.type}, which each stack holds in its own way")
    return Binary("and", *tests) if len(tests) == 2 else next(iter(tests), Constant(True))


def negated(test: programs.Expression) -> programs.Expression:
    match test:
        case Constant(value):
            return Constant(not value)
        case Not(inner):
            return inner
        case Binary("==" | "!=" as sign, left, right):
            return Binary("!=" if sign == "==" else "==", left, right)
    return Not(test)


def compared(sign: str, left: Scalar, right: Scalar) -> programs.Expression:
    if sign in ("==", "!=") and _NULL in (left.code, right.code):
        other = right if left.code == _NULL else left
        is_sure = isinstance(other.code, Constant) or not (other.may_be_null or other.type == "unknown")
        test = Constant(other.code == _NULL) if is_sure else IsNull(other.code)
        return test if sign == "==" else negated(test)
    if sign not in ("==", "!="):
        _require((*NUMBERS, "datetime"), sign, left, right)
    elif {left.type, right.type} & {"json", "decimal"}:
        raise NoConventionError("it compares objects or decimals, which each stack does in its own way")
    elif isinstance(left.code, Constant) and isinstance(right.code, Constant):
        return Constant((left.code == right.code) == (sign == "=="))
    return Binary(cast(Any, sign), _beside(left, right), _beside(right, left))


def computed(sign: str, left: Scalar, right: Scalar) -> Scalar:
    if sign == "+" and {left.type, right.type} & set(TEXTS):
        return applied("concat", [left, right])
    _require(NUMBERS, sign, left, right)
    kind = "float" if sign == "/" else _common(left, right)
    return Scalar(Binary(cast(Any, sign), _beside(left, right), _beside(right, left)), kind)


def or_else(left: Scalar, right: Scalar) -> Scalar:
    """Restate `limit or 20`. A zero or an empty text gives way too."""
    if not isinstance(right.code, Constant) or left.type not in (*NUMBERS, "string", "text"):
        raise NoConventionError("it uses `or` to choose a value that is no plain default")
    empty = constant("" if left.type in TEXTS else 0)
    value = applied("coalesce", [left, empty])
    return value if right.code == empty.code else chosen(truth_of(value), value, right)


def chosen(test: programs.Expression, then: Scalar, otherwise: Scalar) -> Scalar:
    code = programs.Choose(test, then.code, otherwise.code)
    return Scalar(code, _common(then, otherwise), then.may_be_null or otherwise.may_be_null)


def applied(name: str, given: Sequence[Scalar]) -> Scalar:
    codes = tuple(one.code for one in given)
    match name, given:
        case "now" | "uuid", []:
            return Scalar(Builtin("now"), "datetime") if name == "now" else Scalar(Builtin("uuid"), "uuid")
        case "coalesce", [left, right]:
            if right.code == _NULL or not (left.may_be_null or left.type == "unknown"):
                return left
            return Scalar(Binary("coalesce", *codes), _common(left, right), right.may_be_null)
        case "concat", [_, *_]:
            _require((*TEXTS, "integer"), name, *given)
            return Scalar(Builtin("concat", codes), "string")
        case "min" | "max", [left, right]:
            _require(NUMBERS, name, left, right)
            return Scalar(Builtin(cast(Any, name), codes), _common(left, right))
        case _, [one] if name in _CASTS and (one.type == "integer" or one.type == _CASTS[name]):
            return one
        case _, [one] if name in _CASTS and one.type in ("string", "unknown"):
            return Scalar(as_type(one, _CASTS[name]), _CASTS[name], one.may_be_null)
        case _, [one] if name in _UNARY:
            _require(_UNARY[name][0], name, one)
            return Scalar(Builtin(cast(Any, name), codes), _UNARY[name][1] or one.type)
    raise NoConventionError(f"it uses {quoted(name)}, for which there is no convention")


def _require(types: Sequence[str], operation: str, *given: Scalar) -> None:
    for one in given:
        if one.may_be_null or one.type not in (*types, "unknown"):
            what = "a value that may be null" if one.may_be_null else f"a value of the type {one.type}"
            raise NoConventionError(f"it applies `{operation}` to {what}")


def _beside(value: Scalar, other: Scalar) -> programs.Expression:
    """A column's type decides, and else the one that is known."""
    if {value.type, other.type} <= set(NUMBERS):
        return value.code
    if isinstance(other.code, programs.Cell) and not isinstance(value.code, programs.Cell):
        is_number = isinstance(value.code, programs.Local) and other.type in NUMBERS
        return as_type(value, "float") if is_number else for_column(value, other.code.column)
    if isinstance(value.code, programs.Caller) and other.type != "unknown":
        return as_type(value, other.type)
    if isinstance(value.code, programs.Cell) and not isinstance(other.code, programs.Cell):
        return value.code
    _common(value, other)
    return as_type(value, value.type) if value.type != "unknown" else value.code


def _common(left: Scalar, right: Scalar) -> FieldType:
    kinds = {one.type for one in (left, right) if one.code != _NULL}
    if "unknown" in kinds or not kinds:
        return "unknown"
    if len(kinds) == 1:
        return kinds.pop()
    if kinds <= set(NUMBERS) or kinds <= set(TEXTS):
        return "float" if kinds <= set(NUMBERS) else "string"
    raise NoConventionError(f"it mixes the types {left.type} and {right.type}")
