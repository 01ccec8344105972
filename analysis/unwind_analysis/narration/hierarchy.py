"""One level at a time of who calls whom, with routes at the top and entities at the bottom."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.graph import Touched
from unwind_analysis.graph.links import Link
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.text import Span

Member = Route | Definition | Entity


class Call(NamedTuple):
    """`spans` are in the caller, and there are none where a framework makes the call."""

    member: Member
    spans: list[Span]
    how: str = "calls"


def members_at(catalog: Catalog, path: str, offset: int, routes: Sequence[Route]) -> Sequence[Member]:
    """Return what is named at a place, or else the function around it. `routes` are registered there."""
    graph = catalog.graph
    outline = catalog.details.outline(path)
    if named := [one for one in outline if one.is_function and graph.span(one).touches(offset)]:
        return named[-1:]
    for entity in (one for one in catalog.entities if one.at.path == path):
        if (span := catalog.details.span(entity.at, entity.name)) and span.touches(offset):
            return [entity]
    for route in routes:
        site, mention = route.linked.route.handler.definition, route.handler.mention
        is_mentioned = mention and mention.path == path and mention.touches(offset)
        if site and is_mentioned and (handler := graph.defined_at(site)):
            return [handler]
    if routes:
        return routes
    function = graph.function_at(path, offset)
    around = graph.definition(function) if function else next(iter(outline), None)
    links = graph.callees(around) if around else []
    if called := [one.target for one in links if one.target and one.span.touches(offset)]:
        return called[:1]
    return _written_around(catalog, Span(path, offset, offset), around) or (
        [around] if around and function else []
    )


def incoming(catalog: Catalog, member: Definition | Entity, touched: Sequence[Touched]) -> list[Call]:
    """`touched` are the requests that reach it. They know of calls that a framework makes, or a value."""
    if isinstance(member, Entity):
        return _merged(Call(one.route, [], one.how) for one in touched)
    graph = catalog.graph
    calls: list[Call] = []
    for link in graph.callers(member):
        callers: Sequence[Member] = _written_around(catalog, link.span, link.source) or [link.source]
        calls += (Call(one, [link.span]) for one in callers)
    for route in catalog.analysis.routing.routes:
        calls += [Call(route, [])] * (member.at in _chain(route))
    for route, path, _ in touched:
        if path and path[-1].at == member.at:
            # A class that is a view stands for all its routes, of which only some lead here.
            caller = graph.defined_at(path[-2].at) if path[1:] else None
            calls.append(Call(caller if caller and caller.is_function else route, []))
    return _merged(calls)


def outgoing(catalog: Catalog, member: Route | Definition) -> list[Call]:
    graph = catalog.graph
    if isinstance(member, Definition):
        return _merged(_calls(graph.edges_of(member)))
    calls = []
    for site in _chain(member):
        if defined := graph.defined_at(site):
            calls.append(Call(defined, []))
        elif whole := catalog.details.whole(site):
            function = graph.function_at(site.path, whole.start)
            around = function or next(iter(catalog.details.outline(site.path)), None)
            links = graph.edges_of(around) if around else []
            calls += _calls(one for one in links if whole.touches(one.span.start))
    return _merged(calls)


def _calls(links: Iterable[Link]) -> Iterator[Call]:
    for link in links:
        if target := link.entity or (link.target if link.kind == "calls" else None):
            yield Call(target, [link.span], link.kind)


def _chain(route: Route) -> list[ir.Site]:
    linked = route.linked
    return [one.definition for one in (*linked.middleware, linked.route.handler) if one.definition]


def _written_around(catalog: Catalog, span: Span, holder: Definition | None) -> list[Route]:
    """Return the routes whose registration, or whose handler without a name, holds a span of a definition."""
    graph = catalog.graph
    start = graph.whole(holder).start if holder else 0

    def holds(part: Span | None) -> bool:
        return bool(part and part.path == span.path and part.touches(span.start) and start <= part.start)

    def is_in_handler(site: ir.Site | None) -> bool:
        return bool(
            site
            and site.path == span.path
            and not graph.defined_at(site)
            and holds(graph.details.whole(site))
        )

    return [
        route
        for route in catalog.analysis.routing.routes
        if holds(route.registration.own_part) or is_in_handler(route.linked.route.handler.definition)
    ]


def _merged(calls: Iterable[Call]) -> list[Call]:
    merged: dict[object, Call] = {}
    for call in calls:
        key = call.member if isinstance(call.member, Definition) else id(call.member)
        known = merged.get(key, call)
        how = ", ".join(dict.fromkeys([*known.how.split(", "), call.how]))
        merged[key] = Call(call.member, sorted({*known.spans, *call.spans}), how)
    return list(merged.values())
