"""Applications and engines: their configuration, the order in which they load, and their route sets."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Closure,
    Const,
    Library,
    Native,
    Unknown,
    Value,
    assume,
    derive,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.rails.controllers import Controllers
from unwind_analysis.frameworks.rails.inflections import STRING_METHODS, Inflections
from unwind_analysis.frameworks.rails.mapper import Mapper
from unwind_analysis.frameworks.rails.routes import Setup
from unwind_analysis.frameworks.rails.ruby import calling_file, is_set, name_of, options_of, read_call, send
from unwind_analysis.frameworks.rails.scopes import Scope
from unwind_analysis.frameworks.rails.support import install_support
from unwind_analysis.frameworks.rails.tree import new_router
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Mount, Router

DRAWING = ("draw", "append", "prepend")

_ENGINE_METHODS = ("routes", "config", "configure", "initializer", "isolate_namespace", "instance", "root")
_HOOKS = ("after_initialize", "before_initialize", "to_prepare", "after_routes_loaded")


def install(recorder: Recorder) -> None:
    vm, rails = recorder.vm, _Rails(recorder)
    install_support(vm)
    vm.library["Rails.application"] = lambda *_: rails.application()
    vm.library["Rails.configuration"] = lambda *_: rails.application().config
    vm.library["Rails.root"] = lambda *_: send(vm, rails.application(), "root")
    vm.library["ActiveSupport::Inflector.inflections"] = rails.inflections
    for name in _ENGINE_METHODS:
        vm.library[f"Rails::Application#{name}"] = partial(_forward, lambda _: rails.application(), name)
        vm.library[f"Rails::Engine#{name}"] = partial(_forward, rails.engine, name)
    vm.library["Rails::Railtie#initializer"] = partial(_forward, rails.engine, "initializer")
    for name, inflect in STRING_METHODS.items():
        vm.library[f"String#{name}"] = partial(rails.inflect, inflect)
    recorder.before_sweep.append(rails.start)
    recorder.after_sweep.append(rails.finish)


class _Rails:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.vm = recorder.vm
        self.controllers = Controllers(self.vm)
        self.appended: list[Callable[[], None]] = []
        self._applications: dict[str, _Engine] = {}
        self._engines: dict[Value | str, _Engine] = {}

    @cached_property
    def _roots(self) -> list[str]:
        named = self.vm.sources.named("application.rb")
        folders = (
            posixpath.split(posixpath.dirname(path)) for path in named if path.endswith("/application.rb")
        )
        return [root for root, folder in folders if folder == "config"] or [""]

    def application(self, path: str | None = None) -> _Engine:
        """Return the application that a file belongs to, by default the file whose code is running."""
        path = calling_file(self.vm) if path is None else path
        around = [root for root in self._roots if not root or path.startswith(f"{root}/")]
        root = max(around, key=len) if around else self._roots[0]
        if root not in self._applications:
            self._applications[root] = _Engine(self, root, is_app=True)
        return self._applications[root]

    def engine(self, key: Value | str) -> _Engine:
        """Return the engine of one of the project's classes, or of a gem's class of this name."""
        if key not in self._engines:
            self._engines[key] = _Engine(self, calling_file(self.vm).rpartition("lib/")[0], is_app=False)
        return self._engines[key]

    def engine_router(self, mounted: Value) -> Router | None:
        if isinstance(mounted, Library):
            return self.engine(mounted.path).router if mounted.path.endswith("::Engine") else None
        if not (isinstance(mounted, Native) and mounted.is_a("Class")):
            return mounted.router if isinstance(mounted, _Engine) else None
        bases = map(name_of, self.vm.items(send(self.vm, mounted, "ancestors")))
        return self.engine(mounted).router if "Rails::Engine" in bases else None

    def inflections(self, vm: Machine, given: Arguments) -> Value:
        # The rules of other languages have no bearing on routes.
        rules = self.application().inflections if text_of(given.at(0)) in (None, "en") else Inflections()
        block = read_call(vm, given).block
        return send(vm, block, "call", rules) if block else rules

    def inflect(self, function: Callable[[Inflections, str], str], vm: Machine, given: Arguments) -> Value:
        if given.get(1):
            return unknown_from(given.at(1))
        return derive(function(self.application().inflections, text_of(given.at(0)) or ""), [given.at(0)])

    def start(self) -> None:
        for path in self._gem_entries():
            self.vm.load(self.vm.module(path))
        for root in self._roots:
            config = posixpath.join(root, "config")
            initializers = self._ruby_files(f"{config}/initializers")
            for path in (f"{config}/application.rb", *initializers, f"{config}/routes.rb"):
                if self.vm.sources.is_file(path):
                    self.vm.load(self.vm.module(path))

    def finish(self) -> None:
        for site, (callee, given) in list(self.vm.visits.items()):
            if isinstance(callee, Unknown | Library) and (block := read_call(self.vm, given).block):
                self._stand_in(callee, site).draw(block)
        for append in self.appended:
            append()
        if not any(router.is_app for router in self.recorder.routers):
            self._serve_engines()
        # A file of routes that nothing draws is accounted for on a router that nothing mounts.
        for root in self._roots:
            for path in self._ruby_files(posixpath.join(root, "config/routes")):
                if (path, ()) not in self.vm.entered:
                    _Engine(self, root, is_app=False).mapper(path).draw_file(path)

    def _serve_engines(self) -> None:
        """A gem has no application, so each of its own engines is a service, with the paths that it draws."""
        relative = circumstance("below the path at which an application mounts the engine")
        mounted = {
            one.child for router in self.recorder.routers for one in router.records if isinstance(one, Mount)
        }
        for key, engine in self._engines.items():
            if not isinstance(key, str) and engine.is_drawn and engine.router not in mounted:
                engine.router.is_app = True
                for record in engine.router.records:
                    record.conditions = (relative, *record.conditions)

    def _stand_in(self, callee: Unknown | Library, site: ir.Site) -> _Engine:
        """Return what a block draws on when that is no class of the project."""
        name = callee.path.partition(".")[0] if isinstance(callee, Library) else ""
        if name.endswith("::Application"):
            engine = self.application(site.path)
        elif name.endswith("::Engine"):
            engine = self.engine(name)
            # Nearly every engine keeps its controllers in the gem's own module.
            engine.module = self.application(site.path).inflections.underscore(name.partition("::")[0])
            engine.router.passed_to = f"`{name}`"
        else:
            engine = _Engine(self, "", is_app=False)
            engine.router.is_adrift = True
        engine.drawn_at(site)
        return engine

    def _gem_entries(self) -> Iterator[str]:
        """Yield the file that Bundler requires of each of the project's gems that has routes."""
        sources = self.vm.sources
        drawn = (path for path in sources.named("routes.rb") if f"/{path}".endswith("/config/routes.rb"))
        for root in (path.removesuffix("config/routes.rb") for path in drawn):
            gemspecs = (one for one in sources.entries(root.rstrip("/")) or () if one.endswith(".gemspec"))
            for name in (one.removesuffix(".gemspec") for one in gemspecs):
                paths = (f"{root}lib/{one}.rb" for one in (name, name.replace("-", "/")))
                yield from islice(filter(sources.is_file, paths), 1)

    def _ruby_files(self, folder: str) -> Iterator[str]:
        for name in self.vm.sources.entries(folder) or ():
            path = f"{folder}/{name}"
            yield from [path] if name.endswith(".rb") else self._ruby_files(path)


class _Engine(Native):
    """An application or an engine."""

    def __init__(self, rails: _Rails, root: str, *, is_app: bool) -> None:
        super().__init__()
        self.config = _Configuration(rails, "config")
        self.module = ""
        self.is_drawn = False
        self._rails = rails
        self._root = root
        self._is_app = is_app

    @cached_property
    def router(self) -> Router:
        return new_router(self._rails.recorder, is_app=self._is_app)

    @cached_property
    def inflections(self) -> Inflections:
        return Inflections()

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(partial(self._call, name)) if name in _ENGINE_METHODS else None

    def drawn_at(self, site: ir.Site) -> None:
        """The first `draw` is what users think of as the application."""
        if not self.is_drawn:
            self.router.at, self.is_drawn = site, True

    def draw(self, block: Value) -> None:
        path = block.node.at.path if isinstance(block, Closure) else self.router.at.path
        send(self._rails.vm, self.mapper(path), "instance_exec", block=block)

    def mapper(self, path: str) -> Mapper:
        rails = self._rails
        api_only = rails.vm.read(self.config, "api_only=")
        setup = Setup(
            rails.recorder,
            self.router,
            rails.controllers,
            rails.application(path).inflections,
            Scope(module=self.module, path_names=options_of(rails.vm.read(self, "path names"))),
            is_api_only=isinstance(api_only, Const) and is_set(api_only),
        )
        return Mapper(setup, rails.engine_router)

    def _call(self, name: str, vm: Machine, given: Arguments) -> Value:
        match name:
            case "routes":
                if block := read_call(vm, given).block:
                    self.draw(block)
                return _RouteSet(self._rails, self)
            case "config":
                return self.config
            case "configure":
                return send(vm, self, "instance_eval", block=read_call(vm, given).block)
            case "initializer":
                _run_if_wiring(self._rails, given)
            case "isolate_namespace":
                self.module = self._rails.application().inflections.underscore(name_of(given.at(0)) or "")
            case "root":
                return vm.call(Library("Pathname.new"), Const(self._root or "."))
        return self


class _RouteSet(Native):
    def __init__(self, rails: _Rails, engine: _Engine) -> None:
        super().__init__()
        self._rails = rails
        self._engine = engine

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "resources_path_names=":
            return Builtin(self._rename_paths)
        return Builtin(partial(self._draw, name)) if name in DRAWING else None

    def _rename_paths(self, vm: Machine, given: Arguments) -> Value:
        vm.write(self._engine, "path names", given.at(0))
        return NONE

    def _draw(self, manner: str, vm: Machine, given: Arguments) -> Value:
        engine, block, conditions = self._engine, read_call(vm, given).block, vm.conditions
        if block is None:
            return NONE
        records, count = engine.router.records, len(engine.router.records)

        def draw() -> None:
            with vm.under(conditions):
                engine.draw(block)

        if manner == "append":
            self._rails.appended.append(draw)
            return NONE
        site, swept = current_call(vm), vm.swept
        if manner == "draw":
            engine.drawn_at(site)
            # Gems draw in the order in which they are loaded, and that is not known.
            vm.swept = swept if site.path == engine.router.at.path else swept or (site.path, ())
        try:
            draw()
        finally:
            vm.swept = swept
        if manner == "prepend":
            records[:] = records[count:] + records[:count]
        return NONE


class _Configuration(Native):
    """Each environment may set a value again, so what is read is only a default."""

    def __init__(self, rails: _Rails, name: str) -> None:
        super().__init__()
        self._rails = rails
        self._name = name

    @cached_property
    def _custom(self) -> _Configuration:
        return _Configuration(self._rails, f"{self._name}.x")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._access) if name == "method_missing" else None

    def _access(self, vm: Machine, given: Arguments) -> Value:
        name = text_of(given.at(0)) or ""
        label = f"{self._name}.{name}"
        if name.endswith("="):
            vm.write(self, name, given.at(1))
        elif name in _HOOKS:
            _run_if_wiring(self._rails, given)
        elif name == "x":
            return self._custom
        return assume(vm.read(self, f"{name}=") or Unknown(f"`{label}` is set at run time"), label)


def _forward(engine_of: Callable[[Value], _Engine], name: str, vm: Machine, given: Arguments) -> Value:
    """Call on the engine what was called on its class."""
    return vm.call_with(vm.member(engine_of(given.at(0)), name), Arguments(given.positional[1:], given.named))


def _run_if_wiring(rails: _Rails, given: Arguments) -> None:
    block = given.named.get(ir.BLOCK)
    if isinstance(block, Closure) and rails.vm.wiring.in_body(block.node.at.path, block.node.body):
        send(rails.vm, block, "call", rails.application())
