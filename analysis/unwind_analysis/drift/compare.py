"""Pair each document with its service, and find the endpoints that only one side has.

A document speaks only for the part of a service that it covers: its base path, the `/api/v2` that all its
paths share, and the sub-applications that it lists anything of. One that shares too little with any service
describes something else, and is left alone.
"""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis.drift.documents import METHODS, Document, Operation
from unwind_analysis.facts import Route, Routing, Service
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.routing.templates import shape

# A document belongs to a service if this share of its operations is in the code, or of the code's in it.
_SHARE_OF_DOCUMENT = 0.25
_SHARE_OF_SERVICE = 0.5
_LARGE_SERVICE = 50
_SHARE_OF_SAMPLE = 0.1
_USUAL_FOLDERS = re.compile(r"(^|/)(src|docs?|api|openapi|swagger|public|static|config)(?=/|$)")
_API_PREFIX = re.compile(r"(/(api|rest|v\d[\w.]*)(?=/))+")
# Frameworks and CORS middleware answer these without a route.
_IMPLICIT_METHODS = ("HEAD", "OPTIONS")

Key = tuple[str, str]


@dataclass(eq=False)
class Pairing:
    document: Document
    service: Service
    base: str
    scope: str = ""
    app_bases: set[str] = field(default_factory=set)
    # Set if the document is a mere sample of a large service. It then covers only the routers it touches.
    routers: set[tuple[str, str]] | None = None

    def full_path(self, path: str) -> str:
        return self.base + path

    def covers(self, route: Route) -> bool:
        is_in_scope = route.app_base in self.app_bases and templates.is_under(route.path, self.scope)
        return is_in_scope and (self.routers is None or (route.file, route.base) in self.routers)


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
    served: defaultdict[str, dict[Key, list[Route]]] = defaultdict(dict)
    for route in routing.routes if documents else ():
        served[route.service].setdefault((route.method, shape(route.template)), []).append(route)
    pairings = [p for d in documents if not d.fault and (p := _pair(d, routing.services, served))]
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
            own = (_serving(served[pairing.service.name], operation.method, one) for one in paths)
            routes = next(filter(None, own), None) or [
                r for other in served.values() for r in _serving(other, operation.method, path)
            ]
            routes = routes or _serving_loosely(routing, pairing, operation.method, path, documented)
            matches += [Match(route, operation) for route in routes]
            pairing.app_bases.update(route.app_base for route in routes)
            # An operation with servers of its own may be another host's.
            if not (
                routes or operation.bases or _may_be_served(routing, pairing.service.name, operation, path)
            ):
                missing.append(Missing(operation, pairing))
        pairing.app_bases = pairing.app_bases or {""}
        _narrow_if_sample(pairing, routing, [route for route, _ in matches[known:]])
    # A broken document may be the one that lists a route.
    undocumented = [] if any(d.fault for d in documents) else _undocumented(routing, pairings, matches)
    return Drift(tuple(documents), tuple(pairings), tuple(matches), tuple(undocumented), tuple(missing))


def _pair(
    document: Document, services: tuple[Service, ...], served: dict[str, dict[Key, list[Route]]]
) -> Pairing | None:
    scored = [
        (_overlap(document, served[service.name], base), _is_at_home(document, service), service, base)
        for service in sorted(services, key=lambda service: -len(served[service.name]))
        for base in _possible_bases(document, served[service.name])
    ]
    if not scored or (document.paths and document.paths.node is None):
        return None
    overlap, is_at_home, service, base = max(scored, key=lambda score: score[:2])
    is_alike = overlap > 0 and (
        overlap >= _SHARE_OF_DOCUMENT * len(document.operations)
        or overlap >= max(2, _SHARE_OF_SERVICE * len(served[service.name]))
    )
    if not (is_alike or is_at_home or document.is_named):
        return None
    shared = posixpath.commonprefix([f"{path}/" for path in document.items])
    api_prefix = _API_PREFIX.match(shared)
    return Pairing(document, service, base, scope=base + (api_prefix.group() if api_prefix else ""))


def _narrow_if_sample(pairing: Pairing, routing: Routing, matched: list[Route]) -> None:
    covered = sum(route.service == pairing.service.name and pairing.covers(route) for route in routing.routes)
    if matched and covered > _LARGE_SERVICE and len(matched) < _SHARE_OF_SAMPLE * covered:
        pairing.routers = {(route.file, route.base) for route in matched}


def _possible_bases(document: Document, served: dict[Key, list[Route]]) -> list[str]:
    """A declared base may be a proxy's, which the code never sees. An undeclared one may be a mount."""
    if document.bases:
        return [*document.bases, ""]
    routes = [routes[0] for routes in served.values()]
    prefixes = {match.group() for route in routes if (match := _API_PREFIX.match(route.template))}
    # A prefix that comes from a setting is the deployment's, and documents tend to leave it out.
    prefixes |= {"/".join(r.base.split("/")[:end]) for r in routes if r.assumptions for end in (2, 3)}
    return ["", *sorted((prefixes | {route.app_base.rstrip("/") for route in routes}) - {""})]


def _overlap(document: Document, served: dict[Key, list[Route]], base: str) -> int:
    return sum(bool(_serving(served, one.method, base + one.path)) for one in document.operations)


def _is_at_home(document: Document, service: Service) -> bool:
    """Say whether the document has the name and the place that a service's own usually has."""
    below = posixpath.relpath(posixpath.dirname(f"/{document.path}"), f"/{service.root}")
    return document.has_usual_name and _USUAL_FOLDERS.sub("", below) in ("", ".")


def _serving(served: dict[Key, list[Route]], method: str, path: str) -> list[Route]:
    found = served.get((method, shape(path))) or served.get((ANY, shape(path)))
    return found or (served.get(("GET", shape(path)), []) if method == "HEAD" else [])


def _serving_loosely(
    routing: Routing, pairing: Pairing, method: str, path: str, documented: set[Key]
) -> list[Route]:
    """Find `/reports/{kind}` for `/reports/daily`, and in Express, which ignores case, `/Users` for `/users`.

    A route with an operation of its own stands for no other: beside `/users/{id}`, `/users/me` is missing.
    """

    def fits(route: Route) -> bool:
        spell = str.lower if route.framework == "express" else str
        is_free = (route.method, shape(route.template)) not in documented
        # `/{slug}` would fit anything.
        is_specific = not templates.has_wildcard(route.template) and shape(route.template).strip("/{}") != ""
        return is_free and is_specific and templates.matches(spell(route.template), spell(path))

    return [r for r in routing.routes if (r.service, r.method) == (pairing.service.name, method) and fits(r)]


def _may_be_served(routing: Routing, service: str, operation: Operation, path: str) -> bool:
    """Unknown is not absent: say whether something that was not resolved could serve the operation."""
    if operation.is_ignored or operation.method == "OPTIONS":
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
            method in (ANY, operation.method) and templates.matches(template, path)
            for method, template in surface.covers
        ):
            return True
    # Middleware or a catch-all on a path with no route below it must be what serves that path.
    routes = [route for route in routing.routes if route.service == service]
    prefixes = [prefix for owner, prefix in routing.used_paths if owner == service]
    prefixes += [route.template for route in routes if templates.has_wildcard(route.template)]
    plain = [route.template for route in routes if not templates.has_wildcard(route.template)]
    return any(
        templates.is_under(path, prefix) and not any(templates.is_under(other, prefix) for other in plain)
        for prefix in prefixes
        if prefix.strip("/")
    )


def _undocumented(routing: Routing, pairings: list[Pairing], matches: list[Match]) -> list[Undocumented]:
    # The forms of a path with optional parts count as one: any of them documents all.
    documented = {(route.registration, route.method, route.base) for route, _ in matches}
    unread = {
        shape(pairing.full_path(path))
        for pairing in pairings
        for path, item in pairing.document.items.items()
        if item.node is None
    }
    found = []
    for route in routing.routes:
        if (route.registration, route.method, route.base) in documented or not _is_worth_documenting(route):
            continue
        covering = [p for p in pairings if p.service.name == route.service and p.covers(route)]
        if covering and shape(route.template) not in unread:
            found.append(Undocumented(route, max(covering, key=lambda p: _closeness(p, route))))
    return found


def _is_worth_documenting(route: Route) -> bool:
    """Leave out what is hidden on purpose, what OpenAPI cannot say, and catch-alls."""
    is_catch_all = route.template.removeprefix(route.app_base).lstrip("/").startswith("{*") or (
        "{*wildcard}" in route.template
    )
    is_expressible = route.method.lower() in METHODS and route.method not in _IMPLICIT_METHODS
    return is_expressible and not route.is_hidden and not is_catch_all


def _closeness(pairing: Pairing, route: Route) -> int:
    paths = map(pairing.full_path, pairing.document.items)
    return max((len(posixpath.commonprefix([path, route.path])) for path in paths), default=0)
