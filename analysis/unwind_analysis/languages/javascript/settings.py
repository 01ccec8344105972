"""The defaults that Zod, Joi, envalid and env-schema give to settings that they read from the environment."""

from collections.abc import Hashable

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Handler,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    assume,
    is_none,
)

_ZOD = ("zod", "zod.z", "zod/v4.z", "zod/v3.z")
_JOI = ("joi", "@hapi/joi")
_CHANGES_VALUE = ("transform", "pipe", "custom", "toLowerCase", "toUpperCase")


class Environment(Native):
    """`process.env`, in which every variable is unset by default."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Const(None, assumed=name)


class _Schema(Native):
    """A schema, of which only the default or the fields matter. Any other method gives the schema again."""

    def __init__(self, default: Value | None = None, fields: Value | None = None) -> None:
        super().__init__()
        self.default = default
        self.fields = fields

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda _, given: self._method(vm, name, given))

    def _method(self, vm: Machine, name: str, given: Arguments) -> Value:
        if name in ("default", "keys"):
            return _Schema(default=given.at(0)) if name == "default" else _Schema(fields=given.at(0))
        if name not in ("parse", "safeParse", "validate"):
            return _Schema() if name in _CHANGES_VALUE else self
        if not isinstance(given.at(0), Environment):
            return Library(f"a validator's {name}()")
        values = _defaults(vm, self.fields)
        return values if name == "parse" else Obj(slots={"data": values, "value": values}, is_open=True)


def _defaults(vm: Machine, fields: Value | None) -> Value:
    slots: dict[Hashable, Value] = {}
    for name in fields.slots if isinstance(fields, Obj) else ():
        schema = vm.read(fields, name) if isinstance(fields, Obj) else None
        default = schema.default if isinstance(schema, _Schema) else None
        slots[name] = (
            assume(default, str(name)) if isinstance(default, Const) else Unknown(f"`{name}` has no default")
        )
    return Obj(slots=slots, is_open=True)


def _json_schema_defaults(vm: Machine, options: Value) -> Value:
    declared = vm.member(vm.member(options, "schema"), "properties")
    names = map(str, declared.slots if isinstance(declared, Obj) else ())
    fields = Obj()
    for name in names:
        default = vm.member(vm.member(declared, name), "default")
        fields.slots[name] = _Schema(None if is_none(default) else default)
    return _defaults(vm, fields)


def _envalid_field(vm: Machine, given: Arguments) -> Value:
    options = given.at(0)
    return _Schema(vm.read(options, "default") if isinstance(options, Obj) else None)


FUNCTIONS: dict[str, Handler] = {
    **{f"{package}.string": lambda *_: _Schema() for package in _ZOD + _JOI},
    **{f"{package}.object": lambda _, given: _Schema(fields=given.at(0)) for package in _ZOD + _JOI},
    **dict.fromkeys(
        ("env-schema", "env-schema.envSchema"), lambda vm, given: _json_schema_defaults(vm, given.at(0))
    ),
    "envalid.str": _envalid_field,
    "envalid.cleanEnv": lambda vm, given: _defaults(vm, given.at(1)),
}
