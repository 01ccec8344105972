"""What an editor asks of the details: a route's fields with their places, and what is declared at a place."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir
from unwind_analysis.analysis import Analysis
from unwind_analysis.details import Details
from unwind_analysis.drift.differences import Difference
from unwind_analysis.drift.documents import Document
from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.writing import Writing
from unwind_analysis.facts import Route
from unwind_analysis.graph.graph import Graph
from unwind_analysis.limits import FLOW_DEPTH, MAX_ROUTES_UNASKED
from unwind_analysis.placing import Placer, id_of_function, index_entities
from unwind_analysis.shapes.contract import Conflict, Contract
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.shapes.fields import Field, fields_of
from unwind_analysis.shapes.steps import Function
from unwind_analysis.text import Span
from unwind_model.flows import Flow
from unwind_model.ids import endpoint_id

if TYPE_CHECKING:
    from unwind_analysis.tagged.finding import Anchored

# A question about a field works out the missing contracts if they are this few, and else its own file's.
_MOST_AWAITED = 40
_WORD_CHARACTERS = re.compile(rb"[\w$]*")


class Use(NamedTuple):
    """`places` are the parts of the request or the responses that have the field."""

    route: Route
    places: tuple[str, ...]


@dataclass
class Subject:
    """What stands at a place: an entity, a field of one, or a field of a payload. One field can be both.

    Unless it `is_complete`, there may be more uses.
    """

    span: Span
    entity: Entity | None = None
    column: Column | None = None
    fields: list[Field] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    is_complete: bool = True


class Catalog:
    """The details of one analysis. It belongs to the project's thread."""

    def __init__(self, analysis: Analysis, details: Details) -> None:
        self.analysis = analysis
        self.details = details
        # The audit leaves its results here.
        self.differences: list[Difference] | None = None
        self.elaborations: list[Difference] = []
        # The tagged docs leave their nodes here.
        self.anchored: Anchored | None = None
        self.routes_with_contracts: list[Route] = []
        self._contracts: dict[int, Contract] = {}
        # The routes with a contract, under each file that has one of its fields or of its entities.
        self._by_file: defaultdict[str, list[Route]] = defaultdict(list)
        self._indexed = 0
        self._missing: list[Route] | None = None
        self._writings: dict[Document, Writing] = {}

    @cached_property
    def entities(self) -> list[Entity]:
        return self.details.entities([service.root for service in self.analysis.routing.services])

    def contract(self, route: Route) -> Contract:
        if id(route) not in self._contracts:
            self.keep(route, self.details.remembered(route) or self.details.contract(route))
        return self._contracts[id(route)]

    def keep(self, route: Route, contract: Contract) -> None:
        if id(route) not in self._contracts:
            self._contracts[id(route)] = contract
            self.routes_with_contracts.append(route)

    def flow(self, route: Route, depth: int = FLOW_DEPTH) -> Flow:
        steps = self.placer().steps(self.details.trace(route, depth).steps, route.registration.focus)
        return Flow(
            id=endpoint_id(route.file, route.method, route.path), title=route.title, depth=depth, steps=steps
        )

    def function_flow(self, function: Function, depth: int = FLOW_DEPTH) -> Flow:
        steps = self.placer().steps(self.details.trace_function(function, depth).steps)
        return Flow(id=id_of_function(function), title=function.name, depth=depth, steps=steps)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.analysis, self.details, self.placer)

    def placer(self) -> Placer:
        return Placer(self.analysis, self.details, self._entity_index)

    @cached_property
    def _entity_index(self) -> dict[object, list[Entity]]:
        return index_entities(self.entities)

    def chores(self) -> Iterator[object]:
        """Work everything out, a little at each step."""
        yield self.entities
        for route in self.analysis.routing.routes:
            yield self.contract(route)
            self.index()
        if self.entities and len(self.analysis.routing.routes) <= MAX_ROUTES_UNASKED:
            yield from self.graph.chores()

    def index(self) -> None:
        """File the new contracts, which the next question about a field would else have to do."""
        for route in self.routes_with_contracts[self._indexed :]:
            contract = self._contracts[id(route)]
            for path in {*fields_of(contract), *(one.path for one in contract.touched)}:
                self._by_file[path].append(route)
            self._indexed += 1

    def span(self, one: Field) -> Span | None:
        return self.details.span(one.evidence.at, one.name)

    def token(self, site: ir.Site | None, name: str | None = None) -> Span | None:
        """Return a name at a site or, of something longer, its first line."""
        span = self.details.span(site, name)
        text = span and self.analysis.texts.get(span.path)
        return (
            span._replace(end=min(span.end, text.line_end(text.line_of(span.start))))
            if span and text
            else None
        )

    def search(self, site: ir.Site | None, pattern: bytes) -> Span | None:
        """Find a word in what stands at a site."""
        span = site and self.details.whole(site)
        text = span and self.analysis.texts.get(span.path)
        found = span and text and re.compile(pattern).search(text.data, span.start, span.end)
        return Span(span.path, *found.span()) if span and found else None

    def writing(self, document: Document) -> Writing:
        if document not in self._writings:
            assert document.tree, "only a document that was read is paired"
            self._writings[document] = Writing(Written(document.tree, document.tree.root), document.dialect)
        return self._writings[document]

    def subject_at(self, path: str, offset: int, *, is_hurried: bool = False) -> Subject | None:
        """If it `is_hurried`, only the entities and the contracts that are already worked out count."""
        if not (word := self.word_at(path, offset)):
            return None

        def span_here(site: ir.Site | None, name: str) -> Span | None:
            span = self.details.span(site, name) if site and site.path == path else None
            return (
                span
                if span and span.start <= word.start and word.end <= span.end and self._is_short(span)
                else None
            )

        subject = Subject(word)
        has_entities = not is_hurried or "entities" in vars(self)
        for entity in self._entities_by_file.get(path, ()) if has_entities else ():
            for column in entity.columns:
                if subject.entity is None and span_here(column.at, column.name):
                    subject.entity, subject.column = entity, column
            if span_here(entity.at, entity.name):
                subject.entity, subject.column = entity, None
        known = self._known(path, 0 if is_hurried else _MOST_AWAITED)
        subject.is_complete = len(self._contracts) >= len(self.analysis.routing.routes)
        verdicts: dict[tuple[ir.Site | None, str], bool] = {}
        for route, contract in known:
            own = []
            for one in fields_of(contract).get(path, ()) if not subject.entity or subject.column else ():
                if (key := (one.evidence.at, one.name)) not in verdicts:
                    verdicts[key] = bool(span_here(*key))
                own += [one] * verdicts[key]
            subject.fields += own
            subject.conflicts += (
                c for c in contract.conflicts for one in own if c.subject.endswith(f".{one.name}")
            )
            if own or (subject.entity and not subject.column and subject.entity.at in contract.touched):
                subject.uses.append(Use(route, tuple(dict.fromkeys(one.place for one in own))))
        subject.conflicts = list(dict.fromkeys(subject.conflicts))
        return subject if subject.entity or subject.fields else None

    def fields_named_at(self, path: str, offset: int) -> list[Field]:
        """Return the fields that a word in a handler may stand for, as in `body.quantity`."""
        if not (word := self.word_at(path, offset)):
            return []
        name = self.analysis.source(word)
        around = (
            route
            for route in self.analysis.routes_touching(path)
            if (site := route.linked.route.handler.definition)
            and site.path == path
            and (whole := self.details.whole(site))
            and whole.touches(offset)
        )
        named = [one for route in around for one in _every(self.contract(route)) if one.name == name]
        return [one for one in named if not one.place.startswith("response")] or named

    def word_at(self, path: str, offset: int) -> Span | None:
        data = self.analysis.texts[path].data
        before, after = data[max(offset - 200, 0) : offset][::-1], data[offset : offset + 200]
        start, end = (
            len(match[0]) if (match := _WORD_CHARACTERS.match(one)) else 0 for one in (before, after)
        )
        return Span(path, offset - start, offset + end) if start or end else None

    def _is_short(self, span: Span) -> bool:
        """Evidence that is a whole call or function would put a hover on every word in it."""
        return not re.search(r"[(\s]", self.analysis.source(span))

    @cached_property
    def _entities_by_file(self) -> dict[str, list[Entity]]:
        found = defaultdict(list)
        for entity in self.entities:
            for path in {one.path for one in (entity.at, *(column.at for column in entity.columns)) if one}:
                found[path].append(entity)
        return found

    def _known(self, path: str, most: int) -> list[tuple[Route, Contract]]:
        if self._missing is None:
            self._missing = self._take_over()
        self._missing = [one for one in self._missing if id(one) not in self._contracts]
        is_few = len(self._missing) <= most
        for route in self._missing if is_few else self.analysis.routes_touching(path)[:most]:
            self.contract(route)
        self.index()
        routes = sorted(self._by_file.get(path, ()), key=lambda one: (one.service, one.path, one.method))
        return [(route, self.contract(route)) for route in routes]

    def _take_over(self) -> list[Route]:
        """Take the contracts that have outlived the last edit, and return the routes that have none."""
        missing = []
        for route in self.analysis.routing.routes:
            if known := self._contracts.get(id(route)) or self.details.remembered(route):
                self.keep(route, known)
            else:
                missing.append(route)
        return missing


def _every(contract: Contract) -> Iterable[Field]:
    return (one for own in fields_of(contract).values() for one in own)
