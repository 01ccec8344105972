"""Context gaps: what the code cannot answer, and what people said of it."""

from typing import Any, Literal

from pydantic import Field

from unwind_model.spec import Decision, Node, Priority

FORMAT_VERSION = 1

GapKind = Literal[
    "contradiction", "rule", "constant", "dead-endpoint", "todo", "churn", "single-author", "follow-up"
]
GapPriority = Literal["high", "medium", "low"]
# A gap is `gone` once no scan finds it. It is kept only for the sake of its answers.
GapStatus = Literal["open", "answered", "gone"]
Audience = Literal["stakeholder", "developer", "ops", "end-user", "compliance"]


class GapEvidence(Node):
    """`note` is in Unwind's or an interviewee's words. Only `quote` holds source code."""

    note: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None


class Answer(Node):
    """`verdict` and `priority` are for the gap's nodes. Two answers that differ in `stance` disagree."""

    id: str
    role: str
    date: str
    text: str = ""
    stance: Decision | None = None
    verdict: Decision | None = None
    priority: Priority | None = None
    scenario: dict[str, Any] | None = None
    follow_up: str | None = None
    follow_up_audience: Audience | None = None
    by: str | None = None
    # The file that it was read from.
    source: str | None = None

    @property
    def stamp(self) -> str:
        return f"interview:{self.role}:{self.date}"


class Gap(Node):
    """`fingerprint` says what it is about, and has no place in it. `parent` is the gap that raised it.

    `audience` and `people` can answer it. `people` are the authors that git names.
    """

    id: str
    kind: GapKind
    priority: GapPriority
    status: GapStatus = "open"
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
