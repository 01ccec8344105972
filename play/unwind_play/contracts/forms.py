"""Convert between how a value is sent or stored, and how a clause computes with it.

A clause has a UUID as text, a list as a set, and a number with a fraction as an exact ratio.
"""

from typing import NamedTuple

from unwind_analysis.contracts.kinds import Type
from unwind_model.spec import FieldType
from unwind_play import programs as p
from unwind_play.contracts.drafts import Draft
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.design.nodes import Column, Shape

_SHAPES = {"bool": ("boolean",), "int": ("integer",), "number": ("number", "integer")}
_FORMATS: dict[str | None, FieldType] = {
    "date-time": "datetime",
    "date": "date",
    "uuid": "uuid",
    "uri": "uuid",
}
_PLAIN: dict[str, FieldType] = {"boolean": "boolean", "integer": "integer", "number": "float"}


class Leaf(NamedTuple):
    """A value as it is held. One that `is_parsed` is not the text of a request or of a stored list."""

    code: p.Expression
    type: FieldType
    is_list: bool = False
    is_parsed: bool = True


def sent(draft: Draft, name: str) -> Leaf:
    given, kind = draft.binding.inputs.get(name), draft.operation.inputs[name].type
    if given is None:
        raise NoConventionError(f"its endpoint has no place for the input {quoted(name)}")
    return leaf_of(given, kind)


def leaf_of(given: p.Input, kind: Type) -> Leaf:
    shape, own = given.property.shape, given.property
    item = shape.of[0] if shape.kind == "array" else shape
    may_lack = shape.is_nullable or not (own.is_required or own.has_default)
    is_alike = (shape.kind == "array") == (kind.kind == "set") and _is_like(item, kind.item or kind)
    if not is_alike or (may_lack and not kind.is_optional):
        raise NoConventionError(
            f"the endpoint's {quoted(own.key)} is not {quoted(str(kind))}, as the contract's is"
        )
    held = _PLAIN.get(item.kind) or _FORMATS.get(item.format, "string")
    return Leaf(given, held, shape.kind == "array", is_parsed=held != "datetime")


def computed(leaf: Leaf, draft: Draft, *, is_exact: bool) -> p.Expression:
    """Its code must not be null."""
    if leaf.is_list:
        is_number, is_text = leaf.type in ("float", "decimal"), leaf.type in ("datetime", "date")
        if leaf.type != "uuid" and not (is_number or is_text):
            return p.Apply("set of", (leaf.code,))
        item = draft.member
        inner = computed(Leaf(item, leaf.type, is_parsed=False), draft, is_exact=is_number)
        return p.Fold("set", item, leaf.code, inner)
    if is_exact:
        return p.Apply("exact", (leaf.code,))
    if leaf.type == "uuid":
        return p.Apply("text", (leaf.code,))
    if leaf.type == "datetime" and not leaf.is_parsed:
        return p.Apply("moment", (leaf.code,))
    return p.Convert(leaf.code, "date") if leaf.type == "date" and not leaf.is_parsed else leaf.code


def is_converted(leaf: Leaf, *, is_exact: bool) -> bool:
    return leaf.is_list or is_exact or leaf.type == "uuid" or not leaf.is_parsed


def stored(code: p.Expression, column: Column, *, is_exact: bool, may_be_null: bool = False) -> p.Expression:
    """For one value of the column, which is not a whole list."""
    if code == p.Constant(None):
        return code
    if is_exact:
        return p.Apply("decimal" if column.type == "decimal" else "float", (code,))
    if column.type != "uuid":
        return code
    is_sent_so = isinstance(code, p.Apply) and code.name == "text"
    return (
        code.arguments[0]
        if is_sent_so and isinstance(code, p.Apply)
        else p.Convert(code, "uuid", False, may_be_null)
    )


def _is_like(shape: Shape, kind: Type) -> bool:
    if kind.values and not (shape.values and set(shape.values) <= set(kind.values)):
        return False
    wanted = {"time": "date-time", "date": "date"}.get(kind.kind)
    is_timed = shape.format in ("date-time", "date", "time", "duration", "binary")
    return shape.kind in _SHAPES.get(kind.kind, ("string",)) and (
        shape.format == wanted or not (wanted or is_timed)
    )
