"""What comes of each check. These are plain data, so that another process can send them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from unwind_analysis.saved.reading import Pointer

Verdict = Literal["proved", "bounded", "refuted", "unknown"]
Check = Literal[
    "consistent", "runnable", "defined", "preserves", "distinct", "reachable", "always", "eventually"
]


@dataclass(frozen=True)
class Bounds:
    """`seconds` are for each check. `rows` are of each entity."""

    seconds: float = 10
    rows: int = 3
    steps: int = 6


class Example(NamedTuple):
    """A counterexample, which has been replayed. `lines` are for people, and `data` is JSON."""

    lines: tuple[str, ...]
    data: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """`claim` is what should hold. `detail` has the bound, the reason why it is unknown, or the denial.

    `pointer` is the place to mend, and `other` a second one with a part in it. One that `is_scanned` rests on
    nothing that a person wrote. One that `follows_a_fault` is unknown because of a fault that is reported.
    """

    check: Check
    claim: str
    pointer: Pointer
    other: Pointer | None = None
    operation: str | None = None
    is_scanned: bool = False
    verdict: Verdict = "unknown"
    detail: str = ""
    example: Example | None = None
    follows_a_fault: bool = False
