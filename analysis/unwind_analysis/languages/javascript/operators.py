"""The operators that JavaScript does not share with the other languages."""

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import equals
from unwind_analysis.evaluate.values import (
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Module,
    Native,
    Obj,
    Pattern,
    Seq,
    Unknown,
    Value,
    derive,
    native_of,
    text_of,
    unknown_from,
)
from unwind_analysis.languages.javascript import (
    types,
)


def operate(vm: Machine, operator: str, operands: list[Value]) -> Value | None:
    if operator.startswith(types.PREFIX):
        return types.operate(vm, operator, operands)
    match operator, operands:
        case "regex", [source, flags]:
            return Pattern(text_of(source) or "", text_of(flags) or "")
        case "===" | "=== undefined" | "loosely ==", [left, right]:
            return _compare(operator, left, right)
        case "~", [Const(int() as number) as value]:
            return derive(~number, [value])
        case "keys", [owner]:
            return vm.new_list(members.column(vm, members.entries(vm, owner), 0))
        case "typeof", [Unknown() | Library() as value]:
            return unknown_from(value)
        case "typeof", [value]:
            return Const(_type_name(value), (), value.assumed if isinstance(value, Const) else None)
        case "instanceof", [Obj(Class() as cls), Class() as base]:
            return Const(base in classes.ancestry(vm, cls))
        case "instanceof", [value, Library(path)] if path in vm.stand_ins:
            return _is_router_of_class(value, path)
        case "instanceof", [value, Library("Array" | "RegExp" as kind)] if not isinstance(value, Unknown):
            return Const(isinstance(value, Seq if kind == "Array" else Pattern))
    return None


def _is_router_of_class(value: Value, path: str) -> Value:
    if isinstance(native := native_of(value), Native) and native.is_a(path):
        return Const(True)
    is_plain = isinstance(native, Closure | Seq | Module) or (isinstance(native, Obj) and native.cls is None)
    return Const(False) if is_plain else unknown_from(value)


def _compare(operator: str, left: Value, right: Value) -> Value:
    if not isinstance(left, Const) or not isinstance(right, Const):
        return equals(left, right)
    first, second, setting = left.value, right.value, left.assumed or right.assumed
    if first is None or second is None:
        is_null = operator == "=== undefined" and bool(left.sources or right.sources)
        return Const(first is second and not is_null, (), setting)
    if operator == "loosely ==" and isinstance(first, str) != isinstance(second, str):
        return Const(_as_number(first) == _as_number(second), (), setting)
    is_alike = operator == "loosely ==" or isinstance(first, bool) == isinstance(second, bool)
    return Const(is_alike and first == second, (), setting)


def _as_number(scalar: str | float) -> float | None:
    try:
        return float(scalar.strip() or 0) if isinstance(scalar, str) else scalar
    except ValueError:
        return None


def _type_name(value: Value) -> str:
    if isinstance(value, Const):
        return {str: "string", bool: "boolean", type(None): "undefined"}.get(type(value.value), "number")
    is_function = isinstance(value, Closure | Bound | Class | Builtin)
    return "function" if is_function or (isinstance(value, Native) and value.is_wiring) else "object"
