"""Libraries' middleware that asks for credentials."""

import re
from typing import NamedTuple

from unwind_analysis.detail.chains import chain_of, option_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import (
    Arguments,
    Const,
    Library,
    Obj,
    Pattern,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.express import Request
from unwind_analysis.exchanges.javascript.koa import KoaRequest
from unwind_analysis.exchanges.javascript.requests import sample_path
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.contract import BASIC, BEARER, UNKNOWN_SCHEME, Scheme
from unwind_model.spec import AuthLevel


class _Guard(NamedTuple):
    """`switch` is the option that lets a client without credentials through, with the setting that does."""

    path: str
    scheme: Scheme | None
    switch: tuple[str, bool] | None = None
    refusal: int = 401
    # What its first argument lists.
    lists: str = ""


_OPEN_ID = Scheme("apiKey", "cookie", "appSession")
_GUARDS = (
    _Guard(r"express-jwt(\.expressjwt)?\(\)", BEARER, ("credentialsRequired", False)),
    _Guard(r"express-oauth2-jwt-bearer\.auth\(\)", BEARER, ("authRequired", False)),
    _Guard(r"express-oauth2-jwt-bearer\.(requiredScopes|scopeIncludesAny)\(\)", None, None, 403, "scopes"),
    _Guard(r"express-jwt-authz\(\)|express-jwt-permissions\(\)\.check\(\)", None, None, 403, "scopes"),
    _Guard(r"(express-basic-auth|basic-auth-connect|koa-basic-auth)\(\)", BASIC),
    _Guard(r"express-openid-connect\.auth\(\)", _OPEN_ID, ("authRequired", False), 302),
    _Guard(r"express-openid-connect\.requiresAuth\(\)", _OPEN_ID, None, 302),
    _Guard(r"keycloak-connect\(\)\.protect\(\)", BEARER, None, 403, "roles"),
    _Guard(r"supertokens-node/.*\.verifySession\(\)", BEARER, ("sessionRequired", False)),
    _Guard(r"koa-jwt\(\)", BEARER, ("passthrough", True)),
    _Guard(r"(@hono/)?hono/(jwt\.jwt|bearer-auth\.bearerAuth)\(\)", BEARER),
    _Guard(r"(@hono/)?hono/jwk\.jwk\(\)", BEARER, ("allow_anon", True)),
    _Guard(r"(@hono/)?hono/basic-auth\.basicAuth\(\)", BASIC),
    _Guard(r"@hono/auth-js\.verifyAuth\(\)", Scheme("apiKey", "cookie", "authjs.session-token")),
    _Guard(r"(@fastify/|fastify-)bearer-auth\(\)(\.verifyBearerAuth)?", BEARER),
    _Guard(r"(@fastify/|fastify-)basic-auth\(\)\.basicAuth", BASIC),
)
_UNLESS = ".unless()"


class GuardMiddleware(Model):
    name = "javascript-guards"
    title = "express-jwt, koa-jwt, Hono's and Fastify's auth middleware"
    covers = (
        "Bearer and basic schemes, optional credentials, `getToken`, cookies and `unless`; scopes of "
        "express-oauth2-jwt-bearer and express-jwt-permissions; express-openid-connect, Keycloak, SuperTokens"
    )
    omits = "`some` of hono/combine, and an `unless` with a function, which give `unknown`"

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        path = value.path.removesuffix(_UNLESS)
        guard = next((one for one in _GUARDS if re.fullmatch(one.path, path)), None)
        if guard is None:
            return path == "keycloak-connect().middleware()"
        calls = [link.arguments for link in chain_of(value).links if link.arguments] or [Arguments()]
        is_exempt = self._is_exempt(exchange, calls.pop().at(0)) if path != value.path else False
        given = calls[-1].at(0) if calls else Const(None)
        level = self._level(guard, given) if is_exempt is False else "unknown"
        name = re.split(r"[.(]", path)[0]
        if level == "optional" and guard.refusal == 302:
            exchange.offer(_OPEN_ID)
        elif not is_exempt:
            words = [word for text in texts_of(given) for word in text.split()]
            scopes, roles = (words if guard.lists == kind else [] for kind in ("scopes", "roles"))
            schemes = self._schemes(exchange, guard.scheme, given) if guard.scheme else []
            exchange.demand(name, level, schemes, scopes=scopes, roles=roles, refusal=guard.refusal)
        return True

    def _level(self, guard: _Guard, options: Value) -> AuthLevel:
        setting = option_of(self.vm, options, guard.switch[0]) if guard.switch else None
        if guard.switch is None or setting is None:
            return "required"
        guess = truth(self.vm, setting).guess
        return "unknown" if guess is None else "optional" if guess == guard.switch[1] else "required"

    def _schemes(self, exchange: Exchange, usual: Scheme, options: Value) -> list[Scheme]:
        getter, cookie, header = (
            option_of(self.vm, options, key) for key in ("getToken", "cookie", "headerName")
        )
        if getter and innermost_function(getter):
            exchange.call(getter, _stand_in(exchange))
            return [] if exchange.current.schemes else [UNKNOWN_SCHEME]
        name = text_of(option_of(self.vm, cookie, "key") or cookie)
        first = Scheme("apiKey", "header", text_of(header)) if text_of(header) else usual
        return [first, Scheme("apiKey", "cookie", name)] if name else [first]

    def _is_exempt(self, exchange: Exchange, options: Value) -> bool | None:
        """Apply the options of `unless` to the route. It gives None if they may or may not match."""
        if not isinstance(options, Obj) or "custom" in options.slots:
            return None
        paths, verbs = (option_of(self.vm, options, key) for key in ("path", "method"))
        outcomes = [self._matches(exchange, one) for _, one in flattened(paths)] if paths else []
        outcomes.append(exchange.linked.method in texts_of(verbs))
        return True if True in outcomes else None if None in outcomes else False

    def _matches(self, exchange: Exchange, rule: Value) -> bool | None:
        vm, path = self.vm, sample_path(exchange.linked.template)
        if isinstance(rule, Obj):
            verbs = texts_of(option_of(vm, rule, "methods") or option_of(vm, rule, "method"))
            is_for_verb = not verbs or exchange.linked.method in verbs
            return is_for_verb and self._matches(exchange, vm.member(rule, "url"))
        if isinstance(rule, Pattern):
            return truth(vm, vm.call(vm.member(rule, "test"), Const(path))).guess
        text = text_of(rule)
        return None if text is None else (text.rstrip("/") or "/") == path


def _stand_in(exchange: Exchange) -> Value:
    """Return as much of a request, or of Koa's context, as a token can be taken from."""
    if exchange.framework != "koa":
        return Request(exchange)
    context = KoaRequest(exchange)
    context.slots |= {"request": context, "cookies": exchange.input("cookie")}
    return context
