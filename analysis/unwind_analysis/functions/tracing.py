"""Trace a function as the handler of a route that no framework serves."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import NONE, Value
from unwind_analysis.flows.tracing import trace
from unwind_analysis.functions.outline import Definition
from unwind_analysis.functions.reviving import Reviver
from unwind_analysis.functions.ruby import RubyReviver
from unwind_analysis.routing.linker import LinkedRoute, Trail
from unwind_analysis.routing.records import Callee, Piece, Place, Route, Router
from unwind_analysis.shapes.steps import Trace


def trace_function(session: Session, definition: Definition, depth: int) -> Trace:
    found = trace(session, stand_in_route(definition), depth, partial(_serve, definition))
    for step in found.steps[:1]:
        step.kind, step.function = "call", definition.function
    return found


def reviver_of(session: Session) -> Reviver:
    return (RubyReviver if session.language.name == "ruby" else Reviver)(session)


def stand_in_route(definition: Definition) -> LinkedRoute:
    handler = Callee(definition.name, None, definition.at, definition.kind == "method")
    route = Route(piece=Piece("", Place(definition.at)), methods=(), handler=handler)
    router = Router("", definition.at, is_app=False, born=(), swept=None, keeps_trailing_slash=False)
    return LinkedRoute("", "", route, Trail((router,)), ())


def run_as_handler(exchange: Exchange, action: Callable[[], Value]) -> None:
    with exchange.step(exchange.linked.route.handler, is_handler=True):
        exchange.run(action)


def call_definition(reviver: Reviver, definition: Definition) -> Value:
    written = reviver.find(definition.at.path, definition.body)
    if written is None:
        return NONE
    revived = reviver.function(written)
    given = reviver.arguments(revived.closure, revived.this)
    return reviver.vm.call_with(reviver.implementation(revived), given)


def _serve(definition: Definition, exchange: Exchange) -> None:
    run_as_handler(exchange, partial(call_definition, reviver_of(exchange.session), definition))
