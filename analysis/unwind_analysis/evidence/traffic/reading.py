"""Turn a recording's bytes into exchanges. No message quotes its content, which may be secret."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, Literal

from unwind_analysis.evidence.traffic.exchanges import Exchange, TrafficError, dictionaries
from unwind_analysis.evidence.traffic.har import har_exchanges
from unwind_analysis.evidence.traffic.opentelemetry import has_spans, span_exchanges

_GZIP = b"\x1f\x8b"
_CONTENT = re.compile(r"\S")


def read_traffic(data: bytes) -> tuple[Literal["har", "opentelemetry"], list[Exchange]]:
    try:
        data = gzip.decompress(data) if data.startswith(_GZIP) else data
    except (OSError, EOFError, zlib.error) as error:
        raise TrafficError(f"is a damaged gzip file: {error}") from error
    documents = list(_documents(data.decode(json.detect_encoding(data), errors="replace")))
    if logs := [one["log"] for one in documents if isinstance(one.get("log"), dict)]:
        return "har", [one for log in logs for one in har_exchanges(log)]
    if any(map(has_spans, documents)):
        return "opentelemetry", list(span_exchanges(documents))
    raise TrafficError("is neither a HAR file (it has no `log`) nor OTLP JSON (it has no `resourceSpans`)")


def _documents(text: str) -> Iterator[dict[str, Any]]:
    """There may be one, one on each line, or a list of them."""
    decoder, position = json.JSONDecoder(strict=False), 0
    if not _CONTENT.search(text):
        raise TrafficError("is empty")
    while start := _CONTENT.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise TrafficError(
                f"is not JSON at line {error.lineno}, column {error.colno}: {error.msg}"
            ) from error
        except (ValueError, RecursionError) as error:
            raise TrafficError("has a number or a nesting that is too large to read") from error
        yield from dictionaries(value if isinstance(value, list) else [value])
