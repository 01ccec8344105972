"""Read a table from the call that declares it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, entries_of, option_of, receiver_of, site_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Closure,
    Library,
    Native,
    Obj,
    Seq,
    Value,
    text_of,
)
from unwind_analysis.orms.javascript.drizzle.columns import Field, Key, read_field
from unwind_analysis.orms.javascript.storage import action_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Check
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

_TABLE = re.compile(
    r"drizzle-orm/[\w-]+\.(\w+Table|\w+TableCreator\(\)|.*\btable)(\.withRLS)?\(\)(\.enableRLS\(\))?"
)
_CASINGS = {name: re.compile(rb"casing\W{1,4}%b" % name.encode()) for name in ("snake_case", "camelCase")}
_CONNECTS = re.compile(rb"\bdrizzle\s*\(")


class Table(Native):
    """`name` is what the code calls it, and `stored_name` is None if it is not known."""

    def __init__(self, name: str, stored_name: str | None, at: ir.Site, fields: dict[str, Field]) -> None:
        super().__init__()
        self.name = name
        self.stored_name = stored_name
        self.at = at
        self.fields = fields
        self.keys = [one.key for one in fields.values() if one.key]
        self.uniques: list[tuple[str, ...]] = []
        self.checks: list[Check] = []

    def row(self, names: list[str] | None = None) -> Schema:
        evidence = Evidence("model" if names is None else "serializer", "drizzle", self.at)
        chosen = (name for name in self.fields if names is None or name in names)
        return schemas.object_of((Property(one, self.cell(one, evidence), True) for one in chosen), evidence)

    def cell(self, name: str, evidence: Evidence) -> Schema:
        field = self.fields[name]
        return schemas.marked(field.schema, evidence._replace(at=field.column.at))

    def stored(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.fields[name].column.column or name for name in names if name in self.fields)

    def mark(self, names: tuple[str, ...], *, is_primary: bool) -> None:
        if not is_primary and len(names) > 1:
            self.uniques.append(self.stored(names))
            return
        for name in names:
            if field := self.fields.get(name):
                column = replace(field.column, is_primary=True, is_nullable=False)
                column = column if is_primary else replace(field.column, is_unique=True)
                self.fields[name] = field._replace(column=column)


def table_of(session: Session, value: Value | None) -> Table | None:
    if not isinstance(value, Library) or not value.path.startswith("drizzle-orm/") or not value.origin:
        return None
    if receiver_of(value.origin.source)[1] in ("alias", "aliasedTable") and value.origin.arguments:
        return table_of(session, value.origin.arguments.get(0))
    if not _TABLE.fullmatch(value.path):
        return None
    found = session.once(("table", value.origin.arguments), lambda: _read(session, value) or NONE)
    return found if isinstance(found, Table) else None


def fields_in(value: Value | None) -> tuple[str, ...]:
    """Return the names of the columns that a value is, or lists."""
    listed = value.items if isinstance(value, Seq) else [value] if value else []
    return tuple(receiver_of(one)[1] for one in listed)


def _read(session: Session, value: Library) -> Table | None:
    vm, chain = session.vm, chain_of(value)
    declaration = next((one for one in reversed(chain.links) if one.arguments and one.arguments.get(1)), None)
    if declaration is None or declaration.arguments is None or declaration.at is None:
        return None
    given, at = declaration.arguments, declaration.at
    name, columns = given.at(0), given.at(1)
    creator = chain.call(*(one for one in chain.names if one.endswith("TableCreator")))
    stored_name = text_of(vm.call(creator.at(0), name) if creator else name)
    if isinstance(columns, Closure):
        columns = vm.call(columns, chain.root)
    own_casing = {"snakeCase": "snake_case", "camelCase": "camelCase"}.get(chain.names[0])
    casing = own_casing or _casing(session, at.path)
    fields = {
        one.name: read_field(vm, one.name, one.value, one.at or at, casing) for one in entries_of(vm, columns)
    }
    table = Table(value.alias.name if value.alias else text_of(name) or "table", stored_name, at, fields)
    for constraint in _constraints(vm, given, value):
        _constrain(vm, table, constraint)
    return table


def _casing(session: Session, path: str) -> str | None:
    """It is an option of the connection. A package that has its own connection is not ruled by another's."""

    def package_of(one: str) -> str:
        return session.vm.language.package_of(one)[1]

    memory, package = session.memory, package_of(path)
    found = [
        (package_of(one), name) for name, pattern in _CASINGS.items() for one in memory.matching(pattern)
    ]
    if found and package in (*map(package_of, memory.matching(_CONNECTS)), *dict(found)):
        return dict(found).get(package)
    return found[0][1] if found else None


def _constraints(vm: Machine, given: Arguments, table: Value) -> Iterator[Value]:
    listed = vm.call(given.at(2), table) if isinstance(given.at(2), Closure) else NONE
    for one in listed.items if isinstance(listed, Seq) else [listed]:
        yield from (entry.value for entry in entries_of(vm, one)) if isinstance(one, Obj) else [one]


def _sql(table: Table, node: ir.Node | None) -> str | None:
    """Spell a `sql` template that has only the table's columns in its gaps."""
    match node:
        case ir.Opaque(_, ir.Call(_, (ir.ListOf(texts), *gaps))):
            names = table.stored(tuple(one.name for one in gaps if isinstance(one, ir.Member)))
            plain = [str(one.value) for one in texts if isinstance(one, ir.Literal)]
            if len(names) == len(gaps):
                return plain[0] + "".join(
                    f'"{name}"{text}' for name, text in zip(names, plain[1:], strict=True)
                )
    return None


def _constrain(vm: Machine, table: Table, constraint: Value) -> None:
    chain = chain_of(constraint)
    if given := chain.call("primaryKey"):
        table.mark(
            fields_in(option_of(vm, given.get(0), "columns") or Seq(given.positional)), is_primary=True
        )
    elif chain.call("unique", "uniqueIndex") and (given := chain.call("on")) and not chain.call("where"):
        names = fields_in(Seq(given.positional))
        if all(name in table.fields for name in names):
            table.mark(names, is_primary=False)
    elif given := chain.call("check"):
        sql = _sql(table, given.written_at(1))
        table.checks.append(Check(sql, site_of(constraint) or table.at, text_of(given.get(0))))
    elif given := chain.call("foreignKey"):
        options = vm.call(given.at(0)) if isinstance(given.at(0), Closure) else given.at(0)
        others = option_of(vm, options, "foreignColumns")
        target = receiver_of(others.items[0])[0] if isinstance(others, Seq) and others.items else None
        actions = (action_of((chain.call(one) or Arguments()).get(0)) for one in ("onDelete", "onUpdate"))
        if target:
            table.keys.append(Key(fields_in(option_of(vm, options, "columns")), target, *actions))
