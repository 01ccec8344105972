"""Bind names: lookup, assignment, unpacking, parameters and declared types."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.values import (
    FOREIGN,
    NONE,
    Alias,
    Arguments,
    Choice,
    Closure,
    Const,
    Library,
    Many,
    Obj,
    Scope,
    Seq,
    Symbol,
    Unknown,
    Value,
    assume,
    unknown_from,
)

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

# Reading a member of an enum costs three calls' time.
_BLOCK, _FUNCTION, _NEAREST = ir.Binding.BLOCK, ir.Binding.FUNCTION, ir.Binding.NEAREST
_POSITIONAL = ir.Passing.POSITIONAL


def look_up(vm: Machine, name: str, scope: Scope | None) -> Value | None:
    while scope is not None:
        if name in scope.slots and (value := vm.read(scope, name)) is not None:
            return value
        scope = scope.parent
    return None


def assign(vm: Machine, target: ir.Node, value: Value, scope: Scope) -> None:
    if type(target) is ir.Name:
        vm.write(_home(target.name, target.binding, scope), target.name, value)
        if type(value) is Closure and scope.parent is None:
            value.alias = value.alias or ir.label(target)
    elif type(target) is ir.Member:
        members.set_member(vm, vm.eval(target.owner, scope), target.name, value)
    elif type(target) is ir.Index:
        members.set_item(vm, vm.eval(target.owner, scope), vm.eval(target.key, scope), value)
    elif type(target) is ir.Unpack:
        unpack = _unpack_by_position if target.by_position else _unpack_by_key
        for part, found in zip(target.parts, unpack(vm, target.parts, value, scope), strict=True):
            assign(vm, part.target, _or_default(vm, found, part.default, scope, part.target), scope)


def assigned_value(vm: Machine, node: ir.Assign, scope: Scope) -> Value:
    value = vm.eval(node.value, scope)
    if scope.parent is None and isinstance(value, Library | Obj) and value.alias is None:
        match node:
            case ir.Assign(ir.Name(name), ir.Call() | ir.MapOf() | ir.Deferred()) if name[:1] != "<":
                value.alias = Alias(scope.frame.module.path, name)
    return (
        vm.declare(value, node.annotation, node.full_type, scope)
        if node.annotation or node.full_type
        else value
    )


def bind_parameters(vm: Machine, body: ir.Body, arguments: Arguments, scope: Scope) -> None:
    positional, named = list(arguments.positional), dict(arguments.named)
    for parameter in body.parameters:
        value: Value | None
        if positional and parameter.passing is _POSITIONAL:
            value = positional[0]
            value = unknown_from(value) if type(value) is Many else positional.pop(0)
        elif parameter.passing is ir.Passing.REST:
            value, positional = vm.new_list(positional), []
        elif parameter.passing is ir.Passing.ALL:
            more = [Many("it is passed in by code that was not followed")] if arguments.is_open else []
            value = vm.new_list([*arguments.positional, *more])
        elif parameter.passing is ir.Passing.NAMED_REST:
            value = Obj(is_map=True, is_open=arguments.is_open)
            value.slots.update(named.items())
        else:
            value = named.pop(parameter.name or "", None)
        if value is None:
            value = _missing_argument(vm, parameter, arguments, scope)
        elif parameter.default is not None and vm.language.absent_is_none:
            value = _or_default(vm, value, parameter.default, scope, parameter.target)
        if parameter.annotation or parameter.full_type:
            value = vm.declare(value, parameter.annotation, parameter.full_type, scope)
        assign(vm, parameter.target, value, scope)


def declare_class(vm: Machine, value: Value, annotation: ir.Node | None, scope: Scope) -> Value:
    """Attach a declared type to a value that is not known, since the type may say enough."""
    if annotation is None:
        return value
    if type(value) is Unknown and value.stand_in is None:
        return Unknown(
            value.reason,
            value.text,
            value.sources,
            lambda: vm.eval(annotation, scope),
            is_lost_module=value.is_lost_module,
            origin=value.origin,
        )
    if type(value) is Library and value.path.endswith(")") and value.stand_in is None:
        return replace(value, declared=lambda: vm.eval(annotation, scope))
    if type(value) is Choice:
        return Choice(tuple((when, declare_class(vm, one, annotation, scope)) for when, one in value.options))
    return value


def element_of(vm: Machine, source: Value, element: Unknown) -> Unknown:
    """An element of an unknown list has its declared type, since lowering drops `list[…]` from types."""
    if isinstance(source, FOREIGN) and not vm.reads_details:
        element.declared = source.declared
    return element


def _home(name: str, binding: ir.Binding, scope: Scope) -> Scope:
    while binding is not _BLOCK and scope.parent is not None:
        if binding is _FUNCTION and not scope.is_block:
            break
        if binding is _NEAREST and name in scope.slots:
            break
        scope = scope.parent
    return scope


def _missing_argument(vm: Machine, parameter: ir.Parameter, arguments: Arguments, scope: Scope) -> Value:
    name = parameter.name or "an argument"
    if parameter.default is not None:
        return assume(vm.eval(parameter.default, scope), name if arguments.is_open else None)
    if vm.language.absent_is_none and not arguments.is_open:
        return NONE
    return Unknown(f"`{name}` is passed in by code that was not followed")


def _or_default(vm: Machine, value: Value, default: ir.Node | None, scope: Scope, target: ir.Node) -> Value:
    if default is None:
        return value
    if isinstance(value, Symbol):
        return value.or_else(vm, vm.eval(default, scope))
    # A null that was written down has a source, and unlike an absent value it selects no default.
    if isinstance(value, Const) and value.value is None and not value.sources:
        return assume(vm.eval(default, scope), value.assumed)
    if isinstance(value, FOREIGN) and isinstance(default, ir.Literal):
        is_setting = isinstance(value, Library) or value.text is None
        return assume(vm.eval(default, scope), ir.label(target)) if is_setting and default.value else value
    return value


def _unpack_by_position(vm: Machine, parts: tuple[ir.Part, ...], value: Value, scope: Scope) -> list[Value]:
    if isinstance(value, Choice):
        rows = [(when, _unpack_by_position(vm, parts, one, scope)) for when, one in value.options]
        return [choose((when, row[n]) for when, row in rows) for n in range(len(parts))]
    # An object that is unpacked is a named tuple.
    is_record = isinstance(value, Obj) and not value.is_map
    remaining = Seq(members.column(vm, members.entries(vm, value), 1) if is_record else vm.items(value))
    if not remaining.is_exact:
        sample = next((one.sample for one in remaining.items[:1] if isinstance(one, Many)), None)
        return [(part.key and sample) or unknown_from(value) for part in parts]
    found: list[Value] = []
    for position, part in enumerate(parts):
        if part.key is None:
            length = max(len(remaining.items) - (len(parts) - position - 1), 0)
            found.append(vm.new_list(remaining.items[:length]))
            del remaining.items[:length]
        else:
            found.append(remaining.items.pop(0) if remaining.items else NONE)
    return found


def _unpack_by_key(vm: Machine, parts: tuple[ir.Part, ...], value: Value, scope: Scope) -> list[Value]:
    found: list[Value] = []
    taken: list[Value] = []
    for part in parts:
        if part.key is None:
            rest = Obj()
            members.copy_entries(vm, rest, value)
            for key in taken:
                rest.slots.pop(members.key_of(vm, key), None)
            found.append(rest)
        else:
            taken.append(vm.eval(part.key, scope))
            found.append(vm.item(value, taken[-1]))
    return found
