"""List what stands between a request and its view, from what start-up recorded and from the source."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Frame,
    Library,
    Obj,
    Scope,
    Value,
    innermost_function,
)
from unwind_analysis.exchanges.python.flask.descriptions import BOUND_NAMES
from unwind_analysis.routing.records import Callee
from unwind_analysis.typings.python.declarations import decorators_written_on


class Layer(NamedTuple):
    """A decorator. One that was applied by a plain call is a wrapper, which keeps the view in `wrapped`.

    An override of `dispatch_request` is a layer too, and so is the point from which functions get `self`.
    """

    callee: Callee
    value: Value = NONE
    wrapped: tuple[Scope, Hashable] | None = None
    is_dispatch: bool = False
    binds_view: bool = False


def hooks_of(exchange: Exchange) -> list[Callee]:
    routers = [one for one in exchange.linked.trail.routers if one.framework in ("flask", "quart")]
    own = {callee.value for router in routers for callee in router.inherited}
    return [callee for callee in exchange.linked.middleware if callee.value in own]


def layers_of(exchange: Exchange) -> list[Layer]:
    route, hooks = exchange.linked.route, {one.value for one in hooks_of(exchange)}
    applied = [*_links(route.options.get("view")), *_links(route.handler.value)]
    layers = [_layer(exchange, one, applied) for one in exchange.linked.middleware if one.value not in hooks]
    function, cls = innermost_function(exchange.handler), exchange.option("class")
    if function is None:
        return layers
    recorded = route.handler.value.decorators if isinstance(route.handler.value, Closure) else ()
    written, position = [node for _, node in recorded], len(layers)
    for node in reversed(decorators_written_on(exchange.vm, function.node)):
        if node in written:
            position = max(position - 1, 0)
        else:
            layers[position:position] = _described(exchange, node, function.owner, function.scope)
    if isinstance(cls, Class):
        layers[position:position] = _of_class(exchange, cls, function)
    return layers


def view_instance(exchange: Exchange) -> Obj | None:
    vm, cls = exchange.vm, exchange.option("class")
    positional, named = exchange.option("resource_class_args"), exchange.option("resource_class_kwargs")
    given = Arguments(vm.items(positional) if positional else [])
    given.named = {one.name: one.value for one in entries_of(vm, named)} if named else {}
    made = exchange.run(lambda: vm.call_with(cls, given)) if cls else None
    return made if isinstance(made, Obj) else None


def _of_class(exchange: Exchange, cls: Class, function: Closure) -> Iterator[Layer]:
    vm = exchange.vm
    dispatch = classes.find(vm, classes.ancestry(vm, cls), "dispatch_request", cls)
    if (own := innermost_function(dispatch) if dispatch else None) and own.node.at != function.node.at:
        yield Layer(Callee(own.qualified_name, definition=own.node.at), own, is_dispatch=True)
    for node in decorators_written_on(vm, cls.node):
        yield from _described(exchange, node, None, cls.scope)
    yield Layer(Callee(None), binds_view=True)


def _layer(exchange: Exchange, callee: Callee, applied: list[Value]) -> Layer:
    value, recorded = exchange.value_of(callee), callee.value
    if isinstance(recorded, Library) and recorded in applied and recorded.origin:
        return Layer(callee, exchange.session.carry(recorded.origin.source))
    if isinstance(recorded, Closure) and recorded in applied:
        scope: Scope | None = recorded.scope
        while scope and scope.parent:
            if key := next((key for key, held in scope.slots.items() if held is recorded.wraps), None):
                return Layer(callee, value, (exchange.session.carry.scope(scope), key))
            scope = scope.parent
    return Layer(callee, value)


def _described(exchange: Exchange, node: ir.Node, owner: Class | None, scope: Scope) -> list[Layer]:
    """Start-up passes over decorators such as `@api.expect(…)`, since they guard nothing."""
    if not isinstance(node, ir.Call) or ir.called_name(node) not in BOUND_NAMES:
        return []
    vm = exchange.vm
    if owner:
        classes.prepare(vm, owner)
        scope = Scope(scope, Frame(scope.frame.module), slots=owner.slots)
    value = exchange.session.once((scope.frame.module, node.at), lambda: vm.eval(node, scope))
    return [Layer(Callee(ir.label(node), definition=node.at), value)] if isinstance(value, Library) else []


def _links(value: Value | None) -> Iterator[Value]:
    value = value.function if isinstance(value, Bound) else value
    while isinstance(value, Closure | Library | Builtin):
        yield value
        value = value.wraps
