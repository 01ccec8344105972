"""The files under `docs/unwind/evidence/`. They have a place for names and counts, and none for a value."""

from typing import Literal

from pydantic import Field

from unwind_model.spec import Node

EVIDENCE_VERSION = 1

JsonType = Literal["null", "boolean", "integer", "number", "string", "array", "object"]
Skipped = Literal["otherHosts", "staticFiles", "unmatched", "ambiguous", "unanswered"]


class Seen(Node):
    """How often a value had each type. `fields` has all that the code had, be they seen or not.

    `items` is for an array's items and `values` for a map's. `undeclared` counts objects with further fields.
    """

    types: dict[JsonType, int] = Field(default={})
    fields: "dict[str, Seen]" = Field(default={})
    items: "Seen | None" = None
    values: "Seen | None" = None
    undeclared: int = 0


class SeenResponse(Node):
    count: int
    body: Seen | None = None


class Unmet(Node):
    """A scenario `expected` one thing of a `subject`, and another was `seen`. Only statuses are named."""

    scenario: str
    subject: str
    expected: str
    seen: str
    file: str
    line: int


class SeenEndpoint(Node):
    """`request` has the successful requests' `body` and parameters, by their place."""

    service: str
    method: str
    path: str
    request: dict[str, Seen] = Field(default={})
    responses: dict[str, SeenResponse] = Field(default={})
    unmet: list[Unmet] = Field(default=[])


class TracedFile(Node):
    """`functions` have a first line, a last line and their calls. `lines` are those within functions."""

    digest: str
    loaded: bool = False
    functions: list[tuple[int, int, int]] = Field(default=[])
    lines: dict[int, int] = Field(default={})


class Recording(Node):
    evidence_version: int
    kind: Literal["har", "opentelemetry", "trace", "observed"]
    endpoints: list[SeenEndpoint] = Field(default=[])
    skipped: dict[Skipped, int] = Field(default={})
    files: dict[str, TracedFile] = Field(default={})
