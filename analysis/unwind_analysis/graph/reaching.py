"""What a request to a route reaches: functions and entities, each with the calls that lead there."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.facts import Route
from unwind_analysis.graph.index import Index
from unwind_analysis.graph.links import Linker
from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.shapes.steps import Function, Step

Path = tuple[Function, ...]


@dataclass
class Reached:
    """`entities` are by `reads` or `writes` and their declarations. `cut` are the functions yet to follow."""

    functions: dict[ir.Site, Path] = field(default_factory=dict)
    entities: dict[tuple[str, ir.Site], Path] = field(default_factory=dict)
    cut: deque[Function] = field(default_factory=deque)


def traced(index: Index, linker: Linker, route: Route) -> Reached:
    trace, reached = index.details.trace(route, FLOW_DEPTH), Reached()
    paths = reached.functions
    paths.update((one.function.at, (one.function,)) for one in trace.steps if one.function)
    for caller, callee, _, ending in trace.calls:
        if isinstance(callee, Function):
            before = paths.get(caller.at, (caller,)) if caller and caller.at != callee.at else ()
            if len(before) + 1 < len(paths.setdefault(callee.at, (*before, callee))):
                paths[callee.at] = (*before, callee)
            reached.cut += [callee] * (ending == "depth")
    reached.cut += (one.function for one in trace.walk() if one.function and one.ending == "budget")
    for step, path in _accesses(trace.steps, ()):
        if entity := linker.placer.entity_of(step):
            reached.entities.setdefault((f"{step.kind}s", entity.at), path)
    return reached


def follow(index: Index, linker: Linker, reached: Reached, may_survey: Callable[[], bool]) -> None:
    """Go on along the graph's edges from where a trace has stopped."""
    while reached.cut:
        source = index.defined_at(reached.cut[0].at)
        if source and not linker.has(source) and not may_survey():
            return
        links, function = linker.links(source) if source else [], reached.cut.popleft()
        path = reached.functions.get(function.at, (function,))
        for link in links:
            if link.entity:
                reached.entities.setdefault((link.kind, link.entity.at), path)
            elif link.kind == "calls" and link.target and link.target.at not in reached.functions:
                reached.functions[link.target.at] = (*path, link.target.function)
                reached.cut += [link.target.function] * link.target.is_function


def _accesses(steps: Sequence[Step], path: Path) -> Iterator[tuple[Step, Path]]:
    for step in steps:
        if step.kind in ("read", "write"):
            yield step, path
        yield from _accesses(
            (*step.steps, *step.otherwise), (*path, step.function) if step.function else path
        )
