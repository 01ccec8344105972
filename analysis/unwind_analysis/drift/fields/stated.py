"""A document's schemas as plain data, with the way back to where each is written."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from unwind_analysis.drift.fields.shape import Shape
from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.tree import Node, data_of
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.text import Span

Follow = Callable[[Written], Written | None]

_UNREAD = ("example", "examples", "default", "description")


class Stated:
    def __init__(self, follow: Follow) -> None:
        self._follow = follow
        self._data: dict[Node, Any] = {}
        self._places: dict[int, Written] = {}
        self._shapes: dict[int, Shape] = {}

    def schema(self, written: Written | None) -> Schema | None:
        data = self._read(written) if written else None
        return data if isinstance(data, dict) else None

    def shape(self, schema: Schema) -> Shape:
        if id(schema) not in self._shapes:
            self._shapes[id(schema)] = Shape(schema, self.target)
        return self._shapes[id(schema)]

    def target(self, schema: Schema) -> Schema | None:
        return self.schema(self._follow(self.place(schema)))

    def place(self, schema: Schema) -> Written:
        return self._places[id(schema)]

    def token(self, schema: Schema, *keywords: str) -> Span:
        """Return the value of the first of these keywords that a schema has, or else the schema's name."""
        place = self.place(schema)
        return next(filter(None, map(place.get, keywords)), place).span

    def name(self, shape: Shape) -> str | None:
        """Return the name of the shared schema that a shape stands for, unless it only builds on one."""
        if not shape.references or "properties" in shape.schema or len(shape.schema.get("allOf") or "") > 1:
            return None
        file, _, pointer = str(shape.references[0]["$ref"]).partition("#")
        return pointer.rpartition("/")[2] or PurePosixPath(file).stem or None

    def _read(self, written: Written, *, is_named_map: bool = False) -> Any:
        node = written.node
        if node.text is not None:
            return data_of(node)
        if node not in self._data:
            if node.entries is None:
                listed = self._data[node] = []
                listed += map(self._read, written.items())
            else:
                mapping = self._data[node] = {}
                self._places[id(mapping)] = written
                for name, value in written.pairs().items():
                    if is_named_map or name not in _UNREAD:
                        is_map = name == "properties" and not is_named_map
                        mapping[name] = self._read(value, is_named_map=is_map)
        return self._data[node]
