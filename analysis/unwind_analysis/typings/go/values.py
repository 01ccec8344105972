"""Values of which only the static type is known, and how a declaration gives a value its type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail import foreign
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.symbols import Missing, Shaped, Typed, unknown
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Closure,
    Conditions,
    Const,
    Library,
    Obj,
    Scope,
    Seq,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.languages.go.lower_types import ANY
from unwind_analysis.languages.go.names import BASIC, FUNCTION, GENERIC, MAP, POINTER, SLICE, TUPLE, TYPE
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.go import errors, kinds

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

# On an instance of a generic struct, its type with the arguments.
FULL_TYPE = "<full type>"
# On a struct that a function returns, where it returns nil beside an error.
MAY_BE_NIL = "<may be nil>"

_CONTEXT = ir.Member(ir.Name(f"{TYPE}context"), "Context")


class Instance(Typed):
    """Any value of a type. If the type is a parameter, `pending` are told the one that it turns out to be.

    `actual` is what a library has since stored in it.
    """

    def __init__(self, session: Session, declared: Callable[[], Value], name: str = "") -> None:
        super().__init__(session, declared)
        self.name = name
        self.pending: list[Callable[[Value], None]] = []
        self.actual: Value | None = None

    @property
    def schema(self) -> Schema:
        return self._session.describe(kinds.pointee(self.type), "output") or {}

    def member(self, vm: Machine, name: str) -> Value:
        if self.actual:
            return vm.member(self.actual, name)
        return member_of(self._session, self, self.type, name) or unknown()

    def element(self, vm: Machine) -> Value | None:
        kind = kinds.underlying(vm, self.type)
        parts = kinds.parts_of(kind, SLICE) or kinds.parts_of(kind, MAP)
        return Instance(self._session, lambda: parts[-1], self.name) if parts else None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return vm.item(self.actual, key) if self.actual else self.element(vm)

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        """A method of an interface, or a function that is not known, gives its declared results."""
        passed = arguments.positional
        # Before other arguments, a framework's context stands for a `context.Context`.
        lent = passed[1:] if len(passed) > 1 and isinstance(passed[0], Carrying) else passed
        for value in passed:
            if isinstance(value, Obj) and value.cls:
                value.is_open = True
                self._session.vm.touch(value.cls.node.at)
        if len(passed) == 1 and isinstance(only := passed[0], Carrying) and not only.exchange.is_in_handler:
            # It may be middleware.
            only.exchange.current.is_opaque |= self.name not in ("WithContext", "Ctx")
        left = foreign.leave(self._session.vm, self.name, lent)
        if isinstance(left, Missing):
            return left
        result = next(iter(kinds.parts_of(kinds.underlying(vm, self.type), FUNCTION)), kinds.ANY)
        several = kinds.parts_of(result, TUPLE)
        made: list[Value] = [instance(self._session, kind, self.name) for kind in several or [result]]
        return Results(made) if several else made[0]


class Results(Seq):
    """The several results of a call, as opposed to a slice."""


class Withheld(Shaped):
    """A text that is known, but kept from the code to see whether anything is computed from it."""

    is_used = False


class Lent(Part):
    """A framework's object that has a say in the calls of the project's functions that it is passed to."""

    def follow(self, function: Closure, given: list[Value], call: Callable[[], Value]) -> Value:
        return call()


class Carrying(Lent):
    """A framework's context that is also a `context.Context`, which is `plain`."""

    plain: Value


@dataclass(slots=True, eq=False, kw_only=True)
class Nil(Const):
    """A nil pointer, slice or map, which can still be decoded into."""

    declared: Callable[[], Value]


def instance(session: Session, kind: Value, name: str = "") -> Instance:
    return Instance(session, lambda: kind, name)


def type_of(session: Session, value: Value) -> Value | None:
    match value:
        case Typed():
            return value.type
        case Nil() | Library() if value.declared:
            return value.declared()
    if declared := session.vm.annotated.get(value):
        return declared()
    return (value.slots.get(FULL_TYPE) or value.cls) if isinstance(value, Obj) else None


def member_of(session: Session, owner: Value, kind: Value, name: str) -> Value | None:
    """Return a method, a field that was not seen being set, or a member of what is embedded."""
    vm = session.vm
    if cls := kinds.class_of(kind):
        vm.touch(cls.node.at)
    if method := kinds.method_of(vm, kind, name):
        return Bound(method, owner)
    base = kinds.underlying(vm, kind)
    if path := kinds.path_of(base):
        if path == "error":
            return Builtin(lambda *_: instance(session, kinds.STRING))
        return vm.member(Library(f"{path}()"), name) if "." in path else None
    for field in kinds.fields_of(vm, base):
        if field.name == name:
            return _field(session, owner, field)
    way = kinds.way_to(vm, base, name)
    if not way:
        return None
    held = vm.member(owner, way[0].name) if way[0].name else instance(session, way[0].type(vm))
    return vm.member(held, name)


def declare(session: Session, value: Value, written: ir.Node, scope: Scope) -> Value:
    operator = written.operator if isinstance(written, ir.Operator) else None
    if isinstance(written, ir.Operator) and operator == TUPLE:
        return _results(session, value, written.operands, scope)
    if written is ANY:
        return value
    vm, declared = session.vm, partial(session.vm.eval, written, scope)
    match value:
        case Choice():
            options = [(when, declare(session, one, written, scope)) for when, one in value.options]
            return _collapsed(type(value), options)
        case Instance():
            return _refined(session, value, declared)
        case Unknown(text=None) if type(value) is Unknown:
            return Instance(session, declared)
        case Carrying() if written == _CONTEXT:
            return value.plain
        case Library(path) if "(" in path and operator != BASIC:
            # A library's own value keeps the calls that made it.
            is_own = written != _CONTEXT and "." in kinds.path_of(kinds.pointee(declared()))
            return replace(value, declared=declared) if is_own or value.wraps else Instance(session, declared)
        case Library(path) if "(" in path:
            return Instance(session, declared)
        case Const(None, _, None) if type(value) is Const and operator != BASIC:
            if operator in (POINTER, SLICE, MAP, FUNCTION):
                return Nil(None, declared=declared)
            return Instance(session, declared) if "." in kinds.path_of(declared()) else value
        case Obj(cls=None, is_map=True) | Seq() if vm.exchange and operator in (SLICE, MAP):
            vm.annotated.setdefault(value, declared)
        case Obj() if operator == GENERIC and value.cls and FULL_TYPE not in value.slots:
            if kinds.class_of(kind := declared()) is value.cls:
                vm.write(value, FULL_TYPE, kind)
    return value


def _field(session: Session, owner: Value, field: kinds.Field) -> Value:
    vm, node = session.vm, field.node
    if not isinstance(owner, Obj) or owner.is_open or node.value is None:
        return Instance(session, partial(field.type, vm), field.name)
    zero = vm.declare(vm.eval(node.value, field.scope), None, node.full_type, field.scope)
    if isinstance(zero, Obj):
        # Its own fields may be set through this one.
        owner.slots[field.name] = zero
    return zero


def _refined(session: Session, value: Instance, declared: Callable[[], Value]) -> Value:
    if not kinds.is_vague(session.vm, value.type):
        return value
    kind = declared()
    if kinds.is_vague(session.vm, kind) and (kinds.class_of(value.type) or not kinds.class_of(kind)):
        return value
    for tell in value.pending:
        tell(kind)
    return Instance(session, lambda: kind, value.name)


def _collapsed(kind: type[Choice], options: list[tuple[Conditions, Value]]) -> Value:
    """Values of one type are all alike, and a call on each would run its method again."""
    typed = [one for _, one in options if isinstance(one, Instance)]
    if len(typed) > 1 and len({kinds.identity(kinds.pointee(one.type)) for one in typed}) == 1:
        options = [((), typed[0]), *(one for one in options if not isinstance(one[1], Instance))]
        return kind(tuple(options)) if len(options) > 1 else typed[0]
    return kind(tuple(options))


def _results(session: Session, value: Value, written: ir.Block, scope: Scope) -> Value:
    """Make one list of a function's results. The zeros that it returns beside an error are left out."""
    rows = [
        (when, one.items if isinstance(one, Seq) and len(one.items) == len(written) else None, one)
        for when, one in alternatives(value)
    ]
    columns = []
    for position, kind in enumerate(written):
        cells: list[tuple[Conditions, Value]] = []
        padding: list[tuple[Conditions, Value]] = []
        for when, row, whole in rows:
            cell = (
                row[position] if row else whole if isinstance(whole, Missing) or not position else unknown()
            )
            is_padding = row and position < len(written) - 1 and _is_zero(cell) and _fails(row[-1])
            (padding if is_padding else cells).append((when, cell))
        for _, cell in cells if any(is_none(one) for _, one in padding) else ():
            if isinstance(cell, Obj) and cell.cls:
                session.vm.write(cell, MAY_BE_NIL, TRUE)
        cells = cells or padding or [((), NONE)]
        columns.append(declare(session, choose(cells) if len(cells) > 1 else cells[0][1], kind, scope))
    return Results(columns)


def _is_zero(value: Value) -> bool:
    if isinstance(value, Obj):
        return not value.is_open and not value.slots
    return is_none(value) or (isinstance(value, Const) and not value.value)


def _fails(last: Value) -> bool:
    return all(errors.is_failure(one) for _, one in alternatives(last))
