"""Fastify: routes, plugins and hooks.

A plugin gets a context of its own, under its prefix, unless fastify-plugin wraps it. A hook applies to all
the routes of its context and of those below, whichever came first. Plugins are run where they are registered.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import set_member
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    Library,
    Module,
    Obj,
    Origin,
    Value,
    innermost_function,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks import fastify_cli, fastify_plugins
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text, receiver_name
from unwind_analysis.frameworks.node_paths import fastify_paths, fastify_prefixes
from unwind_analysis.frameworks.node_routers import (
    ERROR_HANDLERS,
    METHODS,
    ROUTER_NAME,
    VERB_TRIGGERS,
    NodeRouter,
    classify_call_on_router,
    is_on,
    layers,
    option_layers,
    required_package,
    verbs_in,
)
from unwind_analysis.routing.recorder import Recorder, mount_of
from unwind_analysis.routing.records import Callee, Mount, Piece, Route, Router, Variant

# The hooks that run before the handler, in their order.
_PHASES = ("onRequest", "preParsing", "preValidation", "preHandler")
_SKIP_OVERRIDE = "Symbol(skip-override)"
_CHAINABLE = re.compile(r"withTypeProvider$|(set|add|remove)[A-Z]")
_APP_FACTORY = re.compile(r"(^|\.)[fF]astify(_\d+\.default)?$")
# The reading of payloads sees any context as the library's instance, and finds its decorations by the route.
_INSTANCE = Origin(Library("fastify"), None, Arguments())

_Hooks = dict[str, list[Callee]]


class FastifyContext(NodeRouter):
    member_names = frozenset({*METHODS, "route", "register", "addHook", "withTypeProvider", "after"})

    def __init__(self, recorder: Recorder, router: Router, parent: FastifyContext | None = None) -> None:
        super().__init__(recorder, router)
        self._parent = parent
        self._children: list[FastifyContext] = []
        self._hooks: _Hooks = {phase: list(parent._hooks[phase] if parent else ()) for phase in _PHASES}
        self._routes: list[tuple[Route, _Hooks]] = []

    def syntax(self, path: str) -> list[Variant]:
        return fastify_paths(path)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if decoration := self._decoration(vm, name):
            return vm.bind(decoration, this)
        if name in METHODS:
            return Builtin(partial(self.verb, name, this))
        methods: dict[str, Callable[[Value, Machine, Arguments], Value]] = {
            "route": self._route,
            "register": self._register,
            "addHook": self._add_hook,
            "decorate": self._decorate,
            "after": self._run_callback,
            "ready": self._run_callback,
            "use": self.use,
            "decorateRequest": partial(self.keep_by_name, "request."),
            "decorateReply": partial(self.keep_by_name, "reply."),
            "setErrorHandler": partial(self.keep, ERROR_HANDLERS),
            "addSchema": partial(self.keep, "schemas"),
        }
        if method := methods.get(name):
            return Builtin(partial(method, this))
        if name == "listen":
            return Builtin(self.listen)
        return Builtin(lambda *_: this) if _CHAINABLE.match(name) else None

    def verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        has_options = len(given.positional) > 2 or isinstance(given.at(1), Obj)
        if len(given.positional) > 1:
            stack = layers(given, 1 + has_options) or option_layers(vm, given, 1, "handler")
            options = given if has_options else Arguments(types=given.types)
            self._add(vm, verb, self.pieces(given.at(0)), self.split_handler(stack)[1], options, 1)
        return this

    def register(self, vm: Machine, plugin: Value, options: Value, *, is_derived: bool = False) -> None:
        """`is_derived` says that the prefix was computed from something else, such as a folder's name."""

        def run(one: Value, options: Value) -> Value:
            if isinstance(one, Library) and not one.wraps:
                fastify_plugins.register_library(vm, self, one, options)
            elif isinstance(one, Closure | Bound | Builtin) and is_on(vm, one, _SKIP_OVERRIDE):
                self.run_plugin(vm, one, options)
            elif isinstance(one, Closure | Bound | Builtin):
                self.new_child(self.prefixes(vm, options, is_derived=is_derived)).run_plugin(vm, one, options)
            elif not is_none(one):
                self.add_unknown(vm, one, options)
            return NONE

        if innermost_function(options):
            options = vm.call(options, self)
        vm.each(plugin, lambda one: vm.each(options, partial(run, _plugin_in(vm, one))))

    def run_plugin(self, vm: Machine, plugin: Value, options: Value) -> None:
        vm.call(plugin, self, Obj() if is_none(options) else options, Builtin(lambda *_: NONE))

    def new_child(self, prefixes: list[Piece]) -> FastifyContext:
        router = self.recorder.new_router("fastify", is_app=False, keeps_trailing_slash=True)
        for piece in prefixes:
            self.recorder.add(self.router, Mount(piece=piece, child=router))
        self._children.append(FastifyContext(self.recorder, router, self))
        self.recorder.vm.origins[self._children[-1]] = _INSTANCE
        return self._children[-1]

    def prefixes(self, vm: Machine, options: Value, *, is_derived: bool = False) -> list[Piece]:
        prefix = vm.member(options, "prefix")
        if is_none(prefix):
            return [self.recorder.implied_piece()]
        spelled = vm.each(prefix, lambda one: Const("") if is_none(one) else one)
        pieces = self.recorder.pieces(spelled, fastify_prefixes, self.router, "prefix")
        return [replace(piece, is_static=False) for piece in pieces] if is_derived else pieces

    def add_unknown(self, vm: Machine, plugin: Value, options: Value) -> None:
        for piece in self.prefixes(vm, options):
            self.recorder.add(self.router, mount_of(piece, plugin))

    def add_hook(self, vm: Machine, phase: str, hook: Callee) -> None:
        conditions = vm.conditions_since(self.router.born) + hook.conditions
        self._hooks[phase].append(hook._replace(conditions=conditions))
        for route, own in self._routes:
            self._chain(route, own)
        for child in self._children:
            child.add_hook(vm, phase, hook)

    def decorate(self, vm: Machine, name: str, value: Value) -> None:
        if isinstance(value, Closure):
            value.alias = value.alias or name
        vm.write(self, ("decoration", name), value)
        self.router.options[f"instance.{name}"] = [value]

    def _route(self, this: Value, vm: Machine, given: Arguments) -> Value:
        def add(options: Value) -> Value:
            own = Arguments([options], written=given.written, types=given.types)
            has_url = not isinstance(options, Obj) or "url" in options.slots
            pieces = self.pieces(vm.member(options, "url" if has_url else "path"))
            handler = self.split_handler(option_layers(vm, own, 0, "handler"))[1]
            for conditions, verb in verbs_in(vm.member(options, "method")):
                with vm.under(conditions):
                    self._add(vm, verb, pieces, handler, own, 0)
            return NONE

        vm.each(given.at(0), add)
        return this

    def _add(
        self, vm: Machine, verb: str, pieces: list[Piece], handler: Callee, given: Arguments, position: int
    ) -> None:
        """`position` is that of the route's options among the arguments."""
        options = given.at(position)
        if is_on(vm, options, "websocket"):
            return
        own = {phase: self.callees(option_layers(vm, given, position, phase)) for phase in _PHASES}
        for route in self.add_routes(verb, pieces, [], handler):
            route.is_selective = is_on(vm, options, "constraints") or is_on(vm, options, "version")
            route.is_hidden = is_on(vm, vm.member(options, "schema"), "hide")
            route.options = {"options": options, **({"types": given.types} if given.types else {})}
            self._routes.append((route, own))
            self._chain(route, own)

    def _chain(self, route: Route, own: _Hooks) -> None:
        route.middleware = tuple(
            hook._replace(follows_validation=phase == _PHASES[-1])
            for phase in _PHASES
            for hook in (*self._hooks[phase], *own[phase])
        )

    def _register(self, this: Value, vm: Machine, given: Arguments) -> Value:
        self.register(vm, given.at(0), given.at(1))
        return this

    def _add_hook(self, this: Value, vm: Machine, given: Arguments) -> Value:
        if (phase := text_of(given.at(0))) in _PHASES:
            for hook in self.callees(layers(given, 1)):
                self.add_hook(vm, phase, hook)
        return this

    def _decorate(self, this: Value, vm: Machine, given: Arguments) -> Value:
        if name := text_of(given.at(0)):
            value = given.at(1)
            has_getter = isinstance(value, Obj) and "getter" in value.slots
            self.decorate(vm, name, unknown_from(value) if has_getter else value)
        return this

    def _run_callback(self, this: Value, vm: Machine, given: Arguments) -> Value:
        if callback := given.get(0):
            vm.call(callback, NONE, this, Builtin(lambda *_: NONE))
        return this

    def _decoration(self, vm: Machine, name: str) -> Value | None:
        found = vm.read(self, ("decoration", name)) or vm.read(self, name)
        return found or (self._parent._decoration(vm, name) if self._parent else None)


def _plugin_in(vm: Machine, value: Value) -> Value:
    """Fastify takes a module for its default export."""
    is_module = isinstance(value, Module) or (isinstance(value, Obj) and "default" in value.slots)
    return vm.member(value, "default") if is_module else value


def _fastify_plugin(vm: Machine, given: Arguments) -> Value:
    plugin = _plugin_in(vm, given.at(0))
    set_member(vm, plugin, _SKIP_OVERRIDE, Const(not is_on(vm, given.at(1), "encapsulate")))
    return plugin


def _classify(call: ir.Call) -> SiteKind | None:
    name, arguments = ir.called_name(call), call.arguments
    if _APP_FACTORY.search(ir.label(call.callee) or "") or required_package(call) == "fastify":
        return SiteKind.APP
    if not arguments or not isinstance(call.callee, ir.Member):
        return classify_call_on_router(call)
    is_router = bool(ROUTER_NAME.search(receiver_name(call)))
    keys = set(map(ir.keyword, arguments[-1].entries)) if isinstance(arguments[-1], ir.MapOf) else set()
    has_path = (leading_text(arguments[0]) or "").startswith(("/", "*"))
    if "handler" in keys and (name == "route" or (name in METHODS and (is_router or has_path))):
        return SiteKind.ROUTE
    if name == "register" and (is_router or "prefix" in keys or "dir" in keys):
        return SiteKind.WIRING
    return classify_call_on_router(call)


def _install(recorder: Recorder) -> None:
    def make(*, is_adrift: bool = False) -> FastifyContext:
        router = recorder.new_router("fastify", is_app=not is_adrift, keeps_trailing_slash=True)
        router.is_adrift = is_adrift
        context = FastifyContext(recorder, router)
        recorder.vm.origins[context] = _INSTANCE
        return context

    vm = recorder.vm
    vm.library["fastify"] = vm.library["fastify.fastify"] = lambda *_: make()
    vm.library["fastify-plugin"] = vm.library["fastify-plugin.fastifyPlugin"] = _fastify_plugin
    vm.stand_ins["fastify.FastifyInstance"] = lambda *_: make(is_adrift=True)
    vm.routing_members |= FastifyContext.member_names
    recorder.before_sweep.append(partial(fastify_cli.start, recorder, make))


FASTIFY = Framework(
    name="fastify",
    title="Fastify",
    covers="Shorthands and `route()`, plugins with prefixes, fastify-plugin, hooks, decorators, constraints, "
    "@fastify/autoload, fastify-cli",
    omits="Routes that libraries add; changes made by `onRoute` hooks or `rewriteUrl`",
    matching=Matching.MOST_SPECIFIC,
    language="javascript",
    packages=("fastify", "fastify-plugin", *fastify_plugins.AUTOLOAD_PACKAGES),
    triggers=(
        re.compile(rb"astify(?:_\d+\.default\)|['\"]\))?\s*[(<]"),
        re.compile(rb"\.(?:register|route)\s*[(<]"),
        *VERB_TRIGGERS,
    ),
    classify=_classify,
    install=_install,
    conventional_routes=fastify_cli.root_plugins,
    usual_port=3000,
)
