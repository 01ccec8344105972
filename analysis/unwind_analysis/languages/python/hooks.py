"""pluggy: calling a hook runs the project's implementations of it.

Where the plugins are not known, as when they come from `sys.modules` or from entry points, every module
that implements the hook counts. One that start-up has not imported counts only conditionally.
"""

from functools import partial
from typing import NamedTuple

from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Conditions,
    Handler,
    Module,
    Native,
    Obj,
    Unknown,
    Value,
    innermost_function,
    is_none,
)

_IMPLEMENTS = "<hookimpl>"
_SPECIFIES = "<hookspec>"


class _Implementation(NamedTuple):
    function: Value
    options: Value
    conditions: Conditions


class _PluginManager(Native):
    def __init__(self, vm: Machine) -> None:
        super().__init__()
        self._born = vm.conditions
        self._plugins: dict[Value, Conditions] = {}
        self._specifications: list[Value] = []
        self._has_unknown_plugins = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "register":
                return Builtin(lambda _, given: vm.each(given.at(0, "plugin"), partial(self._register, vm)))
            case "load_setuptools_entrypoints":
                return Builtin(lambda *_: self._register(vm, Unknown("it is an entry point")))
            case "add_hookspecs":
                return Builtin(self._add_specifications)
            case "hook":
                return _Hooks(self)
        return None

    def call_hook(self, name: str, vm: Machine, given: Arguments) -> Value:
        results = vm.new_list([])
        found = self._implementations(vm, name)[::-1]
        found.sort(key=lambda one: _has(vm, one.options, "trylast") - _has(vm, one.options, "tryfirst"))
        is_first_only = any(
            _has(vm, _marked(members.find_member(vm, holder, name), _SPECIFIES), "firstresult")
            for holder in (self._specifications if found else ())
        )
        for function, options, conditions in found:
            with vm.under(conditions):
                result = vm.call_with(function, Arguments(named=dict(given.named), is_open=given.is_open))
                if not (is_none(result) or _has(vm, options, "wrapper") or _has(vm, options, "hookwrapper")):
                    vm.append(results, [result])
            if is_first_only and results.items:
                return results.items[0]
        return NONE if is_first_only else results

    def _register(self, vm: Machine, plugin: Value) -> Value:
        if isinstance(plugin, Module | Obj | Class):
            self._plugins.setdefault(plugin, vm.conditions_since(self._born))
        elif not is_none(plugin):
            self._has_unknown_plugins = True
        return Unknown("it is the name of a plugin")

    def _add_specifications(self, vm: Machine, given: Arguments) -> Value:
        self._specifications.append(given.at(0, "module_or_class"))
        return NONE

    def _implementations(self, vm: Machine, name: str) -> list[_Implementation]:
        plugins = dict(self._plugins)
        for path in vm.sources.mentioning(name) if self._has_unknown_plugins else ():
            module = vm.module(path)
            is_imported = module.scope is not None
            plugins.setdefault(module, () if is_imported else (circumstance(f"if {path} is a plugin"),))
        found: dict[Value | None, _Implementation] = {}
        for plugin, conditions in plugins.items():
            function = members.find_member(vm, plugin, name)
            if function and (options := _marked(function, _IMPLEMENTS)) is not NONE:
                key = function if isinstance(function, Bound) else innermost_function(function)
                found.setdefault(key, _Implementation(function, options, conditions))
        return list(found.values())


class _Hooks(Native):
    def __init__(self, manager: _PluginManager) -> None:
        super().__init__()
        self._manager = manager

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(partial(self._manager.call_hook, name))


def _marker(mark: str) -> Handler:
    """Model a marker, which decorates both with and without options."""

    def decorate(options: dict[str, Value], vm: Machine, given: Arguments) -> Value:
        function = given.get(0, "function")
        if function is None:
            return Builtin(partial(decorate, given.named))
        if isinstance(function, Closure):
            function.slots[mark] = Obj(slots=dict(options.items()))
        return function

    return lambda *_: Builtin(partial(decorate, {}))


def _marked(function: Value | None, mark: str) -> Value:
    plain = function.function if isinstance(function, Bound) else function
    return plain.slots.get(mark, NONE) if isinstance(plain, Closure) else NONE


def _has(vm: Machine, options: Value, name: str) -> bool:
    return isinstance(options, Obj) and bool(truth(vm, options.slots.get(name, NONE)).guess)


FUNCTIONS: dict[str, Handler] = {
    "pluggy.PluginManager": lambda vm, given: _PluginManager(vm),
    "pluggy.HookimplMarker": _marker(_IMPLEMENTS),
    "pluggy.HookspecMarker": _marker(_SPECIFIES),
}
