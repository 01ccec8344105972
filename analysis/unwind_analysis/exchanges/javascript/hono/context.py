"""The context that Hono gives each step. A step answers by returning a response."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import set_item
from unwind_analysis.evaluate.values import NONE, Arguments, Const, Value, text_of
from unwind_analysis.exchanges.javascript.replies import media_type_among, redirection, reply_of
from unwind_analysis.exchanges.javascript.requests import Incoming, Locals, method
from unwind_analysis.exchanges.javascript.statuses import OK, Statuses
from unwind_analysis.exchanges.javascript.web import Web, WebRequest
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, HTML, TEXT, Location

# Where each of a validator's targets is.
TARGETS: dict[str, tuple[Location, str | None]] = {
    "json": ("body", None),
    "form": ("body", FORM),
    "query": ("query", None),
    "param": ("path", None),
    "header": ("header", None),
    "cookie": ("cookie", None),
}


class HonoRequest(WebRequest):
    inputs: ClassVar[dict[str, Location]] = {}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "param" | "query" | "header":
                return self.reader(TARGETS[name][0])
            case "queries":
                return method(self._lists)
            case "parseBody":
                return method(lambda _: self.exchange.input("body", FORM))
            case "valid":
                return method(self._valid)
            case "raw":
                return WebRequest(self.exchange)
        return super().member(vm, name, this)

    def _lists(self, given: Arguments) -> Value:
        found = self.exchange.vm.call_with(self.reader("query"), given)
        return found.converted(schemas.array_of(schemas.STRING)) if isinstance(found, Input) else found

    def _valid(self, given: Arguments) -> Value:
        target = text_of(given.at(0)) or ""
        if checked := self.exchange.vm.read(self, ("valid", target)):
            return checked
        return self.exchange.input(*TARGETS[target]) if target in TARGETS else unknown()


class Context(Incoming):
    """`replaced` gets what is assigned to `c.res`."""

    is_passive = False

    def __init__(self, exchange: Exchange, statuses: Statuses, replaced: Callable[[Value], None]) -> None:
        super().__init__(exchange)
        self.request = HonoRequest(exchange)
        self.variables = Locals(exchange)
        self.variables.slots["session"] = self.session
        self.slots |= {"req": self.request, "var": self.variables}
        self.has_failed = False
        self._statuses = statuses
        self._replaced = replaced
        self._web = exchange.session.model(Web)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "json" | "text" | "html" | "body" | "newResponse" | "render":
                return method(partial(self._respond, name))
            case "redirect":
                return method(self._redirect)
            case "notFound":
                return method(lambda _: self._web.response(Reply(404)))
            case "status":
                return method(self._set_status)
            case "header":
                return method(self._set_header)
            case "get":
                return method(lambda given: vm.item(self.variables, given.at(0)))
            case "set":
                return method(self._set_variable)
        return None

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if name == "res":
            self._replaced(value)
        else:
            vm.write(self, name, value)

    def stream(self, media_type: str | None) -> Value:
        return self._web.response(Reply(self._statuses.take(), media_type=media_type))

    def _respond(self, manner: str, given: Arguments) -> Value:
        web, vm = self._web, self.exchange.vm
        usual = self._statuses.take()
        # An error whose constructor was not followed lacks its status, which does not make that 200.
        status = web.status_in(
            given.at(1), unknown() if self.has_failed and given.get(1) and usual == OK else usual
        )
        if manner == "json":
            return web.response(Reply(status, given.at(0)))
        if manner == "text":
            return web.response(Reply(status, schema=schemas.STRING, media_type=TEXT))
        if manner in ("html", "render"):
            return web.response(Reply(200 if manner == "render" else status, media_type=HTML))
        own = web.media_type_in(given.get(2) or given.at(1))
        return web.response(reply_of(status, given.get(0), own or text_of(vm.read(self, "<media type>"))))

    def _redirect(self, given: Arguments) -> Value:
        return self._web.response(redirection(self.exchange, given.get(1) or 302, given.at(0)))

    def _set_status(self, given: Arguments) -> Value:
        self._statuses.set(given.at(0))
        return NONE

    def _set_header(self, given: Arguments) -> Value:
        vm = self.exchange.vm
        if media_type := media_type_among(vm, given.at(0), given.get(1)):
            vm.write(self, "<media type>", Const(media_type))
        return NONE

    def _set_variable(self, given: Arguments) -> Value:
        set_item(self.exchange.vm, self.variables, given.at(0), given.at(1))
        return NONE
