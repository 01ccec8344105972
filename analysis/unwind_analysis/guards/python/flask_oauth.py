"""Authlib's guard for a resource server in Flask."""

from unwind_analysis.detail.chains import flag_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value
from unwind_analysis.shapes.contract import BEARER
from unwind_analysis.typings.python.declarations import last_name, made_with


class AuthlibProtector(Model):
    name = "authlib"
    title = "Authlib"
    covers = "`ResourceProtector` as a decorator or through `acquire_token`, with its scopes"
    omits = "Other token types than bearer"
    packages = ("authlib.integrations.flask_oauth2",)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        if not value.path.endswith("ResourceProtector()()"):
            return False
        given = made_with(value)
        scopes = [scope for text in texts_of(given.get(0, "scopes")) for scope in text.split()]
        is_optional = flag_of(given.named.get("optional"))
        exchange.demand(self.name, "optional" if is_optional else "required", [BEARER], scopes=scopes)
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        name, exchange = last_name(callee), self.vm.exchange
        if name == "raise_error_response":
            raise self.vm.leave_with(Reply(401))
        if name != "acquire_token" or exchange is None:
            return None
        exchange.current.hinted_scopes += texts_of(arguments.get(0, "scopes"))
        token = exchange.credential(BEARER)
        if exchange.is_anonymous:
            raise self.vm.leave_with(Library("authlib.oauth2.rfc6749.MissingAuthorizationError()"))
        return token
