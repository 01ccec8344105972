"""Group the entities: by the packages that declare them, or else by how they refer to one another."""

import posixpath
from collections import defaultdict
from typing import Literal, NamedTuple

from unwind_analysis.shapes.entities import Entity

# Folders that name a layer or a tool, and not a part of the domain.
_LAYERS = frozenset(
    {"src", "main", "java", "lib", "pkg", "internal", "app", "apps", "modules", "packages", "features"}
    | {"model", "models", "entity", "entities", "domain", "schema", "schemas", "types", "db", "database"}
    | {"data", "persistence", "infrastructure", "orm", "prisma", "ent", "sql", "migrate", "migrations"}
)
_FEWEST_TO_CLUSTER = 6


class Component(NamedTuple):
    name: str
    basis: Literal["package", "clustering"]
    entities: tuple[Entity, ...]


def find_components(entities: list[Entity], project: str) -> list[Component]:
    folders = [[part for part in one.at.path.split("/")[:-1] if part not in _LAYERS] for one in entities]
    shared = len(posixpath.commonprefix(folders))
    home = folders[0][shared - 1] if shared else project
    packages: defaultdict[str, list[Entity]] = defaultdict(list)
    for entity, folder in zip(entities, folders, strict=True):
        packages[folder[shared] if len(folder) > shared else home].append(entity)
    if len(packages) > 1 or len(entities) < _FEWEST_TO_CLUSTER:
        return [Component(name, "package", tuple(own)) for name, own in sorted(packages.items())]
    return _clusters(entities)


def _clusters(entities: list[Entity]) -> list[Component]:
    import networkx

    position = {entity.name: n for n, entity in enumerate(entities)}
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_edges_from(
        (n, position[one.target])
        for n, entity in enumerate(entities)
        for one in entity.relationships
        if position.get(one.target, n) != n
    )
    groups = networkx.community.greedy_modularity_communities(graph) if graph else []
    named: defaultdict[str, list[int]] = defaultdict(list)
    for group in map(sorted, groups):
        # A cluster goes by the entity that most others are tied to.
        named[entities[max(group, key=lambda n: (not entities[n].is_join_table, len(graph[n])))].name] += (
            group
        )
    if alone := [n for n in range(len(entities)) if n not in graph]:
        named["unrelated"] += alone
    return [
        Component(name, "clustering", tuple(entities[n] for n in own)) for name, own in sorted(named.items())
    ]
