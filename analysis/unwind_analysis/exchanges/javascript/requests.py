"""What requests share in Node's frameworks: inputs, the address, the session and the user."""

import re
from collections.abc import Callable
from typing import ClassVar

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.symbols import Missing, Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import negate
from unwind_analysis.evaluate.values import (
    TRUE,
    Arguments,
    Builtin,
    Const,
    Library,
    Obj,
    Symbol,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import ANY
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence

# The names under which libraries and projects leave the user on a request.
_IDENTITY = re.compile(
    r"(current|auth|authenticated|logged_?in|session|clerk|is)?_?(user|auth|principal|viewer|identity|admin)"
    r"_?(id|name|info|data|role|email)?|jwt(payload)?|decoded|claims|(is)?_?(logged_?in|authenticated)",
    re.IGNORECASE,
)
_IN_SESSION = re.compile(
    r"user|auth|account|member|admin|passport|log(ged|in)|role|token|^uid$|^email$", re.I
)
# What a session has, or is commonly given, whoever the client is.
_OF_ANY_SESSION = re.compile(
    r"cookie|id|save|destroy|regenerate|reload|touch|delete|isNew|flash|messages?|views|cart|lang(uage)?|locale"
    r"|(return|redirect)\w*|_?csrf\w*|errors?|success|theme",
    re.IGNORECASE,
)
_TEXTS = ("ip", "host", "hostname", "protocol", "origin")
_NOT_FILES = ("length", "map", "forEach", "filter", "find", "some", "every", "reduce", "then", "slice")


class AddressText(Shaped):
    """The request's URL. Parsing it gives the query."""

    def __init__(self) -> None:
        super().__init__(schemas.STRING)


class KnownAddress(Const):
    """The request's URL as a middleware sees it, which may let some paths through."""


class Locals(Part):
    """What middleware leaves for later steps. A user that no code was seen to put there is a library's."""

    has_inputs = False
    is_passive = True

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        step = self.exchange.current
        if (step.schemes or step.reads_identity) and not step.is_handler:
            # It is left after a look at credentials, so to read it is to ask who the user is.
            vm.write(self, ("of user", name), TRUE)
        vm.write(self, name if name in self.slots else ("left", name), value)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        if left := vm.read(self, ("left", name)):
            exchange.current.reads_identity |= vm.read(self, ("of user", name)) is not None
            return left
        match name:
            case "isAuthenticated":
                return Builtin(lambda *_: exchange.identity())
            case "isUnauthenticated":
                return Builtin(lambda *_: negate(vm, exchange.identity()))
        # After a login in this very request, the user is there whatever the client had before.
        is_asked = _IDENTITY.fullmatch(name) and all(step.level != "none" for step in exchange.notes.steps)
        return exchange.identity() if is_asked else None


class SessionData(Part):
    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "get":
            return Builtin(lambda _, given: vm.item(self, given.at(0)))
        if name in ("set", "then") or _OF_ANY_SESSION.fullmatch(name):
            return None
        # A guard may go by any entry, but a handler keeps all sorts of things there.
        is_identity = _IN_SESSION.search(name) or not self.exchange.is_in_handler
        return self.exchange.identity(Shaped({}, name)) if is_identity else None


class Incoming(Locals):
    """A request. `inputs` are the members that hold its parts."""

    has_inputs = True
    inputs: ClassVar[dict[str, Location]] = {"params": "path", "query": "query", "headers": "header"}

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.session = SessionData(exchange)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        if location := self.inputs.get(name):
            return exchange.input(location, exchange.ask(_body_type) if location == "body" else None)
        match name:
            case "method":
                return Shaped(schemas.STRING) if exchange.method == ANY else Const(exchange.method)
            case "url" | "originalUrl" | "path" | "href":
                return self.address(name)
            case "session" if not vm.read(self, ("left", name)):
                return self.session
            case "files":
                return Uploads(exchange)
        return Shaped(schemas.STRING) if name in _TEXTS else super().member(vm, name, this)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        """An input that code which is not followed has cleaned is still that input."""
        if name not in self.inputs:
            super().assign(vm, name, value)
        elif type(value) not in (Unknown, Library):
            vm.write(self, name, value)

    def address(self, name: str) -> Value:
        return address_of(self.exchange)

    def reader(self, location: Location) -> Value:
        """Return a function that gives one input by its name, and all of them without one."""

        def read(vm: Machine, given: Arguments) -> Value:
            whole = self.exchange.input(location)
            return vm.item(whole, given.at(0)) if given.positional else whole

        return Builtin(read)


class Uploads(Symbol):
    """The files of a form, by their fields' names."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__("it is uploaded")
        self._exchange = exchange

    def member(self, vm: Machine, name: str) -> Value | None:
        return None if name in _NOT_FILES else self.item(vm, Const(name))

    def item(self, vm: Machine, key: Value) -> Value | None:
        exchange = self._exchange
        if (name := text_of(key)) is None:
            return None
        found = exchange.input("body", MULTIPART).read(name, key=key)
        if schemas.is_unknown(exchange.schema_at("body", (name,))):
            evidence = Evidence("usage", exchange.framework, exchange.here)
            exchange.declare("body", (name,), schemas.BINARY, evidence, media_type=MULTIPART)
        return found if isinstance(found, Missing) else unknown()


def address_of(exchange: Exchange) -> Value:
    return AddressText() if exchange.is_in_handler else KnownAddress(sample_path(exchange.linked.template))


def sample_path(template: str) -> str:
    return re.sub(r"\{[^{}]*\}", "0", template)


def methods(**handlers: Callable[[Arguments], Value]) -> Obj:
    """Return an object with these methods, and others that are not known."""
    return Obj(slots={name: method(one) for name, one in handlers.items()}, is_open=True)


def method(handler: Callable[[Arguments], Value]) -> Builtin:
    return Builtin(lambda _, given: handler(given))


def _body_type(linked: LinkedRoute) -> str | None:
    """A body is a form's if only forms are parsed."""
    paths = [one.value.path for one in linked.middleware if isinstance(one.value, Library)]
    parsers = {path.rpartition(".")[2] for path in paths} & {"json()", "urlencoded()"}
    return FORM if parsers == {"urlencoded()"} else None
