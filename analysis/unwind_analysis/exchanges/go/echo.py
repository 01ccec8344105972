"""Echo: a handler answers through its context, or returns an error for the application's error handler."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.go.binding import AS_JSON
from unwind_analysis.exchanges.go.chain import Chain
from unwind_analysis.exchanges.go.messages import Modelled
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.exchanges.go.refusals import WRITTEN
from unwind_analysis.exchanges.go.visit import FALSE, OK, PASSED, Method, Visit, results
from unwind_analysis.frameworks.echo import ERROR_HANDLER
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, Location
from unwind_analysis.typings.go import errors, standard
from unwind_analysis.typings.go.codecs import Codec

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_PACKAGE = "github.com/labstack/echo"
_TAGS: dict[Location, str] = {"path": "param", "query": "query", "header": "header"}
_PART_BINDERS: dict[str, Location] = {
    "BindPathParams": "path",
    "BindPathValues": "path",
    "BindQueryParams": "query",
    "BindHeaders": "header",
}
_FLUENT_BINDERS: dict[str, Location] = {
    "QueryParamsBinder": "query",
    "PathParamsBinder": "path",
    "FormFieldBinder": "body",
}


class Echo(Model):
    name = "echo"
    title = "Echo"
    covers = (
        "The context's readers, `Bind` by its tags, fluent binders, `Validate`, each way to answer, "
        "`HTTPError`, and the project's `HTTPErrorHandler`"
    )
    omits = "Middleware that changes a handler's error; custom binders; version 5's generic readers"
    packages = (f"{_PACKAGE}.",)
    frameworks = ("echo",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        library = self.vm.library
        library[f"{_PACKAGE}.NewHTTPError"] = lambda _, given: _HttpError(given.at(0), given.get(1))
        library[f"{_PACKAGE}.HTTPError{{}}"] = lambda _, given: _HttpError(
            given.at(0, "Code"), given.get(1, "Message")
        )
        for name in ("HandlerFunc", "MiddlewareFunc", "WrapHandler", "WrapMiddleware"):
            library[f"{_PACKAGE}.{name}"] = lambda _, given: given.at(0)

    def serve(self, exchange: Exchange) -> None:
        self.session.model(NetHttp).run(_EchoChain(Visit(exchange)))

    def member(self, value: Library | Unknown) -> Value | None:
        name = receiver_of(value)[1]
        if name.startswith("Header"):
            return Const(_header(name))
        status = statuses_of(Library(name.removeprefix("Err")))[0] if name.startswith("Err") else ""
        return _HttpError(Const(int(status)), None) if status.isdigit() else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        visit, name = self.session.model(NetHttp).visit, receiver_of(callee)[1]
        if visit is None:
            return None
        chain = self.session.model(NetHttp).chain
        if isinstance(chain, _EchoChain) and "DefaultHTTPErrorHandler" in chain_of(callee).names:
            failures = [one for one in arguments.positional if not isinstance(one, _Context | Const)]
            return self.vm.each(failures[0], chain.answer_by_default) if failures else None
        if name in _FLUENT_BINDERS:
            return _Fluent(visit, _FLUENT_BINDERS[name])
        if name in _PART_BINDERS:
            _bind_tagged(visit, arguments.at(1), _PART_BINDERS[name])
        elif name == "BindBody":
            visit.binder.bind_body(arguments.at(1), AS_JSON)
        else:
            return None
        return _bad_request()


class _HttpError(Reply):
    def __init__(self, code: Value, message: Value | None) -> None:
        super().__init__(code)
        self.slots |= {"Code": code, "Message": message or Const("")}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "StatusCode":
            return Builtin(lambda *_: self.slots["Code"])
        return Builtin(lambda *_: self) if name in ("SetInternal", "WithInternal", "Wrap") else None


class _EchoChain(Chain):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self.context = _Context(self)

    def conclude(self, result: Value) -> Value:
        """What is returned may also be the result of an answer by code that was not followed."""
        options = [one for _, one in alternatives(result)]
        failures = [one for one in options if not is_none(one)]
        if any(map(errors.is_failure, failures)):
            self.vm.write(self.visit, PASSED, FALSE)
            self.fail(list(dict.fromkeys(filter(errors.is_failure, failures))))
        if not any(map(is_none, options)) and all(map(errors.is_failure, failures)):
            self.vm.write(self.visit, WRITTEN, TRUE)
        return NONE

    def fail(self, failures: list[Value]) -> Value:
        visit, vm = self.visit, self.vm
        handlers = [
            one for one in self.exchange.router_options(ERROR_HANDLER) if isinstance(one, Closure | Bound)
        ]
        written, is_lent = vm.read(visit, WRITTEN) or FALSE, visit.is_lent
        plain = [one for one in failures if isinstance(one, errors.Fault) and not one.cause and one.is_opaque]
        for failure in [one for one in failures if one not in plain[1:]]:
            if handlers:
                self._call_handler(handlers[0], failure)
            else:
                self.answer_by_default(failure)
        vm.write(visit, WRITTEN, written)
        visit.is_lent = is_lent
        return NONE

    def answer_by_default(self, failure: Value) -> Value:
        status: Value = Const(500)
        message: Value = NONE
        if isinstance(failure, _HttpError):
            status, message = failure.slots["Code"], failure.slots["Message"]
        is_whole = isinstance(message, Obj)
        return self.visit.send(
            status, message if is_whole else Obj(is_map=True, slots={"message": Const("")})
        )

    def _call_handler(self, handler: Closure | Bound, failure: Value) -> None:
        """Version 5 has swapped its parameters."""
        function = handler.function if isinstance(handler, Bound) else handler
        body = self.vm.sources.body(function.node.at.path, function.node.body)
        is_error_last = body is not None and bool(body.parameters) and body.parameters[-1].annotation is None
        self.vm.call(handler, *((self.context, failure) if is_error_last else (failure, self.context)))


class _Context(Modelled):
    def __init__(self, chain: _EchoChain) -> None:
        super().__init__(chain.visit)
        self._chain = chain

    def method(self, name: str) -> Method | None:
        return self._reader(name) or self._sender(name)

    def passed_to(self, callee: str) -> None:
        self._chain.writer.passed_to(callee)

    def _reader(self, name: str) -> Method | None:
        visit, request = self.visit, self._chain.request
        match name:
            case "Request":
                return lambda _: request
            case "Param":
                return visit.reader("path")
            case "QueryParam":
                return visit.reader("query")
            case "QueryParams":
                return lambda _: visit.values("query")
            case "FormValue" | "Cookie":
                return request.method(name)
            case "FormParams" | "FormValues":
                return lambda _: results(request.field("Form") or unknown(), errors.perhaps(errors.Fault()))
            case "FormFile":
                return lambda given: results(*visit.file(given.at(0)))
            case "MultipartForm":
                return lambda _: results(request.multipart_form(), errors.perhaps(errors.Fault()))
            case "Path":
                return lambda _: request.pattern()
            case "Bind":
                return self._bind
            case "Validate":
                return self._validate
            case "Get":
                return visit.context.get
            case "Set":
                return lambda given: visit.context.set(given.at(0), given.at(1))
        return None

    def _sender(self, name: str) -> Method | None:
        visit = self.visit
        match name:
            case "Response":
                return lambda _: self._chain.writer
            case "JSON" | "JSONPretty":
                return lambda given: visit.send(given.at(0), given.at(1))
            case "JSONBlob":
                return lambda given: visit.send_bytes(given.at(0), given.at(1), Const("application/json"))
            case "Blob" | "Stream":
                return lambda given: visit.send_bytes(given.at(0), given.at(2), given.at(1))
            case "String":
                return lambda given: visit.send_text(given.at(0))
            case "HTML" | "HTMLBlob" | "Render":
                return lambda given: visit.send_text(given.at(0), HTML)
            case "NoContent" | "Redirect" | "XML" | "XMLPretty" | "XMLBlob" | "JSONP":
                return lambda given: visit.answer(Reply(given.at(0)))
            case "File" | "FileFS" | "Attachment" | "Inline":
                return lambda _: visit.answer(Reply(OK))
            case "Error":
                return lambda given: self._chain.fail(
                    [one for _, one in alternatives(errors.failed(given.at(0)))]
                )
        return None

    def _bind(self, given: Arguments) -> Value:
        visit, target = self.visit, given.at(0)
        _bind_tagged(visit, target, "path")
        if not visit.has_body:
            _bind_tagged(visit, target, "query")
        if self.exchange.linked.method not in ("GET", "HEAD"):
            visit.binder.bind_body(target, AS_JSON, needs_json_tag=not visit.has_body)
        return _bad_request()

    def _validate(self, given: Arguments) -> Value:
        """The project registers the validator. Whichever it is, `validate` tags are there for it."""
        self.visit.binder.enforce(given.at(0), "validate")
        return errors.perhaps(errors.Fault(is_opaque=True))


class _Fluent(Modelled):
    """`echo.QueryParamsBinder(c).MustInt64("id", &id).BindError()`."""

    def __init__(self, visit: Visit, location: Location) -> None:
        super().__init__(visit)
        self._location = location

    def method(self, name: str) -> Method | None:
        return (lambda _: _bad_request()) if name.startswith("BindError") else partial(self._read, name)

    def _read(self, method: str, given: Arguments) -> Value:
        if name := text_of(given.at(0)):
            kind = method.removeprefix("Must").lower()
            schema = standard.shape_of_library_type(kind.removesuffix("s"))
            schema = schemas.array_of(schema) if kind.endswith("s") else schema
            whole = self.visit.values(self._location).claim
            evidence = whole.evidence._replace(kind="framework")
            self.exchange.declare(
                self._location,
                (name,),
                schema,
                evidence,
                is_required=method.startswith("Must"),
                media_type=whole.media_type,
            )
        return self


def _bind_tagged(visit: Visit, target: Value, location: Location) -> None:
    visit.binder.bind(target, location, Codec("input", _TAGS[location], needs_tag=True))


def _bad_request() -> Value:
    return errors.perhaps(_HttpError(Const(400), None))


def _header(constant: str) -> str:
    """`HeaderXRequestID` is `X-Request-ID`."""
    return re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=^X)", "-", constant.removeprefix("Header")
    )
