"""YAML or JSON as a tree with positions.

Scalars stay text, so `on`, `NO` and `200` are what their authors wrote. An alias shares its anchor's node and
is never expanded. What a walk over the tree could not finish, such as an alias bomb, is refused here.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import yaml

from unwind_analysis.drift.scalars import plain_value
from unwind_analysis.drift.stand_ins import restored, with_stand_ins
from unwind_analysis.drift.syntax_faults import TOO_DEEP, json_fault, yaml_fault
from unwind_analysis.limits import MAX_ALIASED_NODES, MAX_DOCUMENT_DEPTH
from unwind_analysis.text import Span, Text

DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")

_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PROPERTY = re.compile(r"(?:!<[^>]*>|[&!][^\s,\[\]{}]*)(?:\s+|#[^\r\n]*)*")
_KEEPS_BLANK_LINES = re.compile(r"[|>]\d?\+")
_TYPE_TAGS = [f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float", "merge")]
_OFFSET_STRIDE = 512


class TreeError(Exception):
    """`offset` counts bytes."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(slots=True, eq=False)
class Node:
    """`start` and `end` count characters; `Tree.offset` turns them into bytes."""

    start: int
    end: int
    # Where it starts without its anchor and its tag.
    content_start: int
    text: str | None = None
    # A scalar's quote, `|` or `>`. It is empty for a plain one.
    style: str = ""
    # Whether its style or its tag makes a scalar a string, whatever it looks like.
    is_string: bool = False
    # With those that `<<` merges in.
    entries: dict[str, "tuple[Node, Node]"] | None = None
    items: Sequence["Node"] = ()
    # A collection's items, or its keys and values in turn, as they stand in the text. Only here are aliases.
    written: Sequence["Node"] = ()
    alias_of: "Node | None" = None
    is_flow: bool = False
    is_shared: bool = False

    @property
    def is_list(self) -> bool:
        return self.text is None and self.entries is None

    @property
    def is_null(self) -> bool:
        return self.text is not None and data_of(self) is None

    @property
    def is_merge_key(self) -> bool:
        return self.text == "<<" and not self.is_string

    def get(self, key: str) -> "Node | None":
        entry = self.pairs().get(key)
        return entry[1] if entry else None

    def text_at(self, key: str) -> str | None:
        node = self.get(key)
        return node.text if node else None

    def pairs(self) -> dict[str, "tuple[Node, Node]"]:
        return self.entries or {}

    def merged(self) -> list["Node"]:
        """Return the mappings that `<<` merges in. Of those that have a key, the first gives its value."""
        pairs = zip(self.written[::2], self.written[1::2], strict=True) if self.entries is not None else ()
        values = [value.alias_of or value for key, value in pairs if key.is_merge_key]
        return [one for value in values for one in (value.items if value.is_list else [value])]


@dataclass(eq=False)
class Tree:
    path: str
    text: Text
    source: str
    root: Node
    has_aliases: bool

    def offset(self, index: int) -> int:
        if self.source.isascii():
            return index
        stride, rest = divmod(index, _OFFSET_STRIDE)
        return self._strides[stride] + len(self.source[index - rest : index].encode())

    def span(self, node: Node) -> Span:
        return Span(self.path, self.offset(node.start), self.offset(node.end))

    @cached_property
    def _strides(self) -> list[int]:
        starts = range(0, len(self.source), _OFFSET_STRIDE)
        return [0, *accumulate(len(self.source[at : at + _OFFSET_STRIDE].encode()) for at in starts)]


def data_of(node: Node, made: dict[Node, Any] | None = None) -> Any:
    """Return the node as JSON data. `made` holds the lists and dictionaries so far, which aliases share."""
    if node.text is not None:
        return node.text if node.is_string else plain_value(node.text)
    made = {} if made is None else made
    if node not in made:
        made[node] = shallow_data_of(node, made)
    return made[node]


def shallow_data_of(node: Node, made: dict[Node, Any]) -> Any:
    """Return a new list or dictionary, whose members are those in `made`."""
    if node.entries is None:
        return [data_of(item, made) for item in node.items]
    return {name: data_of(value, made) for name, (_, value) in node.entries.items()}


def parse_tree(path: str, text: Text) -> Tree:
    source = text.data.decode(errors="replace")
    # An editor's buffer can start with a byte order mark.
    body = f"\n{source[1:]}" if source.startswith("\ufeff") else source
    is_json = path.endswith(".json") and body.lstrip().startswith(("{", "[", "//", "/*"))
    builder = _Builder(body, source)
    try:
        root = builder.build()
    except yaml.YAMLError as error:
        raise builder.error(*((is_json and json_fault(body)) or yaml_fault(body, error))) from error
    if is_json and (fault := json_fault(body)):
        raise builder.error(*fault)
    return Tree(path, text, source, root, has_aliases=builder.aliased > 0)


class _Builder:
    def __init__(self, body: str, source: str) -> None:
        self._body = body
        self._source = source
        self._anchors: dict[str, Node] = {}
        self._measures: dict[Node, tuple[int, int]] = {}
        self.aliased = 0

    def error(self, message: str, index: int) -> TreeError:
        return TreeError(message, len(self._source[:index].encode()))

    def build(self) -> Node:
        masked = with_stand_ins(self._body)
        has_stand_ins = masked != self._body
        opened: list[tuple[Node, list[Node]]] = []
        siblings: list[Node] = []
        # With a line end, a block scalar reads the same at the end of the file as anywhere else.
        events: Iterator[Any] = yaml.parse(masked if masked.endswith("\n") else f"{masked}\n", _LOADER)
        for event in events:
            kind = type(event)
            if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                node, outer = opened.pop()
                self._close(node, siblings, event.end_mark.index)
                siblings = outer
                continue
            start = event.start_mark.index
            node = Node(start, event.end_mark.index, start)
            if kind is yaml.AliasEvent:
                node.alias_of = self._resolve(event.anchor, start, [one for one, _ in opened])
                siblings.append(node)
                continue
            if kind is yaml.ScalarEvent:
                node.style = event.style or ""
                node.is_string = event.tag not in _TYPE_TAGS if event.tag else bool(node.style)
                node.text = restored(event.value, node.style) if has_stand_ins else event.value
                siblings.append(node)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                node.entries = {} if kind is yaml.MappingStartEvent else None
                node.is_flow = bool(event.flow_style)
                siblings.append(node)
                opened.append((node, siblings))
                siblings = []
                if len(opened) >= MAX_DOCUMENT_DEPTH:
                    raise self.error(TOO_DEEP, start)
            elif kind is yaml.DocumentEndEvent:
                break
            else:
                continue
            if event.anchor or event.tag:
                self._read_properties(node, event.anchor, event.tag)
            if node.style in ("|", ">"):
                self._trim_block_scalar(node)
        return siblings[0] if siblings else Node(0, 0, 0, "")

    def _read_properties(self, node: Node, anchor: str | None, tag: str | None) -> None:
        if anchor:
            self._anchors[anchor] = node
        for _ in filter(None, (anchor, tag)):
            if match := _PROPERTY.match(self._body, node.content_start):
                node.content_start = match.end() if node.text is None else min(match.end(), node.end)

    def _trim_block_scalar(self, node: Node) -> None:
        written = self._body[node.content_start : node.end]
        kept = written if _KEEPS_BLANK_LINES.match(written) else written.rstrip(" \r\n")
        node.end = node.content_start + len(kept.removesuffix("\n").removesuffix("\r"))

    def _resolve(self, name: str, index: int, around: list[Node]) -> Node:
        target = self._anchors.get(name)
        if target is None:
            raise self.error(f"no anchor &{name} comes before the alias *{name}", index)
        if target in around:
            raise self.error(f"the alias *{name} is inside its own anchor; use $ref for recursion", index)
        size, depth = self._measure(target)
        self.aliased += size
        if self.aliased > MAX_ALIASED_NODES:
            raise self.error(f"its aliases expand to more than {MAX_ALIASED_NODES:,} values", index)
        if len(around) + depth >= MAX_DOCUMENT_DEPTH:
            raise self.error(TOO_DEEP, index)
        target.is_shared = True
        return target

    def _measure(self, node: Node) -> tuple[int, int]:
        """Return how many values the node would expand to, and how deep."""
        if not node.written:
            return 1, 0
        if node not in self._measures:
            sizes, depths = zip(*[self._measure(one.alias_of or one) for one in node.written], strict=True)
            self._measures[node] = 1 + sum(sizes), 1 + max(depths)
        return self._measures[node]

    def _close(self, node: Node, written: list[Node], end: int) -> None:
        node.written = written
        node.end = end if node.is_flow else written[-1].end
        if node.entries is None:
            node.items = [one.alias_of or one for one in written]
            return
        merge_key = None
        for key, value in zip(written[::2], written[1::2], strict=True):
            name = (key.alias_of or key).text
            if name is None:
                raise self.error("a key must be text; quote it if it starts with a bracket", key.start)
            if name.startswith("\xa0") and not key.style:
                raise self.error("YAML is indented with spaces, and this is a no-break space", key.start)
            if name in node.entries:
                raise self.error(f"the key {json.dumps(name, ensure_ascii=False)} is repeated", key.start)
            if name == "<<" and key.is_merge_key:
                merge_key = key
            else:
                node.entries[name] = key.alias_of or key, value.alias_of or value
        for other in node.merged() if merge_key else ():
            if merge_key and other.entries is None:
                raise self.error("<< merges only mappings", merge_key.start)
            node.entries = {k: v for k, v in other.pairs().items() if k not in node.entries} | node.entries
