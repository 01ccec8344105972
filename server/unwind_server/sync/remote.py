"""Talk to one server with its token. No redirect is followed, and no answer is trusted."""

import ssl
from collections.abc import Mapping
from typing import Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from unwind_model.hub import Failure
from unwind_server.sync.addresses import is_exposed, is_loopback
from unwind_server.sync.credentials import HTTP_VARIABLE, Login
from unwind_server.sync.errors import RefusedError, SyncError

# The server checks and indexes a large push before it answers.
_TIMEOUT = httpx.Timeout(300, connect=10)
_LARGEST_ANSWER = 100_000_000

_Model = TypeVar("_Model", bound=BaseModel)


class Remote:
    def __init__(self, login: Login) -> None:
        refuse_exposure(login.server, allows_http=login.allows_http)
        self.server = login.server
        self._token = login.token
        headers = {"Authorization": f"Bearer {login.token}"}
        try:
            self._client = httpx.Client(
                headers=headers, timeout=_TIMEOUT, follow_redirects=False, transport=_transport(login.server)
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise SyncError(f"the settings for proxies or certificates cannot be used: {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def ask(
        self,
        answer: type[_Model],
        route: str,
        method: str = "GET",
        body: BaseModel | None = None,
        query: Mapping[str, str | int] | None = None,
    ) -> _Model:
        try:
            return answer.model_validate_json(self.send(route, method, body, query))
        except ValidationError as error:
            raise SyncError(f"{self.server} does not answer as an Unwind server does") from error

    def send(
        self,
        route: str,
        method: str = "GET",
        body: BaseModel | None = None,
        query: Mapping[str, str | int] | None = None,
        limit: int = _LARGEST_ANSWER,
    ) -> bytes:
        """`route` lies below `/api/`, and is not yet escaped."""
        url, content = f"{self.server}/api/{quote(route)}", to_json(body) if body else None
        headers = {"Content-Type": "application/json"} if body else None
        received = bytearray()
        try:
            with self._client.stream(method, url, content=content, params=query, headers=headers) as response:
                for piece in response.iter_bytes():
                    received += piece
                    if len(received) > limit:
                        raise SyncError(f"{self.server} sent more than {limit // 1_000_000} MB for {route}")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = self._hidden(str(error)) or type(error).__name__
            raise SyncError(f"{self.server} did not answer: {cause}") from error
        if not response.is_success:
            raise self._error(response, bytes(received))
        return bytes(received)

    def _error(self, response: httpx.Response, content: bytes) -> SyncError:
        status = response.status_code
        if response.is_redirect:
            elsewhere = self._hidden(response.headers.get("location", "another address"))
            return SyncError(
                f"{self.server} redirects to {elsewhere}, and a token follows no redirect. "
                "If the server has moved, log in to its new address"
            )
        try:
            error = Failure.model_validate_json(content).error
        except ValidationError:
            cause = "a proxy may limit the size of requests" if status == 413 else "is it an Unwind server?"
            return SyncError(f"{self.server} answered {status} {response.reason_phrase}: {cause}")
        message = f"{self.server}: {self._hidden(error.message).rstrip('.')}"
        advice = f". Run `unwind login {self.server}`" if status == 401 else ""
        return RefusedError(message + advice, status, error)

    def _hidden(self, text: str) -> str:
        return text.replace(self._token, "***")


def refuse_exposure(server: str, *, allows_http: bool) -> None:
    if is_exposed(server) and not allows_http:
        raise SyncError(
            f"{server} is plain HTTP, so others on the network could read the token. Use https, or else "
            f"log in with --allow-http or set {HTTP_VARIABLE}=1"
        )


def _transport(server: str) -> httpx.HTTPTransport | None:
    """A transport of our own passes by the environment's proxies, which could read plain HTTP."""
    if server.startswith("http:"):
        # No certificates need loading.
        return httpx.HTTPTransport(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    return httpx.HTTPTransport() if is_loopback(server) else None
