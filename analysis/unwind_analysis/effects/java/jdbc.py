"""SQL that is given as text to Spring's templates, or to JDBC itself."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.java.calls import library_class, this_of
from unwind_analysis.effects.java.values import class_of
from unwind_analysis.effects.sql import add_sql
from unwind_analysis.evaluate.values import Class, Closure, Library, Obj, Value, text_of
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
            table = chain.call("withTableName") or chain_of(self._as_constructed(call)).call("withTableName")
            return Step("write", entity=text_of(table.get(0)) if table else None, action="create")
        if owner not in (*_TEMPLATES, *_CONNECTIONS):
            return None
        prepared = chain.call("sql", "prepareStatement")
        given = enumerate(call.arguments.positional)
        values = [call.spell(n) or "" for n, one in given if n and not _is_mapper(one)]
        is_in_order = owner in _TEMPLATES[:2] and call.name != "batchUpdate"
        step = add_sql(call.tracer, (prepared or call.arguments).get(0), values if is_in_order else {})
        return step or (Step("read") if call.name in _QUERIES else None)

    def _as_constructed(self, call: Call) -> Value:
        """Return what the constructor has put in the field that a call is made on."""
        cls, callee = class_of(self.session, this_of(call.tracer)), call.node.callee
        if cls and isinstance(callee, ir.Member) and isinstance(callee.owner, ir.Name | ir.Member):
            return self.vm.member(self.session.types.instance(cls), callee.owner.name)
        return call.callee


def _is_mapper(value: Value) -> bool:
    """What turns rows into objects stands among the parameters: a class, a lambda or a `RowMapper`."""
    is_of_library = isinstance(value, Library) and ("RowMapper" in value.path or "." not in value.path)
    return is_of_library or isinstance(value, Class | Closure | Obj)
