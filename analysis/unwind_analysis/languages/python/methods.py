"""The members that Python gives strings, lists, dictionaries and functions."""

import string
from collections.abc import Callable
from functools import partial
from typing import Any

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.branches import choose, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    EnumMember,
    Library,
    Maybe,
    Obj,
    Seq,
    Unknown,
    Value,
    assume,
    derive,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.python import containers

_TEXT_METHODS: dict[str, Callable[..., Any]] = {
    name: getattr(str, name)
    for name in (
        *("lower", "upper", "title", "capitalize", "casefold", "strip", "lstrip", "rstrip", "replace"),
        *("startswith", "endswith", "removeprefix", "removesuffix", "split", "rsplit", "partition"),
        *("rpartition", "find", "count", "isupper", "islower", "isdigit"),
    )
}


def member(vm: Machine, owner: Value, name: str) -> Value | None:
    match owner:
        case EnumMember() if name in ("value", "name"):
            return derive(owner.value if name == "value" else owner.name, [owner])
        case Const(str()) if name == "format":
            return common.method(_format, owner)
        case Const(str()) if name == "join":
            return Builtin(lambda _, given: common.join(vm, owner, vm.items(given.at(0))))
        case Const(str()):
            return common.pure_method(_TEXT_METHODS.get(name), owner)
        case Seq() | Obj(is_map=True) if name.startswith("__"):
            return containers.special_method(owner, name)
        case Seq():
            return common.method(_LIST_METHODS.get(name), owner)
        case Obj(is_map=True):
            return common.method(_DICTIONARY_METHODS.get(name), owner)
        case Obj(cls) if name == "__class__":
            return cls
        case Obj() if (held := containers.contents(vm, owner)) and (found := member(vm, held, name)):
            return found
        case Closure() if name == "__annotations__" and vm.reads_details:
            # It holds only what code puts there.
            return owner.slots.setdefault(name, Obj(is_map=True, is_open=True))
        case Obj() if name == "__dict__" or (name in ("model_dump", "dict") and not vm.reads_details):
            copy = Obj(is_map=True, slots=dict(owner.slots))
            return copy if name == "__dict__" else Builtin(lambda *_: copy)
        case Closure(node=node) | Class(node=node) | Bound(Closure(node=node)) if name == "__name__":
            return Const(node.name)
        case Class() if name == "__subclasses__":
            return Builtin(lambda *_: _subclasses(vm, owner))
        case Obj(Class() as cls) if not name.startswith("_") and (fallback := _fallback(vm, cls, owner)):
            return vm.call(fallback, Const(name))
        case Unknown() if name in ("get", "getenv"):
            return Builtin(lambda _, given: _unknown_setting(owner, given))
    return None


def _fallback(vm: Machine, cls: Class, instance: Obj) -> Value | None:
    """Return the class's `__getattr__`, unless a library's base may have the member."""
    line = classes.ancestry(vm, cls)
    is_own = all(
        isinstance(one, Class) or (isinstance(one, Library) and one.path == "object") for one in line
    )
    return classes.find(vm, line, "__getattr__", instance) if is_own else None


def dictionary(vm: Machine, given: Arguments) -> Obj:
    built = Obj(is_map=True)
    _update(vm, built, given)
    return built


def sorted_items(vm: Machine, items: list[Value], given: Arguments) -> list[Value]:
    key = given.named.get("key")
    # Reversing twice keeps equal items in their order, as Python does.
    step = -1 if truth(vm, given.named.get("reverse", NONE)).guess else 1
    return common.in_order(items[::step], partial(vm.call, key) if key else None)[::step]


def _format(vm: Machine, template: Const, given: Arguments) -> Value:
    parts: list[Value] = []
    positional = iter(given.positional)
    try:
        pieces = list(string.Formatter().parse(str(template.value)))
    except ValueError:
        return unknown_from(template)
    for literal, field, layout, conversion in pieces:
        parts.append(derive(literal, [template]))
        if field is not None:
            found = given.get(int(field)) if field.isdecimal() else given.named.get(field)
            found = found if field else next(positional, None)
            parts.append(found if found and not layout and not conversion else Unknown("it is formatted"))
    return concatenate(vm, parts)


def _subclasses(vm: Machine, base: Class) -> Value:
    """As at run time, only the classes of modules that have run are found."""
    defined = [one for one in list(vm.definitions.values()) if isinstance(one, Class)]
    wiring = [cls for cls in defined if vm.wiring.in_file(cls.node.at.path) or cls.bases is not None]
    return vm.new_list([cls for cls in wiring if base in classes.bases(vm, cls)])


def _unknown_setting(owner: Unknown, given: Arguments) -> Value:
    """`config.get("prefix", "/api")` is a setting with a default, whatever `config` is."""
    default = given.get(1, "default")
    if (
        len(given.positional) <= 2
        and (name := text_of(given.get(0)))
        and (text_of(default) or "").startswith("/")
    ):
        return assume(default or NONE, name)
    return unknown_from(owner)


def _append(vm: Machine, owner: Seq, given: Arguments) -> Value:
    vm.append(owner, given.positional[:1])
    return NONE


def _extend(vm: Machine, owner: Seq, given: Arguments) -> Value:
    vm.append(owner, vm.items(given.at(0)))
    return NONE


def _insert(vm: Machine, owner: Seq, given: Arguments) -> Value:
    where = given.at(0)
    position = where.value if isinstance(where, Const) and isinstance(where.value, int) else None
    vm.append(owner, [given.at(1)], position)
    return NONE


def _sort(vm: Machine, owner: Seq, given: Arguments) -> Value:
    owner.items = sorted_items(vm, owner.items, given)
    return NONE


def _reverse(vm: Machine, owner: Seq, given: Arguments) -> Value:
    owner.items.reverse()
    return NONE


def _pop(vm: Machine, owner: Seq, given: Arguments) -> Value:
    match given.get(0) or Const(-1):
        case Const(int() as position):
            return common.take(owner, position)
    return unknown_from(owner)


_LIST_METHODS: dict[str, Callable[[Machine, Seq, Arguments], Value]] = {
    "append": _append,
    "add": _append,
    "extend": _extend,
    "update": _extend,
    "insert": _insert,
    "remove": partial(common.remove, limit=1),
    "discard": common.remove,
    "clear": common.clear,
    "sort": _sort,
    "reverse": _reverse,
    "pop": _pop,
    "copy": lambda vm, owner, given: vm.new_list(list(owner.items)),
}


def _get(vm: Machine, owner: Obj, given: Arguments) -> Value:
    def look_up(key: Value) -> Value:
        found = vm.read(owner, members.key_of(vm, key))
        setting = key.assumed if isinstance(key, Const) else None
        if isinstance(found, Maybe):
            absent = tuple(condition.opposite for condition in found.options[0][0][:1])
            return choose([*found.options, (absent, given.get(1) or NONE)])
        # By the time of a request, modules that were not loaded here may have filled a registry.
        may_have_it = bool(owner.slots or vm.reads_details) and isinstance(key, Unknown | Seq)
        if found is None and (owner.is_open or may_have_it):
            default = given.at(1)
            return assume(default, text_of(key)) if text_of(default) and text_of(key) else unknown_from(key)
        return assume(found or given.get(1) or NONE, setting)

    return vm.each(given.at(0), look_up)


def _pop_entry(vm: Machine, owner: Obj, given: Arguments) -> Value:
    found = _get(vm, owner, given)
    members.remove_entry(vm, owner, given.at(0))
    return found


def _set_default(vm: Machine, owner: Obj, given: Arguments) -> Value:
    if members.key_of(vm, given.at(0)) not in owner.slots:
        members.set_item(vm, owner, given.at(0), given.at(1))
    return vm.read(owner, members.key_of(vm, given.at(0))) or given.at(1)


def _update(vm: Machine, owner: Obj, given: Arguments) -> Value:
    for source in given.positional:
        members.add_pairs(
            vm, owner, members.entries(vm, source) if isinstance(source, Obj) else vm.items(source)
        )
    for name, value in given.named.items():
        vm.write(owner, name, value)
    owner.is_open = owner.is_open or given.is_open
    return NONE


_DICTIONARY_METHODS: dict[str, Callable[[Machine, Obj, Arguments], Value]] = {
    "get": _get,
    "pop": _pop_entry,
    "clear": common.clear,
    "setdefault": _set_default,
    "update": _update,
    "copy": lambda vm, owner, given: dictionary(vm, Arguments([owner])),
    "items": lambda vm, owner, given: vm.new_list(members.entries(vm, owner)),
    "keys": lambda vm, owner, given: vm.new_list(members.column(vm, members.entries(vm, owner), 0)),
    "values": lambda vm, owner, given: vm.new_list(members.column(vm, members.entries(vm, owner), 1)),
}
