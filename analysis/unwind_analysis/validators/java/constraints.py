"""Bean Validation's constraints as JSON Schema keywords."""

from typing import Any

from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.java.marks import Mark, Marks

REQUIRING = ("NotNull", "NotBlank", "NotEmpty")

_FIXED: dict[str, Schema] = {
    "Positive": {"exclusiveMinimum": 0},
    "PositiveOrZero": {"minimum": 0},
    "Negative": {"exclusiveMaximum": 0},
    "NegativeOrZero": {"maximum": 0},
    "Email": {"format": "email"},
    "URL": {"format": "uri"},
    "UUID": {"format": "uuid"},
    "AssertTrue": {"const": True},
    "AssertFalse": {"const": False},
}
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


def constraint(marks: Marks, *names: str) -> Mark | None:
    """A constraint of a named group is not checked by default."""
    return next((one for one in marks.every(*names) if one.words("groups") in ([], ["Default"])), None)


def keywords_of(marks: Marks, schema: Schema) -> Schema:
    found: Schema = {
        key: one for name, own in _FIXED.items() if constraint(marks, name) for key, one in own.items()
    }
    unit = next((_SIZES[one] for one in schemas.types_of(schema) or () if one in _SIZES), None)
    if unit and constraint(marks, "NotBlank", "NotEmpty"):
        found[f"min{unit}"] = 1
    if unit and (size := constraint(marks, "Size", "Length")):
        found |= _known({f"min{unit}": size.number("min") or None, f"max{unit}": size.number("max")})
    if span := constraint(marks, "Range"):
        found |= _known({"minimum": span.number("min") or 0, "maximum": span.number("max")})
    for end in ("Min", "Max"):
        if bound := constraint(marks, end, f"Decimal{end}"):
            key = f"exclusive{end}imum" if bound.flag("inclusive") is False else f"{end.lower()}imum"
            found |= _known({key: _limit(bound)})
    if (
        (pattern := constraint(marks, "Pattern"))
        and (text := pattern.text("regexp"))
        and not pattern.items("flags")
    ):
        # Java matches the whole text.
        is_anchored = text.startswith("^") and text.endswith("$") and "|" not in text
        found["pattern"] = text if is_anchored else f"^(?:{text})$"
    return found


def _limit(bound: Mark) -> float | None:
    try:
        number = float(text) if (text := bound.text("value")) else bound.number("value")
    except ValueError:
        return None
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _known(keywords: dict[str, Any]) -> Schema:
    return {key: value for key, value in keywords.items() if value is not None}
