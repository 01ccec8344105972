"""The methods of texts, lists and maps that tests build requests with, under each language's names."""

from __future__ import annotations

import re
from itertools import count
from typing import TYPE_CHECKING

from unwind_play.mining import effects, members
from unwind_play.mining.values import (
    Encoded,
    Fresh,
    Function,
    Named,
    Outside,
    Setting,
    Symbol,
    Unknown,
    Value,
    argument,
    is_scalar,
)

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_SAME = ("encode", "decode", "get_secret_value")
_COPIES = ("copy",)
_LOWER, _UPPER = ("lower", "toLowerCase"), ("upper", "toUpperCase")
_STRIPS = ("strip", "trim", "rstrip")
_VERB = re.compile(r"%[sd%]")
_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


def invoke(vm: Machine, owner: Value, name: str, given: list[Value], named: Named) -> Value:
    block = argument(given, named, 0)
    if isinstance(owner, Function) and name in ("call", "bind"):
        function = vm.bound(owner, given.pop(0)) if vm.language == "javascript" and given else owner
        return vm.call(function, *given) if name == "call" else function
    if name in _SAME:
        return owner
    if name == "toString" and given == ["base64"]:
        return Encoded("base64", owner)
    if isinstance(owner, Fresh) and name in ("toString", "slice", "substring", "substr", "replace"):
        return Fresh("letters") if given else owner
    if name == "toString":
        return vm.text(owner)
    if isinstance(owner, Encoded) and (name in _STRIPS or given == ["\n", ""]):
        return owner
    if isinstance(owner, str | Fresh | Setting):
        return _of_text(vm, vm.text(owner), name, given, named)
    if isinstance(owner, dict):
        return _of_map(vm, owner, name, given, named)
    if isinstance(owner, list):
        return _of_list(vm, owner, name, block, given)
    what = owner.what if isinstance(owner, Unknown) else "a value"
    return effects.of_call(vm, Outside.called(f"{what}.{name}"), given, named)


def printf(vm: Machine, form: str, given: list[Value]) -> Value:
    if "%" in _VERB.sub("", form):
        return Unknown()
    rest = iter(given)

    def fill(verb: re.Match[str]) -> str:
        return "%" if verb[0] == "%%" else vm.text(next(rest, Unknown()))

    return _VERB.sub(fill, form)


def _of_text(vm: Machine, text: str, name: str, given: list[Value], named: Named) -> Value:
    positions = count()

    def fill(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        position = int(field[1]) if field[1].isdecimal() else len(given) if field[1] else next(positions)
        return vm.text(argument(given, named, position, field[1], Unknown()))

    is_known = "\0" not in text
    match name, given:
        case "format", _:
            return _FIELD.sub(fill, text)
        case "join", [Fresh() as drawn]:
            return drawn
        case "join", [list() as parts]:
            return text.join(map(vm.text, parts))
        case "replace" | "replaceAll", [str() as old, str() | Symbol() as new] if is_known:
            return text.replace(
                old, vm.text(new), 1 if (name, vm.language) == ("replace", "javascript") else -1
            )
        case "split", [str() as separator] if is_known and separator:
            return text.split(separator)
        case _, [] if name in _STRIPS:
            return text.strip()
        case _, [] if is_known and name in _LOWER + _UPPER:
            return text.lower() if name in _LOWER else text.upper()
        case _, [] if name in _LOWER and isinstance(vm.symbol(text), Fresh):
            return text
    return Unknown()


def _of_map(vm: Machine, owner: Named, name: str, given: list[Value], named: Named) -> Value:
    match name, given:
        case "get", [key, *rest] if is_scalar(key):
            return owner.get(key, argument(rest, {}, 0))
        case "update", [] | [dict()]:
            for key, one in (argument(given, {}, 0, default={}) | named).items():
                members.assign(vm, owner, key, one)
            return owner
        case "set", [key, value]:
            return members.assign(vm, owner, key, value)
        case "setdefault", [str() as key, value]:
            return owner.setdefault(key, value)
        case "pop" | "delete", [str() as key, *rest] if not vm.doubt:
            return owner.pop(key, argument(rest, {}, 0))
        case "items", []:
            return [list(one) for one in owner.items()]
        case "keys" | "values", []:
            return list(owner if name == "keys" else owner.values())
        case _, [] if name in _COPIES:
            return dict(owner)
    if given:
        # It may have changed the map.
        owner[vm.text(Unknown(name))] = None
    return Unknown()


def _of_list(vm: Machine, owner: list[Value], name: str, block: Value, given: list[Value]) -> Value:
    if name in ("forEach", "map") and isinstance(block, Function):
        return [vm.call(block, one, position) for position, one in enumerate(list(owner))]
    if name in ("append", "push", "add", "extend"):
        added = block if name == "extend" else given
        owner += added if isinstance(added, list) and not vm.doubt else [Unknown()]
        return None
    if name == "join" and isinstance(block, str):
        return block.join(map(vm.text, owner))
    return list(owner) if name in _COPIES else Unknown()
