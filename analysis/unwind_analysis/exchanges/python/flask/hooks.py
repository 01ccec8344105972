"""Run the functions that come before every view of an application or a blueprint.

Most do the same for most routes, so one that has run is replayed for any request that looks the same to it.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.heap import Slot
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.detail.watch import InputKey
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Closure,
    Library,
    Obj,
    Scope,
    Unknown,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.python.flask import responses
from unwind_analysis.exchanges.python.flask.context import Request, place_of
from unwind_analysis.exchanges.python.flask.layers import hooks_of
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Callee


class _Recording(NamedTuple):
    """`facts` are what the hook found out about its route, and `sought` the inputs that it looked for."""

    facts: dict[str, str | None]
    sought: set[InputKey]
    step: Step
    notes: Notes
    writes: dict[Slot, Value]
    mask: int


class Hooks:
    """The recordings hold values of the heap, and end with the machine when any code that it read changes."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._vm = request.vm
        self._recordings: defaultdict[Hashable, list[_Recording]] = defaultdict(list)

    def run(self, exchange: Exchange, arguments: Arguments) -> bool:
        """Say whether the request goes on. A `url_value_preprocessor` may take some of the arguments."""
        preprocessors = exchange.router_options("preprocessors")
        if preprocessors and not self._preprocess(exchange, preprocessors, arguments):
            return False
        handling = tuple(one for one in exchange.linked.trail.routers if "errors" in one.options)
        # It stands for all that has been written so far, and is None if nothing can.
        state: Hashable = (exchange.framework, exchange.linked.method, exchange.is_anonymous, handling)
        state = None if preprocessors or not self._vm.allowance.shares_work else state
        for callee in hooks_of(exchange):
            with exchange.step(_as_run(exchange, callee)) as step:
                state = self._run_or_replay(exchange, callee, state)
            if exchange.is_stopped_by(step):
                return False
        return True

    def _preprocess(self, exchange: Exchange, functions: list[Value], arguments: Arguments) -> bool:
        values = Obj(is_map=True, slots=dict(arguments.named.items()))
        for value in functions:
            if function := innermost_function(value):
                with exchange.step(Callee(function.node.name, definition=function.node.at)) as step:
                    if exchange.call(value, place_of(exchange, "endpoint"), values):
                        exchange.passes()
                if exchange.is_stopped_by(step):
                    return False
        arguments.named = {str(name): self._vm.read(values, name) or unknown() for name in values.slots}
        return True

    def _run_or_replay(self, exchange: Exchange, callee: Callee, state: Hashable) -> Hashable:
        key = state, callee.value, bool(callee.conditions)
        found = next((one for one in self._recordings[key] if _fits(exchange, one)), None) if state else None
        if found:
            exchange.notes.add(found.notes.copied(found.step, exchange.current))
            for (store, slot), value in found.writes.items():
                self._vm.write(store, slot, value)
            self._vm.memory.touched |= found.mask
        elif state is None or exchange.absent:
            _call(exchange, callee)
        elif found := self._record(exchange, callee):
            self._recordings[key].append(found)
        if found is None:
            return None
        return (state, id(found)) if found.writes else state

    def _record(self, exchange: Exchange, callee: Callee) -> _Recording | None:
        vm, outer = self._vm, exchange.notes
        before = vm.written()
        own = exchange.notes = Notes(steps=outer.steps)
        self._request.asked, exchange.sought = set(), set()
        try:
            with vm.memory.apart():
                _call(exchange, callee)
                mask = vm.memory.touched
        finally:
            exchange.notes = outer
            outer.add(own)
        now = {slot: value for slot, value in vm.written().items() if not isinstance(slot[0], Scope)}
        writes = {slot: value for slot, value in now.items() if value and value is not before.get(slot)}
        if any(isinstance(one, Input | Reply) for value in writes.values() for _, one in flattened(value)):
            return None
        facts = {name: text_of(place_of(exchange, name)) for name in self._request.asked}
        step = Step("", None)
        return _Recording(facts, set(exchange.sought), step, own.copied(exchange.current, step), writes, mask)


def _fits(exchange: Exchange, recording: _Recording) -> bool:
    """A probe goes as a usual request does, until it is asked for what it lacks."""
    is_alike = all(text_of(place_of(exchange, name)) == fact for name, fact in recording.facts.items())
    return is_alike and recording.sought.isdisjoint(exchange.absent)


def _as_run(exchange: Exchange, callee: Callee) -> Callee:
    """The step's own function is the outermost wrapper."""
    value = exchange.value_of(callee)
    function = value.function if isinstance(value, Bound) else value
    return callee._replace(definition=function.node.at) if isinstance(function, Closure) else callee


def _call(exchange: Exchange, callee: Callee) -> None:
    """A hook lets the request go on by returning None."""
    value: Value | None = exchange.value_of(callee)
    for decorator, _ in callee.value.decorators if isinstance(callee.value, Closure) else ():
        if isinstance(decorator, Library):
            exchange.apply(exchange.session.carry(decorator))
    if isinstance(value, Library | Unknown):
        function = innermost_function(value)
        exchange.apply(value.origin.source if function and value.origin else value)
        value = function
    returned = exchange.call(value) if value else NONE
    for conditions, one in alternatives(returned) if returned else ():
        with exchange.vm.under(conditions):
            if is_none(one) or responses.is_vague(one):
                exchange.passes()
            else:
                responses.respond(exchange, one)
