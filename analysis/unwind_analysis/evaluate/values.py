"""The values that the evaluator computes with."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

# Stands in a partly known text for the part that is not known.
GAP = "\0"
# The path of what start-up has in the place of an `ir.Deferred`.
DEFERRED = "a schema()"

# Only the order of serials matters: it tells what is older than a branch.
next_serial = count().__next__

_OPPOSITE_WORDINGS = {"if `{}`": "unless `{}`", "unless `{}`": "if `{}`"}


class Condition(NamedTuple):
    """Something that must hold at run time. The arms of one branch share a `token`.

    `is_default` says whether this arm is the one taken with `setting` at its default, if that is known.
    `wording` describes the condition, with `{}` for the source text at `at`.
    """

    token: int
    holds: bool
    at: ir.Site | None
    wording: str
    is_default: bool | None = None
    setting: str | None = None
    is_dead: bool = False

    @property
    def opposite(self) -> Condition:
        token, holds, at, wording, is_default, setting, is_dead = self
        wording = _OPPOSITE_WORDINGS.get(wording) or f"not {wording}"
        is_default = None if is_default is None else not is_default
        return Condition(token, not holds, at, wording, is_default, setting, is_dead)


Conditions = tuple[Condition, ...]


class Value:
    __slots__ = ()


class Origin(NamedTuple):
    """How a value was got from `source`: as its member `name`, or by calling it with `arguments`."""

    source: Value
    name: str | None = None
    arguments: Arguments | None = None
    call: ir.Call | ir.Decorate | None = None


class Alias(NamedTuple):
    """The name that a module gave a value as it made it."""

    path: str
    name: str


@dataclass(slots=True, eq=False)
class Const(Value):
    """A scalar. `sources` are the literals behind it; `assumed` names the setting whose default it is."""

    value: ir.Scalar
    sources: tuple[ir.Site, ...] = ()
    assumed: str | None = None


@dataclass(slots=True, eq=False)
class EnumMember(Const):
    name: str = ""


@dataclass(slots=True, eq=False)
class Pattern(Value):
    """A regular expression."""

    source: str
    flags: str = ""


@dataclass(slots=True, eq=False)
class Unknown(Value):
    """`reason` completes "… is not known: ". `text` is what is known of a string, with a `GAP` for the rest.

    `declared` gives the value's declared type on demand, since evaluating a type can load modules.
    """

    reason: str
    text: str | None = None
    sources: tuple[ir.Site, ...] = ()
    declared: Callable[[], Value] | None = None
    stand_in: Value | None = None
    is_lost_module: bool = False
    origin: Origin | None = None


class Symbol(Unknown):
    """A value that is not known, but of which something is: its type, or its place in a request."""

    # Whether it is known to be neither missing nor empty.
    is_filled = False

    def member(self, vm: Machine, name: str) -> Value | None:
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return None

    def put(self, key: Value) -> None:
        """Take note that the program sets an item."""

    def call(self, vm: Machine, arguments: Arguments) -> Value | None:
        return None

    def element(self, vm: Machine) -> Value | None:
        """Return what stands for any of its items."""
        return None

    def entries(self, vm: Machine) -> list[Value] | None:
        return None

    def is_like(self, other: Value) -> bool:
        """Say whether as much is known of another value, so that either can stand for both."""
        return self is other

    def or_else(self, vm: Machine, fallback: Value) -> Value:
        """Return what stands for this value with a default."""
        return self


@dataclass(slots=True, eq=False)
class Many(Unknown):
    """Stands in a list for any number of unknown items, each of which is like `sample`."""

    sample: Value | None = None


@dataclass(slots=True, eq=False)
class Absent(Unknown):
    """What is not there by default, so that reading it throws."""


@dataclass(slots=True, eq=False)
class Library(Value):
    """A value from outside the project, named by how it was reached: `express.Router`, `cors()`."""

    path: str
    wraps: Value | None = None
    declared: Callable[[], Value] | None = None
    stand_in: Value | None = None
    # The arguments of the calls that made it, the latest call's first.
    inputs: tuple[Value, ...] = ()
    origin: Origin | None = None
    alias: Alias | None = None


@dataclass(slots=True, eq=False)
class Postponed(Value):
    """An expression that start-up did not evaluate. The program itself never gets hold of one."""

    node: ir.Node
    scope: Scope


@dataclass(slots=True, eq=False)
class Applied(Value):
    """A generic type with its arguments, such as `Page[Order]`."""

    base: Value
    arguments: tuple[Value, ...]


@dataclass(slots=True, eq=False)
class Choice(Value):
    """One of several values, each with the conditions that select it."""

    options: tuple[tuple[Conditions, Value], ...]


@dataclass(slots=True, eq=False)
class Maybe(Choice):
    """An item or entry that is there only under its conditions."""


_VAGUE_ITEMS = frozenset({Many, Maybe})


@dataclass(slots=True, eq=False)
class Lazy(Value):
    """A binding that is computed when it is read. It never leaves the slot that holds it."""

    compute: Callable[[], Value]
    value: Value | None = None
    is_running: bool = False
    is_live: bool = False


@dataclass(slots=True, eq=False)
class Seq(Value):
    """A list, tuple or set. `born` are the conditions under which it was made."""

    items: list[Value]
    born: Conditions = ()

    @property
    def is_exact(self) -> bool:
        return _VAGUE_ITEMS.isdisjoint(map(type, self.items))


@dataclass(slots=True, eq=False)
class Store(Value):
    """Anything with named slots. All writes go through `Machine.write`, so that a branch can undo them."""

    slots: dict[Hashable, Value] = field(default_factory=dict, kw_only=True)
    serial: int = field(default_factory=next_serial, kw_only=True)


@dataclass(slots=True, eq=False)
class Obj(Store):
    """An object, or with `is_map` a dictionary. One that `is_open` may have slots that were not seen.

    `native` is the part that a library base class made. `keys` keeps the values that were used as keys.
    """

    cls: Class | None = None
    prototype: Value | None = None
    native: Value | None = None
    is_map: bool = False
    is_open: bool = False
    keys: dict[Hashable, Value] = field(default_factory=dict)
    # The entries that have no slot, since their keys are not known.
    strays: tuple[tuple[Value, Value], ...] = ()
    # What was spread into it, and whose entries are not known.
    spreads: tuple[Value, ...] = ()
    alias: Alias | None = None


@dataclass(slots=True, eq=False)
class Frame:
    """One run of a body."""

    module: Module
    name: str = ""
    conditions: Conditions = ()
    returns: list[tuple[Conditions, Value]] = field(default_factory=list)
    yields: Seq | None = None


@dataclass(slots=True, eq=False)
class Scope(Store):
    parent: Scope | None
    frame: Frame
    is_block: bool = False
    cls: Class | None = None

    @property
    def function_scope(self) -> Scope:
        return self.parent.function_scope if self.is_block and self.parent else self


@dataclass(slots=True, eq=False)
class Closure(Store):
    """A function of the project. `wraps` is the function that it was made from, by a wrapper."""

    node: ir.Function
    scope: Scope
    flavor: ir.Flavor
    owner: Class | None = None
    wraps: Value | None = None
    # The first name that a module bound it to.
    alias: str | None = None
    # The decorators that may run around it, outermost first, each with its expression.
    decorators: tuple[tuple[Value, ir.Node], ...] = ()

    @property
    def qualified_name(self) -> str | None:
        outer = self.owner.qualified_name if self.owner else self.scope.frame.name
        return f"{outer}.{self.node.name}" if outer and self.node.name else self.node.name


@dataclass(slots=True, eq=False)
class Bound(Value):
    function: Closure
    this: Value
    is_fixed: bool = False


@dataclass(slots=True, eq=False)
class Class(Store):
    """A class of the project. Its bases and its body are evaluated when first needed."""

    node: ir.Class
    scope: Scope
    bases: list[Value] | None = None
    # The lookup order, once all bases on it are known.
    line: tuple[Value, ...] = ()
    is_ready: bool = False
    fields: list[ir.Field] = field(default_factory=list)
    last_instance: Obj | None = None
    # Whether code that is given this class is taken to take part in routing.
    is_wiring: bool = False

    @property
    def qualified_name(self) -> str:
        name = self.node.name or "default"
        return f"{self.scope.frame.name}.{name}" if self.scope.frame.name else name


@dataclass(slots=True, eq=False)
class Above(Value):
    """What `super` means: `this`, seen from the bases of `cls`."""

    cls: Class
    this: Value


@dataclass(slots=True, eq=False)
class Module(Store):
    """A file, or a folder that is a package. Its slots are its exports; `scope` is set once it runs."""

    path: str
    scope: Scope | None = None
    # Whether it runs only because one of its values is read.
    is_on_demand: bool = False
    stars: list[Value] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Arguments:
    """The arguments of a call. `written` holds the expression of each positional one, where it has its own.

    With `is_open`, there may be more than those given. `types` gives the list of its type arguments.
    """

    positional: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    written: list[ir.Node | None] = field(default_factory=list)
    is_open: bool = False
    types: Postponed | None = None
    # What gave the named arguments that are not known, as in `Order(**body)`.
    spread: Value | None = None

    def get(self, position: int | None, name: str | None = None) -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.named.get(name) if name else None

    def at(self, position: int | None, name: str | None = None) -> Value:
        return self.get(position, name) or (Unknown("an argument is not known") if self.is_open else NONE)

    def written_at(self, position: int) -> ir.Node | None:
        return self.written[position] if position < len(self.written) else None


class Visit(NamedTuple):
    """What a call turned out to call."""

    callee: Value
    arguments: Arguments


Handler = Callable[["Machine", Arguments], Value]


class Native(Store):
    """A library object that is modelled. One that `is_wiring` takes part in routing."""

    __slots__ = ()
    is_wiring = False
    # Whether it is certain to lack the members that are not modelled.
    is_closed = False

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        """`this` is the object that was asked: this one, or an instance of a subclass."""
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        return None

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        return Unknown("it comes from a library")

    def items(self) -> list[Value] | None:
        return None

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        vm.write(self, name, value)

    def delete(self, vm: Machine, key: Value) -> Value:
        """Remove an item, and return it."""
        return unknown_from(key)

    def is_a(self, class_name: str) -> bool:
        return False

    def as_text(self) -> Const | None:
        return None

    def passed_to(self, callee: str) -> None:
        """Take note that code which is not followed has received this object."""

    def lent_to(self, callee: Value) -> None:
        """Account for what a callee that is not followed may have done to this object."""


class Builtin(Native):
    """A function that is modelled in Python."""

    __slots__ = ("handler", "wraps")

    def __init__(self, handler: Handler, wraps: Value | None = None) -> None:
        super().__init__()
        self.handler = handler
        self.wraps = wraps

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        return self.handler(vm, arguments)


# What is not followed. A tuple, since `isinstance` would build a union anew each time.
FOREIGN = (Library, Unknown)
NONE = Const(None)
TRUE = Const(True)


def text_of(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def is_none(value: Value | None) -> bool:
    """Say whether the value is null for certain, and not just a setting that is unset by default."""
    return isinstance(value, Const) and value.value is None and not value.assumed


def assume(value: Value, setting: str | None) -> Value:
    """Mark a scalar as the default of a setting."""
    if setting and isinstance(value, Const) and not value.assumed:
        if isinstance(value, EnumMember):
            return EnumMember(value.value, value.sources, setting, value.name)
        return Const(value.value, value.sources, setting)
    return value


def derive(result: ir.Scalar, inputs: Iterable[Value]) -> Const:
    """Return a scalar that keeps the sources and the assumptions of what it was computed from."""
    sources: list[ir.Site] = []
    assumed = None
    for value in inputs:
        if isinstance(value, Const):
            sources += value.sources
            assumed = assumed or value.assumed
    return Const(result, tuple(dict.fromkeys(sources) if len(sources) > 1 else sources), assumed or None)


def unknown_from(value: Value) -> Unknown:
    """Return the result of an operation on a value that does not allow computing it."""
    if isinstance(value, Unknown):
        lost = Unknown(value.reason)
        lost.is_lost_module = value.is_lost_module
        return lost
    if isinstance(value, Library):
        return Unknown(f"it comes from `{value.path}`, outside the project")
    if isinstance(value, Const) and value.value is None and value.assumed is not None:
        return Unknown(f"`{value.assumed}` has no default")
    return Unknown("it is computed at run time")


def base_of(value: Value) -> Value:
    """See through a generic's arguments."""
    return base_of(value.base) if isinstance(value, Applied) else value


def native_of(value: Value) -> Value:
    """See through an instance of a project's subclass to the library object within."""
    return value.native if isinstance(value, Obj) and value.native else value


def innermost_function(value: Value) -> Closure | None:
    """See through bindings and wrappers, such as `asyncHandler(fn)`, to the function that does the work."""
    found: Closure | None = None
    current: Value | None = value
    while current is not None:
        if isinstance(current, Bound):
            current = current.function
        if isinstance(current, Closure):
            found = current
        current = current.wraps if isinstance(current, Closure | Library | Builtin) else None
    return found
