"""`HandlerTypePredicate` and `AntPathMatcher`, which pick the controllers that a path prefix is for."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Mirror
from unwind_analysis.evaluate.values import (
    TRUE,
    Arguments,
    Builtin,
    Class,
    Const,
    Native,
    Obj,
    Unknown,
    Value,
    derive,
    text_of,
)
from unwind_analysis.frameworks.spring.annotations import listed
from unwind_analysis.frameworks.spring.catalog import Catalog
from unwind_analysis.frameworks.spring.paths import any_of, applies

_Test = Callable[[Class], bool | None]
_SELECTORS = ("annotation", "assignableType", "basePackage", "basePackageClass")


def install_predicates(catalog: Catalog) -> None:
    for owner in ("org.springframework.web.method.HandlerTypePredicate.", "HandlerTypePredicate.", ""):
        library = catalog.vm.library
        library[f"{owner}forAnyHandlerType"] = lambda *_: Builtin(lambda *_: TRUE)
        for selector in _SELECTORS:
            library[f"{owner}for{selector[0].upper()}{selector[1:]}"] = partial(
                _select, catalog, [], selector
            )
        if owner:
            library[f"{owner}builder"] = lambda *_: _Predicate(catalog, [])
    for path in ("org.springframework.util.AntPathMatcher", "AntPathMatcher"):
        catalog.vm.library[path] = _ant_matcher


def holds(vm: Machine, predicate: Value, cls: Class) -> bool | None:
    return truth(vm, vm.call(predicate, Mirror(cls))).guess


class _Predicate(Native):
    """It is its own builder. It holds if any of its tests does, or if it has none."""

    def __init__(self, catalog: Catalog, tests: list[_Test]) -> None:
        super().__init__()
        self._catalog = catalog
        self._tests = tests

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        given = arguments.at(0)
        outcome = (
            any_of([test(given.cls) for test in self._tests] or [True]) if isinstance(given, Mirror) else None
        )
        return Unknown("it is computed at run time") if outcome is None else Const(outcome)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in _SELECTORS:
            return Builtin(partial(_select, self._catalog, self._tests, name))
        if name in ("and", "or", "negate"):
            return Builtin(
                lambda vm, given: _Predicate(self._catalog, [partial(self._combine, name, given.at(0))])
            )
        return {"test": self, "build": Builtin(lambda *_: self)}.get(name)

    def _combine(self, operator: str, other: Value, cls: Class) -> bool | None:
        own = holds(self._catalog.vm, self, cls)
        if operator == "negate":
            return None if own is None else not own
        both = [own, holds(self._catalog.vm, other, cls)]
        return (
            any_of(both) if operator == "or" else False if False in both else None if None in both else True
        )


def _ant_matcher(vm: Machine, given: Arguments) -> Value:
    separator = text_of(given.get(0)) or "/"

    def match(vm: Machine, given: Arguments) -> Value:
        pattern, text = text_of(given.at(0)), text_of(given.at(1))
        if pattern is None or text is None:
            return Unknown("it is computed at run time")
        return derive(
            applies(pattern.replace(separator, "/"), text.replace(separator, "/")), given.positional
        )

    return Obj(slots={"match": Builtin(match)})


def _select(catalog: Catalog, tests: list[_Test], selector: str, vm: Machine, given: Arguments) -> Value:
    wanted = (one for value in given.positional for one in listed(value))
    return _Predicate(catalog, [*tests, *(partial(_passes, catalog, selector, one) for one in wanted)])


def _passes(catalog: Catalog, selector: str, wanted: Value, cls: Class) -> bool | None:
    if isinstance(wanted, Unknown):
        return None
    if selector == "annotation":
        return catalog.has_annotation(cls, wanted)
    if selector == "assignableType":
        return wanted in catalog.hierarchy(cls) if isinstance(wanted, Class) else None
    package = catalog.language.namespace_of(wanted) if isinstance(wanted, Class) else text_of(wanted)
    return (
        None
        if package is None
        else f"{catalog.language.namespace_of(cls)}.".startswith(f"{package.rstrip('.')}.")
    )
