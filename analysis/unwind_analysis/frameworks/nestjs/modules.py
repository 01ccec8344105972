"""The module graph: which controllers an application has, and under which of `RouterModule`'s paths."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unwind_analysis.evaluate.branches import circumstance, contradicts, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Choice,
    Class,
    Conditions,
    Const,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.frameworks.nestjs.decorators import Decorators
from unwind_analysis.frameworks.nestjs.injection import Settings
from unwind_analysis.frameworks.nestjs.paths import nest_paths
from unwind_analysis.limits import MAX_ALTERNATIVES, MAX_MOUNT_DEPTH
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import Piece, Place


class Inclusion(NamedTuple):
    """One way in which a module gets into an application. `options` are its decorator's, or dynamic."""

    module: Class | None
    options: Value
    place: Place
    conditions: Conditions
    depth: int


@dataclass(slots=True)
class Graph:
    """`lost` are the imports that are not known. In `paths`, None is the key for modules that are not.

    `lent` are the controllers that a library's module is given, to serve as it sees fit.
    """

    inclusions: list[Inclusion] = field(default_factory=list)
    paths: dict[Class | None, list[Piece]] = field(default_factory=dict)
    settings: list[Settings] = field(default_factory=list)
    lost: list[tuple[Place, Unknown]] = field(default_factory=list)
    lent: list[Value] = field(default_factory=list)

    def conditions_of(self, vm: Machine, cls: Class) -> Conditions | None:
        """Say when the application has a module or a provider, or return None if it never does."""
        ways = [one.conditions for one in self.inclusions if one.module is cls]
        ways += [when for when, one in self.providers(vm, cls.node.name or "default") if one is cls]
        return min(ways, key=len, default=None)

    def providers(self, vm: Machine, *words: str) -> Iterator[tuple[Conditions, Value]]:
        """Reading a module's providers loads their files, so its own file must have all of the words."""
        files = set.intersection(*(set(vm.sources.mentioning(word)) for word in words))
        for one in self.inclusions:
            if one.module and one.module.node.at.path in files:
                for when, provider in flattened(vm.member(one.options, "providers")):
                    yield one.conditions + when, provider


class _Import(NamedTuple):
    value: Value
    place: Place
    conditions: Conditions
    depth: int


class _RouteTree(Native):
    """What `RouterModule.register` returns."""

    def __init__(self, recorder: Recorder, routes: Value) -> None:
        super().__init__()
        self.paths: dict[Class | None, list[Piece]] = {}
        self._recorder = recorder
        self._read(routes, Const(""), (), MAX_MOUNT_DEPTH)

    def _read(self, routes: Value, base: Value, conditions: Conditions, depth: int) -> None:
        vm = self._recorder.vm
        for more, route in flattened(routes) if depth else ():
            if isinstance(route, Class):
                self._place(route, base, conditions + more)
            elif isinstance(route, Obj):
                own = vm.member(route, "path")
                path = base if is_none(own) else own
                if text_of(base) != "" and not is_none(own):
                    path = concatenate(vm, [base, Const("/"), own])
                for last, module in flattened(vm.member(route, "module")):
                    if isinstance(module, Class | Unknown):
                        self._place(module, path, conditions + more + last)
                self._read(vm.member(route, "children"), path, conditions + more, depth - 1)
            elif isinstance(route, Unknown):
                self._place(route, base, conditions + more)

    def _place(self, module: Class | Unknown, path: Value, conditions: Conditions) -> None:
        key, path = (module, path) if isinstance(module, Class) else (None, module)
        pieces = self._recorder.pieces(path, lambda text: nest_paths(re.sub("/+", "/", text)))
        self.paths[key] = [replace(piece, conditions=conditions + piece.conditions) for piece in pieces]


class _ModuleBuilder(Native):
    """`ConfigurableModuleBuilder`. `extend` is the callback of `setExtras`."""

    def __init__(self, method: str = "register", defaults: Value = NONE, extend: Value = NONE) -> None:
        super().__init__()
        self._method = method
        self._defaults = defaults
        self._extend = extend

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "setClassMethodName":
                kept = self._defaults, self._extend
                return Builtin(lambda _, given: _ModuleBuilder(text_of(given.at(0)) or self._method, *kept))
            case "setExtras":
                return Builtin(lambda _, given: _ModuleBuilder(self._method, given.at(0), given.at(1)))
            case "setFactoryMethodName":
                return Builtin(lambda *_: self)
        return Builtin(self._build) if name == "build" else None

    def _build(self, vm: Machine, given: Arguments) -> Value:
        base = Library(f"ConfigurableModuleClass{len(vm.class_methods)}")
        for name in (self._method, f"{self._method}Async"):
            vm.class_methods[f"{base.path}.{name}"] = self._register
        return Obj(slots={"ConfigurableModuleClass": base}, is_open=True)

    def _register(self, vm: Machine, given: Arguments) -> Value:
        module, options = given.at(0), given.at(1)
        imports = vm.member(options, "imports") if isinstance(options, Obj) else NONE
        lists = {"imports": imports, "providers": NONE}
        definition = Obj(
            slots={name: vm.new_list([]) if is_none(one) else one for name, one in lists.items()}
        )
        definition.slots["module"] = module
        if is_none(self._extend):
            return definition
        extras = vm.call(Library("Object.assign"), Obj(), self._defaults, options)
        return vm.call(self._extend, definition, extras)


def scan(decorators: Decorators, root: Value) -> Graph:
    """Walk the imports depth first, as Nest does. That is the order in which it registers routes."""
    vm, graph = decorators.recorder.vm, Graph()
    seen: dict[Value, list[Conditions]] = {}
    pending = list(_imports(root, decorators.recorder.implied_piece().place, (), 0))[::-1]
    while pending:
        one = pending.pop()
        ways = seen.setdefault(one.value, [])
        if len(ways) < MAX_ALTERNATIVES and not any(set(way) <= set(one.conditions) for way in ways):
            ways.append(one.conditions)
            with vm.budget.for_wiring():
                pending += list(_visit(decorators, graph, one))[::-1]
    return graph


def install(recorder: Recorder) -> None:
    library = recorder.vm.library
    for path in (
        *("@nestjs/core.RouterModule.register", "@nestjs/core/router.RouterModule.register"),
        "nest-router.RouterModule.forRoutes",
    ):
        library[path] = lambda _, given: _RouteTree(recorder, given.at(0))
    for package in ("@nestjs/common", "@nestjs/common/utils", "@nestjs/common/utils/forward-ref.util"):
        library[f"{package}.forwardRef"] = lambda _, given: Obj(slots={"forwardRef": given.at(0)})
    library["@nestjs/common.mixin"] = lambda _, given: given.at(0)
    library["@nestjs/common.ConfigurableModuleBuilder"] = lambda *_: _ModuleBuilder()
    library["@nestjs/config.ConditionalModule.registerWhen"] = _register_when


def _register_when(vm: Machine, given: Arguments) -> Value:
    imports = vm.new_list([])
    with vm.under((circumstance("if `{}` applies", vm.call_stack[-1].at),)):
        vm.append(imports, [given.at(0)])
    return Obj(slots={"imports": imports})


def _visit(decorators: Decorators, graph: Graph, one: _Import) -> Iterator[_Import]:
    vm, (value, place, conditions, depth) = decorators.recorder.vm, one
    match value:
        case Class() if note := decorators.module_note(value):
            graph.inclusions.append(Inclusion(value, note.options, note.place, conditions, depth))
            yield from _imports(vm.member(note.options, "imports"), note.place, conditions, depth + 1)
        case Class():
            graph.inclusions.append(Inclusion(value, Obj(), place, conditions, depth))
        case Obj() if reference := vm.read(value, "forwardRef"):
            yield from _imports(vm.call(reference), place, conditions, depth)
        case Obj():
            module = vm.read(value, "module")
            cls = module if isinstance(module, Class) else None
            if cls and truth(vm, vm.member(value, "global")).guess:
                decorators.global_modules.add(cls)
            if cls:
                yield _Import(cls, place, conditions, depth)
            graph.inclusions.append(Inclusion(cls, value, place, conditions, depth))
            yield from _imports(vm.member(value, "imports"), place, conditions, depth + 1)
        case _RouteTree():
            graph.paths |= value.paths
        case Settings():
            graph.settings.append(value)
        case Library():
            # A library's `forRootAsync` imports the modules that its options name.
            for options in (one for one in value.inputs if isinstance(one, Obj)):
                yield from _imports(vm.read(options, "imports") or NONE, place, conditions, depth + 1)
                for name in ("controller", "controllers"):
                    graph.lent += [cls for _, cls in flattened(vm.read(options, name) or NONE)]
        case Unknown():
            graph.lost.append((place, value))


def _in_every_arm(listed: Value) -> Iterator[Class]:
    """A `register` that returns one of several dynamic modules imports its own class either way."""
    for item in listed.items if isinstance(listed, Seq) else ():
        if type(item) is Choice:
            first, *rest = (
                one.slots.get("module") if isinstance(one, Obj) else one for _, one in item.options
            )
            if isinstance(first, Class) and all(one is first for one in rest):
                yield first


def _imports(listed: Value, place: Place, conditions: Conditions, depth: int) -> Iterator[_Import]:
    yield from (_Import(module, place, conditions, depth) for module in _in_every_arm(listed))
    for more, value in flattened(listed):
        if not contradicts(conditions, more):
            yield _Import(value, place, tuple(dict.fromkeys(conditions + more)), depth)
