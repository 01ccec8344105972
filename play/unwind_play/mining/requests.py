"""Restate a request as a step's `http`."""

import base64
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from unwind_play.mining import library
from unwind_play.mining.answers import Answer
from unwind_play.mining.machine import Machine
from unwind_play.mining.record import Request
from unwind_play.mining.values import HOLE, MISSING, UNDEFINED, Encoded, Named, Setting, Value
from unwind_play.mining.wording import UnknownError, Wording
from unwind_play.scenarios.variables import as_text

_ORIGIN = re.compile(r"https?://([^/?]*)")
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\]|0\.0\.0\.0|test(server)?|\x00\d+\x00)(:.*)?")
_JSON = "application/json"


def http_of(vm: Machine, request: Request, wording: Wording) -> dict[str, Any]:
    """It raises UnknownError."""
    if not re.fullmatch(r"[A-Z]+", request.method):
        raise UnknownError("its method")
    path, _, written = _url(vm, request).partition("#")[0].partition("?")
    headers = {key: one for key, one in request.headers.items() if one is not UNDEFINED and one is not None}
    if "" in headers:
        raise UnknownError("its headers")
    credentials = _credentials(vm, request, headers, wording)
    if cookie_source(vm, request):
        headers.pop("cookie", None)
    elif request.cookies:
        headers["cookie"] = "; ".join(
            f"{vm.text(key)}={vm.text(one)}" for key, one in request.cookies.items()
        )
    body = _body(vm, request, headers, wording)
    query = {key: one for part in (written, *request.query) for key, one in _fields(vm, part).items()}
    segments = (wording.sent(one) if not wording.is_hidden(one) else one for one in path.split("/"))
    parts = {"query": wording.sent(query), "headers": wording.sent(headers), "follow": request.follows}
    given = {key: one for key, one in parts.items() if one}
    return {"method": request.method, "path": "/".join(segments), **given, **credentials, **body}


def cookie_source(vm: Machine, request: Request) -> Request | None:
    """Return the earlier request whose cookies it sends, which a scenario does by itself."""
    sent = vm.symbols_in([request.cookies, request.headers.get("cookie")])
    return next((one.request for one in sent if isinstance(one, Answer) and one.part == "cookie"), None)


def _url(vm: Machine, request: Request) -> str:
    if isinstance(request.url, Answer) and request.url.part in ("header", "json"):
        return vm.text(request.url)
    url, base = vm.text(request.url), vm.text(request.base)
    url = url if _ORIGIN.match(url) or not base else f"{base.rstrip('/')}/{url.lstrip('/')}"
    if origin := _ORIGIN.match(url):
        if not _OWN_HOST.fullmatch(origin[1]):
            raise UnknownError("its host")
        url = url[origin.end() :]
    elif start := HOLE.match(url):
        if not isinstance(vm.symbol(start[0]), Setting):
            raise UnknownError("its URL")
        url = url[start.end() :]
    return f"/{url.lstrip('/')}"


def _credentials(vm: Machine, request: Request, headers: Named, wording: Wording) -> dict[str, Any]:
    basic, header = request.basic, headers.get("authorization")
    scheme, _, proof = header.partition(" ") if isinstance(header, str) else ("", "", "")
    if scheme == "Bearer" and proof:
        del headers["authorization"]
        return {"bearer": wording.sent(proof, "token")}
    if scheme == "Basic" and ":" in (pair := _decoded(vm, proof)):
        del headers["authorization"]
        basic = pair.split(":", 1)
    elif proof and scheme.isalpha():
        del headers["authorization"]
        worded = {"authorization": f"{scheme} {wording.sent(proof, 'token')}"}
        return {"headers": wording.sent(headers) | worded}
    if basic is None:
        return {}
    if not (isinstance(basic, list) and len(basic) == 2):
        raise UnknownError("its credentials")
    return {"basic": wording.sent({"user": basic[0], "password": basic[1]})}


def _decoded(vm: Machine, text: str) -> str:
    if isinstance(symbol := vm.symbol(text), Encoded) and symbol.form == "base64":
        return vm.text(symbol.value)
    with suppress(ValueError):
        return base64.b64decode(text, validate=True).decode().replace("\0", "")
    return ""


def _body(vm: Machine, request: Request, headers: Named, wording: Wording) -> dict[str, Any]:
    body, kind = request.body, str(headers.get("content-type", ""))
    if body is MISSING:
        return {}
    is_form = "urlencoded" in kind or (not kind and request.encoding == "form" and isinstance(body, dict))
    if is_form or "form-data" in kind or (isinstance(body, Encoded) and body.form == "form"):
        if "form-data" in kind and not isinstance(body, dict):
            raise UnknownError("its form")
        headers.pop("content-type", None)
        return {"form": wording.sent(_fields(vm, body))}
    if request.encoding != "json" or isinstance(body, Encoded):
        data = library.parsed(vm, body)
        if not isinstance(data, dict | list):
            if not isinstance(body, str) or re.search(r"(?i)pass|secret|token", body):
                raise UnknownError("its body")
            return {"text": wording.sent(body)}
        if "json" not in kind:
            return {"text": as_text(wording.sent(data))}
        body = data
    if kind == _JSON:
        del headers["content-type"]
    return {"json": wording.sent(body, "" if isinstance(body, dict | list) else "body")}


def _fields(vm: Machine, written: Value) -> Named:
    written = vm.symbol(written)
    written = written.value if isinstance(written, Encoded) and written.form == "form" else written
    if isinstance(written, dict):
        return written
    if not isinstance(written, str):
        raise UnknownError("its query or form")
    found: dict[str, list[str]] = {}
    for key, one in parse_qsl(written, keep_blank_values=True):
        found.setdefault(key, []).append(one)
    return {key: own if own[1:] else own[0] for key, own in found.items()}
