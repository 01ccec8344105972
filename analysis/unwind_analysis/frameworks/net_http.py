"""Go's `net/http`: `ServeMux` with the patterns of Go 1.22, the default mux, and muxes within muxes.

A pattern that ends in a slash also serves what lies below it. It is listed as it is written.
"""

import re
from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import GAP, NONE, Arguments, Value, unknown_from
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text
from unwind_analysis.frameworks.go.hosting import SERVING_FUNCTIONS, Hosting, hosting_of
from unwind_analysis.frameworks.go.paths import braces
from unwind_analysis.frameworks.go.routers import GoRouter
from unwind_analysis.frameworks.go.sites import calls_of, has_handler, is_constructor, is_on_router
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import ANY, Variant

_PATTERN = re.compile(rf"(?:(?P<method>[A-Z{GAP}]+)[ \t]+)?(?P<host>[^/{GAP}]*)(?P<path>.*)", re.DOTALL)
_ROUTEGROUP = "github.com/go-pkgz/routegroup"
# A project's own function that is given a path and a handler.
_HELPER = re.compile(r"[hH]andle|[rR]oute|[rR]egister")


class ServeMux(GoRouter):
    framework = "net/http"
    member_names = frozenset({"Handle", "HandleFunc"})

    def method(self, name: str) -> Callable[[Arguments], Value] | None:
        return partial(self.register, name) if name in self.member_names else None

    def register(self, name: str, given: Arguments) -> Value:
        for piece in self.recorder.pieces(given.at(0), _path_of, self.router):
            method, host, path = _split(piece.written)
            methods = () if GAP in method else (method or ANY,)
            is_subtree, may_be_router = path.endswith("/"), name == "Handle"
            for record in self.handle(
                methods, piece, given, 1, is_subtree=is_subtree, may_be_router=may_be_router
            ):
                # `/{$}` and `/` have one template, and are two routes.
                record.is_selective = bool(host) or path.endswith("{$}")
        return NONE


class _Bundle(ServeMux):
    """routegroup's view of a mux, with a base path and middleware."""

    def method(self, name: str) -> Callable[[Arguments], Value] | None:
        match name:
            case "Mount":
                return lambda given: self.group(self.recorder.pieces(given.at(0), braces), self.middleware)
            case "Group" | "With":
                return lambda given: self.group(
                    [self.recorder.implied_piece()], self.middleware + self.used(given)
                )
            case "Use":
                return self._use
            case "Route":
                return self._route
        return super().method(name)

    def _use(self, given: Arguments) -> Value:
        self.middleware += self.used(given)
        return NONE

    def _route(self, given: Arguments) -> Value:
        return self.recorder.vm.call(
            given.at(0), self.group([self.recorder.implied_piece()], self.middleware)
        )


def _bundle(vm: Machine, given: Arguments) -> Value:
    mux = given.at(0)
    return _Bundle(mux.recorder, mux.router) if isinstance(mux, ServeMux) else unknown_from(mux)


def _split(pattern: str) -> tuple[str, str, str]:
    match = _PATTERN.fullmatch(pattern)
    assert match, "every part of the expression is optional"
    return match["method"] or "", match["host"], match["path"]


def _path_of(pattern: str) -> list[Variant]:
    _, host, path = _split(pattern)
    return braces(path or host)


def _default_mux(hosting: Hosting) -> Value:
    """The package's variables last as long as one program's modules."""
    variables = hosting.recorder.vm.module("net/http").slots
    if "DefaultServeMux" not in variables:
        mux = variables["DefaultServeMux"] = hosting.make(ServeMux)
        mux.router.born, mux.router.swept, mux.has_origin = (), None, False
    return variables["DefaultServeMux"]


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call) or ""
    if is_constructor(call, "http", ("NewServeMux",)):
        return SiteKind.APP
    if name in ServeMux.member_names and len(call.arguments) == 2 and has_handler(call):
        has_pattern = "/" in (leading_text(call.arguments[0]) or "")
        if has_pattern or name == "HandleFunc" or is_on_router(call):
            return SiteKind.ROUTE
    if call.constructs:
        return SiteKind.WIRING if name == "Server" and "Handler" in map(ir.keyword, call.arguments) else None
    if name in ("ListenAndServe", "ListenAndServeTLS") or is_constructor(call, "http", SERVING_FUNCTIONS):
        return SiteKind.WIRING
    paths = (
        n for n, one in enumerate(call.arguments[:3]) if re.match(r"([A-Z]+ )?/", leading_text(one) or "")
    )
    is_helper = _HELPER.search(name) and any(has_handler(call, position + 1) for position in paths)
    return SiteKind.WIRING if is_helper else None


def _install(recorder: Recorder) -> None:
    hosting, vm = hosting_of(recorder), recorder.vm
    hosting.declare(
        ServeMux, "net/http", constructors=("NewServeMux", "ServeMux{}"), root_types=("ServeMux",)
    )
    vm.library_values["net/http.DefaultServeMux"] = partial(_default_mux, hosting)
    vm.library[f"{_ROUTEGROUP}.New"] = _bundle
    vm.library[f"{_ROUTEGROUP}.Mount"] = lambda _, given: vm.call(
        vm.member(_bundle(vm, given), "Mount"), given.at(1)
    )
    for name in ServeMux.member_names:
        vm.library_values[f"net/http.{name}"] = partial(
            lambda name: vm.member(_default_mux(hosting), name), name
        )


NET_HTTP = Framework(
    name="net/http",
    title="net/http",
    covers="`ServeMux` with methods, hosts and wildcards, the default mux, `StripPrefix`, nested muxes, "
    "handlers wrapped by functions, structs, alice or negroni; routegroup",
    omits="Methods and paths that a handler tells apart in its own body; WebSocket upgrades in a handler",
    matching=Matching.MOST_SPECIFIC,
    language="go",
    packages=("net/http",),
    triggers=(
        calls_of("NewServeMux", "Handle", "HandleFunc", *SERVING_FUNCTIONS),
        re.compile(rb"http\.Server\{"),
        re.compile(rb'(?:andle|oute|egister)\w*\((?:[\w."]+, ){0,2}"(?:[A-Z]+ )?/'),
    ),
    classify=_classify,
    install=_install,
    usual_port=8080,
)
