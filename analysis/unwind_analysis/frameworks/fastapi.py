"""FastAPI: applications, routers, their prefixes and their `dependencies=`.

As in FastAPI itself, `get` and its kin go through `api_route`, and that through `add_api_route`, so a
subclass's override of either takes effect. An included router is read when start-up ends, not when it is
included. `root_path` is the proxy's prefix, and no part of a route's path.
"""

import re
from functools import partial
from typing import Self

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Library,
    Native,
    Postponed,
    Seq,
    Unknown,
    Value,
    is_none,
    native_of,
)
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text, receiver_name
from unwind_analysis.frameworks.starlette import StarletteRouter, stand_in
from unwind_analysis.frameworks.starlette_arguments import (
    VERBS,
    foreign_decorators,
    has_own_convertor,
    http_methods,
    install_middleware,
    is_hidden,
    starlette_paths,
)
from unwind_analysis.frameworks.starlette_routes import ROUTE_TYPES, Entries
from unwind_analysis.routing.recorder import Recorder, alternatives, flattened, mount_of, router_of
from unwind_analysis.routing.records import Callee, Piece, Record, Route, Router, Use

_ROUTER_CLASSES = (
    *("fastapi.APIRouter", "fastapi.routing.APIRouter"),
    *(f"fastapi_{name}.inferring_router.InferringRouter" for name in ("utils", "restful")),
)
_ROUTER_KEYWORDS = {"prefix", "tags", "dependencies", "routes"}
_DETAIL_ARGUMENTS = {
    *("responses", "response_model", "response_class", "description", "summary", "openapi_extra"),
    *("docs_url", "redoc_url", "openapi_url", "root_path", "exception_handlers", "default_response_class"),
}
_ROUTE_OPTIONS = (
    *("status_code", "responses", "response_class", "response_model"),
    *("response_model_include", "response_model_exclude", "response_model_by_alias"),
)
_INHERITED_OPTIONS = ("responses", "default_response_class")
_ROUTER_NAME = re.compile(r"(router|app)$", re.IGNORECASE)


class _Dependency(Native):
    def __init__(self, callee: Callee) -> None:
        super().__init__()
        self.callee = callee._replace(value=self)


class FastApiRouter(StarletteRouter):
    member_names = StarletteRouter.member_names | {*VERBS, "api_route", "add_api_route", "include_router"}
    _prefix: Value | None = None

    @classmethod
    def create(cls, recorder: Recorder, framework: str, given: Arguments, *, is_app: bool) -> Self:
        value = super().create(recorder, framework, given, is_app=is_app)
        value.router.inherited = list(_dependencies(given))
        value.router.is_hidden = is_hidden(given)
        value.keep(given, *_INHERITED_OPTIONS)
        value.slots["route_class"] = given.named.get("route_class") or Library("fastapi.routing.APIRoute")
        if not is_app:
            value._prefix = value.slots["prefix"] = given.named.get("prefix") or Const("")
        if not is_app and ("prefix" in given.named or given.is_open):
            value.router.prefixes = _prefixes(recorder, given, value.router)
        return value

    def is_a(self, class_name: str) -> bool:
        return super().is_a(class_name) or class_name == ("FastAPI" if self.router.is_app else "APIRouter")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        # An application hands these to its own router, so a subclass's overrides do not see them.
        target = self if self.router.is_app else this
        if name in self.member_names and not self.router.is_app:
            self._follow_prefix(self.slots["prefix"])
        if name in VERBS:
            return Builtin(partial(self._verb, name, target))
        match name:
            case "api_route":
                return Builtin(lambda _, given: self.decorator(vm, target, "add_api_route", given))
            case "add_api_route":
                return Builtin(self._add_api_route)
            case "include_router":
                return Builtin(self.include)
            case "webhooks" if self.router.is_app:
                # They describe requests that the application sends.
                return Library("fastapi.webhooks")
        return super().member(vm, name, this)

    def include(self, vm: Machine, given: Arguments) -> Value:
        has_prefix = "prefix" in given.named or given.is_open
        for piece in (
            _prefixes(self.recorder, given, self.router) if has_prefix else [self.recorder.implied_piece()]
        ):
            for conditions, value in alternatives(given.at(0, "router")):
                if not is_none(value):
                    mount = mount_of(piece, value)
                    mount.middleware, mount.is_hidden = _dependencies(given), is_hidden(given)
                    self.recorder.add(self.router, mount, conditions)
                    if isinstance(child := native_of(value), FastApiRouter):
                        child.keep(given, *_INHERITED_OPTIONS)
        return NONE

    def _follow_prefix(self, prefix: Value) -> None:
        """`router.prefix = …` counts for the routes that are added after it."""
        if prefix is not self._prefix and not self.router.records:
            self._prefix = prefix
            self.router.prefixes = _prefixes(self.recorder, Arguments(named={"prefix": prefix}), self.router)

    def _verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        named = {**given.named, "path": given.at(0, "path"), "methods": Seq([Const(verb.upper())])}
        return vm.call_with(vm.member(this, "api_route"), Arguments([], named, [], given.is_open))

    def _add_api_route(self, vm: Machine, given: Arguments) -> Value:
        for route in _api_routes(self.recorder, given, self.slots["route_class"]):
            self.recorder.add(self.router, route)
        return NONE


def _api_routes(recorder: Recorder, given: Arguments, route_class: Value = NONE) -> list[Record]:
    methods = http_methods(given.at(None, "methods"))
    handler = recorder.handler(given.at(1, "endpoint"), given.written_at(1))
    options = {name: _as_written(given.named[name]) for name in _ROUTE_OPTIONS if name in given.named}
    options |= {"route_class": route_class, **foreign_decorators(recorder, given.at(1, "endpoint"))}
    return [
        Route(
            piece=piece,
            methods=("GET",) if methods is None else methods,
            handler=handler,
            middleware=_dependencies(given),
            is_hidden=is_hidden(given),
            is_selective=has_own_convertor(piece),
            options=options,
        )
        for piece in recorder.pieces(given.at(0, "path"), starlette_paths)
    ]


def _as_written(value: Value) -> Value:
    """A subclass that fills in a missing option cannot tell that one which was not evaluated is there."""
    for _, one in alternatives(value):
        if isinstance(one, Unknown) and one.origin and isinstance(one.origin.source, Postponed):
            return one
    return value


def _prefixes(recorder: Recorder, given: Arguments, owner: Router) -> list[Piece]:
    prefix = given.named.get("prefix") or Unknown("it may be among arguments that are not known")
    return recorder.pieces(Const("") if is_none(prefix) else prefix, starlette_paths, owner, "prefix")


def _dependencies(given: Arguments) -> tuple[Callee, ...]:
    return tuple(
        one.callee._replace(conditions=when)
        if isinstance(one, _Dependency)
        else Callee("unknown dependency", value=one)
        for when, one in flattened(given.named.get("dependencies", NONE))
        if not isinstance(one, Const)
    )


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call) or ""
    if name == "FastAPI":
        return SiteKind.APP
    # A subclass is told from other things called a router by its arguments.
    keywords = {ir.keyword(argument) for argument in call.arguments}
    if name.endswith("APIRouter") or (
        name.endswith("Router") and (not keywords or keywords & _ROUTER_KEYWORDS)
    ):
        return SiteKind.ROUTER
    if name in (*VERBS, "api_route") and isinstance(call.callee, ir.Member):
        has_path = bool(call.arguments) and (leading_text(call.arguments[0]) or "").startswith("/")
        is_registration = call.decorates or (has_path and _ROUTER_NAME.search(receiver_name(call)))
        return SiteKind.ROUTE if is_registration else None
    return {"add_api_route": SiteKind.ROUTE, "include_router": SiteKind.WIRING}.get(name)


def install_router(
    recorder: Recorder, path: str, kind: type[FastApiRouter], framework: str, *, is_app: bool
) -> None:
    recorder.vm.library[path] = lambda _, given: kind.create(recorder, framework, given, is_app=is_app)
    recorder.vm.stand_ins[path] = stand_in(recorder, kind, framework)
    recorder.vm.routing_members |= kind.member_names


def _install(recorder: Recorder) -> None:
    def depends(vm: Machine, given: Arguments) -> Value:
        return _Dependency(recorder.callee(given.at(0, "dependency"), given.written_at(0)))

    def versioned(vm: Machine, given: Arguments) -> Value:
        outer = FastApiRouter.create(recorder, "fastapi", Arguments(), is_app=True)
        prefix = Unknown("fastapi-versioning gives each version a prefix")
        for piece in recorder.pieces(prefix, starlette_paths):
            recorder.add(outer.router, mount_of(piece, given.at(0, "app")))
        return outer

    def expose_metrics(vm: Machine, given: Arguments) -> Value:
        path = given.at(None, "endpoint") if "endpoint" in given.named else Const("/metrics")
        if router := router_of(given.at(0, "app")):
            for piece in recorder.pieces(path, starlette_paths):
                recorder.add(router, Use(piece=piece))
        return NONE

    for path in ("fastapi.FastAPI", "fastapi.applications.FastAPI"):
        install_router(recorder, path, FastApiRouter, "fastapi", is_app=True)
    for path in _ROUTER_CLASSES:
        install_router(recorder, path, FastApiRouter, "fastapi", is_app=False)
    install_middleware(recorder)
    recorder.vm.stand_ins |= ROUTE_TYPES
    recorder.vm.detail_arguments |= _DETAIL_ARGUMENTS
    library = recorder.vm.library
    library["fastapi.routing.APIRoute"] = lambda _, given: Entries(_api_routes(recorder, given))
    library["fastapi_versioning.VersionedFastAPI"] = versioned
    for steps in ("", ".instrument()"):
        library[f"prometheus_fastapi_instrumentator.Instrumentator(){steps}.expose"] = expose_metrics
    for name in ("Depends", "Security", "params.Depends", "params.Security"):
        library[f"fastapi.{name}"] = depends


_VERBS = "|".join((*VERBS, "api_route")).encode()

FASTAPI = Framework(
    name="fastapi",
    title="FastAPI",
    covers="Routers, prefixes, mounts, overrides in subclasses, middleware, `dependencies=`, `lifespan`",
    omits="`Depends` in a signature as middleware",
    matching=Matching.FIRST,
    language="python",
    packages=("fastapi", "cadwyn"),
    triggers=(
        re.compile(rb"FastAPI\("),
        re.compile(rb"@[\w.]+\.(?:%b)\(" % _VERBS),
        re.compile(rb"outer\.(?:%b)\(" % _VERBS),
        re.compile(rb"app\.(?:%b)\(" % _VERBS),
        re.compile(rb"\.(?:include_router|add_api_route)\("),
    ),
    classify=_classify,
    install=_install,
)
