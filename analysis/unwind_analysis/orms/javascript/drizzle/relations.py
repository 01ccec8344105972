"""Find a project's tables, and link them by their foreign keys and their declared relations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, chain_of, entries_of, option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Arguments, Library, Native, Value, text_of
from unwind_analysis.orms.javascript.drizzle.tables import Table, fields_in, table_of
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.validators.javascript.finding import bindings_of

_MAY_DECLARE = re.compile(rb"""[tT]able(\.withRLS)?\s*\(|[rR]elations(Part)?\s*\(""")
# With a table creator, a file may need nothing from the library.
_CREATES = re.compile(rb"""Table\s*\(\s*["'][\w-]+["'],\s*\(""")
_MENTIONS = re.compile(rb"drizzle-orm")
_LIBRARY = Library("drizzle-orm")
_COPIES = re.compile(r"(^|/)migrations?/")


class Relation(NamedTuple):
    """`fields` are the key, if this side holds it. `label` tells apart two relations of one pair."""

    target: Table
    is_many: bool
    at: ir.Site
    fields: tuple[str, ...] = ()
    label: str | None = None
    through: Table | None = None


class Catalog(Native):
    """`tables` go by the names that their modules give them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tables: list[Table] = []
        self.relations: dict[Table, dict[str, Relation]] = {}

    def filled(self) -> "Catalog":
        session, memory = self._session, self._session.memory
        users = set(memory.matching(_MENTIONS))
        paths = users and (users.intersection(memory.matching(_MAY_DECLARE)).union(memory.matching(_CREATES)))
        for path in sorted(one for one in paths if not _COPIES.search(one)):
            for _, value in bindings_of(session, path):
                if table := table_of(session, value):
                    self.tables += [table] * (table not in self.tables)
                elif isinstance(value, Library) and (given := arguments_of(value)):
                    self._relate(value.path, given)
        return self

    def entities(self) -> Iterator[Entity]:
        for table in self.tables:
            targets = {name: self._table(key.target) for key in table.keys for name in key.fields}
            columns = (
                replace(one.column, references=target.stored_name)
                if (target := targets.get(name))
                else one.column
                for name, one in table.fields.items()
            )
            yield Entity(
                name=table.name,
                table=table.stored_name,
                at=table.at,
                evidence=Evidence("orm", "drizzle", table.at),
                columns=tuple(columns),
                relationships=tuple(self._relationships(table)),
                uniques=tuple(table.uniques),
                checks=tuple(table.checks),
            )

    def _table(self, value: Value | None) -> Table | None:
        return table_of(self._session, value)

    def _relate(self, path: str, given: Arguments) -> None:
        vm = self._session.vm
        if path.endswith(".relations()") and (table := self._table(given.get(0))):
            for name, value, at, _ in entries_of(vm, vm.call(given.at(1), _LIBRARY)):
                chain = chain_of(value)
                own = chain.call("one", "many") or Arguments()
                if target := self._table(own.get(0)):
                    fields = fields_in(option_of(vm, own.get(1), "fields"))
                    label = text_of(option_of(vm, own.get(1), "relationName"))
                    relation = Relation(target, "many" in chain.names, at or table.at, fields, label)
                    self.relations.setdefault(table, {})[name] = relation
        elif path.endswith((".defineRelations()", ".defineRelationsPart()")):
            for key, listed, _, _ in entries_of(vm, vm.call(given.at(1), _LIBRARY)):
                if table := self._table(vm.member(given.at(0), key)):
                    self._relate_by_keys(table, listed, given.at(0))

    def _relate_by_keys(self, table: Table, listed: Value, schema: Value) -> None:
        """From version 1 on, `r.one.users({ from: r.posts.authorId, … })` names a table by its key."""
        vm = self._session.vm
        for name, value, at, _ in entries_of(vm, listed):
            names, options = chain_of(value).names, (arguments_of(value) or Arguments()).get(0)
            if len(names) != 2 or not (target := self._table(vm.member(schema, names[1]))):
                continue
            start = option_of(vm, options, "from")
            middle = chain_of(start).call("through") if start else None
            through = (
                self._table(vm.member(schema, "".join(chain_of(middle.at(0)).names[:1]))) if middle else None
            )
            fields = tuple(
                one
                for one in fields_in(start)
                if one in table.fields and not table.fields[one].column.is_primary
            )
            label = text_of(option_of(vm, options, "alias"))
            relation = Relation(target, names[0] == "many", at or table.at, fields, label, through)
            self.relations.setdefault(table, {})[name] = relation

    def _relationships(self, table: Table) -> Iterator[Relationship]:
        declared = self.relations.get(table, {})
        for name, one in declared.items():
            link = Relationship(name=name, kind="hasOne", target=one.target.name, at=one.at)
            if one.through:
                yield replace(link, kind="manyToMany", through=one.through.stored_name)
            elif one.fields and not one.is_many and self._holds_key(table, one):
                yield self._keyed(replace(link, kind="belongsTo"), table, one.fields)
            else:
                link = replace(link, kind="hasMany") if one.is_many else link
                yield self._keyed(link, one.target, self._key_back(table, one))
        for key in table.keys:
            target = self._table(key.target)
            if target and key.fields and all(one.fields != key.fields for one in declared.values()):
                at = table.fields[key.fields[0]].column.at if key.fields[0] in table.fields else table.at
                link = Relationship(name=key.fields[0], kind="belongsTo", target=target.name, at=at)
                yield self._keyed(link, table, key.fields)

    def _holds_key(self, table: Table, relation: Relation) -> bool:
        """A relation may also be declared from the side that is pointed to, by its primary key."""
        own = [table.fields[name].column for name in relation.fields if name in table.fields]
        is_whole_key = {one.name for one in own} == {
            n for n, f in table.fields.items() if f.column.is_primary
        }
        return not is_whole_key or any(key.fields == relation.fields for key in table.keys)

    def _key_back(self, table: Table, relation: Relation) -> tuple[str, ...]:
        others = self.relations.get(relation.target, {}).values()
        back = [
            one.fields for one in others if one.target is table and one.label == relation.label and one.fields
        ]
        back = back or [key.fields for key in relation.target.keys if self._table(key.target) is table]
        return back[0] if len(back) == 1 else ()

    @staticmethod
    def _keyed(link: Relationship, holder: Table, fields: tuple[str, ...]) -> Relationship:
        key = next((one for one in holder.keys if one.fields == fields), None)
        link = replace(link, columns=holder.stored(fields))
        return replace(link, on_delete=key.on_delete, on_update=key.on_update) if key else link
