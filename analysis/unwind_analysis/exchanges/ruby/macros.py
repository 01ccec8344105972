"""Read what Ruby's classes declare, for the models of all its libraries."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Closure, Const, Native, Value, text_of
from unwind_analysis.frameworks.rails.ruby import Call, is_set, read_call
from unwind_analysis.languages.ruby.calling import find_method, invoke, method_owners
from unwind_analysis.languages.ruby.objects import Instance, Macro, Namespace, World, name_of
from unwind_analysis.languages.ruby.semantics import RubySemantics
from unwind_analysis.routing.recorder import flattened


class Declared(NamedTuple):
    """A call with its arguments read. `owner` is the class in whose body it stands."""

    name: str
    call: Call
    at: ir.Site
    owner: Namespace | None = None

    @property
    def words(self) -> list[str]:
        return [word for value in self.call.positional for word in texts_of(value)]

    @property
    def first(self) -> str | None:
        return text_of(self.call.positional[0]) if self.call.positional else None

    def covers(self, action: str) -> bool:
        """Say whether its `only` and `except` leave it on for an action."""
        only, excepted = (texts_of(self.call.options.get(one)) for one in ("only", "except"))
        return action in (only or [action]) and action not in excepted

    def named(self) -> Iterator[tuple[str, ir.Site]]:
        """Yield each name that it lists, with the place where that is written."""
        for value in self.call.positional:
            for _, one in flattened(value):
                if isinstance(one, Const) and isinstance(one.value, str):
                    yield one.value, one.sources[-1] if one.sources else self.at

    def text(self, option: str) -> str | None:
        value = self.call.options.get(option)
        return text_of(value) or (name_of(value) if value else None)

    def has(self, *options: str) -> bool:
        return any(is_set(self.call.options.get(one)) for one in options)

    def denies(self, option: str) -> bool:
        return option in self.call.options and not self.has(option)


def macros_of(vm: Machine, cls: Namespace, *names: str) -> list[Declared]:
    """Return the calls of these names in a class's body and in its ancestors', the farthest first."""
    return [
        Declared(one.name, read_call(vm, one.given), one.at, owner)
        for owner in reversed(cls.ancestors(vm))
        if isinstance(owner, Namespace)
        for one in owner.macros
        if one.name in names
    ]


def calls_in(vm: Machine, block: Value | None) -> list[Declared]:
    """Run a block of declarations, and return the calls that it makes on `self` or on its parameter."""
    listener = _Listener()
    if isinstance(block, Closure):
        with vm.detached():
            invoke(vm, block, Arguments([listener]), {ir.THIS: listener})
    return [Declared(one.name, read_call(vm, one.given), one.at) for one in listener.heard]


def bases_of(vm: Machine, cls: Namespace) -> list[str]:
    """Return the names of the gems' classes and modules among a class's ancestors."""
    foreign = (one for one in cls.ancestors(vm) if not (isinstance(one, Namespace) and one.is_declared))
    return [name for one in foreign if (name := name_of(one))]


def constant(vm: Machine, path: str, near: Namespace) -> Namespace | None:
    """Find a class as Rails does from its name: in each module around `near`, the innermost first."""
    around: Namespace | None = near.top if path.startswith("::") else near
    while around:
        found: Value | None = around
        for name in filter(None, path.split("::")):
            found = found.constant(vm, name) if isinstance(found, Namespace) else None
        if isinstance(found, Namespace) and found.is_class:
            return found
        around = around.parent
    return None


def own_method(vm: Machine, receiver: Value, name: str) -> Value | None:
    """Return an object's method if the project defines it."""
    if isinstance(receiver, Instance):
        # An object may keep track of what is looked up in it.
        receiver.member(vm, name, receiver)
    return find_method(vm, method_owners(vm, world_of(vm), receiver), receiver, name)


def run_as(vm: Machine, this: Value, block: Value | None, *given: Value) -> Value:
    """Do what `instance_exec` does, or call the method that a symbol names."""
    if isinstance(block, Closure):
        return invoke(vm, block, Arguments(list(given)), {ir.THIS: this})
    return vm.call(vm.member(this, name), *given) if (name := text_of(block)) else unknown()


def world_of(vm: Machine) -> World:
    assert isinstance(vm.language, RubySemantics)
    return vm.language.world


class _Listener(Native):
    # The evaluator follows a block whose `self` takes part in routing, however much of it is not known.
    is_wiring = True

    def __init__(self) -> None:
        super().__init__()
        self.heard: list[Macro] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(partial(self._hear, name))

    def _hear(self, name: str, vm: Machine, given: Arguments) -> Value:
        self.heard += [Macro(name, given, call.at) for call in vm.call_stack[-1:]]
        return unknown()
