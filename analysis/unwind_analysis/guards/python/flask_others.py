"""Flask-Limiter, the decorators that guard nothing, and calls of extensions that may check access."""

import re

from unwind_analysis.detail.chains import flag_of, number_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value
from unwind_analysis.shapes.contract import BEARER
from unwind_analysis.typings.python.declarations import last_name, made_with

_SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "month": 30 * 86_400,
    "year": 360 * 86_400,
}
_LIMIT = re.compile(rf"(\d+)\s*(?:/|per)\s*(\d+)?\s*({'|'.join(_SECONDS)})", re.IGNORECASE)
_HARMLESS = (
    *(
        "flask_cors",
        "quart_cors",
        "flask_caching",
        "flask_cache",
        "flask_compress",
        "flask_talisman",
        "flasgger",
    ),
    *("flask_wtf", "flask_seasurf", "flask_menu", "flask_breadcrumbs", "flask_babel", "flask_accept"),
    *("prometheus_flask_exporter", "prometheus_client", "opentelemetry", "sentry_sdk", "ddtrace", "newrelic"),
    *(
        "functools.",
        "typing.",
        "typing_extensions.",
        "abc.",
        "deprecated",
        "cachetools",
        "backoff",
        "tenacity",
    ),
    *("flask.stream_with_context", "flask.copy_current_request_context"),
)
_UNDERSTOOD = ("flask_jwt", "flask_bcrypt", "flask_sqlalchemy", "flask_security.verify_password")
_CHECK = re.compile(r"^(require\w*|test|verify\w*|check\w*|authori[sz]e|authenticate|validate_token)$")


class FlaskLimiter(Model):
    name = "flask-limiter"
    title = "Flask-Limiter"
    covers = "`limit` and `shared_limit` on views; Quart-Rate-Limiter's `rate_limit`"
    omits = "Default limits, and those of a whole blueprint"
    packages = ("flask_limiter", "quart_rate_limiter")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        name, given = last_name(value), made_with(value)
        if name in ("limit", "shared_limit"):
            stated = _LIMIT.findall(";".join(texts_of(given.get(0, "limit_value"))))
            for requests, count, unit in stated:
                exchange.limit(self.name, int(requests), int(count or 1) * _SECONDS[unit.lower()])
            if not stated:
                exchange.limit(self.name, None, None)
        elif name == "rate_limit":
            exchange.limit(self.name, number_of(given.get(0, "limit")), _seconds(given.get(1, "period")))
        return True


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


class FlaskBystanders(Model):
    name = "flask-bystanders"
    title = "Flask's other extensions"
    covers = "Decorators for CORS, CSRF, caching, documents, metrics and tracing, which guard nothing"
    omits = "Any other library's decorator gives `unknown`"
    packages = (*_HARMLESS, "flask_", "authlib")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        return value.path.startswith(_HARMLESS)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """An extension sees the request without being given it, and may refuse it."""
        if last_name(callee) == "delete_memoized":
            # It names a function, and does not call it.
            return unknown()
        is_doubtful = isinstance(callee, Library) and not callee.path.startswith((*_HARMLESS, *_UNDERSTOOD))
        if is_doubtful and self.vm.exchange and _CHECK.match(last_name(callee)):
            self.vm.exchange.current.is_opaque = True
        return None


def _seconds(period: Value | None) -> float | None:
    named = made_with(period).named if last_name(period) == "timedelta" else {}
    parts = [(number_of(one), _SECONDS.get(unit.removesuffix("s"))) for unit, one in named.items()]
    is_known = parts and all(count is not None and unit for count, unit in parts)
    return sum((count or 0) * (unit or 0) for count, unit in parts) if is_known else None
