"""Run what stands between a request and its handler. Each wrapper is a step, and calls the rest itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, site_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Native,
    Scope,
    Unknown,
    Value,
    innermost_function,
    native_of,
)
from unwind_analysis.exchanges.python.django.responses import Response
from unwind_analysis.frameworks.django.decorators import layers
from unwind_analysis.orms.python.django.declarations import last_name
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee

Rest = Callable[[Arguments], Value]


class Sent(Reply):
    """What a wrapper gets from the rest of the chain, whose responses have been noted."""

    def __init__(self) -> None:
        super().__init__(None)


class Decorator(NamedTuple):
    """With `takes_self`, it stands on a method itself, and not within `method_decorator`."""

    value: Value
    name: str
    takes_self: bool = False


class Next(Part):
    """Stands for the rest of the chain, which runs once however many branches call it."""

    can_pass = True
    has_inputs = False

    def __init__(self, exchange: Exchange, rest: Rest, *, may_wait: bool = False) -> None:
        super().__init__(exchange)
        self._may_wait = may_wait
        self._journal = exchange.vm.journal
        self._rest = rest
        self._step = exchange.current
        self.result: Value | None = None

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        self.exchange.passes()
        if self._may_wait and vm.journal is not self._journal:
            # An early way out skips what the middleware puts on the request for the view.
            return Sent()
        if self.result is None and self.exchange.current.has_passed:
            self._step.has_passed = True
            self.result = Sent()
            # What the wrapper has tested is no condition of the handler's responses.
            conditions, vm.conditions = vm.conditions, (self.exchange.condition,)
            try:
                self.result = self._rest(arguments)
            finally:
                vm.conditions = conditions
        return self.result or Sent()


class Chain:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.vm = exchange.vm
        self.handler = exchange.linked.route.handler
        # Gives what is sent for the data of a response of REST framework.
        self.render: Callable[[Value], Value] = lambda data: data
        self.site = exchange.linked.route.piece.place.call

    def wrap(
        self,
        callee: Callee,
        action: Callable[[Next], Value],
        rest: Rest,
        given: Arguments,
        *,
        may_wait: bool = False,
    ) -> Value:
        """Run a wrapper. If it is not seen to call the rest, a usual request goes on all the same."""
        exchange = self.exchange
        with exchange.step(callee) as step:
            proceed = Next(exchange, rest, may_wait=may_wait)
            result = self.send(exchange.run(partial(action, proceed)))
        if proceed.result or exchange.notes.has_reached_handler:
            return result
        step.is_opaque |= any(isinstance(one, Unknown | Library) for _, one in alternatives(result))
        return Sent() if exchange.is_stopped_by(step) else rest(given)

    def gate(self, callee: Callee, check: Callable[[], object]) -> bool:
        """Run a check that declares or throws what it refuses with. Say whether the request goes on."""

        def run() -> Value:
            check()
            return NONE

        exchange = self.exchange
        with exchange.step(callee) as step:
            has_returned = exchange.run(run) is not None
            if has_returned and not (exchange.is_anonymous and step.level == "required"):
                exchange.passes()
        return not exchange.is_stopped_by(step) or not step.is_by_default

    def handle(self, action: Callable[[], Value]) -> Value:
        exchange = self.exchange

        def run() -> Value:
            self.vm.budget.step()
            return action()

        with exchange.step(self.handler, is_handler=True) as step:
            step.at = step.at or self.site
            depth, self.vm.depth = self.vm.depth, 0
            result = self.send(exchange.run(run))
            self.vm.depth = depth
            if any(isinstance(one, Unknown | Library) for _, one in alternatives(result)):
                exchange.respond(Reply(None))
        return result

    def enter(self, function: Value, given: Arguments) -> Value:
        """Call a function as the current step's own, so that helpers are counted from there."""
        step, closure = self.exchange.current, function.function if isinstance(function, Bound) else function
        outer = step.at
        step.at = closure.node.at if isinstance(closure, Closure) else outer
        try:
            return self.vm.call_with(function, given)
        finally:
            step.at = outer

    def decorate(
        self, decorators: list[Decorator], rest: Rest, given: Arguments, this: Value = NONE
    ) -> Value:
        if not decorators:
            return rest(given)
        first, inner = decorators[0], partial(self.decorate, decorators[1:], rest, this=this)
        value = first.value
        if isinstance(value, Library | Unknown):
            callee = Callee(first.name, definition=site_of(value) or self.site)
            return inner(given) if self.gate(callee, partial(self.exchange.apply, value)) else Sent()
        own = [this] * first.takes_self

        def without_self(passed: Arguments) -> Value:
            return inner(Arguments(passed.positional[len(own) :], passed.named, is_open=passed.is_open))

        def run(proceed: Next) -> Value:
            return self.call_wrapper(
                self.vm.call(value, proceed), Arguments(own + given.positional, given.named)
            )

        function = innermost_function(value) or value
        at = function.node.at if isinstance(function, Closure | Class) else self.site
        return self.wrap(Callee(first.name, definition=at), run, without_self, with_first(own, given))

    def call_wrapper(self, wrapper: Value, given: Arguments) -> Value:
        """Call what a decorator of the project has made, which may have a library's decorators on it."""
        if isinstance(wrapper, Library) and (wrapped := decorated_by_library(wrapper)):
            return self.call_wrapper(wrapped[1], given) if admits(self.exchange, [wrapped[0]]) else Sent()
        applied = (one for one, _ in wrapper.decorators) if isinstance(wrapper, Closure) else ()
        if not admits(self.exchange, (one for one in applied if isinstance(one, Library))):
            return Sent()
        return self.enter(wrapper, given)

    def send(self, result: Value | None) -> Value:
        """Respond with what a step returns. What is no response is left for a wrapper to make one of."""
        left = []
        for conditions, one in alternatives(result) if result else ():
            if isinstance(response := native_of(one), Response):
                with self.vm.under(conditions):
                    reply = response.as_sent(self.vm, one)
                    if reply.body and reply.media_type is None and not self.exchange.is_probe:
                        reply.body = self.render(reply.body)
                    self.exchange.respond(reply)
            elif not isinstance(one, Sent | Const):
                left.append((conditions, one))
        return choose(left) if left else Sent()


def with_first(first: list[Value], given: Arguments) -> Arguments:
    return Arguments(first + given.positional, given.named)


def admits(exchange: Exchange, decorators: Iterable[Value]) -> bool:
    """Apply a library's decorators within the current step, and say whether the request goes on."""
    step: Step = exchange.current
    for decorator in decorators:
        exchange.apply(decorator)
    return not (exchange.is_anonymous and step.level == "required")


def decorated_by_library(value: Library) -> tuple[Value, Value] | None:
    """Take `login_required(view)` apart."""
    view = (arguments_of(value) or Arguments()).get(0)
    is_view = isinstance(view, Closure | Bound | Next | Builtin) or (
        isinstance(view, Library) and decorated_by_library(view)
    )
    return (value.origin.source, view) if is_view and view and value.origin else None


def decorators_around(
    view: Value, carry: Callable[[Value], Value], *, takes_self: bool = False
) -> list[Decorator]:
    """Return what was put around a view, outermost first. `carry` brings a value from the view's own heap."""
    found: list[Decorator] = []
    for layer in layers(view):
        if isinstance(layer, Closure) and layer.decorators:
            running = ((one, node) for one, node in layer.decorators if _runs(one, node))
            return found + [Decorator(carry(one), _spelled(node), takes_self) for one, node in running]
        if (
            isinstance(layer, Library)
            and layer.origin
            and layer.origin.arguments
            and (layer.wraps or layer.inputs)
        ):
            is_wrapper = any(one is not layer for one in layers(layer))
            found += [Decorator(carry(layer.origin.source), last_name(layer.path))] * is_wrapper
        elif isinstance(layer, Closure) and layer.wraps:
            rewrap = Builtin(partial(_rewrap, layer, carry), wraps=carry(layer))
            found.append(Decorator(rewrap, layer.scope.frame.name.partition(".")[0], takes_self))
    return found


def decorator_of(value: Value) -> Decorator:
    function = innermost_function(value)
    if isinstance(value, Library):
        return Decorator(value, last_name(value.path))
    if function:
        return Decorator(
            value, function.scope.frame.name.partition(".")[0] or function.node.name or "a decorator"
        )
    return Decorator(value, value.qualified_name if isinstance(value, Class) else "a decorator")


def _runs(decorator: Value, written: ir.Node) -> bool:
    """Some only mark a view, as `@archive.mapping.delete` does."""
    return not isinstance(decorator, Native) and ".mapping." not in (ir.label(written) or "")


def _spelled(node: ir.Node) -> str:
    return (ir.label(node) or "a decorator").partition("(")[0].rpartition(".")[2]


def _rewrap(wrapper: Closure, carry: Callable[[Value], Value], vm: Machine, given: Arguments) -> Value:
    """A wrapper that a plain call made holds its view in a variable, where the rest of the chain is put."""
    carried = carry(wrapper)
    scope: Scope | None = wrapper.scope
    while scope and scope.parent:
        for name, held in list(scope.slots.items()):
            if held is wrapper.wraps and isinstance(home := carry(scope), Scope):
                vm.write(home, name, given.at(0))
                return carried
        scope = scope.parent
    return unknown()
