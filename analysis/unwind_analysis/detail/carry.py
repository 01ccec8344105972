"""Rebuild a value of start-up's heap in the detail machine, from the code as it now stands.

A module is loaded anew, a function gets a copy of its scope, and a library's value is made again by the calls
that made it. Start-up's heap is only read, so nothing here adds to what a boot depends on.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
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
    Many,
    Module,
    Obj,
    Origin,
    Pattern,
    Postponed,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
)


class Carrier:
    def __init__(self, vm: Machine, origins: dict[Value, Origin]) -> None:
        self._vm = vm
        self._origins = origins
        self._carried: dict[Value, Lazy] = {}

    def __call__(self, value: Value) -> Value:
        if isinstance(value, Const | Pattern):
            return value
        if value not in self._carried:
            self._carried[value] = Lazy(partial(self._rebuild, value))
        return self._vm.force(self._carried[value]) or Unknown("it is defined by itself")

    def arguments(self, given: Arguments) -> Arguments:
        named = {name: self(value) for name, value in given.named.items()}
        types = given.types and Postponed(given.types.node, self.scope(given.types.scope))
        return Arguments(list(map(self, given.positional)), named, given.written, given.is_open, types)

    def scope(self, scope: Scope) -> Scope:
        carried = self(scope)
        return carried if isinstance(carried, Scope) else Scope(None, Frame(Module(scope.frame.module.path)))

    def _rebuild(self, value: Value) -> Value:
        vm = self._vm
        if own := vm.language.carry(vm, value, self):
            return own
        if origin := (value.origin if isinstance(value, Unknown | Library) else self._origins.get(value)):
            made = self._replay(origin)
            if isinstance(value, Library) and isinstance(made, Library | Obj):
                made.alias = made.alias or value.alias
            return made
        match value:
            case Module():
                return vm.module(value.path)
            case Scope():
                return self._scope(value)
            case Closure():
                return self._function(value)
            case Bound(function, this, is_fixed) if isinstance(carried := self(function), Closure):
                return Bound(carried, self(this), is_fixed)
            case Class():
                return classes.define(vm, value.node, self.scope(value.scope))
            case Obj():
                return self._object(value)
            case Seq():
                return Seq(list(map(self, value.items)))
            case Choice():
                return type(value)(tuple((when, self(one)) for when, one in value.options))
            case Postponed(node, scope):
                return vm.eval(node, self.scope(scope))
            case Library(path, None):
                return Library(path)
            case Library(_, Value() as inner) | Builtin(wraps=Value() as inner):
                return self(inner)
            case Many():
                return Many(value.reason)
        return Unknown(value.reason if isinstance(value, Unknown) else "it is part of a framework")

    def _replay(self, origin: Origin) -> Value:
        vm, source = self._vm, self(origin.source)
        if origin.arguments is None:
            return source if origin.name is None else vm.member(source, origin.name)
        arguments = self.arguments(origin.arguments)
        vm.call_stack += [origin.call] if origin.call else []
        return vm.call_with(source, arguments)

    def _scope(self, scope: Scope) -> Value:
        vm, module = self._vm, self._vm.module(scope.frame.module.path)
        if scope is scope.frame.module.scope:
            return vm.load(module)
        parent = self.scope(scope.parent) if scope.parent else None
        frame = Frame(module, scope.frame.name)
        if scope.cls and isinstance(cls := self(scope.cls), Class):
            classes.prepare(vm, cls)
            return Scope(parent, frame, scope.is_block, cls, slots=cls.slots)
        return Scope(parent, frame, scope.is_block, slots=self._slots(scope))

    def _function(self, function: Closure) -> Value:
        owner = self(function.owner) if function.owner else None
        return replace(
            function,
            scope=self.scope(function.scope),
            owner=owner if isinstance(owner, Class) else None,
            wraps=function.wraps and self._unless_cyclic(function.wraps),
            decorators=(),
            slots=self._slots(function),
        )

    def _object(self, instance: Obj) -> Value:
        cls = self(instance.cls) if instance.cls else None
        return replace(
            instance,
            cls=cls if isinstance(cls, Class) else None,
            prototype=instance.prototype and self(instance.prototype),
            native=instance.native and self._unless_cyclic(instance.native),
            keys={key: one for key, one in instance.keys.items() if isinstance(one, Const)},
            strays=(),
            slots=self._slots(instance),
        )

    def _unless_cyclic(self, value: Value) -> Value | None:
        return None if isinstance(carried := self(value), Unknown) else carried

    def _slots(self, store: Store) -> dict[Hashable, Value]:
        """What start-up never computed stays unknown, so that its declared type can stand in for it."""
        slots: dict[Hashable, Value] = {}
        for key, held in store.slots.items():
            value = held.value if isinstance(held, Lazy) else held
            if value is not None and (key != ir.DECORATED):
                slots[key] = value if isinstance(value, Const) else Lazy(partial(self, value))
        return slots
