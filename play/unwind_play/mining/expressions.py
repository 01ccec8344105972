"""Evaluate expressions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_play.mining import calls, members, modules, operators
from unwind_play.mining.record import Claim
from unwind_play.mining.sources import is_test_code
from unwind_play.mining.values import (
    MISSING,
    UNDEFINED,
    Class,
    Function,
    Named,
    Outside,
    Scope,
    Setting,
    Unknown,
    Value,
    is_scalar,
)

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine


def evaluate(vm: Machine, node: ir.Node, scope: Scope) -> Value:
    match node:
        case ir.Literal(str() as text):
            return text.replace("\0", vm.text(Unknown("a NUL"))) if "\0" in text else text
        case ir.Literal(value, at):
            return UNDEFINED if value is None and at is None and vm.language == "javascript" else value
        case ir.Name(name):
            found = scope.get(name)
            return modules.free_name(vm, name, scope) if found is MISSING else found
        case ir.Call():
            return _call(vm, node, scope)
        case ir.Member(owner, name):
            return members.member(vm, vm.evaluate(owner, scope), name)
        case ir.Index(owner, key):
            return members.item(vm, vm.evaluate(owner, scope), vm.evaluate(key, scope))
        case ir.Template(parts):
            return "".join(vm.text(vm.evaluate(one, scope)) for one in parts)
        case ir.ListOf(items):
            return arguments(vm, items, scope)[0]
        case ir.MapOf(pairs):
            return arguments(vm, pairs, scope)[1]
        case ir.Deferred(body, at) if is_test_code(scope.path):
            return vm.call(Function(ir.Function(None, body, at, 0), scope))
        case ir.Cast(value):
            return vm.evaluate(value, scope)
        case ir.Operator():
            return operators.operate(vm, node, scope)
        case ir.Logical():
            return _logical(vm, node, scope)
        case ir.Ternary(test, then, otherwise):
            holds = operators.truth(vm, vm.evaluate(test, scope))
            if holds is not None:
                return vm.evaluate(then if holds else otherwise, scope)
            with vm.doubting():
                vm.run((then, otherwise), scope)
            return Unknown()
        case ir.Function():
            return Function(node, scope)
        case ir.Class():
            return modules.define_class(vm, node, scope)
        case ir.Decorate(decorator, target):
            return _decorated(vm, decorator, vm.evaluate(target, scope), scope)
        case ir.Super():
            return members.Above(scope.get(ir.OWNER), scope.get(ir.THIS))
        case ir.Collect(body):
            return _collected(vm, body, scope)
        case ir.Yield(value):
            if not vm.collected:
                # What follows a fixture's `yield` only tidies up.
                raise calls.ReturnError(vm.evaluate(value, scope))
            vm.collected[-1].append(MISSING if vm.doubt else vm.evaluate(value, scope))
            return None
    return vm.statement(node, scope)


def arguments(vm: Machine, written: ir.Block, scope: Scope) -> tuple[list[Value], Named]:
    """What is spread and not known stays as one item or entry."""
    given: list[Value] = []
    named: Named = {}
    for one in written:
        if isinstance(one, ir.Pair):
            key, value = vm.evaluate(one.key, scope), vm.evaluate(one.value, scope)
            if one.key:
                named[key if is_scalar(key) else vm.text(key)] = value
            elif value is not UNDEFINED and value is not None:
                named |= value if isinstance(value, dict) else {vm.text(value): value}
        elif isinstance(one, ir.Spread):
            value = vm.evaluate(one.value, scope)
            given += value if isinstance(value, list) else [Unknown()]
        else:
            given.append(vm.evaluate(one, scope))
    return given, named


def mark(vm: Machine, node: ir.Node, scope: Scope) -> Outside:
    """A decorator is noted, and not run."""
    callee = node.callee if isinstance(node, ir.Call) else node
    found = vm.evaluate(callee, scope)
    named = found if isinstance(found, Outside) else Outside.called(ir.label(callee) or "a decorator")
    return named.result(*arguments(vm, node.arguments, scope)) if isinstance(node, ir.Call) else named


def _decorated(vm: Machine, decorator: ir.Node, target: Value, scope: Scope) -> Value:
    if isinstance(target, Function | Class):
        target.marks.append(mark(vm, decorator, scope))
    return target


def _call(vm: Machine, node: ir.Call, scope: Scope) -> Value:
    callee = node.callee
    owner = vm.evaluate(callee.owner if isinstance(callee, ir.Member) else callee, scope)
    given, named = arguments(vm, node.arguments, scope)
    vm.at = node.at
    if isinstance(callee, ir.Member):
        return calls.invoke(vm, owner, callee.name, given, named)
    if isinstance(callee, ir.Name) and callee.name == "require" and given and isinstance(given[0], str):
        return modules.required(vm, scope.path, given[0])
    return calls.call(vm, owner, given, named)


def _logical(vm: Machine, node: ir.Logical, scope: Scope) -> Value:
    left = vm.evaluate(node.left, scope)
    if isinstance(left, Setting) and node.operator != "and":
        return operators.with_default(left, vm.evaluate(node.right, scope))
    holds = left is not None and left is not UNDEFINED if node.operator == "??" else operators.truth(vm, left)
    if holds is not None:
        return vm.evaluate(node.right, scope) if holds == (node.operator == "and") else left
    with vm.doubting():
        right = vm.evaluate(node.right, scope)
    if node.operator == "and":
        return (*(left if type(left) is tuple else [left]), right)
    return operators.either(left, right) if isinstance(left, Claim) else Unknown()


def _collected(vm: Machine, body: ir.Block, scope: Scope) -> Value:
    vm.collected.append(made := list[Value]())
    try:
        vm.run(body, Scope(scope.path, scope))
    finally:
        vm.collected.pop()
    return Unknown() if any(one is MISSING for one in made) else made
