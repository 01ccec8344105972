"""What following a test gives: its requests with their claims, and what stands in a scenario's way."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir
from unwind_play.mining.values import MISSING, Named, Symbol, Value
from unwind_play.scenarios.places import Place

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")


@dataclass(eq=False)
class Request(Symbol):
    """`jar` is the client that keeps its cookies, and `caller` an identity that the test only pretends."""

    method: str
    url: Value
    base: Value = ""
    query: list[Value] = field(default_factory=list)
    headers: Named = field(default_factory=dict)
    cookies: dict[Value, Value] = field(default_factory=dict)
    body: Value = MISSING
    encoding: str = "json"
    basic: Value = None
    follows: bool = False
    jar: object = None
    caller: str | None = None
    at: ir.Site | None = None
    claims: list[Claim] = field(default_factory=list)
    # The places in its answer that the test has changed since, and whether it only removed a key.
    changes: dict[Place, bool] = field(default_factory=dict)

    def set_headers(self, headers: Value) -> None:
        self.headers |= {str(name).lower(): one for name, one in entries(headers).items()}


@dataclass(eq=False)
class Claim(Symbol):
    """That a `part` of an answer fits a pattern. One that `is_denied` says that it does not."""

    request: Request
    part: str
    place: Place
    pattern: Value
    is_exact: bool = False
    is_denied: bool = False
    at: ir.Site | None = None


class Matcher(NamedTuple):
    """A pattern in the scenarios' own words, such as `any.string`."""

    name: str


class Obstacle(NamedTuple):
    """One with a `variable` is gone once that has a value."""

    reason: str
    at: ir.Site | None
    variable: str | None = None


Event = Request | Obstacle


class Followed(NamedTuple):
    """`own` are the events of the test itself, which come after those that it shares with others."""

    vm: Machine
    title: str
    at: ir.Site
    shared: list[Event]
    own: list[Event]
    claimed: int
    dropped: list[ir.Site | None]


def entries(value: Value) -> Named:
    """What is not a map stays as one entry, so that a request cannot lose it unnoticed."""
    if isinstance(value, dict):
        return value
    return {} if value is None else {"": value}
