"""Starlette: route lists, `add_route`, mounts, class-based endpoints and middleware.

The middleware that was added last runs first. FastAPI's routers are built on this model.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text
from unwind_analysis.frameworks.starlette_arguments import (
    install_middleware,
    listed_middleware,
    routes_of,
    starlette_paths,
    with_arguments,
)
from unwind_analysis.frameworks.starlette_routes import ROUTE_TYPES, Entries, RouteList
from unwind_analysis.routing.recorder import (
    Recorder,
    RouterValue,
    alternatives,
    flattened,
    router_of,
)
from unwind_analysis.routing.records import (
    Mount,
    Record,
    Router,
    Use,
)


class StarletteRouter(RouterValue):
    member_names = frozenset({"route", "add_route", "mount", "routes"})

    @classmethod
    def create(cls, recorder: Recorder, framework: str, given: Arguments, *, is_app: bool) -> Self:
        value = cls(recorder, recorder.new_router(framework, is_app=is_app, keeps_trailing_slash=True))
        value.router.wrappers = list(listed_middleware(given.named.get("middleware", NONE)))
        value.keep(given, "exception_handlers")
        positional = None if framework != "starlette" else int(is_app)
        value.routes.add(given.get(positional, "routes") or NONE)
        if is_app and "lifespan" in given.named:
            value._run_at_start(given.named["lifespan"], value)
        for _, function in flattened(given.named.get("on_startup", NONE)):
            value._run_at_start(function)
        return value

    def keep(self, given: Arguments, *names: str) -> None:
        """Record the arguments that say how the routes below answer."""
        for name in given.named.keys() & set(names):
            self.router.options.setdefault(name, []).append(given.named[name])

    @property
    def routes(self) -> RouteList:
        return RouteList(self.recorder, self.router)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if name == "routes":
            self.routes.set_to(value)
        else:
            super().assign(vm, name, value)

    def is_a(self, class_name: str) -> bool:
        return class_name == ("Starlette" if self.router.is_app else "Router")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "route":
                return Builtin(lambda _, given: self.decorator(vm, this, "add_route", given))
            case "add_route":
                return Builtin(lambda _, given: self.routes.add_records(routes_of(self.recorder, given)))
            case "mount":
                return Builtin(lambda _, given: self.routes.add_records(_mounts(self.recorder, given)))
            case "host":
                return Builtin(lambda _, given: self.routes.add_records(_hosts(self.recorder, given)))
            case "routes":
                return self.routes
            case "on_event":
                return Builtin(lambda _, given: Builtin(lambda _, f: self._on_event(given.at(0), f.at(0))))
            case "add_event_handler":
                return Builtin(lambda _, given: self._on_event(given.at(0), given.at(1, "func")))
            case "add_middleware":
                return Builtin(lambda _, given: self._wrap(vm, given.at(0, "middleware_class"), given))
            case "add_exception_handler":
                return Builtin(lambda _, given: self._on_error(given, given.at(1, "handler")))
            case "exception_handler":
                return Builtin(lambda _, given: Builtin(lambda _, f: self._on_error(given, f.at(0))))
            case "middleware":
                return Builtin(lambda *_: Builtin(lambda _, given: self._wrap(vm, given.at(0), given)))
            case "router" if self.router.is_app:
                return self
            case "state":
                return self.router.options.setdefault(name, [Obj(is_open=True)])[0]
        return None

    def decorator(self, vm: Machine, this: Value, method: str, given: Arguments) -> Value:
        """Return a decorator that registers through a method of `this`, which a subclass may override."""
        named = {name: value for name, value in given.named.items() if name != "path"}
        rest = given.positional[1:]

        def register(vm: Machine, decorated: Arguments) -> Value:
            positional = [given.at(0, "path"), decorated.at(0), *rest]
            vm.call_with(vm.member(this, method), Arguments(positional, dict(named), [], given.is_open))
            return decorated.at(0)

        return Builtin(register)

    def _run_at_start(self, function: Value, *given: Value) -> Value:
        """Start-up functions matter only if they lead to routes, and then the sweep has run them."""
        vm = self.recorder.vm

        def run() -> None:
            own = innermost_function(function)
            if own and (own.node.at.path, own.node.body) in vm.entered:
                with vm.detached(conditions), vm.budget.for_wiring():
                    vm.swept = self.router.swept
                    vm.call(function, *given)

        conditions = vm.conditions
        self.recorder.after_sweep.append(run)
        return function

    def _on_event(self, event: Value, function: Value) -> Value:
        return self._run_at_start(function) if text_of(event) == "startup" else function

    def _wrap(self, vm: Machine, middleware: Value, given: Arguments) -> Value:
        written = given.written_at(0)
        conditions = vm.conditions_since(self.router.born)
        callee = self.recorder.callee(middleware, written, conditions)
        self.router.wrappers.insert(0, with_arguments(callee, middleware, given))
        return middleware

    def _on_error(self, given: Arguments, handler: Value) -> Value:
        pair = Seq([given.at(0, "exc_class_or_status_code"), handler])
        self.router.options.setdefault("exception_handlers", []).append(pair)
        return handler


def _mounts(recorder: Recorder, given: Arguments, path: Value | None = None) -> list[Record]:
    app = given.get(1, "app") or NONE
    if routes := given.get(2, "routes"):
        app = StarletteRouter.create(recorder, "starlette", Arguments([routes]), is_app=False)
    pieces = recorder.pieces(path or given.at(0, "path"), starlette_paths)
    middleware = listed_middleware(given.named.get("middleware", NONE))
    records: list[Record] = []
    for piece in pieces:
        for conditions, value in alternatives(app):
            child = router_of(value) or _wrapped_router(value)
            if child or isinstance(value, Unknown):
                reason = None if child else unknown_from(value).reason
                mount = Mount(
                    piece=piece, child=child, reason=reason, middleware=middleware, is_isolated=True
                )
                records.append(replace(mount, conditions=conditions))
            elif not isinstance(value, Const):
                records.append(Use(piece=piece, conditions=conditions))
    return records


def _hosts(recorder: Recorder, given: Arguments) -> list[Record]:
    return [replace(record, is_selective=True) for record in _mounts(recorder, given, Const(""))]


def _wrapped_router(value: Value) -> Router | None:
    """Find the application inside the project's own ASGI middleware."""
    held = value.slots.values() if isinstance(value, Obj) else ()
    return next(filter(None, map(router_of, held)), None)


def stand_in(recorder: Recorder, kind: type[StarletteRouter], framework: str) -> Callable[..., Value]:
    def make(vm: Machine, given: Arguments) -> Value:
        value = kind.create(recorder, framework, Arguments(), is_app=False)
        value.router.is_adrift = True
        return value

    return make


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call)
    has_path = bool(call.arguments) and leading_text(call.arguments[0]) is not None
    if name == "Starlette":
        return SiteKind.APP
    if name == "Router" and (not call.arguments or "routes" in map(ir.keyword, call.arguments)):
        return SiteKind.ROUTER
    if name == "add_route" or (name == "route" and call.decorates):
        return SiteKind.ROUTE
    is_wiring = name in ("Route", "Mount") and has_path
    return SiteKind.WIRING if is_wiring or (name == "mount" and len(call.arguments) > 1) else None


def _install(recorder: Recorder) -> None:
    def make(vm: Machine, given: Arguments, *, is_app: bool) -> Value:
        value = StarletteRouter.create(recorder, "starlette", given, is_app=is_app)
        if vm.running and (given.positional or "routes" in given.named):
            # A finished router is an ASGI application, which middleware can call without mounting it.
            value.passed_to("the caller of the function that makes it")
        return value

    vm = recorder.vm
    vm.library["starlette.applications.Starlette"] = partial(make, is_app=True)
    vm.library["starlette.routing.Router"] = partial(make, is_app=False)
    for package in ("starlette", "fastapi"):
        vm.library[f"{package}.routing.Route"] = lambda _, given: Entries(routes_of(recorder, given))
        vm.library[f"{package}.routing.Mount"] = lambda _, given: Entries(_mounts(recorder, given))
        vm.library[f"{package}.routing.Host"] = lambda _, given: Entries(_hosts(recorder, given))
    install_middleware(recorder)
    for path in ("starlette.applications.Starlette", "starlette.routing.Router"):
        vm.stand_ins[path] = stand_in(recorder, StarletteRouter, "starlette")
    vm.stand_ins |= ROUTE_TYPES
    vm.routing_members |= StarletteRouter.member_names


STARLETTE = Framework(
    name="starlette",
    title="Starlette",
    covers="Route lists and changes to them, mounts, hosts, class-based endpoints, middleware",
    omits="Which host a route belongs to; custom convertors' patterns",
    matching=Matching.FIRST,
    language="python",
    packages=("starlette", "fastapi", "cadwyn"),
    triggers=(
        re.compile(rb"Starlette\("),
        re.compile(rb"Route(?:r\(|\(\s*f?['\"])"),
        re.compile(rb"Mount\(\s*f?['\"]"),
        re.compile(rb"\.(?:add_route|route|mount)\("),
    ),
    classify=_classify,
    install=_install,
)
