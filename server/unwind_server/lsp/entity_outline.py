"""Entities as the side bar, the pickers and the symbols list them."""

from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.domain.components import find_components
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.storing import id_of, spelled_type
from unwind_analysis.text import Span


class ListedEntity(NamedTuple):
    """`detail` is its table, where that has another name. A member is a kind, name, detail and place."""

    id: str
    name: str
    detail: str
    component: str
    span: Span
    members: list[tuple[str, str, str, Span | None]]

    @property
    def title(self) -> str:
        return f"{self.name} · {self.detail}" if self.detail else self.name


def list_entities(catalog: Catalog) -> list[ListedEntity]:
    components = find_components(catalog.entities, catalog.analysis.root.name)
    listed = (_listed(catalog, entity, one.name) for one in components for entity in one.entities)
    return sorted(filter(None, listed), key=lambda one: one.name.lower())


def entities_in(path: str, catalog: Catalog) -> list[ListedEntity]:
    return list(filter(None, (_listed(catalog, one, "") for one in catalog.entities if one.at.path == path)))


def _listed(catalog: Catalog, entity: Entity, component: str) -> ListedEntity | None:
    locate = catalog.details.span
    members = [
        (
            "key" if one.is_primary else "field",
            one.name,
            spelled_type(one) + "?" * one.is_nullable,
            locate(one.at, one.name),
        )
        for one in entity.columns
    ]
    members += [
        ("relationship", one.name, f"{one.kind} {one.target}", locate(one.at, one.name))
        for one in entity.relationships
    ]
    table = "" if entity.table in (None, entity.name) else entity.table or ""
    span = locate(entity.at, entity.name)
    return ListedEntity(id_of(entity), entity.name, table, component, span, members) if span else None
