"""Send a request down a chain of middleware to its handler.

The links run one after another, each with a stand-in for the rest. An *adapter* is a wrapper whose handler
has a signature of the project's own. It calls the rest itself, to make the arguments and send the results.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail import credentials
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Bound,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Store,
    Value,
    innermost_function,
    is_none,
)
from unwind_analysis.exchanges.go.messages import Modelled, Request, Writer
from unwind_analysis.exchanges.go.replay import Replays
from unwind_analysis.exchanges.go.visit import ABORTED, FALSE, PASSED, RETURNED, Visit
from unwind_analysis.frameworks.go.handlers import Applying
from unwind_analysis.languages.go.names import NAMED
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Callee
from unwind_analysis.typings.go import kinds


class Next(Modelled):
    """With `rest`, it runs the links that follow, once."""

    can_pass = True
    has_inputs = False

    def __init__(self, chain: Chain, rest: Callable[[list[Value]], Value] | None = None) -> None:
        super().__init__(chain.visit)
        self._chain = chain
        self._rest = rest
        self.result: Value | None = None

    def field(self, name: str) -> Value | None:
        return self if name == "ServeHTTP" else None

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        self.exchange.passes()
        if self._rest:
            self.result = self.result or self._rest(arguments.positional)
        elif len(arguments.positional) == 1 and isinstance(own := arguments.at(0), Obj):
            # The project has put a context of its own around the framework's.
            self._chain.context, self.visit.is_particular = own, True
        vm.write(self.visit, PASSED, RETURNED if self._rest else TRUE)
        return self.result or NONE


class Chain:
    """`context` is the framework's own object for a request, if it has one."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.exchange = visit.exchange
        self.vm = visit.vm
        self.writer, self.request = Writer(visit), Request(visit)
        self.context: Value = self.request
        # Whether a function is being given `Next`, to make a handler around it.
        self.is_wrapping = False

    def serve(self, replays: Replays) -> None:
        self._run(replays, 0, None)
        self.visit.finish()

    def conclude(self, result: Value) -> Value:
        """Deal with what a handler or a middleware has returned to the framework."""
        self.visit.is_lent |= self.exchange.is_in_handler and not all(
            is_none(one) for _, one in alternatives(result)
        )
        return NONE

    def invoke(self, handler: Value, given: list[Value] | None = None, rest: Next | None = None) -> Value:
        """Call anything that serves a request, with what its signature asks for unless that is `given`."""
        vm = self.vm
        if isinstance(handler, Closure) and given is None and (kind := vm.read(handler, NAMED)):
            method = kinds.method_of(vm, kind, "ServeHTTP")
            handler = Bound(method, handler) if method else handler
        elif isinstance(handler, Obj):
            handler = members.find_member(vm, handler, "ServeHTTP") or handler
        if isinstance(handler, Next):
            return handler.call(vm, Arguments())
        if isinstance(handler, Closure | Bound):
            return vm.call_with(
                handler, Arguments(self._arguments(handler, rest) if given is None else given)
            )
        if self.exchange.apply(handler):
            self.exchange.passes()
        return NONE

    def _run(self, replays: Replays, start: int, given: list[Value] | None) -> Value:
        """`given` are the arguments of an adapter's call, and the result is that of its callee."""
        exchange = self.exchange
        for position, callee in list(enumerate(exchange.linked.middleware))[start:]:
            applied = callee.value if isinstance(callee.value, Applying) else None
            is_nested = given is not None or (applied is not None and self._is_adapter(applied))
            rest = Next(self, partial(self._run, replays, position + 1) if is_nested else None)
            if applied:
                callee = callee._replace(definition=_function(applied.wrapper).node.at)
            self.visit.begin_step()
            result: Value = NONE
            with exchange.step(callee) as step:
                run = partial(self._step, partial(self._link, callee, rest, given), is_last=given is None)
                if is_nested:
                    self._note_refusal(result := run())
                else:
                    replays.run(self.visit, callee, run)
                    # One that neither answers nor passes the request on does so in a way that was not seen.
                    step.is_opaque |= not (
                        step.has_passed
                        or exchange.is_probe
                        or any(o.step is step for o in exchange.notes.outcomes)
                    )
            if rest.result or self.visit.handler_step or exchange.is_stopped_by(step):
                return result
            self.visit.is_lent |= is_nested
        with exchange.step(exchange.linked.route.handler, is_handler=True):
            self.visit.begin_step()
            handle = partial(self.invoke, given=given)
            return self._step(lambda: self._each(exchange.handler, handle), is_last=given is None)

    def _step(self, action: Callable[[], Value], *, is_last: bool) -> Value:
        result = self.exchange.run(action) or unknown()
        if is_last and not self.exchange.current.is_opaque:
            self.exchange.run(partial(self.conclude, result))
        return result

    def _note_refusal(self, result: Value) -> None:
        """A guard behind an adapter returns its status, and the adapter's answer counts as the handler's."""
        if self.exchange.is_anonymous and self.exchange.current.schemes and isinstance(result, Seq):
            statuses = {one.value for _, one in flattened(result) if isinstance(one, Const)}
            if statuses & {401, 403}:
                self.exchange.respond(Reply(401))

    def _each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        return self.vm.each(value, lambda one: NONE if isinstance(one, Const) else action(one))

    def _link(self, callee: Callee, rest: Next, given: list[Value] | None) -> Value:
        if isinstance(callee.value, Library) and callee.value.origin is None:
            # It would be carried over as the handler that it wraps.
            return self.invoke(Library(callee.value.path))
        if not isinstance(callee.value, Applying):
            return self._each(self.exchange.value_of(callee), partial(self._use, rest))
        wrapper = self.exchange.session.carry(callee.value.wrapper)
        self._put_in_place(callee.value, rest)
        return self.invoke(wrapper, given)

    def _use(self, rest: Next, middleware: Value) -> Value:
        """A function with a result makes a handler. One without is Gin's, or else is given the rest."""
        if not isinstance(middleware, Closure | Bound):
            return self.invoke(middleware, rest=rest)
        function, vm = _function(middleware), self.vm
        if function.node.arity != 1:
            return self.invoke(middleware, rest=rest)
        if self._body(function).full_type is None:
            vm.call(middleware, self.context)
            for conditions, aborted in alternatives(vm.read(self.visit, ABORTED) or FALSE):
                if isinstance(aborted, Const) and not aborted.value:
                    with vm.under(conditions):
                        self.exchange.passes()
            return NONE
        self.is_wrapping = True
        try:
            handler = vm.call(middleware, rest)
        finally:
            self.is_wrapping = False
        if (made := innermost_function(handler)) and made.scope.parent:
            credentials.hint_from_factory(vm, self.exchange.current, made)
        return self._each(handler, self.invoke)

    def _put_in_place(self, applied: Applying, rest: Next) -> None:
        """Replace the wrapped handler wherever the wrapper can see it, for this request."""
        wrapper, carry = applied.wrapper, self.exchange.session.carry
        stores: list[Store] = (
            [wrapper.this] if isinstance(wrapper, Bound) and isinstance(wrapper.this, Obj) else []
        )
        scope = _function(wrapper).scope
        while scope.parent is not None:
            stores += [scope, *(one for one in scope.slots.values() if isinstance(one, Obj))]
            scope = scope.parent
        for store in stores:
            for name, held in store.slots.items():
                if held is applied.inner and isinstance(carried := carry(store), Store):
                    self.vm.write(carried, name, rest)

    def _is_adapter(self, applied: Applying) -> bool:
        def signature(function: Closure | Bound) -> object:
            body, arity = self._body(_function(function)), _function(function).node.arity
            named = (one.annotation for one in body.parameters[len(body.parameters) - arity :])
            return [one.name if isinstance(one, ir.Member | ir.Name) else "" for one in named], body.full_type

        inner = applied.inner
        kind = inner.slots.get(NAMED) if isinstance(inner, Closure) else None
        if kind and kinds.method_of(self.vm, self.exchange.session.carry(kind), "ServeHTTP"):
            return False
        return isinstance(inner, Closure | Bound) and signature(inner) != signature(applied.wrapper)

    def _arguments(self, handler: Closure | Bound, rest: Next | None) -> list[Value]:
        function = _function(handler)
        body, arity = self._body(function), function.node.arity
        known: dict[str, Value] = {
            "net/http.ResponseWriter": self.writer,
            "net/http.Request": self.request,
            "context.Context": self.visit.context,
            **dict.fromkeys(("net/http.Handler", "net/http.HandlerFunc"), rest or unknown()),
        }
        written = (one.full_type for one in body.parameters[len(body.parameters) - arity :] if one.full_type)
        paths = (kinds.path_of(kinds.pointee(self.vm.eval(one, function.scope))) for one in written)
        return [known.get(path) or (self.context if arity == 1 else unknown()) for path in paths]

    def _body(self, function: Closure) -> ir.Body:
        return self.vm.sources.body(function.node.at.path, function.node.body) or ir.Body(())


def _function(value: Closure | Bound) -> Closure:
    return value.function if isinstance(value, Bound) else value
