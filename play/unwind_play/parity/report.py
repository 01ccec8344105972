"""Sum up a run. Nothing that it gives holds a secret."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from unwind_play.parity.patterns import NOTHING, Difference
from unwind_play.parity.running import Result, Turn, Verdict
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.places import keys_of, place_of

FORMAT_VERSION = 1
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_LONGEST_VALUE = 300
_MOST_DIFFERENCES = 10


@dataclass(frozen=True)
class Report:
    results: list[Result]
    scope: Scope

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(one.verdict for one in self.results)

    @cached_property
    def must(self) -> list[Result]:
        return [
            one for one in self.results if one.entry.scenario.priority == "MUST" and one.verdict != "left-out"
        ]

    @property
    def passed(self) -> int:
        return sum(one.verdict == "passed" for one in self.must)

    @property
    def percent(self) -> int | None:
        """Rounded down. A scenario that could not run has not passed."""
        return 100 * self.passed // len(self.must) if self.must else None

    @cached_property
    def uncovered(self) -> list[str]:
        covered = {node for one in self._passes if one.script for node in one.script.covers}
        return [one for one in self.scope.must if one not in covered]

    @cached_property
    def only_refused(self) -> list[str]:
        """The covered MUST endpoints at which no passing scenario had a success."""
        turns = (turn for one in self._passes for turn in one.turns if turn.reply and turn.reply.status < 400)
        served = {turn.call.endpoint for turn in turns}
        listed = (one for one in self.scope.must if one.startswith("endpoint:") and one not in served)
        return [one for one in listed if one not in self.uncovered]

    @property
    def is_complete(self) -> bool:
        return self.percent == 100 and not self.uncovered

    def to_data(self) -> dict[str, Any]:
        return {
            "formatVersion": FORMAT_VERSION,
            "parity": {"must": len(self.must), "passed": self.passed, "percent": self.percent},
            "counts": {one: self.counts[one] for one in VERDICTS},
            "uncovered": self.uncovered if self.scope.is_known else None,
            "onlyRefused": self.only_refused if self.scope.is_known else None,
            "scenarios": list(map(result_data, self.results)),
        }

    @property
    def _passes(self) -> Iterator[Result]:
        return (one for one in self.results if one.verdict == "passed")


def result_data(result: Result) -> dict[str, Any]:
    entry = result.entry
    return {
        "id": entry.scenario.id,
        "priority": entry.scenario.priority,
        "covers": entry.scenario.covers,
        "path": entry.path,
        "line": entry.line(),
        "verdict": result.verdict,
        "reason": result.reason or None,
        "differences": [
            {
                "step": None if turn.call.step is None else turn.call.step + 1,
                "request": result.secrets.hidden(turn.call.title),
                "endpoint": turn.call.endpoint,
                "line": entry.line(turn.call.step),
                "subject": result.secrets.hidden(one.subject),
                **({"remark": one.remark} if one.remark else {}),
                **{key: value for key, value in _sides(result, one).items() if value is not NOTHING},
            }
            for turn in result.turns
            for one in turn.differences
        ],
    }


def account_of(result: Result) -> Iterator[str]:
    """Say why it did not pass. A `-` line has what was expected, and a `+` line what came."""
    yield from filter(None, [result.reason])
    for turn in (one for one in result.turns if one.differences):
        has_steps = turn.call.step is not None and bool(result.entry.scenario.steps)
        yield f"step {(turn.call.step or 0) + 1}, " * has_steps + result.secrets.hidden(turn.call.title)
        for one in turn.differences[:_MOST_DIFFERENCES]:
            yield f"  {result.secrets.hidden(one.subject)}{f' ({one.remark})' * bool(one.remark)}"
            yield from (
                f"  {sign} {_shown(side)}"
                for sign, side in zip("-+", _sides(result, one).values(), strict=True)
            )
        yield from _rest(result, turn)


def _rest(result: Result, turn: Turn) -> Iterator[str]:
    if (more := len(turn.differences) - _MOST_DIFFERENCES) > 0:
        yield f"  and {more} more"
    if turn.differences[0].subject == "status" and turn.reply and turn.reply.body is not NOTHING:
        yield f"    with {_shown(result.secrets.hidden(turn.reply.body))}"


def _sides(result: Result, difference: Difference) -> dict[str, Any]:
    subject = difference.subject
    place = tuple(keys_of(place_of(subject))) if subject.startswith("$") else (subject.rpartition(".")[2],)
    sides = {"expected": difference.expected, "actual": difference.actual}
    return {key: result.secrets.hidden(one, place) for key, one in sides.items()}


def _shown(value: Any) -> str:
    text = "nothing" if value is NOTHING else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
