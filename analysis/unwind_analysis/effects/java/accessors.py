"""Getters and setters are fields, not calls: those that are written out, Lombok's, and a record's."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.java.calls import Target, restate, target_of, this_of
from unwind_analysis.effects.java.settings import setting_in
from unwind_analysis.effects.java.values import field_of, instances_in
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Class, Const, Native, Obj, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import body_of

_ACCESSOR = re.compile(r"(?:get|is|set)([A-Z])(\w*)")


class _Builder(Native):
    def __init__(self, instance: Obj) -> None:
        super().__init__()
        self.instance = instance


class JavaAccessors(Effect):
    name = "java-accessors"
    title = "Getters, setters and Lombok"
    covers = "Plain accessors, a record's components, and what Lombok writes for accessors and `@Builder`"
    omits = "Lombok's `@With` and `toBuilder`"

    def perform(self, call: Call) -> Value | None:
        if isinstance(builder := call.receiver, _Builder):
            if call.name == "build":
                return builder.instance
            self.vm.write(builder.instance, call.name, call.arguments.at(0))
            return builder
        target, count = target_of(call), len(call.arguments.positional)
        if target is None or count > 1:
            return None
        if isinstance(target.receiver, Class):
            is_lombok = call.name == "builder" and target.method is None
            return _Builder(Obj(target.cls)) if is_lombok else None
        name = _accessed_by(self.vm, target.method) if target.method else _name_in(call.name)
        if not name or not (field := field_of(self.vm, target.cls, name)):
            return None
        if count:
            return self._set(call, target, name)
        restate(call.tracer, call.node, ir.Member(_owner_in(call.node), name))
        if step := setting_in(self.session, target.cls, field):
            call.stands_for(call.tracer.add(step))
        return self._get(target, name)

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        """A field may be named without `this`."""
        this = this_of(tracer) if isinstance(node, ir.Name) else None
        if isinstance(node, ir.Name) and isinstance(this, Obj) and node.name in this.slots:
            is_field = self.vm.read(this, node.name) is value and not isinstance(value, Const)
            restate(tracer, node, ir.Member(ir.Name(ir.THIS), node.name) if is_field else node)
        return None

    def _get(self, target: Target, name: str) -> Value:
        held = [value for one in instances_in(target.receiver) if (value := self.vm.read(one, name))]
        if held:
            return choose(((), one) for one in held)
        declared = self.session.types.of(target.receiver) or target.cls
        return self.session.types.field(declared, name) or unknown()

    def _set(self, call: Call, target: Target, name: str) -> Value:
        tracer, owner = call.tracer, _owner_in(call.node)
        while (
            isinstance(owner, ir.Call) and isinstance(owner.callee, ir.Member) and len(owner.arguments) == 1
        ):
            # Setters that are chained all set the same object.
            if tracer.seen.get(id(owner.callee.owner)) is not target.receiver:
                break
            owner = owner.callee.owner
        step = tracer.add(Step("compute", result=f"{tracer.spell(owner)}.{name}", expression=call.spell(0)))
        for instance in instances_in(target.receiver):
            self.vm.write(instance, name, call.arguments.at(0))
            tracer.tell("assigned", instance, name, step)
        return target.receiver


def _owner_in(call: ir.Call) -> ir.Node:
    return call.callee.owner if isinstance(call.callee, ir.Member) else ir.Name(ir.THIS)


def _name_in(method: str) -> str:
    found = _ACCESSOR.fullmatch(method)
    return found[1].lower() + found[2] if found else method


def _accessed_by(vm: Machine, method: Member) -> str | None:
    """Return the field that a method only gives or only sets."""
    body = body_of(vm, method)
    given = [one.name for one in body.parameters] if body else []
    match body.statements if body else ():
        case (ir.Jump(ir.Exit.RETURN, ir.Name(name) | ir.Member(ir.Name(ir.THIS), name)),) if not given:
            return name
        case (ir.Assign(ir.Member(ir.Name(ir.THIS), name), ir.Name(source)), *rest) if [source] == given:
            return name if rest in ([], [ir.Jump(ir.Exit.RETURN, ir.Name(ir.THIS))]) else None
    return None
