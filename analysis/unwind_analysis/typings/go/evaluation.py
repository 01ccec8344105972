"""Go as it is evaluated for a request: errors can happen, and what is not known still has its static type."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.symbols import Encoded, Missing, unknown
from unwind_analysis.evaluate.branches import without_none
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Applied,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Class,
    Closure,
    Const,
    Library,
    Many,
    Module,
    Native,
    Obj,
    Scope,
    Seq,
    Symbol,
    Unknown,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.languages.go.names import PARAMETERS
from unwind_analysis.languages.go.semantics import GoSemantics
from unwind_analysis.shapes.contract import BASIC, BEARER
from unwind_analysis.typings.go import carrying, comparing, errors, kinds, lending, standard, values
from unwind_analysis.typings.go.values import Instance, Nil

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_OBSERVES = re.compile(r"(^|/)(logger|logging|metrics|telemetry|tracing)/(?!.*(handler|api|route))")


class RequestSemantics(GoSemantics):
    extra_helper_depth = 2

    def __init__(self, session: Session) -> None:
        super().__init__(session.memory)
        self._session = session
        self._vm = session.vm
        self._takes_bearer: Step | None = None

    def start(self, vm: Machine) -> None:
        super().start(vm)
        vm.library |= errors.FUNCTIONS | standard.functions(self._session)
        error_as = partial(comparing.error_as, self._session, self._types)
        vm.library |= {f"{package}.As": error_as for package in errors.PACKAGES}

    def declare(self, vm: Machine, value: Value, written: ir.Node, scope: Scope) -> Value:
        return values.declare(self._session, value, written, scope)

    def carry(self, vm: Machine, value: Value, carry: Callable[[Value], Value]) -> Value | None:
        if isinstance(value, Closure):
            carrying.type_captured(vm, value, carry)
        if isinstance(value, Obj) and value.cls and isinstance(cls := carry(value.cls), Class):
            return carrying.carry_struct(vm, value, cls, carry)
        return None

    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        if (kind := self._types.named.get(owner)) and (method := kinds.method_of(vm, kind, name)):
            return Bound(method, owner)
        if isinstance(owner, Nil) or (isinstance(owner, Obj) and owner.cls):
            kind_of_owner = values.type_of(self._session, owner) or kinds.ANY
            return values.member_of(self._session, owner, kind_of_owner, name)
        # Any other constant, or an unknown value, that has a type got it from start-up's heap.
        return None if isinstance(owner, Const | Unknown) else super().builtin_member(vm, owner, name)

    def call(self, vm: Machine, node: ir.Call, callee: Value, arguments: Arguments) -> Value:
        if node.constructs:
            return self._build(vm, node, base_of(callee), arguments)
        if len(arguments.positional) == 1 and isinstance(several := arguments.at(0), values.Results):
            arguments = replace(arguments, positional=list(several.items), written=[])
        match callee:
            case Class() | Applied():
                return vm.each(arguments.at(0), lambda one: self._convert(vm, callee, one))
            case Choice():
                return vm.each(without_none(callee), lambda one: self.call(vm, node, one, arguments))
            case Native():
                return vm.call_with(callee, arguments)
            case Library(path) if path in vm.library:
                self._note_compared(arguments.positional if not path.startswith("fmt.") else [])
                return vm.call_with(callee, arguments)
            case Closure() | Bound() if self._vm.exchange and (observer := _observer(callee, arguments)):
                body = vm.sources.body(observer.node.at.path, observer.node.body) or ir.Body(())
                return vm.declare(unknown(), None, body.full_type, observer.scope)
            case Bound(function, Obj() as recorder) if function.node.name == "WriteHeader":
                # A writer that wraps the request's may hold the status back, but sends it in the end.
                if isinstance(writer := vm.read(recorder, "ResponseWriter"), values.Lent):
                    vm.call_with(vm.member(writer, "WriteHeader"), arguments)
            case Closure() if arguments.types:
                callee = _instantiated(vm, callee, vm.eval(arguments.types.node, arguments.types.scope))
        is_own = isinstance(callee, Closure | Bound)
        follow = partial(vm.call_with, callee, arguments)
        try:
            if isinstance(first := arguments.get(0), values.Lent) and isinstance(callee, Closure | Bound):
                function = callee.function if isinstance(callee, Bound) else callee
                follow = partial(first.follow, function, arguments.positional, follow)
            result = follow()
        except ThrownError:
            if is_own:
                raise
            # Where other languages throw, as for a token that is missing, Go returns an error.
            return Missing(None)
        if isinstance(result, Unknown | Library):
            lending.leave(self._session, ir.called_name(node) or "", arguments.positional, is_own=is_own)
        return result

    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        found = super().global_name(vm, name, module)
        if isinstance(found, Builtin) and name in ("len", "append", "<extend>"):
            return Builtin(lambda _, given: self._built_in(found.handler(vm, given), given.at(0), name))
        return found

    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        match operator, operands:
            case "succeeded", [Seq([error])]:
                return errors.succeeded(error)
            case "failed", [Seq([error])]:
                return errors.failed(error)
            case ("fail", [result]) | ("as", [result, _]) | ("result", [Missing() as result, _]):
                return result
            case "==", [left, right]:
                self._note_compared(operands)
                found = comparing.equals(left, right) or comparing.equals(right, left)
                return found or super().operate(vm, operator, operands)
            case "assert", [value, kind]:
                holds = comparing.is_a(vm, self._types, value, kind)
                is_other = isinstance(holds, Const) and not holds.value and not isinstance(value, Missing)
                return Seq([NONE if is_other else value, holds])
            case "is", [value, kind]:
                return comparing.is_a(vm, self._types, value, kind)
            case "lend", [_, value]:
                return lending.lent(self._session, value)
            case "subscript", [Closure() as function, kind]:
                return _instantiated(vm, function, Seq([kind]))
            case "slice", [Symbol() | Missing() as whole, *_]:
                return whole
            case "look up", [_, values.Withheld()]:
                self._note_compared(operands)
            case "look up", [Symbol() as owner, key]:
                found = vm.item(owner, key)
                return Seq([found, Const(False) if isinstance(found, Missing) else unknown()])
            case "look up", [Missing() as owner, _]:
                return Seq([owner, Const(False)])
            case "look up", [Obj(is_map=True) as owner, _] if not owner.slots:
                return Seq([self._entry_of(owner), unknown()])
            case "variable", [_, Seq() | Obj() as value] if carrying.is_blank(value):
                return unknown()
            case "range", [Symbol() | Seq() as source]:
                pairs = super().operate(vm, operator, operands)
                return Seq([_paired(one) for one in vm.items(pairs or source)])
        return super().operate(vm, operator, operands)

    def _build(self, vm: Machine, node: ir.Call, kind: Value, given: Arguments) -> Value:
        made = self._types.build(vm, kind, given)
        keys = [one.key for one in node.arguments if isinstance(one, ir.Pair)]
        quoted = [key for key in keys if isinstance(key, ir.Literal) and key.at]
        if isinstance(made, Obj) and made.cls is None:
            made.is_map |= bool(quoted) or kinds.path_of(kind) in standard.MAPS
        if isinstance(made, Obj) and made.is_map:
            # A key that is not in quotes is a constant, whose name says nothing.
            made.is_open, made.prototype = len(quoted) < len(keys), None
            made.slots = {key.value: made.slots[key.value] for key in quoted if key.value in made.slots}
            made.keys = {key.value: Const(key.value, (key.at,)) for key in quoted if key.at}
        elif isinstance(kind, Class):
            self._vm.touch(kind.node.at)
            self._name(made, kind)
        return made

    def _convert(self, vm: Machine, kind: Value, value: Value) -> Value:
        is_other_struct = isinstance(value, Obj) and value.cls and not kinds.is_vague(vm, kind)
        if is_other_struct or isinstance(value, Instance | Library) or type(value) is Unknown:
            return values.instance(self._session, kind)
        cls = kinds.class_of(kind)
        if cls is None or isinstance(value, Missing):
            return value
        return self._name(self._types.convert(vm, cls, value), cls)

    def _name(self, value: Value, kind: Class) -> Value:
        if (
            isinstance(value, Obj)
            and value.cls
            and value.cls is not kind
            and not kinds.is_vague(self._vm, kind)
        ):
            value.slots[values.FULL_TYPE] = kind
        elif isinstance(value, Seq) and self._vm.exchange:
            self._vm.annotated[value] = lambda: kind
        return value

    def _built_in(self, result: Value, first: Value, name: str) -> Value:
        if name == "len":
            return values.instance(self._session, kinds.INT) if isinstance(result, Unknown) else result
        if isinstance(first, Encoded):
            # It is given a final newline.
            return first
        if self._vm.exchange and (kind := values.type_of(self._session, first)):
            self._vm.annotated[result] = lambda: kind
        return result

    def _note_compared(self, compared: list[Value]) -> None:
        """`Authorization` is taken to hold a bearer token, unless the code looks only for another kind."""
        for one in compared:
            if isinstance(one, values.Withheld):
                one.is_used = True
        step = self._vm.exchange and self._vm.exchange.current
        for word in (text_of(one) or "" for one in compared) if step and step.schemes else ():
            if step and word.lower().strip() == "bearer":
                self._takes_bearer = step
                step.schemes += [BEARER] if BASIC in step.schemes else []
            elif step and word.lower().strip() == "basic" and BEARER in step.schemes:
                kept = (one for one in step.schemes if one != BEARER or self._takes_bearer is step)
                step.schemes[:] = [*kept, BASIC]

    def _entry_of(self, owner: Obj) -> Value:
        kind = values.type_of(self._session, owner)
        return (kind and values.instance(self._session, kind).element(self._vm)) or unknown()


def _observer(callee: Closure | Bound, given: Arguments) -> Closure | None:
    """Logging and metrics say nothing of a request, unless they are given it or a function to run."""
    function = callee.function if isinstance(callee, Bound) else callee
    is_aside = _OBSERVES.search(function.node.at.path) and function.node.name
    return (
        function
        if is_aside and not any(isinstance(one, Part | Closure) for one in given.positional)
        else None
    )


def _instantiated(vm: Machine, function: Closure, given: Value) -> Closure:
    body = vm.sources.body(function.node.at.path, function.node.body) or ir.Body(())
    match body.statements:
        case (ir.Assign(ir.Name(slot), ir.ListOf(items)), *_) if slot == PARAMETERS:
            names = [str(one.value) for one in items if isinstance(one, ir.Literal)]
            return replace(function, scope=kinds.bound_to(function.scope, names, tuple(vm.items(given))))
    return function


def _paired(item: Value) -> Value:
    return (
        Many(item.reason, sample=Seq([unknown(), item.sample]))
        if isinstance(item, Many) and item.sample
        else item
    )
