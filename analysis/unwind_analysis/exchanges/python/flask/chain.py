"""Take a request through the `before_request` functions and the decorators to the view."""

import re
from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail import credentials
from unwind_analysis.detail.chains import entries_of, texts_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate.budget import OverrunError, ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Builtin,
    Choice,
    Closure,
    Conditions,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.exchanges.python.flask import errors, responses
from unwind_analysis.exchanges.python.flask.descriptions import Description, description_of
from unwind_analysis.exchanges.python.flask.hooks import Hooks
from unwind_analysis.exchanges.python.flask.layers import Layer, layers_of, view_instance
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.python.declarations import made_with

Onward = Callable[[Arguments], Value]

_PARAMETER = re.compile(r"<(?:(\w+)(?:\((.*?)\))?:)?(\w+)>")
_CONVERTED: dict[str, Schema] = {
    **dict.fromkeys(("", "string", "default", "path"), schemas.STRING),
    "int": schemas.INTEGER,
    "float": schemas.NUMBER,
    "uuid": {"type": "string", "format": "uuid"},
}


class _Rest(Builtin, Part):
    """The rest of the chain, as the function that a decorator is given."""

    can_pass = True
    has_inputs = False

    def __init__(self, exchange: Exchange, onward: Onward) -> None:
        Native.__init__(self)
        self.exchange, self.wraps = exchange, innermost_function(exchange.handler)
        self._onward = onward
        self._first: Value | None = None
        # The conditions of each call, and all that the calls gave.
        self.calls: list[Conditions] = []
        self.results: list[Value] = []

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        if self.exchange.vm.exchange is None:
            return unknown()
        self.exchange.passes()
        self.calls.append(vm.conditions)
        if self._first and not self.exchange.vm.allowance.shares_work:
            # A flow shows the view once, however many ways lead to it.
            return self._first
        result = self._first = self._onward(arguments)
        self.results += (one for _, one in alternatives(result))
        return result

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        """It is also what a view inherits, for an override that calls `super().dispatch_request`."""
        return self if name == "dispatch_request" else None


class Chain:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._vm = exchange.vm
        self._layers = layers_of(exchange)
        self._view: Obj | None = None
        self._handler: Step | None = None
        self._returned: Value = unknown()
        self._descriptions: list[Description] = []
        # The steps that threw each value. A decorator further out may yet catch it.
        self._throwers: dict[Value, list[Step]] = {}
        self._attributed: list[object] = []
        self._is_handling_error = False

    def serve(self, hooks: Hooks) -> None:
        exchange = self._exchange
        exchange.on_error = self._on_error
        arguments = self._path_arguments()
        if hooks.run(exchange, arguments):
            returned = exchange.run(partial(self._enter, 0, arguments))
            if returned and self._handler:
                exchange.current = self._handler
                responses.respond_for_view(exchange, returned, self._returned)
        for description in self._descriptions:
            description.finish()

    def _path_arguments(self) -> Arguments:
        exchange, arguments = self._exchange, Arguments()
        trail, whole = exchange.linked.trail, exchange.input("path")
        for piece in (*trail.mounts, *trail.prefixes, exchange.linked.route.piece):
            patterns = dict(piece.patterns)
            for converter, options, name in _PARAMETER.findall(piece.written):
                schema = _CONVERTED.get(converter, {})
                if converter == "any":
                    schema = schemas.enum_of(word.strip(" '\"") for word in options.split(","))
                elif schema is schemas.STRING and name in patterns:
                    schema = {**schema, "pattern": f"^(?:{patterns[name]})$"}
                value = arguments.named[name] = whole.read(name) if schema else unknown()
                if isinstance(value, Input):
                    value.must_be(schema, Evidence("framework", exchange.framework, piece.place.call))
        return arguments

    def _enter(self, position: int, arguments: Arguments) -> Value:
        if position == len(self._layers):
            return self._run_handler(arguments)
        layer, onward = self._layers[position], partial(self._enter, position + 1)
        if layer.binds_view:
            self._view = self._view or view_instance(self._exchange)
            injected = [one for one in arguments.positional if isinstance(one, Shaped)]
            return onward(
                Arguments([self._view or unknown(), *injected], arguments.named, [], arguments.is_open)
            )
        rest = _Rest(self._exchange, onward)
        if layer.is_dispatch:
            self._view = view_instance(self._exchange) or Obj()
            self._view.native = rest
            return self._run_layer(layer, [], self._vm.bind(layer.value, self._view), rest, arguments)
        libraries, wrapper = self._applied(layer, rest)
        if wrapper is rest and not libraries:
            return onward(arguments)
        return self._run_layer(layer, libraries, wrapper, rest, arguments)

    def _applied(self, layer: Layer, rest: _Rest) -> tuple[list[Value], Value]:
        """Return the libraries' decorators that a layer comes to, and the project's wrapper if it has one."""
        value, libraries = layer.value, []
        if layer.wrapped:
            self._vm.write(*layer.wrapped, rest)
            return [], value
        if isinstance(value, Library | Unknown):
            return [value], rest
        with self._vm.replaying():
            try:
                wrapper = self._vm.call(value, rest)
            except (OverrunError, ThrownError):
                wrapper = unknown()
        while isinstance(wrapper, Library) and wrapper.wraps and wrapper.origin:
            libraries.append(wrapper.origin.source)
            wrapper = wrapper.wraps
        if isinstance(wrapper, Closure):
            libraries += (one for one, _ in wrapper.decorators if isinstance(one, Library | Unknown))
        is_followed = isinstance(wrapper, Closure | Bound | Builtin | Obj)
        return (libraries, wrapper) if is_followed else ([*libraries, wrapper], rest)

    def _run_layer(
        self, layer: Layer, libraries: list[Value], wrapper: Value, rest: _Rest, arguments: Arguments
    ) -> Value:
        exchange = self._exchange
        function = wrapper.function if isinstance(wrapper, Bound) else wrapper
        callee = layer.callee
        with exchange.step(
            callee._replace(definition=function.node.at) if isinstance(function, Closure) else callee
        ) as step:
            for entry in entries_of(self._vm, layer.value) if isinstance(layer.value, Obj) else ():
                credentials.hint(step, entry.name, texts_of(entry.value))
            described = []
            arguments = Arguments(list(arguments.positional), dict(arguments.named), [], arguments.is_open)

            def run() -> Value:
                for library in libraries:
                    if description := description_of(exchange, library):
                        described.append(description)
                        self._descriptions.append(description)
                        description.before(arguments)
                    else:
                        # One that is not known may pass more arguments.
                        arguments.is_open |= not exchange.apply(library)
                if wrapper is rest:
                    return rest.call(self._vm, arguments)
                return self._passed_on(self._vm.call_with(wrapper, arguments), rest, arguments)

            try:
                returned = self._attributing(step, run)
            except ThrownError:
                if rest.calls or exchange.is_probe:
                    raise
                returned = exchange.run(partial(rest.call, self._vm, arguments)) or unknown()
            for description in reversed(described):
                returned = description.after(returned)
            return returned

    def _passed_on(self, returned: Value, rest: _Rest, arguments: Arguments) -> Value:
        """Respond with a wrapper's own answers, and return what it makes of the view's."""
        exchange, vm = self._exchange, self._vm
        kept: list[tuple[Conditions, Value]] = []
        is_lost = False
        for conditions, one in alternatives(returned):
            held = {*vm.conditions, *conditions}
            is_after = any(held.issuperset(call) or one is returned for call in rest.calls)
            if one in rest.results or (is_after and not responses.is_refusal(vm, one)):
                kept += [(conditions, one)] if one in rest.results or not responses.is_vague(one) else []
                is_lost |= one not in rest.results and responses.is_vague(one)
            elif responses.is_vague(one):
                exchange.current.is_opaque |= not rest.calls
            else:
                with vm.under(conditions):
                    responses.respond(exchange, one)
        if is_lost and not kept:
            # Code that is not followed was given the view's result. Its status most likely stays.
            kept = [((), responses.reshaped(vm, one, lambda _: unknown(), None)) for one in rest.results]
        if not rest.calls and (not exchange.is_probe or exchange.current.is_opaque):
            return rest.call(vm, arguments)
        if not kept:
            raise ThrownError(len(vm.conditions))
        return kept[0][1] if len(kept) == 1 else Choice(tuple(kept))

    def _run_handler(self, arguments: Arguments) -> Value:
        exchange, handler = self._exchange, self._exchange.handler
        function = innermost_function(handler)
        with exchange.step(exchange.linked.route.handler, is_handler=True) as step:
            self._handler = step
            if function is None:
                step.is_opaque = True
                raise ThrownError(len(self._vm.conditions))
            callee = Bound(function, handler.this) if isinstance(handler, Bound) else function
            self._returned = self._attributing(step, partial(self._vm.call_with, callee, arguments))
            return self._returned

    def _attributing(self, step: Step, action: Callable[[], Value]) -> Value:
        thrown = self._vm.thrown
        first = len(thrown)
        try:
            return action()
        except OverrunError:
            step.is_opaque |= not step.is_handler
            return unknown()
        finally:
            for one in thrown[first:]:
                if not any(one is known for known in self._attributed):
                    self._attributed.append(one)
                    self._throwers.setdefault(one.value, []).append(step)

    def _on_error(self, error: Value, at: ir.Site | None) -> None:
        exchange, vm = self._exchange, self._vm
        steps = self._throwers.get(error, [exchange.current])
        exchange.current = steps.pop(0) if len(steps) > 1 else steps[0]
        if isinstance(error, Reply):
            responses.respond(exchange, error)
        elif isinstance(error, Unknown):
            return
        elif not self._is_handling_error and (handler := errors.handler_for(exchange, error)):
            self._is_handling_error = True
            returned = exchange.call(handler, error)
            self._is_handling_error = False
            own = exchange.session.error(error)
            if returned and not responses.is_vague(returned):
                responses.respond(exchange, returned, (own and own.status) or unknown())
            elif returned:
                exchange.respond_to_error(error, at)
        elif (data := made_with(error).named.get("data")) and errors.is_http_error(vm, error):
            exchange.respond(Reply(errors.code_of(vm, error), data, at=at))
        else:
            exchange.respond_to_error(error, at)
