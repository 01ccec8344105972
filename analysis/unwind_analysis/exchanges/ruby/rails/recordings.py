"""Record what a piece of code does for one request, and do the same for another."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from unwind_analysis import ir
from unwind_analysis.detail.notes import Outcome
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.detail.watch import InputKey
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import Conditions, Store, Value, next_serial
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.exchanges.ruby.rails.likeness import Copier, Likeness, Likenesses
from unwind_analysis.exchanges.ruby.rails.params import RouteText
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.merging import Claim

# The controller's own slots have no store.
Slot = tuple[Store | None, Hashable]

_FLAGS = ("level", "extractor", "reads_identity", "is_opaque", "has_passed")
_LISTS = ("schemes", "scopes", "roles", "hinted_scopes", "hinted_roles")
_NOTED = ("offered", "rate_limits")
flags_of = attrgetter(*_FLAGS)
_lists_of, _noted_of = attrgetter(*_LISTS), attrgetter(*_NOTED)


@dataclass(slots=True, eq=False)
class Recording:
    """Its conditions are those that arose within it. Without a `result`, it always throws."""

    result: Value | None = None
    writes: list[tuple[Slot, Value, Likeness]] = field(default_factory=list)
    thrown: list[Thrown] = field(default_factory=list)
    halts: list[Conditions] = field(default_factory=list)
    changeable: frozenset[Value] = frozenset()
    # The tokens of the conditions that it was given, and the serials that it drew itself.
    given: list[int] = field(default_factory=list)
    drawn: list[int] = field(default_factory=list)
    # With each claim, whether it is among the step's reads.
    claims: list[tuple[Claim, bool]] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    partial: set[Location] = field(default_factory=set)
    touched: set[ir.Site] = field(default_factory=set)
    noted: list[tuple[str, list[Any]]] = field(default_factory=list)
    listed: list[tuple[str, list[Any]]] = field(default_factory=list)
    flags: list[tuple[str, object]] = field(default_factory=list)
    compared: dict[str, int] = field(default_factory=dict)
    refusal: int = 0
    asked: set[tuple[str, Hashable]] = field(default_factory=set)
    sought: set[InputKey] = field(default_factory=set)
    entered: set[Value] = field(default_factory=set)
    is_open: bool = False
    mask: int = 0
    started: int = 0
    cost: int = 0
    cost_aside: int = 0
    # The steps that it was allowed, in all and for calls that are not given the request.
    room: tuple[int, int] = (0, 0)
    is_cut_short: bool = False


def record(controller: Controller, action: Callable[[], Value]) -> Recording:
    """Run the action. What it gives still holds this request's values, and lacks the writes."""
    exchange, vm = controller.exchange, controller.exchange.vm
    notes, step, budget, memory = exchange.notes, exchange.current, vm.budget, vm.memory
    own = Recording(started=next_serial())
    claims, outcomes, reads = len(notes.claims), len(notes.outcomes), len(step.reads)
    thrown, halts, base, flags = len(vm.thrown), len(controller.halts), len(vm.conditions), flags_of(step)
    listed, noted = list(map(len, _lists_of(step))), list(map(len, _noted_of(notes)))
    left, aside, overruns = budget.deadline - budget.steps, step.spent_aside, vm.overruns
    sets: list[set[Any]] = [
        notes.partial,
        notes.touched,
        controller.asked,
        exchange.sought,
        controller.entered,
    ]
    notes.partial, notes.touched, controller.asked = own.partial, own.touched, own.asked
    exchange.sought, controller.entered = own.sought, own.entered
    compared, refusal, mask = step.compared, step.last_refusal, memory.touched
    step.compared, step.last_refusal, memory.touched = {}, 0, 0
    try:
        own.result = action()
    except ThrownError:
        own.result = None
    finally:
        own.compared, own.refusal, own.mask = step.compared, step.last_refusal, memory.touched
        step.compared, step.last_refusal = own.compared | compared, max(refusal, own.refusal)
        memory.touched |= mask
        notes.partial, notes.touched, controller.asked, exchange.sought, controller.entered = sets
        _add_sets(controller, own)
    own.cost, own.cost_aside = left - (budget.deadline - budget.steps), step.spent_aside - aside
    own.is_cut_short, own.is_open = vm.overruns > overruns, controller.is_open
    read = step.reads[reads:]
    own.claims = [(_copy(one), one in read) for one in notes.claims[claims:]]
    own.outcomes = notes.outcomes[outcomes:]
    own.thrown = [Thrown(value, at, when[base:]) for value, at, when in vm.thrown[thrown:]]
    own.halts = [when[base:] for when in controller.halts[halts:]]
    own.flags = [
        (name, now) for name, old, now in zip(_FLAGS, flags, flags_of(step), strict=True) if now != old
    ]
    own.listed = [(n, one[k:]) for n, k, one in zip(_LISTS, listed, _lists_of(step), strict=True) if one[k:]]
    own.noted = [(n, one[k:]) for n, k, one in zip(_NOTED, noted, _noted_of(notes), strict=True) if one[k:]]
    return own


def keep_values(own: Recording, writes: dict[Slot, Value], held: set[Value], likenesses: Likenesses) -> bool:
    """Make a recording's values its own. Say whether they can serve another request.

    `held` are the lists and objects that it was given, for which no copy could stand.
    """
    results = [*filter(None, [own.result]), *(one.value for one in own.thrown)]
    alike = [likenesses.of(one) for one in (*writes.values(), *results)]
    changeable = frozenset(part for one in alike for part in one.changeable)
    if any(one.number is None for one in alike) or not changeable.isdisjoint(held):
        return False
    own.asked.update((one.fact, None) for one in changeable if isinstance(one, RouteText))
    ways = [*own.halts, *(one.conditions for one in own.thrown), *(one.conditions for one in alike)]
    serials = {one.token for way in ways for one in way} | {own.refusal, *own.compared.values()}
    own.drawn = sorted(one for one in serials if one > own.started)
    if changeable:
        copier = Copier({}, (), changeable)
        own.result = own.result and copier.value(own.result)
        own.thrown = [one._replace(value=copier.value(one.value)) for one in own.thrown]
        writes = {slot: copier.value(one) for slot, one in writes.items()}
        own.changeable = frozenset(copier.copies.values())
    own.writes = [(slot, one, like) for (slot, one), like in zip(writes.items(), alike, strict=False)]
    return True


def replay(controller: Controller, own: Recording, tokens: dict[int, int], likenesses: Likenesses) -> Value:
    """`tokens` replace those that the recording has."""
    exchange, vm = controller.exchange, controller.exchange.vm
    notes, step, conditions = exchange.notes, exchange.current, vm.conditions
    copier = Copier(tokens, conditions, own.changeable)
    for (store, key), value, likeness in own.writes:
        if likeness.changeable or (tokens and likeness.conditions):
            vm.write(store or controller, key, copier.value(value))
        else:
            likenesses.learn(value, likeness)
            vm.write(store or controller, key, value)
    for claim, is_read in own.claims:
        notes.claims.append(_copy(claim))
        if is_read:
            step.reads.append(notes.claims[-1])
    for one in own.outcomes:
        notes.outcomes.append(Outcome(*one[:-1], one.step and step))
    for value, at, when in own.thrown:
        vm.thrown.append(Thrown(copier.value(value), at, conditions + copier.conditions(when)))
    for when in own.halts:
        controller.halts.append(conditions + copier.conditions(when))
    for name, flag in own.flags:
        setattr(step, name, flag)
    for owner, lists in ((step, own.listed), (notes, own.noted)):
        for name, more in lists:
            getattr(owner, name).extend(more)
    if own.compared:
        step.compared = {word: tokens.get(one, one) for word, one in own.compared.items()} | step.compared
    if own.refusal > own.started:
        step.last_refusal = max(step.last_refusal, tokens.get(own.refusal, own.refusal))
    elif own.refusal:
        exchange.note_refusal()
    _add_sets(controller, own)
    controller.is_open |= own.is_open
    vm.memory.touched |= own.mask
    vm.budget.deadline -= own.cost
    vm.overruns += own.is_cut_short
    step.spent_aside += own.cost_aside
    if own.result is None:
        raise ThrownError(len(conditions))
    return copier.value(own.result)


def _add_sets(controller: Controller, own: Recording) -> None:
    exchange = controller.exchange
    exchange.notes.partial |= own.partial
    exchange.notes.touched |= own.touched
    exchange.sought |= own.sought
    controller.asked |= own.asked
    controller.entered |= own.entered


def _copy(claim: Claim) -> Claim:
    """Later code can change a claim."""
    return Claim(
        claim.location, claim.path, claim.schema, claim.evidence, claim.is_required, claim.media_type
    )
