"""SQL that is written as text or as a tagged template, whichever driver or ORM is given it."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, option_of
from unwind_analysis.effects.javascript.performing import perform_as
from unwind_analysis.effects.javascript.reading import bare, entry, fields, library_of, options_of
from unwind_analysis.effects.sql import Parameters, add_sql, sql_texts
from unwind_analysis.evaluate.values import GAP, Const, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.orms.javascript.drizzle.tables import table_of

_OF_A_STATEMENT = ("run", "get", "all", "iterate", "first")
_RUNS = frozenset(
    {*_OF_A_STATEMENT, "query", "execute", "exec", "raw", "unsafe", "each", "values", "executeQuery"}
    | {"$queryRaw", "$executeRaw", "$queryRawUnsafe", "$executeRawUnsafe"}
    | {"none", "one", "many", "any", "oneOrNone", "manyOrNone", "result", "maybeOne"}
)
# Their tags only make a statement. Any other tag runs it.
_INERT_TAGS = ("drizzle-orm.sql", "kysely", "slonik", "sql-template-", "@prisma/client.Prisma.")
_BRACKETS = ("BEGIN", "START TRANSACTION", "COMMIT", "END")


class RawSql(Effect):
    name = "javascript-sql"
    title = "SQL in JavaScript"
    covers = (
        "Text and tagged templates for pg, postgres, mysql2, better-sqlite3, D1 and the ORMs' raw queries"
    )
    omits = "Statements that are read from files"

    def perform(self, call: Call) -> Value | None:
        parts = _template(call.node)
        if call.is_own or not (parts or call.name in _RUNS):
            return None
        made: dict[Value, tuple[Value, Parameters]] = call.tracer.state.setdefault(self.name, {})
        if parts:
            statement, parameters = self._tagged(call, parts)
            if call.name not in _RUNS and library_of(self.session, call.callee).startswith(_INERT_TAGS):
                made[result := call.proceed()] = statement, parameters
                return result
        else:
            held = (made[one] for one in (call.arguments.get(0), call.receiver) if one in made)
            statement, parameters = next(held, None) or self._given(call)
        texts = [text.strip(" \n;").upper() for text in sql_texts(statement)]
        is_bracket = any(text in _BRACKETS or text.startswith(("BEGIN ", "COMMIT ")) for text in texts)
        if not is_bracket and not any(" " in text or "\n" in text for text in texts):
            return None
        step = add_sql(call.tracer, statement, parameters)
        return perform_as(call, step) if step else call.proceed() if is_bracket else None

    def _tagged(self, call: Call, parts: list[str]) -> tuple[Value, Parameters]:
        text = parts[0]
        for position, part in enumerate(parts[1:], 1):
            table = table_of(self.session, call.arguments.get(position))
            is_name = text.rstrip().upper().endswith(("FROM", "INTO", "UPDATE", "JOIN"))
            text += (table.stored_name or table.name if table else GAP if is_name else f"${position}") + part
        return Const(text), [call.tracer.spell(one) for one in call.node.arguments[1:]]

    def _given(self, call: Call) -> tuple[Value, Parameters]:
        if call.name in _OF_A_STATEMENT:
            for callee in options_of(call.callee):
                if prepared := chain_of(callee).call("prepare"):
                    given = chain_of(callee).call("bind") or call.arguments
                    return prepared.at(0), self._parameters(call, given.written)
        first, written = call.arguments.at(0), call.written(0)
        text = option_of(self.vm, first, "text") or option_of(self.vm, first, "sql") or first
        values = entry(written, "values", "args") or entry(call.written(1), "replacements", "bind")
        return text, self._parameters(call, [values] if values else call.arguments.written[1:])

    def _parameters(self, call: Call, written: list[ir.Node | None]) -> Parameters:
        match bare(written[0]) if written else None:
            case ir.MapOf() as named:
                return fields(call, named)
            case ir.ListOf(items):
                return [call.tracer.spell(one) for one in items]
        is_spread = call.name in _OF_A_STATEMENT or call.name.endswith("Unsafe")
        return [call.tracer.spell(one) for one in written] if is_spread else []


def _template(node: ir.Call) -> list[str]:
    """A tag is given the texts, and then what stands between them."""
    first = node.arguments[0] if node.arguments else None
    items = first.items if isinstance(first, ir.ListOf) and len(first.items) == len(node.arguments) else ()
    texts = [one.value for one in items if isinstance(one, ir.Literal) and one.at is None]
    return [one for one in texts if isinstance(one, str)] if len(texts) == len(items) else []
