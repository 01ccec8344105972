"""The values to try next for an input or a field, given the comparisons that it took part in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from unwind_analysis.contracts.evaluating import State
from unwind_analysis.contracts.expressions import Scalar, Value
from unwind_analysis.contracts.kinds import Type
from unwind_analysis.contracts.nodes import Member
from unwind_play.suites.contracts.tracing import AFFIXES, Comparison, step_of
from unwind_play.suites.schemas import FORMATS

DAY = 24 * 60 * 60
# A column of 32 bits holds the sum of two such numbers.
LARGEST = 10**9

_LONGEST = 10_000
# Of times, in seconds from now, and of dates, in days from 1970.
_RANGES = {"time": (-LARGEST, LARGEST), "date": (0, 50_000)}


def moves_of(
    member: Member, value: Value, usual: Value, seen: Sequence[Comparison], state: State
) -> list[Value]:
    """`usual` is an everyday value of it."""
    kind = member.type
    if isinstance(usual, frozenset) and kind.item:
        own = value if isinstance(value, frozenset) else frozenset()
        items = _scalars(replace(member, type=kind.item), min(own | usual), seen, state)
        more = everyday(replace(member, type=kind.item), len(own) + 1, state)
        found: list[Value] = [frozenset(), *(own ^ {one} for one in (*sorted(own), *items, more))]
    else:
        found = [usual] if value is None else [*_scalars(member, value, seen, state), usual]
    found += [None] * kind.is_optional
    return [one for one in dict.fromkeys(found) if one != value]


def everyday(member: Member, number: int, state: State) -> Any:
    """Return a plain value, which differs with the number where the type allows."""
    kind = member.type
    if kind.item:
        return frozenset({everyday(replace(member, type=kind.item), number, state)})
    if kind.entity and (keys := sorted(state.get(kind.entity, ()))):
        return keys[(number - 1) % len(keys)]
    if kind.values:
        return kind.values[(number - 1) % len(kind.values)]
    if not is_free_text(member) and kind.kind == "string":
        return absent_key("", number)
    plain = {"bool": True, "int": number, "number": Fraction(2 * number + 1, 2), "date": 11_000 + number}
    text = f"new{number}"[-(member.declared.max_length or _LONGEST) :]
    return (plain | {"time": (number - 30) * DAY}).get(kind.kind, text)


def absent_key(like: Scalar, number: int = 999) -> Scalar:
    """Return a key that no row has."""
    return (
        FORMATS["uuid"][0].replace("{n}", str(9000 + number)) if isinstance(like, str) else 999_000 + number
    )


def is_free_text(member: Member) -> bool:
    kind = member.type.item or member.type
    is_formed = member.declared.type.removesuffix("[]") in ("uuid", "objectid")
    return kind.kind == "string" and not (kind.values or kind.entity or is_formed)


def _scalars(member: Member, value: Any, seen: Sequence[Comparison], state: State) -> Iterator[Any]:
    kind = member.type
    if kind.entity:
        yield from (*sorted(state[kind.entity]), absent_key(value))
    elif kind.values or kind.kind == "bool":
        yield from kind.values or (True, False)
    elif step_of(kind):
        least, most = _RANGES.get(kind.kind, (-LARGEST, LARGEST))
        yield from (one for one in _quantities(kind, value, seen) if least <= one <= most)
    elif is_free_text(member):
        yield from (one for made in seen for one in _texts(value, made) if len(one) <= _LONGEST)
    elif kind.kind == "string":
        own = (one for made in seen for one in _compared(made))
        yield from (one for one in own if isinstance(one, str) and len(one) == len(value))


def _quantities(kind: Type, value: Any, seen: Sequence[Comparison]) -> Iterator[int | Fraction]:
    step = step_of(kind)
    for made in seen:
        aims = [one for one in _compared(made) if made.kind.item and type(one) in (int, Fraction)]
        if (gap := made.gap) is not None:
            aims += [value - gap, value + gap, *_beyond_shifts(value, made)]
        for aim in aims:
            near = round(Fraction(aim) / step) * step
            yield from (near, near + step, near - step)


def _beyond_shifts(value: Any, made: Comparison) -> Iterator[int | Fraction]:
    """A sum is met by shifting, a product by scaling, and a remainder by going on to the next multiple."""
    for part in made.expression.walk():
        if part.operator in ("*", "/", "//") and made.left and made.right:
            yield from (value * Fraction(made.left) / made.right, value * Fraction(made.right) / made.left)
        if part.operator == "%" and isinstance(divisor := part.operands[1].value, int | Fraction):
            yield from (value - abs(made.gap) + divisor, value + divisor)


def _texts(value: str, made: Comparison) -> Iterator[str]:
    operator = made.expression.operator
    if operator in AFFIXES:
        whole, part = made.left, made.right
        rest = value.replace(part, "") if part else value
        for one in (part, part[:-1], part.swapcase()):
            yield from [one + rest] * (operator != "endswith") + [rest + one] * (operator != "startswith")
        yield from (f"x{part}{rest}x", part, whole)
    elif isinstance(gap := made.gap, int) and made.expression.uses("len"):
        for length in (len(value) + sign * gap + step for sign in (-1, 1) for step in (0, 1, -1)):
            if 0 <= length <= _LONGEST:
                yield value[:length].ljust(length, "a")
                yield value[len(value) - length :] if length < len(value) else value.rjust(length, "a")
    elif not (made.kind.item or made.kind).values:
        for one in (one for one in _compared(made) if isinstance(one, str)):
            yield from (one, one + "a")


def _compared(made: Comparison) -> list[Any]:
    return [
        own
        for one in (made.left, made.right)
        for own in (sorted(one) if isinstance(one, frozenset) else [one])
    ]
