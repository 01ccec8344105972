"""Read and edit YAML or JSON text. It shares no code with the product, whose fixes it has to judge."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import yaml

Json = dict[str, Any]
Pointer = tuple[str | int, ...]

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DUMPER: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_WIDTH = 1000


class _Entry(NamedTuple):
    """It starts at its key, or at its dash."""

    key: Any
    start: int
    end: int
    node: Any


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._root = yaml.compose(text, _LOADER)

    @cached_property
    def data(self) -> Any:
        return _data_of(self._root)

    def pointer_at(self, offset: int) -> Pointer:
        """Return the innermost entry around a byte."""
        index, node = len(self.text.encode()[:offset].decode()), self._root
        pointer: Pointer = ()
        while entry := next((one for one in self._entries(node) if one.start <= index < one.end), None):
            pointer, node = (*pointer, entry.key), entry.node
        return pointer

    def rewritten(self, data: Json) -> str:
        """Return text that reads as the data, in which each entry that is unchanged keeps its bytes."""
        return self._refilled(0, len(self.text), self._root, self.data, data)

    def _refilled(self, start: int, end: int, node: Any, old: Any, new: Any) -> str:
        entries, text = self._entries(node), self.text
        first = entries[0].start
        column = first - text.rfind("\n", 0, first) - 1
        is_inline = node.flow_style and "\n" not in text[node.start_mark.index : first]
        line_break = " " if is_inline else "\n" + " " * column
        parts: list[str] = []
        for key, place in _aligned(old, new):
            gap = text[entries[place - 1].end : entries[place].start] if place else None
            parts += [gap or "," * bool(node.flow_style) + line_break] if parts else []
            kept = None if place is None else self._kept(entries[place], old[entries[place].key], new[key])
            parts.append(kept or _spelled(key, new[key], node.flow_style).replace("\n", line_break))
        return text[start:first] + "".join(parts) + text[entries[-1].end : end]

    def _kept(self, entry: _Entry, old: Any, new: Any) -> str | None:
        if old == new:
            return self.text[entry.start : entry.end]
        is_refillable = old and new and _are_alike_collections(old, new)
        return self._refilled(entry.start, entry.end, entry.node, old, new) if is_refillable else None

    def _entries(self, node: Any) -> list[_Entry]:
        if isinstance(node, yaml.MappingNode):
            return [_Entry(key.value, key.start_mark.index, self._end(one), one) for key, one in node.value]
        found = []
        for place, item in enumerate(node.value if isinstance(node, yaml.SequenceNode) else ()):
            start = item.start_mark.index
            start = start if node.flow_style else self.text.rindex("-", 0, start)
            found.append(_Entry(place, start, self._end(item), item))
        return found

    def _end(self, node: Any) -> int:
        while not (isinstance(node, yaml.ScalarNode) or node.flow_style):
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        start: int = node.start_mark.index
        return start + len(self.text[start : node.end_mark.index].rstrip())


def to_yaml(data: Any) -> str:
    """An object that occurs twice gets an anchor."""
    text: str = yaml.dump(data, Dumper=_DUMPER, sort_keys=False, allow_unicode=True, width=_WIDTH)
    return text


def copy_of(data: Any) -> Any:
    return json.loads(json.dumps(data))


def value_at(data: Any, pointer: Pointer) -> Any:
    for key in pointer:
        data = data[key]
    return data


def is_within(pointer: Pointer, outer: Pointer) -> bool:
    return pointer[: len(outer)] == outer


def changed_places(old: Any, new: Any, at: Pointer = ()) -> Iterator[Pointer]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ((*at, key) for key in old.keys() ^ new.keys())
        for key in old.keys() & new.keys():
            yield from changed_places(old[key], new[key], (*at, key))
    elif _are_alike_collections(old, new) and len(old) == len(new):
        for place, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from changed_places(before, after, (*at, place))
    else:
        yield at


def differs_only_where_changed(first: Source, second: Source) -> bool:
    """Cut the entries whose values differ out of both texts. What is left must be the same, byte for byte."""
    return first.rewritten(_common(first.data, second.data)) == second.rewritten(
        _common(second.data, first.data)
    )


def _common(own: Any, other: Any) -> Any:
    if own == other:
        return own
    if not _are_alike_collections(own, other):
        return None
    if isinstance(own, dict):
        return {key: _common(value, other[key]) for key, value in own.items() if key in other}
    if len(own) == len(other):
        return list(map(_common, own, other))
    return [one for one in own if one in other]


def _aligned(old: Any, new: Any) -> Iterator[tuple[Any, int | None]]:
    """Give each key or index of the new collection its place in the old."""
    if isinstance(new, dict):
        places = {key: place for place, key in enumerate(old)}
        yield from ((key, places.get(key)) for key in new)
    else:
        for index, item in enumerate(new):
            yield index, index if len(old) == len(new) else old.index(item) if item in old else None


def _are_alike_collections(first: Any, second: Any) -> bool:
    return isinstance(first, dict | list) and type(first) is type(second)


def _spelled(key: str | int, value: Any, is_flow: bool) -> str:
    if is_flow:
        return (f"{json.dumps(key)}: " if isinstance(key, str) else "") + json.dumps(value, indent=2)
    return to_yaml(copy_of({key: value} if isinstance(key, str) else [value])).rstrip("\n")


def _data_of(node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: _data_of(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return list(map(_data_of, node.value))
    if node.tag.endswith(":str"):
        return node.value
    try:
        return json.loads(node.value or "null")
    except ValueError:
        return node.value
