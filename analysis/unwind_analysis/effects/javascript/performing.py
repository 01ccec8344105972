"""Make a call in the evaluator's place."""

from collections.abc import Sequence

from unwind_analysis.effects.javascript.reading import options_of
from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Call
from unwind_analysis.shapes.steps import Step


def perform_as(call: Call, main: Step, before: Sequence[Step] = (), after: Sequence[Step] = ()) -> Value:
    """Make a call that takes several steps. Its result is that of the `main` one."""
    for step in (*before, main, *after):
        call.tracer.add(step)
    result = call.proceed()
    for one in (result, *options_of(result)):
        call.tracer.attribute(one, call.stands_for(main))
    return result


def take_back(call: Call, step: Step) -> bool:
    """Remove a step of the present block, and say whether it was there."""
    current = call.tracer.current
    is_there = step in current
    if is_there:
        current.remove(step)
    return is_there
