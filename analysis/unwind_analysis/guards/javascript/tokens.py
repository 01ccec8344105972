"""What a project's own guards check tokens with."""

import re

from unwind_analysis.detail.chains import option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing, Shaped, unknown
from unwind_analysis.evaluate.values import (
    Arguments,
    Library,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.errors import http_error, new_error
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BASIC, BEARER, Scheme

# Each function that checks a token, with the class of its error.
_VERIFIERS = {
    "jsonwebtoken.verify": "jsonwebtoken.JsonWebTokenError",
    "jose.jwtVerify": "jose.errors.JWSInvalid",
    "jose.jwtDecrypt": "jose.errors.JWEInvalid",
    "jwt-simple.decode": "Error",
    "hono/jwt.verify": "hono/utils/jwt/types.JwtTokenInvalid",
    "fastify().jwt.verify": "fast-jwt.TokenError",
}
_SIGNS = re.compile(
    r"(jsonwebtoken|hono/jwt|fastify\(\)\.jwt)\.sign|jwt-simple\.encode|jose\.SignJWT.*\.sign"
)


class Tokens(Model):
    name = "javascript-tokens"
    title = "jsonwebtoken, jose, @fastify/jwt and basic-auth"
    covers = "Checks of a token in the project's own guards, by promise or by callback; `request.jwtVerify()`"
    omits = "Audiences, issuers and other claims"
    packages = (
        "jsonwebtoken.",
        "jose.",
        "jwt-simple.",
        "hono/jwt.",
        "fastify().jwt.",
        "@fastify/jwt.",
        "basic-auth",
    )

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, path = self.vm.exchange, callee.path if isinstance(callee, Library) else ""
        callback = next(filter(innermost_function, arguments.positional[-1:]), None)
        if exchange is None:
            return None
        if path in _VERIFIERS:
            is_absent = _is_absent(exchange, arguments.at(0))
            return self._verify(new_error(_VERIFIERS[path]), callback, is_absent=is_absent)
        if path == "@fastify/jwt.jwtVerify":
            exchange.credential(BEARER)
            for options in exchange.router_options("@fastify/jwt"):
                if name := text_of(option_of(self.vm, option_of(self.vm, options, "cookie"), "cookieName")):
                    exchange.credential(Scheme("apiKey", "cookie", name))
            return self._verify(http_error(401), callback, is_absent=exchange.is_anonymous)
        if path in ("basic-auth", "basic-auth.parse"):
            exchange.current.schemes[:] = [one for one in exchange.current.schemes if one != BEARER]
            return exchange.credential(BASIC)
        return Shaped(schemas.STRING) if _SIGNS.fullmatch(path) and not callback else None

    def _verify(self, error: Value, callback: Value | None, *, is_absent: bool) -> Value:
        vm = self.vm
        if callback:
            return vm.call(callback, *((error, Missing(None)) if is_absent else (unknown(), unknown())))
        if is_absent:
            raise vm.leave_with(error)
        vm.note_thrown(error)
        return unknown()


def _is_absent(exchange: Exchange, token: Value) -> bool:
    """What a guard has cut out of a header that is not there is no token, whatever became of it."""
    has_none = exchange.is_anonymous and bool(exchange.current.schemes) and not isinstance(token, Input)
    return has_none or isinstance(token, Missing)
