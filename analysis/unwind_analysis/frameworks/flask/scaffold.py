"""Applications and blueprints.

As in Flask itself, `get` and its kin go through `route`, and that through `add_url_rule`, so a subclass's
override of either takes effect. A blueprint is read when start-up ends, not when it is registered.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Conditions,
    Const,
    Native,
    Obj,
    Seq,
    Value,
    innermost_function,
    is_none,
    native_of,
    text_of,
)
from unwind_analysis.frameworks.flask.config import Config
from unwind_analysis.frameworks.flask.registering import (
    add_routes,
    decorator,
    error_method,
    listed_methods,
    or_empty,
)
from unwind_analysis.frameworks.flask.rules import blueprint_paths, is_selective, is_set, rule_paths
from unwind_analysis.frameworks.flask.views import answers, view_name
from unwind_analysis.routing.recorder import PathSyntax, Recorder, RouterValue, alternatives, mount_of
from unwind_analysis.routing.records import ANY, Callee, Route

SHORTCUTS = ("get", "post", "put", "patch", "delete")


class Rule(Native):
    """Werkzeug's `Rule`, for `app.url_map.add`."""

    def __init__(self, given: Arguments) -> None:
        super().__init__()
        self.given = given


class Scaffold(RouterValue):
    """What applications and blueprints share."""

    member_names = frozenset({*SHORTCUTS, "route", "add_url_rule", "register_blueprint", "before_request"})
    paths: PathSyntax

    def __init__(self, recorder: Recorder, framework: str, *, is_app: bool) -> None:
        super().__init__(recorder, recorder.new_router(framework, is_app=is_app, keeps_trailing_slash=True))
        self.paths = rule_paths if is_app else blueprint_paths
        self.views = self.slots["view_functions"] = Obj(is_map=True, is_open=True)
        self.blueprints: list[tuple[str | None, Blueprint, Conditions]] = []
        # Rules that name only an endpoint, whose view may be given later.
        self._waiting: list[tuple[Route, str, Value]] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in SHORTCUTS:
            return Builtin(partial(self._shortcut, name, this))
        match name:
            case "route":
                return Builtin(lambda _, given: decorator(vm, partial(self._decorate, this, given)))
            case "add_url_rule":
                return Builtin(self.add_url_rule)
            case "register_blueprint":
                return Builtin(self.register_blueprint)
            case "endpoint":
                return Builtin(lambda _, given: Builtin(partial(self._name_view, given.at(0, "endpoint"))))
            case "before_request":
                return Builtin(self.before_request)
            case "url_value_preprocessor":
                return Builtin(self._add_preprocessor)
        return error_method(self.router, name)

    def add_url_rule(self, vm: Machine, given: Arguments) -> Value:
        view, endpoint = given.at(2, "view_func"), text_of(given.get(1, "endpoint"))
        if any(is_set(given.named.get(name, NONE)) for name in ("websocket", "is_websocket", "build_only")):
            self.recorder.used_sites.update(call.at for call in vm.call_stack)
            return NONE
        pieces = self.recorder.pieces(given.at(0, "rule"), self.paths)
        if not is_none(view) or is_set(given.named.get("redirect_to", NONE)):
            add_routes(self.recorder, self.router, pieces, view, given)
            if name := endpoint or view_name(vm, view):
                vm.write(self.views, name, view)
        elif endpoint:
            if not self._waiting:
                self.recorder.after_sweep.append(self._find_views)
            for piece in pieces:
                route = Route(piece=piece, methods=(), handler=Callee(None))
                route.is_selective = is_selective(piece, given)
                self._waiting.append((self.recorder.add(self.router, route), endpoint, listed_methods(given)))
        return NONE

    def register_blueprint(self, vm: Machine, given: Arguments) -> Value:
        for conditions, value in alternatives(given.at(0, "blueprint")):
            blueprint = native_of(value)
            if isinstance(blueprint, Blueprint):
                blueprint.follow_prefix(vm.member(value, "url_prefix"))
                name = text_of(given.named.get("name") or vm.member(value, "name"))
                self.blueprints.append(
                    (name, blueprint, (*vm.conditions_since(self.router.born), *conditions))
                )
            if not is_none(value):
                self._mount(value, given, conditions)
            if isinstance(blueprint, Blueprint) and isinstance(self, Application):
                with vm.under(conditions):
                    blueprint.registered_on(vm, self, given)
        return NONE

    def before_request(self, vm: Machine, given: Arguments) -> Value:
        function, written = given.at(0, "f"), given.written_at(0)
        guard = self.recorder.callee(function, written, vm.conditions_since(self.router.born))
        if written is None and (declared := innermost_function(function)):
            guard = guard._replace(name=declared.node.name or guard.name)
        # A factory that runs twice adds the same function to a module's blueprint twice.
        if not any(known[:3] == guard[:3] for known in self.router.inherited):
            self.router.inherited.append(guard)
        return function

    def view_named(self, endpoint: str) -> Value | None:
        first, _, rest = endpoint.partition(".")
        below = (one.view_named(rest) for name, one, _ in self.blueprints if name == first and rest)
        return self.recorder.vm.read(self.views, endpoint) or next(filter(None, below), None)

    def _add_preprocessor(self, vm: Machine, given: Arguments) -> Value:
        self.router.options.setdefault("preprocessors", []).append(given.at(0, "f"))
        return given.at(0, "f")

    def _mount(self, value: Value, given: Arguments, conditions: Conditions) -> None:
        blueprint = native_of(value)
        for when, prefix in alternatives(given.at(None, "url_prefix")):
            is_absent = isinstance(prefix, Const) and prefix.value is None
            if isinstance(prefix, Const) and is_absent:
                pieces = [replace(self.recorder.implied_piece(), assumed=prefix.assumed)]
            else:
                pieces = self.recorder.pieces(prefix, blueprint_paths, self.router, "url_prefix")
            for piece in pieces:
                mount = mount_of(piece, value)
                mount.replaces_prefix = not is_absent
                mount.is_selective = is_selective(piece, given) or (
                    isinstance(blueprint, Blueprint) and is_set(blueprint.slots["subdomain"])
                )
                self.recorder.add(self.router, mount, conditions + when)

    def _shortcut(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        named = {**given.named, "methods": Seq([Const(verb.upper())])}
        return vm.call_with(vm.member(this, "route"), Arguments(given.positional, named, [], given.is_open))

    def _decorate(self, this: Value, given: Arguments, vm: Machine, decorated: Arguments) -> Value:
        named = {name: value for name, value in given.named.items() if name not in ("rule", "endpoint")}
        positional = [given.at(0, "rule"), given.named.get("endpoint", NONE), decorated.at(0)]
        vm.call_with(vm.member(this, "add_url_rule"), Arguments(positional, named, [], given.is_open))
        return decorated.at(0)

    def _name_view(self, endpoint: Value, vm: Machine, decorated: Arguments) -> Value:
        vm.write(self.views, text_of(endpoint), decorated.at(0))
        return decorated.at(0)

    def _find_views(self) -> None:
        """A rule that never gets a view serves only to build URLs."""
        found: dict[int, list[Route]] = {}
        for route, endpoint, listed in self._waiting:
            view = self.view_named(endpoint)
            # Without its view at hand, Flask could not take the methods from it.
            methods = Seq([Const("GET")]) if is_none(listed) else listed
            found[id(route)] = [
                replace(route, methods=one.methods, handler=one.handler, middleware=one.middleware)
                for one in (answers(self.recorder, view, methods, None) if view else ())
            ]
        self.router.records = [one for old in self.router.records for one in found.get(id(old), [old])]


class Application(Scaffold):
    route_adders = tuple(
        f"flask_{name}."
        for name in ("admin", "appbuilder", "classful", "classy", "rebar", "restless", "security", "user")
    )

    def __init__(self, recorder: Recorder, framework: str, on_use: Callable[[Value], None]) -> None:
        super().__init__(recorder, framework, is_app=True)
        self._on_use = on_use
        self.slots["config"] = Config(posixpath.dirname(self.router.at.path), self.router.born)
        self.slots["extensions"] = Obj(is_map=True, is_open=True)
        self.slots["url_map"] = Obj(slots={"add": Builtin(self._add_rule)}, is_open=True)

    def is_a(self, class_name: str) -> bool:
        return class_name in ("Flask", "Quart")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "wsgi_app" | "asgi_app":
                return this
            case "_get_current_object":
                return Builtin(lambda *_: this)
            case "app_context":
                self._on_use(this)
        return super().member(vm, name, this)

    def _add_rule(self, vm: Machine, given: Arguments) -> Value:
        rule = given.at(0)
        if not isinstance(rule, Rule):
            self.recorder.add(self.router, mount_of(self.recorder.implied_piece(), rule))
            return NONE
        named = {"methods": Seq([Const(ANY)]), **rule.given.named}
        return self.add_url_rule(vm, Arguments([rule.given.at(0, "string")], named))


class Blueprint(Scaffold):
    member_names = Scaffold.member_names | {"before_app_request"}

    def __init__(self, recorder: Recorder, framework: str, given: Arguments) -> None:
        super().__init__(recorder, framework, is_app=False)
        self._prefix: Value = NONE
        # What waits for an application. Each is given Flask's `BlueprintSetupState`.
        self._deferred: list[Value] = []
        self.slots["name"] = given.at(0, "name")
        self.router.options["name"] = [self.slots["name"]]
        self.slots["subdomain"] = given.get(6, "subdomain") or NONE
        self.slots["url_prefix"] = given.at(5, "url_prefix")
        self.follow_prefix(self.slots["url_prefix"])

    def is_a(self, class_name: str) -> bool:
        return class_name == "Blueprint"

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "before_app_request":
                return Builtin(self._before_app_request)
            case "app_errorhandler":
                return Builtin(lambda _, given: Builtin(partial(self._app_errorhandler, given.at(0, "code"))))
            case "record" | "record_once":
                return Builtin(lambda _, given: self._defer(given.at(0, "func")))
        return super().member(vm, name, this)

    def follow_prefix(self, prefix: Value) -> None:
        """`blueprint.url_prefix = …` counts until the blueprint is registered."""
        if prefix is self._prefix:
            return
        self._prefix = prefix
        self.router.prefixes = [
            replace(piece, conditions=when + piece.conditions)
            for when, one in alternatives(prefix)
            for piece in self.recorder.pieces(or_empty(one), blueprint_paths, self.router, "url_prefix")
            if not is_none(prefix)
        ]

    def registered_on(self, vm: Machine, app: Application, options: Arguments) -> None:
        state = Obj(is_open=True)
        state.slots.update(app=app, blueprint=self, first_registration=TRUE)
        state.slots["add_url_rule"] = Builtin(self.add_url_rule)
        state.slots["options"] = vm.library["dict"](vm, Arguments(named=options.named))
        for function in list(self._deferred):
            vm.call(function, state)
        for _, child, conditions in self.blueprints:
            with vm.under(conditions):
                child.registered_on(vm, app, Arguments())

    def _defer(self, function: Value) -> Value:
        self._deferred.append(function)
        return function

    def _app_errorhandler(self, key: Value, vm: Machine, decorated: Arguments) -> Value:
        def add(vm: Machine, state: Arguments) -> Value:
            register = vm.member(vm.member(state.at(0), "app"), "register_error_handler")
            return vm.call(register, key, decorated.at(0))

        self._defer(Builtin(add))
        return decorated.at(0)

    def _before_app_request(self, vm: Machine, given: Arguments) -> Value:
        function = given.at(0, "f")

        def add(vm: Machine, state: Arguments) -> Value:
            return vm.call(vm.member(vm.member(state.at(0), "app"), "before_request"), function)

        self._defer(Builtin(add))
        return function
