"""Find the routes that serve a request, without trying every route."""

import re
from collections import defaultdict
from collections.abc import Iterable

from unwind_analysis.client_calls import routes_called
from unwind_analysis.facts import Route
from unwind_analysis.routing import templates
from unwind_analysis.search import Request, routes_serving

# A service, a method and a path's shape. It has no file, so it outlasts a handler's move.
Address = tuple[str, str, str]

_FORMAT = re.compile(r"\.(json|xml|html|csv|js|rss|atom)$")


def address_of(route: Route) -> Address:
    return route.service, route.method, templates.shape(route.template)


class RouteTable:
    def __init__(self, routes: Iterable[Route]) -> None:
        self._by_last_word: defaultdict[str, list[Route]] = defaultdict(list)
        for route in routes:
            words = [one for one in route.path.split("/") if one and "{" not in one]
            # What takes every path says nothing of any one request.
            if words or not templates.has_wildcard(route.template):
                self._by_last_word[words[-1] if words else ""].append(route)

    def serving(self, request: Request, *, may_lack_base: bool = False) -> list[Route]:
        find = routes_called if may_lack_base else routes_serving
        found = find(self._near(request.path), request)
        if not found and (plain := _FORMAT.sub("", request.path)) != request.path:
            # Rails takes a format after any path.
            found = [
                r for r in find(self._near(plain), request._replace(path=plain)) if r.framework == "rails"
            ]
        return [one for one in found if one.method == request.method] or found

    def _near(self, path: str) -> tuple[Route, ...]:
        words = dict.fromkeys(("", *path.split("/")))
        return tuple(route for word in words for route in self._by_last_word.get(word, ()))
