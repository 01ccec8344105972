"""Results that are kept until a file that they point into changes."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

Given = TypeVar("Given")
Result = TypeVar("Result")


class KeptByFile:
    """Whoever reads a file for a result calls `touch`."""

    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[Any, set[str], object]] = {}
        self._dependents: defaultdict[str, set[Hashable]] = defaultdict(set)
        self._touched: set[str] = set()

    def get(self, compute: Callable[[Given], Result], given: Given) -> Result:
        """`given` is known by its identity."""
        key = compute.__name__, id(given)
        if key not in self._results:
            outer, self._touched = self._touched, set()
            self._results[key] = compute(given), self._touched, given
            for path in self._touched:
                self._dependents[path].add(key)
            self._touched = outer
        result, files, _ = self._results[key]
        self._touched |= files
        return cast(Result, result)

    def touch(self, path: str) -> None:
        self._touched.add(path)

    def forget(self, paths: set[str]) -> list[object]:
        """Return what the dropped results were worked out for."""
        keys = [key for path in paths for key in self._dependents.pop(path, ())]
        return [dropped[2] for key in keys if (dropped := self._results.pop(key, None))]
