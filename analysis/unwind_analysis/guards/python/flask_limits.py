"""Rate limits in Flask and Quart."""

from unwind_analysis.detail.chains import number_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Library, Value
from unwind_analysis.guards.rates import SECONDS, rates_in
from unwind_analysis.typings.python.declarations import last_name, made_with


class FlaskLimiter(Model):
    name = "flask-limiter"
    title = "Flask-Limiter"
    covers = "`limit` and `shared_limit` on views; Quart-Rate-Limiter's `rate_limit`"
    omits = "Default limits, and those of a whole blueprint"
    packages = ("flask_limiter", "quart_rate_limiter")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        name, given = last_name(value), made_with(value)
        if name in ("limit", "shared_limit"):
            for rate in rates_in(";".join(texts_of(given.get(0, "limit_value")))):
                exchange.limit(self.name, *rate)
        elif name == "rate_limit":
            exchange.limit(self.name, number_of(given.get(0, "limit")), _seconds(given.get(1, "period")))
        return True


def _seconds(period: Value | None) -> float | None:
    named = made_with(period).named if last_name(period) == "timedelta" else {}
    parts = [(number_of(one), SECONDS.get(unit.removesuffix("s"))) for unit, one in named.items()]
    is_known = parts and all(count is not None and unit for count, unit in parts)
    return sum((count or 0) * (unit or 0) for count, unit in parts) if is_known else None
