"""A NestJS handler: a method of the controller, with imports for the decorators that its file lacks."""

import re

from tree_sitter import Node

from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit, Span, Text
from unwind_play.inserters.node_routers import escape_pattern, style_of, throwing_hole
from unwind_play.inserters.spots import Wanted
from unwind_play.inserters.stub import Stub, quoted, with_colons

_PACKAGE = "@nestjs/common"
_IMPORT = re.compile(rb"import\s*\{(\s*+)([^{}]*?),?\s*+\}\s*from\s*['\"]%b['\"]" % _PACKAGE.encode())


def insert(wanted: Wanted) -> list[Edit]:
    call = wanted.point.call
    stub = wanted.stub(call.path)
    unit = parse_unit(call.path, stub.text)
    body = _class_body(unit.tree.root_node.descendant_for_byte_range(call.start, call.end)) if unit else None
    if body is None or wanted.method == "TRACE":
        return []
    quote, end = style_of(stub)
    # Plain JavaScript has no decorators for parameters.
    parameters = templates.parameter_names(stub.own_path) if call.path.endswith("ts") else []
    method = _place(wanted, stub, body, _method(stub, parameters, quote))
    needed = [wanted.method.capitalize(), *["Param"] * bool(parameters)]
    return [method, *_imports(call.path, stub.text, needed, quote, end)]


def _class_body(call: Node | None) -> Node | None:
    decorator = call.parent if call else None
    holder = decorator.parent if decorator and decorator.type == "decorator" else None
    cls = holder and (holder.child_by_field_name("declaration") or holder)
    body = cls.child_by_field_name("body") if cls else None
    return body if body and body.type == "class_body" and not body.has_error else None


def _method(stub: Stub, parameters: list[str], quote: str) -> list[str]:
    name = stub.camel_name
    while re.search(rf"\b{name}\b".encode(), stub.text.data):
        name += "New"
    path = with_colons(escape_pattern(stub.own_path.strip("/")))
    declared = ", ".join(f"@Param({quoted(one, quote)}) {one}: string" for one in parameters)
    return [
        stub.id_comment("//"),
        f"@{stub.method.capitalize()}({quoted(path, quote) if path else ''})",
        f"{name}({declared}) {{",
        *throwing_hole(stub, name),
        "}",
    ]


def _place(wanted: Wanted, stub: Stub, body: Node, lines: list[str]) -> Edit:
    """The method goes last, or before one that would catch its requests."""
    text, outer = stub.text, stub.text.indent_at(body.start_byte)
    block = "".join(f"{outer}{stub.indent_step}{line}{text.newline}" for line in lines)
    catching = [
        route.registration.call.start
        for route in wanted.analysis.routes_by_file.get(stub.file, [])
        if route.method in (wanted.method, ANY) and templates.matches(route.template, wanted.path)
    ]
    members = (
        one for one in body.named_children if any(one.start_byte <= at < one.end_byte for at in catching)
    )
    member = next(members, None)
    while member and (above := member.prev_named_sibling) and above.type in ("decorator", "comment"):
        member = above
    offset = member.start_byte if member else body.end_byte - 1
    line_start = text.line_start(text.line_of(offset))
    if text.data[line_start:offset].strip():
        return Edit(Span(stub.file, offset, offset), f"{text.newline}{block}{outer}")
    spaced = block + text.newline if member else text.newline * bool(body.named_child_count) + block
    return Edit(Span(stub.file, line_start, line_start), spaced)


def _imports(path: str, text: Text, names: list[str], quote: str, end: str) -> list[Edit]:
    lacking = [one for one in names if not re.search(rb"import\s*\{[^{}]*\b%b\b" % one.encode(), text.data)]
    if not lacking:
        return []
    if found := _IMPORT.search(text.data):
        gap = found[1].decode() if b"\n" in found[1] else " "
        return [Edit(Span(path, found.end(2), found.end(2)), "".join(f",{gap}{one}" for one in lacking))]
    return [
        text.insert_lines(path, 0, [f"import {{ {', '.join(lacking)} }} from {quoted(_PACKAGE, quote)}{end}"])
    ]
