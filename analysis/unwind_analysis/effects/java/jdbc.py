"""SQL that is given as text to Spring's templates, or to JDBC itself."""

from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.java.calls import library_class
from unwind_analysis.effects.sql import add_sql
from unwind_analysis.evaluate.values import Class, Closure, Obj, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

_QUERIES = ("query", *(f"queryFor{one}" for one in ("Object", "List", "Map", "RowSet", "Stream")))
_UPDATES = ("update", "batchUpdate", "execute", "executeQuery", "executeUpdate", "executeBatch")
_INSERTS = ("execute", "executeBatch", "executeAndReturnKey")
_TEMPLATES = ("JdbcTemplate", "JdbcOperations", "NamedParameterJdbcTemplate", "NamedParameterJdbcOperations")
_CONNECTIONS = ("JdbcClient", "DataSource", "Connection", "DriverManager")


class Jdbc(Effect):
    name = "jdbc-effects"
    title = "JdbcTemplate and JDBC"
    covers = "`JdbcTemplate` and its named form, `JdbcClient`, `SimpleJdbcInsert` and prepared statements"
    omits = "jOOQ; the values of named parameters"
    calls = frozenset({*_QUERIES, *_UPDATES, *_INSERTS})

    def effect(self, call: Call) -> Step | None:
        owner, chain = library_class(call), chain_of(call.callee)
        if owner == "SimpleJdbcInsert":
            table = chain.call("withTableName")
            return Step("write", entity=text_of(table.get(0)) if table else None, action="create")
        if owner not in (*_TEMPLATES, *_CONNECTIONS):
            return None
        prepared = chain.call("sql", "prepareStatement")
        given = enumerate(call.arguments.positional)
        values = [call.spell(n) or "" for n, one in given if n and not _is_mapper(one)]
        is_in_order = owner in _TEMPLATES[:2] and call.name != "batchUpdate"
        step = add_sql(call.tracer, (prepared or call.arguments).get(0), values if is_in_order else {})
        return step or (Step("read") if call.name in _QUERIES else None)


def _is_mapper(value: object) -> bool:
    """What turns rows into objects stands among the parameters."""
    path = getattr(value, "path", "")
    return (
        isinstance(value, Class | Closure | Obj)
        or "RowMapper" in path
        or (bool(path) and "(" not in path and path.rpartition(".")[2].istitle())
    )
