"""The mapper's `resources` and `resource`, and the concerns that they share."""

from dataclasses import replace

from unwind_analysis.evaluate.members import set_item
from unwind_analysis.evaluate.values import (
    GAP,
    Closure,
    Conditions,
    Const,
    Obj,
    Unknown,
    Value,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.rails.routes import RouteMapper, Setup
from unwind_analysis.frameworks.rails.ruby import Call, Options, is_set, send, symbol
from unwind_analysis.frameworks.rails.scopes import Level, Resource, piece_of, spelling
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.routing.records import Mount

_OWN_OPTIONS = frozenset({"as", "controller", "path", "only", "except", "param", "concerns"})
_MEMBER_ROUTES = (
    ("edit", "get"),
    ("show", "get"),
    ("update", "patch"),
    ("update", "put"),
    ("destroy", "delete"),
)
_NEW = ("new", "new", "get")
_CREATE = ("collection", "create", "post")
_MEMBERS = tuple(("member", *route) for route in _MEMBER_ROUTES)
# Where each standard route is, with its action and its verb, in the order that Rails adds them.
_PLURAL_ROUTES = (("collection", "index", "get"), _CREATE, _NEW, *_MEMBERS)
_SINGLETON_ROUTES = (_NEW, *_MEMBERS, _CREATE)
_ACTIONS = ("index", "create", "new", "edit", "show", "update", "destroy")
_FORMS = ("new", "edit")


class ResourceMapper(RouteMapper):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._concerns: dict[str | None, Value] = {}

    def resources(self, call: Call, *, is_singleton: bool) -> None:
        for value in call.positional:
            for conditions, name in flattened(value):
                with self.vm.under(conditions):
                    self._resource(name, call, is_singleton=is_singleton)

    def concern(self, call: Call) -> None:
        if call.positional and (body := next(iter(call.positional[1:]), call.block)):
            self._concerns[text_of(call.positional[0])] = body

    def concerns(self, call: Call) -> None:
        for value in call.positional:
            for conditions, name in flattened(value):
                options = Obj(is_map=True, is_open=call.is_open)
                for key, option in call.options.items():
                    set_item(self.vm, options, symbol(key), option)
                with self.vm.under(conditions):
                    self._run_concern(self._concerns.get(text_of(name)), options)

    def unresolved(self, path: Value, reason: str, *, is_foreign: bool) -> None:
        """Record that routes which are not known may lie under a path."""
        self.tree.add(
            self.scope,
            piece_of(self.vm, path),
            lambda piece: Mount(piece=piece, child=None, reason=reason, is_foreign=is_foreign),
        )

    def _run_concern(self, body: Value | None, options: Obj) -> None:
        if body is None:
            self.unresolved(Const(""), "the concern was not found", is_foreign=True)
        elif isinstance(body, Closure) and body.node.arity < 2:
            send(self.vm, self, "instance_exec", options, block=body)
        else:
            send(self.vm, body, "call", self, options)

    def _resource(self, name: Value, call: Call, *, is_singleton: bool) -> None:
        options = call.options
        is_shallow = is_set(options.get("shallow")) or self.scope.is_shallow
        with self.within(replace(self.scope, is_shallow=is_shallow)), self.nested():
            scope = self.scope.narrowed(self.vm, {k: v for k, v in options.items() if k not in _OWN_OPTIONS})
            path = options["path"] if is_set(options.get("path")) else name
            if call.is_open:
                self.unresolved(path, "its options are computed at run time", is_foreign=True)
                return
            controller = options.get("controller")
            if controller is None or not is_set(controller):
                controller = Const(self.setup.inflections.pluralize(spelling(name))) if is_singleton else name
            inner = replace(
                scope,
                level=Level.RESOURCE,
                resource=self._describe(name, path, options, is_singleton=is_singleton),
                defaults=scope.defaults | {"controller": controller},
                is_in_shallow_resource=scope.is_in_shallow_resource or scope.is_shallow,
            )
            with self.within(inner):
                self.run_in(inner, call.block)
                if is_set(options.get("concerns")):
                    self.concerns(Call([options["concerns"]], {}))
                self._add_standard_routes(options, is_singleton=is_singleton)

    def _describe(self, name: Value, path: Value, options: Options, *, is_singleton: bool) -> Resource:
        parameter = text_of(options.get("param")) or "id"
        word = spelling(options["as"] if is_set(options.get("as")) else name).replace(GAP, "parent")
        nested = f"{self.setup.inflections.singularize(word)}_{parameter}"
        return Resource(piece_of(self.vm, path), is_singleton, parameter, nested)

    def _add_standard_routes(self, options: Options, *, is_singleton: bool) -> None:
        has_own = is_set(options.get("only")) or is_set(options.get("except"))
        actions = self._actions(options if has_own else self.scope.action_options)
        if isinstance(actions, Unknown):
            with self.within(self.scope_on("collection")):
                self.unresolved(Const(""), f"its actions are not known: {actions.reason}", is_foreign=True)
            return
        for on, action, verb in _SINGLETON_ROUTES if is_singleton else _PLURAL_ROUTES:
            for conditions in actions.get(action, ()):
                with self.vm.under(conditions):
                    self.add_route(symbol(action), {"on": symbol(on), "via": symbol(verb)})

    def _actions(self, options: Options) -> dict[str, list[Conditions]] | Unknown:
        """Return each action with the ways in which it comes to be routed."""
        listed = {
            key: list(flattened(options[key])) for key in ("only", "except") if is_set(options.get(key))
        }
        for _, value in (entry for entries in listed.values() for entry in entries):
            if text_of(value) is None:
                return unknown_from(value)
        actions: dict[str, list[Conditions]] = {}
        for conditions, value in listed.get("only", ()):
            actions.setdefault(spelling(value), []).append(conditions)
        if "only" not in listed:
            actions = {one: [()] for one in _ACTIONS if not (self.setup.is_api_only and one in _FORMS)}
        for conditions, value in listed.get("except", ()):
            ways = actions.get(spelling(value), []) if conditions else []
            actions[spelling(value)] = [(*way, conditions[-1].opposite) for way in ways]
        return actions
