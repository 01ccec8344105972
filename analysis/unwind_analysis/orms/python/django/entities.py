"""Restate a model as an entity."""

from unwind_analysis import ir
from unwind_analysis.orms.python.django.declarations import last_name
from unwind_analysis.orms.python.django.fields import FOREIGN_KEY, MANY_TO_MANY, ONE_TO_ONE, TYPES, Field
from unwind_analysis.orms.python.django.tables import Table, Tables
from unwind_analysis.shapes.entities import Check, Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_model.spec import RelationshipKind

_KINDS: dict[str, RelationshipKind] = {
    FOREIGN_KEY: "belongsTo",
    ONE_TO_ONE: "belongsTo",
    MANY_TO_MANY: "manyToMany",
}


def entity_of(tables: Tables, table: Table, at: ir.Site) -> Entity:
    uniques = [
        tuple(field.column if (field := table.field(name)) else name for name in names)
        for names in table.uniques
    ]
    return Entity(
        name=table.name,
        table=table.table,
        at=at,
        evidence=Evidence("orm", "django", at),
        columns=tuple(
            _column(tables, one, one.at or at, is_unique=one.is_unique or (one.column,) in uniques)
            for one in table.own
            if one.kind != MANY_TO_MANY
        ),
        relationships=tuple(
            _relationship(tables, table, one, one.at or at) for one in table.own if one.target
        ),
        uniques=tuple(one for one in uniques if len(one) > 1),
        checks=(
            *(_positive(one, one.at or at) for one in table.own if "Positive" in one.kind),
            *table.checks,
        ),
    )


def _positive(field: Field, at: ir.Site) -> Check:
    rule = f"{field.name} is None or " * field.is_nullable + f"{field.name} >= 0"
    return Check(f'"{field.column}" >= 0', at, rule=rule)


def _column(tables: Tables, field: Field, at: ir.Site, *, is_unique: bool) -> Column:
    stored, target = tables.stored_as(field.item or field), tables.target(field)
    kind, (states, names) = TYPES[stored.kind], (field.item or field).choices
    return Column(
        name=field.name,
        column=field.column,
        type=kind,
        at=at,
        is_list=field.kind == "ArrayField",
        is_nullable=field.is_nullable,
        is_primary=field.is_primary,
        is_unique=is_unique and not field.is_primary,
        default=None if field.generator in ("now", "uuid") else field.default,
        generator=field.generator,
        max_length=field.limits.get("maxLength") if kind == "string" else None,
        states=() if kind == "boolean" else states,
        state_names=() if kind == "boolean" else names,
        references=target.table if target else None,
    )


def _relationship(tables: Tables, table: Table, field: Field, at: ir.Site) -> Relationship:
    target, through = tables.target(field), None
    if field.through:
        joining = tables.of(tables.model(field.through))
        through = joining.table if joining else None
    elif field.kind == MANY_TO_MANY:
        through = field.join_table or f"{table.table}_{field.name}"
    return Relationship(
        name=field.name,
        kind=_KINDS[field.kind],
        target=target.name if target else last_name(field.target.name if field.target else ""),
        at=at,
        columns=(field.column,) if field.is_key else (),
        through=through,
        on_delete=field.on_delete,
    )
