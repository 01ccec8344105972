"""Named types and their values: fields that are zero until set, embedding, and values known only by type.

An instance that `is_open` may have been filled by code that was not followed. Its unset fields are unknown.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from unwind_analysis import ir
from unwind_analysis.evaluate import bindings, classes
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Choice,
    Class,
    Closure,
    Const,
    Library,
    Many,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    assume,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages.go.names import EMBEDDED, METHODS, NAMED, UNDERLYING
from unwind_analysis.limits import MAX_REFERENCE_HOPS


@dataclass(slots=True, eq=False)
class Nil(Const):
    """A field that was not seen being set. If it is used all the same, it is what `typed` says."""

    typed: Value | None = None


@dataclass(slots=True, eq=False, kw_only=True)
class NilInterface(Const):
    """The zero of an interface. Libraries are told a type by `new(Route)`."""

    interface: Class


class Types:
    def __init__(self) -> None:
        # The named type of a slice, a map, a function or a scalar, which holds its methods.
        self.named: dict[Value, Class] = {}
        self._built: Counter[Class] = Counter()
        self._depth = 0

    def zero(self, vm: Machine, kind: Value) -> Value:
        if isinstance(kind, Library):
            is_modelled = f"{kind.path}{{}}" in vm.library
            return self.build(vm, kind, Arguments()) if is_modelled else NONE
        if not isinstance(kind, Class):
            return unknown_from(kind)
        if _listed(vm, kind, METHODS) is not None:
            return NilInterface(None, interface=kind)
        underlying = _field(vm, kind, UNDERLYING)
        if underlying is None or underlying.value is None:
            return Obj(kind)
        if self._depth >= MAX_REFERENCE_HOPS:
            return Unknown("its type is defined by itself")
        with self._deeper():
            return self.convert(vm, kind, vm.eval(underlying.value, kind.scope))

    def convert(self, vm: Machine, kind: Class, value: Value) -> Value:
        if isinstance(value, Const) and value.value is not None:
            value = replace(value)
        if isinstance(value, Const | Seq | Closure | Obj) and not is_none(value):
            self.named[value] = kind
        if isinstance(value, Closure):
            value.slots[NAMED] = kind
        return value

    def build(self, vm: Machine, kind: Value, given: Arguments) -> Value:
        """Evaluate a composite literal. A library's type is modelled under its path and `{}`."""
        if isinstance(kind, Library) and (model := vm.library.get(f"{kind.path}{{}}")):
            return vm.guarded(model, given)
        slots: dict[Hashable, Value] = dict(given.named.items())
        if not isinstance(kind, Class):
            if given.positional:
                return vm.new_list(list(given.positional))
            for value in given.named.values():
                if isinstance(value, Native):
                    value.passed_to(
                        f"`{kind.path.rpartition('/')[2]}`" if isinstance(kind, Library) else "a struct"
                    )
            return Obj(slots=slots, prototype=kind)
        made = self.zero(vm, kind)
        if isinstance(made, Seq):
            made.items += given.positional
        elif isinstance(made, Obj):
            made.slots.update(
                zip((field.name for field in (made.cls or kind).fields), given.positional, strict=False)
            )
            made.slots.update(slots)
            kind.last_instance = made
            self._built[kind] += 1
        return made

    def element_type(self, vm: Machine, kind: Value) -> Value:
        underlying = _field(vm, kind, UNDERLYING) if isinstance(kind, Class) else None
        if isinstance(kind, Class) and underlying and underlying.annotation:
            return vm.eval(underlying.annotation, kind.scope)
        return unknown_from(kind)

    def copy(self, value: Value) -> Value:
        if isinstance(value, Obj) and value.cls:
            return Obj(value.cls, is_open=value.is_open, slots=dict(value.slots))
        return value

    def member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        if owner in self.named and (method := classes.find(vm, [self.named[owner]], name, owner)):
            return method
        match owner:
            case Nil(typed=Value() as typed):
                return vm.member(typed, name)
            case Obj(Class() as cls):
                return self._unset(vm, owner, cls, name) or self._promoted(vm, owner, cls, name)
            case Obj(prototype=Library(path)):
                return vm.member(Library(f"{path}()"), name)
            case Unknown(declared=declared) | Library(declared=declared) if declared:
                with vm.detached():
                    kind = declared()
                if isinstance(kind, Library) and isinstance(owner, Unknown) and "Middleware" in name:
                    # The type says which library's middleware this is.
                    return Library(f"{kind.path}().{name}")
                return self._by_type(vm, owner, kind, name) if isinstance(kind, Class) else None
        return None

    def is_a(self, vm: Machine, value: Value, kind: Value) -> Value:
        """Apply a type assertion. `kind` is a named type, or a value of any other type."""
        if isinstance(value, Unknown | Library):
            return unknown_from(value)
        own = self.named.get(value) or (value.cls if isinstance(value, Obj) else None)
        if isinstance(kind, Class):
            if (methods := _listed(vm, kind, METHODS)) is None:
                return Const(own is kind)
            return Const(all(self._has(vm, own, one) for one in methods)) if own else unknown_from(value)
        if isinstance(kind, Const) and isinstance(value, Const):
            return Const(own is None and type(kind.value) is type(value.value), (), value.assumed)
        if isinstance(kind, Const | Seq | Obj) or isinstance(value, Const | Seq):
            return Const(type(kind) is type(value))
        return unknown_from(value)

    def _unset(self, vm: Machine, owner: Obj, cls: Class, name: str) -> Value | None:
        field = _field(vm, cls, name)
        if field is None or field.value is None:
            return None
        with vm.detached():
            value = vm.eval(field.value, cls.scope)
        if owner.is_open:
            value = unset(name, value)
        if is_none(value):
            return Nil(
                None,
                typed=bindings.declare_class(
                    vm, Unknown(f"`{name}` is set at run time"), field.annotation, cls.scope
                ),
            )
        value = vm.declare(value, field.annotation, field.full_type, cls.scope)
        if not isinstance(value, Const):
            owner.slots[name] = value
        return value

    def _promoted(self, vm: Machine, owner: Obj, cls: Class, name: str) -> Value | None:
        if self._depth >= MAX_REFERENCE_HOPS:
            return None
        # A library's type does not list its members, so any of those that are embedded may have this one.
        undecided: list[str] = []
        for embedded, kind in _embedded(vm, cls):
            if isinstance(kind, Class) and self._has(vm, kind, name):
                undecided = [embedded]
                break
            if not isinstance(kind, Class) or _listed(vm, kind, EMBEDDED) != []:
                undecided.append(embedded)
        with self._deeper():
            found = [vm.member(vm.member(owner, embedded), name) for embedded in undecided]
        return next((one for one in found if not isinstance(one, Unknown | Library)), next(iter(found), None))

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _has(self, vm: Machine, cls: Class, name: str, below: tuple[Class, ...] = ()) -> bool:
        if _field(vm, cls, name) or name in cls.slots or name in (_listed(vm, cls, METHODS) or ()):
            return True
        kinds = (kind for _, kind in _embedded(vm, cls) if isinstance(kind, Class) and kind not in below)
        return any(self._has(vm, kind, name, (*below, cls)) for kind in kinds)

    def _by_type(self, vm: Machine, owner: Unknown | Library, kind: Class, name: str) -> Value | None:
        methods = _listed(vm, kind, METHODS)
        if methods is None:
            if _field(vm, kind, UNDERLYING):
                return classes.find(vm, [kind], name, owner)
            owner.stand_in = self._instance_for(kind)
            return vm.member(owner.stand_in, name)
        options = []
        for path, key in vm.wiring.methods_named(name):
            with vm.detached():
                vm.load(vm.module(path))
            method = vm.definitions.get((path, key))
            cls = method.owner if isinstance(method, Closure) else None
            if cls and all(self._has(vm, cls, one) for one in methods):
                wording = f"if the `{kind.qualified_name}` in use is a `{cls.qualified_name}`"
                options.append(
                    ((circumstance(wording, cls.node.at),), vm.member(self._instance_for(cls), name))
                )
        return Choice(tuple(options)) if options else None

    def _instance_for(self, cls: Class) -> Obj:
        """The one server that a program builds is also the one that reaches code that was not followed."""
        only = cls.last_instance if self._built[cls] == 1 else None
        if only and any(isinstance(one, Native) and one.is_wiring for one in only.slots.values()):
            return only
        return Obj(cls, is_open=True)


def unset(name: str, zero: Value) -> Value:
    """Return what stands for a field or a variable that code that was not followed may have set."""
    if isinstance(zero, Obj):
        zero.is_open = zero.is_open or not zero.is_map
    elif isinstance(zero, Const) and not zero.assumed:
        return Const(None, (), name) if zero.value == "" else Unknown(f"`{name}` is set at run time")
    return zero


def fill(vm: Machine, value: Value, seen: set[Value]) -> None:
    """Account for a decoder that may have written anything into the value."""
    if isinstance(value, Seq):
        value.items.append(Many("it is read at run time"))
    elif isinstance(value, Obj) and value not in seen:
        seen.add(value)
        value.is_open = True
        for name, held in list(value.slots.items()):
            if isinstance(held, Const):
                vm.write(value, name, assume(held, str(name)))
            elif isinstance(held, Obj):
                fill(vm, held, seen)


def _field(vm: Machine, cls: Class, name: str) -> ir.Field | None:
    classes.prepare(vm, cls)
    return next((field for field in cls.fields if field.name == name), None)


def _listed(vm: Machine, cls: Class, slot: str) -> list[str] | None:
    classes.prepare(vm, cls)
    names = cls.slots.get(slot)
    return [text_of(one) or "" for one in names.items] if isinstance(names, Seq) else None


def _embedded(vm: Machine, cls: Class) -> Iterator[tuple[str, Value]]:
    names = _listed(vm, cls, EMBEDDED) or ()
    for field in cls.fields:
        if field.name in names and field.annotation:
            yield field.name, vm.eval(field.annotation, cls.scope)
