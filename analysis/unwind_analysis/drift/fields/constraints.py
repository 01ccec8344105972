"""Compare one value's enum and bounds.

Where both sides state a limit and differ, the code wins. A limit on one side only may be the document's
intent, or its brevity, so it is plausible. Only a schema that is enforced shows that the code has none.
"""

import json
from typing import Any

from unwind_analysis.drift.fields import mending
from unwind_analysis.drift.fields.context import Context, Pair
from unwind_analysis.drift.fields.ledger import Place
from unwind_analysis.drift.fields.shape import (
    LOWER_BOUNDS,
    UNIONS,
    UPPER_BOUNDS,
    Bound,
    Shape,
)
from unwind_analysis.drift.fields.values import is_inline, mismatch_of
from unwind_analysis.shapes.schemas import Schema

# A bound this large is the range of a machine's integer, which libraries add by themselves.
_MACHINE_BOUND = 2**31 - 1
_MOST_VALUES = 5


def compare_enums(context: Context, pair: Pair) -> None:
    promised, actual = pair.stated.values, pair.actual.values
    if promised is actual is None or pair.actual.types is None or pair.stated.types is None:
        return
    listed = pair.stated.holder("enum") or pair.stated.holder("const")
    holder = listed or _typed_part(pair.stated)
    point = ("enum", id(holder))
    added, removed = (
        mending.beyond(actual or [], promised or []),
        mending.beyond(promised or [], actual or []),
    )
    # An empty parameter is one that is left out.
    if promised and actual and pair.use.is_text and not context.is_exact:
        added, removed = mending.beyond(added, [""]), mending.beyond(removed, [""])
    if not (added or removed):
        context.ledger.agree(point)
        return
    if promised is None or actual is None:
        if not (actual or context.is_enforced(pair.evidence)) or pair.stated.options or pair.actual.options:
            return
        breaks, is_plausible = (promised is None) == pair.use.is_request, True
        sides = ("the code", "{document}") if actual else ("{document}", "the code")
        told = f"is limited to {_listed(added or removed)} in {sides[0]}, but not in {sides[1]}"
    else:
        breaks = bool(removed if pair.use.is_request else added)
        # The blank of a field that may be left empty is seldom listed as one of its values.
        is_plausible = not (added or breaks) or (added == [""] and not removed)
        clauses = [f"has {_listed(added)}"] * bool(added) + [f"lacks {_listed(removed)}"] * bool(removed)
        told = f"{' and '.join(clauses)} in the code, unlike in {{document}}"
    context.ledger.note(
        mismatch_of(
            _at_definition(pair),
            "enum-mismatch",
            told,
            [_listed(values, len(values)) if values else "any value" for values in (promised, actual)],
            in_document=context.stated.token(holder, "enum", "const", "type", *UNIONS),
            breaks=breaks,
            is_plausible=is_plausible and not context.is_exact,
            is_excusable=not breaks,
            point=point,
            fix=context.fix(
                f"Give {pair.subject} the code's values",
                holder,
                lambda data, _: mending.set_values(data, actual),
            )
            if listed or promised is None
            else None,
        )
    )


def compare_bounds(context: Context, pair: Pair) -> None:
    stated, actual = pair.stated, pair.actual
    if stated.options or actual.options or not (stated.types and actual.types):
        return
    is_integer = "number" not in actual.types
    for name in (*LOWER_BOUNDS, *UPPER_BOUNDS):
        promised, real = stated.bound(name, is_integer=is_integer), actual.bound(name, is_integer=is_integer)
        # Many validators take "required" to mean "not empty", which few documents spell out.
        is_implied = real and (name, real.value) == ("minLength", 1)
        habit = context.habit("not empty", pair.place, is_kept=bool(promised)) if is_implied else None
        if promised and real and promised[:2] == real[:2]:
            context.ledger.agree((name, id(promised.holder)))
        elif (promised and real) or (
            (only := promised or real)
            and abs(only.value) < _MACHINE_BOUND
            and (real or context.is_enforced(pair.evidence))
        ):
            _note_bound(context, pair, name, promised, real, None if promised else habit)


def _note_bound(
    context: Context, pair: Pair, name: str, promised: Bound | None, actual: Bound | None, habit: str | None
) -> None:
    def tightness(bound: Bound | None) -> tuple[float, bool]:
        sign = 1 if name in LOWER_BOUNDS else -1
        return (sign * bound.value, bound.is_exclusive) if bound else (float("-inf"), False)

    holder = promised.holder if promised else _own(pair.stated)
    words = [
        f"{'exclusive ' * one.is_exclusive}{name} {one.value:.15g}" if one else f"no {name}"
        for one in (promised, actual)
    ]
    breaks = (tightness(actual) > tightness(promised)) == pair.use.is_request
    context.ledger.note(
        mismatch_of(
            pair,
            "bound-mismatch",
            f"has {words[1]} in the code, but {words[0]} in {{document}}",
            words,
            in_document=context.stated.token(holder, promised.keyword if promised else "type"),
            breaks=breaks,
            is_plausible=not (promised and actual) and not context.is_exact,
            is_excusable=not (promised and actual),
            habit=habit,
            point=(name, id(holder)),
            fix=context.fix(
                f"Give {pair.subject} {words[1]}",
                holder,
                lambda data, writer: mending.set_bound(data, writer, name, actual),
            ),
        )
    )


def _at_definition(pair: Pair) -> Pair:
    """The values of a named enum are written in its own declaration, and not at each use."""
    if not pair.actual.references:
        return pair
    definition = pair.actual.references[-1]["$ref"]
    return pair._replace(subject=definition.name, place=Place(definition.at))


def _own(shape: Shape) -> Schema:
    typed = _typed_part(shape)
    return typed if is_inline(shape, typed) else shape.schema


def _typed_part(shape: Shape) -> Schema:
    return shape.holder("type") or shape.schema


def _listed(values: list[Any], most: int = _MOST_VALUES) -> str:
    words = [json.dumps(value, ensure_ascii=False, default=str) for value in values]
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")
