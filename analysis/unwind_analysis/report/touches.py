"""What each endpoint does to the world. In a project without endpoints, functions stand in for them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import endpoint_routes
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.links import Link
from unwind_analysis.path_groups import PathGroup, group_by_path
from unwind_model.flows import Step, StepKind

_TOUCHING: tuple[StepKind, ...] = ("read", "write", "job", "event", "http", "config")
_ACCESSES: dict[str, StepKind] = {"reads": "read", "writes": "write"}
_HOST = re.compile(r"https?://(?:[^/\s\"@]*@)?([\w.-]+)")


class Actor(NamedTuple):
    """`group` is an endpoint's resource or a function's file, and `file` has the code that runs first."""

    title: str
    group: str
    file: str
    line: int
    steps: Sequence[Step]
    route: Route | None = None

    def touches(self, *kinds: StepKind) -> list[Step]:
        """Return the first step of each kind and subject."""
        wanted = (one for one in self.steps if one.kind in (kinds or _TOUCHING))
        distinct: dict[object, Step] = {}
        for one in wanted:
            distinct.setdefault((one.kind, one.target, subject_of(one)), one)
        return list(distinct.values())


def actors_of(catalog: Catalog, links: Callable[[], list[Link]]) -> list[Actor]:
    return list(_endpoints(catalog)) or list(_functions(catalog, links()))


def subject_of(step: Step) -> str | None:
    """Return the name of an entity, a job, an event or a setting, or a request's host, if it is known."""
    if step.kind == "http":
        return found[1] if (found := _HOST.search(step.expression or "")) else None
    return step.name


def _endpoints(catalog: Catalog) -> Iterator[Actor]:
    analysis, by_service = catalog.analysis, defaultdict(list)
    for route, *_ in endpoint_routes(analysis).values():
        by_service[route.service].append(route)
    for service, routes in by_service.items():
        before = f"{service} " * (len(by_service) > 1)
        for entry in group_by_path(routes):
            group = entry.prefix if isinstance(entry, PathGroup) else "Other endpoints"
            for route in _routes(entry):
                span, steps = (
                    route.handler.definition or route.registration.focus,
                    [*catalog.flow(route).walk()],
                )
                yield Actor(
                    before + route.title, before + group, span.path, analysis.line(span), steps, route
                )


def _routes(entry: PathGroup | Route) -> list[Route]:
    return (
        [one for inner in entry.entries for one in _routes(inner)]
        if isinstance(entry, PathGroup)
        else [entry]
    )


def _functions(catalog: Catalog, links: list[Link]) -> Iterator[Actor]:
    steps: defaultdict[Definition, list[Step]] = defaultdict(list)
    for one in links:
        if one.kind in _ACCESSES:
            step = Step(kind=_ACCESSES[one.kind], name=one.name, target=one.target_id)
            steps[one.source].append(step.model_copy(update={"file": one.span.path, "line": one.line}))
    for source, own in steps.items():
        yield Actor(source.name, source.at.path, source.at.path, catalog.graph.line(source), own)
