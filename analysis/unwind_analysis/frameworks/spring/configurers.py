"""Run the callbacks of `WebMvcConfigurer` and its kin, for path prefixes, interceptors and views."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import METHOD, Member
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Builtin,
    Class,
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
from unwind_analysis.frameworks.spring.paths import any_of, applies, piece_of
from unwind_analysis.frameworks.spring.predicates import holds
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Callee, Piece, Place

_CONFIGURERS = ("WebMvcConfigurer", "WebMvcConfigurerAdapter", "WebFluxConfigurer")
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
        self._catalog = catalog
        self._vm = vm = catalog.vm
        self._properties = properties
        self._prefixes: list[tuple[Piece, Value]] = []
        self._interceptors: list[_Interceptor] = []
        for cls, conditions in app.beans.items():
            try:
                with vm.under(conditions), vm.budget.for_wiring():
                    self._configure_with(cls)
            except OverrunError:
                vm.budget.overran.add(cls.node.at.path)

    def prefixes_of(self, cls: Class) -> Iterator[Piece]:
        """Yield the first prefix whose predicate holds, and before it those that are only added sometimes."""
        otherwise: Conditions = ()
        for piece, predicate in self._prefixes:
            outcome = holds(self._vm, predicate, cls)
            if outcome is None:
                piece = replace(
                    piece, template=GAP, reason="which controllers get this prefix is decided at run time"
                )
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
        instance = self._instantiate(cls)
        self._call_back(instance)
        for maker in makers:
            with vm.under(catalog.conditions_on(maker)):
                vm.each(vm.call_with(vm.member(instance, maker.name), self._injected(maker)), self._call_back)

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

    def _instantiate(self, cls: Class) -> Value:
        vm = self._vm
        constructors = [one for one in reflection.members_of(vm, cls) if one.name == vm.language.constructor]
        instance = classes.instantiate(
            vm, cls, self._injected(constructors[0]) if constructors else Arguments()
        )
        for member in (
            one for base in self._catalog.hierarchy(cls) for one in reflection.members_of(vm, base)
        ):
            if (
                METHOD not in member.modifiers
                and isinstance(instance, Obj)
                and (value := self._setting(member))
            ):
                instance.slots[member.name] = value
        return instance

    def _injected(self, method: Member) -> Arguments:
        return Arguments(
            [self._setting(one) or Unknown("it is injected at run time") for one in method.parameters]
        )

    def _setting(self, member: Member) -> Value | None:
        """Return what `@Value` injects. Spring converts it to other types than text in ways not modelled."""
        mark = self._catalog.annotations.find(member, "Value")
        if mark is None:
            return None
        given = mark.items(self._vm, "value") if member.type_name == "String" else []
        return self._properties.resolve(given[0]) if given else Unknown("it is injected at run time")

    def _add_prefix(self, given: Arguments) -> None:
        for conditions, prefix in alternatives(given.at(0)):
            piece = piece_of(self._properties.resolve(prefix), Place(current_call(self._vm), 0))
            self._prefixes.append((replace(piece, conditions=self._vm.conditions + conditions), given.at(1)))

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
        interceptor = _Interceptor(Callee(name, Place(current_call(vm), 0), definition, False, vm.conditions))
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
