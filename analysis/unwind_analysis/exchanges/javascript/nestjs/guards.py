"""Guards: the project's own are evaluated, and those of @nestjs/passport and @nestjs/throttler are known."""

import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, entries_of, flag_of, number_of, option_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Reply, Shaped, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import set_member
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Library,
    Native,
    Obj,
    Seq,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.nestjs.context import Context, instance_of
from unwind_analysis.exchanges.javascript.nestjs.exceptions import thrown
from unwind_analysis.guards.javascript.passport import login_fields, strategy_schemes
from unwind_analysis.orms.javascript.watching import nodes_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BEARER, UNKNOWN_SCHEME, Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_model.spec import AuthLevel

THROTTLER = "@nestjs/throttler"

# By a throttler's name, how many requests it allows in how many seconds.
_Limits = dict[str, tuple[float | None, float | None]]

_FALLBACKS = ("guest", "anon", "public", "optional")
_LIMITER = "nestjs-throttler"
_PASSPORT = "@nestjs/passport"
_CONFIGURES_THROTTLER = re.compile(rb"ThrottlerModule\s*\.forRoot\(")
_DEFAULT_STRATEGY = re.compile(rb"""defaultStrategy\s*:\s*['"]([\w-]+)""")


def method_of(vm: Machine, provider: Value, name: str) -> Closure | None:
    """Return a method that the project gives a class or an instance."""
    cls = provider.cls if isinstance(provider, Obj) else provider
    found = vm.read(provider, name) if isinstance(provider, Obj) else None
    if found is None and isinstance(cls, Class):
        found = classes.find(vm, classes.ancestry(vm, cls), name, cls)
    return innermost_function(found) if found else None


def library_of(vm: Machine, provider: Value) -> Library | None:
    """Return the library's class that a provider is, extends, or is an instance of."""
    cls = provider.cls if isinstance(provider, Obj) else provider
    base = classes.foreign_base(vm, cls) if isinstance(cls, Class) else provider
    return base if isinstance(base, Library) else None


def run_guard(context: Context, guard: Value) -> None:
    exchange, vm = context.exchange, context.exchange.vm
    base = library_of(vm, guard)
    if base and base.path.startswith(THROTTLER):
        _throttle(context)
        exchange.passes()
        return
    names = _strategy_names(exchange.session, base) if base and base.path.startswith(_PASSPORT) else None
    is_own = method_of(vm, guard, "canActivate") is not None
    if names is not None and not is_own and not method_of(vm, guard, "handleRequest"):
        _demand(context, names)
    elif is_own or names is not None:
        instance = instance_of(exchange.session, guard)
        if names is not None and isinstance(instance, Obj):
            instance.native = _AuthGuard(names)
        if verdict := exchange.call(vm.member(instance, "canActivate"), context):
            vm.each(verdict, partial(_decide, context))
    elif exchange.apply(guard):
        exchange.passes()


def extracted(exchange: Exchange, extractor: Library) -> Value | None:
    """Answer a call of one of passport-jwt's extractors."""
    kind, given = extractor.path.rpartition(".")[2], arguments_of(extractor) or Arguments()
    if kind == "fromAuthHeaderAsBearerToken()":
        return exchange.credential(BEARER)
    name = text_of(given.at(0)) if kind == "fromHeader()" else None
    return exchange.credential(Scheme("apiKey", "header", name)) if name else None


class _AuthGuard(Native):
    """What a subclass of `AuthGuard(…)` inherits."""

    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self._names = names

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "logIn":
            return Builtin(lambda *_: NONE)
        if name == "handleRequest":
            return Builtin(lambda _, given: _user_or_refusal(vm, given.at(1)))
        return Builtin(partial(self._activate, this)) if name == "canActivate" else None

    def _activate(self, this: Value, vm: Machine, given: Arguments) -> Value:
        context = given.at(0)
        if not isinstance(context, Context):
            return unknown()
        exchange = context.exchange
        users = [exchange.credential(one) for one in _schemes(context, self._names)]
        if not users:
            _log_in(context, self._names)
            return TRUE
        error = NONE if exchange.is_probe else unknown()
        user = Obj(is_open=True) if _has_fallback(context, self._names) else users[0]
        vm.call(vm.member(this, "handleRequest"), error, user, unknown(), context)
        return TRUE


def _user_or_refusal(vm: Machine, user: Value) -> Value:
    assert isinstance(vm, DetailMachine)
    if isinstance(user, Missing):
        raise vm.leave_with(thrown("Unauthorized"))
    if not isinstance(user, Obj):
        vm.note_thrown(thrown("Unauthorized"))
    return user


def _decide(context: Context, verdict: Value) -> Value:
    exchange, outcome = context.exchange, truth(context.exchange.vm, verdict)
    if outcome.guess is not False:
        exchange.passes()
    if not (outcome.is_sure and outcome.guess):
        exchange.on_error(thrown("Forbidden", Shaped(schemas.STRING)), exchange.current.at)
    return NONE


def _demand(context: Context, names: list[str]) -> None:
    exchange, schemes = context.exchange, _schemes(context, names)
    is_optional = _has_fallback(context, names)
    level: AuthLevel = "none" if not schemes else "optional" if is_optional else "required"
    exchange.demand("passport", level, schemes, refusal=None)
    if schemes and not is_optional:
        exchange.on_error(thrown("Unauthorized"), exchange.current.at)
    elif not is_optional:
        _log_in(context, names)
    exchange.passes()


def _has_fallback(context: Context, names: list[str]) -> bool:
    """A last strategy of the project's own that is named after guests lets anyone in."""
    is_own = len(names) > 1 and strategy_schemes(context.exchange.session, names[-1]) == [UNKNOWN_SCHEME]
    return "anonymous" in names or (is_own and names[-1].lower() in _FALLBACKS)


def _log_in(context: Context, names: list[str]) -> None:
    """A login refuses wrong credentials, but it asks for none that a client would have beforehand."""
    exchange = context.exchange
    is_local = any(login_fields(exchange.session, name) or name == "local" for name in names)
    exchange.promise(Reply(401 if is_local else 302))
    set_member(exchange.vm, context.given[0], "user", unknown())


def _schemes(context: Context, names: list[str]) -> list[Scheme]:
    exchange = context.exchange
    for path in (one for name in names for one in login_fields(exchange.session, name)):
        evidence = Evidence("framework", "passport", exchange.current.at)
        exchange.declare("body", path, schemas.STRING, evidence, is_required=len(names) == 1)
    return (
        [one for name in names for one in strategy_schemes(exchange.session, name)]
        if names
        else [UNKNOWN_SCHEME]
    )


def _strategy_names(session: Session, guard: Library) -> list[str]:
    given, memory = arguments_of(guard), session.memory
    if given and given.positional:
        return texts_of(given.at(0))
    found = (
        _DEFAULT_STRATEGY.search(memory.text(path) or b"") for path in memory.matching(_DEFAULT_STRATEGY)
    )
    return [one[1].decode() for one in found if one][:1]


def _throttle(context: Context) -> None:
    exchange, vm, own = context.exchange, context.exchange.vm, context.decorators.of(THROTTLER)
    if any(one.evidence.extractor == _LIMITER for one in exchange.notes.rate_limits):
        return
    limits = dict(exchange.session.memo("nest throttlers", partial(_throttlers, exchange.session), _Limits()))
    for note in reversed(own.listed):
        first = note.arguments.get(0)
        if note.name == "Throttle" and number_of(first):
            limits["default"] = number_of(first), number_of(note.arguments.get(1))
        elif note.name == "Throttle" and first:
            limits |= {one.name: _limit(vm, one.value) for one in entries_of(vm, first)}
    skip = own.find("SkipThrottle")
    skipped = [] if skip is None else ["default"]
    if skip and (given := skip.arguments.get(0)):
        named = [one.name for one in entries_of(vm, given) if flag_of(one.value)]
        skipped = skipped if flag_of(given) else named
    for name, (requests, seconds) in (limits or {"default": (None, None)}).items():
        if name not in skipped and requests != 0:
            exchange.limit(_LIMITER, requests, seconds)


def _throttlers(session: Session) -> _Limits:
    vm = session.vm
    for path in session.memory.matching(_CONFIGURES_THROTTLER):
        for node in nodes_of(vm.sources.body(path, ())):
            if (
                isinstance(node, ir.Call)
                and ir.label(node.callee) == "ThrottlerModule.forRoot"
                and node.arguments
            ):
                options = vm.eval(node.arguments[0], vm.load(vm.module(path)))
                listed = option_of(vm, options, "throttlers") or options
                if not isinstance(listed, Seq):
                    # Until version 5 there was only one, and it counted in seconds.
                    return {"default": _limit(vm, listed, per_second=1)}
                return {
                    "".join(texts_of(option_of(vm, one, "name"))) or "default": _limit(vm, one)
                    for one in listed.items
                }
    return {}


def _limit(vm: Machine, options: Value, per_second: int = 1000) -> tuple[float | None, float | None]:
    span = number_of(option_of(vm, options, "ttl"))
    return number_of(option_of(vm, options, "limit")), span and span / per_second
