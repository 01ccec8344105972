"""The first migration: its SQL, and the snapshot from which drizzle-kit works out the next."""

import json
import uuid
from typing import Any

from unwind_play.design.nodes import Column, Design, Table
from unwind_play.stacks.hono.columns import (
    BREAKPOINT,
    shared_uniques,
    storage_of,
    stored_default,
    unique_name,
)
from unwind_play.stacks.hono.settings import Settings

Snapshot = dict[str, Any]


def snapshot_of(settings: Settings, design: Design) -> str:
    schema = "public." * settings.is_postgres
    tables = {f"{schema}{one.stored}": _table(settings, design, one) for one in design.tables}
    lacking = ("enums", "views", *(("schemas", "sequences", "roles", "policies") if schema else ()))
    snapshot: Snapshot = {
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(tables))),
        "prevId": str(uuid.UUID(int=0)),
        "version": "7" if settings.is_postgres else "6",
        "dialect": "postgresql" if settings.is_postgres else "sqlite",
        "tables": tables,
        **{one: {} for one in lacking},
        "_meta": {"schemas": {}, "tables": {}, "columns": {}},
    }
    return json.dumps(snapshot, indent=2)


def migration_of(settings: Settings, design: Design) -> str:
    """SQLite cannot add a foreign key later, and PostgreSQL cannot refer to a table that is yet to come."""
    created, altered = list[str](), list[str]()
    for table in (_table(settings, design, one) for one in design.tables):
        name = _quoted(table["name"])
        parts = [_column_sql(one) for one in table["columns"].values()]
        parts += (_constraint(one, "PRIMARY KEY") for one in table["compositePrimaryKeys"].values())
        parts += (_constraint(one, "UNIQUE") for one in table["uniqueConstraints"].values())
        keys = [_key_sql(one) for one in table["foreignKeys"].values()]
        if settings.is_postgres:
            altered += (f"ALTER TABLE {name} ADD {one};" for one in keys)
        else:
            parts += keys
        created.append(f"CREATE TABLE {name} (\n  " + ",\n  ".join(parts) + "\n);")
        created += (
            f"CREATE UNIQUE INDEX {_quoted(one['name'])} ON {name} ({_listed(one['columns'])});"
            for one in table["indexes"].values()
        )
    return f"\n{BREAKPOINT}\n".join(created + altered) or "SELECT 1;"


def _table(settings: Settings, design: Design, table: Table) -> Snapshot:
    sets = [*((one,) for one in table.columns if one.is_unique), *shared_uniques(table)]
    flag = {"nullsNotDistinct": False} if settings.is_postgres else {"isUnique": True}
    uniques = _by_name([{"name": unique_name(table, one), "columns": _stored(one), **flag} for one in sets])
    key = {"name": "_".join([table.stored, *_stored(table.key), "pk"]), "columns": _stored(table.key)}
    return {
        "name": table.stored,
        "columns": _by_name([_column(settings, table, one) for one in table.columns]),
        "indexes": {} if settings.is_postgres else uniques,
        "foreignKeys": _by_name(_foreign_keys(design, table)),
        "compositePrimaryKeys": _by_name([key] if len(table.key) > 1 else []),
        "uniqueConstraints": uniques if settings.is_postgres else {},
        "checkConstraints": {},
        **({"schema": "", "policies": {}, "isRLSEnabled": False} if settings.is_postgres else {}),
    }


def _column(settings: Settings, table: Table, column: Column) -> Snapshot:
    default = stored_default(column)
    if isinstance(default, str):
        default = "'" + default.replace("'", "''") + "'"
    return {
        "name": column.stored,
        "type": storage_of(settings, column).sql,
        "primaryKey": table.key == (column,),
        "notNull": not column.is_nullable,
        **({} if settings.is_postgres else {"autoincrement": column.generated == "autoincrement"}),
        **({} if default is None else {"default": default}),
    }


def _foreign_keys(design: Design, table: Table) -> list[Snapshot]:
    tables, keys = {one.name: one for one in design.tables}, []
    for column in table.columns:
        if reference := column.reference:
            target = tables[reference.table]
            keys.append(
                {
                    "name": f"{table.stored}_{column.stored}_{target.stored}_{target.key[0].stored}_fk",
                    "tableFrom": table.stored,
                    "tableTo": target.stored,
                    "columnsFrom": [column.stored],
                    "columnsTo": _stored(target.key),
                    "onDelete": reference.on_delete or "no action",
                    "onUpdate": reference.on_update or "no action",
                }
            )
    return keys


def _column_sql(column: Snapshot) -> str:
    default = column.get("default")
    return str(
        f"{_quoted(column['name'])} {column['type']}"
        + " PRIMARY KEY" * column["primaryKey"]
        + " AUTOINCREMENT" * column.get("autoincrement", False)
        + f" DEFAULT {default if isinstance(default, str) else json.dumps(default)}" * (default is not None)
        + " NOT NULL" * column["notNull"]
    )


def _constraint(constraint: Snapshot, kind: str, columns: str = "columns") -> str:
    return f"CONSTRAINT {_quoted(constraint['name'])} {kind} ({_listed(constraint[columns])})"


def _key_sql(key: Snapshot) -> str:
    target = f"{_quoted(key['tableTo'])} ({_listed(key['columnsTo'])})"
    actions = f"ON DELETE {key['onDelete']} ON UPDATE {key['onUpdate']}"
    return f"{_constraint(key, 'FOREIGN KEY', 'columnsFrom')} REFERENCES {target} {actions}"


def _by_name(parts: list[Snapshot]) -> dict[str, Snapshot]:
    return {one["name"]: one for one in parts}


def _stored(columns: tuple[Column, ...]) -> list[str]:
    return [one.stored for one in columns]


def _listed(names: list[str]) -> str:
    return ", ".join(map(_quoted, names))


def _quoted(name: str) -> str:
    """Drizzle cuts a migration at each breakpoint, even one within quotes."""
    if BREAKPOINT in name:
        raise ValueError(f"Drizzle cannot migrate the name {name!r}")
    return '"' + name.replace('"', '""') + '"'
