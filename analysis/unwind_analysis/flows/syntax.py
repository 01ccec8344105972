"""Questions about the IR that a tracer has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from unwind_analysis import ir

if TYPE_CHECKING:
    from unwind_analysis.flows.machine import FlowMachine

Branch = ir.If | ir.Ternary | ir.Logical | ir.Each | ir.While


def nodes_in(nodes: Iterable[object]) -> Iterator[ir.Node]:
    """Yield these nodes and all within them, but not the bodies of nested functions."""
    pending = list(nodes)[::-1]
    while pending:
        one = pending.pop()
        if type(one) is tuple:
            pending += reversed(one)
        elif isinstance(one, ir.Node):
            yield one
            pending += (getattr(one, name) for name in reversed(getattr(one, "__slots__", ())))


def branch_at(vm: FlowMachine, site: ir.Site) -> Branch | None:
    key = site.path, site.body
    if key not in vm.branches:
        body = vm.sources.body(*key)
        nodes = nodes_in(body.statements if body else ())
        vm.branches[key] = {one.at: one for one in reversed(list(nodes)) if isinstance(one, Branch)}
    return vm.branches[key].get(site)


def outermost_call(node: ir.Node) -> ir.Call | None:
    """Return the call that an expression only passes on."""
    while isinstance(node, ir.Cast) or (isinstance(node, ir.Operator) and len(node.operands) == 1):
        if isinstance(node, ir.Operator) and node.operator == "not":
            return None
        node = node.value if isinstance(node, ir.Cast) else node.operands[0]
    return node if isinstance(node, ir.Call) else node.call if isinstance(node, ir.Opaque) else None


def target_name(target: ir.Node) -> str | None:
    """Of several targets, the first is the one that matters: `[order] = …`, `order, err := …`."""
    if isinstance(target, ir.Unpack) and (target.by_position or len(target.parts) == 1):
        return target_name(target.parts[0].target) if target.parts else None
    return target.name if isinstance(target, ir.Name) else None
