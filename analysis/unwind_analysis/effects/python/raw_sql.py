"""SQL that Python's drivers and ORMs are given as text."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.python.reading import is_followed
from unwind_analysis.effects.sql import Parameters, add_sql
from unwind_analysis.evaluate.values import Library
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

# asyncpg takes the parameters one by one.
_WITH_REST = ("fetch", "fetchrow", "fetchval")


class RawSql(Effect):
    name = "python-sql"
    title = "SQL in Python"
    covers = (
        "A cursor's or a connection's `execute` and its kin, asyncpg, `databases`, and SQLAlchemy's `text`"
    )
    omits = "Statements that are composed with `psycopg.sql`, or read from files"
    calls = frozenset(
        {"execute", "executemany", "executescript", "execute_many", "exec", "exec_driver_sql", *_WITH_REST}
        | {"scalar", "scalars", "fetch_all", "fetch_one", "fetch_val"}
    )

    def effect(self, call: Call) -> Step | None:
        if is_followed(call):
            return None
        statement = call.arguments.get(0, "query")
        if isinstance(statement, Library) and (given := chain_of(statement).call("text", "SQL")):
            statement = given.get(0)
        return add_sql(call.tracer, statement, _parameters(call))


def _parameters(call: Call) -> Parameters:
    written = call.written(1, "values")
    if isinstance(written, ir.MapOf):
        return call.fields(written)
    if isinstance(written, ir.ListOf) and "many" not in call.name:
        return list(map(call.tracer.spell, written.items))
    has_rest = call.name in _WITH_REST or call.path.startswith("asyncpg") or bool(call.written(2))
    return list(map(call.tracer.spell, call.node.arguments[1:])) if has_rest else ()
