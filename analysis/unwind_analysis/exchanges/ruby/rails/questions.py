"""What recorded code has found out about its request, and how another request answers the same."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from unwind_analysis.detail.watch import InputKey
from unwind_analysis.evaluate.values import Choice, Condition, Conditions, Obj, Value
from unwind_analysis.exchanges.ruby.macros import bases_of
from unwind_analysis.exchanges.ruby.rails.controller import BASES, RESCUES, Controller
from unwind_analysis.exchanges.ruby.rails.likeness import Likeness, Likenesses
from unwind_analysis.exchanges.ruby.rails.recordings import Recording, Slot
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.shapes.merging import Claim

TRIAL = "trial"
# Stands for a slot that the request has not written.
_UNTOUCHED = Likeness(-1, [], [])


class Trial(NamedTuple):
    """A call of a controller's method, without arguments."""

    name: str
    depth: int
    is_in_handler: bool


class Questions(NamedTuple):
    """`names` are those of the parameters that it used, and `inputs` are those that a probe may leave out.

    With each slot goes whether it was read. What is only written may live on in the arm that does not write.
    """

    methods: frozenset[Hashable]
    facts: tuple[tuple[str, Hashable], ...]
    trials: tuple[Trial, ...]
    names: frozenset[str]
    inputs: frozenset[InputKey]
    slots: tuple[tuple[Slot, bool], ...]


class Accesses(NamedTuple):
    """The slots that code has used, each with what it held before."""

    before: dict[Slot, Value | None]
    read: set[Slot]
    written: dict[Slot, Value]
    # Whether it has changed an object that the request made earlier.
    changes_older: bool


def accesses_since(controller: Controller, position: int, started: int) -> Accesses:
    before: dict[Slot, Value | None] = {}
    read: set[Slot] = set()
    written: dict[Slot, Value] = {}
    changes_older = False
    for store, key, value, is_write in (controller.exchange.vm.accesses or [])[position:]:
        is_own = store is controller
        if is_own or type(store) is Namespace:
            if not is_write and not (isinstance(key, str) and key.startswith(("@", "<"))):
                continue
        elif not is_write and type(store) is not Obj and type(store) is not Instance:
            continue
        elif store.serial > controller.serial:
            # The likeness of whatever leads to such an object covers its slots.
            changes_older |= is_write and store.serial < started
            continue
        slot = None if is_own else store, key
        first = before.setdefault(slot, value)
        if not is_write and (value is first or isinstance(value, Choice)):
            read.add(slot)
        elif is_write and (last := store.slots.get(key)) is not None and last is not first:
            written[slot] = last
    return Accesses(before, read, written, changes_older)


def questions_of(own: Recording, accesses: Accesses, *, asks_for_inputs: bool) -> Questions:
    names = {path[0] for _, path in own.sought} | {one.path[0] for one, _ in own.claims if one.path}
    return Questions(
        frozenset(subject for kind, subject in own.asked if kind == "method"),
        facts_of(own),
        tuple(sorted(subject for _, subject in own.asked if isinstance(subject, Trial))),
        frozenset(names),
        frozenset(own.sought if asks_for_inputs else ()),
        tuple(
            (slot, slot in accesses.read) for slot in sorted(accesses.before, key=lambda slot: repr(slot[1]))
        ),
    )


class Answers:
    def __init__(self, likenesses: Likenesses) -> None:
        self._likenesses = likenesses
        self._methods: dict[tuple[Namespace, frozenset[Hashable]], int] = {}

    def held(self, controller: Controller, slot: Slot, value: Value | None) -> Likeness:
        store, key = slot
        if value is None or (store and controller.exchange.vm.undo.get((store, key), value) is value):
            return _UNTOUCHED
        return self._likenesses.of(value)

    def now(self, controller: Controller, questions: Questions) -> list[Likeness]:
        """Return what the slots hold."""
        return [
            self.held(controller, slot, (slot[0] or controller).slots.get(slot[1]))
            for slot, _ in questions.slots
        ]

    def to(
        self, controller: Controller, questions: Questions, held: list[Likeness], claims: list[Claim]
    ) -> Hashable:
        """`claims` are those that were there before."""
        answers: list[Hashable] = [one.number for one in held]
        if methods := questions.methods:
            if (key := (controller.cls, methods)) not in self._methods:
                self._methods[key] = self._likenesses.number(_definitions(controller, methods))
            answers.append(self._methods[key])
        for fact, guess in questions.facts:
            answers.append(controller.facts[fact] if guess is None else controller.facts[fact] == guess)
        if names := questions.names:
            answers += (
                names.intersection(controller.params.in_path),
                questions.inputs & controller.exchange.absent,
            )
            answers += [repr(one) for one in claims if one.schema and (not one.path or one.path[0] in names)]
        return tuple(answers)


def pattern_of(given: Iterable[Condition], around: Conditions) -> tuple[Hashable, list[int]]:
    """Say how conditions are related to each other and to those that hold, and return their tokens."""
    holding = {one.token: one.holds for one in around}
    tokens: dict[int, int] = {}
    pattern = [
        (tokens.setdefault(one.token, len(tokens)), one.holds, one.is_default, holding.get(one.token))
        for one in given
    ]
    return tuple(pattern), list(tokens)


def facts_of(own: Recording) -> tuple[tuple[str, Hashable], ...]:
    return tuple(sorted((one for one in own.asked if one[0] not in ("method", TRIAL)), key=repr))


def _definitions(controller: Controller, methods: frozenset[Hashable]) -> Hashable:
    if "class" in methods:
        return controller.cls
    vm, cls = controller.exchange.vm, controller.cls
    owners = [one for one in cls.ancestors(vm) if isinstance(one, Namespace)]
    keys = sorted(f"#{name}" for name in methods)
    found: list[Hashable] = [one.slots[key] for key in keys for one in owners if key in one.slots]
    if RESCUES[1] in methods:
        found += (macro.at for one in owners for macro in one.macros if macro.name == "rescue_from")
    return (*found, *(bases_of(vm, cls) if BASES[1] in methods else ()))
