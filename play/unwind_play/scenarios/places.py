"""Places in JSON, spelled in the part of JSONPath that needs no expression."""

import json
import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import Any


class Wildcard(Enum):
    MEMBER = "*"
    DEPTH = ".."


Place = tuple[str | int, ...]
Selector = tuple[str | int | Wildcard, ...]

_STEP = re.compile(
    r"""(?P<depth>\.\.(?=\[)|\.(?=\.))|(?P<member>\.\*|\[\*\])|\[(?P<index>-?\d{1,9})\]|\.(?P<name>[^.\[\]\s*]+)"""
    r"""|\[(?P<double>"(?:[^"\\]|\\.)*")\]|\['(?P<single>[^']*)'\]"""
)
_PLAIN_KEY = re.compile(r"[\w-]+")


@lru_cache(maxsize=1024)
def selector_of(text: str) -> Selector:
    """It raises ValueError. Without a `$` it starts at any depth."""
    rest, steps = text[1:] if text.startswith("$") else f"..{text}", list[str | int | Wildcard]()
    while rest:
        found = _STEP.match(rest)
        if not found:
            raise ValueError(f"{text!r} is no place such as $.items[0].id")
        kind, rest = str(found.lastgroup), rest[found.end() :]
        if kind in ("depth", "member"):
            steps.append(Wildcard[kind.upper()])
        else:
            steps.append(json.loads(found[kind]) if kind in ("index", "double") else found[kind])
    return tuple(steps)


def place_of(text: str) -> Place:
    """It raises ValueError, also for a wildcard."""
    steps = selector_of(text)
    if len(place := tuple(one for one in steps if not isinstance(one, Wildcard))) < len(steps):
        raise ValueError(f"{text!r} must name one place, such as $.items[0].id")
    return place


def spelled(place: Place) -> str:
    return "$" + "".join(
        f".{one}" if isinstance(one, str) and _PLAIN_KEY.fullmatch(one) else f"[{json.dumps(one)}]"
        for one in place
    )


def is_selected(place: Place, selectors: list[str]) -> bool:
    return any(_selects(selector_of(one), place) for one in selectors)


def found_at(data: Any, place: Place) -> Iterator[Any]:
    """Yield the value, if there is one."""
    for step in place:
        is_item = isinstance(data, list) and isinstance(step, int) and -len(data) <= step < len(data)
        if not (is_item or (isinstance(data, dict) and step in data)):
            return
        data = data[step]
    yield data


def leaves(data: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(data, dict | list):
        for step, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(part, (*place, step))
    else:
        yield place, data


def keys_of(place: Place) -> list[str]:
    return [one for one in place if isinstance(one, str)]


def _selects(selector: Selector, place: Place) -> bool:
    reached = {0}
    for step in selector:
        if step is Wildcard.DEPTH:
            reached = set(range(min(reached, default=len(place) + 1), len(place) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(place) and step in (Wildcard.MEMBER, place[at])}
    return len(place) in reached
