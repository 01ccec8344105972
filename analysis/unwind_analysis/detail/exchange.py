"""One evaluation of a request. Models run the project's code through it, and tell it what they see."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, TypeVar, get_args

from unwind_analysis import ir
from unwind_analysis.detail import credentials
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Notes, Outcome, Step
from unwind_analysis.detail.symbols import Missing, Reply, Shaped, unknown
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.detail.watch import Question, Watch
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.budget import OverrunError, ThrownError
from unwind_analysis.evaluate.values import (
    Closure,
    Const,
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
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas, steps
from unwind_analysis.shapes.contract import JSON, UNKNOWN_STATUS, Location, RateLimit, Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM, Claim
from unwind_analysis.shapes.schemas import Schema
from unwind_model.spec import AuthLevel

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

InputKey = tuple[Location, tuple[str, ...]]
Answer = TypeVar("Answer")

_STATUS_BY_NAME = {name.replace("_", ""): int(status) for name, status in HTTPStatus.__members__.items()} | {
    "MOVEDTEMPORARILY": 302,
    "PAYLOADTOOLARGE": 413,
    "CONTENTTOOLARGE": 413,
    "URITOOLONG": 414,
    "RANGENOTSATISFIABLE": 416,
    "UNPROCESSABLECONTENT": 422,
}
_FOR_A_REQUEST = circumstance("for a request")
_NUMBERED_STATUS = re.compile(r"HTTP_?([1-5]\d\d)(_|$)")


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


class Exchange:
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
        self.session = session
        self.vm = session.vm
        self._linked = linked
        # It goes up whenever the request is looked at or answered, which tells the calls that do neither.
        self.uses = 0
        self.framework = linked.trail.routers[-1].framework
        self.is_anonymous = is_anonymous
        self.is_probe = is_anonymous or bool(absent)
        self.condition = _FOR_A_REQUEST
        self.notes = Notes()
        self.current = Step(self.framework, None)
        # Gives the response for what the code throws. A framework with error handlers replaces it.
        self.on_error: Callable[[Value, ir.Site | None], None] = self.respond_to_error
        # The names under which a module imports the request, in a framework that does not pass it.
        self.global_names: tuple[str, ...] = ()
        # The inputs that the code has set by itself.
        self.supplied: set[InputKey] = set()
        self.absent = absent
        # The inputs that the code has looked for, whether or not they were there.
        self.sought: set[InputKey] = set()
        self.parts: list[Part] = []
        # What has been asked about the route, and whether all of it was looked at.
        self.asked: dict[Question, object] = {}
        self.is_particular = False
        self.entered: set[ir.Site] = set()
        self.started = next_serial()
        # How often something has depended on what was read of the inputs before.
        self.looks_back = 0
        self.on_part_read: Callable[[Part, Hashable], None] | None = None
        # A framework whose parts allow it sets this, to share the calls of helpers among requests.
        self.run_helper: Callable[[Closure, list[Value | None], Callable[[], Frame]], Frame] | None = None
        self._skips_handler = skips_handler
        self._conditions_at_step = 1

    @property
    def linked(self) -> LinkedRoute:
        self.uses += 1
        self.is_particular = True
        return self._linked

    @property
    def method(self) -> str:
        return self.ask(method_of)

    def ask(self, question: Callable[..., Answer], *given: Hashable) -> Answer:
        """Learn one thing about the route. What follows from it holds for any with the same answer."""
        self.uses += 1
        answer = self.asked[question, given] = question(self._linked, *given)
        return answer

    @contextmanager
    def watching(self) -> Iterator[Watch]:
        """Collect what the work within depends on. It counts for the work around it too."""
        outer, own = Watch(self.asked, self.entered, self.sought, self.is_particular), Watch()
        self.asked, self.entered, self.sought, self.is_particular = own.asked, own.entered, own.sought, False
        try:
            yield own
        finally:
            own.is_particular = self.is_particular
            self.asked, self.entered, self.sought = outer.asked, outer.entered, outer.sought
            self.is_particular |= outer.is_particular
            self.depend_on(own)

    def depend_on(self, watch: Watch) -> None:
        self.asked |= watch.asked
        self.entered |= watch.entered
        self.sought |= watch.sought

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

    @property
    def is_in_handler(self) -> bool:
        return self.current.is_handler

    @property
    def is_sure(self) -> bool:
        """Whether every request that reaches the current step also gets here."""
        return len(self.vm.conditions) <= self._conditions_at_step

    @property
    def here(self) -> ir.Site | None:
        """The call under way, or else the function."""
        vm = self.vm
        if vm.call_stack and (not vm.running or vm.call_stack[-1].at[:2] == _body_id(vm.running[-1][0])):
            return vm.call_stack[-1].at
        return vm.running[-1][0].node.at if vm.running else self.current.at

    def value_of(self, callee: Callee) -> Value:
        return self.session.carry(callee.value) if callee.value else unknown()

    def option(self, name: str) -> Value | None:
        """Return what the route's registration recorded under a name."""
        value = self.linked.route.options.get(name)
        return value and self.session.carry(value)

    def router_options(self, name: str) -> list[Value]:
        """Return what the routers on the way recorded under a name, the application's first."""
        return [self.session.carry(one) for one in self.ask(_router_options, name)]

    # Running code.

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
            yield is_own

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
        """Take note of what the handler's parameters stand for, which only a flow has any use for."""

    def spell(self, node: ir.Node) -> str | None:
        """Return an expression as a flow shows it. Only a flow has any use for that."""
        return None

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

    # What the request has.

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

    def retract(self, claim: Claim) -> None:
        for claims in (self.notes.claims, self.current.reads):
            claims[:] = [one for one in claims if one is not claim]

    def declare(
        self,
        location: Location,
        path: tuple[str, ...],
        schema: Schema,
        evidence: Evidence,
        *,
        is_required: bool | None = None,
        media_type: str | None = None,
    ) -> None:
        """Take note of what a validator, a type or the framework says of an input, or of a whole location."""
        self.uses += 1
        self.notes.claims.append(Claim(location, path, schema, evidence, is_required, media_type))

    def schema_at(self, location: Location, path: tuple[str, ...]) -> Schema:
        """Return the best that is known so far of an input."""
        self.uses += 1
        self.looks_back += 1
        for claim in sorted(self.notes.claims, key=lambda claim: -claim.evidence.confidence):
            if claim.location == location and claim.path == path[: len(claim.path)]:
                schema = claim.schema
                for name in path[len(claim.path) :]:
                    found = schemas.properties_of(schema).get(name)
                    schema = (schemas.items_of(schema) if name == ITEM else found and found.schema) or {}
                if not schemas.is_unknown(schema):
                    return schema
        return {}

    # Who may call.

    @property
    def missing(self) -> Missing:
        return Missing(self.vm.language.no_text)

    def credential(self, scheme: Scheme) -> Value:
        """Return a token, a key or a session's entry, which an anonymous probe lacks."""
        self.uses += 1
        self.current.schemes.append(scheme)
        # As a symbol, it is not taken for a setting where the code gives it a default.
        return self.missing if self.is_anonymous else Shaped({})

    def identity(self, user: Value | None = None) -> Value:
        """Return the user that a library has identified, which an anonymous probe lacks."""
        self.uses += 1
        self.current.reads_identity = True
        return Missing(None) if self.is_anonymous else user or unknown()

    def offer(self, scheme: Scheme) -> None:
        """Take note of a way in which a user is identified, by a step that refuses no one."""
        self.uses += 1
        self.notes.offered.append(scheme)

    def demand(
        self,
        extractor: str,
        level: AuthLevel,
        schemes: Iterable[Scheme] = (),
        *,
        scopes: Iterable[str] = (),
        roles: Iterable[str] = (),
        refusal: int | None = 401,
    ) -> None:
        """Take note that a library guards the current step, and with which status it refuses."""
        self.uses += 1
        step = self.current
        if level == "required" and not self.is_sure and not self.is_probe:
            # The project's code decides whether the library is asked, so a probe has to tell.
            step.reads_identity = True
        elif step.level != "required":
            step.level = level
        step.extractor = extractor
        step.schemes += schemes
        step.scopes += scopes
        step.roles += roles
        if refusal and level == "required":
            self.respond(Reply(refusal))

    def note_demand(self, field: str, words: list[str]) -> None:
        step = self.current
        if not self.is_in_handler and credentials.hint(step, field, words):
            self.uses += 1
            step.compared = dict.fromkeys(words, next_serial()) | step.compared

    def note_refusal(self) -> None:
        """Take note that the current step may stop the request here."""
        latest = max((one.token for one in self.vm.conditions[self._conditions_at_step :]), default=0)
        self.current.last_refusal = max(self.current.last_refusal, latest or next_serial())

    def limit(
        self, extractor: str, requests: float | None, seconds: float | None, refusal: int = 429
    ) -> None:
        evidence = Evidence("framework", extractor, self.here)
        count = None if requests is None else int(requests)
        self.notes.rate_limits.append(RateLimit(self.current.name, count, seconds, evidence))
        # Whatever its status, it says nothing of who may call.
        self.promise(Reply(refusal))

    # What it answers.

    def respond(self, reply: Reply) -> None:
        """Take note that the code gives a response here."""
        if not self._is_off_by_default:
            self.note_refusal()
            self._note_reply(reply, self.current)

    def promise(self, reply: Reply) -> None:
        """Take note of a response that the route declares."""
        self._note_reply(reply, None)

    def respond_to_error(self, thrown: Value, at: ir.Site | None) -> None:
        """What is thrown without a status is a fault, which any endpoint may have."""
        if reply := self.session.error(thrown):
            reply.at = reply.at or at
            self.respond(reply)

    def _note_reply(self, reply: Reply, step: Step | None) -> None:
        self.uses += 1
        at, schema = reply.at or self.here, reply.schema or {}
        if reply.body and reply.schema is None and not self.is_probe:
            schema = self.session.shape(reply.body, at)
        evidence = reply.evidence or schemas.evidence_of(schema)
        evidence = evidence or Evidence("usage" if schema else "framework", self.framework, at)
        has_body = reply.body is not None or reply.schema is not None
        media_type = reply.media_type or (JSON if has_body else None)
        for status in statuses_of(reply.status):
            is_empty = status in ("204", "304")
            outcome = Outcome(status, schema, media_type, evidence, at, step)
            self.notes.outcomes.append(outcome._replace(schema={}, media_type=None) if is_empty else outcome)

    def _note_read(self, claim: Claim) -> None:
        self.uses += 1
        self.notes.claims.append(claim)
        self.current.reads.append(claim)

    @property
    def _is_off_by_default(self) -> bool:
        """A way past a guard that needs a setting changed, such as a test mode, is none for a probe."""
        return self.is_anonymous and any(one.is_default is False for one in self.vm.conditions)


def statuses_of(value: Value | None) -> list[str]:
    """Read a status code, or a library's constant for one."""
    found = []
    for _, option in alternatives(value) if value else [((), unknown())]:
        status = str(option.value) if isinstance(option, Const) else ""
        if isinstance(option, Library):
            names = option.path.removesuffix("()").removesuffix(".value").upper().rpartition(".")[2]
            numbered = _NUMBERED_STATUS.search(names)
            bare = re.sub(r"^(STATUS|SC_|HTTP_)|_", "", names)
            status = numbered[1] if numbered else str(_STATUS_BY_NAME.get(bare))
        found.append(status if re.fullmatch(r"[1-5]\d\d", status) else UNKNOWN_STATUS)
    return list(dict.fromkeys(found))


def method_of(linked: LinkedRoute) -> str:
    return linked.method


def _router_options(linked: LinkedRoute, name: str) -> list[Value]:
    return [one for router in linked.trail.routers for one in router.options.get(name, ())]


def _body_id(function: Closure) -> tuple[str, ir.BodyKey]:
    return function.node.at.path, function.node.body
