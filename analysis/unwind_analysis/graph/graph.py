"""Answer questions about the call graph."""

import posixpath
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.details import Details
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.callers import callers_of, open_namesakes
from unwind_analysis.graph.changes import Change
from unwind_analysis.graph.index import Index
from unwind_analysis.graph.links import Link, Linker
from unwind_analysis.graph.overriding import Overrides
from unwind_analysis.graph.reaching import Path, Reached, follow, traced
from unwind_analysis.languages import language_of
from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.placing import Placer
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.steps import Function
from unwind_model.graph import GraphNode

# A question about endpoints works out this many missing traces. Idle time does the rest.
_MOST_AWAITED = 40
_SURVEYS_PER_TRACE = 4


class Touched(NamedTuple):
    """`path` has the named functions from the handler or a middleware on.

    `how` is `calls`, `reads`, `writes`, `declares` for a file that makes its path, `uses` for a schema, or
    `mentions` for a constant or a class that is only named.
    """

    route: Route
    path: Path
    how: str = "calls"


class Impact(NamedTuple):
    """Unless it `is_complete`, there may be more."""

    endpoints: list[Touched]
    is_complete: bool


class Users(NamedTuple):
    readers: list[Touched]
    writers: list[Touched]
    is_complete: bool


class Graph(Index):
    """It belongs to its project's thread, and answers for one analysis.

    A question about endpoints works out at most `limit` missing traces, or all of them if that is None.
    """

    def __init__(self, analysis: Analysis, details: Details, make_placer: Callable[[], Placer]) -> None:
        super().__init__(analysis, details)
        self.report: Callable[[str], None] = lambda _: None
        self._linker = Linker(self, make_placer)
        self._overrides = Overrides(self, self._linker)
        self._reached: dict[int, Reached] = {}

    @property
    def edges(self) -> list[Link]:
        """Evaluate the whole project."""
        return [link for one in self.definitions for link in self.edges_of(one)]

    def node(self, definition: Definition) -> GraphNode:
        return GraphNode.model_construct(
            id=definition.id,
            kind=definition.kind,
            name=definition.name,
            file=definition.at.path,
            line=self.line(definition),
            parent=definition.parent and definition.parent.id,
        )

    def edges_of(self, function: Function | Definition) -> list[Link]:
        source = self.definition(function)
        if source is None:
            return []
        return [*(self._linker.bases(source) if source.kind == "class" else ()), *self._linker.links(source)]

    def callees(self, function: Function | Definition) -> list[Link]:
        return [one for one in self.edges_of(function) if one.kind == "calls"]

    def callers(self, function: Function | Definition) -> list[Link]:
        """A call of what this method overrides or, if it is abstract, of what implements it counts too."""
        wanted = self.defined_at(function.at)
        return callers_of(self, self._linker, self._overrides, wanted) if wanted else []

    def possible_callers(self, function: Function | Definition) -> list[Link]:
        """Return the calls that have its name and whose target is not known."""
        wanted = self.defined_at(function.at)
        found, certain = open_namesakes(self, self._linker, wanted) if wanted else [], self.callers(function)
        return [one for one in found if one not in certain]

    def impact(
        self, subject: Function | Definition | Entity | str, limit: int | None = _MOST_AWAITED
    ) -> Impact:
        """Return the endpoints that a change touches. A text is the path of a file."""
        path = subject if isinstance(subject, str) else subject.at.path
        if isinstance(subject, Entity):
            users = self.users_of(subject, limit)
            touched = {id(one.route): one for one in (*users.readers, *users.writers)}
            routes = self.analysis.routing.routes
            return Impact([touched[id(one)] for one in routes if id(one) in touched], users.is_complete)
        changed = None if isinstance(subject, str) else self.definition(subject)
        change = Change(self, self._overrides, path, changed if changed and changed.body else None)
        known, is_complete = self._known(path, limit, is_code=True)
        ways = ((route, change.way_from(route, reached)) for route, reached in known)
        return Impact([Touched(route, _named(way[0]), way[1]) for route, way in ways if way], is_complete)

    def users_of(self, entity: Entity, limit: int | None = _MOST_AWAITED) -> Users:
        return _users(entity, *self._known(entity.at.path, limit, is_code=False))

    def users_so_far(self, entity: Entity) -> Users:
        """Work nothing out, so that this can be asked in the midst of other work."""
        routes = self.analysis.routing.routes
        known = [(one, self._reached[id(one)]) for one in routes if id(one) in self._reached]
        return _users(entity, known, len(known) == len(routes) and not any(one.cut for _, one in known))

    def chores(self) -> Iterator[object]:
        """Work out what each route reaches, with one trace or one survey at each step."""
        routes = self.analysis.routing.routes
        yield from map(self._reach, routes)
        for reached in map(self._reach, routes):
            while reached.cut:
                only_once = iter((True, False)).__next__
                follow(self, self._linker, reached, only_once)
                yield reached

    def _reach(self, route: Route) -> Reached:
        if id(route) not in self._reached:
            self._reached[id(route)] = traced(self, self._linker, route)
        return self._reached[id(route)]

    def _known(
        self, path: str, limit: int | None, *, is_code: bool
    ) -> tuple[list[tuple[Route, Reached]], bool]:
        # No call leads from one language into another.
        language, surveys = language_of(path) if is_code else None, count()
        routes = [one for one in self.analysis.routing.routes if language in (None, language_of(_home(one)))]
        missing = [one for one in routes if not self.details.has_trace(one, FLOW_DEPTH)]
        missing.sort(key=lambda one: -len(posixpath.commonprefix([_home(one), path])))
        skipped = {id(one) for one in missing[limit:]} if limit is not None else set()

        def may_survey() -> bool:
            return limit is None or next(surveys) < limit * _SURVEYS_PER_TRACE

        known = []
        for done, route in enumerate(one for one in routes if id(one) not in skipped):
            self.report(f"Tracing endpoints: {done} of {len(routes)}")
            follow(self, self._linker, self._reach(route), may_survey)
            known.append((route, self._reached[id(route)]))
        return known, not skipped and not any(reached.cut for _, reached in known)


def _users(entity: Entity, known: list[tuple[Route, Reached]], is_complete: bool) -> Users:
    readers, writers = (
        [
            Touched(route, _named(reached.entities[how, entity.at]), how)
            for route, reached in known
            if (how, entity.at) in reached.entities
        ]
        for how in ("reads", "writes")
    )
    return Users(readers, writers, is_complete)


def _named(path: Path) -> Path:
    return tuple(one for one in path if one.name)


def _home(route: Route) -> str:
    return route.handler.definition.path if route.handler.definition else route.file
