"""Choose a value that a service is likely to accept, from its schema and its name."""

import math
import string
import uuid
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple

from unwind_play.scenarios.deriving.expressions import is_match, text_matching
from unwind_play.scenarios.deriving.schemas import Number, Shape
from unwind_play.scenarios.names import is_secret, words_of
from unwind_play.scenarios.variables import UNIQUE, UNIQUE_UUID, escaped, filled, reference

OWN = reference(UNIQUE)
LONGEST_TEXT = 5000

_STAND_IN = {UNIQUE: "abcdefghij", UNIQUE_UUID: "9b2f6c1e-3a4d-4e5f-8a6b-7c8d9e0f1a2b"}
# Neither rising nor falling, so a list that is sorted by any field differs from one that is not.
_LETTERS = "mtcqhxfkvbpzdrjwgnyleusioa"
_AMOUNTS = (5, 7, 3, 8, 4, 9, 6)
_FORMATS = {
    "email": "{word}@example.com",
    "uri": "https://example.com/{word}",
    "hostname": "{word}.example.com",
    "ipv4": "192.0.2.{day}",
    "ipv6": "2001:db8::{day}",
    "date": "{year}-01-{day}",
    "date-time": "{year}-01-{day}T10:30:00Z",
    "time": "10:{day}:00",
    "duration": "PT{day}M",
    "byte": "dW53aW5k",
    "password": "Pw1!{word}",
    "phone": "+120255501{day}",
    "currency": "USD",
    "country": "US",
    "language": "en",
    "timezone": "UTC",
    "color": "#3366{day}",
    "zip": "100{day}",
}
_SAME_FORMATS = {
    **dict.fromkeys(("url", "link", "website", "homepage", "uri-reference", "iri", "image", "avatar"), "uri"),
    **dict.fromkeys(("mail", "emails", "idn-email"), "email"),
    **dict.fromkeys(("mobile", "telephone", "tel"), "phone"),
    **dict.fromkeys(("at", "datetime", "timestamp"), "date-time"),
    **dict.fromkeys(("birthday", "dob", "birthdate"), "date"),
    **dict.fromkeys(("locale", "lang"), "language"),
    **dict.fromkeys(("host", "domain"), "hostname"),
    **dict.fromkeys(("postcode", "zipcode", "postal"), "zip"),
    "colour": "color",
    "ip": "ipv4",
    "guid": "uuid",
}
_QUALIFIERS = {"address", "number", "code"}
_PAST = {"birth", "birthday", "birthdate", "dob", "born"}
_LATER = {"end", "ends", "until", "to", "due", "expires", "expiry", "out"}
_USUAL_NUMBERS = {"year": 2020, "age": 30, "cents": 1200, "price": 20, "amount": 40, "port": 8000}


class NoValueError(Exception):
    """The message says what is lacking."""


class Variant(NamedTuple):
    """Each request of a scenario has another `number`. `seed` differs between scenarios."""

    seed: str
    number: int
    is_change: bool = False


class Range(NamedTuple):
    """The least and the greatest valid number, and the distance to the next one."""

    low: Number | None
    high: Number | None
    step: Number


def sample(name: str, shape: Shape, variant: Variant) -> Any:
    """It raises NoValueError. The shape is neither an object's nor an array's."""
    default = shape.keywords.get("default")
    if choices := shape.choices:
        others = [one for one in choices if one != default] or choices
        return literal(others[-1] if variant.is_change else others[0])
    if shape.type == "boolean":
        return not (default if isinstance(default, bool) else variant.is_change)
    if shape.type in ("integer", "number"):
        return number_for(name, shape, variant)
    return _text(name, shape, variant)


def literal(value: Any) -> Any:
    return escaped(value) if isinstance(value, str) else value


def number_for(name: str, shape: Shape, variant: Variant) -> Number:
    usual = next((_USUAL_NUMBERS[one] for one in reversed(words_of(name)) if one in _USUAL_NUMBERS), 0)
    value: Number = usual + _AMOUNTS[variant.number % len(_AMOUNTS)]
    low, high, step = range_of(shape)
    if low is not None and value < low:
        value = math.ceil(low) + value - usual
    if high is not None and value > high:
        value = high if low is None else max(low, moved(high, -step * (variant.number % 2)))
    if shape.number("multipleOf"):
        value = _multiple(value, step, is_up=False)
    return value if low is None else max(value, low)


def range_of(shape: Shape) -> Range:
    multiple = abs(shape.number("multipleOf") or 0)
    step = multiple or (1 if shape.type == "integer" else 0.01)

    def end(inclusive: str, exclusive: str, sign: int) -> Number | None:
        ends = []
        for keyword in (inclusive, exclusive):
            if (bound := shape.number(keyword)) is not None:
                value = _multiple(bound, step, is_up=sign > 0) if multiple or step == 1 else bound
                ends.append(moved(value, sign * step) if keyword == exclusive and value == bound else value)
        return max(ends, key=lambda one: sign * one, default=None)

    return Range(end("minimum", "exclusiveMinimum", 1), end("maximum", "exclusiveMaximum", -1), step)


def moved(value: Number, by: Number) -> Number:
    return _plain(Decimal(str(value)) + Decimal(str(by)))


def text_of_length(length: int, variant: Variant) -> str:
    """It is new on each run, if there is room for that."""
    room = length - len(_STAND_IN[UNIQUE])
    if room > 0:
        return (OWN + _letters(variant)[:room]).ljust(len(OWN) + room, "x")
    return "".join(Random(repr(variant)).choices(string.ascii_lowercase, k=length))


def format_of(name: str, shape: Shape) -> str | None:
    words = words_of(name)
    last = words[-2:-1] if words[1:] and words[-1] in _QUALIFIERS else words[-1:]
    known = (_SAME_FORMATS.get(one, one) for one in (shape.text("format"), *last))
    fitting = (one for one in known if one in _FORMATS or one in ("uuid", "objectid"))
    return next(fitting, "password" if is_secret(name) else None)


def _text(name: str, shape: Shape, variant: Variant) -> str:
    shortest, longest = shape.count("minLength") or 0, shape.count("maxLength")
    longest, pattern = LONGEST_TEXT if longest is None else longest, shape.text("pattern")
    if shortest > min(longest, LONGEST_TEXT):
        raise NoValueError(f"no text is made for the length of {name}")
    chance, words, kind = Random(f"{variant}{name}"), words_of(name), format_of(name, shape)
    start = "".join(one for one in "".join(words[-1:]) if one in string.ascii_lowercase)[:5]
    word = f"{start}{OWN}{_letters(variant)}"
    year = 1990 if _PAST.intersection(words) else 2041 if _LATER.intersection(words) else 2040
    if kind == "uuid":
        fixed = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        tries = [fixed if variant.number else reference(UNIQUE_UUID)]
    elif kind == "objectid":
        tries = [chance.randbytes(12).hex()]
    else:
        spellings = (word, OWN + _letters(variant), word + "x" * shortest, text_of_length(4, variant))
        template = _FORMATS[kind] if kind else "{word}"
        tries = [template.format(word=one, year=year, day=10 + variant.number % 18) for one in spellings]
    examples = shape.keywords.get("examples")
    given = [*(examples if isinstance(examples, list) else ()), shape.keywords.get("default")]
    tries.insert(1, text_of_length(min(max(shortest, 12), longest), variant) if not kind else tries[0])
    tries += [escaped(one) for one in given if isinstance(one, str) and one]
    for one in tries:
        text = str(filled(one, _STAND_IN))
        if shortest <= len(text) <= longest and (not pattern or is_match(pattern, text)):
            return one
    if not pattern:
        return text_of_length(min(max(shortest, 12), longest), variant)
    if (matching := text_matching(pattern, shortest, longest, chance)) is None:
        raise NoValueError(f"no text was found for the pattern of {name}")
    return escaped(matching)


def _letters(variant: Variant) -> str:
    rounds, position = divmod(variant.number, len(_LETTERS))
    return _LETTERS[position] + (_letters(variant._replace(number=rounds)) if rounds else "")


def _multiple(value: Number, step: Number, *, is_up: bool) -> Number:
    times = Decimal(str(value)) / Decimal(str(step))
    return _plain((math.ceil(times) if is_up else math.floor(times)) * Decimal(str(step)))


def _plain(value: Decimal) -> Number:
    return int(value) if value == int(value) else float(value)
