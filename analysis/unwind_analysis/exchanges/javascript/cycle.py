"""A request's way through a chain of functions, and an error's way through the project's error handlers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import ClassVar, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.credentials import may_check_access
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.notes import Outcome
from unwind_analysis.detail.replay import Replay
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.detail.watch import method_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.errors import as_error, digest
from unwind_analysis.exchanges.javascript.request_types import declare_request_type
from unwind_analysis.exchanges.javascript.statuses import Statuses
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import UNKNOWN_STATUS

_FAULT = "500"
_GUARD_NAME = re.compile(r"auth(?!or(?!i))|log(ged)?_?in|guard|protect|permi|admin|role", re.IGNORECASE)


class _Handled(NamedTuple):
    """The responses to an error, if they hold for other routes: for all, or for those with one `verb`."""

    outcomes: list[Outcome] | None
    verb: str | None = None


class Next(Part):
    """The callback that goes on to the next step, unless it is given an error."""

    can_pass = True
    has_inputs = False

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        vm.each(arguments.at(0), self._go_on)
        return unknown()

    def _go_on(self, error: Value) -> Value:
        if isinstance(error, Const) and not error.value:
            self.exchange.passes()
        elif text_of(error) not in ("route", "router"):
            self.exchange.on_error(error, self.exchange.here)
        return NONE


class Cycle(ABC):
    """The steps run one after the other, and not within one another's `next`."""

    # The statuses of the handlers that the framework itself supplies, by their names.
    own_handlers: ClassVar[dict[str, int]] = {}

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.vm = exchange.vm
        self.statuses = Statuses(exchange)
        self._can_handler_fail = False
        self._default_replies = 0
        exchange.on_error = self._on_error

    @abstractmethod
    def invoke(self, function: Value) -> None:
        """Call a middleware or the handler as the framework does, and respond with what it gives."""

    def chain(self) -> Iterator[tuple[Callee, Value]]:
        return ((one, self.exchange.value_of(one)) for one in self.exchange.linked.middleware)

    def error_handlers(self) -> list[Value]:
        """Return the project's error handlers, in the order in which an error meets them."""
        return []

    def handle_error(self, handler: Value, error: Value) -> None:  # noqa: B027
        """Call an error handler. What it throws or passes on goes to the next one."""

    def default_reply(self, status: Value | None, error: Value) -> Reply:
        """Return the framework's own response to an error."""
        return Reply(status)

    def serve(self, handler: Value) -> None:
        exchange, replay = self.exchange, Replay(self.exchange, self)
        own = {one.value for one in exchange.linked.route.middleware}
        for callee, value in self.chain():
            if exchange.is_probe and any(one.is_default is False for one in callee.conditions):
                continue
            with exchange.step(callee) as step:
                replay.run(callee, partial(self.run, value), is_common=callee.value not in own)
            if exchange.is_stopped_by(step):
                return
        declare_request_type(exchange, exchange.handler)
        self._answer(handler)
        self._spare_probe()

    def run(self, middleware: Value) -> None:
        exchange, step = self.exchange, self.exchange.current
        match middleware:
            case Seq(items):
                for one in items:
                    step.has_passed = False
                    self.run(one)
                    if exchange.is_stopped_by(step):
                        break
            case Choice():
                for conditions, one in alternatives(middleware):
                    with self.vm.under(conditions):
                        self.run(one)
            case Closure() | Bound() | Builtin():
                self.invoke(middleware)
            case _ if isinstance(middleware, Const) or exchange.apply(middleware):
                exchange.passes()
            case _ if (inner := innermost_function(middleware)) and inner.node.arity > 1:
                self.invoke(inner)

    def _answer(self, handler: Value) -> None:
        exchange, callee = self.exchange, self.exchange.linked.route.handler
        while isinstance(handler, Library) and handler.wraps and innermost_function(handler):
            with exchange.step(Callee(handler.path.removesuffix("()"), callee.place)):
                exchange.apply(handler)
            handler = handler.wraps
        if callee.definition and _has_guarding_wrapper(handler):
            # Outside any step, the wrapper and the handler each become one as they are entered.
            self.invoke(handler)
            steps = exchange.notes.steps
            if exchange.notes.has_reached_handler or (steps and exchange.is_stopped_by(steps[-1])):
                return
            for step in steps[-1:]:
                step.is_opaque = True
            handler = innermost_function(handler) or handler
        with exchange.step(callee, is_handler=True):
            if callee.value is None and callee.name in self.own_handlers:
                exchange.respond(Reply(self.own_handlers[callee.name]))
            else:
                self.run(handler)

    def _spare_probe(self) -> None:
        """A handler that uses the user of an earlier step, and cannot fail, need not be tried without one."""
        notes = self.exchange.notes
        *earlier, last = notes.steps or [self.exchange.current]
        can_fail = self._can_handler_fail or any(
            o.step is last and o.status[0] != "2" for o in notes.outcomes
        )
        if last.is_handler and not can_fail and any(one.schemes for one in earlier):
            last.reads_identity = False

    def _on_error(self, thrown: Value, at: ir.Site | None) -> None:
        with self.exchange.failing(thrown, at):
            self._answer_error(thrown, at)

    def _answer_error(self, thrown: Value, at: ir.Site | None) -> None:
        exchange, step = self.exchange, self.exchange.current
        preset = self.statuses.take_failure()
        if not isinstance(thrown, Unknown):
            exchange.note_refusal()
            self._can_handler_fail |= step.is_handler
        if isinstance(thrown, Reply):
            exchange.respond_to_error(thrown, at)
        elif exchange.is_anonymous or not exchange.is_probe:
            own = exchange.session.error(thrown)
            status = own.status if own else preset
            # A probe needs only the status, and error handlers seldom change one.
            chosen = [] if exchange.is_probe and status else self._handled(thrown, preset, status)
            exchange.notes.outcomes += (one._replace(step=step, at=at or one.at) for one in chosen)
            if status and not chosen:
                exchange.respond(Reply(status, at=at))
            is_silent = not status and not chosen and isinstance(thrown, Obj | Const)
            if is_silent and not (step.is_handler or step.schemes or step.reads_identity):
                step.is_opaque |= _GUARD_NAME.search(step.name) is not None

    def _handled(self, thrown: Value, preset: Value | None, status: Value | None) -> list[Outcome]:
        """Most routes share their error handlers and many of their errors, so the result is kept."""
        exchange, handlers = self.exchange, self.error_handlers()

        def handle() -> list[Outcome]:
            outcomes = self._outcomes(thrown, preset, handlers)
            return [
                one._replace(step=None) for one in _likely(outcomes, statuses_of(status) if status else [])
            ]

        if not handlers or isinstance(thrown, Unknown):
            return handle()
        key = ("error handlers", exchange.is_probe, *map(digest, (thrown, preset, *handlers)))
        return self._shared(key, handle)

    def _shared(self, key: Hashable, handle: Callable[[], list[Outcome]]) -> list[Outcome]:
        """The framework's own reply is not kept: it has the place of the throw, and may go by the route."""
        exchange, memory, defaults = self.exchange, self.exchange.session.memory, self._default_replies
        fresh: list[list[Outcome]] = []

        def watch() -> _Handled:
            with exchange.watching() as seen:
                fresh.append(handle())
            verb = exchange.method if (method_of, ()) in seen.asked or seen.is_particular else None
            return _Handled(fresh[0] if self._default_replies == defaults else None, verb)

        kept = memory.memo(key, watch, _Handled([]))
        if kept.verb and kept.verb != exchange.method:
            kept = memory.memo((key, exchange.method), watch, _Handled([]))
        if kept.outcomes is None:
            return fresh[0] if fresh else handle()
        return list(kept.outcomes)

    def _outcomes(self, thrown: Value, preset: Value | None, handlers: list[Value]) -> list[Outcome]:
        """Nothing can be said of the response to an error that is not known."""
        exchange, error = self.exchange, as_error(thrown)
        if error is None:
            return []
        with self._aside(handlers[0] if handlers else NONE) as (outcomes, passed_on):
            if handlers:
                if preset:
                    self.statuses.set(preset)
                self.handle_error(handlers[0], error)
            elif own := exchange.session.error(thrown):
                exchange.respond(own if own.body or own.schema else self.default_reply(own.status, error))
            elif preset:
                exchange.respond(self.default_reply(preset, error))
        self._default_replies += 0 if handlers else len(outcomes)
        for one in dict.fromkeys(passed_on):
            outcomes += self._outcomes(thrown if one is error else one, preset, handlers[1:])
        return outcomes

    @contextmanager
    def _aside(self, handler: Value) -> Iterator[tuple[list[Outcome], list[Value]]]:
        """Keep what an error handler reads out of the notes. Give its responses, and what it passes on."""
        exchange, notes = self.exchange, self.exchange.notes
        outer = notes.steps, notes.claims, notes.outcomes, notes.partial, self.statuses.pending
        notes.steps, notes.claims, notes.outcomes, notes.partial = [], [], [], set()
        self.statuses.pending, passed_on = [], list[Value]()
        on_error, exchange.on_error = exchange.on_error, lambda error, _: passed_on.append(error)
        function, cost = innermost_function(handler), notes.cost
        try:
            callee = Callee("error", definition=function.node.at if function else exchange.here)
            with exchange.aside(), exchange.step(callee) as step:
                # As for a handler, the address is not known, so the result holds for any route.
                step.is_handler = True
                yield notes.outcomes, passed_on
        finally:
            notes.steps, notes.claims, notes.outcomes, notes.partial, self.statuses.pending = outer
            exchange.on_error, notes.cost = on_error, cost


def _has_guarding_wrapper(handler: Value | None) -> bool:
    while isinstance(handler, Closure) and handler.wraps:
        maker = handler.scope.frame.name
        if may_check_access(maker) or _GUARD_NAME.search(maker):
            return True
        handler = handler.wraps
    return False


def _likely(outcomes: list[Outcome], own: list[str]) -> list[Outcome]:
    """An error handler has an arm for each kind of error. Where it is not clear which runs, none counts."""
    stated = [one for one in outcomes if one.status != UNKNOWN_STATUS]
    copied = [one._replace(status=code) for one in outcomes if one.status == UNKNOWN_STATUS for code in own]
    if matching := [one for one in stated if one.status in own] + copied:
        return matching
    statuses = {one.status for one in outcomes}
    return stated if len(statuses) == 1 and (own or statuses != {_FAULT}) else []
