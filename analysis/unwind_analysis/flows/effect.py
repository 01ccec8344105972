"""What a model of a library's effects can answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Arguments, Bound, Closure, Library, Value
from unwind_analysis.shapes.steps import Function, Step

if TYPE_CHECKING:
    from unwind_analysis.flows.tracer import Tracer


@dataclass(slots=True)
class Call:
    """A call that is about to be made."""

    tracer: Tracer
    node: ir.Call
    callee: Value
    arguments: Arguments
    # Its last name: `save` for `order.save()`.
    name: str
    # Makes the call as the evaluator would.
    proceed: Callable[[], Value]

    @property
    def path(self) -> str:
        """The callee's path if it is a library's, such as `axios.create().get`, and else nothing."""
        return self.callee.path if isinstance(self.callee, Library) else ""

    @property
    def is_own(self) -> bool:
        return isinstance(self.callee, Closure | Bound)

    @property
    def receiver(self) -> Value | None:
        if isinstance(self.node.callee, ir.Member):
            return self.tracer.seen.get(id(self.node.callee.owner))
        return receiver_of(self.callee)[0]

    @property
    def earlier(self) -> Step | None:
        """The step that its receiver came from, as `insert(orders)` is for `.values(…)`."""
        return self.tracer.step_behind(self.receiver)

    def redirect(self, callee: Value) -> Value:
        """Trace it as a call of something else, such as an interface's implementation."""
        proceed = partial(self.tracer.vm.call_with, callee, self.arguments)
        return self.tracer.call(self.node, callee, self.arguments, proceed)

    def stands_for(self, step: Step) -> Step:
        """Take note that a call which a model performs gives the result of this step."""
        self.tracer.spell.steps[id(self.node)] = step
        return step

    def written(self, position: int | None, name: str | None = None) -> ir.Node | None:
        positional = [one for one in self.node.arguments if not isinstance(one, ir.Pair)]
        if position is not None and position < len(positional):
            return positional[position]
        named = (
            one.value for one in self.node.arguments if isinstance(one, ir.Pair) and ir.keyword(one) == name
        )
        return next(named, None) if name else None

    def spell(self, position: int | None, name: str | None = None) -> str | None:
        written = self.written(position, name)
        return self.tracer.spell(written) if written else None

    def fields(self, written: ir.Node | None = None) -> dict[str, str]:
        """Spell the entries of a literal, or else the named arguments. `*` stands for a whole object."""
        listed = self.node.arguments if written is None else getattr(written, "entries", None)
        if listed is None:
            return {"*": self.tracer.spell(written)}
        pairs = [one for one in listed if isinstance(one, ir.Pair) and ir.keyword(one) != ir.BLOCK]
        spelled = {str(ir.keyword(one) or "*"): self.tracer.spell(one.value) for one in pairs}
        wholes = tuple(one for one in pairs if not ir.keyword(one))
        return spelled | ({"*": self.tracer.spell(ir.MapOf(wholes))} if wholes[1:] else {})


class Effect(Model):
    """A subclass with a `name`, in a module of `effects/<language>/`. Only a flow's machine has them.

    With `calls`, `effect` is asked only about calls of those names. A model may also add steps by itself,
    through the tracer, and run what the library would, such as an ORM's hooks.
    """

    calls: frozenset[str] = frozenset()

    def perform(self, call: Call) -> Value | None:
        """Make a call in the evaluator's place, adding its steps, and give its result. This comes first."""
        return None

    def effect(self, call: Call) -> Step | None:
        """Give the step that a call is, or `call.earlier` once it has added to that.

        What runs during the call is nested in a transaction, and comes after any other step.
        """
        return None

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        """Give the step that merely reading a member or an item is."""
        return None

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        """Take note that the code sets an object's field, in this step."""

    def foreign(self, call: Call) -> Value | None:
        """Do as `perform` does, for a callee that is not followed, however the evaluator has come to call it.

        The call has the callee's own name, and its node may be that of a `send` or of a loop.
        """
        return None

    def named(self, function: Closure) -> Function | None:
        """Name a function, in a language whose classes are its own."""
        return None

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        """Say whether the model has dealt with an assignment, such as one that lowering made up."""
        return False

    def operated(self, tracer: Tracer, node: ir.Operator) -> None:
        """Take note of an operator that has been applied, where a library gives it an effect."""

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        """Take note of a return, which is this step."""

    def responded(self, tracer: Tracer, reply: Reply) -> bool:
        """Say whether the model has put a response in its place."""
        return False

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        """Give a step that surrounds a function's body, such as an annotation's transaction."""
        return None

    def finished(self, tracer: Tracer) -> None:
        """Add what a library does once the code has run."""

    def neutral(self, node: ir.Node) -> ir.Node | None:
        """Restate an idiom of the language, such as `x.nil?` or `x.length`, as `x == null` or `len(x)`."""
        return None
