"""Tell the names that are the same for every request: a module's, and those that a factory was given."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Const, Scope
from unwind_analysis.flows.syntax import nodes_in

if TYPE_CHECKING:
    from unwind_analysis.flows.machine import FlowMachine


def is_constant(vm: FlowMachine, name: str, value: Const, scope: Scope | None) -> bool:
    while scope and name not in scope.slots:
        scope = scope.parent
    if scope is None or vm.exchange is None or vm.exchange.condition in scope.frame.conditions:
        return False
    paths = {scope.frame.module.path, *(site.path for site in value.sources)}
    return not any(name in _changed_in(vm, path) for path in paths)


def _changed_in(vm: FlowMachine, path: str) -> frozenset[str]:
    return vm.session.memo(("changed names", path), lambda: frozenset(_changed(vm, path, ())), frozenset())


def _changed(vm: FlowMachine, path: str, key: ir.BodyKey) -> Iterator[str]:
    """Yield the names that a function assigns to without declaring them."""
    body = vm.sources.body(path, key)
    for node in nodes_in(body.statements if body else ()):
        match node:
            case ir.Function() | ir.Class():
                yield from _changed(vm, path, node.body)
            case ir.Assign(ir.Name(name, ir.Binding.NEAREST | ir.Binding.MODULE)) if key:
                yield name
