"""Flask's extensions that identify a user, and the decorators with which they demand one."""

import re
from functools import partial

from unwind_analysis.detail.chains import chain_of, flag_of, receiver_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing, Reply, Typed, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Library,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.python.flask.context import SESSION_COOKIE, Global
from unwind_analysis.exchanges.python.flask.responses import Response
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.contract import BASIC, BEARER, UNKNOWN_SCHEME, Scheme
from unwind_analysis.typings.python.declarations import classes_in, functions_under, last_name, made_with
from unwind_model.spec import AuthLevel

_LOGIN_VIEW = re.compile(rb"login_views? ?=")
_USER_MIXIN = re.compile(rb"UserMixin\b")
_OWN_REFUSAL = re.compile(rb"\.unauthorized_handler\b")
_REQUEST_LOADER = re.compile(rb"\.(?:request|header)_loader\b")
_TOKEN_LOCATION = re.compile(rb"JWT_TOKEN_LOCATION[\"'\] ]*[=:] *(\[[^\]]*\]|\([^)]*\)|.*)")
_TOKEN_SCHEMES = {
    "headers": BEARER,
    "cookies": Scheme("apiKey", "cookie", "access_token_cookie"),
    "query_string": Scheme("apiKey", "query", "jwt"),
}
_SECURITY_SCHEMES = {
    "token": Scheme("apiKey", "header", "Authentication-Token"),
    "session": SESSION_COOKIE,
    "basic": BASIC,
}
_NO_TOKEN = Library("flask_jwt_extended.exceptions.NoAuthorizationError()")


class CurrentUser(Global):
    """The proxy that is there for anonymous requests too."""

    has_inputs = False

    def __init__(self, guard: "Guard") -> None:
        super().__init__(guard.vm)
        self.guard = guard

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        user = self.guard.user()
        if name == "_get_current_object":
            return Builtin(lambda *_: user)
        if name in ("is_authenticated", "is_anonymous"):
            return Const(name == "is_anonymous") if isinstance(user, Missing) else unknown()
        return vm.member(user, name)


class Guard(Model):
    """`loaders` are the decorators of the project's functions that look a user up."""

    loaders: tuple[str, ...] = ()

    def schemes(self) -> list[Scheme]:
        return []

    def user(self) -> Value:
        if (exchange := self.vm.exchange) is None:
            return unknown()
        for scheme in self.schemes():
            exchange.offer(scheme)
        return exchange.identity(self.session.once((self.name, "user"), self._loaded))

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        is_of_module = isinstance(owner, Library) and "(" not in owner.path
        return CurrentUser(self) if is_of_module and name in ("current_user", "current_identity") else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """A wrapper may apply a decorator as it runs: `login_required(view)(…)`."""
        exchange, view = self.vm.exchange, arguments.at(0)
        if exchange and isinstance(callee, Library) and innermost_function(view):
            return view if self.middleware(exchange, callee) else None
        return None

    def _loaded(self) -> Value:
        functions = (one for name in self.loaders for one in functions_under(self.session, name))
        results = (self.vm.call(one, unknown(), unknown()) for one in functions)
        typed = (one for found in results for _, one in alternatives(found) if isinstance(one, Typed))
        return next(typed, None) or self._by_mixin() or unknown()

    def _by_mixin(self) -> Value | None:
        """A flow has to know whose table is written. The class of users usually has the extension's mixin."""
        paths = self.session.memory.matching(_USER_MIXIN) if "effects" in self.vm.roles else ()
        declared = (cls for path in paths for cls in classes_in(self.vm, path))
        found = [cls for cls in declared if "UserMixin" in map(last_name, classes.bases(self.vm, cls))]
        return self.session.typed(found[0]) if len(found) == 1 else None


class FlaskLogin(Guard):
    name = "flask-login"
    title = "Flask-Login and Quart-Auth"
    covers = "`login_required`, `fresh_login_required`, `current_user`, `login_view`, `user_loader`"
    omits = "What a `request_loader` reads; the answer of an `unauthorized_handler`"
    packages = ("flask_login", "quart_auth")
    loaders = ("user_loader",)

    def schemes(self) -> list[Scheme]:
        return [SESSION_COOKIE, *([UNKNOWN_SCHEME] if self.session.memory.matching(_REQUEST_LOADER) else [])]

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        if last_name(value) not in ("login_required", "fresh_login_required"):
            return False
        is_quart = value.path.startswith("quart_auth")
        schemes = [SESSION_COOKIE._replace(name="QUART_AUTH")] if is_quart else self.schemes()
        exchange.demand(self.name, "required", schemes, refusal=self._refusal())
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if last_name(callee) in ("unauthorized", "needs_refresh") and self.vm.exchange:
            return Response(self.vm.exchange, Const(self._refusal() or 401), None, None)
        return (
            unknown()
            if last_name(callee) in ("login_user", "logout_user")
            else super().call(callee, arguments)
        )

    def _refusal(self) -> int | None:
        matching = self.session.memory.matching
        return None if matching(_OWN_REFUSAL) else 302 if matching(_LOGIN_VIEW) else 401


class FlaskJwt(Guard):
    name = "flask-jwt-extended"
    title = "Flask-JWT-Extended"
    covers = (
        "`jwt_required` in versions 3 and 4, `verify_jwt_in_request`, identities, token locations, Flask-JWT"
    )
    omits = "Renamed headers and cookies; the answers of its error callbacks"
    packages = ("flask_jwt",)
    loaders = ("user_lookup_loader", "user_loader_callback_loader")

    def schemes(self) -> list[Scheme]:
        memory = self.session.memory
        stated = (
            _TOKEN_LOCATION.search(memory.text(path) or b"") for path in memory.matching(_TOKEN_LOCATION)
        )
        text = next((one[1].decode(errors="replace") for one in stated if one), "")
        return [scheme for word, scheme in _TOKEN_SCHEMES.items() if word in text] or [BEARER]

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        name, given = last_name(value), made_with(value)
        if name not in ("jwt_required", "jwt_optional", "fresh_jwt_required", "jwt_refresh_token_required"):
            return False
        is_optional = name == "jwt_optional" or flag_of(given.get(0, "optional"))
        exchange.demand(self.name, "optional" if is_optional else "required", self._schemes_for(given))
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        name, exchange = last_name(callee), self.vm.exchange
        if exchange is None:
            return None
        if name.startswith("verify_") and "_in_request" in name:
            tokens = [exchange.credential(scheme) for scheme in self._schemes_for(arguments)]
            if not name.endswith("optional") and not flag_of(arguments.get(0, "optional")):
                if exchange.is_anonymous:
                    raise self.vm.leave_with(_NO_TOKEN)
                self.vm.note_thrown(_NO_TOKEN)
            return tokens[0]
        if name in ("get_jwt_identity", "get_jwt", "get_jwt_claims", "get_raw_jwt"):
            return exchange.identity()
        return self.user() if name == "get_current_user" else super().call(callee, arguments)

    def error(self, thrown: Value) -> Reply | None:
        return Reply(401) if isinstance(thrown, Library) and thrown.path == _NO_TOKEN.path else None

    def _schemes_for(self, given: Arguments) -> list[Scheme]:
        own = [_TOKEN_SCHEMES[one] for one in texts_of(given.named.get("locations")) if one in _TOKEN_SCHEMES]
        return own or self.schemes()


class FlaskHttpAuth(Guard):
    name = "flask-httpauth"
    title = "Flask-HTTPAuth"
    covers = "Basic, digest and token schemes, `MultiAuth`, roles, `optional`; APIFlask, APIFairy"
    omits = "A verifying callback that lets anonymous requests through"
    packages = ("flask_httpauth", "apiflask", "apifairy")
    loaders = ("verify_token", "verify_password")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        name, given = last_name(value), made_with(value)
        if name not in ("login_required", "auth_required", "authenticate"):
            return False
        roles = texts_of(given.named.get("role") or given.named.get("roles"))
        level: AuthLevel = "optional" if flag_of(given.named.get("optional")) else "required"
        auth = value if name == "login_required" else given.at(0, "auth")
        exchange.demand(self.name, level, _http_schemes(auth), roles=roles)
        if roles:
            exchange.respond(Reply(403))
        return True

    def member(self, value: Library | Unknown) -> Value | None:
        is_property = isinstance(value, Library) and value.path.startswith("apiflask")
        return self.user() if is_property and last_name(value) == "current_user" else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        return self.user() if last_name(callee) == "current_user" else super().call(callee, arguments)


class FlaskSecurity(Guard):
    name = "flask-security"
    title = "Flask-Security, Flask-User and flask-praetorian"
    covers = "`auth_required` and its kin, roles, permissions, `current_user`"
    omits = "The redirects that browsers get; a renamed token header"
    packages = ("flask_security", "flask_user", "flask_praetorian")

    def schemes(self) -> list[Scheme]:
        return [SESSION_COOKIE]

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        name, words = (
            last_name(value),
            [text for one in made_with(value).positional for text in texts_of(one)],
        )
        usual = [BEARER] if value.path.startswith("flask_praetorian") else self.schemes()
        demand = partial(exchange.demand, self.name, "required")
        match name:
            case "auth_required" if value.path.startswith("flask_security"):
                demand([_SECURITY_SCHEMES.get(one, UNKNOWN_SCHEME) for one in words or ("token", "session")])
            case "auth_required" | "login_required":
                demand(usual)
            case "auth_token_required" | "http_auth_required":
                demand([_SECURITY_SCHEMES["token" if "token" in name else "basic"]])
            case "roles_required" | "roles_accepted":
                demand([] if usual != [BEARER] else usual, roles=words, refusal=403)
            case "permissions_required" | "permissions_accepted":
                demand(scopes=words, refusal=403)
            case _:
                return name in ("anonymous_user_required", "unauth_csrf")
        return True


def _http_schemes(auth: Value) -> list[Scheme]:
    path = auth.path if isinstance(auth, Library) else last_name(auth)
    chain = chain_of(auth)
    made = chain.call("HTTPTokenAuth", "MultiAuth") or made_with(chain.root)
    if "MultiAuth" in path:
        return [scheme for one in made.positional for scheme in _http_schemes(one)]
    if "HTTPTokenAuth" in path:
        header, word = text_of(made.get(2, "header")), text_of(made.get(0, "scheme")) or "Bearer"
        is_bearer = header in (None, "Authorization") and word.lower() == "bearer"
        return [BEARER if is_bearer else Scheme("apiKey", "header", header or "Authorization")]
    return [
        BASIC if "HTTPBasicAuth" in path else Scheme("digest") if "HTTPDigestAuth" in path else UNKNOWN_SCHEME
    ]
