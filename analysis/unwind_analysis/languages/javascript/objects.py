"""Copy, merge and look into nested objects, as start-up code does with its configuration."""

from collections.abc import Callable

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Const,
    Handler,
    Obj,
    Seq,
    Value,
    assume,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.limits import MAX_COPY_DEPTH

# Gives what a copy holds in place of a value, from that value and its dotted name.
Rewrite = Callable[[Value, str], Value | None]


def is_plain(value: Value | None) -> bool:
    return isinstance(value, Obj) and not (value.cls or value.native or value.is_map)


def copy(vm: Machine, value: Value, rewrite: Rewrite | None = None, name: str = "", depth: int = 0) -> Value:
    if rewrite and (other := rewrite(value, name)):
        return other
    if isinstance(value, Seq):
        return Seq(list(value.items), value.born)
    if not isinstance(value, Obj) or not is_plain(value) or depth > MAX_COPY_DEPTH:
        return value
    made = Obj(prototype=value.prototype, is_open=value.is_open)
    for key in list(value.slots):
        vm.budget.step()
        below = f"{name}.{key}" if name else str(key)
        made.slots[key] = copy(vm, vm.read(value, key) or NONE, rewrite, below, depth + 1)
    return made


def as_setting(value: Value, name: str) -> Value | None:
    return assume(value, name) if isinstance(value, Const) else None


def merge(vm: Machine, target: Value, sources: list[Value], depth: int = 0) -> Value:
    """Merge each source into the target, at every level. What is undefined replaces nothing."""
    if not isinstance(target, Obj):
        return unknown_from(target)
    for source in sources:
        incoming = Obj()
        members.copy_entries(vm, incoming, source)
        if incoming.is_open:
            # What is not known may replace any value, so those that are there become mere defaults.
            target.is_open = True
            for key in list(target.slots):
                vm.write(target, key, copy(vm, vm.read(target, key) or NONE, as_setting, str(key)))
        for key, value in incoming.slots.items():
            vm.budget.step()
            held = vm.read(target, key)
            if held and is_plain(held) and not isinstance(value, Const | Seq) and depth < MAX_COPY_DEPTH:
                merge(vm, held, [value], depth + 1)
            elif held and isinstance(value, Const) and value.value is None and not value.sources:
                vm.write(target, key, assume(held, value.assumed))
            elif isinstance(held, Seq) and isinstance(value, Seq):
                vm.write(target, key, vm.new_list(value.items + held.items[len(value.items) :]))
            else:
                vm.write(target, key, copy(vm, value))
    return target


def assign(vm: Machine, given: Arguments) -> Value:
    target = given.at(0)
    for source in given.positional[1:]:
        merged = target if isinstance(target, Obj) else Obj()
        members.copy_entries(vm, merged, source)
        if merged is not target:
            for name, value in merged.slots.items():
                members.set_member(vm, target, str(name), value)
    return target


def look_up(vm: Machine, owner: Value, path: Value) -> Value:
    """Follow a path such as `api.prefix`."""
    if (text := text_of(path)) is None or "[" in text:
        return unknown_from(path)
    for name in text.split("."):
        owner = owner if is_none(owner) else vm.member(owner, name)
    return owner


def clone(vm: Machine, given: Arguments) -> Value:
    return copy(vm, given.at(0))


def _extend(vm: Machine, given: Arguments) -> Value:
    """A leading `true` asks for a deep merge."""
    if isinstance(given.at(0), Const):
        return merge(vm, given.at(1), given.positional[2:])
    return assign(vm, given)


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys(("Object.assign", "object-assign", "util._extend"), assign),
    "structuredClone": clone,
    "extend": _extend,
    "deepmerge": lambda vm, given: merge(vm, Obj(), given.positional[:2]),
    "deepmerge-ts.deepmerge": lambda vm, given: merge(vm, Obj(), given.positional),
    "deepmerge.all": lambda vm, given: merge(vm, Obj(), vm.items(given.at(0))),
}
