"""A flow as lines that are read from top to bottom, and what it comes to."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unwind_analysis.narration.phrases import Phrase, joined, listed, phrase_of
from unwind_model.flows import Flow, Step, StepKind

_SUMMED: tuple[tuple[str, StepKind], ...] = (
    ("Reads", "read"),
    ("Writes", "write"),
    ("Jobs", "job"),
    ("Events", "event"),
    ("Settings", "config"),
)


class Line(NamedTuple):
    """`ordinal` counts from 1 among its siblings. An "Otherwise" has its condition's step."""

    level: int
    ordinal: int
    phrase: Phrase
    step: Step
    is_other_arm: bool = False


def outline_of(flow: Flow) -> list[Line]:
    return list(_lines(flow.steps, 0))


def summary_of(flow: Flow) -> list[Phrase]:
    steps = list(flow.walk())
    statuses = sorted({one.status for one in steps if one.status and one.status.isalnum()})
    rows = [joined("Responds: ", ", ".join(statuses).replace("default", "unknown"))] if statuses else []
    for title, kind in _SUMMED:
        if named := _names(one for one in steps if one.kind == kind):
            rows.append(joined(f"{title}: ", listed(named)))
    requests = (" ".join(filter(None, (s.action, s.expression or s.name))) for s in steps if s.kind == "http")
    if named := [("", one) if one else ("unknown",) for one in dict.fromkeys(requests)]:
        rows.append(joined("Requests: ", listed(named)))
    if gaps := sum(one.ending in ("unresolved", "depth", "budget") for one in steps):
        rows.append((f"Not followed: {gaps} call{'s' * (gaps > 1)}, so there may be more",))
    if changed := [("", one) for one in flow.changed_since_run or ()]:
        rows.append(joined("Changed since the traced run: ", listed(changed)))
    return rows


def _lines(steps: Sequence[Step], level: int) -> Iterator[Line]:
    ordinal = 0
    for step in steps:
        ordinal += 1
        yield Line(level, ordinal, phrase_of(step), step)
        yield from _lines(step.steps or (), level + 1)
        if step.otherwise:
            ordinal += 1
            yield Line(level, ordinal, ("Otherwise",), step, is_other_arm=True)
            yield from _lines(step.otherwise, level + 1)


def _names(steps: Iterable[Step]) -> list[Phrase]:
    actions: dict[str | None, dict[str, None]] = {}
    for step in steps:
        own = actions.setdefault(step.name, {})
        own.update({step.action: None} if step.kind == "write" and step.action else {})
    return [
        joined(("", name) if name else "unknown", f" ({', '.join(own)})" if own else "")
        for name, own in actions.items()
    ]
