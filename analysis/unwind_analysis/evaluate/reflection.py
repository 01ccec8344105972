"""Classes as a framework sees them at run time, in a language whose annotations are data and do not run."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.semantics import Semantics
from unwind_analysis.evaluate.values import Class, Frame, Scope, Value

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

# Among a declaration's modifiers, these say what it declares.
METHOD = "method"
INTERFACE = "interface"
ANNOTATION = "annotation"
ENUM = "enum"
CONSTANT = "constant"
# A record, or one of its components.
RECORD = "record"

_UNDECLARED = ir.Declaration((), frozenset())


class Build(NamedTuple):
    """One module of a build. `needs` has the folders of those on its class path, its own first.

    `libraries` has the names of what they depend on, each with its version if a manifest gives one.
    `root` is the folder of the outermost manifest above it.
    """

    name: str | None
    folder: str
    root: str | None
    needs: tuple[str, ...]
    libraries: dict[str, str]


class Reflective(Semantics):
    """A language in which frameworks find the project's classes by scanning for them."""

    @abstractmethod
    def source_files(self) -> list[str]: ...

    @abstractmethod
    def namespace_of(self, cls: Class) -> str: ...

    @abstractmethod
    def class_named(self, vm: Machine, full_name: str, importer: str) -> Value | None: ...

    @abstractmethod
    def build_of(self, path: str) -> Build: ...


@dataclass(slots=True, eq=False)
class Mirror(Value):
    """A class as an object: its members are the language's own, and not those that the class declares."""

    cls: Class


class Attribute(NamedTuple):
    """An annotation's argument, or a default. It is evaluated on demand, since that can load modules."""

    node: ir.Node
    scope: Scope
    call: ir.Site | None = None
    position: int | None = None

    @property
    def is_empty(self) -> bool:
        node = self.node
        return node == ir.ListOf(()) or (isinstance(node, ir.Literal) and node.value == "")

    def value(self, vm: Machine) -> Value:
        return vm.eval(self.node, self.scope)

    def is_literal(self, site: ir.Site) -> bool:
        """Say whether the literal at this site is the argument itself, or an item of it."""
        items = self.node.items if isinstance(self.node, ir.ListOf) else (self.node,)
        return any(isinstance(item, ir.Literal) and item.at == site for item in items)


class Annotation(NamedTuple):
    type: Value
    at: ir.Site
    attributes: dict[str, Attribute]


class Member(NamedTuple):
    """A field, a method, a nested class or a parameter."""

    owner: Class
    node: ir.Field

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def modifiers(self) -> frozenset[str]:
        return (self.node.declaration or _UNDECLARED).modifiers

    @property
    def parameters(self) -> list[Member]:
        return [Member(self.owner, one) for one in (self.node.declaration or _UNDECLARED).parameters]

    @property
    def definition(self) -> ir.Site | None:
        return self.node.value.at if isinstance(self.node.value, ir.Function) else None

    @property
    def type_name(self) -> str | None:
        """The declared type without its package, or None for a type variable."""
        written = self.node.annotation
        if isinstance(written, ir.ListOf):
            return "[]"
        return written.name if isinstance(written, ir.Name | ir.Member) else None

    @property
    def default(self) -> Attribute | None:
        """The value that an annotation's element has where it is not given."""
        return Attribute(self.node.value, inner_scope(self.owner)) if self.node.value else None

    def declared_type(self, vm: Machine) -> Value:
        written = self.node.annotation or ir.Opaque("its type is a variable")
        return vm.eval(written, inner_scope(self.owner))

    def overrides(self, other: Member) -> bool:
        if self.name != other.name or self.owner is other.owner or "private" in other.modifiers:
            return False
        own, theirs = ([one.type_name for one in method.parameters] for method in (self, other))
        return len(own) == len(theirs) and all(b in (None, a) for a, b in zip(own, theirs, strict=True))


def modifiers_of(cls: Class) -> frozenset[str]:
    return (cls.node.declaration or _UNDECLARED).modifiers


def members_of(vm: Machine, cls: Class) -> list[Member]:
    """Return what the class itself declares, in source order."""
    classes.prepare(vm, cls)
    return [Member(cls, field) for field in cls.fields]


def annotations_of(vm: Machine, subject: Class | Member) -> list[Annotation]:
    scope = subject.scope if isinstance(subject, Class) else inner_scope(subject.owner)
    return [
        Annotation(
            vm.eval(call.callee, scope),
            call.at,
            {
                str(ir.keyword(given)): Attribute(given.value, scope, call.at, position)
                for position, given in enumerate(call.arguments)
                if isinstance(given, ir.Pair)
            },
        )
        for call in (subject.node.declaration or _UNDECLARED).annotations
    ]


def classes_in(vm: Machine, path: str) -> list[Class]:
    """Return a file's classes, and those that are members of them."""
    found = [value for value in vm.load(vm.module(path)).slots.values() if isinstance(value, Class)]
    for cls in found:
        nested = (one for one in members_of(vm, cls) if isinstance(one.node.value, ir.Class))
        found += [inner for one in nested if isinstance(inner := vm.read(cls, one.name), Class)]
    return found


def inner_scope(cls: Class) -> Scope:
    """Return a scope for code in the class's body. The language finds the members through its owner."""
    return Scope(cls.scope, Frame(cls.scope.frame.module, cls.qualified_name), slots={ir.OWNER: cls})
