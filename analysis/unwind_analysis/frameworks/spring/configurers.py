"""Run the callbacks of `WebMvcConfigurer` and its kin, for path prefixes, interceptors and views."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Conditions,
    Const,
    Native,
    Obj,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.frameworks.spring.applications import Application
from unwind_analysis.frameworks.spring.catalog import CONFIGURING_METHODS, Catalog
from unwind_analysis.frameworks.spring.injection import Injector
from unwind_analysis.frameworks.spring.paths import any_of, applies, piece_of
from unwind_analysis.frameworks.spring.predicates import holds
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Callee, Piece, Place

_CONFIGURERS = (
    "WebMvcConfigurer",
    "WebMvcConfigurerAdapter",
    "WebMvcRegistrations",
    "WebFluxConfigurer",
    "WebFluxRegistrations",
)
_HANDLER_MAPPINGS = (
    "RequestMappingHandlerMapping",
    "org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping",
    "org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping",
)
_SERVER_BEAN = re.compile("WebServerFactory|EmbeddedServletContainer")
_SERVER_FACTORIES = tuple(
    f"{package}{server}ServletWebServerFactory"
    for server in ("Tomcat", "Jetty", "Undertow")
    for package in (
        "",
        f"org.springframework.boot.web.embedded.{server.lower()}.",
        f"org.springframework.boot.{server.lower()}.servlet.",
    )
)
_VIEW_METHODS = ("addViewController", "addRedirectViewController", "addStatusController")


@dataclass
class _Interceptor:
    callee: Callee
    included: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    order: int = 0


class Configuration:
    """`views` are paths served without a handler, and `servlet_paths` a Java initializer's mappings."""

    def __init__(self, catalog: Catalog, app: Application, properties: Properties) -> None:
        self.views: list[Piece] = []
        self.servlet_paths: list[Value] = []
        self.context_path: Value | None = None
        self._catalog = catalog
        self._vm = vm = catalog.vm
        self._properties = properties
        self._prefixes: list[tuple[Piece, Value]] = []
        self._interceptors: list[_Interceptor] = []
        self._injector = Injector(catalog, properties)
        for path in _HANDLER_MAPPINGS:
            vm.library[path] = lambda *_: _Chain({"setPathPrefixes": self._set_prefixes})
        for cls, conditions in app.beans.items():
            try:
                with vm.under(conditions), vm.budget.for_wiring():
                    self._configure_with(cls)
                    self._customise_server(cls)
            except OverrunError:
                vm.budget.overran.add(cls.node.at.path)
        for cls in app.beans:
            self._note_lost_prefixes(cls)

    def prefixes_of(self, cls: Class) -> Iterator[Piece]:
        """Yield the first prefix whose predicate holds, and before it those that are only added sometimes."""
        otherwise: Conditions = ()
        for piece, predicate in self._prefixes:
            outcome = holds(self._vm, predicate, cls)
            if outcome is None:
                reason = piece.reason or "which controllers get this prefix is decided at run time"
                piece = replace(piece, template=GAP, reason=reason)
            if outcome is not False:
                yield replace(piece, conditions=otherwise + piece.conditions)
                if not piece.conditions or outcome is None:
                    return
                otherwise += (piece.conditions[-1].opposite,)
        yield Piece("", Place(self._catalog.site_of(cls)), conditions=otherwise)

    def interceptors_of(self, template: str) -> Iterator[Callee]:
        for one in sorted(self._interceptors, key=lambda one: one.order):
            included = any_of([applies(pattern, template) for pattern in one.included] or [True])
            excluded = any_of([applies(pattern, template) for pattern in one.excluded])
            if included is not False and excluded is not True:
                doubt = () if included and excluded is False else (circumstance("for some paths"),)
                yield one.callee._replace(conditions=one.callee.conditions + doubt)

    def _configure_with(self, cls: Class) -> None:
        catalog, vm = self._catalog, self._vm
        makers = [one for one, declared in catalog.bean_methods(cls) if simple_name(declared) in _CONFIGURERS]
        if not makers and not any(one.name in CONFIGURING_METHODS for one in catalog.methods(cls)):
            return
        instance = self._injector.bean(cls)
        self._call_back(instance)
        for maker in makers:
            with vm.under(catalog.conditions_on(maker)):
                made = vm.call_with(vm.member(instance, maker.name), self._injector.arguments(maker))
                vm.each(made, self._call_back)

    def _customise_server(self, cls: Class) -> None:
        catalog, vm = self._catalog, self._vm
        if cls.node.at.path not in catalog.setting_context_path:
            return
        factory = _Chain({"setContextPath": self._set_context_path})
        vm.library.update(dict.fromkeys(_SERVER_FACTORIES, lambda *_: factory))
        instance = self._injector.bean(cls)
        made = [instance]
        for maker, declared in catalog.bean_methods(cls):
            if _SERVER_BEAN.search(simple_name(declared) or ""):
                made.append(vm.call_with(vm.member(instance, maker.name), self._injector.arguments(maker)))
        for one in made:
            vm.call(one if isinstance(one, Closure) else vm.member(one, "customize"), factory)

    def _set_context_path(self, given: Arguments) -> None:
        if all(one.is_default is not False for one in self._vm.conditions):
            self.context_path = given.at(0)

    def _call_back(self, configurer: Value) -> Value:
        vm = self._vm
        if isinstance(configurer, Obj) and configurer.cls:
            actions = {"addPathPrefix": self._add_prefix, "addInterceptor": self._add_interceptor}
            registry = _Chain(actions | dict.fromkeys(_VIEW_METHODS, self._add_view))
            declared = {method.name for method in self._catalog.methods(configurer.cls)}
            for name in (one for one in CONFIGURING_METHODS if one in declared):
                result = vm.call(vm.member(configurer, name), registry)
                self.servlet_paths += vm.items(result) if name == "getServletMappings" else []
        return NONE

    def _add_prefix(self, given: Arguments) -> None:
        """Of prefixes that depend on a setting, those of its default win."""
        for more, prefix in alternatives(given.at(0)):
            conditions = self._vm.conditions + more
            piece = piece_of(self._properties.resolve(prefix), Place(current_call(self._vm), 0))
            setting = piece.assumed or next((one.setting for one in conditions if one.is_default), None)
            unsettled = tuple(one for one in conditions if one.is_default is None)
            if all(one.is_default is not False for one in conditions):
                self._prefixes.append((replace(piece, conditions=unsettled, assumed=setting), given.at(1)))

    def _set_prefixes(self, given: Arguments) -> None:
        vm = self._vm
        for entry in members.entries(vm, given.at(0)):
            for conditions, pair in alternatives(entry):
                with vm.under(conditions):
                    self._add_prefix(Arguments([vm.item(pair, Const(0)), vm.item(pair, Const(1))]))

    def _note_lost_prefixes(self, cls: Class) -> None:
        """A call that sets prefixes and was not followed makes every path unknown, rather than wrong."""
        vm = self._vm
        for method in self._catalog.methods(cls):
            function = method.node.value
            if isinstance(function, ir.Function) and vm.wiring.in_body(function.at.path, function.body):
                callees = [
                    visit.callee
                    for site, visit in vm.visits.items()
                    if (site.path, site.body[: len(function.body)]) == (function.at.path, function.body)
                ]
                if not callees or not all(isinstance(one, Builtin) for one in callees):
                    lost = Unknown(f"`{method.name}` sets path prefixes in a way that was not followed")
                    self._prefixes.append((piece_of(lost, Place(function.at)), lost))

    def _add_view(self, given: Arguments) -> Value:
        self.views.append(piece_of(given.at(0), Place(current_call(self._vm), 0)))
        return NONE

    def _add_interceptor(self, given: Arguments) -> Value:
        value, vm = given.at(0), self._vm
        kind = (
            value.cls
            if isinstance(value, Obj)
            else value.declared()
            if isinstance(value, Unknown) and value.declared
            else value
        )
        definition = kind.node.at if isinstance(kind, Class) else None
        name = simple_name(kind or value)
        interceptor = _Interceptor(
            Callee(name, Place(current_call(vm), 0), definition, False, vm.conditions, kind)
        )
        self._interceptors.append(interceptor)

        def add_patterns(patterns: list[str], given: Arguments) -> None:
            is_sure = vm.conditions == interceptor.callee.conditions
            for conditions, one in (one for value in given.positional for one in flattened(value)):
                patterns.append((is_sure and not conditions and text_of(one)) or GAP)

        def set_order(given: Arguments) -> None:
            order = given.at(0)
            if isinstance(order, Const) and isinstance(order.value, int):
                interceptor.order = order.value

        return _Chain(
            {
                "addPathPatterns": partial(add_patterns, interceptor.included),
                "excludePathPatterns": partial(add_patterns, interceptor.excluded),
                "order": set_order,
            }
        )


class _Chain(Native):
    """A fluent object. Each of its methods gives back the object, unless its action gives something else."""

    is_wiring = True

    def __init__(self, actions: dict[str, Callable[[Arguments], Value | None]]) -> None:
        super().__init__()
        self._actions = actions

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        action = self._actions.get(name)
        return Builtin(lambda _, given: (action and action(given)) or self)
