"""Tell the numbers and texts of an expression that someone chose from those that any program has."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal, NamedTuple

from unwind_analysis.context.nodes import words_of
from unwind_analysis.context.sources import without_strings

Use = Literal["threshold", "rate", "row", "period", "limit", "tuning", "other"]

_NUMBER = re.compile(r"(?<![\w.$])\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?(?=[lLfFdDn]?(?!\w))")
_STATUSES = {float(one) for one in HTTPStatus}
# They convert between units, or take a half or a percentage.
_FACTORS = {2, 7, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 86400, 10**6, 2**20, 10**9}
_CALENDAR = {
    "month": (12, 13),
    "day": (31, 32),
    "hour": (23, 24),
    "minute": (59, 60),
    "year": (1900, 1970, 9999),
}
_MOST_PARTS = 4
_COMPARED = r"(?:[<>]=?|[=!]=)"
_MECHANICS = re.compile(
    r"\b(round\w*|fixed|scale|quantize|precision|parse|radix|base|bits?|bytes?|byteorder|urandom|random|rand"
    r"|hex|chunk|buffer|indent|compresslevel|slice|substring|substr|split|rsplit|pad|range|make|repeat|mkdir"
    r"|makedirs|chmod|mode|perm|port|errno|stacklevel|group count|format|hash|salt|uuid|nanoid|version info"
    r"|width|height|seek|read|truncate|index|position|depth|level)\b"
)
_HTTP = re.compile(r"\b(status|code|abort|http|error|exception|response|header|redirect|res|resp)\b")
_TUNING = re.compile(
    r"\b(timeout|deadline|sleep|delay|retry|retries|backoff|batch|interval|workers|ttl|cache|wait|countdown)\b"
)
_PERIOD = re.compile(r"\b(days?|hours?|minutes?|weeks?|months?|years?|expir\w+|age|timedelta|date)\b")
_LIMIT = re.compile(r"\b(limit|max|min|take|page|size|top|first|last)\b")
MONEY = re.compile(
    r"\b(price|amount|total|subtotal|cost|fee|tax|vat|discount|balance|cents|commission|interest|salary"
    r"|credits?|score|points|refund|charge|shipping)\b"
)
_ROW = re.compile(r"(?i:\b(id|group|role|status|state|type|plan|tier))\W*$|(_id|Id|ID)\W*$")


class Chosen(NamedTuple):
    spelled: str
    use: Use


def chosen_numbers(expression: str) -> Iterator[Chosen]:
    code = without_strings(expression)
    for found in _NUMBER.finditer(code):
        before, after = code[: found.start()].removesuffix("-"), code[found.end() :]
        if use := _use(value_of(found[0]), before, after):
            yield Chosen(found[0], use)


def numbers_in(code: str) -> list[float]:
    return [value_of(one) for one in _NUMBER.findall(code)]


def value_of(spelled: str) -> float:
    return float(spelled.replace("_", ""))


def _use(value: float, before: str, after: str) -> Use | None:
    near = " ".join(words_of(_context(before)))
    if value in (0, 1) or _is_mechanical(value, before, after, near):
        return None
    if value in _CALENDAR.get(next((one for one in near.split()[::-1] if one in _CALENDAR), ""), ()):
        return None
    if _TUNING.search(near):
        return "tuning"
    if re.search(rf"{_COMPARED} $", before) or re.match(rf" {_COMPARED}", after):
        is_count_of_parts = value <= _MOST_PARTS and re.search(r"\b(len|length|size)\b", near)
        return None if is_count_of_parts else "threshold"
    if re.search(r"[-+*/%] $", before) or re.match(r" [-+*/%]", after):
        if value in _FACTORS and not MONEY.search(near):
            return None
        if MONEY.search(" ".join(words_of(before + after))):
            return None if value in _FACTORS and value not in (7, 10, 12) else "rate"
    elif re.search(r"\w: $", before) and _ROW.search(before):
        return "row"
    elif re.search(r"\w: $", before) and MONEY.search(" ".join(words_of(before.split()[-1])[-2:])):
        return "rate"
    if _PERIOD.search(f"{near} {' '.join(words_of(after)[:1])}"):
        return "period"
    return "limit" if _LIMIT.search(near) else "other"


def _is_mechanical(value: float, before: str, after: str, near: str) -> bool:
    is_index = re.search(r"[\w)\]]\[[^\[\]]*$", before)
    is_of_bits = re.search(r"(<<|>>|[&|^%]) $", before) or re.match(r" (<<|>>|[&|^])", after)
    is_status = value in _STATUSES and (
        _HTTP.search(near) or not near or re.match(r" if\b", after) or before.endswith("else ")
    )
    is_status_class = value in (299, 399, 499, 599, 600) and _HTTP.search(near)
    return bool(is_index or is_of_bits or is_status or is_status_class or _MECHANICS.search(near))


def _context(before: str) -> str:
    """Return the operand that a number goes with, and the name of the call that it is an argument of."""
    depth, start, callee = 0, None, ""
    for position in reversed(range(len(before))):
        depth += (before[position] in ")]}") - (before[position] in "([{")
        is_parting = before[position] == "," or before.startswith((" and ", " or "), position)
        if start is None and (depth < 0 or (depth == 0 and is_parting)):
            start = position + 1
        if depth < 0:
            callee = re.split(r"[^\w.]", before[:position])[-1]
            break
    return f"{callee} {before[start or 0 :]}"
