"""A database, as the statements of a schema or of migrations change it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import default_of, number_of, option_of, texts_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Closure, Const, Value, text_of
from unwind_analysis.exchanges.ruby.macros import Declared
from unwind_analysis.frameworks.rails.inflections import Inflections
from unwind_analysis.frameworks.rails.ruby import Call, is_set, options_of
from unwind_analysis.languages.ruby.calling import call_block
from unwind_analysis.orms.ruby.active_record.naming import join_table_name
from unwind_analysis.shapes.entities import Check, Column, Default
from unwind_model.spec import FieldType, Generator, ReferentialAction

_SPELLINGS: dict[FieldType, str] = {
    "string": "string citext inet cidr macaddr ltree char varchar",
    "text": "text tinytext mediumtext longtext xml",
    "integer": "integer int serial smallint tinyint unsigned_integer",
    "bigint": "bigint bigserial unsigned_bigint",
    "float": "float double",
    "decimal": "decimal numeric money",
    "boolean": "boolean",
    "date": "date",
    "time": "time",
    "datetime": "datetime timestamp timestamptz",
    "duration": "interval",
    "uuid": "uuid",
    "json": "json jsonb hstore",
    "binary": "binary blob tinyblob mediumblob longblob",
    "enum": "enum",
}
_TYPES = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
_ACTIONS: dict[str | None, ReferentialAction] = {
    "cascade": "cascade",
    "nullify": "set null",
    "restrict": "restrict",
}
_STAMPS: dict[str, Generator] = {"created_at": "now", "updated_at": "updated"}
_STAMPS |= {"created_on": "now", "updated_on": "updated"}
# Paperclip's columns for a file.
_ATTACHMENT = {
    "file_name": "string",
    "content_type": "string",
    "file_size": "bigint",
    "updated_at": "datetime",
}
_BIGINT_BYTES = 5
# The versions of Rails from which timestamps are required, and from which keys are big integers.
_REQUIRED_STAMPS = 5.0
_BIG_KEYS = 5.1


class ForeignKey(NamedTuple):
    table: str
    on_delete: ReferentialAction | None
    on_update: ReferentialAction | None


@dataclass(slots=True)
class Table:
    """`uniques` has the columns of each unique index, by its name."""

    name: str
    at: ir.Site
    columns: dict[str, Column] = field(default_factory=dict)
    uniques: dict[str, tuple[str, ...]] = field(default_factory=dict)
    keys: dict[str, ForeignKey] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)


class Database:
    """`version` is that of Rails for which the running statements were written."""

    def __init__(self, vm: Machine, inflections: Inflections) -> None:
        self.tables: dict[str, Table] = {}
        self.version = _BIG_KEYS
        self._vm = vm
        self._inflections = inflections
        self._enums: dict[str, tuple[str, ...]] = {}
        self._changes: dict[str, Callable[[Table, Declared], None]] = {
            **dict.fromkeys(("add_column", "change_column"), self._add_column),
            **dict.fromkeys(("remove_column", "remove_columns"), self._remove_columns),
            **dict.fromkeys(("add_reference", "add_belongs_to"), self._add_reference),
            **dict.fromkeys(("remove_reference", "remove_belongs_to"), self._remove_reference),
            **dict.fromkeys(("add_index", "add_unique_constraint"), self._add_index),
            "add_timestamps": self._add_timestamps,
            "remove_timestamps": lambda table, _: _remove(table, ["created_at", "updated_at"]),
            "add_attachment": self._add_attachment,
            "remove_attachment": lambda table, one: _remove(
                table, [f"{name}_{part}" for name in one.words for part in _ATTACHMENT]
            ),
            "rename_column": self._rename_column,
            "change_column_null": self._change_null,
            "change_column_default": self._change_default,
            "remove_index": self._remove_index,
            "add_foreign_key": self._add_foreign_key,
            "remove_foreign_key": self._remove_foreign_key,
            "add_check_constraint": _add_check,
            "remove_check_constraint": _remove_check,
            "rename_table": self._rename_table,
            "drop_table": self._drop_tables,
        }

    def apply(self, statement: Declared) -> Table | None:
        """Make a change, and return the table that the statement's block goes on to define."""
        words, call = statement.words, statement.call
        match statement.name:
            case "create_table" if name := statement.first:
                return self._create_table(name, statement)
            case "create_join_table" | "drop_join_table" if len(words) == 2:
                return self._join_table(statement.text("table_name") or join_table_name(*words), statement)
            case "create_enum" if words:
                self._enums[words[0]] = tuple(words[1:])
        table = self.tables.get(statement.first or "")
        if table:
            self.change(table, statement._replace(call=call._replace(positional=call.positional[1:])))
        return table if statement.name == "change_table" else None

    def change(self, table: Table, statement: Declared) -> None:
        """Apply a statement that is given without its table."""
        if change := self._changes.get(statement.name):
            change(table, statement)

    def add(self, table: Table, name: str, at: ir.Site, kind: str | None, given: Declared) -> None:
        """Add a column, or change one, which keeps what the options do not mention."""
        options, spelled = given.call.options, (given.text("type") if kind == "virtual" else kind) or ""
        is_key = spelled == "primary_key" or given.has("primary_key")
        neutral = self._key_type if spelled == "primary_key" else _TYPES.get(spelled.lower(), "unknown")
        limit = int(number_of(options.get("limit")) or 0)
        states = self._enums.get(given.text("enum_type") or spelled, ())
        known = table.columns.get(name) or Column(
            name=name, column=name, type=neutral, at=at, is_nullable=True
        )
        column = replace(
            known,
            type="enum"
            if states
            else "bigint"
            if neutral == "integer" and limit >= _BIGINT_BYTES
            else neutral,
            is_list=given.has("array"),
            is_primary=is_key or known.is_primary,
            is_nullable=not is_key and (given.has("null") if "null" in options else known.is_nullable),
            max_length=limit if neutral == "string" and limit else None,
            states=states,
            generator=known.generator or (_STAMPS.get(name) if neutral == "datetime" else None),
        )
        if "default" in options:
            column = replace(column, default=self._default(options["default"]))
        if is_key:
            column = replace(column, generator=_generator(column))
        table.columns[name] = column
        if is_set(option_of(self._vm, options.get("index"), "unique")):
            table.uniques[f"index_{table.name}_on_{name}"] = (name,)

    @property
    def _key_type(self) -> FieldType:
        return "bigint" if self.version >= _BIG_KEYS else "integer"

    def _create_table(self, name: str, given: Declared) -> Table:
        if name in self.tables and given.has("if_not_exists"):
            return Table(name, given.at)
        at = next(given.named())[1]
        table = self.tables[name] = Table(name, at)
        keys = texts_of(given.call.options.get("primary_key")) or ["id"]
        if not given.denies("id") and len(keys) == 1:
            options = given.call.options | options_of(given.call.options.get("id"))
            key = given._replace(call=Call([], options | {"primary_key": Const(True)}))
            self.add(table, keys[0], at, key.text("type") or key.text("id") or "primary_key", key)
        return table

    def finish(self, table: Table, creation: Declared) -> None:
        """A key of several columns is named before they are defined."""
        for name in texts_of(creation.call.options.get("primary_key")):
            if column := table.columns.get(name):
                table.columns[name] = replace(column, is_primary=True, is_nullable=False)

    def _join_table(self, name: str, given: Declared) -> Table | None:
        if given.name == "drop_join_table":
            self.tables.pop(name, None)
            return None
        table = self.tables[name] = Table(name, given.at)
        options = {"null": Const(False)} | options_of(given.call.options.get("column_options"))
        sides: list[Value] = [Const(self._inflections.singularize(side)) for side in given.words]
        self._add_reference(table, given._replace(call=Call(sides, options)))
        return table

    def _add_column(self, table: Table, given: Declared) -> None:
        if name := given.first:
            kind = text_of(given.call.positional[1]) if given.call.positional[1:] else None
            self.add(table, name, next(given.named())[1], kind, given)

    def _remove_columns(self, table: Table, given: Declared) -> None:
        """What follows the name is now its type, and once was another name."""
        words = given.words
        is_typed = given.name == "remove_column" and len(words) == 2 and words[1] in _TYPES
        _remove(table, words[:1] if is_typed else words)

    def _add_reference(self, table: Table, given: Declared) -> None:
        for name, at in given.named():
            plain = given._replace(
                call=Call([], {k: v for k, v in given.call.options.items() if k == "null"})
            )
            if given.has("polymorphic"):
                self.add(table, f"{name}_type", at, "string", plain)
            self.add(table, f"{name}_id", at, given.text("type") or self._key_type, given)
            if given.has("foreign_key"):
                key = given._replace(call=Call([], options_of(given.call.options["foreign_key"])))
                target = key.text("to_table") or self._inflections.pluralize(name)
                table.keys[f"{name}_id"] = _foreign_key(target, key)

    def _remove_reference(self, table: Table, given: Declared) -> None:
        parts = ("id", "type") if given.has("polymorphic") else ("id",)
        _remove(table, [f"{name}_{part}" for name in given.words for part in parts])

    def _add_timestamps(self, table: Table, given: Declared) -> None:
        options = {"null": Const(self.version < _REQUIRED_STAMPS)} | given.call.options
        for name in ("created_at", "updated_at"):
            self.add(table, name, given.at, "datetime", given._replace(call=Call([], options)))

    def _add_attachment(self, table: Table, given: Declared) -> None:
        for name, at in given.named():
            for part, kind in _ATTACHMENT.items():
                self.add(table, f"{name}_{part}", at, kind, given)

    def _rename_column(self, table: Table, given: Declared) -> None:
        named = list(given.named())
        if len(named) != 2 or named[0][0] not in table.columns:
            return
        (old, _), (new, at) = named
        renamed = replace(table.columns[old], name=new, column=new, at=at)
        table.columns = dict(
            (new, renamed) if name == old else (name, one) for name, one in table.columns.items()
        )
        table.checks = [
            one._replace(sql=one.sql and _column_in_sql(old).sub(new, one.sql)) for one in table.checks
        ]
        table.keys = {new if name == old else name: one for name, one in table.keys.items()}
        table.uniques = {k: tuple(new if one == old else one for one in v) for k, v in table.uniques.items()}

    def _change_null(self, table: Table, given: Declared) -> None:
        if (column := table.columns.get(given.first or "")) and given.call.positional[1:]:
            table.columns[column.name] = replace(column, is_nullable=is_set(given.call.positional[1]))

    def _change_default(self, table: Table, given: Declared) -> None:
        value = next(iter(given.call.positional[1:]), given.call.options.get("to", NONE))
        if column := table.columns.get(given.first or ""):
            table.columns[column.name] = replace(column, default=self._default(value))

    def _add_index(self, table: Table, given: Declared) -> None:
        names = tuple(given.words)
        is_unique = given.has("unique") or given.name == "add_unique_constraint"
        if is_unique and not given.has("where") and names and set(names) <= set(table.columns):
            table.uniques[given.text("name") or f"index_{table.name}_on_{'_and_'.join(names)}"] = names

    def _remove_index(self, table: Table, given: Declared) -> None:
        names, own = tuple(given.words or texts_of(given.call.options.get("column"))), given.text("name")
        table.uniques = {k: v for k, v in table.uniques.items() if k != own and (own or v != names)}

    def _add_foreign_key(self, table: Table, given: Declared) -> None:
        if target := given.first:
            column = given.text("column") or f"{self._inflections.singularize(target.rpartition('.')[2])}_id"
            table.keys[column] = _foreign_key(target, given)

    def _remove_foreign_key(self, table: Table, given: Declared) -> None:
        target = given.first or given.text("to_table")
        to_target = (name for name, one in table.keys.items() if one.table == target)
        table.keys.pop(given.text("column") or next(to_target, ""), None)

    def _rename_table(self, table: Table, given: Declared) -> None:
        if name := given.first:
            for other in self.tables.values():
                other.keys |= {
                    k: v._replace(table=name) for k, v in other.keys.items() if v.table == table.name
                }
            self.tables.pop(table.name, None)
            self.tables[name] = replace(table, name=name, at=next(given.named())[1])

    def _drop_tables(self, table: Table, given: Declared) -> None:
        for name in (table.name, *given.words):
            self.tables.pop(name, None)

    def _default(self, value: Value) -> Default | None:
        if isinstance(value, Closure):
            sql = text_of(call_block(self._vm, value))
            return Default(sql, is_computed=True) if sql else None
        data = default_of(self._vm, value).get("default")
        return None if data is None else Default(data)


def _remove(table: Table, names: list[str]) -> None:
    for name in names:
        table.columns.pop(name, None)
        table.keys.pop(name, None)
        table.checks = [one for one in table.checks if not _column_in_sql(name).search(one.sql or "")]
    table.uniques = {k: v for k, v in table.uniques.items() if set(v) <= set(table.columns)}


def _add_check(table: Table, given: Declared) -> None:
    """One that is not validated need not hold for the rows that are there."""
    if not given.denies("validate"):
        table.checks.append(Check(given.first, given.at, given.text("name")))


def _remove_check(table: Table, given: Declared) -> None:
    name = given.text("name")
    table.checks = [one for one in table.checks if (one.name != name if name else one.sql != given.first)]


def _column_in_sql(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w']){re.escape(name)}(?![\w'(])")


def _foreign_key(target: str, given: Declared) -> ForeignKey:
    return ForeignKey(target, _ACTIONS.get(given.text("on_delete")), _ACTIONS.get(given.text("on_update")))


def _generator(key: Column) -> Generator:
    if key.type == "uuid":
        return "uuid"
    return "autoincrement" if key.type in ("integer", "bigint") else "custom" if key.default else "none"
