"""How a Spec's endpoints belong together: which makes the row that another needs, and which reads it back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from unwind_analysis.routing import templates
from unwind_model.spec import Endpoint, Entity, EntityField, Spec
from unwind_play.design.selecting import contract_of, select
from unwind_play.scenarios.deriving.reach import Reach, reach_of
from unwind_play.scenarios.deriving.schemas import Schemas
from unwind_play.scenarios.names import folded, is_id, stem_of
from unwind_play.scenarios.places import Place

PARAMETER = re.compile(r"\{([^{}]*)\}")

_MAKING_WORDS = ("create", "new", "add")
_REFERENCE = re.compile(r"ref\((.*)\)(\[\])?")


@dataclass(frozen=True, eq=False)
class Route:
    """`shape` is its path without the names of parameters, and `noun` the last word in it."""

    endpoint: Endpoint
    method: str
    shape: str
    noun: str
    reach: Reach
    entity: Entity | None

    @property
    def title(self) -> str:
        return f"{self.endpoint.method} {self.endpoint.path}"

    @property
    def parameters(self) -> list[str]:
        return templates.parameter_names(self.endpoint.path)

    @property
    def is_safe(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS")

    @property
    def answer(self) -> Any:
        """The schema of a success."""
        return next((one for key, one in sorted(self.endpoint.responses.items()) if key.startswith("2")), {})

    @property
    def successes(self) -> list[int | str]:
        return [*self.statuses(*range(200, 400))] or ["2XX", "3XX"]

    def statuses(self, *wanted: int) -> list[int]:
        return [one for one in wanted if str(one) in self.endpoint.responses]

    def column(self, name: str) -> EntityField | None:
        spellings = (folded(name), f"{folded(name)}id")
        fields = self.entity.fields if self.entity else []
        return next((one for own in spellings for one in fields if folded(one.name) == own), None)

    def collection_of(self, parameter: str) -> str:
        """Return the shape of the path before a parameter."""
        return templates.shape(self.endpoint.path.partition(f"{{{parameter}}}")[0])


class Api:
    """One service, without its DONT nodes."""

    def __init__(self, whole: Spec, service: str | None) -> None:
        """It raises DesignError."""
        spec = select(whole, service)
        # By endpoint, the statuses with which its contract may refuse a request that fits its schemas.
        self.risks: dict[str, list[int]] = {}
        if any(map(contract_of, spec.endpoints)):
            from unwind_play.contracts.bounds import with_bounds

            spec, self.risks = with_bounds(spec)
        self.spec, self.schemas = spec, Schemas(spec.schemas)
        self.dropped_fields = {
            (one.id, folded(own.name))
            for one in whole.entities
            for own in one.fields
            if own.priority == "DONT"
        }
        self._entities = {
            stem_of(name): one for one in reversed(spec.entities) for name in (one.table, one.name) if name
        }
        by_id = {one.id: one for one in spec.entities}
        operations = {str(one.get(key)): one for one in spec.operations for key in ("function", "id")}
        self.routes = [self._route(one, reach_of(one, operations), by_id) for one in spec.endpoints]
        self._at = {(one.method, one.shape): one for one in reversed(self.routes)}
        self._collections = {one.collection_of(name) for one in self.routes for name in one.parameters}
        self.creators = [one for one in self.routes if self._creates(one)]

    def at(self, method: str, shape: str) -> Route | None:
        return self._at.get((method, shape))

    def is_collection(self, route: Route) -> bool:
        return route.shape in self._collections

    def creator_at(self, collection: str) -> Route | None:
        shapes = (collection, *(f"{collection.rstrip('/')}/{one}" for one in _MAKING_WORDS))
        return next(filter(None, (self.at("POST", one) for one in shapes)), None)

    def creator_for_parameter(self, route: Route, name: str) -> Route | None:
        collection = route.collection_of(name)
        if creator := self.creator_at(collection):
            return creator
        nouns = [name, collection.rpartition("/")[2]]
        if named := next(filter(None, (self.creator_named(one, route) for one in nouns)), None):
            return named
        # As `/profiles/{username}` does, a path may address a row by a unique field.
        owners = (one for one in self.creators if (own := one.column(name)) and own.unique)
        return None if is_id(name) else self._nearest(list(owners), route)

    def creator_named(self, noun: str, near: Route) -> Route | None:
        stem = stem_of(noun)
        entity = self._entities.get(stem)
        fitting = [
            one for one in self.creators if stem_of(one.noun) == stem or (entity and one.entity is entity)
        ]
        return self._nearest(fitting, near) if stem else None

    def referent(self, route: Route, name: str) -> str | None:
        """Return the name of what a field of a request points to."""
        column = route.column(name)
        if column and (found := _REFERENCE.fullmatch(column.type)):
            return found[1]
        related = route.entity.relationships if route.entity else []
        if target := next((one.target for one in related if stem_of(one.name) == stem_of(name)), None):
            return target
        is_known = stem_of(name) in self._entities or self.creator_named(name, route)
        return name if is_id(name) and stem_of(name) and is_known else None

    def reader_after(self, route: Route) -> Route | None:
        """Return the endpoint that shows what a write did."""
        shape = route.shape
        if route in self.creators:
            collection = shape.rpartition("/")[0] if shape.endswith(_MAKING_WORDS) else shape
            if reader := self.at("GET", f"{collection.rstrip('/')}/{{}}") or self.at("GET", collection):
                return reader
        while not (reader := self.at("GET", shape)) and "{}" in shape:
            shape = shape.rpartition("/")[0]
        return reader

    def place_in(self, route: Route, name: str) -> Place | None:
        """Return where an answer has a field of the row that it is about."""
        members = dict(self.schemas.members(route.answer))
        for place in members:
            # An inner object of a row is another row, so only wrappers count.
            holders = (members[place[:depth]].properties for depth in range(len(place) - 1))
            if place and folded(str(place[-1])) == folded(name) and not any("id" in one for one in holders):
                return place
        return None

    def lists_in(self, route: Route) -> Iterator[Place]:
        return (place for place, one in self.schemas.members(route.answer) if one.type == "array")

    def _route(self, endpoint: Endpoint, reach: Reach, by_id: dict[str, Entity]) -> Route:
        shape = templates.shape(endpoint.path)
        words = (one for one in reversed(shape.split("/")) if "{" not in one and one not in _MAKING_WORDS)
        noun = next(words, "")
        handled = endpoint.handling.entity if endpoint.handling else None
        used = (by_id.get(str(one)) for one in (handled, *reach.targets("create"), *reach.targets("update")))
        entity = (self._entities.get(stem_of(noun)) if noun else None) or next(filter(None, used), None)
        return Route(
            endpoint, "GET" if endpoint.method == "ANY" else endpoint.method, shape, noun, reach, entity
        )

    def _creates(self, route: Route) -> bool:
        if route.method != "POST" or route.shape.endswith("}"):
            return False
        handling = route.endpoint.handling
        is_written = route.entity and route.entity.id in route.reach.targets("create")
        is_said = route.statuses(201) or (handling and handling.action == "create")
        return bool(is_written or is_said or self.is_collection(route))

    def _nearest(self, creators: list[Route], near: Route) -> Route | None:
        def distance(one: Route) -> tuple[Any, ...]:
            pairs = zip(one.shape.split("/"), near.shape.split("/"), strict=False)
            shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
            is_conditional = one.endpoint.resolution == "conditional"
            return is_conditional, -len(shared), not self.is_collection(one), len(one.parameters)

        return min(creators, key=distance, default=None)
