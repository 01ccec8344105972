"""Express 4 and 5: applications, routers, `route()` chains, and `use` for mounts and middleware.

Middleware applies to what is registered after it under its path, in its own router or in a later one.
"""

import re
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    Library,
    Many,
    Native,
    Obj,
    Unknown,
    Value,
    assume,
    text_of,
)
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind
from unwind_analysis.frameworks.node_routers import (
    METHODS,
    VERB_TRIGGERS,
    NodeRouter,
    classify_call_on_router,
    is_on,
    layers,
)
from unwind_analysis.routing.recorder import (
    Recorder,
    mount_of,
)
from unwind_analysis.routing.records import Callee, Piece, Place, Route

# With a parameter's name, the router's option that has its `param` callbacks.
LOADERS = "loaders of "

_ERROR_HANDLER_ARITY = 4
_APP_FACTORY = re.compile(r"[eE]xpress(\d*|_\d+\.default)$|^require\(…\)$")


class ExpressRouter(NodeRouter):
    member_names = frozenset({*METHODS, "use", "route"})
    route_adders = (
        *("routing-controllers.useExpressServer", "express-openapi.initialize", "@oas-tools/core.initialize"),
        *("@decorators/express.attachController", "express-file-routing", "express-restify-mongoose.serve"),
    )

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in METHODS:
            return Builtin(partial(self.verb, name, this))
        match name:
            case "use":
                return Builtin(partial(self.use, this))
            case "route":
                return Builtin(lambda _, given: _RouteChain(self, self.pieces(given.at(0))))
            case "set":
                return Builtin(partial(self._set, this))
            case "enable" | "disable":
                switch = Const(name == "enable")
                return Builtin(lambda _, given: self._set(this, vm, Arguments([given.at(0), switch])))
            case "param":
                return Builtin(partial(self.keep_by_name, LOADERS, this))
            case "engine" | "on":
                return Builtin(lambda *_: this)
            case "listen":
                return Builtin(self.listen)
            case "locals":
                return self.slots.setdefault(name, Obj(is_open=True))
            case "router" if self.router.is_app:
                return this
        return None

    def is_passed_over(self, function: Value) -> bool:
        function = function.function if isinstance(function, Bound) else function
        return isinstance(function, Closure) and function.node.arity == _ERROR_HANDLER_ARITY

    def verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        if len(given.positional) < 2 and not isinstance(given.get(0), Many):
            name = text_of(given.at(0))
            unset = Const("development") if name == "env" else Unknown(f"the setting `{name}` is not set")
            return assume(vm.read(self, ("setting", name)) or unset, name)
        pieces, stack = self.pieces(given.at(0)), layers(given, 1)
        is_router = len(stack) == 1 and self.can_mount(stack[0].value)
        if verb == "all" and is_router and not any(piece.reason for piece in pieces):
            # A router that is a route's handler still sees the route's own path.
            for piece in pieces:
                mount = mount_of(replace(piece, template=""), stack[0].value)
                mount = replace(mount, gate=piece.template, keeps_prefix=True, confines_uses=True)
                self.recorder.add(self.router, mount, stack[0].conditions)
        else:
            self.add_routes(verb, pieces, *self.split_handler(stack))
        return this

    def _set(self, this: Value, vm: Machine, given: Arguments) -> Value:
        vm.write(self, ("setting", text_of(given.at(0))), given.at(1))
        # An application's router is made, with the settings of that moment, when it is first used.
        if text_of(given.at(0)) == "strict routing" and not self.router.records:
            self.router.keeps_trailing_slash = truth(vm, given.at(1)).guess is True
        return this


class _RouteChain(Native):
    """What `router.route(path)` returns. `all` before a verb is that verb's middleware."""

    is_wiring = True

    def __init__(self, owner: ExpressRouter, pieces: list[Piece]) -> None:
        super().__init__()
        self._owner = owner
        self._pieces = pieces
        self._shared: list[Callee] = []
        self._catch_alls: list[Route] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(partial(self._verb, name)) if name in METHODS else None

    def _verb(self, verb: str, vm: Machine, given: Arguments) -> Value:
        records = self._owner.router.records
        records[:] = [record for record in records if not any(record is one for one in self._catch_alls)]
        middleware, handler = self._owner.split_handler(layers(given, 0))
        place = Place(vm.call_stack[-1].at)
        pieces = [replace(piece, place=place, written_at=piece.place) for piece in self._pieces]
        routes = self._owner.add_routes(verb, pieces, self._shared + middleware, handler)
        self._catch_alls = routes if verb == "all" else []
        self._shared += [*middleware, handler] if verb == "all" else []
        return self


def _classify(call: ir.Call) -> SiteKind | None:
    name, arguments = ir.called_name(call), call.arguments
    if not arguments and _APP_FACTORY.search(ir.label(call.callee) or ""):
        return SiteKind.APP
    if name in ("Router", "PromiseRouter", "AsyncRouter"):
        return SiteKind.ROUTER
    return classify_call_on_router(call)


def _install(recorder: Recorder) -> None:
    def make(vm: Machine, given: Arguments, *, is_app: bool, is_adrift: bool = False) -> Value:
        is_strict = not is_adrift and is_on(vm, given.at(0), "strict")
        router = recorder.new_router("express", is_app=is_app, keeps_trailing_slash=is_strict)
        router.is_adrift = is_adrift
        return ExpressRouter(recorder, router)

    def validator(vm: Machine, given: Arguments) -> Value:
        options = given.at(0)
        if (
            isinstance(options, Obj)
            and truth(vm, vm.read(options, "operationHandlers") or NONE).guess is not False
        ):
            return Unknown("its routes are made from an OpenAPI document", is_lost_module=True)
        return Library("express-openapi-validator.middleware()")

    vm = recorder.vm
    vm.library["express-openapi-validator.middleware"] = validator
    vm.library["express-ws"] = lambda _, given: Obj(slots={"app": given.at(0)}, is_open=True)
    vm.library["express"] = partial(make, is_app=True)
    for path in ("express.Router", "express-promise-router", "express-async-router.AsyncRouter"):
        vm.library[path] = partial(make, is_app=False)
    for package in ("express", "express-serve-static-core"):
        for name in ("Express", "Application", "Router", "IRouter"):
            vm.stand_ins[f"{package}.{name}"] = partial(make, is_app=False, is_adrift=True)
    vm.routing_members |= ExpressRouter.member_names


EXPRESS = Framework(
    name="express",
    title="Express 4 and 5",
    covers="Applications, routers, `route()` chains, lists of paths, both path syntaxes, strict routing",
    omits="Regular expressions other than simple ones; methods that a project or a library adds to Express",
    matching=Matching.CHAIN,
    language="javascript",
    packages=("express", "express-promise-router"),
    triggers=(
        re.compile(rb"xpress(?:\w*|_\d+\.default\)|['\"]\))\(\)"),
        re.compile(rb"Router\)?\("),
        re.compile(rb"\.(?:use|route)\("),
        *VERB_TRIGGERS,
    ),
    classify=_classify,
    install=_install,
    usual_port=3000,
)
