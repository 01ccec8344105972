"""Read the decorators on a class, a member or a parameter as the libraries' own that they come to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import inner_scope
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Native,
    Obj,
    Scope,
    Seq,
    Value,
    is_none,
)
from unwind_analysis.routing.recorder import flattened

# What `Reflect.defineMetadata` is listed as. Its arguments are the key and the value.
METADATA = "defineMetadata"

_MOST_LAYERS = 8


class Decorator(NamedTuple):
    """`path` is that of the library's `value`. It is empty for a decorator that is not known.

    One that `is_doubtful` is there only with some settings.
    """

    name: str
    path: str
    arguments: Arguments
    at: ir.Site | None
    value: Value
    is_doubtful: bool = False

    @property
    def options(self) -> Obj | None:
        """The last argument, if it is an object."""
        return next((one for one in self.arguments.positional[-1:] if type(one) is Obj), None)


@dataclass(slots=True, eq=False)
class Decorators(Value):
    listed: tuple[Decorator, ...] = ()

    def __iter__(self) -> Iterator[Decorator]:
        return iter(self.listed)

    def of(self, *packages: str) -> "Decorators":
        return Decorators(tuple(one for one in self.listed if one.path.startswith(packages)))

    def find(self, *names: str) -> Decorator | None:
        return next((one for one in self.listed if one.name in names), None)


def decorators_of(session: Session, subject: Class | Closure) -> Decorators:
    """Return those of a class or a method, from the top down."""
    owner = subject.owner if isinstance(subject, Closure) else None
    scope = inner_scope(owner) if owner else subject.scope
    return _read(session, subject, subject.node.decorators, scope, subject.node.name if owner else None)


def decorators_within(
    session: Session, owner: Class | Closure, member: ir.Field | ir.Parameter
) -> Decorators:
    """Return those of a class's field, or of a method's parameter."""
    return _read(session, owner, member.decorators, owner.scope, member.name or "parameter")


def called(vm: Machine, value: Value | None) -> Value:
    """See through a function that only puts off naming a class, as in `() => User`."""
    return vm.call(value) if isinstance(value, Closure) else value or NONE


class _Target(Native):
    """Stands in for what a decorator of the project is put on, to see which others that hands it to."""

    is_wiring = True

    def __init__(self) -> None:
        super().__init__()
        self.applied: list[Value] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return self if name in ("constructor", "prototype") else None

    def lent_to(self, callee: Value) -> None:
        self.applied.append(callee)


def _read(session: Session, owner: Value, node: ir.Node | None, scope: Scope, name: str | None) -> Decorators:
    if node is None:
        return Decorators()
    vm, expand = session.vm, partial(_expanded, session.vm, name, _MOST_LAYERS)
    found = session.once((owner, id(node)), lambda: Decorators(tuple(expand(vm.eval(node, scope)))))
    return found if isinstance(found, Decorators) else Decorators()


def _expanded(vm: Machine, member: str | None, depth: int, listed: Value) -> Iterator[Decorator]:
    for conditions, value in flattened(listed):
        defaults = {one.is_default for one in conditions}
        for one in _parts(vm, member, depth, value) if False not in defaults else ():
            yield one._replace(is_doubtful=True) if None in defaults else one


def _parts(vm: Machine, member: str | None, depth: int, value: Value) -> Iterator[Decorator]:
    if isinstance(value, Library):
        links = chain_of(value).links
        link = next((one for one in links if one.arguments), links[-1] if links else None)
        name, given = (link.name, link.arguments or Arguments()) if link else ("", Arguments())
        if name == "applyDecorators" and depth:
            yield from _expanded(vm, member, depth - 1, Seq(given.positional))
        else:
            yield Decorator(name, value.path, given, link and link.at, value)
    elif isinstance(value, Closure | Bound | Builtin) and depth:
        target = _Target()
        vm.call(value, target, *([Const(member), Obj(slots={"value": target})] if member else []))
        yield from _expanded(vm, member, depth - 1, Seq(list(dict.fromkeys(target.applied))))
        for key, held in target.slots.items():
            if isinstance(key, tuple):
                key_value = key[1] if isinstance(key[1], Value) else Const(str(key[1]))
                yield Decorator(METADATA, "Reflect", Arguments([key_value, held]), None, value)
    elif not is_none(value):
        yield Decorator("", "", Arguments(), None, value)
