"""Garbage collection that does not stall the server.

A collection stops every thread, and one over the IR and the heaps takes longer than a boot. So whatever
survives a collection is frozen, which keeps each to the few objects that are new. Frozen garbage, mostly the
heaps of earlier boots and machines, goes in a full collection: the more of it, the shorter a pause will do.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_MOST_NEW_OBJECTS = 5_000


class _Occasion(NamedTuple):
    """A pause of `seconds` will do once so many `heaps` were made, and memory has grown by that factor."""

    seconds: float
    heaps: int
    growth: float


_OCCASIONS = (_Occasion(0, 32, 1.15), _Occasion(0.5, 12, 1.15), _Occasion(10, 0, 1.02))


def keep_collections_short() -> None:
    gc.freeze()
    gc.set_threshold(_MOST_NEW_OBJECTS)
    gc.callbacks.append(_freeze_survivors)
    gc.enable()


class Collector:
    def __init__(self) -> None:
        self.heaps = 0
        self._blocks = sys.getallocatedblocks()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """For an analysis, which someone waits for and which frees little."""
        gc.disable()
        try:
            yield
        finally:
            gc.freeze()
            gc.enable()

    def pause_wanted(self) -> float | None:
        """Return the seconds of quiet after which to collect, if that is worth it."""
        growth = sys.getallocatedblocks() / max(self._blocks, 1)
        return next(
            (one.seconds for one in _OCCASIONS if self.heaps >= one.heaps and growth > one.growth), None
        )

    def collect(self) -> None:
        with self.suspended():
            gc.unfreeze()
            gc.collect()
        self.heaps, self._blocks = 0, sys.getallocatedblocks()


def _freeze_survivors(phase: str, _: dict[str, int]) -> None:
    if phase == "stop":
        gc.freeze()
