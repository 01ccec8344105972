"""The members that JavaScript gives arrays, maps, functions and promises."""

import itertools
from collections.abc import Callable
from functools import cmp_to_key

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate, contains, equals, operate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Native,
    Obj,
    Pattern,
    Seq,
    Unknown,
    Value,
    derive,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.javascript import texts

_DEEPEST_FLAT = 20


class _ArrayMethod(Builtin):
    """It can be borrowed for another list, as in `[].slice.call(arguments)`."""

    def __init__(self, owner: Seq, name: str) -> None:
        super().__init__(lambda vm, given: _ARRAY_METHODS[name](vm, owner, given))
        self.name = name


def member(vm: Machine, owner: Value, name: str) -> Value | None:
    found: Value | None = None
    match owner:
        case Const() | Pattern():
            found = texts.member(vm, owner, name)
        case Seq():
            found = common.length(owner) if name in ("length", "size") else None
            found = _ArrayMethod(owner, name) if name in _ARRAY_METHODS else found
        case Obj(is_map=True):
            found = common.method(_MAP_METHODS.get(name), owner)
        case Obj(cls) if name == "constructor":
            found = cls
        case Obj() if name == "hasOwnProperty":
            found = Builtin(lambda _, given: contains(vm, owner, given.at(0)))
        case Closure() | Bound() | Class() | Native() | Library():
            found = _function_member(owner, name)
    return found or promise_member(owner, name)


def promise_member(owner: Value, name: str) -> Value | None:
    """A promise is its own value here, since lowering drops `await`."""
    if name == "then":
        return Builtin(lambda vm, given: vm.call(given.at(0), owner))
    return Builtin(lambda *_: owner) if name in ("catch", "finally") else None


def _function_member(owner: Value, name: str) -> Value | None:
    function = owner.function if isinstance(owner, Bound) else owner
    if name in ("bind", "call", "apply") and not (isinstance(owner, Native) and owner.is_wiring):
        return Builtin(lambda vm, given: _redirect(vm, owner, name, given))
    if isinstance(function, Class) and name in ("prototype", "constructor"):
        return function
    if isinstance(function, Closure) and name == "prototype":
        return function.slots.setdefault(name, Obj())
    if isinstance(function, Closure | Class) and name == "name":
        return Const(function.node.name or "")
    return Const(function.node.arity) if isinstance(function, Closure) and name == "length" else None


def _redirect(vm: Machine, owner: Value, name: str, given: Arguments) -> Value:
    function = owner.function if isinstance(owner, Bound) and not owner.is_fixed else owner
    target = Bound(function, given.at(0), is_fixed=True) if isinstance(function, Closure) else function
    if isinstance(owner, _ArrayMethod):
        target = vm.member(given.at(0), owner.name)
    rest = vm.items(given.at(1)) if name == "apply" and given.get(1) else given.positional[1:]
    if name != "bind":
        return vm.call(target, *rest)
    return Builtin(lambda _, more: vm.call(target, *rest, *more.positional), target) if rest else target


def _map(vm: Machine, owner: Seq, given: Arguments) -> Seq:
    callback = given.at(0)
    return vm.new_list(
        common.transform(vm, list(owner.items), lambda one, n: vm.call(callback, one, Const(n)))
    )


def _filter(vm: Machine, owner: Seq, given: Arguments) -> Seq:
    positions, is_exact = itertools.count(), owner.is_exact

    def test(item: Value) -> Value:
        position = Const(next(positions)) if is_exact else unknown_from(owner)
        return vm.call(given.at(0), item, position, owner)

    return vm.new_list(common.select(vm, list(owner.items), test))


def _find(vm: Machine, owner: Seq, given: Arguments) -> Value:
    return vm.item(_filter(vm, owner, given), Const(0))


def _some(vm: Machine, owner: Seq, given: Arguments) -> Value:
    kept = _filter(vm, owner, given)
    return Const(bool(kept.items)) if kept.is_exact else unknown_from(owner)


def _every(vm: Machine, owner: Seq, given: Arguments) -> Value:
    return equals(common.length(_filter(vm, owner, given)), common.length(owner))


def _reduce(vm: Machine, owner: Seq, given: Arguments) -> Value:
    total, *rest = [*given.positional[1:2], *owner.items] or [NONE]

    def fold(item: Value, position: int) -> Value:
        nonlocal total
        total = vm.call(given.at(0), total, item, Const(position))
        return total

    common.transform(vm, rest, fold)
    return total


def _push(vm: Machine, owner: Seq, given: Arguments) -> Value:
    vm.append(owner, given.positional)
    return common.length(owner)


def _add(vm: Machine, owner: Seq, given: Arguments) -> Value:
    vm.append(owner, given.positional)
    return _reorder(owner, common.distinct(vm, owner.items))


def _sorted(vm: Machine, owner: Seq, given: Arguments) -> list[Value]:
    if not given.positional:
        return common.in_order(owner.items, lambda one: concatenate(vm, [one]))

    def compare(first: Value, second: Value) -> int:
        match vm.call(given.at(0), first, second):
            case Const(int() | float() as order):
                return (order > 0) - (order < 0)
        return 0

    return sorted(owner.items, key=cmp_to_key(compare)) if owner.is_exact else list(owner.items)


def _unshift(vm: Machine, owner: Seq, given: Arguments) -> Value:
    vm.append(owner, given.positional, 0)
    return common.length(owner)


def _splice(vm: Machine, owner: Seq, given: Arguments) -> Value:
    match given.positional:
        case [Const(int() as start), Const(int() as count), *added] if owner.is_exact:
            removed = owner.items[start:][:count]
            owner.items[start:] = [*added, *owner.items[start:][count:]]
            return vm.new_list(removed)
    owner.items = [vm.many(owner)]
    return unknown_from(owner)


def _reorder(owner: Seq, items: list[Value]) -> Value:
    owner.items = items
    return owner


def _index_of(vm: Machine, owner: Seq, given: Arguments) -> Value:
    for position, item in enumerate(owner.items):
        same = equals(item, given.at(0))
        if not isinstance(same, Const) or same.value:
            return derive(position, [same]) if isinstance(same, Const) else same
    return derive(-1, [given.at(0)])


def _flat(vm: Machine, owner: Seq, given: Arguments) -> Value:
    depth = given.get(0) or Const(1)
    levels = depth.value if isinstance(depth, Const) and isinstance(depth.value, int) else _DEEPEST_FLAT
    return vm.new_list(common.flatten(vm, owner.items, levels))


_ARRAY_METHODS: dict[str, Callable[[Machine, Seq, Arguments], Value]] = {
    "forEach": _map,
    "map": _map,
    "flatMap": lambda vm, owner, given: vm.new_list(common.flatten(vm, _map(vm, owner, given).items, 1)),
    "filter": _filter,
    "find": _find,
    "some": _some,
    "every": _every,
    "reduce": _reduce,
    "push": _push,
    "add": _add,
    "delete": common.remove,
    "clear": common.clear,
    "unshift": _unshift,
    "splice": _splice,
    "pop": lambda vm, owner, given: common.take(owner, -1),
    "shift": lambda vm, owner, given: common.take(owner, 0),
    "sort": lambda vm, owner, given: _reorder(owner, _sorted(vm, owner, given)),
    "toSorted": lambda vm, owner, given: vm.new_list(list(_sorted(vm, owner, given))),
    "toReversed": lambda vm, owner, given: vm.new_list(owner.items[::-1]),
    "reverse": lambda vm, owner, given: _reorder(owner, owner.items[::-1]),
    "flat": _flat,
    "concat": lambda vm, owner, given: vm.new_list(owner.items + common.flatten(vm, given.positional, 1)),
    "slice": lambda vm, owner, given: common.sliced(vm, owner, given.positional),
    "at": lambda vm, owner, given: vm.item(owner, given.at(0)),
    "join": lambda vm, owner, given: common.join(vm, given.get(0) or Const(","), owner.items),
    "includes": lambda vm, owner, given: contains(vm, owner, given.at(0)),
    "has": lambda vm, owner, given: contains(vm, owner, given.at(0)),
    "indexOf": _index_of,
    "values": lambda vm, owner, given: owner,
    "entries": lambda vm, owner, given: vm.new_list(
        common.transform(vm, owner.items, lambda one, position: Seq([Const(position), one]))
    ),
}


def _map_get(vm: Machine, owner: Obj, given: Arguments) -> Value:
    key = given.at(0)
    missing = unknown_from(key) if owner.is_open or isinstance(key, Unknown) else NONE
    return vm.read(owner, members.key_of(vm, key)) or missing


def _map_has(vm: Machine, owner: Obj, given: Arguments) -> Value:
    found = _map_get(vm, owner, given)
    return found if isinstance(found, Unknown) else Const(found is not NONE)


def _map_set(vm: Machine, owner: Obj, given: Arguments) -> Value:
    members.set_item(vm, owner, given.at(0), given.at(1))
    return owner


def _map_for_each(vm: Machine, owner: Obj, given: Arguments) -> Value:
    def visit(pair: Value, position: int) -> Value:
        return vm.call(given.at(0), vm.item(pair, Const(1)), vm.item(pair, Const(0)))

    common.transform(vm, members.entries(vm, owner), visit)
    return NONE


_MAP_METHODS: dict[str, Callable[[Machine, Obj, Arguments], Value]] = {
    "get": _map_get,
    "has": _map_has,
    "set": _map_set,
    "delete": lambda vm, owner, given: operate(vm, "delete", [owner, given.at(0)]),
    "clear": common.clear,
    "forEach": _map_for_each,
    "entries": lambda vm, owner, given: vm.new_list(members.entries(vm, owner)),
    "keys": lambda vm, owner, given: vm.new_list(members.column(vm, members.entries(vm, owner), 0)),
    "values": lambda vm, owner, given: vm.new_list(members.column(vm, members.entries(vm, owner), 1)),
}
