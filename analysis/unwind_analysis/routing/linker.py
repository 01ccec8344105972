"""Walk the routing tree from each application, and give every record an outcome."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import Literal

from unwind_analysis.evaluate.branches import circumstance, contradicts
from unwind_analysis.evaluate.values import GAP, Conditions
from unwind_analysis.limits import MAX_LINKED_RECORDS, MAX_MOUNT_DEPTH, MAX_MOUNT_REPEATS, USUAL_MOUNT_DEPTH
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import (
    ANY,
    BodyId,
    Callee,
    FormerPath,
    Mount,
    Piece,
    Place,
    Record,
    Route,
    Router,
    Use,
)

NEVER_REACHED = "start-up never reaches this line"
_TOO_LATE = circumstance("it is added after its router's routes were copied into another", is_dead=True)


@dataclass(frozen=True, slots=True)
class Trail:
    """The way from an application to a router. `app_base` is the path of the innermost application on it."""

    routers: tuple[Router, ...]
    template: str = ""
    app_base: str = ""
    mounts: tuple[Piece, ...] = ()
    prefixes: tuple[Piece, ...] = ()
    wrappers: tuple[Callee, ...] = ()
    inherited: tuple[Callee, ...] = ()
    conditions: Conditions = ()
    is_hidden: bool = False
    is_selective: bool = False
    # What mounts with a gate have cut off the request's path, and the full template of each gate.
    stripped: str = ""
    gates: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class LinkedRoute:
    method: str
    template: str
    route: Route
    trail: Trail
    middleware: tuple[Callee, ...]


@dataclass(slots=True, eq=False)
class Loose:
    """A registration that gave no endpoint. `covers` are the methods and templates that it may serve."""

    kind: Literal["unresolved", "unmounted"]
    place: Place
    reason: str
    template: str
    methods: tuple[str, ...] = ()
    covers: list[tuple[str, str]] = field(default_factory=list)
    app: Router | None = None
    # What the user could supply: the path that is written at a place, or the prefix of a router.
    lacks: Place | Router | None = None


@dataclass(slots=True)
class Linked:
    """`used_paths` are where middleware or a foreign application is mounted, in each application."""

    apps: list[Router] = field(default_factory=list)
    routes: list[LinkedRoute] = field(default_factory=list)
    loose: list[Loose] = field(default_factory=list)
    used_paths: list[tuple[Router, str]] = field(default_factory=list)
    mount_points: list[Trail] = field(default_factory=list)
    # The limit that was reached, by the file in which it was.
    problems: dict[str, str] = field(default_factory=dict)


def link(
    routers: list[Router], is_superseded: Callable[[BodyId | None], bool], *, has_hidden_mount: bool
) -> Linked:
    """`is_superseded` tells a run of the sweep whose function was later seen being called for real."""
    live = {
        router: [r for r in router.records if r.swept == router.swept or not is_superseded(r.swept)]
        for router in routers
    }
    mounted = {r.child for records in live.values() for r in records if isinstance(r, Mount)}
    # A module's application stands on its own if only code that was not followed would mount it.
    hosts = (router for router in routers if not router.is_adrift)
    hosted = {record.child for router in hosts for record in live[router] if isinstance(record, Mount)}
    linker = _Linker(live, has_hidden_mount or any(map(_hides_router, chain(*live.values()))))
    for router in routers:
        is_alone = router not in (mounted if router.swept else hosted)
        if router.is_app and (is_alone or router.listens) and not is_superseded(router.swept):
            linker.walk_app(router)
    for router in routers:
        if router not in mounted and router not in linker.reached and not is_superseded(router.swept):
            linker.report_detached(router)
    for router in routers:
        for record in router.records:
            if isinstance(record, Route) and is_superseded(record.swept) and record.piece.is_static:
                linker.report_unreached(record)
    return linker.finish()


class _Linker:
    def __init__(self, records: dict[Router, list[Record]], has_hidden_mount: bool) -> None:
        self._has_hidden_mount = has_hidden_mount
        self.reached: set[Router] = set()
        self._records = records
        self._linked = Linked()
        self._loose: dict[tuple[Place, str], Loose] = {}
        self._served: set[Place] = set()
        self._uses: list[tuple[str, Conditions, Use]] = []
        self._visited = 0
        self._repeats: Counter[Place | int] = Counter()

    def walk_app(self, app: Router) -> None:
        self._uses, self._visited, self._repeats = [], 0, Counter()
        self._linked.apps.append(app)
        self._walk(Trail((app,)))

    def report_detached(self, top: Router) -> None:
        """Account for the routes of a router that no application reaches."""
        if top.is_adrift:
            reason = "its router is passed in by code that was not followed"
        elif top.passed_to:
            reason = f"its router is handed to {top.passed_to}, which may mount it"
        elif self._has_hidden_mount:
            reason = "no mount of its router was found, but an unresolved mount could be the one"
        else:
            reason = "its router is never mounted on an application"
        is_unresolved = top.is_adrift or top.passed_to or self._has_hidden_mount
        pending, seen = [(top, GAP if is_unresolved else "")], {top}
        while pending:
            router, base = pending.pop()
            base = templates.join(base, router.prefixes[0].template if router.prefixes else "")
            for record in self._records[router]:
                template = reduce(templates.join, (p.template for p in (*record.bases, record.piece)), base)
                if isinstance(record, Route) and record.piece.place not in self._served:
                    loose = self._report_route(record, template, reason, is_unresolved=bool(is_unresolved))
                    loose.lacks = top
                elif isinstance(record, Mount) and record.child and record.child not in seen:
                    seen.add(record.child)
                    pending.append((record.child, template))

    def report_unreached(self, route: Route) -> None:
        """Account for a route that a function registered on its own, unless it also did for its caller."""
        if not any((route.piece.place, kind) in self._loose for kind in ("unresolved", "unmounted")):
            self._report_route(route, route.piece.template, NEVER_REACHED, is_unresolved=False)

    def finish(self) -> Linked:
        linked = self._linked
        linked.loose = [
            loose
            for loose in self._loose.values()
            if loose.kind == "unresolved" or loose.place not in self._served
        ]
        return linked

    def _walk(self, trail: Trail, mount: Mount | None = None) -> None:
        router = trail.routers[-1]
        self.reached.add(router)
        trail = replace(
            trail,
            wrappers=(*trail.wrappers, *router.wrappers),
            inherited=(*trail.inherited, *router.inherited),
            is_hidden=trail.is_hidden or router.is_hidden,
        )
        prefixes = [] if mount and mount.replaces_prefix else router.prefixes
        prefixed = [_extend(trail, piece, prefixes=(*trail.prefixes, piece)) for piece in prefixes]
        self._linked.mount_points += [] if router.is_adrift else prefixed or [trail]
        for record in self._records[router]:
            self._visited += 1
            if self._visited > MAX_LINKED_RECORDS:
                problem = f"has an application with over {MAX_LINKED_RECORDS:,} routing entries"
                self._linked.problems[trail.routers[0].at.path] = problem
                return
            for start in [trail] if record.skips_prefix or not prefixed else prefixed:
                for base in record.bases:
                    start = _extend(start, base, prefixes=(*start.prefixes, base))
                if mount and _misses_copy(record, mount):
                    start = replace(start, conditions=(*start.conditions, _TOO_LATE))
                elif record.bases:
                    self._linked.mount_points.append(start)
                if not contradicts(start.conditions, record.conditions):
                    self._visit(record, start)

    def _visit(self, record: Record, trail: Trail) -> None:
        template = templates.join(trail.template, record.piece.template)
        # What holds wherever the application exists is no condition of its routes.
        born = trail.routers[0].born
        conditions = trail.conditions + tuple(one for one in record.conditions if one not in born)
        if len(conditions) > len(trail.conditions):
            trail = replace(trail, conditions=conditions)
        if isinstance(record, Route):
            self._route(record, trail, template)
        elif isinstance(record, Mount):
            self._mount(record, trail, template)
        elif isinstance(record, Use) and not any(condition.is_dead for condition in conditions):
            self._uses.append((template, conditions, record))
            self._linked.used_paths.append((trail.routers[0], template))

    def _mount(self, mount: Mount, trail: Trail, template: str) -> None:
        child, app = mount.child, trail.routers[0]
        if mount.gate is not None:
            if not mount.keeps_prefix:
                template = templates.join(trail.stripped, mount.piece.template)
            gates = (*trail.gates, templates.join(trail.template, mount.gate))
            trail = replace(trail, stripped=template, gates=gates)
        if child is None or child.is_adrift:
            reason = f"what is mounted here is not known: {mount.reason or 'it is passed in at run time'}"
            loose = self._unresolved(mount.piece.place, reason, template, app)
            loose.covers.append((ANY, f"{template.rstrip('/')}{GAP}"))
        if child is None or child in trail.routers:
            return
        if problem := self._past_limit(mount, trail):
            self._linked.problems[mount.piece.place.call.path] = problem
            return
        uses = len(self._uses)
        self._walk(
            replace(
                trail,
                routers=(*trail.routers, child),
                template=template,
                app_base=template if child.is_app else trail.app_base,
                mounts=(*trail.mounts, mount.piece),
                is_selective=trail.is_selective or mount.is_selective,
                inherited=(*(() if mount.is_isolated else trail.inherited), *mount.middleware),
                is_hidden=mount.is_hidden or (trail.is_hidden and not mount.is_isolated),
            ),
            mount,
        )
        if mount.confines_uses:
            del self._uses[uses:]

    def _past_limit(self, mount: Mount, trail: Trail) -> str | None:
        key = mount.piece.place if len(trail.routers) > USUAL_MOUNT_DEPTH else id(mount)
        self._repeats[key] += 1
        if self._repeats[key] > MAX_MOUNT_REPEATS:
            return f"has a mount that is reached in over {MAX_MOUNT_REPEATS} ways"
        return (
            f"has over {MAX_MOUNT_DEPTH} levels of mounts" if len(trail.routers) >= MAX_MOUNT_DEPTH else None
        )

    def _route(self, route: Route, trail: Trail, template: str) -> None:
        place, app = route.piece.place, trail.routers[0]
        if not trail.routers[-1].keeps_trailing_slash:
            template = template.rstrip("/")
        template = templates.with_unique_names(template or "/")
        if dead := next((condition for condition in trail.conditions if condition.is_dead), None):
            self._report_route(route, template, dead.wording, is_unresolved=False)
            return
        if GAP not in template and not all(templates.matches(gate, template) for gate in trail.gates):
            reason = "its router is only given the requests for other paths"
            self._report_route(route, template, reason, is_unresolved=False)
            return
        self._served.add(place)
        if GAP in template:
            # One report for the cause, which may be a mount above many routes.
            cause = next(p for p in (*trail.mounts, *trail.prefixes, route.piece) if GAP in p.template)
            shown = template if cause is route.piece else template[: template.index(GAP) + 1]
            loose = self._unresolved(cause.place, f"the path is not known: {cause.reason}", shown, app)
            loose.lacks = cause.written_at or cause.place
            loose.methods = (
                tuple(dict.fromkeys(loose.methods + route.methods)) if cause is route.piece else ()
            )
            loose.covers += [(method, template) for method in route.methods or (ANY,)]
        elif not route.methods:
            self._unresolved(place, "the method is not known", template, app).covers.append((ANY, template))
        elif not template.startswith("/") and not template.startswith("{*"):
            reason = "its path does not start with a slash, so no request matches it"
            self._served.discard(place)
            self._report_route(route, template, reason, is_unresolved=False)
        else:
            self._add(route, trail, template if template.startswith("/") else f"/{template}")

    def _add(self, route: Route, trail: Trail, template: str) -> None:
        middleware = (
            *trail.wrappers,
            *self._used_before(route, template),
            *trail.inherited,
            *route.middleware,
        )
        given = (*trail.conditions, *trail.routers[0].born)
        middleware = tuple(
            one._replace(conditions=tuple(c for c in one.conditions if c not in given))
            if one.conditions
            else one
            for one in middleware
            if not (one.conditions and contradicts(one.conditions, trail.conditions))
        )
        for method in route.methods:
            self._linked.routes.append(LinkedRoute(method, template, route, trail, middleware))
            for former in _former_paths(trail, method, template):
                older = replace(
                    trail,
                    mounts=(*trail.mounts, former.piece),
                    conditions=trail.conditions + former.piece.conditions,
                )
                path = templates.join(trail.app_base, former.piece.template)
                self._linked.routes.append(LinkedRoute(method, path, route, older, middleware))

    def _used_before(self, route: Route, template: str) -> list[Callee]:
        return [
            one._replace(conditions=conditions + one.conditions) if conditions else one
            for prefix, conditions, use in self._uses
            if GAP not in prefix
            and (use.method is None or use.method in route.methods)
            and (
                templates.matches(prefix, template) if use.is_exact else templates.is_under(template, prefix)
            )
            for one in use.middleware
        ]

    def _unresolved(self, place: Place, reason: str, template: str, app: Router | None) -> Loose:
        return self._loose.setdefault(
            (place, "unresolved"), Loose("unresolved", place, reason, template, app=app)
        )

    def _report_route(self, route: Route, template: str, reason: str, *, is_unresolved: bool) -> Loose:
        place, template = route.piece.place, template.rstrip("/") or "/"
        if is_unresolved:
            loose = self._unresolved(place, reason, template, None)
            loose.covers += [(method, template) for method in route.methods or (ANY,)]
        else:
            loose = self._loose.setdefault((place, "unmounted"), Loose("unmounted", place, reason, template))
        loose.methods = tuple(dict.fromkeys(loose.methods + route.methods))
        return loose


def _hides_router(record: Record) -> bool:
    """Say whether the record mounts something unknown, which could be one of the project's own routers."""
    return (
        isinstance(record, Mount) and not record.is_foreign and (not record.child or record.child.is_adrift)
    )


def _misses_copy(record: Record, mount: Mount) -> bool:
    """What the sweep ran on its own has no known place in the order, so it counts as in time."""
    is_in_order = record.swept == mount.swept and all(condition.at for condition in record.conditions)
    return mount.is_copy and record.serial > mount.serial and is_in_order


def _extend(trail: Trail, piece: Piece, prefixes: tuple[Piece, ...]) -> Trail:
    template = templates.join(trail.template, piece.template)
    return replace(
        trail, template=template, prefixes=prefixes, conditions=trail.conditions + piece.conditions
    )


def _former_paths(trail: Trail, method: str, template: str) -> list[FormerPath]:
    """Follow renames backwards: an old path may itself have had an older one."""
    known = [former for router in trail.routers for former in router.former_paths if method in former.methods]
    found: list[FormerPath] = []
    shapes = [templates.shape(template.removeprefix(trail.app_base))] if known else []
    for shape in shapes:
        for former in known:
            if former not in found and templates.shape(former.current) == shape:
                found.append(former)
                shapes.append(templates.shape(former.piece.template))
    return found
