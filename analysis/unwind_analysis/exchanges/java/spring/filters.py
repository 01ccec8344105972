"""Run a project's own servlet filters and interceptors, to see whom they let through."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.values import Class, Const, Value
from unwind_analysis.exchanges.java.spring.servlet import FilterChain, Request, Response
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.frameworks.spring.catalog import is_concrete
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee
from unwind_analysis.typings.java.marks import Marks, lineage
from unwind_analysis.typings.java.settings import application_of, classes_matching

_HARMLESS = re.compile(r"(Locale|Theme)Change|OpenEntityManager|OpenSession|WebContent|ResourceUrl")
_FILTERS = ("OncePerRequestFilter", "GenericFilterBean", "HttpFilter", "Filter", "WebFilter")
_MAY_REFUSE = re.compile(
    rb"(?s)\A(?=.*?(?:extends|implements) (?:%b)\b)(?=.*?(?:UNAUTHORIZED|FORBIDDEN|\b40[13]\b))"
    % "|".join(_FILTERS).encode()
)
_IF_REGISTERED = circumstance("if the filter is registered for this path")


def passes_filters(exchange: Exchange) -> bool:
    """Say whether the request goes on. Where a user is required already, no filter can change that."""
    if any(step.level == "required" for step in exchange.notes.steps):
        return True
    vm = exchange.vm
    for cls in classes_matching(exchange.session, application_of(exchange), _MAY_REFUSE):
        if is_concrete(cls) and any(simple_name(one) in _FILTERS for one in classes.ancestry(vm, cls)[1:]):
            doubts = () if _is_for_every_path(exchange, cls) else (_IF_REGISTERED,)
            with exchange.step(Callee(cls.node.name, definition=cls.node.at, conditions=doubts)) as step:
                _filter(exchange, cls)
            if exchange.is_stopped_by(step) and not doubts:
                return False
    return True


def intercept(exchange: Exchange, kind: Value) -> None:
    if not isinstance(kind, Class):
        exchange.current.is_opaque = not _HARMLESS.search(simple_name(kind) or "")
        exchange.passes()
        return
    before = _method(exchange, kind, "preHandle")
    result = (
        exchange.call(before, Request(exchange), Response(exchange), unknown()) if before else Const(True)
    )
    for conditions, one in alternatives(result) if result else ():
        if truth(exchange.vm, one).guess is not False:
            with exchange.vm.under(conditions):
                exchange.passes()


def _is_for_every_path(exchange: Exchange, cls: Class) -> bool:
    """Spring Boot registers a filter that is a component so, unless a bean registers it otherwise."""
    marks = Marks(exchange.vm, cls)
    is_conditional = any(name.startswith(("Profile", "Conditional")) for name in marks.names)
    is_component = marks.has("Component", "Service", "Configuration") and not is_conditional
    registrations = set(exchange.session.memory.mentioning("FilterRegistrationBean"))
    return is_component and registrations.isdisjoint(exchange.session.memory.mentioning(cls.node.name or ""))


def _filter(exchange: Exchange, cls: Class) -> None:
    exempts = _method(exchange, cls, "shouldNotFilter")
    answer = exchange.call(exempts, Request(exchange)) if exempts else Const(False)
    method = _method(exchange, cls, "doFilterInternal") or _method(exchange, cls, "doFilter")
    if isinstance(answer, Const) and answer.value:
        exchange.passes()
    elif method and isinstance(answer, Const):
        exchange.call(method, Request(exchange), Response(exchange), FilterChain(exchange))
    else:
        exchange.current.is_opaque = True


def _method(exchange: Exchange, cls: Class, name: str) -> Value | None:
    own: list[Value] = [*lineage(exchange.vm, cls)]
    return classes.find(exchange.vm, own, name, exchange.session.types.instance(cls))
