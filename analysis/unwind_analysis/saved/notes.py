"""Find what people have said of a route or an entity as it is in the code now."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from unwind_analysis.facts import Route
from unwind_analysis.saved.matching import (
    NewEndpoint,
    NewEntity,
    distinct_routes,
    match_endpoints,
    match_entities,
    match_fields,
)
from unwind_analysis.saved.reading import SET_ASIDE, Pointer, Saved
from unwind_analysis.shapes.entities import Column, Entity
from unwind_model import spec

Kept = TypeVar("Kept", spec.Endpoint, spec.Entity, spec.EntityField)
Listed = TypeVar("Listed", spec.Endpoint, spec.Entity)


class Holder(NamedTuple, Generic[Kept]):
    """A node of the saved Spec, or an entry that is set aside there, and where in its data that is."""

    pointer: Pointer
    node: Kept

    @property
    def is_aside(self) -> bool:
        return self.pointer[0] == SET_ASIDE


class Recognised(NamedTuple, Generic[Kept]):
    """`holders` has a list for each new node, and `gone` one for each node that only the file has."""

    holders: list[list[Holder[Kept]]]
    gone: list[list[Holder[Kept]]]


def recognise_endpoints(saved: Saved, new: Sequence[NewEndpoint]) -> Recognised[spec.Endpoint]:
    groups = _grouped("endpoints", saved.spec.endpoints, saved.aside.endpoints)
    return _recognised(groups, new, match_endpoints([own[0].node for own in groups], new).pairs)


def recognise_entities(saved: Saved, new: Sequence[NewEntity]) -> Recognised[spec.Entity]:
    groups = _grouped("entities", saved.spec.entities, saved.aside.entities)
    return _recognised(groups, new, match_entities([own[0].node for own in groups], new).pairs)


class Notes:
    """The saved nodes of one state of the code."""

    def __init__(self, saved: Saved, routes: Sequence[Route]) -> None:
        self.saved = saved
        self._routes = routes

    def of_route(self, route: Route) -> list[Holder[spec.Endpoint]]:
        return self._by_route[route.service, route.file, route.title]

    def of_entity(self, entity: Entity, entities: list[Entity]) -> list[Holder[spec.Entity]]:
        position = next(position for position, one in enumerate(entities) if one is entity)
        return recognise_entities(self.saved, entities).holders[position]

    def of_column(
        self, column: Column, entity: Entity, entities: list[Entity]
    ) -> list[Holder[spec.EntityField]]:
        return [
            Holder((*pointer, "fields", node.fields.index(old)), old)
            for pointer, node in self.of_entity(entity, entities)
            for old, new in match_fields(node.fields, entity.columns).pairs
            if new is column
        ]

    def confirmations(self) -> Iterator[tuple[Pointer, spec.Confirmation]]:
        saved = self.saved
        owners: list[tuple[Pointer, spec.Spec | spec.Endpoint]] = [((), saved.spec)]
        for group in _grouped("endpoints", saved.spec.endpoints, saved.aside.endpoints):
            owners += group
        for pointer, owner in owners:
            for position, one in enumerate(owner.confirmations or ()):
                yield (*pointer, "confirmations", position), one

    @cached_property
    def _by_route(self) -> dict[tuple[str, str, str], list[Holder[spec.Endpoint]]]:
        routes = distinct_routes(self._routes)
        holders = recognise_endpoints(self.saved, routes).holders
        return {(one.service, one.file, one.title): own for one, own in zip(routes, holders, strict=True)}


def _grouped(key: str, listed: list[Listed], aside: list[Listed]) -> list[list[Holder[Listed]]]:
    """An entry that is set aside under a node's id is more of that node."""
    groups = [[Holder((key, position), node)] for position, node in enumerate(listed)]
    by_id = {own[0].node.id: own for own in groups}
    for position, node in enumerate(aside):
        if node.id not in by_id:
            groups.append(by_id.setdefault(node.id, []))
        by_id[node.id].append(Holder((SET_ASIDE, key, position), node))
    return groups


def _recognised(
    groups: list[list[Holder[Kept]]], new: Sequence[object], pairs: Sequence[tuple[Kept, object]]
) -> Recognised[Kept]:
    unpaired = {id(own[0].node): own for own in groups}
    found = {id(partner): unpaired.pop(id(old)) for old, partner in pairs}
    return Recognised([found.get(id(one), []) for one in new], list(unpaired.values()))
