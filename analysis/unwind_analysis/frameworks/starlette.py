"""Starlette: route lists, `add_route`, mounts, class-based endpoints and middleware.

The middleware that was added last runs first. FastAPI's routers are built on this model.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Native,
    Obj,
    Origin,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text
from unwind_analysis.frameworks.starlette_routes import ROUTE_TYPES, Entries, RouteList
from unwind_analysis.routing.recorder import (
    Recorder,
    RouterValue,
    alternatives,
    flattened,
    router_of,
)
from unwind_analysis.routing.records import (
    ANY,
    Callee,
    Mount,
    Piece,
    Record,
    Route,
    Router,
    Use,
    Variant,
)

VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")

_PARAMETER = re.compile(r"\{(\w+)(?::(\w+))?\}")
_CONVERTOR_PATTERNS = {"int": "[0-9]+", "float": r"[0-9]+(\.[0-9]+)?", "uuid": "[0-9a-fA-F-]{32,36}"}


def starlette_paths(path: str) -> list[Variant]:
    patterns = tuple(
        (n, _CONVERTOR_PATTERNS[c]) for n, c in _PARAMETER.findall(path) if c in _CONVERTOR_PATTERNS
    )
    template = _PARAMETER.sub(lambda match: f"{{{'*' * (match[2] == 'path')}{match[1]}}}", path)
    return [Variant(template, patterns)]


def has_own_convertor(piece: Piece) -> bool:
    known = ("", "str", "path", *_CONVERTOR_PATTERNS)
    return any(convertor not in known for _, convertor in _PARAMETER.findall(piece.written))


class _Middleware(Native):
    def __init__(self, callee: Callee) -> None:
        super().__init__()
        self.callee = callee


class StarletteRouter(RouterValue):
    member_names = frozenset({"route", "add_route", "mount", "routes"})

    @classmethod
    def create(cls, recorder: Recorder, framework: str, given: Arguments, *, is_app: bool) -> Self:
        value = cls(recorder, recorder.new_router(framework, is_app=is_app, keeps_trailing_slash=True))
        value.router.wrappers = list(_middleware(given.named.get("middleware", NONE)))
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
                return Builtin(lambda _, given: self.routes.add_records(_routes(self.recorder, given)))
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
        written = given.written[0] if given.written else None
        conditions = vm.conditions_since(self.router.born)
        callee = self.recorder.callee(middleware, written, conditions)
        self.router.wrappers.insert(0, _with_arguments(callee, middleware, given))
        return middleware

    def _on_error(self, given: Arguments, handler: Value) -> Value:
        pair = Seq([given.at(0, "exc_class_or_status_code"), handler])
        self.router.options.setdefault("exception_handlers", []).append(pair)
        return handler


def foreign_decorators(recorder: Recorder, handler: Value) -> dict[str, Value]:
    """Return the route's option that lists the decorators which were not followed, each with its name."""
    every = recorder.decorators(handler)
    listed = [one for one in every if isinstance(one.value, Library | Unknown)]
    link, wrappers = handler.function if isinstance(handler, Bound) else handler, 0
    while isinstance(link, Closure) and link.wraps:
        link, wrappers = link.wraps, wrappers + 1
    # With fewer wrappers than decorators, one of the project's own gave something that is not known.
    listed = list(every) if len(listed) + wrappers < len(every) else listed
    pairs: list[Value] = [Seq([Const(one.name), one.value or NONE]) for one in listed]
    return {"decorators": Seq(pairs)} if pairs else {}


def _with_arguments(callee: Callee, middleware: Value, given: Arguments) -> Callee:
    """However it is added, a middleware is recorded as the call `Middleware(cls, …)`."""
    arguments = Arguments([middleware, *given.positional[1:]], given.named)
    origin = Origin(Library("starlette.middleware.Middleware"), None, arguments)
    return callee._replace(value=Library("starlette.middleware.Middleware()", origin=origin))


def http_methods(listed: Value) -> tuple[str, ...] | None:
    """Return the methods of a `methods=` argument: None if it is absent, and none if they are not known."""
    if isinstance(listed, Const):
        return None
    names = [_method_name(one) for _, one in flattened(listed)]
    return () if None in names else tuple(dict.fromkeys(name.upper() for name in names if name))


def is_hidden(given: Arguments) -> bool:
    shown = given.named.get("include_in_schema")
    return shown is not None and not (isinstance(shown, Const) and shown.value)


def _method_name(value: Value) -> str | None:
    is_enum = isinstance(value, Library) and value.path.startswith("http.HTTPMethod.")
    return value.path.split(".")[2] if isinstance(value, Library) and is_enum else text_of(value)


def _routes(recorder: Recorder, given: Arguments) -> list[Record]:
    # An application's `add_route` has another name for the argument than a router's.
    endpoint = given.get(1, "route") or given.at(1, "endpoint")
    listed = http_methods(given.get(2, "methods") or NONE)
    written = given.written[1] if len(given.written) > 1 else None
    # A function answers GET by default. Anything else is an application, which gets every method.
    default = ("GET",) if innermost_function(endpoint) or isinstance(endpoint, Unknown) else (ANY,)
    handlers = {default if listed is None else listed: recorder.handler(endpoint, written)}
    if isinstance(endpoint, Class):
        line = classes.ancestry(recorder.vm, endpoint)
        found = {verb.upper(): classes.find(recorder.vm, line, verb, endpoint) for verb in VERBS}
        own = {(m,): recorder.handler(f) for m, f in found.items() if f and (not listed or m in listed)}
        handlers = {tuple(methods): handler for methods, handler in own.items()} or handlers
    middleware = _middleware(given.named.get("middleware", NONE))
    options: dict[str, Value] = {"class": endpoint} if isinstance(endpoint, Class) else {}
    return [
        Route(
            piece=piece,
            methods=methods,
            handler=handler,
            middleware=middleware,
            is_hidden=is_hidden(given),
            is_selective=has_own_convertor(piece),
            options=options | foreign_decorators(recorder, handler.value or NONE),
        )
        for piece in recorder.pieces(given.at(0, "path"), starlette_paths)
        for methods, handler in handlers.items()
    ]


def _mounts(recorder: Recorder, given: Arguments, path: Value | None = None) -> list[Record]:
    app = given.get(1, "app") or NONE
    if routes := given.get(2, "routes"):
        app = StarletteRouter.create(recorder, "starlette", Arguments([routes]), is_app=False)
    pieces = recorder.pieces(path or given.at(0, "path"), starlette_paths)
    middleware = _middleware(given.named.get("middleware", NONE))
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


def _middleware(listed: Value) -> tuple[Callee, ...]:
    return tuple(
        one.callee._replace(conditions=conditions)
        if isinstance(one, _Middleware)
        else Callee("unknown middleware")
        for conditions, one in flattened(listed)
        if not isinstance(one, Const)
    )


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


def install_middleware(recorder: Recorder) -> None:
    def middleware(vm: Machine, given: Arguments) -> Value:
        callee = recorder.callee(given.at(0, "cls"), given.written[0] if given.written else None)
        return _Middleware(_with_arguments(callee, given.at(0, "cls"), given))

    for package in ("starlette", "fastapi"):
        recorder.vm.library[f"{package}.middleware.Middleware"] = middleware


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
        vm.library[f"{package}.routing.Route"] = lambda _, given: Entries(_routes(recorder, given))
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
