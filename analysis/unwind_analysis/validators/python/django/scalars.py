"""The shapes of the fields that forms, serializers and filter sets name alike."""

from unwind_analysis.detail.chains import default_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Value
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.choices import choices_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

TEXTS = ("CharField", "SlugField", "RegexField", "EmailField", "URLField", "TextField")
SCALARS: dict[str, Schema] = {
    **dict.fromkeys((*TEXTS, "IPAddressField", "FilePathField", "DurationField"), schemas.STRING),
    **dict.fromkeys(("PhoneNumberField", "CountryField", "TimeZoneField"), schemas.STRING),
    **dict.fromkeys(("FileField", "ImageField"), schemas.BINARY),
    **dict.fromkeys(("Base64ImageField", "Base64FileField"), schemas.STRING),
    "EmailField": {"type": "string", "format": "email"},
    "URLField": {"type": "string", "format": "uri"},
    "UUIDField": {"type": "string", "format": "uuid"},
    "DateField": {"type": "string", "format": "date"},
    "TimeField": {"type": "string", "format": "time"},
    "DecimalField": {"type": "string", "format": "decimal"},
    "DateTimeField": schemas.DATE_TIME,
    "IntegerField": schemas.INTEGER,
    "FloatField": schemas.NUMBER,
    "BooleanField": schemas.BOOLEAN,
}
_KEYWORDS = {
    "string": {"minLength": "minLength", "maxLength": "maxLength", "pattern": "pattern"},
    "array": {"minLength": "minItems", "maxLength": "maxItems"},
    **{kind: {"minimum": "minimum", "maximum": "maximum"} for kind in ("integer", "number")},
}


def bounded(schema: Schema, limits: Schema) -> Schema:
    """Add the bounds that mean something for the type."""
    is_free = "enum" not in schema and schema.get("format") != "binary"
    keywords = _KEYWORDS.get(schema.get("type", ""), {}) if is_free else {}
    return {**schema, **{keywords[key]: one for key, one in limits.items() if key in keywords}}


def choice_of(vm: Machine, listed: Value | None) -> Schema:
    states = choices_of(vm, listed).states
    return schemas.enum_of(states) if states else {}


def key_of(orm: DjangoModels, rows: Value | None, name: str | None) -> Schema:
    """Return the shape of the field by which one of a queryset's rows is chosen."""
    table = orm.tables.of(orm.model_behind(rows))
    field = table and table.field(name or "pk")
    return orm.tables.stored_as(field).schema if field else {}


def with_default(vm: Machine, schema: Schema, default: Value | None) -> Schema:
    return {**schema, **default_of(vm, default)}
