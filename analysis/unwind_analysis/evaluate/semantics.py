"""What a language tells the evaluator, and what the evaluator may read of the workspace."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, ClassVar, Protocol, TypeVar

from unwind_analysis import ir
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Const,
    Handler,
    Library,
    Module,
    Obj,
    Scope,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine

Answer = TypeVar("Answer")


class Sources(Protocol):
    """Every read goes through here, so that it can be recorded."""

    @property
    def root_name(self) -> str: ...

    def body(self, path: str, key: ir.BodyKey) -> ir.Body | None: ...

    def is_file(self, path: str) -> bool: ...

    def entries(self, folder: str) -> tuple[str, ...] | None: ...

    def is_folder(self, folder: str) -> bool: ...

    def data(self, path: str) -> bytes | None:
        """Return a manifest or a data file."""

    def is_unused(self, path: str, name: str) -> bool:
        """Say whether a name stands only once in a file, as that of an import made for its effects."""

    def skim(self, path: str, question: Callable[[bytes], Answer]) -> Answer | None:
        """Ask something of a source file's text, which is cheaper than parsing it."""

    def mentioning(self, word: str) -> tuple[str, ...]:
        """Return the language's files, outside tests, in which a name stands."""

    def named(self, *names: str) -> tuple[str, ...]:
        """Return the files, outside tests, whose name starts with one of these."""

    def named_anywhere(self, *names: str) -> tuple[str, ...]:
        """As `named`, but with the files of other services too, which searches leave out."""

    def sees(self, path: str) -> bool:
        """Say whether searches go through a file or a folder, or it belongs to other services alone."""

    def rely_on(self, path: str) -> None:
        """Say that a file or a package's folder is part of this program, even if none of it is read."""


class Semantics(ABC):
    """One language's rules for names, members and imports. An instance lives for one boot."""

    constructor: ClassVar[str]
    # Whether a method gets its object as the first argument.
    passes_self: ClassVar[bool]
    # Whether a missing argument or member is null, and null selects a default.
    absent_is_none: ClassVar[bool]
    empty_is_false: ClassVar[bool]
    # Whether a map literal is a dictionary, whose entries are apart from its members.
    literals_are_maps: ClassVar[bool]
    # Whether the assignments of a class's body may wait until they are read.
    defers_class_attributes: ClassVar[bool] = False
    # What reading a header or a parameter that is not there gives.
    no_text: ClassVar[str | None] = None
    # How many calls further a request is followed, where handlers pass errors up through small helpers.
    extra_helper_depth: ClassVar[int] = 0
    library: ClassVar[dict[str, Handler]]

    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    @abstractmethod
    def entry_points(self) -> list[str]:
        """Return the modules that manifests and conventions name, the surest first."""

    @abstractmethod
    def package_of(self, path: str) -> tuple[str | None, str]:
        """Return the name in the manifest that a file falls under, and that manifest's folder."""

    @abstractmethod
    def prepare_module(self, vm: Machine, module: Module, scope: Scope) -> None:
        """Bind what a module has before its first line runs."""

    @abstractmethod
    def run_import(self, vm: Machine, node: ir.Import, scope: Scope) -> None: ...

    def as_import(self, node: ir.Node) -> ir.Import | None:
        return node if isinstance(node, ir.Import) else None

    def origins(self, importer: str, node: ir.Import) -> list[str | Library]:
        """Say what an import needs, without running it: a file, a folder with a closing slash, or a package.

        The language's standard library is left out, and so is what was not found.
        """
        return []

    @abstractmethod
    def module_member(self, vm: Machine, module: Module, name: str) -> Value | None: ...

    @abstractmethod
    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        """Look up a name that no scope binds."""

    @abstractmethod
    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        """Return what the language itself gives a string, list, map, function or library value."""

    @abstractmethod
    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        """Apply an operator that is the language's own, or return None for the shared rules."""

    @abstractmethod
    def spell(self, value: Const) -> str:
        """Return a scalar as a template would print it."""

    @abstractmethod
    def initialise_fields(self, vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
        """Fill a new instance's declared fields. `arguments` are given if no constructor will take them."""

    def free_name(self, vm: Machine, name: str, scope: Scope) -> Value | None:
        """Look up a name that no scope binds, which may yet be a member of an enclosing class."""
        return self.global_name(vm, name, scope.frame.module)

    def start(self, vm: Machine) -> None:  # noqa: B027
        """Get ready, once the framework models are in `vm.library`."""

    def class_defined(self, vm: Machine, cls: Class) -> None:  # noqa: B027
        """Run what the language runs when a class is declared."""

    def module_named(self, vm: Machine, importer: str, specifier: str) -> Value:
        """Return, without running it, a module that a framework is given by its name."""
        return Unknown(f"`{specifier}` was not found", is_lost_module=True)

    def call(self, vm: Machine, node: ir.Call, callee: Value, arguments: Arguments) -> Value | None:
        """Make a call that the source spells out, or return None for the shared rules."""
        return None

    def may_call(self, caller: str, function: Closure) -> bool:
        """Say whether a file can call a function without naming its module or its class."""
        return False

    def finish_class(self, vm: Machine, cls: Class) -> None:  # noqa: B027
        """Adjust a class whose body has just run."""

    def carry(self, vm: Machine, value: Value, carry: Callable[[Value], Value]) -> Value | None:
        """Rebuild in this machine a value of start-up that is the language's own kind."""
        return None

    def declare(self, vm: Machine, value: Value, written: ir.Node, scope: Scope) -> Value | None:
        """Give a value its declared type for a request, or return None for the shared rules."""
        return None

    def is_left_out(self, value: Value) -> bool:
        """Say whether a field with this value is missing from JSON."""
        return False

    def is_placeholder(self, body: ir.Body) -> bool:
        """Say whether a method only declares what a subclass will do."""
        return False

    def is_true(self, scalar: ir.Scalar) -> bool:
        return bool(scalar)

    def key(self, value: Const) -> Hashable:
        return value.value
