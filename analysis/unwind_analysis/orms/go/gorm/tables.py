"""GORM's tables, with the keys and the join tables of their associations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Bound, Class, Obj, text_of
from unwind_analysis.orms.go.gorm import discovery
from unwind_analysis.orms.go.gorm.fields import Member, column_of, index_name, keys_of, members_of
from unwind_analysis.orms.go.gorm.naming import WORDS, Naming, snake
from unwind_analysis.shapes.entities import Check, Column, Entity, Relationship, action_named
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.go import kinds
from unwind_model.spec import RelationshipKind


@dataclass
class _Table:
    """`columns` are by the names of their fields."""

    cls: Class
    table: str | None
    members: list[Member]
    columns: dict[str, Column]
    relationships: list[Relationship] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.cls.node.name or ""

    @property
    def key(self) -> str:
        return next((one.name for one in self.columns.values() if one.is_primary), "ID")

    def find(self, name: str) -> Column | None:
        return self.columns.get(name) or next(
            (c for c in self.columns.values() if c.column == snake(name)), None
        )


class Gorm(Model):
    name = "gorm"
    title = "GORM 1 and 2"
    covers = (
        "Structs that are migrated, queried or tagged; embedding, `TableName`, singular tables and prefixes; "
        "all four associations, polymorphic ones and join tables"
    )
    omits = "A naming strategy of the project's own, or from settings; composite foreign keys; `db.Table`"

    def entities(self) -> Iterable[Entity]:
        models = discovery.models_of(self.session)
        naming = discovery.naming_of(self.session) if models else Naming()
        tables = {cls: _table(self.vm, cls, naming) for cls in models}
        joins = [join for table in tables.values() for join in _associate(table, tables, naming)]
        found: dict[object, Entity] = {}
        for entity in (*map(_entity, tables.values()), *joins):
            found.setdefault(entity.table or entity.at, entity)
        return found.values()


def _table(vm: Machine, cls: Class, naming: Naming) -> _Table:
    members = members_of(vm, cls)
    stored = [one for one in members if one.target is None]
    instance = Obj(cls, is_open=True)
    own, hook = (kinds.way_to(vm, cls, name) for name in ("TableName", "BeforeCreate"))
    table: str | None = naming.table(cls.node.name or "")
    if own is not None and isinstance(method := vm.member(instance, "TableName"), Bound):
        table = text_of(vm.call(method))
    has_hook = hook is not None and isinstance(vm.member(instance, "BeforeCreate"), Bound)
    keys = keys_of(stored)
    return _Table(
        cls, table, members, {one.name: column_of(vm, one, keys, has_hook=has_hook) for one in stored}
    )


def _entity(table: _Table) -> Entity:
    indexes: defaultdict[str, list[str]] = defaultdict(list)
    for member in table.members:
        if (name := index_name(member)) is not None:
            indexes[name or member.name].append(member.column)
    columns = (
        replace(one, is_unique=True) if [one.column] in indexes.values() else one
        for one in table.columns.values()
    )
    return Entity(
        name=table.name,
        table=table.table,
        at=table.cls.node.at,
        evidence=Evidence("orm", Gorm.name, table.cls.node.at),
        columns=tuple(columns),
        relationships=tuple(table.relationships),
        uniques=tuple(tuple(one) for one in indexes.values() if len(one) > 1),
        checks=tuple(_check(one) for one in table.members if one.settings.get("CHECK")),
    )


def _check(member: Member) -> Check:
    """A name may stand before the first comma."""
    named = re.fullmatch(r"([\w-]*),(.*)", sql := member.settings["CHECK"])
    return Check(named[2], member.at, named[1] or None) if named else Check(sql, member.at)


def _associate(table: _Table, tables: dict[Class, _Table], naming: Naming) -> Iterator[Entity]:
    """Add a table's relationships, and yield the join tables that they need."""
    for member in table.members:
        if member.target is None or (other := tables.get(member.target)) is None:
            continue
        settings = member.settings
        actions = {
            event.lower(): action
            for event, action in re.findall(r"On(\w+):([\w ]+)", settings.get("CONSTRAINT", ""), re.I)
        }
        made = Relationship(
            name=member.name,
            kind="manyToMany",
            target=other.name,
            at=member.at,
            on_delete=action_named(actions.get("delete")),
            on_update=action_named(actions.get("update")),
        )
        if through := settings.get("MANY2MANY"):
            join = _join_table(table, other, member, naming.join_table(through))
            table.relationships.append(replace(made, through=join.table))
            yield join
        elif found := _foreign_key(table, other, member):
            kind, holder, key = found
            if "POLYMORPHIC" not in settings:
                holder.columns[key.name] = replace(
                    key, references=(other if kind == "belongsTo" else table).table
                )
            table.relationships.append(replace(made, kind=kind, columns=(key.column or "",)))


def _foreign_key(
    table: _Table, other: _Table, member: Member
) -> tuple[RelationshipKind, _Table, Column] | None:
    """GORM looks for the key in the other table first, unless that is this one."""
    settings = member.settings
    written = settings.get("FOREIGNKEY")
    theirs = other.find(written or settings.get("POLYMORPHIC", table.name) + table.key)
    own = None if member.is_list else table.find(written or member.name + other.key)
    if own and (other is table or not theirs or (theirs.is_primary and not own.is_primary)):
        return "belongsTo", table, own
    return ("hasMany" if member.is_list else "hasOne", other, theirs) if theirs else None


def _join_table(table: _Table, other: _Table, member: Member, name: str) -> Entity:
    settings = member.settings
    own_key = settings.get("FOREIGNKEY", table.key)
    other_key = settings.get("REFERENCES") or settings.get("ASSOCIATIONFOREIGNKEY") or other.key
    first = settings.get("JOINFOREIGNKEY") or settings.get("JOINTABLEFOREIGNKEY") or table.name + own_key
    second = settings.get("JOINREFERENCES") or settings.get("ASSOCIATIONJOINTABLEFOREIGNKEY")
    second = (
        second
        or (other.name if other.name + other_key != first else WORDS.singularize(member.name)) + other_key
    )
    columns = (
        Column(
            name=snake(written),
            column=snake(written),
            type=key.type if (key := side.find(wanted)) else "unknown",
            at=member.at,
            is_primary=True,
            references=side.table,
        )
        for written, side, wanted in ((first, table, own_key), (second, other, other_key))
    )
    evidence = Evidence("orm", Gorm.name, member.at)
    return Entity(
        name=name, table=name, at=member.at, evidence=evidence, columns=tuple(columns), is_join_table=True
    )
