"""Read a conventional file's exports, without computing the rest of its values."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Lazy,
    Module,
    Unknown,
    Value,
    is_none,
)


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
