"""Find the `@ExceptionHandler` that answers for what is thrown: the controller's own, or else an advice's."""

import re
from collections.abc import Iterator
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Class, Const, Obj, Unknown, Value
from unwind_analysis.exchanges.java.spring.arguments import INVALID_ARGUMENT
from unwind_analysis.exchanges.java.spring.handlers import Handler, Responder
from unwind_analysis.exchanges.java.spring.servlet import servlet_value
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.typings.java.marks import Marks, methods_of
from unwind_analysis.typings.java.settings import application_of, classes_matching

_ADVICE = re.compile(rb"@(?:Rest)?ControllerAdvice")
# A handler of these is only for faults, which any endpoint may have.
_CATCH_ALL = ("Exception", "RuntimeException", "Throwable")
# `ResponseEntityExceptionHandler` calls it, and a project may override it.
_HANDLES_INVALID = "handleMethodArgumentNotValid"


def respond_to(
    exchange: Exchange, responder: Responder, controller: Class, thrown: Value, at: ir.Site | None
) -> None:
    handler = None if isinstance(thrown, Unknown) else next(_handlers_of(exchange, controller, thrown), None)
    if handler is None:
        exchange.respond_to_error(thrown, at)
        return
    given = [_argument(exchange, one.type_name or "", thrown) for one in handler.method.parameters]
    advising, exchange.on_error = exchange.on_error, exchange.respond_to_error
    try:
        responder.run(exchange, handler, given)
    finally:
        exchange.on_error = advising


def _handlers_of(exchange: Exchange, controller: Class, thrown: Value) -> Iterator[Handler]:
    """Within one class, the handler of the nearest supertype comes first."""
    vm, cls = exchange.vm, thrown.cls if isinstance(thrown, Obj) else None
    names = [simple_name(one) or "" for one in (classes.ancestry(vm, cls) if cls else [thrown])]
    names += ["BindException"] if names == [INVALID_ARGUMENT] else []
    for owner in (controller, *classes_matching(exchange.session, application_of(exchange), _ADVICE)):
        handled: dict[str, int] = exchange.session.memo(
            ("handled exceptions", owner.node.at), partial(_handled_in, vm, owner), {}
        )
        for name in (one for one in names if one in handled and one not in _CATCH_ALL):
            yield Handler(owner, [methods_of(vm, owner)[handled[name]]])


def _handled_in(vm: Machine, cls: Class) -> dict[str, int]:
    """Give each exception's name the position of its handler among the class's methods."""
    methods = reversed(list(enumerate(methods_of(vm, cls))))
    return {name: position for position, method in methods for name in _handled_by(vm, method)}


def _handled_by(vm: Machine, method: Member) -> list[str]:
    if mark := Marks(vm, method).get("ExceptionHandler"):
        return mark.words("value", "exception") or [one.type_name or "" for one in method.parameters]
    return [INVALID_ARGUMENT] if method.name == _HANDLES_INVALID else []


def _argument(exchange: Exchange, type_name: str, thrown: Value) -> Value:
    if type_name in ("HttpStatus", "HttpStatusCode"):
        return Const(400)
    return servlet_value(exchange, type_name) or (unknown() if type_name == "HttpHeaders" else thrown)
