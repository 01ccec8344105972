"""Group the routes by the code that answers them, so that a view which serves hundreds is traced once."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.details import Details
from unwind_analysis.facts import Route
from unwind_analysis.limits import FLOW_DEPTH, MAX_DEEP_HANDLER_STEPS, OPERATION_DEPTH
from unwind_analysis.shapes.steps import Step, Trace

# A function that answers in more ways than this is a generic one, such as a base class's.
_MOST_VARIANTS = 4


class Handling(NamedTuple):
    """Routes that one function answers in one way or, if it `is_generic`, in many."""

    routes: list[Route]
    is_generic: bool = False
    # Whether the function also answers other verbs, or for other classes.
    has_siblings: bool = False


def handlings(routes: Iterable[Route]) -> list[Handling]:
    by_function: defaultdict[ir.Site, defaultdict[object, list[Route]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for route in sorted(routes, key=lambda one: (bool(one.conditions), one.method in ("HEAD", "OPTIONS"))):
        handler = route.linked.route.handler
        if handler.definition or route.handler.name:
            method = "GET" if route.method == "HEAD" else "PUT" if route.method == "PATCH" else route.method
            place = handler.definition or ir.Site(route.handler.name or "", (), 0)
            by_function[place][handler.name, method, route.base if not handler.name else ""].append(route)
    found = []
    for variants in by_function.values():
        if len(variants) > _MOST_VARIANTS:
            found.append(Handling([route for own in variants.values() for route in own], is_generic=True))
        else:
            found += (Handling(own, has_siblings=len(variants) > 1) for own in variants.values())
    return found


class HandlerTracer:
    """It traces the handlers of a whole project, less deeply once they have proved long."""

    def __init__(self, details: Details) -> None:
        self._details = details
        self._shown = 0

    def __call__(self, route: Route) -> Trace:
        depth = FLOW_DEPTH if self._shown < MAX_DEEP_HANDLER_STEPS else OPERATION_DEPTH
        trace = self._details.trace(route, depth, is_of_handler=True)
        self._shown += sum(1 for _ in trace.walk())
        return trace


def handler_in(trace: Trace) -> Step | None:
    """A handler that is reached on several ways has a step for each."""
    own = [step for step in trace.steps if step.kind == "handler"]
    return max(own, key=lambda step: sum(1 for _ in step.walk()), default=None)
