"""What the models of Python's effects ask of values and of calls."""

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Typed
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Above, Class, Closure, Library, Obj, Value, base_of, is_none
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.python.forms import take_apart


def options_of(value: Value | None) -> list[Value]:
    """Return all that a value may be, but `None`. `super()` stands for its object."""
    found = (one for _, one in alternatives(value) if not is_none(one)) if value else ()
    return [one.this if isinstance(one, Above) else one for one in found]


def receiver(call: Call) -> Value | None:
    return next(iter(options_of(call.receiver)), None)


def is_followed(call: Call) -> bool:
    return any(isinstance(getattr(one, "function", one), Closure) for one in options_of(call.callee))


def is_of_super(call: Call) -> bool:
    return isinstance(call.receiver, Above)


def owner_node(node: ir.Node | None) -> ir.Node | None:
    return node.owner if isinstance(node, ir.Member) else None


def class_of(session: Session, value: Value | None) -> Class | None:
    """Return the project's class that a value is an instance of, or is declared to be."""
    if isinstance(value, Obj):
        return value.cls
    declared = session.types.of(value) if isinstance(value, Typed) else None
    if declared is None or isinstance(declared, Class | Library):
        return declared if isinstance(declared, Class) else None
    found = base_of(take_apart(session.vm, declared).base)
    return found if isinstance(found, Class) else None


def own_method(session: Session, cls: Value | None, name: str) -> Closure | None:
    line = classes.ancestry(session.vm, cls) if isinstance(cls, Class) else []
    found = classes.find(session.vm, line, name, cls) if cls else None
    return found if isinstance(found, Closure) else None


def is_stand_in(session: Session, instance: Obj) -> bool:
    """The methods of a value that is known only by its type all run on one instance, which no code made."""
    return instance.cls is not None and instance is session.types.instance(instance.cls)


def assigned_in(step: Step) -> str:
    """Spell what an assignment sets. After `order.total += 1`, that is `order.total`."""
    is_relative = step.result and step.result in (step.expression or "")
    return (step.result if is_relative else step.expression) or UNKNOWN


def gives(call: Call, step: Step, result: Value) -> Value:
    """Take note that the result of a call which a model performs comes from a step."""
    call.tracer.attribute(result, call.stands_for(step))
    return result
