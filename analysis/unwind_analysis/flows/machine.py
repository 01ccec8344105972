"""The evaluator, as it runs for a flow: it goes further, and tells a tracer of all that it does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import TypeVar

from unwind_analysis import ir
from unwind_analysis.detail import foreign
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.machine import Allowance, DetailMachine
from unwind_analysis.detail.model import ROLES
from unwind_analysis.evaluate.values import Arguments, Closure, Condition, Const, Many, Scope, Value
from unwind_analysis.flows.constants import is_constant
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.omissions import omission_in
from unwind_analysis.flows.syntax import Branch
from unwind_analysis.flows.tracer import Tracer, function_of, is_answered_by
from unwind_analysis.limits import (
    FLOW_ASIDE_STEPS,
    FLOW_LIST_LENGTH,
    FLOW_STEPS,
    LEAST_CALL_STEPS,
    PASSING_STEPS,
)
from unwind_analysis.shapes.steps import Step
from unwind_model.flows import Ending

Result = TypeVar("Result")

_MAY_OMIT = (ir.Operator, ir.Assign, ir.Logical)


class FlowMachine(DetailMachine):
    roles = (*ROLES, "effects")
    _tracer: Tracer | None = None
    _traced: Exchange | None = None

    @cached_property
    def branches(self) -> dict[tuple[str, ir.BodyKey], dict[ir.Site, Branch]]:
        return {}

    @cached_property
    def answerers(self) -> dict[str, list[Effect]]:
        models = [one for one in self.session.models if isinstance(one, Effect)]
        questions: tuple[str, ...] = ("effect", "observe", "assigned", "entered", "finished", "neutral")
        questions += ("perform", "binds", "returned", "responded", "foreign", "named", "operated")
        return {name: [one for one in models if is_answered_by(one, name)] for name in questions}

    @property
    def tracer(self) -> Tracer | None:
        """There is none while a module or a schema is evaluated, or while a model tries another request."""
        return self._tracer if self.exchange is self._traced else None

    @contextmanager
    def tracing(self, exchange: Exchange, tracer: Tracer, depth: int) -> Iterator[None]:
        allowance = Allowance(depth, FLOW_STEPS, FLOW_STEPS, FLOW_ASIDE_STEPS, shares_work=False)
        outer = self._tracer, self._traced, self.watcher, self.allowance
        self._tracer, self._traced, self.watcher, self.allowance = tracer, exchange, self, allowance
        try:
            yield
        finally:
            self._tracer, self._traced, self.watcher, self.allowance = outer

    @contextmanager
    def attending(self, tracer: Tracer | None, depth: int) -> Iterator[None]:
        """Without a tracer, run a part of a request only as far as it takes to reach the next."""
        outer = self._tracer, self.allowance
        steps, aside = (FLOW_STEPS, FLOW_ASIDE_STEPS) if tracer else (PASSING_STEPS, LEAST_CALL_STEPS)
        self._tracer, self.allowance = tracer, Allowance(depth, steps, steps, aside, shares_work=False)
        try:
            yield
        finally:
            self._tracer, self.allowance = outer

    def effects_of(self, name: str, question: str = "effect") -> Iterator[Effect]:
        return (one for one in self.answerers[question] if not one.calls or name in one.calls)

    def neutral(self, node: ir.Node) -> ir.Node | None:
        return next(filter(None, (one.neutral(node) for one in self.answerers["neutral"])), None)

    def eval(self, node: ir.Node, scope: Scope) -> Value:
        value = super().eval(node.call or node if type(node) is ir.Opaque and self.tracer else node, scope)
        if tracer := self.tracer:
            tracer.seen[id(node)] = value
            if type(node) is ir.Name and type(value) is Const and is_constant(self, node.name, value, scope):
                tracer.spell.constants.add(id(node))
            if type(node) in _MAY_OMIT and (omitted := omission_in(node, scope, tracer.seen)):
                tracer.omit(omitted)
            if type(node) is ir.Assign and not tracer.tell("binds", node):
                tracer.assigned(node, value)
            elif type(node) is ir.Operator:
                tracer.tell("operated", node)
            elif isinstance(node, ir.Member | ir.Index | ir.Name) and (
                step := tracer.tell("observe", node, value)
            ):
                step.word = step.word or (None if step.at else (ir.label(node) or "").rpartition(".")[2])
                tracer.attribute(value, tracer.add(step))
                tracer.spell.steps.update({id(node): step} if step.kind == "config" else {})
        return value

    def items(self, value: Value) -> list[Value]:
        found = super().items(value)
        is_long = self.tracer and len(found) > FLOW_LIST_LENGTH
        is_table = is_long and all(isinstance(one, Const) for one in found[:FLOW_LIST_LENGTH])
        return [Many("it is one of a long list")] if is_table else found

    def watch_call(
        self, node: ir.Call, callee: Value, arguments: Arguments, proceed: Callable[[], Value]
    ) -> Value:
        return tracer.call(node, callee, arguments, proceed) if (tracer := self.tracer) else proceed()

    def call_foreign(self, callee: Value, arguments: Arguments) -> Value:
        proceed = partial(super().call_foreign, callee, arguments)
        tracer = self.tracer
        node = self._call_under_way() if tracer and self.answerers["foreign"] else None
        if tracer and node:
            call = Call(tracer, node, callee, arguments, receiver_of(callee)[1], proceed)
            for model in self.effects_of(call.name, "foreign"):
                if result := model.foreign(call):
                    tracer.modelled.add(id(node))
                    return result
        return proceed()

    def watch_arm(self, condition: Condition, action: Callable[[], Result]) -> Result:
        return tracer.arm(condition, action) if (tracer := self.tracer) else action()

    def watch_return(self, node: ir.Jump) -> None:
        if tracer := self.tracer:
            tracer.returned(node)

    def follow(
        self, function: Closure, body: ir.Body, this: Value | None, arguments: Arguments, *, is_top: bool
    ) -> Value:
        """A callback and a wrapper have no step of their own: what they do is their caller's."""
        tracer = self.tracer
        if tracer is None:
            return super().follow(function, body, this, arguments, is_top=is_top)
        names = (one.named(function) for one in self.answerers["named"])
        named = next(filter(None, names), None) or function_of(function)
        with ExitStack() as stack:
            if is_top and tracer.around:
                tracer.enter(named, None)
                tracer.around[0].function = named
            elif named.name and function.wraps is None and self.is_declared(function):
                step = Step("call", named.name, function=named, ending=self._ending(tracer, function))
                step.is_minor = function.node.name == self.language.constructor
                passed = self._passed(tracer, function, body, this)
                step.values = {name: text for name, text in passed.items() if name != text}
                step.passed = tuple(passed.values())
                step.shared = tuple(name for name in passed if name not in step.values)
                tracer.enter(named, step.ending)
                stack.enter_context(tracer.inside(tracer.add(step)))
                if step.ending:
                    return foreign.leave(
                        self, function.node.name, [*arguments.positional, *arguments.named.values()]
                    )
            if around := tracer.tell("entered", function, this):
                around.at = around.at or function.node.at
                stack.enter_context(tracer.inside(tracer.add(around)))
            return super().follow(function, body, this, arguments, is_top=is_top)

    def note_overrun(self) -> None:
        if (tracer := self.tracer) and tracer.around:
            next((one for one in reversed(tracer.around) if one.function), tracer.around[0]).ending = "budget"

    def note_throw(self, value: Value, at: ir.Site | None) -> Value:
        super().note_throw(value, at)
        if tracer := self.tracer:
            tracer.state.setdefault("throws", {})[id(self.thrown[-1].value), at] = tracer.add(
                Step("throw", error_name(value), at=at)
            )
        return value

    def _call_under_way(self) -> ir.Call | None:
        """A call that a library makes by itself stands where its link of the chain does."""
        if self.call_stack:
            return self.call_stack[-1] if isinstance(self.call_stack[-1], ir.Call) else None
        at = self.exchange.here if self.exchange else None
        return ir.Call(ir.Opaque("a library makes the call"), (), at) if at else None

    def _ending(self, tracer: Tracer, function: Closure) -> Ending | None:
        if any(one.function and one.function.at == function.node.at for one in tracer.around):
            return "cycle"
        return "depth" if self.depth > self.allowance.depth else None

    def _passed(self, tracer: Tracer, function: Closure, body: ir.Body, this: Value | None) -> dict[str, str]:
        """Say what the parameters stand for, where the function is called by its name."""
        call = self.call_stack[-1] if self.call_stack else None
        if not isinstance(call, ir.Call) or ir.called_name(call) not in (function.node.name, function.alias):
            return {}
        names = [one.name for one in body.parameters][self.language.passes_self and this is not None :]
        positional = [one for one in call.arguments if not isinstance(one, ir.Pair)]
        keywords = {one.name for one in body.parameters if one.passing is ir.Passing.NAMED}
        passed = {name: one for name, one in zip(names, positional, strict=False) if name not in keywords}
        if keywords and positional and isinstance(last := positional[-1], ir.MapOf):
            # Ruby's keywords come as one hash.
            pairs = (self.neutral(one) or one for one in last.entries)
            passed |= {
                str(ir.keyword(one)): one.value
                for one in pairs
                if isinstance(one, ir.Pair) and ir.keyword(one) in keywords
            }
        passed |= {str(ir.keyword(one)): one.value for one in call.arguments if isinstance(one, ir.Pair)}
        return {name: tracer.spell(node) for name, node in passed.items() if name and name.isidentifier()}


def error_name(value: Value) -> str | None:
    cls = getattr(value, "cls", None)
    path = getattr(value, "path", "").removesuffix("()").rpartition(".")[2]
    return getattr(getattr(cls or value, "node", cls), "name", None) or path or None


def tracer_of(vm: DetailMachine) -> Tracer | None:
    """Return the tracer that is watching, for a model that is asked without one."""
    return vm.tracer if isinstance(vm, FlowMachine) else None
