"""A call through an interface that has several implementations, of which any may be in use."""

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import choose, unless_thrown
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Call
from unwind_analysis.shapes.steps import Step

MOST_IMPLEMENTATIONS = 3


def call_each(call: Call, methods: dict[str, Value]) -> Value:
    """Each is by the name of its class. One of several runs under the condition that it is the one."""
    if len(methods) == 1:
        return call.redirect(*methods.values())
    tracer, callee, results = call.tracer, call.node.callee, []
    holder = tracer.spell(callee.owner) if isinstance(callee, ir.Member) else "this"
    for name, method in methods.items():
        with tracer.inside(tracer.add(Step("condition", expression=f"{holder} is {name}"))):
            results.append(unless_thrown(lambda: call.redirect(method)))  # noqa: B023
    tracer.spell.steps.pop(id(call.node), None)
    if not any(results):
        raise ThrownError(len(tracer.vm.conditions))
    return choose(((), one) for one in results if one)
