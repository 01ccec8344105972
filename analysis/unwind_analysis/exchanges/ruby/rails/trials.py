"""A test such as `public_action?` looks at the route, but gives the same for most.

Code that calls one is taken to depend on what it gives, and not on what it looks at. To learn that for
another route, the test is tried out apart from the request.
"""

from collections.abc import Hashable
from functools import partial

from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.evaluate.branches import circumstance, run_arm
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.exchanges.ruby.macros import own_method
from unwind_analysis.exchanges.ruby.rails.controller import HALTS, Controller
from unwind_analysis.exchanges.ruby.rails.likeness import Likenesses
from unwind_analysis.exchanges.ruby.rails.questions import Trial, accesses_since, pattern_of
from unwind_analysis.exchanges.ruby.rails.recordings import Recording, record
from unwind_analysis.limits import LEAST_CALL_STEPS

TRIAL_STEPS = 4 * LEAST_CALL_STEPS


class Trials:
    def __init__(self, likenesses: Likenesses) -> None:
        self._likenesses = likenesses
        self._known: dict[Hashable, tuple[Hashable, int]] = {}

    def verdict(self, controller: Controller, trial: Trial) -> Hashable:
        """Return what the call gives for this request, or None if it does more than give a value."""
        exchange = controller.exchange
        key = trial, controller.cls, *controller.facts.values(), exchange.is_anonymous, exchange.is_probe
        if key not in self._known:
            self._known[key] = None, 0
            self._known[key] = self._try_out(controller, trial)
        verdict, mask = self._known[key]
        exchange.vm.memory.touched |= mask
        return verdict

    def verdict_of(self, own: Recording) -> Hashable:
        effects = (
            own.claims,
            own.outcomes,
            own.thrown,
            own.halts,
            own.noted,
            own.listed,
            own.flags,
            own.compared,
        )
        if own.result is None or any(effects) or own.partial or own.sought or own.is_open or own.is_cut_short:
            return None
        number, conditions, changeable = self._likenesses.of(own.result)
        if number is None or changeable or HALTS in own.asked:
            return None
        pattern, _ = pattern_of(conditions, ())
        return number, pattern, own.cost, own.cost_aside, frozenset(own.touched), frozenset(own.entered)

    def _try_out(self, controller: Controller, trial: Trial) -> tuple[Hashable, int]:
        exchange, params, vm = controller.exchange, controller.params, controller.exchange.vm
        left = vm.budget.deadline - vm.budget.steps
        swaps: list[tuple[object, dict[str, object]]] = [
            (vm, {"depth": trial.depth, "thrown": [], "accesses": [], "overruns": 0}),
            (vm, {"conditions": (exchange.condition,)}),
            (exchange, {"notes": Notes(), "sought": set(), "supplied": set()}),
            (exchange, {"current": Step("", None, trial.is_in_handler, spent_aside=vm.allowance.link_steps)}),
            (controller, {"slots": {}, "asked": set(), "entered": set(), "halts": [], "is_open": False}),
            (params, {"assigned": {}, "prefers_query": False}),
        ]
        saved = [(owner, name, getattr(owner, name)) for owner, values in swaps for name in values]
        for owner, values in swaps:
            for name, value in values.items():
                setattr(owner, name, value)
        vm.budget.deadline = vm.budget.steps + TRIAL_STEPS
        try:
            method = own_method(vm, controller, trial.name)
            if method is None:
                return None, 0
            call = partial(record, controller, partial(vm.call, method))
            own = run_arm(vm, circumstance("if it is called"), call).result
            is_pure = not params.assigned and not accesses_since(controller, 0, own.started).before
            # The call of the method itself takes a step.
            own.cost -= 1
            return self.verdict_of(own) if is_pure else None, own.mask
        except OverrunError:
            return None, 0
        finally:
            vm.budget.deadline = vm.budget.steps + left
            for owner, name, value in saved:
                setattr(owner, name, value)
