"""Echo 4 and 5. The root's middleware runs for every route, and a group's for those that come after it."""

import re
from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import GAP, NONE, Arguments, Const, Library, Value
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind
from unwind_analysis.frameworks.go.handlers import middleware_in
from unwind_analysis.frameworks.go.hosting import hosting_of
from unwind_analysis.frameworks.go.paths import colons
from unwind_analysis.frameworks.go.routers import UPPER_CASE_VERBS, GoRouter, methods_in
from unwind_analysis.frameworks.go.sites import (
    calls_of,
    classify_call_on_group,
    is_constructor,
)
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import ANY, Piece, Variant

ERROR_HANDLER = "HTTPErrorHandler"

_PACKAGE = "github.com/labstack/echo"
_METHODS = {verb: verb for verb in UPPER_CASE_VERBS} | {"Any": ANY}
_STARTERS = ("Start", "StartTLS", "StartAutoTLS", "StartServer", "StartH2CServer")


class EchoRouter(GoRouter):
    framework = "echo"
    is_engine = True
    member_names = frozenset(
        {*_METHODS, *_STARTERS, "Add", "AddRoute", "Match", "Use", "Pre", "Group", "Host"}
    )
    # Echo only puts texts together, and then adds a slash if the whole has none in front.
    has_prefix = False
    _before_routing = 0

    def method(self, name: str) -> Callable[[Arguments], Value] | None:
        match name:
            case "Add" | "Match":
                return lambda given: self._route(methods_in([given.at(0)]), 1, given)
            case "AddRoute":
                return self._add_route
            case "Use":
                return self._use
            case "Pre":
                return self._pre
            case "Group":
                return self._group
            case "Host":
                return self._host
            case "Static" | "StaticFS":
                return lambda given: self.serve_files(self._pieces(given.at(0)))
            case "File" | "FileFS":
                return lambda given: self._route(("GET",), 0, Arguments([given.at(0)]))
        if name in _STARTERS:
            return lambda _: hosting_of(self.recorder).serve(self)
        return partial(self._route, (_METHODS[name],), 0) if name in _METHODS else None

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        super().assign(vm, name, value)
        if name == ERROR_HANDLER:
            self.router.options[name] = [value]

    def _pieces(self, path: Value) -> list[Piece]:
        return self.recorder.pieces(path, self._path_of, self.router)

    def _path_of(self, path: str) -> list[Variant]:
        needs_slash = path and not self.has_prefix and not path.startswith(("/", GAP))
        return colons(f"/{path}" if needs_slash else path)

    def _route(self, methods: tuple[str, ...], position: int, given: Arguments) -> Value:
        own = middleware_in(self.recorder, given, position + 2)
        for piece in self._pieces(given.at(position)):
            self.handle(methods, piece, given, position + 1, own=own)
        return Library(f"{_PACKAGE}.Route()")

    def _add_route(self, given: Arguments) -> Value:
        member = partial(self.recorder.vm.member, given.at(0))
        middleware = member("Middlewares")
        parts = [member("Path"), member("Handler"), NONE if isinstance(middleware, Library) else middleware]
        return self._route(methods_in([member("Method")]), 0, Arguments(parts))

    def _use(self, given: Arguments) -> Value:
        is_root = len(self.family) == 1 and not self.router.is_adrift
        (self.router.inherited if is_root else self.middleware).extend(self.used(given))
        return NONE

    def _pre(self, given: Arguments) -> Value:
        added = self.used(given)
        self.router.inherited[self._before_routing : self._before_routing] = added
        self._before_routing += len(added)
        return NONE

    def _group(self, given: Arguments) -> Value:
        pieces = self._pieces(given.at(0))
        group = self.group(pieces, self.middleware + middleware_in(self.recorder, given, 1))
        group.has_prefix = self.has_prefix or any(piece.template for piece in pieces)
        return group

    def _host(self, given: Arguments) -> Value:
        middleware = middleware_in(self.recorder, given, 1)
        return self.group([self.recorder.implied_piece()], middleware, is_selective=True)


def _classify(call: ir.Call) -> SiteKind | None:
    if is_constructor(call, "echo", ("New", "NewWithConfig")):
        return SiteKind.APP
    return classify_call_on_group(call, _METHODS, ("Add", "Match"))


def _install(recorder: Recorder) -> None:
    hosting_of(recorder).declare(
        EchoRouter,
        _PACKAGE,
        constructors=("New", "NewWithConfig"),
        root_types=("Echo",),
        other_types=("Group",),
        conversions=("HandlerFunc", "MiddlewareFunc", "WrapHandler", "WrapMiddleware"),
    )
    recorder.vm.library_values |= {
        f"{_PACKAGE}.{verb}": partial(Const, verb) for verb in (*UPPER_CASE_VERBS, "PROPFIND", "REPORT")
    }


ECHO = Framework(
    name="echo",
    title="Echo 4 and 5",
    covers="Groups, hosts, `Any`, `Match`, `Add`, `AddRoute`, `Pre`, `Use`, other routers in `WrapHandler`",
    omits="Paths that `Pre` middleware rewrites; `RouteNotFound` handlers",
    matching=Matching.MOST_SPECIFIC,
    language="go",
    packages=(_PACKAGE,),
    triggers=(
        re.compile(rb"echo\w*\.New(?:WithConfig)?\("),
        re.compile(rb'\.Add\([\w."]+, [^,()\n]+, '),
        calls_of(*_METHODS, "Match", "Use", "Group"),
    ),
    classify=_classify,
    install=_install,
    usual_port=1323,
)
