"""`request`, `g` and `session`."""

import re

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import Missing, Shaped, list_of, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Native,
    Symbol,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.routing.records import ANY
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BASIC, FORM, JSON, MULTIPART, Location, Scheme

FRAMEWORKS = ("flask", "quart", "flask-restful", "flask-restx")
SESSION_COOKIE = Scheme("apiKey", "cookie", "session")

_WITHOUT_BODY = ("GET", "HEAD", "DELETE", "OPTIONS")
_INPUTS: dict[str, tuple[Location, str | None]] = {
    "args": ("query", None),
    "headers": ("header", None),
    "cookies": ("cookie", None),
    "view_args": ("path", None),
    "form": ("body", FORM),
    "json": ("body", JSON),
}
_TEXTS = ("url", "base_url", "full_path", "host", "host_url", "url_root", "scheme", "script_root")
_USER = re.compile(r"_?(current_|auth_|flask_httpauth_)?(user|account|identity|principal)(_?id)?", re.I)
_SIGNED_IN = re.compile(
    r"user|login|logged|admin|account|profile|credential|auth(?!or$)|(?<!srf_)token|^(_?u?id|email)$", re.I
)


class Global(Part):
    """It stands for whichever request is under way. What one of them writes to it is taken back."""

    def __init__(self, vm: DetailMachine) -> None:
        Native.__init__(self)
        self.vm = vm


class Request(Global):
    """`asked` collects what the code has wanted to know of the route."""

    def __init__(self, vm: DetailMachine) -> None:
        super().__init__(vm)
        self.asked: set[str] = set()

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if (exchange := self.vm.exchange) is None:
            return None
        if found := inputs_named(exchange, name):
            return found
        match name:
            case "get_json":
                return Builtin(lambda *_: exchange.input("body", JSON, is_strict=True))
            case "data":
                return _Raw(exchange)
            case "get_data":
                return Builtin(lambda *_: _Raw(exchange))
            case "authorization":
                return exchange.credential(BASIC)
            case "_get_current_object":
                return Builtin(lambda *_: self)
            case "method" if exchange.linked.method != ANY:
                return Const(exchange.linked.method)
            case "path" | "blueprint" | "endpoint":
                self.asked.add(name)
                return place_of(exchange, name)
        return Shaped(schemas.STRING) if name in _TEXTS else None


class Storage(Global):
    """What has not been put there may be a credential, or the user whom a library has identified."""

    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("get", "setdefault"):
            return Builtin(self._get)
        return Builtin(lambda *_: unknown()) if name in ("pop", "clear", "update") else self.absent(name)

    def item(self, vm: Machine, key: Value) -> Value:
        name = text_of(key) or ""
        return vm.read(self, name) or self.absent(name) or unknown()

    def has(self, key: Value) -> Value | None:
        return Const(False) if isinstance(self.item(self.vm, key), Missing) else unknown()

    def absent(self, name: str) -> Value | None:
        exchange = self.vm.exchange
        return exchange.identity() if exchange and _USER.fullmatch(name) else None

    def _get(self, vm: Machine, given: Arguments) -> Value:
        found, fallback = self.item(vm, given.at(0)), given.at(1, "default")
        return fallback if isinstance(found, Missing) and not is_none(fallback) else found


class SessionData(Storage):
    def absent(self, name: str) -> Value | None:
        exchange = self.vm.exchange
        return exchange.credential(SESSION_COOKIE) if exchange and _SIGNED_IN.search(name) else None


class Inputs(Input):
    """One of the request's dictionaries. Its attributes are no inputs."""

    def member(self, vm: Machine, name: str) -> Value | None:
        return Builtin(lambda _, given: self.method(vm, name, given))


class Files(Inputs):
    """What is read of an upload is no field of the form."""

    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        found = super().read(name, is_required=is_required, key=key)
        if not isinstance(found, Input):
            return found
        found.converted(schemas.BINARY)
        return Shaped(schemas.BINARY)

    def method(self, vm: Machine, name: str, given: Arguments) -> Value:
        if name == "getlist" and (field := text_of(given.get(0))):
            found = Input.read(self, field, key=given.get(0))
            if isinstance(found, Input):
                found.converted(schemas.array_of(schemas.BINARY))
                return list_of(unknown())
        return super().method(vm, name, given)


class _Raw(Symbol):
    """The body as bytes. It has fields only once it is parsed."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__("it is the request's body")
        self.exchange = exchange

    def member(self, vm: Machine, name: str) -> Value | None:
        return Builtin(lambda *_: self) if name == "decode" else None


def parsed(value: Value) -> Value | None:
    """Return what `json.loads` makes of the raw body."""
    return value.exchange.input("body", JSON, is_strict=True) if isinstance(value, _Raw) else None


def inputs_named(exchange: Exchange, name: str) -> Input | None:
    """Return one of the request's attributes. `values` is where a client would put them for this method."""
    if name == "files":
        return Files(exchange, exchange.input("body", MULTIPART).claim, is_strict=True)
    if name == "values":
        name = "form" if may_have_body(exchange) else "args"
    return Inputs(exchange, exchange.input(*_INPUTS[name]).claim, is_strict=True) if name in _INPUTS else None


def may_have_body(exchange: Exchange) -> bool:
    return exchange.linked.method not in _WITHOUT_BODY


def is_flask(exchange: Exchange | None) -> bool:
    return exchange is not None and exchange.framework in FRAMEWORKS


def place_of(exchange: Exchange, wanted: str) -> Value:
    """Return the names by which a `before_request` function lets some views through."""
    if wanted == "path":
        return Const(exchange.linked.template)
    names = [text_of(one) for one in exchange.router_options("name")]
    if wanted == "endpoint":
        cls, function = exchange.option("class"), innermost_function(exchange.handler)
        default = function.node.name if function else None
        if isinstance(cls, Class):
            default = (cls.node.name or "").lower() if exchange.framework == "flask-restful" else None
        names.append(text_of(exchange.option("endpoint")) or text_of(exchange.option("name")) or default)
    if None in names:
        return unknown()
    return Const(".".join(filter(None, names))) if names else NONE
