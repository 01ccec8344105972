"""Tests whose outcome is not known: run each arm, then merge what the arms wrote."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from unwind_analysis import ir
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import (
    DEFERRED,
    GAP,
    Choice,
    Condition,
    Conditions,
    Const,
    Frame,
    Lazy,
    Library,
    Many,
    Maybe,
    Obj,
    Scope,
    Seq,
    Store,
    Symbol,
    Unknown,
    Value,
    assume,
    is_none,
    next_serial,
    unknown_from,
)
from unwind_analysis.limits import MAX_ALTERNATIVES

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

Result = TypeVar("Result")
Slot = tuple[Store, Hashable]
Option = tuple[Conditions, Value]


class Truth(NamedTuple):
    """`guess` is the outcome if it `is_sure`, else the outcome with `setting` at its default, else None."""

    guess: bool | None
    is_sure: bool = False
    setting: str | None = None


@dataclass(slots=True)
class Journal:
    """The earlier contents of the slots that an arm wrote, in stores that are older than the arm."""

    serial: int = field(default_factory=next_serial)
    before: dict[Slot, Value | None] = field(default_factory=dict)


@dataclass(slots=True)
class Arm(Generic[Result]):
    """`lingering` are conditions that arose within the arm, after an early exit, and still hold."""

    condition: Condition
    result: Result
    writes: dict[Slot, Value]
    lingering: Conditions


_UNSURE = Truth(None)
_SURE = {True: Truth(True, True), False: Truth(False, True)}


def truth(vm: Machine, value: Value) -> Truth:
    match value:
        case Const(scalar, _, None):
            return _SURE[vm.language.is_true(scalar)]
        case Const(scalar, _, setting):
            return Truth(vm.language.is_true(scalar), setting=setting)
        case Unknown(_, text):
            is_filled = text.strip(GAP) if text else isinstance(value, Symbol) and value.is_filled
            return _SURE[True] if is_filled else _UNSURE
        case Library(path):
            return _SURE[True] if path == DEFERRED else _UNSURE
        case Maybe():
            return _UNSURE
        case Choice(options):
            outcomes = {truth(vm, option) for _, option in options}
            return outcomes.pop() if len(outcomes) == 1 else _UNSURE
        case Seq(items) if vm.language.empty_is_false:
            return _SURE[bool(items)] if value.is_exact else _UNSURE
        case Obj(is_map=True) if vm.language.empty_is_false:
            return _UNSURE if value.is_open and not value.slots else _SURE[bool(value.slots)]
    return _SURE[True]


def conditions_of(test: Truth, at: ir.Site) -> tuple[Condition, Condition]:
    """Return the conditions of the arm that is taken when the test holds, and of the other."""
    holds = Condition(next_serial(), True, at, "if `{}`", test.guess, test.setting)
    return holds, holds.opposite


def circumstance(wording: str, at: ir.Site | None = None, *, is_dead: bool = False) -> Condition:
    """Return a condition that has no other arm."""
    return Condition(next_serial(), True, at, wording, is_dead=is_dead)


def run_arm(vm: Machine, condition: Condition, action: Callable[[], Result]) -> Arm[Result]:
    """Run the action under the condition, and take back its writes."""
    outer_journal, outer_conditions = vm.journal, vm.conditions
    journal = vm.journal = Journal()
    vm.conditions = (*outer_conditions, condition)
    try:
        result = vm.watcher.watch_arm(condition, action) if vm.watcher else action()
        writes = {(store, key): store.slots[key] for store, key in journal.before}
        return Arm(condition, result, writes, vm.conditions[len(outer_conditions) + 1 :])
    finally:
        vm.journal, vm.conditions = outer_journal, outer_conditions
        for (store, key), before in journal.before.items():
            if before is None:
                del store.slots[key]
            else:
                store.slots[key] = before


def merge_writes(vm: Machine, first: Arm[Result], second: Arm[Result], frame: Frame) -> None:
    """Write what either arm wrote. An arm that threw counts for nothing, one that returned not for locals."""
    for slot in {**first.writes, **second.writes}:
        store, key = slot
        is_local = isinstance(store, Scope) and store.frame is frame
        arms = [
            arm
            for arm in (first, second)
            if arm.result is not ir.Exit.THROW and not (is_local and arm.result is ir.Exit.RETURN)
        ]
        options = [
            ((arm.condition,), value)
            for arm in arms
            if (value := arm.writes.get(slot) or store.slots.get(key)) is not None
        ]
        if len(options) == 2:
            vm.write(store, key, _choose_binding(vm, options))
        elif options and (len(arms) == 1 or isinstance(store, Scope)):
            vm.write(store, key, options[0][1])
        elif options:
            vm.write(store, key, Maybe(tuple(options)))


def choose(options: Iterable[Option]) -> Value:
    """Return the value that stands for all of the options. Among scalars, the default's option wins."""
    flat: list[Option] = []
    for conditions, value in options:
        inner = value.options if isinstance(value, Choice) else (((), value),)
        flat += [(conditions + more, option) for more, option in inner if not contradicts(conditions, more)]
    if not flat:
        return Unknown("no branch gives it a value")
    if all(isinstance(value, Const | Unknown | Library) for _, value in flat):
        for conditions, value in flat:
            if conditions and all(condition.is_default for condition in conditions):
                is_constant = all(_same(value, other) for _, other in flat)
                return value if is_constant else assume(value, conditions[0].setting or "a setting")
    distinct = _distinct(flat)
    if len(distinct) > MAX_ALTERNATIVES:
        return Unknown(f"it has more than {MAX_ALTERNATIVES} possible values")
    conditions, value = distinct[0]
    if len(distinct) == 1 and (len(flat) > 1 or not conditions or isinstance(value, Unknown)):
        return value
    return Choice(tuple(distinct))


def each_alternative(vm: Machine, value: Value, action: Callable[[Value], Value]) -> Value:
    if not isinstance(value, Choice):
        return action(value)
    results: list[Option] = []
    has_thrown = False
    for conditions, option in value.options:
        if not contradicts(vm.conditions, conditions):
            vm.budget.step()
            with vm.under(conditions):
                if result := unless_thrown(partial(each_alternative, vm, option, action)):
                    results.append((conditions, result))
                has_thrown = has_thrown or not result
    if has_thrown and not results:
        raise ThrownError(len(vm.conditions))
    if isinstance(value, Maybe) and results:
        return Maybe(tuple(results))
    return choose(results)


def unless_thrown(action: Callable[[], Value]) -> Value | None:
    try:
        return action()
    except ThrownError:
        return None


def without_none(value: Choice) -> Choice:
    """Leave out the options on which the program would fail to get a member or make a call."""
    options = tuple(option for option in value.options if not is_none(option[1]))
    return type(value)(options) if options else value


def contradicts(first: Conditions, second: Conditions) -> bool:
    return any(a.token == b.token and a.holds != b.holds for a in first for b in second)


def _choose_binding(vm: Machine, options: list[tuple[tuple[Condition], Value]]) -> Value:
    """Choose between two bindings, leaving imports that no one reads unloaded."""
    if not any(isinstance(value, Lazy) for _, value in options):
        return _lengthened(vm, options) or choose(options)

    def forced(value: Value) -> Value:
        return (vm.force(value) or Unknown("it is defined by itself")) if isinstance(value, Lazy) else value

    return Lazy(lambda: choose((conditions, forced(value)) for conditions, value in options))


def _lengthened(vm: Machine, options: list[tuple[tuple[Condition], Value]]) -> Seq | None:
    """Make one list of two, where an arm only added items. Alternatives would double with each such arm."""
    lists = [(conditions, value.items) for conditions, value in options if isinstance(value, Seq)]
    if len(lists) != 2:
        return None
    (_, shorter), (conditions, longer) = sorted(lists, key=lambda option: len(option[1]))
    shared = set(shorter)
    if not shorter or len(shorter) == len(longer) or [one for one in longer if one in shared] != shorter:
        return None
    return vm.new_list(
        [one if one in shared or isinstance(one, Many) else Maybe(((conditions, one),)) for one in longer]
    )


def _distinct(options: list[Option]) -> list[Option]:
    distinct: list[Option] = []
    for conditions, value in options:
        for position, (known_conditions, known) in enumerate(distinct):
            both_unknown = _is_blank(value) and _is_blank(known)
            if both_unknown or _same(value, known):
                if isinstance(known, Unknown) and isinstance(value, Unknown) and known.text != value.text:
                    known = unknown_from(known)
                distinct[position] = (tuple(c for c in known_conditions if c in conditions), known)
                break
        else:
            distinct.append((conditions, value))
    return distinct


def _is_blank(value: Value) -> bool:
    return isinstance(value, Unknown) and not isinstance(value, Symbol)


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, Const) and isinstance(second, Const):
        return first.value == second.value and type(first.value) is type(second.value)
    if isinstance(first, Library) and isinstance(second, Library):
        return first.path == second.path and first.wraps is second.wraps
    return first.is_like(second) if isinstance(first, Symbol) else first is second
