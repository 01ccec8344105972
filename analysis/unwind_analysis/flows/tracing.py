"""Trace a request to a route."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from unwind_analysis.detail import notes
from unwind_analysis.detail.contracts import serve
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.flows.exchange import TracedExchange
from unwind_analysis.flows.machine import FlowMachine
from unwind_analysis.flows.tidying import tidied
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.limits import PASSING_DEPTH
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.steps import Trace


def trace_route(session: Session, linked: LinkedRoute, depth: int) -> Trace:
    return trace(session, linked, depth, serve)


def trace_handler(session: Session, linked: LinkedRoute, depth: int) -> Trace:
    """Hurry through the middleware, which is most of a request and the same for most routes."""
    return trace(session, linked, depth, serve, make_exchange=partial(_HandlerExchange, depth))


class _HandlerExchange(TracedExchange):
    def __init__(self, depth: int, session: Session, linked: LinkedRoute, tracer: Tracer) -> None:
        super().__init__(session, linked, tracer)
        self._depth = depth

    @contextmanager
    def step(self, callee: Callee, *, is_handler: bool = False) -> Iterator[notes.Step]:
        assert isinstance(self.vm, FlowMachine)
        attention = (self.tracer, self._depth) if is_handler else (None, PASSING_DEPTH)
        with self.vm.attending(*attention), super().step(callee, is_handler=is_handler) as link:
            yield link


def trace(
    session: Session,
    linked: LinkedRoute,
    depth: int,
    run: Callable[[Exchange], None],
    make_tracer: Callable[[FlowMachine], Tracer] = Tracer,
    make_exchange: Callable[[Session, LinkedRoute, Tracer], TracedExchange] = TracedExchange,
) -> Trace:
    vm = session.vm
    assert isinstance(vm, FlowMachine)
    tracer = make_tracer(vm)
    exchange = make_exchange(session, linked, tracer)
    with vm.tracing(exchange, tracer, depth), vm.request(exchange), vm.budget.for_wiring():
        run(exchange)
        tracer.current = tracer.steps
        for model in vm.answerers["finished"]:
            model.finished(tracer)
    return Trace(tuple(tidied(tracer.steps)), tuple(dict.fromkeys(tracer.calls)))
