"""Hold the database to a step's `then.db`."""

from collections.abc import Mapping
from typing import Any

from unwind_model.scenarios import TableCheck
from unwind_play.parity.patterns import CONTAINS, Comparer, Difference
from unwind_play.parity.sql_driver import SqlDriver
from unwind_play.scenarios.variables import filled, names_in

Checks = list[tuple[str, TableCheck]]


def counts_before(sql: SqlDriver | None, checks: Checks, values: Mapping[str, Any]) -> list[int]:
    """No row can have a value yet that the step itself is to capture."""
    assert sql
    return [
        sql.count(table, filled(one.where, values))
        if isinstance(one.count, str) and values.keys() >= set(names_in(one.where))
        else 0
        for table, one in checks
    ]


def table_differences(
    sql: SqlDriver | None, checks: Checks, before: list[int], values: Mapping[str, Any]
) -> list[Difference]:
    assert sql
    found = []
    for (table, check), earlier in zip(checks, before, strict=True):
        where = filled(check.where, values)
        count, is_change = sql.count(table, where), isinstance(check.count, str)
        if check.count is not None and count - earlier != int(check.count):
            found.append(
                Difference(f"db.{table}.count", check.count, f"{count - earlier:+}" if is_change else count)
            )
        elif check.count is None and not (check.rows or count):
            found.append(Difference(f"db.{table}.count", "at least 1", count))
        if check.rows:
            rows = sql.rows(table, where, {key for one in check.rows for key in one})
            own = Comparer(values).differences({CONTAINS: check.rows}, rows)
            found += (one._replace(subject=f"db.{table}{one.subject[1:]}") for one in own)
    return found
