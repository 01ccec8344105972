"""A handler for one of Go's routers, as a function literal, with the import that its signature needs."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.routing.records import ANY
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.text import Edit, Text
from unwind_play.holes import SENTINEL
from unwind_play.inserters.spots import Wanted, find_spot, insert_at
from unwind_play.inserters.stub import Stub, quoted, with_colons

_HTTP, _GIN, _ECHO = "net/http", "github.com/gin-gonic/gin", "github.com/labstack/echo"
_HTTP_SIGNATURE = "func(w http.ResponseWriter, r *http.Request)"
_IMPORT_GROUP = re.compile(rb"^import \(", re.MULTILINE)
_PACKAGE_CLAUSE = re.compile(rb"^package ", re.MULTILINE)
_GO_VERSION = re.compile(rb"^go[ \t]+(\d+)\.(\d+)", re.MULTILINE)
_FIRST_WITH_PATTERNS = (1, 22)


class _Call(NamedTuple):
    """What stands before a handler's body and after it, and the package that it names."""

    opening: str
    package: str
    closing: str = "})"


def insert(wanted: Wanted) -> list[Edit]:
    spot = find_spot(wanted)
    if spot is None:
        return []
    path, start, _ = spot.statement
    # Where one router is mounted in another, the route beside the spot may be the other's.
    beside = (
        route.framework
        for route in wanted.analysis.routing.routes
        if route.registration.call.path == path and route.registration.call.start == start
    )
    stub = wanted.stub(path, spot.receiver)
    call = _WRITERS[next(beside, wanted.point.framework)](stub, wanted.analysis)
    if call is None:
        return []
    name = stub.camel_name
    lines = [
        stub.id_comment("//"),
        f"{stub.receiver}.{call.opening} {{",
        *stub.hole("//", name, f"panic({quoted(f'{SENTINEL} {name}')})"),
        call.closing,
    ]
    return [insert_at(stub.text, spot, lines), *_import(stub.file, stub.text, call.package)]


def _net_http(stub: Stub, analysis: Analysis) -> _Call | None:
    path = stub.own_path or "/"
    if _has_patterns(stub.file, analysis):
        path = f"{stub.method} {path}{'{$}' if path.endswith('/') else ''}"
    elif "{" in path:
        return None
    return _Call(f"HandleFunc({quoted(path)}, {_HTTP_SIGNATURE}", _HTTP)


def _has_patterns(file: str, analysis: Analysis) -> bool:
    """Say whether the mux reads methods and wildcards, which depends on the version that `go.mod` names."""
    manifests = (analysis.root / folder / "go.mod" for folder in PurePosixPath(file).parents)
    manifest = next((one for one in manifests if one.is_file() and is_inside(one, analysis.root)), None)
    if manifest is None:
        return any(one.framework == "net/http" and one.method != ANY for one in analysis.routing.routes)
    version = _GO_VERSION.search(manifest.read_bytes())
    return version is not None and (int(version[1]), int(version[2])) >= _FIRST_WITH_PATTERNS


def _chi(stub: Stub, analysis: Analysis) -> _Call:
    return _Call(f"{stub.method.capitalize()}({quoted(stub.own_path or '/')}, {_HTTP_SIGNATURE}", _HTTP)


def _gorilla(stub: Stub, analysis: Analysis) -> _Call:
    closing = f"}}).Methods(http.Method{stub.method.capitalize()})"
    return _Call(f"HandleFunc({quoted(stub.own_path)}, {_HTTP_SIGNATURE}", _HTTP, closing)


def _gin(stub: Stub, analysis: Analysis) -> _Call:
    return _Call(f"{stub.method}({_colon_pattern(stub)}, func(c *gin.Context)", _GIN)


def _echo(stub: Stub, analysis: Analysis) -> _Call:
    texts = (stub.text, *(text for path, text in analysis.texts.items() if path.endswith(".go")))
    versions = (re.search(rb'"%b(/v\d+)?"' % _ECHO.encode(), text.data) for text in texts)
    version = next(((found[1] or b"").decode() for found in versions if found), "/v4")
    context = "echo.Context" if version in ("", "/v4") else "*echo.Context"
    return _Call(f"{stub.method}({_colon_pattern(stub)}, func(c {context}) error", _ECHO + version)


def _colon_pattern(stub: Stub) -> str:
    return quoted(with_colons(stub.own_path.replace(":", "\\:")))


def _import(file: str, text: Text, package: str) -> list[Edit]:
    if re.search(rb'^(import)?\s*"%b"' % re.escape(package).encode(), text.data, re.MULTILINE):
        return []
    if group := _IMPORT_GROUP.search(text.data):
        return [text.insert_lines(file, text.line_of(group.start()) + 1, [f'\t"{package}"'])]
    clause = _PACKAGE_CLAUSE.search(text.data)
    return (
        [text.insert_lines(file, text.line_of(clause.start()) + 1, ["", f'import "{package}"'])]
        if clause
        else []
    )


_WRITERS = {"net/http": _net_http, "chi": _chi, "gorilla/mux": _gorilla, "gin": _gin, "echo": _echo}
