"""Werkzeug's `DispatcherMiddleware`, which serves whole applications under prefixes."""

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Conditions, Const, Many, Obj, Unknown, Value
from unwind_analysis.frameworks.flask.rules import rule_paths
from unwind_analysis.routing.recorder import Recorder, RouterValue, alternatives, mount_of, router_of
from unwind_analysis.routing.records import Mount, Piece, Router, Use


def dispatch(recorder: Recorder, vm: Machine, given: Arguments) -> Value:
    default = given.at(0, "app")
    mounted = [
        (when, pair, pair) if isinstance(pair, Many) else (when, *_key_and_value(vm, pair))
        for entry in members.entries(vm, given.at(1, "mounts"))
        for when, pair in alternatives(entry)
    ]
    children = [_application(app) for _, _, app in mounted]
    host = _application(default)
    outer = host if host and host not in children else _new_host(recorder, host, children)
    for (conditions, prefix, app), child in zip(mounted, children, strict=True):
        arisen = vm.conditions_since(child.born) if child and outer is not host else ()
        if any(condition.is_default is False for condition in arisen):
            continue
        if child and not host and (unsure := [one for one in arisen if not one.is_default]):
            # Where the test fails, the application is served as it is.
            _serve_at_root(recorder, outer, child, (unsure[0].opposite,))
        for piece in recorder.pieces(prefix, rule_paths, outer, "mounts"):
            recorder.add(outer, _record(piece, app, child), conditions)
    return default if outer is host else RouterValue(recorder, outer)


def _new_host(recorder: Recorder, default: Router | None, children: list[Router | None]) -> Router:
    """The routing tree has no cycles, so an application that is mounted on itself needs one around it."""
    outer = recorder.new_router("flask", is_app=True, keeps_trailing_slash=True)
    outer.born = next((app.born for app in (default, *children) if app), outer.born)
    if default:
        outer.at = default.at
        _serve_at_root(recorder, outer, default, ())
    return outer


def _serve_at_root(recorder: Recorder, outer: Router, app: Router, conditions: Conditions) -> None:
    recorder.add(outer, Mount(piece=recorder.implied_piece(), child=app)).conditions = conditions


def _key_and_value(vm: Machine, pair: Value) -> tuple[Value, Value]:
    return vm.item(pair, Const(0)), vm.item(pair, Const(1))


def _record(piece: Piece, app: Value, child: Router | None) -> Mount | Use:
    if child:
        return Mount(piece=piece, child=child, is_isolated=True)
    return mount_of(piece, app) if isinstance(app, Unknown) else Use(piece=piece)


def _application(value: Value, depth: int = 3) -> Router | None:
    """Find an application, even inside the project's own WSGI middleware."""
    for _, one in alternatives(value):
        held = one.slots.values() if isinstance(one, Obj) and one.cls and depth else ()
        inner = (_application(part, depth - 1) for part in held)
        if found := router_of(one) or next(filter(None, inner), None):
            return found
    return None
