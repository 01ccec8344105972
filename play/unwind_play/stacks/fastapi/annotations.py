"""Spell shapes as the types that Pydantic validates."""

import re
import warnings
from collections.abc import Mapping

from pydantic_core import SchemaError, SchemaValidator, core_schema

from unwind_model.spec import FieldType
from unwind_play.design.names import Name
from unwind_play.design.nodes import Design, Model, Property, Shape
from unwind_play.stacks.fastapi.source import Source, attribute, call, literal

_PLAIN = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_FORMATS = {
    "date-time": "dt.datetime",
    "date": "dt.date",
    "time": "dt.time",
    "duration": "dt.timedelta",
    "uuid": "UUID",
    "email": "EmailStr",
    "uri": "AnyUrl",
    "binary": "bytes",
}
_TEXT_FORMATS = (None, "email", "password")
_PARSED: dict[str | None, FieldType] = {
    "date-time": "datetime",
    "date": "date",
    "time": "time",
    "duration": "duration",
    "uuid": "uuid",
}
_SCALARS: dict[str, FieldType] = {"integer": "integer", "number": "float", "boolean": "boolean"}
_BOUNDS = {
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
    "minimum": "ge",
    "exclusiveMinimum": "gt",
    "maximum": "le",
    "exclusiveMaximum": "lt",
    "multipleOf": "multiple_of",
}


class Annotations:
    def __init__(self, source: Source, design: Design) -> None:
        self._source = source
        self._places = {one.name: place for place, one in enumerate(design.models)}
        bodies = (one.body for one in design.routes if one.body)
        self._forms = {one.shape.model for one in bodies if one.encoding in ("form", "multipart")}

    def field(self, model: Model, one: Property) -> str:
        """Return a model's line for a property."""
        name, shape = attribute(one.name), one.shape
        spelled = self.type_of(shape, model.name, is_bounded=False)
        if not one.is_required and not one.has_default and not admits_null(shape):
            spelled = f"Omittable[{spelled}]"
        default = None if one.is_required else literal(one.default)
        options = {"alias": literal(one.key) if one.key != name else None, **constraints_of(shape)}
        if any(
            self._places[inner.model] >= self._places[model.name] for inner in shape.walk() if inner.model
        ):
            spelled = literal(spelled)
        if any(options.values()) or isinstance(one.default, list | dict):
            return f"{name}: {spelled} = {call('Field', default=default, **options)}"
        return f"{name}: {spelled}" + (f" = {default}" if default else "")

    def type_of(self, shape: Shape, within: Name | None = None, *, is_bounded: bool = True) -> str:
        """`within` is the model in whose file the type is written."""
        spelled = self._bare(shape, within)
        if is_bounded and (constraints := constraints_of(shape)):
            spelled = f"Annotated[{spelled}, {call('Field', **constraints)}]"
        return f"{spelled} | None" if shape.is_nullable and shape.kind not in ("any", "null") else spelled

    def _bare(self, shape: Shape, within: Name | None) -> str:
        inner = [self.type_of(one, within) for one in shape.of]
        if shape.model:
            return ("" if within else "schemas.") + self._source.class_name(shape.model)
        if shape.values:
            return f"Literal[{', '.join(map(literal, shape.values))}]"
        if shape.format == "binary" and within and within in self._forms:
            return "UploadFile"
        match shape.kind:
            case "array":
                return f"list[{inner[0]}]"
            case "map":
                return f"dict[str, {inner[0]}]"
            case "union":
                return " | ".join(dict.fromkeys(inner))
        return _FORMATS.get(shape.format or "") or _PLAIN.get(shape.kind, "Any")


def admits_null(shape: Shape) -> bool:
    return shape.is_nullable or shape.kind in ("any", "null")


def constraints_of(shape: Shape) -> dict[str, str]:
    if shape.format not in _TEXT_FORMATS:
        return {}
    found = {_BOUNDS[key]: literal(one) for key, one in _usable(shape.bounds, shape.kind).items()}
    pattern = shape.pattern and _pattern(shape.pattern)
    return found | {"pattern": pattern} if pattern else found


def held_type(shape: Shape) -> FieldType | None:
    """Return the column type whose Python type a validated value has, if there is one."""
    if shape.kind == "string":
        return "string" if shape.format in _TEXT_FORMATS else _PARSED.get(shape.format)
    return _SCALARS.get(shape.kind)


def is_plain_json(shape: Shape) -> bool:
    return all(one.model is None and one.format in _TEXT_FORMATS for one in shape.walk())


def _usable(bounds: Mapping[str, float], kind: str) -> dict[str, float]:
    """Pydantic refuses to build a model with a negative length, or a fraction as the step of an integer."""
    whole = {key: int(one) if one == int(one) else one for key, one in bounds.items()}
    return {
        key: one
        for key, one in whole.items()
        if (kind == "number" or isinstance(one, int))
        and (one >= 0 or kind in ("integer", "number"))
        and (one > 0 or key != "multipleOf")
    }


def _pattern(pattern: str) -> str | None:
    """Pydantic's engine has no look-around, and leaves a compiled pattern to Python's. Both may refuse it."""
    try:
        SchemaValidator(core_schema.str_schema(pattern=str(pattern)))
    except (SchemaError, UnicodeError):
        pattern = re.sub(r"\(\?<(?![=!])", "(?P<", pattern)
    else:
        return _raw(pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return None
    return call("re.compile", _raw(pattern))


def _raw(pattern: str) -> str:
    is_plain = re.fullmatch(r"[ !#-~]*[ !#-\[\]-~]", pattern) and "unwind-" not in pattern
    return f'r"{pattern}"' if is_plain and "\\" in pattern else literal(pattern)
