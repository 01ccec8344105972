"""What a verification says."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from unwind_analysis.text import Span
from unwind_model.findings import Severity

State = Literal["missing", "claimed", "different", "equivalent"]
NodeKind = Literal["endpoint", "entity", "operation"]

STATES: tuple[State, ...] = get_args(State)
FORMAT_VERSION = 1
# The cause of a deviation that has a diagnostic in any project.
SHADOWED = "shadowed-route"


class Deviation(NamedTuple):
    """One way in which the target differs. Those with the same `span` and `cause` are mended by one edit."""

    message: str
    span: Span
    cause: tuple[str | None, ...]


@dataclass(frozen=True, kw_only=True)
class Rating:
    """`span` is the node's place in the target, and `whole` all of its code there.

    `holes` are the ids of those that it waits for. `unread` are its parts that the rescan cannot make out,
    which therefore were not compared. A node whose code is an `endpoint`'s, as its handler's operation is,
    has that one's id. A missing one may have an `obstacle` that hides its code from the rescan.
    """

    id: str
    kind: NodeKind
    title: str
    priority: str
    endpoint: str | None = None
    marker: Span | None = None
    obstacle: str | None = None
    span: Span | None = None
    whole: Span | None = None
    deviations: tuple[Deviation, ...] = ()
    holes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()

    @property
    def state(self) -> State:
        if self.span is None:
            return "missing"
        return "different" if self.deviations else "claimed" if self.holes else "equivalent"

    @property
    def differences(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one.message for one in self.deviations))

    @property
    def severity(self) -> Severity | None:
        """What is built must be right, but only a MUST has to be built."""
        if self.state == "equivalent":
            return None
        return "warning" if self.priority == "MUST" or self.state == "different" else "info"


@dataclass(frozen=True)
class Report:
    ratings: tuple[Rating, ...]

    @cached_property
    def distinct(self) -> list[Rating]:
        """Those that have code of their own."""
        return [one for one in self.ratings if one.endpoint is None]

    @cached_property
    def must(self) -> frozenset[str]:
        return frozenset(one.id for one in self.ratings if one.priority == "MUST")

    @cached_property
    def done(self) -> frozenset[str]:
        return self.must & {one.id for one in self.ratings if one.state == "equivalent"}

    @property
    def percent(self) -> int:
        return percent(len(self.done), len(self.must))

    @property
    def progress(self) -> str:
        return f"{len(self.done)} of {len(self.must)} MUST nodes equivalent ({self.percent}%)"

    @property
    def fails(self) -> bool:
        return any(one.severity == "warning" for one in self.ratings)

    def having(self, state: State) -> list[Rating]:
        return [one for one in self.ratings if one.state == state]

    def summary(self) -> dict[str, Any]:
        return {
            "completeness": {"must": len(self.must), "equivalent": len(self.done), "percent": self.percent},
            "counts": {state: len(self.having(state)) for state in STATES},
        }


def percent(done: int, must: int) -> int:
    """It is rounded down, so that only a whole rebuild has 100."""
    return 100 * done // must if must else 100
