"""A Rails route, with an action in the resource's controller or, if there is none, a Rack lambda.

The route is written in full at the top level of the routes block, where no scope changes its meaning.
"""

import re

from unwind_analysis.facts import Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit, Span
from unwind_play.holes import SENTINEL
from unwind_play.inserters.spots import Spot, Wanted, insert_at
from unwind_play.inserters.stub import Stub, quoted

_CONTROLLER_FILE = re.compile(r"(?:^|/)app/controllers/((?:\w+/)*(\w+))_controller\.rb$")
_COLLECTION_ACTIONS = {"GET": "index", "POST": "create"}
_MEMBER_ACTIONS = {"GET": "show", "PUT": "update", "PATCH": "update", "DELETE": "destroy"}
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def insert(wanted: Wanted) -> list[Edit]:
    routes = [route for route in wanted.analysis.routing.routes if route.service == wanted.point.service]
    is_application = any(wanted.point.call == service.span for service in wanted.analysis.routing.services)
    spot = _spot(wanted, routes) if is_application else None
    if spot is None:
        return []
    stub = wanted.stub(spot.statement.path)
    kin = [found for route in routes if (found := _controller(route, wanted.path))]
    if not kin:
        hole = _hole(stub, "_".join(stub.words))
        lines = [stub.id_comment("#"), _route(stub, "lambda { |env|"), *hole, "}"]
        return [insert_at(stub.text, spot, lines)]
    definition, controller, resource = max(
        kin, key=lambda one: (wanted.path.rfind(f"/{one[2]}"), one[0].start)
    )
    own = wanted.stub(definition.path)
    name = _action_name(own, resource)
    unit = parse_unit(own.file, own.text)
    method = unit.statement_at(definition.start, definition.end) if unit else definition
    action = [stub.id_comment("#"), f"def {name}", *_hole(own, name), "end"]
    registration = insert_at(stub.text, spot, [_route(stub, f'"{controller}#{name}"')])
    return [insert_at(own.text, Spot(method, ""), action), registration]


def _spot(wanted: Wanted, routes: list[Route]) -> Spot | None:
    """Go last in the block, or before whatever holds a route that would catch the requests."""
    draw = wanted.point.call
    text = wanted.analysis.texts[draw.path]
    unit = parse_unit(draw.path, text)
    call = unit.tree.root_node.descendant_for_byte_range(draw.start, draw.end) if unit else None
    block = call.child_by_field_name("block") if call else None
    body = block.child_by_field_name("body") if block else None
    inside = body.named_children if body else []
    statements = [Span(draw.path, one.start_byte, one.end_byte) for one in inside if not one.is_extra]
    if not statements or text.line_of(statements[0].start) == text.line_of(draw.start):
        return None
    catching = [
        route.registration.call
        for route in routes
        if route.method in (wanted.method, ANY) and templates.matches(route.template, wanted.path)
    ]
    if not catching:
        return Spot(statements[-1], "")
    # A route of another file or of a concern may be drawn anywhere.
    start = min(call.start if call.path == draw.path else 0 for call in catching)
    return Spot(next((one for one in statements if one.end > start), statements[0]), "", is_before=True)


def _controller(route: Route, path: str) -> tuple[Span, str, str] | None:
    """Return a route's action, controller and resource, if the path lies under that resource too."""
    definition = route.handler.definition
    named = _CONTROLLER_FILE.search(definition.path) if definition else None
    if definition is None or named is None:
        return None
    start, found, _ = f"{templates.shape(route.template)}/".partition(f"/{named[2]}/")
    is_shared = found and f"{templates.shape(path)}/".startswith(start + found)
    return (definition, named[1], named[2]) if is_shared else None


def _action_name(stub: Stub, resource: str) -> str:
    rest = templates.shape(stub.path).rpartition(f"/{resource}")[2]
    name = {"": _COLLECTION_ACTIONS, "/{}": _MEMBER_ACTIONS}.get(rest, {}).get(stub.method)
    name = name or "_".join(re.findall(r"[a-z][a-z0-9]*", rest.lower()))
    is_free = name and not re.search(rb"\bdef %b\b" % name.encode(), stub.text.data)
    return name if is_free else "_".join(stub.words)


def _route(stub: Stub, to: str) -> str:
    escaped = re.sub(r"[:()]", r"\\\g<0>", stub.own_path or "/")
    path = quoted(re.sub(r"\{([^{}]*)\}", r":\1", escaped)).replace("#", r"\#")
    verb = stub.method.lower()
    return f"{verb} {path}, to: {to}" if stub.method in _VERBS else f"match {path}, via: :{verb}, to: {to}"


def _hole(stub: Stub, name: str) -> list[str]:
    return stub.hole("#", name, f'raise NotImplementedError, "{SENTINEL} {name}"')
