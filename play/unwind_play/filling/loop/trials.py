"""What the loop asks of a source of counterexamples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from unwind_analysis.text import Text
from unwind_play.verifying.report import percent


class LoopError(Exception):
    """The service cannot be tried, and no fill would change that. The message says why."""


class Trial(NamedTuple):
    """One thing that was tried. Its `id` is the same in every round.

    `counterexample` is for models and people, and holds no secret. `near` are the ids of the holes in which
    it failed, and `far` of others that it went through. Fewer `steps` passed is a regression, where
    `nearness` only tells a gain within a step. One that `is_blocking` kept all else from being tried.
    """

    id: str
    is_passed: bool
    counterexample: str = ""
    near: tuple[str, ...] = ()
    far: tuple[str, ...] = ()
    steps: int = 0
    nearness: tuple[int, ...] = ()
    is_blocking: bool = False

    @property
    def progress(self) -> tuple[int, ...]:
        return self.is_passed, self.steps, *self.nearness


class Score(NamedTuple):
    """`passed` and `total` count only what the target is about."""

    passed: int
    total: int
    trials: Sequence[Trial]

    @property
    def percent(self) -> int:
        return percent(self.passed, self.total)


class Source(Protocol):
    @property
    def name(self) -> str: ...

    async def examine(self, texts: Mapping[str, Text]) -> Score:
        """`texts` are the files with holes, which may differ from the disk. It raises LoopError."""


class Standing(NamedTuple):
    """Each source's score, by its name."""

    scores: dict[str, Score]

    @property
    def trials(self) -> dict[str, Trial]:
        return {f"{name} {one.id}": one for name, score in self.scores.items() for one in score.trials}

    def setbacks_since(self, before: "Standing") -> list[Trial]:
        """Return the trials, as they are now, that used to get further."""
        old = before.trials
        return [
            one for key, one in self.trials.items() if key in old and one.progress[:2] < old[key].progress[:2]
        ]

    def gains_since(self, before: "Standing") -> set[str]:
        """Nothing tells how far a start got, so one that now fails in other holes counts as further."""
        old = before.trials
        return {
            key
            for key, one in self.trials.items()
            if key in old
            and (one.progress > old[key].progress or (old[key].is_blocking and one.near != old[key].near))
        }
