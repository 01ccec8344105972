"""Read Go's types. One is a project's `Class`, a `Library` (`string` too), or either `Applied` to others."""

import posixpath
import re
from collections.abc import Hashable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Applied,
    Class,
    Closure,
    Const,
    Library,
    Scope,
    Seq,
    Unknown,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.languages.go.names import (
    EMBEDDED,
    METHODS,
    PARAMETERS,
    POINTER,
    SLICE,
    TYPE,
    UNDERLYING,
)
from unwind_analysis.limits import MAX_REFERENCE_HOPS

ANY, BOOL, INT, FLOAT, STRING = map(Library, ("any", "bool", "int", "float64", "string"))
TIME = Library("time.Time")

_TAG = re.compile(r'([\w.-]+):"((?:[^"\\]|\\.)*)"')
_TYPED_CONSTANT = re.compile(rb"\n(?:const|\t| {2,4}) *\w+(?: +(\w+) += | += (\w+)\()")


class Field(NamedTuple):
    """A struct's field or an interface's method. Its type is evaluated on demand, since that loads files."""

    node: ir.Field
    scope: Scope
    is_embedded: bool

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def tags(self) -> dict[str, str]:
        written = self.node.decorators
        return dict(reversed(_TAG.findall(str(written.value)))) if isinstance(written, ir.Literal) else {}

    def type(self, vm: Machine) -> Value:
        return vm.eval(self.node.full_type, self.scope) if self.node.full_type else ANY


def slice_of(kind: Value) -> Value:
    return Applied(Library(SLICE), (kind,))


def path_of(kind: Value) -> str:
    """Return the path of a library's type or of a constructor such as `SLICE`, and nothing for a class."""
    base = base_of(kind)
    return base.path if isinstance(base, Library) else ""


def parts_of(kind: Value, constructor: str) -> tuple[Value, ...]:
    return kind.arguments if isinstance(kind, Applied) and path_of(kind) == constructor else ()


def pointee(kind: Value) -> Value:
    while inner := parts_of(kind, POINTER):
        kind = inner[0]
    return kind


def class_of(kind: Value) -> Class | None:
    base = base_of(pointee(kind))
    return base if isinstance(base, Class) else None


def underlying(vm: Machine, kind: Value) -> Value:
    """See through pointers and defined types, to a struct, an interface or a type without a name."""
    for _ in range(MAX_REFERENCE_HOPS):
        kind = pointee(kind)
        own = _declared(vm, kind)
        if not own or own[0].name != UNDERLYING:
            return kind
        kind = own[0].type(vm)
    return Unknown("its type is defined by itself")


def is_struct(vm: Machine, kind: Value) -> bool:
    cls = class_of(underlying(vm, kind))
    return cls is not None and EMBEDDED in cls.slots


def is_vague(vm: Machine, kind: Value) -> bool:
    """Say whether a value of the type could be of several others."""
    if cls := class_of(kind):
        classes.prepare(vm, cls)
        return METHODS in cls.slots
    return path_of(pointee(kind)) in ("", "any", "error")


def fields_of(vm: Machine, kind: Value) -> list[Field]:
    return _declared(vm, underlying(vm, kind))


def method_of(vm: Machine, kind: Value, name: str) -> Closure | None:
    if (cls := class_of(kind)) is None:
        return None
    classes.prepare(vm, cls)
    method = vm.read(cls, name)
    return method if isinstance(method, Closure) else None


def way_to(vm: Machine, kind: Value, name: str) -> list[Field] | None:
    """Return the embedded fields through which a type has a member. The shortest way wins.

    A library's type does not list its members, so one that is embedded is taken to have any other.
    """
    pending: list[tuple[Value, list[Field]]] = [(kind, [])]
    foreign = None
    for one, way in pending:
        fields = fields_of(vm, one)
        if any(field.name == name for field in fields) or method_of(vm, one, name):
            return way
        if way and class_of(one) is None and not path_of(pointee(one)).startswith("sync."):
            foreign = foreign or way
        if len(pending) < MAX_REFERENCE_HOPS:
            pending += [(field.type(vm), [*way, field]) for field in fields if field.is_embedded]
    return foreign


def bound_to(scope: Scope, names: list[str], given: tuple[Value, ...]) -> Scope:
    """Return a scope in which type parameters stand for their arguments."""
    slots: dict[Hashable, Value] = {
        prefix + name: kind for name, kind in zip(names, given, strict=False) for prefix in (TYPE, "")
    }
    return Scope(scope, scope.frame, slots=slots) if slots else scope


def constants_of(vm: Machine, cls: Class) -> dict[str, ir.Scalar]:
    """Return a type's constants if they are an enumeration: several, and all known."""
    folder, name = posixpath.dirname(cls.node.at.path), cls.node.name or ""
    found: dict[str, ir.Scalar] = {}
    for entry in vm.sources.entries(folder) or ():
        path = posixpath.join(folder, entry)
        is_source = entry.endswith(".go") and not entry.endswith("_test.go")
        if not is_source or name not in (vm.sources.skim(path, _types_with_constants) or ()):
            continue
        for one in (vm.sources.body(path, ()) or ir.Body(())).statements:
            if isinstance(one, ir.Field) and one.name != "_" and _is_constant_of(one.value, name):
                value = vm.read(vm.load(vm.module(path)), one.name)
                if not isinstance(value, Const) or value.value is None:
                    return {}
                found[one.name] = value.value
    return found if len(found) > 1 else {}


def spell(kind: Value) -> str:
    """Name a type for a schema: `Page[[]User]` is `Page_User_List`."""
    if inner := parts_of(pointee(kind), SLICE):
        return f"{spell(inner[0])}_List"
    if isinstance(kind := pointee(kind), Applied):
        return "_".join(map(spell, (kind.base, *kind.arguments)))
    return (kind.node.name or "Object") if isinstance(kind, Class) else path_of(kind).rpartition(".")[2]


def identity(kind: Value) -> Hashable:
    """Tell types apart without holding on to the heap."""
    if isinstance(kind, Applied):
        return tuple(map(identity, (kind.base, *kind.arguments)))
    return kind.node.at if isinstance(kind, Class) else path_of(kind)


def _declared(vm: Machine, kind: Value) -> list[Field]:
    cls = base_of(kind)
    if not isinstance(cls, Class):
        return []
    classes.prepare(vm, cls)
    scope = cls.scope
    if isinstance(kind, Applied):
        scope = bound_to(scope, _names(cls, PARAMETERS), kind.arguments)
    embedded = _names(cls, EMBEDDED)
    return [Field(one, scope, one.name in embedded or not one.name) for one in cls.fields]


def _names(cls: Class, slot: str) -> list[str]:
    names = cls.slots.get(slot)
    return [text_of(one) or "" for one in names.items] if isinstance(names, Seq) else []


def _types_with_constants(source: bytes) -> frozenset[str]:
    return frozenset((typed or converted).decode() for typed, converted in _TYPED_CONSTANT.findall(source))


def _is_constant_of(value: ir.Node | None, name: str) -> bool:
    match value:
        case ir.Scoped((_, counted)):
            return _is_constant_of(counted, name)
        case ir.Operator("convert", (ir.Name(kind), _)) | ir.Call(ir.Name(kind)):
            return kind.removeprefix(TYPE) == name
    return False
