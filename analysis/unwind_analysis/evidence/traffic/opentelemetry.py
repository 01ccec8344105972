"""OpenTelemetry's HTTP spans, under the stable names of their attributes and under the earlier ones."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import SplitResult, urlsplit

from unwind_analysis.evidence.traffic.exchanges import (
    Exchange,
    dictionaries,
    dictionary,
    query_fields,
    status_of,
)

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_SERVER, _CLIENT = "2", "3"
_ROUTE_PARAMETER = re.compile(r"(?<=/):\w+|<[^<>]*>|\{[^{}]*\}")


def has_spans(document: dict[str, Any]) -> bool:
    return any(key in document for key in _RESOURCES) or {"context", "kind", "attributes"} <= document.keys()


def span_exchanges(documents: Iterable[dict[str, Any]]) -> Iterator[Exchange]:
    seen = set()
    for resource, span in (one for document in documents for one in _spans(document)):
        attributes = _attributes(span)
        method = _first(attributes, "http.request.method", "http.method")
        kind = str(span.get("kind")).upper().removesuffix(".0")
        is_client = kind.endswith((_CLIENT, "CLIENT"))
        identity = str(span.get("traceId")), str(span.get("spanId") or "")
        # An exporter that retries sends a span twice.
        if method and (is_client or kind.endswith((_SERVER, "SERVER"))) and identity not in seen:
            seen |= {identity} if identity[1] else set()
            yield _exchange(method, attributes, _attributes(resource), is_outbound=is_client)


def _spans(document: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    if "attributes" in document:
        # The console exporter of the Python SDK prints each span by itself.
        yield dictionary(document.get("resource")), document
    for group in (one for key in _RESOURCES for one in dictionaries(document.get(key))):
        for scope in (one for key in _SCOPES for one in dictionaries(group.get(key))):
            yield from ((dictionary(group.get("resource")), one) for one in dictionaries(scope.get("spans")))


def _attributes(holder: dict[str, Any]) -> dict[str, Any]:
    listed = holder.get("attributes")
    return dictionary(listed) or {
        str(one.get("key")): next(iter(dictionary(one.get("value")).values()), None)
        for one in dictionaries(listed)
    }


def _exchange(method: str, own: dict[str, Any], resource: dict[str, Any], *, is_outbound: bool) -> Exchange:
    url = _split(_first(own, "url.full", "http.url"))
    path, _, query = _first(own, "url.path", "http.target").partition("?")
    query = _first(own, "url.query") or query or url.query
    route = _ROUTE_PARAMETER.sub("{}", _first(own, "http.route").removesuffix("(.:format)")).strip("^$")
    named = _first(own, "server.address", "http.host", "net.host.name", "http.server_name")
    host = _split(f"//{named}").hostname or url.hostname or named
    return Exchange(
        origin=_first(resource, "service.name") or host,
        host=host,
        method=method.upper(),
        paths=[one for one in (path, url.path, route and "/" + route.removeprefix("/")) if one],
        status=status_of(_first(own, "http.response.status_code", "http.status_code")),
        # Collectors often strip the query, so a span without one shows nothing of it.
        request={"query": query_fields(query)} if query else {},
        is_outbound=is_outbound,
    )


def _first(attributes: dict[str, Any], *names: str) -> str:
    return next((str(attributes[name]) for name in names if attributes.get(name)), "")


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        return urlsplit("")
