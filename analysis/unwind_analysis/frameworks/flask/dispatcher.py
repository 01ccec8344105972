"""Werkzeug's `DispatcherMiddleware`, which serves whole applications under prefixes."""

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Const, Many, Obj, Unknown, Value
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
    is_new = host is None or host in children
    if host is None or is_new:
        outer = recorder.new_router("flask", is_app=True, keeps_trailing_slash=True)
        outer.born = ()
    else:
        outer = host
    for (conditions, prefix, app), child in zip(mounted, children, strict=True):
        arisen = vm.conditions_since(child.born) if child and is_new else ()
        if any(condition.is_default is False for condition in arisen):
            continue
        if child and any(not condition.is_default for condition in arisen):
            # Where the test fails, the application is served as it is.
            child.listens = True
        for piece in recorder.pieces(prefix, rule_paths, outer, "mounts"):
            record = recorder.add(outer, _record(piece, app, child), conditions)
            record.conditions = tuple(c for c in record.conditions if not (child and c in child.born))
    if host and is_new:
        recorder.add(outer, Mount(piece=recorder.implied_piece(), child=host))
    return RouterValue(recorder, outer) if is_new else default


def _key_and_value(vm: Machine, pair: Value) -> tuple[Value, Value]:
    return vm.item(pair, Const(0)), vm.item(pair, Const(1))


def _record(piece: Piece, app: Value, child: Router | None) -> Mount | Use:
    if child:
        return Mount(piece=piece, child=child, is_isolated=True)
    return mount_of(piece, app) if isinstance(app, Unknown) else Use(piece=piece)


def _application(value: Value) -> Router | None:
    """Find an application, even inside the project's own WSGI middleware."""
    held = value.slots.values() if isinstance(value, Obj) else ()
    return next(filter(None, map(router_of, (value, *held))), None)
