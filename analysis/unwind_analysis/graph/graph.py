"""Answer questions about the call graph."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.details import Details
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import DEFAULT, Definition
from unwind_analysis.graph.index import Index
from unwind_analysis.graph.links import Link, Linker
from unwind_analysis.graph.reaching import Path, Reached, follow, traced
from unwind_analysis.languages import language_of
from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.placing import Placer
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.fields import fields_of
from unwind_analysis.shapes.steps import Function
from unwind_model.graph import GraphNode

# A question about endpoints works out this many missing traces. Idle time does the rest.
_MOST_AWAITED = 40
_SURVEYS_PER_TRACE = 4


class Touched(NamedTuple):
    """`path` has the named functions from the handler or a middleware on.

    `how` is `calls`, `reads`, `writes`, `declares` for the route's own file, or `uses` for a schema.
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
        self._linker = Linker(self, make_placer)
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
        """A call of a method that this one overrides counts too, and has that one as its target."""
        if (wanted := self.defined_at(function.at)) is None:
            return []
        # An override's own call of what it overrides leads to no other.
        inherited = set(self._overridden(wanted))
        return [
            link
            for source in self._possible_callers(wanted)
            for link in self._linker.links(source)
            if link.kind == "calls"
            and (link.target == wanted or (link.target in inherited and source.last_name != wanted.last_name))
        ]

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
        outline = self.details.outline(path)
        changed = next(iter(outline), None) if isinstance(subject, str) else self.definition(subject)
        known, is_complete = self._known(path, limit)
        found = (self._touched(route, reached, path, changed) for route, reached in known)
        return Impact(list(filter(None, found)), is_complete)

    def users_of(self, entity: Entity, limit: int | None = _MOST_AWAITED) -> Users:
        known, is_complete = self._known(entity.at.path, limit)
        readers, writers = (
            [
                Touched(route, _named(reached.entities[how, entity.at]), how)
                for route, reached in known
                if (how, entity.at) in reached.entities
            ]
            for how in ("reads", "writes")
        )
        return Users(readers, writers, is_complete)

    def _touched(
        self, route: Route, reached: Reached, path: str, changed: Definition | None
    ) -> Touched | None:
        """`changed` is None for a file that is no source, such as an ORM's schema."""
        key = changed.body if changed else ()
        within = [
            calls
            for at, calls in reached.functions.items()
            if at.path == path and (at.body[: len(key)] == key or (changed and at == changed.at))
        ]
        if within:
            return Touched(route, _named(min(within, key=len)))
        if changed and changed.is_function:
            # A function that a request makes for itself is no step of its trace.
            around = changed.parent and reached.functions.get(changed.parent.at)
            is_local = around and changed.parent and changed.parent.is_function
            return Touched(route, _named((*around, changed.function))) if around and is_local else None
        for (how, at), calls in sorted(reached.entities.items(), reverse=True):
            if at.path == path and (not key or (changed and at == changed.at)):
                return Touched(route, _named(calls), how)
        if not key and route.file == path:
            return Touched(route, (), "declares")
        contract = self.details.contract(route)
        is_used = changed.at in contract.touched if changed and key else path in fields_of(contract)
        return Touched(route, (), "uses") if is_used else None

    def _known(self, path: str, limit: int | None) -> tuple[list[tuple[Route, Reached]], bool]:
        routes, surveys = self.analysis.routing.routes, count()
        missing = [one for one in routes if not self.details.has_trace(one, FLOW_DEPTH)]
        missing.sort(key=lambda one: -len(posixpath.commonprefix([_home(one), path])))
        skipped = {id(one) for one in missing[limit:]} if limit is not None else set()

        def may_survey() -> bool:
            return limit is None or next(surveys) < limit * _SURVEYS_PER_TRACE

        known = []
        for route in (one for one in routes if id(one) not in skipped):
            if id(route) not in self._reached:
                self._reached[id(route)] = traced(self, self._linker, route)
            follow(self, self._linker, self._reached[id(route)], may_survey)
            known.append((route, self._reached[id(route)]))
        return known, not skipped and not any(reached.cut for _, reached in known)

    def _possible_callers(self, wanted: Definition) -> Iterator[Definition]:
        """Where a file may know it by another name, any of that file's definitions may call it."""
        language, word = language_of(wanted.at.path), wanted.last_name.rstrip("=")
        is_renamed = bool(language and word == language.semantics.constructor) or word == DEFAULT
        if word == DEFAULT:
            folder, name = posixpath.split(posixpath.splitext(wanted.at.path)[0])
            word = posixpath.basename(folder) if name == "index" and folder else name
        elif is_renamed and wanted.parent:
            word = wanted.parent.last_name
        spelled = re.escape(word.encode(errors="replace"))
        renames = re.compile(rb"\b%b(?:\s+as\s|\s*:\s*\w+\s*[,}])|=\s*[\w.]*\b%b\s*;?\n" % (spelled, spelled))
        is_default = re.search(
            rb"(?:export\s+default|module\.exports\s*=)\s*(?:async\s+)?(?:function\s*)?%b\b" % spelled,
            self.analysis.texts[wanted.at.path].data,
        )
        stem = posixpath.basename(posixpath.splitext(wanted.at.path)[0])
        importers = set(self.mentioning(stem)) if is_default else set()
        for path in sorted({wanted.at.path, *self.mentioning(word), *importers}):
            data = self.analysis.texts[path].data
            is_open = is_renamed or path in importers or renames.search(data)
            if language_of(path) is language:
                yield from self.details.outline(path) if is_open else self.holders(path, word)

    def _overridden(self, method: Definition) -> Iterator[Definition]:
        line = [method.parent] if method.parent and method.parent.kind == "class" else []
        language = language_of(method.at.path)
        for cls in line if language and method.last_name != language.semantics.constructor else ():
            bases = [one.target for one in self._linker.bases(cls) if one.target and one.target not in line]
            line += bases
            members = (
                one for base in bases for one in self.details.outline(base.at.path) if one.parent == base
            )
            yield from (one for one in members if one.last_name == method.last_name)


def _named(path: Path) -> Path:
    return tuple(one for one in path if one.name)


def _home(route: Route) -> str:
    return route.handler.definition.path if route.handler.definition else route.file
