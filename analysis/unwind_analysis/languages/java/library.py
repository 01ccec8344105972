"""The parts of Java's standard library with which configuration builds paths and picks classes."""

import operator
from collections.abc import Callable
from typing import Any

from unwind_analysis.evaluate import classes, members, operators, reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Handler,
    Library,
    Obj,
    Seq,
    Value,
    unknown_from,
)
from unwind_analysis.languages import common


def text_method(owner: Const, name: str) -> Value | None:
    return common.pure_method(_TEXT_METHODS.get(name), owner)


def list_method(owner: Seq, name: str) -> Value | None:
    return common.length(owner) if name == "length" else common.method(_LIST_METHODS.get(name), owner)


def map_method(owner: Obj, name: str) -> Value | None:
    return common.method(_MAP_METHODS.get(name), owner)


def class_method(cls: Class, name: str, package: str) -> Value | None:
    """Return a method of `java.lang.Class`."""
    full_name = ".".join(filter(None, (package, cls.qualified_name)))
    results: dict[str, Value] = {
        "getSimpleName": Const(cls.node.name),
        "getName": Const(full_name),
        "getCanonicalName": Const(full_name),
        "getPackageName": Const(package),
        "getPackage": Obj(slots={"getName": Builtin(lambda *_: Const(package))}),
    }
    if name in results:
        return Builtin(lambda *_: results[name])
    return common.method(_CLASS_METHODS.get(name), cls)


def reflected(value: Value) -> Value:
    return value.cls if isinstance(value, reflection.Mirror) else value


def _spread(vm: Machine, given: list[Value]) -> list[Value]:
    return vm.items(given[0]) if len(given) == 1 and isinstance(given[0], Seq) else list(given)


def _list_of(vm: Machine, given: Arguments) -> Value:
    return vm.new_list(_spread(vm, given.positional))


def _copy_of(vm: Machine, given: Arguments) -> Value:
    is_empty = not given.positional or isinstance(given.at(0), Const)
    return vm.new_list([] if is_empty else vm.items(given.at(0)))


def _add(vm: Machine, owner: Seq, values: list[Value]) -> Value:
    vm.append(owner, values)
    return NONE


def _map_of(vm: Machine, given: Arguments) -> Value:
    made = Obj(is_map=True)
    for key, value in zip(given.positional[::2], given.positional[1::2], strict=False):
        members.set_item(vm, made, key, value)
    return made


def _copy_of_map(vm: Machine, given: Arguments) -> Value:
    made = Obj(is_map=True)
    members.copy_entries(vm, made, given.at(0))
    return made


def _put(vm: Machine, owner: Obj, given: Arguments) -> Value:
    members.set_item(vm, owner, given.at(0), given.at(1))
    return NONE


def _for_each_entry(vm: Machine, owner: Obj, given: Arguments) -> Value:
    def visit(pair: Value, position: int) -> Value:
        return vm.call(given.at(0), vm.item(pair, Const(0)), vm.item(pair, Const(1)))

    common.transform(vm, members.entries(vm, owner), visit)
    return NONE


def _for_each(vm: Machine, owner: Seq, given: Arguments) -> Value:
    common.transform(vm, list(owner.items), lambda item, _: vm.call(given.at(0), item))
    return NONE


def _format(template: str, *values: object) -> str:
    first, *rest = template.replace("%d", "%s").split("%s")
    if "%" in "".join([first, *rest]):
        raise ValueError("the format is not modelled")
    return first + "".join(f"{value}{text}" for value, text in zip(values, rest, strict=True))


def _is_same_type(first: Value, second: Value) -> bool:
    """A type that a `*` import brings from a library is known only by its last name."""
    if isinstance(first, Library) and isinstance(second, Library):
        return first.path.rpartition(".")[2] == second.path.rpartition(".")[2]
    return first is second


def _is_annotated(vm: Machine, cls: Class, given: Arguments) -> Value:
    return Const(any(_is_same_type(one.type, given.at(0)) for one in reflection.annotations_of(vm, cls)))


def _is_assignable(vm: Machine, cls: Class, given: Arguments) -> Value:
    other = reflected(given.at(0))
    return Const(cls in classes.ancestry(vm, other)) if isinstance(other, Class) else unknown_from(other)


_TEXT_METHODS: dict[str, Callable[..., Any]] = {
    "concat": operator.add,
    "contains": operator.contains,
    "endsWith": str.endswith,
    "equals": operator.eq,
    "formatted": _format,
    "isBlank": lambda text: not text.strip(),
    "isEmpty": operator.not_,
    "replace": str.replace,
    "startsWith": str.startswith,
    "strip": str.strip,
    "toLowerCase": str.lower,
    "toString": str,
    "toUpperCase": str.upper,
    "trim": str.strip,
}
_LIST_METHODS: dict[str, Callable[[Machine, Seq, Arguments], Value]] = {
    "add": lambda vm, owner, given: _add(vm, owner, given.positional[-1:]),
    "addAll": lambda vm, owner, given: _add(vm, owner, vm.items(given.at(-1 if given.positional else 0))),
    "contains": lambda vm, owner, given: operators.contains(vm, owner, given.at(0)),
    "forEach": _for_each,
    "get": lambda vm, owner, given: vm.item(owner, given.at(0)),
    "size": lambda vm, owner, given: common.length(owner),
    "toArray": lambda vm, owner, given: owner,
}
_MAP_METHODS: dict[str, Callable[[Machine, Obj, Arguments], Value]] = {
    "forEach": _for_each_entry,
    "get": lambda vm, owner, given: vm.item(owner, given.at(0)),
    "put": _put,
}
_CLASS_METHODS: dict[str, Callable[[Machine, Class, Arguments], Value]] = {
    "equals": lambda vm, cls, given: Const(cls is reflected(given.at(0))),
    "isAnnotationPresent": _is_annotated,
    "isAssignableFrom": _is_assignable,
}
_TEXT_TESTS: dict[str, Callable[[str | None], bool]] = {
    **dict.fromkeys(("isEmpty", "isNullOrEmpty"), operator.not_),
    **dict.fromkeys(("isNotEmpty", "hasLength"), bool),
    **dict.fromkeys(("isNotBlank", "hasText"), lambda text: bool(text and text.strip())),
    "isBlank": lambda text: not (text and text.strip()),
}
_TEXT_UTILITIES = (
    "StringUtils",
    "org.springframework.util.StringUtils",
    "org.apache.commons.lang3.StringUtils",
    "com.google.common.base.Strings",
    "cn.hutool.core.util.StrUtil",
)
_COLLECTIONS: dict[str, Handler] = {
    **dict.fromkeys(("List.of", "Set.of", "Arrays.asList", "Collections.singletonList"), _list_of),
    **dict.fromkeys(("ArrayList", "LinkedList", "Collections.emptyList"), _copy_of),
    **dict.fromkeys(("Map.of", "Collections.singletonMap"), _map_of),
    **dict.fromkeys(("HashMap", "LinkedHashMap"), _copy_of_map),
}

FUNCTIONS: dict[str, Handler] = {
    **{package + name: one for package in ("", "java.util.") for name, one in _COLLECTIONS.items()},
    **{
        f"{owner}.{name}": common.pure(test)
        for owner in _TEXT_UTILITIES
        for name, test in _TEXT_TESTS.items()
    },
    **{
        f"com.google.common.collect.Maps.new{kind}HashMap{size}": _copy_of_map
        for kind in ("", "Linked")
        for size in ("", "WithExpectedSize")
    },
    "com.google.common.collect.Lists.newArrayList": _list_of,
    "String.format": common.pure(_format),
    "String.join": lambda vm, given: common.join(vm, given.at(0), _spread(vm, given.positional[1:])),
    "String.valueOf": lambda vm, given: operators.concatenate(vm, [given.at(0)]),
}
