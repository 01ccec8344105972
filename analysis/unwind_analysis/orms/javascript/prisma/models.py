"""Make entities of one Prisma schema, which may be spread over several files."""

import json
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.orms.javascript.prisma.parsing import ABSENT, Argument, Block, Member, Term
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column, Default, Entity, Relationship, action_named
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_model.spec import FieldType, Generator, RelationshipKind

_TYPES: dict[str, FieldType] = {
    "String": "string",
    "Int": "integer",
    "BigInt": "bigint",
    "Float": "float",
    "Decimal": "decimal",
    "Boolean": "boolean",
    "DateTime": "datetime",
    "Json": "json",
    "Bytes": "binary",
}
_NATIVE_TYPES: dict[str, FieldType] = {
    **dict.fromkeys(("Text", "TinyText", "MediumText", "LongText", "NText"), "text"),
    **dict.fromkeys(("Uuid", "UniqueIdentifier"), "uuid"),
    **dict.fromkeys(("Time", "Timetz"), "time"),
    "ObjectId": "objectid",
    "Date": "date",
}
_GENERATORS: dict[str, Generator] = {
    "autoincrement": "autoincrement",
    "sequence": "autoincrement",
    "uuid": "uuid",
    "cuid": "cuid",
    "ulid": "ulid",
    "auto": "objectid",
    "now": "now",
}


class DataModel:
    def __init__(self, blocks: list[Block]) -> None:
        self.models = {one.name: one for one in blocks if one.kind in ("model", "view")}
        self.enums = {one.name: one for one in blocks if one.kind == "enum"}
        self.composites = {one.name: one for one in blocks if one.kind == "type"}

    def entities(self) -> Iterator[Entity]:
        for model in self.models.values():
            if model.kind == "model":
                yield self._entity(model)
                yield from self._join_tables(model)

    def scalars(self, model: Block) -> list[Member]:
        return [one for one in model.members if one.type and one.type not in self.models]

    def schema(self, field: Member) -> Schema:
        """The client gives an enum's names, and a `Date` whatever the column's type."""
        if enum := self.enums.get(field.type):
            schema = schemas.enum_of(one.name for one in enum.members) if enum.members else {}
        elif field.type in self.composites:
            schema = {"type": "object"}
        else:
            kind = self._type(field) if field.type == "String" else _TYPES.get(field.type, "unknown")
            plain = Column(name=field.name, column=None, type=kind, at=field.at).schema
            schema = schemas.STRING if kind in ("decimal", "objectid") else plain
        return modified(schema, field)

    def _entity(self, model: Block) -> Entity:
        stored = {one.name: one.stored_name for one in self.scalars(model)}
        links = [one for one in model.members if one.type in self.models]
        targets = {name: self.models[one.type].stored_name for one in links for name in keys_of(one)}
        primary = [name for one in model.all("id") for name in one.names("fields", 0)]
        uniques = [one.names("fields", 0) for one in model.all("unique")]
        columns = (
            replace(
                self._column(one),
                is_primary="id" in one.attributes or one.name in primary,
                is_unique="unique" in one.attributes or (one.name,) in uniques,
                references=targets.get(one.name),
            )
            for one in self.scalars(model)
        )
        return Entity(
            name=model.name,
            table=model.stored_name,
            at=model.at,
            evidence=Evidence("orm", "prisma", model.at),
            columns=tuple(columns),
            relationships=tuple(self._relationship(model, one) for one in links),
            uniques=tuple(tuple(stored.get(name, name) for name in one) for one in uniques if len(one) > 1),
        )

    def _type(self, field: Member) -> FieldType:
        plain: FieldType = "enum" if field.type in self.enums else _TYPES.get(field.type, "unknown")
        native = _native_type(field).name.partition(".")[2]
        return "json" if field.type in self.composites else _NATIVE_TYPES.get(native, plain)

    def _column(self, field: Member) -> Column:
        values = self.enums[field.type].members if field.type in self.enums else []
        states, names = tuple(one.stored_name for one in values), tuple(one.name for one in values)
        given = field.attributes.get("default", ABSENT).get("value", 0)
        default = generator = None
        if isinstance(given, Term) and not values:
            sql = given.text("expression", 0) if given.name == "dbgenerated" else None
            generator = "uuid" if sql and "uuid" in sql else _GENERATORS.get(given.name, "custom")
            default = Default(sql, is_computed=True) if sql else None
        elif given is not None:
            default = Default(_data(given, field, dict(zip(names, states, strict=True))))
        length = _native_type(field).get("length", 0) if field.type == "String" else None
        return Column(
            name=field.name,
            column=field.stored_name,
            type=self._type(field),
            at=field.at,
            is_list=field.modifier == "[]",
            is_nullable=field.modifier == "?",
            default=default,
            generator="updated" if "updatedAt" in field.attributes else generator,
            max_length=length if type(length) is int else None,
            states=states,
            state_names=names if names != states else (),
        )

    def _relationship(self, model: Block, field: Member) -> Relationship:
        other = self._opposite(model, field)
        is_many = field.modifier == "[]"
        if is_many and other and other.modifier == "[]":
            through = None if keys_of(field) else f"_{_relation_name(model, field)}"
            return Relationship(
                name=field.name, kind="manyToMany", target=field.type, at=field.at, through=through
            )
        kind: RelationshipKind = "belongsTo" if keys_of(field) else "hasMany" if is_many else "hasOne"
        holder, key = (model, field) if keys_of(field) else (self.models[field.type], other or field)
        stored = {one.name: one.stored_name for one in holder.members}
        relation = key.attributes.get("relation", ABSENT)
        on_delete, on_update = (
            action_named("".join(relation.names(one))) for one in ("onDelete", "onUpdate")
        )
        return Relationship(
            name=field.name,
            kind=kind,
            target=field.type,
            at=field.at,
            columns=tuple(stored.get(name, name) for name in keys_of(key)),
            on_delete=on_delete or ("set null" if key.modifier == "?" else "restrict"),
            on_update=on_update or "cascade",
        )

    def _opposite(self, model: Block, field: Member) -> Member | None:
        target, name = self.models[field.type], _relation_name(model, field)
        back = (one for one in target.members if one.type == model.name and one is not field)
        return next((one for one in back if _relation_name(target, one) == name), None)

    def _join_tables(self, model: Block) -> Iterator[Entity]:
        """Column A points to the model that is first in the alphabet."""
        for field in model.members:
            other = self._opposite(model, field) if field.type in self.models else None
            if not other or (field.modifier, other.modifier) != ("[]", "[]") or keys_of(field):
                continue
            if (model.name, field.name) > (field.type, other.name):
                continue
            columns, relationships = [], []
            for letter, side, at in (("A", model, field.at), ("B", self.models[field.type], other.at)):
                ids = [self._type(one) for one in side.members if "id" in one.attributes]
                key: FieldType = ids[0] if ids else "unknown"
                table = side.stored_name
                columns.append(
                    Column(name=letter, column=letter, type=key, at=at, is_primary=True, references=table)
                )
                link = Relationship(name=letter, kind="belongsTo", target=side.name, at=at, columns=(letter,))
                relationships.append(replace(link, on_delete="cascade", on_update="cascade"))
            name = _relation_name(model, field)
            yield Entity(
                name=f"_{name}",
                table=f"_{name}",
                at=field.at,
                evidence=Evidence("orm", "prisma", field.at),
                columns=tuple(columns),
                relationships=tuple(relationships),
                is_join_table=True,
            )


def keys_of(field: Member) -> tuple[str, ...]:
    return field.attributes.get("relation", ABSENT).names("fields")


def modified(schema: Schema, field: Member) -> Schema:
    if field.modifier == "[]":
        return schemas.array_of(schema)
    return schemas.nullable(schema) if field.modifier == "?" else schema


def _relation_name(model: Block, field: Member) -> str:
    given = field.attributes.get("relation", ABSENT).text("name", 0)
    return given or "To".join(sorted((model.name, field.type)))


def _native_type(field: Member) -> Term:
    return next((one for name, one in field.attributes.items() if "." in name), ABSENT)


def _data(given: Argument, field: Member, states: dict[str, str]) -> object:
    if isinstance(given, list):
        return [_data(one, field, states) for one in given]
    if isinstance(given, Term):
        return states.get(given.name, given.name)
    try:
        return json.loads(given) if field.type == "Json" and isinstance(given, str) else given
    except (ValueError, RecursionError):
        return given
