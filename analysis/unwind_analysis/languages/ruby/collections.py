"""The methods of arrays and hashes. Ranges are arrays."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import choose, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import contains, negate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Const,
    Library,
    Many,
    Maybe,
    Obj,
    Seq,
    Unknown,
    Value,
    assume,
    is_none,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.ruby.calling import as_symbol, block_of, call_block
from unwind_analysis.limits import MAX_SYNTAX_DEPTH

# What a block gives when it leaves by `break`.
BROKEN = Unknown("a loop was left early")


def elements(vm: Machine, owner: Value) -> list[Value]:
    return members.entries(vm, owner) if isinstance(owner, Obj) else vm.items(owner)


def to_list(vm: Machine, value: Value) -> Value:
    """Do what `Array(value)` and `*value` do."""
    if isinstance(value, Seq | Obj | Unknown | Library):
        return vm.new_list(elements(vm, value))
    return vm.new_list([] if isinstance(value, Const) and value.value is None else [value])


def each(vm: Machine, owner: Value, given: Arguments, *, with_index: bool = False) -> Value:
    block, items = block_of(given), elements(vm, owner)
    first = given.at(0) if with_index else NONE
    start = first.value if isinstance(first, Const) and isinstance(first.value, int) else 0

    def visit(position: int, item: Value, _: int) -> Value:
        if not with_index:
            return call_block(vm, block, item) if block else item
        index = Const(start + position) if Seq(items).is_exact else Unknown("a list depends on run time")
        return call_block(vm, block, item, index) if block else Seq([item, index])

    results: list[Value] = []
    for position, item in enumerate(items):
        results += common.transform(vm, [item], partial(visit, position))
        if results[-1] is BROKEN:
            break
    return owner if block else vm.new_list(results)


def difference(vm: Machine, owner: Seq, other: Value) -> Value:
    return vm.new_list(common.select(vm, owner.items, lambda one: negate(vm, contains(vm, other, one))))


def append(vm: Machine, owner: Seq, values: list[Value], position: int | None = None) -> Value:
    vm.append(owner, values, position)
    return owner


def _map(vm: Machine, owner: Value, given: Arguments) -> Seq:
    block, items = block_of(given), elements(vm, owner)
    return vm.new_list(
        common.transform(vm, items, lambda one, _: call_block(vm, block, one)) if block else items
    )


def _filter(vm: Machine, owner: Value, given: Arguments, *, keeps: bool) -> Value:
    def test(item: Value) -> Value:
        outcome = call_block(vm, block_of(given), item)
        return outcome if keeps else negate(vm, outcome)

    kept = common.select(vm, elements(vm, owner), test)
    return _hash_of(vm, kept) if isinstance(owner, Obj) else vm.new_list(kept)


def _each_with_object(vm: Machine, owner: Value, given: Arguments) -> Value:
    block, memo = block_of(given), given.at(0)
    common.transform(vm, elements(vm, owner), lambda one, _: call_block(vm, block, one, memo))
    return memo


def _is_empty(vm: Machine, owner: Value, given: Arguments) -> Value:
    items = elements(vm, owner)
    is_open = items and all(isinstance(item, Many | Maybe) for item in items)
    return Unknown("a list's items depend on run time") if is_open else Const(not items)


def _any(vm: Machine, owner: Value, given: Arguments) -> Value:
    passing = common.select(vm, _map(vm, owner, given).items, lambda one: one)
    return negate(vm, _is_empty(vm, Seq(passing), given))


def _hash_of(vm: Machine, pairs: list[Value]) -> Obj:
    result = Obj(is_map=True)
    members.add_pairs(vm, result, pairs)
    return result


def _flatten(vm: Machine, owner: Seq, given: Arguments) -> Value:
    limit = given.at(0)
    depth = limit.value if isinstance(limit, Const) and isinstance(limit.value, int) else MAX_SYNTAX_DEPTH
    return vm.new_list(common.flatten(vm, owner.items, depth))


def _end(position: int, vm: Machine, owner: Seq, given: Arguments) -> Value:
    return unknown_from(owner) if given.positional else vm.item(owner, Const(position))


def _extract_options(vm: Machine, owner: Seq, given: Arguments) -> Value:
    return owner.items.pop() if owner.items and isinstance(owner.items[-1], Obj) else Obj(is_map=True)


def _product(vm: Machine, owner: Seq, given: Arguments) -> Value:
    other = Seq(vm.items(given.at(0)))
    if not (owner.is_exact and other.is_exact) or len(given.positional) != 1:
        return Unknown("a list's items depend on run time")
    pairs: list[Value] = []
    for first in owner.items:
        for second in other.items:
            vm.budget.step()
            pairs.append(Seq([first, second]))
    return vm.new_list(pairs)


def _fetch(vm: Machine, owner: Obj, given: Arguments) -> Value:
    def absent() -> Value:
        block = block_of(given)
        return call_block(vm, block, given.at(0)) if block else given.at(1)

    def look_up(key: Value) -> Value:
        if isinstance(key, Unknown | Library):
            return unknown_from(key)
        found = vm.read(owner, members.key_of(vm, key))
        if isinstance(found, Maybe):
            return choose([*found.options, ((found.options[0][0][-1].opposite,), absent())])
        found = found or (unknown_from(owner) if owner.is_open else absent())
        return assume(found, key.assumed if isinstance(key, Const) else None)

    return vm.each(given.at(0), look_up)


def _store(vm: Machine, owner: Seq | Obj, given: Arguments) -> Value:
    members.set_item(vm, owner, given.at(0), given.at(1))
    return given.at(1)


def _delete(vm: Machine, owner: Obj, given: Arguments) -> Value:
    found = _fetch(vm, owner, Arguments(given.positional[:1], given.named))
    members.remove_entry(vm, owner, given.at(0))
    return found


def _dig(vm: Machine, owner: Value, given: Arguments) -> Value:
    for key in given.positional:
        owner = owner if is_none(owner) else vm.call(vm.member(owner, "[]"), key)
    return owner


def _merged(vm: Machine, target: Obj, sources: list[Value]) -> Value:
    for source in sources:
        members.copy_entries(vm, target, source)
    return target


def _with_keys(vm: Machine, owner: Obj, given: Arguments, *, keeps: bool) -> Value:
    def test(pair: Value) -> Value:
        is_listed = contains(vm, Seq(given.positional), vm.item(pair, Const(0)))
        return is_listed if keeps else negate(vm, is_listed)

    return _hash_of(vm, common.select(vm, elements(vm, owner), test))


def _column(position: int, vm: Machine, owner: Obj, given: Arguments) -> Value:
    return each(vm, vm.new_list(members.column(vm, elements(vm, owner), position)), given)


def _symbolize_keys(vm: Machine, owner: Obj, given: Arguments) -> Value:
    def convert(pair: Value, _: int) -> Value:
        return Seq([as_symbol(vm.item(pair, Const(0))), vm.item(pair, Const(1))])

    return _hash_of(vm, common.transform(vm, elements(vm, owner), convert))


def _compact(vm: Machine, owner: Seq | Obj, given: Arguments) -> Value:
    def is_there(item: Value) -> Value:
        value = vm.item(item, Const(1)) if isinstance(owner, Obj) else item
        return Const(value.value is not None, (), value.assumed) if isinstance(value, Const) else Const(True)

    kept = common.select(vm, elements(vm, owner), is_there)
    return _hash_of(vm, kept) if isinstance(owner, Obj) else vm.new_list(kept)


def _find(vm: Machine, owner: Value, given: Arguments) -> Value:
    for item in elements(vm, owner):
        outcome = truth(vm, item if isinstance(item, Many) else call_block(vm, block_of(given), item))
        if not outcome.is_sure or isinstance(item, Maybe):
            return Unknown("a list is searched at run time")
        if outcome.guess:
            return item
    return NONE


# These also serve a value that is not known, whose block then runs once.
LOOPS: dict[str, Callable[[Machine, Value, Arguments], Value]] = {
    **dict.fromkeys(("each", "each_pair", "find_each"), each),
    **dict.fromkeys(("each_with_index", "with_index"), partial(each, with_index=True)),
    **dict.fromkeys(("map", "collect"), _map),
    "flat_map": lambda vm, owner, given: vm.new_list(common.flatten(vm, _map(vm, owner, given).items, 1)),
    "each_with_object": _each_with_object,
}
_ENUMERABLE: dict[str, Callable[[Machine, Value, Arguments], Value]] = {
    **LOOPS,
    **dict.fromkeys(("select", "filter"), partial(_filter, keeps=True)),
    **dict.fromkeys(("find", "detect"), _find),
    **dict.fromkeys(("size", "length"), lambda vm, owner, _: common.length(Seq(elements(vm, owner)))),
    "reject": partial(_filter, keeps=False),
    "to_a": lambda vm, owner, _: to_list(vm, owner),
    "to_h": lambda vm, owner, given: _hash_of(vm, _map(vm, owner, given).items),
    "include?": lambda vm, owner, given: contains(vm, owner, given.at(0)),
    "exclude?": lambda vm, owner, given: negate(vm, contains(vm, owner, given.at(0))),
    "empty?": _is_empty,
    "any?": _any,
    "dig": _dig,
}
ARRAY_METHODS: dict[str, Callable[[Machine, Seq, Arguments], Value]] = {
    **_ENUMERABLE,
    **dict.fromkeys(("push", "append"), lambda vm, owner, given: append(vm, owner, given.positional)),
    **dict.fromkeys(("unshift", "prepend"), lambda vm, owner, given: append(vm, owner, given.positional, 0)),
    **dict.fromkeys(("uniq", "to_set"), lambda vm, owner, _: vm.new_list(common.distinct(vm, owner.items))),
    **dict.fromkeys(
        ("without", "excluding"), lambda vm, one, given: difference(vm, one, Seq(given.positional))
    ),
    "[]": lambda vm, owner, given: unknown_from(owner) if given.get(1) else vm.item(owner, given.at(0)),
    "[]=": _store,
    "concat": lambda vm, owner, given: append(vm, owner, vm.items(given.at(0))),
    "delete": common.remove,
    "first": partial(_end, 0),
    "last": partial(_end, -1),
    "pop": lambda vm, owner, _: common.take(owner, -1),
    "shift": lambda vm, owner, _: common.take(owner, 0),
    "flatten": _flatten,
    "compact": _compact,
    "product": _product,
    "sort": lambda vm, owner, _: vm.new_list(common.in_order(owner.items)),
    "reverse": lambda vm, owner, _: vm.new_list(owner.items[::-1]),
    "reverse_each": lambda vm, owner, given: each(vm, vm.new_list(owner.items[::-1]), given),
    "join": lambda vm, owner, given: common.join(vm, given.get(0) or Const(""), owner.items),
    "extract_options!": _extract_options,
}
HASH_METHODS: dict[str, Callable[[Machine, Obj, Arguments], Value]] = {
    **_ENUMERABLE,
    **dict.fromkeys(("[]", "fetch"), _fetch),
    **dict.fromkeys(("[]=", "store"), _store),
    **dict.fromkeys(("key?", "has_key?"), _ENUMERABLE["include?"]),
    **dict.fromkeys(("keys", "each_key"), partial(_column, 0)),
    **dict.fromkeys(("values", "each_value"), partial(_column, 1)),
    **dict.fromkeys(("merge!", "update"), lambda vm, owner, given: _merged(vm, owner, given.positional)),
    "merge": lambda vm, owner, given: _merged(vm, Obj(is_map=True), [owner, *given.positional]),
    "reverse_merge": lambda vm, owner, given: _merged(vm, Obj(is_map=True), [*given.positional, owner]),
    "delete": _delete,
    "slice": partial(_with_keys, keeps=True),
    "except": partial(_with_keys, keeps=False),
    "compact": _compact,
    "symbolize_keys": _symbolize_keys,
}
