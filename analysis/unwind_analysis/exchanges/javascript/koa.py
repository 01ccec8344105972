"""Koa: a response is what `ctx.status` and `ctx.body` hold once a step has run."""

from functools import partial
from typing import ClassVar

from unwind_analysis.detail.chains import option_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Library,
    Unknown,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.javascript.errors import http_error_of, insist
from unwind_analysis.exchanges.javascript.onion import Onion
from unwind_analysis.exchanges.javascript.replies import (
    media_type_among,
    media_type_of,
    redirection,
    reply_of,
)
from unwind_analysis.exchanges.javascript.requests import Incoming, Locals, method, methods
from unwind_analysis.exchanges.javascript.statuses import Setting, is_failure
from unwind_analysis.languages.javascript.statuses import status_named
from unwind_analysis.routing import templates
from unwind_analysis.shapes.contract import HTML, Location

# What koa-respond puts on the context.
_SHORTHANDS = ("ok", "created", "noContent", "badRequest", "unauthorized", "forbidden", "notFound", "locked")
_OF_RESPONSE = ("status", "body", "type", "set", "redirect", "back", "render", *_SHORTHANDS)
_LOADER_ARITY = 3


class KoaRequest(Incoming):
    inputs: ClassVar[dict[str, Location]] = {**Incoming.inputs, "header": "header", "body": "body"}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return self.reader("header") if name == "get" else super().member(vm, name, this)


class KoaResponse(Part):
    has_inputs = False

    def __init__(self, cycle: "KoaCycle") -> None:
        super().__init__(cycle.exchange)
        self.bodies: list[Setting] = []
        self._cycle = cycle

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "status":
                return self._cycle.statuses.current(unknown())
            case "body":
                possible = (
                    one for one in self.bodies[::-1] if not contradicts(one.conditions, vm.conditions)
                )
                return next((one.value for one in possible), unknown())
            case "set":
                return method(lambda given: self._set_type(media_type_among(vm, given.at(0), given.get(1))))
            case "redirect" | "back":
                return method(self._redirect)
            case "render":
                return method(lambda _: self._set_body(Reply(None, media_type=HTML)))
        return method(partial(self._answer, name)) if name in _SHORTHANDS else None

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if name == "body":
            self._set_body(value)
        elif name == "type":
            self._set_type(media_type_of(value))
        elif name != "status":
            super().assign(vm, name, value)
        elif not self._cycle.next.has_returned or statuses_of(value)[0][0] == "4":
            self._cycle.statuses.set(value)

    def settle(self) -> None:
        exchange, statuses = self.exchange, self._cycle.statuses
        bodies, self.bodies = self.bodies, []
        exits = [one.conditions for one in bodies]
        for conditions, body, at, _ in bodies:
            with exchange.vm.under(conditions):
                if isinstance(body, Reply):
                    status = statuses.current(body.status or Const(200), exits)
                    reply = Reply(status, media_type=body.media_type)
                else:
                    status = statuses.current(Const(204 if is_none(body) else 200), exits)
                    reply = reply_of(status, body, text_of(exchange.vm.read(self, "<media type>")))
                reply.at = at
                # A middleware that goes on has only set a default.
                if exchange.is_in_handler or is_failure(status) or not self._cycle.next.has_returned:
                    exchange.respond(reply)
        statuses.drain(exits, only_failures=self._cycle.next.has_returned)

    def _set_body(self, body: Value) -> Value:
        conditions = self.exchange.vm.conditions
        if not self._cycle.next.has_returned or is_failure(self._cycle.statuses.current()):
            self.bodies = [one for one in self.bodies if one.conditions != conditions]
            self.bodies.append(Setting(conditions, body, self.exchange.here))
        return NONE

    def _set_type(self, media_type: str | None) -> Value:
        if media_type:
            self.exchange.vm.write(self, "<media type>", Const(media_type))
        return NONE

    def _redirect(self, given: Arguments) -> Value:
        return self._set_body(redirection(self.exchange, 302, given.at(0)))

    def _answer(self, name: str, given: Arguments) -> Value:
        self._cycle.statuses.set(Const(status_named(name)))
        return self._set_body(given.at(0))


class Context(Incoming):
    inputs: ClassVar[dict[str, Location]] = {**Incoming.inputs, "header": "header"}
    is_passive = False

    def __init__(self, cycle: "KoaCycle") -> None:
        super().__init__(cycle.exchange)
        self.response = KoaResponse(cycle)
        request = KoaRequest(cycle.exchange)
        cookies = methods(get=lambda given: self.exchange.vm.call(self.reader("cookie"), given.at(0)))
        self.slots |= {"request": request, "req": request, "response": self.response, "cookies": cookies}
        self.slots["state"] = Locals(cycle.exchange)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        for added in exchange.router_options("context"):
            if found := option_of(vm, added, name):
                return vm.bind(found, self)
        match name:
            case "get":
                return self.reader("header")
            case "throw":
                return method(self._throw)
            case "assert":
                return method(partial(insist, exchange.session))
        return (
            self.response.member(vm, name, this) if name in _OF_RESPONSE else super().member(vm, name, this)
        )

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if name in ("status", "body", "type"):
            self.response.assign(vm, name, value)
        else:
            super().assign(vm, name, value)

    def _throw(self, given: Arguments) -> Value:
        vm = self.exchange.vm
        raise vm.leave_with(http_error_of(vm, given))


class KoaCycle(Onion):
    """Its error handlers are the middleware that awaits `next()` within a `try`."""

    own_handlers: ClassVar[dict[str, int]] = {"redirect": 301}

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.context = Context(self)
        self._catchers: list[Value] = []

    def invoke(self, function: Value) -> None:
        inner = innermost_function(function)
        is_loader = inner and inner.node.arity == _LOADER_ARITY and not self.exchange.is_in_handler
        is_loader = is_loader and bool(templates.parameter_names(self.exchange.linked.template))
        self.call_with_next(function, *([unknown()] if is_loader else []), self.context)
        self.context.response.settle()
        if self.next.is_guarded:
            self._catchers.insert(0, function)

    def error_handlers(self) -> list[Value]:
        return self._catchers

    def handle_error(self, handler: Value, error: Value) -> None:
        def fail(vm: Machine, given: Arguments) -> Value:
            self.statuses.pending, response.bodies = [], []
            raise self.vm.leave_with(error)

        exchange, response = self.exchange, self.context.response
        outer = response.bodies, self.next, exchange.is_probe
        # As in a probe, a `catch` is to get what is known to be thrown, and nothing else.
        response.bodies, self.next, exchange.is_probe = [], type(self.next)(exchange), True
        try:
            exchange.call(handler, self.context, Builtin(fail))
            exchange.is_probe = outer[-1]
            response.settle()
        finally:
            response.bodies, self.next, exchange.is_probe = outer


class Koa(Model):
    name = "koa"
    title = "Koa"
    covers = (
        "The context with its request, state and cookies; `ctx.status` and `ctx.body` in either order; "
        "`throw`, `assert` and redirects; middleware that catches errors; koa-compose, koa-respond"
    )
    omits = "What middleware changes after `await next()`, such as an envelope around the body"
    packages = ("koa-compose", "koa-send", "@koa/send")
    frameworks = ("koa",)

    def serve(self, exchange: Exchange) -> None:
        KoaCycle(exchange).serve(exchange.handler)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if isinstance(callee, Library) and callee.path == "koa-compose":
            return self.vm.new_list(self.vm.items(arguments.at(0)))
        if isinstance(context := arguments.at(0), Context) and len(arguments.positional) > 1:
            context.assign(self.vm, "body", Reply(None, media_type=media_type_of(arguments.at(1))))
            return unknown()
        return None
