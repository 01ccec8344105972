"""The generated tests of the contracts as a source: each test is a trial, and so is loading the service."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ValidationError

from unwind_analysis.text import Text
from unwind_play.filling.loop.serving import TEST_CONTRACTS, NotStartedError, Rebuild
from unwind_play.filling.loop.telling import START, not_started, with_the_environment_s
from unwind_play.filling.loop.trials import LoopError, Score, Trial
from unwind_play.parity.secrets import Secrets

_MOST_LINES = 40
_LONGEST_LINE = 700


class _Line(BaseModel):
    """Of a report. The first of the `holes` has the code that failed, and `passed` counts its cases."""

    test: str
    outcome: Literal["passed", "failed", "pending"]
    message: str = ""
    holes: list[str] = []
    passed: int = 0


class Promises:
    """It raises LoopError."""

    name = "contracts"

    def __init__(self, rebuild: Rebuild) -> None:
        rebuild.check_tests()
        self._rebuild, self._total = rebuild, 1

    async def examine(self, texts: Mapping[str, Text]) -> Score:
        try:
            report, ending = await self._rebuild.tested(texts)
        except NotStartedError as error:
            return Score(0, self._total, [not_started(error, texts)])
        try:
            lines = [_Line.model_validate_json(one) for one in report.splitlines()]
        except ValidationError as error:
            raise LoopError(
                f"the kit's {TEST_CONTRACTS} command wrote a report that cannot be read"
            ) from error
        if ending and all(one.outcome != "failed" for one in lines):
            return Score(0, self._total, [not_started(ending, texts)])
        if not lines:
            raise LoopError(
                f"the kit's {TEST_CONTRACTS} command reported no test; generate the service again"
            )
        trials, self._total = list(map(_trial, lines)), len(lines)
        return Score(sum(one.is_passed for one in trials), len(trials), [Trial(START, True), *trials])


def _trial(line: _Line) -> Trial:
    """No fill would help a test that is pending, but that of its open hole, which needs no reason."""
    if line.outcome == "passed":
        return Trial(line.test, True)
    told = with_the_environment_s(Secrets()).hidden(line.message or "It failed before any call was judged.")
    text = "\n".join(one[:_LONGEST_LINE] for one in told.splitlines()[:_MOST_LINES])
    if line.outcome == "pending":
        is_open = "(501)" in line.message
        return Trial(
            line.test, False, "" if is_open else f"{line.test} is {text}", tuple(line.holes) * is_open
        )
    near, *far = dict.fromkeys(line.holes or [""])
    return Trial(line.test, False, text, (near,), tuple(far), nearness=(line.passed,))
