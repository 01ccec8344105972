"""Koa with @koa/router or koa-router, and koa-mount, koa-compose and koa-route.

A router's middleware runs only for its own routes. A router that another router uses is copied into it, so
what it gets later is not served, and its middleware also meets the other's later routes under that path.
"""

import re
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Conditions,
    Const,
    Library,
    Obj,
    Pattern,
    Unknown,
    Value,
    is_none,
    native_of,
    text_of,
)
from unwind_analysis.frameworks.express_paths import express_paths
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, receiver_name
from unwind_analysis.frameworks.node_routers import (
    METHODS,
    ROUTER_NAME,
    VERB_TRIGGERS,
    Layer,
    NodeRouter,
    classify_call_on_router,
    is_on,
    layers,
    required_package,
    verbs_in,
)
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder, RouterValue, flattened, mount_of
from unwind_analysis.routing.records import Callee, Piece, Route, Router, Variant

_ROUTER_PACKAGES = ("@koa/router", "koa-router")
_APP_CLASS = re.compile(r"(^|\.)(Koa|koa|koa_\d+\.default|Application)$")


class _KoaStack(NodeRouter):
    def syntax(self, path: str) -> list[Variant]:
        # What is left of a path below a mount still starts with a slash.
        return express_paths(f"/{path}" if path.startswith(("*", "(.*)")) else path)

    def can_mount(self, value: Value) -> bool:
        """A library passes requests on to `router.routes()`, but only consults an application or a router."""
        return isinstance(value.wraps, _Dispatch) if isinstance(value, Library) else super().can_mount(value)


class KoaApp(_KoaStack):
    """An application, or the stack of middleware that koa-mount puts under a path."""

    route_adders = ("routing-controllers.useKoaServer", "koa-openapi.initialize")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "use":
                return Builtin(partial(self.use, this))
            case "listen":
                return Builtin(self.listen)
            case "on" | "once":
                return Builtin(lambda *_: this)
            case "middleware":
                return vm.new_list([this])
            case "context":
                return self.router.options.setdefault(name, [Obj(is_open=True)])[0]
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return None

    def mount(self, piece: Piece, value: Value, conditions: Conditions) -> None:
        mount = mount_of(piece, value)
        mount.confines_uses = isinstance(value, _Dispatch)
        self.recorder.add(self.router, mount, conditions)


class KoaRouter(_KoaStack):
    member_names = frozenset({*METHODS, "use", "routes", "middleware", "prefix", "register", "redirect"})

    def __init__(self, recorder: Recorder, router: Router) -> None:
        super().__init__(recorder, router)
        self.is_for_one_host = False
        self._loaders: dict[str, list[Callee]] = {}
        self._routes: list[tuple[Route, tuple[Callee, ...]]] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in METHODS:
            return Builtin(partial(self.verb, name, this))
        if name in ("routes", "middleware"):
            return Builtin(lambda *_: _Dispatch(self))
        if name == "allowedMethods":
            # It only turns a 404 into a 405, so it is no middleware of any route.
            return Builtin(lambda *_: NONE)
        method = {
            "use": self.use,
            "prefix": self._prefix,
            "param": self._param,
            "register": self._register,
            "redirect": self._redirect,
        }.get(name)
        return Builtin(partial(method, this)) if method else None

    def is_a(self, class_name: str) -> bool:
        return class_name.startswith(_ROUTER_PACKAGES)

    def verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        # A route's name may come before its path.
        path = int(len(given.positional) > 2 and _is_path(given.at(1)))
        self._add(verb, self.pieces(given.at(path), path), layers(given, path + 1))
        return this

    def mount(self, piece: Piece, value: Value, conditions: Conditions) -> None:
        mount = mount_of(piece, value)
        mount.is_copy = isinstance(value, _Dispatch)
        self.recorder.add(self.router, mount, conditions)

    def set_prefix(self, vm: Machine, prefix: Value) -> None:
        spelled = vm.each(prefix, lambda one: Const("") if is_none(one) else one)
        pieces = self.recorder.pieces(spelled, self.syntax, self.router, "prefix")
        self.router.prefixes = [] if is_none(prefix) else pieces

    def _prefix(self, this: Value, vm: Machine, given: Arguments) -> Value:
        earlier, since = self.router.prefixes, vm.conditions_since(self.router.born)
        pieces = [replace(one, conditions=since + one.conditions) for one in self.pieces(given.at(0))]
        otherwise = (earlier or [self.recorder.implied_piece()]) if since else []
        self.router.prefixes = pieces + [
            replace(one, conditions=(*one.conditions, since[-1].opposite)) for one in otherwise
        ]
        return this

    def _param(self, this: Value, vm: Machine, given: Arguments) -> Value:
        self._loaders.setdefault(text_of(given.at(0)) or "", []).extend(self.callees(layers(given, 1)))
        for route, own in self._routes:
            self._load_parameters(route, own)
        return this

    def _register(self, this: Value, vm: Machine, given: Arguments) -> Value:
        stack = layers(Arguments(given.positional[:3], written=given.written), 2)
        for conditions, verb in verbs_in(given.at(1)):
            with vm.under(conditions):
                self._add(verb, self.pieces(given.at(0)), stack)
        return this

    def _redirect(self, this: Value, vm: Machine, given: Arguments) -> Value:
        # A source without a slash is the name of a route that is already there.
        if (text_of(given.at(0)) or "/").startswith("/"):
            self.add_routes("all", self.pieces(given.at(0)), [], Callee("redirect"))
        return this

    def _add(self, verb: str, pieces: list[Piece], stack: list[Layer]) -> None:
        for route in self.add_routes(verb, pieces, *self.split_handler(stack)):
            route.is_selective = self.is_for_one_host
            self._routes.append((route, route.middleware))
            self._load_parameters(route, route.middleware)

    def _load_parameters(self, route: Route, own: tuple[Callee, ...]) -> None:
        path = "".join(piece.template for piece in (*self.router.prefixes[:1], route.piece))
        loaders = (one for name in templates.parameter_names(path) for one in self._loaders.get(name, ()))
        route.middleware = (*loaders, *own)


class _Dispatch(RouterValue):
    """The middleware that `router.routes()` returns."""

    def __init__(self, owner: KoaRouter) -> None:
        super().__init__(owner.recorder, owner.router)
        self.slots["router"] = owner


def _is_path(value: Value) -> bool:
    first = next((one for _, one in flattened(value)), NONE)
    if isinstance(first, Unknown):
        return first.text is not None
    return isinstance(first, Pattern) or text_of(first) is not None


def _classify(call: ir.Call) -> SiteKind | None:
    name, label = ir.called_name(call) or "", ir.label(call.callee) or ""
    if call.constructs and (_APP_CLASS.search(label) or required_package(call) == "koa"):
        return SiteKind.APP
    if name.endswith("Router") and (call.constructs or name in ("Router", "KoaRouter")):
        return SiteKind.ROUTER
    if required_package(call) in _ROUTER_PACKAGES:
        return SiteKind.ROUTER
    if name in ("prefix", "register", "redirect") and ROUTER_NAME.search(receiver_name(call)):
        return SiteKind.WIRING
    return classify_call_on_router(call)


def _install(recorder: Recorder) -> None:
    def new_router(*, is_app: bool = False, is_adrift: bool = False) -> Router:
        router = recorder.new_router("koa", is_app=is_app, keeps_trailing_slash=False)
        router.is_adrift = is_adrift
        return router

    def make_router(vm: Machine, given: Arguments) -> Value:
        made = KoaRouter(recorder, new_router())
        made.set_prefix(vm, vm.member(given.at(0), "prefix"))
        made.is_for_one_host = is_on(vm, given.at(0), "host")
        return made

    def mount(vm: Machine, given: Arguments) -> Value:
        holder = KoaApp(recorder, new_router())
        return holder.use(holder, vm, given)

    def route(verb: str, vm: Machine, given: Arguments) -> Value:
        if len(given.positional) == 1:
            return Builtin(lambda _, more: route(verb, vm, Arguments([given.at(0), more.at(0)])))
        holder = KoaRouter(recorder, new_router())
        holder.verb(verb, holder, vm, Arguments(given.positional[:2], written=given.written))
        return _Dispatch(holder)

    def combine(vm: Machine, given: Arguments) -> Value:
        routers = [native_of(layer.value) for layer in layers(given, 0)]
        stack = vm.new_list([_Dispatch(one) if isinstance(one, KoaRouter) else one for one in routers])
        return Builtin(lambda *_: stack)

    vm = recorder.vm
    vm.library["koa"] = lambda *_: KoaApp(recorder, new_router(is_app=True))
    vm.stand_ins["koa"] = lambda *_: KoaApp(recorder, new_router(is_adrift=True))
    for path in (*_ROUTER_PACKAGES, *(f"{package}.Router" for package in _ROUTER_PACKAGES)):
        vm.library[path] = make_router
        vm.stand_ins[path] = lambda *_: KoaRouter(recorder, new_router(is_adrift=True))
    vm.library["koa-mount"] = mount
    # Wherever Koa takes a function, the model takes a list of them.
    vm.library["koa-compose"] = lambda _, given: vm.new_list(vm.items(given.at(0)))
    vm.library["koa-combine-routers"] = combine
    vm.library |= {f"koa-route.{verb}": partial(route, verb) for verb in METHODS}
    vm.routing_members |= KoaRouter.member_names


KOA = Framework(
    name="koa",
    title="Koa",
    covers="@koa/router and koa-router with prefixes, nesting, named routes, lists of paths and `param`; "
    "koa-mount, koa-compose, koa-route",
    omits="Other routers; middleware that tests `ctx.path` itself; `param` across nested routers",
    matching=Matching.CHAIN,
    language="javascript",
    packages=("koa", *_ROUTER_PACKAGES, "koa-route"),
    triggers=(
        re.compile(rb"new \(?(?:[kK]oa|Application|require\(['\"]koa['\"]\))[\w.]*\b"),
        re.compile(rb"Router\)?[(<]|router['\"]\)\)?\("),
        re.compile(rb"\.(?:use|prefix)\(|outer\.(?:register|redirect|del)\("),
        *VERB_TRIGGERS,
    ),
    classify=_classify,
    install=_install,
    usual_port=3000,
)
