"""Turn a value into JSON of a response's shape, with nothing in it that the shape lacks."""

import re

from unwind_play import programs
from unwind_play.conventions.columns import NUMBERS, SECRET, TEXTS, as_type, column_named
from unwind_play.conventions.evaluating import Evaluator
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.values import Ambient, Fields, Items, Row, Rows, Scalar, Value, type_of
from unwind_play.design.models import ANY
from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Column, Model, Property, Shape

# Where no schema vouches for a column, these count as secrets too.
_MAYBE_SECRET = re.compile(r"passw|secret|salt|hash|token|(api|private)_key")
_AS_HELD = (*TEXTS, *NUMBERS, "boolean", "unknown")


def presented(values: Evaluator, value: Value, shape: Shape) -> programs.Expression:
    value, model = values.state.current(value), values.context.model(shape)
    is_open = shape.kind in ("any", "map")
    inner = shape.of[0] if shape.kind in ("array", "map") else ANY
    match value:
        case Scalar():
            return _scalar(value, shape)
        case Rows() if shape.kind in ("any", "array"):
            return programs.Each(value.local, value.row.local, presented(values, value.item, inner))
        case Items() if shape.kind in ("any", "array"):
            return programs.Items(tuple(presented(values, one, inner) for one in value.items))
        case Row() if model:
            fields = {
                str(one.key): values.member(value, _shown(value, one).field) for one in model.properties
            }
            return _record(values, Fields(fields), model)
        case Row() if shape == ANY:
            return presented(values, _whole(values, value), shape)
        case Ambient("caller") if model:
            return _record(values, _caller(values, model), model)
        case Fields() if model:
            return _record(values, value, model)
        case Fields(entries) if is_open:
            return programs.Record(
                tuple((SpecText(key), presented(values, one, inner)) for key, one in entries.items())
            )
    raise NoConventionError("what it gives does not have the shape that the Spec has for it")


def _record(values: Evaluator, value: Fields, model: Model) -> programs.Record:
    keys = {one.key for one in model.properties}
    needed = {one.key for one in model.properties if one.is_required}
    if odd := sorted((value.fields.keys() - keys) | (needed - value.fields.keys())):
        raise NoConventionError(f"its answer and its response's schema differ in {quoted(odd[0])}")
    own = (one for one in model.properties if one.key in value.fields)
    return programs.Record(
        tuple((one.key, presented(values, value.fields[one.key], one.shape)) for one in own), model.name
    )


def _shown(row: Row, one: Property) -> Column:
    column = column_named(row.columns, one.key)
    if column is None:
        raise NoConventionError(f"its response has {quoted(one.key)}, which is no column that it reads")
    if SECRET.search(column.name.snake):
        raise NoConventionError(f"it would answer with {quoted(column.field)}, which looks like a secret")
    return column


def _whole(values: Evaluator, row: Row) -> Fields:
    if secret := next((one for one in row.columns if _MAYBE_SECRET.search(one.name.snake)), None):
        raise NoConventionError(
            f"it would answer with {quoted(secret.field)}; give its response a schema that says what to show"
        )
    return Fields({one.field: values.member(row, one.field) for one in row.columns})


def _caller(values: Evaluator, model: Model) -> Fields:
    fields = {}
    for one in model.properties:
        own = values.member(Ambient("caller"), one.key)
        fields[str(one.key)] = own if one.shape.is_nullable else values.as_scalar(own)
    return Fields(fields)


def _scalar(value: Scalar, shape: Shape) -> programs.Expression:
    code, wanted = value.code, type_of(shape)
    if code == programs.Constant(None) and not (shape.is_nullable or shape.kind in ("any", "null")):
        raise NoConventionError("it may answer with null, which its response's schema does not allow")
    if value.type == "integer" and wanted == "string":
        code = as_type(value, "string")
    elif value.type not in (*_AS_HELD, "json") and not isinstance(code, programs.Input):
        code = programs.Convert(code, value.type, is_to_wire=True, may_be_null=value.may_be_null)
    return code if shape == ANY or _fits(value, shape) else programs.Conform(code, shape)


def _fits(value: Scalar, shape: Shape) -> bool:
    code, wanted = value.code, type_of(shape)
    if isinstance(code, programs.Constant) and code.value is None:
        return shape.is_nullable
    if isinstance(code, programs.Input) and code.property.shape == shape and not value.may_be_null:
        return True
    if (value.may_be_null and not shape.is_nullable) or value.type in ("unknown", "json"):
        return False
    if shape.values:
        own = code.column.values if isinstance(code, programs.Cell) else ()
        own = (code.value,) if isinstance(code, programs.Constant) else own
        return bool(own) and all(one in shape.values for one in own)
    is_text = value.type not in (*NUMBERS, "boolean", "bigint", "decimal")
    return (
        value.type == wanted
        or (is_text and wanted == "string")
        or (value.type, wanted) == ("integer", "float")
    )
