"""Match the operations of each document with routes, and find the endpoints that only one side has."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis.drift.documents import METHODS, Document, Operation
from unwind_analysis.drift.pairing import Key, Pairing, Served, owners_of_broken, pair, serving
from unwind_analysis.facts import Route, Routing
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.routing.templates import shape
from unwind_analysis.text import Span

# Frameworks and CORS middleware answer these without a route.
_IMPLICIT_METHODS = ("HEAD", "OPTIONS")
_UPDATES = ("PATCH", "PUT")
# A document lists neither the routes that serve it nor a web page's files.
_ASSET = re.compile(r"/([\w.-]+\.(html|ico|css|js|png|svg|webmanifest)|manifest\.json|robots\.txt)$")
_DOCUMENTATION = re.compile(r"/((openapi|swagger)(\.json|\.ya?ml|-ui)?|api-docs|redoc)(/\{\*\w*\})?/?$")


class Match(NamedTuple):
    route: Route
    operation: Operation


class Undocumented(NamedTuple):
    route: Route
    pairing: Pairing


class Missing(NamedTuple):
    operation: Operation
    pairing: Pairing

    @property
    def path(self) -> str:
        return self.pairing.full_path(self.operation.path)


@dataclass(frozen=True)
class Drift:
    documents: tuple[Document, ...] = ()
    pairings: tuple[Pairing, ...] = ()
    matches: tuple[Match, ...] = ()
    undocumented: tuple[Undocumented, ...] = ()
    missing: tuple[Missing, ...] = ()


def compare(routing: Routing, documents: list[Document]) -> Drift:
    served: defaultdict[str, Served] = defaultdict(dict)
    for route in routing.routes if documents else ():
        served[route.service].setdefault((route.method, shape(route.template)), []).append(route)
    services = routing.services
    owners = {one: owners_of_broken(one, services, served) for one in documents if one.fault}
    # What is wrong with a third party's document is not the user's to mend.
    documents = [one for one in documents if owners.get(one, True) or (one.has_usual_name and not services)]
    documents = [one for one in documents if not any(one.is_part_of(other) for other in documents)]
    pairings = [p for d in documents if not d.fault and (p := pair(d, services, served))]
    matches: list[Match] = []
    missing: list[Missing] = []
    documented = {
        (one.method, shape(p.full_path(one.path))) for p in pairings for one in p.document.operations
    }
    for pairing in pairings:
        known = len(matches)
        for operation in pairing.document.operations:
            path = pairing.full_path(operation.path)
            paths = [*(base + operation.path for base in operation.bases), path]
            own = (serving(served[pairing.service.name], operation.method, one) for one in paths)
            routes = next(filter(None, own), None) or [
                r for other in served.values() for r in serving(other, operation.method, path)
            ]
            routes = routes or _serving_loosely(routing, pairing, operation.method, path, documented)
            matches += [Match(route, operation) for route in routes]
            pairing.app_bases.update(route.app_base for route in routes)
            # An operation with servers of its own may be another host's.
            if not (
                routes
                or operation.bases
                or operation.is_ignored
                or may_be_served(routing, pairing.service.name, operation.method, path)
            ):
                missing.append(Missing(operation, pairing))
        pairing.app_bases = pairing.app_bases or {""}
        pairing.narrow_if_sample(routing.routes, [route for route, _ in matches[known:]])
    # A broken document may be the one that lists a route.
    doubtful = {name for names in owners.values() for name in names}
    undocumented = _undocumented(routing, [p for p in pairings if p.service.name not in doubtful], matches)
    return Drift(tuple(documents), tuple(pairings), tuple(matches), tuple(undocumented), tuple(missing))


def _serving_loosely(
    routing: Routing, pairing: Pairing, method: str, path: str, documented: set[Key]
) -> list[Route]:
    """Find `/reports/{kind}` for `/reports/daily`, and in Express, which ignores case, `/Users` for `/users`.

    A route with an operation of its own stands for no other: beside `/users/{id}`, `/users/me` is missing.
    """

    def fits(route: Route) -> bool:
        spell = str.lower if route.framework == "express" else str
        # `/{slug}` would fit anything.
        is_specific = not templates.has_wildcard(route.template) and shape(route.template).strip("/{}") != ""
        return is_specific and templates.matches(spell(route.template), spell(path))

    own = (r for r in routing.routes if (r.service, r.method) == (pairing.service.name, method))
    free = [route for route in own if (method, shape(route.template)) not in documented]
    return list(filter(fits, free)) or _spelled_out(free, path)


def _spelled_out(routes: list[Route], path: str) -> list[Route]:
    """Find `/reports/daily` and `/reports/weekly` for `/reports/{kind}`, where one loop registers both."""
    families: defaultdict[Span, list[Route]] = defaultdict(list)
    for route in routes if "{" in path else ():
        if templates.matches(path, route.template):
            families[route.registration.call].append(route)
    return [
        route for family in families.values() if len({r.template for r in family}) > 1 for route in family
    ]


def may_be_served(routing: Routing, service: str, method: str, path: str) -> bool:
    """Unknown is not absent: say whether something that was not resolved could serve the path."""
    if method == "OPTIONS":
        return True
    own = next(one for one in routing.services if one.name == service)
    for opaque in routing.opaque:
        file = opaque.span.path
        around = [one for one in routing.services if one.root == "." or file.startswith(f"{one.root}/")]
        is_near = own in around or (not around and opaque.host in own.frameworks)
        if is_near and (opaque.protocol == "http" or opaque.protocol in path.lower()):
            return True
    for surface in routing.surfaces:
        if surface.service in (None, service) and any(
            verb in (ANY, method) and templates.matches(template, path) for verb, template in surface.covers
        ):
            return True
    routes = [route for route in routing.routes if route.service == service]
    if any(r.method == method and _is_relay(r) and templates.matches(r.template, path) for r in routes):
        return True
    # Middleware or a catch-all on a path with no route below it must be what serves that path.
    prefixes = [prefix for owner, prefix in routing.used_paths if owner == service]
    prefixes += [route.template for route in routes if templates.has_wildcard(route.template)]
    plain = [route.template for route in routes if not templates.has_wildcard(route.template)]
    return any(
        templates.is_under(path, prefix) and not any(templates.is_under(other, prefix) for other in plain)
        for prefix in prefixes
        if prefix.strip("/")
    )


def _is_relay(route: Route) -> bool:
    """A catch-all below a parameter passes requests on. One higher up tends to answer 404."""
    prefix, wildcard, _ = route.template.partition("{*")
    return bool(wildcard) and "{" in prefix


def _undocumented(routing: Routing, pairings: list[Pairing], matches: list[Match]) -> list[Undocumented]:
    # The forms of a path with optional parts count as one: any of them documents all.
    documented = {(route.registration, route.method, route.base) for route, _ in matches}
    # Rails serves one `update` by both verbs, and a document picks one.
    documented |= {
        (route.registration, verb, route.base)
        for route, _ in matches
        if route.framework == "rails" and route.method in _UPDATES
        for verb in _UPDATES
    }
    unread = {
        shape(pairing.full_path(path))
        for pairing in pairings
        for path, item in pairing.document.items.items()
        if item.node is None
    }
    found, services = [], {pairing.service.name for pairing in pairings}
    for route in (one for one in routing.routes if one.service in services) if services else ():
        if (route.registration, route.method, route.base) in documented or not is_worth_documenting(route):
            continue
        covering = [p for p in pairings if p.service.name == route.service and p.covers(route)]
        if covering and shape(route.template) not in unread:
            found.append(Undocumented(route, max(covering, key=lambda p: _closeness(p, route))))
    return found


def is_worth_documenting(route: Route) -> bool:
    """Leave out what is hidden on purpose, what OpenAPI cannot say, and catch-alls."""
    is_catch_all = route.template.removeprefix(route.app_base).lstrip("/").startswith("{*") or (
        "{*wildcard}" in route.template
    )
    is_expressible = route.method.lower() in METHODS and route.method not in _IMPLICIT_METHODS
    is_asset = route.method == "GET" and "{" not in route.template and _ASSET.search(route.template)
    is_beside_the_api = is_catch_all or is_asset or _DOCUMENTATION.search(route.template)
    return is_expressible and not route.is_hidden and not is_beside_the_api


def _closeness(pairing: Pairing, route: Route) -> int:
    paths = map(pairing.full_path, pairing.document.items)
    return max((len(posixpath.commonprefix([path, route.path])) for path in paths), default=0)
