"""Make an outcome of a check's answer, or of whatever stopped it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from unwind_analysis.contracts.outcomes import Outcome
from unwind_analysis.contracts.proving.slices import Obstacle
from unwind_analysis.contracts.proving.solving import UndecidedError
from unwind_analysis.contracts.proving.universe import Clock, OutOfTimeError
from unwind_model.wording import counted


def judged(
    asked: Outcome, clock: Clock, judge: Callable[[], Outcome], obstacles: Iterable[Obstacle] = ()
) -> Outcome:
    if blocked := obstructed(asked, obstacles):
        return blocked
    clock.restart()
    try:
        return judge()
    except OutOfTimeError:
        return replace(asked, detail=f"the time limit of {clock.seconds:g} s ran out")
    except UndecidedError as error:
        return replace(asked, detail=str(error))


def obstructed(asked: Outcome, obstacles: Iterable[Obstacle]) -> Outcome | None:
    if (first := next(iter(obstacles), None)) is None:
        return None
    is_scanned = asked.is_scanned or first.is_scanned
    return replace(
        asked,
        detail=first.reason,
        pointer=first.pointer,
        follows_a_fault=first.is_fault,
        is_scanned=is_scanned,
    )


def upheld(asked: Outcome, rows: int | None = None) -> Outcome:
    """No counterexample exists, or none with up to so many rows."""
    if rows is None:
        return replace(asked, verdict="proved")
    return replace(
        asked,
        verdict="bounded",
        detail=f"up to {counted(rows, 'row')} of each entity, and as many members of a set",
    )


def quoted(texts: Iterable[str]) -> str:
    *first, last = [f"`{' '.join(one.split())}`" for one in texts]
    return f"{', '.join(first)} and {last}" if first else last
