"""`*http.Request` and `http.ResponseWriter`, which all of Go's frameworks hand out."""

from __future__ import annotations

from collections.abc import Callable

from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Missing, Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Closure, Const, Obj, Value, text_of
from unwind_analysis.exchanges.go.visit import (
    MEDIA_TYPE,
    STATUS,
    Method,
    Visit,
    is_there,
    results,
    with_error,
)
from unwind_analysis.routing.records import ANY
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BASIC, MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.typings.go import errors
from unwind_analysis.typings.go.values import Lent


class Modelled(Lent):
    """What the code assigns to one of its fields, such as a body with a limit, wraps what was there."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit.exchange)
        self.visit = visit

    def field(self, name: str) -> Value | None:
        return None

    def method(self, name: str) -> Method | None:
        return None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        method = self.method(name)
        return Builtin(lambda _, given: method(given)) if method else self.field(name)

    def follow(self, function: Closure, given: list[Value], call: Callable[[], Value]) -> Value:
        body = function.scope.parent is None and self.visit.vm.sources.body(
            function.node.at.path, function.node.body
        )
        if not body or body.full_type:
            return call()
        return self.visit.refusals.follow(self.visit, function.node.at, given, call)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        """It changes nothing that is modelled."""


class Body(Input):
    """The request's bytes, or a reader of them. They say nothing until they are decoded."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit.exchange, Claim("body", (), {}, Evidence("usage", visit.exchange.framework)))

    def member(self, vm: Machine, name: str) -> Value:
        return unknown()

    def item(self, vm: Machine, key: Value) -> Value:
        return unknown()

    def element(self, vm: Machine) -> Value:
        return unknown()

    def read_all(self) -> Value:
        self.exchange.lend(self, "")
        return results(self, errors.perhaps(errors.Fault()))


class Request(Modelled):
    def field(self, name: str) -> Value | None:
        visit = self.visit
        match name:
            case "Method":
                method = self.exchange.linked.method
                return None if method == ANY else Const(method)
            case "URL":
                return _Address(visit)
            case "Header":
                return visit.values("header")
            case "Body":
                return Body(visit)
            case "Form":
                return visit.values(self._form)
            case "PostForm":
                return visit.values("body")
            case "MultipartForm":
                return self.multipart_form()
        return None

    def method(self, name: str) -> Method | None:
        visit = self.visit
        match name:
            case "Context":
                return lambda _: visit.context
            case "WithContext" | "Clone":
                return lambda _: self
            case "PathValue":
                return visit.reader("path")
            case "FormValue":
                return visit.reader(self._form)
            case "PostFormValue":
                return visit.reader("body")
            case "FormFile":
                return lambda given: results(unknown(), *visit.file(given.at(0)))
            case "ParseMultipartForm":
                return self._parse_multipart
            case "Cookie":
                return self._cookie
            case "BasicAuth":
                return self._basic_auth
        return None

    def multipart_form(self) -> Value:
        visit = self.visit
        visit.form_type = MULTIPART
        return Obj(slots={"Value": visit.values("body"), "File": visit.values("body", schemas.BINARY)})

    def path(self) -> Value:
        """Middleware that lets some paths through is told the route's. A handler may be taking it apart."""
        linked = self.exchange.linked
        is_whole = not (linked.trail.gates or linked.route.is_prefix or "{*" in linked.template)
        is_whole &= not linked.template.endswith("/") or self.exchange.framework != "net/http"
        is_told = is_whole and not self.exchange.is_in_handler
        return self.visit.withheld_path or (Const(linked.template) if is_told else unknown())

    def pattern(self) -> Value:
        """The route as Gin and Echo spell it."""
        path = self.path()
        return Const(str(path.value).replace("{", ":").replace("}", "")) if isinstance(path, Const) else path

    @property
    def _form(self) -> Location:
        return "body" if self.visit.has_body else "query"

    def _parse_multipart(self, given: Arguments) -> Value:
        self.visit.form_type, self.visit.is_particular = MULTIPART, True
        return errors.perhaps(errors.Fault())

    def _cookie(self, given: Arguments) -> Value:
        value = self.visit.reader("cookie")(given)
        return results(*with_error(value, Obj(slots={"Value": value})))

    def _basic_auth(self, given: Arguments) -> Value:
        credential = self.exchange.credential(BASIC)
        return results(
            credential, credential if isinstance(credential, Missing) else unknown(), is_there(credential)
        )


class RawQuery(Shaped):
    """The query's text, which says nothing until it is parsed."""


class _Address(Modelled):
    def field(self, name: str) -> Value | None:
        if name == "RawQuery":
            return RawQuery(schemas.STRING)
        return Request(self.visit).path() if name == "Path" else None

    def method(self, name: str) -> Method | None:
        return (lambda _: self.visit.values("query")) if name == "Query" else None


class Writer(Modelled):
    """It is also Gin's writer and Echo's response."""

    has_inputs = False

    def field(self, name: str) -> Value | None:
        return self if name == "Writer" else None

    def method(self, name: str) -> Method | None:
        match name:
            case "Header":
                return lambda _: _Headers(self.visit)
            case "WriteHeader":
                return lambda given: self.visit.set_status(given.at(0))
            case "Write" | "WriteString":
                return lambda given: self.write(given.at(0))
            case "Status" if self.exchange.framework == "gin" and self.exchange.is_in_handler:
                return lambda _: self.visit.vm.read(self.visit, STATUS) or unknown()
        return None

    def write(self, data: Value) -> Value:
        """A write fails only once the client has gone, so nothing that follows is an answer."""
        self.visit.send_bytes(self.visit.status(), data)
        return results(unknown(), NONE)

    def passed_to(self, callee: str) -> None:
        self.visit.is_lent |= self.exchange.is_in_handler and callee != "SetCookie"


class _Headers(Modelled):
    has_inputs = False

    def method(self, name: str) -> Method | None:
        return self.set if name in ("Set", "Add") else None

    def set(self, given: Arguments) -> Value:
        if (text_of(given.at(0)) or "").lower() == "content-type" and self.exchange.is_in_handler:
            self.visit.vm.write(self.visit, MEDIA_TYPE, given.at(1))
        return NONE
