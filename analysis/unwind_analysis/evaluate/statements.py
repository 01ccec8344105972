"""Run each kind of statement. A statement returns how it left its block, or None to go on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from unwind_analysis import ir
from unwind_analysis.evaluate import bindings
from unwind_analysis.evaluate.branches import (
    Arm,
    circumstance,
    conditions_of,
    contradicts,
    empty_arm,
    merge_writes,
    run_arm,
    truth,
)
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import (
    NONE,
    Absent,
    Condition,
    Lazy,
    Many,
    Maybe,
    Scope,
    Unknown,
    Value,
    unknown_from,
)
from unwind_analysis.limits import MAX_LOOP_ROUNDS, UNKNOWN_BRANCH_COST

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

Outcome = ir.Exit | None
_LEAVES_LOOP = (ir.Exit.BREAK, ir.Exit.RETURN, ir.Exit.THROW)


def run_block(vm: Machine, block: ir.Block, scope: Scope) -> Outcome:
    for node in block:
        vm.budget.step()
        runner = _RUNNERS.get(type(node))
        try:
            if runner is None:
                vm.eval(node, scope)
            elif outcome := runner(vm, node, scope):
                return outcome
        except ThrownError as thrown:
            if thrown.conditions <= len(vm.conditions):
                return ir.Exit.THROW
        except Exception as error:
            vm.contain(error, scope.frame.module.path)
    return None


def _if(vm: Machine, node: ir.If, scope: Scope) -> Outcome:
    test = truth(vm, vm.eval(node.test, scope))
    if test.is_sure:
        return run_block(vm, node.then if test.guess else node.otherwise, scope)
    if test.guess is None:
        vm.budget.patience -= UNKNOWN_BRANCH_COST
    holds, fails = conditions_of(test, node.at)
    then = run_arm(vm, holds, lambda: run_block(vm, node.then, scope))
    otherwise: Arm[Outcome] = (
        run_arm(vm, fails, lambda: run_block(vm, node.otherwise, scope))
        if node.otherwise
        else empty_arm(vm, fails, None)
    )
    merge_writes(vm, then, otherwise, scope.frame)
    if then.result and otherwise.result:
        # Of two exits, take the one that skips less.
        return max(then.result, otherwise.result, key=_EXITS_BY_REACH.index)
    for arm, other in ((then, otherwise), (otherwise, then)):
        if arm.result is None:
            # After `if (x) return`, the rest runs only without x. A guard that throws is no condition.
            is_guarded = other.result not in (None, ir.Exit.THROW)
            vm.conditions += ((arm.condition,) if is_guarded else ()) + arm.lingering
    return None


_EXITS_BY_REACH = (ir.Exit.THROW, ir.Exit.RETURN, ir.Exit.BREAK, ir.Exit.CONTINUE)


def _each(vm: Machine, node: ir.Each, scope: Scope) -> Outcome:
    def run_round(item: Value) -> Outcome:
        inner = Scope(scope, scope.frame, is_block=True)
        bindings.assign(vm, node.target, item, inner)
        with vm.under(()):
            return run_block(vm, node.body, inner)

    source = vm.eval(node.source, scope)
    for item in vm.items(source):
        vm.budget.step()
        if isinstance(item, Many):
            element = item.sample or bindings.element_of(vm, source, unknown_from(item))
            _perhaps(vm, circumstance("for each of `{}`", node.at), lambda: run_round(element), scope)  # noqa: B023
        elif isinstance(item, Maybe):
            for conditions, option in item.options:
                if not contradicts(vm.conditions, conditions):
                    with vm.under(conditions):
                        run_round(option)
        elif (outcome := run_round(item)) in _LEAVES_LOOP:
            return None if outcome is ir.Exit.BREAK else outcome
    return None


def _while(vm: Machine, node: ir.While, scope: Scope) -> Outcome:
    for _ in range(MAX_LOOP_ROUNDS):
        vm.budget.step()
        test = truth(vm, vm.eval(node.test, scope))
        if test.guess is False:
            break
        if test.guess is None:
            for counter in node.update:
                if isinstance(counter, ir.Assign):
                    bindings.assign(vm, counter.target, Unknown("a loop's length is not known"), scope)
            _perhaps(vm, circumstance("while `{}`", node.at), lambda: run_block(vm, node.body, scope), scope)
            break
        before = vm.conditions
        outcome = run_block(vm, node.body, scope)
        may_have_left, vm.conditions = vm.conditions != before, before
        if outcome in _LEAVES_LOOP:
            return None if outcome is ir.Exit.BREAK else outcome
        if not node.update and (may_have_left or isinstance(node.test, ir.Literal)):
            break
        run_block(vm, node.update, scope)
    return None


def _perhaps(vm: Machine, condition: Condition, action: Callable[[], Outcome], scope: Scope) -> None:
    """Run a loop's body once, for a loop that may run any number of times."""
    skipped: Arm[Outcome] = empty_arm(vm, condition.opposite, None)
    merge_writes(vm, run_arm(vm, condition, action), skipped, scope.frame)


def attempt_hopefully(vm: Machine, node: ir.Try, scope: Scope) -> Outcome:
    # Start-up is taken to succeed: the handler runs only after a throw that is certain.
    outcome, has_read_absent = _attempt(vm, node.body, scope)
    handler = node.catches[0].body if node.catches else ()
    if has_read_absent or (outcome is ir.Exit.THROW and handler):
        outcome = run_block(vm, handler, scope)
    return run_block(vm, node.final, scope) or outcome


def _attempt(vm: Machine, body: ir.Block, scope: Scope) -> tuple[Outcome, bool]:
    """Run a block. If all that it did was to return or name an absent value, undo that and say so."""
    returns, names = scope.frame.returns, scope.function_scope
    match body:
        case (ir.Assign(ir.Name(name)),):
            before, outcome = names.slots.get(name), run_block(vm, body, scope)
            is_absent = isinstance(names.slots.get(name), Absent)
            if is_absent and before:
                vm.write(names, name, before)
            return outcome, is_absent
        case (ir.Jump(ir.Exit.RETURN),):
            outcome = run_block(vm, body, scope)
            is_absent = bool(returns) and isinstance(returns[-1][1], Absent)
            if is_absent:
                returns.pop()
            return outcome, is_absent
    return run_block(vm, body, scope), False


def _jump(vm: Machine, node: ir.Jump, scope: Scope) -> Outcome:
    if node.exit is ir.Exit.RETURN:
        value = vm.eval(node.value, scope) if node.value else NONE
        scope.frame.returns.append((vm.conditions_since(scope.frame.conditions), value))
        if vm.watcher:
            vm.watcher.watch_return(node)
    elif node.exit is ir.Exit.THROW:
        vm.throw(node, scope)
    return node.exit


def _scoped(vm: Machine, node: ir.Scoped, scope: Scope) -> Outcome:
    inner = Scope(scope, scope.frame, is_block=True, cls=scope.cls)
    if not node.breakable:
        return run_block(vm, node.body, inner)
    with vm.under(()):
        outcome = run_block(vm, node.body, inner)
    return None if outcome is ir.Exit.BREAK else outcome


def _assign(vm: Machine, node: ir.Assign, scope: Scope) -> Outcome:
    """In a module that runs only for one of its values, the others are not computed until they are read."""
    target = node.target
    if (
        vm.journal is None
        and _is_on_demand(vm, scope)
        and isinstance(target, ir.Name)
        and target.name not in scope.slots
        and _may_be_costly(vm, node.value)
    ):
        # In a class, what is bound further down must not hide a name of the module.
        is_in_class = vm.reads_details and scope.cls is not None
        seen = (
            Scope(scope.parent, scope.frame, cls=scope.cls, slots=dict(scope.slots)) if is_in_class else scope
        )
        scope.slots[target.name] = Lazy(lambda: _compute(vm, node, seen))
    else:
        vm.eval(node, scope)
    return None


def _is_on_demand(vm: Machine, scope: Scope) -> bool:
    """The body of a module's class runs for one of its values too, unless it has routes."""
    if scope.cls is None or not vm.language.defers_class_attributes:
        return scope.parent is None and scope.frame.module.is_on_demand
    node = scope.cls.node
    return scope.cls.scope.parent is None and not vm.wiring.in_body(node.at.path, node.body)


def _may_be_costly(vm: Machine, value: ir.Node) -> bool:
    if vm.reads_details:
        return not isinstance(value, ir.Literal | ir.Function | ir.Class)
    if not isinstance(value, ir.Call):
        return isinstance(value, ir.MapOf | ir.ListOf | ir.Index | ir.Member)
    # A call that is given a path may be filling a registry of routes, so it cannot wait.
    given = [one for a in value.arguments for one in (a.entries if isinstance(a, ir.MapOf) else (a,))]
    literals = (one.value if isinstance(one, ir.Pair) else one for one in given)
    return not any(isinstance(one, ir.Literal) and str(one.value).startswith("/") for one in literals)


def _compute(vm: Machine, node: ir.Assign, scope: Scope) -> Value:
    with vm.budget.for_wiring():
        return bindings.assigned_value(vm, node, scope)


def _import(vm: Machine, node: ir.Import, scope: Scope) -> Outcome:
    vm.language.run_import(vm, node, scope)
    return None


def _export(vm: Machine, node: ir.Export, scope: Scope) -> Outcome:
    module = scope.frame.module
    binding = Lazy(lambda: vm.eval(node.value, scope), is_live=True)
    if node.name is None:
        module.stars.append(binding)
    else:
        module.slots[node.name] = binding if isinstance(node.value, ir.Name) else vm.eval(node.value, scope)
    return None


def _field(vm: Machine, node: ir.Field, scope: Scope) -> Outcome:
    if scope.cls:
        scope.cls.fields.append(node)
    return None


_RUNNERS: dict[type[ir.Node], Callable[[Machine, Any, Scope], Outcome]] = {
    ir.Assign: _assign,
    ir.If: _if,
    ir.Each: _each,
    ir.While: _while,
    ir.Try: lambda vm, node, scope: vm.attempt(node, scope),
    ir.Jump: _jump,
    ir.Scoped: _scoped,
    ir.Import: _import,
    ir.Export: _export,
    ir.Field: _field,
}
