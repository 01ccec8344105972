"""Flask-HTTPAuth, and the libraries that are built on it."""

from unwind_analysis.detail.chains import chain_of, flag_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value, text_of
from unwind_analysis.guards.python.flask_users.guard import Guard
from unwind_analysis.shapes.contract import BASIC, BEARER, UNKNOWN_SCHEME, Scheme
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_model.spec import AuthLevel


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
