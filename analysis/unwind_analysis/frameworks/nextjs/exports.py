"""Read a conventional file's exports, without computing the rest of its values."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Closure,
    Lazy,
    Module,
    Unknown,
    Value,
    innermost_function,
    is_none,
)
from unwind_analysis.routing.records import Callee


class Export(NamedTuple):
    name: str
    value: Value
    at: ir.Site


def exports_of(vm: Machine, path: str, names: tuple[str, ...]) -> Iterator[Export]:
    module, sites = _load(vm, path), _export_sites(vm, path)
    for name in names:
        if not sites:
            yield from _assigned(vm, module, name)
        elif name in sites or (
            None in sites and name != "default" and name in members.module_names(vm, module)
        ):
            yield Export(name, _read(vm, module, name), sites.get(name) or sites[None])


def hidden_exports(vm: Machine, path: str) -> Iterator[tuple[ir.Site, Value]]:
    """Yield each `export *` from a module that is not the project's, whose names are therefore not known."""
    if at := _export_sites(vm, path).get(None):
        yield from (
            (at, star) for star in members.star_modules(vm, _load(vm, path)) if not isinstance(star, Module)
        )


def unwrapped(vm: Machine, export: Export) -> tuple[list[Callee], Value | None]:
    """Return the wrappers that an export is written with, outermost first, and what the last one is given.

    Their results cannot say this, since a wrapper often passes a function of its own on to another.
    """
    statements, scope = _statements(vm, export.at.path), vm.load(vm.module(export.at.path))
    bound = {
        one.target.name: one.value
        for one in statements
        if isinstance(one, ir.Assign) and isinstance(one.target, ir.Name)
    }
    written = next(
        (one.value for one in statements if isinstance(one, ir.Export | ir.Assign) and one.at == export.at),
        None,
    )
    wrappers: list[Callee] = []
    inner = None
    while isinstance(written, ir.Name | ir.Call):
        if isinstance(written, ir.Name):
            written = bound.pop(written.name, None)
            continue
        given = vm.last_arguments.get(written.at) or Arguments()
        functions = [
            pair for pair in zip(given.positional, given.written, strict=True) if innermost_function(pair[0])
        ]
        if not functions:
            break
        wrapper = vm.eval(written.callee, scope) if isinstance(written.callee, ir.Name) else None
        wrappers.append(
            Callee(
                ir.label(written.callee), definition=wrapper.node.at if isinstance(wrapper, Closure) else None
            )
        )
        inner, written = functions[-1]
    return wrappers, inner


def _load(vm: Machine, path: str) -> Module:
    module = vm.module(path)
    vm.force(Lazy(lambda: vm.load(module)))
    return module


def _read(vm: Machine, module: Module, name: str) -> Value:
    with vm.budget.for_wiring():
        return vm.force(Lazy(lambda: vm.member(module, name))) or NONE


def _export_sites(vm: Machine, path: str) -> dict[str | None, ir.Site]:
    return {one.name: one.at for one in _statements(vm, path) if isinstance(one, ir.Export) and one.at}


def _assigned(vm: Machine, module: Module, name: str) -> Iterator[Export]:
    """Read a CommonJS export. Its place is the assignment's target."""
    value = _read(vm, module, name)
    targets = ("module.exports", f"exports.{name}", f"module.exports.{name}")
    assignments = (one for one in _statements(vm, module.path)[::-1] if isinstance(one, ir.Assign))
    at = next((one.at for one in assignments if ir.label(one.target) in targets), None)
    if at and not is_none(value) and not (isinstance(value, Unknown) and name != "default"):
        yield Export(name, value, at)


def _statements(vm: Machine, path: str) -> ir.Block:
    body = vm.sources.body(path, ())
    return body.statements if body else ()
