"""The `Api` objects of Flask-RESTful, Flask-RESTX and flask-smorest, RESTX's namespaces, and APIFlask."""

from functools import partial

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Native,
    Value,
    is_none,
    unknown_from,
)
from unwind_analysis.frameworks.flask.registering import add_routes, decorator, error_method, or_empty
from unwind_analysis.frameworks.flask.rules import is_set, rule_paths
from unwind_analysis.frameworks.flask.scaffold import Application, Blueprint
from unwind_analysis.frameworks.flask.views import listed_decorators
from unwind_analysis.routing.recorder import Recorder, RouterValue, alternatives, mount_of, router_of
from unwind_analysis.routing.records import Mount, Piece, Variant

# Decorators that describe a handler's input or output, and guard nothing.
_RESTX_DESCRIPTIONS = {
    *("doc", "expect", "marshal_with", "marshal_list_with", "response", "param", "header", "produces"),
    *("vendor", "hide", "deprecated"),
}
_SMOREST_DESCRIPTIONS = {"arguments", "response", "alt_response", "paginate", "doc", "etag"}
_APIFLASK_DESCRIPTIONS = {"input", "output", "doc"}
_TAKE_NO_ARGUMENTS = ("hide", "deprecated", "etag")


class _Resources(RouterValue):
    member_names = frozenset({"add_resource", "resource", "route"})

    def __init__(self, recorder: Recorder, framework: str, decorators: Value | None) -> None:
        super().__init__(recorder, recorder.new_router(framework, is_app=False, keeps_trailing_slash=True))
        self.router.inherited = list(listed_decorators(recorder, decorators or NONE))

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "add_resource":
                return Builtin(self._add_resource)
            case "resource" | "route":
                return Builtin(lambda _, given: decorator(vm, partial(self._decorate, this, given)))
        return _description(name) if name in _RESTX_DESCRIPTIONS else error_method(self.router, name)

    def _add_resource(self, vm: Machine, given: Arguments) -> Value:
        pieces = [
            piece
            for url in given.positional[1:]
            for piece in self.recorder.pieces(url, rule_paths, keyword="urls")
        ]
        for conditions, resource in alternatives(given.at(0, "resource")):
            # The methods of a class that is not the project's are not known.
            options = Arguments(named=given.named, is_open=given.is_open or not isinstance(resource, Class))
            with vm.under(conditions):
                add_routes(self.recorder, self.router, pieces, resource, options)
        return NONE

    def _decorate(self, this: Value, given: Arguments, vm: Machine, decorated: Arguments) -> Value:
        arguments = Arguments([decorated.at(0), *given.positional], given.named, [], given.is_open)
        vm.call_with(vm.member(this, "add_resource"), arguments)
        return decorated.at(0)


class Namespace(_Resources):
    def __init__(self, recorder: Recorder, given: Arguments) -> None:
        super().__init__(recorder, "flask-restx", given.get(3, "decorators"))
        # The `Api` whose `namespace` made it. Adding it there again changes nothing.
        self.maker: Api | None = None
        name, path = given.at(0, "name"), given.at(2, "path")
        self.slots["name"] = name
        own = path if is_set(path) else concatenate(recorder.vm, [Const("/"), name])
        self.router.prefixes = recorder.pieces(own, _namespace_paths, self.router)

    def is_a(self, class_name: str) -> bool:
        return class_name == "Namespace"


class Api(_Resources):
    member_names = _Resources.member_names | {"add_namespace", "namespace"}

    def __init__(self, recorder: Recorder, framework: str, given: Arguments) -> None:
        is_restful = framework == "flask-restful"
        super().__init__(recorder, framework, given.get(3 if is_restful else None, "decorators"))
        self._prefix = self.slots["prefix"] = given.get(1 if is_restful else None, "prefix") or NONE
        if not is_none(self._prefix):
            self.router.prefixes = self._prefix_pieces()
        self.slots["app"] = given.get(0, "app") or NONE
        self._init_app(self, recorder.vm, Arguments([self.slots["app"]]))

    def is_a(self, class_name: str) -> bool:
        return class_name == "Api"

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "init_app":
                return Builtin(partial(self._init_app, this))
            case "add_namespace":
                return Builtin(self._add_namespace)
            case "namespace":
                return Builtin(self._namespace)
        return super().member(vm, name, this)

    def _prefix_pieces(self) -> list[Piece]:
        return self.recorder.pieces(or_empty(self._prefix), rule_paths, self.router, "prefix")

    def _init_app(self, this: Value, vm: Machine, given: Arguments) -> Value:
        if (prefix := vm.member(this, "prefix")) is not self._prefix:
            self._prefix = prefix
            self.router.prefixes = self._prefix_pieces()
        for conditions, value in alternatives(given.at(0, "app")):
            if host := router_of(value):
                mount = self.recorder.add(host, mount_of(self.recorder.implied_piece(), self), conditions)
                if host.is_app and self.router.framework == "flask-restful":
                    self.recorder.after_sweep.append(partial(self._settle, this, mount))
            elif not is_none(value):
                self.passed_to("an application that is not known")
        return NONE

    def _settle(self, this: Value, mount: Mount) -> None:
        """Flask-RESTful's `init_app` does not keep the application, so later resources never reach it."""
        mount.is_copy = is_none(self.recorder.vm.member(this, "app"))

    def _add_namespace(self, vm: Machine, given: Arguments) -> Value:
        path = given.get(1, "path") or NONE
        pieces = self.recorder.pieces(path, rule_paths) if is_set(path) else [self.recorder.implied_piece()]
        for conditions, value in alternatives(given.at(0, "ns")):
            for piece in [] if isinstance(value, Namespace) and value.maker is self else pieces:
                mount = mount_of(piece, value)
                mount.replaces_prefix = is_set(path)
                self.recorder.add(self.router, mount, conditions)
        return NONE

    def _namespace(self, vm: Machine, given: Arguments) -> Value:
        namespace = Namespace(self.recorder, given)
        namespace.maker = self
        self.recorder.add(self.router, Mount(piece=self.recorder.implied_piece(), child=namespace.router))
        return namespace


class SmorestBlueprint(Blueprint):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return _description(name) if name in _SMOREST_DESCRIPTIONS else super().member(vm, name, this)


class ApiFlask(Application):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return _apiflask_decorator(name) or super().member(vm, name, this)


class ApiBlueprint(Blueprint):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return _apiflask_decorator(name) or super().member(vm, name, this)


class SmorestApi(Native):
    """It hands blueprints on to its application."""

    is_wiring = True

    def __init__(self, given: Arguments) -> None:
        super().__init__()
        self._app = given.at(0, "app")

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "register_blueprint":
            return Builtin(self._register_blueprint)
        return Builtin(self._init_app) if name == "init_app" else None

    def _init_app(self, vm: Machine, given: Arguments) -> Value:
        self._app = given.at(0, "app")
        return NONE

    def _register_blueprint(self, vm: Machine, given: Arguments) -> Value:
        app = unknown_from(self._app) if is_none(self._app) else self._app
        arguments = Arguments([given.at(0, "blp")], given.named, [], given.is_open)
        return vm.call_with(vm.member(app, "register_blueprint"), arguments)


def _apiflask_decorator(name: str) -> Value | None:
    if name == "auth_required":
        return Library("apiflask.auth_required")
    return _description(name) if name in _APIFLASK_DESCRIPTIONS else None


def _description(name: str) -> Value:
    keep = Builtin(lambda _, decorated: decorated.at(0))
    return keep if name in _TAKE_NO_ARGUMENTS else Builtin(lambda *_: keep)


def _namespace_paths(path: str) -> list[Variant]:
    return rule_paths(path.rstrip("/"))
