"""Sort a service's endpoints into tools and those that are withheld."""

from typing import Any

from unwind_analysis.agent_tools.definitions import definition
from unwind_analysis.agent_tools.doubts import Doubt, doubts_of
from unwind_analysis.agent_tools.names import tool_names
from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_endpoints, endpoint_routes
from unwind_analysis.facts import Route
from unwind_analysis.limits import FLOW_DEPTH

_CHANGES = ("write", "job", "event")
_SAFE_VERBS = ("GET", "HEAD", "OPTIONS")


def export_tools(catalog: Catalog, service: str | None) -> dict[str, list[dict[str, Any]]]:
    every = endpoint_routes(catalog.analysis)
    routes = {key: own for key, own in every.items() if service in (None, own[0].service)}
    endpoints, storer = compile_endpoints(catalog, routes)
    schemas, names = storer.named_schemas(), tool_names(endpoints)
    winners = {id(one.route): one.winner for one in catalog.analysis.routing.conflicts}
    tools, withheld = [], []
    for endpoint in endpoints:
        route, doubts = routes[endpoint.id][0], list(doubts_of(endpoint, schemas))
        if winner := winners.get(id(route)):
            place = catalog.analysis.where(winner.registration.focus)
            doubts.append(Doubt("unreachable", f"{winner.title} at {place} takes its requests"))
        if doubts:
            reasons = [one.to_data() for one in doubts]
            withheld.append(
                endpoint.model_dump(include={"id", "service", "method", "path"}) | {"reasons": reasons}
            )
        else:
            is_read_only = endpoint.method == "GET" and not _changes_something(catalog, route)
            tools.append(definition(endpoint, names[endpoint.id], schemas, is_read_only=is_read_only))
    return {"tools": tools, "withheld": withheld}


def _changes_something(catalog: Catalog, route: Route) -> bool:
    """Clients run a read-only tool without asking, so the verb alone is not enough."""
    return any(
        step.kind in _CHANGES or (step.kind == "http" and (step.action or "").upper() not in _SAFE_VERBS)
        for step in catalog.details.trace(route, FLOW_DEPTH).walk()
    )
