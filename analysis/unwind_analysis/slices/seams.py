"""What slices need of each other, how well each holds together, and the order in which to rebuild them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from unwind_analysis.slices.inventory import Inventory
from unwind_model.slices import Cycle, Seam


class Ties(NamedTuple):
    cohesion: dict[str, float]
    seams: dict[str, list[Seam]]


def ties_of(
    inventory: Inventory, owners: Mapping[str, str], imports: Mapping[str, Mapping[str, int]]
) -> Ties:
    """`imports` has every slice, with how often its files import those of each other one."""
    uses: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for identity, owner in owners.items():
        for needed in inventory.needs[identity]:
            uses[owner][owners[needed]].append(needed)
    ties = Ties({}, {})
    for name, imported in imports.items():
        own, total = uses[name], sum(map(len, uses[name].values()))
        ties.cohesion[name] = round(len(own[name]) / total, 2) if total else 1.0
        ties.seams[name] = [
            Seam(
                slice=other, ids=sorted(set(own[other])), uses=len(own[other]), imports=imported.get(other, 0)
            )
            for other in sorted((own.keys() | imported.keys()) & imports.keys() - {name})
        ]
    return ties


def rebuild_order(seams: Mapping[str, list[Seam]]) -> tuple[list[str], list[Cycle]]:
    """A slice comes after those that it needs. Those that need each other stay together."""
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(sorted(seams))
    graph.add_edges_from((one.slice, name) for name, own in seams.items() for one in own)
    condensed = networkx.condensation(graph)
    members: dict[int, list[str]] = {one: sorted(condensed.nodes[one]["members"]) for one in condensed}
    ordered = networkx.lexicographical_topological_sort(condensed, key=lambda one: members[one][0])
    groups = [_untangled(members[one], seams) for one in ordered]
    cycles = [Cycle(name=f"{one[0]}-cycle", slices=one) for one in groups if len(one) > 1]
    return [name for group in groups for name in group], cycles


def _untangled(names: list[str], seams: Mapping[str, list[Seam]]) -> list[str]:
    """Take next the slice that needs least of those that are left, against what they need of it."""
    left, ordered = list(names), []
    while left:
        needing, needed = Counter[str](), Counter[str]()
        for name in left:
            for seam in (one for one in seams[name] if one.slice in left):
                needing[name] += seam.uses + seam.imports
                needed[seam.slice] += seam.uses + seam.imports
        ordered.append(min(left, key=lambda one: needing[one] / (needed[one] + 0.5)))
        left.remove(ordered[-1])
    return ordered
