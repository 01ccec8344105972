"""Calls that turn out not to depend on the request, such as `getConfig()`, are evaluated once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.heap import Slot, is_made_since
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.values import (
    Arguments,
    Choice,
    Class,
    Closure,
    Const,
    Native,
    Seq,
    Unknown,
    Value,
    next_serial,
)

if TYPE_CHECKING:
    from unwind_analysis.detail.machine import DetailMachine


class Summary(NamedTuple):
    """All that a call did. Without a `result`, it always throws."""

    result: Value | None
    thrown: list[Thrown]
    writes: dict[Slot, Value]
    touched: set[ir.Site]
    annotated: dict[Value, Callable[[], Value]]
    mask: int


def key_of(function: Closure, this: Value | None, arguments: Arguments) -> Hashable | None:
    """Identify a call that is given nothing which a request could have made or changed."""
    parts: list[Hashable] = [function, arguments.is_open, *arguments.named]
    for value in (this, *arguments.positional, *arguments.named.values()):
        if value is None or isinstance(value, Class):
            parts.append(value)
        elif type(value) is Const:
            parts.append((repr(value.value), value.assumed, value.sources))
        elif type(value) is Unknown and value.declared is None:
            parts.append(("unknown", value.text))
        else:
            return None
    return tuple(parts)


def call_once(vm: DetailMachine, key: Hashable, follow: Callable[[], Value]) -> Value:
    assert vm.exchange
    summary = vm.summaries.get(key)
    if summary is None:
        uses = vm.exchange.uses
        summary = _record(vm, follow)
        if vm.exchange.uses == uses and _is_shareable(summary.result):
            vm.summaries[key] = summary
    else:
        vm.memory.touched |= summary.mask
        for (store, slot), value in summary.writes.items():
            vm.write(store, slot, value)
    vm.thrown += (one._replace(conditions=vm.conditions + one.conditions) for one in summary.thrown)
    vm.exchange.notes.touched |= summary.touched
    vm.annotated |= summary.annotated
    if summary.result is None:
        raise ThrownError(len(vm.conditions))
    if isinstance(summary.result, Seq) and summary.result not in summary.annotated:
        return vm.new_list(list(summary.result.items))
    return summary.result


def _record(vm: DetailMachine, follow: Callable[[], Value]) -> Summary:
    assert vm.exchange
    notes, started = vm.exchange.notes, next_serial()
    outer = vm.thrown, vm.undo, notes.touched, vm.annotated
    vm.thrown, vm.undo, notes.touched, vm.annotated = [], {}, set(), {}
    try:
        with vm.memory.apart():
            try:
                result: Value | None = follow()
            except ThrownError:
                result = None
            mask = vm.memory.touched
        own = [one._replace(conditions=one.conditions[len(vm.conditions) :]) for one in vm.thrown]
        older = [(store, slot) for store, slot in vm.undo if not is_made_since(store, started)]
        writes = {(store, slot): store.slots[slot] for store, slot in older if slot in store.slots}
        return Summary(result, own, writes, notes.touched, vm.annotated, mask)
    finally:
        # What the call made is kept as it made it, for the requests to come.
        for (store, slot), before in vm.undo.items():
            if not is_made_since(store, started):
                outer[1].setdefault((store, slot), before)
        vm.thrown, vm.undo, notes.touched, vm.annotated = outer


def _is_shareable(result: Value | None) -> bool:
    """A model's object may be changed in ways that are not taken back."""
    if isinstance(result, Choice):
        return all(_is_shareable(one) for _, one in result.options)
    return not isinstance(result, Native)
