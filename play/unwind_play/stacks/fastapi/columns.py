"""Spell columns and their keys, the same for a model and for its migration."""

import hashlib
from collections.abc import Mapping
from string import Template
from typing import Any, NamedTuple

from unwind_play.design.nodes import Column, Design, Table
from unwind_play.stacks.fastapi.source import attribute, call, literal

_LONGEST_NAME = 63  # PostgreSQL's limit
_DIGEST_LENGTH = 8
_UUID_LENGTH = 36


class LateKey(NamedTuple):
    """A foreign key to a table that is created later. Its parts are code."""

    table: str
    name: str
    arguments: str


class Columns:
    def __init__(self, types: Mapping[str, Mapping[str, Any]], design: Design) -> None:
        self._types = types
        self._tables = {one.name: one for one in design.tables}
        self._places = {one.name: place for place, one in enumerate(design.tables)}

    def python_type(self, column: Column) -> str:
        spelled = str(self._entry(column)["python"])
        spelled = f"list[{spelled}]" if column.is_list else spelled
        return f"{spelled} | None" if column.is_nullable else spelled

    def mapped(self, table: Table, column: Column) -> str:
        """Return a model's line for a column."""
        name = attribute(column.name)
        is_integer_key = table.key == (column,) and column.type in ("integer", "bigint")
        made = call(
            "mapped_column",
            *([literal(column.stored)] if column.stored != name else []),
            self._sql_type(table, column, "column"),
            *self._foreign_key(table, column),
            primary_key="True" if column.is_primary else None,
            autoincrement="False" if is_integer_key and not column.generated else None,
            unique="True" if column.is_unique else None,
            **_defaults(column),
        )
        return f"{name}: Mapped[{self.python_type(column)}] = {made}"

    def created(self, table: Table) -> list[str]:
        """Return the arguments of a migration's `create_table`."""
        columns = [
            call(
                "sa.Column",
                literal(one.stored),
                self._sql_type(table, one, "migration"),
                *([] if self._is_late(table, one) else self._foreign_key(table, one)),
                primary_key="True" if one.is_primary else None,
                autoincrement=str(one.generated == "autoincrement") if one.is_primary else None,
                nullable=str(one.is_nullable),
                unique="True" if one.is_unique else None,
            )
            for one in table.columns
        ]
        return [literal(table.stored), *columns, *self.uniques(table)]

    def uniques(self, table: Table) -> list[str]:
        sets = {frozenset(one.stored for one in own): own for own in table.uniques}.values()
        return [
            call("sa.UniqueConstraint", *dict.fromkeys(literal(one.stored) for one in own))
            for own in sets
            if {one.name for one in own} != {one.name for one in table.key}
            and not (len(own) == 1 and own[0].is_unique)
        ]

    def late_keys(self) -> list[LateKey]:
        found = []
        for table in self._tables.values():
            for column in (one for one in table.columns if self._is_late(table, one)):
                target, key = self._target(column)
                parts = [literal(target), literal([column.stored]), literal([key])]
                parts += (f"{word}={one}" for word, one in _actions(column).items())
                found.append(LateKey(literal(table.stored), _name("fk", table, column), ", ".join(parts)))
        return found

    def _entry(self, column: Column) -> Mapping[str, Any]:
        is_numbered = column.type == "enum" and all(isinstance(one, int) for one in column.values)
        return self._types["integer" if is_numbered else column.type]

    def _sql_type(self, table: Table, column: Column, use: str) -> str:
        entry = self._entry(column)
        own = (column.is_list and entry.get("item")) or (column.max_length and entry.get("sized"))
        spelled = Template(own or entry.get(use) or entry["column"]).safe_substitute(
            length=column.max_length,
            values=", ".join(dict.fromkeys(literal(str(one)) for one in column.values)),
            name=_name("enum", table, column),
        )
        if column.is_list:
            return Template(self._types["list"]["column"]).safe_substitute(item=spelled)
        return spelled

    def _foreign_key(self, table: Table, column: Column) -> list[str]:
        if column.reference is None or column.is_list:
            return []
        late = (
            {"name": _name("fk", table, column), "use_alter": "True"} if self._is_late(table, column) else {}
        )
        target, key = self._target(column)
        spelled = (
            f"({literal(target)}, {literal(key)})" if "." in target + key else literal(f"{target}.{key}")
        )
        return [call("sa.ForeignKey", spelled, **_actions(column), **late)]

    def _target(self, column: Column) -> tuple[str, str]:
        assert column.reference
        target = self._tables[column.reference.table]
        return target.stored, target.key[0].stored

    def _is_late(self, table: Table, column: Column) -> bool:
        if column.reference is None or column.is_list:
            return False
        return self._places[column.reference.table] > self._places[table.name]


def _actions(column: Column) -> dict[str, str]:
    assert column.reference
    stated = {"ondelete": column.reference.on_delete, "onupdate": column.reference.on_update}
    return {word: literal(one.upper()) for word, one in stated.items() if one and one != "no action"}


def _defaults(column: Column) -> dict[str, str]:
    clock = "dt.date.today" if column.type == "date" else "now"
    match column.generated:
        case "uuid" if column.type == "uuid":
            return {"default": "uuid4"}
        case "uuid" if column.max_length and column.max_length < _UUID_LENGTH:
            return {"default": f"lambda: uuid4().hex[:{column.max_length}]"}
        case "uuid":
            return {"default": "lambda: str(uuid4())"}
        case "now":
            return {"default": clock}
        case "updated":
            return {"default": clock, "onupdate": clock}
    if column.default in ([], {}):
        return {"default": type(column.default).__name__}
    return {} if column.default is None else {"default": literal(column.default)}


def _name(prefix: str, table: Table, column: Column) -> str:
    name = f"{prefix}_{table.name.snake}_{column.name.snake}"
    if len(name) > _LONGEST_NAME:
        digest = hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_LENGTH]
        name = name[: _LONGEST_NAME - _DIGEST_LENGTH] + digest
    return literal(name)
