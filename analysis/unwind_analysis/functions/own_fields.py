"""The fields of its own object that a method reads and writes."""

from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Closure
from unwind_analysis.functions.bodies import Owned
from unwind_analysis.functions.surveyor import Reach


def own_fields(vm: Machine, method: Closure, bodies: list[Owned]) -> Iterator[Reach]:
    """Only Ruby's methods have no owner, and there every field starts with `@`."""
    line = (
        [one for one in classes.ancestry(vm, method.owner) if isinstance(one, Class)] if method.owner else []
    )
    for cls in line:
        classes.prepare(vm, cls)
    own, bare = _name_of_this(vm, method), _bare_fields(line, bodies)
    for body in bodies:
        for node, parent in body.nodes:
            match node:
                case ir.Member(ir.Name(owner), name) if owner == own and (line or name.startswith("@")):
                    before = (ir.label(ir.Name(owner)) or "") if line else ""
                case ir.Name(name) if name in bare:
                    before = ""
                case _:
                    continue
            is_called = isinstance(parent, ir.Call) and parent.callee is node
            if not is_called and not any(isinstance(vm.read(cls, name), Closure) for cls in line):
                is_set = isinstance(parent, ir.Assign | ir.Part) and parent.target is node
                yield Reach("writes" if is_set else "reads", name, "project", owner=before)


def _name_of_this(vm: Machine, method: Closure) -> str | None:
    if not vm.language.passes_self:
        return ir.THIS
    body = vm.sources.body(method.node.at.path, method.node.body)
    return (
        body.parameters[0].name
        if body and body.parameters and method.flavor is not ir.Flavor.STATIC
        else None
    )


def _bare_fields(line: list[Class], bodies: list[Owned]) -> set[str]:
    """Where members are declared for reflection, a field needs no `this` unless a variable hides it."""
    fields = (one for cls in line for one in cls.fields if one.declaration and one.at)
    declared = {one.name for one in fields if not isinstance(one.value, ir.Function)}
    nodes = (node for body in bodies for node, _ in body.nodes)
    hiding = {one.name for one in nodes if isinstance(one, ir.Name) and one.binding is not ir.Binding.NEAREST}
    return declared - hiding if line and line[0].node.declaration else set()
