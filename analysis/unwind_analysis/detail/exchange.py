"""One evaluation of a request. Models run the project's code through it, and tell it what they see."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from unwind_analysis import ir
from unwind_analysis.detail import credentials
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Step
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.detail.watch import InputKey, Watch
from unwind_analysis.detail.witness import Witness
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.budget import OverrunError, ThrownError
from unwind_analysis.evaluate.values import (
    Closure,
    Frame,
    Library,
    Native,
    Obj,
    Value,
    innermost_function,
    native_of,
    next_serial,
)
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import steps
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session


_FOR_A_REQUEST = circumstance("for a request")


class Part(Native):
    """A framework's object for this request. One that `can_pass` is, or holds, the rest of the chain."""

    can_pass = False
    # Whether the request's inputs can be read through it.
    has_inputs = True
    # Whether to read its members, and to call them, changes nothing but the notes.
    is_passive = False

    def __init__(self, exchange: Exchange) -> None:
        super().__init__()
        self.exchange = exchange
        exchange.parts.append(self)

    def has(self, key: Value) -> Value | None:
        """Answer `key in part`."""
        return None


class Exchange(Witness):
    """A probe `is_anonymous`, so that it has no credentials, or it lacks the inputs in `absent`."""

    def __init__(
        self,
        session: Session,
        linked: LinkedRoute,
        *,
        is_anonymous: bool = False,
        skips_handler: bool = False,
        absent: frozenset[InputKey] = frozenset(),
    ) -> None:
        super().__init__(session, linked, is_anonymous=is_anonymous, is_probe=is_anonymous or bool(absent))
        self.condition = _FOR_A_REQUEST
        # Gives the response for what the code throws. A framework with error handlers replaces it.
        self.on_error: Callable[[Value, ir.Site | None], None] = self.respond_to_error
        # The names under which a module imports the request, in a framework that does not pass it.
        self.global_names: tuple[str, ...] = ()
        # The inputs that the code has set by itself.
        self.supplied: set[InputKey] = set()
        self.absent = absent
        self.parts: list[Part] = []
        self.started = next_serial()
        self.on_part_read: Callable[[Part, Hashable], None] | None = None
        # A framework whose parts allow it sets this, to share the calls of helpers among requests.
        self.run_helper: Callable[[Closure, list[Value | None], Callable[[], Frame]], Frame] | None = None
        self._skips_handler = skips_handler

    def is_like(self, watch: Watch) -> bool:
        """Say whether work that was watched in another request would learn the same of this one's route."""
        linked = self._linked
        return (self.is_in_handler or linked.route.handler.definition not in watch.entered) and all(
            question(linked, *given) == answer for (question, given), answer in watch.asked.items()
        )

    @property
    def probe(self) -> Hashable:
        """What tells the evaluations of one route apart."""
        return self.is_anonymous, self._skips_handler, self.absent

    def again(self) -> Exchange:
        """Return a new evaluation of the same request."""
        return Exchange(
            self.session,
            self._linked,
            is_anonymous=self.is_anonymous,
            skips_handler=self._skips_handler,
            absent=self.absent,
        )

    @cached_property
    def handler(self) -> Value:
        return self.value_of(self.linked.route.handler)

    def value_of(self, callee: Callee) -> Value:
        return self.session.carry(callee.value) if callee.value else unknown()

    def option(self, name: str) -> Value | None:
        """Return what the route's registration recorded under a name."""
        value = self.linked.route.options.get(name)
        return value and self.session.carry(value)

    def router_options(self, name: str) -> list[Value]:
        """Return what the routers on the way recorded under a name, the application's first."""
        return [self.session.carry(one) for one in self.ask(_router_options, name)]

    @contextmanager
    def step(self, callee: Callee, *, is_handler: bool = False) -> Iterator[Step]:
        """Run one link of the chain, with a budget of its own."""
        at = callee.definition or (callee.place.call if callee.place else None)
        self.uses += 1
        step = Step(callee.name or "anonymous", at, is_handler, bool(callee.conditions))
        step.is_by_default = all(one.is_default for one in callee.conditions)
        if not (is_handler and self._is_off_by_default):
            self.notes.steps.append(step)
        budget, outer = self.vm.budget, (self.current, self._conditions_at_step)
        left = budget.deadline - budget.steps
        self.current, self._conditions_at_step = step, len(self.vm.conditions)
        allowance = 0 if is_handler and self._skips_handler else self.vm.allowance.link_steps
        budget.deadline = budget.steps + allowance
        try:
            yield step
        finally:
            self.current, self._conditions_at_step = outer
            self.notes.cost += allowance - (budget.deadline - budget.steps)
            budget.deadline = budget.steps + left

    @contextmanager
    def entering(self, function: Closure) -> Iterator[bool]:
        """Start a step where a wrapper or the handler is entered. Say whether it is a step's own function."""
        handler = self._linked.route.handler
        self.entered.add(function.node.at)
        if function.node.at == handler.definition and not self.is_in_handler:
            self.passes()
            with self.step(handler, is_handler=True):
                yield True
        elif self.current.at is None and function.wraps and innermost_function(function) is not function:
            # A decorator's wrapper, which the framework calls in the handler's place.
            name = function.scope.frame.name.partition(".")[0]
            with self.step(Callee(name, definition=function.node.at)):
                credentials.hint_from_factory(self.vm, self.current, function)
                yield True
        else:
            if is_own := function.node.at == self.current.at:
                credentials.hint_from_factory(self.vm, self.current, function)
            # A handler that calls itself is a helper from then on, with a helper's limits.
            is_again = is_own and self.is_in_handler and function.wraps is None
            yield is_own and not (is_again and any(one.node is function.node for one, _ in self.vm.running))

    def run(self, action: Callable[[], Value]) -> Value | None:
        """Evaluate the project's code and respond to what it throws. It gives None if it always throws."""
        vm, step = self.vm, self.current
        outer, vm.thrown, conditions = vm.thrown, [], vm.conditions
        try:
            return action()
        except ThrownError:
            return None
        except OverrunError:
            step.is_opaque = True
            return unknown()
        finally:
            thrown, vm.thrown, vm.conditions = vm.thrown, outer, conditions
            # What a wrapped handler throws is its own, though the wrapper was what ran.
            last = self.notes.steps[-1] if self.notes.steps else step
            self.current = last if step.at is None else step
            for one in thrown:
                self.answer_throw(one)
            self.current = step

    def answer_throw(self, thrown: Thrown) -> None:
        with self.vm.under(thrown.conditions):
            self.on_error(thrown.value, thrown.at)

    def call(self, function: Value, *given: Value) -> Value | None:
        return self.run(lambda: self.vm.call(function, *given))

    def apply(self, middleware: Value) -> bool:
        """Let the models say what a library's middleware does. One that none knows makes its step opaque."""
        library = native_of(middleware)
        is_known = isinstance(library, Library) and bool(
            self.session.ask_about("middleware", library, lead=self)
        )
        self.current.is_opaque |= not is_known
        return is_known

    def passes(self) -> None:
        """Take note that the current step lets the request go on."""
        self.uses += 1
        self.current.has_passed |= not self._is_off_by_default

    def is_stopped_by(self, step: Step) -> bool:
        """Say whether a probe ends at a step. A usual request always goes on, since some do."""
        return self.is_probe and not step.has_passed and not step.is_opaque

    @staticmethod
    def is_among(values: Iterable[Value | None]) -> bool:
        """Say whether a call is given the request, or all of one of its parts, so that it may read more."""
        return any(
            isinstance(one, Part) or (isinstance(one, Input) and not one.path)
            for value in values
            for one in (value.slots.values() if type(value) is Obj else (value,))
        )

    def is_within_reach_of(self, function: Closure) -> bool:
        """Say whether a function can read the request without being given it."""
        scope = function.scope.frame.module.scope
        return scope is not None and any(name in scope.slots for name in self.global_names)

    def lend(self, value: Value, callee: str) -> None:
        """Take note that code which is not followed is given a value."""
        if isinstance(value, Input) and not value.path:
            self.notes.partial.add(value.location)
        elif isinstance(value, Part):
            value.passed_to(callee)
            self.uses += 1
            self.notes.partial.update(get_args(Location) if value.has_inputs else ())
            self.current.is_opaque |= value.can_pass or credentials.may_check_access(callee)

    def input(self, location: Location, media_type: str | None = None, *, is_strict: bool = False) -> Input:
        """Return all of the query, the headers or the body."""
        claim = Claim(location, (), {}, Evidence("usage", self.framework, self.here), None, media_type)
        self._note_read(claim)
        return Input(self, claim, is_strict=is_strict)

    def read(self, parent: Input, name: str, *, is_required: bool | None, at: ir.Site | None) -> Value:
        location, path = parent.location, (*parent.path, name)
        self.sought.add((location, path))
        if not parent.path and (scheme := credentials.scheme_of(location, name, self.is_in_handler)):
            return self.credential(scheme)
        if (location, path) in self.absent:
            return self.missing
        evidence = Evidence("usage", self.framework, at or self.here)
        claim = Claim(location, path, {}, evidence, is_required, parent.claim.media_type)
        self._note_read(claim)
        return Input(self, claim, parent, is_strict=parent.is_strict)

    # What only a flow has any use for.

    @contextmanager
    def failing(self, error: Value, at: ir.Site | None) -> Iterator[None]:
        """Respond to an error, which need not have been thrown. A flow shows the status at its place."""
        yield

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Run code only to learn what it answers. A flow leaves it out."""
        yield

    @contextmanager
    def showing(self, step: steps.Step | None) -> Iterator[None]:
        """Run code that a flow shows within a step of the framework's own, such as a template's."""
        yield

    def bind(self, names: dict[str, str]) -> None:
        """Take note of what the handler's parameters stand for."""

    def spell(self, node: ir.Node) -> str | None:
        """Return an expression as a flow shows it."""
        return None


def _router_options(linked: LinkedRoute, name: str) -> list[Value]:
    return [one for router in linked.trail.routers for one in router.options.get(name, ())]
