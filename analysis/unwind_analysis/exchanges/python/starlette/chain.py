"""Run what stands before a handler: middleware, and the decorators on the handler itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from unwind_analysis.detail import credentials
from unwind_analysis.detail.chains import arguments_of, site_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Class,
    Closure,
    Library,
    Obj,
    Seq,
    Value,
    base_of,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.python.starlette.parts import Next, Request, Send
from unwind_analysis.exchanges.python.starlette.replays import run_once
from unwind_analysis.exchanges.python.starlette.replies import response_of
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee

# Packages whose middleware, decorators and dependencies let every caller through.
_HARMLESS = (
    *(
        f"{home}.middleware.{name}"
        for home in ("starlette", "fastapi")
        for name in ("cors", "gzip", "trusted")
    ),
    *(f"{home}.middleware.{name}" for home in ("starlette", "fastapi") for name in ("https", "sessions")),
    *("starlette.middleware.errors", "starlette.middleware.exceptions", "uvicorn.", "slowapi.middleware"),
    *("starlette_context", "starlette_exporter", "starlette_prometheus", "starlette_compress", "brotli_asgi"),
    *("starlette_csrf", "starlette_babel", "asgi_correlation_id", "timing_asgi", "fastapi_profiler"),
    *("sentry_", "opentelemetry", "prometheus", "ddtrace", "elasticapm", "newrelic", "logfire", "loguru"),
    *("fastapi_cache", "aiocache", "cashews", "cachetools", "fastapi_versioning", "fastapi_pagination"),
    *(
        "fastapi_filter",
        "fastapi_sqlalchemy",
        "fastapi_async_sqlalchemy",
        "sqlalchemy",
        "sqlmodel",
        "tortoise",
    ),
    *("dependency_injector", "dishka", "injector", "fastapi_injector", "cadwyn", "tenacity", "backoff"),
    *("functools", "contextlib", "typing", "abc.", "asgiref", "pydantic", "redis", "httpx", "motor"),
)


def apply_library(exchange: Exchange, value: Value) -> None:
    """Let the models say what a library's step does. One that is not known may refuse anyone."""
    value = base_of(value)
    if isinstance(value, Library) and value.path.startswith(_HARMLESS):
        exchange.session.ask_about("middleware", value, lead=exchange)
        exchange.passes()
    elif exchange.apply(value):
        exchange.passes()


def run_middleware(request: Request, callee: Callee, value: Value) -> bool:
    """Say whether the request goes on."""
    subject = value, tuple(one.is_default for one in callee.conditions)
    step = run_once(request, subject, lambda: _run_middleware(request, callee, value))
    return not request.exchange.is_stopped_by(step)


def _run_middleware(request: Request, callee: Callee, value: Value) -> Step:
    exchange, vm = request.exchange, request.exchange.vm
    given = arguments_of(value) if isinstance(value, Library) else None
    maker, given = (given.at(0), given) if given and given.positional else (value, Arguments())
    rest = Arguments([Next(exchange), *given.positional[1:]], given.named)
    line = classes.ancestry(vm, maker) if isinstance(maker, Class) else [maker]
    base = next((one for one in line if isinstance(one, Library) and one.path.endswith("Middleware")), None)
    is_http = base is not None and base.path.endswith(".BaseHTTPMiddleware")
    own = classes.find(vm, line, "dispatch" if is_http else "__call__", maker)
    function = innermost_function(own or rest.named.get("dispatch") or maker)
    with exchange.step(callee._replace(definition=function.node.at) if function else callee) as step:
        if function is None or (base and base.path.startswith(_HARMLESS)):
            # A model may look at the route.
            request.paths_told += 1
            apply_library(exchange, vm.call_with(base or maker, Arguments(named=rest.named)))
        elif own is None:
            respond_to_refusals(
                exchange, exchange.call(rest.named.get("dispatch", maker), request, Next(exchange))
            )
        elif instance := exchange.run(lambda: vm.call_with(maker, rest)):
            if is_http:
                result = exchange.call(vm.member(instance, "dispatch"), request, Next(exchange))
            else:
                result = exchange.call(instance, request.scope, unknown(), Send(exchange))
            respond_to_refusals(exchange, result)
    return step


def respond_to_refusals(exchange: Exchange, result: Value | None) -> None:
    """A success that a middleware makes is the handler's own, wrapped anew, or is for another request."""
    for conditions, one in alternatives(result or NONE):
        response = response_of(exchange, one)
        reply = response and response.as_sent(exchange.vm)
        if reply and all(status[0] in "34" or status == "503" for status in statuses_of(reply.status)):
            with exchange.vm.under(conditions):
                exchange.respond(reply)


def run_decorators(exchange: Exchange) -> bool:
    """Apply the decorators that start-up did not follow. Say whether the request goes on."""
    listed = exchange.option("decorators")
    for pair in listed.items if isinstance(listed, Seq) else ():
        label, value = exchange.vm.items(pair)
        name = text_of(label) or ""
        with exchange.step(
            Callee(name, definition=site_of(value) or exchange.linked.route.handler.definition)
        ) as step:
            if isinstance(value, Library):
                apply_library(exchange, value)
            else:
                step.is_opaque = not isinstance(value, Closure | Bound | Obj) or credentials.may_check_access(
                    name
                )
                exchange.passes()
        if exchange.is_stopped_by(step):
            return False
    return True


def handler_of(exchange: Exchange) -> Value:
    """Return the handler within a library's wrappers, which `run_decorators` accounts for."""
    handler = next(one for _, one in alternatives(exchange.handler))
    while isinstance(handler, Library) and handler.wraps:
        handler = handler.wraps
    return handler


def run_handler(exchange: Exchange, handler: Value, given: Arguments) -> Iterator[Value]:
    """Call a handler through its wrappers. Send the responses that it returns, and yield all else."""
    vm, function = exchange.vm, innermost_function(handler)
    result = exchange.run(lambda: vm.call_with(handler, given)) if function else unknown()
    is_lost = not exchange.is_probe or any(one.is_opaque for one in exchange.notes.steps[-1:])
    if not exchange.notes.has_reached_handler and (is_lost or function is None):
        with exchange.step(exchange.linked.route.handler, is_handler=True) as step:
            step.is_opaque = function is None
            result = exchange.run(lambda: vm.call_with(function, given)) if function else result
    last = exchange.notes.steps[-1] if exchange.notes.steps else exchange.current
    for conditions, one in alternatives(result) if result else ():
        response = response_of(exchange, one)
        with vm.under(conditions), _within(exchange, (response and response.step) or last):
            if response:
                exchange.respond(response.as_sent(vm))
            elif isinstance(one, Reply):
                exchange.respond(one)
            elif last.is_handler:
                yield one


@contextmanager
def _within(exchange: Exchange, step: Step) -> Iterator[None]:
    outer, exchange.current = exchange.current, step
    try:
        yield
    finally:
        exchange.current = outer
