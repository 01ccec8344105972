"""Read an entity as a table, with the join tables that it owns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of, option_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Class, Obj, Seq, Value, text_of
from unwind_analysis.orms.javascript.storage import action_of
from unwind_analysis.orms.javascript.typeorm.columns import column_of
from unwind_analysis.orms.javascript.typeorm.members import (
    PACKAGE,
    RELATIONS,
    Member,
    Outline,
    Source,
    line_of,
    members_of,
    name_of,
    own_decorators,
    place_of,
)
from unwind_analysis.orms.javascript.typeorm.naming import Naming
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.entities import Check, Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.javascript.decorators import Decorator, Decorators, called
from unwind_model.spec import FieldType, RelationshipKind

_BASE = re.compile(r"Base|Abstract|Common|Core")
_TREE_COLUMNS: dict[str | None, dict[str, FieldType]] = {
    "materialized-path": {"mpath": "string"},
    "nested-set": {"nsleft": "integer", "nsright": "integer"},
}


class Tables:
    """`known` are the project's entities, for the relations that name their target in a string."""

    def __init__(self, session: Session, naming: Naming, known: list[Source]) -> None:
        self._session = session
        self._vm = session.vm
        self._naming = naming
        self._known = known

    def entities(self, cls: Source) -> Iterator[Entity]:
        if self.root(cls) is not cls or self._is_only_base(cls):
            return
        children = [one for one in self._known if one is not cls and self.root(one) is cls]
        members = {one.name: one for owner in (cls, *children) for one in members_of(self._session, owner)}
        own = {one.name for one in members_of(self._session, cls)}
        columns = {one.column: one for one in self._columns(members.values())}
        relationships, joins = [], []
        for member in members.values():
            relation = member.decorators.find(*RELATIONS)
            if relation and (target := self._target(cls, relation)):
                join = self._join_table(cls, member, target)
                joins += [join] if join else []
                keys = self._keys(member, relation, target)
                for key in keys:
                    declared = columns.get(key.column)
                    columns[key.column] = replace(declared, references=key.references) if declared else key
                relationships.append(self._relationship(member, relation, target, keys, join))
        listed = [
            one if one.name in own or one.name not in members else replace(one, is_nullable=True)
            for one in columns.values()
        ]
        listed += (one for one in self._implied(cls) if one.column not in columns)
        uniques = self._uniques(cls, listed)
        yield Entity(
            name=name_of(cls),
            table=self.table(cls),
            at=place_of(cls),
            evidence=Evidence("orm", PACKAGE, place_of(cls)),
            columns=tuple(
                replace(one, is_unique=True) if (one.column,) in uniques else one for one in listed
            ),
            relationships=tuple(relationships),
            uniques=tuple(one for one in uniques if len(one) > 1),
            checks=tuple(self._checks(cls, members.values())),
        )
        yield from joins
        if self._tree(cls) == "closure-table":
            yield self._closure_table(cls)

    def root(self, cls: Source) -> Source:
        """The children of a single table are stored in their parent's."""
        return next((one for one in line_of(self._vm, cls) if self._own(one).find("Entity")), cls)

    def table(self, cls: Source) -> str:
        root = self.root(cls)
        entity = self._own(root).find("Entity")
        given = entity and (text_of(entity.arguments.at(0)) or text_of(self._option(entity, "name")))
        return self._naming.table(name_of(root), given or None)

    def _is_only_base(self, cls: Source) -> bool:
        """A base that has `@Entity()` by mistake either lacks a key, or is never registered."""
        entity = self._own(cls).find("Entity")
        if (entity and entity.arguments.positional) or self._own(cls).find("TableInheritance"):
            return False
        is_extended = any(cls in line_of(self._vm, one)[1:] for one in self._known)
        return is_extended and (not self._primary(cls) or _BASE.search(name_of(cls)) is not None)

    def _own(self, cls: Source) -> Decorators:
        return own_decorators(self._session, cls)

    def _option(self, decorator: Decorator | None, name: str) -> Value | None:
        return option_of(self._vm, decorator.options, name) if decorator else None

    def _tree(self, cls: Source) -> str | None:
        tree = next(filter(None, (self._own(one).find("Tree") for one in line_of(self._vm, cls))), None)
        return text_of(tree.arguments.at(0)) if tree else None

    def _columns(self, members: Iterable[Member]) -> list[Column]:
        return [column for one in members if (column := column_of(self._session, self._naming, one))]

    def _primary(self, cls: Source) -> list[Column]:
        return [one for one in self._columns(members_of(self._session, cls)) if one.is_primary]

    def _target(self, cls: Source, relation: Decorator) -> Source | None:
        if relation.name.startswith("Tree"):
            return cls
        target = called(self._vm, relation.arguments.at(0))
        if isinstance(target, Class):
            return next(
                (one for one in self._known if isinstance(one, Outline) and one.target is target), target
            )
        name = text_of(target)
        return next((one for one in self._known if name and name in (name_of(one), self.table(one))), None)

    def _keys(self, member: Member, relation: Decorator, target: Source) -> list[Column]:
        join = member.decorators.find("JoinColumn")
        if relation.name not in ("ManyToOne", "TreeParent") and not (relation.name == "OneToOne" and join):
            return []
        found = []
        for given, key in self._referenced(join.arguments.at(0) if join else None, target):
            name = given or self._naming.key(member.name.rpartition(".")[2], key.name)
            name = self._naming.column(name, name, member.prefixes)
            column = _pointer(
                name,
                key,
                self.table(target),
                member.at,
                is_primary=bool(flag_of(self._option(relation, "primary"))),
            )
            is_nullable = flag_of(self._option(relation, "nullable")) is not False and not column.is_primary
            found.append(replace(column, is_nullable=is_nullable, is_unique=relation.name == "OneToOne"))
        return found

    def _referenced(self, written: Value | None, target: Source) -> list[tuple[str | None, Column]]:
        """Return each column that a join points to, with the name that is given to the pointer."""
        vm = self._vm
        joins = [one for _, one in flattened(written) if isinstance(one, Obj)] if written else []
        names = [
            (text_of(vm.read(one, "name")), text_of(vm.read(one, "referencedColumnName"))) for one in joins
        ]
        if not any(key for _, key in names):
            return [(names[0][0] if names else None, key) for key in self._primary(target)]
        columns = {one.name: one for one in self._columns(members_of(self._session, target))}
        return [(given, columns[key]) for given, key in names if key in columns]

    def _join_table(self, cls: Source, member: Member, target: Source) -> Entity | None:
        note, naming = member.decorators.find("JoinTable"), self._naming
        if note is None:
            return None
        tables = [self.table(one).removeprefix(naming.prefix) for one in (cls, target)]
        sides = []
        for side, table, option in zip(
            (cls, target), tables, ("joinColumn", "inverseJoinColumn"), strict=True
        ):
            written = self._option(note, option) or self._option(note, f"{option}s")
            keys = self._referenced(written, side)
            sides.append([(given or naming.key(table, key.column or ""), key, side) for given, key in keys])
        shared = {one[0] for one in sides[0]} & {one[0] for one in sides[1]}
        columns = [
            _pointer(
                f"{name}_{n}" if name in shared else name, key, self.table(side), member.at, is_primary=True
            )
            for n, listed in enumerate(sides, 1)
            for name, key, side in listed
        ]
        name = text_of(self._option(note, "name")) or naming.join_table(tables[0], member.name, tables[1])
        return _join_entity(naming.prefix + name, member.at, columns)

    def _closure_table(self, cls: Source) -> Entity:
        table, at = self.table(cls), place_of(cls)
        columns = [
            _pointer(f"{key.column}_{end}", key, table, at, is_primary=True)
            for end in ("ancestor", "descendant")
            for key in self._primary(cls)
        ]
        return _join_entity(f"{table}_closure", at, columns)

    def _relationship(
        self, member: Member, relation: Decorator, target: Source, keys: list[Column], join: Entity | None
    ) -> Relationship:
        kinds: dict[str, RelationshipKind] = {"OneToOne": "hasOne", "ManyToMany": "manyToMany"}
        return Relationship(
            name=member.name,
            kind="belongsTo" if keys else kinds.get(relation.name, "hasMany"),
            target=name_of(self.root(target)),
            at=member.at,
            columns=tuple(one.column or "" for one in keys),
            through=join.table if join else None,
            on_delete=action_of(self._option(relation, "onDelete")) if keys else None,
            on_update=action_of(self._option(relation, "onUpdate")) if keys else None,
        )

    def _implied(self, cls: Source) -> Iterator[Column]:
        implied = dict(_TREE_COLUMNS.get(self._tree(cls), {}))
        if column := self._option(self._own(cls).find("TableInheritance"), "column"):
            implied[text_of(column) or text_of(option_of(self._vm, column, "name")) or "type"] = "string"
        return (Column(name=name, column=name, type=kind, at=place_of(cls)) for name, kind in implied.items())

    def _checks(self, cls: Source, members: Iterable[Member]) -> Iterator[Check]:
        """The name comes first, if there is one."""
        holders = (*map(self._own, line_of(self._vm, cls)), *(one.decorators for one in members))
        for one in (note for own in holders for note in own if note.name == "Check"):
            *_, name, sql = [None, None, *map(text_of, one.arguments.positional)]
            yield Check(sql, one.at or place_of(cls), name)

    def _uniques(self, cls: Source, columns: list[Column]) -> list[tuple[str, ...]]:
        names = {one.name: one.column or "" for one in columns}
        found = []
        for one in (note for owner in line_of(self._vm, cls) for note in self._own(owner)):
            if one.name == "Unique" or (one.name == "Index" and flag_of(self._option(one, "unique"))):
                listed = texts_of(next((a for a in one.arguments.positional if isinstance(a, Seq)), None))
                keys = [names.get(name) or names.get(self._naming.key(name, "id")) for name in listed]
                found += [tuple(filter(None, keys))] if keys and all(keys) else []
        return found


def _pointer(name: str, key: Column, table: str, at: ir.Site, *, is_primary: bool) -> Column:
    return Column(name=name, column=name, type=key.type, at=at, is_primary=is_primary, references=table)


def _join_entity(table: str, at: ir.Site, columns: list[Column]) -> Entity:
    evidence = Evidence("orm", PACKAGE, at)
    return Entity(
        name=table, table=table, at=at, evidence=evidence, columns=tuple(columns), is_join_table=True
    )
