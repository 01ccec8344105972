"""What each endpoint does to the world. In a project without endpoints, functions stand in for them."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import endpoint_routes
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.links import Link
from unwind_analysis.narration.phrases import host_of
from unwind_analysis.path_groups import PathGroup, group_by_path
from unwind_analysis.report.components import REST
from unwind_model.flows import Step, StepKind

# Where a flow may stop before its end.
CUT_SHORT = {
    "unresolved": "an unresolved call",
    "depth": "calls deeper than a flow goes",
    "budget": "a spent budget",
}

_TOUCHING: tuple[StepKind, ...] = ("read", "write", "job", "event", "http")
_ACCESSES: dict[str, StepKind] = {"reads": "read", "writes": "write"}
_FEWEST_TO_SHARE = 6
_LEAST_SHARE = 1 / 4

Place = tuple[StepKind, str | None, str | None, int | None]


class Actor(NamedTuple):
    """`group` is an endpoint's resource or a function's file, and `file` has the code that runs first."""

    title: str
    group: str
    file: str
    line: int
    own: Sequence[Step]
    # Those of its guards and its middleware.
    before: Sequence[Step] = ()
    route: Route | None = None

    @property
    def steps(self) -> list[Step]:
        return [*self.before, *self.own]

    def touches(self, *kinds: StepKind) -> list[Step]:
        """Return the first step of each kind and subject."""
        wanted = (one for one in self.steps if one.kind in kinds)
        distinct: dict[object, Step] = {}
        for one in wanted:
            distinct.setdefault((one.kind, one.target, subject_of(one)), one)
        return list(distinct.values())


def actors_of(catalog: Catalog, links: Callable[[], list[Link]]) -> list[Actor]:
    return list(_endpoints(catalog)) or list(_functions(catalog, links()))


def subject_of(step: Step) -> str | None:
    """Return the name of an entity, a job, an event or a setting, or a request's host, if it is known."""
    return host_of(step) if step.kind == "http" else step.name


def shared_steps(actors: Sequence[Actor]) -> dict[Place, list[Step]]:
    """Return what guards and middleware do for many endpoints, with one step for each of them."""
    found = defaultdict(list)
    for actor in actors:
        for place, step in {place_of(one): one for one in actor.before if one.kind in _TOUCHING}.items():
            found[place].append(step)
    fewest = max(_FEWEST_TO_SHARE, len(actors) * _LEAST_SHARE)
    return {place: steps for place, steps in found.items() if len(steps) >= fewest}


def without(actor: Actor, shared: Container[Place]) -> Actor:
    return actor._replace(before=[one for one in actor.before if place_of(one) not in shared])


def place_of(step: Step) -> Place:
    return step.kind, step.name, step.file, step.line


def _endpoints(catalog: Catalog) -> Iterator[Actor]:
    by_service = defaultdict(list)
    for route, *_ in endpoint_routes(catalog.analysis).values():
        by_service[route.service].append(route)
    for service, routes in by_service.items():
        prefix = f"{service} " * (len(by_service) > 1)
        for entry in group_by_path(routes):
            group = entry.prefix if isinstance(entry, PathGroup) else REST
            yield from (_endpoint(catalog, one, prefix + one.title, prefix + group) for one in _routes(entry))


def _endpoint(catalog: Catalog, route: Route, title: str, group: str) -> Actor:
    before: list[Step] = []
    own: list[Step] = []
    for step in catalog.flow(route).steps:
        (before if step.kind in ("guard", "middleware") else own).extend(step.walk())
    span = route.handler.definition or route.registration.focus
    return Actor(title, group, span.path, catalog.analysis.line(span), own, before, route)


def _routes(entry: PathGroup | Route) -> Iterator[Route]:
    if isinstance(entry, Route):
        yield entry
    else:
        for inner in entry.entries:
            yield from _routes(inner)


def _functions(catalog: Catalog, links: list[Link]) -> Iterator[Actor]:
    steps: defaultdict[Definition, list[Step]] = defaultdict(list)
    for one in links:
        if one.kind in _ACCESSES:
            name = one.entity.name if one.entity else None
            steps[one.source].append(Step(kind=_ACCESSES[one.kind], name=name, target=one.target_id))
    for source, own in steps.items():
        yield Actor(source.name, source.at.path, source.at.path, catalog.graph.line(source), own)
