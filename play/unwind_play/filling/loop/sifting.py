"""Keep the refills of a round that help, and take back the others before any is written."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple

from unwind_play.filling.filler import Outcome
from unwind_play.filling.loop.trials import Standing, Trial

_NO_HELP = "no counterexample got further with it"


class Refill(NamedTuple):
    """`told` are the keys of the trials that its prompt had."""

    outcome: Outcome
    told: Collection[str]
    replaces_convention: bool

    @property
    def id(self) -> str:
        return self.outcome.order.id


class Setback(NamedTuple):
    """Why a refill was taken back, and the counterexample that it caused."""

    reason: str
    counterexample: str = ""


async def sift(
    refills: Sequence[Refill], before: Standing, measure: Callable[[Sequence[Refill]], Awaitable[Standing]]
) -> dict[str, Setback]:
    """Return those to take back, by id. What is left has been measured together."""
    taken_back: dict[str, Setback] = {}

    def kept(without: Refill | None = None) -> list[Refill]:
        return [one for one in refills if one.id not in taken_back and one is not without]

    while kept():
        now = await measure(kept())
        gains = now.gains_since(before)
        useless = {one.id: Setback(_NO_HELP) for one in kept() if gains.isdisjoint(one.told)}
        if not (blamed := _blamed(kept(), now.setbacks_since(before)) or useless):
            break
        taken_back |= blamed
    # A convention's code may have been right, and the gain another refill's.
    for one in (one for one in kept() if one.replaces_convention):
        if any(key in other.told for other in kept(one) for key in one.told):
            now, lesser = await measure(kept()), await measure(kept(one))
            if not now.gains_since(lesser):
                taken_back[one.id] = Setback("its convention's code does as well")
    return taken_back


def _blamed(refills: list[Refill], setbacks: list[Trial]) -> dict[str, Setback]:
    """Those in which something newly fails go first, then those that it went through, then all."""
    tests: list[Callable[[str, Trial], bool]] = [
        lambda hole, trial: hole in trial.near,
        lambda hole, trial: hole in trial.far,
        lambda hole, trial: True,
    ]
    for reaches in tests:
        blamed = {
            one.id: Setback(
                "the service did not start with it" if trial.is_blocking else f"it made {trial.id} worse",
                trial.counterexample,
            )
            for one in refills
            for trial in reversed(setbacks)
            if reaches(one.id, trial)
        }
        if blamed:
            return blamed
    return {}
