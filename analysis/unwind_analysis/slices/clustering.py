"""Cluster seeds into slices, over the graph of their imports, calls and uses of entities.

A seed that is a feature in its own right stays. The others join, smallest first, the cluster to which they
are tied most closely and which has room for them. Everything is visited in sorted order.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import networkx

from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.seeding import Seed
from unwind_analysis.slices.words import word_of, words_in_route

_FEWEST_IDS = 3
_FEWEST_ENDPOINTS = 5
# A slice that no folder vouches for has at least this share of the endpoints and entities.
_SMALLEST_SHARE = 1 / 50
# `issue_categories` is as close to `issues` as this many ties that it shares with nobody.
_WEIGHT_OF_A_NAME = 3
_HUB_DAMPING = 1 / 3
_REST = "misc"


@dataclass
class Cluster:
    """Its first seed names it."""

    seeds: list[Seed]
    ids: list[str]

    @property
    def name(self) -> str:
        return self.seeds[0].name or _REST


def clusters_of(
    inventory: Inventory, seeds: list[Seed], imports: Iterable[tuple[int, int, str]], limit: int
) -> list[Cluster]:
    """Each of `imports` has the positions of two seeds, and the file that the first imports of the second."""
    graph = _graph(inventory, seeds, imports)
    clusters = {at: Cluster([seed], list(seed.ids)) for at, seed in enumerate(seeds)}
    fewest = min(max(_FEWEST_IDS, _SMALLEST_SHARE * _surface(inventory, inventory.nodes)), limit / 2)
    loose = {at for at, one in clusters.items() if not _stands(inventory, one, fewest)}
    rest = Cluster([Seed((), _REST)], [])
    while loose:
        at = min(loose, key=lambda one: (len(clusters[one].ids), one))
        loose.remove(at)
        roomy = [one for one in graph[at] if one != at and len(clusters[one].ids + clusters[at].ids) <= limit]
        # The parts of an app that is too large stay among themselves.
        if (app := clusters[at].seeds[0].app) is not None:
            roomy = [one for one in roomy if clusters[one].seeds[0].app == app]
        if not roomy:
            if app is None and _surface(inventory, clusters[at].ids) < fewest:
                rest.ids += clusters.pop(at).ids
                graph.remove_node(at)
            continue
        home = max(sorted(roomy), key=lambda one: _pull(graph, at, one))
        _contract(graph, home, at)
        both = clusters[home], clusters.pop(at)
        named = [seed for one in both for seed in one.seeds]
        if home in loose:
            named.sort(key=lambda one: (not one.name, -_surface(inventory, one.ids), -len(one.ids)))
        clusters[home] = Cluster(named, [identity for one in both for identity in one.ids])
        if _stands(inventory, clusters[home], fewest):
            loose.discard(home)
    smallest = min(clusters.values(), key=lambda one: len(one.ids), default=None)
    if smallest and len(rest.ids) < _FEWEST_IDS and len(smallest.ids + rest.ids) <= limit:
        # A health check or two are not worth a slice.
        smallest.ids += rest.ids
        rest.ids = []
    found = [*clusters.values(), *[rest] * bool(rest.ids)]
    return [part for one in found for part in _halved(inventory, one, limit)]


def _stands(inventory: Inventory, cluster: Cluster, fewest: float) -> bool:
    """A feature serves something. Without a table of its own, it takes more to be one."""
    entities = sum(one in inventory.entities for one in cluster.ids)
    endpoints = _surface(inventory, cluster.ids) - entities
    if not cluster.seeds[0].name or (inventory.endpoints and not endpoints):
        return False
    if cluster.seeds[0].is_folder:
        return bool(entities) or endpoints >= max(_FEWEST_IDS, fewest / 10)
    return endpoints + entities >= (fewest if entities else max(fewest, _FEWEST_ENDPOINTS))


def _surface(inventory: Inventory, ids: Iterable[str]) -> int:
    """Helpers are many, and make no feature. In a Spec with no endpoints, operations stand for them."""
    return sum(one not in inventory.operations or not inventory.endpoints for one in ids)


def _graph(
    inventory: Inventory, seeds: list[Seed], imports: Iterable[tuple[int, int, str]]
) -> "networkx.Graph[int]":
    """What many seeds need, as they do the users' table, says little about any of them."""
    place = {identity: at for at, seed in enumerate(seeds) for identity in seed.ids}
    ties = Counter(
        (place[one], place[needed], needed) for one in sorted(place) for needed in inventory.needs[one]
    )
    ties.update(imports)
    users = Counter(needed for _, _, needed in ties)
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(range(len(seeds)))
    for (user, owner, needed), count in sorted(ties.items()):
        _strengthen(graph, user, owner, math.sqrt(count) / users[needed])
    for at, other in _namesakes({seed.key: at for at, seed in enumerate(seeds)}):
        _strengthen(graph, at, other, _WEIGHT_OF_A_NAME)
    for entity, endpoints in _resources(inventory).items():
        for one in endpoints:
            _strengthen(graph, place[entity], place[one], _WEIGHT_OF_A_NAME / len(endpoints))
    return graph


def _resources(inventory: Inventory) -> dict[str, list[str]]:
    """Return for each entity the endpoints whose routes end in its name."""
    named = defaultdict(list)
    for identity, endpoint in sorted(inventory.endpoints.items()):
        for word in words_in_route(endpoint.path)[-1:]:
            named[word.key].append(identity)
    words = {identity: word_of(one.name) for identity, one in sorted(inventory.entities.items())}
    return {identity: named[word.key] for identity, word in words.items() if word}


def _namesakes(places: Mapping[tuple[str, ...], int]) -> Iterable[tuple[int, int]]:
    for (*above, word), at in places.items():
        while word:
            word = word.rpartition("-")[0]
            if (other := places.get((*above, word))) is not None:
                yield at, other
                break


def _pull(graph: "networkx.Graph[int]", one: int, other: int) -> float:
    """Modularity would rather join two strangers than a hub, and plain weight always the hub."""
    # Rounding keeps the last bits of a sum from breaking a tie.
    return round(float(graph[one][other]["weight"] / graph.degree(other, "weight") ** _HUB_DAMPING), 9)


def _strengthen(graph: "networkx.Graph[int]", one: int, other: int, weight: float) -> None:
    graph.add_edge(one, other, weight=graph.get_edge_data(one, other, {"weight": 0})["weight"] + weight)


def _contract(graph: "networkx.Graph[int]", home: int, guest: int) -> None:
    for other, edge in list(graph[guest].items()):
        _strengthen(graph, home, home if other == guest else other, edge["weight"])
    graph.remove_node(guest)


def _halved(inventory: Inventory, cluster: Cluster, limit: int) -> list[Cluster]:
    """Where names tell no ids apart, cut where the fewest ties cross."""
    if len(cluster.ids) <= limit:
        return [cluster]
    ids = sorted(cluster.ids)
    place = {identity: at for at, identity in enumerate(ids)}
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(place.values())
    graph.add_edges_from(
        (place[one], place[own]) for one in ids for own in inventory.needs[one] if own in place
    )
    start = set(range(len(ids) // 2)), set(range(len(ids) // 2, len(ids)))
    halves = networkx.community.kernighan_lin_bisection(graph, start, seed=0)
    parts = (Cluster(cluster.seeds, [ids[at] for at in half]) for half in sorted(map(sorted, halves)))
    return [own for one in parts for own in _halved(inventory, one, limit)]
