"""The `MIDDLEWARE` setting. What cannot refuse a request is found once, and then left out of contracts."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Notes
from unwind_analysis.detail.symbols import Missing, Reply
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.exchanges.python.django.chain import Chain, Next, Rest, Sent, admits
from unwind_analysis.exchanges.python.django.request import Request, session_scheme
from unwind_analysis.frameworks.django.views import VIEW
from unwind_analysis.guards.python.django.decorators import TO_LOGIN
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import UNKNOWN_SCHEME, Scheme

_EXEMPTING = "LoginRequiredMiddleware"


class Nature(NamedTuple):
    """`schemes` are those by which it identifies the user."""

    matters: bool
    schemes: tuple[Scheme, ...] = ()


class Viewed(NamedTuple):
    """What middleware sees of a view. Django's own check of the login leaves an exempt one alone."""

    view: Value
    is_exempt: bool


def offered_by(exchange: Exchange) -> list[Scheme]:
    if not exchange.linked.trail.wrappers:
        # A reusable app has no settings of its own.
        return [session_scheme(exchange)]
    return [scheme for nature in _natures(exchange) for scheme in nature.schemes]


def through_middleware(chain: Chain, viewed: Viewed, rest: Rest, given: Arguments) -> Value:
    exchange = chain.exchange
    for callee, nature in reversed(list(zip(exchange.linked.middleware, _natures(exchange), strict=False))):
        is_shown = not chain.vm.allowance.shares_work and isinstance(
            exchange.value_of(callee), Class | Closure
        )
        if nature.matters or is_shown:
            rest = partial(_run, chain, callee, viewed, rest)
    return rest(given)


def is_route_view(exchange: Exchange, value: Value) -> bool:
    """Say whether a value is the view that `process_view` is given."""
    return value is exchange.option(VIEW) or (isinstance(value, Obj) and "view_class" in value.slots)


def login_check(exchange: Exchange) -> Value:
    """Stand for `login_required(view)` in a middleware. The view itself runs at the end of the chain."""

    def check(vm: Machine, given: Arguments) -> Value:
        if not isinstance(exchange.identity(), Missing):
            return NONE
        exchange.respond(Reply(TO_LOGIN))
        return Sent()

    return Builtin(check)


def try_out(
    exchange: Exchange, action: Callable[[Chain, Request], object], *, is_anonymous: bool = False
) -> Notes:
    """Evaluate something for a request to any route. The caller must be within `Session.memo`."""
    trial = Exchange(exchange.session, exchange.linked, is_anonymous=is_anonymous)
    with trial.vm.request(trial):
        action(Chain(trial), Request(trial, has_path=False, has_method=False))
    return trial.notes


def _natures(exchange: Exchange) -> tuple[Nature, ...]:
    trail = exchange.linked.trail
    key = ("django middleware", trail.routers[0])
    return exchange.session.memo(key, lambda: tuple(_nature(exchange, one) for one in trail.wrappers), ())


def _nature(exchange: Exchange, callee: Callee) -> Nature:
    stored: dict[object, Value] = {}

    def run(chain: Chain, request: Request) -> None:
        _run(chain, callee, Viewed(Unknown("it is any view"), False), lambda _: Sent(), Arguments([request]))
        stored.update(request.slots.items())

    notes = try_out(exchange, run)
    schemes = notes.offered
    if "user" in stored:
        schemes += [one for step in notes.steps for one in step.schemes] or [UNKNOWN_SCHEME] * (not schemes)
    has_input = any(
        isinstance(one, Input) and not one.path for held in stored.values() for _, one in alternatives(held)
    )
    is_guard = any(step.is_opaque or step.level for step in notes.steps)
    return Nature(is_guard or has_input or bool(notes.outcomes), tuple(dict.fromkeys(schemes)))


def _run(chain: Chain, callee: Callee, viewed: Viewed, rest: Rest, given: Arguments) -> Value:
    exchange, vm = chain.exchange, chain.vm
    value = exchange.value_of(callee)
    bases = [
        Library(path)
        for path in library_paths(vm, value)
        if last_name(path) not in ("object", "MiddlewareMixin")
    ]
    applied = [one for one in bases if not (viewed.is_exempt and last_name(one.path) == _EXEMPTING)]
    callee = callee._replace(definition=callee.definition or chain.site)
    if not isinstance(value, Class | Closure):
        is_admitted = chain.gate(callee, lambda: admits(exchange, applied if bases else [value]))
        return rest(given) if is_admitted else Sent()

    def run(proceed: Next) -> Value:
        with exchange.aside():
            request, instance = given.at(0), vm.call(value, proceed)
        if not isinstance(instance, Obj):
            return chain.call_wrapper(instance, Arguments([request]))
        vm.write(instance, "get_response", proceed)
        # A subclass that overrides the check decides for itself whether its base is asked.
        is_overridden = any(one.path.endswith(_EXEMPTING) for one in applied) and attribute(
            vm, value, "process_view"
        )
        exchange.current.is_opaque |= bool(is_overridden)
        if not is_overridden and not admits(exchange, applied):
            return Sent()
        hooks = {
            "process_request": [request],
            "process_view": [request, viewed.view, Seq([]), Obj(is_map=True, is_open=True)],
        }
        if not all(
            _lets_through(chain, attribute(vm, instance, name), passed, is_derived=bool(bases))
            for name, passed in hooks.items()
        ):
            return Sent()
        return chain.enter(attribute(vm, instance, "__call__") or proceed, Arguments([request]))

    return chain.wrap(callee, run, lambda _: rest(given), given, may_wait=not vm.allowance.shares_work)


def _lets_through(chain: Chain, hook: Value | None, passed: list[Value], *, is_derived: bool) -> bool:
    """A hook refuses by returning a response. In a subclass, what is not known comes from its base."""
    exchange = chain.exchange
    result = chain.enter(hook, Arguments(passed)) if isinstance(hook, Bound) else NONE
    chain.send(result)
    may_pass = False
    for conditions, one in alternatives(result):
        is_unknown = isinstance(one, Unknown | Library)
        exchange.current.is_opaque |= is_unknown and not is_derived
        is_usual = not any(condition.is_default is False for condition in conditions)
        may_pass |= (is_unknown or is_none(one) or isinstance(one, Const)) and is_usual
    return may_pass or not exchange.is_probe
