"""Find routes from what a user types: a path, a method and path, a pasted URL or a handler's name."""

import re
from typing import NamedTuple

from unwind_analysis.facts import Route
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY

_REQUEST = re.compile(r"(?:([A-Za-z-]+)\s+)?(?:\w+://[^/\s]*|[\w.-]+:\d+)?(/[^\s?#]*)?([?#]\S*)?")
_COLON_PARAMETER = re.compile(r"(?<=/):(\w+)")


class Request(NamedTuple):
    method: str | None
    path: str

    def accepts(self, method: str) -> bool:
        return self.method is None or method in (self.method, ANY)


def parse_request(query: str) -> Request | None:
    """Read `POST /orders`, `/orders/:id` or `https://host/orders/7?x=1`."""
    match = _REQUEST.fullmatch(query.strip())
    if match is None or not (match[2] or "://" in query):
        return None
    return Request(match[1] and match[1].upper(), _COLON_PARAMETER.sub(r"{\1}", match[2] or "/"))


def routes_serving(routes: tuple[Route, ...], request: Request) -> list[Route]:
    """Return the routes with this very path or, failing that, the most specific that would match it."""
    matching = [
        r for r in routes if request.accepts(r.method) and templates.matches(r.template, request.path)
    ]
    exact = [route for route in matching if templates.shape(route.template) == templates.shape(request.path)]
    least = min(map(_vagueness, matching), default=None)
    return exact or [route for route in matching if _vagueness(route) == least]


def search_routes(routes: tuple[Route, ...], query: str) -> list[Route]:
    """Return the routes that serve the query as a request, then those with its words in their names."""
    request = parse_request(query)
    serving = routes_serving(routes, request) if request else []
    words = query.lower().split()
    containing = [
        r for r in routes if all(word in f"{r.title} {r.handler.name or ''}".lower() for word in words)
    ]
    if containing:
        serving = [route for route in serving if not templates.has_wildcard(route.template)]
    return list(dict.fromkeys(serving + containing))


def _vagueness(route: Route) -> tuple[bool, int]:
    return templates.has_wildcard(route.template), -len(templates.shape(route.template).replace("{}", ""))
