"""fastapi-users: `current_user(…)` takes any of the transports that its backends have."""

from unwind_analysis.detail.chains import arguments_of, chain_of, flag_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import NONE, Arguments, Library, Value, native_of, text_of
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.contract import UNKNOWN_SCHEME, Scheme


class FastApiUsers(Model):
    name = "fastapi-users"
    title = "fastapi-users"
    covers = "`current_user` with `optional`, `verified` and `superuser`; its transports and schemas"
    omits = "The routers that it generates"
    packages = ("fastapi_users.",)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        chain = chain_of(value)
        given = chain.call("current_user", "current_user_token")
        if given is None:
            return False
        made = chain.call("FastAPIUsers") or arguments_of(native_of(chain.root)) or Arguments()
        schemes = [_scheme_of(backend) for _, backend in flattened(made.at(1, "auth_backends"))]
        is_optional = flag_of(given.get(0, "optional"))
        roles = [name for name in ("superuser", "verified") if flag_of(given.named.get(name))]
        exchange.demand(self.name, "optional" if is_optional else "required", schemes, roles=roles)
        if roles and not is_optional:
            exchange.respond(Reply(403))
        return True


def _scheme_of(backend: Value) -> Scheme:
    transport = native_of((arguments_of(native_of(backend)) or Arguments()).get(1, "transport") or NONE)
    given, path = (
        arguments_of(transport) or Arguments(),
        transport.path if isinstance(transport, Library) else "",
    )
    if path.endswith(".BearerTransport()"):
        return Scheme("oauth2", url=text_of(given.get(0, "tokenUrl")))
    if path.endswith(".CookieTransport()"):
        name = given.get(0, "cookie_name")
        return Scheme("apiKey", "cookie", text_of(name) if name else "fastapiusersauth")
    return UNKNOWN_SCHEME
