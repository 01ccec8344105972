"""Flask-JWT-Extended, and Flask-JWT before it."""

import re

from unwind_analysis.detail.chains import flag_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value
from unwind_analysis.guards.python.flask_users.guard import Guard
from unwind_analysis.shapes.contract import BEARER, Scheme
from unwind_analysis.typings.python.declarations import last_name, made_with

_TOKEN_LOCATION = re.compile(rb"JWT_TOKEN_LOCATION[\"'\] ]*[=:] *(\[[^\]]*\]|\([^)]*\)|.*)")
_TOKEN_SCHEMES = {
    "headers": BEARER,
    "cookies": Scheme("apiKey", "cookie", "access_token_cookie"),
    "query_string": Scheme("apiKey", "query", "jwt"),
}
_NO_TOKEN = Library("flask_jwt_extended.exceptions.NoAuthorizationError()")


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
