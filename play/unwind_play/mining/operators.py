"""Operators. Comparing a part of an answer gives a claim."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate.operators import SCALAR_OPERATORS
from unwind_play.mining import answers, methods
from unwind_play.mining.record import Claim, Matcher
from unwind_play.mining.values import (
    UNDEFINED,
    Class,
    Contained,
    Fresh,
    Function,
    Instance,
    Outside,
    Scope,
    Setting,
    Symbol,
    Unknown,
    Value,
    is_scalar,
)
from unwind_play.scenarios.names import is_secret

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_LONGEST = 100_000
_EQUALS = ("==", "===", "loosely ==", "=== undefined")
_FIRST = ("placeholder", "enter")


def operate(vm: Machine, node: ir.Operator, scope: Scope) -> Value:
    name = node.operator
    operands = [vm.evaluate(one, scope) for one in node.operands]
    first: Value = operands[0] if operands else None
    last: Value = operands[-1] if operands else None
    if name in _FIRST:
        return first
    if name in _EQUALS:
        return equal(vm, first, last)
    match name, operands:
        case "not", _:
            return denied(vm, first)
        case "regex", [str(), *flags] if re.fullmatch(r"[\w /-]+", first.replace("\\/", "/")) and not any(
            flags
        ):
            return Contained(first.replace("\\/", "/"))
        case "<" | "<=" | ">" | ">=", [answers.Answer(part="status"), int()] | [
            int(),
            answers.Answer(part="status"),
        ]:
            return _status_range(name, first, last)
        case "in", _:
            return contains(vm, last, first)
        case "keys", [dict()]:
            return list(first)
        case "dict", [list()] if all(type(one) is list and is_scalar(one[0]) for one in first):
            return dict(first)
        case "delete", [dict(), str()]:
            return first.update({last: Unknown()}) if vm.doubt else first.pop(last, None)
        case "delete", [answers.Answer(), _]:
            return first.remove(last)
        case "slice", [Fresh(kind), *_]:
            return first if kind == "letters" else Fresh("letters")
        case "%", [str(), _]:
            return methods.printf(vm, first, last if isinstance(last, list) else [last])
        case "|", [dict(), dict()]:
            return first | last
        case "+" | "+=", [_, _] if isinstance(first, str) or isinstance(last, str):
            return _bounded(vm.text(first) + vm.text(last))
        case "*", [Fresh("digits"), int()]:
            return first
    return _computed(name.replace("+=", "+"), operands)


def truth(vm: Machine, value: Value) -> bool | None:
    """What the test has already asserted holds."""
    if isinstance(value, Claim):
        same = (one for one in value.request.claims if (one.part, one.place) == (value.part, value.place))
        return not value.is_denied if any(one.pattern == value.pattern for one in same) else None
    if value is UNDEFINED:
        return False
    if isinstance(value, Fresh | Function | Instance | Class) or answers.is_whole(value):
        return True
    if isinstance(value, Symbol | tuple) or isinstance(vm.symbol(value), Unknown | Outside):
        return None
    return bool(value) or (vm.language == "javascript" and isinstance(value, list | dict))


def denied(vm: Machine, value: Value) -> Value:
    if isinstance(value, Claim) and truth(vm, value) is None:
        if value.pattern == Matcher("any") and value.is_exact:
            return replace(value, pattern=Matcher("absent"), is_exact=False)
        if value.pattern is None or value.pattern == Matcher("absent"):
            return replace(value, pattern=Matcher("any"), is_exact=False)
        return replace(value, is_denied=not value.is_denied)
    holds = truth(vm, value)
    return Unknown() if holds is None else not holds


def equal(vm: Machine, left: Value, right: Value, *, is_exact: bool = True) -> Value:
    parts = [one for one in (left, right) if isinstance(one, answers.Answer)]
    if parts:
        # Of two answers, the later is held to the earlier.
        subject = max(parts, key=lambda one: vm.events.index(one.request) if one.request in vm.events else -1)
        return subject.equals(vm, right if subject is left else left, is_exact=is_exact)
    if left is right:
        return True
    if right is None and isinstance(left, Fresh | Instance | Function | list | dict | str):
        return False
    is_plain = all(one is UNDEFINED or (is_scalar(one) and "\0" not in str(one)) for one in (left, right))
    return left == right if is_plain else Unknown()


def contains(vm: Machine, whole: Value, part: Value) -> Value:
    if isinstance(whole, answers.Answer):
        return whole.has(vm, part, is_key=vm.language == "javascript")
    if isinstance(part, answers.Answer):
        is_listed = part.part == "status" and isinstance(whole, list)
        return Claim(part.request, "status", (), whole) if is_listed else Unknown()
    is_plain = isinstance(whole, list | dict | str) and all(map(is_scalar, [part, *whole]))
    if is_plain and "\0" not in "".join(map(str, [part, *whole])):
        return part in whole if isinstance(part, str) or not isinstance(whole, str) else False
    return Unknown()


def either(left: Claim, right: Value) -> Value:
    both = (left, right)
    if all(isinstance(one, Claim) and one.part == "status" and not one.is_denied for one in both):
        codes = [
            code for one in both for code in (one.pattern if type(one.pattern) is list else [one.pattern])
        ]
        return replace(left, pattern=codes) if left.request is right.request else Unknown()
    return Unknown()


def with_default(setting: Setting, default: Value) -> Value:
    return setting if default is None or is_secret(setting.name) else default


def _status_range(name: str, left: Value, right: Value) -> Value:
    """Only whole classes can be said, so a bound within one lets all of it pass."""
    answer = left if isinstance(left, answers.Answer) else right
    pairs = {code: (code, right) if answer is left else (left, code) for code in range(200, 600)}
    classes = sorted({f"{code // 100}XX" for code, pair in pairs.items() if SCALAR_OPERATORS[name](*pair)})
    return Claim(answer.request, "status", (), classes)


def _computed(name: str, operands: list[Value]) -> Value:
    is_plain = len(operands) == 2 and all(isinstance(one, int | float | str | list) for one in operands)
    is_huge = name == "*" and any(isinstance(one, int) and abs(one) > _LONGEST for one in operands)
    if name in SCALAR_OPERATORS and is_plain and not (is_huge and {str, list} & set(map(type, operands))):
        with suppress(TypeError, ArithmeticError):
            return _bounded(SCALAR_OPERATORS[name](*operands))
    return Unknown()


def _bounded(value: Value) -> Value:
    is_long = isinstance(value, str | list) and len(value) > _LONGEST
    return Unknown("a very large value") if is_long or (type(value) is int and abs(value) >> 256) else value
