"""`play verify` as a source: each node of the Spec is a trial."""

from collections.abc import Mapping
from dataclasses import dataclass

from unwind_analysis.text import Text
from unwind_play.design.nodes import Design
from unwind_play.filling.in_target import InTarget
from unwind_play.filling.loop.trials import Score, Trial
from unwind_play.verifying.report import Rating

_STEPS = {"missing": 0, "different": 1}


@dataclass(frozen=True)
class Completeness:
    design: Design
    judge: InTarget
    name: str = "completeness"

    async def examine(self, texts: Mapping[str, Text]) -> Score:
        report = self.judge.rating_of(texts)
        return Score(len(report.done), len(report.must), list(map(self._trial, report.ratings)))

    def _trial(self, rating: Rating) -> Trial:
        """A node that only waits for holes has nothing to tell them."""
        faults = ("It is missing.",) if rating.state == "missing" else rating.differences
        is_told = bool(faults) and rating.endpoint is None
        own = (str(one.id) for one in self.design.gaps if one.kind != "auth" and rating.id in one.nodes)
        return Trial(
            rating.id,
            rating.state == "equivalent",
            "\n".join([f"{rating.title} is not as the Spec says:", *faults]) if is_told else "",
            near=(*rating.holes, *(own if is_told else ())),
            steps=_STEPS.get(rating.state, 2),
            nearness=(-len(rating.holes), -len(faults)),
        )
