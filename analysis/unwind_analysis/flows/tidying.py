"""Cut a traced tree down to what a reader, or a rebuild, needs."""

import re
from collections.abc import Iterator

from unwind_analysis.flows.spelling import negated
from unwind_analysis.shapes.steps import Step
from unwind_model.flows import EFFECTS

_BLOCKS = ("condition", "loop", "catch")
_MOST_UNSHOWN = 5
_NAME = re.compile(r"(?:(?<![\w.$])|(?<=\.\.\.))[@\w$]+")


def tidied(steps: list[Step]) -> list[Step]:
    return _tidy(steps, set(), is_aside=False)


def has_effect(step: Step) -> bool:
    return any(one.kind in EFFECTS for one in step.walk())


def _tidy(steps: list[Step], needed: set[str], *, is_aside: bool, is_last: bool = False) -> list[Step]:
    """Go backwards, so that `needed` has the names which later steps use.

    Within a call that has no effect, which `is_aside`, further calls are only named. Nothing in their
    function follows steps that are `is_last`.
    """
    kept: list[Step] = []
    for step in reversed(steps):
        is_end = is_last and not kept
        if not _is_wanted(step, needed) or (is_end and _is_idle_return(step)):
            continue
        if (step.result or "").startswith("$") and step.kind != "compute" and step.result not in needed:
            step.result = None
        if step.function or step.kind in ("guard", "middleware", "handler"):
            is_idle = step.kind != "handler" and not has_effect(step)
            is_folded = is_idle and (is_aside or step.kind != "call")
            before = list(_own(step))
            step.steps = [] if is_folded else _tidy(step.steps, set(), is_aside=is_idle, is_last=True)
            _inherit(step, before)
            # What is passed under its own name has no entry in `values`.
            needed.update(_NAME.findall(" ".join(step.passed)))
        else:
            is_end &= step.kind in ("condition", "catch")
            step.otherwise = _tidy(step.otherwise, needed, is_aside=is_aside, is_last=is_end)
            step.steps = _tidy(step.steps, needed, is_aside=is_aside, is_last=is_end)
        if step.kind in _BLOCKS and not (step.steps or step.otherwise):
            continue
        if step.kind == "condition" and step.expression and not step.steps:
            step.expression, step.steps, step.otherwise = negated(step.expression), step.otherwise, []
        if step.kind == "throw":
            step.steps = [one for one in step.steps if has_effect(one)]
        if step.kind in ("respond", "throw") and kept and kept[-1].kind == "return":
            # It only leaves, and at most passes on what the framework gave back.
            kept.pop()
        if kept and _is_repeat(step, kept[-1]):
            step.result = step.result or kept[-1].result
            kept.pop()
        spoken = [step.expression or "", *step.values.values(), *step.query.values()]
        needed.update(_NAME.findall(" ".join(spoken)))
        kept.append(step)
    return kept[::-1]


def _own(step: Step) -> Iterator[Step]:
    """Yield the calls and the computations in a function, but none within another function."""
    for one in (*step.steps, *step.otherwise):
        yield from [one] if one.function or one.unshown else _own(one)


def _inherit(function: Step, before: list[Step]) -> None:
    """What a step did not show is its function's to tell, once that step is left out."""
    left = set(_own(function))
    lost = (text for one in before if one not in left for inner in one.walk() for text in inner.unshown)
    function.unshown = list(dict.fromkeys([*function.unshown, *lost]))[:_MOST_UNSHOWN]


def _is_wanted(step: Step, needed: set[str]) -> bool:
    if step.is_minor:
        return has_effect(step)
    is_local = step.kind == "compute" and _NAME.fullmatch(step.result or "")
    return not is_local or step.result in needed


def _is_idle_return(step: Step) -> bool:
    return step.kind == "return" and step.expression in (None, "null")


def _is_repeat(first: Step, second: Step) -> bool:
    """The evaluator makes a call once for each alternative of a value, and for each item of a known list."""

    def outline(step: Step) -> list[object]:
        return [
            (s.kind, s.name, s.entity, s.action, s.status, s.expression, s.at, s.word) for s in step.walk()
        ]

    return first.kind == second.kind and first.at == second.at and outline(first) == outline(second)
