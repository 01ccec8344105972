"""Calls: of the project's functions, of models, and of what is not known."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate import bindings, classes, members
from unwind_analysis.evaluate.branches import choose, circumstance, without_none
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Applied,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Class,
    Closure,
    Const,
    Frame,
    Lazy,
    Library,
    Maybe,
    Native,
    Obj,
    Origin,
    Postponed,
    Scope,
    Seq,
    Symbol,
    Unknown,
    Value,
    Visit,
    native_of,
    next_serial,
    unknown_from,
)
from unwind_analysis.limits import (
    MAX_CALL_DEPTH,
    MAX_RECURSION,
    MAX_TOO_DEEP_CALLS,
    OVERDRAFT,
    PATIENCE,
    PATIENCE_FOR_EFFECTS,
    UNKNOWN_CALL_COST,
)

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

# Values that neither run nor hold a router.
_INERT = frozenset({Const, Unknown, Library})


def evaluate_call(vm: Machine, node: ir.Call, scope: Scope) -> Value:
    intercept = vm.intercepts and type(node.callee) is ir.Member and vm.intercepts.get(node.callee.name)
    if intercept and (result := intercept(node, scope)):
        return result
    callee = vm.eval(node.callee, scope)
    is_lazy = type(callee) is Library and callee.path.startswith(vm.lazy_options)
    arguments = (is_lazy and _lazy_options(vm, node, scope)) or _evaluate_arguments(vm, node, scope)
    if node.type_arguments:
        arguments.types = Postponed(node.type_arguments, scope)
    if vm.wiring.is_site(node.at):
        vm.visits[node.at] = Visit(callee, arguments)
    vm.last_arguments[node.at] = arguments
    stack = vm.call_stack
    stack.append(node)
    try:
        if vm.watcher:
            return vm.watcher.watch_call(
                node, callee, arguments, partial(_perform, vm, node, callee, arguments)
            )
        return _perform(vm, node, callee, arguments)
    finally:
        stack.pop()


def _perform(vm: Machine, node: ir.Call, callee: Value, arguments: Arguments) -> Value:
    if node.constructs and isinstance(callee, Closure | Bound):
        return _construct_from_function(vm, callee, arguments)
    return vm.language.call(vm, node, callee, arguments) or call(vm, callee, arguments)


def evaluate_decorator(vm: Machine, node: ir.Decorate, scope: Scope) -> Value:
    """A decorator that is not followed is taken to keep what it decorates."""
    decorator = vm.eval(node.decorator, scope)
    target = vm.eval(node.target, scope)
    if isinstance(target, Closure):
        # Whatever the decorator is, it may call the function.
        target.slots[ir.DECORATED] = TRUE
    if isinstance(decorator, Closure) and isinstance(node.decorator, ir.Call):
        vm.decorating.setdefault(target, []).append(node.decorator)
    result: Value = decorator
    if not isinstance(decorator, Unknown | Library) or (
        isinstance(decorator, Library) and decorator.path in vm.library
    ):
        stack = vm.call_stack
        stack.append(node)
        try:
            result = vm.call(decorator, target)
        finally:
            stack.pop()
    if isinstance(result, Choice) and all(
        isinstance(one, Closure) and one.wraps for _, one in result.options
    ):
        # One wrapper is for coroutines and the other for plain functions, and they do the same.
        result = result.options[0][1]
    kept = result if isinstance(result, Closure | Bound | Class | Native) else target
    if isinstance(target, Closure) and isinstance(kept, Closure):
        is_same = isinstance(result, Closure) and result.node is target.node and result.scope is target.scope
        kept.decorators = target.decorators if is_same else ((decorator, node.decorator), *target.decorators)
    return kept


def call(vm: Machine, callee: Value, arguments: Arguments) -> Value:
    vm.budget.step()
    if type(callee) is Library or type(callee) is Unknown:
        return vm.call_foreign(callee, arguments)
    if type(callee) is Closure:
        return vm.call_function(callee, None, arguments)
    if isinstance(callee, Bound):
        return vm.call_function(callee.function, callee.this, arguments)
    if isinstance(callee, Native):
        return vm.guarded(callee.call, arguments)
    if isinstance(callee, Symbol) and (result := callee.call(vm, arguments)):
        return result
    if isinstance(callee, Class):
        return classes.instantiate(vm, callee, arguments)
    if isinstance(callee, Choice):
        return vm.each(without_none(callee), lambda one: call(vm, one, arguments))
    if isinstance(callee, Applied):
        return call(vm, callee.base, arguments)
    if isinstance(callee, Obj) and (method := members.find_member(vm, callee, "__call__")):
        return call(vm, method, arguments) if isinstance(method, Bound) else unknown_from(callee)
    return vm.call_foreign(callee, arguments)


def call_foreign(vm: Machine, callee: Value, arguments: Arguments) -> Value:
    if not isinstance(callee, Library) or callee.path not in vm.library:
        return _call_opaque(vm, callee, arguments)
    started = next_serial()
    result = vm.guarded(vm.library[callee.path], arguments)
    if isinstance(result, Native) and result.serial > started:
        vm.origins[result] = origin_of_call(vm, callee, arguments)
    return result


def origin_of_call(vm: Machine, callee: Value, arguments: Arguments) -> Origin:
    return Origin(callee, None, arguments, vm.call_stack[-1] if vm.call_stack else None)


def _evaluate_arguments(vm: Machine, node: ir.Call, scope: Scope) -> Arguments:
    arguments = Arguments([], {}, [])
    for argument in node.arguments:
        if type(argument) is ir.Spread:
            spread = vm.items(vm.eval(argument.value, scope))
            arguments.positional += spread
            arguments.written += [None] * len(spread)
        elif type(argument) is not ir.Pair:
            arguments.positional.append(vm.eval(argument, scope))
            arguments.written.append(argument)
        elif isinstance(argument.key, ir.Literal):
            name = str(argument.key.value)
            is_detail = name in vm.detail_arguments and vm.wiring.is_site(node.at)
            arguments.named[name] = (
                Unknown("it is no part of routing", origin=Origin(Postponed(argument.value, scope)))
                if is_detail
                else vm.eval(argument.value, scope)
            )
        else:
            named, arguments.spread = Obj(is_map=True), vm.eval(argument.value, scope)
            members.copy_entries(vm, named, arguments.spread)
            arguments.named.update((str(name), value) for name, value in named.slots.items())
            arguments.is_open = arguments.is_open or named.is_open
    return arguments


def _lazy_options(vm: Machine, node: ir.Call, scope: Scope) -> Arguments | None:
    """Evaluating `{ providers: […] }` would load each module that it names."""
    match node.arguments:
        case (ir.MapOf(entries) as written,) if all(map(ir.keyword, entries)):
            options = Obj(
                slots={ir.keyword(one): Lazy(partial(vm.eval, one.value, scope)) for one in entries}
            )
            return Arguments([options], written=[written])
    return None


def _construct_from_function(vm: Machine, callee: Closure | Bound, arguments: Arguments) -> Value:
    function = callee.function if isinstance(callee, Bound) else callee
    instance = Obj(prototype=vm.member(function, "prototype"))
    result = vm.call_function(function, instance, arguments)
    return result if isinstance(result, Obj | Native | Closure) else instance


def call_with_patience(vm: Machine, function: Closure, this: Value | None, arguments: Arguments) -> Value:
    node, budget = function.node, vm.budget
    identity = (node.at.path, node.body)
    name = f"`{node.name}`" if node.name else "a function"
    passed = [*arguments.positional, *arguments.named.values()]
    is_wiring = vm.wiring.in_body(*identity) or any(map(_is_router, (this, *passed)))
    if budget.runaways and node.at in budget.runaways:
        return _cut_short(f"{name} is called too often", passed)
    if is_too_deep(vm, function):
        budget.too_deep[node.at] += is_wiring
        if budget.too_deep[node.at] > MAX_TOO_DEEP_CALLS:
            stop_runaway(vm)
        return _cut_short(f"calls of {name} nest too deeply", passed)
    if not is_wiring and budget.patience < 1 and not _is_worth_trying(budget.patience, this, passed):
        origin = origin_of_call(vm, Bound(function, this) if this else function, arguments)
        return Unknown(f"{name} lies too deep in code that is not known", origin=origin)
    body = vm.enter(*identity)
    if body is None:
        return unknown_from(function)
    is_wiring = is_wiring or vm.wiring.is_named_in(body.called_names)
    started, conditions = next_serial(), vm.conditions
    vm.running.append((function, len(conditions)))
    try:
        with budget.for_wiring() if is_wiring else budget.for_call(_patience_for(vm)):
            result = result_of(run_function(vm, function, body, this, arguments))
    except OverrunError:
        if is_wiring:
            budget.overran.add(node.at.path)
        result = _cut_short(f"{name} takes too many steps to evaluate", passed)
    finally:
        vm.running.pop()
        vm.conditions = conditions
    note_wrapper(result, started, passed)
    return vm.declare(result, body.returns, body.full_type, function.scope)


def stop_runaway(vm: Machine) -> None:
    """Each wiring call has a budget of its own, so none of those under way would stop by itself."""
    vm.budget.runaways.update(function.node.at for function, _ in vm.running)


def note_wrapper(result: Value, started: int, passed: list[Value]) -> None:
    """A function that a call makes from the one function that it is given wraps that one."""
    if isinstance(result, Closure) and result.serial > started and result.wraps is None:
        result.wraps = _only_function(passed)


def run_function(
    vm: Machine, function: Closure, body: ir.Body, this: Value | None, arguments: Arguments
) -> Frame:
    frame = Frame(function.scope.frame.module, function.qualified_name or "", vm.conditions)
    scope = Scope(function.scope, frame)
    if vm.language.passes_self:
        if this is not None:
            arguments = Arguments([this, *arguments.positional], arguments.named, [], arguments.is_open)
        this = arguments.get(0) if function.owner else None
    if function.flavor is not ir.Flavor.LEXICAL and this is not None:
        scope.slots[ir.THIS] = this
    if function.owner:
        scope.slots[ir.OWNER] = function.owner
    bindings.bind_parameters(vm, body, arguments, scope)
    if body.is_generator:
        frame.yields = vm.new_list([])
    if vm.run(body.statements, scope) is None:
        frame.returns.append((vm.conditions_since(frame.conditions), NONE))
    return frame


def result_of(frame: Frame) -> Value:
    if frame.yields is not None:
        return frame.yields
    # Where all other ways out throw, the one return needs no condition.
    return frame.returns[0][1] if len(frame.returns) == 1 else choose(frame.returns)


def _is_worth_trying(patience: float, this: Value | None, passed: list[Value]) -> bool:
    """A function may add routes to a router within its reach, or compute a path from known scalars."""
    if any(map(_holds_router, (this, *passed))):
        return True
    return patience > -OVERDRAFT and bool(passed) and all(type(value) is Const for value in passed)


def _patience_for(vm: Machine) -> float:
    """A call whose result is dropped can matter only by what it does to known values."""
    call = vm.call_stack[-1] if vm.call_stack else None
    return PATIENCE_FOR_EFFECTS if isinstance(call, ir.Call) and call.is_statement else PATIENCE


def is_too_deep(vm: Machine, function: Closure) -> bool:
    """Recursion over known data ends by itself. Under conditions that keep growing, it would not."""
    earlier = [count for running, count in vm.running if running.node is function.node]
    if len(vm.running) >= MAX_CALL_DEPTH or len(earlier) >= MAX_RECURSION:
        return True
    return len(earlier) > 1 and len({*earlier, len(vm.conditions)}) > 2


def _cut_short(reason: str, passed: list[Value]) -> Value:
    for value in passed:
        if isinstance(native := native_of(value), Native):
            native.passed_to("a function that was cut short")
    return Unknown(reason)


def _is_router(value: Value | None) -> bool:
    native = value.native if type(value) is Obj else value
    return isinstance(native, Native | Class) and native.is_wiring


def _holds_router(value: Value | None) -> bool:
    return isinstance(value, Obj) and any(map(_is_router, value.slots.values()))


def _only_function(values: list[Value]) -> Value | None:
    functions = list(filter(_is_function, values))
    return functions[0] if len(functions) == 1 else None


def _is_function(value: Value | None) -> bool:
    while isinstance(value, Library):
        value = value.wraps
    return isinstance(value, Closure | Bound) or (isinstance(value, Builtin) and value.wraps is not None)


def _call_opaque(vm: Machine, callee: Value, arguments: Arguments) -> Value:
    """Call what is not followed. It may run a callback that registers routes, or keep a router."""
    vm.budget.patience -= UNKNOWN_CALL_COST
    caller = vm.call_stack[-1] if vm.call_stack else None
    passed = [*arguments.positional, *arguments.named.values()]
    routers = []
    for value in passed:
        if type(value) in _INERT:
            continue
        function = value.function if isinstance(value, Bound) else value
        if isinstance(function, Closure) and vm.wiring.in_body(function.node.at.path, function.node.body):
            name = _called(caller)
            wording = f"if `{name}` runs its callback" if name else "if a callback runs"
            with vm.under((circumstance(wording, caller.at if caller else None),)):
                call(vm, value, Arguments(is_open=True))
        for held in _contents(value):
            if isinstance(native := native_of(held), Native) and native.is_wiring:
                native.passed_to(f"`{name}`" if (name := _called(caller)) else "a function")
                native.lent_to(callee)
                routers += [held] if held is value else []
    if isinstance(callee, Library):
        wraps = routers[0] if len(routers) == 1 else _only_function(passed)
        inputs, origin = (*passed, *callee.inputs), origin_of_call(vm, callee, arguments)
        return Library(f"{callee.path}()", wraps, callee.declared, None, inputs, origin)
    result = unknown_from(callee)
    if isinstance(callee, Unknown):
        # Calling a value declared as `type[X]` gives an X, and lowering drops the `type`.
        result.declared = callee.declared
        result.origin = callee.origin and origin_of_call(vm, callee, arguments)
    return result


def _called(caller: ir.Node | None) -> str | None:
    return ir.label(caller.callee) if isinstance(caller, ir.Call) else None


def _contents(value: Value) -> list[Value]:
    if isinstance(value, Seq):
        return [one.options[0][1] if isinstance(one, Maybe) else one for one in value.items]
    if isinstance(value, Obj) and value.cls is None:
        return list(value.slots.values())
    return [value]
