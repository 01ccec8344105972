"""The mapper's scopes and its single routes: the verbs, `match` and `root`."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Closure,
    Const,
    Library,
    Native,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.frameworks.rails import paths
from unwind_analysis.frameworks.rails.controllers import Controllers
from unwind_analysis.frameworks.rails.inflections import Inflections
from unwind_analysis.frameworks.rails.ruby import (
    Call,
    Options,
    describe_object,
    is_set,
    is_symbol,
    send,
    symbol,
)
from unwind_analysis.frameworks.rails.scopes import Level, Resource, Scope, mention_of, piece_of, spelling
from unwind_analysis.frameworks.rails.tree import Tree
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import ANY, Callee, Piece, Route, Router

_UNNAMED_ACTIONS = frozenset({"index", "create", "new", "show", "update", "destroy"})
_SHORTHAND = re.compile(r"/?([-\w]+(?:/[-\w]+)*)/([-\w]+)(?:\(\.:format\))?")


class Setup(NamedTuple):
    """What one routes block is drawn with."""

    recorder: Recorder
    router: Router
    controllers: Controllers
    inflections: Inflections
    scope: Scope
    is_api_only: bool


class RouteMapper(Native):
    is_wiring = True

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup = setup
        self.vm = setup.recorder.vm
        self.scope = setup.scope
        self.tree = Tree(setup.recorder, setup.router)

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def run_in(self, scope: Scope, block: Value | None) -> None:
        if block:
            with self.within(scope):
                result = send(self.vm, block, "call")
                if not isinstance(block, Closure):
                    self.lent_to(result)

    def nested(self) -> AbstractContextManager[None]:
        """Go below the resource, if this is directly in its block."""
        return self.within(self.scope_on("nested") if self.scope.level is Level.RESOURCE else self.scope)

    def scope_on(self, kind: str) -> Scope:
        """Return the scope within `collection`, `member`, `new` or `nested`."""
        scope, resource = self.scope, self.scope.resource
        if resource is None:
            return scope
        scope = replace(scope, level=Level.NESTED if kind == "nested" else Level.ACTIONS)
        if kind == "collection":
            return scope.extended(resource.path)
        if kind == "new":
            return scope.extended(resource.path).extended(self._named_path(symbol("new")))
        if (
            scope.is_shallow
            and not resource.is_singleton
            and (kind == "member" or scope.is_in_shallow_resource)
        ):
            scope = replace(scope, path=scope.shallow_path)
        return (
            scope.extended(resource.below(resource.parameter))
            if kind == "member"
            else _below(scope, resource)
        )

    def match(self, call: Call) -> None:
        options, targets = dict(call.options), call.positional
        if not targets and call.arrow:
            path, to = call.arrow
            is_controller = "#" not in (text_of(to) or "#")
            options["action" if is_symbol(to) else "controller" if is_controller else "to"] = to
            targets = [path]
        for target in targets or [Unknown("it is computed at run time")]:
            for conditions, one in flattened(target):
                with self.vm.under(conditions):
                    self.add_route(one, options)

    def root(self, call: Call) -> None:
        options: Options = {"via": symbol("get"), **call.options}
        if call.positional:
            options["to"] = call.positional[0]
        resource = self.scope.resource
        is_in_resources = self.scope.level is Level.RESOURCE and resource and not resource.is_singleton
        with self.within(self.scope_on("collection") if is_in_resources else self.scope):
            self.add_route(Const("/"), options)

    def add_route(self, target: Value, options: Options) -> None:
        """The target is a path or, if it is a symbol, an action."""
        scope = self.scope
        if is_set(options.get("on")):
            on = text_of(options["on"])
            scope = self.scope_on(on) if on else scope.extended(piece_of(self.vm, options["on"]))
        elif scope.level is Level.RESOURCE and scope.resource:
            scope = self.scope_on("member" if scope.resource.is_singleton else "nested")
        given, options = options, scope.defaults | options
        own = self._own_path(scope, target, options)
        scope = scope.constrained(given)
        formatted = options.get("format")
        if isinstance(formatted, Const) and formatted.value is True:
            scope, own = _with_format(scope, own)
        elif formatted is not None or "controller" in paths.parameters(own.written):
            # A request with another format, or for a controller that is not there, goes on to later routes.
            scope = replace(scope, is_selective=True)
        handler, callbacks = self._handler(scope, target, options, own)
        tests: Options = {"constraints": Seq(list(scope.tests))} if scope.tests else {}
        for conditions, verb in flattened(options.get("via") or NONE):
            name = text_of(verb)
            methods = ((ANY if name == "all" else name.upper()),) if name else ()
            route = Route(
                piece=own, methods=methods, handler=handler, middleware=tuple(callbacks), options=tests
            )
            with self.vm.under(conditions):
                self.tree.add(scope, own, lambda piece: replace(route, piece=piece))  # noqa: B023

    def _own_path(self, scope: Scope, target: Value, options: Options) -> Piece:
        if not is_symbol(target):
            return piece_of(self.vm, target)
        if is_set(options.get("path")):
            return piece_of(self.vm, options["path"])
        if scope.level is Level.ACTIONS and text_of(target) in _UNNAMED_ACTIONS:
            return piece_of(self.vm, Const(""))
        return self._named_path(target)

    def _named_path(self, action: Value) -> Piece:
        renamed = self.scope.path_names.get(text_of(action) or "")
        return piece_of(self.vm, renamed if renamed and is_set(renamed) else action)

    def _handler(
        self, scope: Scope, target: Value, options: Options, own: Piece
    ) -> tuple[Callee, list[Callee]]:
        to = options.get("to")
        if to and is_set(to) and not isinstance(to, Const):
            if isinstance(to, Closure):
                return Callee(None, None, to.node.at), []
            return describe_object(self.vm, to, "call")._replace(
                value=to if isinstance(to, Library) else None
            ), []
        controller, action = _destination(target, options)
        if action is None and "action" not in paths.parameters(own.written):
            action = spelling(target).replace("-", "_") if re.fullmatch(r"[-\w]+", spelling(target)) else None
        controller = controller[1:] if controller.startswith("/") else f"{scope.module}/{controller}"
        if not action or not controller.strip("/") or GAP in controller + action:
            return Callee(None), []
        controller = re.sub("/+", "/", controller).strip("/")
        name = self.setup.inflections.camelize(controller)
        handler, callbacks = self.setup.controllers.link(controller, f"{name}Controller", action)
        destination = Seq([Const(controller), Const(f"{name}Controller"), Const(action)])
        place = mention_of(self.vm, to or options.get("action"))
        return handler._replace(place=place, value=destination), callbacks

    def path_of(self, values: list[Value]) -> Value:
        """Join the arguments of `scope`."""
        parts = [one for value in values for _, one in flattened(value)]
        return (
            parts[0]
            if len(parts) == 1
            else concatenate(self.vm, [p for one in parts for p in (Const("/"), one)])
        )


def _destination(target: Value, options: Options) -> tuple[str, str | None]:
    """Return the controller and, if an option or a path such as `photos/search` names it, the action."""
    controller = spelling(options["controller"]) if is_set(options.get("controller")) else ""
    action = spelling(options["action"]) if is_set(options.get("action")) else None
    if "#" in (to := spelling(options.get("to") or NONE)):
        return to.partition("#")[0] or controller, to.partition("#")[2] or action
    if not (to or action or is_symbol(target)) and (shorthand := _SHORTHAND.fullmatch(spelling(target))):
        return shorthand[1].replace("-", "_"), shorthand[2].replace("-", "_")
    return controller, action


def _below(scope: Scope, resource: Resource) -> Scope:
    """A constraint on a resource's parameter also holds under the name that nested routes give it."""
    if constraint := scope.constraints.get(resource.parameter):
        scope = replace(scope, constraints=scope.constraints | {resource.nested_parameter: constraint})
    return scope.extended(resource.below(resource.nested_parameter))


def _with_format(scope: Scope, own: Piece) -> tuple[Scope, Piece]:
    """`format: true` puts a required format after the last part of the path, whichever call gave that."""
    written = own.written.rstrip("/")
    while not written and scope.path:
        written, scope = scope.path[-1].written.rstrip("/"), replace(scope, path=scope.path[:-1])
    return scope, replace(own, written=f"{written}.:format")
