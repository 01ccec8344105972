"""The functions of lodash and Underscore that start-up code uses on its routes and settings."""

import re
from collections.abc import Callable

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import equals, operate
from unwind_analysis.evaluate.values import NONE, Arguments, Const, Handler, Obj, Seq, Value, assume, text_of
from unwind_analysis.languages import common
from unwind_analysis.languages.javascript import objects
from unwind_analysis.languages.javascript.library import FUNCTIONS as BUILT_IN

_PACKAGES = ("lodash", "lodash-es", "underscore")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def _pairs(vm: Machine, collection: Value) -> list[Value]:
    """Return a list's positions or an object's keys, each with its value."""
    if not isinstance(collection, Seq):
        return members.entries(vm, collection)
    return common.transform(vm, collection.items, lambda one, position: Seq([Const(position), one]))


def _iteratee(vm: Machine, given: Arguments) -> Callable[[Value], Value]:
    """A name in place of the function picks that member."""

    def apply(pair: Value) -> Value:
        key, value = vm.item(pair, Const(0)), vm.item(pair, Const(1))
        name = text_of(given.at(1))
        return vm.member(value, name) if name else vm.call(given.at(1), value, key, given.at(0))

    return apply


def _map(vm: Machine, given: Arguments) -> Seq:
    apply = _iteratee(vm, given)
    return vm.new_list(common.transform(vm, _pairs(vm, given.at(0)), lambda pair, _: apply(pair)))


def _filter(vm: Machine, given: Arguments) -> Value:
    return vm.new_list(
        members.column(vm, common.select(vm, _pairs(vm, given.at(0)), _iteratee(vm, given)), 1)
    )


def _each(*, stops_at_false: bool) -> Handler:
    def walk(vm: Machine, given: Arguments) -> Value:
        apply = _iteratee(vm, given)
        for pair in _pairs(vm, given.at(0)):
            result = next(iter(common.transform(vm, [pair], lambda one, _: apply(one))), NONE)
            if stops_at_false and isinstance(result, Const) and result.value is False and not result.assumed:
                break
        return given.at(0)

    return walk


def _get(vm: Machine, given: Arguments) -> Value:
    def or_default(found: Value) -> Value:
        match found:
            case Const(None, (), setting):
                return assume(given.at(2), setting)
        return found

    return vm.each(objects.look_up(vm, given.at(0), given.at(1)), or_default)


def _defaults(*, is_deep: bool) -> Handler:
    def fill(vm: Machine, given: Arguments) -> Value:
        layers = given.positional[::-1]
        filled = (
            objects.merge(vm, Obj(), layers) if is_deep else objects.assign(vm, Arguments([Obj(), *layers]))
        )
        return (
            objects.assign(vm, Arguments([given.at(0), filled])) if isinstance(given.at(0), Obj) else filled
        )

    return fill


def _is_of_type(name: str) -> Handler:
    return lambda vm, given: equals(operate(vm, "typeof", [given.at(0)]), Const(name))


def _union(vm: Machine, given: Arguments) -> Value:
    return vm.new_list(common.distinct(vm, common.flatten(vm, given.positional, 1)))


_BY_NAME: dict[str, Handler] = {
    **dict.fromkeys(("forEach", "each", "forOwn", "forIn"), _each(stops_at_false=True)),
    "map": _map,
    "filter": _filter,
    "flatMap": lambda vm, given: vm.new_list(common.flatten(vm, _map(vm, given).items, 1)),
    "flatten": lambda vm, given: vm.new_list(common.flatten(vm, vm.items(given.at(0)), 1)),
    "keys": BUILT_IN["Object.keys"],
    "values": BUILT_IN["Object.values"],
    **dict.fromkeys(("entries", "toPairs"), BUILT_IN["Object.entries"]),
    **dict.fromkeys(("assign", "extend"), objects.assign),
    "merge": lambda vm, given: objects.merge(vm, given.at(0), given.positional[1:]),
    "defaults": _defaults(is_deep=False),
    "defaultsDeep": _defaults(is_deep=True),
    "cloneDeep": objects.clone,
    "get": _get,
    **dict.fromkeys(("union", "uniq"), _union),
    "compact": lambda vm, given: vm.new_list(common.select(vm, vm.items(given.at(0)), lambda one: one)),
    "kebabCase": common.pure(lambda text: "-".join(_WORD.findall(text)).lower()),
    "isString": _is_of_type("string"),
    "isFunction": _is_of_type("function"),
    "isArray": BUILT_IN["Array.isArray"],
}

FUNCTIONS: dict[str, Handler] = {
    **{f"{package}{dot}{n}": one for package in _PACKAGES for dot in "./" for n, one in _BY_NAME.items()},
    # Each function is also a package of its own.
    **{f"lodash.{name.lower()}": handler for name, handler in _BY_NAME.items()},
    **dict.fromkeys(("underscore.each", "underscore.forEach"), _each(stops_at_false=False)),
}
