"""Settings and their defaults: the environment, its validators, node-config, convict and data files."""

import posixpath
import re
from collections.abc import Hashable

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    Arguments,
    Builtin,
    Class,
    Const,
    Handler,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    assume,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import filesystem
from unwind_analysis.languages.data import json_value, yaml_value
from unwind_analysis.languages.javascript import objects

_ZOD = ("zod", "zod.z", "zod/v4", "zod/v4.z", "zod/v3", "zod/v3.z")
_JOI = ("joi", "@hapi/joi")
_SCALARS = ("string", "number", "enum", "coerce.string", "coerce.number")
_CHANGES_VALUE = ("transform", "pipe", "custom", "toLowerCase", "toUpperCase")
_FLUENT = ("fluent-json-schema", "fluent-json-schema.S", "fluent-schema")
_YAML = (".yaml", ".yml")
_SETTINGS_FILE = re.compile(r"config|settings", re.IGNORECASE)
# node-config's files for the default environment, the weakest first.
_CONFIG_FILES = [
    f"config/{name}.{suffix}"
    for name in ("default", "development")
    for suffix in ("js", "cjs", "ts", "json", "yaml", "yml")
]
_DEFAULT_ENVIRONMENTS = ("development", "dev", "default", "local")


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
        if name == "prop" and isinstance(self.fields, Obj):
            return _Schema(fields=Obj(slots={**self.fields.slots, text_of(given.at(0)): given.at(1)}))
        if name not in ("parse", "safeParse", "validate"):
            return _Schema() if name in _CHANGES_VALUE else self
        if not isinstance(given.at(0), Environment):
            return Library(f"a validator's {name}()")
        values = _defaults(vm, self.fields)
        return values if name == "parse" else Obj(slots={"data": values, "value": values}, is_open=True)


class _Variable(Native):
    """What env-var gives for a name."""

    def __init__(self, value: Const) -> None:
        super().__init__()
        self._value = value

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "default":
            return Builtin(self._with_default)
        if name in ("required", "example", "asString"):
            return Builtin(lambda *_: self._value if name == "asString" else self)
        return None

    def _with_default(self, vm: Machine, given: Arguments) -> Value:
        default = assume(given.at(0), self._value.assumed)
        return _Variable(default) if isinstance(default, Const) else unknown_from(default)


class _Config(Native):
    """What node-config and convict give: a tree of settings, read by a dotted name."""

    def __init__(self, values: Value) -> None:
        super().__init__()
        self._values = values

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("get", "has"):
            return Builtin(self._get if name == "get" else lambda *_: Unknown("it is a setting"))
        if name in ("validate", "load", "loadFile"):
            return Builtin(lambda *_: self)
        if name == "getProperties":
            return Builtin(lambda *_: self._values)
        return self._get(vm, Arguments([Const(name)]))

    def _get(self, vm: Machine, given: Arguments) -> Value:
        found = objects.look_up(vm, self._values, given.at(0)) if given.positional else self._values
        return Unknown(f"`{text_of(given.at(0))}` has no default") if is_none(found) else found


def read_data(vm: Machine, path: str) -> Value:
    """Read JSON or YAML. The switches in a file of settings are flags, which a deployment may turn."""

    def as_flag(value: Value, name: str) -> Value | None:
        return assume(value, name) if isinstance(value, Const) and isinstance(value.value, bool) else None

    tree = yaml_value(vm, path) if path.endswith(_YAML) else json_value(vm, path)
    return objects.copy(vm, tree, as_flag) if _SETTINGS_FILE.search(path) else tree


def read_for_environment(vm: Machine, location: str) -> Value | None:
    """Where the environment's name fills a gap in a file's name, that of development holds the defaults."""
    paths = (filesystem.relative(vm.sources, location.replace(GAP, name)) for name in _DEFAULT_ENVIRONMENTS)
    path = next((one for one in paths if one and vm.sources.is_file(one)), None)
    return objects.copy(vm, read_data(vm, path), objects.as_setting) if path else None


def node_config(vm: Machine, folder: str) -> Value | None:
    """Return what the package `config` gives the package in this folder, if it has files to read."""
    paths = list(filter(vm.sources.is_file, (posixpath.join(folder, name) for name in _CONFIG_FILES)))
    require = paths and vm.language.global_name(vm, "require", vm.module(paths[0]))
    if not require:
        return None
    loaded = [
        read_data(vm, path)
        if path.endswith(_YAML)
        else vm.call(require, Const(filesystem.absolute(vm.sources, path)))
        for path in paths
    ]
    trees = [one if isinstance(one, Obj) else vm.member(one, "default") for one in loaded]
    return _Config(objects.copy(vm, objects.merge(vm, Obj(), trees), objects.as_setting))


def _convict(vm: Machine, given: Arguments) -> Value:
    def default_of(value: Value, name: str) -> Value | None:
        default = vm.read(value, "default") if isinstance(value, Obj) else None
        return assume(default, name) if default else objects.as_setting(value, name)

    return _Config(objects.copy(vm, given.at(0), default_of))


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
    schema = vm.member(options, "schema")
    if isinstance(schema, _Schema):
        return _defaults(vm, schema.fields)
    declared = vm.member(schema, "properties")
    names = map(str, declared.slots if isinstance(declared, Obj) else ())
    fields = Obj()
    for name in names:
        default = vm.member(vm.member(declared, name), "default")
        fields.slots[name] = _Schema(None if is_none(default) else default)
    return _defaults(vm, fields)


def _to_instance(vm: Machine, given: Arguments) -> Value:
    """The fields of a class that describes the environment hold the defaults of its variables."""
    cls = given.at(0)
    if not isinstance(cls, Class) or not isinstance(given.at(1), Environment):
        return Library("class-transformer.plainToInstance()")
    instance = classes.instantiate(vm, cls, Arguments())
    names = map(str, instance.slots if isinstance(instance, Obj) else ())
    return _defaults(vm, Obj(slots={name: _Schema(vm.member(instance, name)) for name in list(names)}))


def _envalid_field(vm: Machine, given: Arguments) -> Value:
    options = given.at(0)
    return _Schema(vm.read(options, "default") if isinstance(options, Obj) else None)


FUNCTIONS: dict[str, Handler] = {
    **{f"{package}.{kind}": lambda *_: _Schema() for package in _ZOD + _JOI + _FLUENT for kind in _SCALARS},
    **{f"{package}.object": lambda *_: _Schema(fields=Obj()) for package in _FLUENT},
    **{f"{package}.object": lambda _, given: _Schema(fields=given.at(0)) for package in _ZOD + _JOI},
    **dict.fromkeys(
        ("env-schema", "env-schema.envSchema"), lambda vm, given: _json_schema_defaults(vm, given.at(0))
    ),
    "convict": _convict,
    **{f"class-transformer.{name}": _to_instance for name in ("plainToInstance", "plainToClass")},
    "@t3-oss/env-core.createEnv": lambda vm, given: _defaults(vm, vm.member(given.at(0), "server")),
    "env-var.get": lambda _, given: _Variable(Const(None, assumed=text_of(given.at(0)) or "a setting")),
    **dict.fromkeys(("envalid.str", "envalid.num"), _envalid_field),
    "dotenv.parse": lambda *_: Environment(),
    "envalid.cleanEnv": lambda vm, given: _defaults(vm, given.at(1)),
}
