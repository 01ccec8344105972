"""The values that only a flow needs: rows that are known apart, and what an `Optional` or a stream holds."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Typed, list_of, unknown
from unwind_analysis.effects.values import typical
from unwind_analysis.evaluate import members, reflection
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import METHOD, Member
from unwind_analysis.evaluate.values import Applied, Class, Library, Obj, Seq, Symbol, Value, base_of
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import lineage, type_name

_HOLD_ONE = ("Optional", "Mono")


class Held(Symbol):
    """An `Optional`, which may be empty. A stream is a list."""

    def __init__(self, content: Value) -> None:
        super().__init__(unknown().reason)
        self.content = content


class Row(Symbol):
    """What a query gives. Unlike its `instance`, it may be null."""

    def __init__(self, session: Session, cls: Class) -> None:
        super().__init__(unknown().reason)
        self.declared = lambda: cls
        self.instance = any_instance(session, cls)

    def member(self, vm: Machine, name: str) -> Value | None:
        return members.find_member(vm, self.instance, name)


def any_instance(session: Session, declared: Value) -> Obj:
    """Return an instance whose fields may hold anything of their types, whatever they start as."""
    vm, cls = session.vm, base_of(declared)
    assert isinstance(cls, Class)

    def type_of(field: Member) -> Value:
        return generics.type_of(vm, field, generics.scopes_of(vm, declared))

    instance = Obj(cls)
    for field in reversed(fields_of(vm, cls)):
        value = field.node.value
        if (
            "final" not in field.modifiers
            or value is None
            or (isinstance(value, ir.Call) and value.constructs)
        ):
            instance.slots[field.name] = Typed(session, partial(type_of, field))
    return instance


def fields_of(vm: Machine, cls: Class) -> list[Member]:
    declared = (one for owner in lineage(vm, cls) for one in reflection.members_of(vm, owner))
    return [one for one in declared if one.modifiers.isdisjoint((METHOD, "static"))]


def field_of(vm: Machine, cls: Class, name: str) -> Member | None:
    return next((one for one in fields_of(vm, cls) if one.name == name), None)


def class_of(session: Session, value: Value | None) -> Class | None:
    types = (session.types.of(one) for _, one in (alternatives(value) if value else ()))
    return next((cls for one in types if one and isinstance(cls := base_of(one), Class)), None)


def instances_in(value: Value | None) -> list[Obj]:
    options = (one for _, one in (alternatives(value) if value else ()))
    instances = (one.instance if isinstance(one, Row) else one for one in options)
    return [one for one in instances if isinstance(one, Obj) and one.cls]


def content_of(session: Session, value: Value) -> Value | None:
    """Return what a value holds, if it is an `Optional`."""
    found: list[Value] = []
    for _, one in alternatives(value):
        if isinstance(one, Held):
            found.append(one.content)
        elif isinstance(one, Typed) and isinstance(one.type, Applied) and type_name(one.type) in _HOLD_ONE:
            found += map(session.typed, one.type.arguments[:1])
    return choose(((), one) for one in found) if found else None


def item_of(session: Session, value: Value) -> Value | None:
    """Return one that stands for all of a value's items, if it is a collection."""
    for _, one in alternatives(value):
        if isinstance(one, Seq):
            items = map(typical, one.items)
            known = [item for item in items if item]
            return choose(((), item) for item in known) if known else unknown()
        declared = session.types.of(one) if isinstance(one, Typed | Library) else None
        if declared and (element := session.types.element(declared)):
            return session.typed(element)
    return None


def loaded_as(session: Session, declared: Value, row: Row) -> Value:
    """Give a query's result its declared type, with the row in its entity's place."""
    inner = next(iter(generics.arguments_of(declared)), None)
    if base_of(inner or declared) is not row.instance.cls:
        return session.typed(declared)
    return row if inner is None else Held(row) if type_name(declared) in _HOLD_ONE else list_of(row)
