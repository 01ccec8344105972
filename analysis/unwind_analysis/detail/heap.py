"""A heap that outlives its requests: their writes are taken back, and its values know what they read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.memory import Memory
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.budget import Budget, OverrunError, ThrownError
from unwind_analysis.evaluate.machine import BodyId, Machine
from unwind_analysis.evaluate.restoring import Restoring
from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.evaluate.values import (
    Choice,
    Class,
    Conditions,
    Lazy,
    Module,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

Slot = tuple[Store, Hashable]
# A store, a key, what the slot held, and whether it is written.
Access = tuple[Store, Hashable, Value | None, bool]


class _NoWiring:
    """With no routes to find, every module and every binding waits until it is read."""

    def in_file(self, path: str) -> bool:
        return False

    def in_folder(self, folder: str) -> bool:
        return False

    def in_body(self, path: str, key: ir.BodyKey) -> bool:
        return False

    directly_in_body = in_body

    def is_site(self, site: ir.Site) -> bool:
        return False

    def is_named_in(self, names: frozenset[str | None]) -> bool:
        return False

    def methods_named(self, name: str) -> list[BodyId]:
        return []


class HeapMachine(Machine):
    """`exchange` is the request under way. It is None while a module, a class or a schema is evaluated."""

    def __init__(self, session: Session, language: Semantics, memory: Memory, budget: Budget) -> None:
        super().__init__(language, _NoWiring(), budget)
        self.session = session
        self.memory = memory
        self.exchange: Exchange | None = None
        self.thrown: list[Thrown] = []
        # The declared types of the objects and lists that this request has made.
        self.annotated: dict[Value, Callable[[], Value]] = {}
        self.depth = 0
        self._replays: list[object] = []
        self.is_aside = False
        # If it is a list, it gets each slot that the request reads or writes, other than variables.
        self.accesses: list[Access] | None = None
        self._masks: dict[Value, int] = {}
        self.undo: dict[Slot, Value | None] = {}
        # The variables that outlive a request, and that this one has assigned.
        self.assigned: dict[Scope, frozenset[Hashable]] = {}

    @contextmanager
    def request(self, exchange: Exchange) -> Iterator[None]:
        """Evaluate a request, and take back what it wrote."""
        with self.detached((exchange.condition,)):
            self.exchange, self.depth = exchange, 0
            # A model may try another request while one is under way.
            outer = self.undo, self.annotated, self.assigned
            self.undo, self.annotated, self.assigned = {}, {}, {}
            try:
                yield
            finally:
                for (store, key), before in self.undo.items():
                    if before is None:
                        store.slots.pop(key, None)
                    else:
                        store.slots[key] = before
                self.undo, self.annotated, self.assigned = outer

    def detached(self, conditions: Conditions = ()) -> Restoring:
        saved = super().detached(conditions), self.exchange, self.thrown, self.depth, self.is_aside
        self.exchange, self.thrown, self.is_aside = None, [], False
        return Restoring(self._resume, saved)

    def _resume(self, saved: tuple[Any, ...]) -> None:
        inner, self.exchange, self.thrown, self.depth, self.is_aside = saved
        inner.__exit__(None, None, None)

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """Repeat a piece of start-up for one request, after which its writes are taken back."""
        with self.detached():
            self._replays.append(self.call_stack)
            try:
                yield
            finally:
                self._replays.pop()

    def written(self) -> dict[Slot, Value | None]:
        """Return what is now in each slot that the request has written."""
        return {slot: slot[0].slots.get(slot[1]) for slot in self.undo}

    def write(self, store: Store, key: Hashable, value: Value) -> None:
        exchange = self.exchange
        if exchange and not (type(store) is Scope and exchange.condition in store.frame.conditions):
            self.undo.setdefault((store, key), store.slots.get(key))
            if type(store) is Scope:
                self.assigned[store] = self.assigned.get(store, frozenset()) | {key}
            elif self.accesses is not None:
                self.accesses.append((store, key, store.slots.get(key), True))
        elif self._replays and self._replays[-1] is self.call_stack:
            # What is detached within a replay, such as a module that it loads, has a stack of its own.
            self.undo.setdefault((store, key), store.slots.get(key))
        Machine.write(self, store, key, value)

    def read(self, store: Store, key: Hashable) -> Value | None:
        """What one arm of a branch wrote before it returned is not there for the code after the branch."""
        value = store.slots.get(key)
        if type(value) is Lazy:
            value = self.force(value)
        if self.exchange is None:
            return value
        if type(store) is not Scope and isinstance(store, Part):
            self.exchange.uses += 1
            if self.exchange.on_part_read:
                self.exchange.on_part_read(store, key)
        if self.accesses is not None and type(store) is not Scope:
            self.accesses.append((store, key, store.slots.get(key), False))
        if type(value) is not Choice:
            return value
        possible = [one for one in value.options if not contradicts(self.conditions, one[0])]
        if len(possible) in (0, len(value.options)):
            return value
        return possible[0][1] if len(possible) == 1 else Choice(tuple(possible))

    def append(self, target: Seq, values: list[Value], position: int | None = None) -> None:
        if not self.exchange or self.exchange.condition in target.born or not target.is_exact:
            super().append(target, values, position)

    def force(self, lazy: Lazy) -> Value | None:
        if lazy.value is not None or lazy.is_running:
            self.recall(lazy)
            return lazy.value
        with self.remembering(lazy), self.budget.for_wiring():
            try:
                return super().force(lazy)
            except (OverrunError, ThrownError):
                lazy.value = Unknown("it could not be evaluated")
                return lazy.value

    def load(self, module: Module) -> Scope:
        if module.scope is not None:
            return module.scope
        with self.detached(), self.remembering(module, is_lasting=True):
            self._forcing += 1
            try:
                return super().load(module)
            finally:
                self._forcing -= 1

    def run_once(self, body: ir.Body, scope: Scope) -> None:
        if scope.cls is None:
            # Registering the routes again would load every handler's module.
            routing = self.session.routing_sites
            kept = (one for one in body.statements if not (isinstance(one, ir.Call) and one.at in routing))
            body = replace(body, statements=tuple(kept))
        super().run_once(body, scope)

    @contextmanager
    def remembering(self, subject: Value, *, is_lasting: bool = False) -> Iterator[None]:
        with self.memory.apart():
            try:
                yield
            finally:
                if is_lasting:
                    self.memory.lasting |= self.memory.touched
                elif self.memory.touched:
                    self._masks[subject] = self.memory.touched

    def recall(self, subject: Value) -> None:
        if subject in self._masks:
            self.memory.touched |= self._masks[subject]


def is_made_since(store: Store, serial: int) -> bool:
    """A module or a class is not a call's own, even if that was the first to need it."""
    return store.serial > serial and not isinstance(store, Scope | Class)
