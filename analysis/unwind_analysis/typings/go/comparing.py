"""What can be told of `==`, a type assertion or `errors.As` before the program runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Missing, Reply, unknown
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Class, Const, Obj, Value, base_of, is_none
from unwind_analysis.languages.go.structs import Types
from unwind_analysis.typings.go import errors, kinds, values
from unwind_analysis.typings.go.errors import Fault
from unwind_analysis.typings.go.values import Instance

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session


def equals(value: Value, other: Value) -> Value | None:
    if isinstance(value, Missing) and isinstance(other, Const) and not other.assumed:
        return Const(not other.value)
    if isinstance(value, Input):
        return unknown()
    if isinstance(value, Obj) and values.MAY_BE_NIL in value.slots and is_none(other):
        return unknown()
    if errors.is_failure(value) and is_none(other):
        return Const(False)
    if isinstance(value, Fault) and value is not other:
        return Const(False) if errors.is_own(other) and not value.is_opaque else unknown()
    return None


def is_a(vm: Machine, types: Types, value: Value, kind: Value) -> Value:
    if isinstance(value, Reply):
        return Const(kinds.path_of(kind).endswith("HTTPError")) if not kinds.class_of(kind) else unknown()
    if is_none(value) or isinstance(value, Missing):
        return Const(is_none(kind))
    if isinstance(value, Fault):
        return Const(False) if not value.is_opaque and kinds.class_of(kind) else unknown()
    is_told = isinstance(value, Obj) and value.cls and isinstance(kind, Class)
    return types.is_a(vm, value, kind) if is_told else unknown()


def error_as(session: Session, types: Types, vm: Machine, given: Arguments) -> Value:
    target, chain = given.at(1), errors.chain_of(given.at(0))
    kind = kinds.pointee(values.type_of(session, target) or kinds.ANY)
    outcomes = [(one, is_a(vm, types, one, base_of(kind))) for one in chain]
    found = [one for one, outcome in outcomes if isinstance(outcome, Const) and outcome.value]
    if found and isinstance(target, Instance):
        target.actual = choose(((), one) for one in found)
    elif isinstance(target, Obj):
        target.is_open = True
        for name, held in found[0].slots.items() if len(found) == 1 and isinstance(found[0], Obj) else ():
            vm.write(target, name, held)
    if found == [given.at(0)]:
        return Const(True)
    return unknown() if found or not all(isinstance(one, Const) for _, one in outcomes) else Const(False)
