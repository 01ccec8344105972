"""What Unwind itself knows of a kit's language and libraries."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from unwind_model.kit import StackName
from unwind_play.design.nodes import Design, Gap
from unwind_play.programs import Code, Program

if TYPE_CHECKING:
    from unwind_play.kits.kit import Kit


class Stack(Protocol):
    @property
    def reserved(self) -> frozenset[str]:
        """The words that no name of a design may be."""

    def helpers(self, kit: Kit, design: Design) -> Mapping[str, Callable[..., Any]]:
        """Return functions for templates. A plain `str` that one returns is printed as it is."""

    def line_length(self, kit: Kit) -> int:
        """Return where the kit's formatter breaks a line."""

    def code_for(self, program: Program, gap: Gap, kit: Kit, design: Design) -> Code:
        """Return the body of the gap's hole."""

    def guarded(self, program: Program, gap: Gap, hole: str, kit: Kit, design: Design) -> str:
        """Return the whole body of a contract's handler: its transaction, its guards, and its hole."""


def stack_named(name: StackName) -> Stack:
    stack: Stack = importlib.import_module(f"unwind_play.stacks.{name}").STACK
    return stack
