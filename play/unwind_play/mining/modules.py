"""Load modules and classes. Test code runs in order, and the application's names are worked out when read."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_play.mining import calls, members
from unwind_play.mining.sources import is_test_code
from unwind_play.mining.values import (
    MISSING,
    Class,
    Function,
    Lazy,
    Module,
    Outside,
    Scope,
    Value,
    settled,
)

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_MODULE = "<module>"


def load(vm: Machine, path: str) -> Module:
    if path not in vm.modules:
        module = vm.modules[path] = Module(scope := Scope(path))
        scope.names[_MODULE] = module
        if vm.language == "javascript":
            scope.names |= {"exports": module.exports, "module": {"exports": module.exports}}
        statements = vm.sources.body(path).statements
        if is_test_code(path):
            outer, vm.events = (vm.events, vm.doubt), vm.at_import
            vm.doubt = 0
            try:
                with suppress(*calls.JUMPS.values()):
                    vm.run(statements, scope)
            finally:
                vm.events, vm.doubt = outer
        else:
            _declare_all(vm, statements, scope)
    return vm.modules[path]


def declare(vm: Machine, node: ir.Import | ir.Export, scope: Scope) -> None:
    module = scope.get(_MODULE)
    if isinstance(node, ir.Export):
        value = Lazy(partial(vm.evaluate, node.value, scope))
        module.exports.update({node.name: value}) if node.name else module.stars.append(value)
        return
    if node.form == "star":
        module.stars.append(Lazy(partial(_imported, vm, scope.path, node, None)))
    for name, alias in node.names:
        scope.names[alias] = Lazy(partial(_imported, vm, scope.path, node, name))


def required(vm: Machine, importer: str, specifier: str) -> Value:
    path = vm.sources.javascript.resolve(importer, specifier)
    if path is None or path.endswith(".json"):
        return Outside.called(specifier.removeprefix("node:"))
    module = load(vm, path)
    whole = module.scope.get("module")
    replaced = settled(whole, "exports") if isinstance(whole, dict) and "exports" in whole else module.exports
    return module if replaced is module.exports else replaced


def exported(vm: Machine, module: Module, name: str) -> Value:
    found, path = _offered(vm, module, name, []), module.scope.path
    if found is MISSING and vm.language == "python" and (below := vm.sources.python.submodule(path, name)):
        return load(vm, below)
    return Outside.called(name, is_own=not is_test_code(path)) if found is MISSING else found


def free_name(vm: Machine, name: str, scope: Scope) -> Value:
    module = scope.get(_MODULE)
    found = _offered(vm, module, name, []) if module is not MISSING and vm.language == "python" else MISSING
    return Outside.called(name) if found is MISSING else found


def define_class(vm: Machine, node: ir.Class, scope: Scope) -> Class:
    cls = Class(node.name or "default", Scope(scope.path, scope))
    # A method sees the names around its class.
    around = Scope(scope.path, scope, {ir.OWNER: cls})
    cls.bases = [vm.evaluate(one, scope) for one in node.bases]
    statements = vm.sources.body(scope.path, node.body).statements
    cls.fields = [one for one in statements if isinstance(one, ir.Field)]
    _declare_all(vm, statements, cls.scope, cls, around)
    return cls


def _declare_all(
    vm: Machine, block: ir.Block, scope: Scope, cls: Class | None = None, around: Scope | None = None
) -> None:
    def later(value: ir.Node | None) -> Lazy:
        def compute() -> Value:
            with nullcontext() if is_test_code(scope.path) else vm.unheard():
                made = vm.evaluate(value, scope)
            if isinstance(made, Function) and around and made.scope in (scope, around):
                made.owner, made.scope = cls, around
            return made

        return Lazy(compute)

    for node in block:
        match node:
            case ir.Assign(ir.Name(name) | ir.Member(ir.Name(ir.OWNER), name), value):
                scope.names[name] = later(value)
            case ir.Assign(ir.Member(ir.Member(ir.Name(ir.OWNER), "prototype"), name), value):
                scope.names[name] = later(value)
            case ir.Assign(ir.Member(ir.Name("module"), "exports"), value):
                scope.names["module"] = {"exports": later(value)}
            case ir.Assign(ir.Member(ir.Name("exports") | ir.Member(ir.Name("module")), name), value):
                scope.get(_MODULE).exports[name] = later(value)
            case ir.Field(name, value) if value:
                scope.names[name] = later(value)
            case ir.Import() | ir.Export():
                declare(vm, node, scope)


def _imported(vm: Machine, importer: str, node: ir.Import, name: str | None) -> Value:
    whole: Value
    if vm.language == "javascript":
        whole = required(vm, importer, node.specifier)
        if name == "default" and not (isinstance(whole, Module) and name in whole.exports):
            return whole
    else:
        dotted = node.specifier.partition(".")[0] if node.form == "plain" else node.specifier
        path = vm.sources.python.resolve(importer, dotted)
        whole = Outside.called(dotted) if path is None else load(vm, path)
    return members.member(vm, whole, name) if name else whole


def _offered(vm: Machine, module: Module, name: str, seen: list[Module]) -> Value:
    if name in module.exports:
        return settled(module.exports, name)
    if vm.language != "javascript" and name in module.scope.names:
        return settled(module.scope.names, name)
    stars = (one for one in (star.compute() for star in module.stars) if isinstance(one, Module))
    found = (_offered(vm, one, name, [*seen, module]) for one in stars if one not in seen)
    return next((one for one in found if one is not MISSING), MISSING)
