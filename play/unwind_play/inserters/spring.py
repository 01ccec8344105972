"""A Spring handler: a method at the end of a controller, or of a new one beside the application's class."""

import posixpath
import re

from unwind_analysis.routing import templates
from unwind_analysis.text import Edit, Span, Text
from unwind_play.holes import SENTINEL
from unwind_play.inserters.spots import Wanted
from unwind_play.inserters.stub import Stub, quoted

_ANNOTATIONS = "org.springframework.web.bind.annotation"
_SHORTCUT_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_HEADER_LINE = re.compile(rb"^[ \t]*(?:import(?! +static)|package)\b[^;]*;", re.MULTILINE)
_KEYWORDS = frozenset(
    {"case", "char", "class", "default", "enum", "final", "import", "int", "interface", "long", "native"}
    | {"new", "package", "private", "public", "short", "static", "switch", "this"}
)


def insert(wanted: Wanted) -> list[Edit]:
    controller = _closest_controller(wanted)
    if controller is None and _has_path_prefixes(wanted):
        return []
    stub = wanted.stub((controller or wanted.point.call).path)
    text, step = stub.text, _indent_step(stub.text)
    lines, types = _handler(stub, step)
    if controller is None:
        name = _unused(stub, "".join(map(str.capitalize, stub.words[1:2])) + "Controller")
        lines = ["", "@RestController", f"class {name} {{", *(step + line for line in lines), "}"]
        types.append(f"{_ANNOTATIONS}.RestController")
        return [text.insert_lines(stub.file, len(text.line_starts), lines), *_imports(stub, types)]
    brace, indent = controller.end - 1, text.indent_at(controller.start)
    line = text.line_of(brace)
    block = [indent + step + one for one in lines]
    if text.slice(text.line_start(line), brace).strip():
        edit = Edit(Span(stub.file, brace, brace), text.newline.join(["", *block, indent]))
    else:
        edit = text.insert_lines(stub.file, line, ([""] if text.line(line - 1).strip() else []) + block)
    return [edit, *_imports(stub, types)]


def _closest_controller(wanted: Wanted) -> Span | None:
    """Several controllers can share a base. The one with the most similar path is meant."""
    analysis, point = wanted.analysis, wanted.point
    siblings = [r for r in analysis.routing.routes if (r.service, r.base) == (point.service, point.base)]

    def likeness(controller: Span) -> int:
        paths = (route.path for route in siblings if route.file == controller.path)
        return max((len(posixpath.commonprefix([path, wanted.path])) for path in paths), default=0)

    # An application's own place is its annotation, and a controller's its class.
    controllers = [
        one.call
        for one in analysis.routing.mount_points
        if (one.service, one.base) == (point.service, point.base) and analysis.source(one.call).endswith("}")
    ]
    return max(controllers, key=likeness, default=None)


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
        for one in templates.parameter_names(stub.own_path)
    ]
    first, *rest = stub.words
    name = _unused(stub, first + "".join(map(str.capitalize, rest)))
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
    text = stub.text
    missing = [
        f"import {name};"
        for name in sorted(types)
        if not any(f"import {one};".encode() in text.data for one in (name, f"{name.rpartition('.')[0]}.*"))
    ]
    header = list(_HEADER_LINE.finditer(text.data))
    last = next(
        (one for one in reversed(header) if b"springframework" in one[0]), header[-1] if header else None
    )
    return (
        [text.insert_lines(stub.file, text.line_of(last.end()) + 1 if last else 0, missing)]
        if missing
        else []
    )


def _indent_step(text: Text) -> str:
    match = re.search(rb"^(\t| {2,4})[@\w]", text.data, re.MULTILINE)
    return match[1].decode() if match else "    "


def _unused(stub: Stub, name: str) -> str:
    while re.search(rb"\b%b\b" % name.encode(), stub.text.data):
        name += "New"
    return name
