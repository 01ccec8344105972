"""`request`, `response`, `cookies` and `session`."""

import re
from collections.abc import Callable
from functools import partial

from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Const, Library, Value, text_of
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.exchanges.ruby.rails.params import Param, unread
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.routing.records import ANY
from unwind_analysis.shapes.contract import Scheme

STATUS = "<status>"
WARDEN = "Warden::Proxy()"

_VERBS = ("get?", "post?", "put?", "patch?", "delete?", "head?", "options?")
# The entries of a session that say who the user is, and those that only look so.
_IDENTIFIES = re.compile(
    r"user|account|admin|member|person|login|logged|auth|token|session|(^|_)uid|^[a-z]$", re.I
)
_DOES_NOT = re.compile(
    r"return|redirect|csrf|_to$|path|url|locale|state|nonce|_at$|time|invit|omniauth", re.I
)
_STORE = re.compile(rb"""(?m)^[^#\n]*session_store\b[^\n]*\n?[^\n]*?\bkey(?::| =>) *["']([\w.-]+)["']""")
_APPLICATION = re.compile(rb"module +(\w+)\s++(?:#.*+\s++)*+class +Application *< *(?:::)?Rails::Application")


class _Table(Part):
    """An object whose methods are those of a table."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.exchange)
        self.controller = controller

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        method = self.methods().get(name)
        return method and Builtin(lambda _, given: method(given))

    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        return {}


class Request(_Table):
    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        controller, exchange = self.controller, self.exchange
        return {
            **{verb: partial(self._is_verb, verb) for verb in _VERBS},
            **dict.fromkeys(("params", "parameters"), lambda _: controller.params),
            **dict.fromkeys(("cookies", "cookie_jar"), lambda _: Cookies(controller)),
            **dict.fromkeys(("body", "raw_post"), lambda _: RawBody(controller)),
            "query_parameters": lambda _: Param(unread(exchange, "query")),
            "request_parameters": lambda _: Param(unread(exchange, "body")),
            "headers": lambda _: _Headers(controller),
            "env": lambda _: _Headers(controller),
            "get_header": lambda given: _Headers(controller).get(given),
            "authorization": lambda _: unread(exchange, "header").read("Authorization"),
            "session": lambda _: SessionStore(controller),
        }

    def _is_verb(self, verb: str, given: Arguments) -> Value:
        controller = self.controller
        return unknown() if controller.has_verb(ANY) else Const(controller.has_verb(verb[:-1].upper()))


class RawBody(_Table):
    """The body as text, until `JSON.parse` reads it."""

    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        return dict.fromkeys(("read", "string"), lambda _: self)


class Response(_Table):
    has_inputs = False

    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        return {"status=": self.set_status}

    def set_status(self, given: Arguments) -> Value:
        self.exchange.vm.write(self.controller, STATUS, given.at(0))
        return given.at(0)


class _Headers(_Table):
    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        return dict.fromkeys(("[]", "fetch", "key?", "include?"), self.get)

    def get(self, given: Arguments) -> Value:
        key = given.at(0)
        name = text_of(key) or "."
        if name == "warden":
            return Library(WARDEN, inputs=(self.controller,))
        if name.startswith("HTTP_"):
            name = name.removeprefix("HTTP_").replace("_", "-").title()
        elif "." in name or (name.isupper() and "-" not in name and name != "AUTHORIZATION"):
            # Rack's own entries. Middleware may have put the user there.
            return self.controller.doubt() if re.search("user|clearance|rodauth", name, re.I) else unknown()
        found = unread(self.exchange, "header").read(name, key=key)
        return Param(found) if isinstance(found, Input) else found


class Cookies(_Table):
    def __init__(self, controller: Controller, *, is_signed: bool = False) -> None:
        super().__init__(controller)
        self._is_signed = is_signed

    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        return {
            **dict.fromkeys(("signed", "encrypted"), lambda _: Cookies(self.controller, is_signed=True)),
            **dict.fromkeys(("[]", "fetch", "key?"), self._get),
            "permanent": lambda _: self,
        }

    def _get(self, given: Arguments) -> Value:
        name = text_of(given.at(0))
        if name and self._is_signed and _identifies(name):
            return self.exchange.credential(Scheme("apiKey", "cookie", name))
        found = unread(self.exchange, "cookie").read(name, key=given.at(0)) if name else unknown()
        return Param(found) if isinstance(found, Input) else found


class SessionStore(_Table):
    has_inputs = False

    def methods(self) -> dict[str, Callable[[Arguments], Value]]:
        return {**dict.fromkeys(("[]", "fetch", "dig", "key?", "has_key?"), self._get), "[]=": self._set}

    def _get(self, given: Arguments) -> Value:
        exchange, name = self.exchange, text_of(given.at(0))
        if name is None or not _identifies(name):
            return unknown()
        found = exchange.credential(session_scheme(exchange.session))
        return exchange.vm.read(self.controller, f"<session {name}>") or found

    def _set(self, given: Arguments) -> Value:
        self.exchange.vm.write(self.controller, f"<session {text_of(given.at(0))}>", given.at(1))
        return given.at(1)


def session_scheme(session: Session) -> Scheme:
    """The cookie is named after the application, unless its store is given a key."""

    def name() -> str:
        memory = session.memory
        for pattern in (_STORE, _APPLICATION):
            for path in memory.matching(pattern):
                if found := pattern.search(memory.text(path) or b""):
                    word = found[1].decode()
                    return (
                        word if pattern is _STORE else f"_{inflections_of(session).underscore(word)}_session"
                    )
        return "_session_id"

    return Scheme("apiKey", "cookie", session.memo("rails' session cookie", name, "_session_id"))


def _identifies(name: str) -> bool:
    return _IDENTIFIES.search(name) is not None and not _DOES_NOT.search(name)
