"""The libraries with which a project's own guards find the user, or count its requests."""

import re

from unwind_analysis.detail.chains import chain_of, number_of, receiver_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Library,
    Obj,
    Seq,
    Symbol,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.guards.rates import per_second
from unwind_analysis.shapes.contract import BEARER, Scheme

_USER = re.compile(r"user|auth(?!_?(state|code))|log(ged|in)|uid|account|^id$", re.IGNORECASE)
_FROM_CONTEXT = re.compile(r"github\.com/(go-chi/jwtauth\.FromContext|appleboy/gin-jwt\.ExtractClaims)")
_FROM_REQUEST = re.compile(r"github\.com/[\w-]+/jwt(-go)?/request\.ParseFromRequest\w*")
_SESSION_MANAGER = re.compile(r"github\.com/[\w-]+/scs\..*\)\.(Get\w*|Exists|Token)")
_RATE = "golang.org/x/time/rate."


class Identities(Model):
    name = "go-sessions"
    title = "Go's sessions and tokens"
    covers = "A user read from gorilla/sessions, gin-contrib/sessions, scs or a JWT library; `x/time/rate`"
    omits = "A session's entry whose key does not look like a user's"
    packages = ("github.com/", _RATE)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, name = self.vm.exchange, receiver_of(callee)[1]
        if exchange is None or not isinstance(callee, Library):
            return None
        path = callee.path
        if path.startswith(_RATE):
            return self._count(exchange, callee) if name == "Allow" else None
        if _FROM_CONTEXT.fullmatch(path):
            return exchange.identity()
        if _FROM_REQUEST.fullmatch(path):
            return exchange.credential(BEARER)
        if _SESSION_MANAGER.fullmatch(path) and (name == "Token" or _is_user(arguments, 1)):
            return exchange.credential(Scheme("apiKey", "cookie", "session"))
        if name != "Get":
            return None
        if path.startswith("github.com/gin-contrib/sessions."):
            return exchange.identity() if _is_user(arguments, 0) else None
        is_store = path.startswith(
            ("github.com/gorilla/sessions.", "github.com/labstack/echo-contrib/session.")
        )
        if is_store and any(isinstance(one, Part) for one in arguments.positional):
            cookie = next(filter(None, map(text_of, arguments.positional)), "session")
            return Seq([Obj(slots={"Values": _Entries(exchange, cookie)}), NONE])
        return None

    def _count(self, exchange: Exchange, allow: Library) -> Value:
        made = chain_of(allow).call("NewLimiter") or Arguments()
        exchange.limit("rate", *per_second(number_of(made.at(0))))
        return unknown()


class _Entries(Symbol):
    def __init__(self, exchange: Exchange, cookie: str) -> None:
        super().__init__("it is kept in a session")
        self._exchange = exchange
        self._scheme = Scheme("apiKey", "cookie", cookie)

    def item(self, vm: Machine, key: Value) -> Value:
        return self._exchange.credential(self._scheme) if _USER.search(text_of(key) or "") else unknown()


def _is_user(given: Arguments, position: int) -> bool:
    return _USER.search(text_of(given.at(position)) or "") is not None
