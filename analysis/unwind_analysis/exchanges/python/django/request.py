"""The request, of Django or of REST framework, and its user."""

import re

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Missing, Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import TRUE, Arguments, Builtin, Const, Obj, Value, text_of
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.rows import Row
from unwind_analysis.routing.records import ANY
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, MULTIPART, Scheme
from unwind_analysis.shapes.merging import Claim

_TEXT_METHODS = ("build_absolute_uri", "get_full_path", "get_host")
_NAMES_USER = re.compile(r"user|login|logged|^_?auth|^uid$|account|admin", re.IGNORECASE)


class Request(Part):
    """Without a path or a method, it stands for a request with any."""

    def __init__(self, exchange: Exchange, *, has_path: bool = True, has_method: bool = True) -> None:
        super().__init__(exchange)
        self._has_path = has_path
        self._has_method = has_method

    @property
    def method(self) -> str | None:
        method = self.exchange.linked.method
        return method if self._has_method and method != ANY else None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        match name:
            case "GET" | "query_params":
                return _Dictionary(exchange, exchange.input("query").claim)
            case "POST" | "FILES" if self.method in ("GET", "HEAD"):
                return Obj(is_map=True)
            case "POST":
                return _Dictionary(exchange, exchange.input("body", FORM).claim)
            case "FILES":
                return _Files(exchange, exchange.input("body", MULTIPART).claim)
            case "body" | "data":
                return _Dictionary(exchange, exchange.input("body").claim)
            case "headers":
                return _Dictionary(exchange, exchange.input("header").claim)
            case "META" | "environ":
                return _Environment(exchange, exchange.input("header").claim)
            case "COOKIES":
                return _Dictionary(exchange, exchange.input("cookie").claim)
            case "method":
                return Const(self.method) if self.method else Shaped(schemas.STRING)
            case "path" | "path_info":
                return Const(exchange.linked.template) if self._has_path else Shaped(schemas.STRING)
            case "user":
                return user_of(exchange)
            case "auser":
                return Builtin(lambda *_: user_of(exchange))
            case "auth" | "successful_authenticator":
                return exchange.identity()
            case "session":
                return _Session(exchange)
            case "_request":
                return self
        return Builtin(lambda *_: Shaped(schemas.STRING)) if name in _TEXT_METHODS else None


def user_of(exchange: Exchange) -> Value:
    if isinstance(exchange.identity(), Missing):
        return Anonymous(exchange)
    return User(exchange)


def session_scheme(exchange: Exchange) -> Scheme:
    name = exchange.session.model(DjangoModels).project.get("SESSION_COOKIE_NAME")
    return Scheme("apiKey", "cookie", text_of(name))


class User(Shaped):
    """It may be anonymous. Its model is looked up only if more than that is asked."""

    def __init__(self, exchange: Exchange) -> None:
        super().__init__({})
        self._exchange = exchange

    def member(self, vm: Machine, name: str) -> Value | None:
        if name in ("is_authenticated", "is_anonymous", "is_staff", "is_superuser", "is_active"):
            return Shaped(schemas.BOOLEAN)
        if name in ("has_perm", "has_perms"):
            return Builtin(self._has_permission)
        orm = self._exchange.session.model(DjangoModels)
        return Row(orm.tables, self._exchange.session.once("django user", orm.user_model)).member(vm, name)

    def _has_permission(self, vm: Machine, given: Arguments) -> Value:
        self._exchange.note_demand("permission", texts_of(given.get(0)))
        return Shaped(schemas.BOOLEAN)


class Anonymous(Part):
    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return TRUE if name == "is_anonymous" else Missing(None)


class _Session(Part):
    """An entry that names the user is a credential."""

    has_inputs = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda _, given: self.item(vm, given.at(0))) if name == "get" else None

    def item(self, vm: Machine, key: Value) -> Value:
        is_credential = _NAMES_USER.search(text_of(key) or "")
        return self.exchange.credential(session_scheme(self.exchange)) if is_credential else unknown()


class _Dictionary(Input):
    """A whole part of the request. Its members are methods, and never fields."""

    def __init__(self, exchange: Exchange, claim: Claim) -> None:
        super().__init__(exchange, claim, is_strict=True)

    def member(self, vm: Machine, name: str) -> Value | None:
        return Builtin(lambda _, given: self.method(vm, name, given))

    def method(self, vm: Machine, name: str, given: Arguments) -> Value:
        return self if name == "decode" else super().method(vm, name, given)


class _Files(_Dictionary):
    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        found = super().read(name, is_required=is_required, key=key)
        if not isinstance(found, Input):
            return found
        found.converted(schemas.BINARY)
        # Its members are those of an upload, and no fields of the body.
        return unknown()

    def method(self, vm: Machine, name: str, given: Arguments) -> Value:
        if name != "getlist" or (field := text_of(given.get(0))) is None:
            return super().method(vm, name, given)
        if isinstance(found := super().read(field, key=given.at(0)), Input):
            found.converted(schemas.array_of(schemas.BINARY))
        return found if isinstance(found, Missing) else unknown()


class _Environment(_Dictionary):
    """`HTTP_X_TRACE` is the header `X-Trace`. The other keys are the server's."""

    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        if not name.startswith("HTTP_"):
            return unknown()
        return super().read(name[5:].replace("_", "-").title(), is_required=is_required, key=key)
