"""The evaluator, as it runs for a request: it follows types and throws, and keeps track of what it reads."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail import foreign, summaries, throws
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.memory import Memory
from unwind_analysis.detail.model import ROLES
from unwind_analysis.detail.symbols import Missing, Reply, Shaped, Typed
from unwind_analysis.evaluate import calls, classes, members
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.budget import Budget, OverrunError, ThrownError
from unwind_analysis.evaluate.machine import BodyId, Machine
from unwind_analysis.evaluate.restoring import Restoring
from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.evaluate.values import (
    FOREIGN,
    Applied,
    Arguments,
    Choice,
    Class,
    Closure,
    Conditions,
    Const,
    Lazy,
    Library,
    Module,
    Obj,
    Origin,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
    next_serial,
)
from unwind_analysis.limits import (
    ASIDE_STEPS,
    LEAST_CALL_STEPS,
    MAX_HELPER_DEPTH,
    MAX_RETURNS,
    REACHING_STEPS,
    REQUEST_STEPS,
    SERVICE_STEPS,
)
from unwind_analysis.shapes import schemas

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session


class Allowance(NamedTuple):
    """How far a request is followed: calls down, and the steps of a link and of its calls without it.

    Where it `shares_work`, what one request has evaluated may stand in for the same in another.
    """

    depth: int
    link_steps: int
    service_steps: int
    aside_steps: int
    shares_work: bool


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


class DetailMachine(Machine):
    """`exchange` is the request under way. It is None while a module, a class or a schema is evaluated."""

    reads_details = True
    roles: tuple[str, ...] = ROLES

    def __init__(self, session: Session, language: Semantics, memory: Memory, budget: Budget) -> None:
        super().__init__(language, _NoWiring(), budget)
        self.session = session
        self.memory = memory
        self.exchange: Exchange | None = None
        self.thrown: list[throws.Thrown] = []
        # The declared types of the objects and lists that this request has made.
        self.annotated: dict[Value, Callable[[], Value]] = {}
        self.depth = 0
        self._replays: list[object] = []
        self.is_aside = False
        # If it is a list, it gets each slot that the request reads or writes, other than variables.
        self.accesses: list[Access] | None = None
        self.overruns = 0
        self.summaries: dict[Hashable, summaries.Summary] = {}
        self._masks: dict[Value, int] = {}
        self.undo: dict[tuple[Store, Hashable], Value | None] = {}

    @cached_property
    def allowance(self) -> Allowance:
        """It waits for its first use, since a model may put other semantics in the language's place."""
        depth = MAX_HELPER_DEPTH + self.language.extra_helper_depth
        return Allowance(depth, REQUEST_STEPS, SERVICE_STEPS, ASIDE_STEPS, shares_work=True)

    @contextmanager
    def request(self, exchange: Exchange) -> Iterator[None]:
        """Evaluate a request, and take back what it wrote."""
        with self.detached((exchange.condition,)):
            self.exchange, self.depth = exchange, 0
            # A model may try another request while one is under way.
            outer, self.undo, self.annotated = (self.undo, self.annotated), {}, {}
            try:
                yield
            finally:
                for (store, key), before in self.undo.items():
                    if before is None:
                        store.slots.pop(key, None)
                    else:
                        store.slots[key] = before
                self.undo, self.annotated = outer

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

    def touch(self, declaration: ir.Site) -> None:
        """Take note that the request uses a class or a table."""
        if self.exchange:
            self.exchange.notes.touched.add(declaration)

    def write(self, store: Store, key: Hashable, value: Value) -> None:
        exchange = self.exchange
        if exchange and not (type(store) is Scope and exchange.condition in store.frame.conditions):
            self.undo.setdefault((store, key), store.slots.get(key))
            if self.accesses is not None and type(store) is not Scope:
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

    def call_function(self, function: Closure, this: Value | None, arguments: Arguments) -> Value:
        if self.exchange is None:
            return super().call_function(function, this, arguments)
        body = self.enter(function.node.at.path, function.node.body)
        if body is None:
            return Unknown("its file could not be read")
        outer = self.depth
        with self.exchange.entering(function) as is_top:
            is_helper = self.is_declared(function) and function.wraps is None
            is_helper &= function.node.name != self.language.constructor
            self.depth = 0 if is_top else outer + (is_helper and not self._is_overridden(function))
            try:
                follow = partial(self.follow, function, body, this, arguments, is_top=is_top)
                is_shared = is_helper and not is_top and self.allowance.shares_work
                key = is_shared and summaries.key_of(function, this, arguments)
                result = self._follow_once(function, key, follow) if key else follow()
            finally:
                self.depth = outer
        return self.declare(result, body.returns, body.full_type, function.scope)

    def _follow_once(self, function: Closure, key: Hashable, follow: Callable[[], Value]) -> Value:
        """The call has steps of its own, so that it ends the same whoever makes it."""
        budget, exchange = self.budget, self.exchange
        assert exchange
        left, was_aside = budget.deadline - budget.steps, self.is_aside
        steps = (SERVICE_STEPS if exchange.is_in_handler else 2 * ASIDE_STEPS) >> max(self.depth - 1, 0)
        steps = max(steps, REACHING_STEPS >> self.depth) if exchange.is_within_reach_of(function) else steps
        budget.deadline, self.is_aside = budget.steps + max(steps, 2 * LEAST_CALL_STEPS), True
        try:
            manner = self.depth, exchange.is_in_handler, exchange.is_probe, exchange.is_anonymous
            return summaries.call_once(self, (key, manner), follow)
        finally:
            budget.deadline, self.is_aside = budget.steps + left, was_aside

    def follow(
        self, function: Closure, body: ir.Body, this: Value | None, arguments: Arguments, *, is_top: bool
    ) -> Value:
        passed = [*arguments.positional, *arguments.named.values()]
        started, conditions, thrown = next_serial(), self.conditions, len(self.thrown)
        allowance = self.allowance
        if self.depth > allowance.depth or calls.is_too_deep(self, function):
            return foreign.leave(self, function.node.name, passed)
        budget, exchange = self.budget, self.exchange
        assert exchange
        left = budget.deadline - budget.steps
        kept = 0 if is_top or function.wraps else left // 2
        step, was_aside = exchange.current, self.is_aside
        is_aside = bool(kept) and self.is_declared(function) and not exchange.is_among((this, *passed))
        is_aside = is_aside and not exchange.is_within_reach_of(function)
        if is_aside and not was_aside:
            kept = max(kept, left - self._left_aside() // 2)
        self.is_aside = (was_aside or is_aside) and not is_top
        budget.deadline, budget.patience = budget.deadline - kept, math.inf
        self.running.append((function, len(conditions)))
        try:
            if exchange.run_helper and kept and not was_aside and self.is_declared(function):
                run = partial(calls.run_function, self, function, body, this, arguments)
                is_plain = not (body.is_generator or arguments.is_open or arguments.named)
                frame = exchange.run_helper(function, [this, *passed], run) if is_plain else run()
            else:
                frame = calls.run_function(self, function, body, this, arguments)
        except OverrunError:
            self.note_overrun()
            return foreign.leave(self, function.node.name, passed)
        finally:
            budget.deadline += kept
            step.spent_aside += left - (budget.deadline - budget.steps) if is_aside and not was_aside else 0
            self.is_aside = was_aside
            self.running.pop()
            self.conditions = conditions
        if not frame.returns and frame.yields is None:
            if is_top or not throws.are_faults(self.thrown[thrown:], passed):
                raise ThrownError(len(conditions))
            return foreign.leave(self, function.node.name, passed)
        if function.owner and not is_top and self.language.is_placeholder(body):
            return foreign.leave(self, function.node.name, passed)
        has_reply = len(frame.returns) > 1 and any(isinstance(one, Reply) for _, one in frame.returns)
        is_kept_apart = has_reply or (is_top and len(frame.returns) > 1 and frame.yields is None)
        result = Choice(tuple(frame.returns[:MAX_RETURNS])) if is_kept_apart else calls.result_of(frame)
        calls.note_wrapper(result, started, passed)
        return result

    def note_overrun(self) -> None:
        """Take note that the function under way is cut short."""
        self.overruns += 1

    def room(self, *, is_given_request: bool) -> tuple[int, int]:
        """Return the steps that decide how far a call is followed: in all, and without the request."""
        left = self.budget.deadline - self.budget.steps
        if self.is_aside:
            return left, 0
        if is_given_request:
            return left, self._left_aside()
        return min(left - left // 2, self._left_aside() // 2), 0

    def _left_aside(self) -> int:
        assert self.exchange
        step, allowance = self.exchange.current, self.allowance
        shared = allowance.service_steps if step.is_handler else allowance.aside_steps
        return max(shared - step.spent_aside, 2 * LEAST_CALL_STEPS)

    def call_foreign(self, callee: Value, arguments: Arguments) -> Value:
        return foreign.call(self, callee, arguments)

    def construct_foreign(self, instance: Obj, base: Library, arguments: Arguments) -> None:
        instance.native = self.session.ask("construct", instance.cls, arguments) or Library(
            f"{base.path}()", origin=calls.origin_of_call(self, base, arguments)
        )

    def inherit(self, declared: Value, this: Value, name: str) -> Value:
        own = None if type(declared) is Closure else self.session.ask("attribute", this, name, declared)
        return own or super().inherit(declared, this, name)

    def absent_member(self, owner: Value, name: str) -> Value:
        if type(owner) is Missing:
            return owner
        cls = owner.cls if isinstance(owner, Obj) else owner
        if isinstance(cls, Class):
            self.touch(cls.node.at)
            if cls is not owner and (field := self.session.types.field(cls, name)):
                return field
            if isinstance(base := classes.foreign_base(self, cls), Library):
                return self.foreign_member(owner, base, name)
        found = members.assumed_member(self, owner, name)
        if not isinstance(found, FOREIGN) or isinstance(owner, Module | Const):
            return found
        found.origin = found.origin or Origin(owner, name)
        return self.session.ask_about("member", found) or found

    def foreign_member(self, owner: Value, base: Library, name: str) -> Value:
        """Return a member that the owner inherits from a library. Its origin is the owner, not the base."""
        found = Library(f"{base.path}.{name}", origin=Origin(owner, name))
        return self.session.ask_about("member", found) or found

    def member_by_type(self, owner: Unknown | Library, name: str) -> Value | None:
        return self.session.types.member(owner, name)

    def subscript(self, generic: Class | Library, key: Value) -> Value:
        if isinstance(generic, Library) and "(" in generic.path:
            return generic
        return Applied(generic, tuple(key.items) if isinstance(key, Seq) else (key,))

    def declare(self, value: Value, annotation: ir.Node | None, full: ir.Node | None, scope: Scope) -> Value:
        written = full or annotation
        if written is None:
            return value
        own = self.language.declare(self, value, written, scope)
        return own or self.as_type(value, partial(self.eval, written, scope))

    def as_type(self, value: Value, declared: Callable[[], Value]) -> Value:
        """Return a value as it is once a type has been declared for it."""
        if type(value) is Unknown:
            return Typed(self.session, declared) if value.text is None else value
        match value:
            case Const():
                pass
            case Input():
                value.is_of_type(declared())
            case Choice():
                return type(value)(tuple((when, self.as_type(one, declared)) for when, one in value.options))
            case Typed() if type(value) is Typed:
                # Comparing the two types describes both, so it waits until the value is used.
                lazy = Typed(self.session, partial(self._better_type, declared, value))
                lazy.name = value.name
                return lazy
            case Shaped() if not (schemas.types_of(value.schema) or {"object"}) & {"object", "array"}:
                return value
            case Shaped():
                # A type such as `object` says less than is known. One with fields may send less of a row.
                typed = Typed(self.session, declared)
                return typed if self.session.is_more_telling(typed.schema, value.schema) else value
            case Library(path) if "(" in path:
                return replace(value, declared=declared)
            case Obj(cls=None) | Seq() if self.exchange:
                self.annotated[value] = declared
            case Obj(cls=Class(node)) if self.exchange and node.options and isinstance(declared(), Applied):
                # The instance of a generic class does not know its type arguments.
                self.annotated[value] = declared
        return value

    def _better_type(self, declared: Callable[[], Value], value: Typed) -> Value:
        typed, plain = Typed(self.session, declared), self.session.types.plain
        if plain(typed.type) is plain(value.type):
            return typed.type
        return typed.type if self.session.is_more_telling(typed.schema, value.schema) else value.type

    def compare(self, operator: str, operands: list[Value]) -> Value | None:
        return foreign.compare(self, operator, operands)

    def throw(self, node: ir.Jump, scope: Scope) -> None:
        if self.exchange and node.value:
            self.note_thrown(self.eval(node.value, scope), node.at)

    def note_thrown(self, value: Value, at: ir.Site | None = None) -> None:
        """Take note that the program may throw here."""
        at = at or (self.call_stack[-1].at if self.call_stack else None)
        self.each(value, lambda one: self.note_throw(one, at))

    def leave_with(self, value: Value) -> ThrownError:
        """Return what a model raises where the program is certain to throw."""
        self.note_thrown(value)
        return ThrownError(len(self.conditions))

    def attempt(self, node: ir.Try, scope: Scope) -> ir.Exit | None:
        return throws.attempt(self, node, scope) if self.exchange else super().attempt(node, scope)

    def is_declared(self, function: Closure) -> bool:
        """Tell a function that is there for all requests from a callback that this one has made."""
        return function.owner is not None or not self._is_of_request(function.scope)

    def _is_overridden(self, method: Closure) -> bool:
        """A chain of `super` calls is one method, however many mixins share in it."""
        caller = self.call_stack[-1] if self.call_stack else None
        callee = caller.callee if type(caller) is ir.Call else None
        return (
            type(callee) is ir.Member and type(callee.owner) is ir.Super and callee.name == method.node.name
        )

    def _is_of_request(self, scope: Scope) -> bool:
        return self.exchange is not None and self.exchange.condition in scope.frame.conditions

    def note_throw(self, value: Value, at: ir.Site | None) -> Value:
        self.thrown.append(throws.Thrown(value, at, self.conditions))
        return value
