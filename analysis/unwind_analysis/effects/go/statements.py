"""The libraries that build SQL. They give an outline of it, which the call that runs it reads."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.sql import add_sql
from unwind_analysis.effects.values import library_in
from unwind_analysis.evaluate.values import GAP, Const, Seq, Value, text_of
from unwind_analysis.flows.effect import Call, Effect

_PACKAGES = ("github.com/Masterminds/squirrel.", "github.com/huandu/go-sqlbuilder.")
_OUTLINES = {
    **dict.fromkeys(("Insert", "Into", "InsertInto", "InsertIgnoreInto"), "INSERT INTO {}"),
    **dict.fromkeys(("Replace", "ReplaceInto"), "REPLACE INTO {}"),
    **dict.fromkeys(("Delete", "DeleteFrom"), "DELETE FROM {}"),
    "Update": "UPDATE {} SET",
    "From": "SELECT * FROM {}",
}
_STARTS = re.compile(r"(New)?(Select|Insert|Replace|Update|Delete)\w*")
# With the number of results that each has.
_GIVE_TEXT = {"ToSql": 3, "MustSql": 2, "Build": 2, "BuildWithFlavor": 2}
_RUN = ("Exec", "ExecContext", "Query", "QueryContext", "QueryRow", "QueryRowContext")


class SqlBuilders(Effect):
    name = "go-sql-builders"
    title = "Squirrel and go-sqlbuilder"
    covers = "The kind of a statement and its table"
    omits = "Its filter, its fields and its joins"
    calls = frozenset({*_OUTLINES, *_GIVE_TEXT, *_RUN})

    def perform(self, call: Call) -> Value | None:
        callee = library_in(call.callee)
        if callee is None or not callee.path.startswith(_PACKAGES):
            return None
        # A builder may be changed in place, so it is known by the call that started its statement.
        outlines: dict[ir.Site, str] = call.tracer.state.setdefault(self.name, {})
        starts = (one.at for one in chain_of(callee).links if one.at and _STARTS.fullmatch(one.name))
        made = next(starts, call.node.at)
        if call.name in _OUTLINES:
            is_delete = call.name == "From" and outlines.get(made, "").startswith("DELETE")
            is_source = call.name == "From" and outlines.get(made, "").startswith("UPDATE")
            if not is_source:
                outlines[made] = _OUTLINES["Delete" if is_delete else call.name].format(
                    text_of(call.arguments.get(0)) or GAP
                )
            return None
        if made not in outlines:
            return None
        if call.name in _GIVE_TEXT:
            return Seq([Const(outlines[made]), *(unknown() for _ in range(_GIVE_TEXT[call.name] - 1))])
        if step := add_sql(call.tracer, Const(outlines[made])):
            call.stands_for(call.tracer.add(step))
        return call.proceed()
