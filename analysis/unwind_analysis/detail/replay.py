"""Most routes begin with the same middleware, which does the same for each. So it is run only once.

A recording stands for a link after one history of earlier links, and for any route that gives the same
answers to what the link asked. One request is under way at a time, so each takes over the very values that
the first one made.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.heap import Slot
from unwind_analysis.detail.holdings import Holdings
from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.detail.rehearsals import Rehearsals
from unwind_analysis.detail.watch import InputKey, Watch
from unwind_analysis.evaluate.values import Closure, Native, Obj, Scope, Store, Value, next_serial
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import Schema

# The attributes in which a model's objects keep what a link leaves for the next.
_KEPT_TYPES = (set, list, bool)

ClaimStates = list[tuple[Claim, Schema, bool | None]]


@dataclass(slots=True, eq=False)
class Recording:
    """All that a link did. A store that is a number is that part of the request."""

    watch: Watch
    lacked: set[InputKey]
    step: Step
    notes: Notes
    # All of the claims so far, since later code may change one.
    claims: ClaimStates
    supplied: set[InputKey]
    writes: list[tuple[Store | int, Hashable, Value]]
    holdings: Holdings
    attributes: list[tuple[int, str, object]]
    annotated: dict[Value, Callable[[], Value]]
    steps_left: int
    mask: int

    def fits(self, exchange: Exchange) -> bool:
        """A probe goes as another did, if it lacks the same of what is looked for."""
        return self.watch.sought & exchange.absent == self.lacked and exchange.is_like(self.watch)


class Recordings(Native):
    """They hold values of the heap, and end with the machine when any code that it read changes."""

    def __init__(self) -> None:
        super().__init__()
        self.of_links: defaultdict[Hashable, list[Recording]] = defaultdict(list)
        self.of_helpers = Rehearsals()


class Replay:
    """The links of one request. `keeper` is the model's object that has state of its own between them."""

    def __init__(self, exchange: Exchange, keeper: object) -> None:
        recordings = exchange.session.once(Recordings, Recordings)
        assert isinstance(recordings, Recordings)
        self._recordings = recordings.of_links
        self._exchange = exchange
        self._parts = list(exchange.parts)
        self._keepers = [keeper, *self._parts]
        self._holdings = Holdings()
        # It stands for all that the links so far have left behind, and is None once nothing can.
        self._history: Hashable = None
        if exchange.vm.allowance.shares_work:
            self._history = type(keeper).__name__, exchange.is_anonymous, exchange.is_probe
            exchange.run_helper = partial(recordings.of_helpers.run, exchange)

    def run(self, callee: Callee, action: Callable[[], object], *, is_common: bool) -> None:
        """Have the effects that `action` has on the current step. What is not common is kept if it recurs."""
        exchange, step = self._exchange, self._exchange.current
        key = self._history, callee.value, step.name, step.at, step.is_conditional, step.is_by_default
        if self._history is None:
            action()
        elif not (is_common or key in self._recordings):
            self._recordings[key], self._history = [], None
            action()
        elif found := next((one for one in self._recordings[key] if one.fits(exchange)), None):
            self._replay(found)
            self._history, self._holdings = found, found.holdings
        else:
            self._record(key, action)

    def _replay(self, recording: Recording) -> None:
        exchange, vm, step = self._exchange, self._exchange.vm, self._exchange.current
        step.take_over(recording.step)
        outcomes = [one.moved_to(step) for one in recording.notes.outcomes]
        exchange.notes.add(replace(recording.notes, outcomes=outcomes))
        for claim, schema, is_required in recording.claims:
            claim.schema, claim.is_required = schema, is_required
        exchange.supplied |= recording.supplied
        exchange.depend_on(recording.watch)
        if recording.holdings is not self._holdings:
            recording.holdings.hand_to(exchange)
        for store, slot, value in recording.writes:
            vm.write(self._parts[store] if isinstance(store, int) else store, slot, value)
        for position, name, state in recording.attributes:
            setattr(self._keepers[position], name, copy(state))
        vm.annotated |= recording.annotated
        vm.memory.touched |= recording.mask
        vm.budget.deadline = vm.budget.steps + recording.steps_left

    def _record(self, key: Hashable, action: Callable[[], object]) -> None:
        exchange, vm, notes = self._exchange, self._exchange.vm, self._exchange.notes
        started, steps, claims = next_serial(), len(notes.steps), _states(notes.claims)
        before = vm.written()
        attributes, supplied = self._attributes(), set(exchange.supplied)
        counts = len(notes.outcomes), len(notes.offered), len(notes.rate_limits)
        outer, notes.partial, notes.touched = (notes.partial, notes.touched), set(), set()
        with vm.memory.apart(), exchange.watching() as watch:
            action()
            mask = vm.memory.touched
        lent, touched = notes.partial, notes.touched
        notes.partial, notes.touched = outer[0] | lent, outer[1] | touched
        own = Notes(
            claims=notes.claims[len(claims) :],
            outcomes=notes.outcomes[counts[0] :],
            offered=notes.offered[counts[1] :],
            rate_limits=notes.rate_limits[counts[2] :],
            partial=lent,
            touched=touched,
        )
        writes = self._writes(before, started)
        changed = [one for one in self._attributes() if one not in attributes]
        earlier, history, self._history = self._holdings, self._history, None
        if len(notes.steps) != steps or notes.claims[: len(claims)] != [one[0] for one in claims]:
            return
        is_idle = all(isinstance(store, Scope) for store, _ in writes) and not earlier.has_changed()
        holdings = earlier if is_idle else Holdings.of(exchange, _held(writes), earlier, started)
        if watch.is_particular:
            if is_idle and exchange.supplied == supplied and _states(notes.claims[: len(claims)]) == claims:
                self._history = history, exchange.current.level, _outline(own, changed)
        elif not (holdings.is_tied or earlier.has_lost_entries()):
            recording = Recording(
                watch,
                watch.sought & exchange.absent,
                exchange.current.copy(),
                own,
                _states(notes.claims),
                set(exchange.supplied),
                [(self._position_of(store), slot, value) for (store, slot), value in writes.items()],
                holdings,
                changed,
                {one: declared for one, declared in vm.annotated.items() if _is_in(holdings, one)},
                vm.budget.deadline - vm.budget.steps,
                mask,
            )
            self._recordings[key].append(recording)
            self._history, self._holdings = recording, holdings

    def _writes(self, before: dict[Slot, Value | None], started: int) -> dict[Slot, Value]:
        """Return what was written to anything but the link's own objects, which are among the holdings."""
        return {
            (store, key): value
            for store, key in self._exchange.vm.undo
            if (value := store.slots.get(key)) is not None and value is not before.get((store, key))
            if store.serial < started or not isinstance(store, Obj | Closure | Native)
        }

    def _position_of(self, store: Store) -> Store | int:
        return self._parts.index(store) if isinstance(store, Part) and store in self._parts else store

    def _attributes(self) -> list[tuple[int, str, object]]:
        return [
            (position, name, copy(state))
            for position, keeper in enumerate(self._keepers)
            for name, state in vars(keeper).items()
            if type(state) in _KEPT_TYPES
        ]


def _states(claims: list[Claim]) -> ClaimStates:
    return [(one, one.schema, one.is_required) for one in claims]


def _held(writes: dict[Slot, Value]) -> list[Value]:
    return [value for (store, _), value in writes.items() if not isinstance(store, Scope)]


def _is_in(holdings: Holdings, value: Value) -> bool:
    return value in holdings.objects or value in holdings.lists


def _outline(notes: Notes, attributes: list[tuple[int, str, object]]) -> Hashable:
    """Return what later links can tell of one that has written nothing."""
    typed = [(one.location, one.path, one.evidence, repr(one.schema)) for one in notes.claims]
    kept = [(position, name, _frozen(state)) for position, name, state in attributes]
    return *typed, *kept, *notes.offered


def _frozen(state: object) -> object:
    if isinstance(state, set):
        return frozenset(state)
    return tuple(state) if isinstance(state, list) else state
