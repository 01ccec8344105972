"""The persistent attributes of a class, and the columns of those that hold values."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import CONSTANT, ENUM, METHOD, Member
from unwind_analysis.evaluate.values import Class, Scope, Value, base_of
from unwind_analysis.orms.java.jpa.naming import Naming
from unwind_analysis.shapes.entities import Column, Default
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Mark, Marks, lineage, type_name
from unwind_model.spec import FieldType, Generator

IDS = ("Id", "EmbeddedId")

_TYPE_NAMES: dict[FieldType, str] = {
    "string": "String char Character URL URI Locale Currency",
    "integer": "int Integer short Short byte Byte Year",
    "bigint": "long Long BigInteger",
    "float": "float Float double Double",
    "decimal": "BigDecimal",
    "boolean": "boolean Boolean",
    "date": "LocalDate",
    "time": "LocalTime OffsetTime Time",
    "datetime": "Instant LocalDateTime OffsetDateTime ZonedDateTime Date Calendar Timestamp DateTime",
    "duration": "Duration",
    "uuid": "UUID",
    "binary": "[] Blob",
    "text": "Clob",
}
_TYPES = {name: neutral for neutral, names in _TYPE_NAMES.items() for name in names.split()}
_GENERATED: dict[str, Generator] = {
    **dict.fromkeys(("CreationTimestamp", "CreatedDate"), "now"),
    **dict.fromkeys(("UpdateTimestamp", "LastModifiedDate"), "updated"),
    "UuidGenerator": "uuid",
}
_MOST_EMBEDDED = 6


class Attribute(NamedTuple):
    name: str
    type: Value
    marks: Marks
    member: Member

    @property
    def own_name(self) -> str:
        """Its name without those of the attributes that embed it."""
        return self.name.rpartition(".")[2]

    @property
    def at(self) -> ir.Site:
        return self.member.node.at or self.member.owner.node.at


def attributes_of(vm: Machine, cls: Class, owners: list[Class]) -> Iterator[Attribute]:
    """Yield what some of an entity's classes declare: by getters, if that is where the id is marked."""
    scopes: dict[Class, Scope] = generics.scopes_of(vm, cls)
    every = [one for owner in lineage(vm, cls) for one in reflection.members_of(vm, owner)]
    by_getter = any(METHOD in one.modifiers and Marks(vm, one).has(*IDS) for one in every)
    for member in (one for owner in owners for one in reflection.members_of(vm, owner)):
        getter = re.fullmatch(r"(?:get|is)([A-Z]\w*)", member.name) if not member.parameters else None
        is_method, marks = METHOD in member.modifiers, Marks(vm, member)
        if (
            member.modifiers & {"static", "transient"}
            or marks.has("Transient", "Formula", "JoinFormula")
            or is_method != by_getter
        ):
            continue
        if getter or not is_method:
            name = _decapitalised(getter[1]) if getter and is_method else member.name
            yield Attribute(name, generics.type_of(vm, member, scopes), marks, member)


def overrides_of(vm: Machine, marks: Marks) -> dict[str, Mark]:
    given = [*marks.every("AttributeOverride"), *marks.get("AttributeOverrides").nested(vm, "value")]
    return {one.text("name") or "": column for one in given for column in one.nested(vm, "column")}


def embedded_class(vm: Machine, declared: Value, marks: Marks) -> Class | None:
    cls = base_of(declared)
    is_embedded = isinstance(cls, Class) and (
        marks.has("Embedded", "EmbeddedId") or Marks(vm, cls).has("Embeddable")
    )
    return (
        cls if isinstance(cls, Class) and is_embedded and not marks.has("Convert", "JdbcTypeCode") else None
    )


def flattened(
    vm: Machine, attribute: Attribute, overrides: dict[str, Mark], depth: int = 0
) -> Iterator[tuple[Attribute, Mark]]:
    """Yield an attribute, or those of the object that it embeds, each with the `@Column` that applies."""
    cls = embedded_class(vm, attribute.type, attribute.marks)
    if cls is None or depth >= _MOST_EMBEDDED:
        yield attribute, overrides.get(attribute.name) or attribute.marks.get("Column")
        return
    start = f"{attribute.name}."
    outer = {name.removeprefix(start): one for name, one in overrides.items() if name.startswith(start)}
    for inner in attributes_of(vm, cls, lineage(vm, cls)[::-1]):
        for one, mark in flattened(vm, inner, overrides_of(vm, attribute.marks) | outer, depth + 1):
            yield one._replace(name=start + one.name), mark


def column_of(vm: Machine, attribute: Attribute, mark: Mark, naming: Naming) -> Column:
    marks, name = attribute.marks, type_name(attribute.type)
    length, value = mark.number("length"), attribute.member.node.value
    column = Column(
        name=attribute.name,
        column=naming(mark.text("name") or attribute.own_name),
        type=_neutral(name, marks, mark),
        at=attribute.at,
        is_primary=marks.has("Id"),
        is_unique=bool(mark.flag("unique")) and not marks.has("Id"),
        is_nullable=not (name[:1].islower() or mark.flag("nullable") is False or marks.has("Id", "NotNull")),
        default=Default(value.value) if isinstance(value, ir.Literal) and value.value is not None else None,
        generator=_generator(name, marks),
        max_length=int(length) if length else None,
    )
    cls = base_of(attribute.type)
    if not isinstance(cls, Class) or ENUM not in reflection.modifiers_of(cls) or marks.has("Convert"):
        return column
    names = tuple(one.name for one in reflection.members_of(vm, cls) if CONSTANT in one.modifiers)
    states = names if marks.get("Enumerated").words("value") == ["STRING"] else tuple(range(len(names)))
    initial = value.name if isinstance(value, ir.Member | ir.Name) and value.name in names else None
    default = Default(states[names.index(initial)]) if initial else None
    return replace(column, type="enum", states=states, state_names=names, default=default)


def _neutral(name: str, marks: Marks, mark: Mark) -> FieldType:
    definition = f"{mark.text('columnDefinition')} {marks.get('JdbcTypeCode').words('value')}".lower()
    if "json" in definition:
        return "json"
    if name == "String" and (marks.has("Lob") or re.search("text|clob", definition)):
        return "text"
    temporal: dict[str, FieldType] = {"DATE": "date", "TIME": "time"}
    return temporal.get("".join(marks.get("Temporal").words("value"))) or _TYPES.get(name, "unknown")


def _generator(name: str, marks: Marks) -> Generator | None:
    if own := next((one for mark, one in _GENERATED.items() if marks.has(mark)), None):
        return own
    if not (mark := marks.get("GeneratedValue")):
        return None
    custom = marks.get("GenericGenerator").text("strategy")
    hints = f"{name} {mark.words('strategy')} {mark.text('generator')} {custom}"
    return (
        "uuid" if "uuid" in hints.lower() else "custom" if marks.has("GenericGenerator") else "autoincrement"
    )


def _decapitalised(name: str) -> str:
    return name if name[:2].isupper() and len(name) > 1 else name[0].lower() + name[1:]
