"""Map an association or a collection: its foreign keys, and the table that it may need."""

from collections.abc import Sequence
from dataclasses import replace

from unwind_analysis.evaluate.values import Class, base_of
from unwind_analysis.orms.java.jpa import columns
from unwind_analysis.orms.java.jpa.columns import Attribute
from unwind_analysis.orms.java.jpa.hierarchy import EntityClass
from unwind_analysis.orms.java.jpa.tables import Table, Tables
from unwind_analysis.shapes.entities import Column, Relationship
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.classes import MAPS
from unwind_analysis.typings.java.marks import ABSENT, Mark, type_name
from unwind_model.spec import FieldType, ReferentialAction, RelationshipKind

TO_ONE = ("ManyToOne", "OneToOne")
TO_MANY = ("OneToMany", "ManyToMany")
COLLECTIONS = (*TO_MANY, "ElementCollection")

_ACTIONS: dict[str, ReferentialAction] = {
    "CASCADE": "cascade",
    "SET_NULL": "set null",
    "RESTRICT": "restrict",
}


class Association:
    def __init__(self, tables: Tables, owner: EntityClass, attribute: Attribute) -> None:
        self._tables = tables
        self._owner = owner
        self._attribute = attribute
        self._marks = attribute.marks
        self._mark = attribute.marks.get(*TO_ONE, *TO_MANY)
        self._table = tables.open(owner)

    def map_reference(self, *, is_key: bool) -> None:
        if (target := self._target()) is None:
            return
        if self._mark.text("mappedBy"):
            self._relate("hasOne", target.name)
        elif self._marks.has("PrimaryKeyJoinColumn"):
            self._relate("belongsTo", target.name)
        elif self._marks.has("JoinTable"):
            self._join_table("belongsTo", target)
        else:
            self._own_key(target, is_key=is_key or self._marks.has("MapsId"))

    def map_collection(self) -> None:
        kind: RelationshipKind = "manyToMany" if self._marks.has("ManyToMany") else "hasMany"
        if self._marks.has("ElementCollection"):
            self._collection_table()
        elif (target := self._target()) is None:
            return
        elif self._mark.text("mappedBy"):
            self._add_to_target(target, self._index() if kind == "hasMany" else [])
            self._relate(kind, target.name)
        elif kind == "hasMany" and (joins := self._joins()) and not self._marks.has("JoinTable"):
            keys = self._foreign_key(joins, self._attribute.name, self._owner)
            self._add_to_target(target, keys + self._index())
            self._relate(kind, target.name, keys)
        else:
            self._join_table(kind, target)

    def _own_key(self, target: EntityClass, *, is_key: bool) -> None:
        name = self._attribute.own_name
        keys = self._foreign_key(self._joins(), name, target)
        is_required = is_key or self._mark.flag("optional") is False or self._marks.has("NotNull")
        is_single = len(keys) == 1
        for key in keys:
            column = replace(
                key,
                name=name if is_single else key.name,
                is_primary=is_key,
                is_unique=key.is_unique or (self._marks.has("OneToOne") and is_single and not is_key),
                is_nullable=key.is_nullable and not is_required,
            )
            self._table.add(column)
        self._relate("belongsTo", target.name, keys)

    def _add_to_target(self, target: EntityClass, added: list[Column]) -> None:
        if table := self._tables.find(target):
            for column in added:
                table.add(column)

    def _join_table(self, kind: RelationshipKind, target: EntityClass) -> None:
        owner, own_name, mark = self._owner, self._attribute.own_name, self._marks.get("JoinTable")
        # Spring Boot names it after the attribute, and JPA after the other table.
        default = f"{owner.table}_{own_name if owner.naming.is_boot else target.table}"
        inverses = (
            one for one in target.every_attribute if one.marks.get(*TO_MANY).text("mappedBy") == own_name
        )
        stem = next((one.name for one in inverses), owner.name)
        keys = [
            *self._foreign_key(mark.nested(owner.vm, "joinColumns"), stem, owner),
            *self._foreign_key(mark.nested(owner.vm, "inverseJoinColumns"), own_name, target),
        ]
        table = self._extra_table(mark.text("name") or default, keys, [])
        self._relate(kind, target.name, through=table.entity.name)

    def _collection_table(self) -> None:
        owner, attribute, mark = self._owner, self._attribute, self._marks.get("CollectionTable", "JoinTable")
        keys = self._foreign_key(mark.nested(owner.vm, "joinColumns"), owner.name, owner)
        values: list[Column] = []
        for element in generics.arguments_of(attribute.type)[-1:]:
            for one, column in columns.flattened(owner.vm, attribute._replace(type=element), {}):
                values += self._element_columns(one, column)
        table = self._extra_table(mark.text("name") or f"{owner.name}_{attribute.name}", keys, values)
        self._relate("hasMany", table.entity.name, keys)

    def _element_columns(self, attribute: Attribute, mark: Mark) -> list[Column]:
        """An embeddable element may refer to an entity."""
        inner = Association(self._tables, self._owner, attribute)
        if attribute.marks.has(*TO_ONE) and (target := inner._target()):
            return inner._foreign_key(inner._joins(), attribute.own_name, target)
        return [columns.column_of(self._owner.vm, attribute, mark, self._owner.naming)]

    def _extra_table(self, name: str, keys: list[Column], values: list[Column]) -> Table:
        table = self._tables.open_join_table(self._owner.naming(name), self._attribute.at)
        for column in (*(replace(key, is_nullable=False) for key in keys), *values, *self._index()):
            table.add(column)
        return table

    def _index(self) -> list[Column]:
        """Return the column of a map's key or of a list's position, if there is one."""
        marks, attribute = self._marks, self._attribute
        # With `@MapKey`, the key is one of the target's own attributes.
        is_map = type_name(attribute.type) in MAPS and not marks.has("MapKey")
        if not (is_map or marks.has("OrderColumn")):
            return []
        given = marks.get("MapKeyColumn", "MapKeyJoinColumn", "OrderColumn").text("name")
        name = self._owner.naming(given or f"{attribute.name}_{'KEY' if is_map else 'ORDER'}")
        neutral: FieldType = "unknown" if is_map else "integer"
        return [Column(name=name, column=name, type=neutral, at=attribute.at)]

    def _joins(self) -> list[Mark]:
        grouped = self._marks.get("JoinColumns").nested(self._owner.vm, "value")
        return [*self._marks.every("JoinColumn"), *grouped]

    def _foreign_key(self, joins: list[Mark], stem: str, target: EntityClass) -> list[Column]:
        keys, found = target.key, []
        for position, join in enumerate(joins or [ABSENT] * len(keys)):
            key = keys[min(position, len(keys) - 1)]
            default = f"{stem}_{join.text('referencedColumnName') or key.column}"
            name = self._owner.naming(join.text("name") or default)
            column = Column(
                name=name,
                column=name,
                type=key.type,
                at=self._attribute.at,
                is_nullable=join.flag("nullable") is not False,
                is_unique=bool(join.flag("unique")),
                references=target.table,
            )
            found.append(column)
        return found

    def _target(self) -> EntityClass | None:
        declared = self._attribute.type
        candidates = (*self._mark.items("targetEntity"), *generics.arguments_of(declared)[-1:], declared)
        cls = base_of(candidates[0])
        return self._owner.other(cls) if isinstance(cls, Class) else None

    def _relate(
        self, kind: RelationshipKind, target: str, keys: Sequence[Column] = (), through: str | None = None
    ) -> None:
        relationship = Relationship(
            name=self._attribute.name,
            kind=kind,
            target=target,
            at=self._attribute.at,
            columns=tuple(key.column or "" for key in keys),
            through=through,
            on_delete=self._on_delete(kind),
        )
        self._table.relationships.append(relationship)

    def _on_delete(self, kind: RelationshipKind) -> ReferentialAction | None:
        if in_database := _ACTIONS.get("".join(self._marks.get("OnDelete").words("action"))):
            return in_database
        cascades = {"ALL", "REMOVE"} & set(self._mark.words("cascade"))
        removes = cascades or self._mark.flag("orphanRemoval") or self._marks.has("ElementCollection")
        return "cascade" if removes and kind in ("hasMany", "hasOne") else None
