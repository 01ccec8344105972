"""`net/http` and the routers that keep to its handlers, with the standard library's decoders and encoders."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Encoded, Reply, unknown
from unwind_analysis.evaluate.calls import origin_of_call
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Closure,
    Const,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
)
from unwind_analysis.exchanges.go.binding import AS_JSON
from unwind_analysis.exchanges.go.chain import Chain, Next
from unwind_analysis.exchanges.go.messages import Body, RawQuery, Request, Writer
from unwind_analysis.exchanges.go.replay import Replays
from unwind_analysis.exchanges.go.visit import OK, PASSED, Values, Visit, results
from unwind_analysis.shapes.contract import HTML, JSON
from unwind_analysis.typings.go import errors
from unwind_analysis.typings.go.codecs import Codec
from unwind_analysis.typings.go.values import Carrying

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_JSON = re.compile(
    r"(?:encoding/json|github\.com/(?:goccy/go-json|json-iterator/go|bytedance/sonic|segmentio/encoding/json))"
    r"(?:\.Config\w+)?\.(\w+)"
)
_READERS = (
    *("net/http.MaxBytesReader", "io.LimitReader", "io.NopCloser", "io/ioutil.NopCloser", "io.TeeReader"),
    *("bytes.NewReader", "bytes.NewBuffer", "strings.NewReader", "bufio.NewReader"),
)
_FORM_DECODERS = {
    "github.com/gorilla/schema": "schema",
    "github.com/go-playground/form": "form",
}
_DERIVED_CONTEXTS = ("context.WithTimeout", "context.WithCancel", "context.WithDeadline")


class NetHttp(Model):
    """`chain` is that of the request under way, whichever framework serves it."""

    name = "net/http"
    title = "net/http, chi and gorilla/mux"
    covers = (
        "Reads of the query, path, headers, cookies and forms, with `strconv`; JSON decoders and encoders, "
        "gorilla/schema; `WriteHeader`; context values; wrappers, and adapters of handlers that return errors"
    )
    omits = "What `panic` and `defer` lead to; XML; parameters that only `Queries` names"
    frameworks = ("net/http", "chi", "gorilla/mux")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.chain: Chain | None = None
        self._replays = Replays()
        for name in ("net/http.Handler", "net/http.HandlerFunc"):
            self.vm.library[name] = lambda _, given: given.at(0)
        self.vm.library["bytes.Buffer{}"] = lambda *_: _Buffer()

    @property
    def visit(self) -> Visit | None:
        return self.chain.visit if self.chain and self.chain.exchange is self.vm.exchange else None

    def serve(self, exchange: Exchange) -> None:
        self.run(Chain(Visit(exchange)))

    def run(self, chain: Chain) -> None:
        if self.chain and chain.exchange.is_probe:
            # A probe follows the usual request to the same route.
            chain.visit.refusals = self.chain.visit.refusals
            chain.visit.identities = self.chain.visit.identities
        self.chain = chain
        chain.serve(self._replays)

    def member(self, value: Library | Unknown) -> Value | None:
        if not (isinstance(value, Library) and value.path.startswith("net/http.Status")):
            return None
        (status,) = statuses_of(value)
        return Const(int(status)) if status.isdigit() else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if not isinstance(callee, Library) or callee.path in self.vm.library:
            return None
        if codec := _JSON.fullmatch(callee.path):
            return self._json(codec[1], arguments)
        visit = self.visit
        if visit is None:
            return None
        if self.vm.read(visit, PASSED) is TRUE and not visit.exchange.is_in_handler:
            # Once the request has gone on, what middleware gives to a library guards nothing.
            return unknown()
        return (
            self._wrap(visit, callee, arguments)
            or self._read(visit, callee.path, arguments)
            or self._write(visit, callee, arguments)
        )

    def _wrap(self, visit: Visit, callee: Library, given: Arguments) -> Value | None:
        """The project's middleware puts a library's around the rest of the chain, or calls Gin's."""
        exchange, is_wrapping = visit.exchange, self.chain is not None and self.chain.is_wrapping
        for one in given.positional:
            if isinstance(one, Next) or (is_wrapping and isinstance(one, Closure) and self._serves(one)):
                exchange.apply(Library(f"{callee.path}()", origin=origin_of_call(self.vm, callee, given)))
                is_called_now = any(isinstance(other, Request) for other in given.positional)
                return self.vm.call(one) if is_called_now and isinstance(one, Next) else one
        if callee.path.endswith(")") and isinstance(given.at(0), Carrying) and not exchange.is_in_handler:
            exchange.apply(callee)
            return NONE
        return None

    def _serves(self, function: Closure) -> bool:
        body = self.vm.sources.body(function.node.at.path, function.node.body)
        return function.node.arity == 2 and body is not None and body.full_type is None

    def _read(self, visit: Visit, path: str, given: Arguments) -> Value | None:
        first = given.at(0)
        match path:
            case "github.com/go-chi/chi.URLParam" | "github.com/go-chi/chi.URLParamFromCtx":
                return visit.values("path").get(given.at(1))
            case "github.com/gorilla/mux.Vars":
                return visit.values("path")
            case "net/url.ParseQuery" if isinstance(first, RawQuery):
                return results(visit.values("query"), errors.perhaps(errors.Fault()))
            case "context.WithValue":
                return visit.context.set(given.at(1), given.at(2))
            case "context.Context().Value":
                return visit.context.get(given)
            case "io.ReadAll" | "io/ioutil.ReadAll" if isinstance(first, Body):
                return first.read_all()
        if path in _DERIVED_CONTEXTS:
            return results(visit.context, unknown())
        if path in _READERS:
            return next((one for one in given.positional if isinstance(one, Body | Encoded)), None)
        if path.endswith(".Decode") and isinstance(source := given.at(1), Values):
            for package, tag in _FORM_DECODERS.items():
                if path.startswith(package):
                    visit.binder.bind(first, source.location, Codec("input", tag), source.claim.media_type)
                    return errors.perhaps(errors.Fault())
        return None

    def _write(self, visit: Visit, callee: Library, given: Arguments) -> Value | None:
        if (writer := writer_in(self.vm, given.at(0))) is None:
            return None
        match callee.path:
            case "net/http.Error":
                return visit.send_text(given.at(2))
            case "net/http.NotFound":
                return visit.send_text(Const(404))
            case "net/http.Redirect":
                return visit.answer(Reply(given.at(3)))
            case "net/http.ServeFile" | "net/http.ServeFileFS" | "net/http.ServeContent":
                return visit.send_bytes(OK, NONE)
            case "io.Copy" | "io.WriteString" | "fmt.Fprint" | "fmt.Fprintf" | "fmt.Fprintln":
                encoded = (one for one in given.positional[1:] if isinstance(one, Encoded))
                return writer.write(next(encoded, given.at(1)))
        name = receiver_of(callee)[1]
        if name in ("Execute", "ExecuteTemplate") and callee.path.startswith("html/template"):
            visit.send_text(visit.status(), HTML)
            return errors.perhaps(errors.Fault())
        return writer.write(NONE) if name == "WriteTo" else None

    def _json(self, name: str, given: Arguments) -> Value | None:
        first = given.at(0)
        match name:
            case "Marshal" | "MarshalIndent":
                return results(Encoded(first), NONE)
            case "NewEncoder" if sink := writer_in(self.vm, first) or (isinstance(first, _Buffer) and first):
                return Obj(slots={"Encode": Builtin(partial(_encode, sink))})
            case "MarshalWrite" if writer := writer_in(self.vm, first):
                return _encode(writer, self.vm, Arguments([given.at(1)]))
            case "NewDecoder" if isinstance(first, Body):
                return Obj(slots={"Decode": Builtin(lambda _, later: self._decode(later.at(0)))})
            case "Unmarshal" | "UnmarshalRead" if isinstance(first, Body):
                return self._decode(given.at(1))
        return None

    def _decode(self, target: Value) -> Value:
        if visit := self.visit:
            visit.binder.bind(target, "body", AS_JSON, JSON)
        return errors.perhaps(errors.Fault())


class _Buffer(Native):
    """A `bytes.Buffer`, which may be holding JSON."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        content = vm.read(self, "<content>") or unknown()
        if name == "WriteTo":
            return Builtin(lambda _, given: vm.call(vm.member(given.at(0), "Write"), content))
        return Builtin(lambda *_: content) if name in ("Bytes", "String") else None


def writer_in(vm: Machine, value: Value) -> Writer | None:
    """See through a struct that embeds the writer."""
    held = vm.read(value, "ResponseWriter") if isinstance(value, Obj) else value
    return held if isinstance(held, Writer) else None


def _encode(sink: Writer | _Buffer, vm: Machine, given: Arguments) -> Value:
    if isinstance(sink, Writer):
        sink.write(Encoded(given.at(0)))
    else:
        vm.write(sink, "<content>", Encoded(given.at(0)))
    return NONE
