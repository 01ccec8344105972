"""Read what a class declares: its annotated fields, with a generic's arguments filled in, or its members."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Applied,
    Class,
    Const,
    EnumMember,
    Library,
    Scope,
    Unknown,
    Value,
    base_of,
)
from unwind_analysis.languages.python.fields import ENUM_BASES
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.nesting import is_overgrown
from unwind_analysis.typings.python.forms import name_of, substituted, take_apart, unquoted, variables_in

Bindings = dict[Value, Value]


class Declared(NamedTuple):
    """An annotated field. `default` is what is assigned to it, which may be a library's `Field(…)`."""

    name: str
    type: Value
    default: Value | None
    at: ir.Site | None
    owner: Class


def fields_of(session: Session, declared: Value, only: str | None = None) -> list[Declared]:
    """Return the fields of a class or a generic's instance, or `only` that one. Inherited ones come first."""
    vm, cls = session.vm, base_of(declared)
    if not isinstance(cls, Class):
        return []
    nodes: dict[str, tuple[ir.Field, Class]] = {}
    for owner in reversed(owners_of(vm, cls)):
        nodes |= {one.name: (one, owner) for one in owner.fields if only in (None, one.name)}
    bindings = bindings_of(session, declared) if nodes else {}
    return [
        Declared(
            name,
            type_within(session, owner, node.full_type, bindings.get(owner, {}), declared),
            vm.read(owner, name),
            node.at,
            owner,
        )
        for name, (node, owner) in nodes.items()
    ]


def type_within(
    session: Session, owner: Class, written: ir.Node | None, bindings: Bindings, this: Value
) -> Value:
    """Evaluate an annotation that stands in a class. `this` is what `Self` means."""
    if written is None:
        return Unknown("it has no type")
    vm, scope = session.vm, _with_variables(session, owner, session.types.scope_of(owner))
    if isinstance(written, ir.Literal) and written.value in scope.slots:
        written = ir.Name(str(written.value))
    return _with_self(substituted(unquoted(vm, vm.eval(written, scope)), bindings), this)


def bindings_of(session: Session, declared: Value) -> dict[Class, Bindings]:
    """Return what the type variables stand for, in a class and in each of its bases."""
    return _lineage(session, declared)[0]


def foreign_bases(session: Session, declared: Value) -> list[Value]:
    """Return the bases that are not the project's, with their arguments: `RootModel[list[Order]]`."""
    return [one for one in _lineage(session, declared)[1] if not isinstance(base_of(one), Class)]


def _lineage(session: Session, declared: Value) -> tuple[dict[Class, Bindings], list[Value]]:
    vm, found = session.vm, dict[Class, Bindings]()
    pending = [unquoted(vm, declared)]
    for one in pending:
        cls = base_of(one)
        if isinstance(cls, Class) and cls not in found:
            scope = _with_variables(session, cls, Scope(cls.scope, cls.scope.frame))
            bases = [unquoted(vm, vm.eval(base, scope)) for base in cls.node.bases]
            listed = [base for base in bases if name_of(base_of(base)) == "typing.Generic"]
            variables = scope.slots.values() or (v for base in listed or bases for v in variables_in(base))
            arguments = one.arguments if isinstance(one, Applied) else ()
            found[cls] = dict(zip(dict.fromkeys(variables), arguments, strict=False))
            pending += (substituted(base, found[cls]) for base in bases)
    return found, pending


def library_bases(vm: Machine, cls: Class) -> list[str]:
    """Return the paths of the bases that are not the project's, with "" for one that is not known."""
    return [name_of(one) for one in classes.ancestry(vm, cls) if not isinstance(one, Class)]


def class_option(vm: Machine, cls: Class, name: str) -> Value | None:
    """Return a named argument that stands beside the bases, as `total=False` does."""
    return next((vm.eval(one.value, cls.scope) for one in cls.node.options if ir.keyword(one) == name), None)


def enum_members(vm: Machine, cls: Class) -> dict[str, ir.Scalar] | None:
    """Return an enum's values by their names: none if one is not known, and None for any other class."""
    if not classes.inherits(vm, cls, ENUM_BASES):
        return None
    classes.prepare(vm, cls)
    body = vm.enter(cls.node.at.path, cls.node.body) or ir.Body(())
    names = [
        one.target.name
        for one in body.statements
        if isinstance(one, ir.Assign)
        and isinstance(one.target, ir.Name)
        and not one.target.name.startswith("_")
        and not isinstance(one.value, ir.Function | ir.Decorate | ir.Class)
    ]
    members = {name: one.value for name in names if isinstance(one := vm.read(cls, name), EnumMember)}
    return members if members.keys() == set(names) else {}


def named(session: Session, declared: Value, build: Callable[[], Schema], variant: Hashable = None) -> Schema:
    """Return a reference to the schema of a class, or of a generic's instance such as `Page_Order`."""
    cls = base_of(declared)
    if not isinstance(cls, Class) or is_overgrown(declared):
        return {}
    return session.define(_title(session.vm, declared), cls.node.at, build, (variant, _identity(declared)))


def _with_variables(session: Session, cls: Class, scope: Scope) -> Scope:
    """Bind the `T` of `class Page[T]`."""
    for one in cls.node.declaration.parameters if cls.node.declaration else ():
        scope.slots[one.name] = session.once((cls, one.name), lambda: Library("typing.TypeVar()"))
    return scope


def _with_self(declared: Value, this: Value) -> Value:
    if isinstance(declared, Applied):
        return Applied(declared.base, tuple(_with_self(one, this) for one in declared.arguments))
    return this if name_of(declared) == "typing.Self" else declared


def _title(vm: Machine, declared: Value) -> str:
    form = take_apart(vm, declared)
    own = form.base.node.name if isinstance(form.base, Class) else form.name.rpartition(".")[2]
    own = str(form.base.value) if isinstance(form.base, Const) else own
    parts = () if form.name == "typing.Literal" else form.arguments
    return "_".join([own or "Any", *(_title(vm, one) for one in parts)])


def _identity(value: Value) -> Hashable:
    """Tell types apart without holding on to the heap. A class that a function makes has its own bases."""
    match value:
        case Applied(base, arguments):
            return _identity(base), *map(_identity, arguments)
        case Class() if value.scope.parent is not None and value.scope.cls is None:
            given = (one for one in value.scope.slots.values() if isinstance(one, Class | Applied | Library))
            older = (one for one in given if not isinstance(one, Class) or one.serial < value.scope.serial)
            return value.node.at, *(_identity(one) for one in older if base_of(one) is not value)
        case Class():
            return value.node.at
        case Library(path, origin=origin):
            return path, origin.call.at if origin and origin.call else None
        case Const(scalar):
            return repr(scalar)
    return None
