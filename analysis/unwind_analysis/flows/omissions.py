"""Notice what code does that no step shows, so that a rebuild does not take the steps for all of it."""

import re
from collections.abc import Mapping

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Library, Scope, Unknown, Value

# They are on the way to a response, or to the end of a transaction, which has its own step.
_PREPARATIONS = re.compile(r"status|code|end|next|commit\w*|flush|begin\w*|connect|release|close")
_CONSTRUCTORS = ("constructor", "__init__")
_HEADER_SETTERS = re.compile(r"(?i)set|append|(set_?)?header|(set_?|clear_?|delete_?)?cookie")
# These run a query, or take its result as the query has it.
_RUNNERS = re.compile(r"exec(ute)?|run|all|fetchall|unique|scalars?|first|(scalar_)?one(_or_none)?|\$dynamic")


def is_telling(call: ir.Call) -> bool:
    """Say whether a call that has no step of its own is there for an effect."""
    name = ir.called_name(call) or ""
    is_dropped = call.is_statement and not (_PREPARATIONS.fullmatch(name) or name in _CONSTRUCTORS)
    return is_dropped or bool(_HEADER_SETTERS.fullmatch(name) and call.arguments[1:])


def only_runs(clause: str) -> bool:
    return _RUNNERS.fullmatch(clause) is not None


def omission_in(node: ir.Node, scope: Scope, seen: Mapping[int, Value]) -> str | None:
    """Find a deletion, a change to a variable of another function, or a call whose value goes nowhere."""
    match node:
        case ir.Operator("delete", (owner, *_)):
            return f"delete from {ir.label(owner) or '?'}"
        case ir.Assign(ir.Name(name, ir.Binding.NEAREST | ir.Binding.MODULE)) if _is_outer(name, scope):
            return f"{name} = …"
        case ir.Logical(_, _, ir.Call() as call):
            is_foreign = isinstance(seen.get(id(call.callee)), Library | Unknown)
            return (ir.label(call) or "?") if is_foreign else None
    return None


def _is_outer(name: str, scope: Scope) -> bool:
    holder: Scope | None = scope
    while holder and name not in holder.slots:
        holder = holder.parent
    return holder is not None and holder.function_scope is not scope.function_scope
