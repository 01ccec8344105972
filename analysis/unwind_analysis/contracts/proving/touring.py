"""Reach many states in one long sequence, which is found a few calls at a time."""

from collections.abc import Sequence
from contextlib import suppress

from unwind_analysis.contracts.expressions import NOW, Expression, disjunction
from unwind_analysis.contracts.proving.runs import Start, runs_of
from unwind_analysis.contracts.proving.slices import Slice
from unwind_analysis.contracts.proving.solving import UndecidedError, find, reaching
from unwind_analysis.contracts.proving.universe import Clock, OutOfTimeError

_LONGEST_STRIDE = 3


def toured(
    part: Slice, start: Start, goals: Sequence[Expression], rows: int, clock: Clock
) -> set[Expression]:
    """Return the goals that it met. Another sequence may meet the rest."""
    left, runs, stride = list(goals), runs_of(part, clock, start), 0
    with suppress(OutOfTimeError, UndecidedError):
        while left and stride <= _LONGEST_STRIDE:
            trace = find(runs, reaching(disjunction(left), stride, is_shown=False), rows)
            if trace is None:
                stride += 1
                continue
            end = trace.at_end
            left = [one for one in left if not end.holds(one)]
            runs, stride = runs_of(part, clock, Start(state=end.state, time=end.variables.get(NOW))), 1
    return {*goals} - {*left}
