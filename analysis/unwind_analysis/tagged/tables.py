"""Hold a block of DDL, or an entity's JSON Schema, against the code's entities."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.fields.shape import Shape
from unwind_analysis.drift.fields.stated import Stated
from unwind_analysis.drift.promises import Written
from unwind_analysis.saved_drift.traits import differing_traits
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.storing import id_of, spelled_type
from unwind_analysis.tagged.blocks import BlockError, Compared, Outcome
from unwind_analysis.text import Span, Text
from unwind_model.spec import EntityField

# The types of the columns that a JSON type can stand for, its usual one first.
_STORED_AS = {
    "string": ("string", "text", "uuid", "objectid", "enum", "date", "time", "datetime", "duration"),
    "integer": ("integer", "bigint"),
    "number": ("float", "decimal", "integer", "bigint"),
    "boolean": ("boolean",),
}
# Libraries differ on how these look in JSON.
_FREE_IN_JSON = ("decimal", "binary", "json", "bigint")


class _Stated(NamedTuple):
    field: EntityField
    span: Span


def compare_ddl(catalog: Catalog, file: str, text: Text, own: Entity | None) -> Compared:
    """A table goes by its name. A sole one with another name is taken for the item's `own` entity."""
    from unwind_analysis.domain.sql_scripts import statements_in_script
    from unwind_analysis.domain.sql_tables import tables_in

    def span(declared: Entity | Column) -> Span:
        return Span(file, declared.at.ordinal, declared.at.ordinal + len(declared.name.encode()))

    tables = tables_in((file, one) for one in statements_in_script(text.data))
    if not tables:
        raise BlockError("its CREATE TABLE is not understood")
    named = {one.name.lower(): one for one in catalog.entities}
    named |= {one.table.lower(): one for one in (*catalog.entities, own) if one and one.table}
    result = Compared([], [])
    for table in tables:
        entity = named.get(table.name.lower()) or (own if len(tables) == 1 else None)
        if entity is None:
            if not catalog.analysis.gaps:
                result.outcomes.append(_unknown_table(table, own, span(table)))
            continue
        columns = {(one.column or one.name).lower(): one for one in entity.columns}
        stated = {
            one.name.lower(): _Stated(_field(one, columns.get(one.name.lower()), entity, named), span(one))
            for one in table.columns
        }
        found = [*_compare(catalog, entity, columns, stated, span(table))]
        if entity.table and entity.table.lower() != table.name.lower():
            sides = f"the table {table.name}", f"the table {entity.table}"
            found.append(_outcome(catalog, entity, None, *sides, span(table)))
        result.outcomes.extend(found)
        result.borne_out.extend([id_of(entity)] * bool(entity.columns and not found))
    return result


def compare_row(catalog: Catalog, entity: Entity, written: Written, reader: Stated) -> Compared:
    """A schema may list the entity's relationships too."""
    schema = reader.schema(written)
    properties = reader.shape(schema).properties if schema else None
    if not properties:
        return Compared([], [])
    columns = {one.name: one for one in entity.columns}
    names = {one.column: one.name for one in entity.columns if one.column not in columns}
    related, stated = {one.name for one in entity.relationships} - columns.keys(), {}
    for name, holders in properties.items():
        own, inner = names.get(name, name), holders[0]["properties"][name]
        if isinstance(inner, dict) and own not in related:
            field = _property(name, reader.shape(inner), columns.get(own))
            stated[own] = _Stated(field, reader.place(inner).key_span)
    found = list(_compare(catalog, entity, columns, stated, written.span))
    return Compared(found, [id_of(entity)] * bool(columns and not found))


def _compare(
    catalog: Catalog, entity: Entity, columns: dict[str, Column], stated: dict[str, _Stated], whole: Span
) -> Iterator[Outcome]:
    # An entity with no columns at all has them somewhere that was not read.
    for name, (field, span) in stated.items() if columns else ():
        if name not in columns:
            yield _outcome(catalog, entity, field.name, "a column", None, span)
        elif traits := list(differing_traits(field, columns[name], {})):
            promised, actual = (
                " and ".join(side) for side in zip(*(one[1:3] for one in traits), strict=True)
            )
            yield _outcome(catalog, entity, columns[name].name, promised, actual, span)
    for name, column in columns.items():
        if name not in stated:
            yield _outcome(catalog, entity, column.name, None, "a column", whole)


def _field(stated: Column, actual: Column | None, entity: Entity, tables: dict[str, Entity]) -> EntityField:
    """An index or a key may be added by a statement that is not quoted, so their absence says nothing."""
    said: dict[str, Any] = {"type": spelled_type(stated)}
    # Such a primary key would add NOT NULL, and no code declares the columns of an ORM's own join table.
    if not (entity.is_join_table or (actual and actual.is_primary)):
        said["nullable"] = stated.is_nullable
    if stated.references:
        target = tables.get(stated.references.lower())
        said |= {"type": f"ref({(target and target.table) or stated.references})", "key_type": stated.type}
    # Many databases store an enum or a UUID as a string, and some have no booleans.
    if actual and not stated.references and _may_store(stated, actual):
        said["type"] = "unknown"
    said |= {"primary": True} if stated.is_primary else {}
    said |= {"unique": True} if stated.is_unique else {}
    said |= {"max_length": stated.max_length} if stated.max_length and actual and actual.max_length else {}
    said |= {"values": list(stated.states)} if stated.states else {}
    return EntityField(name=stated.name, **said)


def _may_store(stated: Column, actual: Column) -> bool:
    return (stated.type, actual.type) in {
        ("text", "enum"),
        ("text", "uuid"),
        ("text", "json"),
        ("integer", "boolean"),
        ("enum", "string"),
        ("enum", "text"),
    }


def _property(name: str, shape: Shape, actual: Column | None) -> EntityField:
    said: dict[str, Any] = {"nullable": shape.is_nullable} if shape.types else {}
    kinds = [one for own in sorted(shape.types or ()) for one in _STORED_AS.get(own, ())]
    if actual and kinds and (actual.is_list or actual.type not in (*kinds, *_FREE_IN_JSON, "enum")):
        said["type"] = kinds[0]
    if isinstance(length := shape.value("maxLength"), int) and actual and actual.max_length:
        said["max_length"] = length
    if shape.values:
        said["values"] = list(map(str, shape.values))
    return EntityField(name=name, **said)


def _outcome(
    catalog: Catalog, entity: Entity, field: str | None, promised: str | None, actual: str | None, span: Span
) -> Outcome:
    declared = next((one for one in entity.columns if one.name == field), entity)
    title = f"{entity.name}.{field}" if field else entity.name
    if promised and actual:
        message = f"{title} is {actual} in the code, but {promised} in {span.path}."
    elif promised:
        message = f"{title} is in {span.path}, but the code has no such column."
    else:
        message = f"{title} is a column that is not in {span.path}."
    in_code, sure = catalog.details.span(declared.at, declared.name), entity.evidence.confidence
    return Outcome(id_of(entity), field or "table", title, message, promised, actual, span, in_code, sure)


def _unknown_table(table: Entity, own: Entity | None, span: Span) -> Outcome:
    title = f"table {table.name}"
    message = f"The {title} is in {span.path}, but the code has no such entity."
    return Outcome(id_of(own) if own else None, title, title, message, "a table", None, span, None, 1.0)
