"""Evaluate each kind of expression."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from unwind_analysis import ir
from unwind_analysis.evaluate import bindings, calls, classes, members, operators
from unwind_analysis.evaluate.branches import (
    Truth,
    choose,
    conditions_of,
    empty_arm,
    merge_writes,
    run_arm,
    truth,
)
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import (
    DEFERRED,
    FOREIGN,
    NONE,
    Above,
    Arguments,
    Choice,
    Class,
    Closure,
    Const,
    Frame,
    Library,
    Obj,
    Origin,
    Postponed,
    Scope,
    Symbol,
    Unknown,
    Value,
    assume,
)

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine


_THROWN = Unknown("it throws")


def _opaque(vm: Machine, node: ir.Opaque, scope: Scope) -> Value:
    return Unknown(node.reason)


def _literal(vm: Machine, node: ir.Literal, scope: Scope) -> Value:
    return Const(node.value, (node.at,) if node.at else ())


def _name(vm: Machine, node: ir.Name, scope: Scope) -> Value:
    return (
        bindings.look_up(vm, node.name, scope)
        or vm.language.free_name(vm, node.name, scope)
        or Unknown(f"`{ir.label(node) or 'this'}` is not defined")
    )


def _super(vm: Machine, node: ir.Super, scope: Scope) -> Value:
    cls, this = bindings.look_up(vm, ir.OWNER, scope), bindings.look_up(vm, ir.THIS, scope)
    return Above(cls, this) if isinstance(cls, Class) and this else Unknown("`super` is outside a class")


def _member(vm: Machine, node: ir.Member, scope: Scope) -> Value:
    return members.member(vm, vm.eval(node.owner, scope), node.name)


def _index(vm: Machine, node: ir.Index, scope: Scope) -> Value:
    return members.item(vm, vm.eval(node.owner, scope), vm.eval(node.key, scope))


def _template(vm: Machine, node: ir.Template, scope: Scope) -> Value:
    return operators.concatenate(vm, [vm.eval(part, scope) for part in node.parts])


def _list(vm: Machine, node: ir.ListOf, scope: Scope) -> Value:
    items: list[Value] = []
    for item in node.items:
        if isinstance(item, ir.Spread):
            items += vm.items(vm.eval(item.value, scope))
        else:
            items.append(vm.eval(item, scope))
    return vm.new_list(items)


def _map(vm: Machine, node: ir.MapOf, scope: Scope) -> Value:
    result = Obj(is_map=vm.language.literals_are_maps)
    for entry in node.entries:
        if entry.key is None:
            members.copy_entries(vm, result, vm.eval(entry.value, scope))
        else:
            members.set_item(vm, result, vm.eval(entry.key, scope), vm.eval(entry.value, scope))
    return result


def _collect(vm: Machine, node: ir.Collect, scope: Scope) -> Value:
    result = vm.new_list([])
    frame = Frame(scope.frame.module, scope.frame.name, vm.conditions, yields=result)
    with vm.under(()):
        vm.run(node.body, Scope(scope, frame))
    return result


def _yield(vm: Machine, node: ir.Yield, scope: Scope) -> Value:
    yielded = vm.items(_list(vm, ir.ListOf((node.value,)), scope))
    if scope.frame.yields is not None:
        vm.append(scope.frame.yields, yielded)
    return Unknown("it is sent to a generator")


def _operator(vm: Machine, node: ir.Operator, scope: Scope) -> Value:
    return operators.operate(vm, node.operator, [vm.eval(operand, scope) for operand in node.operands])


def _logical(vm: Machine, node: ir.Logical, scope: Scope) -> Value:
    left = vm.eval(node.left, scope)
    tested = (
        operators.negate(vm, operators.operate(vm, "==", [left, NONE])) if node.operator == "??" else left
    )
    test = truth(vm, tested)
    goes_on_if = node.operator == "and"
    if test.is_sure:
        return vm.eval(node.right, scope) if test.guess == goes_on_if else left
    holds, fails = conditions_of(test, node.at)
    going_on, stopping = (holds, fails) if goes_on_if else (fails, holds)
    right = run_arm(vm, going_on, lambda: _unless_thrown(vm, node.right, scope))
    merge_writes(vm, right, empty_arm(vm, stopping, left), scope.frame)
    if right.result is _THROWN:
        return left
    if not goes_on_if and isinstance(left, Symbol) and not isinstance(right.result, Unknown | Choice):
        return left.or_else(vm, right.result)
    if (
        node.operator == "or"
        and vm.reads_details
        and isinstance(node.left, ir.Operator | ir.Logical | ir.Call)
    ):
        is_test = isinstance(right.result, Const) and right.result.value is True and not right.result.assumed
        if is_test:
            return right.result
    if goes_on_if and truth(vm, right.result) == Truth(False, is_sure=True):
        return right.result
    if not goes_on_if and isinstance(left, FOREIGN) and _is_fallback(right.result):
        return assume(right.result, ir.label(node.left) or "a setting")
    if isinstance(left, Choice):
        kept = tuple(option for option in left.options if truth(vm, option[1]) != Truth(goes_on_if, True))
        left = Choice(kept) if kept and node.operator != "??" else left
    elif goes_on_if and isinstance(left, FOREIGN) and not isinstance(right.result, Const):
        # `flag && value`: all that the unknown flag can contribute is its falsehood.
        is_opaque = isinstance(right.result, Unknown | Library)
        left = left if is_opaque else Const(False)
    return choose([((stopping,), left), ((going_on,), right.result)])


def _is_fallback(value: Value) -> bool:
    """In `setting || "/api"` the text is the setting's default. In `a || b > 1`, nothing is."""
    return isinstance(value, Const) and value.value is not None and not isinstance(value.value, bool)


def _ternary(vm: Machine, node: ir.Ternary, scope: Scope) -> Value:
    test = truth(vm, vm.eval(node.test, scope))
    if test.is_sure:
        return vm.eval(node.then if test.guess else node.otherwise, scope)
    holds, fails = conditions_of(test, node.at)
    then = run_arm(vm, holds, lambda: _unless_thrown(vm, node.then, scope))
    otherwise = run_arm(vm, fails, lambda: _unless_thrown(vm, node.otherwise, scope))
    merge_writes(vm, then, otherwise, scope.frame)
    if not (arms := [arm for arm in (then, otherwise) if arm.result is not _THROWN]):
        raise ThrownError(len(vm.conditions))
    return choose(((arm.condition,), arm.result) for arm in arms)


def _unless_thrown(vm: Machine, node: ir.Node, scope: Scope) -> Value:
    try:
        return vm.eval(node, scope)
    except ThrownError:
        return _THROWN


def _deferred(vm: Machine, node: ir.Deferred, scope: Scope) -> Value:
    if not vm.reads_details:
        return Library(node.label or DEFERRED, origin=Origin(Postponed(node, scope)))
    return evaluate_deferred(vm, node, scope)


def evaluate_deferred(vm: Machine, node: ir.Deferred, scope: Scope) -> Value:
    function = Closure(ir.Function(None, node.body, node.at, 0), scope, ir.Flavor.LEXICAL)
    body = vm.enter(node.at.path, node.body) or ir.Body(())
    return calls.result_of(calls.run_function(vm, function, body, None, Arguments()))


def _function(vm: Machine, node: ir.Function, scope: Scope) -> Value:
    # A method does not see the names of its class's body.
    home = scope.parent if scope.cls and scope.parent else scope
    closure = Closure(node, home, node.flavor, scope.cls)
    vm.definitions[node.at.path, node.body] = closure
    return closure


def _assign(vm: Machine, node: ir.Assign, scope: Scope) -> Value:
    value = bindings.assigned_value(vm, node, scope)
    bindings.assign(vm, node.target, value, scope)
    return value


def _cast(vm: Machine, node: ir.Cast, scope: Scope) -> Value:
    return vm.declare(vm.eval(node.value, scope), None, node.full_type, scope)


def _scoped(vm: Machine, node: ir.Scoped, scope: Scope) -> Value:
    inner = Scope(scope, scope.frame, is_block=True)
    vm.run(node.body[:-1], inner)
    return vm.eval(node.body[-1], inner) if node.body else NONE


def _misplaced(vm: Machine, node: ir.Node, scope: Scope) -> Value:
    """Error recovery can put any node where a value belongs."""
    return Unknown("the code has a syntax error")


EVALUATORS: dict[type[ir.Node], Callable[[Machine, Any, Scope], Value]] = {
    **dict.fromkeys(ir.Node.__subclasses__(), _misplaced),
    ir.Opaque: _opaque,
    ir.Literal: _literal,
    ir.Name: _name,
    ir.Super: _super,
    ir.Member: _member,
    ir.Index: _index,
    ir.Call: calls.evaluate_call,
    ir.Decorate: calls.evaluate_decorator,
    ir.Template: _template,
    ir.ListOf: _list,
    ir.MapOf: _map,
    ir.Collect: _collect,
    ir.Yield: _yield,
    ir.Operator: _operator,
    ir.Logical: _logical,
    ir.Ternary: _ternary,
    ir.Function: _function,
    ir.Deferred: _deferred,
    ir.Class: classes.define,
    ir.Assign: _assign,
    ir.Cast: _cast,
    ir.Scoped: _scoped,
}
