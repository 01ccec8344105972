"""The nodes on which a person can give a verdict, and the names by which they can be meant."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.routing.templates import shape
from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.matching import distinct_routes, match_fields
from unwind_analysis.saved.notes import Holder, Listed, recognise_endpoints, recognise_entities
from unwind_analysis.saved.reading import Pointer, Saved
from unwind_analysis.saved.rescanning import identity_of
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.storing import id_of
from unwind_analysis.text import Span
from unwind_model import spec
from unwind_model.ids import endpoint_id

_MOST_CHOICES = 5


class RefusalError(Exception):
    """A decision cannot be stored. The message says why."""


class Node(NamedTuple):
    """`pointers` lead to it in the saved data. Without any, it can be set aside as `identity` in `list_key`.

    A field has its entity's identity, and its own `field` name.
    """

    id: str
    title: str
    names: frozenset[str]
    pointers: tuple[Pointer, ...]
    list_key: str
    identity: Data
    field: str | None = None
    route: Route | None = None
    entity: Entity | None = None


def route_name(route: Route) -> str:
    """Return a name that no other node has."""
    return endpoint_id(route.file, route.method, route.path, route.service)


def all_nodes(catalog: Catalog, saved: Saved) -> Iterator[Node]:
    """Yield those of the code, and those that only the saved Spec has."""
    yield from endpoint_nodes(catalog, saved)
    yield from _entity_nodes(catalog, saved)
    for position, operation in enumerate(saved.spec.operations):
        if name := str(operation.get("id") or operation.get("name") or ""):
            title = name.rpartition(":")[2]
            yield Node(name, title, frozenset({name, title}), (("operations", position),), "operations", {})


def endpoint_nodes(catalog: Catalog, saved: Saved) -> Iterator[Node]:
    routes = distinct_routes(catalog.analysis.routing.routes)
    holders, gone = recognise_endpoints(saved, routes)
    for route, own in zip(routes, holders, strict=True):
        home = route.handler.definition or route.handler.mention
        endpoint = spec.Endpoint(
            id=endpoint_id(route.file, route.method, route.path),
            service=route.service,
            method=route.method,
            path=route.path,
            handler=spec.Handler(name=route.handler.name, file=home and home.path),
        )
        node = _node("endpoints", endpoint, route.title, own, route_name(route))
        yield node._replace(id=route_name(route), route=route)
    for own in gone:
        yield _node("endpoints", own[0].node, f"{own[0].node.method} {own[0].node.path}", own)


def choose(nodes: list[Node], name: str) -> Node:
    """It raises RefusalError unless just one node goes by the name."""
    name = name.strip()
    found = [one for one in nodes if name in (one.id, one.title)]
    found = found or [one for one in nodes if name in one.names]
    found = found or [one for one in nodes if _loose(name) in map(_loose, one.names)]
    if not found:
        raise RefusalError(f'there is no node {name!r}; name one as "POST /orders", Order or Order.total')
    if found[1:]:
        choices = ", ".join(repr(one.id) for one in found[:_MOST_CHOICES])
        raise RefusalError(f"{name!r} can be {len(found)} nodes; name one by its id: {choices}")
    return found[0]


def place_of(node: Node, catalog: Catalog) -> Span | None:
    if node.route or not node.entity:
        return node.route.registration.focus if node.route else None
    column = next((one for one in node.entity.columns if one.name == node.field), None)
    return catalog.details.span(column.at, column.name) if column else catalog.details.span(node.entity.at)


def _entity_nodes(catalog: Catalog, saved: Saved) -> Iterator[Node]:
    holders, gone = recognise_entities(saved, catalog.entities)
    pairs: list[tuple[Entity | None, list[Holder[spec.Entity]]]] = [
        *zip(catalog.entities, holders, strict=True)
    ]
    for entity, own in pairs + [(None, own) for own in gone]:
        stored = (
            spec.Entity(id=id_of(entity), name=entity.name, table=entity.table) if entity else own[0].node
        )
        node = _node("entities", stored, stored.name, own, stored.table or stored.name)._replace(
            entity=entity
        )
        yield node
        columns = entity.columns if entity else ()
        fields: dict[str, list[Pointer]] = {one.name: [] for one in columns}
        for pointer, holder in own:
            names = {id(old): new.name for old, new in match_fields(holder.fields, columns).pairs}
            for position, one in enumerate(holder.fields):
                fields.setdefault(names.get(id(one), one.name), []).append((*pointer, "fields", position))
        for name, pointers in fields.items():
            yield node._replace(
                id=f"{node.id}.{name}",
                title=f"{node.title}.{name}",
                names=frozenset(f"{one}.{name}" for one in node.names),
                pointers=tuple(pointers),
                field=name,
            )


def _node(key: str, stored: Listed, title: str, holders: list[Holder[Listed]], *more: str) -> Node:
    known: list[Listed] = [one.node for one in holders]
    names = {stored.id, title, *more, *(name for one in known for name in (one.id, *(one.aliases or ())))}
    pointers = tuple(one.pointer for one in holders)
    return Node(stored.id, title, frozenset(names), pointers, key, identity_of(known[0] if known else stored))


def _loose(name: str) -> str:
    method, _, path = name.partition(" /")
    return f"{method.upper()} {shape(f'/{path}')}" if " /" in name else name.lower()
