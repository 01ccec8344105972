"""Call test code, and hand every other call to the models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_play.mining import effects, members, methods
from unwind_play.mining.sources import is_test_code
from unwind_play.mining.values import (
    MISSING,
    UNDEFINED,
    Class,
    Function,
    Instance,
    Method,
    Model,
    Module,
    Named,
    Outside,
    Scope,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_MOST_DEPTH = 16


class ReturnError(Exception):
    pass


class BreakError(Exception):
    pass


class ContinueError(Exception):
    pass


class ThrowError(Exception):
    pass


JUMPS = {
    ir.Exit.RETURN: ReturnError,
    ir.Exit.BREAK: BreakError,
    ir.Exit.CONTINUE: ContinueError,
    ir.Exit.THROW: ThrowError,
}


def invoke(vm: Machine, owner: Value, name: str, given: list[Value], named: Named) -> Value:
    if name == "then" and given and vm.language == "javascript":
        return vm.call(given[0], owner)
    if name in ("catch", "finally") and vm.language == "javascript":
        return owner
    if isinstance(owner, Model):
        return owner.invoke(vm, name, given, named)
    if isinstance(owner, dict) and isinstance(owner.get(name), Function):
        return call(vm, vm.bound(owner[name], owner), given, named)
    if not isinstance(owner, Outside | Instance | Class | Module | members.Above):
        return methods.invoke(vm, owner, name, given, named)
    found = members.member(vm, owner, name)
    return call(vm, vm.bound(found, owner) if isinstance(owner, Outside) else found, given, named)


def call(vm: Machine, callee: Value, given: list[Value], named: Named) -> Value:
    if isinstance(callee, Method):
        return invoke(vm, callee.owner, callee.name, given, named)
    if isinstance(callee, Model):
        return callee.invoke(vm, "", given, named)
    if isinstance(callee, Class):
        return _construct(vm, callee, given, named)
    if isinstance(callee, Function):
        if is_test_code(callee.scope.path):
            return _follow(vm, callee, given, named)
        owner = f"{callee.owner.name}." if callee.owner else ""
        callee = Outside.called(f"{owner}{callee.node.name or 'default'}", is_own=True)
    if not isinstance(callee, Outside):
        callee = Outside.called(callee.what if isinstance(callee, Unknown) else "a value")
    for reader in vm.readers:
        if (result := reader(vm, callee, given, named)) is not MISSING:
            return result
    return effects.of_call(vm, callee, given, named)


def _follow(vm: Machine, function: Function, given: list[Value], named: Named) -> Value:
    if vm.depth >= _MOST_DEPTH:
        vm.obstruct("nests its helpers too deep to follow")
        return Unknown()
    scope = Scope(function.scope.path, function.scope)
    if function.owner:
        scope.names[ir.OWNER] = function.owner
    if function.this is not MISSING:
        scope.names[ir.THIS] = function.this
        given = [function.this, *given] if vm.language == "python" else given
    body = vm.sources.body(scope.path, function.node.body)
    outer, vm.collected, vm.at = (vm.collected, vm.at), [], function.node.at
    vm.depth += 1
    try:
        _bind_parameters(vm, body.parameters, list(given), dict(named), scope)
        vm.run(body.statements, scope)
    except ReturnError as jump:
        return jump.args[0]
    except (ThrowError, BreakError, ContinueError):
        vm.obstruct("throws an error")
        return Unknown()
    finally:
        vm.depth -= 1
        vm.collected, vm.at = outer
    return Unknown() if vm.doubt else None


def _bind_parameters(
    vm: Machine, parameters: tuple[ir.Parameter, ...], given: list[Value], named: Named, scope: Scope
) -> None:
    for one in parameters:
        value: Value
        if one.passing in (ir.Passing.REST, ir.Passing.ALL):
            value, given = given, []
        elif one.passing is ir.Passing.NAMED_REST:
            value = named
        elif given and one.passing is ir.Passing.POSITIONAL:
            value = given.pop(0)
        else:
            value = named.pop(one.name or "", UNDEFINED)
        is_default = value is UNDEFINED and one.default
        vm.bind(one.target, vm.evaluate(one.default, scope) if is_default else value, scope)


def _construct(vm: Machine, cls: Class, given: list[Value], named: Named) -> Value:
    made = Instance(cls)
    found = (cls.find(one) for one in ("__init__", "constructor"))
    if constructor := next((one for one in found if isinstance(one, Function)), None):
        if is_test_code(cls.scope.path):
            call(vm, vm.bound(constructor, made), given, named)
            return made
        return call(vm, Outside.called(cls.name, is_own=True), given, named)
    if not is_test_code(cls.scope.path) and not cls.fields:
        return call(vm, Outside.called(cls.name, is_own=True), given, named)
    if effects.is_factory(cls):
        return call(vm, Outside.called(f"{cls.name}.create"), given, named)
    made.fields = dict(zip((one.name for one in cls.fields), given, strict=False)) | named
    return made
