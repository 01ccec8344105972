"""Say what a query gives, and how it is sorted and paged, as its methods are called."""

from unwind_analysis import ir
from unwind_analysis.effects.python.queries import Query
from unwind_analysis.flows.effect import Call

_GIVES = {
    **dict.fromkeys(("get", "first", "one_or_none", "scalar", "scalar_one_or_none", "fetch_one"), "one"),
    **dict.fromkeys(("get_or_404", "first_or_404", "one_or_404"), "one"),
    **dict.fromkeys(("one", "scalar_one", "get_one"), "required"),
    "count": "count",
}
# These change neither which rows come, beyond the filter, nor what they are.
_NEUTRAL = {"filter", "filter_by", "where", "select_from", "execution_options", "unique", "all", "fetchall"}
_NEUTRAL |= {"execute", "exec", "scalars", "fetch_all", "options"}


def selected(call: Call, *, is_whole: bool) -> str:
    """Say what a `select` or a `query` gives."""
    match call.node.arguments:
        case (ir.Call(_, ()) as function,) if ir.called_name(function) == "count":
            return "count"
    return "many" if is_whole else "other"


def refined(call: Call, query: Query) -> Query:
    if call.name in ("limit", "offset"):
        return query.formed(**{call.name: call.spell(0) or "?"})
    if call.name == "order_by" and "order" not in query.form:
        return query.formed(order=f"[{', '.join(map(call.tracer.spell, call.node.arguments))}]")
    gives = taken(call.name, query.form.get("gives", "other"))
    return query.formed(gives=gives if call.name in (*_NEUTRAL, *_GIVES) else "other")


def taken(method: str, gives: str) -> str:
    """Say what a query or its result gives once this method is called on it."""
    return _GIVES.get(method, gives) if gives == "many" else gives
