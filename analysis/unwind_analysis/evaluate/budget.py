"""Budgets. Most of a start-up has nothing to do with routing, and must not take most of the time.

Code that computes a path works on known values. Code that connects to a database soon meets branches and
calls that are not known, and each of those costs patience. A call that has run out still runs its own
statements, but follows no further calls unless they lead to routes.
"""

import math
from collections import Counter
from collections.abc import Callable

from unwind_analysis import ir
from unwind_analysis.evaluate.restoring import Restoring
from unwind_analysis.limits import BOOT_STEPS, CALL_STEPS, ITEMS_PER_STEP, PATIENCE_SHARE, WIRING_STEPS

_STEPS_BETWEEN_POLLS = 64


# These are not `Exception`s, so that they pass the guard around models.
class OverrunError(BaseException):
    """The current call or module has used its allowance."""


class SpentError(BaseException):
    """The whole boot has used its budget."""


class CancelledError(BaseException):
    """Whoever asked no longer wants the result."""


class ThrownError(BaseException):
    """The program is certain to throw here, under this many conditions."""

    def __init__(self, conditions: int) -> None:
        self.conditions = conditions


class Budget:
    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self.steps = 0
        self.deadline = BOOT_STEPS
        self.patience: float = math.inf
        # The files in which a module or a wiring function was cut short.
        self.overran: set[str] = set()
        # The functions that were under way when wiring ran away. They are not called again.
        self.runaways: set[ir.Site] = set()
        # How often each wiring function was not called because calls nested too deeply.
        self.too_deep: Counter[ir.Site] = Counter()
        self._is_cancelled = is_cancelled

    def go_through(self, items: int) -> None:
        self.steps += items // ITEMS_PER_STEP

    def step(self) -> None:
        self.steps += 1
        if not self.steps % _STEPS_BETWEEN_POLLS:
            self.poll()
        if self.steps > self.deadline:
            raise OverrunError

    def check_cancelled(self) -> None:
        if self._is_cancelled():
            raise CancelledError

    def poll(self) -> None:
        self.check_cancelled()
        if self.steps > BOOT_STEPS:
            raise SpentError

    def for_wiring(self) -> Restoring:
        """Grant a module or a wiring function a budget that does not count against its caller."""
        left, patience = self.deadline - self.steps, self.patience
        self.deadline, self.patience = self.steps + WIRING_STEPS, math.inf
        return Restoring(self._resume, (left, patience))

    def for_call(self, most_patience: float) -> Restoring:
        left, patience = self.deadline - self.steps, self.patience
        steps, share = min(left, CALL_STEPS), min(patience, patience * PATIENCE_SHARE, most_patience)
        self.deadline, self.patience = self.steps + steps, share
        return Restoring(self._give_back, (left - steps, patience, share))

    def _resume(self, saved: tuple[int, float]) -> None:
        left, self.patience = saved
        self.deadline = self.steps + left

    def _give_back(self, kept: tuple[int, float, float]) -> None:
        steps, patience, share = kept
        self.deadline += steps
        self.patience = patience - (share - self.patience)
