"""What an entity class is called, where it is stored, and what it inherits."""

from dataclasses import replace
from functools import cached_property

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class
from unwind_analysis.orms.java.jpa import columns
from unwind_analysis.orms.java.jpa.columns import IDS, Attribute
from unwind_analysis.orms.java.jpa.naming import Naming
from unwind_analysis.shapes.entities import Column
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, lineage, type_name
from unwind_model.spec import FieldType

SINGLE_TABLE, JOINED, TABLE_PER_CLASS = "SINGLE_TABLE", "JOINED", "TABLE_PER_CLASS"

# What the base classes of Spring Data and Panache declare beside an id.
_LIBRARY_BASES: dict[str, dict[str, FieldType]] = {
    "AbstractPersistable": {},
    "PanacheEntity": {},
    "AbstractAuditable": {
        **dict.fromkeys(("createdDate", "lastModifiedDate"), "datetime"),
        **dict.fromkeys(("createdBy_id", "lastModifiedBy_id"), "unknown"),
    },
}


class EntityClass:
    def __init__(self, vm: Machine, naming: Naming, cls: Class) -> None:
        self.vm = vm
        self.naming = naming
        self.cls = cls
        self.marks = Marks(vm, cls)
        self.lineage = lineage(vm, cls)

    def other(self, cls: Class) -> "EntityClass":
        return EntityClass(self.vm, self.naming, cls)

    @property
    def name(self) -> str:
        return self.marks.get("Entity").text("name") or self.cls.node.name or ""

    @cached_property
    def above(self) -> list[Class]:
        """The entities that it extends, the nearest first."""
        return [one for one in self.lineage[1:] if Marks(self.vm, one).has("Entity")]

    @cached_property
    def strategy(self) -> str:
        inheritance = Marks(self.vm, *reversed(self.lineage)).get("Inheritance")
        return "".join(inheritance.words("strategy")) or SINGLE_TABLE

    @property
    def home(self) -> "EntityClass":
        """The entity whose table holds its rows."""
        return self.other(self.above[-1]) if self.above and self.strategy == SINGLE_TABLE else self

    @cached_property
    def table(self) -> str:
        home = self.home
        return self.naming(home.marks.get("Table").text("name") or home.name)

    @cached_property
    def attributes(self) -> list[Attribute]:
        """Those of an entity above it are in that one's table, unless each class has a table of its own."""
        line = self.lineage
        own = line[: line.index(self.above[0])] if self._shares_with_parent else line
        mapped = [one for one in own if Marks(self.vm, one).has("Entity", "MappedSuperclass")]
        return list(columns.attributes_of(self.vm, self.cls, mapped[::-1]))

    @property
    def every_attribute(self) -> list[Attribute]:
        return list(columns.attributes_of(self.vm, self.cls, self.lineage))

    @property
    def key(self) -> list[Column]:
        vm = self.vm
        overrides = columns.overrides_of(vm, Marks(vm, *self.lineage))
        ids = (one for one in self.every_attribute if one.marks.has(*IDS))
        flat = [one for attribute in ids for one in columns.flattened(vm, attribute, overrides)]
        key = [columns.column_of(vm, one, mark, self.naming) for one, mark in flat]
        return key or [Column(name="id", column="id", type="bigint", at=self.cls.node.at, is_primary=True)]

    @property
    def library_columns(self) -> list[Column]:
        names = (type_name(one) for one in generics.library_bases(self.vm, self.cls))
        declared = next((_LIBRARY_BASES[name] for name in names if name in _LIBRARY_BASES), None)
        if declared is None or self._shares_with_parent:
            return []
        others = (
            Column(name=name, column=self.naming(name), type=neutral, at=self.cls.node.at, is_nullable=True)
            for name, neutral in declared.items()
        )
        return [replace(self.key[0], generator="autoincrement"), *others]

    @property
    def _shares_with_parent(self) -> bool:
        return bool(self.above) and self.strategy != TABLE_PER_CLASS
