"""`app.config`. What the project puts there are defaults, which a deployment may change."""

import json
import posixpath
import tomllib
from functools import partial
from typing import NamedTuple

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Choice,
    Class,
    Conditions,
    Const,
    Many,
    Maybe,
    Module,
    Native,
    Obj,
    Unknown,
    Value,
    assume,
    text_of,
)


class _Layer(NamedTuple):
    source: Value
    conditions: Conditions


class Config(Native):
    """Slots hold what was assigned. Objects are kept whole, so that only settings in use are evaluated."""

    def __init__(self, folder: str, born: Conditions) -> None:
        super().__init__()
        self._folder = folder
        self._born = born
        self._layers: list[_Layer] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "get" | "setdefault":
                return Builtin(partial(self._get, keeps=name == "setdefault"))
            case "from_object":
                return Builtin(
                    lambda _, given: self._add(vm, vm.each(given.at(0, "obj"), partial(_load, vm)))
                )
            case "from_pyfile" | "from_file" | "from_json":
                return Builtin(lambda _, given: self._add(vm, self._file(vm, given.at(0, "filename"))))
            case "from_mapping" | "update":
                return Builtin(lambda _, given: self._add(vm, vm.library["dict"](vm, given)))
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        name = text_of(key)
        return (name and self._find(vm, name)) or Unknown(f"`{name or 'a setting'}` has no default")

    def _get(self, vm: Machine, given: Arguments, *, keeps: bool) -> Value:
        name, default = text_of(given.at(0)), given.get(1, "default")
        if name is None or default is None or self._find(vm, name):
            return vm.item(self, given.at(0))
        if keeps:
            vm.write(self, name, default)
        return assume(default, name)

    def _find(self, vm: Machine, name: str) -> Value | None:
        assigned = vm.read(self, name)
        if assigned and not isinstance(assigned, Maybe):
            return assume(assigned, name)
        options = list(assigned.options) if isinstance(assigned, Maybe) else []
        for source, conditions in reversed(self._layers):
            if found := _setting(vm, source, name):
                options.append((conditions, found))
                if not conditions:
                    break
        # What is set only when some other setting is changed is not the default.
        usual = [one for one in options if all(c.is_default is not False for c in one[0])] or options
        if len(usual) == 1 or (usual and all(c.is_default for c in usual[0][0])):
            return assume(usual[0][1], name)
        if usual and not usual[-1][0]:
            usual[-1] = (tuple(when[0].opposite for when, _ in usual[:-1]), usual[-1][1])
        return choose((when, assume(one, name)) for when, one in usual) if usual else None

    def _add(self, vm: Machine, source: Value) -> Value:
        self._layers.append(_Layer(source, vm.conditions_since(self._born)))
        for name in list(self.slots):
            if found := _setting(vm, source, str(name)):
                vm.write(self, name, found)
        return Unknown("a file may be missing")

    def _file(self, vm: Machine, location: Value) -> Value:
        name = text_of(concatenate(vm, [location]))
        if not name:
            return NONE
        if name.startswith("/"):
            path = name.partition(f"/{vm.sources.root_name}/")[2]
        else:
            path = posixpath.normpath(posixpath.join(self._folder, name))
        if not path or path.startswith(".."):
            return NONE
        if path.endswith(".py"):
            return vm.module(path) if vm.sources.is_file(path) else NONE
        return _read_settings(path, vm.sources.data(path) or b"")


def import_string(vm: Machine, given: Arguments) -> Value:
    """Model Werkzeug's import of `package.module`, `module.name` or `module:name`."""

    def load(dotted: Value) -> Value:
        module, _, name = (text_of(dotted) or "").replace(":", ".").rpartition(".")
        found = vm.library["importlib.import_module"](vm, Arguments([Const(module) if module else dotted]))
        found = vm.member(found, name) if module else found
        if isinstance(found, Module) and found.path.endswith(".py"):
            vm.load(found)
        return found

    return vm.each(given.at(0, "import_name"), load)


def find_modules(vm: Machine, given: Arguments) -> Value:
    """Model Werkzeug's listing of a package's modules."""
    package = given.at(0, "import_path")
    options = (given.at(1, "include_packages"), given.at(2, "recursive"))
    lists_packages, is_recursive = (isinstance(one, Const) and bool(one.value) for one in options)
    folders = vm.member(import_string(vm, Arguments([package])), "__path__")
    walk = vm.library["pkgutil.walk_packages" if is_recursive else "pkgutil.iter_modules"]
    found: list[Value] = []
    for one in vm.items(walk(vm, Arguments([folders, concatenate(vm, [package, Const(".")])]))):
        is_package = vm.member(one, "ispkg")
        if isinstance(one, Many):
            found.append(one)
        elif lists_packages or not (isinstance(is_package, Const) and is_package.value):
            found.append(vm.member(one, "name"))
    return vm.new_list(found)


def _load(vm: Machine, source: Value) -> Value:
    return import_string(vm, Arguments([source])) if text_of(source) else source


def _setting(vm: Machine, source: Value, name: str) -> Value | None:
    if isinstance(source, Choice):
        found = [(when, value) for when, one in source.options if (value := _setting(vm, one, name))]
        return (found[0][1] if len(found) == 1 else choose(found)) if found else None
    if isinstance(source, Obj) and source.is_map:
        return vm.read(source, name)
    is_object = isinstance(source, Module | Class | Obj) and name.isupper()
    return members.find_member(vm, source, name) if is_object else None


def _read_settings(path: str, data: bytes) -> Value:
    """Read the scalars of a JSON or TOML file."""
    try:
        found = (tomllib.loads if path.endswith(".toml") else json.loads)(data.decode())
    except (ValueError, RecursionError):
        return NONE
    settings = Obj(is_map=True)
    for name, value in found.items() if isinstance(found, dict) else ():
        is_scalar = value is None or isinstance(value, str | int | float)
        settings.slots[name] = Const(value) if is_scalar else Unknown(f"`{name}` is a table in {path}")
    return settings
