"""Promises. One is its own value here, so that a rejection is a throw and `catch` is a `try`."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import Option, choose, circumstance, run_arm, unless_thrown
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    Library,
    Obj,
    Scope,
    Unknown,
    Value,
)
from unwind_analysis.routing.recorder import alternatives

# The condition of code that runs because something has failed.
FAILURE = "if it fails"


class Promises(Model):
    name = "javascript-promises"
    title = "Promises"
    covers = "`then`, `catch` and `finally`, `new Promise` with its `reject`, and `Promise.reject`"
    omits = "Whether a call is awaited: a rejection counts as a throw where the call is made"
    packages = ("Promise", "bluebird")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.intercepts |= dict.fromkeys(("then", "catch"), self._continue)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if self.vm.exchange is None or not isinstance(callee, Library):
            return None
        match callee.path.partition(".")[2]:
            case "reject":
                raise self.vm.leave_with(arguments.at(0))
            case "resolve" | "all":
                return arguments.at(0)
            case "" if callee.path in self.packages:
                return self._settle(arguments.at(0))
        return None

    def _settle(self, executor: Value) -> Value:
        vm, before = self.vm, self.vm.conditions
        results: list[Option] = []
        rejections: list[Thrown] = []

        def resolve(_: object, given: Arguments) -> Value:
            results.append((vm.conditions_since(before), given.at(0)))
            return NONE

        def reject(_: object, given: Arguments) -> Value:
            at = vm.call_stack[-1].at if vm.call_stack else None
            for conditions, error in alternatives(given.at(0)):
                rejections.append(Thrown(error, at, vm.conditions + conditions))
            return NONE

        vm.call(executor, Builtin(resolve), Builtin(reject))
        vm.thrown += rejections
        if rejections and not results and any(one.conditions == before for one in rejections):
            raise ThrownError(len(before))
        return results[0][1] if len(results) == 1 else choose(results) if results else unknown()

    def _continue(self, node: ir.Call, scope: Scope) -> Value | None:
        vm, callee = self.vm, node.callee
        if vm.exchange is None or not isinstance(callee, ir.Member) or not node.arguments:
            return None
        written = node.arguments if callee.name == "then" else (ir.Literal(None), *node.arguments)
        outer = vm.thrown
        vm.thrown = [] if len(written) > 1 else outer
        try:
            value = unless_thrown(partial(vm.eval, callee.owner, scope))
        finally:
            caught, vm.thrown = vm.thrown, outer
        vm.call_stack.append(node)
        try:
            own = members.find_member(vm, value, callee.name) if isinstance(value, Obj) else None
            if isinstance(value, Library) and not vm.language.builtin_member(vm, value, callee.name):
                own = vm.member(value, callee.name)
            if isinstance(own, Closure | Bound | Library):
                vm.thrown += caught if caught is not outer else []
                return vm.call(own, *(vm.eval(one, scope) for one in node.arguments))
            is_certain = value is None
            if value and not isinstance(on_success := vm.eval(written[0], scope), Const):
                value = unless_thrown(partial(vm.call, on_success, value))
            if len(written) > 1:
                value = self._rescue(vm.eval(written[1], scope), caught, value, is_certain=is_certain)
        finally:
            vm.call_stack.pop()
        if value is None:
            raise ThrownError(len(vm.conditions))
        return value

    def _rescue(
        self, handler: Value, caught: list[Thrown], value: Value | None, *, is_certain: bool
    ) -> Value | None:
        """Code that is not followed may reject with anything, except in a probe."""
        vm = self.vm
        if is_certain and len(caught) == 1:
            return unless_thrown(partial(vm.call, handler, caught[0].value))
        failures = [one for one in caught if not isinstance(one.value, Unknown)]
        if len(failures) < len(caught) or not (vm.exchange and vm.exchange.is_probe):
            failures.append(Thrown(unknown(), None, ()))
        options: list[Option] = [((), value)] if value else []
        for error, _, conditions in failures:
            with vm.under(conditions):
                failed, call = circumstance(FAILURE), partial(vm.call, handler, error)
                result = run_arm(vm, failed, partial(unless_thrown, call)).result
            # A handler that gives nothing has only logged the error, or has answered the request.
            options += [((failed,), result)] if result and (result is not NONE or not options) else []
        return options[0][1] if len(options) == 1 else choose(options) if options else None
