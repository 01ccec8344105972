"""In a very large project, views that inherit one handler share one evaluation of it.

It runs with a stand-in for each attribute and hook that a subclass may set. What it did with the stand-ins
is then done with each view's own form, serializer, filter set and hooks. A view's mixins and hooks call for
another evaluation only if they have a name that this one looked for.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.notes import Notes, Outcome, Step
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Class, Const, Obj, Symbol, Value, native_of
from unwind_analysis.exchanges.python.django.chain import Chain
from unwind_analysis.exchanges.python.django.kinship import (
    HOOKS,
    Kin,
    WatchedSlots,
    kin_of,
    seeking_past_class,
)
from unwind_analysis.exchanges.python.django.request import Request
from unwind_analysis.exchanges.python.django.views import View
from unwind_analysis.limits import LEAST_FAMILY_ROUTES, LEAST_ROUTES_FOR_FAMILIES
from unwind_analysis.orms.python.django.declarations import attribute, last_name
from unwind_analysis.orms.python.django.rows import touched
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import Definition, Schema
from unwind_analysis.validators.python.django.claims import validate
from unwind_analysis.validators.python.django.filters import Filters
from unwind_analysis.validators.python.django.forms import Form
from unwind_analysis.validators.python.django.serializers import INVALID, Serializer

MakeView = Callable[[Chain, Value, Request], View]


class _Validation(NamedTuple):
    """The class in the attribute `name` is given a part of the request."""

    name: str
    location: Location
    path: tuple[str, ...]
    media_type: str | None
    is_many: bool
    is_partial: bool


@dataclass(slots=True)
class _Pattern:
    """`calls` are the hooks that ran, each with which of its arguments were the request.

    It holds for the views that have the same `traits` under the names that it has `sought`.
    """

    notes: Notes = field(default_factory=Notes)
    validations: list[_Validation] = field(default_factory=list)
    outputs: dict[Definition, str] = field(default_factory=dict)
    calls: dict[str, tuple[bool, ...]] = field(default_factory=dict)
    sought: set[Hashable] = field(default_factory=set)
    traits: dict[str, list[Hashable]] = field(default_factory=dict)
    is_usable: bool = True


class _StandIn(Symbol):
    def __init__(self, exchange: Exchange, pattern: _Pattern, name: str, *, is_hook: bool) -> None:
        super().__init__("each view has its own")
        self._exchange = exchange
        self._pattern = pattern
        self._name = name
        self._is_hook = is_hook

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        pattern, name = self._pattern, self._name
        self._exchange.uses += 1
        if self._is_hook:
            # What a hook gives a guard decides who may call.
            pattern.is_usable &= self._exchange.is_in_handler or name in HOOKS
            pattern.calls[name] = tuple(isinstance(one, Request) for one in arguments.positional)
            return unknown()
        is_many, is_partial = (bool(flag_of(arguments.named.get(one))) for one in ("many", "partial"))
        for data in (arguments.named.get("data"), *arguments.positional[:2]):
            if isinstance(data, Input):
                claim = data.claim
                own = _Validation(name, claim.location, claim.path, claim.media_type, is_many, is_partial)
                pattern.validations += [own] * (own not in pattern.validations)
                break
        output = Definition(name, ir.Site("", (), 0))
        pattern.outputs[output] = name
        sent = schemas.array_of({"$ref": output}) if is_many else {"$ref": output}
        return Obj(is_open=True, slots={"data": Shaped(sent), "is_valid": Builtin(self._check)})

    def _check(self, vm: Machine, given: Arguments) -> Value:
        if flag_of(given.named.get("raise_exception")):
            self._exchange.vm.note_thrown(INVALID)
        return unknown()


def serve_as_family(view: View, make: MakeView, given: Arguments, manner: Hashable) -> bool:
    """Say whether the request has been served. `manner` is what else tells views of one class apart."""
    exchange, cls = view.exchange, view.cls
    if not isinstance(cls, Class) or not view.vm.allowance.shares_work or not _is_common(exchange):
        return False
    if (kin := kin_of(view, cls)) is None:
        return False
    linked, evaluate = exchange.linked, partial(_evaluate, exchange, kin, make, given)
    key = kin.stem, manner, linked.method, tuple(given.named), linked.trail.routers[0], exchange.probe
    patterns = (
        exchange.session.memo(("django family", key, number), evaluate, _Pattern(is_usable=False))
        for number in count()
    )
    pattern = next(one for one in patterns if kin.traits_among(one.sought) == one.traits)
    if pattern.is_usable:
        _Replay(view, pattern).run(given)
    return pattern.is_usable


def _evaluate(exchange: Exchange, kin: Kin, make: MakeView, given: Arguments) -> _Pattern:
    pattern, trial = _Pattern(), exchange.again()
    slots = WatchedSlots(pattern.sought)
    for name in (*kin.varying(), *kin.hooks):
        slots[name] = _StandIn(trial, pattern, name, is_hook=name in kin.hooks)
    slots.update((name, Const(value)) for name, value in kin.switches.items())
    common = Class(kin.main.node, kin.main.scope, kin.line, is_ready=True, slots=slots)
    common.line = (common, *kin.line)
    with seeking_past_class(exchange.session, pattern.sought), trial.vm.request(trial):
        chain, request = Chain(trial), Request(trial, has_path=False)
        chain.site = common.node.at
        if chain.handler.value is None:
            chain.handler = chain.handler._replace(definition=chain.site)
        passed = Arguments([request], {name: unknown() for name in given.named})
        trial.run(lambda: make(chain, common, request).serve(passed))
    pattern.notes, pattern.traits = trial.notes, kin.traits_among(pattern.sought)
    return pattern


class _Replay:
    def __init__(self, view: View, pattern: _Pattern) -> None:
        self._view = view
        self._exchange = view.exchange
        self._pattern = pattern

    def run(self, given: Arguments) -> None:
        exchange, view, seen = self._exchange, self._view, self._pattern.notes
        notes, claims = (
            exchange.notes,
            {one: one if exchange.is_probe else replace(one) for one in seen.claims},
        )
        steps = {one: _copy_of(one, claims) for one in seen.steps}
        notes.steps += steps.values()
        notes.claims += claims.values()
        notes.offered += seen.offered
        notes.rate_limits += seen.rate_limits
        notes.partial |= seen.partial
        notes.touched |= seen.touched
        for one in seen.outcomes:
            schema = self._filled(one.schema) if one.schema and self._pattern.outputs else one.schema
            evidence = one.evidence if schema == one.schema else schemas.evidence_of(schema) or one.evidence
            step = steps.get(one.step, one.step) if one.step else None
            notes.outcomes.append(Outcome(one.status, schema, one.media_type, evidence, one.at, step))
        handler = next((one for one in steps.values() if one.is_handler), None)
        if handler:
            handler.name = view.chain.handler.name or handler.name
        if handler and not exchange.is_probe:
            # A view that serves many models is given each by its route.
            for model in (view.model(), *given.named.values()):
                touched(view.vm, view.orm.tables, model)
            outer, exchange.current = exchange.current, handler
            for validation in self._pattern.validations:
                self._validate(validation)
            view.this.slots.update(
                request=view.request, kwargs=Obj(is_map=True, slots=dict(given.named.items()))
            )
            for name, are_requests in self._pattern.calls.items():
                passed = Arguments([view.request if one else unknown() for one in are_requests], is_open=True)
                exchange.run(partial(view.ask, name, passed))
            exchange.current = outer

    def _schema(self, name: str, direction: Direction, *, is_partial: bool = False) -> Schema:
        """Return the shape of the view's own serializer or form."""
        vm, session = self._view.vm, self._exchange.session
        cls = attribute(vm, self._view.cls, name)
        if not isinstance(cls, Class) or self._exchange.is_probe:
            return {}

        def describe() -> Schema:
            instance = session.once(("plain", cls), lambda: vm.call(cls))
            native = native_of(instance)
            if isinstance(native, Serializer):
                return native.schema(instance, direction, is_partial=is_partial)
            return native.schema(instance) if isinstance(native, Form) and direction == "input" else {}

        return session.memo(("django plain", cls.node.at, direction, is_partial), describe, {})

    def _validate(self, validation: _Validation) -> None:
        exchange, (name, location, path, media_type, is_many, is_partial) = self._exchange, validation
        at = self._view.at
        data = Input(exchange, Claim(location, path, {}, Evidence("usage", "django", at), None, media_type))
        if exchange.session.model(Filters).apply(attribute(self._view.vm, self._view.cls, name), data):
            return
        # A form that the query is given only shows its values.
        one = self._schema(name, "input", is_partial=is_partial) if location == "body" else {}
        if evidence := schemas.evidence_of(one):
            validate(exchange.session, data, schemas.array_of(one) if is_many else one, evidence.extractor)

    def _filled(self, schema: Any) -> Any:
        if isinstance(schema, list):
            return list(map(self._filled, schema))
        if not isinstance(schema, dict):
            return schema
        if "$ref" not in schema or (name := self._pattern.outputs.get(schema["$ref"])) is None:
            return {key: self._filled(one) for key, one in schema.items()}
        own = self._schema(name, "output")
        return {**{key: one for key, one in schema.items() if key != "$ref"}, **own}


def _copy_of(step: Step, claims: dict[Claim, Claim]) -> Step:
    reads = [claims[one] for one in step.reads if one in claims]
    return replace(
        step, schemes=list(step.schemes), scopes=list(step.scopes), roles=list(step.roles), reads=reads
    )


def _is_common(exchange: Exchange) -> bool:
    routes = exchange.session.boot.linked.routes
    if len(routes) < LEAST_ROUTES_FOR_FAMILIES:
        return False
    counts: Counter[Hashable] = exchange.session.memo(
        "django handlers", lambda: Counter(_code_of(one.route.handler) for one in routes), Counter()
    )
    return counts[_code_of(exchange.linked.route.handler)] >= LEAST_FAMILY_ROUTES


def _code_of(handler: Callee) -> Hashable:
    """A library's method is named after each class that inherits it."""
    return handler.definition if handler.value else last_name(handler.name or "")
