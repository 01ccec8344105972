"""Tell which argument a call has wrapped, as `logged(db, next)` wraps `next`."""

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Bound, Builtin, Choice, Closure, Library, Native, Obj, Value

# Marks a function whose `wraps` is settled, whichever calls pass it on.
WRAPPED = "<wrapped>"


def note_wrapped(vm: Machine, wrapper: Closure, called: list[Value]) -> Closure:
    """`called` are the values to which the function's text shows it passing a request."""
    if len(called) == 1 and (isinstance(called[0], Library) or _can_handle(vm, called[0])):
        wrapper.wraps = wrapper.slots[WRAPPED] = called[0]
    else:
        _hand_over(called, "a handler that chooses between several")
    return wrapper


def note_rewritten(vm: Machine, wrapper: Closure, called: list[Value]) -> Closure:
    """Where a router's routes are is not known once the path is changed. Other handlers stay as they are."""
    if not any(map(_router_in, called)):
        return note_wrapped(vm, wrapper, called)
    _hand_over(called, "a handler that changes the path")
    wrapper.slots[WRAPPED] = NONE
    return wrapper


def wrapped_by_function(vm: Machine, body: ir.Body, passed: list[Value]) -> Value | None:
    """`passed` starts with the receiver, if the function has one."""
    candidates = [
        (parameter.annotation, value)
        for parameter, value in zip(body.parameters, passed, strict=False)
        if parameter.passing is ir.Passing.POSITIONAL
        and parameter.annotation
        and (parameter.annotation == body.returns or _names_handler(parameter.annotation))
        and _can_handle(vm, value)
    ]
    if len(candidates) > 1:
        candidates = [one for one in candidates if one[0] == body.returns]
    return candidates[0][1] if len(candidates) == 1 else None


def wrapped_by_library(vm: Machine, passed: list[Value]) -> Value | None:
    candidates = [value for value in passed if _can_handle(vm, value)]
    # In `adapt(handler, middleware...)` the handler comes first.
    return candidates[0] if len(candidates) == 1 or (candidates and candidates[0] is passed[0]) else None


def _names_handler(kind: ir.Node) -> bool:
    return "handle" in (kind.name if isinstance(kind, ir.Name) else ir.label(kind) or "").lower()


def _hand_over(values: list[Value], receiver: str) -> None:
    for router in filter(None, map(_router_in, values)):
        router.passed_to(receiver)


def _router_in(value: Value | None) -> Native | None:
    while isinstance(value, Closure | Library | Builtin):
        value = value.wraps
    return value if isinstance(value, Native) else None


def _can_handle(vm: Machine, value: Value) -> bool:
    match value:
        case Library() | Builtin():
            return value.wraps is not None
        case Native():
            return value.is_wiring
        case Obj() if value.cls:
            method = members.find_member(vm, value, "ServeHTTP")
            return method is not None and not isinstance(method, Obj) and _can_handle(vm, method)
        case Choice(options):
            return any(_can_handle(vm, option) for _, option in options)
    return isinstance(value, Closure | Bound)
