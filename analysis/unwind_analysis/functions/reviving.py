"""Rebuild a function, a class or the scope of any body from where it is written."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import list_of, unknown
from unwind_analysis.evaluate import bindings, classes
from unwind_analysis.evaluate.reflection import inner_scope
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Frame,
    Lazy,
    Library,
    Many,
    Obj,
    Scope,
    Seq,
    Store,
    Value,
    assume,
)
from unwind_analysis.functions.outline import Nested, nested_in, with_parents
from unwind_analysis.languages.go.names import EMBEDDED


class Written(NamedTuple):
    """A function or a class, with the node that holds it and the scope in which it stands."""

    node: Nested
    parent: ir.Node | None
    scope: Scope


class Revived(NamedTuple):
    """`callee` is what a caller would hold: the function, tied to its object."""

    callee: Value
    closure: Closure
    this: Value | None


class Reviver:
    """It is used within one request, which takes back what it writes."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.vm = session.vm

    def find(self, path: str, key: ir.BodyKey) -> Written | None:
        body = self.vm.sources.body(path, key[:-1])
        found = nested_in(body.statements).get(key) if body else None
        scope = found and self.scope_at(path, key[:-1])
        return Written(*found, scope) if found and scope else None

    def scope_at(self, path: str, key: ir.BodyKey) -> Scope | None:
        """Return a scope in which the statements of a body could run."""
        if not key:
            return self.vm.load(self.vm.module(path))
        written = self.find(path, key)
        return written and self.scope_in(written)

    def scope_in(self, written: Written) -> Scope:
        if isinstance(written.node, ir.Class):
            cls = self._class(written.node, written.scope)
            scope = Scope(inner_scope(cls), inner_scope(cls).frame, cls=cls, slots=dict(cls.slots))
            if not self.vm.language.passes_self:
                scope.slots[ir.THIS] = Lazy(partial(self.session.types.instance, cls))
            return scope
        _, closure, this = self.function(written)
        scope = Scope(closure.scope, Frame(closure.scope.frame.module, closure.qualified_name or ""))
        body = self.vm.sources.body(closure.node.at.path, closure.node.body) or ir.Body(())
        given = self.arguments(closure, this)
        if this and self.vm.language.passes_self:
            given.positional.insert(0, this)
        scope.slots.update({ir.THIS: this} if this else {})
        scope.slots.update({ir.OWNER: closure.owner} if closure.owner else {})
        bindings.bind_parameters(self.vm, body, given, scope)
        self._sketch(body, scope)
        return scope

    def function(self, written: Written) -> Revived:
        node, parent, scope = written
        if not isinstance(node, ir.Function):
            node = ir.Function(None, node.body, node.at, 0, ir.Flavor.LEXICAL)
        if scope.cls and node.name and not isinstance(parent, ir.MapOf):
            return self._method(node, scope.cls)
        closure = self._bound_in(scope, node) or Closure(node, scope, node.flavor)
        this: Value | None = None
        match parent:
            case ir.Field(name) if "." in name:
                # Its receiver is its first parameter, which has a type.
                owner = self.vm.eval(ir.Name(name.partition(".")[0]), scope)
                closure.owner = owner if isinstance(owner, Class) else None
            case ir.MapOf() as holder if self._takes_this(node):
                this = self._held(holder, scope)
            case ir.Assign(ir.Member(holder)) if self._takes_this(node):
                this = self._held(holder, scope)
        return Revived(Bound(closure, this) if this else closure, closure, this)

    def arguments(self, closure: Closure, this: Value | None) -> Arguments:
        """A default is only one of the values that a parameter may have, so each is given an unknown one."""
        body = self.vm.sources.body(closure.node.at.path, closure.node.body) or ir.Body(())
        given = Arguments(is_open=True)
        for parameter in body.parameters[bool(this) and self.vm.language.passes_self :]:
            if parameter.passing is ir.Passing.POSITIONAL:
                given.positional.append(unknown())
            elif parameter.passing is ir.Passing.REST:
                given.positional += list_of(unknown()).items
            elif parameter.passing is ir.Passing.NAMED and parameter.name:
                given.named[parameter.name] = unknown()
        return given

    def bases(self, written: Written) -> list[tuple[Value, bool]]:
        """Return what a class inherits from, each with whether it is mixed in."""
        if not isinstance(written.node, ir.Class):
            return []
        cls = self._class(written.node, written.scope)
        found = classes.bases(self.vm, cls)
        embedded = self.vm.read(cls, EMBEDDED)
        names = (
            [one.value for one in embedded.items if isinstance(one, Const)]
            if isinstance(embedded, Seq)
            else []
        )
        fields = (one.annotation for one in cls.fields if one.name in names and one.annotation)
        return [*((one, False) for one in found), *((self.vm.eval(one, cls.scope), True) for one in fields)]

    def implementation(self, revived: Revived) -> Value:
        """Return what runs for a method, which may only be declared by an interface."""
        owner, name = revived.closure.owner, revived.closure.node.name
        other = self.session.types.plain(owner) if owner and revived.this else None
        if isinstance(other, Class) and other is not owner and name:
            return self.vm.member(self._aged(other), name)
        return revived.callee

    def age(self, instance: Store, cls: Class | None) -> None:
        """Other methods may have run since the constructor, so its scalars and lists are only defaults."""
        vm = self.vm
        for name in [one for one in instance.slots if isinstance(one, str)]:
            held = vm.read(instance, name)
            if isinstance(held, Const) and held.value is not None:
                vm.write(instance, name, assume(held, name))
            elif isinstance(held, Const | Seq) or (isinstance(held, Obj) and not held.cls and not held.slots):
                later = list_of(unknown()) if isinstance(held, Seq) else Obj(is_map=True, is_open=True)
                is_container = isinstance(held, Seq) or (isinstance(held, Obj) and held.is_map)
                declared = cls and self.session.types.field(cls, name)
                vm.write(instance, name, declared or (later if is_container else unknown()))

    def _takes_this(self, node: ir.Function) -> bool:
        return node.flavor is not ir.Flavor.LEXICAL and not self.vm.language.literals_are_maps

    def _held(self, holder: ir.Node, scope: Scope) -> Value:
        with self.vm.replaying():
            return self.vm.eval(holder, scope)

    def _method(self, node: ir.Function, cls: Class) -> Revived:
        scope = inner_scope(cls)
        closure = self._bound_in(cls, node) or Closure(node, scope, node.flavor, cls)
        if closure.flavor is ir.Flavor.STATIC:
            return Revived(closure, closure, None)
        if closure.flavor is ir.Flavor.CLASS:
            return Revived(Bound(closure, cls), closure, cls)
        is_new = node.name == self.vm.language.constructor
        this = scope.slots[ir.THIS] = Obj(cls, is_open=True) if is_new else self._aged(cls)
        return Revived(Bound(closure, this), closure, this)

    def _aged(self, cls: Class) -> Value:
        instance = self.session.types.instance(cls)
        if not isinstance(instance, Obj):
            return Obj(cls, is_open=True)
        self.age(instance, cls)
        return instance

    def _bound_in(self, store: Store, node: ir.Function) -> Closure | None:
        """The function that its name is bound to knows its decorators."""
        value = self.vm.read(store, node.name) if node.name else None
        while isinstance(value, Closure | Library | Builtin):
            if isinstance(value, Closure) and value.node.at == node.at:
                return value
            value = value.wraps
        return None

    def _class(self, node: ir.Class, scope: Scope) -> Class:
        found = self.vm.read(scope.cls or scope, node.name or "")
        if not (isinstance(found, Class) and found.node.at == node.at):
            found = self.vm.eval(node, scope)
        assert isinstance(found, Class)
        classes.prepare(self.vm, found)
        return found

    def _sketch(self, body: ir.Body, scope: Scope) -> None:
        """Bind a body's variables without running it. One that is assigned more than once is unknown."""
        sources: defaultdict[str, list[ir.Assign | ir.Each | None]] = defaultdict(list)
        for node, _ in with_parents(body.statements):
            if isinstance(node, ir.Import):
                self.vm.language.run_import(self.vm, node, scope)
            elif isinstance(node, ir.Assign | ir.Each | ir.Catch):
                for name in _declared(node.target):
                    sources[name].append(None if isinstance(node, ir.Catch) else node)
        for name, (source, *others) in sources.items():
            if name not in scope.slots:
                is_clear = source is not None and not others
                scope.slots[name] = Lazy(partial(self._local, name, source if is_clear else None, scope))

    def _local(self, name: str, source: ir.Assign | ir.Each | None, scope: Scope) -> Value:
        vm, own = self.vm, Scope(scope, scope.frame)
        if source is None:
            return unknown()
        with vm.replaying():
            if isinstance(source, ir.Assign):
                value = bindings.assigned_value(vm, source, scope)
            else:
                first = next(iter(vm.items(vm.eval(source.source, scope))), None)
                value = (first.sample if isinstance(first, Many) else None) or unknown()
            bindings.assign(vm, source.target, value, own)
        found = own.slots.get(name)
        return found if found and not (isinstance(found, Const) and found.value is None) else unknown()


def _declared(target: ir.Node | None) -> list[str]:
    if isinstance(target, ir.Unpack):
        return [name for part in target.parts for name in _declared(part.target)]
    is_local = isinstance(target, ir.Name) and target.binding in (ir.Binding.BLOCK, ir.Binding.FUNCTION)
    return [target.name] if isinstance(target, ir.Name) and is_local else []
