"""What the models of Go ask of a call."""

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Bound, Class, Closure, Seq, Value
from unwind_analysis.flows.effect import Call
from unwind_analysis.languages.go.names import SLICE
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.values import type_of


def own_function(callee: Value) -> Closure | None:
    functions = (one.function if isinstance(one, Bound) else one for _, one in alternatives(callee))
    return next((one for one in functions if isinstance(one, Closure)), None)


def struct_of(session: Session, value: Value | None) -> Class | None:
    """Return the struct that a value is, points to or lists."""
    for _, one in alternatives(value) if value else ():
        if kind := type_of(session, one):
            (inner,) = kinds.parts_of(kinds.underlying(session.vm, kind), SLICE) or (kind,)
            if kinds.is_struct(session.vm, inner):
                return kinds.class_of(inner)
        elif isinstance(one, Seq) and one.items:
            return struct_of(session, getattr(one.items[0], "sample", one.items[0]))
    return None


def spelled_from(call: Call, start: int) -> list[str]:
    """What is spread has no position, and so gives none of the arguments after it one."""
    written = call.node.arguments[start:]
    count = next((n for n, one in enumerate(written) if isinstance(one, ir.Spread)), len(written))
    return [call.tracer.spell(one) for one in written[:count]]


def variable_at(call: Call, position: int) -> str | None:
    """Name the variable that a call is given to fill."""
    written = call.written(position)
    written = written.target if isinstance(written, ir.Assign) else written
    return ir.label(written) if isinstance(written, ir.Name | ir.Member) else None
