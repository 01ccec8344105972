"""A Go router, and what handing it a handler means: a route, a mount, or a file server that is neither."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    GAP,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Library,
    Obj,
    Store,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.frameworks.go.handlers import (
    Layer,
    NestedRouter,
    Target,
    describe_handler,
    middleware_in,
    targets,
)
from unwind_analysis.frameworks.go.paths import braces
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import Recorder, flattened, mount_of
from unwind_analysis.routing.records import ANY, Callee, Mount, Piece, Record, Route, Router, Use

EVERYTHING_BELOW = "{*rest}"
UPPER_CASE_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT", "TRACE", "QUERY")

_NO_ENDPOINT = re.compile(r"websocket\.|melody\.|socket\.io|gqlgen|graphql|grpc")
_FILE_SERVER = re.compile(r"FileServer|StaticDirectory")
# Where Connect serves a gRPC service.
_GRPC_SERVICE = re.compile(r"/[a-z]\w*(\.\w+)*\.[A-Z]\w*/")


class GoRouter(NestedRouter, ABC):
    """`middleware` goes to what is added from now on."""

    framework: ClassVar[str]
    # Whether the framework has no way to mount one router on another, so that each is an application.
    is_engine: ClassVar[bool] = False
    # A router that no call was seen to make is placed where it is first used.
    has_origin = True
    # For a router that matches the prefixes above it too when it is used as a handler, the one at the top.
    top: GoRouter | None = None
    route_adders = ("github.com/danielgtaylor/huma",)

    def __init__(
        self,
        recorder: Recorder,
        router: Router,
        above: tuple[Router, ...] = (),
        middleware: Iterable[Callee] = (),
    ) -> None:
        super().__init__(recorder, router)
        self.family = (*above, router)
        self.middleware = list(middleware)

    @classmethod
    def create(
        cls, recorder: Recorder, above: tuple[Router, ...] = (), middleware: Iterable[Callee] = ()
    ) -> Self:
        router = recorder.new_router(cls.framework, is_app=False, keeps_trailing_slash=True)
        return cls(recorder, router, above, middleware)

    @abstractmethod
    def method(self, name: str) -> Callable[[Arguments], Value] | None: ...

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "ServeHTTP":
            return Layer(self)
        method = self.method(name)
        return Builtin(partial(self._call, method)) if method else None

    def _call(self, method: Callable[[Arguments], Value], vm: Machine, given: Arguments) -> Value:
        if not self.has_origin:
            self.router.at, self.has_origin = current_call(vm), True
        return method(given)

    def lent_to(self, callee: Value) -> None:
        if isinstance(callee, Library) and callee.path.startswith(self.route_adders):
            self.recorder.add(self.router, mount_of(self.recorder.implied_piece(), callee))

    def used(self, given: Arguments, start: int = 0) -> list[Callee]:
        """Return the middleware of a call, under the conditions that arose since the router was made."""
        self.recorder.used_sites.update(call.at for call in self.recorder.vm.call_stack)
        since = self.recorder.vm.conditions_since(self.router.born)
        return [
            one._replace(conditions=since + one.conditions)
            for one in middleware_in(self.recorder, given, start)
        ]

    def group(self, pieces: list[Piece], middleware: Iterable[Callee], *, is_selective: bool = False) -> Self:
        child = self.create(self.recorder, self.family, middleware)
        for piece in pieces:
            self.recorder.add(self.router, Mount(piece=piece, child=child.router, is_selective=is_selective))
        return child

    def handle(
        self,
        methods: tuple[str, ...],
        piece: Piece,
        given: Arguments,
        position: int,
        *,
        own: Iterable[Callee] = (),
        is_subtree: bool = False,
        may_be_router: bool = False,
    ) -> list[Record]:
        """Register the handler at a position among the arguments, after the route's `own` middleware."""
        vm, handler = self.recorder.vm, given.at(position)
        written = given.written_at(position)
        is_subtree = is_subtree or "{*" in piece.template
        records: list[Record] = []
        for target in targets(vm, handler, into_routers=is_subtree):
            core, middleware = target.core, (*self.middleware, *own, *target.middleware)
            if isinstance(core, GoRouter) and core.router not in self.family:
                made: list[Record] = [*self.mounts(piece, target, middleware, is_subtree=is_subtree)]
            elif isinstance(core, GoRouter):
                # A handler that is given its own router, say to list the routes, passes nothing on to it.
                described = self.recorder.callee(handler, written)
                made = [
                    Route(
                        piece=piece, methods=methods, handler=described, middleware=(*self.middleware, *own)
                    )
                ]
            elif _only_passes_on(vm, piece):
                self.recorder.used_sites.update(call.at for call in vm.call_stack)
                made = []
            elif _has_no_endpoints(core, piece, is_subtree=is_subtree):
                made = [Use(piece=_base(piece))]
            elif is_subtree and may_be_router and _may_hold_routes(core, methods):
                made = [mount_of(_base(piece), core)]
            else:
                described = (
                    describe_handler(self.recorder, core, written) if not is_none(core) else Callee(None)
                )
                made = [Route(piece=piece, methods=methods, handler=described, middleware=middleware)]
                if is_subtree:
                    _note_routers_in_sight(core)
            records += (self.recorder.add(self.router, record, target.conditions) for record in made)
        return records

    def mounts(
        self, piece: Piece, target: Target, middleware: tuple[Callee, ...], *, is_subtree: bool
    ) -> list[Mount]:
        """A router that is used as a handler sees the whole path, less what `StripPrefix` cuts off."""
        pieces = [replace(piece, template="", written="", patterns=(), reason=None)]
        if target.stripped:
            pieces = self.recorder.pieces(concatenate(self.recorder.vm, target.stripped), braces)
        gate = _base(piece).template + EVERYTHING_BELOW if is_subtree else piece.template
        core = target.core
        if isinstance(core, GoRouter) and core.top and core.top.router not in self.family:
            core = core.top
        return [replace(mount_of(one, core), middleware=middleware, gate=gate) for one in pieces]

    def serve_files(self, pieces: list[Piece]) -> Value:
        for piece in pieces:
            self.recorder.add(self.router, Use(piece=_base(piece)))
        return self


def methods_in(values: list[Value]) -> tuple[str, ...]:
    """Return the methods that the values name, or none if one of them is not known."""
    names = [text_of(one) for value in values for _, one in flattened(value)]
    return tuple(dict.fromkeys(name.upper() for name in names if name)) if all(names) else ()


def _base(piece: Piece) -> Piece:
    return replace(piece, template=piece.template.partition("{*")[0].rstrip("/"))


def _has_no_endpoints(core: Value, piece: Piece, *, is_subtree: bool) -> bool:
    """Tell a folder of files and other protocols from an endpoint."""
    if isinstance(core, Library):
        if _FILE_SERVER.search(core.path):
            return is_subtree or piece.template.endswith("/")
        return _NO_ENDPOINT.search(core.path) is not None
    return _GRPC_SERVICE.fullmatch(piece.template) is not None


def _may_hold_routes(core: Value, methods: tuple[str, ...]) -> bool:
    """A library's handler that is given only some methods is one endpoint."""
    return isinstance(core, Unknown) or (isinstance(core, Library) and methods == (ANY,))


def _only_passes_on(vm: Machine, piece: Piece) -> bool:
    """Tell a project's own `Put(path, handler)`, which nothing has called, from a route."""
    return vm.swept is not None and piece.template == GAP and "is passed in by" in (piece.reason or "")


def _note_routers_in_sight(handler: Value) -> None:
    """A handler's body is not read, and it may pass requests on to any router that it can name."""
    stores: list[Store] = (
        [handler.this] if isinstance(handler, Bound) and isinstance(handler.this, Obj) else []
    )
    scope = handler.scope if isinstance(handler, Closure) else None
    while scope is not None and scope.parent is not None:
        stores.append(scope)
        scope = scope.parent
    for value in (value for store in stores for value in store.slots.values()):
        if isinstance(value, GoRouter):
            value.passed_to("a handler")
