"""Operators and templates, as far as all languages agree on them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.members import remove_entry
from unwind_analysis.evaluate.values import (
    GAP,
    TRUE,
    Bound,
    Choice,
    Const,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    derive,
    text_of,
    unknown_from,
)
from unwind_analysis.limits import MAX_TEXT_LENGTH

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

SCALAR_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_LARGEST_NUMBER = 2**64


def operate(vm: Machine, name: str, operands: list[Value]) -> Value:
    if name == "not":
        return negate(vm, operands[0])
    for operand in operands:
        if isinstance(operand, Choice):
            return distribute(vm, operands, lambda plain: _operate(vm, name, plain))
    return _operate(vm, name, operands)


def distribute(vm: Machine, values: Sequence[Value], action: Callable[[list[Value]], Value]) -> Value:
    """Apply the action to each combination of the values' alternatives."""
    for position, value in enumerate(values):
        if isinstance(value, Choice):
            before, after = values[:position], values[position + 1 :]
            return vm.each(value, lambda one: distribute(vm, [*before, one, *after], action))  # noqa: B023
    return action(list(values))


def negate(vm: Machine, value: Value) -> Value:
    outcome = truth(vm, value)
    return unknown_from(value) if outcome.guess is None else Const(not outcome.guess, (), outcome.setting)


def concatenate(vm: Machine, parts: Sequence[Value]) -> Value:
    """Join values as text. What is not known leaves a gap in an `Unknown`."""
    return distribute(vm, parts, lambda plain: _concatenate(vm, plain))


def equals(first: Value, second: Value) -> Value:
    for side in (first, second):
        if isinstance(side, Unknown | Library | Choice):
            return unknown_from(side)
    if isinstance(first, Const) and isinstance(second, Const):
        return Const(first.value == second.value, (), first.assumed or second.assumed)
    if first is not second and type(first) is type(second) and isinstance(first, Seq | Obj | Bound):
        return unknown_from(first)
    other = first if isinstance(first, Const) else second
    return Const(first is second, (), other.assumed if isinstance(other, Const) else None)


def contains(vm: Machine, container: Value, wanted: Value) -> Value:
    if own := vm.compare("in", [wanted, container]):
        return own
    if (text := text_of(container)) is not None and (part := text_of(wanted)) is not None:
        return derive(part in text, (container, wanted))
    if isinstance(container, Obj) and container.cls is None:
        if not isinstance(wanted, Const):
            is_empty = not container.slots and not container.is_open
            is_empty = is_empty and not (vm.reads_details and isinstance(wanted, Unknown))
            return Const(False) if is_empty else unknown_from(wanted)
        found = container.slots.get(vm.language.key(wanted))
        if isinstance(found, Choice) or (found is None and container.is_open):
            return unknown_from(container)
        return Const(found is not None, (), wanted.assumed)
    if not isinstance(container, Seq):
        return unknown_from(container)
    vm.budget.go_through(len(container.items))
    outcomes = [equals(item, wanted) for item in container.items]
    if match := next((o for o in outcomes if isinstance(o, Const) and o.value), None):
        return match
    return next((o for o in outcomes if not isinstance(o, Const)), None) or derive(False, outcomes)


def _operate(vm: Machine, name: str, operands: list[Value]) -> Value:
    if name in vm.operators and (own := vm.operators[name](operands)):
        return own
    if (own := vm.compare(name, operands) or vm.language.operate(vm, name, operands)) is not None:
        return own
    if len(operands) != 2:
        return unknown_from(operands[0])
    left, right = operands
    if name == "delete":
        remove_entry(vm, left, right)
        return TRUE
    if name == "==":
        return equals(left, right)
    if name == "in":
        return contains(vm, right, left)
    if name == "+" and (_is_text(left) or _is_text(right)):
        return _concatenate(vm, operands)
    if not isinstance(left, Const) or not isinstance(right, Const):
        return unknown_from(right if isinstance(left, Const) else left)
    is_numeric = isinstance(left.value, int | float) and isinstance(right.value, int | float)
    if name in SCALAR_OPERATORS and (is_numeric or name[0] in "<>"):
        try:
            result = SCALAR_OPERATORS[name](left.value, right.value)
        except (TypeError, ArithmeticError):
            return unknown_from(left)
        if abs(result) < _LARGEST_NUMBER:
            return derive(result, operands)
    return unknown_from(left)


def _is_text(value: Value) -> bool:
    return text_of(value) is not None or (isinstance(value, Unknown) and value.text is not None)


def _concatenate(vm: Machine, parts: list[Value]) -> Value:
    parts = [(part.as_text() or part) if isinstance(part, Native) else part for part in parts]
    pieces: list[str] = []
    lost: Value | None = None
    for part in parts:
        if isinstance(part, Const) and part.value is not None:
            pieces.append(vm.language.spell(part))
        else:
            lost = lost or part
            pieces.append(part.text if isinstance(part, Unknown) and part.text else GAP)
    if sum(map(len, pieces)) > MAX_TEXT_LENGTH:
        return Unknown(f"a string is longer than {MAX_TEXT_LENGTH} characters")
    known = derive("".join(pieces), parts)
    if lost is None:
        return known
    return Unknown(unknown_from(lost).reason, "".join(pieces), known.sources)
