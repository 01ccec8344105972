"""Results that outlive an edit, because each knows what it read.

Each read of a function's or a class's body has a bit, and each result has the mask of its reads. Anything
else (a module's own statements, a manifest, which files exist) is cached in too many places to trace, so a
change there drops all results.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from unwind_analysis import ir
from unwind_analysis.boot.reads import Reads, matches
from unwind_analysis.boot.regions import EVERYWHERE, Region
from unwind_analysis.boot.units import Units, ask
from unwind_analysis.evaluate.restoring import Restoring
from unwind_analysis.languages import Language

Result = TypeVar("Result")


@dataclass(slots=True)
class _Entry:
    result: Any
    mask: int = 0
    is_open: bool = True


class Memory(Reads):
    """`touched` collects the bits of the work under way, and `lasting` those that all results depend on."""

    def __init__(
        self, units: Units, language: Language, poll: Callable[[], None], region: Region = EVERYWHERE
    ) -> None:
        super().__init__(units, language, poll, region)
        self.touched = 0
        self.lasting = 0
        self._bits: dict[Hashable, int] = {}
        self._bodies: defaultdict[str, dict[ir.BodyKey, ir.Body | None]] = defaultdict(dict)
        self._texts: dict[str, bytes | None] = {}
        self._found: dict[re.Pattern[bytes], tuple[str, ...]] = {}
        self._entries: dict[Hashable, _Entry] = {}
        # Results that met an unfinished one, and so depend on all that it goes on to read.
        self._awaited: set[Hashable] = set()
        self._entangled: list[Hashable] = []

    def body(self, path: str, key: ir.BodyKey) -> ir.Body | None:
        if not key:
            return super().body(path, key)
        self._touch((path, key))
        if key not in self._bodies[path]:
            unit = self._units.get(path)
            self._bodies[path][key] = unit.body(key) if unit else None
        return self._bodies[path][key]

    def text(self, path: str) -> bytes | None:
        """Return all of a file. What is worked out from it is dropped at any edit there."""
        self._touch(path)
        text = self._units.workspace.text(path)
        self._texts[path] = text.data if text else None
        return self._texts[path]

    def matching(self, pattern: re.Pattern[bytes]) -> tuple[str, ...]:
        """Return the language's files, outside tests, whose text has a match."""
        self._touch(pattern)
        if pattern not in self._found:
            found = self._units.search(self._language, self._poll, matches, pattern, region=self.region)
            self._found[pattern] = tuple(found)
        return self._found[pattern]

    def memo(self, key: Hashable, compute: Callable[[], Result], meanwhile: Result) -> Result:
        """`meanwhile` is the answer for work that the computation itself leads to."""
        if key in self._entries:
            return cast(Result, self.recall(key))
        entry = self._entries[key] = _Entry(meanwhile)
        first = len(self._entangled)
        try:
            with self.apart():
                entry.result = compute()
                entry.mask, entry.is_open = self.touched, False
        finally:
            self._settle(key, entry, first)
        return cast(Result, entry.result)

    def recall(self, key: Hashable) -> Any:
        entry = self._entries[key]
        self.touched |= entry.mask
        if entry.is_open:
            self._awaited.add(key)
        return entry.result

    def has(self, key: Hashable) -> bool:
        return key in self._entries

    def apart(self) -> Restoring:
        """Let `touched` hold only the reads made within. They count for the work around it too."""
        outer, self.touched = self.touched, 0
        return Restoring(self._add, outer)

    def _add(self, touched: int) -> None:
        self.touched |= touched

    def forget(self, changed: set[str]) -> int | None:
        """Drop what the changes have outdated. Return the outdated bits, or None if nothing can be kept."""
        if not self.still_hold(changed):
            return None
        stale = 0
        for read in [read for path in changed for read in self._outdated(path)]:
            stale |= self._bits[read]
        if stale & self.lasting:
            return None
        if stale:
            self._entries = {key: entry for key, entry in self._entries.items() if not entry.mask & stale}
        return stale

    def _settle(self, key: Hashable, entry: _Entry, first: int) -> None:
        for other in [*self._entangled[first:], key]:
            if entry.is_open:
                self._entries.pop(other, None)
            elif other in self._entries:
                self._entries[other].mask |= entry.mask
        self._awaited.discard(key)
        if self._awaited:
            self._entangled.append(key)
        else:
            del self._entangled[first:]

    def _outdated(self, path: str) -> Iterator[Hashable]:
        unit, bodies = self._units.get(path), self._bodies.get(path, {})
        for key in [key for key, known in bodies.items() if (unit.body(key) if unit else None) != known]:
            del bodies[key]
            yield path, key
        text = self._units.workspace.text(path)
        if path in self._texts and self._texts[path] != (text.data if text else None):
            del self._texts[path]
            yield path
        for pattern, found in list(self._found.items()) if self._searches_through(path) else ():
            if bool(unit and ask(unit, matches, pattern)) != (path in found):
                del self._found[pattern]
                yield pattern

    def _touch(self, read: Hashable) -> None:
        self.touched |= self._bits.get(read) or self._bits.setdefault(read, 1 << len(self._bits))
