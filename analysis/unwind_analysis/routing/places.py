"""Choose, from the calls under way, the one that users think of as the registration.

That is not the innermost call when a helper, or a method of a router's subclass, only passes things on.
"""

from collections.abc import Callable

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Obj, Seq, Value
from unwind_analysis.routing.records import Place

_NOWHERE = ir.Site("", (), 0)


def current_call(vm: Machine) -> ir.Site:
    """Return the innermost call. For `super().method(…)`, it is the call of the method that overrides."""
    frames = [frame for frame in vm.call_stack if not _calls_super(frame)] or vm.call_stack
    if not frames:
        # A field's default or a stand-in is made outside any call. The latest call is the nearest place.
        return next(reversed(vm.last_arguments), _NOWHERE)
    return (_call_of(frames[-1]) or frames[-1]).at


def place_of_path(
    vm: Machine, sources: tuple[ir.Site, ...], keyword: str, is_routed: Callable[[Value], bool]
) -> tuple[Place, bool]:
    """Find the outermost call that is given both the path and what it leads to.

    Also say whether the path is a literal of that very call.
    """
    innermost = current_call(vm)
    for call in filter(None, map(_call_of, vm.call_stack)):
        if call.at == innermost:
            return _argument(call, sources, keyword)
        given = _given(vm, call)
        has_path = any(isinstance(one, Const) and set(sources[-1:]) & set(one.sources) for one in given)
        if has_path and (call.decorates or any(map(is_routed, given))):
            return _argument(call, sources, keyword)
    return Place(innermost), False


def place_in_decorator(vm: Machine, handler: Value, sources: tuple[ir.Site, ...]) -> Place | None:
    """Find the handler's decorator in which the path is written, for a route that a registry has kept."""
    for call in vm.decorating.get(handler, ()):
        for position, argument in enumerate(call.arguments):
            if not _literal_sites(argument).isdisjoint(sources):
                return Place(call.at, position)
    return None


def _argument(call: ir.Call, sources: tuple[ir.Site, ...], keyword: str) -> tuple[Place, bool]:
    for position, argument in enumerate(call.arguments):
        if sources and sources[-1] in _literal_sites(argument):
            literal = sources[-1] if isinstance(argument, ir.MapOf) else None
            return Place(call.at, position, literal), len(sources) == 1
    named = (position for position, one in enumerate(call.arguments) if ir.keyword(one) == keyword)
    is_first = keyword == "path" and call.arguments and not isinstance(call.arguments[0], ir.Pair | ir.MapOf)
    return Place(call.at, next(named, 0 if is_first else None)), False


def _given(vm: Machine, call: ir.Call) -> list[Value]:
    """Return a call's arguments, and what is in those that are lists or plain objects."""
    arguments = vm.last_arguments[call.at]
    given = [*arguments.positional, *arguments.named.values()]
    for value in list(given):
        if isinstance(value, Seq):
            given += value.items
        elif isinstance(value, Obj) and value.cls is None:
            given += value.slots.values()
    return given


def _call_of(frame: ir.Call | ir.Decorate) -> ir.Call | None:
    call = frame.decorator if isinstance(frame, ir.Decorate) else frame
    return call if isinstance(call, ir.Call) else None


def _calls_super(frame: ir.Call | ir.Decorate) -> bool:
    callee = frame.callee if isinstance(frame, ir.Call) else None
    return isinstance(callee, ir.Member) and isinstance(callee.owner, ir.Super)


def _literal_sites(argument: ir.Node) -> set[ir.Site]:
    match argument:
        case ir.Literal(_, ir.Site() as at):
            return {at}
        case ir.Pair(_, value):
            return _literal_sites(value)
        case ir.ListOf(items) | ir.MapOf(items):
            return {site for item in items for site in _literal_sites(item)}
    return set()
