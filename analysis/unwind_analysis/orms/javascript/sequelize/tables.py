"""Apply Sequelize's rules: the id and timestamps that it adds, and the keys and tables of associations."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from unwind_analysis import ir
from unwind_analysis.detail.chains import Entry, flag_of, number_of, option_of, texts_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Const, Obj, Seq, Value, text_of
from unwind_analysis.orms.javascript.sequelize import naming
from unwind_analysis.orms.javascript.sequelize.declarations import (
    REMOVAL,
    Association,
    Declared,
    name_of,
    type_of,
)
from unwind_analysis.orms.javascript.storage import action_of, column_default, field_type, states_of
from unwind_analysis.shapes.entities import Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.javascript.decorators import called
from unwind_model.spec import Generator, RelationshipKind

_STAMPS: dict[str, Generator | None] = {"createdAt": "now", "updatedAt": "updated", "deletedAt": None}
_KINDS: dict[str, RelationshipKind] = {"belongsTo": "belongsTo", "hasOne": "hasOne", "hasMany": "hasMany"}


@dataclass(slots=True, eq=False)
class _Table:
    declared: Declared
    name: str
    columns: dict[str, Column] = field(default_factory=dict)
    relationships: list[Relationship] = field(default_factory=list)
    has_implied_id: bool = False
    is_join_table: bool = False

    @property
    def key(self) -> Column | None:
        return next((one for one in self.columns.values() if one.is_primary), None)


class Tables:
    def __init__(self, vm: Machine, models: list[Declared]) -> None:
        self._vm = vm
        self._tables = [self._table(one) for one in models]

    def entities(self, associations: list[Association]) -> list[Entity]:
        for association in associations:
            source, target = self._find(association.source, association.at), self._find(association.target)
            if source and association.kind == REMOVAL:
                source.columns.pop(text_of(association.target) or "", None)
            elif source and target:
                self._associate(association, source, target)
        return [
            Entity(
                name=one.declared.name,
                table=one.name,
                at=one.declared.at,
                evidence=Evidence("orm", "sequelize", one.declared.at),
                columns=tuple(one.columns.values()),
                relationships=tuple(one.relationships),
                is_join_table=one.is_join_table,
            )
            for one in self._tables
        ]

    def _find(self, model: Value, near: ir.Site | None = None) -> _Table | None:
        """A source that is not known, such as `this`, is the one model of its file."""
        name = name_of(model) or ""
        by_class = [
            one for one in self._tables if isinstance(model, Class) and one.declared.at == model.node.at
        ]
        found = by_class or [one for one in self._tables if one.declared.name == name]
        found = found or [one for one in self._tables if _loosely(one.declared.name) == _loosely(name)]
        own = [
            one
            for one in self._tables
            if near and one.declared.at.path == near.path and not one.is_join_table
        ]
        return found[0] if found else own[0] if len(own) == 1 and not name else None

    def _is_on(self, model: Declared, option: str) -> bool | None:
        return flag_of(self._vm.read(model.options, option))

    def _stored(self, model: Declared, name: str) -> str:
        return naming.underscore(name) if self._is_on(model, "underscored") else name

    def _table(self, model: Declared) -> _Table:
        vm, at = self._vm, model.at
        derived = (
            model.name
            if self._is_on(model, "freezeTableName")
            else self._stored(model, naming.plural(model.name))
        )
        table = _Table(model, text_of(vm.read(model.options, "tableName")) or derived)
        own = {one.name: column for one in model.attributes if (column := self._column(model, one))}
        if not any(one.is_primary for one in own.values()):
            table.has_implied_id = "id" not in own
            table.columns["id"] = Column(
                name="id", column="id", type="integer", at=at, is_primary=True, generator="autoincrement"
            )
        table.columns |= own
        for key, generator in _STAMPS.items() if self._is_on(model, "timestamps") is not False else ():
            name = text_of(vm.read(model.options, key)) or key
            if self._is_on(model, key) is not False and (generator or self._is_on(model, "paranoid")):
                stamp = Column(
                    name=name,
                    column=self._stored(model, name),
                    type="datetime",
                    at=at,
                    is_nullable=not generator,
                )
                table.columns[name] = replace(own.get(name, stamp), generator=generator)
        if self._is_on(model, "version"):
            name = text_of(vm.read(model.options, "version")) or "version"
            stored = self._stored(model, name)
            table.columns.setdefault(name, Column(name=name, column=stored, type="integer", at=at))
        return table

    def _column(self, model: Declared, entry: Entry) -> Column | None:
        vm, (name, given) = self._vm, type_of(self._vm, entry.value)
        if name == "VIRTUAL":
            return None

        def option(key: str) -> Value | None:
            return option_of(vm, entry.value, key)

        is_list, is_primary = name == "ARRAY", bool(flag_of(option("primaryKey")))
        name, given = type_of(vm, given.at(0)) if is_list else (name, given)
        listed = option("values") or option_of(vm, given.get(0), "values") or given.at(0)
        default, generator = column_default(vm, option("defaultValue"))
        generator = "autoincrement" if flag_of(option("autoIncrement")) else generator
        pointed = option_of(vm, option("references"), "model")
        length = number_of(given.get(0)) if name in ("STRING", "CHAR") else None
        unique = option("unique")
        return Column(
            name=entry.name,
            column=text_of(option("field")) or self._stored(model, entry.name),
            type=field_type(name),
            at=entry.at or model.at,
            is_list=is_list,
            is_nullable=not is_primary and flag_of(option("allowNull")) is not False,
            is_primary=is_primary,
            is_unique=isinstance(unique, Obj) or (bool(flag_of(unique)) and not texts_of(unique)),
            default=default,
            generator=generator or ("none" if is_primary and not default else None),
            max_length=int(length) if length else None,
            states=states_of(vm, listed if isinstance(listed, Seq) else Seq(given.positional))
            if name == "ENUM"
            else (),
            references=text_of(pointed),
        )

    def _associate(self, association: Association, source: _Table, target: _Table) -> None:
        vm, kind, options = self._vm, association.kind, association.options
        alias = text_of(option_of(vm, options, "as"))
        own, other = (naming.singular(one.declared.name) for one in (source, target))
        through = None
        if kind == "belongsToMany":
            if not (through := self._through(association, source)):
                return
            other = naming.singular(alias) if alias and source is target else other
            keys = [
                self._point(through, source, own, association),
                self._point(through, target, other, association, "otherKey"),
            ]
        elif kind == "belongsTo":
            keys = [self._point(source, target, alias or other, association)]
        else:
            keys = [
                self._point(
                    target, source, naming.singular(alias) if alias and kind == "hasOne" else own, association
                )
            ]
        relationship = Relationship(
            name=alias or (naming.plural(target.declared.name) if kind.endswith("Many") else other),
            kind=_KINDS.get(kind, "manyToMany"),
            target=target.declared.name,
            at=association.at,
            columns=() if through else tuple(filter(None, keys)),
            through=through.name if through else None,
            on_delete=action_of(option_of(vm, options, "onDelete")),
            on_update=action_of(option_of(vm, options, "onUpdate")),
        )
        source.relationships.append(relationship)

    def _through(self, association: Association, source: _Table) -> _Table | None:
        vm = self._vm
        written = option_of(vm, association.options, "through")
        written = called(vm, option_of(vm, written, "model") or written)
        name = text_of(written)
        table = (
            next((one for one in self._tables if one.declared.name == name), None)
            if name
            else self._find(written)
        )
        if table is None and name:
            inherited: dict[Hashable, Value] = {
                key: one
                for key, one in source.declared.options.slots.items()
                if key in ("underscored", "timestamps", "createdAt", "updatedAt")
            }
            own = association.options.slots if isinstance(association.options, Obj) else {}
            table = self._table(
                Declared(name, association.at, [], Obj(slots={**inherited, **own, "tableName": Const(name)}))
            )
            table.is_join_table = True
            self._tables.append(table)
        if table and table.has_implied_id:
            table.columns.pop("id", None)
        return table

    def _point(
        self, holder: _Table, pointed: _Table, stem: str, association: Association, option: str = "foreignKey"
    ) -> str | None:
        """Give a table its key to another, and return the name of that column."""
        vm, key = self._vm, pointed.key
        written = option_of(vm, association.options, option)
        marked = [name for name, model in holder.declared.keys if self._find(model) is pointed]
        name = (
            text_of(written)
            or text_of(option_of(vm, written, "name"))
            or next(iter(marked[-1:] if option == "otherKey" else marked), None)
        )
        name = (
            name
            or self._paired(holder, pointed, association)
            or naming.key_name(stem, key.name if key else "id")
        )
        is_primary = association.kind == "belongsToMany" and holder.has_implied_id
        column = holder.columns.get(name) or Column(
            name=name,
            column=text_of(option_of(vm, written, "field")) or self._stored(holder.declared, name),
            type=key.type if key else "unknown",
            at=association.at,
            is_nullable=flag_of(option_of(vm, written, "allowNull")) is not False,
        )
        if written and association.kind == "belongsToMany":
            self._drop_default(holder, pointed, naming.key_name(stem, key.name if key else "id"), name)
        same = next((one for one in holder.columns.values() if one.column == column.column), column)
        same = replace(same, is_primary=True, is_nullable=False) if is_primary else same
        holder.columns[same.name] = replace(same, references=pointed.name)
        return column.column

    @staticmethod
    def _paired(holder: _Table, pointed: _Table, association: Association) -> str | None:
        """The two sides of a many-to-many association share their keys, whichever of them names one."""
        keys = [one.name for one in holder.columns.values() if one.references == pointed.name]
        is_self = name_of(association.source) == name_of(association.target)
        return keys[0] if association.kind == "belongsToMany" and len(keys) == 1 and not is_self else None

    @staticmethod
    def _drop_default(holder: _Table, pointed: _Table, default: str, given: str) -> None:
        """The side that was declared first only guessed the name of the other's key."""
        guessed = holder.columns.get(default)
        is_declared = any(one.name == default for one in holder.declared.attributes)
        if guessed and default != given and guessed.references == pointed.name and not is_declared:
            del holder.columns[default]


def _loosely(name: str) -> str:
    """A registry of models often has them under another spelling than their own."""
    return naming.singular(name.replace("_", "").lower().removesuffix("model"))
