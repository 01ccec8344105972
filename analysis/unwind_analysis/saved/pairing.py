"""Pair the members of two lists in rounds, from the surest evidence down. A tie pairs nothing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

Old = TypeVar("Old")
New = TypeVar("New")
Marks = TypeVar("Marks")
Rank = tuple[int, ...]


class Matching(NamedTuple, Generic[Old, New]):
    """`pairs` and `gone` are in the order of the old list, and `added` in that of the new."""

    pairs: list[tuple[Old, New]]
    gone: list[Old]
    added: list[New]


class Rounds(Generic[Marks]):
    """`old` and `new` hold what is still unpaired, and `paired` the rest, all by position."""

    def __init__(self, old: Iterable[Marks], new: Iterable[Marks]) -> None:
        self.old = dict(enumerate(old))
        self.new = dict(enumerate(new))
        self.paired: dict[int, int] = {}

    def groups(self, key: Callable[[Marks], Hashable]) -> list[tuple[list[int], list[int]]]:
        """Return the unpaired members of both sides that share a key. An empty key is shared with none."""
        found: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, members in enumerate((self.old, self.new) if self.old and self.new else ()):
            for position, marks in members.items():
                if shared := key(marks):
                    found[shared][side].append(position)
        return [group for group in found.values() if all(group)]

    def pair_by(
        self, key: Callable[[Marks], Hashable], fits: Callable[[Marks, Marks], bool] = lambda *_: True
    ) -> None:
        for old, new in self.groups(key):
            if len(old) == len(new) == 1 and fits(self.old[old[0]], self.new[new[0]]):
                self._pair(old[0], new[0])

    def pair_best(self, ranks: dict[tuple[int, int], Rank]) -> None:
        """Pair those that are each other's only best candidate."""
        rivals: defaultdict[tuple[int, int], list[Rank]] = defaultdict(list)
        for pair, rank in ranks.items():
            for member in enumerate(pair):
                rivals[member].append(rank)
        best = {member: max(own) for member, own in rivals.items() if own.count(max(own)) == 1}
        for (old, new), rank in ranks.items():
            if best.get((0, old)) == best.get((1, new)) == rank:
                self._pair(old, new)

    def matching(self, old: Sequence[Old], new: Sequence[New]) -> Matching[Old, New]:
        pairs = [(old[first], new[second]) for first, second in sorted(self.paired.items())]
        return Matching(pairs, [old[one] for one in self.old], [new[one] for one in self.new])

    def _pair(self, old: int, new: int) -> None:
        del self.old[old], self.new[new]
        self.paired[old] = new
