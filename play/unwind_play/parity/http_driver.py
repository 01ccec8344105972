"""Send a script's requests to the one service that the user named."""

import asyncio
import json
import re
import ssl
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

import httpx

from unwind_model.scenarios import Http
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.places import leaves
from unwind_play.scenarios.variables import as_text, filled, whole_name

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

_OVERRIDE = re.compile(r"(?i)x-(http-)?method(-override)?|_method")
_LARGEST_BODY = 20_000_000
_DEEPEST_BODY = 100
_MOST_REDIRECTS = 10


class DriverError(Exception):
    """The service or its database gave no usable answer. The message says how."""


class NoAnswerError(DriverError):
    """The service is dead or slow."""


class RequestError(Exception):
    """The values at hand make no request that may be sent."""


@dataclass(frozen=True)
class Reply:
    """`headers` are in lower case, and a Location on the service is relative. `body` is JSON or NOTHING."""

    status: int
    headers: dict[str, str]
    cookies: dict[str, str]
    text: str
    body: Any

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


def base_url_of(text: str) -> httpx.URL:
    """It raises ValueError, with what to say of the address."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL as error:
        raise ValueError(f"is no URL: {error}") from error
    if url.userinfo:
        raise ValueError("may hold no credentials; give them to an identity in parity.yaml")
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
        raise ValueError("should be a URL such as http://127.0.0.1:3000")
    if not 0 < (1 if url.port is None else url.port) < 2**16:
        raise ValueError("has no valid port")
    return url


def is_safe(request: Http) -> bool:
    """Many frameworks let a header or a parameter stand for another method."""
    written = [name for name, _ in parse_qsl(request.path.partition("?")[2])]
    fields = request.body if isinstance(request.body, dict) else request.form or {}
    names = [*request.headers, *request.query, *written, *fields]
    return request.method in SAFE_METHODS and not any(map(_OVERRIDE.fullmatch, names))


def with_values(request: Http, values: Mapping[str, Any]) -> Http:
    """A value stays within its segment of the path, unless it is the whole path, as a Location is."""
    data = filled(request.to_data(), values)
    if whole_name(request.path) is None:
        data["path"] = filled(
            request.path, {key: quote(as_text(one), safe="") for key, one in values.items()}
        )
    try:
        return Http.model_validate(data)
    except ValueError as error:
        raise RequestError("a captured value does not fit its place, or leads off the service") from error


@dataclass
class HttpDriver:
    """Proxies and credentials from the environment are not used."""

    base: httpx.URL
    seconds: float
    _jars: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def __post_init__(self) -> None:
        # The system's certificates take long to load, and plain HTTP needs none.
        is_secure = self.base.scheme == "https"
        context = ssl.create_default_context() if is_secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # A kept connection may be closed by the service just as it is used again.
        limits = httpx.Limits(max_keepalive_connections=0)
        self._client = httpx.AsyncClient(trust_env=False, timeout=None, verify=context, limits=limits)

    @property
    def origin(self) -> str:
        return str(self.base).rstrip("/")

    def forget_cookies(self) -> None:
        self._jars.clear()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(self, request: Http, identity: str) -> Reply:
        """It raises DriverError and RequestError."""
        try:
            async with asyncio.timeout(self.seconds):
                return await self._exchange(self._built(request), request.follow, self._jars[identity])
        except TimeoutError as error:
            raise NoAnswerError(f"{self.origin} gave no answer within {self.seconds:g} s") from error
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            raise RequestError("its path or one of its headers cannot be sent") from error
        except httpx.HTTPError as error:
            raise NoAnswerError(f"{self.origin} gave no answer: {error or type(error).__name__}") from error

    def _built(self, request: Http) -> httpx.Request:
        headers = httpx.Headers({"accept": "application/json, */*;q=0.8", "user-agent": "unwind"})
        content = None
        if request.has_json or request.text is not None:
            content = json.dumps(request.body) if request.has_json else request.text
            headers["content-type"] = "application/json" if request.has_json else "text/plain"
        headers.update({name: as_text(one) for name, one in request.headers.items()})
        query = urlencode(_texts(request.query), doseq=True)
        joint = "&" if "?" in request.path else "?"
        url = httpx.URL(f"{self.origin}{request.path}{joint * bool(query)}{query}")
        if self._relative(url) is None:
            raise RequestError("its path leads out of the base URL")
        files = {key: (one.name, one.text.encode(), one.type) for key, one in (request.files or {}).items()}
        form = _texts(request.form or {})
        built = httpx.Request(request.method, url, headers=headers, content=content, data=form, files=files)
        if request.bearer is not None:
            built.headers["authorization"] = f"Bearer {request.bearer}"
        if request.basic:
            return next(httpx.BasicAuth(request.basic.user, request.basic.password).auth_flow(built))
        return built

    async def _exchange(self, request: httpx.Request, follows: bool, jar: dict[str, str]) -> Reply:
        given = request.headers.get("cookie")
        for _ in range(_MOST_REDIRECTS):
            request.headers.pop("cookie", None)
            if cookies := [*(f"{name}={one}" for name, one in jar.items()), *filter(None, [given])]:
                request.headers["cookie"] = "; ".join(cookies)
            response = await self._client.send(request, stream=True)
            try:
                data = await _read(response)
            finally:
                await response.aclose()
            _keep_cookies(response, jar)
            after = response.next_request
            location = after and self._relative(after.url)
            if not (follows and after and location):
                return self._reply(response, data, jar)
            request = after
        raise DriverError(f"{self.origin} redirected {_MOST_REDIRECTS} times")

    def _reply(self, response: httpx.Response, data: bytes, jar: dict[str, str]) -> Reply:
        headers = dict(response.headers.items())
        if "location" in headers:
            target = response.url.join(headers["location"])
            headers["location"] = self._relative(target) or str(target)
        text = data.decode(response.encoding or "utf-8", errors="replace")
        is_json = "json" in headers.get("content-type", "json").lower()
        return Reply(response.status_code, headers, dict(jar), text, _parsed(text) if is_json else NOTHING)

    def _relative(self, url: httpx.URL) -> str | None:
        """Return the path and the query of a URL on the service."""
        whole, start = url.raw_path.decode(), self.base.raw_path.decode().rstrip("/")
        is_ours = (url.scheme, url.host, url.port) == (self.base.scheme, self.base.host, self.base.port)
        is_below = f"{whole.partition('?')[0]}/".startswith(f"{start}/")
        return (whole.removeprefix(start) or "/") if is_ours and is_below else None


def _texts(fields: Mapping[str, Any]) -> dict[str, list[str]]:
    return {key: list(map(as_text, one if isinstance(one, list) else [one])) for key, one in fields.items()}


async def _read(response: httpx.Response) -> bytes:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > _LARGEST_BODY:
            raise DriverError(f"the answer has more than {_LARGEST_BODY // 10**6} MB")
    return bytes(data)


def _keep_cookies(response: httpx.Response, jar: dict[str, str]) -> None:
    """There is one host, and a sandbox on plain HTTP may still mark its cookies as Secure."""
    for line in response.headers.get_list("set-cookie"):
        name, _, value = line.partition(";")[0].partition("=")
        if value.strip('" ') and not re.search(r"(?i); *(max-age=(0|-)|expires=[^;]*1970)", line):
            jar[name.strip()] = value.strip()
        else:
            jar.pop(name.strip(), None)


def _parsed(text: str) -> Any:
    try:
        body = json.loads(text.removeprefix("\ufeff"), parse_constant=str)
        return NOTHING if any(len(place) > _DEEPEST_BODY for place, _ in leaves(body)) else body
    except (ValueError, RecursionError):
        return NOTHING
