"""Follow a value that is known only by its declared type: an injected service, a row, a library's client."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Shaped, Typed, list_of
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.reflection import inner_scope
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Library,
    Obj,
    Origin,
    Scope,
    Unknown,
    Value,
    base_of,
)
from unwind_analysis.shapes import schemas

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_MOST_WRAPPERS = 8


class Types:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._vm = session.vm

    def of(self, value: Value) -> Value | None:
        """Return the declared type of a value, without what merely wraps it."""
        if isinstance(value, Typed):
            return self.plain(value.type)
        if isinstance(value, Unknown | Library) and value.declared:
            return self.plain(value.declared())
        return value.cls if isinstance(value, Obj) else None

    def plain(self, declared: Value) -> Value:
        for _ in range(_MOST_WRAPPERS):
            if (inner := self._session.ask("unwrap", declared)) is None:
                break
            declared = inner
        return declared

    def element(self, declared: Value) -> Value | None:
        element: Value | None = self._session.ask("element", self.plain(declared))
        return element

    def field(self, declared: Value, name: str) -> Value | None:
        """Return what stands for a field that has a declared type."""
        vm, session = self._vm, self._session
        if own := session.ask("field_type", declared, name):
            return session.typed(own)
        cls = base_of(declared)
        for owner in classes.ancestry(vm, cls) if isinstance(cls, Class) else ():
            if isinstance(owner, Class):
                classes.prepare(vm, owner)
                for field in owner.fields:
                    written = field.full_type or field.annotation
                    if field.name == name and written and not isinstance(field.value, ir.Function):
                        return Typed(session, partial(vm.eval, written, self.scope_of(owner)))
        return None

    def member(self, owner: Unknown | Library, name: str) -> Value | None:
        vm, declared = self._vm, self.of(owner)
        if declared is None:
            return None
        if element := self.element(declared):
            listed = vm.language.builtin_member(vm, list_of(self._session.typed(element)), name)
            if listed:
                return listed
        base = base_of(declared)
        if isinstance(base, Class):
            return self._of_class(owner, declared, base, name)
        if found := self.field(declared, name):
            return found
        if not isinstance(base, Library):
            return None
        if fields := schemas.properties_of(self._session.describe(declared, "output") or {}):
            # It is what a library infers from a table or a validator.
            return Shaped(fields[name].schema, name) if name in fields else None
        if isinstance(owner, Typed):
            # It goes by the path of a new instance, and keeps its type for the sake of the type's arguments.
            instance = Library(
                f"{base.path}()", declared=lambda: declared, origin=Origin(base, None, Arguments())
            )
            return vm.absent_member(instance, name)
        return None

    def instance(self, cls: Class) -> Value:
        """Return an instance as a container would make it."""

        def make() -> Value:
            return self._vm.call_with(cls, self._session.ask("injected", cls) or Arguments(is_open=True))

        return self._session.once(("instance", cls), make)

    def scope_of(self, cls: Class) -> Scope:
        """Return the scope in which the types of a class's fields are evaluated."""
        scope = inner_scope(cls)
        if self._vm.language.passes_self:
            # There, an annotation sees the classes that are nested beside it.
            scope.slots.update((name, one) for name, one in cls.slots.items() if isinstance(one, Class))
        return scope

    def _of_class(self, owner: Unknown | Library, declared: Value, cls: Class, name: str) -> Value | None:
        vm, line = self._vm, classes.ancestry(self._vm, cls)
        vm.touch(cls.node.at)
        for holder in line:
            if isinstance(holder, Class):
                classes.prepare(vm, holder)
                if name in holder.slots and isinstance(method := vm.read(holder, name), Closure):
                    return vm.bind(method, self.instance(cls))
        if found := self.field(declared, name) or members.find_member(vm, self.instance(cls), name):
            return found
        base = classes.foreign_base(vm, cls)
        return vm.foreign_member(owner, base, name) if isinstance(base, Library) else None
