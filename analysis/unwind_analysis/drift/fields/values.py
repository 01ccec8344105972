"""Compare one value's type and nullability."""

from typing import Any

from unwind_analysis.drift.fields import mending
from unwind_analysis.drift.fields.context import Context, Pair
from unwind_analysis.drift.fields.ledger import Mismatch
from unwind_analysis.drift.fields.shape import NULLABLE_FLAGS, UNIONS, Shape
from unwind_analysis.shapes.schemas import Schema

_STRUCTURES = frozenset({"object", "array"})
_NUMBERS = frozenset({"integer", "number"})
_TEXT = frozenset({"string"})
# These have one type for all numbers.
_WITHOUT_INTEGERS = ("typescript", "javascript")


def compare_types(context: Context, pair: Pair) -> bool:
    """Say whether the types are alike enough for the rest to be compared."""
    promised, actual = pair.stated.types, pair.actual.types
    holder = pair.stated.holder("type") or pair.stated.schema
    is_shared_scalar = pair.actual.references and not (promised or set()) & _STRUCTURES
    # To refer to the code's schema by its name would be to refer to the same wrong one.
    is_namesake = any(one["$ref"].name == context.stated.name(pair.stated) for one in pair.actual.references)
    if not (is_shared_scalar or is_namesake or is_inline(pair.stated, holder)):
        holder = pair.stated.schema
    point = ("type", id(holder))
    if promised is None or actual is None:
        return True
    habit = _typing_habit(context, pair)
    if _widened(promised) == _widened(actual):
        context.ledger.agree(point)
        return True
    if not context.is_exact and (_is_same_as_text(pair) or _is_any_value_of_go(context, pair)):
        return False
    # A parameter of Swagger 2.0 has no schema, so it can neither be an object nor refer to anything.
    is_flat = pair.use.is_text and context.dialect == "2.0"
    if is_flat and "object" in actual:
        return False
    is_related = bool(_widened(promised) & _widened(actual))
    # Text may be parsed later, and a list may be sent with commas.
    is_textual = pair.use.is_text and (actual == _TEXT or "array" in promised ^ actual)
    is_vague = is_textual or (is_related and pair.evidence.extractor in _WITHOUT_INTEGERS)
    is_weak_text = pair.use.is_text and pair.evidence.kind == "usage"
    if (is_vague or is_weak_text) and not context.is_enforced(pair.evidence):
        return is_related
    sent, taken = (promised, actual) if pair.use.is_request else (actual, promised)
    words = [" or ".join(sorted(types)) for types in (promised, actual)]
    schema, is_shared = pair.actual.schema, not is_inline(pair.stated, holder)
    context.ledger.note(
        mismatch_of(
            pair,
            "type-mismatch",
            f"is {words[1]} in the code, but {words[0]} in {{document}}",
            words,
            in_document=context.stated.token(holder, "type", "$ref", *UNIONS),
            breaks=not (_widened(sent) <= _widened(taken) or (pair.use.is_text and taken == _TEXT)),
            is_plausible=(is_related or is_textual) and not context.is_exact,
            habit=habit if promised == _TEXT else None,
            point=point,
            fix=context.fix(
                f"Make {pair.subject} {words[1]}",
                holder,
                lambda data, writer: mending.retype(
                    data, writer, schema, is_shared=is_shared, is_flat=is_flat
                ),
            ),
        )
    )
    return is_related


def _typing_habit(context: Context, pair: Pair) -> str | None:
    """Some generators call each of a library's parameters a string, which is how it is sent."""
    if not pair.use.is_text or pair.actual.types == _TEXT:
        return None
    name = f"types from {pair.evidence.extractor}"
    context.ledger.presume(name)
    return context.habit(name, pair.place, is_kept=pair.stated.types != _TEXT)


def _is_same_as_text(pair: Pair) -> bool:
    """In a URL or a form, `"true"` is a boolean, and code that takes any string takes the rest too."""
    promised, actual = pair.stated.types or frozenset(), pair.actual.types or frozenset()
    if not pair.use.is_text or _STRUCTURES & {*promised, *actual}:
        return False
    if promised == _TEXT and actual == {"boolean"}:
        return bool(pair.stated.values) and not mending.beyond(pair.stated.values or [], [True, False])
    return "string" in actual and promised <= actual


def _is_any_value_of_go(context: Context, pair: Pair) -> bool:
    """Go's generators write a bare `object` for `interface{}`, and for a type that they cannot read."""
    at, stated = pair.evidence.at, pair.stated
    is_bare = stated.schema.keys() - {"description"} == {"type"} and stated.types == frozenset({"object"})
    return is_bare and context.dialect == "2.0" and at is not None and at.path.endswith(".go")


def compare_nullability(context: Context, pair: Pair) -> None:
    stated, actual = pair.stated, pair.actual
    if pair.use.is_text or pair.is_body or stated.types is None or actual.types is None:
        return
    holder = next(filter(mending.allows_null, stated.parts), stated.schema)
    point = ("null", id(holder))
    # A type alone refuses nothing, and is often nullable only to be optional.
    is_unchecked = pair.use.is_request and not context.is_enforced(pair.evidence)
    is_optional = is_unchecked and actual.is_nullable
    habit = context.habit("nullable input", pair.place, is_kept=stated.is_nullable) if is_optional else None
    if stated.is_nullable == actual.is_nullable:
        context.ledger.agree(point)
        return
    # Any object may be null in Java, unless a validator says otherwise.
    if stated.is_nullable and pair.evidence.extractor == "java" and not context.is_enforced(pair.evidence):
        return
    breaks = stated.is_nullable == pair.use.is_request
    # Swagger 2.0 has no way to say null.
    if actual.is_nullable and context.dialect == "2.0":
        return
    words = ["nullable" if shape.is_nullable else "not nullable" for shape in (stated, actual)]
    context.ledger.note(
        mismatch_of(
            pair,
            "nullable-mismatch",
            f"is {words[1]} in the code, but {words[0]} in {{document}}",
            words,
            in_document=context.stated.token(holder, *NULLABLE_FLAGS, "type", "$ref", *UNIONS),
            breaks=breaks,
            is_plausible=is_unchecked or not (breaks or context.is_exact),
            is_excusable=not breaks,
            habit=habit,
            point=point,
            fix=context.fix(
                f"Make {pair.subject} {words[1]}",
                holder,
                mending.allow_null if actual.is_nullable else mending.forbid_null,
            )
            if actual.is_nullable or mending.allows_null(holder)
            else None,
        )
    )


def mismatch_of(pair: Pair, code: str, told: str, words: list[str], **rest: Any) -> Mismatch:
    return Mismatch(
        code=code,
        subject=pair.subject,
        message=f"{pair.subject} {told}.",
        scope=pair.scope,
        in_code=pair.place,
        confidence=pair.confidence,
        promised=words[0],
        actual=words[1],
        **rest,
    )


def is_inline(shape: Shape, part: Schema) -> bool:
    """The parts after a reference may be shared with other uses."""
    order = [id(one) for one in shape.parts]
    return not shape.references or order.index(id(part)) <= order.index(id(shape.references[0]))


def _widened(types: frozenset[str]) -> frozenset[str]:
    return types | _NUMBERS if "number" in types else types
