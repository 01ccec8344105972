"""Statements that are given as text. The text tells one, whichever library or interface takes it."""

import re

from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.go.builders import BUN, XORM
from unwind_analysis.effects.go.calls import spelled_from, variable_at
from unwind_analysis.effects.sql import add_sql, sql_texts, steps_of_sql
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

_PACKAGES = (
    "database/sql.",
    "github.com/jmoiron/sqlx.",
    "github.com/jackc/pgx",
    "github.com/georgysavva/scany",
    XORM,
    BUN,
)
_READS = ("Query", "Queryx", "QueryRow", "QueryRowx", "NamedQuery", "Get", "Select")
_STATEMENTS = (*_READS, "Exec", "MustExec", "NamedExec", "Queue")
_BEGINS = ("Begin", "BeginTx", "Beginx", "BeginTxx", "MustBegin", "MustBeginTx")
_RUNS_WITHIN = ("BeginFunc", "BeginTxFunc")
_PREPARES = re.compile(r"Prepare|Rebind")
# A context, a connection and a destination may come first.
_LATEST_POSITION = 3


class GoSql(Effect):
    name = "go-sql"
    title = "database/sql, sqlx, pgx and sqlc"
    covers = "Statements as text or constants, prepared ones, sqlc's generated queries, `Begin` and `Commit`"
    omits = "SQL that is read from files; `CopyFrom`"
    calls = frozenset(
        {
            *_STATEMENTS,
            *(f"{one}Context" for one in _STATEMENTS),
            *_BEGINS,
            *_RUNS_WITHIN,
            "Commit",
            "Scan",
            "Rebind",
        }
    )

    def perform(self, call: Call) -> Value | None:
        tracer = call.tracer
        if not path_of(call).startswith(_PACKAGES):
            return None
        if call.name == "Rebind":
            return call.arguments.at(-1 if call.arguments.positional else 0)
        if call.name in _BEGINS:
            tracer.open(Step("transaction"))
        elif call.name == "Commit":
            tracer.close("transaction")
        elif call.name == "Scan":
            if step := call.earlier:
                filled = variable_at(call, 0)
                step.result = filled and filled.partition(".")[0]
        else:
            return None
        return call.proceed()

    def effect(self, call: Call) -> Step | None:
        is_known, name = path_of(call).startswith(_PACKAGES), call.name.removesuffix("Context")
        if call.is_own or name not in _STATEMENTS:
            return Step("transaction") if is_known and name in _RUNS_WITHIN else None
        given = call.arguments.positional[: _LATEST_POSITION + 1]
        position = next((n for n, one in enumerate(given) if _is_statement(one)), None)
        if position is not None:
            parameters = [] if name.startswith("Named") else spelled_from(call, position + 1)
            step = add_sql(call.tracer, given[position], parameters)
        else:
            prepared = (
                one for one in chain_of(call.callee).links if _PREPARES.match(one.name) and one.arguments
            )
            texts = (text for one in prepared for text in (one.arguments.positional if one.arguments else ()))
            step = add_sql(
                call.tracer, next(filter(_is_statement, texts), None), spelled_from(call, name != call.name)
            )
            step = step or (Step("read") if is_known and name in ("Get", "Select") else None)
        if step and position and name in ("Get", "Select"):
            step.result = variable_at(call, position - 1)
        return step


def _is_statement(value: Value) -> bool:
    return any(map(steps_of_sql, sql_texts(value)))
