"""The test clients of Flask, Starlette, Django and DRF, and httpx and requests."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from unwind_play.mining import library
from unwind_play.mining.answers import Answer
from unwind_play.mining.effects import SIGNED_IN
from unwind_play.mining.record import VERBS, Request, entries
from unwind_play.mining.values import MISSING, Method, Model, Named, Outside, Unknown, Value, argument

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

Kind = Literal["flask", "starlette", "httpx", "requests", "django", "drf"]

_MAKERS: dict[Kind, re.Pattern[str]] = {
    "flask": re.compile(r".*\.test_client"),
    "starlette": re.compile(r"(fastapi|starlette)\..*TestClient"),
    "httpx": re.compile(r"httpx\.(Async)?Client"),
    "requests": re.compile(r"requests\.[Ss]ession"),
    "django": re.compile(r"django\.test\.(client\.)?(Async)?Client"),
    "drf": re.compile(r"rest_framework\.test\.APIClient"),
}
_POSITIONS = {"django": ("data", "content_type"), "drf": ("data", "format"), "requests": ("data", "json")}
_FOLLOWS = ("follow", "follow_redirects", "allow_redirects")
_QUERIES = ("params", "query_string", "query_params", "QUERY_STRING")
_IDLE = ("timeout", "buffered", "secure", "verify")


@dataclass(eq=False)
class Client(Model):
    kind: Kind
    base: Value = ""
    headers: Named = field(default_factory=dict)
    follows: bool = False
    auth: Value = None
    caller: str | None = None
    keeps_cookies: bool = True

    def member(self, vm: Machine, name: str) -> Value:
        if name in ("headers", "defaults", "environ_base"):
            return self.headers
        return Method(self, name) if name != "app" else Outside.called("app", is_own=True)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        if name == "headers":
            self.headers = dict(entries(value))
        elif name == "auth":
            self.auth = value
        else:
            vm.obstruct(f"sets the client's {name}")

    def invoke(self, vm: Machine, name: str, given: list[Value], named: Named) -> Value:
        named = dict(named)
        if name in VERBS:
            return self._send(vm, name, given, named)
        if name in ("request", "generic") and given:
            return self._send(vm, given[0], given[1:], named)
        if name in ("open", "request"):
            return self._send(vm, named.pop("method", "GET"), given, named)
        if name == "credentials":
            self.headers = named
        elif name in ("force_login", "force_authenticate", "login", "logout"):
            self.caller = SIGNED_IN if any(one is not None for one in (*given, *named.values())) else None
            self.headers = {} if name == "logout" and self.kind == "drf" else self.headers
        elif name not in ("close", "aclose"):
            vm.obstruct(f"uses the client's {name}")
        return Unknown(name)

    def _send(self, vm: Machine, method: Value, given: list[Value], named: Named) -> Value:
        url = given[0] if given else named.pop("url", None) or named.pop("path", "/")
        request = Request(vm.text(method).upper(), url, self.base, caller=self.caller, follows=self.follows)
        request.jar = self if self.keeps_cookies else None
        is_django, is_read = self.kind in ("django", "drf"), request.method in ("GET", "HEAD")
        positions = ("params",) if is_read and not is_django else _POSITIONS.get(self.kind, ())
        named = dict(zip(positions, given[1:], strict=False)) | named
        if is_django and is_read and "data" in named:
            named["params"] = named.pop("data")
        request.set_headers({_header(key): one for key, one in self.headers.items()})
        request.basic = named.pop("auth", self.auth)
        for key, value in library.snapshot(named).items():
            if value is not None:
                self._take(vm, request, key, value)
        kind = str(request.headers.get("content-type", ""))
        is_json = named.get("format", "json" if self.kind == "drf" and vm.sources.drf_sends_json else "")
        if is_django and isinstance(request.body, dict | list) and ("json" in kind or is_json == "json"):
            request.encoding = "json"
        elif self.kind == "django" and isinstance(request.body, dict) and (kind or request.method != "POST"):
            vm.obstruct("sends a map as Python prints it")
        return Answer(vm.send(request), parsed="data" if is_django else "")

    def _take(self, vm: Machine, request: Request, key: str, value: Value) -> None:
        if key in ("json", "data", "content"):
            request.body, request.encoding = value, "json" if key == "json" else "form"
            if key != "json" and isinstance(value, dict):
                request.body = self._spelled(value)
        elif key in _QUERIES:
            request.query.append(self._spelled(value) if isinstance(value, dict) else value)
        elif key in _FOLLOWS:
            request.follows = value is True
        elif key == "headers":
            request.set_headers(value)
        elif key == "cookies":
            request.cookies |= entries(value)
        elif key.lower() == "content_type" or key.startswith("HTTP_"):
            request.set_headers({_header(key.upper()): value})
        elif key not in (*_IDLE, "format"):
            vm.obstruct("uploads a file" if key == "files" else f"gives the client {key}")

    def _spelled(self, fields: Named) -> Named:
        """Only httpx writes a boolean as JSON does, and sends a field that is None."""
        if self.kind in ("httpx", "starlette"):
            return {key: "" if one is None else one for key, one in fields.items()}
        kept = {key: one for key, one in fields.items() if one is not None}
        return {key: str(one) if isinstance(one, bool) else one for key, one in kept.items()}


def read(vm: Machine, callee: Outside, given: list[Value], named: Named) -> Value:
    if callee.dotted in (f"httpx.{callee.name}", f"requests.{callee.name}") and callee.name in VERBS:
        is_httpx = callee.links[0].name == "httpx"
        once = Client("httpx" if is_httpx else "requests", follows=not is_httpx, keeps_cookies=False)
        return once.invoke(vm, callee.name, given, named)
    kind = next((kind for kind, maker in _MAKERS.items() if maker.fullmatch(callee.dotted)), None)
    if kind is None:
        return MISSING
    headers = entries(named.get("headers")) | {key: one for key, one in named.items() if key[:5] == "HTTP_"}
    base = argument(given, named, 1, "base_url", "") if kind in ("starlette", "httpx") else ""
    if isinstance(base, str) and (kind == "starlette" or "app" in named or "transport" in named):
        # The client calls the application itself, whatever the host is called.
        base = re.sub(r"^https?://[^/]*", "", base)
    follows = named.get("follow_redirects", kind in ("starlette", "requests")) is True
    return Client(kind, base, headers, follows, named.get("auth"))


def _header(name: Value) -> Value:
    is_wsgi = isinstance(name, str) and (name.startswith("HTTP_") or name == "CONTENT_TYPE")
    return name.removeprefix("HTTP_").replace("_", "-") if is_wsgi else name
