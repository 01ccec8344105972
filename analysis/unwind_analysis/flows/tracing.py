"""Trace a request to a route."""

from collections.abc import Callable

from unwind_analysis.detail.contracts import serve
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.flows.exchange import TracedExchange
from unwind_analysis.flows.machine import FlowMachine
from unwind_analysis.flows.tidying import tidied
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.shapes.steps import Trace


def trace_route(session: Session, linked: LinkedRoute, depth: int) -> Trace:
    return trace(session, linked, depth, serve)


def trace(
    session: Session,
    linked: LinkedRoute,
    depth: int,
    run: Callable[[Exchange], None],
    make_tracer: Callable[[FlowMachine], Tracer] = Tracer,
) -> Trace:
    vm = session.vm
    assert isinstance(vm, FlowMachine)
    tracer = make_tracer(vm)
    exchange = TracedExchange(session, linked, tracer)
    with vm.tracing(exchange, tracer, depth), vm.request(exchange), vm.budget.for_wiring():
        run(exchange)
        tracer.current = tracer.steps
        for model in vm.answerers["finished"]:
            model.finished(tracer)
    return Trace(tuple(tidied(tracer.steps)), tuple(dict.fromkeys(tracer.calls)))
