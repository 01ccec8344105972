"""Find the route or the function that a name stands for."""

from difflib import get_close_matches

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.runs import with_runs
from unwind_analysis.facts import Route
from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.placing import id_of_function
from unwind_analysis.search import Request, parse_request, routes_serving, search_routes
from unwind_analysis.shapes.steps import Function
from unwind_model.flows import Flow

_MOST_SUGGESTED = 3
_MOST_LISTED = 12


class ChoiceError(ValueError):
    """The name fits nothing, or several things. The message says what to try."""


def flow_of(catalog: Catalog, start: Route | Function, depth: int = FLOW_DEPTH) -> Flow:
    """Its steps have the marks of any traced runs."""
    if isinstance(start, Route):
        return with_runs(catalog, catalog.flow(start, depth), catalog.details.trace(start, depth))
    return with_runs(
        catalog, catalog.function_flow(start, depth), catalog.details.trace_function(start, depth)
    )


def choose_start(catalog: Catalog, name: str, service: str | None = None) -> Route | Function:
    """`name` is a route, a path or a URL, or else a function as `Graph.find` takes one."""
    if request := parse_request(name):
        return _route(catalog, request, service)
    found = catalog.graph.find(name)
    roots = [one.root for one in catalog.analysis.routing.services if one.name == service and one.root != "."]
    found = [one for one in found if not roots or one.at.path.startswith(f"{roots[0]}/")]
    # Overloads share their id, so nothing could tell them apart.
    choices = {id_of_function(one).partition(":")[2]: one for one in reversed(found)}
    if len(choices) == 1:
        return next(iter(choices.values()))
    if choices:
        raise ChoiceError(f"{name!r} names {len(choices)} functions. Give one of: {_some(sorted(choices))}")
    similar = get_close_matches(name, {one.name for one in catalog.graph.functions}, _MOST_SUGGESTED)
    similar += [one.title for one in search_routes(catalog.analysis.routing.routes, name)][:_MOST_SUGGESTED]
    advice = (
        f"Similar: {_some(similar)}" if similar else 'Write a route as "POST /orders", as a path or as a URL.'
    )
    raise ChoiceError(f"{name!r} is neither a route nor a function. {advice}")


def _route(catalog: Catalog, request: Request, service: str | None) -> Route:
    routes = tuple(one for one in catalog.analysis.routing.routes if service in (None, one.service))
    title, serving = " ".join(filter(None, request)), routes_serving(routes, request)
    serving = [one for one in serving if one.method == request.method] or serving
    if not serving:
        similar = [one.title for one in routes_serving(routes, request._replace(method=None))]
        similar += get_close_matches(title, {one.title for one in routes}, _MOST_SUGGESTED)
        advice = f"Similar: {_some(similar)}" if similar else "`unwind scan` lists those that are."
        raise ChoiceError(f"{title} is not a known endpoint. {advice}")
    if len(services := sorted({one.service for one in serving})) > 1:
        raise ChoiceError(f"{title} is served by {len(services)} services. Name one of: {_some(services)}")
    if len(titles := sorted({one.title for one in serving})) > 1:
        raise ChoiceError(f"{title} fits {len(titles)} routes. Give one of: {_some(titles)}")
    unreached = {id(one.route) for one in catalog.analysis.routing.conflicts}
    return min(serving, key=lambda one: id(one) in unreached)


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:_MOST_LISTED]) + (
        f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
    )
