"""Express: `req`, `res` and `next` go down the chain of middleware to the handler."""

from functools import partial

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Library,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.shapes.contract import Location

_OK = Const(200)
_INPUTS: dict[str, Location] = {
    "params": "path",
    "query": "query",
    "headers": "header",
    "cookies": "cookie",
    "body": "body",
}


class Request(Part):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        if name in _INPUTS:
            return exchange.input(_INPUTS[name])
        match name:
            case "get" | "header":
                return Builtin(lambda _, given: vm.item(exchange.input("header"), given.at(0)))
            case "method":
                return Const(exchange.linked.method)
        return None


class Response(Part):
    has_inputs = False

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.slots["statusCode"] = _OK

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "status":
                return Builtin(self._set_status)
            case "json" | "send" | "end":
                return Builtin(partial(self._send, name))
        return None

    def _set_status(self, vm: Machine, given: Arguments) -> Value:
        # The status is in a slot, so that one which is set in one arm of a branch does not reach the other.
        vm.write(self, "statusCode", given.at(0))
        return self

    def _send(self, manner: str, vm: Machine, given: Arguments) -> Value:
        self.exchange.respond(Reply(vm.read(self, "statusCode"), given.get(0) if manner != "end" else None))
        vm.write(self, "statusCode", _OK)
        return self


class Next(Part):
    can_pass = True
    has_inputs = False

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        error = arguments.at(0)
        if is_none(error) or text_of(error) == "route":
            self.exchange.passes()
        else:
            vm.each(error, lambda one: self.exchange.on_error(one, self.exchange.here) or NONE)
        return unknown()


class Express(Model):
    name = "express"
    title = "Express"
    covers = "`req`, `res` and `next`"
    omits = "Error handlers"
    packages = ("express", "body-parser")
    frameworks = ("express",)

    def serve(self, exchange: Exchange) -> None:
        given = Request(exchange), Response(exchange), Next(exchange)
        for callee in exchange.linked.middleware:
            with exchange.step(callee) as step:
                self._run(exchange, exchange.value_of(callee), given)
            if exchange.is_stopped_by(step):
                return
        with exchange.step(exchange.linked.route.handler, is_handler=True):
            self._run(exchange, exchange.handler, given)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        return value.path.endswith((".json()", ".urlencoded()"))

    def _run(self, exchange: Exchange, value: Value, given: tuple[Value, ...]) -> None:
        if function := innermost_function(value):
            exchange.call(function if isinstance(value, Library) else value, *given)
        elif exchange.apply(value):
            exchange.passes()
