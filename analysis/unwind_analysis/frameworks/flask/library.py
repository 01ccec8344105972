"""Tie the names that Flask and its extensions export to their models."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Library, Native, Obj, Value, native_of
from unwind_analysis.frameworks.flask.apis import (
    Api,
    ApiBlueprint,
    ApiFlask,
    Namespace,
    SmorestApi,
    SmorestBlueprint,
)
from unwind_analysis.frameworks.flask.config import find_modules, import_string
from unwind_analysis.frameworks.flask.dispatcher import dispatch
from unwind_analysis.frameworks.flask.scaffold import Application, Blueprint, Rule
from unwind_analysis.frameworks.flask.views import METHOD_VIEWS, PLAIN_VIEWS, as_view
from unwind_analysis.routing.recorder import Recorder, RouterValue


def install_flask(recorder: Recorder) -> None:
    vm = recorder.vm
    on_use = _install_scaffolds(recorder, "flask", "Flask")
    _install_class(vm, ("apiflask.APIFlask",), lambda _: ApiFlask(recorder, "flask", on_use))
    _install_class(vm, ("apiflask.APIBlueprint",), partial(ApiBlueprint, recorder, "flask"))
    for path in ("werkzeug.middleware.dispatcher", "werkzeug.wsgi"):
        vm.library[f"{path}.DispatcherMiddleware"] = partial(dispatch, recorder)
    # Their `route` registers a WebSocket, and must not be taken for that of the application that they hold.
    for path in ("flask_sock.Sock", "flask_sockets.Sockets"):
        vm.library[path] = lambda *_: Library("flask_sock.Sock()")
    blueprint = partial(SmorestBlueprint, recorder, "flask")
    _install_class(vm, ("flask_smorest.Blueprint", "flask_smorest.blueprint.Blueprint"), blueprint)
    _install_class(vm, ("flask_smorest.Api",), SmorestApi)


def install_quart(recorder: Recorder) -> None:
    _install_scaffolds(recorder, "quart", "Quart")


def install_restful(recorder: Recorder) -> None:
    _install_class(recorder.vm, ("flask_restful.Api",), partial(Api, recorder, "flask-restful"))
    recorder.vm.routing_members |= {"add_resource"}


def install_restx(recorder: Recorder) -> None:
    vm = recorder.vm
    for package in ("flask_restx", "flask_restplus"):
        _install_class(vm, (f"{package}.Api", f"{package}.api.Api"), partial(Api, recorder, "flask-restx"))
        paths = (f"{package}.Namespace", f"{package}.namespace.Namespace")
        _install_class(vm, paths, partial(Namespace, recorder))
    vm.routing_members |= Api.member_names


def _install_scaffolds(recorder: Recorder, package: str, class_name: str) -> Callable[[Value], None]:
    """Return what makes an application the `current_app`."""
    vm = recorder.vm
    entered: list[Value] = []

    def make_app(given: Arguments) -> Native:
        return Application(recorder, package, entered.append)

    _install_class(vm, (f"{package}.{class_name}", f"{package}.app.{class_name}"), make_app)
    paths = (f"{package}.Blueprint", f"{package}.blueprints.Blueprint")
    _install_class(vm, paths, partial(Blueprint, recorder, package))
    for module in (package, f"{package}.globals"):
        vm.library_values[f"{module}.current_app"] = lambda: entered[-1] if entered else None
    vm.class_methods |= {f"{path}.as_view": as_view for path in (*PLAIN_VIEWS, *METHOD_VIEWS)}
    vm.library["werkzeug.routing.Rule"] = lambda _, given: Rule(given)
    vm.library["werkzeug.utils.import_string"] = import_string
    vm.library["werkzeug.utils.find_modules"] = find_modules
    vm.routing_members |= Blueprint.member_names
    return entered.append


def _install_class(vm: Machine, paths: tuple[str, ...], make: Callable[[Arguments], Native]) -> None:
    def stand_in(vm: Machine, given: Arguments) -> Value:
        value = make(Arguments())
        if isinstance(value, RouterValue):
            value.router.is_app, value.router.is_adrift = False, True
        return value

    def call_unbound(name: str, vm: Machine, given: Arguments) -> Value:
        """Serve `Flask.__init__(self, …)`, which older code has in place of `super()`."""
        this, rest = given.at(0), Arguments(given.positional[1:], given.named, [], given.is_open)
        if name == "__init__" and isinstance(this, Obj):
            this.native = make(rest)
        native = native_of(this)
        method = native.member(vm, name, this) if isinstance(native, Native) else None
        return vm.call_with(method, rest) if method else NONE

    for path in paths:
        vm.library[path] = lambda _, given: make(given)
        vm.stand_ins[path] = stand_in
        for name in ("__init__", "init_app", "route", "add_url_rule", "register_blueprint", "add_resource"):
            vm.library[f"{path}.{name}"] = partial(call_unbound, name)
