"""Tests whose outcome is not known: run each arm, then merge what the arms wrote."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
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

    serial: int
    before: dict[Slot, Value | None]


@dataclass(slots=True)
class Arm(Generic[Result]):
    """`lingering` are conditions that arose within the arm, after an early exit, and still hold."""

    condition: Condition
    result: Result
    writes: dict[Slot, Value]
    lingering: Conditions


_SCALARS = (Const, Unknown, Library)
_UNSURE = Truth(None)
_SURE = {True: Truth(True, True), False: Truth(False, True)}


def truth(vm: Machine, value: Value) -> Truth:
    if isinstance(value, Const):
        outcome = vm.language.is_true(value.value)
        return _SURE[outcome] if value.assumed is None else Truth(outcome, False, value.assumed)
    if isinstance(value, Unknown):
        is_filled = value.text.strip(GAP) if value.text else isinstance(value, Symbol) and value.is_filled
        return _SURE[True] if is_filled else _UNSURE
    if isinstance(value, Library):
        return _SURE[True] if value.path == DEFERRED else _UNSURE
    if isinstance(value, Choice):
        outcomes = () if isinstance(value, Maybe) else {truth(vm, option) for _, option in value.options}
        return next(iter(outcomes)) if len(outcomes) == 1 else _UNSURE
    if vm.language.empty_is_false:
        if isinstance(value, Seq):
            return _SURE[bool(value.items)] if value.is_exact else _UNSURE
        if isinstance(value, Obj) and value.is_map:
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
    journal = vm.journal = Journal(next_serial(), {})
    vm.conditions = (*outer_conditions, condition)
    try:
        result = vm.watcher.watch_arm(condition, action) if vm.watcher else action()
        writes = {slot: slot[0].slots[slot[1]] for slot in journal.before} if journal.before else {}
        return Arm(condition, result, writes, vm.conditions[len(outer_conditions) + 1 :])
    finally:
        vm.journal, vm.conditions = outer_journal, outer_conditions
        for (store, key), before in journal.before.items():
            if before is None:
                del store.slots[key]
            else:
                store.slots[key] = before


def empty_arm(vm: Machine, condition: Condition, result: Result) -> Arm[Result]:
    """Return an arm in which nothing runs."""
    return run_arm(vm, condition, lambda: result) if vm.watcher else Arm(condition, result, {}, ())


def merge_writes(vm: Machine, first: Arm[Result], second: Arm[Result], frame: Frame) -> None:
    """Write what either arm wrote. An arm that threw counts for nothing, one that returned not for locals."""
    if not first.writes and not second.writes:
        return
    lasting = [arm for arm in (first, second) if arm.result is not ir.Exit.THROW]
    going_on = [arm for arm in lasting if arm.result is not ir.Exit.RETURN]
    for slot in {**first.writes, **second.writes}:
        store, key = slot
        arms = going_on if isinstance(store, Scope) and store.frame is frame else lasting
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
        if isinstance(value, Choice):
            flat += [
                (conditions + more, one) for more, one in value.options if not contradicts(conditions, more)
            ]
        else:
            flat.append((conditions, value))
    if not flat:
        return Unknown("no branch gives it a value")
    for conditions, value in flat:
        if conditions and conditions[0].is_default and all(one.is_default for one in conditions):
            if not all(isinstance(one, _SCALARS) for _, one in flat):
                break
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
    has_thrown, outer = False, vm.conditions
    for conditions, option in value.options:
        if not contradicts(outer, conditions):
            vm.budget.step()
            vm.conditions = joined(outer, conditions)
            try:
                results.append((conditions, each_alternative(vm, option, action)))
            except ThrownError:
                has_thrown = True
            finally:
                vm.conditions = outer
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
    options = [option for option in value.options if not is_none(option[1])]
    return type(value)(tuple(options)) if 0 < len(options) < len(value.options) else value


def contradicts(first: Conditions, second: Conditions) -> bool:
    for one in second:
        token = one.token
        for other in first:
            if other.token == token and other.holds != one.holds:
                return True
    return False


def joined(known: Conditions, more: Conditions) -> Conditions:
    return known + tuple([one for one in more if one not in known]) if more else known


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
        is_blank = _is_blank(value)
        for position, (known_conditions, known) in enumerate(distinct):
            if _is_blank(known) if is_blank else _same(value, known):
                if isinstance(known, Unknown) and isinstance(value, Unknown) and known.text != value.text:
                    known = unknown_from(known)
                distinct[position] = (tuple([one for one in known_conditions if one in conditions]), known)
                break
        else:
            distinct.append((conditions, value))
    return distinct


def _is_blank(value: Value) -> bool:
    return isinstance(value, Unknown) and not isinstance(value, Symbol)


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, Const):
        return (
            isinstance(second, Const)
            and first.value == second.value
            and type(first.value) is type(second.value)
        )
    if isinstance(first, Library):
        return isinstance(second, Library) and first.path == second.path and first.wraps is second.wraps
    return first.is_like(second) if isinstance(first, Symbol) else first is second
