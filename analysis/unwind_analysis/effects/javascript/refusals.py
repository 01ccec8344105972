"""Put a condition around each throw that a library makes only sometimes."""

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import negated
from unwind_analysis.flows.tidying import has_effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step

_INVALID = "not valid(request)"


class Refusals(Effect):
    name = "javascript-refusals"
    title = "Refusals in JavaScript"
    covers = "Assertions, and what a validator, a framework's pipe or a token's check throws"
    omits = "The errors of a database, such as a broken constraint"
    calls = frozenset({"assert"})

    def perform(self, call: Call) -> Value | None:
        if call.is_own or not (test := call.spell(0)):
            return None
        with call.tracer.inside(call.tracer.add(Step("condition", expression=negated(test)))):
            return call.proceed()

    def finished(self, tracer: Tracer) -> None:
        foreign = {one.at: one.callee for one in tracer.calls if one.at and isinstance(one.callee, str)}
        inner = [one for step in tracer.steps for one in step.walk()]
        for steps in (tracer.steps, *(one.steps for one in inner), *(one.otherwise for one in inner)):
            if any(one.kind in ("throw", "respond") for one in steps):
                steps[:] = _conditional(_distinct(steps), foreign)


def _distinct(steps: list[Step]) -> list[Step]:
    """A `catch` throws again once for each error that reaches it."""
    answered = {one.at for one in steps if one.kind == "throw" and one.status}
    first = {(one.at, one.status): one for one in reversed(steps) if one.kind == "throw"}
    return [
        one
        for one in steps
        if one.kind != "throw"
        or (first[one.at, one.status] is one and (one.status or one.at not in answered))
    ]


def _conditional(steps: list[Step], foreign: dict[ir.Site, str]) -> list[Step]:
    kept: list[Step] = []
    for step in steps:
        check = next((one for one in reversed(kept) if has_effect(one)), None)
        check = check if check and check.kind == "validate" else None
        is_refusal = step.kind in ("throw", "respond") and (step.status or "").startswith("4")
        if check and is_refusal and step.within is None and check.within is None:
            # It is the framework's own. The calls that word it are left out.
            del kept[kept.index(check) + 1 :]
            kept.append(Step("condition", expression=_INVALID, at=check.at, steps=[step]))
        elif step.kind == "validate" and kept and (kept[-1].ending, kept[-1].at) == ("library", step.at):
            step.result, kept[-1] = kept[-1].result, step
        elif step.kind != "throw" or step.at is None or step.at not in foreign:
            kept.append(step)
        elif step.status:
            is_check = check is not None and check.at == step.at
            test = _INVALID if is_check else f"fails({foreign[step.at].rpartition('.')[2]})"
            kept.append(Step("condition", expression=test, at=step.at, steps=[step]))
    return kept
