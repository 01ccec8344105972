"""A tracer that notes what each call of one definition turns out to call."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Library,
    Native,
    Value,
    base_of,
    innermost_function,
)
from unwind_analysis.flows.machine import FlowMachine
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.functions.bodies import Owned
from unwind_analysis.functions.foreign import belongs_to_library, library_name
from unwind_analysis.languages.ruby.grammar import RubyGrammar
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Function, Step
from unwind_model.flows import Ending
from unwind_model.graph import EdgeKind, Resolution

# How far a call or a getter is followed to learn what it gives.
RESULT_DEPTH = 3

Access = Literal["reads", "writes"]


class Reach(NamedTuple):
    """An edge that has no position yet. Without `at`, it is where the definition's text has `name`.

    `target` is a function or a class of the project. `step` is the read or the write of an entity, and
    `owner` is what stands before a field's name.
    """

    kind: EdgeKind
    name: str
    resolution: Resolution
    at: ir.Site | None = None
    target: ir.Site | None = None
    step: Step | None = None
    owner: str = ""


class SurveyMachine(FlowMachine):
    """It loads files that no request would, and Ruby's may change any class. So flows have another heap."""


class Surveyor(Tracer):
    def __init__(self, vm: FlowMachine, path: str, bodies: list[Owned]) -> None:
        super().__init__(vm)
        self.called: defaultdict[ir.Site, list[Reach]] = defaultdict(list)
        self.others: list[Reach] = []
        self._owned = {(path, one.key) for one in bodies}
        # The calls whose results may be what a later call is made on.
        self._needed = {
            one.at
            for body in bodies
            for one, parent in body.nodes
            if isinstance(one, ir.Call) and _is_held(one, parent)
        }
        # The calls under way, each with how many functions were running, and what it has entered.
        self._under_way: list[tuple[int, list[Function]]] = []
        self._ended: ir.Call | None = None

    def call(self, node: ir.Call, callee: Value, arguments: Arguments, proceed: Callable[[], Value]) -> Value:
        if node.at[:2] not in self._owned:
            return super().call(node, callee, arguments, proceed)
        vm, allowance, result = self.vm, self.vm.allowance, None
        receiver = self.seen.get(id(node.callee.owner)) if isinstance(node.callee, ir.Member) else None
        entered: list[Function] = []
        self._under_way.append((len(vm.running), entered))
        self._ended = None
        vm.allowance = allowance._replace(depth=RESULT_DEPTH if self._is_worth_following(node, callee) else 0)
        try:
            result = super().call(node, callee, arguments, proceed)
            return result
        finally:
            vm.allowance = allowance
            self._under_way.pop()
            found = self.called[node.at]
            found += (Reach("calls", one.name, "project", node.at, one.at) for one in entered)
            # A model that redirects a call makes it again, with the callee that it really has.
            is_redirected, self._ended = self._ended is node, node
            for _, option in () if is_redirected else alternatives(callee):
                if not (entered and isinstance(option, Native | Class)):
                    found.append(self._resolve(node, option, receiver, result))

    def enter(self, function: Function, ending: Ending | None) -> None:
        """Code may run with no call of its own: a getter, or what a library is given or runs by itself."""
        super().enter(function, ending)
        running = self.vm.running
        if self._under_way and self._under_way[-1][0] == len(running):
            self._under_way[-1][1].append(function)
        elif running and self._is_running_own():
            self.others.append(Reach("calls", function.name, "project", None, function.at))

    def add(self, step: Step) -> Step:
        super().add(step)
        if step.kind in ("read", "write") and self._is_running_own():
            at = step.at if step.at and step.at[:2] in self._owned else None
            kind: Access = "reads" if step.kind == "read" else "writes"
            self.others.append(Reach(kind, step.word or "", "project", at, step=step))
        return step

    def _is_running_own(self) -> bool:
        """A call that is tried on its own runs in no function."""
        node = self.vm.running[-1][0].node if self.vm.running else None
        return node is None or (node.at.path, node.body) in self._owned

    def _is_worth_following(self, node: ir.Call, callee: Value) -> bool:
        function = innermost_function(callee) if node.at in self._needed else None
        body = function and self.vm.sources.body(function.node.at.path, function.node.body)
        return bool(body and (body.is_generator or not body.full_type))

    def _resolve(self, node: ir.Call, callee: Value, receiver: Value | None, result: Value | None) -> Reach:
        reach, callee = unresolved(node), base_of(callee)
        own = innermost_function(callee) or (callee if isinstance(callee, Class) else None)
        if isinstance(own, Closure | Class):
            return reach._replace(resolution="project", target=own.node.at)
        if isinstance(receiver, Namespace) and receiver.at and ir.called_name(node) == "new":
            return reach._replace(resolution="project", target=receiver.at)
        if isinstance(callee, Library):
            name = library_name(callee)
            return reach._replace(resolution="library", name=name) if name else reach
        is_modelled = self.spell.steps.get(id(node), Step("call")).kind != "call"
        is_foreign = is_modelled or belongs_to_library(self, node, callee, receiver, result)
        return reach._replace(resolution="library") if is_foreign else reach


def _is_held(call: ir.Call, parent: ir.Node | None) -> bool:
    match parent:
        case ir.Member() | ir.Assign() | ir.Each() | ir.Logical() | ir.Operator("enter"):
            return True
    return isinstance(parent, ir.Call) and parent.callee is call


def unresolved(node: ir.Call) -> Reach:
    """A Ruby call that names no receiver is lowered to one on `this`."""
    name = ir.label(node.callee) or "(…)"
    if isinstance(node.callee, ir.Member) and isinstance(node.callee.owner, ir.Super):
        name = "super" if name == "constructor" or name.startswith("<") else f"super.{name}"
    is_bare = node.at.path.endswith(RubyGrammar.suffixes)
    return Reach("calls", name.removeprefix("this.") if is_bare else name, "unresolved", node.at)
