"""Annotations by their simple names, which is enough where `javax` and `jakarta` spell them alike."""

from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, flag_of, number_of, texts_of
from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import METHOD, Member
from unwind_analysis.evaluate.values import Bound, Class, Closure, Obj, Scope, Value, base_of
from unwind_analysis.frameworks.spring.annotations import listed, simple_name


class Mark(NamedTuple):
    """One annotation. An absent one is false, and has no attributes."""

    attributes: dict[str, Value]
    at: ir.Site | None = None
    is_present: bool = True

    def __bool__(self) -> bool:
        return self.is_present

    def items(self, *synonyms: str) -> list[Value]:
        return next((listed(self.attributes[name]) for name in synonyms if name in self.attributes), [])

    def texts(self, *synonyms: str) -> list[str]:
        return [text for one in self.items(*synonyms) for text in texts_of(one)]

    def text(self, *synonyms: str) -> str | None:
        return next(filter(None, self.texts(*synonyms)), None)

    def flag(self, name: str) -> bool | None:
        return flag_of(self.attributes.get(name))

    def number(self, name: str) -> int | float | None:
        return number_of(self.attributes.get(name))

    def words(self, *synonyms: str) -> list[str]:
        """Return the last names of the constants or the classes that an attribute lists."""
        return [name for one in self.items(*synonyms) if (name := simple_name(one))]

    def nested(self, vm: Machine, *synonyms: str) -> list["Mark"]:
        maps = (one for one in self.items(*synonyms) if isinstance(one, Obj))
        return [Mark({entry.name: entry.value for entry in entries_of(vm, one)}, self.at) for one in maps]


ABSENT = Mark({}, is_present=False)


class Marks:
    """The annotations of some declarations, such as a field and its getter. The first of a name counts."""

    def __init__(self, vm: Machine, *subjects: Class | Member) -> None:
        self._vm = vm
        self._calls: dict[str, list[tuple[ir.Call, Scope]]] = {}
        for subject in subjects:
            scope = subject.scope if isinstance(subject, Class) else reflection.inner_scope(subject.owner)
            declaration = subject.node.declaration
            for call in declaration.annotations if declaration else ():
                self._calls.setdefault(ir.called_name(call) or "", []).append((call, scope))

    @property
    def names(self) -> list[str]:
        return list(self._calls)

    def has(self, *names: str) -> bool:
        return any(name in self._calls for name in names)

    def get(self, *names: str) -> Mark:
        return next(iter(self.every(*names)), ABSENT)

    def every(self, *names: str) -> list[Mark]:
        def read(call: ir.Call, scope: Scope) -> Mark:
            given = (one for one in call.arguments if isinstance(one, ir.Pair))
            return Mark({str(ir.keyword(one)): self._vm.eval(one.value, scope) for one in given}, call.at)

        return [read(*one) for name in names for one in self._calls.get(name, ())]

    def own_types(self) -> list[Class]:
        """Return the annotations that the project declares itself."""
        types = (self._vm.eval(call.callee, scope) for own in self._calls.values() for call, scope in own)
        return [one for one in types if isinstance(one, Class)]


def lineage(vm: Machine, cls: Class) -> list[Class]:
    return [one for one in classes.ancestry(vm, cls) if isinstance(one, Class)]


def methods_of(vm: Machine, cls: Class) -> list[Member]:
    """Return its own methods, and then those that it inherits."""
    members = (one for owner in lineage(vm, cls) for one in reflection.members_of(vm, owner))
    return [one for one in members if METHOD in one.modifiers]


def bound(method: Member, instance: Value) -> Bound:
    """Return this very method, whichever others overload it."""
    function = method.node.value
    assert isinstance(function, ir.Function)
    scope = reflection.inner_scope(method.owner)
    return Bound(Closure(function, scope, function.flavor, method.owner), instance)


def type_name(declared: Value) -> str:
    return simple_name(base_of(declared)) or ""


def body_of(vm: Machine, method: Member) -> ir.Body | None:
    function = method.node.value
    return vm.sources.body(function.at.path, function.body) if isinstance(function, ir.Function) else None
