"""A Rails controller in a flow: its strong parameters, its responses, and what runs after its action."""

from itertools import pairwise

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.effects.ruby.reading import MERGED, added_by, fields, option, spell_value
from unwind_analysis.evaluate.values import (
    NONE,
    Closure,
    Library,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.ruby.callbacks import RestOfChain, callback_conditions, condition_step
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of, own_method, run_as
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.exchanges.ruby.rails.model import Rails
from unwind_analysis.exchanges.ruby.rails.params import Param
from unwind_analysis.exchanges.ruby.rails.request import Cookies, SessionStore
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.syntax import nodes_in
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.routing.records import Callee, Place
from unwind_analysis.shapes.steps import Step

# In a tracer's state.
CONTROLLER = "controller"
_YIELDS = "yields"

_CHECKING = ("permit", "expect", "expect!", "require")
_MERGING = ("merge", "merge!", "reverse_merge", "with_defaults")
_OF_SESSIONS = ("reset_session", "sign_in", "sign_out", "bypass_sign_in")
_AFTER = tuple(
    f"{manner}after_{kind}"
    for manner in ("", "append_", "prepend_", "skip_")
    for kind in ("action", "filter")
)


class RailsControllers(Effect):
    name = "rails-controllers"
    title = "Rails' controllers"
    covers = "Callbacks before, around and after an action, strong parameters, and responses"
    omits = "What templates other than Jbuilder's do, and the status that an `around_action`'s `rescue` gives"

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        if isinstance(this, Controller):
            tracer.state[CONTROLLER] = this
            if this.is_open:
                self._clear_memos(this, function)
        return None

    def perform(self, call: Call) -> Value | None:
        if isinstance(call.callee, RestOfChain):
            # It only marks the place, so tidying drops it.
            mark = call.tracer.add(Step("compute", is_minor=True))
            call.tracer.state.setdefault(_YIELDS, []).append(mark)
            return call.proceed()
        if call.name in _CHECKING and isinstance(call.receiver, Param):
            return _check(call)
        if call.name in _MERGING and isinstance(call.receiver, Param):
            merged, result = call.tracer.state.setdefault(MERGED, {}), call.proceed()
            merged[result] = merged.get(call.receiver, {}) | fields(call)
            return result
        return None

    def foreign(self, call: Call) -> Value | None:
        owner = receiver_of(call.callee)[0]
        if isinstance(owner, Cookies | SessionStore) or (
            isinstance(owner, Controller) and call.name in _OF_SESSIONS
        ):
            result = call.proceed()
            if call.node.is_statement and not call.name.endswith("="):
                spelled = call.tracer.spell(call.node)
                call.tracer.add(Step("call", call.name, expression=spelled, ending="library"))
            return result
        if not isinstance(owner, Controller):
            return None
        assert isinstance(call.callee, Library | Unknown), "only these have a receiver"
        with added_by(call.tracer) as added:
            answer = self.session.model(Rails).call(call.callee, call.arguments)
        sent = option(call, "json", "plain", "xml")
        for step in added:
            if sent and step.kind == "respond":
                step.expression = call.tracer.spell(sent)
        return answer

    def responded(self, tracer: Tracer, reply: Reply) -> bool:
        """Rails never sends what an action returns."""
        for status in statuses_of(reply.status):
            tracer.add(Step("respond", status=status, at=reply.at))
        return True

    def finished(self, tracer: Tracer) -> None:
        """Rails unwinds its chain, so what was declared last runs first."""
        if controller := tracer.state.get(CONTROLLER):
            for macro, callback in reversed(self._after_action(controller)):
                self._run_after(tracer, controller, macro, callback)
        for mark in reversed(tracer.state.get(_YIELDS, ())):
            _resume_after(tracer.steps, mark)

    def _clear_memos(self, controller: Controller, function: Closure) -> None:
        """A variable that a method fills with `||=` is its own, whatever else a gem may have set."""
        body = self.vm.sources.body(function.node.at.path, function.node.body)
        for node in nodes_in(body.statements if body else ()):
            match node:
                case ir.Assign(_, ir.Logical("or", ir.Member(_, name))) | ir.Operator(
                    "is kept", (ir.Member(_, name),)
                ):
                    if name.startswith("@") and name not in controller.slots:
                        self.vm.write(controller, name, NONE)

    def _after_action(self, controller: Controller) -> list[tuple[Declared, Value]]:
        chain: list[tuple[Declared, Value]] = []
        for macro in macros_of(self.vm, controller.cls, *_AFTER):
            is_covered = macro.covers(controller.action)
            is_skip = macro.name.startswith("skip")
            if is_covered or not is_skip:
                chain = [one for one in chain if text_of(one[1]) not in macro.words]
            if is_covered and not is_skip:
                added = [(macro, one) for one in (*macro.call.positional, macro.call.block) if one]
                chain = added + chain if macro.name.startswith("prepend") else chain + added
        return chain

    def _run_after(self, tracer: Tracer, controller: Controller, macro: Declared, callback: Value) -> None:
        vm, exchange, name = self.vm, controller.exchange, text_of(callback)
        method = own_method(vm, controller, name) if name else None
        function = innermost_function(method or callback)

        def run() -> Value:
            tests = callback_conditions(vm, controller, macro.call.options)
            with vm.under(tests or ()), exchange.showing(condition_step(tests, macro.at)):
                if tests is None or function is None:
                    return NONE
                return vm.call(method) if method else run_as(vm, controller, callback, controller)

        callee = Callee(name, Place(macro.at), function.node.at if function else None, is_method=bool(name))
        with exchange.step(callee):
            tracer.steps[-1].action = "after"
            exchange.run(run)


def _check(call: Call) -> Value:
    """One step stands for all the names that are let through."""
    tracer = call.tracer
    with added_by(tracer) as added:
        result = call.proceed()
    for step in added:
        if step.kind == "validate":
            tracer.current.remove(step)
    if call.name != "require":
        checked = result if isinstance(result, Param) else call.receiver
        tracer.add(Step("validate", "strong parameters", expression=spell_value(tracer, checked)))
    return result


def _resume_after(links: list[Step], mark: Step) -> None:
    """Move what follows an `around_action`'s `yield` behind the action, which a transaction takes in."""
    path = next(filter(None, (_path_to(one, mark) for one in links)), [])
    if not path:
        return
    link, later = path[0], list[Step]()
    for outer, inner in reversed(list(pairwise(path))):
        holder = outer.steps if inner in outer.steps else outer.otherwise
        position = holder.index(inner) + 1
        later += (one for one in holder[position:] if one.kind != "return")
        del holder[position:]
        if outer.kind == "transaction":
            if outer.steps == [inner]:
                outer.kind, outer.is_minor = "compute", True
            for handler in (one for one in links if one.kind == "handler"):
                handler.steps = [Step("transaction", at=outer.at, steps=handler.steps)]
        elif outer.kind == "condition":
            # What comes after the condition may be for the requests that have not yielded yet.
            break
    resumed = Step("middleware", link.name, action="after", function=link.function, at=link.at, steps=later)
    resumed.is_minor = True
    links.append(resumed)


def _path_to(step: Step, mark: Step) -> list[Step]:
    if step is mark:
        return [step]
    below = next(filter(None, (_path_to(one, mark) for one in (*step.steps, *step.otherwise))), None)
    return [step, *below] if below else []
