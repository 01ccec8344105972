"""Hono, with its factory helpers and @hono/zod-openapi.

`route()` copies the routes that the other application has at that moment. `basePath()` gives a second view of
the same routes. Middleware applies to later routes on exactly its path, or below it if that ends in `/*`.
"""

import re
from dataclasses import replace
from functools import partial
from itertools import product

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import copy_entries
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Library,
    Obj,
    Pattern,
    Value,
    innermost_function,
)
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text
from unwind_analysis.frameworks.hono_roots import Roots
from unwind_analysis.frameworks.node_paths import hono_paths
from unwind_analysis.frameworks.node_routers import (
    ERROR_HANDLERS,
    VERB_TRIGGERS,
    Layer,
    NodeRouter,
    classify_call_on_router,
    is_on,
    layers,
    layers_in,
    option_layers,
    starts_with_path,
    takes_next,
    verbs_in,
)
from unwind_analysis.routing import templates
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import Recorder, alternatives, mount_of, router_of
from unwind_analysis.routing.records import ANY, Callee, Piece, Place, Record, Route, Router, Use, Variant

_VERBS = ("get", "post", "put", "delete", "options", "patch", "query", "all")
_MODULES = ("hono", "hono/tiny", "hono/quick", "@hono/hono")
_OPENAPI = "@hono/zod-openapi"
_CLASSES = (*(f"{module}.Hono" for module in _MODULES), f"{_OPENAPI}.OpenAPIHono")
_EVERYTHING_BELOW = "/{*wildcard}"
_LIBRARY_MIDDLEWARE = re.compile(r"hono/(?!.*(serveStatic|proxy|swagger|graphql|trpc))", re.IGNORECASE)
_ONLY_INSPECTS = ("hono/dev", "hono/testing", "hono-openapi")


class HonoApp(NodeRouter):
    """`bases` are the alternatives for the base path, each a series of pieces."""

    member_names = frozenset({*_VERBS, "on", "use", "route", "basePath", "mount", "openapi"})

    def __init__(self, recorder: Recorder, router: Router, roots: Roots) -> None:
        super().__init__(recorder, router)
        self._roots = roots
        self._bases: list[tuple[Piece, ...]] = [()]
        self._last_paths: list[Piece] | None = None

    def syntax(self, path: str) -> list[Variant]:
        return hono_paths(path)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in _VERBS:
            return Builtin(partial(self.verb, name, this))
        if name == "onError":
            return Builtin(partial(self.keep, ERROR_HANDLERS, this))
        if name == "notFound":
            return Builtin(lambda *_: this)
        if name in ("fetch", "fire"):
            self._roots.served.add(self.router)
            return Builtin(lambda *_: Library(f"hono.{name}()"), wraps=self)
        method = {
            "on": self._on,
            "use": self.use,
            "route": self._route,
            "basePath": self._base_path,
            "mount": self._mount,
            "openapi": self._openapi,
            "openapiRoutes": self._openapi_routes,
            "doc": self._doc,
            "doc31": self._doc,
        }.get(name)
        return Builtin(partial(method, this)) if method else None

    def lent_to(self, callee: Value) -> None:
        super().lent_to(callee)
        if isinstance(callee, Library) and not callee.path.startswith(_ONLY_INSPECTS):
            self._roots.served.add(self.router)

    def verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        has_path = starts_with_path(given) or isinstance(given.at(0), Const)
        if has_path:
            pieces = self._last_paths = self.pieces(given.at(0))
        elif self._last_paths is None:
            pieces = [self.recorder.implied_piece()]
        else:
            place = Place(current_call(vm))
            pieces = [replace(one, place=place, written_at=one.place) for one in self._last_paths]
        self._add_stack(verb, pieces, layers(given, int(has_path)))
        return this

    def use(self, this: Value, vm: Machine, given: Arguments) -> Value:
        has_path = starts_with_path(given)
        everything = replace(self.recorder.implied_piece(), template=_EVERYTHING_BELOW)
        self._last_paths = self.pieces(given.at(0)) if has_path else [everything]
        for piece in self._last_paths:
            self._add_middleware("all", piece, layers(given, int(has_path)))
        return this

    def _on(self, this: Value, vm: Machine, given: Arguments) -> Value:
        pieces = self.pieces(given.at(1), 1)
        for conditions, verb in verbs_in(given.at(0)):
            with vm.under(conditions):
                self._add_stack(verb, pieces, layers(given, 2))
        self._last_paths = pieces[-1:]
        return this

    def _route(self, this: Value, vm: Machine, given: Arguments) -> Value:
        if given.get(1) is None:
            # Hono 3 took this for `basePath`.
            return self._base_path(this, vm, given)
        for piece, (conditions, other) in product(self.pieces(given.at(0)), alternatives(given.at(1))):
            mount = mount_of(piece, other)
            mount.is_copy = True
            with vm.under(conditions):
                self._add(mount)
        return this

    def _base_path(self, this: Value, vm: Machine, given: Arguments) -> Value:
        view = HonoApp(self.recorder, self.router, self._roots)
        view._bases = [(*base, piece) for base in self._bases for piece in self.pieces(given.at(0))]
        return view

    def _mount(self, this: Value, vm: Machine, given: Arguments) -> Value:
        handler = given.at(1)
        other = handler.wraps if isinstance(handler, Builtin) and handler.wraps else handler
        keeps_path = truth(vm, replacer := vm.member(given.at(2), "replaceRequest")).guess is False
        keeps_path = keeps_path and replacer is not NONE
        for piece in self.pieces(given.at(0)):
            piece = replace(piece, template=piece.template.removesuffix(_EVERYTHING_BELOW))
            if isinstance(other, Library) and not router_of(other):
                self._add(Use(piece=piece))
                continue
            mount = mount_of(replace(piece, template="") if keeps_path else piece, other)
            mount.confines_uses = True
            self._roots.served.discard(mount.child)
            if keeps_path:
                self.recorder.add(self.router, mount)
            else:
                self._add(mount)
        return this

    def _openapi(self, this: Value, vm: Machine, given: Arguments) -> Value:
        route, handler = given.at(0), given.at(1)
        stack = option_layers(vm, given, 0, "middleware")
        stack += layers_in(handler, given.written_at(1))
        pieces = self.pieces(_routing_path(vm, route))
        middleware, answering = self.split_handler(stack)
        options, is_hidden = {"route": route, "hook": given.at(2)}, is_on(vm, route, "hide")
        for (conditions, verb), piece in product(verbs_in(vm.member(route, "method")), pieces):
            with vm.under(conditions):
                self._add_route(verb, piece, middleware, answering, options, is_hidden=is_hidden)
        return this

    def _openapi_routes(self, this: Value, vm: Machine, given: Arguments) -> Value:
        def add(entry: Value) -> Value:
            wanted = vm.member(entry, "addRoute")
            if not (isinstance(wanted, Const) and wanted.value is False and not wanted.assumed):
                self._openapi(this, vm, Arguments([vm.member(entry, "route"), vm.member(entry, "handler")]))
            return NONE

        for entry in vm.items(given.at(0)):
            vm.each(entry, add)
        return this

    def _doc(self, this: Value, vm: Machine, given: Arguments) -> Value:
        for piece in self.pieces(given.at(0)):
            self._add_route("get", piece, [], Callee("the OpenAPI document"), {}, is_hidden=True)
        return this

    def _add_stack(self, verb: str, pieces: list[Piece], stack: list[Layer]) -> None:
        if not stack or _upgrades(stack[-1].value):
            return
        middleware, handler = self.split_handler(stack)
        for piece in pieces:
            # Hono makes no difference between handlers and middleware, but its users do.
            is_broad = verb == "all" or templates.has_wildcard(piece.template)
            if is_broad and _is_middleware(stack[-1].value):
                self._add_middleware(verb, piece, stack)
            else:
                self._add_route(verb, piece, middleware, handler, {})

    def _add_route(
        self,
        verb: str,
        piece: Piece,
        middleware: list[Callee],
        handler: Callee,
        options: dict[str, Value],
        *,
        is_hidden: bool = False,
    ) -> None:
        methods = (ANY if verb == "all" else verb.upper(),) if verb else ()
        route = Route(piece=piece, methods=methods, handler=handler, middleware=tuple(middleware))
        self._add(replace(route, options=options, is_hidden=is_hidden))

    def _add_middleware(self, verb: str, piece: Piece, stack: list[Layer]) -> None:
        use = Use(
            piece=replace(piece, template=piece.template.removesuffix(_EVERYTHING_BELOW)),
            middleware=tuple(self.callees(stack)),
            is_exact=not piece.template.endswith(_EVERYTHING_BELOW),
            method=None if verb == "all" else verb.upper(),
        )
        self._add(use)

    def _add(self, record: Record) -> None:
        for base in self._bases:
            self.recorder.add(self.router, replace(record, bases=base))


def _is_middleware(function: Value) -> bool:
    if isinstance(function, Library) and not innermost_function(function):
        return _LIBRARY_MIDDLEWARE.search(function.path) is not None
    return takes_next(function)


def _upgrades(function: Value) -> bool:
    return isinstance(function, Library) and "upgradeWebSocket" in function.path


def _routing_path(vm: Machine, route: Value) -> Value:
    """Respell an OpenAPI path, `/{id}`, as Hono's `/:id`."""
    return vm.call(vm.member(vm.member(route, "path"), "replaceAll"), Pattern(r"/\{(.+?)\}"), Const("/:$1"))


def _unchanged(vm: Machine, given: Arguments) -> Value:
    """Some helpers are only there for their types."""
    return given.at(0)


def _create_route(vm: Machine, given: Arguments) -> Value:
    route = Obj()
    copy_entries(vm, route, given.at(0))
    route.prototype = Obj(slots={"getRoutingPath": Builtin(lambda *_: _routing_path(vm, route))})
    return route


def _classify(call: ir.Call) -> SiteKind | None:
    name, arguments = ir.called_name(call) or "", call.arguments
    if (call.constructs and name.endswith("Hono")) or ir.label(call.callee) == "factory.createApp":
        return SiteKind.APP
    if name == "on" and len(arguments) > 2 and (leading_text(arguments[1]) or "").startswith(("/", "*")):
        return SiteKind.ROUTE
    if name == "openapi" and len(arguments) > 1 and not isinstance(arguments[1], ir.MapOf):
        return SiteKind.ROUTE
    if name in ("basePath", "openapiRoutes", "doc", "doc31", "mount") and arguments:
        has_path = (leading_text(arguments[0]) or "").startswith("/")
        return SiteKind.WIRING if has_path or name in ("basePath", "openapiRoutes") else None
    return classify_call_on_router(call)


def _install(recorder: Recorder) -> None:
    def make(vm: Machine, given: Arguments, *, is_adrift: bool = False) -> Value:
        router = recorder.new_router("hono", is_app=not is_adrift, keeps_trailing_slash=True)
        router.is_adrift = is_adrift
        router.options["settings"] = [] if is_adrift else given.positional[:1]
        return HonoApp(recorder, router, roots)

    def create_factory(vm: Machine, options: Arguments) -> Value:
        def create_app(vm: Machine, given: Arguments) -> Value:
            app = make(vm, given)
            if innermost_function(prepare := vm.member(options.at(0), "initApp")):
                vm.call(prepare, app)
            return app

        factory = Obj()
        factory.slots["createApp"] = Builtin(create_app)
        factory.slots["createMiddleware"] = Builtin(_unchanged)
        factory.slots["createHandlers"] = Builtin(lambda _, given: vm.new_list(list(given.positional)))
        return factory

    vm, roots = recorder.vm, Roots(recorder)
    for path in _CLASSES:
        vm.library[path] = make
        vm.stand_ins[path] = partial(make, is_adrift=True)
    for module in ("hono/factory", "@hono/hono/factory"):
        vm.library[f"{module}.createFactory"] = vm.library[f"{module}.Factory"] = create_factory
        vm.library[f"{module}.createMiddleware"] = _unchanged
    vm.library[f"{_OPENAPI}.createRoute"] = _create_route
    vm.library[f"{_OPENAPI}.$"] = vm.library[f"{_OPENAPI}.defineOpenAPIRoute"] = _unchanged
    vm.routing_members |= HonoApp.member_names
    recorder.after_sweep.append(roots.choose_applications)


HONO = Framework(
    name="hono",
    title="Hono",
    covers="Chains, `on`, `all`, `use`, `basePath`, `route`, `mount`, optional and constrained parameters, "
    "the factory helpers, @hono/zod-openapi",
    omits="Routing by host or header through `getPath`; HonoX's file routes",
    matching=Matching.CHAIN,
    language="javascript",
    packages=(*_MODULES, "hono/factory", _OPENAPI),
    triggers=(
        re.compile(rb"Hono\s*[(<]|\.createApp\("),
        re.compile(rb"\.(?:use|route|basePath|mount|openapiRoutes|doc|doc31)\("),
        re.compile(rb"\.openapi\(\s*[\w$]|\.on\(\s*\[?\s*['\"](?:[A-Z]+|get|post|put|patch|delete)['\"]"),
        *VERB_TRIGGERS,
    ),
    classify=_classify,
    install=_install,
    usual_port=3000,
)
