"""Read one field of a schema."""

from collections.abc import Callable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import default_of, flag_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python.annotations import text
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_analysis.typings.python.records import enum_members
from unwind_analysis.validators.python.limits import choices_of, numbers_of, pattern_from_start

PACKAGES = ("marshmallow", "flask_marshmallow", "webargs", "apiflask", "flask_smorest", "apifairy")

_SCALARS: dict[str, Schema] = {
    **dict.fromkeys(("String", "Str", "URLFor", "UrlFor", "AbsoluteURLFor", "IP"), schemas.STRING),
    **dict.fromkeys(("Integer", "Int"), schemas.INTEGER),
    **dict.fromkeys(("Float", "Number", "Decimal", "TimeDelta"), schemas.NUMBER),
    **dict.fromkeys(("Boolean", "Bool"), schemas.BOOLEAN),
    **dict.fromkeys(("DateTime", "NaiveDateTime", "AwareDateTime"), schemas.DATE_TIME),
    **dict.fromkeys(("Url", "URL"), text("uri")),
    **dict.fromkeys(("File", "Upload", "FileField"), schemas.BINARY),
    **{name: text(name.lower()) for name in ("Date", "Time", "Email", "UUID", "IPv4", "IPv6")},
}
_COMPUTED = ("Method", "Function")
_LINKS = ("URLFor", "UrlFor", "AbsoluteURLFor", "Hyperlinks", "HyperlinkRelated")
_CLASSES = {
    *_SCALARS,
    *_COMPUTED,
    *_LINKS,
    "Field",
    "Raw",
    "Nested",
    "Pluck",
    "List",
    "DelimitedList",
    "Tuple",
}
_CLASSES |= {"Dict", "Mapping", "Enum", "EnumField", "Constant", "Related", "RelatedList", "auto_field"}

# Describes a nested schema, with the options of the field that nests it.
Nesting = Callable[[Value, Arguments], Schema]


class Field(NamedTuple):
    """`column` is what a model's column says of a field that is made from it."""

    kind: str
    given: Arguments
    at: ir.Site | None
    column: Schema | None = None
    is_needed: bool = False

    def goes(self, direction: Direction) -> bool:
        named = self.given.named
        if direction == "output":
            return not flag_of(named.get("load_only"))
        is_computed = self.kind in _COMPUTED and self.given.get(1, "deserialize") is None
        return not (flag_of(named.get("dump_only")) or is_computed or self.kind in _LINKS)

    @property
    def is_required(self) -> bool:
        stated = flag_of(self.given.named.get("required"))
        return self.is_needed if stated is None else stated


def field_of(vm: Machine, value: Value | None, at: ir.Site | None) -> Field | None:
    """Return None for what is no field. A subclass that converts values its own way has no known type."""
    cls = value.cls if isinstance(value, Obj) else value
    base = classes.foreign_base(vm, cls) if isinstance(cls, Class) else value
    if not isinstance(base, Library) or not base.path.startswith(PACKAGES) or last_name(base) not in _CLASSES:
        return None
    is_custom = isinstance(cls, Class) and any("_serialize" in one.slots for one in owners_of(vm, cls))
    return Field("Raw" if is_custom else last_name(base), made_with(value), at)


def schema_of(vm: Machine, field: Field, direction: Direction, nesting: Nesting) -> Schema:
    named = field.given.named
    schema = field.column if field.column is not None else _bare(vm, field, direction, nesting)
    validators = named.get("validate")
    for validator in validators.items if isinstance(validators, Seq) else [validators]:
        limits = _limits(vm, validator, schema)
        is_shown = direction == "input" or "enum" in limits
        schema = _limited(schema, limits) if limits and is_shown else schema
    default = named.get("load_default") or named.get("missing")
    if flag_of(named.get("allow_none")) or (is_none(default) and "allow_none" not in named):
        schema = schemas.nullable(schema)
    return {**schema, **default_of(vm, default)} if direction == "input" else schema


def _bare(vm: Machine, field: Field, direction: Direction, nesting: Nesting) -> Schema:
    given = field.given

    def inner(value: Value | None) -> Schema:
        held = field_of(vm, value, None)
        return schema_of(vm, held, direction, nesting) if held else {}

    match field.kind:
        case "Nested":
            return nesting(given.at(0, "nested"), given)
        case "Pluck":
            part = nesting(given.at(0, "nested"), Arguments(named={"only": given.at(1, "field_name")}))
            plucked = next((one.schema for one in schemas.properties_of(part).values()), {})
            return schemas.array_of(plucked) if flag_of(given.named.get("many")) else plucked
        case "List" | "RelatedList":
            return schemas.array_of(inner(given.get(0, "cls_or_instance")))
        case "DelimitedList":
            return schemas.STRING
        case "Tuple":
            listed = given.at(0, "tuple_fields")
            items = list(map(inner, listed.items)) if isinstance(listed, Seq) and listed.is_exact else []
            size = {"prefixItems": items, "minItems": len(items), "maxItems": len(items)} if items else {}
            return {"type": "array", **size}
        case "Dict" | "Mapping":
            return schemas.map_of(inner(given.get(1, "values")))
        case "Enum" | "EnumField":
            cls = given.at(0, "enum")
            members = (enum_members(vm, cls) if isinstance(cls, Class) else None) or {}
            is_by_value = "by_value" in given.named and flag_of(given.named["by_value"]) is not False
            return schemas.enum_of(members.values() if is_by_value else members) if members else {}
        case "Constant":
            constant = given.at(0, "constant")
            return (
                schemas.enum_of([constant.value])
                if isinstance(constant, Const) and direction == "output"
                else {}
            )
        case "DateTime" | "Date" | "Time" if (layout := text_of(given.get(0, "format"))) not in (None, "iso"):
            return schemas.NUMBER if layout in ("timestamp", "timestamp_ms") else schemas.STRING
    is_text = flag_of(given.named.get("as_string")) and direction == "output"
    return schemas.STRING if is_text else _SCALARS.get(field.kind, {})


def _limits(vm: Machine, validator: Value | None, schema: Schema) -> Schema:
    given, types = made_with(validator), schemas.types_of(schema) or frozenset()
    least, most = given.get(0, "min"), given.get(1, "max")
    match last_name(validator) if isinstance(validator, Library) else "":
        case "Length" if types & {"array", "string"}:
            unit, exact = "Items" if "array" in types else "Length", given.named.get("equal")
            return numbers_of({f"min{unit}": exact or least, f"max{unit}": exact or most})
        case "Range":
            below, above = (flag_of(given.named.get(f"{end}_inclusive")) is False for end in ("min", "max"))
            return numbers_of(
                {
                    "exclusiveMinimum" if below else "minimum": least,
                    "exclusiveMaximum" if above else "maximum": most,
                }
            )
        case "OneOf":
            return choices_of(vm, given.get(0, "choices"))
        case "Equal":
            return choices_of(vm, Seq([given.at(0, "comparable")]))
        case "Regexp":
            return pattern_from_start(given.get(0, "regex"), given.get(1, "flags"))
        case "Email":
            return {"format": "email"}
        case "URL":
            return {"format": "uri"}
    return {}


def _limited(schema: Schema, limits: Schema) -> Schema:
    plain = schemas.without_null(schema)
    return {**schema, **limits} if plain is schema else schemas.nullable({**plain, **limits})
