"""The tables that are being filled, since one entity may add columns to another's."""

from dataclasses import dataclass, field, replace

from unwind_analysis import ir
from unwind_analysis.orms.java.jpa.hierarchy import EntityClass
from unwind_analysis.shapes.entities import Check, Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence

_EVIDENCE = Evidence("orm", "jpa")


@dataclass
class Table:
    entity: Entity
    columns: dict[str | None, Column] = field(default_factory=dict)
    relationships: list[Relationship] = field(default_factory=list)
    uniques: list[tuple[str, ...]] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def add(self, column: Column) -> None:
        """Two attributes may share a column, as an id and the association that it is derived from do."""
        known = self.columns.get(column.column, column)
        self.columns[column.column] = replace(
            known,
            references=known.references or column.references,
            is_primary=known.is_primary or column.is_primary,
        )


class Tables:
    """Two services may each have a table of one name, so a table goes by the folder that declares it too."""

    def __init__(self) -> None:
        self._tables: dict[tuple[str, str], Table] = {}

    def open(self, owner: EntityClass) -> Table:
        home = owner.home
        entity = Entity(name=home.name, table=home.table, at=home.cls.node.at, evidence=_EVIDENCE)
        return self._tables.setdefault(_key(entity.at, home.table), Table(entity))

    def open_join_table(self, name: str, at: ir.Site) -> Table:
        entity = Entity(name=name, table=name, at=at, evidence=_EVIDENCE, is_join_table=True)
        return self._tables.setdefault(_key(at, name), Table(entity))

    def find(self, owner: EntityClass) -> Table | None:
        return self._tables.get(_key(owner.home.cls.node.at, owner.table))

    def entities(self) -> list[Entity]:
        return [
            replace(
                one.entity,
                columns=tuple(one.columns.values()),
                relationships=tuple(one.relationships),
                uniques=tuple(one.uniques),
                checks=tuple(one.checks),
            )
            for one in self._tables.values()
        ]


def _key(at: ir.Site, table: str) -> tuple[str, str]:
    module, has_sources, _ = at.path.partition("src/main/")
    return module if has_sources else "", table
