"""SQL that is handed to a connection, and transactions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.active_record.tracking import always_held
from unwind_analysis.effects.ruby.reading import entries, origin_name, result_of, written
from unwind_analysis.effects.sql import Parameters, add_sql
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import Conditions, Library, Seq, Unknown, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.orms.ruby.active_record.records import BASES, is_model
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.shapes.steps import Step

_CONNECTING = ("connection", "lease_connection", "with_connection")
_EXECUTING = frozenset(
    {"execute", "exec_query", "exec_insert", "exec_update", "exec_delete", "insert", "update", "delete"}
    | {"select_all", "select_one", "select_value", "select_values", "select_rows", "query", "query_value"}
)
_TIDYING = ("squish", "strip", "chomp", "strip_heredoc")
# In a tracer's state: the conditions at the start of the outermost transaction, and what waits for its end.
_OPEN = "open transaction"
_ROLLBACK = "ActiveRecord::Rollback"

_Waiting = dict[tuple[Value, str], Callable[[], None]]


class Statements(Effect):
    name = "activerecord-statements"
    title = "Active Record's connection"
    covers = "`transaction`, `with_lock`, and the SQL that `execute`, `exec_query` or `select_all` is given"
    omits = "Arel, and the transaction that each save has of its own"
    calls = frozenset({*_EXECUTING, "transaction", "with_lock", "with_connection"})

    def foreign(self, call: Call) -> Value | None:
        owner, block = receiver_of(call.callee)[0], block_of(call.arguments)
        root, links = chain_of(call.callee)
        is_own = isinstance(root, Row | Relation) or is_model(self.vm, root)
        if not (is_own or origin_name(owner) in BASES):
            return None
        if call.name == "with_connection":
            return call_block(self.vm, block, call.callee)
        if call.name not in _EXECUTING:
            return _transaction(call, block) if block else None
        if len(links) < 2 or links[-2].name not in _CONNECTING:
            return None
        step = add_sql(call.tracer, *statement_of(call))
        return result_of(call, call.tracer.add(step)) if step else None


def statement_of(call: Call) -> tuple[Value | None, Parameters]:
    """Return the text of a call's SQL and what fills it in, whether they are given apart or in a list."""
    text, node, spell = call.arguments.get(0), written(call, 0), call.tracer.spell
    rest = [one for position in range(1, len(call.arguments.positional)) if (one := written(call, position))]
    while isinstance(text, Unknown | Library) and (origin := text.origin) and origin.arguments:
        source, name = receiver_of(origin.source)
        if name in _TIDYING:
            text = source
        elif name.startswith("sanitize_sql") or name == "sql":
            text = origin.arguments.get(0)
            node = origin.call.arguments[0] if isinstance(origin.call, ir.Call) and text else None
        else:
            break
    if isinstance(text, Seq) and text.items:
        text, rest = text.items[0], list(node.items[1:]) if isinstance(node, ir.ListOf) else []
    named = entries(rest[0]) if len(rest) == 1 else {}
    return text, {key: spell(one) for key, one in named.items()} or [spell(one) for one in rest]


@contextmanager
def committing(tracer: Tracer) -> Iterator[None]:
    """Run what waits for a commit at the end of the outermost transaction, be that only a save's own."""
    if _OPEN in tracer.state:
        yield
        return
    waiting: _Waiting = {}
    tracer.state[_OPEN] = tracer.vm.conditions, waiting
    try:
        yield
    finally:
        del tracer.state[_OPEN]
    for action in waiting.values():
        action()


def after_commit(tracer: Tracer, cls: Value, event: str, action: Callable[[], None]) -> None:
    """What only some ways through a transaction do stays with its condition. The rest is shown once."""
    opened: tuple[Conditions, _Waiting] = tracer.state[_OPEN]
    if always_held(tracer.vm.conditions, opened[0]):
        opened[1].setdefault((cls, event), action)
    else:
        action()


def _transaction(call: Call, block: Value) -> Value:
    tracer, vm = call.tracer, call.tracer.vm
    start = len(vm.thrown)
    with committing(tracer):
        with tracer.inside(call.stands_for(tracer.add(Step("transaction")))):
            result = unless_thrown(partial(call_block, vm, block))
        escaping = [one for one in vm.thrown[start:] if origin_name(one.value) != _ROLLBACK]
        is_rolled_back = len(escaping) < len(vm.thrown) - start
        vm.thrown[start:] = escaping
        if result is None and not is_rolled_back:
            raise ThrownError(len(vm.conditions))
    return result or unknown()
