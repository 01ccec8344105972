"""What holds for every request, before any route."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unwind_model.hosts import is_loopback
from unwind_server.hub.api.failures import failure
from unwind_server.hub.errors import HubError

# A route that takes more sets this key of the request's scope, before it reads.
BODY_LIMIT = "unwind.body_limit"

_USUAL_BODY_BYTES = 64 * 1024
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+?)\.?)(?::\d+)?")
_USUAL_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
}


def host_in(header: str) -> str | None:
    found = _HOST.fullmatch(header.lower())
    return (found[1] or found[2]) if found else None


class Gate:
    """Check the host, limit the body, and add the headers that a response does not set itself.

    `hosts` are the names besides loopback's that the server answers to, or None for any.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        self._app = app
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _USUAL_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif self._answers_to(host_in(Headers(scope=scope).get("host", ""))):
            await self._app(scope, _limited(scope, receive), send_with_headers)
        else:
            # A page elsewhere can point its own name at this address, but cannot change the name it sends.
            error = HubError("wrong-host", "the server does not answer to this name: see --allow-host")
            await failure(error.status, error.error)(scope, receive, send_with_headers)

    def _answers_to(self, host: str | None) -> bool:
        return self._hosts is None or (host is not None and (is_loopback(host) or host in self._hosts))


def _limited(scope: Scope, receive: Receive) -> Receive:
    """Nothing is refused until a route reads, so a caller without a token hears of that first."""
    declared = int(Headers(scope=scope).get("content-length", 0))
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        limit = scope.get(BODY_LIMIT, _USUAL_BODY_BYTES)
        if declared <= limit:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        # FastAPI would turn any other exception into a 400.
        raise HTTPException(413, f"the body is larger than {limit:,} bytes")

    return receive_within_limit
