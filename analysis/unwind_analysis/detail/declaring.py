"""What a declared type adds to the value that it is declared for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis.detail.heap import HeapMachine
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Shaped, Typed
from unwind_analysis.evaluate.values import Applied, Choice, Class, Const, Library, Obj, Seq, Unknown, Value
from unwind_analysis.shapes import schemas

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session


def as_type(vm: HeapMachine, value: Value, declared: Callable[[], Value]) -> Value:
    """Return a value as it is once a type has been declared for it."""
    if type(value) is Unknown:
        return Typed(vm.session, declared) if value.text is None else value
    match value:
        case Const():
            pass
        case Input():
            value.is_of_type(declared())
        case Choice():
            return type(value)(tuple((when, as_type(vm, one, declared)) for when, one in value.options))
        case Typed() if type(value) is Typed:
            # Comparing the two types describes both, so it waits until the value is used.
            lazy = Typed(vm.session, partial(_better_type, vm.session, declared, value))
            lazy.name = value.name
            return lazy
        case Shaped() if not (schemas.types_of(value.schema) or {"object"}) & {"object", "array"}:
            return value
        case Shaped():
            # A type such as `object` says less than is known. One with fields may send less of a row.
            typed = Typed(vm.session, declared)
            return typed if vm.session.is_more_telling(typed.schema, value.schema) else value
        case Library(path) if "(" in path:
            return replace(value, declared=declared)
        case Obj(cls=None) | Seq() if vm.exchange:
            vm.annotated[value] = declared
        case Obj(cls=Class(node)) if vm.exchange and node.options and isinstance(declared(), Applied):
            # The instance of a generic class does not know its type arguments.
            vm.annotated[value] = declared
    return value


def _better_type(session: Session, declared: Callable[[], Value], value: Typed) -> Value:
    typed, plain = Typed(session, declared), session.types.plain
    if plain(typed.type) is plain(value.type):
        return typed.type
    return typed.type if session.is_more_telling(typed.schema, value.schema) else value.type
