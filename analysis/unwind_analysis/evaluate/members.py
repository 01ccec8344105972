"""Read and write members and items, and iterate."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import choose, without_none
from unwind_analysis.evaluate.values import (
    NONE,
    Above,
    Applied,
    Bound,
    Choice,
    Class,
    Closure,
    Const,
    Library,
    Many,
    Maybe,
    Module,
    Native,
    Obj,
    Origin,
    Seq,
    Store,
    Symbol,
    Unknown,
    Value,
    assume,
    is_none,
    text_of,
    unknown_from,
)

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

_LONGEST_LIBRARY_PATH = 120
_UNBOUND = (ir.Flavor.STATIC, ir.Flavor.LEXICAL)


def member(vm: Machine, owner: Value, name: str) -> Value:
    if isinstance(owner, Choice):
        return vm.each(without_none(owner), lambda one: member(vm, one, name))
    return find_member(vm, owner, name) or vm.absent_member(owner, name)


def find_member(vm: Machine, owner: Value, name: str) -> Value | None:
    """Return the member, or None if the owner is not seen to have it."""
    found: Value | None = None
    if isinstance(owner, Obj):
        found = _object_member(vm, owner, name, owner)
    elif isinstance(owner, Unknown):
        if isinstance(owner, Symbol) and (own := owner.member(vm, name)):
            return own
        found = vm.member_by_type(owner, name) if owner.declared else None
    elif isinstance(owner, Library):
        if name in vm.routing_members and isinstance(router := owner.wraps, Native) and router.is_wiring:
            # A library that is handed a router and gives back something to add routes to has kept it.
            found = router.member(vm, name, router)
        elif owner.declared:
            found = vm.member_by_type(owner, name)
    elif isinstance(owner, Native):
        found = vm.read(owner, name) or owner.member(vm, name, owner)
    elif isinstance(owner, Class):
        line = classes.ancestry(vm, owner)
        found = classes.find(vm, line, name, owner) or classes.library_method(vm, line, name, owner)
    elif type(owner) is Module:
        return vm.language.module_member(vm, owner, name)
    elif type(owner) is Above:
        return classes.find_above(vm, owner, name)
    elif type(owner) is Applied:
        return member(vm, owner.base, name)
    elif type(owner) is Closure:
        found = vm.read(owner, name)
    elif isinstance(owner, Bound):
        found = vm.read(owner.function, name)
    return found or vm.language.builtin_member(vm, owner, name)


def item(vm: Machine, owner: Value, key: Value) -> Value:
    if isinstance(key, Choice):
        return vm.each(key, lambda one: item(vm, owner, one))
    if isinstance(owner, Choice):
        return vm.each(without_none(owner), lambda one: item(vm, one, key))
    if isinstance(owner, Native | Symbol) and (found := owner.item(vm, key)):
        return found
    if isinstance(key, Unknown) or (isinstance(key, Library) and isinstance(owner, Native | Seq)):
        return owner if isinstance(owner, Library) else unknown_from(key)
    setting = key.assumed if isinstance(key, Const) else None
    if isinstance(key, Const) and type(key.value) is int and (found := _at_position(owner, key.value)):
        return assume(found, setting)
    if vm.language.literals_are_maps:
        if isinstance(owner, Obj) and (found := vm.language.operate(vm, "item", [owner, key])):
            return found
        if isinstance(owner, Obj) and owner.is_map:
            return assume(vm.read(owner, key_of(vm, key)) or unknown_from(owner), setting)
        if isinstance(owner, Applied):
            # A generic alias is given its own arguments.
            return Applied(owner, tuple(key.items) if isinstance(key, Seq) else (key,))
        return vm.subscript(owner, key) if isinstance(owner, Class | Library) else unknown_from(owner)
    if isinstance(key, Const) and not (setting and key.value is None):
        return assume(member(vm, owner, str(key_of(vm, key))), setting)
    return (isinstance(owner, Store) and vm.read(owner, key_of(vm, key))) or unknown_from(key)


def set_member(vm: Machine, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Choice):
        for _, option in owner.options:
            set_member(vm, option, name, value)
    elif isinstance(owner, Bound):
        vm.write(owner.function, name, value)
    elif isinstance(owner, Seq) and name == "length" and isinstance(value, Const) and value.value == 0:
        remove_items(vm, owner, lambda _: True)
    elif isinstance(owner, Module) and vm.language.literals_are_maps:
        vm.write(vm.load(owner), name, value)
    elif isinstance(owner, Native):
        owner.assign(vm, name, value)
    elif isinstance(owner, Store):
        if isinstance(owner, Class):
            classes.prepare(vm, owner)
        vm.write(owner, name, value)
    elif isinstance(owner, Symbol):
        owner.put(Const(name))


def set_item(vm: Machine, owner: Value, key: Value, value: Value) -> None:
    if isinstance(key, Choice):
        for conditions, option in key.options:
            set_item(vm, owner, option, Maybe(((conditions, value),)))
    elif isinstance(owner, Seq):
        position = key.value if isinstance(key, Const) and type(key.value) is int else None
        if position is not None and 0 <= position <= len(owner.items):
            owner.items[position : position + 1] = [value]
        else:
            owner.items.append(vm.many(key))
    elif isinstance(owner, Obj):
        if owner.cls and vm.language.operate(vm, "set item", [owner, key, value]):
            return
        if isinstance(key, Unknown | Seq):
            owner.is_open = True
            owner.strays += ((key, value),)
        else:
            owner.keys[key_of(vm, key)] = key
            vm.write(owner, key_of(vm, key), value)
    elif isinstance(owner, Symbol):
        owner.put(key)
    elif (name := text_of(key)) is not None:
        set_member(vm, owner, name, value)


def remove_entry(vm: Machine, owner: Value, key: Value) -> None:
    """An entry that is removed in one arm of a branch stays in the other."""
    if isinstance(owner, Seq) and isinstance(key, Const) and type(key.value) is int:
        unwanted = _at_position(owner, key.value)
        remove_items(vm, owner, lambda one: one is unwanted, limit=1)
    elif isinstance(owner, Native):
        owner.delete(vm, key)
    elif isinstance(owner, Obj) and (slot := key_of(vm, key)) in owner.slots:
        if vm.journal is None or owner.serial > vm.journal.serial:
            del owner.slots[slot]
        elif not isinstance(held := vm.read(owner, slot) or NONE, Maybe):
            owner.slots[slot] = Maybe((((vm.conditions[-1].opposite,), held),))


def remove_items(vm: Machine, owner: Seq, is_unwanted: Callable[[Value], bool], limit: int = -1) -> None:
    stays = tuple(condition.opposite for condition in vm.conditions_since(owner.born)[:1])
    kept: list[Value] = []
    for one in owner.items:
        if limit and is_unwanted(one):
            limit -= 1
            kept += [one if isinstance(one, Many | Maybe) else Maybe(((stays, one),))] if stays else []
        else:
            kept.append(one)
    owner.items = kept


def key_of(vm: Machine, key: Value) -> Hashable:
    if isinstance(key, Const):
        return vm.language.key(key)
    return ("library", key.path) if isinstance(key, Library) else key


def entries(vm: Machine, value: Value) -> list[Value]:
    """Return an object's or a module's entries as two-item lists, in the form that `items` has."""
    if isinstance(value, Choice):
        return _flatten(vm, value, entries)
    if isinstance(value, Module):
        names = module_names(vm, value)
        return [Seq([Const(name), member(vm, value, name)]) for name in names]
    if isinstance(value, Symbol) and (own := value.entries(vm)) is not None:
        return own
    if isinstance(value, Seq) and value.is_exact:
        return [Seq([Const(str(n)), one]) for n, one in enumerate(value.items)]
    if not isinstance(value, Obj):
        return [] if is_none(value) or isinstance(value, Closure) else [vm.many(value)]
    pairs: list[Value] = []
    vm.budget.go_through(len(value.slots))
    for key in list(value.slots):
        name = value.keys.get(key) or Const(key if isinstance(key, str) else None)
        found = vm.read(value, key) or NONE
        if isinstance(found, Closure) and found.flavor is ir.Flavor.GETTER:
            found = vm.call(Bound(found, value))
        if isinstance(found, Maybe):
            pairs.append(Maybe(tuple((when, Seq([name, one])) for when, one in found.options)))
        else:
            pairs.append(Seq([name, found]))
    return [*pairs, vm.many(value)] if value.is_open else pairs


def column(vm: Machine, pairs: list[Value], position: int) -> list[Value]:
    """Return the keys or the values of what `entries` gave."""
    return [pair if isinstance(pair, Many) else item(vm, pair, Const(position)) for pair in pairs]


def copy_entries(vm: Machine, target: Obj, source: Value) -> None:
    if not (isinstance(source, Const) and not source.assumed):
        was_open, pairs = target.is_open, entries(vm, source)
        add_pairs(vm, target, pairs)
        if vm.reads_details and pairs and isinstance(pairs[-1], Many):
            target.spreads += source.spreads if isinstance(source, Obj) else (source,)
            # What the copy is not seen to have is the source's, unless something else may have given it.
            behind = source.prototype if isinstance(source, Obj) else source
            if not isinstance(target.prototype, Obj):
                target.prototype = behind if isinstance(behind, Symbol) and not was_open else None


def add_pairs(vm: Machine, target: Obj, pairs: list[Value]) -> None:
    for pair in pairs:
        if isinstance(pair, Seq) and len(pair.items) == 2:
            set_item(vm, target, *pair.items)
        elif isinstance(pair, Maybe):
            for conditions, option in pair.options:
                key, value = item(vm, option, Const(0)), item(vm, option, Const(1))
                earlier = vm.read(target, key_of(vm, key))
                if earlier is None or isinstance(earlier, Maybe) or not conditions:
                    set_item(vm, target, key, Maybe(((conditions, value),)))
                else:
                    # The entry that it may replace stays otherwise.
                    unmet = next((one for one in conditions if not one.is_default), conditions[-1])
                    set_item(vm, target, key, choose([(conditions, value), ((unmet.opposite,), earlier)]))
        else:
            # What is merged in may replace any entry, so those that are there become mere defaults.
            target.is_open = True
            for name, held in list(target.slots.items()):
                vm.write(target, name, assume(held, str(name)))


def items(vm: Machine, value: Value) -> list[Value]:
    match value:
        case Seq():
            return list(value.items)
        case Choice():
            return _flatten(vm, without_none(value), items)
        case Obj(is_map=True):
            pairs = entries(vm, value)
            return column(vm, pairs, 0) if vm.language.literals_are_maps else pairs
        case Native() if (own := value.items()) is not None:
            return own
        case Symbol():
            return [Many(value.reason, sample=value.element(vm))]
        case Class() | Obj(Class()) | Const(str()) if (
            listed := vm.language.operate(vm, "iterate", [value])
        ) is not None:
            return items(vm, listed)
    return [vm.many(value)]


def module_names(vm: Machine, module: Module, seen: frozenset[Module] = frozenset()) -> list[str]:
    vm.load(module)
    names = [name for name in module.slots if isinstance(name, str)]
    for star in star_modules(vm, module):
        if isinstance(star, Module) and star not in seen:
            names += [name for name in module_names(vm, star, seen | {module}) if name != "default"]
    return list(dict.fromkeys(names))


def star_modules(vm: Machine, module: Module) -> list[Value]:
    """Return the modules that this one offers or imports everything of."""
    holder = Store(slots=dict(enumerate(module.stars)))
    return [found for position in holder.slots if (found := vm.read(holder, position))]


def bind(vm: Machine, found: Value, this: Value) -> Value:
    """Tie a function that was found as a member to the object that it was reached through."""
    if isinstance(found, Bound) and not found.is_fixed and not vm.language.passes_self:
        found = found.function
    if type(found) is not Closure or found.flavor in _UNBOUND:
        return found
    if found.flavor is ir.Flavor.CLASS:
        return Bound(found, this.cls if isinstance(this, Obj) and this.cls else this)
    if isinstance(this, Class) and vm.language.passes_self:
        return found
    if found.flavor is ir.Flavor.PLAIN:
        return Bound(found, this)
    value = vm.call(Bound(found, this))
    if found.flavor is ir.Flavor.CACHED:
        set_member(vm, this, found.node.name or "", value)
    return value


def _object_member(vm: Machine, owner: Obj, name: str, this: Obj) -> Value | None:
    if not owner.is_map and (found := vm.read(owner, name)):
        return found if vm.language.passes_self else bind(vm, found, this)
    if owner.cls and (found := classes.find(vm, classes.ancestry(vm, owner.cls), name, this)):
        return found
    if isinstance(owner.prototype, Obj):
        return _object_member(vm, owner.prototype, name, this)
    return classes.native_member(vm, owner, name) if owner.native else None


def assumed_member(vm: Machine, owner: Value, name: str) -> Value:
    """Return what stands for a member that the owner is not seen to have."""
    if isinstance(owner, Library):
        path = f"{owner.path}.{name}"
        if (give := vm.library_values.get(path)) and (value := give()):
            return value
        if name in vm.class_values and (value := vm.class_values[name](owner)):
            return value
        is_long = len(owner.path) >= _LONGEST_LIBRARY_PATH
        return Library(owner.path if is_long else path, origin=Origin(owner, name))
    if isinstance(owner, Module):
        return Unknown(f"{owner.path} has no `{name}`", is_lost_module=True)
    if isinstance(owner, Obj | Class):
        cls = owner if isinstance(owner, Class) else owner.cls
        if cls and (base := classes.foreign_base(vm, cls)):
            return member(vm, base, name)
        if vm.language.absent_is_none and not (isinstance(owner, Obj) and owner.is_open):
            return NONE
        return Unknown(f"`{name}` is set at run time")
    if vm.language.absent_is_none and (is_none(owner) or isinstance(owner, Closure | Bound)):
        return NONE
    lost = unknown_from(owner)
    lost.origin = Origin(owner, name) if isinstance(owner, Unknown) and owner.origin else None
    return lost


def _at_position(owner: Value, position: int) -> Value | None:
    if isinstance(owner, Seq):
        ahead = owner.items[: position + 1] if position >= 0 else owner.items[position:]
        if not Seq(ahead).is_exact:
            vague = next(one for one in ahead if isinstance(one, Many | Maybe))
            return (isinstance(vague, Many) and vague.sample) or unknown_from(vague)
        return owner.items[position] if -len(owner.items) <= position < len(owner.items) else NONE
    if isinstance(owner, Const) and isinstance(owner.value, str) and abs(position) < len(owner.value):
        return Const(owner.value[position], owner.sources, owner.assumed)
    return None


def _flatten(vm: Machine, choice: Choice, expand: Callable[[Machine, Value], list[Value]]) -> list[Value]:
    return [
        one if isinstance(one, Many) else Maybe(((conditions, one),))
        for conditions, option in choice.options
        if not (isinstance(option, Const) and not option.value)
        for one in expand(vm, option)
    ]
