"""Map entity classes to tables: inheritance, keys, associations and the tables that those add."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, base_of
from unwind_analysis.orms.java.jpa import columns
from unwind_analysis.orms.java.jpa.columns import IDS, Attribute, Naming
from unwind_analysis.shapes.entities import Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.classes import MAPS
from unwind_analysis.typings.java.marks import ABSENT, Mark, Marks, lineage, type_name
from unwind_model.spec import FieldType, ReferentialAction, RelationshipKind

_TO_ONE = ("ManyToOne", "OneToOne")
_TO_MANY = ("OneToMany", "ManyToMany")
# What the base classes of Spring Data and Panache declare.
_LIBRARY_IDS = ("AbstractPersistable", "AbstractAuditable", "PanacheEntity")


@dataclass
class _Table:
    entity: Entity
    columns: dict[str | None, Column] = field(default_factory=dict)
    relationships: list[Relationship] = field(default_factory=list)

    def add(self, column: Column) -> None:
        """Two attributes may share a column, as an id and the association that it is derived from do."""
        known = self.columns.get(column.column)
        merged = known and replace(
            known,
            references=known.references or column.references,
            is_primary=known.is_primary or column.is_primary,
        )
        self.columns[column.column] = merged or column


class Mapper:
    def __init__(self, vm: Machine, naming: Naming, *, is_boot: bool) -> None:
        self._vm = vm
        self._naming = naming
        self._is_boot = is_boot
        self._tables: dict[str, _Table] = {}

    def map(self, classes: list[Class]) -> list[Entity]:
        for cls in sorted(classes, key=lambda one: len(lineage(self._vm, one))):
            self._map_class(cls, classes)
        # An association adds its columns to the other side's table, so that must be there first.
        for cls in classes:
            for attribute in self._own_attributes(cls):
                self._map_collection(cls, attribute)
        return [
            replace(one.entity, columns=tuple(one.columns.values()), relationships=tuple(one.relationships))
            for one in self._tables.values()
        ]

    def _entities_above(self, cls: Class) -> list[Class]:
        return [one for one in lineage(self._vm, cls) if Marks(self._vm, one).has("Entity")] or [cls]

    def _strategy(self, cls: Class) -> str:
        return (
            "".join(Marks(self._vm, *lineage(self._vm, cls)[::-1]).get("Inheritance").words("strategy"))
            or "SINGLE_TABLE"
        )

    def _name(self, cls: Class) -> str:
        return Marks(self._vm, cls).get("Entity").text("name") or cls.node.name or ""

    def _table_name(self, cls: Class) -> str:
        home = self._entities_above(cls)[-1] if self._strategy(cls) == "SINGLE_TABLE" else cls
        return self._naming(Marks(self._vm, home).get("Table").text("name") or self._name(home))

    def _own_attributes(self, cls: Class) -> Iterator[Attribute]:
        """Those of an entity above it are in that one's table, unless each class has a table of its own."""
        line, above = lineage(self._vm, cls), self._entities_above(cls)[1:]
        own = line[: line.index(above[0])] if above and self._strategy(cls) != "TABLE_PER_CLASS" else line
        mapped = [one for one in own if Marks(self._vm, one).has("Entity", "MappedSuperclass")]
        return columns.attributes_of(self._vm, cls, mapped[::-1])

    def _key(self, cls: Class) -> list[Column]:
        vm = self._vm
        attributes = (one for one in columns.attributes_of(vm, cls, lineage(vm, cls)) if one.marks.has(*IDS))
        overrides = columns.overrides_of(vm, Marks(vm, *lineage(vm, cls)))
        flat = [one for attribute in attributes for one in columns.flattened(vm, attribute, overrides)]
        key = [columns.column_of(vm, one, mark, self._naming) for one, mark in flat]
        return key or [Column(name="id", column="id", type="bigint", at=cls.node.at, is_primary=True)]

    def _open(self, name: str, entity: str, at: ir.Site, *, is_join_table: bool = False) -> _Table:
        made = Entity(
            name=entity, table=name, at=at, evidence=Evidence("orm", "jpa"), is_join_table=is_join_table
        )
        return self._tables.setdefault(name, _Table(made))

    def _map_class(self, cls: Class, every: list[Class]) -> None:
        vm, marks, above = self._vm, Marks(self._vm, cls), self._entities_above(cls)[1:]
        strategy = self._strategy(cls)
        if (
            strategy == "TABLE_PER_CLASS"
            and "abstract" in (cls.node.declaration or ir.Declaration((), frozenset())).modifiers
        ):
            return
        table = self._open(self._table_name(cls), self._name(cls), cls.node.at)
        uniques = (
            tuple(map(self._naming, one.texts("columnNames")))
            for one in marks.get("Table").nested(vm, "uniqueConstraints")
        )
        table.entity = replace(table.entity, uniques=(*table.entity.uniques, *filter(None, uniques)))
        if any(type_name(one) in _LIBRARY_IDS for one in generics.library_bases(vm, cls)):
            table.add(replace(self._key(cls)[0], generator="autoincrement"))
        if above and strategy == "JOINED":
            for key in self._key(cls):
                name = self._naming(marks.get("PrimaryKeyJoinColumn").text("name") or key.column or "")
                table.add(
                    replace(
                        key,
                        column=name,
                        generator=None,
                        is_primary=True,
                        references=self._table_name(above[0]),
                    )
                )
        has_subclasses = any(cls in self._entities_above(one)[1:] for one in every)
        if not above and (
            marks.has("DiscriminatorColumn") or (has_subclasses and strategy == "SINGLE_TABLE")
        ):
            name = self._naming(marks.get("DiscriminatorColumn").text("name") or "DTYPE")
            table.add(Column(name=name, column=name, type="string", at=cls.node.at))
        overrides, attributes = columns.overrides_of(vm, marks), list(self._own_attributes(cls))
        derived = {
            name
            for one in attributes
            if one.marks.has("MapsId")
            for name in [one.marks.get("MapsId").text("value")]
        }
        for attribute in (one for one in attributes if not one.marks.has(*_TO_MANY, "ElementCollection")):
            is_key = attribute.marks.has(*IDS)
            for one, mark in columns.flattened(vm, attribute, overrides):
                if one.marks.has(*_TO_ONE):
                    self._to_one(table, one, is_key=is_key)
                elif not (is_key and {None, one.name.rpartition(".")[2]} & derived):
                    column = columns.column_of(vm, one, mark, self._naming)
                    is_shared = bool(above) and strategy == "SINGLE_TABLE"
                    table.add(
                        replace(
                            column,
                            is_primary=is_key,
                            is_nullable=(column.is_nullable or is_shared) and not is_key,
                        )
                    )

    def _to_one(self, table: _Table, attribute: Attribute, *, is_key: bool) -> None:
        marks, mark = attribute.marks, attribute.marks.get(*_TO_ONE)
        target, name = self._target(attribute, mark), attribute.name.rpartition(".")[2]
        if target is None:
            return
        if mark.text("mappedBy") or marks.has("PrimaryKeyJoinColumn"):
            self._relate(table, attribute, "hasOne" if mark.text("mappedBy") else "belongsTo", target, ())
        elif marks.has("JoinTable"):
            self._join_table(table, attribute.member.owner, attribute, target, "belongsTo")
        else:
            keys = self._foreign_key(attribute, self._joins(marks), name, target)
            is_key, is_required = (
                is_key or marks.has("MapsId"),
                mark.flag("optional") is False or marks.has("NotNull"),
            )
            for key in keys:
                is_unique = key.is_unique or (marks.has("OneToOne") and len(keys) == 1 and not is_key)
                table.add(
                    replace(
                        key,
                        name=name if len(keys) == 1 else key.name,
                        is_primary=is_key,
                        is_unique=is_unique,
                        is_nullable=key.is_nullable and not (is_key or is_required),
                    )
                )
            self._relate(table, attribute, "belongsTo", target, keys)

    def _map_collection(self, cls: Class, attribute: Attribute) -> None:
        marks, table = attribute.marks, self._tables.get(self._table_name(cls))
        target = self._target(attribute, marks.get(*_TO_MANY))
        kind: RelationshipKind = "manyToMany" if marks.has("ManyToMany") else "hasMany"
        if table and marks.has("ElementCollection"):
            self._collection_table(table, cls, attribute)
        elif not table or not target or not marks.has(*_TO_MANY):
            return
        elif marks.get(*_TO_MANY).text("mappedBy"):
            self._relate(table, attribute, kind, target, ())
        elif kind == "hasMany" and (joins := self._joins(marks)) and not marks.has("JoinTable"):
            keys = self._foreign_key(attribute, joins, attribute.name, cls)
            for key in keys if (other := self._tables.get(self._table_name(target))) else ():
                assert other
                other.add(key)
            self._relate(table, attribute, kind, target, keys)
        else:
            self._join_table(table, cls, attribute, target, kind)

    def _join_table(
        self, table: _Table, cls: Class, attribute: Attribute, target: Class, kind: RelationshipKind
    ) -> None:
        vm, mark = self._vm, attribute.marks.get("JoinTable")
        # Spring Boot names it after the attribute, and JPA after the other table.
        default = f"{table.entity.table}_{attribute.name if self._is_boot else self._table_name(target)}"
        name = self._naming(mark.text("name") or default)
        inverse = (
            one
            for one in columns.attributes_of(vm, target, lineage(vm, target))
            if one.marks.get(*_TO_MANY).text("mappedBy") == attribute.name
        )
        joined = self._open(name, name, attribute.at, is_join_table=True)
        for joins, stem, end in (
            (mark.nested(vm, "joinColumns"), next((one.name for one in inverse), self._name(cls)), cls),
            (mark.nested(vm, "inverseJoinColumns"), attribute.name, target),
        ):
            for key in self._foreign_key(attribute, joins, stem, end):
                joined.add(replace(key, is_nullable=False))
        self._relate(table, attribute, kind, target, (), through=name)

    def _collection_table(self, table: _Table, cls: Class, attribute: Attribute) -> None:
        vm, marks, given = self._vm, attribute.marks, generics.arguments_of(attribute.type)
        mark = marks.get("CollectionTable", "JoinTable")
        name = self._naming(mark.text("name") or f"{self._name(cls)}_{attribute.name}")
        own = self._open(name, name, attribute.at, is_join_table=True)
        keys = self._foreign_key(attribute, mark.nested(vm, "joinColumns"), self._name(cls), cls)
        for key in keys:
            own.add(replace(key, is_nullable=False))
        for one, column in columns.flattened(vm, attribute._replace(type=given[-1]), {}) if given else ():
            own.add(columns.column_of(vm, one, column, self._naming))
        is_map = type_name(attribute.type) in MAPS
        if is_map or marks.has("OrderColumn"):
            extra = self._naming(
                marks.get("MapKeyColumn", "OrderColumn").text("name")
                or f"{attribute.name}_{'KEY' if is_map else 'ORDER'}"
            )
            neutral: FieldType = "unknown" if is_map else "integer"
            own.add(Column(name=extra, column=extra, type=neutral, at=attribute.at))
        held = tuple(key.column or "" for key in keys)
        table.relationships.append(
            Relationship(
                name=attribute.name,
                kind="hasMany",
                target=name,
                at=attribute.at,
                columns=held,
                on_delete="cascade",
            )
        )

    def _joins(self, marks: Marks) -> list[Mark]:
        return [*marks.every("JoinColumn"), *marks.get("JoinColumns").nested(self._vm, "value")]

    def _foreign_key(self, attribute: Attribute, joins: list[Mark], stem: str, target: Class) -> list[Column]:
        keys = self._key(target)
        found = []
        for position, join in enumerate(joins or [ABSENT] * len(keys)):
            key = keys[min(position, len(keys) - 1)]
            name = self._naming(
                join.text("name") or f"{stem}_{join.text('referencedColumnName') or key.column}"
            )
            is_nullable, is_unique = join.flag("nullable") is not False, bool(join.flag("unique"))
            found.append(
                Column(
                    name=name,
                    column=name,
                    type=key.type,
                    at=attribute.at,
                    is_nullable=is_nullable,
                    is_unique=is_unique,
                    references=self._table_name(target),
                )
            )
        return found

    def _target(self, attribute: Attribute, mark: Mark) -> Class | None:
        declared = next(
            iter(mark.items("targetEntity")), (*generics.arguments_of(attribute.type)[-1:], attribute.type)[0]
        )
        return cls if isinstance(cls := base_of(declared), Class) else None

    def _relate(
        self,
        table: _Table,
        attribute: Attribute,
        kind: RelationshipKind,
        target: Class,
        keys: list[Column] | tuple[()],
        through: str | None = None,
    ) -> None:
        mark = attribute.marks.get(*_TO_ONE, *_TO_MANY)
        removes = bool({"ALL", "REMOVE"} & set(mark.words("cascade")) or mark.flag("orphanRemoval"))
        in_database = "".join(attribute.marks.get("OnDelete").words("action"))
        actions: dict[str, ReferentialAction] = {
            "CASCADE": "cascade",
            "SET_NULL": "set null",
            "RESTRICT": "restrict",
        }
        on_delete = actions.get(in_database) or (
            "cascade" if removes and kind in ("hasMany", "hasOne") else None
        )
        held = tuple(key.column or "" for key in keys)
        table.relationships.append(
            Relationship(
                name=attribute.name,
                kind=kind,
                target=self._name(target),
                at=attribute.at,
                columns=held,
                through=through,
                on_delete=on_delete,
            )
        )


def boot_name(name: str) -> str:
    """Spring Boot puts an underscore before a capital that has a small letter or a digit on each side."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z\d])", "_", plain_name(name).replace(".", "_")).lower()


def plain_name(name: str) -> str:
    return name.strip('`"[]')
