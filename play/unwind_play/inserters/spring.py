"""A Spring handler: a method at the end of a controller, or of a new one in a file of its own."""

import posixpath
import re
from collections import Counter
from dataclasses import replace

from unwind_analysis.facts import MountPoint
from unwind_analysis.routing import templates
from unwind_analysis.text import Edit, Span, Text
from unwind_play.holes import SENTINEL
from unwind_play.inserters.spots import Wanted, shared_segments
from unwind_play.inserters.stub import Stub, quoted

_ANNOTATIONS = "org.springframework.web.bind.annotation"
_SHORTCUT_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_HEADER_LINE = re.compile(rb"^[ \t]*(?:import(?! +static)|package)\b[^;]*;", re.MULTILINE)
_PACKAGE = re.compile(rb"^package [\w.]+;", re.MULTILINE)
# The names that templates give to `**`, `*` and `?`, which bind no variable.
_WILDCARDS = ("wildcard", "segment", "character")
_KEYWORDS = frozenset(
    {"case", "char", "class", "default", "enum", "final", "import", "int", "interface", "long", "native"}
    | {"new", "package", "private", "public", "short", "static", "switch", "this"}
)


def insert(wanted: Wanted) -> list[Edit]:
    controller, is_related = _closest_controller(wanted)
    if controller and (is_related or _has_path_prefixes(wanted)):
        return _in_controller(wanted.stub(controller.path), controller)
    is_application = any(wanted.point.call == service.span for service in wanted.analysis.routing.services)
    return _in_new_controller(wanted) if is_application and not _has_path_prefixes(wanted) else []


def _in_controller(stub: Stub, controller: Span) -> list[Edit]:
    text, step = stub.text, _indent_step(stub.text)
    lines, types = _handler(stub, step)
    brace, indent = controller.end - 1, text.indent_at(controller.start)
    line = text.line_of(brace)
    block = [indent + step + one for one in lines]
    if text.slice(text.line_start(line), brace).strip():
        edit = Edit(Span(stub.file, brace, brace), text.newline.join(["", *block, indent]))
    else:
        edit = text.insert_lines(stub.file, line, ([""] if text.line(line - 1).strip() else []) + block)
    return [edit, *_imports(stub, types)]


def _in_new_controller(wanted: Wanted) -> list[Edit]:
    """It goes into the package that has the most controllers, which the component scan is known to reach."""
    analysis, point = wanted.analysis, wanted.point
    files = [one.call.path for one in _controllers(wanted)]
    folders = Counter(map(posixpath.dirname, files))
    neighbour = max(files, key=lambda file: folders[posixpath.dirname(file)], default=point.call.path)
    text = analysis.texts[neighbour]
    shared = max((shared_segments(route.path, wanted.path) for route in analysis.routing.routes), default=0)
    own = re.sub(r"\{.*?\}", "", wanted.path).split("/")[shared + 1 :]
    words = re.findall(r"[A-Za-z][a-z0-9]*", next(filter(None, own), "")) or ["home"]
    name = "".join(map(str.capitalize, words)) + "Controller"
    while any(posixpath.basename(path) == f"{name}.java" for path in analysis.texts):
        name = f"New{name}"
    file, step = posixpath.join(posixpath.dirname(neighbour), f"{name}.java"), _indent_step(text)
    stub = replace(wanted.stub(neighbour), file=file, text=Text(b""))
    handler, types = _handler(stub, step)
    package = _PACKAGE.search(text.data)
    lines = [
        *([package[0].decode(), ""] if package else []),
        *(f"import {one};" for one in sorted([*types, f"{_ANNOTATIONS}.RestController"])),
        "",
        "@RestController",
        f"public class {name} {{",
        "",
        *(step + line for line in handler),
        "}",
    ]
    return [Edit(Span(file, 0, 0), "".join(line + text.newline for line in lines))]


def _controllers(wanted: Wanted) -> list[MountPoint]:
    """An application's own place is its annotation, and a controller's its class."""
    analysis = wanted.analysis
    points = (one for one in analysis.routing.mount_points if one.service == wanted.point.service)
    return [one for one in points if analysis.source(one.call).endswith("}")]


def _closest_controller(wanted: Wanted) -> tuple[Span | None, bool]:
    """Of the controllers with this base, return that with the most similar path, and whether it is related.

    It is if it shares a segment below the base, or if the base is its resource and no mere namespace.
    """
    base = wanted.point.base.rstrip("/")
    routes = [route for route in wanted.analysis.routing.routes if route.service == wanted.point.service]
    likeness = {
        one.call: max(
            (shared_segments(r.path, wanted.path) for r in routes if r.file == one.call.path), default=0
        )
        for one in _controllers(wanted)
        if one.base == wanted.point.base
    }
    closest = max(likeness, key=likeness.__getitem__, default=None)
    if closest is None:
        return None, False
    others = (route for route in routes if route.file != closest.path)
    is_alone = bool(base) and not any(f"{route.path}/".startswith(f"{base}/") for route in others)
    shapes = {templates.shape(route.template).rstrip("/") for route in routes if route.file == closest.path}
    shapes.add(templates.shape(wanted.path).rstrip("/"))
    own = templates.shape(base)
    is_resource = bool(base) and (own.endswith("}") or not shapes.isdisjoint((own, f"{own}/{{}}")))
    return closest, is_alone or is_resource or likeness[closest] > base.count("/")


def _has_path_prefixes(wanted: Wanted) -> bool:
    """A new controller might get one of them."""
    routes = (route for route in wanted.analysis.routing.routes if route.service == wanted.point.service)
    return any(step.role == "mount" and step.detail for route in routes for step in route.steps)


def _handler(stub: Stub, step: str) -> tuple[list[str], list[str]]:
    """Return the method's lines, and the types that they name."""
    path = [quoted(stub.own_path)] if stub.own_path else []
    if stub.method in _SHORTCUT_METHODS:
        names, arguments = [f"{stub.method.capitalize()}Mapping"], path
    else:
        names = ["RequestMapping", "RequestMethod"]
        arguments = [*(f"path = {one}" for one in path), f"method = RequestMethod.{stub.method}"]
    parameters = [
        f"@PathVariable({quoted(one)}) String {one}{'Name' * (one in _KEYWORDS)}"
        for one in templates.parameter_names(stub.path)
        if one.isidentifier() and one not in _WILDCARDS
    ]
    # The last word of the path, with the parameters after it, says most.
    tail = re.search(r"/[^/{]+(?:/\{[^/]*)*$", stub.path)
    name = _unused(stub, (replace(stub, own_path=tail[0]) if tail else stub).camel_name)
    placeholder = f"throw new UnsupportedOperationException({quoted(f'{SENTINEL} {name}')});"
    lines = [
        stub.id_comment("//"),
        f"@{names[0]}({', '.join(arguments)})" if arguments else f"@{names[0]}",
        f"public ResponseEntity<Object> {name}({', '.join(parameters)}) {{",
        *(step + line.lstrip() for line in stub.hole("//", name, placeholder)),
        "}",
    ]
    names += ["PathVariable"] if parameters else []
    return lines, ["org.springframework.http.ResponseEntity", *(f"{_ANNOTATIONS}.{one}" for one in names)]


def _imports(stub: Stub, types: list[str]) -> list[Edit]:
    """Each goes to its sorted place among Spring's imports."""
    text = stub.text
    header = list(_HEADER_LINE.finditer(text.data))
    springs = [one for one in header if b"import org.springframework" in one[0]]
    last = (springs or header)[-1:]
    end = text.line_of(last[0].end()) + 1 if last else 0
    missing: dict[int, list[str]] = {}
    for name in sorted(types):
        if not any(f"import {one};".encode() in text.data for one in (name, f"{name.rpartition('.')[0]}.*")):
            line = f"import {name};"
            later = (text.line_of(one.start()) for one in springs if one[0].strip() > line.encode())
            missing.setdefault(next(later, end), []).append(line)
    return [text.insert_lines(stub.file, at, lines) for at, lines in missing.items()]


def _indent_step(text: Text) -> str:
    match = re.search(rb"^(\t| {2,4})[@\w]", text.data, re.MULTILINE)
    return match[1].decode() if match else "    "


def _unused(stub: Stub, name: str) -> str:
    while re.search(rb"\b%b\b" % name.encode(), stub.text.data):
        name += "New"
    return name
