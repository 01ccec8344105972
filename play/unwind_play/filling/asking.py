"""Ask a model until an answer passes, a bounded number of times, and log each decision."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from unwind_play.filling.log import Attempt, DecisionLog
from unwind_play.filling.providers import Provider
from unwind_play.fills import FillError, UnmendableError

# After this many calls in a row without an answer, a run of many stops calling.
_MOST_SILENCES = 3
_LONGEST_QUOTED_ANSWER = 8_000

Accepted = TypeVar("Accepted")


@dataclass
class Asker:
    provider: Provider
    log: DecisionLog
    report: Callable[[str], None] = lambda _: None
    _silences: int = 0

    async def ask(
        self,
        subject: str,
        prompt: str,
        judge: Callable[[str], Awaitable[Accepted]],
        fingerprint_of: Callable[[Accepted], str | None] = lambda _: None,
    ) -> Accepted:
        """`judge` refuses an answer with a FillError, whose message goes back to the model."""
        if self._silences >= _MOST_SILENCES:
            raise FillError(f"the model was not asked, since its last {_MOST_SILENCES} calls failed")
        most, number, asked = self.provider.settings.fill_attempts, 0, prompt
        while True:
            number += 1
            self.report(f"Asking {self.provider.name}{f' again ({number} of {most})' * (number > 1)}")
            answer, attempt = await self._call(subject, asked, number)
            try:
                accepted = await judge(answer)
            except asyncio.CancelledError:
                self.log.record(attempt, "cancelled")
                raise
            except FillError as error:
                self.log.record(attempt, "rejected", str(error))
                if number == most or isinstance(error, UnmendableError):
                    raise FillError(f"{error}{f' (the last of {number} attempts)' * (number > 1)}") from error
                asked = (
                    f"{prompt}\n\nYour last answer was:\n{answer[:_LONGEST_QUOTED_ANSWER]}\n\n"
                    f"It was refused: {error}\n\nAnswer again, in full."
                )
            else:
                self.log.record(attempt, "accepted", body=fingerprint_of(accepted))
                return accepted

    async def _call(self, subject: str, prompt: str, number: int) -> tuple[str, Attempt]:
        start = time.monotonic()

        def attempt() -> Attempt:
            return Attempt(subject, self.provider.name, time.monotonic() - start, number, prompt)

        try:
            answer = await self.provider.ask(prompt)
        except asyncio.CancelledError:
            self.log.record(attempt(), "cancelled")
            raise
        except FillError as error:
            self._silences += 1
            # What a command prints may quote its key.
            is_command = not self.provider.settings.fill_provider
            self.log.record(attempt(), "failed", str(error).partition(": ")[0] if is_command else str(error))
            raise
        self._silences = 0
        return answer, attempt()
