"""Rate limits in Starlette and FastAPI."""

from unwind_analysis.detail.chains import arguments_of, chain_of, number_of, option_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import NONE, Arguments, Library, Seq
from unwind_analysis.guards.rates import rates_in
from unwind_analysis.routing.recorder import flattened

_UNITS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3_600}


class SlowApi(Model):
    name = "slowapi"
    title = "slowapi"
    covers = "`limit`, `shared_limit`, `exempt`, and the default limits of its middleware"
    omits = "The numbers of a limit that a function gives"
    packages = ("slowapi.",)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        if given := chain_of(value).call("limit", "shared_limit"):
            self._limit(exchange, texts_of(given.get(0, "limit_value")) or [""])
        elif value.path.endswith("Middleware()"):
            decorators = [one for _, one in flattened(exchange.option("decorators") or Seq([]))]
            is_own = any(
                isinstance(one, Library) and one.path.startswith(self.packages) for one in decorators
            )
            for state in exchange.router_options("state")[:1]:
                made = arguments_of(option_of(self.vm, state, "limiter") or NONE) or Arguments()
                for name in () if is_own else ("default_limits", "application_limits"):
                    self._limit(exchange, texts_of(made.named.get(name)))
        return True

    def _limit(self, exchange: Exchange, texts: list[str]) -> None:
        for text in texts:
            for rate in rates_in(text):
                exchange.limit(self.name, *rate)


class FastApiLimiter(Model):
    name = "fastapi-limiter"
    title = "fastapi-limiter"
    covers = "`RateLimiter` as a dependency"
    omits = "The period of a limit that is made with pyrate-limiter"
    packages = ("fastapi_limiter.",)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        given = arguments_of(value) or Arguments()
        if limiter := chain_of(given.at(0, "limiter")).call("Limiter"):
            rate = arguments_of(limiter.at(0)) or Arguments()
            exchange.limit(self.name, number_of(rate.get(0, "limit")), None)
            return True
        parts = [(given.get(n, name), size) for n, (name, size) in enumerate(_UNITS.items(), 1)]
        amounts = [(number_of(part), size) for part, size in parts if part]
        seconds = sum(amount * size for amount, size in amounts if amount)
        is_known = bool(amounts) and all(amount is not None for amount, _ in amounts)
        exchange.limit(self.name, number_of(given.get(0, "times")), seconds if is_known else None)
        return True
