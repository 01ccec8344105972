"""Drizzle's queries. A query is known by its table, whatever it is called on."""

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.orms.javascript.drizzle.tables import table_of
from unwind_analysis.shapes.steps import Step

_WRITES = {"insert": "create", "update": "update", "delete": "delete"}


class DrizzleEffects(Effect):
    name = "drizzle-effects"
    title = "Drizzle"
    covers = "`select`, `db.query`, `insert`, `update`, `delete` and `transaction`"
    omits = "What `sql` templates say"
    calls = frozenset({*_WRITES, "from", "findMany", "findFirst", "values", "set", "where", "transaction"})

    def effect(self, call: Call) -> Step | None:
        table, earlier = table_of(self.session, call.arguments.get(0)), call.earlier
        if table and call.name in _WRITES:
            return Step("write", entity=table.at, action=_WRITES[call.name])
        if table and call.name == "from":
            return Step("read", entity=table.at)
        if earlier and earlier.kind == "write" and call.name in ("values", "set"):
            earlier.values |= call.fields(call.written(0))
            return earlier
        if earlier and earlier.entity and call.name == "where":
            earlier.expression = call.spell(0)
            return earlier
        holder, key = receiver_of(call.receiver) if call.receiver else (None, "")
        if call.name.startswith("find") and holder and receiver_of(holder)[1] == "query":
            return Step("read", entity=key)
        return (
            Step("transaction")
            if call.name == "transaction" and call.path.startswith("drizzle-orm")
            else None
        )
