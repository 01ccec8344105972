"""The values on both sides of each rule of a schema."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.inputs import BODY, MOST_ITEMS, Inputs, Slot
from unwind_play.scenarios.deriving.samples import (
    LONGEST_TEXT,
    OWN,
    format_of,
    literal,
    moved,
    range_of,
    text_of_length,
)

_MOST_CHOICES = 8
_CHECKED_FORMATS = ("email", "uri", "uuid", "date", "date-time")
_IDENTIFYING = ("username", "login", "slug", "code", "key", "id")


class Edge(NamedTuple):
    """A validator may well convert a value, so one that breaks a rule is not always `is_sure` to fail."""

    name: str
    value: Any
    is_valid: bool = False
    is_sure: bool = True


def edges_of(inputs: Inputs, slot: Slot) -> list[Edge]:
    is_item = isinstance(slot.place[-1], int)
    if slot.place[0] == "path" or not slot.name or slot.shape.text("format") == "binary":
        return []
    edges = [Edge("is missing", NOTHING)] if slot.is_required and not is_item else []
    edges += _wrong_types(slot, is_typed=slot.place[0] == BODY and inputs.is_json)
    return edges if slot.is_given else [*edges, *_choices(slot), *_bounds(inputs, slot)]


def _wrong_types(slot: Slot, *, is_typed: bool) -> Iterator[Edge]:
    kind = slot.shape.type
    is_plain = not {"anyOf", "oneOf"} & slot.shape.keywords.keys() and slot.shape.keywords.get("type") == kind
    if kind in ("integer", "number"):
        yield Edge("is a text", "text", is_sure=is_plain)
    elif kind and is_typed:
        yield Edge("has a wrong type", 12 if kind == "string" else "text", is_sure=False)
    if kind == "integer" and not slot.is_given and not slot.shape.choices:
        yield Edge("has a fraction", (range_of(slot.shape).low or 1) + 0.5, is_sure=False)
    if slot.shape.text("format") in _CHECKED_FORMATS:
        yield Edge("has a wrong format", "not valid", is_sure=is_plain)


def _choices(slot: Slot) -> Iterator[Edge]:
    if choices := slot.shape.choices:
        yield from (Edge(f"is {one}", literal(one), is_valid=True) for one in choices[:_MOST_CHOICES])
        numbers = [one for one in choices if type(one) in (int, float)]
        is_plain = not {"anyOf", "oneOf"} & slot.shape.keywords.keys()
        yield Edge(
            "is none of its choices", max(numbers) + 1 if numbers else "no-such-choice", is_sure=is_plain
        )


def _bounds(inputs: Inputs, slot: Slot) -> Iterator[Edge]:
    shape = slot.shape
    if shape.type in ("integer", "number") and not shape.choices:
        low, high, step = range_of(shape)
        for bound, by, word, side in ((low, -step, "least", "below"), (high, step, "greatest", "above")):
            if bound is not None:
                yield Edge(f"is at its {word}", bound, is_valid=True)
                yield Edge(f"is {side} its {word}", moved(bound, by))
    elif shape.type == "string" and not shape.choices:
        column, is_free = inputs.route.column(slot.name), not shape.text("pattern")
        is_unique = bool(column and (column.unique or column.primary)) or slot.name.lower() in _IDENTIFYING
        for length, name, is_valid in _sizes(slot, "Length", LONGEST_TEXT, ("shortest", "longest")):
            text = text_of_length(length, inputs.variant)
            # A short text is the same on each run, so a second run would find it taken.
            if not is_valid or (
                is_free and not format_of(slot.name, shape) and (OWN in text or not is_unique)
            ):
                # An empty text often counts as none at all.
                yield Edge(name, text, is_valid, is_sure=bool(text) or slot.is_required)
    elif shape.type == "array" and isinstance(items := inputs.at(slot.place), list) and items:
        for count, name, is_valid in _sizes(slot, "Items", MOST_ITEMS, ("fewest", "most")):
            if not (is_valid and shape.keywords.get("uniqueItems") and count > len(items)):
                yield Edge(name, (items * count)[:count], is_valid, is_sure=inputs.is_json)


def _sizes(slot: Slot, unit: str, most: int, words: tuple[str, str]) -> Iterator[tuple[int, str, bool]]:
    if (least := slot.shape.count(f"min{unit}")) and least <= most:
        yield least, f"is at its {words[0]}", True
        yield least - 1, f"is under its {words[0]}", False
    if (greatest := slot.shape.count(f"max{unit}")) is not None and greatest <= most:
        yield greatest, f"is at its {words[1]}", True
        yield greatest + 1, f"is over its {words[1]}", False
