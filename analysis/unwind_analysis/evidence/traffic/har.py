"""HTTP Archives, as browsers and proxies export them."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from unwind_analysis.evidence.traffic.exchanges import (
    Exchange,
    TrafficError,
    dictionaries,
    dictionary,
    query_fields,
    status_of,
    text_fields,
)

_PART_NAME = re.compile(r'(?i)content-disposition: form-data; name="([^"]*)"')


def har_exchanges(log: dict[str, Any]) -> Iterator[Exchange]:
    if not isinstance(log.get("entries"), list):
        raise TrafficError("has no list at log.entries")
    for number, entry in enumerate(log["entries"], 1):
        request, response = (dictionary(dictionary(entry).get(key)) for key in ("request", "response"))
        if not all(isinstance(request.get(key), str) for key in ("method", "url")):
            raise TrafficError(f"has no request with a method and a URL in entry {number}")
        try:
            url = urlsplit(request["url"])
        except ValueError as error:
            raise TrafficError(f"has a malformed URL in entry {number}") from error
        parts = {
            "query": query_fields(url.query),
            "header": {
                name.lower(): value for name, value in text_fields(_pairs(request.get("headers"))).items()
            },
            "cookie": text_fields(_pairs(request.get("cookies"))),
        }
        for body in _request_body(dictionary(request.get("postData"))):
            parts["body"] = body
        yield Exchange(
            origin=url.netloc.rpartition("@")[2].lower(),
            host=url.hostname or "",
            method=request["method"].upper(),
            paths=[url.path or "/"],
            status=status_of(response.get("status")),
            request=parts,
            response=_json_body(dictionary(response.get("content"))),
            is_outbound=url.scheme not in ("http", "https", ""),
            entry=entry,
        )


def _pairs(listed: Any) -> list[tuple[str, str]]:
    return [(str(one.get("name")), str(one.get("value", ""))) for one in dictionaries(listed)]


def _request_body(data: dict[str, Any]) -> list[Any]:
    kind, text = str(data.get("mimeType")).lower(), str(data.get("text", ""))
    if "x-www-form-urlencoded" in kind and text:
        return [query_fields(text)]
    if pairs := _pairs(data.get("params")) or [(name, "") for name in _PART_NAME.findall(text)]:
        return [text_fields(pairs)]
    return _json_body(data)


def _json_body(content: dict[str, Any]) -> list[Any]:
    """A body that was left out or cut short shows nothing."""
    text = content.get("text")
    if not isinstance(text, str) or "json" not in str(content.get("mimeType") or "json").lower():
        return []
    try:
        return [json.loads(base64.b64decode(text) if content.get("encoding") == "base64" else text)]
    except (ValueError, RecursionError):
        return []
