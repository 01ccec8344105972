"""The object that is `self` in a routes block: its scopes, mounts and drawn files."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.rails.gems import GemMapper
from unwind_analysis.frameworks.rails.routes import Setup
from unwind_analysis.frameworks.rails.ruby import (
    Call,
    calling_file,
    for_each_reading,
    name_of,
    read_call,
    send,
    symbol,
)
from unwind_analysis.frameworks.rails.scopes import piece_of
from unwind_analysis.routing.records import Mount, Router, Use

_VERBS = ("get", "post", "put", "patch", "delete", "options", "query")
# These make a redirect, a URL or a WebSocket, and add no endpoint.
_WITHOUT_ROUTES = frozenset(
    {"redirect", "direct", "resolve", "default_url_options", "default_url_options=", "connect"}
)


class Mapper(GemMapper):
    """`engine_router` gives the routes of a mounted value, if it is an engine."""

    def __init__(self, setup: Setup, engine_router: Callable[[Value], Router | None]) -> None:
        super().__init__(setup)
        self._engine_router = engine_router
        self._drawing: list[str] = []
        self._methods: dict[str, Callable[[Call], None]] = {
            **{verb: partial(self._verb, verb) for verb in _VERBS},
            **{kind: partial(self._on, kind) for kind in ("collection", "member", "new", "nested")},
            **dict.fromkeys(("scope", "with_default_scope"), self._scope),
            "match": self.match,
            "root": self.root,
            "resources": partial(self.resources, is_singleton=False),
            "resource": partial(self.resources, is_singleton=True),
            "concern": self.concern,
            "concerns": self.concerns,
            "namespace": self._namespace,
            "controller": self._controller,
            "constraints": self._constraints,
            "defaults": lambda call: self.run_in(self.scope, call.block),
            "shallow": lambda call: self.run_in(replace(self.scope, is_shallow=True), call.block),
            "resources_path_names": self._rename_paths,
            "mount": self._mount,
            "draw": self._draw,
        }

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        """The DSL comes last, so that the project can add to it and override it."""
        if name == ir.OWNER:
            return Library("ActionDispatch::Routing::Mapper")
        return Builtin(self._dispatch) if name == "method_missing" else None

    def lent_to(self, callee: Value) -> None:
        self.unresolved(Const(""), unknown_from(callee).reason, is_foreign=isinstance(callee, Library))

    def draw_file(self, path: str) -> None:
        if path not in self._drawing:
            self._drawing.append(path)
            try:
                send(self.vm, self, "instance_eval", self.vm.call(Library("File.read"), Const(path)))
            finally:
                self._drawing.pop()

    def _dispatch(self, vm: Machine, given: Arguments) -> Value:
        name = text_of(given.at(0)) or ""
        if name in _WITHOUT_ROUTES:
            status = read_call(vm, given).options.get("status")
            return Library(f"{name}()", inputs=(status,) if status else ())
        method = self._methods.get(name) or partial(self.call_gem, name)

        def apply(call: Call) -> Value:
            method(call)
            return self if name in self._methods else Unknown(f"`{name}` comes from a gem")

        return for_each_reading(vm, Arguments(given.positional[1:], given.named), apply)

    def _verb(self, verb: str, call: Call) -> None:
        self.match(call._replace(options=call.options | {"via": symbol(verb)}))

    def _on(self, kind: str, call: Call) -> None:
        self.run_in(self.scope_on(kind), call.block)

    def _scope(self, call: Call) -> None:
        options = call.options | ({"path": self.path_of(call.positional)} if call.positional else {})
        if call.is_open and "path" not in options:
            options["path"] = Unknown("the scope's options are computed at run time")
        self.run_in(self.scope.narrowed(self.vm, options), call.block)

    def _namespace(self, call: Call) -> None:
        name = self.path_of(call.positional[:1])
        path = call.options.get("path", name)
        if call.is_open and "path" not in call.options:
            path = Unknown("the namespace's options are computed at run time")
        options = {"module": name, "shallow_path": path, **call.options, "path": path}
        with self.nested():
            self.run_in(self.scope.narrowed(self.vm, options), call.block)

    def _controller(self, call: Call) -> None:
        options = call.options | {"controller": self.path_of(call.positional[:1])}
        self.run_in(self.scope.narrowed(self.vm, options), call.block)

    def _constraints(self, call: Call) -> None:
        entries = Obj(is_map=True, is_open=call.is_open)
        entries.slots.update(call.options.items())
        constraints = call.positional[0] if call.positional else entries
        self.run_in(self.scope.constrained({"constraints": constraints}), call.block)

    def _rename_paths(self, call: Call) -> None:
        self.scope = replace(self.scope, path_names=self.scope.path_names | call.options)

    def _mount(self, call: Call) -> None:
        unknown = Unknown("it is computed at run time")
        app, path = call.arrow or (next(iter(call.positional), unknown), call.options.get("at", unknown))
        name, child = name_of(app) or "", self._engine_router(app)
        with self.nested(), self.within(self.scope.constrained(call.options)):
            own = piece_of(self.vm, path)
            if child:
                self.tree.add(self.scope, own, lambda piece: Mount(piece=piece, child=child))
            if name.startswith("ActionCable."):
                self.tree.add(self.scope, own, lambda piece: Use(piece=piece))
            elif isinstance(app, Unknown | Library):
                self.unresolved(path, unknown_from(app).reason, is_foreign=isinstance(app, Library))
            elif child is None:
                subject = f"`{name}`" if name else "it"
                self.unresolved(
                    path, f"{subject} is a Rack application, and no Rails engine", is_foreign=True
                )

    def _draw(self, call: Call) -> None:
        name, folder = text_of(self.path_of(call.positional[:1])), calling_file(self.vm)
        while name and folder:
            folder = posixpath.dirname(folder)
            if self.vm.sources.is_file(path := posixpath.join(folder, f"config/routes/{name}.rb")):
                self.draw_file(path)
                return
        reason = f"config/routes/{name}.rb was not found" if name else "the file is chosen at run time"
        self.unresolved(Const(""), reason, is_foreign=False)
