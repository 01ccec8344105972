"""Most callbacks do the same for most routes, so one that has run is replayed.

A recording holds what the callback did, and each thing that it found out about its request. It serves another
request to which the earlier callbacks have done the same, and that answers those questions alike.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.evaluate.values import (
    Choice,
    Const,
    Library,
    Many,
    Obj,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
    next_serial,
)
from unwind_analysis.exchanges.ruby.known import Known
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.exchanges.ruby.rails.request import WARDEN
from unwind_analysis.frameworks.rails.controllers import Callback
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.routing.recorder import alternatives

_Question = tuple[str, Hashable]
# A write to the controller has no store.
_Writes = dict[tuple[Store | None, Hashable], Value]


@dataclass(slots=True, eq=False)
class Recording:
    answers: dict[_Question, Hashable]
    step: Step
    notes: Notes
    writes: _Writes
    is_open: bool
    mask: int
    # What later code can tell of the writes.
    effect: Hashable


class Replays:
    """They hold values of the heap, and end with the machine when any code that it read changes."""

    def __init__(self, vm: DetailMachine) -> None:
        self._vm = vm
        self._recordings: defaultdict[Hashable, list[Recording]] = defaultdict(list)
        self._states: dict[Hashable, int] = {}
        self._methods: dict[tuple[Namespace, Hashable], Hashable] = {}

    def run(
        self, controller: Controller, callback: Callback, state: Hashable, action: Callable[[], None]
    ) -> Hashable:
        """Run a callback or replay it. The state stands for all writes so far, and is None if it cannot."""
        if state is None:
            action()
            return None
        exchange, callee = controller.exchange, callback.callee
        manner = exchange.is_anonymous, controller.params.location, controller.is_open
        key = state, manner, callee.place, callee.name, callee.definition, bool(callee.conditions)
        # A probe goes as a usual request does, until it is asked for what it lacks.
        known = [*self._recordings[key, False], *(self._recordings[key, True] if exchange.is_probe else ())]
        found = next((one for one in known if self._fits(controller, one)), None)
        if found:
            self._replay(controller, found)
        elif found := self._record(controller, action):
            self._recordings[key, exchange.is_probe].append(found)
        else:
            return None
        return self._states.setdefault((state, found.effect), len(self._states))

    def _fits(self, controller: Controller, recording: Recording) -> bool:
        """What a guard reads is no input of the endpoint, so a probe need not try the guard without it."""
        return all(
            self._answer(controller, asked) == given
            or (asked[0] == "absent" and bool(recording.step.schemes))
            for asked, given in recording.answers.items()
        )

    def _record(self, controller: Controller, action: Callable[[], None]) -> Recording | None:
        vm, exchange, started = self._vm, controller.exchange, next_serial()
        before = {(store, key): store.slots.get(key) for store, key in vm.undo}
        outer, assigned = exchange.notes, dict(controller.params.assigned)
        own = exchange.notes = Notes(steps=outer.steps, claims=list(outer.claims))
        controller.asked, exchange.sought = {("class", None)}, set()
        try:
            with vm.memory.apart():
                action()
                mask = vm.memory.touched
        finally:
            exchange.notes, own.claims = outer, [one for one in own.claims if one not in outer.claims]
            outer.add(own)
        writes: _Writes = {}
        effect = []
        for store, key in vm.undo:
            value = store.slots.get(key)
            if value is None or value is before.get((store, key)) or isinstance(store, Scope):
                continue
            slot, essence = (None if store is controller else store, key), _essence(value)
            is_older = store.serial < started or isinstance(store, Namespace)
            if essence is not None:
                writes[slot] = _fresh(value)
            elif is_older:
                return None
            if is_older or not isinstance(store, Obj):
                effect.append((slot, essence))
        if controller.params.assigned != assigned:
            return None
        names = {path[0] for _, path in exchange.sought} | {one.path[0] for one in own.claims if one.path}
        asked = {
            *controller.asked,
            *(("absent", one) for one in exchange.sought),
            *(("path", one) for one in names),
        }
        answers = {question: self._answer(controller, question) for question in asked}
        step = Step("", None)
        return Recording(
            answers,
            step,
            own.copied(exchange.current, step),
            writes,
            controller.is_open,
            mask,
            tuple(effect),
        )

    def _replay(self, controller: Controller, recording: Recording) -> None:
        exchange = controller.exchange
        exchange.notes.add(recording.notes.copied(recording.step, exchange.current))
        for (store, key), value in recording.writes.items():
            self._vm.write(store or controller, key, _fresh(value))
        controller.is_open = recording.is_open
        self._vm.memory.touched |= recording.mask

    def _answer(self, controller: Controller, question: _Question) -> Hashable:
        kind, subject = question
        match kind:
            case "absent":
                return subject in controller.exchange.absent
            case "path":
                return subject in controller.params.in_path
            case "method" | "class":
                key = controller.cls, subject
                if key not in self._methods:
                    self._methods[key] = self._definitions(controller, subject)
                return self._methods[key]
        return controller.facts[kind]

    def _definitions(self, controller: Controller, method: Hashable) -> Hashable:
        """Return what a class has of a method or, without one, what it inherits from gems and rescues."""
        owners = [one for one in controller.cls.ancestors(self._vm) if isinstance(one, Namespace)]
        if method is None:
            rescues = (macro.at for one in owners for macro in one.macros if macro.name == "rescue_from")
            return (*controller.bases, *rescues)
        if method == "class":
            return controller.cls
        return tuple(one.slots[f"#{method}"] for one in owners if f"#{method}" in one.slots)


def _essence(value: Value, depth: int = MAX_SHAPE_DEPTH) -> Hashable:
    """Return what later code can tell of a value, or None if it belongs to one request."""
    parts: list[Value]
    if isinstance(value, Const):
        return type(value).__name__, repr(value.value), value.assumed, value.sources
    if isinstance(value, Known) or type(value) is Shaped:
        return value.name, repr(value.schema)
    if isinstance(value, Library):
        return None if value.path == WARDEN else value.path
    if isinstance(value, Namespace | Row | Relation) or (isinstance(value, Seq) and not value.born):
        return value
    if isinstance(value, Choice):
        parts, label = [one for _, one in alternatives(value)], type(value).__name__
    elif isinstance(value, Seq | Many):
        parts = value.items if isinstance(value, Seq) else list(filter(None, [value.sample]))
        label = type(value).__name__
    elif type(value) is Instance:
        parts, label = list(value.slots.values()), repr((value.cls.name, *value.slots))
    elif isinstance(value, Obj):
        parts, label = list(value.slots.values()), repr((value.is_open, *value.slots))
    else:
        return (value.text,) if type(value) is Unknown else None
    inner = [_essence(one, depth - 1) if depth else None for one in parts]
    return None if None in inner else (label, *inner)


def _fresh(value: Value) -> Value:
    """Copy a request's lists, since what is added to one is not taken back when the request ends."""
    if isinstance(value, Choice):
        return type(value)(tuple((when, _fresh(one)) for when, one in value.options))
    return Seq(list(map(_fresh, value.items)), value.born) if isinstance(value, Seq) and value.born else value
