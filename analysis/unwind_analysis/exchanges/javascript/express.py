"""Express: `req`, `res` and `next` go down the chain of middleware to the handler."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from unwind_analysis.detail.chains import entries_of, number_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Const, Value, innermost_function, text_of
from unwind_analysis.exchanges.javascript.cycle import Cycle, Next
from unwind_analysis.exchanges.javascript.replies import (
    media_type_among,
    media_type_of,
    redirection,
    reply_of,
)
from unwind_analysis.exchanges.javascript.requests import Incoming, KnownAddress, Locals, method, sample_path
from unwind_analysis.exchanges.javascript.statuses import Statuses
from unwind_analysis.frameworks.express import LOADERS
from unwind_analysis.frameworks.node_routers import ERROR_HANDLERS
from unwind_analysis.routing import templates
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import Callee, Use
from unwind_analysis.shapes.contract import HTML, Location

_CHAINABLE = (
    *("cookie", "clearCookie", "append", "location", "links", "vary", "attachment", "removeHeader"),
    *("on", "once", "write", "flushHeaders", "setTimeout"),
)


class Request(Incoming):
    inputs: ClassVar[dict[str, Location]] = {
        **Incoming.inputs,
        "cookies": "cookie",
        "signedCookies": "cookie",
        "body": "body",
    }

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "get" | "header":
                return self.reader("header")
            case "param":
                return Builtin(self._parameter)
            case "oidc":
                return Locals(self.exchange)
        return super().member(vm, name, this)

    def address(self, name: str) -> Value:
        """Only `originalUrl` keeps the path at which the current middleware is mounted."""
        if name == "originalUrl" or self.exchange.is_in_handler:
            return super().address(name)
        linked, at = self.exchange.linked, self.exchange.current.at
        depths = [one.template.rstrip("/").count("/") for one in linked.trail.mounts]
        cut = next(
            (
                sum(depths[:level]) + record.piece.template.rstrip("/").count("/")
                for level, router in enumerate(linked.trail.routers)
                for record in router.records
                if isinstance(record, Use) and any(one.definition == at for one in record.middleware)
            ),
            sum(depths),
        )
        return KnownAddress(sample_path("/" + "/".join(linked.template.split("/")[cut + 1 :])))

    def _parameter(self, vm: Machine, given: Arguments) -> Value:
        linked = self.exchange.linked
        is_in_path = text_of(given.at(0)) in templates.parameter_names(linked.template)
        location: Location = "path" if is_in_path else "query" if linked.method == "GET" else "body"
        return self.exchange.input(location).method(vm, "get", given)


class Response(Part):
    """Express's response, with the methods of Node's own below it."""

    has_inputs = False
    redirect_status = 302

    def __init__(self, exchange: Exchange, statuses: Statuses | None = None) -> None:
        super().__init__(exchange)
        self.statuses = statuses or Statuses(exchange)
        self.slots |= {"locals": Locals(exchange), "headersSent": Const(False)}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "statusCode":
                return self.statuses.current()
            case "status" | "writeHead":
                return method(self._set_status)
            case "set" | "header" | "setHeader":
                return method(lambda given: self._set_type(media_type_among(vm, given.at(0), given.get(1))))
            case "type" | "contentType":
                return method(lambda given: self._set_type(media_type_of(given.at(0))))
            case "json" | "jsonp" | "send" | "end":
                return method(partial(self._send, name))
            case "sendStatus":
                return method(lambda given: self.respond(Reply(given.at(0))))
            case "redirect":
                return method(self._redirect)
            case "render":
                return method(self._render)
            case "sendFile" | "sendfile" | "download":
                return method(lambda given: self.stream(media_type_of(given.at(0))))
            case "format":
                return method(self._format)
        return Builtin(lambda *_: self) if name in _CHAINABLE else None

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if name == "statusCode":
            self.statuses.set(value)
        else:
            super().assign(vm, name, value)

    def respond(self, reply: Reply) -> Value:
        self.exchange.respond(reply)
        return self

    def stream(self, media_type: str | None = None) -> Value:
        return self.respond(Reply(self.statuses.take(), media_type=self.media_type or media_type))

    @property
    def media_type(self) -> str | None:
        return text_of(self.exchange.vm.read(self, "<media type>"))

    def _set_type(self, media_type: str | None) -> Value:
        if media_type:
            self.exchange.vm.write(self, "<media type>", Const(media_type))
        return self

    def _set_status(self, given: Arguments) -> Value:
        self.statuses.set(given.at(0))
        return self._set_type(media_type_among(self.exchange.vm, given.at(max(len(given.positional) - 1, 1))))

    def _send(self, manner: str, given: Arguments) -> Value:
        status, body = self.statuses.take(), given.get(0)
        if number_of(body) and (given.get(1) or manner == "send"):
            # Express 4 still takes a status before the body.
            status, body = given.at(0), given.get(1)
        if manner.startswith("json"):
            return self.respond(Reply(status, body))
        return self.respond(reply_of(status, body, self.media_type, HTML))

    def _redirect(self, given: Arguments) -> Value:
        self.statuses.take()
        status, target = given.positional[:2] if given.get(1) else (Const(self.redirect_status), given.at(0))
        if number_of(target):
            status, target = target, status
        return self.respond(redirection(self.exchange, status, target))

    def _render(self, given: Arguments) -> Value:
        if callback := next(filter(innermost_function, given.positional[1:]), None):
            return self.exchange.vm.call(callback, unknown(), unknown())
        return self.stream(HTML)

    def _format(self, given: Arguments) -> Value:
        vm = self.exchange.vm
        for entry in entries_of(vm, given.at(0)):
            with vm.under((circumstance("if the client accepts it"),)):
                vm.call(entry.value)
        return self


class ExpressCycle(Cycle):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.request, self.response = Request(exchange), Response(exchange, self.statuses)
        self.request.slots["res"], self.response.slots["req"] = self.response, self.request

    def invoke(self, function: Value) -> None:
        self.exchange.call(function, self.request, self.response, Next(self.exchange))
        self.statuses.drain()

    def chain(self) -> Iterator[tuple[Callee, Value]]:
        """A router's `param` callbacks run between what it uses and the route's own middleware."""
        linked, links = self.exchange.linked, list(super().chain())
        shared = len(links) - len(linked.route.middleware)
        yield from links[:shared]
        for name in templates.parameter_names(linked.route.piece.template):
            for loader in linked.trail.routers[-1].options.get(LOADERS + name, ()):
                if function := innermost_function(loader):
                    callee = Callee(function.node.name or f"param({name})", definition=function.node.at)
                    yield callee, method(partial(self._load, self.exchange.session.carry(loader), name))
        yield from links[shared:]

    def error_handlers(self) -> list[Value]:
        return [self.exchange.session.carry(one) for one in self.exchange.ask(_error_handlers)]

    def handle_error(self, handler: Value, error: Value) -> None:
        self.exchange.call(handler, error, self.request, self.response, Next(self.exchange))

    def _load(self, loader: Value, name: str, given: Arguments) -> Value:
        return self.vm.call(loader, *given.positional, self.exchange.input("path").read(name), Const(name))


def _error_handlers(linked: LinkedRoute) -> list[Value]:
    return [one for router in linked.trail.routers[::-1] for one in router.options.get(ERROR_HANDLERS, ())]


class Express(Model):
    name = "express"
    title = "Express"
    covers = (
        "`req`, `res` and `next`, `param` callbacks, wrappers such as `asyncHandler`, redirects, streams, "
        "and error handlers with the bodies that they send"
    )
    omits = "Methods that a project adds to `express.response`; error handlers mounted at a path"
    frameworks = ("express",)

    def serve(self, exchange: Exchange) -> None:
        ExpressCycle(exchange).serve(exchange.handler)
