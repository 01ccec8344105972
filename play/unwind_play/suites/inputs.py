"""The places of a request, and the values that break one constraint at each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from unwind_play.design.nodes import Property, Route, Shape
from unwind_play.suites.schemas import Json, Models, bounds_of, pattern_of, properties_of

SCALARS = ("string", "integer", "number", "boolean")
# What a database or a runtime may not hold, by type or format. A service may refuse it, but must not fail.
EXTREMES: dict[str, list[Any]] = {
    "string": ["a\0b", "\ud800", "x" * 300, "'\"%\\", "9" * 30],
    "integer": [0, -1, 2**31, 2**53 - 1, 2**63, -(10**30)],
    "number": [-1, 0.1, 1e308, 5e-324],
    "date-time": ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"],
    "date": ["0001-01-01", "9999-12-31"],
    "duration": ["P999999999D"],
    "uuid": ["ffffffff-ffff-4fff-bfff-ffffffffffff"],
    "any": ["a\0b", "\ud800", 2**63, {"a": [None]}],
}

_DEEPEST = 3
_LONGEST = 2000
_EXACT_NUMBERS = 2**52
_CHECKED_FORMATS = ("date-time", "date", "time", "uuid", "email", "uri")
# The client sets these itself.
_OWN_HEADERS = re.compile(r"(?i)content-(type|length)|host|cookie|connection|transfer-encoding")


@dataclass(frozen=True)
class Place:
    """`at` starts with `body` or a parameter's location. One that `is_text` is not sent as JSON."""

    at: tuple[str, ...]
    property: Property
    is_text: bool


def parameters_of(route: Route) -> list[Place]:
    return [
        Place((location, one.key), one, is_text=True)
        for location, own in route.parameters.items()
        for one in own
        if location != "header" or not _OWN_HEADERS.fullmatch(one.key)
    ]


def places_of(route: Route, models: Models) -> list[Place]:
    places, body = parameters_of(route), route.body
    if body and body.encoding != "other":
        places += _members(("body",), body.shape, models, is_text=body.encoding != "json")
    return places


def extremes_of(place: Place) -> str | None:
    """Return its key in `EXTREMES`."""
    shape = place.property.shape
    kind = shape.kind if shape.format in (None, "password") else shape.format
    return kind if kind in EXTREMES and not shape.values and place.at[0] not in ("header", "cookie") else None


def breaches_of(place: Place, models: Models) -> Iterator[Json]:
    """One without a `value` leaves the input out. A type hole may be filled with anything, so it has none."""
    one, shape = place.property, place.property.shape
    if one.gap:
        return
    if one.is_required and place.at[0] != "path":
        yield {"at": place.at, "fault": "is missing"}
    if not place.is_text and not shape.is_nullable and shape.kind not in ("any", "null"):
        yield {"at": place.at, "fault": "is null", "value": None}
    if not place.is_text or shape.kind in SCALARS:
        for fault, value in _wrong_values(shape, is_text=place.is_text):
            if value != "" or not place.is_text:
                yield {"at": place.at, "fault": fault, "value": value}
    if not place.is_text:
        yield from strangers_in(place.at, shape, models)


def strangers_in(at: tuple[str, ...], shape: Shape, models: Models) -> Iterator[Json]:
    if shape.model and models[shape.model].refuses_others:
        key = _none_of([one.key for one in properties_of(shape, models)])
        yield {"at": (*at, key), "fault": "is not a property", "value": 1}


def _members(at: tuple[str, ...], shape: Shape, models: Models, *, is_text: bool) -> Iterator[Place]:
    for one in properties_of(shape, models):
        yield Place((*at, one.key), one, is_text)
        if len(at) < _DEEPEST - 1 and not is_text:
            yield from _members((*at, one.key), one.shape, models, is_text=False)


def _wrong_values(shape: Shape, *, is_text: bool) -> Iterator[tuple[str, Any]]:
    """No lenient parser takes any of these for a value of the shape."""
    if shape.kind not in ("any", "union", "null", "string"):
        yield "has the wrong type", "neither"
    elif shape.kind == "string" and not is_text:
        yield "has the wrong type", []
    if shape.values and shape.kind != "boolean":
        yield (
            "is none of its values",
            _none_of(shape.values) if shape.kind == "string" else max(shape.values) + 1,
        )
    elif shape.format in _CHECKED_FORMATS:
        yield f"is no {shape.format}", "neither"
    elif shape.kind == "string" and shape.format in (None, "password"):
        yield from _wrong_texts(shape)
    elif shape.kind in ("integer", "number"):
        yield from _wrong_numbers(shape)
    elif shape.kind == "array" and bounds_of(shape).get("minItems"):
        yield "has too few items", []


def _wrong_texts(shape: Shape) -> Iterator[tuple[str, str]]:
    bounds = bounds_of(shape)
    least, most = int(bounds.get("minLength", 0)), int(bounds.get("maxLength", _LONGEST))
    if 0 < least < _LONGEST:
        yield "is too short", "a" * (least - 1)
    if most < _LONGEST:
        yield "is too long", "a" * (most + 1)
    # Few characters, so that no pattern takes long.
    if (pattern := pattern_of(shape)) and least < 10:
        tries = (one * max(least, 1) for one in "~a0")
        yield from [("does not match its pattern", one) for one in tries if not re.search(pattern, one)][:1]


def _wrong_numbers(shape: Shape) -> Iterator[tuple[str, float]]:
    bounds = {key: one for key, one in bounds_of(shape).items() if abs(one) < _EXACT_NUMBERS}
    beyond = {"minimum": -1, "exclusiveMinimum": 0, "maximum": 1, "exclusiveMaximum": 0}
    for key, step in beyond.items():
        if key in bounds:
            yield f"breaks its {key}", bounds[key] + step
    if shape.kind == "integer":
        yield "is a fraction", bounds.get("minimum", 1) + 0.5
    if bounds.get("multipleOf", 1) > 1:
        yield "breaks its multipleOf", bounds["multipleOf"] + 1


def _none_of(taken: Any) -> str:
    return next(word for count in range(len(taken) + 1) if (word := "other" + "x" * count) not in taken)
