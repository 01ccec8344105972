"""Drizzle's queries. A query is known by its table, whatever it is called on."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.effects.conditions import negation
from unwind_analysis.effects.javascript.filters import comparison, joined
from unwind_analysis.effects.javascript.forms import form_by_name
from unwind_analysis.effects.javascript.performing import take_back
from unwind_analysis.effects.javascript.reading import entry, fields, options_of
from unwind_analysis.evaluate.values import Library
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.machine import tracer_of
from unwind_analysis.orms.javascript.drizzle.queries import Query
from unwind_analysis.orms.javascript.drizzle.tables import table_of
from unwind_analysis.shapes.steps import Step

_WRITES = {"insert": "create", "update": "update", "delete": "delete"}
_READS = ("from", "$count", "innerJoin", "leftJoin", "rightJoin", "fullJoin", "crossJoin")
_FINDERS = {"findMany": "many", "findFirst": "one"}
_FORMS = ("limit", "offset", "orderBy", "get", "returning")
_RESHAPERS = ("groupBy", "having", "union", "unionAll", "intersect", "except", "onConflictDoNothing")
_UPSERTS = ("onConflictDoUpdate", "onDuplicateKeyUpdate")


class DrizzleEffects(Effect):
    name = "drizzle-effects"
    title = "Drizzle"
    covers = "`select` with its joins, `db.query`, `insert`, `update` and `delete`, and their operators"
    omits = "The relations that `with` loads"
    calls = frozenset(
        {*_WRITES, *_READS, *_UPSERTS, *_FINDERS, *_FORMS, *_RESHAPERS, "values", "set", "where"}
    )

    def effect(self, call: Call) -> Step | None:
        table, earlier = table_of(self.session, call.arguments.get(0)), call.earlier
        if call.is_own:
            return None
        if table and call.name in _WRITES:
            return Step("write", entity=table.at, action=_WRITES[call.name])
        if table and call.name in _READS:
            if earlier is None or not call.name.endswith("Join"):
                test = call.spell(1) if call.name == "$count" else None
                return Step("read", entity=table.at, expression=test, query=_selected(call))
            call.tracer.add(Step("read", entity=table.at))
            earlier.query["gives"] = "other"
            return earlier
        if earlier and isinstance(call.receiver, Query):
            return self._clause(call, earlier)
        for receiver in options_of(call.receiver) if call.name.startswith("find") else ():
            holder, key = receiver_of(receiver)
            if holder and receiver_of(holder)[1] in ("query", "_query"):
                where = entry(call.written(0), "where")
                is_told = where and not isinstance(where, ir.Function)
                form = form_by_name(call, _FINDERS, call.written(0)) if is_told or not where else {}
                test = call.tracer.spell(where) if is_told else None
                return Step("read", entity=key, expression=test, query=form)
        return None

    def _clause(self, call: Call, query: Step) -> Step:
        if call.name in ("values", "set"):
            query.values |= fields(call, call.written(0))
        elif call.name == "where":
            query.expression = call.spell(0)
        elif call.name in _UPSERTS:
            query.action = "upsert"
        _form(call, query)
        if query.kind == "write" and take_back(call, query):
            # Its arguments are evaluated before it runs.
            call.tracer.add(query)
        return query

    def neutral(self, node: ir.Node) -> ir.Node | None:
        tracer = tracer_of(self.vm)
        callee = tracer.seen.get(id(node.callee)) if tracer and isinstance(node, ir.Call) else None
        if not (isinstance(node, ir.Call) and node.arguments and isinstance(callee, Library)):
            return None
        package, _, name = callee.path.rpartition(".")
        if package.partition("/")[0] != "drizzle-orm":
            return None
        first, *rest = node.arguments
        if name in ("and", "or"):
            is_plain = rest and not any(isinstance(one, ir.Spread) for one in node.arguments)
            return joined(name, node.arguments, node.at) if is_plain else None
        return negation(first) if name == "not" else comparison(name, first, rest)


def _selected(call: Call) -> dict[str, str]:
    """Say what the `select(…)` before a `from` gives."""
    match call.node.callee:
        case ir.Member(_, "$count"):
            return {"gives": "count"}
        case ir.Member(ir.Call(ir.Member(_, "select"), ())):
            return {"gives": "many"}
        case ir.Member(ir.Call(ir.Member(_, "select"), (ir.MapOf(entries),))) if all(
            isinstance(one.value, ir.Member) and one.value.name == ir.keyword(one) for one in entries
        ):
            return {"gives": "many", "columns": f"[{', '.join(str(ir.keyword(one)) for one in entries)}]"}
    return {"gives": "other"}


def _form(call: Call, query: Step) -> None:
    """A clause in another block than its query is one that only some requests add."""
    form = query.query
    if call.name in _RESHAPERS or query not in call.tracer.current:
        form["gives"] = "other"
    elif call.name in ("limit", "offset"):
        form[call.name] = call.tracer.spell(call.written(0))
    elif call.name == "orderBy":
        form["order"] = f"[{', '.join(map(call.tracer.spell, call.node.arguments))}]"
    elif call.name == "returning" and not call.node.arguments:
        form.setdefault("gives", "many")
    elif call.name == "get" and form.get("gives") == "many":
        form["gives"] = "one"
