"""Next.js: `middleware.ts`, then a route handler or a handler of the pages API."""

from collections.abc import Iterator

from unwind_analysis.detail.chains import number_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.exchanges.javascript.cycle import Cycle
from unwind_analysis.exchanges.javascript.express import Request, Response
from unwind_analysis.exchanges.javascript.replies import redirection
from unwind_analysis.exchanges.javascript.web import Web, WebRequest, cookie_jar
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import ANY, Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import within
from unwind_analysis.shapes.schemas import Schema

_REDIRECTS = {"redirect": 307, "permanentRedirect": 308}
_INTERRUPTS = {"notFound": 404, "unauthorized": 401, "forbidden": 403}


class _PagesQuery(Input):
    """It has the path's parameters too."""

    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        if name in templates.parameter_names(self.exchange.linked.template):
            return self.exchange.input("path").read(name, key=key)
        return super().read(name, is_required=is_required, key=key)

    def must_be(self, schema: Schema, evidence: Evidence, *, is_required: bool | None = None) -> None:
        names = templates.parameter_names(self.exchange.linked.template)
        fields = schemas.properties_of(schema).values()
        for name, own, _ in (one for one in fields if one.name in names):
            self.exchange.declare("path", (name,), own, within(evidence, own))
        rest = schemas.object_of((one for one in fields if one.name not in names), evidence)
        super().must_be(rest if fields else schema, evidence, is_required=is_required)


class _PagesRequest(Request):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "query":
            return _PagesQuery(self.exchange, self.exchange.input("query").claim)
        return super().member(vm, name, this)


class _PagesResponse(Response):
    redirect_status = 307


class NextCycle(Cycle):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self._web = exchange.session.model(Web)
        self._is_in_middleware = True

    def chain(self) -> Iterator[tuple[Callee, Value]]:
        exchange = self.exchange
        for callee in exchange.linked.middleware[: int(number_of(exchange.option("steps before")) or 0)]:
            function = innermost_function(value := exchange.value_of(callee))
            yield callee._replace(definition=function.node.at if function else callee.definition), value
        self._is_in_middleware = False

    def invoke(self, function: Value) -> None:
        exchange, self._web.made = self.exchange, []
        if self._is_in_middleware:
            result = exchange.call(function, WebRequest(exchange), unknown())
        elif exchange.linked.method == ANY:
            result = exchange.call(function, _PagesRequest(exchange), _PagesResponse(exchange, self.statuses))
            self.statuses.drain()
        else:
            context = Obj(slots={"params": exchange.input("path")})
            result = exchange.call(function, WebRequest(exchange), context)
        for conditions, one in alternatives(result) if result and self._is_in_middleware else ():
            with self.vm.under(conditions):
                if isinstance(one, Const):
                    exchange.passes()
                exchange.current.is_opaque |= isinstance(one, Unknown | Library)
        if result:
            self._web.send(exchange, result)


class NextJs(Model):
    name = "nextjs"
    title = "Next.js"
    covers = (
        "Route handlers and the pages API with their wrappers, `middleware.ts`, `NextResponse`, "
        "`next/headers` and `next/navigation`"
    )
    omits = "A pages API handler's methods are not told apart; next-connect"
    packages = ("next/headers.", "next/navigation.")
    frameworks = ("nextjs",)

    def serve(self, exchange: Exchange) -> None:
        NextCycle(exchange).serve(exchange.option("export") or exchange.handler)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange = self.vm.exchange
        if exchange is None or not isinstance(callee, Library):
            return None
        name = callee.path.partition(".")[2]
        if name in _REDIRECTS:
            raise self.vm.leave_with(redirection(exchange, _REDIRECTS[name], arguments.at(0)))
        if name in _INTERRUPTS:
            raise self.vm.leave_with(Reply(_INTERRUPTS[name]))
        return (
            exchange.input("header")
            if name == "headers"
            else cookie_jar(exchange)
            if name == "cookies"
            else None
        )
