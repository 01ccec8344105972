"""Tables in Drizzle's terms, by the kit's type map."""

import hashlib
from string import Template
from typing import NamedTuple

from unwind_play.design.nodes import Column, Design, JsonValue, Table
from unwind_play.stacks.hono.literals import literal
from unwind_play.stacks.hono.settings import Settings

_LONGEST_NAME = 63
_DIGEST = 8
BREAKPOINT = "--> statement-breakpoint"


class Storage(NamedTuple):
    """The call that makes a column, and its type in SQL."""

    builder: str
    sql: str


def storage_of(settings: Settings, column: Column) -> Storage:
    are_numbers = column.type == "enum" and not all(isinstance(one, str) for one in column.values)
    entry = settings.types["integer" if are_numbers else column.type]
    is_array = column.is_list and "list" not in settings.types
    if column.is_list and not is_array:
        entry = settings.types["list"]
    elif column.generated == "autoincrement":
        entry = entry.get("counter", entry)
    elif column.max_length:
        entry = entry.get("sized", entry)
    given = {"name": literal(column.stored), "length": column.max_length, "values": literal(column.values)}
    builder, sql = (Template(entry[one]).safe_substitute(given) for one in ("drizzle", "sql"))
    if is_array:
        return Storage(f"{builder}.array()", f"{sql}[]")
    return Storage(builder, sql)


def builders_in(settings: Settings, design: Design) -> list[str]:
    columns = (one for table in design.tables for one in table.columns)
    return sorted({storage_of(settings, one).builder.partition("(")[0] for one in columns})


def column_of(settings: Settings, design: Design, table: Table, column: Column) -> str:
    written = storage_of(settings, column).builder
    if table.key == (column,):
        counts = column.generated == "autoincrement" and not settings.is_postgres
        written += ".primaryKey({ autoIncrement: true })" if counts else ".primaryKey()"
    elif not column.is_nullable:
        written += ".notNull()"
    if column.is_unique:
        name = unique_name(table, (column,))
        written += (
            ".unique()" if name == f"{table.stored}_{column.stored}_unique" else f".unique({literal(name)})"
        )
    return written + _default(column) + _reference(settings, design, table, column)


def constraints_of(table: Table) -> list[str]:
    def listed(columns: tuple[Column, ...]) -> str:
        return ", ".join(f"table.{one.name.camel}" for one in columns)

    key = [f"primaryKey({{ columns: [{listed(table.key)}] }})"] if len(table.key) > 1 else []
    return key + [
        f"unique({literal(unique_name(table, one))}).on({listed(one)})" for one in shared_uniques(table)
    ]


def shared_uniques(table: Table) -> list[tuple[Column, ...]]:
    """Those that no column declares by itself."""
    return [one for one in table.uniques if len(one) > 1 or not one[0].is_unique]


def unique_name(table: Table, columns: tuple[Column, ...]) -> str:
    """PostgreSQL cuts long names short, after which two could be the same."""
    name = "_".join([table.stored, *(one.stored for one in columns), "unique"])
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_DIGEST]
    return f"{name.encode()[: _LONGEST_NAME - _DIGEST - 1].decode(errors='ignore')}_{digest}"


def stored_default(column: Column) -> JsonValue:
    """Return the default that the database holds. The code gives those that drizzle-kit misquotes."""
    default = _typed_default(column)
    is_odd = isinstance(default, str) and (
        BREAKPOINT in default or "\\" in default or not default.isprintable()
    )
    return None if column.generated or is_odd or isinstance(default, dict | list) else default


def _typed_default(column: Column) -> JsonValue:
    if column.type != "decimal" or column.default is None:
        return column.default
    return list(map(str, column.default)) if column.is_list else literal(column.default)


def _default(column: Column) -> str:
    now = "new Date()" if column.type == "datetime" else "new Date().toISOString().slice(0, 10)"
    made = {
        "uuid": "$defaultFn(() => randomUUID())",
        "now": f"$defaultFn(() => {now})",
        "updated": f"$onUpdate(() => {now})",
    }
    if column.generated or column.default is None:
        return f".{made[column.generated]}" if column.generated in made else ""
    value = literal(_typed_default(column))
    if stored_default(column) is not None:
        return f".default({value})"
    return f".$defaultFn(() => {f'({value})' if isinstance(column.default, dict) else value})"


def _reference(settings: Settings, design: Design, table: Table, column: Column) -> str:
    if (reference := column.reference) is None:
        return ""
    order = [one.name for one in design.tables]
    # TypeScript cannot infer the types of tables that lead back to themselves.
    is_circular = order.index(reference.table) >= order.index(table.name)
    returned = f": {'AnyPgColumn' if settings.is_postgres else 'AnySQLiteColumn'}" * is_circular
    actions = {"onDelete": reference.on_delete, "onUpdate": reference.on_update}
    options = {name: one for name, one in actions.items() if one}
    target = f"(){returned} => {reference.table.camel}Table.{reference.column.camel}"
    return f".references({target}, {literal(options)})" if options else f".references({target})"
