"""The rows that each test starts from, and the caller who is one of them."""

import math
import re
from typing import Any

from unwind_play.conventions.columns import column_named, deletion_mark
from unwind_play.design.names import Name
from unwind_play.design.nodes import Column, Design, Shape, Table
from unwind_play.suites.schemas import FORMATS, Json, bounds_of

# A key that counts up from 1 does not get this far, so no sequence has to be set.
FIRST_KEY = 1_000_000
_CALLERS = ("user", "account", "member", "customer", "person")
_BARRING = re.compile(r"deleted|archived|banned|locked|disabled|suspended|revoked")
_FORMAT_OF = {"datetime": "date-time", **{one: one for one in ("date", "time", "duration", "uuid", "binary")}}


class Rows:
    """A table has two rows, each referring to its like in other tables. They go by stored names."""

    def __init__(self, design: Design) -> None:
        self._tables = {one.name: one for one in design.tables}
        self._shapes: dict[Name, list[Shape]] = {}
        for one in (one for model in design.models for one in model.properties):
            self._shapes.setdefault(one.name, []).append(one.shape)
        self._rows: dict[Name, list[Json]] = {}
        for table in design.tables:
            # The first row of another table stays free to be referred to once.
            rows = [self.sample(table, number) for number in ((2,) if _has_few_rows(table) else (1, 2))]
            self._rows[table.name] = [one for one in rows if one is not None]

    def of(self, table: Table) -> list[Json]:
        return self._rows[table.name]

    def replace(self, table: Table, rows: list[Json]) -> None:
        self._rows[table.name] = rows

    def sample(self, table: Table, number: int) -> Json | None:
        row: Json = {}
        for column in sorted(table.columns, key=lambda one: one.reference is not None):
            if column.reference is None:
                row[column.stored] = self._value(table, column, number)
                continue
            is_own = column.reference.table == table.name and not column.is_nullable
            others = [row] if is_own else self._rows.get(column.reference.table, [])
            key = self._tables[column.reference.table].key[0]
            row[column.stored] = others[:number][-1].get(key.stored) if others else None
            if row[column.stored] is None and not column.is_nullable:
                return None
        return row

    def first(self, table: Table) -> Json:
        return next(iter(self._rows[table.name]), {})

    def naming(self, table: Table, column: Column) -> Any:
        """Return a value of the column that names a row, or None."""
        if column.reference:
            table = self._tables[column.reference.table]
            column = table.key[0]
        return self.first(table).get(column.stored)

    def tables(self) -> list[Json]:
        order = list(self._tables)
        return [
            {
                "name": table.stored,
                "columns": [
                    {
                        "name": one.stored,
                        "type": one.type,
                        "isList": one.is_list,
                        "isNullable": one.is_nullable,
                        "refersAhead": bool(one.reference and one.reference.table in order[place:]),
                    }
                    for one in table.columns
                ],
                "rows": self._rows[table.name],
            }
            for place, table in enumerate(self._tables.values())
        ]

    def caller(self) -> Json:
        """`columns` has the column for each key under which a guard may be expected to give it."""
        named = {one.name.snake.removesuffix("s"): one for one in self._tables.values() if self.first(one)}
        table = next((named[word] for word in _CALLERS if word in named), None)
        if table is None:
            return {"table": None, "columns": {}}
        columns = dict.fromkeys(("id", "sub", "userId", "user_id"), table.key[0].stored)
        columns |= {key: one.stored for one in table.columns for key in (one.name.snake, one.name.camel)}
        return {"table": table.stored, "columns": columns}

    def _value(self, table: Table, column: Column, number: int) -> Any:
        """It also fits what a response says of a property by that name."""
        if column == deletion_mark(table) or (column.gap and column.is_nullable):
            return None
        if column.is_list:
            return []
        shapes = self._shapes.get(column.name, [])
        if values := column.values or _listed(column, shapes):
            own = (one for one in table.entity.lifecycles if column_named([column], one.field))
            usual = next((one.initial for one in own if one.initial in values), column.default)
            return values[number % len(values)] if usual is None or _is_distinct(table, column) else usual
        match column.type:
            case "boolean":
                return number == 1 if column.is_unique else not _BARRING.search(column.name.snake)
            case "integer" | "bigint" | "float" | "decimal":
                return FIRST_KEY + number if column.is_primary else _number(shapes, number)
            case "json" | "unknown":
                return column.default or ([] if any(one.kind == "array" for one in shapes) else {})
        stated = _FORMAT_OF.get(column.type) or next((s.format for s in shapes if s.format in FORMATS), None)
        if stated:
            return FORMATS[stated][-1 if column.type in _FORMAT_OF else 0].replace("{n}", str(2000 + number))
        lengths = [bounds_of(one) for one in shapes if one.kind == "string"]
        least = max((int(one.get("minLength", 0)) for one in lengths), default=0)
        most = min((int(one.get("maxLength", 99)) for one in lengths), default=99)
        return f"row{number}".rjust(min(least, 1000), "a")[
            -min(max(most, least), column.max_length or 1000) :
        ]


def _listed(column: Column, shapes: list[Shape]) -> tuple[Any, ...]:
    own = (one.values for one in shapes if one.values and one.kind == "string")
    return next(own, ()) if column.type in ("string", "text") else ()


def _number(shapes: list[Shape], number: int) -> int:
    bounds = [one.bounds for one in shapes if one.kind in ("integer", "number")]
    least = max((one.get("minimum", one.get("exclusiveMinimum", 0) + 1) for one in bounds), default=1)
    most = min((one.get("maximum", one.get("exclusiveMaximum", 2**31) - 1) for one in bounds), default=2**31)
    return min(math.ceil(max(least, 1)) + number - 1, math.floor(most))


def _is_distinct(table: Table, column: Column) -> bool:
    return column.is_primary or column.is_unique or any(column in one for one in table.uniques)


def _has_few_rows(table: Table) -> bool:
    """Whether two rows could clash, or leave no room for a third that refers to what the first does."""
    groups = [table.key, *table.uniques, *((one,) for one in table.columns if one.is_unique)]
    return any(
        all(one.reference or one.values or one.is_list or one.type in ("json", "time") for one in group)
        for group in groups
    )
