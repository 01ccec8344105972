"""A project's tagged docs, and the nodes of its code that they are anchored to."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import endpoint_routes
from unwind_analysis.facts import Route
from unwind_analysis.limits import MAX_ROUTES_UNASKED
from unwind_analysis.saved.additions import is_scanned
from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.finding import find_notes
from unwind_analysis.saved.matching import match_fields
from unwind_analysis.saved.notes import Holder, Listed, recognise_endpoints, recognise_entities
from unwind_analysis.saved.reading import Pointer, Saved
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.storing import id_of
from unwind_analysis.tagged.pages import Item, read_page
from unwind_analysis.tagged.reading import Docs, read_docs
from unwind_analysis.tagged.standing import Standing, standing_of, without_docs
from unwind_analysis.tagged.targets import (
    Kind,
    Target,
    Targets,
    field_target,
    kind_of,
    name_in,
    operation_target,
)
from unwind_analysis.text import Span
from unwind_analysis.workspace.artifacts import artifacts_in
from unwind_model import spec
from unwind_model.ids import file_of


class InCode(NamedTuple):
    """A target's `node` here. `pointers` lead to it in the saved Spec, which alone may have it."""

    pointers: tuple[Pointer, ...] = ()
    route: Route | None = None
    entity: Entity | None = None
    column: Column | None = None


def docs_of(analysis: Analysis) -> Docs:
    """Docs that git ignores are in no analysis, and still hold their owner's tags."""
    if not analysis.doc_files:
        return read_docs(artifacts_in(analysis.root))
    return Docs(tuple(read_page(path, analysis.texts[file]) for file, path in analysis.doc_files.items()))


def anchored_in(catalog: Catalog) -> "Anchored":
    if catalog.anchored is None:
        catalog.anchored = Anchored(catalog)
    return catalog.anchored


class Anchored:
    """It belongs to the catalog's thread, and works out each kind of node only once one is asked for."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.docs = docs_of(catalog.analysis)
        notes = find_notes(catalog.analysis)
        self.saved: Saved | None = notes.saved if notes else None
        self._items: dict[Kind, dict[str, list[Item]]] = {}

    def find(self, name: str) -> Target | None:
        kind = kind_of(name)
        if kind != "operation":
            return self.targets(kind).find(name)
        # To tell which functions are operations takes every flow, so one that is still there will do.
        known = self._saved_operations.find(name)
        if known and (self._function(known.id) or not file_of(known.id) or self._is_handwritten(known)):
            return known
        return Target(name, kind, name_in(name), node=InCode()) if self._function(name) else None

    def targets(self, kind: Kind) -> Targets:
        if kind == "operation":
            return self._operations
        return self._endpoints if kind == "endpoint" else self._entities

    def items_of(self, target: Target) -> list[Item]:
        kind = kind_of(target.id)
        if kind not in self._items:
            grouped: dict[str, list[Item]] = {}
            for item in self.docs.items:
                if kind_of(item.id) == kind and (found := self.find(item.id)):
                    grouped.setdefault(found.id, []).append(item)
            self._items[kind] = grouped
        return self._items[kind].get(target.id, [])

    def standing(self, target: Target) -> Standing:
        return standing_of(self.items_of(target), self.said(target), is_endpoint=target.kind == "endpoint")

    def said(self, target: Target) -> Data:
        """Return the node's data in the saved Spec, without what came from the docs."""
        own: Data = {}
        for pointer in target.node.pointers if self.saved else ():
            written = without_docs(self.saved.at(pointer)) if self.saved else None
            own |= written if isinstance(written, dict) else {}
        return own

    def of_route(self, route: Route) -> Target | None:
        return self._by_route.get((route.service, route.file, route.title))

    def place(self, target: Target) -> Span | None:
        """Return its handler or its declaration, or else its place in the saved Spec."""
        (pointers, route, entity, column), details = target.node, self.catalog.details
        if route:
            place: Span = route.handler.definition or route.registration.focus
            return place
        declared = column or entity
        found = details.span(declared.at, declared.name) if declared else self._function(target.id)
        is_listed = self.saved and self.saved.path in self.catalog.analysis.texts
        return found or (self.saved.span(*pointers[0]) if self.saved and is_listed and pointers else None)

    @cached_property
    def _by_route(self) -> dict[tuple[str, str, str], Target]:
        routes = ((one.node.route, one) for one in self._endpoints.all)
        return {(route.service, route.file, route.title): one for route, one in routes if route}

    @cached_property
    def _endpoints(self) -> Targets:
        routes = {name: own[0] for name, own in endpoint_routes(self.catalog.analysis).items()}
        known = recognise_endpoints(self.saved, list(routes.values())) if self.saved else None
        found = [
            _target(name, "endpoint", route.title, known.holders[at] if known else [], InCode(route=route))
            for at, (name, route) in enumerate(routes.items())
        ]
        for own in self._handwritten(known.gone) if known else ():
            node = own[0].node
            found.append(_target(node.id, "endpoint", f"{node.method} {node.path}", own, InCode()))
        return Targets(found)

    @cached_property
    def _entities(self) -> Targets:
        entities, found = self.catalog.entities, []
        known = recognise_entities(self.saved, entities) if self.saved else None
        for at, entity in enumerate(entities):
            holders = known.holders[at] if known else []
            owner = _target(id_of(entity), "entity", entity.name, holders, InCode(entity=entity))
            found += [owner, *_fields(owner, entity, holders)]
        for own in self._handwritten(known.gone) if known else ():
            found.append(owner := _target(own[0].node.id, "entity", own[0].node.name, own, InCode()))
            for at, one in enumerate(own[0].node.fields):
                found.append(field_target(owner, one.name, InCode(((*own[0].pointer, "fields", at),))))
        return Targets(found)

    @cached_property
    def _saved_operations(self) -> Targets:
        listed = enumerate(map(operation_target, self.saved.spec.operations if self.saved else ()))
        return Targets(one._replace(node=InCode((("operations", at),))) for at, one in listed if one)

    @cached_property
    def _operations(self) -> Targets:
        """A large project has only those of its saved Spec."""
        from unwind_analysis.operations.deciding import decide

        found = {one.id: one for one in self._saved_operations.all if self.find(one.id)}
        if len(self.catalog.analysis.routing.routes) <= MAX_ROUTES_UNASKED:
            for one in decide(self.catalog).all:
                if one.verdict.is_kept:
                    found.setdefault(one.id, Target(one.id, "operation", one.name, node=InCode()))
        return Targets(found.values())

    def _handwritten(self, gone: list[list[Holder[Listed]]]) -> Iterator[list[Holder[Listed]]]:
        for own in gone:
            (pointer, node), saved = own[0], self.saved
            if saved and not own[0].is_aside and not is_scanned(saved.at(pointer), type(node)):
                yield own

    def _is_handwritten(self, operation: Target) -> bool:
        return bool(self.saved and not is_scanned(self.saved.at(operation.node.pointers[0]), spec.Endpoint))

    def _function(self, identity: str) -> Span | None:
        """An inline handler is named after its route."""
        file, name = file_of(identity) or "", name_in(identity)
        if not identity.startswith("operation:") or file not in self.catalog.analysis.texts:
            return None
        for route in self.catalog.analysis.routes_touching(file):
            handler = route.handler
            if name in (route.title, handler.name, f"{handler.name} {route.title}"):
                return handler.definition or route.registration.focus
        is_mentioned = re.split(r"[.#:]", name)[-1].encode() in self.catalog.analysis.texts[file].data
        outline = self.catalog.details.outline(file) if is_mentioned else ()
        function = next((one.function for one in outline if one.function.name == name), None)
        return function and self.catalog.details.span(function.at)


def _target(name: str, kind: Kind, title: str, holders: list[Holder[Any]], node: InCode) -> Target:
    former = (one for _, saved in holders for one in (saved.id, *(saved.aliases or ())))
    return Target(name, kind, title, tuple(former), node._replace(pointers=tuple(o.pointer for o in holders)))


def _fields(owner: Target, entity: Entity, holders: list[Holder[spec.Entity]]) -> Iterator[Target]:
    pointers: dict[str, list[Pointer]] = {}
    for pointer, saved in holders:
        places = {id(one): at for at, one in enumerate(saved.fields)}
        for old, new in match_fields(saved.fields, entity.columns).pairs:
            pointers.setdefault(new.name, []).append((*pointer, "fields", places[id(old)]))
    for one in entity.columns:
        node = InCode(tuple(pointers.get(one.name, ())), entity=entity, column=one)
        yield field_target(owner, one.name, node, filter(None, [one.column]))
