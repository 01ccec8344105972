"""A printed expression, which knows whether it needs brackets."""

from enum import IntEnum
from typing import NamedTuple


class Binding(IntEnum):
    """How tightly an expression holds together."""

    CHOICE = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    ATOM = 7


class Printed(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"
