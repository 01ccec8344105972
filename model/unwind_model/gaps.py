"""Context gaps: what the code cannot answer, and what people said of it."""

from typing import Any, Literal

from pydantic import Field

from unwind_model.spec import Decision, Node, Priority

FORMAT_VERSION = 1

GapKind = Literal[
    "contradiction", "rule", "constant", "dead-endpoint", "todo", "churn", "single-author", "follow-up"
]
GapPriority = Literal["high", "medium", "low"]
# A gap is `gone` once no scan finds it. It is kept for its answers, which may be yet to come.
GapStatus = Literal["open", "answered", "gone"]
Audience = Literal["stakeholder", "developer", "ops", "end-user", "compliance"]


class GapEvidence(Node):
    """`note` is in Unwind's or an interviewee's words. Only `quote` holds source code."""

    note: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None


class Answer(Node):
    """`verdict` is on what the gap asks about, and `priority` is for the gap's nodes."""

    id: str
    role: str
    date: str
    text: str = ""
    verdict: Decision | None = None
    priority: Priority | None = None
    scenario: dict[str, Any] | None = None
    follow_up: str | None = None
    follow_up_audience: Audience | None = None
    by: str | None = None
    # The file that it was read from.
    source: str | None = None
    # Whose it is, if it is an earlier verdict of the Spec's that an answer contradicts.
    origin: str | None = None
    # The ids of the answers whose disagreement it settles.
    settles: list[str] | None = None

    @property
    def stamp(self) -> str:
        return self.origin or f"interview:{self.role}:{self.date}"


class Gap(Node):
    """`fingerprint` says what it is about, and has no place in it. `parent` is the gap that raised it.

    `audience` and `people` can answer it. `people` are the authors that git names.
    """

    id: str
    kind: GapKind
    priority: GapPriority
    status: GapStatus = "open"
    subject: str = ""
    question: str
    capability: str = "general"
    audience: Audience = "developer"
    people: list[str] = Field(default=[])
    nodes: list[str] = Field(default=[])
    evidence: list[GapEvidence] = Field(default=[])
    fingerprint: str = ""
    parent: str | None = None
    answers: list[Answer] = Field(default=[])

    @property
    def is_blocking(self) -> bool:
        return self.status == "open" and self.priority == "high"


class StoredGaps(Node):
    format_version: int = FORMAT_VERSION
    gaps: list[Gap] = Field(default=[])
