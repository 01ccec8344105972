"""Put what refers to other things after them."""

from collections.abc import Iterable, Mapping

from unwind_play.design.names import Name


def in_order(needs: Mapping[Name, Iterable[Name]]) -> list[tuple[Name, bool]]:
    """Return each name with whether it leads back to itself."""
    import networkx

    graph: networkx.DiGraph[Name] = networkx.DiGraph()
    graph.add_nodes_from(needs)
    graph.add_edges_from((needed, name) for name, own in needs.items() for needed in own)
    circles = networkx.condensation(graph)
    members = {circle: sorted(circles.nodes[circle]["members"]) for circle in circles}
    return [
        (name, len(members[circle]) > 1 or graph.has_edge(name, name))
        for circle in networkx.lexicographical_topological_sort(
            circles, key=lambda one: members[one][0].snake
        )
        for name in members[circle]
    ]
