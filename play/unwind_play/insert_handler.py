"""Find where a documented endpoint belongs in the code, and insert a handler there.

It goes into the router with the longest matching path, after that router's last route, so that it gets the
same middleware. If an existing route such as `/:id` would catch its requests, it goes before that one.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.compare import Missing
from unwind_analysis.drift.documents import METHODS
from unwind_analysis.facts import MountPoint, Registration, Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit, Span, Text
from unwind_play import handler_stubs
from unwind_play.handler_stubs import Stub, with_plain_names

_ROUTER_CALLS = (
    *METHODS,
    "all",
    "route",
    "use",
    "api_route",
    "add_api_route",
    "add_route",
    "include_router",
    "mount",
)
_CALL_ON_ROUTER = re.compile(rf"@?([\w$#.]+?)\s*\.(?:{'|'.join(_ROUTER_CALLS)})\s*[<(]")
_ASSIGNED_ROUTER = re.compile(
    r"(?:export )?(?:const |let |var )?([\w$#.]+)\s*(?::[^=]+)?=\s*[\w$.]+(?:\(.*?\)\.\w+)?\("
)


class _Spot(NamedTuple):
    """A statement beside which a route can be added: on `receiver`, or in the list that holds `listed`."""

    statement: Span
    receiver: str
    is_before: bool = False
    listed: Span | None = None


def insert_handler(analysis: Analysis, missing: Missing) -> list[Edit]:
    """Return the edits, all in one file, or none if no router is written in a way that allows them."""
    method, path = missing.operation.method, missing.path
    if method.lower() not in METHODS or not path.isprintable():
        return []
    points = [
        point
        for point in analysis.routing.mount_points
        if point.service == missing.pairing.service.name and _holds(point.base, path)
    ]
    for point in sorted(points, key=lambda point: -len(point.base.rstrip("/"))):
        if spot := next(_spots(analysis, point, method, path), None):
            own_path = "/".join(["", *path.split("/")[len(point.base.rstrip("/").split("/")) :]])
            file = spot.statement.path
            return _edits(
                point.framework,
                Stub(
                    method,
                    point.base.rstrip("/"),
                    with_plain_names(own_path),
                    spot.receiver,
                    file,
                    analysis.texts[file],
                ),
                spot,
            )
    return []


def _holds(base: str, path: str) -> bool:
    prefix = templates.shape(base).rstrip("/")
    return f"{templates.shape(path)}/".startswith(f"{prefix}/")


def _spots(analysis: Analysis, point: MountPoint, method: str, path: str) -> Iterator[_Spot]:
    siblings = [r for r in analysis.routing.routes if (r.service, r.base) == (point.service, point.base)]
    # Several routers can share a base. The one with the most similar path is meant.
    likeness = {route: _shared_segments(route.template, path) for route in siblings}
    catching = [r for r in siblings if r.method in (method, ANY) and templates.matches(r.template, path)]
    for route in sorted(catching, key=lambda route: route.registration.call):
        yield from _beside(analysis, route.registration, is_before=True)
    for route in sorted(
        siblings, key=lambda r: (-len(r.conditions), likeness[r], r.registration.name), reverse=True
    ):
        if not _is_in_loop(route, siblings):
            yield from _beside(analysis, route.registration, is_before=False)
    if point.last_mount:
        yield from _beside(analysis, point.last_mount, is_before=False)
    statement = _statement(analysis, point.call)
    if assigned := _ASSIGNED_ROUTER.match(analysis.source(statement)):
        yield _Spot(statement, assigned[1])


def _shared_segments(first: str, second: str) -> int:
    return posixpath.commonprefix([f"{templates.shape(path)}/" for path in (first, second)]).count("/")


def _is_in_loop(route: Route, siblings: list[Route]) -> bool:
    return (
        route.resolution != "static"
        and sum(one.registration.call == route.registration.call for one in siblings) > 1
    )


def _beside(analysis: Analysis, registration: Registration, *, is_before: bool) -> Iterator[_Spot]:
    call = registration.call
    statement = _statement(analysis, call)
    if analysis.source(registration.name) == "Route":
        yield _Spot(statement, "", is_before=True, listed=call)
    elif on_router := _CALL_ON_ROUTER.match(analysis.source(statement)):
        yield _Spot(statement, on_router[1], is_before)


def _statement(analysis: Analysis, inner: Span) -> Span:
    unit = parse_unit(inner.path, analysis.texts[inner.path])
    return unit.statement_at(inner.start, inner.end) if unit else inner


def _edits(framework: str, stub: Stub, spot: _Spot) -> list[Edit]:
    if framework == "express":
        return [_insert(stub.text, spot, handler_stubs.express_handler(stub))]
    if framework != "starlette" and not spot.listed:
        return [_insert(stub.text, spot, handler_stubs.fastapi_handler(stub))]
    lines, arguments = handler_stubs.starlette_handler(stub), handler_stubs.starlette_arguments(stub)
    if spot.listed is None:
        return [_insert(stub.text, spot, [*lines, "", f"{stub.receiver}.add_route({arguments})"])]
    text, start = stub.text, spot.listed.start
    indent = text.indent_at(start)
    is_on_own_line = text.line_start(text.line_of(start)) + len(indent) == start
    entry = f"Route({arguments})," + (text.newline + indent if is_on_own_line else " ")
    return [_insert(text, spot, lines), Edit(spot.listed._replace(end=start), entry)]


def _insert(text: Text, spot: _Spot, lines: list[str]) -> Edit:
    path, indent = spot.statement.path, text.indent_at(spot.statement.start)
    block = [indent + line if line else "" for line in lines]
    gap = [""] * (2 if path.endswith(".py") and not indent else 1)
    if not spot.is_before:
        return text.insert_lines(path, text.line_of(spot.statement.end - 1) + 1, gap + block)
    line = text.line_of(spot.statement.start)
    # The comments above a statement belong to it.
    while line and text.line(line - 1).lstrip().startswith(("//", "#", "/*", "*")):
        line -= 1
    return text.insert_lines(path, line, block + gap)
