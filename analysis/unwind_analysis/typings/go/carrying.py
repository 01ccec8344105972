"""Give what start-up left unknown its declared type, as it is carried over to a request's machine."""

from collections.abc import Callable, Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Class,
    Closure,
    Const,
    Lazy,
    Obj,
    Scope,
    Seq,
    Value,
    is_none,
)
from unwind_analysis.languages.go.names import FUNCTION, POINTER
from unwind_analysis.typings.go import kinds

Carry = Callable[[Value], Value]

_IS_TYPED = "<is typed>"


def carry_struct(vm: Machine, struct: Obj, cls: Class, carry: Carry) -> Obj:
    """Code that start-up did not follow may have set the other fields."""
    fields = {field.name: field for field in kinds.fields_of(vm, cls)}
    slots: dict[Hashable, Value] = {}
    for name, held in struct.slots.items():
        value = held.value if isinstance(held, Lazy) else held
        if value and not is_blank(value) and isinstance(name, str) and (field := fields.get(name)):
            slots[name] = _typed(vm, partial(carry, value), field.node.full_type, field.scope)
    return Obj(cls, is_open=True, slots=slots)


def is_blank(value: Value) -> bool:
    """A map or a list that starts empty is there for requests to fill."""
    is_empty_map = isinstance(value, Obj) and value.is_map and not value.slots
    return is_none(value) or is_empty_map or (isinstance(value, Seq) and not value.items)


def type_captured(vm: Machine, function: Closure, carry: Carry) -> None:
    """A function literal sees the parameters of the functions around it."""
    path, key, scope = function.node.at.path, function.node.body, function.scope.function_scope
    while scope.parent is not None and len(key) > 1:
        key, carried = key[:-1], carry(scope)
        if not isinstance(carried, Scope) or _IS_TYPED in carried.slots:
            return
        carried.slots[_IS_TYPED] = TRUE
        # Whichever function is carried first, all those in the scope depend on this.
        with vm.remembering(carried, is_lasting=True):
            body = vm.sources.body(path, key) or ir.Body(())
        for parameter in body.parameters:
            held = scope.slots.get(parameter.name)
            if held and not isinstance(held, Const | Lazy):
                written = parameter.full_type
                is_copy = not (isinstance(written, ir.Operator) and written.operator == POINTER)
                compute = partial(_carry_copy, vm, held, carry) if is_copy else partial(carry, held)
                carried.slots[parameter.name] = _typed(vm, compute, written, carried)
        scope = scope.parent.function_scope


def _carry_copy(vm: Machine, held: Value, carry: Carry) -> Value:
    """Nothing else can set a callback, such as a guard's skipper, in options that are passed by value."""
    value = carry(held)
    if not (isinstance(held, Obj) and not held.is_open and isinstance(value, Obj) and value.cls):
        return value
    unset = (one for one in kinds.fields_of(vm, value.cls) if one.name not in held.slots)
    callbacks: dict[Hashable, Value] = {
        one.name: NONE for one in unset if kinds.path_of(kinds.underlying(vm, one.type(vm))) == FUNCTION
    }
    return Obj(value.cls, is_open=True, slots=callbacks | value.slots) if callbacks else value


def _typed(vm: Machine, compute: Callable[[], Value], written: ir.Node | None, scope: Scope) -> Lazy:
    return Lazy(lambda: vm.declare(compute(), None, written, scope))
