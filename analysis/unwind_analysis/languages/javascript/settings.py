"""Settings and their defaults: the environment, its validators, node-config, convict and data files."""

import posixpath
import re
from collections.abc import Hashable, Iterator

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.expressions import evaluate_deferred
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
    Postponed,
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

_PARSERS = ("parse", "validateSync", "cast")
_CHECKERS = ("safeParse", "validate")
_ADDS_FIELDS = ("object", "Object", "keys", "shape", "extend", "append")
_CHANGES_VALUE = ("transform", "pipe", "custom", "toLowerCase", "toUpperCase")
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


class Config(Native):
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
    return Config(objects.copy(vm, objects.merge(vm, Obj(), trees), objects.as_setting))


def _convict(vm: Machine, given: Arguments) -> Value:
    def default_of(value: Value, name: str) -> Value | None:
        default = vm.read(value, "default") if isinstance(value, Obj) else None
        return assume(default, name) if default else objects.as_setting(value, name)

    return Config(objects.copy(vm, given.at(0), default_of))


def parse_environment(vm: Machine, method: Value, given: Value | None) -> Value | None:
    """Give what a validator's method makes of the environment, which is the defaults of its fields."""
    if type(given) is not Environment or not isinstance(method, Library) or not method.origin:
        return None
    schema, name = method.origin.source, method.origin.name
    if name not in (*_PARSERS, *_CHECKERS):
        return None
    values = _defaults(vm, _fields(vm, schema))
    return values if name in _PARSERS else Obj(slots={"data": values, "value": values}, is_open=True)


def _settled(vm: Machine, value: Value) -> Value:
    """A schema of settings is the one kind that start-up has to read."""
    source = value.origin.source if isinstance(value, Library) and value.origin else None
    if isinstance(source, Postponed) and isinstance(source.node, ir.Deferred):
        return evaluate_deferred(vm, source.node, source.scope)
    return value


def _calls(vm: Machine, schema: Value) -> Iterator[tuple[str, Arguments]]:
    """Yield the calls that made a schema, from the last one back to any that changes the value."""
    given = None
    while isinstance(schema := _settled(vm, schema), Library) and (origin := schema.origin):
        if origin.name in _CHANGES_VALUE:
            return
        if origin.name and given:
            yield origin.name, given
        given, schema = origin.arguments, origin.source


def _fields(vm: Machine, schema: Value) -> Obj:
    """Read a validator's object, or a JSON Schema's."""
    schema = _settled(vm, schema)
    declared = vm.read(schema, "properties") if isinstance(schema, Obj) else None
    fields = Obj()
    for name, given in reversed(list(_calls(vm, schema))):
        if name == "prop":
            fields.slots[text_of(given.at(0))] = given.at(1)
        elif name in _ADDS_FIELDS and isinstance(more := _settled(vm, given.at(0)), Obj):
            fields.slots |= more.slots
    return declared if isinstance(declared, Obj) else fields


def _default(vm: Machine, schema: Value) -> Value | None:
    """It is given by a method, by an option or, in JSON Schema, by an entry."""
    holders = [_settled(vm, schema)]
    for name, given in _calls(vm, holders[0]):
        if name == "default":
            return given.at(0)
        holders += given.positional[-1:]
    return next(filter(None, (vm.read(one, "default") for one in holders if isinstance(one, Obj))), None)


def _defaults(vm: Machine, fields: Value) -> Value:
    names = list(fields.slots) if isinstance(fields, Obj) else []
    return _assumed({name: _default(vm, vm.member(fields, str(name))) for name in names})


def _assumed(defaults: dict[Hashable, Value | None]) -> Value:
    slots: dict[Hashable, Value] = {
        name: assume(one, str(name))
        if isinstance(one, Const) and not is_none(one)
        else Unknown(f"`{name}` has no default")
        for name, one in defaults.items()
    }
    return Obj(slots=slots, is_open=True)


def _to_instance(vm: Machine, given: Arguments) -> Value:
    """The fields of a class that describes the environment hold the defaults of its variables."""
    cls = given.at(0)
    if not isinstance(cls, Class) or not isinstance(given.at(1), Environment):
        return Library("class-transformer.plainToInstance()")
    instance = classes.instantiate(vm, cls, Arguments())
    names = map(str, instance.slots if isinstance(instance, Obj) else ())
    return _assumed({name: vm.member(instance, name) for name in list(names)})


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys(
        ("env-schema", "env-schema.envSchema"),
        lambda vm, given: _defaults(vm, _fields(vm, vm.member(given.at(0), "schema"))),
    ),
    "convict": _convict,
    **{f"class-transformer.{name}": _to_instance for name in ("plainToInstance", "plainToClass")},
    "@t3-oss/env-core.createEnv": lambda vm, given: _defaults(vm, vm.member(given.at(0), "server")),
    "env-var.get": lambda _, given: _Variable(Const(None, assumed=text_of(given.at(0)) or "a setting")),
    "dotenv.parse": lambda *_: Environment(),
    "envalid.cleanEnv": lambda vm, given: _defaults(vm, given.at(1)),
}
