"""Read Spring Security's filter chains, by running their configuration against a recording builder."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Build, Member
from unwind_analysis.evaluate.values import Arguments, Bound, Builtin, Closure, Native, Value
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.frameworks.spring.catalog import Catalog
from unwind_analysis.frameworks.spring.injection import Injector
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.guards.java.matchers import EVERYTHING, Matcher, matchers_in
from unwind_analysis.shapes.contract import BASIC, BEARER, Scheme
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, body_of, bound
from unwind_analysis.typings.java.settings import classes_matching
from unwind_model.spec import AuthLevel

_BUILDERS = ("HttpSecurity", "ServerHttpSecurity", "WebSecurity")
_MENTIONS_BUILDER = re.compile(rb"HttpSecurity\s+\w+\s*[,)]|WebSecurity(?:\s+\w+\s*\)|Customizer)")
_MATCHERS = ("antMatchers", "mvcMatchers", "requestMatchers", "pathMatchers", "regexMatchers", "matchers")
_SCOPES = ("securityMatcher", "antMatcher", "mvcMatcher", "requestMatcher", "regexMatcher")
_LEVELS: dict[str, AuthLevel] = {
    **dict.fromkeys(("permitAll", "anonymous"), "none"),
    **dict.fromkeys(("authenticated", "fullyAuthenticated", "rememberMe", "denyAll"), "required"),
    **dict.fromkeys(("hasRole", "hasAnyRole", "hasAuthority", "hasAnyAuthority"), "required"),
    **dict.fromkeys(("access", "hasIpAddress"), "unknown"),
}
SESSION = Scheme("apiKey", "cookie", "JSESSIONID")
_SCHEMES = {
    "httpBasic": BASIC,
    "formLogin": SESSION,
    "oauth2Login": SESSION,
    "oauth2ResourceServer": BEARER,
}
_AUTHORISERS = ("authorizeRequests", "authorizeHttpRequests", "authorizeExchange")
_CONFIGURERS = (*_AUTHORISERS, *_SCHEMES, "securityMatchers", "requestMatchers")
_ADAPTERS = ("WebSecurityConfigurerAdapter", "ResourceServerConfigurerAdapter")
_DSLS = ("SecurityConfigurerAdapter", "AbstractHttpConfigurer")
_CONDITIONAL = re.compile(r"Profile|Conditional(OnProperty|OnBooleanProperty|OnExpression)?$")
_RESOURCE_SERVER_ORDER = 3
_ADAPTER_ORDER = 100
_DEFAULT_ORDER = 2**31 - 1
_ORDERS = {"HIGHEST_PRECEDENCE": -(2**31), "BASIC_AUTH_ORDER": 2**31 - 6, "ACCESS_OVERRIDE_ORDER": 2**31 - 8}
_TAKES_TOKEN = re.compile(r"(?i)jwt|token|bearer")


class Rule(NamedTuple):
    """`check` is the method that ends it, such as `hasRole`, and `words` its arguments."""

    matchers: tuple[Matcher, ...]
    level: AuthLevel
    check: str
    words: tuple[str, ...]
    at: ir.Site | None


@dataclass
class Chain:
    """Without a `scope`, it takes every request. `unmatched` is the level of one that no rule matches."""

    name: str
    order: float
    is_ignoring: bool
    scope: list[Matcher] | None = None
    rules: list[Rule] = field(default_factory=list)
    schemes: list[Scheme] = field(default_factory=list)
    unmatched: AuthLevel = "none"


def chains_of(session: Session, app: Build) -> list[Chain]:
    """Return an application's chains in the order in which they are tried. What is ignored comes first."""
    vm = session.vm
    owners = classes_matching(session, app, _MENTIONS_BUILDER)
    methods = [one for cls in owners for one in reflection.members_of(vm, cls) if _configures(vm, one)]
    if not methods:
        return []
    # The paths that are open to all are often listed in the application's properties.
    injector = Injector(Catalog(vm), Properties(vm, app.needs, []))
    found = [_read(session, injector, one) for one in methods]
    return sorted(found, key=lambda chain: (not chain.is_ignoring, chain.order))


def _configures(vm: Machine, method: Member) -> bool:
    takes_builder = any(one.type_name in _BUILDERS for one in method.parameters)
    is_dsl = any(simple_name(one) in _DSLS for one in classes.ancestry(vm, method.owner))
    is_called = (method.name == "configure" and not is_dsl) or Marks(vm, method).has("Bean")
    is_customizer = method.type_name == "WebSecurityCustomizer"
    return method.definition is not None and is_called and (takes_builder or is_customizer)


def _read(session: Session, injector: Injector, method: Member) -> Chain:
    vm, cls = session.vm, method.owner
    types = [method.type_name, *(one.type_name for one in method.parameters)]
    is_ignoring = "WebSecurity" in types or "WebSecurityCustomizer" in types
    marks = Marks(vm, method, cls)
    chain = Chain(cls.node.name or "", _order(marks, method), is_ignoring)
    chain.schemes += [BEARER] if marks.has("EnableResourceServer") else []
    builder = _Builder(chain, is_sure=not any(map(_CONDITIONAL.match, marks.names)))
    given = [
        builder if one.type_name in _BUILDERS else session.typed(one.declared_type(vm))
        for one in method.parameters
    ]
    result = vm.call(bound(method, injector.bean(cls)), *given)
    if isinstance(result, Closure):
        vm.call(result, builder)
    if is_ignoring:
        chain.scope = [matcher for rule in chain.rules for matcher in rule.matchers]
    else:
        _note_libraries(vm, chain, method)
    return chain


def _note_libraries(vm: Machine, chain: Chain, method: Member) -> None:
    """Take note of what is done with the builder by code that is not followed."""
    body = body_of(vm, method)
    builders = {one.name for one in generics.parameters_of(vm, method) if one.type_name in _BUILDERS}
    calls = (one for one in (body.statements if body else ()) if isinstance(one, ir.Call))
    takers = {ir.called_name(one) for one in calls if builders & set(map(ir.label, one.arguments))}
    bases = [simple_name(one) for one in classes.ancestry(vm, method.owner)[1:2]]
    if "applyDefaultSecurity" in takers:
        # The chain is for the authorisation server's own endpoints.
        chain.scope = chain.scope or []
    elif "configure" in takers and bases and bases[0] in _ADAPTERS:
        # The adapter's rule takes every request, and its place among the others is not known.
        chain.rules.insert(0, Rule((Matcher(None, None),), "required", "", (), method.definition))
        chain.unmatched = "required"
    elif takers and not chain.rules:
        chain.unmatched = "unknown"


def _order(marks: Marks, method: Member) -> float:
    mark = marks.get("Order")
    if (number := mark.number("value")) is not None:
        return number
    if mark:
        # One that is computed is there to put its chain before the others.
        return _ORDERS.get("".join(mark.words("value")), 0)
    if marks.has("EnableResourceServer"):
        return _RESOURCE_SERVER_ORDER
    return _ADAPTER_ORDER if method.name == "configure" else _DEFAULT_ORDER


class _Builder(Native):
    """One object stands for the builder and all its configurers, since each call leads to the next."""

    # Calls that are given it must be followed, however little of them is known.
    is_wiring = True

    def __init__(self, chain: Chain, *, is_sure: bool) -> None:
        super().__init__()
        self._chain = chain
        self._is_sure = is_sure
        self._pending: list[Matcher] | None = None
        self._section = ""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(partial(self._call, name))

    def _call(self, name: str, vm: Machine, given: Arguments) -> Value:
        is_configured = isinstance(given.at(0), Closure) and self._section not in _AUTHORISERS
        if name in _SCOPES:
            self._narrow(matchers_in(given, is_regex=name.startswith("regex")))
        elif name in _MATCHERS and given.positional and not is_configured:
            self._pending = matchers_in(given, is_regex=name.startswith("regex"))
            if self._section == "ignoring":
                self._add(vm, "permitAll", Arguments())
            elif self._section in ("securityMatchers", "requestMatchers"):
                self._narrow(self._pending)
        elif name in ("anyRequest", "anyExchange"):
            self._pending = [EVERYTHING]
        elif name == "dispatcherTypeMatchers":
            is_direct = any(simple_name(one) == "REQUEST" for one in given.positional)
            self._pending = [EVERYTHING] if is_direct else []
        elif name in _LEVELS and self._pending is not None:
            self._add(vm, name, given)
        else:
            self._configure(name, vm, given)
        return self

    def _narrow(self, matchers: list[Matcher]) -> None:
        self._chain.scope = [*(self._chain.scope or ()), *matchers]

    def _configure(self, name: str, vm: Machine, given: Arguments) -> None:
        chain, last = self._chain, self._section
        self._section, self._pending = name, None
        is_extended = name in ("apply", "with") and not chain.rules
        if name in ("authorizeHttpRequests", "authorizeExchange") or is_extended or not self._is_sure:
            # Newer versions refuse what no rule matches, and an extension may add rules of its own.
            chain.unmatched = "unknown"
        is_off = name == "disable" and last in _SCHEMES
        if is_off and _SCHEMES[last] in chain.schemes:
            chain.schemes.remove(_SCHEMES[last])
        elif name in _SCHEMES and not any(
            str(getattr(one, "path", "")).endswith("disable") for one in given.positional
        ):
            chain.schemes.append(_SCHEMES[name])
        elif name.startswith("addFilter") or name in ("apply", "with"):
            written = " ".join(ir.label(one) or "" for one in given.written[:1])
            chain.schemes += [BEARER] if _TAKES_TOKEN.search(written) else []
        for one in given.positional:
            if isinstance(one, Closure | Bound) and name in _CONFIGURERS:
                vm.call(one, self)

    def _add(self, vm: Machine, check: str, given: Arguments) -> None:
        words = tuple(text for one in given.positional for text in texts_of(one))
        level = (
            _LEVELS[check] if self._is_sure and all(one.is_default for one in vm.conditions) else "unknown"
        )
        at = vm.call_stack[-1].at if vm.call_stack else None
        if not any(one.is_default is False for one in vm.conditions):
            self._chain.rules.append(Rule(tuple(self._pending or ()), level, check, words, at))
        self._pending = None
