"""What the middleware of Go's frameworks and best-known libraries asks of a client."""

import re
from typing import Literal

from unwind_analysis.detail.chains import chain_of, flag_of, number_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import Arguments, Library, Obj, Value, is_none, text_of
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.guards.rates import Rate, per_second, rounded
from unwind_analysis.shapes.contract import BASIC, BEARER, Scheme

_NANOSECONDS = 10**9

_ECHO = r"github\.com/labstack/echo/middleware\."
_BASIC = re.compile(
    rf"(github\.com/gin-gonic/gin\.|github\.com/go-chi/chi/middleware\.|{_ECHO})BasicAuth(?!ForProxy)"
    r"|github\.com/goji/httpauth\."
)
_TOKEN = re.compile(
    rf"{_ECHO}(JWT|KeyAuth)|github\.com/labstack/echo-jwt\.|github\.com/auth0/go-jwt-middleware\."
    r"|github\.com/[\w/-]*jwt\w*\..*\.MiddlewareFunc|github\.com/go-chi/oauth\.Authorize"
    r"|github\.com/clerk/clerk-sdk-go/http\.RequireHeaderAuthorization"
)
_PLACES: dict[str, Literal["header", "query", "cookie"]] = {
    "header": "header",
    "query": "query",
    "cookie": "cookie",
}
_JWTAUTH = "github.com/go-chi/jwtauth."
_LIMITER = re.compile(
    rf"{_ECHO}RateLimiter|github\.com/(go-chi/httprate\.|didip/tollbooth|ulule/limiter|throttled/throttled"
    r"|JGLTechnologies/gin-rate-limit|sethvargo/go-limiter)"
)
_HARMLESS = re.compile(
    r"net/http\.(TimeoutHandler|MaxBytesHandler|AllowQuerySemicolons|NewCrossOriginProtection|FileServer|NotFound)"
    r"|net/http/pprof\.|expvar\.|golang\.org/x/net/http2/h2c|go\.opentelemetry\.io/|go\.elastic\.co/apm"
    rf"|gopkg\.in/DataDog/|go\.opencensus\.io/|{_ECHO}(?!Proxy)|github\.com/("
    r"go-chi/(chi/middleware\.(?!Maybe|RouteHeaders|New\b)|cors|httplog|render|traceid)"
    r"|gin-gonic/gin\.(Logger|ErrorLogger|(Custom)?Recovery)"
    r"|gin-contrib/(cors|gzip|i18n|logger|requestid|secure|sessions|size|slog|static|timeout|zap)"
    r"|labstack/echo-contrib/(echoprometheus|prometheus|session|jaegertracing)"
    r"|gorilla/(handlers|csrf|context|mux\.CORS)|rs/(cors|zerolog)|justinas/nosurf|unrolled/secure"
    r"|(urfave|codegangsta)/negroni\.New(Logger|Recovery|Static)|(NYTimes|nytimes)/gziphandler"
    r"|klauspost/compress|prometheus/|getsentry/|newrelic/|DataDog/|samber/slog-|swaggo/|riandyrn/otelchi"
    r"|[\w-]+/(location\.|scs\..*LoadAndSave|go-gin-prometheus))"
)


class Middleware(Model):
    name = "go-middleware"
    title = "Go's middleware"
    covers = (
        "Basic, key and JWT middleware of Gin, Echo and chi; jwtauth, gin-jwt, Auth0's; httprate, Echo's "
        "limiter, tollbooth, ulule/limiter; the usual logging, CORS, compression and tracing"
    )
    omits = "Casbin's policies; the rates of limiters other than httprate, tollbooth and Echo's"

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        path = value.path
        if _BASIC.match(path) or _TOKEN.match(path):
            self._authenticate(exchange, value)
        elif path.startswith(f"{_JWTAUTH}Verif"):
            exchange.offer(BEARER)
            exchange.offer(Scheme("apiKey", "cookie", "jwt"))
        elif path.startswith(f"{_JWTAUTH}Authenticator"):
            exchange.demand("jwtauth", "required", exchange.notes.offered)
        elif _LIMITER.match(path):
            exchange.limit(_library(path), *self._rate(value))
        elif path.startswith("github.com/gin-contrib/sessions.Sessions("):
            exchange.offer(Scheme("apiKey", "cookie", text_of(_given(value).at(0)) or "session"))
        else:
            return _HARMLESS.match(path) is not None
        return True

    def _authenticate(self, exchange: Exchange, value: Library) -> None:
        config, vm = _config(value), self.vm
        lookup = option_of(vm, config, "TokenLookup") or option_of(vm, config, "KeyLookup")
        schemes = [BASIC] if _BASIC.match(value.path) else _schemes(lookup)
        skipped = self._is_skipped(option_of(vm, config, "Skipper"))
        is_lenient = any(
            flag_of(option_of(vm, config, one)) for one in ("ContinueOnIgnoredError", "CredentialsOptional")
        )
        # Echo's configuration has a skipper, which may be in one that is not known.
        is_hidden = config is None and "Config" in value.path
        if skipped is None or is_hidden:
            exchange.demand(_library(value.path), "unknown", schemes)
        elif not skipped:
            exchange.demand(_library(value.path), "optional" if is_lenient else "required", schemes)

    def _is_skipped(self, skipper: Value | None) -> bool | None:
        chain = self.session.model(NetHttp).chain
        is_default = isinstance(skipper, Library) and skipper.path.endswith("DefaultSkipper")
        if skipper is None or chain is None or is_default or is_none(skipper):
            return False
        outcome = truth(self.vm, self.vm.call(skipper, chain.context))
        return outcome.guess if outcome.is_sure else None

    def _rate(self, value: Library) -> Rate:
        given = _given(value)
        if "httprate" in value.path:
            window = number_of(given.at(1))
            return number_of(given.at(0)), window and rounded(window / _NANOSECONDS)
        source = option_of(self.vm, given.at(0), "Store") or given.at(0)
        if not isinstance(source, Library) or not re.search(
            r"NewRateLimiterMemoryStore|tollbooth\.NewLimiter", source.path
        ):
            return None, None
        first = _given(source).at(0)
        return per_second(number_of(option_of(self.vm, first, "Rate") or first))


def _given(value: Library) -> Arguments:
    return next((link.arguments for link in chain_of(value).links if link.arguments), Arguments())


def _config(value: Library) -> Value | None:
    return next((one for one in (_given(value).at(0), chain_of(value).root) if isinstance(one, Obj)), None)


def _library(path: str) -> str:
    return re.split(r"[/.]", path.removeprefix("github.com/"))[1]


def _schemes(lookup: Value | None) -> list[Scheme]:
    """Read `header:Authorization:Bearer ,cookie:token`."""
    if lookup is None:
        return [BEARER]
    found = []
    for source in (text_of(lookup) or "").split(","):
        match [part.strip() for part in source.split(":")]:
            case ["header", name, *_] if name.lower() == "authorization":
                found.append(BEARER)
            case ["header" | "query" | "cookie" as place, name, *_]:
                found.append(Scheme("apiKey", _PLACES[place], name))
    return found
