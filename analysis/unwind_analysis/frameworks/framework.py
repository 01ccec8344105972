"""What a framework model declares."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from unwind_analysis import ir
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.routing.recorder import Recorder


class SiteKind(Enum):
    APP = auto()
    ROUTER = auto()
    ROUTE = auto()
    WIRING = auto()


class Matching(Enum):
    """Which route answers a request that several match."""

    FIRST = auto()
    # The first answers, unless its handler takes a `next` with which to pass the request on.
    CHAIN = auto()
    MOST_SPECIFIC = auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class Framework:
    """`triggers` and `classify` only say where to look. What a call really does, the evaluator finds out.

    Around each match of a trigger, `classify` picks the calls that could build routes. The model is used if
    some file imports one of `packages` and such calls score enough; start-up is then made to reach them, and
    each gets an outcome. Where no call binds a route, `conventional_routes` gives the files that do.
    Where no call makes the application, `sign_of_application` is text that tells one from a library.
    A package with a file that ends in one of `library_suffixes` is a library, whatever else it has.
    `covers` and `omits` are the model's row in `docs/frameworks.md`.
    """

    name: str
    title: str
    covers: str
    omits: str
    matching: Matching
    language: str
    packages: tuple[str, ...]
    triggers: tuple[re.Pattern[bytes], ...]
    classify: Callable[[ir.Call], SiteKind | None]
    install: Callable[[Recorder], None]
    conventional_routes: Callable[[Sources], tuple[str, ...]] | None = None
    sign_of_application: re.Pattern[bytes] | None = None
    library_suffixes: tuple[str, ...] = ()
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
