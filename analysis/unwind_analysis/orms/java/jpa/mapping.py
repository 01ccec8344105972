"""Map entity classes to tables: their keys, their discriminators and their attributes."""

from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.frameworks.spring.catalog import is_concrete
from unwind_analysis.orms.java.jpa import columns
from unwind_analysis.orms.java.jpa.associations import COLLECTIONS, TO_ONE, Association
from unwind_analysis.orms.java.jpa.columns import IDS
from unwind_analysis.orms.java.jpa.hierarchy import JOINED, SINGLE_TABLE, TABLE_PER_CLASS, EntityClass
from unwind_analysis.orms.java.jpa.tables import Table, Tables
from unwind_analysis.shapes.entities import Check, Column, Entity


def map_classes(classes: list[EntityClass]) -> list[Entity]:
    tables = Tables()
    extended = {parent for one in classes for parent in one.above}
    stored = [one for one in classes if one.strategy != TABLE_PER_CLASS or is_concrete(one.cls)]
    for one in sorted(stored, key=lambda one: len(one.lineage)):
        table = tables.open(one)
        constraints = one.marks.get("Table").nested(one.vm, "uniqueConstraints")
        listed = (constraint.texts("columnNames") for constraint in constraints)
        table.uniques += [tuple(one.naming(name) for name in names) for names in listed if names]
        table.checks += _checks(one)
        for column in (*one.library_columns, *_inheritance_columns(one, is_extended=one.cls in extended)):
            table.add(column)
        _map_attributes(tables, table, one)
    # A collection may add its columns to the other side's table, so that must be there first.
    for one in stored:
        for attribute in one.attributes:
            if attribute.marks.has(*COLLECTIONS):
                Association(tables, one, attribute).map_collection()
    return tables.entities()


def _checks(entity: EntityClass) -> Iterator[Check]:
    """Hibernate has `@Check`, and Jakarta Persistence has `check` on a table and on a column."""
    for marks in (entity.marks, *(one.marks for one in entity.attributes)):
        held = (
            *marks.get("Checks").nested(entity.vm, "value"),
            *marks.get("Table", "Column").nested(entity.vm, "check"),
        )
        for one in (*marks.every("Check"), *held):
            yield Check(one.text("constraints", "constraint"), one.at or entity.cls.node.at, one.text("name"))


def _inheritance_columns(entity: EntityClass, *, is_extended: bool) -> list[Column]:
    """Return the key that joins it to its parent's table, or the column that tells its subclasses apart."""
    marks = entity.marks
    if entity.above and entity.strategy == JOINED:
        parent, given = entity.other(entity.above[0]).table, marks.get("PrimaryKeyJoinColumn").text("name")
        return [
            replace(
                key,
                column=entity.naming(given) if given else key.column,
                generator=None,
                is_primary=True,
                references=parent,
            )
            for key in entity.key
        ]
    is_needed = is_extended and entity.strategy == SINGLE_TABLE and not marks.has("DiscriminatorFormula")
    if entity.above or not (is_needed or marks.has("DiscriminatorColumn")):
        return []
    name = entity.naming(marks.get("DiscriminatorColumn").text("name") or "DTYPE")
    return [Column(name=name, column=name, type="string", at=entity.cls.node.at)]


def _map_attributes(tables: Tables, table: Table, entity: EntityClass) -> None:
    vm, overrides = entity.vm, columns.overrides_of(entity.vm, entity.marks)
    # The parts of the id that an association stores. None stands for the whole id.
    derived = {mark.text("value") for one in entity.attributes for mark in one.marks.every("MapsId")}
    # The rows of the other classes in the table leave its columns empty.
    is_shared = entity.home is not entity
    for attribute in entity.attributes:
        is_key = attribute.marks.has(*IDS)
        for one, mark in columns.flattened(vm, attribute, overrides):
            if one.marks.has(*TO_ONE):
                Association(tables, entity, one).map_reference(is_key=is_key)
            elif not one.marks.has(*COLLECTIONS) and not (is_key and {None, one.own_name} & derived):
                column = columns.column_of(vm, one, mark, entity.naming)
                is_nullable = (column.is_nullable or is_shared) and not is_key
                table.add(replace(column, is_primary=is_key, is_nullable=is_nullable))
