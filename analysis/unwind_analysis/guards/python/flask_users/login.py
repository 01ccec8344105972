"""Flask-Login and Quart-Auth, which keep the user in a cookie."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Arguments, Const, Library, Unknown, Value
from unwind_analysis.exchanges.python.flask.context import SESSION_COOKIE
from unwind_analysis.exchanges.python.flask.responses import Response
from unwind_analysis.guards.python.flask_users.guard import Guard
from unwind_analysis.shapes.contract import UNKNOWN_SCHEME, Scheme
from unwind_analysis.typings.python.declarations import last_name

_LOGIN_VIEW = re.compile(rb"login_views? ?=")
_OWN_REFUSAL = re.compile(rb"\.unauthorized_handler\b")
_REQUEST_LOADER = re.compile(rb"\.(?:request|header)_loader\b")


class FlaskLogin(Guard):
    name = "flask-login"
    title = "Flask-Login and Quart-Auth"
    covers = "`login_required`, `fresh_login_required`, `current_user`, `login_view`, `user_loader`"
    omits = "What a `request_loader` reads; the answer of an `unauthorized_handler`"
    packages = ("flask_login", "quart_auth")
    loaders = ("user_loader",)

    def schemes(self) -> list[Scheme]:
        return [SESSION_COOKIE, *([UNKNOWN_SCHEME] if self.session.memory.matching(_REQUEST_LOADER) else [])]

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        if last_name(value) not in ("login_required", "fresh_login_required"):
            return False
        is_quart = value.path.startswith("quart_auth")
        schemes = [SESSION_COOKIE._replace(name="QUART_AUTH")] if is_quart else self.schemes()
        exchange.demand(self.name, "required", schemes, refusal=self._refusal())
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if last_name(callee) in ("unauthorized", "needs_refresh") and self.vm.exchange:
            return Response(self.vm.exchange, Const(self._refusal() or 401), None, None)
        return (
            unknown()
            if last_name(callee) in ("login_user", "logout_user")
            else super().call(callee, arguments)
        )

    def _refusal(self) -> int | None:
        matching = self.session.memory.matching
        return None if matching(_OWN_REFUSAL) else 302 if matching(_LOGIN_VIEW) else 401
