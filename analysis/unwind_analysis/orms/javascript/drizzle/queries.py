"""Give the rows of Drizzle's queries. A query is known by its table, whatever it is called on."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from unwind_analysis.detail import foreign
from unwind_analysis.detail.chains import arguments_of, entries_of, flag_of, option_of, receiver_of
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Closure,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.orms.javascript.drizzle.relations import Catalog
from unwind_analysis.orms.javascript.drizzle.tables import Table, table_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

_STARTS = ("from", "insert", "update", "delete")
_JOINS = ("innerJoin", "crossJoin", "leftJoin", "rightJoin", "fullJoin")
_CLAUSES = frozenset(
    {"where", "orderBy", "groupBy", "having", "limit", "offset", "for", "values", "set", "$dynamic", "all"}
    | {"onConflictDoNothing", "onConflictDoUpdate", "onDuplicateKeyUpdate", "ignore", "execute", "prepare"}
    | {"union", "unionAll", "intersect", "except", "$withCache", "returning", "get", "then", *_JOINS}
)
_COUNTS = ("drizzle-orm.count()", "drizzle-orm.countDistinct()")


class Query(Shaped):
    """`tables` say whether their rows may be missing. With no `selection`, the query gives no rows."""

    def __init__(self, session: Session, tables: dict[Table, bool], selection: Arguments | None) -> None:
        super().__init__({})
        self._session = session
        self._tables = tables
        self._selection = selection
        self._lacking: Value | None = None

    @property
    def schema(self) -> Schema:
        return {} if self._selection is None else schemas.array_of(self._row(self._selection))

    def member(self, vm: Machine, name: str) -> Value | None:
        return Builtin(partial(self._clause, name)) if name in _CLAUSES else super().member(vm, name)

    def is_like(self, other: Value) -> bool:
        return type(other) is Query and vars(self) == vars(other)

    def element(self, vm: Machine) -> Value | None:
        return self._lacking or super().element(vm)

    def _clause(self, name: str, vm: Machine, given: Arguments) -> Value:
        if name in ("get", "then"):
            return (self.element(vm) or unknown()) if name == "get" else vm.call(given.at(0), self)
        tables = self._tables
        if name in _JOINS:
            joined = touched(self._session, given.get(0))
            tables = {one: is_outer or name in _JOINS[3:] for one, is_outer in tables.items()}
            tables |= {joined: name in ("leftJoin", "fullJoin")} if joined else {}
        query = Query(self._session, tables, given if name == "returning" else self._selection)
        left = foreign.leave(self._session.vm, name, given.positional)
        query._lacking = left if isinstance(left, Missing) else self._lacking
        return query

    def _row(self, selection: Arguments) -> Schema:
        first = next(iter(self._tables))
        if selection.positional and not is_none(selection.positional[-1]):
            return self._selected(selection.positional[-1], Evidence("serializer", "drizzle", first.at), 0)
        if len(self._tables) == 1:
            return first.row()
        rows = (Property(one.stored_name or one.name, self._whole(one), True) for one in self._tables)
        return schemas.object_of(rows, Evidence("model", "drizzle", first.at))

    def _whole(self, table: Table) -> Schema:
        return schemas.nullable(table.row()) if self._tables.get(table) else table.row()

    def _selected(self, value: Value, evidence: Evidence, depth: int) -> Schema:
        owner, name = receiver_of(value)
        if (table := table_of(self._session, owner)) and name in table.fields:
            cell = table.fields[name].schema
            return schemas.nullable(cell) if self._tables.get(table) else cell
        if table := table_of(self._session, value):
            return self._whole(table)
        if not isinstance(value, Obj) or depth > MAX_SHAPE_DEPTH:
            return schemas.INTEGER if isinstance(value, Library) and value.path.startswith(_COUNTS) else {}
        fields = []
        for key, held, at, is_sure in entries_of(self._session.vm, value):
            own = evidence._replace(at=at or evidence.at)
            fields.append(Property(key, schemas.marked(self._selected(held, own, depth + 1), own), is_sure))
        return schemas.object_of(
            fields, evidence, **({"additionalProperties": True} if value.is_open else {})
        )


class Drizzle(Model):
    name = "drizzle"
    title = "Drizzle"
    covers = (
        "Tables in every dialect, `casing`, table creators, enums, keys and relations; the rows of `select`, "
        "`returning` and `db.query`; drizzle-zod"
    )
    omits = "Views, subqueries, `$type`, and what `sql` templates say"

    def entities(self) -> Iterable[Entity]:
        return self._catalog().entities()

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        if subject is None:
            return None
        if name in _STARTS and (table := touched(self.session, arguments.get(0))):
            return Query(self.session, {table: False}, arguments_of(subject) if name == "from" else None)
        if name in ("findMany", "findFirst"):
            return self._found(subject, name, arguments.at(0))
        if name in ("getTableColumns", "getColumns") and (table := table_of(self.session, arguments.get(0))):
            columns = Obj(slots={one: self.vm.member(arguments.at(0), one) for one in table.fields})
            columns.keys |= {one: Const(one, (field.column.at,)) for one, field in table.fields.items()}
            return columns
        if name == "$count" and touched(self.session, arguments.get(0)):
            return Shaped(schemas.INTEGER)
        is_own = isinstance(callee, Library) and callee.path.startswith("drizzle-orm")
        if is_own and name == "transaction" and isinstance(arguments.at(0), Closure):
            return self.vm.call(arguments.at(0), subject)
        return None

    def member(self, value: Library | Unknown) -> Value | None:
        subject, name = receiver_of(value)
        if name != "enumValues" or subject is None:
            return None
        owner, field = receiver_of(subject)
        if (table := table_of(self.session, owner)) and field in table.fields:
            return self.vm.new_list([Const(one) for one in table.fields[field].column.states])
        given = arguments_of(subject)
        return given.get(1) if given else None

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        subject, name = receiver_of(value)
        table = table_of(self.session, subject if name in ("$inferSelect", "$inferInsert") else value)
        if table is None or name != "$inferInsert":
            return table.row() if table else None
        evidence = Evidence("type", self.name, table.at)
        fields = (
            Property(key, table.cell(key, evidence), not (one.has_default or one.column.is_nullable))
            for key, one in table.fields.items()
            if not one.is_computed
        )
        return schemas.object_of(fields, evidence)

    def _catalog(self) -> Catalog:
        found = self.session.once(self.name, lambda: Catalog(self.session).filled())
        return found if isinstance(found, Catalog) else Catalog(self.session)

    def _found(self, subject: Value, method: str, options: Value) -> Value | None:
        holder, key = receiver_of(subject)
        if holder is None or receiver_of(holder)[1] not in ("query", "_query"):
            return None
        table = next((one for one in self._catalog().tables if one.name == key), None)
        if table is None:
            return None
        if isinstance(lacking := foreign.leave(self.vm, method, [options]), Missing):
            return lacking
        row = self._related(table, options, 0)
        return Shaped(schemas.array_of(row) if method == "findMany" else row)

    def _related(self, table: Table, options: Value, depth: int) -> Schema:
        vm = self.vm
        vm.touch(table.at)
        columns, nested, extras = (option_of(vm, options, key) for key in ("columns", "with", "extras"))
        if depth > MAX_SHAPE_DEPTH or isinstance(columns, Unknown | Library):
            return {}
        names = None
        if isinstance(columns, Obj):
            flags = {one.name: flag_of(one.value) for one in entries_of(vm, columns)}
            wanted = [name for name, flag in flags.items() if flag is not False]
            names = wanted if wanted or not flags else [name for name in table.fields if name not in flags]
        row = table.row(names)
        evidence: Evidence = row[schemas.EVIDENCE]._replace(kind="serializer")
        more = []
        for name, held, at, is_sure in entries_of(vm, nested) if nested else ():
            relation, schema = self._catalog().relations.get(table, {}).get(name), {}
            if isinstance(held, Const) and not held.value:
                continue
            if relation:
                schema = self._related(relation.target, held, depth + 1)
                keys = [table.fields[one].column for one in relation.fields if one in table.fields]
                is_certain = keys and not any(one.is_nullable for one in keys)
                wrap = schemas.array_of if relation.is_many else dict if is_certain else schemas.nullable
                schema = wrap(schema)
            more.append(Property(name, schemas.marked(schema, evidence._replace(at=at or table.at)), is_sure))
        extras = vm.call_with(extras, Arguments(is_open=True)) if isinstance(extras, Closure) else extras
        for name, _, at, is_sure in entries_of(vm, extras) if extras else ():
            more.append(Property(name, schemas.marked({}, evidence._replace(at=at or table.at)), is_sure))
        return schemas.object_of([*schemas.properties_of(row).values(), *more], evidence) if more else row


def touched(session: Session, value: Value | None) -> Table | None:
    if table := table_of(session, value):
        session.vm.touch(table.at)
    return table
