"""What a test computes with. Scalars, lists and maps are Python's own."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from unwind_analysis import ir

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

Value = Any
Named = dict[str, Value]

# What a model returns for a call that is not its own, and a lookup for a name that is not there.
MISSING: Value = object()
# A symbol within a text.
HOLE = re.compile("\0(\\d+)\0")


class Symbol:
    """A value that only a run can tell."""


@dataclass(eq=False)
class Unknown(Symbol):
    what: str = "a computed value"


UNDEFINED = Unknown("a variable that is not set")


@dataclass(eq=False)
class Fresh(Symbol):
    """A random value. `digits` have a range or a meaning of their own, so only a text can use others."""

    kind: Literal["letters", "digits", "uuid"]


@dataclass(eq=False)
class Setting(Symbol):
    name: str


@dataclass(eq=False)
class Contained(Symbol):
    """A regular expression that only looks for a text."""

    text: str


@dataclass(eq=False)
class Encoded(Symbol):
    form: Literal["json", "base64", "form"]
    value: Value


class Link(NamedTuple):
    """`given` is None for a member that is not called."""

    name: str
    given: list[Value] | None = None
    named: Named | None = None


@dataclass(eq=False)
class Outside(Symbol):
    """A value of a library or, if it `is_own`, of the application. `members` are those that a test set."""

    links: tuple[Link, ...]
    is_own: bool = False
    members: Named = field(default_factory=dict)

    @classmethod
    def called(cls, name: str, *, is_own: bool = False) -> Outside:
        return cls(tuple(map(Link, name.split("."))), is_own)

    @property
    def name(self) -> str:
        return self.links[-1].name

    @property
    def dotted(self) -> str:
        return ".".join(one.name for one in self.links)

    def member(self, name: str) -> Value:
        return self.members.get(name, Outside((*self.links, Link(name)), self.is_own))

    def result(self, given: list[Value], named: Named) -> Outside:
        before = self.links if self.links[-1].given is not None else self.links[:-1]
        return Outside((*before, Link(self.name, given, named)), self.is_own)


class Model(Symbol):
    """A library's object that is understood."""

    def member(self, vm: Machine, name: str) -> Value:
        return Method(self, name)

    def invoke(self, vm: Machine, name: str, given: list[Value], named: Named) -> Value:
        return Unknown(name)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        vm.obstruct(f"sets {name}")


class Method(NamedTuple):
    owner: Value
    name: str


@dataclass(eq=False)
class Lazy:
    compute: Callable[[], Value]


@dataclass(eq=False)
class Scope:
    path: str
    parent: Scope | None = None
    names: Named = field(default_factory=dict)
    is_block: bool = False

    def holder(self, name: str) -> Scope | None:
        return self if name in self.names else self.parent.holder(name) if self.parent else None

    def get(self, name: str) -> Value:
        holder = self.holder(name)
        return settled(holder.names, name) if holder else MISSING


@dataclass(eq=False)
class Module:
    scope: Scope
    exports: Named = field(default_factory=dict)
    stars: list[Lazy] = field(default_factory=list)


@dataclass(eq=False)
class Function:
    """`marks` are its decorators."""

    node: ir.Function
    scope: Scope
    marks: list[Outside] = field(default_factory=list)
    owner: Class | None = None
    this: Value = MISSING


@dataclass(eq=False)
class Class:
    name: str
    scope: Scope
    bases: list[Value] = field(default_factory=list)
    fields: list[ir.Field] = field(default_factory=list)
    marks: list[Outside] = field(default_factory=list)

    @property
    def line(self) -> list[Class]:
        """Itself, and then the project's classes above it."""
        above = [one for base in self.bases if isinstance(base, Class) for one in base.line]
        return [self, *reversed(dict.fromkeys(reversed(above)))]

    @property
    def library_bases(self) -> list[Outside]:
        return [base for one in self.line for base in one.bases if isinstance(base, Outside)]

    def find(self, name: str, after: Class | None = None) -> Value:
        line = self.line
        owners = line[line.index(after) + 1 :] if after in line else line
        return next((settled(one.scope.names, name) for one in owners if name in one.scope.names), MISSING)


@dataclass(eq=False)
class Instance:
    cls: Class
    fields: Named = field(default_factory=dict)


def settled(names: Named, name: str) -> Value:
    if isinstance(lazy := names[name], Lazy):
        names[name] = Unknown(name)
        names[name] = lazy.compute()
    return names[name]


def is_scalar(value: Value) -> bool:
    return value is None or isinstance(value, str | int | float)


def argument(given: list[Value], named: Named, position: int, name: str = "", default: Value = None) -> Value:
    return given[position] if position < len(given) else named.get(name, default)
