"""Read Spring Security's filter chains, by running their configuration against a recording builder."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Build, Member, inner_scope
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Library,
    Native,
    Value,
    text_of,
)
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.frameworks.spring.catalog import Catalog
from unwind_analysis.frameworks.spring.injection import Injector
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.contract import BASIC, BEARER, Scheme
from unwind_analysis.typings.java.marks import Marks
from unwind_analysis.typings.java.settings import build_of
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
_SESSION = Scheme("apiKey", "cookie", "JSESSIONID")
_SCHEMES = {
    "httpBasic": BASIC,
    "formLogin": _SESSION,
    "oauth2Login": _SESSION,
    "oauth2ResourceServer": BEARER,
}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
# A library's matchers of its own endpoints and of static files match none of the project's routes.
_ELSEWHERE = re.compile(r"\b(Endpoint|Path)Request\b|isPreFlightRequest")
_TAKES_TOKEN = re.compile(r"(?i)jwt|token|bearer")


class Matcher(NamedTuple):
    """Without a pattern, it is not known what it matches."""

    method: str | None
    pattern: str | None


class Rule(NamedTuple):
    """`check` is the method that ends it, such as `hasRole`, and `words` its arguments."""

    matchers: tuple[Matcher, ...]
    level: AuthLevel
    check: str
    words: tuple[str, ...]
    at: ir.Site | None


@dataclass
class Chain:
    name: str
    order: float
    scope: list[Matcher] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    schemes: list[Scheme] = field(default_factory=list)


def chains_of(session: Session, app: Build) -> list[Chain]:
    """Return an application's chains in the order in which they are tried. What is ignored comes first."""
    vm = session.vm
    paths = [
        one
        for one in session.memory.matching(_MENTIONS_BUILDER)
        if build_of(session, one).folder in app.needs
    ]
    if not paths:
        return []
    # The paths that are open to all are often listed in the application's properties.
    injector = Injector(Catalog(vm), Properties(vm, app.needs, []))
    methods = (
        one
        for path in paths
        for cls in reflection.classes_in(vm, path)
        for one in reflection.members_of(vm, cls)
    )
    found = [_read(session, injector, one.owner, one) for one in methods if _configures(vm, one)]
    return sorted((one for one in found if one.rules or one.schemes), key=lambda chain: chain.order)


def _configures(vm: Machine, method: Member) -> bool:
    takes_builder = any(one.type_name in _BUILDERS for one in method.parameters)
    is_called = method.name == "configure" or Marks(vm, method).has("Bean")
    return is_called and (takes_builder or method.type_name == "WebSecurityCustomizer")


def _read(session: Session, injector: Injector, cls: Class, method: Member) -> Chain:
    vm, function = session.vm, method.node.value
    assert isinstance(function, ir.Function)
    is_ignoring = "WebSecurity" in f"{method.type_name} {[one.type_name for one in method.parameters]}"
    marks = Marks(vm, method, cls)
    order = marks.get("Order").number("value")
    chain = Chain(cls.node.name or "", -1e12 if is_ignoring else 1e12 if order is None else order)
    chain.schemes += [BEARER] if marks.has("EnableResourceServer") else []
    builder = _Builder(
        chain, is_sure=not any(name.startswith(("Profile", "ConditionalOnProperty")) for name in marks.names)
    )
    given = [
        builder if one.type_name in _BUILDERS else session.typed(one.declared_type(vm))
        for one in method.parameters
    ]
    result = vm.call(
        Bound(Closure(function, inner_scope(cls), function.flavor, cls), injector.bean(cls)), *given
    )
    if isinstance(result, Closure):
        vm.call(result, builder)
    if is_ignoring:
        chain.scope = [matcher for rule in chain.rules for matcher in rule.matchers]
    return chain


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
        chain = self._chain
        if name in _SCOPES:
            chain.scope += _matchers(name, given)
        elif name in _MATCHERS and given.positional and not isinstance(given.at(0), Closure):
            self._pending = _matchers(name, given)
            if self._section == "ignoring":
                self._add(vm, "permitAll", Arguments())
            elif self._section in ("securityMatchers", "requestMatchers"):
                chain.scope += self._pending
        elif name in ("anyRequest", "anyExchange"):
            self._pending = [Matcher(None, ".*")]
        elif name in _LEVELS and self._pending is not None:
            self._add(vm, name, given)
        else:
            self._configure(name, vm, given)
        return self

    def _configure(self, name: str, vm: Machine, given: Arguments) -> None:
        chain, last = self._chain, self._section
        self._section, self._pending = name, None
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
            if isinstance(one, Closure | Bound):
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


def _matchers(name: str, given: Arguments) -> list[Matcher]:
    values = [one for value in given.positional for _, one in flattened(value)]
    method = next((word for one in values if (word := text_of(one) or simple_name(one)) in _METHODS), None)
    found = []
    for one in (one for one in values if (text_of(one) or simple_name(one)) not in _METHODS):
        if (text := text_of(one)) is not None:
            found.append(Matcher(method, text if name.startswith("regex") else _as_regex(text)))
        elif (
            isinstance(one, Library)
            and one.origin
            and one.origin.arguments
            and not _ELSEWHERE.search(one.path)
        ):
            is_plain = (
                one.path.endswith(("Matcher()", ".pattern()", ".matcher()", ".pathMatchers()"))
                and "Regex" not in one.path
                and "Negated" not in one.path
            )
            found += _matchers(name, one.origin.arguments) if is_plain else [Matcher(method, None)]
        elif not (isinstance(one, Library) and _ELSEWHERE.search(one.path)):
            found.append(Matcher(method, None))
    return found or ([Matcher(method, ".*")] if method else [])


def _as_regex(pattern: str) -> str:
    pieces = re.split(r"(/\*\*|/\{\*\w+\}|\*\*|\*|\{[^/]*\})", pattern.rstrip("/"))
    wildcards = (
        "(/.*)?" if one[:2] in ("/*", "/{") else ".*" if one == "**" else "[^/]*" for one in pieces[1::2]
    )
    return "".join(
        re.escape(text) + wildcard for text, wildcard in zip(pieces[::2], (*wildcards, "/?"), strict=True)
    )
