"""The line of a routes file that leads to a new action.

It goes into the `resources` call of its controller, and so gets that call's constraints and guards. Failing
that it is written in full at the top level, where no scope changes its meaning.
"""

import re

from tree_sitter import Node

from unwind_analysis.facts import Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit, Span
from unwind_play.inserters.spots import Spot, Wanted, insert_at
from unwind_play.inserters.stub import Stub, quoted, with_colons

STANDARD_ACTIONS = {
    "": {"GET": "index", "POST": "create"},
    "/{}": {"GET": "show", "PUT": "update", "PATCH": "update", "DELETE": "destroy"},
}
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def at_top_level(wanted: Wanted, stub: Stub, to: str) -> Edit | None:
    """Go last in the block, or before whatever holds a route that would catch the requests."""
    draw, text = wanted.point.call, stub.text
    statements = _statements(draw.path, _node(wanted, draw))
    if not statements or text.line_of(statements[0].start) == text.line_of(draw.start):
        return None
    spot = Spot(statements[-1], "")
    if catching := _catching(wanted):
        # A route of another file or of a concern may be drawn anywhere.
        start = min(call.start if call.path == draw.path else 0 for call in catching)
        spot = Spot(next((one for one in statements if one.end > start), statements[0]), "", is_before=True)
    escaped = re.sub(r"[:()]", r"\\\g<0>", stub.own_path or "/")
    path = quoted(with_colons(escaped)).replace("#", r"\#")
    verb = stub.method.lower()
    head = f"{verb} {path}" if stub.method in _VERBS else f"match {path}, via: :{verb}"
    return insert_at(text, spot, [f'{head}, to: "{to}"'])


def in_resources(wanted: Wanted, kin: list[Route], collection: str, action: str) -> Edit | None:
    """`kin` are the controller's routes, and `collection` is the shape of its resource's path."""
    rest = templates.shape(wanted.path).removeprefix(collection)
    standard = STANDARD_ACTIONS.get(rest, {}).get(wanted.method)
    is_member = rest.startswith("/{}")
    if wanted.method not in _VERBS or not (action == standard or rest.removeprefix("/{}") == f"/{action}"):
        return None
    for span in dict.fromkeys(route.registration.call for route in kin):
        call = _node(wanted, span)
        if call and _can_hold(wanted, span, call, f"{collection}/{{}}" if is_member else collection):
            # Listing `update` would add both of its verbs.
            if standard and standard != "update":
                return _in_only(span.path, call, action)
            line = f"{wanted.method.lower()} :{action}, on: :{'member' if is_member else 'collection'}"
            return _in_block(wanted, span, call, line)
    return None


def _can_hold(wanted: Wanted, span: Span, call: Node, shape: str) -> bool:
    """The call must be drawn once, for one resource, and before any route that catches the requests."""
    analysis = wanted.analysis
    routes = [route for route in analysis.routing.routes if route.registration.call == span]
    shapes = {templates.shape(route.template) for route in routes}
    head = analysis.source(span).partition(" do")[0]
    may_move = "param" in head or _is_shallow(call)
    everywhere = min((route.conditions for route in analysis.routing.routes), key=len)
    return (
        call.type == "call"
        and re.match(r"resources[ (]:\w+(?!\w|, *:\w+(?!\w| *=>))", head) is not None
        and all(f"{one}/".startswith(f"{shape.removesuffix('/{}')}/") for one in shapes)
        and (shape in shapes or not may_move)
        and all(route.conditions == everywhere for route in routes)
        and all(one == span or (one.path == span.path and one.start > span.end) for one in _catching(wanted))
    )


def _is_shallow(node: Node | None) -> bool:
    while node:
        parts = (node.child_by_field_name(name) for name in ("method", "arguments"))
        if any(b"shallow" in (one.text or b"") for one in parts if one):
            return True
        node = node.parent
    return False


def _in_only(path: str, call: Node, action: str) -> Edit | None:
    arguments = call.child_by_field_name("arguments")
    for pair in arguments.named_children if arguments else ():
        key, value = pair.child_by_field_name("key"), pair.child_by_field_name("value")
        if not (key and value and key.text in (b"only", b":only")):
            continue
        if value.type == "simple_symbol":
            listed = f"[{(value.text or b'').decode()}, :{action}]"
            return Edit(Span(path, value.start_byte, value.end_byte), listed)
        items = [one for one in value.named_children if not one.is_extra]
        if items and value.type in ("array", "symbol_array", "string_array"):
            end = items[-1].end_byte
            return Edit(Span(path, end, end), f", :{action}" if value.type == "array" else f" {action}")
    return None


def _in_block(wanted: Wanted, span: Span, call: Node, line: str) -> Edit | None:
    stub = wanted.stub(span.path)
    text, indent = stub.text, stub.text.indent_at(span.start)
    last = text.line_of(span.end - 1)
    before, after = text.slice(text.line_start(last), span.end), text.slice(span.end, text.line_end(last))
    if call.child_by_field_name("block"):
        statements = _statements(span.path, call)
        if not statements or before.strip() != "end":
            return None
        return text.insert_lines(span.path, last, [text.indent_at(statements[-1].start) + line])
    if after.strip():
        return None
    block = text.newline.join([" do", f"{indent}  {line}", f"{indent}end"])
    return Edit(span._replace(start=span.end), block)


def _catching(wanted: Wanted) -> list[Span]:
    return [
        route.registration.call
        for route in wanted.analysis.routing.routes
        if route.service == wanted.point.service
        and route.method in (wanted.method, ANY)
        and templates.matches(route.template, wanted.path)
    ]


def _node(wanted: Wanted, span: Span) -> Node | None:
    unit = parse_unit(span.path, wanted.analysis.texts[span.path])
    return unit.tree.root_node.descendant_for_byte_range(span.start, span.end) if unit else None


def _statements(path: str, call: Node | None) -> list[Span]:
    block = call.child_by_field_name("block") if call else None
    body = block.child_by_field_name("body") if block else None
    inside = body.named_children if body else []
    return [Span(path, one.start_byte, one.end_byte) for one in inside if not one.is_extra]
