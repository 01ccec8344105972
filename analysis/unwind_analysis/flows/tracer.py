"""Watch the evaluator, and build the tree of what it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Condition,
    Conditions,
    Const,
    Library,
    Unknown,
    Value,
)
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.omissions import is_telling, only_runs
from unwind_analysis.flows.spelling import Speller
from unwind_analysis.flows.syntax import branch_at, outermost_call, target_name
from unwind_analysis.shapes.steps import Edge, Function, Step
from unwind_model.flows import Ending, StepKind

if TYPE_CHECKING:
    from unwind_analysis.flows.machine import FlowMachine

Result = TypeVar("Result")
State = TypeVar("State")


class Tracer:
    """One for each flow. `state` is for the models, each under its own name or class."""

    def __init__(self, vm: FlowMachine) -> None:
        self.vm = vm
        self.steps: list[Step] = []
        self.calls: list[Edge] = []
        self.state: dict[str | type, Any] = {}
        self.seen: dict[int, Value] = {}
        self.spell = Speller(self.seen, vm.neutral)
        # The list that takes the next step, and the steps that are open around it.
        self.current = self.steps
        self.around: list[Step] = []
        # Each return that was reached, with the conditions under which it was.
        self.returns: list[tuple[Step, Conditions]] = []
        # The ids of the calls that a model has made in the evaluator's place.
        self.modelled: set[int] = set()
        self._opened: list[tuple[Step, list[Step], int]] = []
        self._branches: dict[int, Step] = {}
        self._by_value: dict[Value, Step] = {}
        self._entered = 0
        # The ids of the calls of a library's methods that have no step.
        self._unmodelled: set[int] = set()

    def state_of(self, cls: type[State]) -> State:
        """Return the one instance of a class that this flow has."""
        if cls not in self.state:
            self.state[cls] = cls()
        found: State = self.state[cls]
        return found

    @property
    def function(self) -> Function | None:
        return next((step.function for step in reversed(self.around) if step.function), None)

    def add(self, step: Step) -> Step:
        vm = self.vm
        step.within = step.within or (vm.running[-1][0].node.at if vm.running else None)
        if step.at is None and step.word is None and vm.exchange:
            step.at = vm.exchange.here
        self.current.append(step)
        return step

    @contextmanager
    def inside(self, step: Step, holder: list[Step] | None = None) -> Iterator[None]:
        outer, opened = self.current, len(self._opened)
        self.current = step.steps if holder is None else holder
        self.around.append(step)
        try:
            yield
        finally:
            self.current = outer
            self.around.pop()
            del self._opened[opened:]

    def open(self, step: Step) -> Step:
        """Add a step that takes those after it, until it is closed or its block ends."""
        self._opened.append((self.add(step), self.current, len(self.around)))
        self.current = step.steps
        return step

    def close(self, kind: StepKind) -> Step | None:
        """End the innermost open step, if it is of this kind and was opened in this very block."""
        if not self._opened or (self._opened[-1][0].kind, self._opened[-1][2]) != (kind, len(self.around)):
            return None
        step, self.current, _ = self._opened.pop()
        return step

    def omit(self, text: str) -> None:
        """Take note of something that the running function does, and that has no step."""
        owner = next((step for step in reversed(self.around) if step.function), None)
        if owner and text not in owner.unshown:
            owner.unshown.append(text)

    def step_behind(self, value: Value | None) -> Step | None:
        return self._by_value.get(value) if value else None

    def attribute(self, value: Value, step: Step) -> None:
        """Take note that a value comes from a step."""
        if not isinstance(value, Const | Class | Input):
            self._by_value[value] = step

    # What the evaluator tells of.

    def call(self, node: ir.Call, callee: Value, arguments: Arguments, proceed: Callable[[], Value]) -> Value:
        call = Call(self, node, callee, arguments, ir.called_name(node) or "", proceed)
        self.spell.steps.pop(id(node), None)
        self.modelled.discard(id(node))
        for model in self.vm.effects_of(call.name, "perform"):
            if performed := model.perform(call):
                return performed
        step = next(filter(None, (one.effect(call) for one in self.vm.effects_of(call.name))), None)
        holder, position, entered = self.current, len(self.current), self._entered
        if step is None or step is call.earlier:
            result = proceed()
        elif step.kind == "transaction":
            with self.inside(self.add(step)):
                result = proceed()
        else:
            self.add(step)
            result = proceed()
        if step:
            self.attribute(result, step)
        elif self._entered > entered and not isinstance(callee, Library | Unknown):
            step = next((one for one in holder[position:] if one.kind == "call" and one.at == node.at), None)
        elif id(node) in self.modelled:
            return result
        elif (step := call.earlier) and step.kind in ("read", "write"):
            self.attribute(result, step)
            step = step if _is_clause(call) else None
            if step and "gives" in step.query and not only_runs(call.name):
                step.query["gives"] = "other"
        elif holder[position:] and holder[-1].kind == "validate":
            step = holder[-1]
        else:
            step = self._note_foreign(call, holder, position)
        if step is None and not call.is_own and is_telling(node) and not _leaves(holder[position:]):
            self.omit(ir.label(node) or call.name)
        self.spell.steps.pop(id(node), None)
        self.spell.steps.update({id(node): step} if step else {})
        return result

    def arm(self, condition: Condition, action: Callable[[], Result]) -> Result:
        step = self._branches.get(condition.token) or self._branch(condition)
        if step is None:
            return action()
        with self.inside(step, step.steps if condition.holds else step.otherwise):
            return action()

    def returned(self, node: ir.Jump) -> None:
        if self.vm.running:
            value = self.spell(node.value) if node.value and not self._passes_on(node.value) else None
            step = Step("return", expression=value, at=node.at, word="return")
            # What a callback returns goes to the library that calls it.
            step.is_minor = not (self.function and self.function.at == self.vm.running[-1][0].node.at)
            self.returns.append((self.add(step), self.vm.conditions))
            self.tell("returned", node, step)

    def assigned(self, node: ir.Assign, value: Value) -> None:
        target, call = node.target, outermost_call(node.value)
        name, source = target_name(target), call and self.spell.steps.get(id(call))
        listed = self.vm.neutral(node.value) or node.value
        if isinstance(target, ir.Unpack) and target.by_position and isinstance(listed, ir.ListOf):
            for part, item in zip(target.parts, listed.items, strict=False):
                self.assigned(ir.Assign(part.target, item), self.seen.get(id(item), value))
        elif isinstance(target, ir.Unpack) and not target.by_position:
            self._take_apart(target, self.spell(node.value))
        elif isinstance(target, ir.Member | ir.Index):
            word = (ir.label(target) or "").rpartition(".")[2].removesuffix("[…]")
            step = Step(
                "compute", result=self._spell_target(target), expression=self.spell(node.value), word=word
            )
            if not (isinstance(value, Input) and not value.path):
                self.add(step)
            if owner := self.seen.get(id(target.owner)):
                self.tell("assigned", owner, word, step)
        elif name and name.startswith("<"):
            self.spell.made_up[name] = self.spell(node.value)
        elif name and source:
            source.result = name
            if isinstance(target, ir.Unpack) and source.query.get("gives") == "many":
                source.query["gives"] = "one" if len(target.parts) == 1 else "other"
        elif name and not isinstance(node.value, ir.Function | ir.Class):
            expression = self.spell(node.value)
            expression += "[0]" * isinstance(target, ir.Unpack)
            if not isinstance(value, Input) or expression.partition(".")[0] != value.location:
                at = call.at if call else None
                step = self.add(Step("compute", result=name, expression=expression, at=at, word=name))
                step.unshown = [ir.label(call) or "?"] if id(call) in self._unmodelled else []

    def enter(self, function: Function, ending: Ending | None) -> None:
        self._entered += 1
        stack = self.vm.call_stack
        self.calls.append(Edge(self.function, function, stack[-1].at if stack else None, ending))

    def tell(self, question: str, *given: Any) -> Step | None:
        answers = (getattr(model, question)(self, *given) for model in self.vm.answerers[question])
        return next(filter(None, answers), None)

    def _take_apart(self, target: ir.Unpack, whole: str) -> None:
        for key, held, default in ((one.key, one.target, one.default) for one in target.parts):
            text = f"{whole}.{key.value}" if isinstance(key, ir.Literal) else f"rest({whole})"
            text = f"coalesce({text}, {self.spell(default)})" if default else text
            if isinstance(held, ir.Unpack) and not held.by_position:
                self._take_apart(held, text)
            elif isinstance(held, ir.Name):
                self.add(Step("compute", result=held.name, expression=text, word=held.name))

    def _passes_on(self, node: ir.Node) -> bool:
        """What `next()` gives, or a choice that has it as an arm, says nothing."""
        if isinstance(node, ir.Ternary):
            return self._passes_on(node.then) or self._passes_on(node.otherwise)
        call = outermost_call(node)
        callee = self.seen.get(id(call.callee)) if call else None
        return isinstance(callee, Part) and callee.can_pass

    def _spell_target(self, target: ir.Member | ir.Index) -> str:
        self.seen.pop(id(target), None)
        return self.spell(target)

    def _note_foreign(self, call: Call, holder: list[Step], position: int) -> Step | None:
        """A call whose result is dropped or awaited is there for what it does, so a reader should see it."""
        callee, node = call.callee, call.node
        if not isinstance(callee, Library | Unknown) or isinstance(callee, Input):
            return None
        ending: Ending = "library" if isinstance(callee, Library) else "unresolved"
        name = ir.label(node.callee) or call.name
        self.calls.append(Edge(self.function, call.path or name, node.at, ending))
        if not (node.is_statement or node.awaited):
            if isinstance(node.callee, ir.Member) and not holder[position:]:
                self._unmodelled.add(id(node))
            return None
        step = Step("call", name, expression=self.spell(node), ending=ending, at=node.at)
        holder.insert(position, step)
        return step

    def _branch(self, condition: Condition) -> Step | None:
        node = branch_at(self.vm, condition.at) if condition.at else None
        match node:
            case ir.If(test) | ir.Ternary(test) | ir.Logical(_, test):
                expression = self.spell(test) + " != null" * (getattr(node, "operator", "") == "??")
                step = Step("condition", expression=expression, at=node.at, is_minor=type(node) is not ir.If)
            case ir.Each(target, source):
                step = Step("loop", result=target_name(target), expression=self.spell(source), at=node.at)
            case ir.While(test):
                step = Step("loop", action="while", expression=self.spell(test), at=node.at)
            case _ if condition.wording == "if it fails":
                step = Step("catch", word="catch|except|rescue")
            case _:
                return None
        self._branches[condition.token] = self.add(step)
        return step


def _leaves(steps: list[Step]) -> bool:
    return any(one.kind in ("respond", "throw") for one in steps)


def _is_clause(call: Call) -> bool:
    """`query().limit(1)` is still the query. `row.toJSON()` and `query().map(…)` are something new."""
    callee = call.node.callee
    is_chained = isinstance(callee, ir.Member) and isinstance(callee.owner, ir.Call)
    return is_chained and not any(isinstance(one, Closure) for one in call.arguments.positional)


def is_answered_by(model: Effect, question: str) -> bool:
    return getattr(type(model), question) is not getattr(Effect, question)


def function_of(closure: Closure) -> Function:
    name = closure.qualified_name or closure.alias or ""
    return Function(name, closure.node.at, closure.owner is not None)
