"""Building blocks for the languages' tables of built-ins."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from unwind_analysis.evaluate.branches import circumstance, conditions_of, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import column, entries, key_of, remove_entry, remove_items
from unwind_analysis.evaluate.operators import concatenate, contains, distribute
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Choice,
    Conditions,
    Const,
    Handler,
    Many,
    Maybe,
    Obj,
    Pattern,
    Seq,
    Unknown,
    Value,
    assume,
    derive,
    unknown_from,
)
from unwind_analysis.limits import MAX_TEXT_LENGTH

Owner = TypeVar("Owner", bound=Value)

# A repeated group can make matching take exponential time, which no step counter would see.
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_LONGEST_SUBJECT = 200


def method(implementation: Callable[[Machine, Owner, Arguments], Value] | None, owner: Owner) -> Value | None:
    return implementation and Builtin(lambda vm, arguments: implementation(vm, owner, arguments))


def first_argument(vm: Machine, arguments: Arguments) -> Value:
    return arguments.at(0)


def pure(function: Callable[..., Any]) -> Handler:
    """Make a built-in from a Python function on scalars, patterns and lists of scalars."""

    def apply(vm: Machine, values: list[Value], names: list[str]) -> Value:
        inputs = [one for value in values for one in (value.items if isinstance(value, Seq) else [value])]
        for value in inputs:
            if not isinstance(value, Const | Pattern) or (isinstance(value, Const) and _is_unset(value)):
                return unknown_from(value)
        plain = [_to_python(value) for value in values]
        split = len(plain) - len(names)
        try:
            result = function(*plain[:split], **dict(zip(names, plain[split:], strict=True)))
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, re.error):
            return Unknown("it is computed at run time")
        return _from_python(vm, result, inputs)

    def handle(vm: Machine, arguments: Arguments) -> Value:
        values = [*arguments.positional, *arguments.named.values()]
        return distribute(vm, values, lambda plain: apply(vm, plain, list(arguments.named)))

    return handle


def pure_method(function: Callable[..., Any] | None, owner: Value) -> Value | None:
    if function is None:
        return None
    handle = pure(function)
    return Builtin(lambda vm, given: handle(vm, Arguments([owner, *given.positional], given.named)))


def compile_safely(source: str, flags: int, subject: str) -> re.Pattern[str]:
    if _REPEATED_GROUP.search(source) or len(subject) > _LONGEST_SUBJECT or source.count("*") > 3:
        raise ValueError("the pattern could take too long")
    return re.compile(source, flags)


def transform(vm: Machine, items: list[Value], action: Callable[[Value, int], Value]) -> list[Value]:
    """Apply the action to each item of a list, keeping track of the items that may not be there."""
    results: list[Value] = []
    for position, item in enumerate(items):
        if isinstance(item, Many):
            at = vm.call_stack[-1].at if vm.call_stack else None
            conditions = (circumstance("for each item in `{}`", at),)
            with vm.under(conditions):
                result = action(item.sample or unknown_from(item), position)
            if vm.reads_details:
                results.append(Many(item.reason, sample=result))
            else:
                results += [item] if isinstance(result, Unknown) else [Maybe(((conditions, result),)), item]
        elif isinstance(item, Maybe):
            results.append(vm.each(item, lambda one: action(one, position)))  # noqa: B023
        else:
            results.append(action(item, position))
    return results


def select(vm: Machine, items: list[Value], test: Callable[[Value], Value]) -> list[Value]:
    """Keep the items that pass the test. One that may pass becomes a `Maybe`."""
    kept: list[Value] = []
    for item in items:
        for conditions, option in item.options if isinstance(item, Maybe) else (((), item),):
            kept += [item] if isinstance(item, Many) else _passing(vm, conditions, option, test)
    return kept


def flatten(vm: Machine, items: list[Value], depth: int) -> list[Value]:
    flat: list[Value] = []
    for item in items:
        vm.budget.step()
        is_list = isinstance(item, Seq) or (
            isinstance(item, Choice) and all(isinstance(one, Seq) for _, one in item.options)
        )
        flat += flatten(vm, vm.items(item), depth - 1) if is_list and depth > 0 else [item]
    return flat


def join(vm: Machine, separator: Value, items: list[Value]) -> Value:
    if any(isinstance(item, Maybe) for item in items):
        # As for any text, the arm that is taken by default wins.
        options = [item.options[0] if isinstance(item, Maybe) else ((), item) for item in items]
        conditions = [condition for when, _ in options for condition in when]
        if any(condition.is_default is None for condition in conditions):
            return Unknown("a list's items depend on run time")
        kept = [one for when, one in options if all(condition.is_default for condition in when)]
        return assume(join(vm, separator, kept), next((c.setting for c in conditions), None))
    return concatenate(vm, [part for item in items for part in (separator, item)][1:])


def length(owner: Seq) -> Value:
    return Const(len(owner.items)) if owner.is_exact else Unknown("a list's length depends on run time")


def in_order(items: list[Value], key: Callable[[Value], Value] | None = None) -> list[Value]:
    """Sort by keys that are known. Other items keep their order, which matters mostly among middleware."""
    keys = [_to_python(key(item) if key else item) for item in items] if Seq(items).is_exact else []
    try:
        return [items[n] for n in sorted(range(len(keys)), key=keys.__getitem__)] or items
    except TypeError:
        return items


def distinct(vm: Machine, items: list[Value]) -> list[Value]:
    return list({key_of(vm, item): item for item in items}.values())


def remove(vm: Machine, owner: Seq, given: Arguments, limit: int = -1) -> Value:
    unwanted, was_there = key_of(vm, given.at(0)), contains(vm, owner, given.at(0))
    remove_items(vm, owner, lambda one: key_of(vm, one) == unwanted, limit)
    return was_there


def clear(vm: Machine, owner: Seq | Obj, given: Arguments) -> Value:
    if isinstance(owner, Seq):
        remove_items(vm, owner, lambda _: True)
    else:
        for key in column(vm, entries(vm, owner), 0):
            remove_entry(vm, owner, key.options[0][1] if isinstance(key, Maybe) else key)
    return NONE


def take(owner: Seq, position: int) -> Value:
    if not owner.is_exact:
        return Unknown("a list's items depend on run time")
    return owner.items.pop(position) if -len(owner.items) <= position < len(owner.items) else NONE


def sliced(vm: Machine, owner: Value, bounds: list[Value]) -> Value:
    if isinstance(owner, Seq) and all(isinstance(bound, Const) for bound in bounds):
        limits = [None, None, None]
        limits[: len(bounds)] = map(_to_python, bounds[:3])
        is_whole = not any(limits[:2])
        if (owner.is_exact or is_whole) and all(isinstance(n, int | None) for n in limits) and limits[2] != 0:
            return vm.new_list(owner.items[slice(*limits)])
    return pure(lambda text, *limits: text[slice(*(*limits, None, None)[:3])])(
        vm, Arguments([owner, *bounds])
    )


def setting(name: Value, default: Value) -> Value:
    """Return what reading an environment variable gives: its default, marked as assumed."""
    label = name.value if isinstance(name, Const) and isinstance(name.value, str) else None
    return assume(default, label or "an environment variable")


def _passing(vm: Machine, conditions: Conditions, item: Value, test: Callable[[Value], Value]) -> list[Value]:
    outcome = truth(vm, test(item))
    if outcome.is_sure and not outcome.guess:
        return []
    if not outcome.is_sure and vm.call_stack:
        passes = conditions_of(outcome, vm.call_stack[-1].at)[0]
        conditions = (*conditions, passes._replace(wording="if it passes `{}`"))
    return [Maybe(((conditions, item),)) if conditions else item]


def _is_unset(value: Const) -> bool:
    return value.value is None and value.assumed is not None


def _to_python(value: Value) -> Any:
    if isinstance(value, Seq):
        return tuple(map(_to_python, value.items))
    return value.value if isinstance(value, Const) else value


def _from_python(vm: Machine, result: Any, inputs: list[Value]) -> Value:
    if isinstance(result, list | tuple):
        return vm.new_list([_from_python(vm, one, inputs) for one in result])
    if isinstance(result, str) and len(result) > MAX_TEXT_LENGTH:
        return Unknown(f"a string is longer than {MAX_TEXT_LENGTH} characters")
    return result if isinstance(result, Value) else derive(result, inputs)
