"""Go through the handlers, what they call, and the services' other methods, and record each decision."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.limits import MAX_OPERATION_STEPS, MAX_OPERATIONS, OPERATION_DEPTH
from unwind_analysis.operations.classifying import Classifier, Verdict
from unwind_analysis.operations.handlers import HandlerTracer, Handling, handler_in, handlings
from unwind_analysis.operations.surroundings import judged_in_place
from unwind_analysis.shapes.steps import Function, Step, Trace
from unwind_model.ids import operation_id

_SERVICE_CLASS = re.compile(
    r"(Service|ServiceImpl|UseCase|Usecase|Interactor|Job|Worker|Listener)(\.|#)[^._][^.]*$"
)
_SERVICE_FILE = re.compile(r"(^|[/._-])(services?|use_?cases?|interactors?|jobs)([/.])")


@dataclass(eq=False)
class Decision:
    """`step` holds the steps that it was judged by. `routes` are those that it answers itself."""

    name: str
    at: ir.Site
    step: Step
    verdict: Verdict
    routes: list[Route] = field(default_factory=list)

    @property
    def id(self) -> str:
        return operation_id(self.at.path, self.name)


class Decisions(NamedTuple):
    """`traces` are all that were looked at, each with its routes. `left_out` were past the limit."""

    handlers: list[Decision]
    functions: dict[ir.Site, Decision]
    traces: list[tuple[Trace, list[Route]]]
    classifier: Classifier
    left_out: list[Function]

    @property
    def all(self) -> list[Decision]:
        return list(dict.fromkeys([*self.handlers, *self.functions.values()]))


def decide(catalog: Catalog) -> Decisions:
    return _Decider(catalog).run()


class _Decider:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._result = Decisions([], {}, [], Classifier(), [])
        self._pending: deque[tuple[Function, Step | None]] = deque()
        self._traced = self._shown = 0
        self._trace = HandlerTracer(catalog.details)

    def run(self) -> Decisions:
        for handling in handlings(self._catalog.analysis.routing.routes):
            self._decide_handler(handling)
        self._drain()
        files = filter(_is_service_file, self._catalog.graph.paths)
        own = (one for path in files for one in self._catalog.details.outline(path) if one.is_function)
        self._pending += ((one.function, None) for one in own if _is_service(one.function))
        self._drain()
        while sum(map(self._is_promoted, self._result.all)):
            pass
        return self._result

    def _decide_handler(self, handling: Handling) -> None:
        route, result = handling.routes[0], self._result
        trace = self._trace(route)
        result.traces.append((trace, handling.routes))
        step = handler_in(trace)
        if step is None:
            return
        if handling.is_generic and step.function:
            decision = result.functions.get(step.function.at) or self._decide_function(step.function, None)
            if decision:
                decision.routes += handling.routes
            return
        at = step.function.at if step.function else route.linked.route.piece.place.call
        name = (
            route.handler.name
            if route.handler.name and route.linked.route.handler.definition
            else route.title
        )
        taken = any(one.name == name and one.at.path == at.path for one in result.handlers)
        name = f"{name} {route.title}" if taken else name
        verdict = judged_in_place(self._catalog, route, step, result.classifier(step))
        decision = Decision(name, at, step, verdict, list(handling.routes))
        result.handlers.append(decision)
        if step.function and not handling.has_siblings:
            result.functions.setdefault(at, decision)
        self._queue_calls(step)

    def _drain(self) -> None:
        while self._pending:
            function, seen = self._pending.popleft()
            if function.at not in self._result.functions:
                self._decide_function(function, seen)

    def _decide_function(self, function: Function, seen: Step | None) -> Decision | None:
        classify, step = self._result.classifier, seen
        # A call that had no effect has lost its steps to tidying, which is no proof that it has none.
        if seen is None or not seen.steps or classify(seen).is_kept:
            if self._traced >= MAX_OPERATIONS or self._shown >= MAX_OPERATION_STEPS:
                self._result.left_out.append(function)
                return None
            self._traced += 1
            trace = self._catalog.details.trace_function(function, OPERATION_DEPTH)
            self._result.traces.append((trace, []))
            self._shown += sum(1 for _ in trace.walk())
            step = next(iter(trace.steps), seen)
        if step is None:
            return None
        decision = self._result.functions[function.at] = Decision(
            function.name, function.at, step, classify(step)
        )
        self._queue_calls(step)
        return decision

    def _is_promoted(self, decision: Decision) -> bool:
        """A call that was too deep to show its steps may have turned out to be an operation."""
        inner = (
            () if decision.verdict.is_kept else (one.function for one in decision.step.walk() if one.function)
        )
        called = (self._result.functions.get(function.at) for function in inner)
        if kept := next((one for one in called if one and one.verdict.is_kept), None):
            decision.verdict = Verdict("sequence", f"calls the operation {kept.name}")
        return kept is not None

    def _queue_calls(self, step: Step) -> None:
        inner = self._result.classifier.own_steps(step.steps)
        self._pending += ((one.function, one) for one in inner if one.function and one.function.name)


def _is_service_file(path: str) -> bool:
    return bool(
        _SERVICE_FILE.search(path) or re.search(r"(?i)(service|usecase|job|worker|listener)\w*\.\w+$", path)
    )


def _is_service(function: Function) -> bool:
    own = function.name.rpartition(".")[2]
    is_public = not own.startswith(("_", "#", "<")) and own not in ("constructor", "initialize")
    return is_public and bool(_SERVICE_CLASS.search(function.name) or _SERVICE_FILE.search(function.at.path))
