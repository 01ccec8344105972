"""What applications, blueprints and the extensions' APIs share in adding routes and error handlers."""

from __future__ import annotations

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Const,
    Handler,
    Seq,
    Unknown,
    Value,
)
from unwind_analysis.frameworks.flask.rules import is_selective, is_set
from unwind_analysis.frameworks.flask.views import answers, view_options
from unwind_analysis.routing.recorder import Recorder, alternatives
from unwind_analysis.routing.records import Piece, Route, Router


def add_routes(
    recorder: Recorder, router: Router, pieces: list[Piece], view: Value, given: Arguments
) -> None:
    """`given` holds the rule's options."""
    recorder.used_sites.update(call.at for call in recorder.vm.call_stack)
    written = given.written_at(2)
    shown = given.named.get("doc", TRUE)
    for conditions, one in alternatives(view):
        for methods, handler, middleware in answers(recorder, one, listed_methods(given), written):
            for piece in pieces:
                route = Route(piece=piece, methods=methods, handler=handler, middleware=middleware)
                route.is_selective, route.is_hidden = is_selective(piece, given), not is_set(shown)
                route.options = view_options(one, given)
                recorder.add(router, route, conditions)


def error_method(router: Router, name: str) -> Value | None:
    """Return `errorhandler` or `register_error_handler`. They record a code or a class, and a function."""

    def record(key: Value, function: Value) -> Value:
        router.options.setdefault("errors", []).append(Seq([key, function]))
        return function

    if name == "errorhandler":
        return Builtin(lambda _, given: Builtin(lambda _, decorated: record(given.at(0), decorated.at(0))))
    is_call = name == "register_error_handler"
    return Builtin(lambda _, given: record(given.at(0), given.at(1, "f"))) if is_call else None


def decorator(vm: Machine, register: Handler) -> Value:
    """In `app.route("/a")(view)`, the registration is the call that names the path."""
    made_by = vm.call_stack[-1:]

    def apply(vm: Machine, decorated: Arguments) -> Value:
        outer = vm.call_stack
        is_plain_call = bool(outer) and isinstance(outer[-1], ir.Call)
        vm.call_stack = outer + made_by if is_plain_call else outer
        try:
            return register(vm, decorated)
        finally:
            vm.call_stack = outer

    return Builtin(apply)


def or_empty(prefix: Value) -> Value:
    """`None` is no prefix, also where it is the default of a setting."""
    is_absent = isinstance(prefix, Const) and prefix.value is None
    return Const("", (), prefix.assumed) if isinstance(prefix, Const) and is_absent else prefix


def listed_methods(given: Arguments) -> Value:
    return given.named.get("methods") or (Unknown("an argument is not known") if given.is_open else NONE)
