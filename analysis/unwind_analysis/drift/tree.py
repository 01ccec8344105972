"""YAML or JSON as a tree with positions.

Scalars stay text, so `on`, `NO` and `200` are what their authors wrote. An alias shares its anchor's node and
is never expanded, so an alias bomb costs nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from unwind_analysis.limits import MAX_DOCUMENT_DEPTH
from unwind_analysis.text import Text

_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# Valid in JSON or YAML 1.2, but refused or taken for a line break by libyaml. The blanks keep the length.
_TROUBLE = re.compile(
    r"\\u[dD][89a-fA-F]\w\w|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
)


class TreeError(Exception):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(slots=True, eq=False)
class Node:
    """`start` and `end` count characters; `Tree.offset` turns them into bytes."""

    start: int
    end: int
    text: str | None = None
    entries: dict[str, "tuple[Node, Node]"] | None = None
    items: list["Node"] = field(default_factory=list)
    # Where a collection's last value ends, which is before any comments and its closing bracket.
    content_end: int = 0
    is_flow: bool = False
    is_shared: bool = False

    def get(self, key: str) -> "Node | None":
        entry = self.pairs().get(key)
        return entry[1] if entry else None

    def text_at(self, key: str) -> str | None:
        node = self.get(key)
        return node.text if node else None

    def pairs(self) -> dict[str, "tuple[Node, Node]"]:
        """Return the keys and values of a mapping, with those that `<<` merges in."""
        if not self.entries or "<<" not in self.entries:
            return self.entries or {}
        merged = self.entries["<<"][1]
        inherited = {
            key: entry for one in merged.items or [merged] for key, entry in (one.entries or {}).items()
        }
        return inherited | self.entries


@dataclass(eq=False)
class Tree:
    path: str
    text: Text
    source: str
    root: Node

    def offset(self, index: int) -> int:
        return _byte_offset(self.source, index)


def parse_tree(path: str, text: Text) -> Tree:
    source = text.data.decode(errors="replace")
    try:
        root = _build(_TROUBLE.sub(lambda match: "_" * len(match.group()), source))
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.index if error.problem_mark else 0
        raise TreeError(error.problem or "it is malformed", _byte_offset(source, index)) from error
    except yaml.YAMLError as error:
        raise TreeError(str(error).splitlines()[0], 0) from error
    return Tree(path, text, source, root)


def _build(source: str) -> Node:
    top = Node(0, 0)
    open_nodes, content_end = [top], 0
    anchors: dict[str, Node] = {}
    events: Iterator[Any] = yaml.parse(source, _LOADER)
    for event in events:
        kind = type(event)
        if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = open_nodes.pop()
            _close(closed, event.end_mark.index, content_end)
            content_end = closed.end if closed.is_flow else content_end
            continue
        if kind is yaml.DocumentEndEvent:
            break
        node = Node(event.start_mark.index, event.end_mark.index)
        content_end = node.end
        if kind is yaml.AliasEvent:
            node = anchors.get(event.anchor, node)
            node.is_shared = True
        elif kind is yaml.ScalarEvent:
            node.text = event.value
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            node.entries, node.is_flow = (
                {} if kind is yaml.MappingStartEvent else None,
                bool(event.flow_style),
            )
        else:
            continue
        open_nodes[-1].items.append(node)
        if event.anchor and kind is not yaml.AliasEvent:
            anchors[event.anchor] = node
        if kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            open_nodes.append(node)
            if len(open_nodes) > MAX_DOCUMENT_DEPTH:
                raise TreeError(f"it is nested more than {MAX_DOCUMENT_DEPTH} deep", 0)
    return top.items[0] if top.items else top


def _close(node: Node, end: int, content_end: int) -> None:
    node.end, node.content_end = end, content_end
    if node.entries is not None:
        node.entries = {
            key.text or "": (key, value) for key, value in zip(node.items[::2], node.items[1::2], strict=True)
        }
        node.items = []


def _byte_offset(source: str, index: int) -> int:
    return index if source.isascii() else len(source[:index].encode())
