"""chi: routers, `Route` and `Mount` for those within, and `With` and `Group` for extra middleware."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.values import NONE, Arguments, Const, Library, Unknown, Value, is_none
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind
from unwind_analysis.frameworks.go.handlers import targets
from unwind_analysis.frameworks.go.hosting import hosting_of
from unwind_analysis.frameworks.go.paths import braces, with_wildcard
from unwind_analysis.frameworks.go.routers import EVERYTHING_BELOW, UPPER_CASE_VERBS, GoRouter, methods_in
from unwind_analysis.frameworks.go.sites import (
    calls_of,
    has_handler,
    is_constructor,
    is_on_router,
    uses_middleware,
)
from unwind_analysis.routing.recorder import Recorder, mount_of
from unwind_analysis.routing.records import ANY, Mount, Piece, Variant

_PACKAGE = "github.com/go-chi/chi"
_VERBS = tuple(verb.capitalize() for verb in UPPER_CASE_VERBS)
_LEADING_METHOD = re.compile(r"([A-Za-z]+)[ \t]+")


class ChiRouter(GoRouter):
    """One that `is_inline` adds its routes to the router that it came from, with more middleware."""

    framework = "chi"
    member_names = frozenset(
        {*_VERBS, "Handle", "HandleFunc", "Method", "MethodFunc", "Use", "With", "Group", "Route", "Mount"}
    )
    is_inline = False

    def method(self, name: str) -> Callable[[Arguments], Value] | None:
        match name:
            case "Handle" | "HandleFunc":
                return partial(self._route, (ANY,), 0, name == "Handle")
            case "Method" | "MethodFunc":
                return lambda given: self._route(methods_in([given.at(0)]), 1, False, given)
            case "Use":
                return self._use
            case "With":
                return self._with
            case "Group":
                return lambda given: self._fill(self._with(Arguments()), given.at(0))
            case "Route":
                return self._subrouter
            case "Mount":
                return self._mount
            case "NotFound" | "MethodNotAllowed":
                return lambda _: NONE
        return partial(self._route, (name.upper(),), 0, False) if name in _VERBS else None

    def _pieces(self, path: Value) -> list[Piece]:
        return self.recorder.pieces(path, _path_of, self.router)

    def _route(self, methods: tuple[str, ...], position: int, may_be_router: bool, given: Arguments) -> Value:
        for piece in self._pieces(given.at(position)):
            own = _LEADING_METHOD.match(piece.written)
            self.handle(
                (own[1].upper(),) if own else methods, piece, given, position + 1, may_be_router=may_be_router
            )
        return NONE

    def _use(self, given: Arguments) -> Value:
        (self.middleware if self.is_inline else self.router.inherited).extend(self.used(given))
        return NONE

    def _with(self, given: Arguments) -> "ChiRouter":
        inline = ChiRouter(self.recorder, self.router, self.family[:-1], self.middleware + self.used(given))
        inline.is_inline = True
        return inline

    def _fill(self, router: "ChiRouter", function: Value) -> Value:
        if isinstance(function, Unknown | Library):
            self.recorder.add(router.router, mount_of(self.recorder.implied_piece(), function))
        elif not is_none(function):
            self.recorder.vm.call(function, router)
        return router

    def _subrouter(self, given: Arguments) -> Value:
        child = self.create(self.recorder, self.family)
        for piece in self._pieces(given.at(0)):
            self.recorder.add(
                self.router, Mount(piece=piece, child=child.router, middleware=tuple(self.middleware))
            )
        return self._fill(child, given.at(1))

    def _mount(self, given: Arguments) -> Value:
        """Only another chi router learns where it is mounted. Any other handler sees the whole path."""
        found = targets(self.recorder.vm, given.at(1), into_routers=True)
        for piece in self._pieces(given.at(0)):
            if all(isinstance(target.core, ChiRouter | Const) for target in found):
                for target in (target for target in found if not isinstance(target.core, Const)):
                    mount = replace(
                        mount_of(piece, target.core), middleware=(*self.middleware, *target.middleware)
                    )
                    self.recorder.add(self.router, mount, target.conditions)
            else:
                below = replace(piece, template=f"{piece.template.rstrip('/')}/{EVERYTHING_BELOW}")
                self.handle((ANY,), below, given, 1, may_be_router=True)
        return NONE


def _path_of(pattern: str) -> list[Variant]:
    path = pattern[match.end() :] if (match := _LEADING_METHOD.match(pattern)) else pattern
    # A mounted router's `/` answers both with and without the slash.
    return [one._replace(template="" if path == "/" else with_wildcard(one.template)) for one in braces(path)]


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call)
    if is_constructor(call, "chi", ("NewRouter", "NewMux")):
        return SiteKind.APP
    if name in (*_VERBS, "Handle", "HandleFunc") and len(call.arguments) == 2:
        return SiteKind.ROUTE if is_on_router(call) and has_handler(call) else None
    if name in ("Method", "MethodFunc"):
        return SiteKind.ROUTE if is_on_router(call, 1) and has_handler(call, 2) else None
    is_mount = name in ("Route", "Mount") and is_on_router(call) and has_handler(call)
    return SiteKind.WIRING if is_mount or uses_middleware(call) else None


def _install(recorder: Recorder) -> None:
    hosting_of(recorder).declare(
        ChiRouter,
        _PACKAGE,
        constructors=("NewRouter", "NewMux"),
        root_types=("Mux",),
        other_types=("Router",),
    )


CHI = Framework(
    name="chi",
    title="chi",
    covers="`Route`, `Mount`, `Group`, `With`, `Method`, constrained patterns, other routers as handlers",
    omits="Middleware that rewrites paths or answers by itself, such as `Heartbeat`; host routers",
    matching=Matching.MOST_SPECIFIC,
    language="go",
    packages=(_PACKAGE,),
    triggers=(
        calls_of(
            "NewRouter", "NewMux", "Handle", "HandleFunc", "Method", "MethodFunc", "Use", "Route", "Mount"
        ),
        # `Get` with one argument reads a header or a query.
        re.compile(rb'\.\s*(?:%b)\(\s*(?:"/|(?!ctx\b)[^,()\n]+, *[a-z])' % "|".join(_VERBS).encode()),
    ),
    classify=_classify,
    install=_install,
    usual_port=3000,
)
