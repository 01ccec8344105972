"""Why a fact is believed, and how far."""

from typing import NamedTuple

from unwind_analysis import ir
from unwind_model.spec import EvidenceKind

CONFIDENCE: dict[EvidenceKind, float] = {
    "validator": 0.98,
    "framework": 0.95,
    "orm": 0.95,
    "type": 0.8,
    "evaluation": 0.8,
    "serializer": 0.6,
    "model": 0.5,
    "usage": 0.35,
}


class Evidence(NamedTuple):
    """`extractor` names the library or the language. In a data file, the ordinal of `at` is an offset."""

    kind: EvidenceKind
    extractor: str
    at: ir.Site | None = None

    @property
    def confidence(self) -> float:
        return CONFIDENCE[self.kind]
