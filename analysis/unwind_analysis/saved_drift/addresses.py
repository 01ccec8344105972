"""Pair the saved endpoints with the routes, and find those that came, went or are now called otherwise."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.compare import may_be_served
from unwind_analysis.drift.differences import LIKELY
from unwind_analysis.facts import Route, Routing
from unwind_analysis.routing.records import ANY
from unwind_analysis.routing.templates import shape
from unwind_analysis.saved.matching import match_endpoints
from unwind_analysis.saved_drift.sides import Sides, files_of, is_scanned, states
from unwind_analysis.text import Span
from unwind_model.spec import Endpoint


class Listed(NamedTuple):
    """A saved endpoint, with its position in the Spec."""

    place: int
    endpoint: Endpoint

    @property
    def title(self) -> str:
        return f"{self.endpoint.method} {self.endpoint.path}"


class Move(NamedTuple):
    """The endpoints that one change moved. `before` and `after` are prefixes, if they are many."""

    before: str
    after: str
    pairs: list[tuple[Listed, Route]]

    @property
    def size(self) -> int:
        return len({old.title for old, _ in self.pairs})

    @property
    def confidence(self) -> float:
        """A handler that took every verb may only ever have been called with those that it has now."""
        return max(
            min(old.confidence, new.confidence, LIKELY if old.method == ANY != new.method else 1)
            for (_, old), new in self.pairs
        )


@dataclass
class Addresses:
    """`pairs` have one handler, whether they moved or not. `unsure` are gone, or else only out of sight."""

    pairs: list[tuple[Listed, Route]] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    gone: list[Listed] = field(default_factory=list)
    unsure: list[Listed] = field(default_factory=list)
    added: list[Route] = field(default_factory=list)


def pair_endpoints(sides: Sides) -> Addresses:
    saved, found = sides.saved.spec, Addresses()
    if not states(saved, "endpoints"):
        return found
    listed = {id(one): Listed(place, one) for place, one in enumerate(saved.endpoints)}
    pairs, gone, added = match_endpoints(saved.endpoints, sides.routes)
    services = {old.service: new.service for old, new in pairs if old.service}
    served: defaultdict[str, list[Route]] = defaultdict(list)
    for route in sides.routes:
        served[shape(route.path)].append(route)

    def homes(old: Endpoint) -> list[str]:
        names = [one.name for one in sides.catalog.analysis.routing.services]
        return [name] if (name := services.get(old.service or "", old.service or "")) in names else names

    def servers(old: Endpoint) -> list[Route]:
        near = served.get(shape(old.path), [])
        return [one for one in near if one.service in homes(old) and _answers(one, old)]

    def is_out_of_sight(old: Endpoint) -> bool:
        analysis = sides.catalog.analysis
        return (
            bool(analysis.gaps)
            or any(file in analysis.problems and file not in analysis.texts for file in files_of(old))
            or _is_hidden(analysis.routing, homes(old), old)
        )

    moved = []
    for old, new in pairs:
        if servers(old):
            found.pairs += [(listed[id(old)], new)] * (old.method == new.method)
            added += [new] * (new not in servers(old))
        elif is_out_of_sight(old):
            found.unsure.append(listed[id(old)])
            # A prefix that is half typed would make everything below it seem new.
            added += [new] * (not sides.catalog.analysis.gaps)
        else:
            moved.append((listed[id(old)], new))
    for old in (one for one in gone if not servers(one)):
        heirs = (one for one in added if old.method == ANY and shape(one.path) == shape(old.path))
        if is_out_of_sight(old):
            found.unsure.append(listed[id(old)])
        elif heir := next((one for one in heirs if one.service in homes(old)), None):
            added.remove(heir)
            moved.append((listed[id(old)], heir))
        else:
            found.gone.append(listed[id(old)])
    # A handler of every verb has no one contract.
    found.pairs += [(old, new) for old, new in moved if (old.endpoint.method == ANY) == (new.method == ANY)]
    found.moves = moves_of(moved)
    known = {id(route) for old in saved.endpoints if added for route in servers(old)}
    found.added = [one for one in added if id(one) not in known]
    return found


def cause_of(analysis: Analysis, move: Move) -> Span:
    """Return the token that gives the routes their new address."""
    routes = [route for _, route in move.pairs]
    source = analysis.source
    shared = [step.span for step in routes[0].steps if all(step in one.steps for one in routes)]
    words = set(move.after.rpartition(" ")[2].split("/")) - set(move.before.rpartition(" ")[2].split("/"))
    telling = (span for span in shared if any(word in source(span) for word in words))
    if len(routes) == 1:
        return next(telling, routes[0].registration.focus)
    mounts = (step.span for step in routes[0].steps if step.span in shared and step.role != "app")
    return next(telling, None) or next(mounts, routes[0].registration.focus)


def _answers(route: Route, endpoint: Endpoint) -> bool:
    if endpoint.method == ANY and not is_scanned(endpoint):
        return True
    return route.method in (endpoint.method, ANY) or (endpoint.method, route.method) == ("HEAD", "GET")


def _is_hidden(routing: Routing, services: list[str], endpoint: Endpoint) -> bool:
    if not services:
        return bool(routing.opaque or routing.surfaces)
    return any(may_be_served(routing, service, endpoint.method, endpoint.path) for service in services)


def moves_of(moved: list[tuple[Listed, Route]]) -> list[Move]:
    """Join the endpoints that one change moved."""
    groups: defaultdict[tuple[str, str], list[tuple[Listed, Route]]] = defaultdict(list)
    for old, new in moved:
        is_same_verb = old.endpoint.method == new.method
        groups[_prefixes(old.endpoint.path, new.path) if is_same_verb else (old.title, new.title)].append(
            (old, new)
        )
    moves = [Move(before, after, pairs) for (before, after), pairs in groups.items()]
    return [
        move if move.size > 1 else Move(move.pairs[0][0].title, move.pairs[0][1].title, move.pairs)
        for move in moves
    ]


def _prefixes(before: str, after: str) -> tuple[str, str]:
    """Return what is left of two paths without their common ending."""
    was, now = (list(filter(None, path.split("/"))) for path in (before, after))
    while was and now and shape(was[-1]) == shape(now[-1]):
        was, now = was[:-1], now[:-1]
    return "/" + "/".join(was), "/" + "/".join(now)
