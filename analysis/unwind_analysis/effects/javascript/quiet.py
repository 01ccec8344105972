"""Calls that are no step of a request: those that log, and those that only join promises."""

import re

from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Call, Effect

_QUIET = re.compile(
    r"console\.|debug\(\)|(pino|winston|bunyan|log4js|consola)\b|@nestjs/common\.Logger|nestjs-pino"
    r"|Promise\.(all|allSettled|race|any)$"
)


class Quiet(Effect):
    name = "javascript-quiet"
    title = "Logging in JavaScript"
    covers = "`console`, debug, pino, winston and Nest's `Logger`, whose calls are left out"
    omits = "A logger that the project writes itself"

    def perform(self, call: Call) -> Value | None:
        return call.proceed() if _QUIET.match(call.path) else None
