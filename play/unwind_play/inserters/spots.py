"""Find where a handler goes among a router's statements.

That is after the router's last route, so that it gets the same middleware. If an existing route such as
`/:id` would catch its requests, it goes before that one.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.documents import METHODS
from unwind_analysis.facts import MountPoint, Registration, Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit, Span, Text
from unwind_play.inserters.stub import Stub, with_plain_names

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
    "any",
    "handle",
    "handlefunc",
    "with",
    "del",
    "openapi",
    "withTypeProvider",
)
_CALL_ON_ROUTER = re.compile(rf"@?([\w$#.]+?)\s*\.(?i:{'|'.join(_ROUTER_CALLS)})\s*[<(]")
_ASSIGNED_ROUTER = re.compile(
    r"(?:export )?(?:const |let |var )?([\w$#.]+)\s*(?::[^=]*)?=\s*(?:new )?[\w$.]+(?:\(.*?\)\.\w+)?[<(]"
)


class Spot(NamedTuple):
    """A statement beside which a route can be added: on `receiver`, or in the list that holds `listed`."""

    statement: Span
    receiver: str
    is_before: bool = False
    listed: Span | None = None


class Wanted(NamedTuple):
    """An endpoint to add, and the router that is to serve it."""

    analysis: Analysis
    point: MountPoint
    method: str
    path: str

    @property
    def own_path(self) -> str:
        depth = len(self.point.base.rstrip("/").split("/"))
        return with_plain_names("/".join(["", *self.path.split("/")[depth:]]))

    def stub(self, file: str, receiver: str = "") -> Stub:
        base = self.point.base.rstrip("/")
        return Stub(self.method, base, self.own_path, receiver, file, self.analysis.texts[file])


def find_spot(wanted: Wanted) -> Spot | None:
    return next(_spots(*wanted), None)


def insert_beside_routes(wanted: Wanted, write: Callable[[Stub], list[str]]) -> list[Edit]:
    """Serve the frameworks in which a route is one statement on a router."""
    spot = find_spot(wanted)
    if spot is None:
        return []
    stub = wanted.stub(spot.statement.path, spot.receiver)
    return [insert_at(stub.text, spot, write(stub))]


def insert_at(text: Text, spot: Spot, lines: list[str]) -> Edit:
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


def insert_before_item(text: Text, path: str, start: int, item: str) -> Edit:
    """Add an item to a list, on a line of its own if the one at `start` has one."""
    indent = text.indent_at(start)
    is_on_own_line = text.line_start(text.line_of(start)) + len(indent) == start
    return Edit(Span(path, start, start), f"{item}," + (text.newline + indent if is_on_own_line else " "))


def _spots(analysis: Analysis, point: MountPoint, method: str, path: str) -> Iterator[Spot]:
    siblings = [r for r in analysis.routing.routes if (r.service, r.base) == (point.service, point.base)]
    # Several routers can share a base. The one with the most similar path is meant.
    likeness = {route: shared_segments(route.template, path) for route in siblings}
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
    statement = statement_around(analysis, point.call)
    if assigned := _ASSIGNED_ROUTER.match(analysis.source(statement)):
        yield Spot(statement, assigned[1])


def shared_segments(first: str, second: str) -> int:
    return posixpath.commonprefix([f"{templates.shape(path)}/" for path in (first, second)]).count("/") - 1


def _is_in_loop(route: Route, siblings: list[Route]) -> bool:
    return (
        route.resolution != "static"
        and sum(one.registration.call == route.registration.call for one in siblings) > 1
    )


def _beside(analysis: Analysis, registration: Registration, *, is_before: bool) -> Iterator[Spot]:
    call = registration.call
    statement = statement_around(analysis, call)
    if analysis.source(registration.name) == "Route" and call.path.endswith(".py"):
        yield Spot(statement, "", is_before=True, listed=call)
    elif on_router := _CALL_ON_ROUTER.match(analysis.source(statement)):
        yield Spot(statement, on_router[1], is_before)


def statement_around(analysis: Analysis, inner: Span) -> Span:
    unit = parse_unit(inner.path, analysis.texts[inner.path])
    return unit.statement_at(inner.start, inner.end) if unit else inner
