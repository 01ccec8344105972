"""What bears a fact out, what contradicts it, and how far support raises its confidence."""

from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis.drift.differences import SURE
from unwind_analysis.evidence.tests.requests import TestedRequest
from unwind_analysis.shapes.evidence import CONFIDENCE, Evidence
from unwind_model.spec import WitnessKind

# The share of a fact's doubt that each kind of support leaves.
_LEFT_BY_STRONG = 0.3
_LEFT_BY_WEAK = 0.75
_STEP = 0.01


class Witness(NamedTuple):
    """A test's request, or a recording. One that `is_strong` saw the fact itself."""

    kind: WitnessKind
    file: str
    line: int | None
    is_strong: bool


class Contradiction(NamedTuple):
    """The code says `kept` of `subject`, on the strength of `evidence`, and `witness` says `dropped`.

    With no evidence, it is a scenario that says so.
    """

    subject: str
    kept: str
    evidence: Evidence | None
    dropped: str
    witness: Witness

    @property
    def confidence(self) -> float:
        return CONFIDENCE["model"] if self.witness.kind == "test" else SURE

    @property
    def kept_confidence(self) -> float:
        return self.evidence.confidence if self.evidence else CONFIDENCE["usage"]

    @property
    def message(self) -> str:
        place = ":".join(map(str, filter(None, (self.witness.file, self.witness.line))))
        if self.evidence is None:
            return f"{self.subject} should be {self.kept} ({place}), but was observed to be {self.dropped}."
        return f"{self.subject} is {self.kept} by {self.evidence.kind}, but {self.dropped} in {place}."


@dataclass
class Support:
    """Of one endpoint. `facts` has `route`, `body`, `response 200` and `query.limit` as its keys."""

    facts: dict[str, list[Witness]] = field(default_factory=dict)
    tests: list[TestedRequest] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)

    def add(self, fact: str, witness: Witness) -> None:
        self.facts.setdefault(fact, []).append(witness)


def raised(confidence: float, witnesses: list[Witness]) -> float:
    """Only the code can show that a fact is enforced, and weak support alone makes nothing sure."""
    # Tests count once and traffic counts once, however much there is of either.
    origins = {one.kind == "test": one.is_strong for one in sorted(witnesses, key=lambda one: one.is_strong)}
    doubt = 1 - confidence
    for is_strong in origins.values():
        doubt *= _LEFT_BY_STRONG if is_strong else _LEFT_BY_WEAK
    levels = (1.0, CONFIDENCE["framework"], *[SURE] * (not any(origins.values())))
    ceiling = min((level for level in levels if level > confidence), default=1.0) - _STEP
    return max(confidence, round(min(1 - doubt, ceiling), 2)) if witnesses else confidence
