"""What a framework model declares."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from unwind_analysis import ir
from unwind_analysis.routing.recorder import Recorder


class SiteKind(Enum):
    APP = auto()
    ROUTER = auto()
    ROUTE = auto()
    WIRING = auto()


@dataclass(frozen=True, eq=False)
class Framework:
    """`triggers` and `classify` only say where to look. What a call really does, the evaluator finds out.

    The model is used once some file imports one of `packages`. Around each match of a trigger, `classify`
    picks the calls that could build routes; start-up is made to reach them, and each gets an outcome.
    """

    name: str
    language: str
    packages: tuple[str, ...]
    triggers: tuple[re.Pattern[bytes], ...]
    classify: Callable[[ir.Call], SiteKind | None]
    install: Callable[[Recorder], None]
    usual_port: int = 8000


def receiver_name(call: ir.Call) -> str:
    return (isinstance(call.callee, ir.Member | ir.Index) and ir.label(call.callee.owner)) or ""


def leading_text(node: ir.Node | None) -> str | None:
    """Return the text that a string, or the first of a list of them, starts with."""
    match node:
        case ir.Literal(str() as text):
            return text
        case ir.Template((first, *_)) | ir.ListOf((first, *_)) | ir.Operator("+", (first, _)):
            return leading_text(first)
    return None
