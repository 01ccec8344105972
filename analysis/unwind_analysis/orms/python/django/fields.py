"""A model's fields, as plain records."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import data_of, number_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Closure, Library, Value, innermost_function, text_of
from unwind_analysis.orms.python.django.choices import Choices, choices_of
from unwind_analysis.orms.python.django.declarations import (
    Made,
    attribute,
    kind_among,
    last_name,
    limits_of,
    made_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Default
from unwind_analysis.shapes.schemas import Schema
from unwind_model.spec import FieldType, Generator, ReferentialAction

FOREIGN_KEY, ONE_TO_ONE, MANY_TO_MANY = "ForeignKey", "OneToOneField", "ManyToManyField"
FILES = ("FileField", "ImageField")
TYPES: dict[str, FieldType] = {
    **dict.fromkeys(("CharField", "SlugField", "EmailField", "URLField", "FilePathField", *FILES), "string"),
    **dict.fromkeys(("IPAddressField", "CountryField", "PhoneNumberField", "TimeZoneField"), "string"),
    **dict.fromkeys(("FSMField", "StatusField", "ColorField", "ShortUUIDField"), "string"),
    **dict.fromkeys(("IntegerField", "PositiveIntegerField", "PositiveSmallIntegerField"), "integer"),
    **dict.fromkeys(("BigIntegerField", "PositiveBigIntegerField", "BigAutoField"), "bigint"),
    **dict.fromkeys(
        ("DateTimeField", "MonitorField", "AutoCreatedField", "AutoLastModifiedField"), "datetime"
    ),
    **dict.fromkeys(("DecimalField", "MoneyField"), "decimal"),
    **dict.fromkeys(("JSONField", "HStoreField"), "json"),
    **dict.fromkeys((FOREIGN_KEY, ONE_TO_ONE, MANY_TO_MANY, "ArrayField", "Field"), "unknown"),
    "AutoField": "integer",
    "TextField": "text",
    "BooleanField": "boolean",
    "FloatField": "float",
    "DateField": "date",
    "TimeField": "time",
    "DurationField": "duration",
    "UUIDField": "uuid",
    "BinaryField": "binary",
}
_WITHOUT_COLUMN = ("GenericForeignKey", "GenericRelation", "ImageSpecField", "ForeignObject")
_LENGTHS = {"SlugField": 50, "EmailField": 254, "URLField": 200, **dict.fromkeys(FILES, 100)}
_SHAPES: dict[str, Schema] = {
    **dict.fromkeys(("string", "text", "duration", "binary"), schemas.STRING),
    **dict.fromkeys(("integer", "bigint"), schemas.INTEGER),
    **{name: {"type": "string", "format": name} for name in ("date", "time", "uuid", "decimal")},
    "float": schemas.NUMBER,
    "boolean": schemas.BOOLEAN,
    "datetime": schemas.DATE_TIME,
    "EmailField": {"type": "string", "format": "email"},
    "URLField": {"type": "string", "format": "uri"},
}
_ACTIONS: dict[str, ReferentialAction] = {
    "CASCADE": "cascade",
    "PROTECT": "restrict",
    "RESTRICT": "restrict",
    "SET_NULL": "set null",
    "SET_DEFAULT": "set default",
    "DO_NOTHING": "no action",
}
_GENERATORS: dict[str, Generator] = {
    **dict.fromkeys(("uuid1", "uuid4", "uuid7", "RandomUUID"), "uuid"),
    **dict.fromkeys(("now", "Now", "utcnow", "today", "CreationDateTimeField", "AutoCreatedField"), "now"),
    **dict.fromkeys(("ModificationDateTimeField", "AutoLastModifiedField"), "updated"),
}


class Reference(NamedTuple):
    """Names a model: by its file and its class, by a library's path, or as `app.Model`."""

    name: str
    path: str | None = None


@dataclass(frozen=True, slots=True)
class Field:
    """`kind` is a key of `TYPES`. A field that a library's base class declares has no `at`."""

    name: str
    kind: str
    at: ir.Site | None = None
    own_column: str | None = None
    is_nullable: bool = False
    is_blank: bool = False
    is_editable: bool = True
    is_primary: bool = False
    is_unique: bool = False
    is_parent_link: bool = False
    default: Default | None = None
    generator: Generator | None = None
    choices: Choices = field(default_factory=Choices)
    limits: Schema = field(default_factory=dict)
    item: "Field | None" = None
    target: Reference | None = None
    target_field: str | None = None
    on_delete: ReferentialAction | None = None
    related_name: str | None = None
    through: Reference | None = None
    join_table: str | None = None

    @property
    def is_key(self) -> bool:
        return self.kind in (FOREIGN_KEY, ONE_TO_ONE)

    @property
    def column(self) -> str:
        return self.own_column or self.name + "_id" * self.is_key

    @property
    def schema(self) -> Schema:
        """The shape of a value that is not null, without its bounds."""
        if self.kind == "ArrayField":
            return schemas.array_of(self.item.schema if self.item else {})
        if states := self.choices.states:
            has_blank = self.is_blank and isinstance(states[0], str)
            return schemas.enum_of((*states, "") if has_blank else states)
        return _SHAPES.get(self.kind) or _SHAPES.get(TYPES[self.kind], {})


def read_fields(vm: Machine, name: str, value: Value | None, at: ir.Site) -> list[Field]:
    """Return the fields that a class attribute declares. Most declare one, or none."""
    made = made_of(vm, value)
    kind = made and kind_among(made.names, TYPES)
    if not made or not kind or kind_among(made.names, _WITHOUT_COLUMN) or _is_private(vm, made):
        return []
    if made.names == ["GeneratedField"]:
        output = read_fields(vm, name, made.option("output_field"), at) or [Field(name, kind, at)]
        return [replace(output[0], is_editable=False, generator="custom")]
    if kind == "Field" and value and (internal := attribute(vm, value, "get_internal_type")):
        kind = kind_among([text_of(vm.call(internal)) or ""], TYPES) or kind
    found = _with_default(vm, _plain_field(vm, Field(name, kind, at), made), made)
    if kind in (FOREIGN_KEY, ONE_TO_ONE, MANY_TO_MANY):
        return [_related(found, made)]
    currency = Field(f"{name}_currency", "CharField", at, is_nullable=found.is_nullable, is_editable=False)
    return [currency, found] if kind == "MoneyField" else [found]


def reference_to(model: Value | None) -> Reference | None:
    if isinstance(model, Class):
        return Reference(model.node.name or "", model.node.at.path)
    name = model.path if isinstance(model, Library) else text_of(model)
    return Reference(name) if name else None


def _plain_field(vm: Machine, bare: Field, made: Made) -> Field:
    kind, limits = bare.kind, limits_of(vm, made)
    if kind in _LENGTHS:
        limits.setdefault("maxLength", _LENGTHS[kind])
    if kind.startswith("Positive"):
        limits.setdefault("minimum", 0)
    is_null_boolean = "NullBooleanField" in made.names
    item = made.option("base_field", 0) if kind == "ArrayField" else None
    return replace(
        bare,
        name=text_of(made.option("name")) or bare.name,
        own_column=text_of(made.option("db_column")),
        is_nullable=bool(made.flag("null")) or is_null_boolean,
        is_blank=bool(made.flag("blank")) or is_null_boolean,
        is_editable=made.flag("editable") or (made.flag("editable") is None and kind != "BinaryField"),
        is_primary=bool(made.flag("primary_key")),
        is_unique=bool(made.flag("unique")) or kind == ONE_TO_ONE,
        choices=choices_of(vm, made.option("choices")),
        limits=limits,
        item=next(iter(read_fields(vm, "", item, bare.at)), None) if item and bare.at else None,
    )


def _with_default(vm: Machine, found: Field, made: Made) -> Field:
    stamp = next(filter(None, map(_GENERATORS.get, made.names)), None)
    if stamp := "updated" if made.flag("auto_now") else "now" if made.flag("auto_now_add") else stamp:
        return replace(found, generator=stamp, is_editable=False, is_blank=True)
    if found.kind in ("AutoField", "BigAutoField"):
        return replace(found, generator="autoincrement", is_blank=True)
    if "AutoSlugField" in made.names:
        return replace(found, generator="custom", is_editable=bool(made.flag("editable")), is_blank=True)
    value = made.given.named.get("default") or made.given.named.get("db_default")
    if value is None:
        return found
    try:
        return replace(found, default=Default(data_of(vm, value)))
    except ValueError:
        function = innermost_function(value)
        name = last_name(value.path) if isinstance(value, Library) else function and function.node.name
    if name == "Decimal" and (decimal := made_of(vm, value)):
        amount = decimal.given.get(0)
        return replace(found, default=Default(text_of(amount) or str(number_of(amount) or 0)))
    generator = _GENERATORS.get(name or "") or ("custom" if found.is_primary else None)
    return replace(found, default=Default(name or "an expression", is_computed=True), generator=generator)


def _related(found: Field, made: Made) -> Field:
    action = made.option("on_delete", None if found.kind == MANY_TO_MANY else 1)
    written = last_name(action.path).removeprefix("DB_") if isinstance(action, Library) else ""
    return replace(
        found,
        target=reference_to(made.option("to", 0)),
        target_field=text_of(made.option("to_field")),
        is_parent_link=bool(made.flag("parent_link")),
        on_delete=_ACTIONS.get(written),
        related_name=text_of(made.option("related_name")),
        through=reference_to(made.option("through")),
        join_table=text_of(made.option("db_table")),
    )


def _is_private(vm: Machine, made: Made) -> bool:
    """A subclass may add itself to its model without a column."""
    if isinstance(naming := attribute(vm, made.cls, "get_attname_column"), Closure):
        body = vm.enter(naming.node.at.path, naming.node.body) or ir.Body(())
        returned = [one.value for one in body.statements if isinstance(one, ir.Jump)]
        if any(isinstance(one, ir.ListOf) and one.items[1:] == (ir.Literal(None),) for one in returned):
            return True
    adding = attribute(vm, made.cls, "contribute_to_class")
    added = vm.enter(adding.node.at.path, adding.node.body) if isinstance(adding, Closure) else None
    calls = (one for one in (added.statements if added else ()) if isinstance(one, ir.Call))
    return any(ir.keyword(given) == "private_only" for call in calls for given in call.arguments)
