"""Gin: engines and groups. A route or a group gets the middleware that its parent has at that moment."""

import re
from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import GAP, Arguments, Const, Library, Unknown, Value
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
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import ANY, Callee, Piece, Variant

_PACKAGE = "github.com/gin-gonic/gin"
_METHODS = {verb: verb for verb in UPPER_CASE_VERBS} | {"Any": ANY}
_RUNNERS = ("Run", "RunTLS", "RunUnix", "RunFd", "RunListener", "RunQUIC")


class GinRouter(GoRouter):
    framework = "gin"
    is_engine = True
    member_names = frozenset({*_METHODS, *_RUNNERS, "Handle", "Match", "Use", "Group", "RouterGroup"})
    base_path: str | None = None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return self if name == "RouterGroup" else super().member(vm, name, this)

    def method(self, name: str) -> Callable[[Arguments], Value] | None:
        match name:
            case "Handle" | "Match":
                return lambda given: self._route(methods_in([given.at(0)]), 1, given)
            case "Use":
                return self._use
            case "Group":
                return self._group
            case "Static" | "StaticFS":
                return lambda given: self.serve_files(self._pieces(given.at(0)))
            case "StaticFile" | "StaticFileFS":
                return lambda given: self._route(("GET",), 0, Arguments([given.at(0)]))
            case "BasePath":
                return lambda _: (
                    Const(self.base_path) if self.base_path else Unknown("a group's path is not known")
                )
            case "With":
                return self.configure
            case "Handler" | "Delims":
                return lambda _: self
        if name in _RUNNERS:
            return lambda _: hosting_of(self.recorder).serve(self)
        return partial(self._route, (_METHODS[name],), 0) if name in _METHODS else None

    def configure(self, options: Arguments) -> Value:
        for option in options.positional:
            self.recorder.vm.call(option, self)
        return self

    def _pieces(self, path: Value) -> list[Piece]:
        return self.recorder.pieces(path, _path_of, self.router)

    def _route(self, methods: tuple[str, ...], position: int, given: Arguments) -> Value:
        """The last function answers. Those before it are middleware."""
        last = max(len(given.positional) - 1, position + 1)
        own = middleware_in(self.recorder, given, position + 1, last)
        for piece in self._pieces(given.at(position)):
            self.handle(methods, piece, given, last, own=own)
        return self

    def _use(self, given: Arguments) -> Value:
        self.middleware += self.used(given)
        return self

    def _group(self, given: Arguments) -> Value:
        pieces = self._pieces(given.at(0))
        group = self.group(pieces, self.middleware + middleware_in(self.recorder, given, 1))
        if self.base_path and len(pieces) == 1 and not pieces[0].reason:
            group.base_path = templates.join(self.base_path, _cleaned(pieces[0].written))
        return group


def _cleaned(path: str) -> str:
    """Gin joins paths as `path.Join` does, but keeps a final slash."""
    return re.sub(r"/+", "/", f"/{path}") if path and not path.startswith(GAP) else path


def _path_of(path: str) -> list[Variant]:
    return colons(_cleaned(path))


def _classify(call: ir.Call) -> SiteKind | None:
    if is_constructor(call, "gin", ("New", "Default")):
        return SiteKind.APP
    return classify_call_on_group(call, _METHODS, ("Handle", "Match"))


def _install(recorder: Recorder) -> None:
    def make(middleware: tuple[str, ...], vm: Machine, options: Arguments) -> Value:
        engine = hosting.make(GinRouter)
        engine.middleware = [Callee(f"gin.{one}", value=Library(f"{_PACKAGE}.{one}")) for one in middleware]
        engine.base_path = "/"
        return engine.configure(options)

    hosting = hosting_of(recorder)
    hosting.declare(
        GinRouter,
        _PACKAGE,
        root_types=("Engine",),
        other_types=("RouterGroup", "IRouter", "IRoutes"),
        conversions=("HandlerFunc", "HandlersChain", "WrapH", "WrapF"),
    )
    recorder.vm.library[f"{_PACKAGE}.New"] = partial(make, ())
    recorder.vm.library[f"{_PACKAGE}.Default"] = partial(make, ("Logger()", "Recovery()"))
    recorder.vm.library[f"{_PACKAGE}.HandlersChain{{}}"] = lambda vm, given: vm.new_list(given.positional)


GIN = Framework(
    name="gin",
    title="Gin",
    covers="Engines, groups, `Any`, `Match`, `Handle`, the order of `Use`, other routers in `WrapH`",
    omits="`NoRoute` handlers; routes that libraries such as pprof add",
    matching=Matching.MOST_SPECIFIC,
    language="go",
    packages=(_PACKAGE,),
    triggers=(
        re.compile(rb"gin\w*\.(?:New|Default)\("),
        calls_of(*_METHODS, "Handle", "Match", "Use", "Group"),
    ),
    classify=_classify,
    install=_install,
    usual_port=8080,
)
