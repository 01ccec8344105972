"""The web's own `Request`, `Response` and `URL`, on which Hono and Next.js build."""

from typing import ClassVar

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Reply, Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Library,
    Obj,
    Seq,
    Symbol,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.javascript.replies import media_type_among, redirection, reply_of
from unwind_analysis.exchanges.javascript.requests import (
    AddressText,
    Incoming,
    KnownAddress,
    address_of,
    method,
    methods,
)
from unwind_analysis.exchanges.javascript.statuses import OK
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import JSON, MULTIPART, Location

_CLASSES = ("Response", "next/server.NextResponse")
_QUERY_PARSERS = ("URLSearchParams", "url.URLSearchParams", "qs.parse", "querystring.parse")


class WebResponse(Reply):
    """`step` is the one that made it. One that `goes_on` hands the request to the next step."""

    step: Step | None = None
    goes_on = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "status":
            return self.status
        return methods(set=self._set_header) if name == "headers" else None

    def _set_header(self, given: Arguments) -> Value:
        if (text_of(given.at(0)) or "").lower() == "content-type":
            self.media_type = text_of(given.at(1)) or self.media_type
        return NONE


class Entries(Input):
    """Search parameters, headers or a form, whose methods give all of them again."""

    def __init__(self, exchange: Exchange, location: Location, media_type: str | None = None) -> None:
        super().__init__(exchange, exchange.input(location, media_type).claim)

    def method(self, vm: Machine, name: str, given: Arguments) -> Value:
        if name in ("set", "append", "delete"):
            return NONE
        return self if name == "entries" else super().method(vm, name, given)


class _Cookie(Symbol):
    def __init__(self, value: Value) -> None:
        super().__init__("it is a cookie")
        self._value = value

    def member(self, vm: Machine, name: str) -> Value | None:
        return self._value if name == "value" else None


class Url(Part):
    """The request's address, parsed."""

    is_passive = True

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        match name:
            case "searchParams" | "query":
                return Entries(exchange, "query")
            case "pathname":
                return address_of(exchange)
            case "search" | "href":
                return AddressText()
            case "clone":
                return Builtin(lambda *_: Url(exchange))
        return Shaped(schemas.STRING) if name in ("origin", "host", "hostname", "protocol") else None


class WebRequest(Incoming):
    inputs: ClassVar[dict[str, Location]] = {"headers": "header"}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        match name:
            case "json":
                return method(self._read_json)
            case "formData":
                return Builtin(lambda *_: Entries(exchange, "body", MULTIPART))
            case "text" | "arrayBuffer" | "blob":
                return method(self._read_raw)
            case "clone":
                return Builtin(lambda *_: self)
            case "url":
                return AddressText()
            case "nextUrl":
                return Url(exchange)
            case "cookies":
                return cookie_jar(exchange)
        return super().member(vm, name, this)

    def _read_json(self, given: Arguments) -> Value:
        vm, body = self.exchange.vm, self.exchange.input("body", JSON)
        if given.types and isinstance(listed := vm.eval(given.types.node, given.types.scope), Seq):
            for declared in listed.items[:1]:
                body.is_of_type(declared)
        return body

    def _read_raw(self, given: Arguments) -> Value:
        self.exchange.notes.partial.add("body")
        return unknown()


class Web(Model):
    """`made` are the responses of the step under way, which may be cut off before it returns them."""

    name = "web"
    title = "The web's `Request`, `Response` and `URL`"
    covers = "`json()`, `formData()`, headers, `searchParams`, `url.parse`; responses and redirects"
    omits = "Bodies that are read as text or as a stream"
    packages = (*_CLASSES, *_QUERY_PARSERS, "URL", "url.", "cookie.parse")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.made: list[WebResponse] = []

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, first = self.vm.exchange, arguments.at(0)
        path = callee.path if isinstance(callee, Library) else ""
        owner, _, name = path.rpartition(".")
        if path in _CLASSES or owner in _CLASSES:
            return self._construct(
                "" if path in _CLASSES else name, arguments, 302 if owner == "Response" else 307
            )
        if exchange is None:
            return None
        is_address = isinstance(first, AddressText | KnownAddress | Url)
        if path in ("URL", "url.URL", "url.parse"):
            return Url(exchange) if is_address else Obj(slots={"pathname": first}, is_open=True)
        if path in _QUERY_PARSERS and (is_address or isinstance(first, Entries)):
            return Entries(exchange, "query")
        is_header = isinstance(first, Input) and first.location == "header"
        return exchange.input("cookie") if path == "cookie.parse" and is_header else None

    def response(self, reply: Reply) -> WebResponse:
        exchange = self.vm.exchange
        made = WebResponse(reply.status, reply.body, schema=reply.schema, media_type=reply.media_type)
        if exchange:
            made.step, made.at = exchange.current, exchange.here
            self.made.append(made)
        return made

    def status_in(self, options: Value, default: Value = OK) -> Value:
        """Read a status, or the options that hold one."""

        def read(one: Value) -> Value:
            status = self.vm.member(one, "status") if isinstance(one, Obj | Reply) else one
            return self.vm.each(status, lambda found: default if is_none(found) else found)

        return self.vm.each(options, read)

    def media_type_in(self, options: Value) -> str | None:
        headers = self.vm.read(options, "headers") if isinstance(options, Obj) else None
        return media_type_among(self.vm, headers or options)

    def send(self, exchange: Exchange, result: Value) -> None:
        """Respond with what a step returns. A wrapper may return what its handler has made."""
        step = exchange.current
        for conditions, one in alternatives(result):
            if isinstance(one, Reply):
                own = one.step if isinstance(one, WebResponse) else None
                with self.vm.under(conditions):
                    if isinstance(one, WebResponse) and one.goes_on:
                        exchange.passes()
                        continue
                    exchange.current = own if own and own in exchange.notes.steps else step
                    exchange.respond(one)
                    exchange.current = step

    def _construct(self, name: str, given: Arguments, moved: int) -> Value | None:
        body, options, exchange = given.at(0), given.at(1), self.vm.exchange
        if name == "":
            return self.response(reply_of(self.status_in(options), body, self.media_type_in(options)))
        if name == "json":
            return self.response(Reply(self.status_in(options), body))
        if name == "redirect" and exchange:
            return self.response(redirection(exchange, self.status_in(options, Const(moved)), body))
        if name in ("next", "rewrite"):
            made = WebResponse(None)
            made.goes_on = True
            return made
        return None


def cookie_jar(exchange: Exchange) -> Value:
    """Next.js gives each cookie as an object."""

    def get(given: Arguments) -> Value:
        value = exchange.vm.item(exchange.input("cookie"), given.at(0))
        return value if isinstance(value, Missing) else _Cookie(value)

    return methods(get=get, has=lambda given: exchange.vm.item(exchange.input("cookie"), given.at(0)))
