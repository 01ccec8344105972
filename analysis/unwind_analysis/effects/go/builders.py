"""The chains of xorm and of Bun."""

from unwind_analysis.effects.go.calls import struct_of, variable_at
from unwind_analysis.effects.go.queries import Query, add_clause, fields_at, query_of
from unwind_analysis.effects.sql import add_sql
from unwind_analysis.effects.values import library_in
from unwind_analysis.evaluate.values import Library, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

XORM, BUN = "xorm.io/xorm.", "github.com/uptrace/bun."

_SHARED_CLAUSES = ("Where", "Table", "Join", "Limit", "Having", "Distinct")
_XORM_CLAUSES = (
    *("And", "Or", "ID", "In", "NotIn", "SQL", "Cols", "AllCols", "MustCols", "Omit", "Select", "OrderBy"),
    *("Asc", "Desc", "GroupBy", "Context", "Incr", "Decr", "UseBool", "Unscoped", "ForUpdate", "NoAutoTime"),
)
_XORM_READS = ("Get", "Find", "FindAndCount", "Count", "Exist", "Iterate", "Sum", "SumInt")
_XORM_WRITES = {"Insert": "create", "InsertOne": "create", "Update": "update", "Delete": "delete"}
_BUN_CLAUSES = (
    "Model",
    "TableExpr",
    "WhereOr",
    "WherePK",
    "Column",
    "Relation",
    "Order",
    "Offset",
    "Set",
    "On",
)
_BUN_WRITES = {"NewInsert": "create", "NewUpdate": "update", "NewDelete": "delete", "NewMerge": "upsert"}
_BUN_ENDS = ("Scan", "Exec", "Count", "Exists", "ScanAndCount", "Rows")


class XormEffects(Effect):
    name = "xorm-effects"
    title = "xorm"
    covers = "`Get`, `Find`, `Count`, `Insert`, `Update` and `Delete` with their clauses; `SQL`; transactions"
    omits = "Hooks; the conditions that a struct's own fields add"
    calls = frozenset({*_SHARED_CLAUSES, *_XORM_CLAUSES, *_XORM_READS, *_XORM_WRITES, "Transaction"})

    def perform(self, call: Call) -> Value | None:
        callee, tracer, session = library_in(call.callee), call.tracer, f"{XORM}Session()"
        if callee is None or not callee.path.startswith(XORM):
            return None
        if call.name == "Transaction":
            with tracer.inside(tracer.add(Step("transaction"))):
                return self.vm.call(call.arguments.at(0), Library(session))
        if call.name not in (*_XORM_READS, *_XORM_WRITES):
            return add_clause(call, callee, session)
        call.stands_for(tracer.add(self._step(query_of(call, callee))))
        return call.proceed()

    def _step(self, query: Query) -> Step:
        call = query.call
        query.model = query.model or struct_of(self.session, call.arguments.get(0))
        if action := _XORM_WRITES.get(call.name):
            values = {} if action == "delete" else fields_at(call, 0)
            return query.step(Step("write", action=action, values=values))
        clause = query.clause(query.link("SQL"))
        step = (clause and add_sql(call.tracer, query.argument("SQL"), clause.parameters)) or query.step(
            Step("read")
        )
        step.result = variable_at(call, 0) if call.name.startswith(("Get", "Find")) else None
        return step


class BunEffects(Effect):
    name = "bun-effects"
    title = "Bun"
    covers = "`NewSelect`, `NewInsert`, `NewUpdate`, `NewDelete`, `NewRaw` and transactions"
    omits = "Hooks; what `Relation` reads; the fields that `Set` gives"
    calls = frozenset({*_SHARED_CLAUSES, *_BUN_CLAUSES, *_BUN_ENDS, "RunInTx", "NewRaw"})

    def perform(self, call: Call) -> Value | None:
        callee, tracer = library_in(call.callee), call.tracer
        if callee is None or not callee.path.startswith(BUN):
            return None
        if call.name == "RunInTx":
            with tracer.inside(tracer.add(Step("transaction"))):
                return self.vm.call(call.arguments.at(2), call.arguments.at(0), Library(f"{BUN}Tx()"))
        if call.name == "Model":
            # The query fills what it is given here.
            call.proceed()
        if call.name not in _BUN_ENDS:
            return add_clause(call, callee, f"{BUN}Query()")
        if (step := self._step(query_of(call, callee))) is None:
            return None
        call.stands_for(tracer.add(step))
        return call.proceed()

    def _step(self, query: Query) -> Step | None:
        if raw := query.clause(query.link("NewRaw")):
            return add_sql(query.call.tracer, query.argument("NewRaw"), raw.parameters)
        if (start := query.link("NewSelect", *_BUN_WRITES)) is None:
            return None
        action = _BUN_WRITES.get(start.name)
        is_upsert = action == "create" and "UPDATE" in (text_of(query.argument("On")) or "").upper()
        return query.step(Step("write" if action else "read", action="upsert" if is_upsert else action))
