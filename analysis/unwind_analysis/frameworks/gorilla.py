"""gorilla/mux. A route is built by a chain of calls in any order, and the first that matches answers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Native, Value
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, receiver_name
from unwind_analysis.frameworks.go.handlers import middleware_in
from unwind_analysis.frameworks.go.hosting import hosting_of
from unwind_analysis.frameworks.go.paths import braces
from unwind_analysis.frameworks.go.routers import GoRouter, methods_in
from unwind_analysis.frameworks.go.sites import (
    calls_of,
    has_handler,
    is_constructor,
    is_on_router,
    uses_middleware,
)
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import ANY, Callee, Piece, Record, Route

_PACKAGE = "github.com/gorilla/mux"
_MATCHERS = ("Host", "Headers", "HeadersRegexp", "Queries", "Schemes", "MatcherFunc")
_STARTS_ROUTE = (*_MATCHERS, "NewRoute", "Path", "PathPrefix", "Methods", "Name", "BuildVarsFunc")
_OPTIONS = ("StrictSlash", "SkipClean", "UseEncodedPath", "OmitRouteFromContext", "OmitRouterFromContext")


class GorillaRouter(GoRouter):
    framework = "gorilla/mux"
    member_names = frozenset({*_STARTS_ROUTE, *_OPTIONS, "Handle", "HandleFunc", "Use"})
    # Those of the route that this is the subrouter of.
    methods: tuple[str, ...] = (ANY,)

    def method(self, name: str) -> Callable[[Arguments], Value] | None:
        if name in _STARTS_ROUTE:
            return lambda given: _RouteChain(self).apply(name, given)
        if name in ("Handle", "HandleFunc"):
            return lambda given: (
                _RouteChain(self).apply("Path", given).set_handler(given, 1, name == "Handle")
            )
        return self._use if name == "Use" else (lambda _: self) if name in _OPTIONS else None

    def _use(self, given: Arguments) -> Value:
        self.router.inherited += self.used(given)
        return NONE


class _RouteChain(Native):
    """A `*mux.Route`. Calls after the one that gave the handler change its records."""

    is_wiring = True

    def __init__(self, owner: GorillaRouter) -> None:
        super().__init__()
        self._owner = owner
        self._pieces: list[Piece] = []
        self._methods = owner.methods
        self._is_prefix = True
        self._is_selective = False
        self._middleware: list[Callee] = []
        self._records: list[Record] = []
        # The handler, if it came before the path.
        self._early: tuple[Arguments, int, bool] | None = None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("Handler", "HandlerFunc"):
            return Builtin(lambda _, given: self.set_handler(given, 0, name == "Handler"))
        if name == "Subrouter":
            return Builtin(self._subrouter)
        is_known = name in (*_STARTS_ROUTE, "Use", "BuildOnly", "Metadata")
        return Builtin(lambda _, given: self.apply(name, given)) if is_known else None

    def apply(self, name: str, given: Arguments) -> "_RouteChain":
        recorder = self._owner.recorder
        if name in ("Path", "PathPrefix"):
            added = recorder.pieces(given.at(0), braces, self._owner.router)
            self._pieces = [_joined(first, second) for first in self._pieces for second in added] or added
            self._is_prefix = name == "PathPrefix"
            if self._early:
                self.set_handler(*self._early)
        elif name == "Methods":
            named = methods_in(given.positional)
            self._methods = tuple(one for one in named if self._methods == (ANY,) or one in self._methods)
        elif name == "Use":
            self._use(middleware_in(recorder, given, 0))
        elif name == "BuildOnly":
            self._withdraw()
        self._is_selective = self._is_selective or name in _MATCHERS
        return self._update()

    def set_handler(self, given: Arguments, position: int, may_be_router: bool) -> "_RouteChain":
        self._withdraw()
        self._early = None if self._pieces else (given, position, may_be_router)
        handle = partial(self._owner.handle, is_subtree=self._is_prefix, may_be_router=may_be_router)
        for piece in self._pieces or [self._owner.recorder.implied_piece()]:
            self._records += handle(self._methods, piece, given, position, own=self._middleware)
        return self._update()

    def _use(self, added: list[Callee]) -> None:
        known = len(self._middleware)
        for record in self._records:
            record.middleware = (*record.middleware[:known], *added, *record.middleware[known:])
        self._middleware += added

    def _withdraw(self) -> None:
        records = self._owner.router.records
        if self._records:
            records[:] = [record for record in records if not any(record is one for one in self._records)]
        self._records = []

    def _update(self) -> "_RouteChain":
        for record in self._records:
            record.is_selective = self._is_selective
            if isinstance(record, Route):
                record.methods, record.is_prefix = self._methods, self._is_prefix
        return self

    def _subrouter(self, vm: Machine, given: Arguments) -> Value:
        owner = self._owner
        child = owner.group(
            self._pieces or [owner.recorder.implied_piece()], (), is_selective=self._is_selective
        )
        child.methods, child.top = self._methods, owner.top or owner
        if not owner.family[0].is_adrift:
            # A subrouter has the type of a root, so a value of that type could be this one.
            hosting_of(owner.recorder).made.append(child)
        return child


def _joined(first: Piece, second: Piece) -> Piece:
    return replace(
        second,
        template=templates.join(first.template, second.template),
        patterns=first.patterns + second.patterns,
        sources=first.sources + second.sources,
        reason=first.reason or second.reason,
        conditions=first.conditions + second.conditions,
    )


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call)
    if is_constructor(call, "mux", ("NewRouter",)):
        return SiteKind.APP
    if name in ("Handle", "HandleFunc") and len(call.arguments) == 2:
        return SiteKind.ROUTE if is_on_router(call) and has_handler(call) else None
    if name in ("Handler", "HandlerFunc"):
        return SiteKind.WIRING if "Path" in receiver_name(call) or "Methods(" in receiver_name(call) else None
    return SiteKind.WIRING if name == "Subrouter" or uses_middleware(call) else None


def _install(recorder: Recorder) -> None:
    hosting_of(recorder).declare(
        GorillaRouter,
        _PACKAGE,
        constructors=("NewRouter", "Router{}"),
        root_types=("Router",),
        conversions=("MiddlewareFunc",),
    )


GORILLA = Framework(
    name="gorilla/mux",
    title="gorilla/mux",
    covers="Routes built in any order, subrouters with prefixes, hosts or methods, patterns with expressions",
    omits="The query parameters that `Queries` requires; routes changed through `Get` or `Walk`",
    matching=Matching.FIRST,
    language="go",
    packages=(_PACKAGE,),
    triggers=(calls_of("NewRouter", "Handle", "HandleFunc", "Path", "PathPrefix", "Subrouter", "Use"),),
    classify=_classify,
    install=_install,
    usual_port=8080,
)
