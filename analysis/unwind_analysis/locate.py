"""Give the linked routes their positions and their services. This runs after every edit; boot does not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.boot import Boot
from unwind_analysis.boot.supplied import path_expression
from unwind_analysis.boot.units import Units
from unwind_analysis.config import CONFIG_FILE, Config, Remedy
from unwind_analysis.evaluate.values import Condition
from unwind_analysis.facts import (
    Conflict,
    Detection,
    Function,
    MountPoint,
    Registration,
    Route,
    Routing,
    Service,
    Step,
    Surface,
)
from unwind_analysis.frameworks import framework_named
from unwind_analysis.frameworks.framework import Matching
from unwind_analysis.kept import KeptByFile
from unwind_analysis.routing import templates
from unwind_analysis.routing.conflicts import find_conflicts
from unwind_analysis.routing.linker import LinkedRoute, Loose, Trail
from unwind_analysis.routing.records import Callee, Mount, Piece, Place, Router
from unwind_analysis.services import Apps
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Span, Text

if TYPE_CHECKING:
    from unwind_model.spec import Resolution, Role

CONFIDENCE: dict[Resolution, float] = {"static": 0.99, "derived": 0.95, "conditional": 0.7}
ASSUMED_CONFIDENCE = 0.85

_LONGEST_EXCERPT = 70
# `next()`, `next("route")`, or `next` handed to other code. `next(error)` ends the chain.
_PASSES_ON = re.compile(rb"""\bnext\s*\(\s*(?:\)|['"]route)|\bnext\s*[,)][\s\S]*?\bnext\s*[,)]""")


class Locator:
    """Locates one boot's routes, and keeps each until one of the files that it points into changes."""

    def __init__(self, units: Units, boot: Boot, services: dict[str, Apps]) -> None:
        self._config = Config()
        self._units = units
        self._boot = boot
        self.services = services
        self._names = {app: name for name, (_, apps, _) in services.items() for app in apps}
        self._linked = _distinct(self._names, boot.linked.routes)
        self._conflicts = find_conflicts(
            self._linked, lambda name: framework_named(name).matching is not Matching.MOST_SPECIFIC
        )
        self._kept = KeptByFile()
        self._routing: Routing | None = None
        self._frameworks: defaultdict[str, set[str]] = defaultdict(set)
        # Routes of one service, path and method are ordered by their places, which edits move.
        twins = defaultdict(list)
        for linked in self._linked:
            service = self._names[linked.trail.routers[0]]
            self._frameworks[service].add(linked.trail.routers[-1].framework)
            twins[service, templates.display(linked.template), linked.method].append(linked)
        self._twins: dict[LinkedRoute, tuple[int, list[LinkedRoute]]] = {}
        for _, own in sorted(twins.items()):
            self._twins |= dict.fromkeys(own, (len(self._twins), own))

    def locate(self, changed: set[str], config: Config) -> Routing:
        """If no changed file has a part in it, the last result itself is returned."""
        self._config = config
        dropped, routing, self._routing = self._kept.forget(changed), self._routing, None
        if routing is None:
            routing = self._assemble(self._placed(self._twins, []))
        elif dropped:
            moved = (one for one in dropped if isinstance(one, LinkedRoute))
            routing = self._assemble(self._placed(moved, list(routing.routes)))
        self._routing = routing
        return routing

    def _placed(self, moved: Iterable[LinkedRoute], routes: list[Route]) -> list[Route]:
        for start, twins in dict(map(self._twins.__getitem__, moved)).items():
            located = (self._kept.get(self._route, one) for one in twins)
            routes[start : start + len(twins)] = sorted(located, key=lambda route: route.registration.call)
        return routes

    def _assemble(self, routes: list[Route]) -> Routing:
        kept = self._kept.get
        surfaces = [kept(self._surface, loose) for loose in self._boot.linked.loose]
        services = (
            Service(
                name,
                root,
                tuple(sorted({apps[0].framework} | self._frameworks[name])),
                kept(self._span, apps[0].at),
                reason,
            )
            for name, (root, apps, reason) in sorted(self.services.items())
        )
        trails = self._boot.linked.mount_points
        points = (kept(self._mount_point, trail) for trail in trails if trail.routers[0] in self._names)
        used = [(app, path) for app, path in self._boot.linked.used_paths if app in self._names]
        return Routing(
            tuple(services),
            tuple(routes),
            tuple(surfaces),
            tuple(dict.fromkeys(points)),
            tuple(dict.fromkeys((self._names[app], path) for app, path in used)),
            tuple(
                Conflict(is_duplicate, kept(self._route, route), kept(self._route, winner))
                for is_duplicate, route, winner in self._conflicts
                if not kept(self._may_pass_on, winner)
            ),
            tuple(
                Detection(one.framework.name, one.is_active, one.reason) for one in self._boot.fingerprints
            ),
        )

    def _may_pass_on(self, linked: LinkedRoute) -> bool:
        """Say whether a route may hand a request to the next that matches. Boot never reads that far."""
        if framework_named(linked.trail.routers[-1].framework).matching is not Matching.CHAIN:
            return False
        handler = linked.route.handler.definition
        skippers = (self._source(one.definition) for one in linked.route.middleware if one.definition)
        return (
            handler is None
            or _PASSES_ON.search(self._source(handler)) is not None
            or any(re.search(rb"""\bnext\(['"]route""", source) for source in skippers)
        )

    def _source(self, site: ir.Site) -> bytes:
        span = self._span(site)
        return self._text(site.path).data[span.start : span.end]

    def _route(self, linked: LinkedRoute) -> Route:
        route, trail = linked.route, linked.trail
        pieces = (route.piece, *trail.prefixes, *trail.mounts)
        is_static = all(piece.is_static for piece in pieces)
        resolution: Resolution = "conditional" if trail.conditions else "static" if is_static else "derived"
        settings = dict.fromkeys(piece.assumed for piece in pieces if piece.assumed)
        registration = self._registration(route.piece.place, route.piece.written)
        if (shared := route.piece.written_at) and shared.call.path == registration.call.path:
            registration = registration._replace(path=self._argument(shared))
        return Route(
            service=self._names[trail.routers[0]],
            framework=trail.routers[-1].framework,
            method=linked.method,
            template=linked.template,
            base=trail.template,
            app_base=trail.app_base,
            registration=registration,
            handler=self._kept.get(self._function, route.handler),
            middleware=tuple(self._kept.get(self._function, one) for one in linked.middleware),
            resolution=resolution,
            confidence=min(CONFIDENCE[resolution], ASSUMED_CONFIDENCE if settings else 1),
            conditions=tuple(dict.fromkeys(map(self._wording, trail.conditions))),
            assumptions=tuple(f"`{setting}` has its default value" for setting in settings),
            patterns=tuple(pair for piece in pieces for pair in piece.patterns),
            is_hidden=route.is_hidden or trail.is_hidden,
            steps=self._steps(linked, registration),
            layers=tuple(dict.fromkeys(router.framework for router in trail.routers)),
            linked=linked,
        )

    def _steps(self, linked: LinkedRoute, registration: Registration) -> tuple[Step, ...]:
        trail, own = linked.trail, linked.route.piece
        steps = [Step("registration", registration.focus, own.written)]
        roles: list[tuple[Role, Piece]] = [("prefix", piece) for piece in reversed(trail.prefixes)]
        roles += [("mount", piece) for piece in reversed(trail.mounts)]
        steps += [Step(role, self._kept.get(self._focus, one.place), one.written) for role, one in roles]
        for piece in (own, *(piece for _, piece in roles)):
            steps += self._kept.get(self._constants, piece)
        steps += [self._kept.get(self._condition, one.at) for one in trail.conditions if one.at]
        by_line: dict[tuple[str, int], Step] = {}
        for step in steps:
            by_line.setdefault((step.span.path, self._text(step.span.path).line_of(step.span.start)), step)
        return tuple(by_line.values())

    def _focus(self, place: Place) -> Span:
        return self._registration(place, "").focus

    def _constants(self, piece: Piece) -> list[Step]:
        return [Step("constant", self._span(site), self._excerpt(site)) for site in piece.sources]

    def _condition(self, site: ir.Site) -> Step:
        return Step("condition", self._span(site), self._excerpt(site))

    def _mount_point(self, trail: Trail) -> MountPoint:
        router = trail.routers[-1]
        mounts = (one for one in reversed(router.records) if isinstance(one, Mount) and one.child)
        last = next((self._registration(one.piece.place, "") for one in mounts if not one.conditions), None)
        service = self._names[trail.routers[0]]
        return MountPoint(service, router.framework, trail.template, self._span(router.at), last)

    def _surface(self, loose: Loose) -> Surface:
        service = self._names.get(loose.app) if loose.app else None
        registration = self._registration(loose.place, "")
        covers = tuple(dict.fromkeys(loose.covers))
        remedy = self._remedy(loose.lacks)
        return Surface(
            loose.kind, service, loose.methods, loose.template, loose.reason, registration, covers, remedy
        )

    def _remedy(self, lacking: Place | Router | None) -> Remedy | None:
        if isinstance(lacking, Place):
            return Remedy(lacking.call.path, path_expression(self._unit(lacking.call.path), lacking))
        return Remedy(lacking.at.path) if lacking else None

    def _registration(self, place: Place, written: str) -> Registration:
        layout = self._unit(place.call.path).call_layout(place.call)
        return Registration(layout.whole, layout.name, layout.receiver, self._argument(place), written)

    def _argument(self, place: Place | None) -> Span | None:
        if place is None or place.argument is None:
            return None
        if place.literal:
            return self._span(place.literal)
        arguments = self._unit(place.call.path).call_layout(place.call).arguments
        return arguments[place.argument] if place.argument < len(arguments) else None

    def _function(self, callee: Callee) -> Function:
        site = callee.definition
        definition = self._unit(site.path).name_span(site) if site else None
        mention = self._argument(callee.place)
        return Function(callee.name, definition, mention, callee.is_method, bool(callee.conditions))

    def _wording(self, condition: Condition) -> str:
        return (
            condition.wording.replace("{}", self._excerpt(condition.at))
            if condition.at
            else condition.wording
        )

    def _excerpt(self, site: ir.Site) -> str:
        span = self._span(site)
        source = self._text(site.path).slice(span.start, min(span.end, span.start + 8 * _LONGEST_EXCERPT))
        excerpt = re.sub(r"\s+", " ", source).replace("`", "'")
        return excerpt if len(excerpt) <= _LONGEST_EXCERPT else f"{excerpt[: _LONGEST_EXCERPT - 1]}…"

    def _span(self, site: ir.Site) -> Span:
        if site.path == CONFIG_FILE:
            self._kept.touch(CONFIG_FILE)
            return self._config.spans[site.ordinal]
        return self._unit(site.path).span(site)

    def _text(self, path: str) -> Text:
        self._kept.touch(path)
        text = self._units.workspace.text(path)
        assert text, "boot read a file that is gone, so it should have run again"
        return text

    def _unit(self, path: str) -> Unit:
        self._kept.touch(path)
        unit = self._units.get(path)
        assert unit, "boot read a file that is gone, so it should have run again"
        return unit


def _distinct(names: dict[Router, str], routes: Iterable[LinkedRoute]) -> list[LinkedRoute]:
    """Keep one of the ways in which a registration gives the same endpoint: the least conditional."""
    ways: defaultdict[tuple[str, str, str, Place], list[LinkedRoute]] = defaultdict(list)
    for route in routes:
        ways[names[route.trail.routers[0]], route.method, route.template, route.route.piece.place].append(
            route
        )
    return [_least_conditional(found) for found in ways.values()]


def _least_conditional(ways: list[LinkedRoute]) -> LinkedRoute:
    best = min(ways, key=lambda way: len(way.trail.conditions))
    kept = set(best.trail.conditions)
    if len(ways) == 1 or not kept:
        return best
    # A route that both arms of a branch mount does not depend on that branch.
    others = [set(way.trail.conditions) for way in ways]
    for condition in best.trail.conditions:
        if any(other <= (kept - {condition}) | {condition.opposite} for other in others):
            kept.remove(condition)
    return replace(
        best, trail=replace(best.trail, conditions=tuple(c for c in best.trail.conditions if c in kept))
    )
