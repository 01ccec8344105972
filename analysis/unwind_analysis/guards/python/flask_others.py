"""Flask's decorators that guard nothing, and calls of extensions that may check access."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value
from unwind_analysis.typings.python.declarations import last_name

_HARMLESS = (
    *("flask_cors", "quart_cors", "flask_caching", "flask_cache", "flask_compress", "flask_talisman"),
    *(
        "flask_wtf",
        "flask_seasurf",
        "flask_menu",
        "flask_breadcrumbs",
        "flask_babel",
        "flask_accept",
        "flasgger",
    ),
    *("prometheus_flask_exporter", "prometheus_client", "opentelemetry", "sentry_sdk", "ddtrace", "newrelic"),
    *("functools.", "typing.", "typing_extensions.", "abc."),
    *("deprecated", "cachetools", "backoff", "tenacity"),
    *("flask.stream_with_context", "flask.copy_current_request_context"),
)
_UNDERSTOOD = ("flask_jwt", "flask_bcrypt", "flask_sqlalchemy", "flask_security.verify_password")
_CHECK = re.compile(r"^(require\w*|test|verify\w*|check\w*|authori[sz]e|authenticate|validate_token)$")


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
