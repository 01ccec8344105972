"""The call graph, as it is printed. `docs/graph.md` describes it."""

from typing import Literal

from unwind_model.spec import Node

DefinitionKind = Literal["module", "class", "function", "method"]
EdgeKind = Literal["calls", "reads", "writes", "inherits", "includes"]
Resolution = Literal["project", "library", "unresolved"]


class GraphNode(Node):
    id: str
    kind: DefinitionKind
    name: str
    file: str
    line: int
    parent: str | None = None


class GraphEdge(Node):
    """`target` is the id of a node or of an entity. With `field`, it is the class of the method's object."""

    kind: EdgeKind
    source: str
    target: str | None = None
    name: str
    field: str | None = None
    resolution: Resolution
    file: str
    line: int


class CallGraph(Node):
    nodes: list[GraphNode]
    edges: list[GraphEdge]
