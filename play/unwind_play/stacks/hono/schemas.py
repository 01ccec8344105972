"""Shapes as Zod schemas, and as the types that a recursive schema must be given."""

from collections.abc import Iterable

from unwind_play.design.names import Name
from unwind_play.design.nodes import Property, Shape
from unwind_play.stacks.hono.literals import key, literal, regex
from unwind_play.stacks.hono.settings import Settings

_SPEC_TYPES = {
    **{one: one for one in ("string", "integer", "boolean", "date", "time", "duration", "uuid", "binary")},
    "number": "float",
    "date-time": "datetime",
}
_FORMATS = {"email": "z.email()", "uri": "z.url()"}
_CHECKS = {
    **dict.fromkeys(("minLength", "minItems", "minimum"), "min"),
    **dict.fromkeys(("maxLength", "maxItems", "maximum"), "max"),
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "multipleOf": "multipleOf",
}
_READERS = {
    "integer": "fromDigits",
    "number": "fromDigits",
    "boolean": "fromFlag",
    "model": "fromJson",
    "map": "fromJson",
}


def schema_name(model: Name) -> str:
    return f"{model.camel}Schema"


def schema_of(settings: Settings, shape: Shape, *, is_text: bool = False) -> str:
    """One that `is_text` arrives as text: in the address, a header or a form."""
    written = _bare(settings, shape, is_text)
    if shape.format != "binary":
        written += "".join(f".{_CHECKS[name]}({literal(one)})" for name, one in shape.bounds.items())
    if shape.pattern and shape.format != "binary" and (pattern := regex(shape.pattern)):
        written += f".regex({pattern})"
    if is_text and (reader := "fromRepeated" if shape.kind == "array" else _READERS.get(shape.kind)):
        written = f"z.preprocess({reader}, {written})"
    return written + ".nullable()" * shape.is_nullable


def property_schema(settings: Settings, one: Property, *, is_text: bool = False) -> str:
    written = schema_of(settings, one.shape, is_text=is_text)
    if one.has_default:
        return f"{written}.default({literal(one.default)})"
    if one.is_required:
        return written + ".nonoptional()" * (one.shape.kind == "any")
    return f"{written}.optional()"


def property_type(one: Property) -> str:
    return f"{key(one.key)}{'' if one.is_required or one.has_default else '?'}: {_type_of(one.shape)};"


def models_in(shapes: Iterable[Shape]) -> list[Name]:
    return sorted({one.model for shape in shapes for one in shape.walk() if one.model})


def _bare(settings: Settings, shape: Shape, is_text: bool) -> str:
    if shape.model:
        return schema_name(shape.model)
    if shape.values:
        values = shape.values
        if len(values) == 1:
            return f"z.literal({literal(values[0])})"
        return f"z.{'enum' if shape.kind == 'string' else 'literal'}({literal(values)})"
    inner = [schema_of(settings, one, is_text=is_text and shape.kind != "map") for one in shape.of]
    match shape.kind:
        case "array":
            return f"z.array({inner[0]})"
        case "map":
            return f"z.record(z.string(), {inner[0]})"
        case "union":
            return f"z.union([{', '.join(inner)}])"
        case "any" | "null":
            return f"z.{shape.kind}()"
    spec_type = _SPEC_TYPES.get(shape.format or "") or _SPEC_TYPES[shape.kind]
    return _FORMATS.get(shape.format or "") or str(settings.types[spec_type]["zod"])


def _type_of(shape: Shape) -> str:
    return " | ".join(_options(shape))


def _options(shape: Shape) -> list[str]:
    if shape.model:
        own = [f"{shape.model.pascal}"]
    elif shape.values:
        own = [literal(one) for one in shape.values]
    elif shape.kind == "union":
        own = [option for one in shape.of for option in _options(one)]
    elif shape.kind == "array":
        items = _options(shape.of[0])
        own = [f"{items[0]}[]" if len(items) == 1 else f"({' | '.join(items)})[]"]
    elif shape.kind == "map":
        own = [f"{{ [key: string]: {_type_of(shape.of[0])} }}"]
    else:
        own = ["any" if shape.format == "binary" else "number" if shape.kind == "integer" else shape.kind]
    return own + ["null"] * shape.is_nullable
