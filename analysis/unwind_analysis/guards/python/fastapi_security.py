"""The schemes of `fastapi.security`, as dependencies, as base classes, and called by the project."""

from collections.abc import Iterable

from unwind_analysis.detail.chains import arguments_of, flag_of, receiver_of, site_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Const,
    Library,
    Obj,
    Origin,
    Seq,
    Unknown,
    Value,
    native_of,
    text_of,
)
from unwind_analysis.shapes.contract import BASIC, BEARER, Scheme
from unwind_analysis.typings.python.versions import is_older

_PACKAGE = "fastapi.security."
_SCHEMES = {
    "HTTPBearer": BEARER,
    "HTTPBasic": BASIC,
    "HTTPDigest": Scheme("digest"),
    "APIKeyHeader": Scheme("apiKey", "header"),
    "APIKeyQuery": Scheme("apiKey", "query"),
    "APIKeyCookie": Scheme("apiKey", "cookie"),
    "OpenIdConnect": Scheme("openIdConnect"),
    **dict.fromkeys(("OAuth2", "OAuth2PasswordBearer", "OAuth2AuthorizationCodeBearer"), Scheme("oauth2")),
}
# Until this version, the others refused a request without credentials with a 403.
_ALWAYS_401 = ("HTTPBasic", "OAuth2PasswordBearer", "OAuth2AuthorizationCodeBearer")
_ALL_GIVE_401 = (0, 122)


def scheme_object(vm: Machine, value: Value) -> Value | None:
    """Return the value if it is one of the schemes, and no subclass has replaced its `__call__`."""
    is_own = isinstance(value, Obj) and members.find_member(vm, value, "__call__")
    return value if _kind_of(vm, value) and not is_own else None


class FastApiSecurity(Model):
    name = "fastapi-security"
    title = "FastAPI's security schemes"
    covers = (
        "HTTP, API key, OAuth 2 and OpenID Connect schemes, their subclasses, `auto_error`, `Security` scopes"
    )
    omits = "Whether the project's code checks the scopes that it declares"
    packages = (_PACKAGE,)

    def ask(self, exchange: Exchange, scheme: Value, scopes: Iterable[str]) -> Value:
        """Solve a scheme as a dependency."""
        credential = exchange.credential(self._scheme(scheme))
        exchange.current.scopes += scopes
        is_strict = self._is_strict(scheme)
        if is_strict is not False:
            exchange.demand(self.name, "required" if is_strict else "unknown", refusal=None)
            exchange.on_error(self._refusal(exchange, scheme), exchange.current.at)
        return credential

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, exchange, (receiver, name) = self.vm, self.vm.exchange, receiver_of(callee)
        if name == "get_authorization_scheme_param" and isinstance(header := arguments.get(0), Missing):
            return Seq([header, header])
        scheme = receiver if receiver and name == "__call__" else callee
        if exchange is None or not _kind_of(vm, scheme):
            return None
        credential = exchange.credential(self._scheme(scheme))
        is_strict = self._is_strict(scheme)
        if is_strict and exchange.is_anonymous:
            raise vm.leave_with(self._refusal(exchange, scheme))
        if is_strict is not False:
            vm.note_thrown(self._refusal(exchange, scheme))
        return credential

    def _argument(self, scheme: Value, position: int | None, name: str) -> Value | None:
        own = self.vm.read(scheme, name) if isinstance(scheme, Obj) else None
        return own or (arguments_of(native_of(scheme)) or Arguments()).get(position, name)

    def _scheme(self, value: Value) -> Scheme:
        kind = _kind_of(self.vm, value) or ""
        scheme = _SCHEMES[kind]
        if scheme.kind == "apiKey":
            return scheme._replace(name=text_of(self._argument(value, None, "name")))
        position = {"OAuth2PasswordBearer": 0, "OAuth2AuthorizationCodeBearer": 1}.get(kind)
        url = self._argument(value, position, "tokenUrl") or self._argument(value, None, "openIdConnectUrl")
        return scheme._replace(url=text_of(url))

    def _is_strict(self, scheme: Value) -> bool | None:
        told = self._argument(scheme, None, "auto_error")
        return True if told is None else flag_of(told)

    def _refusal(self, exchange: Exchange, scheme: Value) -> Value:
        at = site_of(scheme) or exchange.linked.route.piece.place.call
        is_old = _kind_of(self.vm, scheme) not in _ALWAYS_401
        is_old = is_old and bool(is_older(self.session, at.path, "fastapi", _ALL_GIVE_401))
        given = Arguments([Const(403 if is_old else 401)])
        return Library(
            "fastapi.HTTPException()", origin=Origin(Library("fastapi.HTTPException"), None, given)
        )


def _kind_of(vm: Machine, value: Value) -> str | None:
    line = classes.ancestry(vm, value.cls) if isinstance(value, Obj) and value.cls else []
    paths = [one.path for one in line if isinstance(one, Library)]
    paths += (
        [value.path.removesuffix("()")] if isinstance(value, Library) and value.path.endswith("()") else []
    )
    names = (path.rpartition(".")[2] for path in paths if path.startswith(_PACKAGE))
    return next((name for name in names if name in _SCHEMES), None)
