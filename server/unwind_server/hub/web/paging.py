"""One page of a long list."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")


class Paging(NamedTuple):
    """`number` starts at 1."""

    number: int
    size: int
    total: int = 0

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    def of(self, whole: Sequence[_T]) -> Sequence[_T]:
        return whole[self.offset : self.offset + self.size]
