"""Classes, modules and their instances, and the lookup of constants.

A constant that is missing is loaded from the file that is named after it. The class bodies of such a file run
only when the class is used. What is still missing then belongs to a gem.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Closure, Const, Library, Native, Store, Value
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.layout import Homes, Layout, folded

_SINGLETON = "<singleton>"


class Macro(NamedTuple):
    """A call, in a class's body, of a method that the project does not define, such as `has_many`."""

    name: str
    given: Arguments
    at: ir.Site


class World:
    """The programs of a workspace. Each has its own top level, with a shared one behind it."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        # The files whose class bodies wait until they are needed.
        self.on_demand: set[str] = set()
        # Counts the changes that may alter some class's ancestors.
        self.revision = 0
        # The classes and modules that each file has opened so far.
        self.opened: defaultdict[str, list[Namespace]] = defaultdict(list)
        # Is given each call of a method that the project defines: the method, `self`, and how to run it.
        self.call_method: Callable[[Closure, Value, Arguments, Callable[[], Value]], Value] | None = None
        self._tops: dict[str | None, Namespace] = {}

    def top(self, path: str) -> Namespace:
        program = self.layout.program_of(path)
        if program not in self._tops:
            top = self._tops[program] = Namespace(self, "", folders=self.layout.roots(program))
            if program is not None:
                top.mixins.append(self.top(""))
        return self._tops[program]

    def current_top(self, vm: Machine) -> Namespace:
        return self.top(current_path(vm))

    def load(self, vm: Machine, path: str) -> None:
        module = vm.module(path)
        if module.scope is None:
            self.on_demand.add(path)
            vm.load(module)


class Namespace(Native):
    """A class or a module. Its slots hold constants and instance variables by name, and methods as `#name`.

    One that is not declared is only a folder, or a gem's module to which the project adds something.
    """

    def __init__(
        self, world: World, name: str, parent: Namespace | None = None, folders: tuple[str, ...] = ()
    ) -> None:
        super().__init__()
        self.world = world
        self.name = name
        self.top: Namespace = parent.top if parent else self
        self.is_class = False
        self.is_declared = False
        self.superclass: Value | None = None
        # The latest comes first.
        self.mixins: list[Value] = []
        self.prepended: list[Value] = []
        self.waiting_bodies: list[Callable[[], None]] = []
        self.at: ir.Site | None = None
        self.is_preparing = False
        # Start-up keeps none.
        self.macros: list[Macro] = []
        self.parent = parent
        self._folders = folders
        self._ancestors: tuple[int, list[Value]] = (-1, [])
        self._own_owners: tuple[int, list[Value]] = (-1, [])

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name.startswith("@"):
            self.prepare(vm)
            return vm.read(self, name) or NONE
        if name[0].isupper():
            return self.inherited_constant(vm, name) or Library(self.qualified(name))
        return None

    def is_a(self, class_name: str) -> bool:
        return class_name == "Module" or (class_name == "Class" and self.is_class)

    def as_text(self) -> Const:
        return Const(self.name)

    def qualified(self, name: str) -> str:
        return f"{self.name}::{name}" if self.name else name

    def prepare(self, vm: Machine) -> None:
        """Any code may reopen a class, so all results are taken to depend on a body that has run."""
        while self.waiting_bodies:
            was_preparing, self.is_preparing = self.is_preparing, True
            try:
                with vm.detached(), vm.remembering(self, is_lasting=True):
                    self.waiting_bodies.pop(0)()
            finally:
                self.is_preparing = was_preparing

    def ancestors(self, vm: Machine) -> list[Value]:
        """Return where methods are looked for, in order. A gem's class or module is a `Library`."""
        revision, line = self._ancestors
        if revision != self.world.revision:
            revision, line = self.world.revision, []
            self._add_ancestors(vm, line, set())
            self._ancestors = (revision, line)
        return line

    def own_method_owners(self, vm: Machine) -> list[Value]:
        """Return where the methods of the class itself are looked for."""
        revision, line = self._own_owners
        if revision != self.world.revision:
            revision = self.world.revision
            classes = [one for one in self.ancestors(vm) if isinstance(one, Namespace)]
            singletons = (existing_singleton(one) for one in classes if one is self or one.is_class)
            line = [*(owner for one in singletons if one for owner in one.ancestors(vm)), self.top]
            self._own_owners = (revision, line)
        return line

    def constant(self, vm: Machine, name: str) -> Value | None:
        if self.waiting_bodies:
            self.prepare(vm)
        if name in self.slots and (found := vm.read(self, name)):
            return found
        homes = self._homes.get(folded(name))
        if homes is None:
            return None
        self._load(vm, homes)
        return vm.read(self, name) or (self.child(name) if homes.folders and not homes.files else None)

    def inherited_constant(self, vm: Machine, name: str) -> Value | None:
        if found := self.constant(vm, name):
            return found
        for owner in self.ancestors(vm):
            if type(owner) is Namespace and (found := owner.constant(vm, name)):
                return found
        return None

    def constant_like(self, vm: Machine, name: str) -> Value | None:
        """Find a constant whose capitals are not known, as those of `OAuth` are not from `oauth`."""
        self.prepare(vm)
        homes = self._homes.get(folded(name), Homes())
        if name not in self.slots:
            self._load(vm, homes)
            # The files in a folder declare its module under the true name.
            if homes.folders and not self._spelling(name):
                files = (
                    path for one in self.world.layout.homes(homes.folders).values() for path in one.files
                )
                self._load(vm, Homes(tuple(files)[:1]))
        return self.inherited_constant(vm, self._spelling(name) or name)

    def child(self, name: str) -> Namespace:
        """Return the class or module of this name within this one, making it if there is none."""
        found = self.slots.get(name)
        if not isinstance(found, Namespace):
            folders = self._homes.get(folded(name), Homes()).folders
            found = self.slots[name] = Namespace(self.world, self.qualified(name), self, folders)
        return found

    def adopt(self, vm: Machine, value: Value) -> Namespace | None:
        """Return the namespace in which the project adds to a class, which may be a gem's."""
        if not isinstance(value, Library) or "." in value.path:
            return value if isinstance(value, Namespace) else None
        owner = self.top
        for name in value.path.split("::"):
            owner.prepare(vm)
            owner = owner.child(name)
        return owner

    @cached_property
    def _homes(self) -> dict[str, Homes]:
        return self.world.layout.homes(self._folders)

    def _spelling(self, name: str) -> str | None:
        if name in self.slots:
            return name
        return next((key for key in self.slots if isinstance(key, str) and folded(key) == folded(name)), None)

    def _load(self, vm: Machine, homes: Homes) -> None:
        with vm.detached():
            for path in homes.files:
                self.world.load(vm, path)
        self._prepare_from_top(vm)

    def _prepare_from_top(self, vm: Machine) -> None:
        """A file reaches this module by reopening those around it."""
        if self.parent:
            self.parent._prepare_from_top(vm)
        self.prepare(vm)

    def _add_ancestors(self, vm: Machine, line: list[Value], seen: set[Namespace]) -> None:
        seen.add(self)
        self.prepare(vm)
        for one in (*self.prepended, self, *self.mixins, *filter(None, [self.superclass])):
            if one is self or not isinstance(one, Namespace):
                line.append(one)
            elif one not in seen:
                one._add_ancestors(vm, line, seen)


class Instance(Native):
    def __init__(self, cls: Namespace) -> None:
        super().__init__()
        self.cls = cls

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return NONE if name.startswith("@") else None


class Nesting(Native):
    """The modules around a piece of code, the innermost first and the top level last."""

    def __init__(self, line: tuple[Namespace, ...], unborn: Namespace | None = None) -> None:
        super().__init__()
        self.line = line
        # In `class Base < Base`, the second name is looked up before the class exists.
        self._unborn = unborn

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case names.INNERMOST:
                return self.line[0]
            case names.TOP:
                return self.line[-1]
            case names.OUTER:
                return Nesting(self.line[1:], self.line[0])
        for owner in self.line[:-1]:
            if (found := owner.constant(vm, name)) and found is not self._unborn:
                return found
        for owner in (self.line[0], self.line[-1]):
            if (found := owner.inherited_constant(vm, name)) and found is not self._unborn:
                return found
        return Library(name)


def name_of(cls: Value) -> str | None:
    return cls.path if isinstance(cls, Library) else cls.name if isinstance(cls, Namespace) else None


def singleton_of(owner: Store, top: Namespace) -> Namespace:
    """Return the namespace that holds the methods of this one object."""
    found = existing_singleton(owner)
    if found is None:
        found = owner.slots[_SINGLETON] = Namespace(top.world, "", top)
        top.world.revision += isinstance(owner, Namespace)
    return found


def existing_singleton(owner: Store) -> Namespace | None:
    found = owner.slots.get(_SINGLETON)
    return found if isinstance(found, Namespace) else None


def current_path(vm: Machine) -> str:
    """Return the file whose code is running, as far as it is known."""
    if vm.call_stack:
        return vm.call_stack[-1].at.path
    return vm.running[-1][0].node.at.path if vm.running else ""
