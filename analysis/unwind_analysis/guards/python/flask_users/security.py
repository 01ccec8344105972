"""Flask-Security, and the extensions whose decorators have the same names."""

from functools import partial

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.values import Library
from unwind_analysis.exchanges.python.flask.context import SESSION_COOKIE
from unwind_analysis.guards.python.flask_users.guard import Guard
from unwind_analysis.shapes.contract import BASIC, BEARER, UNKNOWN_SCHEME, Scheme
from unwind_analysis.typings.python.declarations import last_name, made_with

_SECURITY_SCHEMES = {
    "token": Scheme("apiKey", "header", "Authentication-Token"),
    "session": SESSION_COOKIE,
    "basic": BASIC,
}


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
