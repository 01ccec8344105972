"""Keep recordings by the questions that they asked, and find the one that serves a request."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from unwind_analysis.evaluate.values import Condition, Value
from unwind_analysis.exchanges.ruby.rails.controller import HALTS, Controller
from unwind_analysis.exchanges.ruby.rails.likeness import Likeness, Likenesses
from unwind_analysis.exchanges.ruby.rails.questions import (
    Accesses,
    Answers,
    Questions,
    accesses_since,
    facts_of,
    pattern_of,
    questions_of,
)
from unwind_analysis.exchanges.ruby.rails.recordings import Recording, keep_values, record
from unwind_analysis.exchanges.ruby.rails.trials import Trials
from unwind_analysis.shapes.merging import Claim

# A call that takes fewer steps is as quick as its replay.
_LEAST_STEPS = 8

# The steps that a call is allowed: in all, and for calls that are not given the request.
Room = tuple[int, int]
# To the plain questions, to how the conditions are related, and to the trials.
_Answer = tuple[Hashable, Hashable, Hashable]
Shelf = dict[Questions, dict[_Answer, list[Recording]]]


class Found(NamedTuple):
    questions: Questions
    answer: _Answer
    recording: Recording

    def apart_from_trials(self) -> Shelf:
        """Return a shelf with this alone, for a request whose trials are known to end the same."""
        plain, pattern, _ = self.answer
        return {self.questions._replace(trials=()): {(plain, pattern, ()): [self.recording]}}


class Shelves:
    """They hold values of the heap, and end with the machine when any code that it read changes."""

    def __init__(self) -> None:
        self.likenesses = Likenesses()
        self.answers = Answers(self.likenesses)
        self.trials = Trials(self.likenesses)
        self.by_key: dict[Hashable, Shelf] = {}
        # The calls that cannot be recorded, or are too quick for it.
        self.plain: set[Hashable] = set()
        # What served each link of the latest request that was no probe.
        self.usual: dict[Hashable, Found] = {}


class Filing:
    """One request's use of the shelves. No recording serves that has entered a method which is `running`."""

    def __init__(self, shelves: Shelves, controller: Controller, running: list[Value]) -> None:
        self._shelves = shelves
        self._likenesses = shelves.likenesses
        self._controller = controller
        self._exchange = controller.exchange
        self._vm = controller.exchange.vm
        self._running = running

    def find(
        self, shelf: Shelf, passed: list[Value], room: Room | None
    ) -> tuple[Found, dict[int, int]] | None:
        """Find a recording that serves, and the tokens that take the place of those that it was given."""
        for questions, recordings in list(shelf.items()):
            held = self._shelves.answers.now(self._controller, questions)
            answer, tokens = self._answer(questions, held, passed, self._exchange.notes.claims)
            for one in recordings.get(answer, ()):
                if (room is None or self._ends_alike(one, room)) and one.entered.isdisjoint(self._running):
                    changed = {old: new for old, new in zip(one.given, tokens, strict=True) if old != new}
                    return Found(questions, answer, one), changed
        return None

    def _ends_alike(self, recording: Recording, room: Room) -> bool:
        """More steps change nothing for code that had enough."""
        if HALTS in recording.asked and (self._controller.halts or self._vm.thrown):
            return False
        had = recording.room
        return room == had or (not recording.is_cut_short and room[0] >= had[0] and room[1] >= had[1])

    def _answer(
        self, questions: Questions, held: list[Likeness], passed: list[Value], claims: list[Claim]
    ) -> tuple[_Answer, list[int]]:
        controller, shelves = self._controller, self._shelves
        given: list[Condition] = []
        for value in passed:
            given += self._likenesses.of(value).conditions
        for (_, is_read), likeness in zip(questions.slots, held, strict=True):
            if is_read:
                given += likeness.conditions
        pattern, tokens = pattern_of(given, self._vm.conditions) if given else ((), [])
        verdicts = tuple([shelves.trials.verdict(controller, one) for one in questions.trials])
        return (shelves.answers.to(controller, questions, held, claims), pattern, verdicts), tokens

    def record(
        self, key: Hashable, run: Callable[[], Value], passed: list[Value], room: Room | None
    ) -> tuple[Value | None, Found | None]:
        """A link has no `room`, since each is allowed the same."""
        controller, exchange, vm, shelves = self._controller, self._exchange, self._vm, self._shelves
        position, claims, steps = (
            len(vm.accesses or ()),
            len(exchange.notes.claims),
            len(exchange.notes.steps),
        )
        earlier = {one: self._likenesses.of(one) for one in (*passed, *controller.slots.values())}
        had_halted = bool(controller.halts or vm.thrown)
        own = record(controller, run)
        result, is_action = own.result, room is None and exchange.is_in_handler
        is_entangled = (HALTS in own.asked and had_halted) or not own.entered.isdisjoint(self._running)
        if is_entangled or len(exchange.notes.steps) > steps:
            return result, None
        if room and own.cost < _LEAST_STEPS:
            shelves.plain.add(key)
            return result, None
        accesses = accesses_since(controller, position, own.started)
        # What a guard reads is no input of the endpoint, so a probe need not try the guard without it.
        is_guard = room is None and exchange.current.schemes and not is_action and not exchange.is_probe
        questions = questions_of(own, accesses, asks_for_inputs=not is_guard)
        held = []
        for slot, _ in questions.slots:
            value = accesses.before[slot]
            held.append(
                (value and not slot[0] and earlier.get(value))
                or shelves.answers.held(controller, slot, value)
            )
        # Nothing runs after the action, so what it leaves behind need not be kept.
        if any(one.number is None for one in held) or not (
            is_action or self._keep(own, accesses, passed, earlier)
        ):
            shelves.plain.add(key)
            return result, None
        questions = questions._replace(facts=facts_of(own))
        answer, own.given = self._answer(questions, held, passed, exchange.notes.claims[:claims])
        own.room = room or own.room
        shelves.by_key.setdefault(key, {}).setdefault(questions, {}).setdefault(answer, []).append(own)
        return result, Found(questions, answer, own)

    def _keep(
        self, own: Recording, accesses: Accesses, passed: list[Value], earlier: dict[Value, Likeness]
    ) -> bool:
        """Say whether the recording can hold all that the code has changed."""
        used = [
            one for one in (*passed, *accesses.before.values()) if one in earlier and earlier[one].changeable
        ]
        if accesses.changes_older or self._controller.params.assigned or self._exchange.supplied:
            return False
        parts = {part for one in used for part in earlier[one].changeable}
        is_unchanged = all(self._likenesses.of(one) == earlier[one] for one in used)
        return is_unchanged and keep_values(own, accesses.written, parts, self._likenesses)
