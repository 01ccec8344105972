"""Find the calls that declare models, wherever in a file they stand, and see what they are given.

A model is often declared in a function that only a loader calls. Such a function is run with unknown
arguments, whose members still tell their names: `DataTypes.STRING`, `models.User`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.evaluate import calls, classes
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.values import Arguments, Class, Closure, Value


class Seen(NamedTuple):
    name: str
    receiver: Value | None
    arguments: Arguments
    at: ir.Site


@dataclass(slots=True, eq=False)
class Sightings(Value):
    path: str
    names: frozenset[str]
    calls: dict[ir.Site, Seen] = field(default_factory=dict)


class Watcher:
    """Its model passes every call that is not followed to `see`."""

    def __init__(self, vm: DetailMachine, *names: str) -> None:
        self._vm = vm
        self._names = frozenset(names)
        self._watched: Sightings | None = None

    def see(self, callee: Value, arguments: Arguments) -> None:
        vm, watched = self._vm, self._watched
        call = vm.call_stack[-1] if watched and vm.call_stack else None
        if watched and isinstance(call, ir.Call) and call.at.path == watched.path:
            name, receiver = ir.called_name(call), receiver_of(callee)[0]
            if isinstance(call.callee, ir.Member) and isinstance(call.callee.owner, ir.Super) and vm.running:
                receiver = vm.running[-1][0].owner
            if name and name in watched.names:
                watched.calls[call.at] = Seen(name, receiver, arguments, call.at)

    def calls_in(self, path: str) -> list[Seen]:
        found = self._vm.session.once((self, path), lambda: self._watch(path))
        return list(found.calls.values()) if isinstance(found, Sightings) else []

    def _watch(self, path: str) -> Value:
        vm, outer = self._vm, self._watched
        scope, body = vm.load(vm.module(path)), vm.sources.body(path, ())
        self._watched = found = Sightings(path, self._names)
        try:
            for node in nodes_of(body):
                is_holder = isinstance(node, ir.Function | ir.Class) and self._has_call(path, node.body)
                if is_holder or (isinstance(node, ir.Call) and ir.called_name(node) in self._names):
                    value = unless_thrown(lambda: vm.eval(node, scope))  # noqa: B023
                    self._enter(value if is_holder else None)
        finally:
            self._watched = outer
        return found

    def _enter(self, holder: Value | None) -> None:
        vm = self._vm
        if not isinstance(holder, Closure | Class):
            return
        path, key = holder.node.at.path, holder.node.body
        body = vm.sources.body(path, key)
        if isinstance(holder, Class):
            classes.prepare(vm, holder)
        elif body:
            vm.running.append((holder, len(vm.conditions)))
            try:
                with vm.under(()):
                    calls.run_function(vm, holder, body, holder.owner, Arguments(is_open=True))
            finally:
                vm.running.pop()
        for node in nodes_of(body):
            if isinstance(node, ir.Function | ir.Class) and self._has_call(path, node.body):
                self._enter(vm.definitions.get((path, node.body)))

    def _has_call(self, path: str, key: ir.BodyKey) -> bool:
        body = self._vm.sources.body(path, key)
        if body is None or self._names & body.called_names:
            return body is not None
        return any(
            self._has_call(path, one.body)
            for one in nodes_of(body)
            if isinstance(one, ir.Function | ir.Class)
        )


def nodes_of(root: ir.Node | None) -> Iterator[ir.Node]:
    """Yield the nodes of one body in the order of the source."""
    pending: list[object] = [root]
    while pending:
        one = pending.pop()
        if type(one) is tuple:
            pending += reversed(one)
        elif isinstance(one, ir.Node) and is_dataclass(one):
            yield one
            pending += (
                getattr(one, part.name) for part in reversed(fields(one)) if part.name != "decorators"
            )
