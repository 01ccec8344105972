"""One recorded request with its answer, whatever recorded it. It holds values, and is never stored."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?")
_DEEPEST_KEY = 8


class TrafficError(Exception):
    """The message is what to say after the file's name."""


@dataclass
class Exchange:
    """`origin` is who answered: a host, or a traced service. Of `paths`, the first that is served counts.

    `request` has the parts that the recording shows. `response` holds the JSON body, if it shows one.
    """

    origin: str
    host: str
    method: str
    paths: list[str]
    status: int | None
    request: dict[str, Any] = field(default_factory=dict)
    response: list[Any] = field(default_factory=list)
    is_outbound: bool = False
    # The HAR entry that it was read from.
    entry: dict[str, Any] = field(default_factory=dict)


def status_of(value: Any) -> int | None:
    text = str(value).removesuffix(".0")
    return int(text) if re.fullmatch(r"[1-5]\d\d", text) else None


def dictionary(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dictionaries(value: Any) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def query_fields(query: str) -> dict[str, Any]:
    return text_fields(parse_qsl(query, keep_blank_values=True))


def text_fields(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    """Give each text the type that it spells. `a[b]` is there both as it is written and as a field of `a`."""
    found: dict[str, Any] = {}
    for name, text in pairs:
        value = float(text) if _NUMBER.fullmatch(text) else {"true": True, "false": False}.get(text, text)
        found[name] = value
        *outer, last = name.removesuffix("[]").replace("]", "").split("[", _DEEPEST_KEY)
        holder = found
        for key in outer:
            if not isinstance(holder.get(key), dict):
                holder[key] = {}
            holder = holder[key]
        holder[last] = [value] if name.endswith("[]") else value
    return found
