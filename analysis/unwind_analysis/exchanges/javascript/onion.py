"""Koa's and Hono's middleware, which waits for the rest of the chain in `await next()`."""

from abc import ABC

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Conditions, Value
from unwind_analysis.exchanges.javascript.cycle import Cycle, Next
from unwind_analysis.exchanges.javascript.statuses import is_implied


class _Passed(BaseException):
    """Ends a middleware at `next()`. What follows is about the response of a later step."""


class Onward(Next):
    """`is_guarded` tells a middleware that catches the errors of later steps, and has none of its own."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.is_guarded = False
        self.has_ended = False
        self._journal = exchange.vm.journal
        self._thrown: object = None
        self._passed: list[Conditions] = []

    @property
    def has_returned(self) -> bool:
        return any(is_implied(one, self.exchange.vm.conditions) for one in self._passed)

    def run(self, function: Value, *given: Value) -> Value:
        vm = self.exchange.vm
        self._thrown = vm.thrown
        try:
            return vm.call(function, *given, self)
        except _Passed:
            self.has_ended = True
            return NONE

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        exchange, step = self.exchange, self.exchange.current
        exchange.passes()
        if step.is_handler:
            return unknown()
        self._passed.append(vm.conditions)
        is_in_try = exchange.vm.thrown is not self._thrown
        may_fail = step.schemes or any(one.location in ("body", "query") for one in step.reads)
        self.is_guarded |= is_in_try and not may_fail
        # Within a branch, the other arm has yet to run. A `catch` may also be for what came before.
        if vm.journal is self._journal and not (is_in_try and may_fail):
            raise _Passed
        return unknown()


class Onion(Cycle, ABC):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.next = Onward(exchange)

    def call_with_next(self, function: Value, *given: Value) -> Value | None:
        onward = self.next = Onward(self.exchange)
        return self.exchange.run(lambda: onward.run(function, *given))
