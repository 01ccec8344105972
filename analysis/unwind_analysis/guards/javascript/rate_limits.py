"""Rate limiters, with each library's defaults."""

import re
from typing import NamedTuple

from unwind_analysis.detail.chains import arguments_of, chain_of, entries_of, number_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Arguments, Const, Library, Obj, Unknown, Value, is_none, text_of
from unwind_analysis.guards.rates import rounded


class _Limiter(NamedTuple):
    """The options for the count and for the window, with their defaults. `unit` is in seconds."""

    counts: tuple[str, ...]
    requests: int | None
    window: str
    seconds: float | None
    unit: float = 0.001


_FASTIFY = "@fastify/rate-limit"
_LIMITERS = {
    "express-rate-limit": _Limiter(("limit", "max"), 5, "windowMs", 60),
    "hono-rate-limiter": _Limiter(("limit",), 5, "windowMs", 60),
    "express-limiter": _Limiter(("total",), None, "expire", None),
    "express-brute": _Limiter((), None, "", None),
    "koa-ratelimit": _Limiter(("max",), 2500, "duration", 3600),
    "koa2-ratelimit": _Limiter(("max",), 5, "interval", 60),
    "rate-limiter-flexible": _Limiter(("points",), 4, "duration", 1, 1),
    _FASTIFY: _Limiter(("max",), 1000, "timeWindow", 60),
}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(ms|milli|[smhdw])?", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class RateLimits(Model):
    name = "javascript-rate-limits"
    title = "Rate limiters for Express, Koa, Fastify and Hono"
    covers = (
        "express-rate-limit, koa-ratelimit, koa2-ratelimit, hono-rate-limiter, @fastify/rate-limit with a "
        "route's own limit, rate-limiter-flexible, @upstash/ratelimit"
    )
    omits = "Limits that a function computes; `skip` and allow lists"
    packages = (*_LIMITERS, "@upstash/ratelimit")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        package = re.split(r"[.(]", value.path)[0]
        if package not in _LIMITERS:
            return False
        layers = [link.arguments.at(0) for link in chain_of(value).links[::-1] if link.arguments]
        if value.path == f"{_FASTIFY}()":
            own = option_of(self.vm, option_of(self.vm, exchange.option("options"), "config"), "rateLimit")
            is_global = option_of(self.vm, layers[0], "global") if layers else None
            if _is_off(own) or (own is None and _is_off(is_global)):
                return True
            layers = [own, *layers] if own else layers
        self._limit(exchange, package, layers)
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """These are asked by the project's own code, which goes on with their answer."""
        exchange, path = self.vm.exchange, callee.path if isinstance(callee, Library) else ""
        made_with = next((link.arguments for link in chain_of(callee).links if link.arguments), Arguments())
        if exchange and path.startswith("rate-limiter-flexible") and path.endswith("().consume"):
            self._limit(exchange, "rate-limiter-flexible", [made_with.at(0)])
        elif exchange and path == "@upstash/ratelimit.Ratelimit().limit":
            rule = arguments_of(self.vm.member(made_with.at(0), "limiter")) or Arguments()
            exchange.limit("@upstash/ratelimit", number_of(rule.at(0)), self._seconds(rule.at(1), 0.001))
        return None

    def _limit(self, exchange: Exchange, package: str, layers: list[Value]) -> None:
        """The first layer of options that has a setting gives it."""
        limiter = _LIMITERS[package]
        is_known = all(is_none(one) or (isinstance(one, Obj) and not one.is_open) for one in layers)
        count, window = (
            next(filter(None, (option_of(self.vm, one, key) for one in layers for key in keys)), None)
            for keys in (limiter.counts, (limiter.window,))
        )
        exchange.limit(
            package,
            number_of(count) if count or not is_known else limiter.requests,
            self._seconds(window, limiter.unit) if window or not is_known else limiter.seconds,
        )

    def _seconds(self, window: Value | None, unit: float) -> float | None:
        """Read a number, a text such as `1 minute`, or an object such as `{ min: 15 }`."""
        if isinstance(window, Obj):
            parts = [_duration(f"{number_of(one.value)} {one.name}") for one in entries_of(self.vm, window)]
            return sum(filter(None, parts)) if parts and all(parts) else None
        number = number_of(window)
        return _duration(text_of(window) or "") if number is None else rounded(number * unit)


def _duration(text: str) -> float | None:
    found = _DURATION.match(text)
    if found is None or "month" in text:
        return None
    return rounded(float(found[1]) * _SECONDS[(found[2] or "ms").lower()])


def _is_off(value: Value | None) -> bool:
    return isinstance(value, Const) and value.value is False
