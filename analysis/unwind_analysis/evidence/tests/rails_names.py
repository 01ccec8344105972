"""The names of Rails' path helpers, worked out from the blocks around each route."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.evidence.tests.source import Source
from unwind_analysis.facts import Route
from unwind_analysis.frameworks.rails.inflections import Inflections

_HEAD = re.compile(r"""(\w+)[ (]*(?:[:"']([\w/-]+)(?=["',\s)]|$))?""")
_GIVEN = re.compile(r"""(?:\bas:|:as\s*=>)\s*[:"'](\w+)""")
_ON_COLLECTION = re.compile(r"(?:\bon:|:on\s*=>)\s*:collection")
_BLOCK = re.compile(r"(?m)^[ \t]*(?=(?:namespace|scope|resources?|collection)\b)")
_RANKS = 3


class _Statement(NamedTuple):
    """`name` is what `as:` gives, or else the first argument."""

    verb: str
    name: str
    is_on_collection: bool


class RailsNames:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._singular = Inflections().singularize
        self._blocks: dict[str, list[tuple[int, int, _Statement]]] = {}

    def named(self, name: str) -> list[Route]:
        """`name` is a helper's, or `Controller#action`."""
        key = name if "#" in name else _words(name)
        found = next((found for table in self._tables if (found := table.get(key))), [])
        # A controller's test needs no parameter to reach its action, so it takes the plainest route.
        return [min(found, key=lambda one: len(one.template))] if found and "#" in name else found

    @cached_property
    def _tables(self) -> list[dict[str, list[Route]]]:
        """Names by the blocks, then as a shallow resource has them, then as the paths imply them."""
        tables: list[dict[str, list[Route]]] = [defaultdict(list) for _ in range(_RANKS)]
        for route in self._analysis.routing.routes:
            for rank, name in self._names(route) if route.framework == "rails" else ():
                tables[rank][name].append(route)
        return tables

    def _names(self, route: Route) -> Iterator[tuple[int, str]]:
        handler, call = re.sub(r"\.(?=\w+$)", "#", route.handler.name or ""), route.registration.call
        yield 0, handler
        own = _statement(self._analysis.source(call))
        around = [one for start, end, one in self._blocks_in(call.path) if start < call.start < end]
        if name := self._own_name(own, handler.partition("#")[2]):
            yield 0, _words(*self._prefix(around, own), name)
            yield 1, _words(*self._prefix([one for one in around if one.verb != "resources"], own), name)
        # A concern or a drawn file does not stand within the blocks that name it.
        segments = route.path.strip("/").split("/")
        words = (
            self._singular(word) if after.startswith("{") or after == "new" else word
            for word, after in zip(segments, [*segments[1:], ""], strict=True)
            if "{" not in word
        )
        yield 2, _words(*words)

    def _own_name(self, own: _Statement, action: str) -> str:
        if not own.verb.startswith("resource"):
            return own.name or "root" * (own.verb == "root")
        is_one = own.verb == "resources" and action not in ("index", "create")
        return f"{action * (action in ('new', 'edit'))} {self._singular(own.name) if is_one else own.name}"

    def _prefix(self, around: list[_Statement], own: _Statement) -> Iterator[str]:
        for position, block in enumerate(around):
            inner = next((one for one in around[position + 1 :] if one.verb != "scope"), own)
            is_one = block.verb == "resources" and not inner.is_on_collection
            yield self._singular(block.name) if is_one else block.name

    def _blocks_in(self, path: str) -> list[tuple[int, int, _Statement]]:
        if path not in self._blocks:
            source = Source(self._analysis.texts[path].data, "ruby")
            starts = (one.end() for one in _BLOCK.finditer(source.code))
            self._blocks[path] = [
                (start, source.block_end(start), _statement(source.raw[start : source.statement_end(start)]))
                for start in starts
            ]
        return self._blocks[path]


def _statement(text: str) -> _Statement:
    text = re.split(r" do\b| \{\s*\w+ ", text)[0]
    head, given = _HEAD.match(text), _GIVEN.search(text)
    verb, first = (head[1], head[2] or "") if head else ("", "")
    name = given[1] if given else "" if verb in ("scope", "collection", "root") else first
    return _Statement(verb, name, verb == "collection" or bool(_ON_COLLECTION.search(text)))


def _words(*names: str) -> str:
    """Rails puts an action first in a name and last in a path, so the order is left out."""
    return " ".join(sorted(one for one in re.split(r"[\W_]", "_".join(names)) if one not in ("", "index")))
