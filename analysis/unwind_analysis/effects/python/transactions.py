"""The transactions that `with` and decorators open."""

import re
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.effects.python.reading import is_followed, options_of
from unwind_analysis.effects.python.sqlalchemy.changes import Work
from unwind_analysis.effects.python.sqlalchemy.sessions import is_on_session
from unwind_analysis.effects.python.sqlalchemy.work import Sessions
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Closure, Library, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.syntax import nodes_in
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.python.lower_statements import WITH
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.python.declarations import decorators_written_on, made_with

_ATOMIC = re.compile(r"django\.db\.transaction\.atomic(\(\))?")
_DRIVERS = ("asyncpg", "psycopg", "databases", "aiosqlite")


@dataclass(slots=True)
class _Blocks:
    """The calls whose `with` block is a transaction, and the blocks that are open."""

    beginning: set[ir.Site] = field(default_factory=set)
    opened: list[tuple[ir.Site, Step]] = field(default_factory=list)


class Transactions(Effect):
    name = "python-transactions"
    title = "Transactions in Python"
    covers = (
        "`transaction.atomic` as a block and as a decorator, SQLAlchemy's `begin` and `begin_nested`, a "
        "driver's `transaction`, and the project's context managers around them"
    )
    omits = "`ATOMIC_REQUESTS`, and a transaction that a session begins by itself"
    calls = frozenset({"atomic", "begin", "begin_nested", "transaction"})

    def perform(self, call: Call) -> Value | None:
        path = path_of(call)
        if call.name.startswith("begin"):
            begins = not is_followed(call) and (is_on_session(call) or "engine" in path.lower())
        else:
            begins = bool(_ATOMIC.fullmatch(path)) or path.startswith(_DRIVERS)
        if begins:
            blocks = call.tracer.state_of(_Blocks)
            blocks.beginning.add(call.node.at)
            if self._is_in_generator():
                # A generator runs to its end at once, so its transaction is its caller's block.
                blocks.beginning.remove(call.node.at)
                blocks.beginning.update(one.at for one in self.vm.call_stack[-2:-1])
                call.tracer.state_of(Work).is_committed_later = True
        return call.proceed() if begins else None

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        match node:
            case ir.Assign(ir.Name(name), ir.Literal(is_start, ir.Site() as at)) if name == WITH:
                blocks = tracer.state_of(_Blocks)
                if is_start and at in blocks.beginning and self._is_in_generator():
                    blocks.beginning.update(one.at for one in self.vm.call_stack[-1:])
                elif is_start and at in blocks.beginning:
                    blocks.opened.append((at, tracer.open(Step("transaction", at=at))))
                elif not is_start and blocks.opened and blocks.opened[-1][0] == at:
                    self._close(tracer, blocks)
                return True
        return False

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        blocks = tracer.state_of(_Blocks)
        if blocks.opened and blocks.opened[-1][1].steps is tracer.current:
            tracer.current.remove(step)
            self._close(tracer, blocks)
            tracer.current.append(step)

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        is_atomic = any(_is_atomic(one) for one, _ in function.decorators)
        if not is_atomic and len(tracer.around) == 1:
            # A view is run without its decorators, each of which has had a step of its own.
            written = nodes_in(decorators_written_on(self.vm, function.node))
            is_atomic = any(ir.label(one) == "transaction.atomic" for one in written)
        if is_atomic:
            tracer.steps[:] = [one for one in tracer.steps if one.name != "atomic" or one.steps]
        return Step("transaction") if is_atomic else None

    def _close(self, tracer: Tracer, blocks: _Blocks) -> None:
        self.session.model(Sessions).flush(tracer, blocks.opened.pop()[0])
        tracer.close("transaction")

    def _is_in_generator(self) -> bool:
        return self.session.model(Sessions).is_in_generator()


def _is_atomic(decorator: Value) -> bool:
    if not isinstance(decorator, Library):
        return False
    if decorator.path.endswith(".method_decorator()") and not texts_of(made_with(decorator).get(1, "name")):
        return any(map(_is_atomic, options_of(made_with(decorator).get(0))))
    return bool(_ATOMIC.fullmatch(decorator.path))
