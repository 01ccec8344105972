"""Annotations as Spring merges them: through meta-annotations, with `@AliasFor` and same-named overrides."""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Annotation, Attribute, Member
from unwind_analysis.evaluate.values import Class, Const, Library, Seq, Value, text_of

_KNOWN_PACKAGES = ("org.springframework.", "java.", "javax.", "jakarta.", "org.apache.shiro.")

# By the annotation that they are meant for, and the attribute's name.
_Overrides = dict[tuple[Class | str, str], Attribute]


class Merged(NamedTuple):
    """One of Spring's annotations. `at` is the one on the class or method, which may be composed of it."""

    name: str
    at: ir.Site
    attributes: dict[str, Attribute]
    is_direct: bool

    def find(self, vm: Machine, *synonyms: str) -> tuple[Attribute | None, list[Value]]:
        """Return the first of these attributes that has items, taking one that is given before a default."""
        held = [self.attributes[name] for name in synonyms if name in self.attributes]
        for attribute in sorted(held, key=lambda one: one.position is None):
            value = attribute.value(vm)
            items = listed(value)
            if items and not (attribute.position is None and text_of(value) == ""):
                return attribute, items
        return None, []

    def items(self, vm: Machine, *synonyms: str) -> list[Value]:
        return self.find(vm, *synonyms)[1]

    def is_own(self, attribute: Attribute) -> bool:
        """Say whether the attribute is written in the annotation at `at`."""
        return attribute.call == self.at


class Annotations:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self._direct: dict[int, list[Annotation]] = {}
        self._merged: dict[int, list[Merged]] = {}

    def direct(self, subject: Class | Member) -> list[Annotation]:
        if id(subject.node) not in self._direct:
            self._direct[id(subject.node)] = reflection.annotations_of(self._vm, subject)
        return self._direct[id(subject.node)]

    def all(self, subject: Class | Member) -> list[Merged]:
        if id(subject.node) not in self._merged:
            seen: set[Class] = set()
            found = [one for own in self.direct(subject) for one in self._expand(own, own.at, {}, {}, seen)]
            self._merged[id(subject.node)] = sorted(found, key=lambda one: not one.is_direct)
        return self._merged[id(subject.node)]

    def find(self, subject: Class | Member, *names: str) -> Merged | None:
        return next((one for one in self.all(subject) if one.name in names), None)

    def _expand(
        self,
        annotation: Annotation,
        at: ir.Site,
        aliased: _Overrides,
        by_name: dict[str, Attribute],
        seen: set[Class],
    ) -> Iterator[Merged]:
        kind = _identity(annotation.type)
        if kind is None or kind in seen:
            return
        overriding = by_name | {name: one for (target, name), one in aliased.items() if target == kind}
        if isinstance(kind, str):
            yield Merged(kind, at, annotation.attributes | overriding, annotation.at == at)
            return
        seen.add(kind)
        given = annotation.attributes | overriding
        elements = [one for one in reflection.members_of(self._vm, kind) if "static" not in one.modifiers]
        aliases = {one.name: self._alias(one) for one in elements}
        for name, alias in aliases.items():
            if alias and alias[0] is kind and name in given and given[name].position is not None:
                given[alias[1]] = given[name]
        further: _Overrides = {}
        plain = dict(by_name)
        # Of two elements with one target, the one that is given counts.
        for element in sorted(elements, key=lambda one: one.name in given):
            value, alias = given.get(element.name) or element.default, aliases[element.name]
            if value and alias and alias[0] is not kind:
                further[alias] = value
            elif value and element.name != "value":
                plain[element.name] = value
        for meta in self.direct(kind):
            yield from self._expand(meta, at, further | aliased, plain, seen)

    def _alias(self, element: Member) -> tuple[Class | str, str] | None:
        alias = next((one for one in self.direct(element) if known_name(one.type) == "AliasFor"), None)
        if alias is None:
            return None
        given = {name: attribute.value(self._vm) for name, attribute in alias.attributes.items()}
        target = _identity(given.get("annotation", element.owner))
        name = text_of(given.get("attribute") or given.get("value")) or element.name
        return (target, name) if target else None


def known_name(value: Value) -> str | None:
    """Return the name of a type of Spring or the platform. One that a `*` import brings may be one."""
    if not isinstance(value, Library):
        return None
    package, _, name = value.path.rpartition(".")
    return name if not package or value.path.startswith(_KNOWN_PACKAGES) else None


def simple_name(value: Value) -> str | None:
    """Return the last name of a class, a library's type or a library's constant."""
    if isinstance(value, Library):
        return value.path.partition("(")[0].rpartition(".")[2]
    return value.node.name if isinstance(value, Class) else None


def listed(value: Value) -> list[Value]:
    """Where an array is wanted, one item may stand for it."""
    return value.items if isinstance(value, Seq) else [value]


def is_off(values: list[Value]) -> bool:
    return any(isinstance(value, Const) and value.value is False for value in values)


def _identity(value: Value) -> Class | str | None:
    return value if isinstance(value, Class) else known_name(value)
