"""Say which rows a hand-written endpoint is about, from its path."""

import json
import re
from dataclasses import dataclass

from unwind_analysis.orms.javascript.sequelize.naming import singular
from unwind_play.conventions.columns import column_named, deletion_mark
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.design.names import name_of
from unwind_play.design.nodes import Column, Design, Route, Table
from unwind_play.design.routes import PARAMETER

_OWNER = re.compile(
    r"(owner|user|author|account|customer|tenant|org|organi[sz]ation|creator|created_by)(_id)?"
)


@dataclass(frozen=True)
class Address:
    """`pinned` has the path's parameter for each column that it fixes. `verb` is the word after the rows'."""

    table: Table
    pinned: tuple[tuple[Column, str], ...]
    is_single: bool
    verb: str | None

    @property
    def tests(self) -> list[str]:
        mark = deletion_mark(self.table)
        own = [self.equal(column, spelled("path", key)) for column, key in self.pinned]
        return [*own, self.equal(mark, "null")] if mark else own

    def equal(self, column: Column, value: str) -> str:
        return f"{spelled(f'db[{json.dumps(self.table.stored)}]', column.field)} == {value}"


def spelled(owner: str, key: str) -> str:
    return f"{owner}[{json.dumps(key)}]"


def address_of(route: Route, design: Design) -> Address:
    """Read `/shops/{shopId}/orders/{id}/pay`, and `/orders/by-code/{code}`."""
    segments = [one for one in route.path.split("/") if one]
    named = [(place, table) for place, one in enumerate(segments) if (table := _table_for(one, design))]
    stated = route.endpoint.handling and route.endpoint.handling.entity
    if stated:
        table = next((one for one in design.tables if stated in (one.id, one.entity.name, one.stored)), None)
        words = [place for place, one in enumerate(segments) if "{" not in one]
        place = next((place for place, one in named if one is table), words[-1] if words else -1)
    else:
        place, table = named[-1] if named else (0, None)
    if table is None:
        raise NoConventionError(
            "its path names no entity; give it a `handling` with its `entity` or its `steps`"
        )
    rest = segments[place + 1 :]
    verb = rest.pop() if rest and "{" not in rest[-1] else None
    pinned = [
        (_parent(table, key, segments[:at], design), key) for at, key in _keys(segments[: max(place, 0)])
    ]
    if rest:
        pinned.append(_own(table, rest))
    names = [_stem(table.entity.name), *(one.name.snake for one in table.columns if not one.is_primary)]
    if route.checks and not stated and any(map(_OWNER.fullmatch, names)):
        raise NoConventionError(
            "it has a guard, and its rows may be for their owner only; give it a `handling` with its "
            "`steps`, or with its `entity` if any caller may use any row"
        )
    return Address(table, tuple(pinned), bool(rest), verb)


def _table_for(segment: str, design: Design) -> Table | None:
    wanted = _stem(segment)
    tables = (one for one in design.tables if wanted in (_stem(one.entity.name), _stem(one.stored)))
    return None if "{" in segment else next(tables, None)


def _stem(word: str) -> str:
    return singular(name_of(word, "table").snake).replace("_", "")


def _keys(segments: list[str]) -> list[tuple[int, str]]:
    return [(place, key) for place, one in enumerate(segments) for key in PARAMETER.findall(one)]


def _parent(table: Table, key: str, before: list[str], design: Design) -> Column:
    parent = _table_for(before[-1], design) if before else None
    links = [one for one in table.columns if parent and one.reference and one.reference.table == parent.name]
    column = column_named(table.columns, key)
    if column and not (parent and column not in links and (links or column.is_primary)):
        return column
    if len(links) == 1 and name_of(key, "field").words[-1] == "id":
        return links[0]
    raise NoConventionError(f"its parameter {quoted(key)} is no column of {quoted(table.entity.name)}")


def _own(table: Table, rest: list[str]) -> tuple[Column, str]:
    *words, last = rest
    found = PARAMETER.fullmatch(last)
    key = found[1] if found else last
    column = column_named(table.columns, key)
    is_key = name_of(key, "field").words[-1] == "id" and _stem(key[:-2] or table.stored) == _stem(
        table.stored
    )
    column = table.key[0] if is_key and column is None and len(table.key) == 1 else column
    if column and [one.removeprefix("by-") for one in words] in ([], [column.name.kebab], [column.field]):
        return column, key
    raise NoConventionError(f"{quoted('/'.join(rest))} names no column of {quoted(table.entity.name)}")
