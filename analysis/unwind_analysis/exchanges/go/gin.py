"""Gin: one context reads the request and answers it, and the chain goes on unless it is aborted."""

from __future__ import annotations

from functools import partial

from unwind_analysis.detail.chains import arguments_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing, Reply, unknown
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Const,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
)
from unwind_analysis.exchanges.go.chain import Chain
from unwind_analysis.exchanges.go.messages import Body, Modelled
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.exchanges.go.refusals import WRITTEN
from unwind_analysis.exchanges.go.visit import (
    ABORTED,
    FALSE,
    OK,
    PASSED,
    RETURNED,
    TEXTS,
    Method,
    Visit,
    is_there,
    results,
    with_error,
)
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, HTML, JSON, MULTIPART, Location
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.go import errors
from unwind_analysis.typings.go.codecs import Codec
from unwind_analysis.typings.go.values import Carrying

_PACKAGE = "github.com/gin-gonic/gin"
_REPORTS = "<reports>"
_MAP = schemas.map_of(schemas.STRING)
_READERS: dict[str, tuple[Location, Schema]] = {
    "Param": ("path", schemas.STRING),
    "GetHeader": ("header", schemas.STRING),
    **{f"Query{form}": ("query", of) for form, of in (("", schemas.STRING), ("Array", TEXTS), ("Map", _MAP))},
    **{
        f"PostForm{form}": ("body", of)
        for form, of in (("", schemas.STRING), ("Array", TEXTS), ("Map", _MAP))
    },
}
# By the name of the binding: the place, the tag and the media type.
_BINDINGS: dict[str, tuple[Location, str, str | None]] = {
    "JSON": ("body", "json", JSON),
    "YAML": ("body", "yaml", "application/yaml"),
    "Query": ("query", "form", None),
    "Uri": ("path", "uri", None),
    "Header": ("header", "header", None),
    "Form": ("body", "form", FORM),
    "FormPost": ("body", "form", FORM),
    "FormMultipart": ("body", "form", MULTIPART),
}
_BINDERS = ("ShouldBindBodyWith", "ShouldBind", "MustBind", "Bind")
_ENCODERS = ("JSON", "IndentedJSON", "SecureJSON", "PureJSON", "AsciiJSON", "JSONP")
_OTHER_ENCODERS = {"XML": "application/xml", "YAML": "application/yaml", "TOML": "application/toml"}
_GETTERS = ("Value", "MustGet", "GetString", "GetBool", "GetInt", "GetInt64", "GetUint", "GetUint64")


class Gin(Model):
    name = "gin"
    title = "Gin"
    covers = (
        "The context's readers, `Bind` in all its forms with `binding` tags, each way to answer or abort, "
        "and middleware that answers for `c.Error`"
    )
    omits = "Custom validators; the fields of XML"
    packages = (_PACKAGE,)
    frameworks = ("gin",)

    def serve(self, exchange: Exchange) -> None:
        self.session.model(NetHttp).run(_GinChain(Visit(exchange)))

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        context = self._context
        if context is None or value.path != f"{_PACKAGE}.Bind()":
            return False
        context.bind("", True, arguments_of(value) or Arguments())
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        path = callee.path.removeprefix(f"{_PACKAGE}/binding.") if isinstance(callee, Library) else ""
        manner, _, name = path.partition(".")
        if (context := self._context) is None:
            return None
        if name == "Bind" and manner in _BINDINGS:
            return context.bind(manner, False, Arguments([arguments.at(1)]))
        if path == "Validator.ValidateStruct":
            context.visit.binder.enforce(arguments.at(0), "binding")
            return errors.perhaps(errors.Fault())
        return None

    @property
    def _context(self) -> _Context | None:
        server = self.session.model(NetHttp)
        context = server.chain and server.visit and server.chain.context
        return context if isinstance(context, _Context) else None


class _GinChain(Chain):
    """`errors` are those that `c.Error` was given. Middleware that looks at them is run again to answer."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.context = _Context(self)
        self.errors: list[Value] = []
        self.is_reporting = False

    def conclude(self, result: Value) -> Value:
        if self.errors and not self.is_reporting:
            self.is_reporting, written = True, self.vm.read(self.visit, WRITTEN) or FALSE
            for callee in reversed(self.exchange.linked.middleware):
                self._report(callee)
            self.errors, self.is_reporting = [], False
            self.vm.write(self.visit, WRITTEN, written)
        return super().conclude(result)

    def _report(self, callee: Callee) -> None:
        if (_REPORTS, callee.definition) in self.visit.slots:
            self.vm.write(self.visit, PASSED, FALSE)
            self.vm.call(self.exchange.value_of(callee), self.context)


class _Context(Modelled, Carrying):
    def __init__(self, chain: _GinChain) -> None:
        super().__init__(chain.visit)
        self.plain = chain.visit.context
        self._chain = chain

    def field(self, name: str) -> Value | None:
        chain = self._chain
        match name:
            case "Request":
                return chain.request
            case "Writer":
                return chain.writer
            case "Params":
                return self.visit.values("path")
            case "Errors":
                self.visit.slots[_REPORTS, self.exchange.current.at] = TRUE
                return _Errors(chain.errors) if chain.is_reporting else self.visit.vm.new_list([])
        return None

    def method(self, name: str) -> Method | None:
        return self._reader(name) or self._sender(name) or self._other(name)

    def passed_to(self, callee: str) -> None:
        if not callee.endswith(("Context", "Ctx")):
            self._chain.writer.passed_to(callee)

    def _reader(self, name: str) -> Method | None:
        visit = self.visit
        if name in _READERS:
            return visit.reader(*_READERS[name])
        if (plain := name.removeprefix("Get")) in _READERS:
            return lambda given: results(found := visit.reader(*_READERS[plain])(given), is_there(found))
        if (plain := name.removeprefix("Default")) in _READERS:
            return partial(self._read_or_else, visit.reader(*_READERS[plain]))
        if prefix := next((one for one in _BINDERS if name.startswith(one)), None):
            return partial(self.bind, name.removeprefix(prefix), not name.startswith("Should"))
        match name:
            case "Cookie":
                return lambda given: results(*with_error(found := visit.reader("cookie")(given), found))
            case "FormFile":
                return lambda given: results(*visit.file(given.at(0)))
            case "MultipartForm":
                return lambda _: results(self._chain.request.multipart_form(), errors.perhaps(errors.Fault()))
            case "GetRawData":
                return lambda _: Body(visit).read_all()
        return None

    def _sender(self, name: str) -> Method | None:
        visit = self.visit
        if name in _ENCODERS:
            return lambda given: visit.send(given.at(0), given.at(1))
        if name in _OTHER_ENCODERS:
            return lambda given: visit.answer(Reply(given.at(0), media_type=_OTHER_ENCODERS[name]))
        match name:
            case "String":
                return lambda given: visit.send_text(given.at(0))
            case "HTML":
                return lambda given: visit.send_text(given.at(0), HTML)
            case "Data":
                return lambda given: visit.send_bytes(given.at(0), given.at(2), given.at(1))
            case "Status":
                return lambda given: visit.set_status(given.at(0))
            case "Negotiate":
                return self._negotiate
            case "Redirect" | "Render" | "ProtoBuf" | "DataFromReader":
                return lambda given: visit.answer(Reply(given.at(0)))
            case "File" | "FileAttachment" | "FileFromFS" | "Stream" | "SSEvent":
                return lambda _: visit.answer(Reply(OK))
        return partial(self._abort, name) if name.startswith("Abort") else None

    def _other(self, name: str) -> Method | None:
        context = self.visit.context
        match name:
            case "Next":
                return self._next
            case "Set":
                return lambda given: context.set(given.at(0), given.at(1))
            case "Get":
                return lambda given: results(found := context.get(given), is_there(found))
            case "IsAborted":
                return lambda _: self.visit.vm.read(self.visit, ABORTED) or FALSE
            case "Error":
                return self._error
            case "Copy":
                return lambda _: self
            case "FullPath":
                return lambda _: self._chain.request.pattern()
        return context.get if name in _GETTERS else None

    def _read_or_else(self, read: Method, given: Arguments) -> Value:
        found = read(given)
        if isinstance(found, Input):
            return found.or_else(self.visit.vm, given.at(1))
        return given.at(1) if isinstance(found, Missing) else found

    def bind(self, manner: str, must: bool, given: Arguments) -> Value:
        visit, target, engine = self.visit, given.at(0), given.get(1)
        manner = engine.path.rpartition(".")[2] if isinstance(engine, Library) else manner
        codec, method = Codec("input", rules=("binding",)), self.exchange.linked.method
        if (manner == "Form" and not visit.has_body) or (
            manner not in _BINDINGS and method in ("GET", "HEAD")
        ):
            manner = "Query"
        if manner in _BINDINGS:
            location, tag, media_type = _BINDINGS[manner]
            visit.binder.bind(target, location, codec._replace(tag=tag), media_type)
        elif manner not in ("XML", "TOML", "Plain"):
            visit.binder.bind_body(target, codec)
        if must:
            self.exchange.respond(Reply(Const(400)))
        return errors.perhaps(errors.Fault())

    def _negotiate(self, given: Arguments) -> Value:
        offers = (option_of(self.visit.vm, given.at(1), name) for name in ("JSONData", "Data"))
        return self.visit.answer(Reply(given.at(0), next(filter(None, offers), None)))

    def _abort(self, name: str, given: Arguments) -> Value:
        visit = self.visit
        if name.endswith("JSON"):
            visit.send(given.at(0), given.at(1))
        elif name != "Abort":
            visit.answer(Reply(given.at(0)))
        visit.mark(ABORTED)
        return unknown()

    def _next(self, given: Arguments) -> Value:
        visit = self.visit
        if self._chain.is_reporting:
            visit.vm.write(visit, PASSED, RETURNED if self.exchange.is_in_handler else FALSE)
        elif visit.may_be(ABORTED, FALSE):
            self.exchange.passes()
            visit.vm.write(visit, PASSED, TRUE)
        return NONE

    def _error(self, given: Arguments) -> Value:
        if any(isinstance(slot, tuple) and slot[0] == _REPORTS for slot in self.visit.slots):
            self.visit.is_particular = True
            self._chain.errors.append(errors.failed(given.at(0)))
            self.visit.vm.write(self.visit, WRITTEN, TRUE)
        return unknown()


class _Errors(Native):
    """`c.Errors`, of which any entry may be any of the errors."""

    def __init__(self, given: list[Value]) -> None:
        super().__init__()
        self._entry = Obj(slots={"Err": choose(((), one) for one in given)})

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda *_: self._entry if name == "Last" else self if name == "ByType" else unknown())

    def item(self, vm: Machine, key: Value) -> Value:
        return self._entry

    def items(self) -> list[Value]:
        return [self._entry]
