"""What libraries do when the project's own code hands them a request, a response or a handler."""

import re

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Library,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.cycle import Next
from unwind_analysis.exchanges.javascript.errors import http_error
from unwind_analysis.exchanges.javascript.express import Response
from unwind_analysis.exchanges.javascript.requests import Incoming
from unwind_analysis.shapes.contract import BASIC, BEARER

# These give a function that does what theirs does.
_WRAPPERS = re.compile(
    r"(express-async-(handler|wrap|wrapper|errors)|async-middleware|catch-async|express-catch-async)(\.\w+)?"
    r"|(@hono/)?hono/factory\.(createFactory\(\)\.)?createMiddleware|koa-convert"
    r"|@sentry/\w+\.(withSentry|wrap\w+)|next-axiom\.withAxiom\w*|@awaitjs/express\.wrap|co\.wrap"
)


class Connect(Model):
    name = "connect"
    title = "Middleware that is called by hand"
    covers = (
        "A library's middleware within the project's own, `pipe`, `AsyncLocalStorage`, express-async-handler"
    )
    omits = "Other wrappers from libraries, which count as guards that are not understood"

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        given, exchange = arguments.positional, self.vm.exchange
        if not given:
            return None
        if isinstance(callee, Library) and _WRAPPERS.fullmatch(callee.path):
            return given[0]
        if exchange is None:
            return None
        if isinstance(given[0], Incoming) and isinstance(callee, Library) and len(given) > 1:
            return self._delegate(exchange, callee, given[-1])
        name = receiver_of(callee)[1]
        if name == "run" and isinstance(callee, Library) and "AsyncLocalStorage" in callee.path:
            return self.vm.call(arguments.at(1), *given[2:])
        if name in ("pipe", "pipeline"):
            return next((one.stream() for one in given if isinstance(one, Response)), None)
        schemes = exchange.current.schemes
        if BEARER in schemes and (text_of(given[0]) or "").strip() == "Basic":
            schemes[:] = [BASIC if one == BEARER else one for one in schemes]
        return None

    def _delegate(self, exchange: Exchange, middleware: Library, go_on: Value) -> Value | None:
        """With a callback of its own, the project's code decides what a refusal leads to."""
        is_callback = isinstance(go_on, Builtin) or innermost_function(go_on) is not None
        step, level = exchange.current, exchange.current.level
        if not (is_callback or isinstance(go_on, Next)):
            return None
        if not self.session.ask_about("middleware", middleware, lead=exchange):
            return None
        is_guard = step.level == "required" and level != "required"
        if is_guard and is_callback and exchange.framework not in ("koa", "hono"):
            step.level, step.reads_identity = level, True
            self.vm.call(go_on, http_error(401) if exchange.is_anonymous else unknown())
        elif not (is_guard and exchange.is_anonymous):
            self.vm.call(go_on, *([unknown()] if is_callback and not exchange.is_probe else []))
        return NONE
