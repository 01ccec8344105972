"""What a request's evaluation makes of calls that it does not follow, and of comparisons."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of, texts_of
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Missing, Shaped, list_of, unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.branches import (
    Arm,
    circumstance,
    empty_arm,
    merge_writes,
    run_arm,
    unless_thrown,
)
from unwind_analysis.evaluate.values import (
    FOREIGN,
    Arguments,
    Bound,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Origin,
    Seq,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from unwind_analysis.detail.machine import DetailMachine

_EQUALITIES = ("==", "===", "=== undefined", "loosely ==")
_MEMBERSHIP = re.compile(r"includes?\??|has|[cC]ontains|indexOf")
# Methods that only a list has, so that an unknown value on which they are called is one.
_LIST_METHODS = ("map", "flatMap", "forEach")
_MOST_SEARCHED = 64
_VERIFIES = re.compile(r"verify|decode", re.IGNORECASE)


def call(vm: DetailMachine, callee: Value, arguments: Arguments) -> Value:
    if isinstance(callee, Missing):
        return callee
    if isinstance(callee, FOREIGN):
        found: Value | None = vm.session.ask_about("call", callee, arguments)
        if found:
            return found
    if vm.exchange is None or (isinstance(callee, Library) and callee.path in vm.library):
        return calls.call_foreign(vm, callee, arguments)
    receiver, name = receiver_of(callee)
    passed = [*arguments.positional, *arguments.named.values()]
    if name in _LIST_METHODS and (method := vm.language.builtin_member(vm, list_of(unknown()), name)):
        return vm.call_with(method, arguments)
    if receiver and _MEMBERSHIP.fullmatch(name) and passed:
        compare(vm, "in", [passed[0], receiver])
    if missing := _missing_credential(vm, passed):
        if _VERIFIES.search(name):
            raise vm.leave_with(unknown())
        return missing
    for value in passed:
        if isinstance(cls := value.cls if isinstance(value, Obj) else value, Class):
            vm.touch(cls.node.at)
    result = calls.call_foreign(vm, callee, arguments)
    if isinstance(result, Unknown):
        result.origin = calls.origin_of_call(vm, callee, arguments)
    leave(vm, name or (callee.path if isinstance(callee, Library) else None), passed)
    for value in passed:
        if isinstance(value, Closure | Bound):
            call_back(vm, value, Arguments(is_open=True))
    return result


def leave(vm: DetailMachine, name: str | None, passed: list[Value]) -> Value:
    """Account for what code that is not followed may do with the request."""
    for value in passed:
        for held in value.slots.values() if type(value) is Obj and value.cls is None else [value]:
            if vm.exchange:
                vm.exchange.lend(held, name or "")
    return _missing_credential(vm, passed) or unknown()


def call_back(vm: DetailMachine, function: Value, arguments: Arguments) -> Value | None:
    """Run a function that a library may or may not call. It gives None if it only throws."""
    condition = circumstance("if a callback runs")
    arm = run_arm(vm, condition, partial(unless_thrown, partial(vm.call_with, function, arguments)))
    closure = function.function if isinstance(function, Bound) else function
    if isinstance(closure, Closure):
        skipped: Arm[Value | None] = empty_arm(vm, condition.opposite, None)
        merge_writes(vm, arm, skipped, closure.scope.frame)
    return arm.result


def compare(vm: DetailMachine, operator: str, operands: list[Value]) -> Value | None:
    if vm.exchange is None or len(operands) != 2 or operator not in (*_EQUALITIES, "in"):
        return None
    for one, other in (operands, operands[::-1]):
        if isinstance(one, FOREIGN) and (words := texts_of(other)):
            vm.exchange.note_demand(_name_of(one), words)
        is_literal = isinstance(other, Const) and not other.assumed
        if isinstance(one, Missing) and not is_literal and not isinstance(other, Seq):
            # A secret that is not known here is still not what a client without one sends.
            return Const(False)
    wanted, container = operands
    if operator == "in" and isinstance(container, Input) and isinstance(wanted, Const):
        return container.has(wanted)
    if operator == "in" and isinstance(container, Part) and (has := container.has(wanted)):
        return has
    return Const(False) if operator == "in" and any(isinstance(one, Missing) for one in operands) else None


def _name_of(value: Unknown | Library) -> str:
    if isinstance(value, Shaped):
        return value.name
    origin: Origin | None = value.origin
    while origin and origin.name is None and isinstance(origin.source, Unknown | Library):
        origin = origin.source.origin
    return (origin and origin.name) or ""


def _missing_credential(vm: DetailMachine, passed: list[Value]) -> Value | None:
    """In a guard, a lookup by a credential that is not there finds nothing."""
    exchange = vm.exchange
    if exchange is None or not exchange.is_anonymous or exchange.is_in_handler:
        return None
    pending = list(passed)
    for value in pending:
        if type(value) is Obj and value.cls is None and len(pending) < _MOST_SEARCHED:
            pending += value.slots.values()
    is_emptied = bool(passed) and isinstance(passed[0], Const) and passed[0].value == ""
    if any(isinstance(one, Missing) for one in pending) or (is_emptied and exchange.current.schemes):
        call = vm.call_stack[-1] if vm.call_stack else None
        return None if isinstance(call, ir.Call) and call.constructs else Missing(None)
    return None
