"""Classes of declared fields: dataclasses, named tuples, Pydantic models, settings and enums."""

from collections.abc import Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    EnumMember,
    Handler,
    Lazy,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    assume,
    text_of,
    unknown_from,
)

SETTINGS_BASES = (
    "pydantic_settings.BaseSettings",
    "pydantic.BaseSettings",
    "pydantic.v1.BaseSettings",
    "pydantic_settings.main.BaseSettings",
)
ENUM_BASES = ("enum.Enum", "enum.StrEnum", "enum.IntEnum", "strenum.StrEnum")
FIELD_FUNCTIONS = (
    *("pydantic.Field", "pydantic.v1.Field", "pydantic.fields.Field", "dataclasses.field"),
    *("attrs.field", "attr.field", "attr.ib"),
)


class _Factory(Builtin):
    """A default that is made anew for each instance."""


class _NamedTuple(Native):
    is_closed = True

    def __init__(self, fields: dict[str, Value]) -> None:
        super().__init__()
        self._fields = fields
        self.slots.update(fields.items())

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "_replace":
            return Builtin(lambda _, given: _NamedTuple(self._fields | given.named))
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return vm.item(Seq(self.items()), key)

    def items(self) -> list[Value]:
        return list(self._fields.values())


def _named_tuple_class(vm: Machine, given: Arguments) -> Value:
    listed = given.at(1, "field_names")
    text = text_of(listed)
    names = text.replace(",", " ").split() if text else [text_of(one) or "" for one in vm.items(listed)]
    if not all(names):
        return unknown_from(listed)
    lacking = Unknown("a field has its default")
    return Builtin(
        lambda _, own: _NamedTuple({name: own.get(n, name) or lacking for n, name in enumerate(names)})
    )


def initialise(vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
    line = (
        [cls for cls in classes.ancestry(vm, instance.cls) if isinstance(cls, Class)] if instance.cls else []
    )
    for cls in line:
        classes.prepare(vm, cls)
    declared = {field.name: (field, cls) for cls in reversed(line) for field in cls.fields}
    is_settings = bool(line) and classes.inherits(vm, line[0], SETTINGS_BASES)
    is_assumed = is_settings or bool(arguments and arguments.is_open)

    def default(name: str) -> Value:
        field, cls = declared[name]
        found = classes.find(vm, list(line), name, line[0]) or Unknown(f"`{name}` has no default")
        if isinstance(found, Library) and found.path.removesuffix("()") in FIELD_FUNCTIONS and found.origin:
            found = _field(vm, found.origin.arguments or Arguments())
        value = vm.call(found) if isinstance(found, _Factory) else found
        return vm.declare(
            _as_setting(vm, value, name) if is_assumed else value,
            field.annotation,
            field.full_type,
            cls.scope,
        )

    for position, (name, (field, cls)) in enumerate(declared.items()):
        if given := arguments and arguments.get(position, name):
            vm.write(instance, name, vm.declare(given, field.annotation, field.full_type, cls.scope))
        else:
            vm.write(instance, name, Lazy(partial(default, name)))
    if arguments and (after := classes.find(vm, list(line), "__post_init__", instance)):
        vm.call(after)


def make_enum_members(vm: Machine, cls: Class) -> None:
    names = [name for name, value in cls.slots.items() if isinstance(value, Const | Library | Lazy)]
    if not names or not classes.inherits(vm, cls, ENUM_BASES):
        return
    last = 0
    for name in names:
        value = vm.read(cls, name)
        if isinstance(value, Library) and value.path == "enum.auto()":
            value = _automatic_value(vm, cls, str(name), last)
        if isinstance(value, Const):
            cls.slots[name] = EnumMember(value.value, value.sources, value.assumed, str(name))
            last = value.value if isinstance(value.value, int) else last


def _automatic_value(vm: Machine, cls: Class, name: str, last: int) -> Value:
    if own := classes.find(vm, classes.ancestry(vm, cls), "_generate_next_value_", cls):
        return vm.call_with(own, Arguments([Const(name)], is_open=True))
    if classes.inherits(vm, cls, ("strenum.StrEnum",)):
        return Const(name)
    return Const(name.lower() if classes.inherits(vm, cls, ("enum.StrEnum",)) else last + 1)


def _as_setting(vm: Machine, value: Value, name: str) -> Value:
    """Mark a default as assumed, and so the fields of a nested group of settings."""
    if not isinstance(value, Obj) or value.cls is None:
        return assume(value, name)

    def field(key: Hashable) -> Value:
        return _as_setting(vm, vm.read(value, key) or NONE, f"{name}.{key}")

    return Obj(value.cls, native=value.native, slots={key: Lazy(partial(field, key)) for key in value.slots})


def _make_default(factory: Value, calls: list[ir.Call | ir.Decorate], vm: Machine, given: Arguments) -> Value:
    """Call a default's factory as if from the field's declaration, which is where a router is then made."""
    with vm.detached():
        vm.call_stack += calls
        return vm.call(factory)


def _field(vm: Machine, given: Arguments) -> Value:
    if factory := given.named.get("default_factory") or given.named.get("factory"):
        return _Factory(partial(_make_default, factory, list(vm.call_stack[-1:])))
    return given.get(0, "default") or Unknown("a field has no default")


FUNCTIONS: dict[str, Handler] = dict.fromkeys(FIELD_FUNCTIONS, _field) | {
    "collections.namedtuple": _named_tuple_class
}
