"""Step budgets. Most of a start-up has nothing to do with routing, and must not use up the steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unwind_analysis.limits import BOOT_STEPS

_STEPS_BETWEEN_POLLS = 256


# These are not `Exception`s, so that they pass the guard around models.
class OverrunError(BaseException):
    """The current call or module has used its allowance."""


class SpentError(BaseException):
    """The whole boot has used its budget."""


class CancelledError(BaseException):
    """Whoever asked no longer wants the result."""


class Budget:
    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self.steps = 0
        self.deadline = BOOT_STEPS
        # The files in which a module or a wiring function was cut short.
        self.overran: set[str] = set()
        self.hopeless: set[object] = set()
        self._is_cancelled = is_cancelled

    def step(self) -> None:
        self.steps += 1
        if not self.steps % _STEPS_BETWEEN_POLLS:
            self.poll()
        if self.steps > self.deadline:
            raise OverrunError

    def poll(self) -> None:
        if self._is_cancelled():
            raise CancelledError
        if self.steps > BOOT_STEPS:
            raise SpentError

    @contextmanager
    def allow(self, steps: int) -> Iterator[None]:
        """Grant steps that do not count against the caller."""
        left = self.deadline - self.steps
        self.deadline = self.steps + steps
        try:
            yield
        finally:
            self.deadline = self.steps + left
