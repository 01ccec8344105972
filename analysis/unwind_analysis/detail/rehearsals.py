"""A helper that is given values of like shape, and finds the like in the request, does as it did before.

That holds for one that only looks. It may read inputs and throw, but not answer or change what it is given.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.heap import Slot, is_made_since
from unwind_analysis.detail.holdings import is_tied
from unwind_analysis.detail.likeness import Likeness, Transfer, UnlikeError
from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.detail.watch import Watch
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.evaluate.values import (
    Closure,
    Conditions,
    Frame,
    Obj,
    Value,
    next_serial,
)
from unwind_analysis.limits import MAX_REHEARSALS, REHEARSAL_GRAIN
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import Schema


@dataclass(slots=True)
class _Rehearsal:
    """`found` has the outline of each slot that it read of a part. Without `returns`, it was cut short."""

    likeness: Likeness
    found: dict[tuple[int, Hashable], Hashable] = field(default_factory=dict)
    watch: Watch = field(default_factory=Watch)
    notes: Notes = field(default_factory=Notes)
    step: Step = field(default_factory=lambda: Step("", None))
    returns: list[tuple[Conditions, Value]] | None = None
    thrown: list[Thrown] = field(default_factory=list)
    writes: dict[Slot, Value] = field(default_factory=dict)
    serials: range = range(0)
    cost: int = 0
    mask: int = 0
    is_repeatable: bool = True

    def note_read(self, part: Part, slot: Hashable) -> None:
        place = self.likeness.values.get(part)
        if place is None:
            self.is_repeatable &= part.is_passive and part.serial > self.serials.start
        elif (place, slot) not in self.found:
            try:
                self.found[place, slot] = self.likeness.outline(part.slots.get(slot))
            except UnlikeError:
                self.is_repeatable = False

    def match(self, exchange: Exchange, likeness: Likeness) -> bool:
        with suppress(UnlikeError):
            for (place, slot), outline in self.found.items():
                part = list(likeness.values)[place]
                if not isinstance(part, Part) or likeness.outline(part.slots.get(slot)) != outline:
                    return False
            return exchange.is_like(self.watch)
        return False


class Rehearsals:
    """They hold values of the heap, and end with the machine when any code that it read changes."""

    def __init__(self) -> None:
        self._kept: defaultdict[Hashable, list[_Rehearsal]] = defaultdict(list)

    def run(
        self, exchange: Exchange, function: Closure, given: list[Value | None], run: Callable[[], Frame]
    ) -> Frame:
        """Give what `run` gives. Calls with about as many steps left get just as many, and so end alike."""
        if exchange.on_part_read or function.node.name == exchange.vm.language.constructor:
            return run()
        likeness = Likeness(exchange)
        try:
            outlines = tuple(map(likeness.outline, given))
        except UnlikeError:
            return run()
        budget = exchange.vm.budget
        left = budget.deadline - budget.steps
        # Rounded up, so that no call is cut short for the sake of sharing it.
        loan = -left % REHEARSAL_GRAIN if left > 2 * REHEARSAL_GRAIN else 0
        budget.deadline += loan
        try:
            kept = self._kept[function, outlines, _manner(exchange)]
            for one in kept:
                if one.match(exchange, extended := likeness.copy()):
                    return _repeat(exchange, function, one, extended)
            if len(kept) >= MAX_REHEARSALS:
                return run()
            return _rehearse(exchange, _Rehearsal(likeness), (given, outlines), run, kept)
        finally:
            budget.deadline -= loan


def _manner(exchange: Exchange) -> Hashable:
    """Return all else that a call's course may depend on."""
    vm, step = exchange.vm, exchange.current
    return (
        vm.budget.deadline - vm.budget.steps,
        vm.left_aside(),
        (vm.depth, exchange.probe, exchange.is_probe, exchange.is_sure, frozenset(exchange.supplied)),
        (
            step.is_handler,
            step.level,
            *step.schemes,
            any(one.level == "none" for one in exchange.notes.steps),
        ),
        any(one.is_default is False for one in vm.conditions),
        tuple([one[:2] for one in vm.conditions if one.token < exchange.started]),
    )


def _rehearse(
    exchange: Exchange,
    own: _Rehearsal,
    arguments: tuple[list[Value | None], Hashable],
    run: Callable[[], Frame],
    kept: list[_Rehearsal],
) -> Frame:
    """Run the call, and keep what it did if that can be done again."""
    vm, notes, step, budget = exchange.vm, exchange.notes, exchange.current, exchange.vm.budget
    claims = [(one, one.schema) for one in notes.claims]
    rest, reads, spent = _rest(exchange), len(step.reads), step.spent_aside
    thrown, conditions, left = len(vm.thrown), len(vm.conditions), budget.deadline - budget.steps
    looks_back, annotated, frame = exchange.looks_back, len(vm.annotated), None
    with _apart(exchange, own):
        started = own.serials.start
        with vm.memory.apart(), exchange.watching() as own.watch:
            with suppress(OverrunError):
                frame = run()
            own.mask = vm.memory.touched
        own.serials, own.cost = range(started, next_serial()), left - (budget.deadline - budget.steps)
        own.returns = frame.returns if frame else None
        own.thrown = [one._replace(conditions=one.conditions[conditions:]) for one in vm.thrown[thrown:]]
        own.notes.claims = notes.claims[len(claims) :]
        own.step.schemes, own.step.reads = list(step.schemes), step.reads[reads:]
        own.step.reads_identity, own.step.is_opaque = step.reads_identity, step.is_opaque
        own.step.spent_aside = step.spent_aside - spent
        older = [slot for slot in vm.undo if not is_made_since(slot[0], started)]
        own.writes = {(store, slot): store.slots[slot] for store, slot in older if slot in store.slots}
        own.is_repeatable &= (
            (looks_back, annotated, rest) == (exchange.looks_back, len(vm.annotated), _rest(exchange))
            and _are_kept(claims, notes.claims)
            and _has_only_looked(exchange, own, older)
            and _is_unchanged(exchange, own, *arguments)
        )
        if own.is_repeatable:
            kept.append(own)
            vm.undo = {slot: vm.undo[slot] for slot in older}
    if own.is_repeatable:
        # This request too gets copies, as it may go on to change them.
        del notes.claims[len(claims) :], step.reads[reads:], vm.thrown[thrown:]
        vm.conditions = vm.conditions[:conditions]
        return _hand_over(exchange, frame, own, own.likeness)
    if frame is None:
        raise OverrunError
    return frame


@contextmanager
def _apart(exchange: Exchange, own: _Rehearsal) -> Iterator[None]:
    """Let the notes' sets, the step's flags and the writes be only the call's. They count afterwards too."""
    vm, notes, step = exchange.vm, exchange.notes, exchange.current
    partial, touched, undo, on_part_read = notes.partial, notes.touched, vm.undo, exchange.on_part_read
    reads_identity, is_opaque = step.reads_identity, step.is_opaque
    notes.partial, notes.touched = own.notes.partial, own.notes.touched
    step.reads_identity = step.is_opaque = False
    vm.undo, exchange.on_part_read, own.serials = {}, own.note_read, range(next_serial(), 0)
    try:
        yield
    finally:
        notes.partial, notes.touched = partial | notes.partial, touched | notes.touched
        step.reads_identity |= reads_identity
        step.is_opaque |= is_opaque
        for slot, before in vm.undo.items():
            undo.setdefault(slot, before)
        vm.undo, exchange.on_part_read = undo, on_part_read


def _are_kept(before: list[tuple[Claim, Schema]], claims: list[Claim]) -> bool:
    pairs = zip(before, claims, strict=False)
    return len(claims) >= len(before) and all(one is now and held is now.schema for (one, held), now in pairs)


def _has_only_looked(exchange: Exchange, own: _Rehearsal, written: list[Slot]) -> bool:
    return (
        not own.watch.is_particular
        and all(one.evidence.kind == "usage" for one in own.notes.claims)
        and not any(isinstance(store, Part) or store in own.likeness.values for store, _ in written)
        and not any(_is_own(exchange, own, value) for _, value in own.returns or ())
    )


def _repeat(exchange: Exchange, function: Closure, own: _Rehearsal, likeness: Likeness) -> Frame:
    vm, notes, step = exchange.vm, exchange.notes, exchange.current
    vm.memory.touched |= own.mask
    vm.budget.deadline -= own.cost
    notes.partial |= own.notes.partial
    notes.touched |= own.notes.touched
    exchange.depend_on(own.watch)
    step.schemes, step.spent_aside = list(own.step.schemes), step.spent_aside + own.step.spent_aside
    step.reads_identity |= own.step.reads_identity
    step.is_opaque |= own.step.is_opaque
    return _hand_over(
        exchange, None if own.returns is None else Frame(function.scope.frame.module), own, likeness
    )


def _hand_over(exchange: Exchange, frame: Frame | None, own: _Rehearsal, likeness: Likeness) -> Frame:
    vm, moved = exchange.vm, Transfer(exchange, own.likeness, likeness, own.serials)
    exchange.uses += 1
    moved.claims = {one: moved.claim(one) for one in own.notes.claims}
    exchange.notes.claims += moved.claims.values()
    exchange.current.reads += [moved.claims[one] for one in own.step.reads]
    for (store, slot), value in own.writes.items():
        vm.write(store, slot, moved(value))
    for value, at, conditions in own.thrown:
        vm.thrown.append(Thrown(moved(value), at, vm.conditions + moved.conditions(conditions)))
    if frame is None:
        raise OverrunError
    frame.returns = [(moved.conditions(when), moved(value)) for when, value in own.returns or ()]
    return frame


def _rest(exchange: Exchange) -> Hashable:
    """Return what a call that only looks leaves as it is."""
    notes, step = exchange.notes, exchange.current
    counts = len(notes.steps), len(notes.outcomes), len(notes.offered), len(notes.rate_limits)
    words = step.scopes, step.roles, step.hinted_scopes, step.hinted_roles
    return (
        step.level,
        step.extractor,
        step.has_passed,
        step.last_refusal,
        counts,
        len(exchange.supplied),
        *map(len, words),
    )


def _is_own(exchange: Exchange, own: _Rehearsal, result: Value) -> bool:
    """An object or a function that a call has made is its caller's alone."""
    made = (one for _, one in flattened(result) if one not in own.likeness.values)
    return any(is_tied(exchange, one) or (isinstance(one, Obj) and one.serial in own.serials) for one in made)


def _is_unchanged(exchange: Exchange, own: _Rehearsal, given: list[Value | None], outlines: Hashable) -> bool:
    """Lists change without a write."""
    vm, likeness = exchange.vm, Likeness(exchange)
    inner, vm.conditions = vm.conditions, vm.conditions[: vm.running[-1][1]]
    try:
        return tuple(map(likeness.outline, given)) == outlines and own.match(exchange, likeness)
    except UnlikeError:
        return False
    finally:
        vm.conditions = inner
