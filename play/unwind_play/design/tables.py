"""Turn entities into tables."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from unwind_model.spec import Entity, EntityField, FieldType
from unwind_play.design.names import Name, Namespace, SpecText
from unwind_play.design.nodes import Column, Gap, Reference, Table, spec_value
from unwind_play.design.ordering import in_order
from unwind_play.design.selecting import DesignError

_REFERENCE = re.compile(r"ref\((.*)\)")
_TEXTS = ("string", "text", "uuid", "objectid")
_DEFAULTS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("string", "text"), (str,)),
    "enum": (str, int),
    **dict.fromkeys(("integer", "bigint"), (int,)),
    **dict.fromkeys(("float", "decimal"), (int, float)),
    "boolean": (bool,),
    "json": (dict, list),
}
_NOW = re.compile(r"(?i)now|current_timestamp|datetime_utc")


def tables_of(entities: Sequence[Entity], reserved: Collection[str]) -> tuple[Table, ...]:
    names, tables = Namespace("table", reserved), dict[str, Table]()
    for entity in sorted(entities, key=lambda one: one.id):
        table = _table(entity, names.add(re.sub(r"(?<=[a-z])Entity$", "", entity.name)), reserved)
        if (first := tables.setdefault(table.stored.lower(), table)) is not table:
            raise DesignError(f"{first.id} and {table.id} are one table, so give one the priority DONT")
    by_word = {word.lower(): one for one in tables.values() for word in (one.entity.name, one.id)} | tables
    linked = {one.name: _linked(one, by_word) for one in tables.values()}
    needs = {name: [c.reference.table for c in one.columns if c.reference] for name, one in linked.items()}
    return tuple(linked[name] for name, _ in in_order(needs))


def _table(entity: Entity, name: Name, reserved: Collection[str]) -> Table:
    fields = list({(one.column or one.name).lower(): one for one in entity.fields}.values())
    if not any(one.primary for one in fields):
        own = next((one for one in fields if (one.column or one.name).lower() == "id"), None)
        key = (own or EntityField(name="id", type="integer")).model_copy(update={"primary": True})
        fields = [key, *(one for one in fields if one is not own)]
    names, has_one_key = Namespace("field", reserved), sum(one.primary for one in fields) == 1
    columns = tuple(_column(entity, one, names.add(one.name), has_one_key) for one in fields)
    return Table(SpecText(entity.id), name, SpecText(entity.table or name.snake), columns, (), entity)


def _column(entity: Entity, field: EntityField, name: Name, has_one_key: bool) -> Column:
    written = field.type.removesuffix("[]")
    written = (field.key_type or "unknown") if _REFERENCE.fullmatch(written) else written
    kind: FieldType = next((one for one in get_args(FieldType) if one == written), "unknown")
    kind = "string" if kind == "enum" and not field.values else kind
    is_list, default = field.type.endswith("[]"), _default(field, kind)
    return Column(
        name,
        SpecText(field.name),
        SpecText(field.column or field.name),
        kind,
        is_list=is_list,
        is_nullable=field.nullable and not field.primary,
        is_primary=field.primary,
        is_unique=field.unique and not (field.primary and has_one_key),
        generated=None if is_list else _generator(field, kind, is_key=field.primary and has_one_key),
        default=spec_value(default),
        max_length=field.max_length if (field.max_length or 0) > 0 else None,
        values=tuple(spec_value(field.values or [])),
        gap=Gap(SpecText(f"{entity.id}#{field.name}"), "type", (SpecText(entity.id),))
        if kind == "unknown"
        else None,
    )


def _default(field: EntityField, kind: FieldType) -> Any:
    fitting = (list,) if field.type.endswith("[]") else _DEFAULTS.get(kind, ())
    is_listed = not field.values or isinstance(field.default, list) or field.default in field.values
    return field.default if type(field.default) in fitting and is_listed else None


def _generator(
    field: EntityField, kind: FieldType, *, is_key: bool
) -> Literal["autoincrement", "uuid", "now", "updated"] | None:
    """Any made-up text key becomes a UUID. A key that a Spec says nothing of is made up too."""
    said = field.generated
    if kind in ("datetime", "date"):
        is_now = said == "now" or _NOW.search(str(field.default_expression or field.default))
        return "updated" if said == "updated" else "now" if is_now else None
    is_made_up = said not in (None, "none") or (is_key and said is None and "ref(" not in field.type)
    if kind in ("integer", "bigint"):
        return "autoincrement" if is_key and is_made_up else None
    return (
        "uuid"
        if kind in _TEXTS and is_made_up and (said or kind == "uuid") and (is_key or said != "custom")
        else None
    )


def _linked(table: Table, tables: dict[str, Table]) -> Table:
    fields = {one.name: one for one in table.entity.fields}
    columns = tuple(_referring(table, one, fields.get(one.field), tables) for one in table.columns)
    named = {word: one for one in columns for word in (one.field, one.stored)}
    whole = (own for own in table.entity.uniques if own and set(own) <= set(named))
    uniques = dict.fromkeys(tuple(SpecText(word) for word in own) for own in whole)
    return replace(
        table, columns=columns, uniques=tuple(tuple(named[word] for word in own) for own in uniques)
    )


def _referring(table: Table, column: Column, field: EntityField | None, tables: dict[str, Table]) -> Column:
    found = _REFERENCE.fullmatch(field.type) if field else None
    target = tables.get(found[1].lower()) if found else None
    if target is None or len(target.key) != 1 or target.key[0].type == "unknown":
        return column
    (key,) = target.key
    if column.type != "unknown" and (column.type in _TEXTS) != (key.type in _TEXTS):
        # It refers to another column than the key, and the Spec does not say to which.
        return column
    own = (
        one
        for one in table.entity.relationships
        if one.kind == "belongsTo" and one.columns == [column.stored]
    )
    actions = next(((one.on_delete, one.on_update) for one in own), (None, None))
    return replace(column, type=key.type, gap=None, reference=Reference(target.name, key.name, *actions))
