"""Most callbacks and methods do the same for most routes, so one that has run is replayed.

A recording holds what the code did, and each thing that it found out about its request. It serves another
request that answers those questions alike, and is charged the steps that it took. So a result does not depend
on which requests came before.
"""

from collections.abc import Callable, Hashable
from functools import partial

from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import Arguments, Closure, Value, next_serial
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.exchanges.ruby.rails.questions import (
    TRIAL,
    Trial,
)
from unwind_analysis.exchanges.ruby.rails.recordings import flags_of, replay
from unwind_analysis.exchanges.ruby.rails.shelves import Filing, Found, Room, Shelves
from unwind_analysis.exchanges.ruby.rails.trials import TRIAL_STEPS
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.routing.records import Callee


class Replays:
    """Runs or replays the code of one request."""

    def __init__(self, shelves: Shelves, controller: Controller) -> None:
        self._shelves = shelves
        self._likenesses = shelves.likenesses
        self._controller = controller
        self._exchange = exchange = controller.exchange
        self._vm = exchange.vm
        self._manner = exchange.is_anonymous, bool(exchange.absent)
        key, line = f"#{controller.facts['action']}", controller.cls.ancestors(self._vm)
        actions = [one.slots[key] for one in line if isinstance(one, Namespace) and key in one.slots]
        # The methods under way, and before its turn the action. Entering one of them has rules of its own.
        self._running = actions[:1]
        self._filing = Filing(shelves, controller, self._running)
        self._likenesses.start(controller.serial)
        if not exchange.is_probe:
            shelves.usual = {}

    def link(self, callee: Callee, run: Callable[[], Value]) -> None:
        """Do a whole step: a callback, or the action."""
        controller, exchange, shelves = self._controller, self._exchange, self._shelves
        if exchange.is_in_handler:
            self._running.clear()
        if controller.params.assigned or exchange.supplied:
            run()
            return
        link = callee.place, callee.name, callee.definition, bool(callee.conditions), controller.is_open
        key = link, controller.params.location, self._manner
        found = None
        if exchange.absent and (usual := shelves.usual.get(link)):
            # A probe goes as its usual request does, until it is asked for what it lacks.
            found = self._filing.find(usual.apart_from_trials(), [], None)
        if found := found or self._filing.find(shelves.by_key.get(key, {}), [], None):
            replay(controller, found[0].recording, found[1], self._likenesses)
        kept = found[0] if found else self._filing.record(key, run, [], None)[1]
        if kept and not exchange.is_probe:
            shelves.usual[link] = kept

    def call(self, method: Closure, receiver: Value, given: Arguments, run: Callable[[], Value]) -> Value:
        """Call one of the project's methods."""
        controller, vm = self._controller, self._vm
        if vm.exchange is not self._exchange:
            return run()
        controller.entered.add(method)
        passed = [*given.positional, *given.named.values()]
        key = self._key(method, receiver, given, passed)
        if key is None or key in self._shelves.plain:
            return self._enter(method, run)
        room, asked = vm.room(is_given_request=receiver is controller), controller.asked
        may_be_test = receiver is controller and not passed and room[0] >= TRIAL_STEPS
        controller.asked = set()
        try:
            result, kept = self._share(
                key, partial(self._enter_recorded, method, receiver, run), passed, room
            )
            if may_be_test and kept and (trial := self._trial_for(method, kept)):
                controller.asked = {(TRIAL, trial)}
        finally:
            asked |= controller.asked
            controller.asked = asked
        if result is None:
            raise ThrownError(len(vm.conditions))
        return result

    def _share(
        self, key: Hashable, run: Callable[[], Value], passed: list[Value], room: Room
    ) -> tuple[Value | None, Found | None]:
        found = self._filing.find(self._shelves.by_key.get(key, {}), passed, room)
        if found is None:
            return self._filing.record(key, run, passed, room)
        (questions, _, recording), tokens = found
        for (owner, name), is_read in questions.slots:
            if is_read:
                # Code around it depends on the same.
                self._vm.read(owner or self._controller, name)
        tokens |= {one: next_serial() for one in recording.drawn}
        return replay(self._controller, recording, tokens, self._likenesses), found[0]

    def _trial_for(self, method: Closure, kept: Found) -> Trial | None:
        """Return what may stand for the questions of a call that has just been made."""
        (questions, _, recording), exchange, trials = kept, self._exchange, self._shelves.trials
        is_particular = questions.facts or "class" in questions.methods
        if not is_particular or questions.slots or exchange.is_sure or self._controller.params.prefers_query:
            return None
        trial = Trial(method.node.name or "", self._vm.depth, exchange.is_in_handler)
        verdict = trials.verdict_of(recording)
        return trial if verdict and verdict == trials.verdict(self._controller, trial) else None

    def _key(self, method: Closure, receiver: Value, given: Arguments, passed: list[Value]) -> Hashable:
        """Return all that a call may depend on without asking, or None if it is tied to its request."""
        controller, exchange, vm, step = self._controller, self._exchange, self._vm, self._exchange.current
        own: Hashable = receiver
        if receiver is controller:
            params = controller.params
            if params.assigned or exchange.supplied:
                return None
            own = params.location, params.prefers_query, controller.format, controller.is_open
            own = (
                own,
                exchange.is_anonymous and any(one.is_default is False for one in vm.conditions),
                "authenticat" in step.name,
            )
        elif not isinstance(receiver, Namespace | Row | Relation):
            return None
        numbers = [self._likenesses.of(one).number for one in passed]
        if None in numbers or method in self._running or method.node.at == step.at:
            return None
        where = vm.depth, vm.is_aside, exchange.is_sure, step.is_handler, bool(step.schemes), flags_of(step)
        return method, own, where, self._manner, given.is_open, *given.named, *numbers

    def _enter(self, method: Closure, run: Callable[[], Value]) -> Value:
        self._running.append(method)
        try:
            return run()
        finally:
            self._running.pop()

    def _enter_recorded(self, method: Closure, receiver: Value, run: Callable[[], Value]) -> Value:
        self._controller.entered.add(method)
        if receiver is self._controller:
            # Its `super` depends on the class.
            self._controller.asked.add(("method", method.node.name))
        return self._enter(method, run)
