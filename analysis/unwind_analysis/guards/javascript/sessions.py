"""Sessions. Their middleware refuses no one, so it counts only where code asks who the user is."""

import re

from unwind_analysis.detail.chains import arguments_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value, text_of
from unwind_analysis.exchanges.javascript.requests import SessionData
from unwind_analysis.shapes.contract import Scheme

# Each package's cookie, unless an option names another.
_COOKIES = {
    "express-session": "connect.sid",
    "cookie-session": "session",
    "client-sessions": "session_state",
    "koa-session": "koa.sess",
    "koa-generic-session": "koa.sid",
    "hono-sessions": "session",
    "@fastify/session": "sessionId",
    "@fastify/secure-session": "session",
}
_NAME_OPTIONS = ("name", "key", "cookieName", "sessionCookieName")


class Sessions(Model):
    name = "javascript-sessions"
    title = "express-session, cookie-session, koa-session, @fastify/session and iron-session"
    covers = "The session's cookie as the scheme of a guard that reads the session or its user"
    omits = "Entries that a handler reads under names which do not suggest a user"
    packages = (*_COOKIES, "iron-session")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        package = re.split(r"[.(]", value.path)[0]
        if package in _COOKIES:
            exchange.offer(self._scheme((arguments_of(value) or Arguments()).at(0), _COOKIES[package]))
        return package in _COOKIES

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange = self.vm.exchange
        if exchange and isinstance(callee, Library) and callee.path.endswith(".getIronSession"):
            exchange.offer(self._scheme(arguments.at(max(len(arguments.positional) - 1, 1)), "session"))
            return SessionData(exchange)
        return None

    def _scheme(self, options: Value, default: str) -> Scheme:
        names = (text_of(option_of(self.vm, options, key)) for key in _NAME_OPTIONS)
        return Scheme("apiKey", "cookie", next(filter(None, names), default))
