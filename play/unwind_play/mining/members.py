"""Read and write members and items."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from unwind_play.mining import effects, library, modules
from unwind_play.mining.sources import is_test_code
from unwind_play.mining.values import (
    MISSING,
    UNDEFINED,
    Class,
    Fresh,
    Function,
    Instance,
    Method,
    Model,
    Module,
    Outside,
    Setting,
    Unknown,
    Value,
    is_scalar,
    settled,
)
from unwind_play.scenarios.names import is_secret

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine


class Above(NamedTuple):
    """What `super` means."""

    cls: Value
    this: Value


def member(vm: Machine, owner: Value, name: str) -> Value:
    match owner:
        case Model():
            return owner.member(vm, name)
        case Outside():
            return library.constant(owner, name)
        case Module():
            return modules.exported(vm, owner, name)
        case Instance():
            return _of_instance(vm, owner, name)
        case Class():
            found = owner.find(name)
            if found is MISSING:
                return Outside.called(f"{owner.name}.{name}", is_own=not is_test_code(owner.scope.path))
            return vm.bound(found, owner) if _has_mark(found, "classmethod") else found
        case Above(cls, this):
            lowest = this.cls if isinstance(this, Instance) else this
            found = lowest.find(name, cls) if isinstance(lowest, Class) else MISSING
            return Outside.called(f"super.{name}") if found is MISSING else vm.bound(found, this)
        case dict() if vm.language == "javascript":
            return owner.get(name, UNDEFINED)
        case list() if name == "length":
            return len(owner)
        case Fresh() if name == "hex":
            return Fresh("letters")
        case Unknown():
            return Unknown(owner.what)
    return owner if name == "value" and is_scalar(owner) else Method(owner, name)


def item(vm: Machine, owner: Value, key: Value) -> Value:
    if isinstance(owner, Model):
        return owner.invoke(vm, "[]", [key], {})
    if not is_scalar(key) or "\0" in str(key):
        return Unknown()
    if isinstance(owner, dict):
        return owner.get(key, UNDEFINED)
    if isinstance(owner, list) and isinstance(key, int):
        return owner[key] if -len(owner) <= key < len(owner) else UNDEFINED
    return member(vm, owner, key) if isinstance(key, str) else Unknown()


def assign(vm: Machine, owner: Value, key: Value, value: Value) -> None:
    value, key = Unknown() if vm.doubt else value, key if is_scalar(key) else vm.text(key)
    match owner:
        case dict():
            owner[key] = value
        case list() if isinstance(key, int) and 0 <= key < len(owner):
            owner[key] = value
        case Instance():
            owner.fields[key] = value
            if owner.cls.library_bases and not is_test_code(owner.cls.scope.path) and _is_settings(owner):
                vm.obstruct(f"changes the setting {key}")
        case Class():
            owner.scope.names[key] = value
        case Module():
            owner.exports[key] = value
        case Model():
            owner.assign(vm, str(key), value)
        case Outside():
            owner.members[str(key)] = value
            effects.of_assignment(vm, owner, str(key), value)


def _of_instance(vm: Machine, owner: Instance, name: str) -> Value:
    if name in owner.fields:
        return settled(owner.fields, name)
    found = owner.cls.find(name)
    if _is_settings(owner) and not isinstance(found, Function):
        return Setting(name.upper()) if found is MISSING or is_secret(name) else found
    if found is MISSING:
        is_own = not is_test_code(owner.cls.scope.path)
        return Outside.called(f"{owner.cls.name if is_own else 'self'}.{name}", is_own=is_own)
    if _has_mark(found, "property", "cached_property"):
        value = vm.call(vm.bound(found, owner))
        return value if _has_mark(found, "property") else owner.fields.setdefault(name, value)
    if _has_mark(found, "staticmethod") or not isinstance(found, Function):
        return found
    return vm.bound(found, owner.cls if _has_mark(found, "classmethod") else owner)


def _is_settings(instance: Instance) -> bool:
    return any(one.name == "BaseSettings" for one in instance.cls.library_bases)


def _has_mark(value: Value, *names: str) -> bool:
    return isinstance(value, Function) and any(one.name in names for one in value.marks)
