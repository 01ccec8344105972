"""Leave detail out of a flow until its diagram can be taken in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unwind_model.flows import EFFECTS, Step, StepKind

MOST_DRAWN = 50
_BLOCKS = ("condition", "loop", "catch", "transaction")
_DETAILS = ("compute", "return", "convert", "config")
_OUTWARD: frozenset[StepKind] = EFFECTS - {"config", "transaction"}


class Drawn(NamedTuple):
    step: Step
    steps: "Sequence[Drawn]" = ()
    otherwise: "Sequence[Drawn]" = ()
    # Whether its steps are only the distinct effects of all that runs within it.
    is_summed: bool = False


def folded(steps: Sequence[Step]) -> list[Drawn]:
    """First computations go, then calls without effects, and then the nesting, from the deepest upwards."""
    drawn = _whole(steps)
    if size_of(drawn) > MOST_DRAWN:
        drawn = _essential(drawn)
    for level in reversed(range(_height(drawn))):
        if size_of(drawn) > MOST_DRAWN:
            drawn = _summed(drawn, level)
    return drawn


def size_of(drawn: Sequence[Drawn]) -> int:
    return sum(1 for _ in _walk(drawn))


def _whole(steps: Sequence[Step]) -> list[Drawn]:
    return [Drawn(one, _whole(one.steps or ()), _whole(one.otherwise or ())) for one in steps]


def _essential(drawn: Sequence[Drawn]) -> list[Drawn]:
    kept = []
    for one in drawn:
        step = one.step
        inner = Drawn(step, _essential(one.steps), _essential(one.otherwise))
        is_frame = step.kind in (*_BLOCKS, "call", "middleware") and step.ending in (None, "library", "cycle")
        if step.kind not in _DETAILS and (inner.steps or inner.otherwise or not is_frame):
            kept.append(inner)
    return kept


def _summed(drawn: Sequence[Drawn], level: int) -> list[Drawn]:
    if level:
        return [
            one._replace(steps=_summed(one.steps, level - 1), otherwise=_summed(one.otherwise, level - 1))
            for one in drawn
        ]
    return [
        Drawn(one.step, _effects(one.steps), _effects(one.otherwise), is_summed=True)
        if any(inner.steps or inner.otherwise for inner in (*one.steps, *one.otherwise))
        else one
        for one in drawn
    ]


def _effects(drawn: Sequence[Drawn]) -> list[Drawn]:
    distinct: dict[object, Drawn] = {}
    for step in (one.step for one in _walk(drawn) if one.step.kind in _OUTWARD):
        distinct.setdefault((step.kind, step.name, step.action, step.status), Drawn(step))
    return list(distinct.values())


def _height(drawn: Sequence[Drawn]) -> int:
    return max((1 + _height((*one.steps, *one.otherwise)) for one in drawn), default=0)


def _walk(drawn: Sequence[Drawn]) -> Iterator[Drawn]:
    for one in drawn:
        yield one
        yield from _walk((*one.steps, *one.otherwise))
