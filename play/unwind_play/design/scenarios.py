"""Scenarios as a kit's templates get them. Their data is in the language of `docs/scenarios.md`."""

from dataclasses import dataclass

from unwind_play.design.names import Name, SpecText
from unwind_play.design.nodes import JsonValue


@dataclass(frozen=True)
class GivenRow:
    """`capture` has the column of each variable."""

    table: SpecText
    values: JsonValue
    capture: JsonValue


@dataclass(frozen=True)
class ScenarioStep:
    """`request` is a `when.http`, or None for a check of the database. Each of `expected` is a `then`.

    `capture` has the way to each variable's value in the answer, such as `["json", "items", 0, "id"]`,
    `["headers", "location"]`, `["cookies", "sid"]` or `["text"]`. Each `identity` has its own cookies.
    """

    title: SpecText
    identity: SpecText
    request: JsonValue
    expected: JsonValue
    capture: JsonValue


@dataclass(frozen=True)
class ScenarioTest:
    """One that is `skipped`, which says why, has no steps. `environment` has the variables that it reads."""

    id: SpecText
    name: Name
    description: SpecText | None
    covers: tuple[SpecText, ...]
    skipped: SpecText | None = None
    environment: tuple[SpecText, ...] = ()
    rows: tuple[GivenRow, ...] = ()
    steps: tuple[ScenarioStep, ...] = ()
