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
    Builtin,
    Class,
    Conditions,
    Const,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    innermost_function,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text
from unwind_analysis.routing.recorder import (
    Recorder,
    RouterValue,
    alternatives,
    flattened,
    mount_of,
    router_of,
)
from unwind_analysis.routing.records import (
    ANY,
    Callee,
    Mount,
    Piece,
    Place,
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


class Entries(Native):
    """What `Route(…)`, `Mount(…)` or `router.routes` is: records that wait to be put into a router."""

    is_wiring = True

    def __init__(self, records: list[Record], owner: "StarletteRouter | None" = None) -> None:
        super().__init__()
        self.records = records
        self.owner = owner

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        owner = self.owner
        if owner and name in ("append", "extend", "insert"):
            return Builtin(lambda _, given: owner.add_entries(given.at(int(name == "insert"))))
        if owner:
            # Code that reads a router's routes one by one may be copying them to another.
            owner.passed_to("code that reads its routes")
        return None

    def items(self) -> list[Value] | None:
        return [self] if self.owner else None


class _Middleware(Native):
    def __init__(self, callee: Callee) -> None:
        super().__init__()
        self.callee = callee


class StarletteRouter(RouterValue):
    member_names = frozenset({"route", "add_route", "mount", "routes"})

    @classmethod
    def create(cls, recorder: Recorder, framework: str, given: Arguments, *, is_app: bool) -> Self:
        value = cls(recorder, recorder.new_router(framework, is_app=is_app, keeps_trailing_slash=True))
        value.router.wrappers = list(_middleware(given.at(None, "middleware")))
        positional = None if framework != "starlette" else int(is_app)
        value.add_entries(given.get(positional, "routes") or NONE)
        return value

    def is_a(self, class_name: str) -> bool:
        return class_name == ("Starlette" if self.router.is_app else "Router")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "route":
                return Builtin(lambda _, given: self.decorator(vm, this, "add_route", given))
            case "add_route":
                return Builtin(lambda _, given: self._add_all(_routes(self.recorder, given, "route")))
            case "mount":
                return Builtin(lambda _, given: self._add_all(_mounts(self.recorder, given)))
            case "host":
                return Builtin(lambda _, given: self._add_all(_hosts(self.recorder, given)))
            case "routes":
                return Entries([Mount(piece=Piece("", Place(self.router.at)), child=self.router)], self)
            case "add_middleware":
                return Builtin(lambda _, given: self._wrap(vm, given.at(0, "middleware_class"), given))
            case "middleware":
                return Builtin(lambda *_: Builtin(lambda _, given: self._wrap(vm, given.at(0), given)))
            case "router" if self.router.is_app:
                return self
            case "state":
                return self.slots.setdefault(name, Obj(is_open=True))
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

    def add_entries(self, entries: Value) -> Value:
        for conditions, entry in flattened(entries):
            if isinstance(entry, Entries):
                self._add_all(entry.records, conditions)
            elif isinstance(entry, Unknown) or (isinstance(entry, Library) and "WebSocket" not in entry.path):
                self._add_all([mount_of(self.recorder.implied_piece(), entry)], conditions)
        return NONE

    def _add_all(self, records: list[Record], conditions: Conditions = ()) -> Value:
        for record in (one for one in records if not (isinstance(one, Mount) and one.child is self.router)):
            self.recorder.add(self.router, replace(record, skips_prefix=True), record.conditions + conditions)
        return NONE

    def _wrap(self, vm: Machine, middleware: Value, given: Arguments) -> Value:
        written = given.written[0] if given.written else None
        conditions = vm.conditions_since(self.router.born)
        self.router.wrappers.insert(0, self.recorder.callee(middleware, written, conditions))
        return middleware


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


def _routes(recorder: Recorder, given: Arguments, endpoint_keyword: str) -> list[Record]:
    endpoint, listed = given.at(1, endpoint_keyword), http_methods(given.get(2, "methods") or NONE)
    written = given.written[1] if len(given.written) > 1 else None
    # A function answers GET by default. Anything else is an application, which gets every method.
    default = ("GET",) if innermost_function(endpoint) or isinstance(endpoint, Unknown) else (ANY,)
    handlers = {default if listed is None else listed: recorder.handler(endpoint, written)}
    if isinstance(endpoint, Class):
        line = classes.ancestry(recorder.vm, endpoint)
        found = {verb.upper(): classes.find(recorder.vm, line, verb, endpoint) for verb in VERBS}
        own = {(m,): recorder.handler(f) for m, f in found.items() if f and (not listed or m in listed)}
        handlers = {tuple(methods): handler for methods, handler in own.items()} or handlers
    middleware = _middleware(given.at(None, "middleware"))
    return [
        Route(
            piece=piece, methods=methods, handler=handler, middleware=middleware, is_hidden=is_hidden(given)
        )
        for piece in recorder.pieces(given.at(0, "path"), starlette_paths)
        for methods, handler in handlers.items()
    ]


def _mounts(recorder: Recorder, given: Arguments, path: Value | None = None) -> list[Record]:
    app = given.get(1, "app") or NONE
    if routes := given.get(2, "routes"):
        app = StarletteRouter.create(recorder, "starlette", Arguments([routes]), is_app=False)
    pieces = recorder.pieces(path or given.at(0, "path"), starlette_paths)
    middleware = _middleware(given.at(None, "middleware"))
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
    return _mounts(recorder, given, Const(""))


def _wrapped_router(value: Value) -> Router | None:
    """Find the application inside the project's own ASGI middleware."""
    held = value.slots.values() if isinstance(value, Obj) else ()
    return next(filter(None, map(router_of, held)), None)


def _middleware(listed: Value) -> tuple[Callee, ...]:
    return tuple(
        one.callee._replace(conditions=conditions)
        for conditions, one in flattened(listed)
        if isinstance(one, _Middleware)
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


def _install(recorder: Recorder) -> None:
    def make(vm: Machine, given: Arguments, *, is_app: bool) -> Value:
        return StarletteRouter.create(recorder, "starlette", given, is_app=is_app)

    def middleware(vm: Machine, given: Arguments) -> Value:
        return _Middleware(recorder.callee(given.at(0, "cls"), given.written[0] if given.written else None))

    vm = recorder.vm
    vm.library["starlette.applications.Starlette"] = partial(make, is_app=True)
    vm.library["starlette.routing.Router"] = partial(make, is_app=False)
    for package in ("starlette", "fastapi"):
        vm.library[f"{package}.routing.Route"] = lambda _, given: Entries(
            _routes(recorder, given, "endpoint")
        )
        vm.library[f"{package}.routing.Mount"] = lambda _, given: Entries(_mounts(recorder, given))
        vm.library[f"{package}.routing.Host"] = lambda _, given: Entries(_hosts(recorder, given))
        vm.library[f"{package}.middleware.Middleware"] = middleware
    for path in ("starlette.applications.Starlette", "starlette.routing.Router"):
        vm.stand_ins[path] = stand_in(recorder, StarletteRouter, "starlette")
    vm.routing_members |= StarletteRouter.member_names


STARLETTE = Framework(
    name="starlette",
    title="Starlette",
    covers="Route lists, mounts, class-based endpoints, middleware",
    omits="Host routing",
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
