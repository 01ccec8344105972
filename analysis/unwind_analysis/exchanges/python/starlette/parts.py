"""What Starlette hands to a handler or a middleware."""

import re
from functools import cached_property

from unwind_analysis.detail.chains import option_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.symbols import Missing, Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Choice, Const, Native, Value, text_of
from unwind_analysis.shapes.contract import FORM, JSON, Location, Scheme

_INPUTS: dict[str, Location] = {
    "path_params": "path",
    "query_params": "query",
    "headers": "header",
    "cookies": "cookie",
}
_BODIES = {"json": JSON, "form": FORM, "body": None}
_USER_NAMES = ("user", "current_user", "user_id")
_SESSION_COOKIE = Scheme("apiKey", "cookie", "session")
_NAMES_A_USER = re.compile(r"user|account|logged|authenticated|access_token|^token$|^uid$", re.IGNORECASE)


class Request(Part):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.state = _State(exchange)
        # It goes up whenever code learns which route this is.
        self.paths_told = 0

    @property
    def path(self) -> Value:
        self.paths_told += 1
        return Const(self.exchange.linked.template)

    @cached_property
    def scope(self) -> "Scope":
        return Scope(self)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        if name in _INPUTS:
            return exchange.input(_INPUTS[name], is_strict=name == "query_params")
        if name in _BODIES:
            return Builtin(lambda *_: exchange.input("body", _BODIES[name], is_strict=True))
        match name:
            case "method":
                return Const(exchange.linked.method)
            case "url":
                return _Url(self)
            case "state":
                return self.state
            case "scope":
                return self.scope
            case "session":
                return _Session(exchange)
            case "user" | "auth":
                return vm.read(self.scope, name) or exchange.identity()
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return self.scope.item(vm, key)


class Scope(Part):
    """The dictionary that stands for a request in ASGI."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.exchange)
        self.request = request

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda _, given: self.item(vm, given.at(0))) if name == "get" else None

    def item(self, vm: Machine, key: Value) -> Value:
        name = text_of(key) or ""
        if name in ("method", "path_params", "session", "user", "auth"):
            return vm.member(self.request, name)
        if name in ("type", "path"):
            return self.request.path if name == "path" else Const("http")
        return vm.read(self, name) or unknown()


class Next(Part):
    """The rest of the chain: `call_next`, or the application that a middleware wraps."""

    can_pass = True
    has_inputs = False

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        self.exchange.passes()
        return unknown()


class Send(Part):
    has_inputs = False

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        status = option_of(vm, arguments.get(0), "status")
        if isinstance(status, Const):
            self.exchange.respond(Reply(status))
        return NONE


class Draft(Part):
    """The `response` that FastAPI injects, on which code sets the status."""

    has_inputs = False

    def __init__(self, exchange: Exchange, status: Value) -> None:
        super().__init__(exchange)
        self.slots["status_code"] = status


class _Url(Native):
    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return self._request.path if name == "path" else None


class _State(Part):
    """`request.state`. Without credentials, it has only what the steps so far have put there."""

    has_inputs = False

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.is_closed = exchange.is_anonymous

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        # The user is kept apart, so that each step which reads it is seen to ask for one.
        if name not in _USER_NAMES:
            return None
        known = vm.read(self, f"<{name}>")
        identity = self.exchange.identity(known)
        return known if known and not isinstance(known, Choice) else identity

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        super().assign(vm, f"<{name}>" if name in _USER_NAMES else name, value)


class _Session(Part):
    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._get) if name == "get" else None

    def item(self, vm: Machine, key: Value) -> Value:
        is_credential = _NAMES_A_USER.search(text_of(key) or "")
        return self.exchange.credential(_SESSION_COOKIE) if is_credential else unknown()

    def _get(self, vm: Machine, given: Arguments) -> Value:
        found = self.item(vm, given.at(0))
        return found if not isinstance(found, Missing) or given.get(1) is None else given.at(1)
