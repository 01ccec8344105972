"""What the models of Java ask of a call: on what it is made, and which of the overloads it means."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.effects.java.values import class_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Bound, Class, Const, Library, Obj, Value, base_of
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, methods_of, type_name

RESTATED = "java restated"

_LIBRARY_CLASS = re.compile(r"(?:^|\.)([A-Z]\w*)")
_TYPES_OF_CONSTANTS = {
    str: ("String",),
    bool: ("boolean", "Boolean"),
    int: ("int", "Integer", "long", "Long"),
}


@dataclass(slots=True, eq=False)
class Chosen(Bound):
    """A method that has been picked for a call, so that nothing more is to be looked up."""


class Target(NamedTuple):
    """The project's class that a call is made on. It has no `method` for what a library's base declares."""

    receiver: Value
    cls: Class
    method: Member | None

    @property
    def is_abstract(self) -> bool:
        return self.method is None or "abstract" in self.method.modifiers


def target_of(call: Call) -> Target | None:
    """Several models ask this of each call, so the last answer is kept."""
    state = call.tracer.state
    if state.get("java call") is not call:
        state["java target"], state["java call"] = _target_of(call), call
    target: Target | None = state["java target"]
    return target


def this_of(tracer: Tracer) -> Value | None:
    """Return the object whose method is running, or has made the lambda that is."""
    known: dict[ir.Site, Value] = tracer.state.get("java this", {})
    method = next((one for one, _ in reversed(tracer.vm.running) if one.owner), None)
    return known.get(method.node.at) if method else None


def restate(tracer: Tracer, node: ir.Node, meaning: ir.Node) -> None:
    """Have an expression spelled as another, from what running it has shown."""
    tracer.state.setdefault(RESTATED, {})[id(node)] = meaning


def is_on_this(node: ir.Node | None) -> bool:
    match node:
        case ir.Call(ir.Name() | ir.Member(ir.Name(ir.THIS) | ir.Super())):
            return True
    return False


def add_all(call: Call, steps: list[Step]) -> None:
    """Add the steps of one statement. Its result is that of its write, or else of its first read."""
    added = [call.tracer.add(one) for one in steps]
    call.stands_for(next((one for one in added if one.kind == "write"), added[0]))


def library_class(call: Call) -> str:
    """Return the name of the library's class that a chain of calls starts at."""
    found = _LIBRARY_CLASS.search(call.path)
    return found[1] if found else ""


def result_type(session: Session, target: Target) -> Value:
    if target.method is None:
        return Library("Object")
    return generics.type_of(session.vm, target.method, generics.scopes_of(session.vm, target.cls))


def parameters_by_name(call: Call, method: Member) -> dict[str, str]:
    """Spell the arguments under each name that a query may use for them: `@Param`'s, their own, a number."""
    vm = call.tracer.vm
    named: dict[str, str] = {}
    for position, one in enumerate(generics.parameters_of(vm, method)):
        names = Marks(vm, one).get("Param").text("value") or one.name, str(position + 1)
        named |= dict.fromkeys(names, call.spell(position) or one.name)
    return named


def pick_method(session: Session, cls: Class, name: str, given: list[Value]) -> Member | None:
    """Of those that fit equally well, the first is the one that overrides the others."""
    named = [one for one in methods_of(session.vm, cls) if one.name == name]
    fitting = [one for one in named if len(one.parameters) == len(given)]
    fitting = fitting or [one for one in named if one.parameters and one.parameters[-1].type_name == "[]"]
    if len(fitting) < 2:
        return next(iter(fitting), None)
    types = [_type_names(session, one) for one in given]

    def fit(method: Member) -> tuple[int, bool]:
        pairs = zip(method.parameters, types, strict=False)
        return sum(one.type_name in names for one, names in pairs), "abstract" not in method.modifiers

    best = max(fitting, key=fit)
    has_rival = any(
        fit(one) == fit(best) and one.owner is best.owner and one.node is not best.node for one in fitting
    )
    return None if has_rival else best


def _target_of(call: Call) -> Target | None:
    session, callee = call.tracer.vm.session, call.callee
    if call.node.constructs:
        return None
    if isinstance(callee, Chosen):
        receiver: Value | None = callee.this
    elif isinstance(call.node.callee, ir.Name):
        # It may also be imported, or be of an enclosing class.
        receiver = callee.this if isinstance(callee, Bound) else this_of(call.tracer)
    else:
        receiver = call.receiver
    cls = receiver if isinstance(receiver, Class) else class_of(session, receiver)
    if receiver is None or cls is None:
        return None
    return Target(receiver, cls, pick_method(session, cls, call.name, call.arguments.positional))


def _type_names(session: Session, value: Value) -> tuple[str, ...]:
    if isinstance(value, Const):
        return _TYPES_OF_CONSTANTS.get(type(value.value), ())
    declared = session.types.of(value) or (Library("Map" if isinstance(value, Obj) else ""))
    base = base_of(declared)
    return tuple(map(type_name, classes.ancestry(session.vm, base) if isinstance(base, Class) else [base]))
