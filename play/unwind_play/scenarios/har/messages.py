"""A HAR entry in the terms of a scenario, whichever browser or proxy wrote it. Nothing is scrubbed yet."""

import base64
import email.parser
import email.policy
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from unwind_analysis.evidence.traffic.exchanges import Exchange, dictionaries, dictionary
from unwind_model.spec import Endpoint
from unwind_play.scenarios.places import leaves

_DEEPEST = 50


@dataclass(eq=False)
class Message:
    """`body` has the keys of `when.http`. Names of headers are in lower case. `answer` is the JSON one."""

    endpoint: Endpoint
    method: str
    origin: str
    path: str
    query: dict[str, Any]
    headers: dict[str, str]
    cookies: dict[str, str]
    status: int
    body: dict[str, Any] = field(default_factory=dict)
    answer: Any = None
    answer_text: str = ""
    answer_headers: dict[str, str] = field(default_factory=dict)
    set_cookies: dict[str, str] = field(default_factory=dict)
    location: str = ""
    started: float | None = None

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD", "OPTIONS")

    @property
    def is_accepted(self) -> bool:
        return self.status < 400

    @property
    def fields(self) -> Any:
        return self.body.get("json", self.body.get("form"))

    @property
    def lacks_body(self) -> bool:
        """Browsers leave out a body that is large or binary."""
        return not self.body and self.headers.get("content-length", "0") != "0"

    @property
    def segments(self) -> list[tuple[str, str | None]]:
        """Give each segment of the path with its parameter's name, or None if the code has it as it is."""
        template, named = self.endpoint.path.split("/"), []
        for position, segment in enumerate(self.path.split("/")):
            part = template[min(position, len(template) - 1)]
            is_fixed = segment in (part, "", f"{part}.json")
            named.append((segment, None if is_fixed else part.partition("{")[2].partition("}")[0]))
        return named

    @property
    def words(self) -> list[str]:
        return [one for one in self.endpoint.path.split("/") if one and "{" not in one]

    @property
    def resource(self) -> str:
        return "".join(self.words[-1:])


def message_of(exchange: Exchange, endpoint: Endpoint, prefix: str) -> Message:
    request, response = (dictionary(exchange.entry.get(key)) for key in ("request", "response"))
    url, headers = urlsplit(request["url"]), _headers(request)
    answer_headers, text = _headers(response), _text(dictionary(response.get("content")))
    set_cookies = [
        line.partition(";")[0]
        for name, value in _pairs(response.get("headers"))
        if name.lower() == "set-cookie"
        # Firefox joins them.
        for line in value.splitlines()
    ]
    location = answer_headers.get("location") or str(response.get("redirectURL") or "")
    return Message(
        endpoint=endpoint,
        method=exchange.method,
        origin=f"{url.scheme}://{exchange.origin}",
        path=path_below(url.path, prefix),
        query=_grouped(parse_qsl(url.query, keep_blank_values=True)),
        headers=headers,
        cookies=_cookies(request, headers.get("cookie", "").split(";")),
        status=exchange.status or 0,
        body=_body(dictionary(request.get("postData")), headers.get("content-type", "")),
        answer=next(iter(parsed_json(text)), None),
        answer_text=text,
        answer_headers=answer_headers,
        set_cookies=_cookies(response, set_cookies),
        location=_relative(location, request["url"], prefix),
        started=_seconds(exchange.entry.get("startedDateTime")),
    )


def parsed_json(text: str) -> list[Any]:
    """Return the value, if the text is one."""
    try:
        value = json.loads(text.removeprefix("\ufeff"), parse_constant=str)
        return [] if any(len(place) > _DEEPEST for place, _ in leaves(value)) else [value]
    except (ValueError, RecursionError):
        return []


def _pairs(listed: Any) -> list[tuple[str, str]]:
    return [(str(one.get("name")), str(one.get("value") or "")) for one in dictionaries(listed)]


def _headers(part: dict[str, Any]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in ((name.lower(), value) for name, value in _pairs(part.get("headers"))):
        # HTTP/2 sends a line for each cookie.
        found[name] = f"{found[name]}; {value}" if name == "cookie" and name in found else value
    return found


def _cookies(part: dict[str, Any], lines: list[str]) -> dict[str, str]:
    written = (one.partition("=") for one in lines if "=" in one)
    return dict(_pairs(part.get("cookies"))) | {name.strip(): value.strip() for name, _, value in written}


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    found: dict[str, list[str]] = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    return {name: values if values[1:] else values[0] for name, values in found.items()}


def _text(content: dict[str, Any]) -> str:
    text = str(content.get("text") or "")
    try:
        return (
            base64.b64decode(text).decode(errors="replace") if content.get("encoding") == "base64" else text
        )
    except ValueError:
        return ""


def _body(data: dict[str, Any], header: str) -> dict[str, Any]:
    """The text wins over `params`, which Chrome leaves encoded and Firefox garbles."""
    kind, text = header or str(data.get("mimeType") or ""), _text(data)
    if "multipart/form-data" in kind.lower():
        return _form(_parts(text) or dictionaries(data.get("params")), is_multipart=True)
    if not text:
        return _form(dictionaries(data.get("params")), is_multipart=False)
    if text.lstrip().startswith(("{", "[")) or "json" in kind.lower():
        return next(({"json": one} for one in parsed_json(text)), {"text": text})
    if "x-www-form-urlencoded" in kind.lower():
        return {"form": _grouped(parse_qsl(text, keep_blank_values=True))}
    return {"text": text}


def _parts(text: str) -> list[dict[str, Any]]:
    boundary = next((one[2:].strip() for one in text.split("\n") if one.startswith("--")), "")
    whole = f'Content-Type: multipart/form-data; boundary="{boundary}"\r\n\r\n{text}'
    parsed = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(whole.encode(errors="replace"))
    return [
        {
            "name": one.get_param("name", "", "content-disposition"),
            "fileName": one.get_filename(),
            "contentType": one.get_content_type(),
            "value": data.decode(errors="replace") if isinstance(data, bytes) else "",
        }
        for one in parsed.iter_parts()
        for data in [one.get_payload(decode=True)]
    ]


def _form(params: list[dict[str, Any]], *, is_multipart: bool) -> dict[str, Any]:
    files = {
        str(one.get("name")): {
            "name": str(one["fileName"]),
            "text": str(one.get("value") or ""),
            "type": str(one.get("contentType") or "application/octet-stream"),
        }
        for one in params
        if one.get("fileName") and is_multipart
    }
    form = _grouped(pair for pair in _pairs(params) if pair[0] not in files)
    return {key: part for key, part in (("form", form), ("files", files)) if part}


def path_below(path: str, prefix: str) -> str:
    return "/" + (path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path).lstrip("/")


def _relative(location: str, asked: str, prefix: str) -> str:
    try:
        url = urlsplit(urljoin(asked, location))
    except ValueError:
        return ""
    return path_below(url.path, prefix) if location and url.netloc == urlsplit(asked).netloc else ""


def _seconds(written: Any) -> float | None:
    try:
        return datetime.fromisoformat(written).timestamp()
    except (TypeError, ValueError, OverflowError, OSError):
        return None
