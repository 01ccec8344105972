"""The evaluator, as it runs for a request: it follows types, throws and, within limits, calls."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail import foreign, summaries, throws
from unwind_analysis.detail.declaring import as_type
from unwind_analysis.detail.heap import HeapMachine
from unwind_analysis.detail.memory import Memory
from unwind_analysis.detail.model import ROLES
from unwind_analysis.detail.symbols import Missing, Reply
from unwind_analysis.evaluate import calls, classes, members
from unwind_analysis.evaluate.budget import Budget, OverrunError, ThrownError
from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.evaluate.values import (
    FOREIGN,
    Applied,
    Arguments,
    Choice,
    Class,
    Closure,
    Const,
    Library,
    Module,
    Obj,
    Origin,
    Scope,
    Seq,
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


class DetailMachine(HeapMachine):
    reads_details = True
    roles: tuple[str, ...] = ROLES

    def __init__(self, session: Session, language: Semantics, memory: Memory, budget: Budget) -> None:
        super().__init__(session, language, memory, budget)
        self.overruns = 0
        self.summaries: dict[Hashable, summaries.Summary] = {}

    @cached_property
    def allowance(self) -> Allowance:
        """It waits for its first use, since a model may put other semantics in the language's place."""
        depth = MAX_HELPER_DEPTH + self.language.extra_helper_depth
        return Allowance(depth, REQUEST_STEPS, SERVICE_STEPS, ASIDE_STEPS, shares_work=True)

    def touch(self, declaration: ir.Site) -> None:
        """Take note that the request uses a class or a table."""
        if self.exchange:
            self.exchange.notes.touched.add(declaration)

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
            # A function that keeps its result in a variable of its module goes another way the second time.
            return summaries.call_once(self, (key, manner, self.assigned.get(function.scope)), follow)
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
            kept = max(kept, left - self.left_aside() // 2)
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
            return left, self.left_aside()
        return min(left - left // 2, self.left_aside() // 2), 0

    def left_aside(self) -> int:
        """Return the steps that the current link still has for calls that are not given the request."""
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
        return own or as_type(self, value, partial(self.eval, written, scope))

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
