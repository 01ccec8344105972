"""Find the target's entity for each table of the design, and compare their columns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from unwind_analysis.catalog import Catalog
from unwind_analysis.saved_drift.sides import is_scanned
from unwind_analysis.saved_drift.traits import differing_traits
from unwind_analysis.shapes import entities
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.text import Span
from unwind_model.spec import EntityField
from unwind_play.design.nodes import Column, Design, Table
from unwind_play.verifying.markers import Markers, letters
from unwind_play.verifying.report import Deviation
from unwind_play.verifying.rescan import Rescan
from unwind_play.verifying.type_maps import TypeMap


def pair_tables(design: Design, rescan: Rescan, markers: Markers) -> dict[str, Entity]:
    """Return the entities by the tables' ids. A migration alone declares a table too."""
    spare = sorted(rescan.entities, key=lambda one: one.table is None)
    found: dict[str, Entity] = {}

    def marked(table: Table) -> list[Entity]:
        ids = [table.id, *(table.entity.aliases or ())]
        return markers.choose(ids, ((span_of(rescan.catalog, one), one) for one in spare))

    rounds: tuple[Callable[[Table], list[Entity]], ...] = (
        lambda table: [one for one in spare if one.table == table.stored],
        marked,
        lambda table: [one for one in spare if letters(one.name) == letters(table.name.snake)],
    )
    for candidates in rounds:
        for table in design.tables:
            if table.id not in found and (own := candidates(table)):
                found[table.id] = own[0]
                spare = [one for one in spare if one is not own[0]]
    return found


def table_deviations(
    table: Table, entity: Entity, catalog: Catalog, types: TypeMap, homes: Mapping[str, str]
) -> Iterator[Deviation]:
    """`homes` has the target's table for each of the design's, by its name."""
    at, title = span_of(catalog, entity), table.entity.name

    def deviation(subject: str, told: str, where: entities.Column | None = None) -> Deviation:
        return Deviation(f"{subject} {told}.", span_of(catalog, where) if where else at, (subject, told))

    if table.entity.table and entity.table != table.stored:
        actual = f"the table {entity.table}" if entity.table else "no table"
        yield deviation(title, f"has {actual} in the code, but the table {table.stored} in the Spec")
    spare = list(entity.columns)
    partners: dict[str, str] = {}
    for column in table.columns:
        subject = f"{title}.{column.field}"
        if not (found := _partner(column, spare, table)):
            yield deviation(subject, "is in the Spec, but the code has no such column")
            continue
        spare.remove(found)
        partners |= {name: column.stored for name in (found.name, found.column) if name}
        if traits := list(differing_traits(*_comparable(table, column, found, types, homes), {})):
            promised, actual = (
                " and ".join(side) for side in zip(*(one[1:3] for one in traits), strict=True)
            )
            yield deviation(subject, f"is {actual} in the code, but {promised} in the Spec", found)
    # A person may have listed only the columns that matter.
    for extra in spare if is_scanned(table.entity) else ():
        yield deviation(f"{title}.{extra.name}", "is a column that is not in the Spec", extra)
    uniques = [{partners.get(name, name) for name in own} for own in entity.uniques]
    for own in (own for own in table.uniques if len(own) > 1):
        if {one.stored for one in own} not in (*uniques, {one.stored for one in table.key}):
            subject = f"{title}({', '.join(one.field for one in own)})"
            yield deviation(subject, "is not unique in the code, but unique in the Spec")


def span_of(catalog: Catalog, declared: Entity | entities.Column) -> Span:
    return catalog.details.span(declared.at, declared.name) or Span(declared.at.path, 0, 0)


def _partner(column: Column, spare: list[entities.Column], table: Table) -> entities.Column | None:
    stored = {one.stored for one in table.columns}
    names = {letters(column.field), letters(column.name.snake)}
    renamed = (one for one in spare if letters(one.name) in names and one.column not in stored)
    return next((one for one in spare if one.column == column.stored), None) or next(renamed, None)


def _comparable(
    table: Table, column: Column, found: entities.Column, types: TypeMap, homes: Mapping[str, str]
) -> tuple[EntityField, entities.Column]:
    """Put both sides so that what the kit's type map allows is no difference."""
    if types.allows(column, found.type + "[]" * found.is_list):
        found = replace(found, type=column.type, is_list=column.is_list)
    target = homes.get(column.reference.table.snake) if column.reference and not column.is_list else None
    # Not every database keeps a length, and a key that the Spec does not know of does no harm.
    length = column.max_length and (found.max_length or column.max_length)
    found = replace(found, max_length=length, references=target and found.references)
    is_stated = any(one.name == column.field and one.column for one in table.entity.fields)
    field = EntityField(
        name=column.field,
        column=column.stored if is_stated else None,
        type=(f"ref({target})" if target else column.type) + "[]" * column.is_list,
        key_type=column.type,
        nullable=column.is_nullable,
        primary=column.is_primary,
        unique=column.is_unique or any(own == (column,) for own in table.uniques),
        values=list(column.values) or None,
        max_length=column.max_length,
        evidence="orm" if types.is_exact else None,
    )
    return field, found
