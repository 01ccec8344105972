"""Classes that are made of declared fields: dataclasses, Pydantic models, settings and enums."""

from unwind_analysis.evaluate import bindings, classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Const,
    EnumMember,
    Handler,
    Library,
    Obj,
    Unknown,
    Value,
    assume,
    derive,
)

_SETTINGS_BASES = (
    "pydantic_settings.BaseSettings",
    "pydantic.BaseSettings",
    "pydantic.v1.BaseSettings",
    "pydantic_settings.main.BaseSettings",
)
_ENUM_BASES = ("enum.Enum", "enum.StrEnum", "enum.IntEnum")


class _Factory(Builtin):
    """A default that is made anew for each instance."""


def initialise(vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
    line = (
        [cls for cls in classes.ancestry(vm, instance.cls) if isinstance(cls, Class)] if instance.cls else []
    )
    for cls in line:
        classes.prepare(vm, cls)
    declared = {field.name: (field, cls) for cls in reversed(line) for field in cls.fields}
    is_settings = bool(line) and classes.inherits(vm, line[0], _SETTINGS_BASES)
    for position, (name, (field, cls)) in enumerate(declared.items()):
        value = arguments.get(position, name) if arguments else None
        if value is None:
            default = classes.find(vm, list(line), name, line[0])
            value = vm.call(default) if isinstance(default, _Factory) else default
            if is_settings or (arguments and arguments.is_open):
                value = _as_setting(value or Unknown(f"the setting `{name}` has no default"), name)
        if value is not None:
            vm.write(instance, name, bindings.declare(vm, value, field.annotation, cls.scope))
    if arguments and (after := classes.find(vm, list(line), "__post_init__", instance)):
        vm.call(after)


def make_enum_members(vm: Machine, cls: Class) -> None:
    names = [name for name, value in cls.slots.items() if isinstance(value, Const | Library)]
    if not names or not classes.inherits(vm, cls, _ENUM_BASES):
        return
    for name in names:
        value = cls.slots[name]
        if isinstance(value, Library) and classes.inherits(vm, cls, ("enum.StrEnum",)):
            value = derive(str(name).lower(), [])
        if isinstance(value, Const):
            cls.slots[name] = EnumMember(value.value, value.sources, value.assumed, str(name))


def _as_setting(value: Value, name: str) -> Value:
    """Mark a default as assumed, and so the fields of a nested group of settings."""
    if isinstance(value, Obj) and value.cls:
        for key, held in value.slots.items():
            value.slots[key] = assume(held, f"{name}.{key}")
    return assume(value, name)


def _field(vm: Machine, given: Arguments) -> Value:
    if factory := given.named.get("default_factory"):
        return _Factory(lambda *_: vm.call(factory))
    return given.get(0, "default") or Unknown("a field has no default")


FUNCTIONS: dict[str, Handler] = dict.fromkeys(
    ("pydantic.Field", "pydantic.v1.Field", "dataclasses.field", "attrs.field", "attr.field"), _field
)
