"""Ruby's rules for names, methods and operators."""

import posixpath
from collections.abc import Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import contains, equals
from unwind_analysis.evaluate.semantics import Semantics, Sources
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Builtin,
    Closure,
    Const,
    EnumMember,
    Library,
    Maybe,
    Module,
    Native,
    Obj,
    Pattern,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common, filesystem
from unwind_analysis.languages.ruby import calling, collections, kernel, modules, names, strings, system
from unwind_analysis.languages.ruby.layout import Layout
from unwind_analysis.languages.ruby.objects import (
    Instance,
    Macro,
    Namespace,
    Nesting,
    World,
    name_of,
    singleton_of,
)

# Calling one of these on a gem's class adds the project's code to it.
_REOPENING = frozenset({"include", "prepend", "class_eval", "module_eval"})
_KEEPING = frozenset({"freeze", "to_s", "to_sym", "dup", "presence"})


class RubySemantics(Semantics):
    constructor = "initialize"
    passes_self = False
    absent_is_none = False
    empty_is_false = False
    literals_are_maps = True
    # Its methods are short, and attributes are methods too.
    extra_helper_depth = 2
    library = system.FUNCTIONS

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.world = World(Layout(sources))
        self._methods = kernel.methods_of(self.world)
        self._functions = kernel.functions_of(self.world)

    def entry_points(self) -> list[str]:
        return []

    def package_of(self, path: str) -> tuple[str | None, str]:
        return self.world.layout.package_of(path)

    def prepare_module(self, vm: Machine, module: Module, scope: Scope) -> None:
        top = self.world.top(module.path)
        scope.slots.update({ir.THIS: Instance(top), names.DEFINEE: top, names.NESTING: Nesting((top,))})

    def run_import(self, vm: Machine, node: ir.Import, scope: Scope) -> None:
        """`require` is a method like any other."""

    def module_member(self, vm: Machine, module: Module, name: str) -> Value | None:
        """A file is no value."""
        return None

    def initialise_fields(self, vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
        """Classes declare no fields."""

    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        if name in ("__FILE__", "__dir__"):
            path = filesystem.absolute(self.sources, module.path)
            return Const(path if name == "__FILE__" else posixpath.dirname(path))
        # A variable whose assignment did not run is nil.
        return collections.BROKEN if name == names.BROKEN else None if name == names.METHOD else NONE

    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        if isinstance(owner, Library | Unknown):
            return self._member_of_unknown(vm, owner, name)
        if isinstance(owner, Native):
            return self._member_of_object(vm, owner, name)
        if (
            vm.reads_details
            and isinstance(owner, Const)
            and owner.value is None
            and name not in self._methods
        ):
            # The machine knows what follows from a credential that is not there.
            return None
        return self._member_of_core_value(vm, owner, name) or self._member_of_any(vm, owner, name)

    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        match operator, operands:
            case "symbol", [text]:
                return calling.as_symbol(text)
            case "text", [value]:
                return system.as_text(value)
            case "pattern", [source, Const(str() as flags)]:
                return unknown_from(source) if (body := text_of(source)) is None else Pattern(body, flags)
            case "splat", [value]:
                return collections.to_list(vm, value)
            case "exception", [cls, *rest]:
                return _exception(vm, cls, rest)
            case "thrown", _:
                raise ThrownError(len(vm.conditions))
            case "is kept", [value]:
                return Const(True) if vm.reads_details and isinstance(value, Unknown | Library) else value
            case "defined", [Instance() as owner, Const(name)]:
                held = vm.read(owner, name) and owner.slots[name]
                return unknown_from(held) if isinstance(held, Maybe) else Const(held is not None)
            case "ancestry", [Instance() as instance]:
                return Seq(list(instance.cls.ancestors(vm)))
            case "singleton", [Store() as owner]:
                return singleton_of(owner, self.world.current_top(vm))
            case ".." | "...", _:
                span = common.pure(lambda first, last: strings.span(first, last - (operator == "...")))
                return span(vm, Arguments(operands))
            case "=~", [Const("" | None, _, None), Pattern()] | [Pattern(), Const("" | None, _, None)]:
                return NONE
            case "===", [option, subject]:
                return _case_equals(vm, option, subject)
            case "%", [Const(str()), _]:
                return strings.format_text(vm, Arguments(operands))
            case "+" | "/", [system.Pathname() as path, part]:
                return calling.send(vm, path, "join", part)
            case _, [Seq() as items, other]:
                return _operate_on_list(vm, operator, items, other)
        return modules.define(vm, operator, operands)

    def spell(self, value: Const) -> str:
        return system.spell(value)

    def is_true(self, scalar: ir.Scalar) -> bool:
        return scalar is not None and scalar is not False

    def key(self, value: Const) -> Hashable:
        """A symbol's key is its name, so that it can select a keyword parameter."""
        is_string = isinstance(value.value, str) and not isinstance(value, EnumMember)
        return ("string", value.value) if is_string else value.value

    def _member_of_unknown(self, vm: Machine, owner: Library | Unknown, name: str) -> Value | None:
        if isinstance(owner, Library):
            if name[0].isupper():
                return Library(f"{owner.path}::{name}")
            if f"{owner.path}.{name}" in vm.library:
                return None
            if name in _REOPENING and (reopened := self.world.current_top(vm).adopt(vm, owner)):
                return vm.member(reopened, name)
        if name == "to_s" and vm.reads_details:
            return Builtin(lambda *_: Unknown("it is computed at run time", GAP))
        if name in _KEEPING:
            return Builtin(lambda *_: owner)
        if name in ("send", "public_send", "try", "tap"):
            return common.method(self._methods[name], owner)
        if name in collections.LOOPS:
            return common.method(collections.LOOPS[name], owner)
        callee = Library(f"{owner.path}.{name}") if isinstance(owner, Library) else unknown_from(owner)
        return calling.foreign_method(vm, owner, name, callee)

    def _member_of_object(self, vm: Machine, owner: Native, name: str) -> Value | None:
        if name.startswith("@"):
            return NONE
        if found := calling.find_method(vm, calling.method_owners(vm, self.world, owner), owner, name):
            return found
        if isinstance(owner, Builtin) and name == "call":
            return owner
        found = (
            (self._member_of_module(vm, owner, name) if isinstance(owner, Namespace) else None)
            or self._member_of_any(vm, owner, name)
            or common.method(self._functions.get(name), owner)
            or calling.missing_method(vm, owner, name)
        )
        if found:
            return found
        if isinstance(owner, Instance) and owner.cls is owner.cls.top and name == "include":
            return vm.member(owner.cls, name)
        if not isinstance(owner, Namespace):
            return calling.foreign_method(vm, owner, name, Unknown(f"`{name}` is defined at run time"))
        if owner.is_preparing and vm.reads_details:
            return Builtin(partial(_note_macro, owner, name))
        path = f"{owner.name}.{name}"
        reason = f"`{path}` is computed at run time"
        return calling.foreign_method(
            vm, owner, name, Unknown(reason) if owner.is_declared else Library(path)
        )

    def _member_of_module(self, vm: Machine, owner: Namespace, name: str) -> Value | None:
        if f"{owner.name}.{name}" in vm.library:
            return Library(f"{owner.name}.{name}")
        for base in (*filter(None, map(name_of, owner.ancestors(vm))), "Module"):
            if handler := vm.library.get(f"{base}#{name}"):
                return calling.with_receiver(handler, owner)
        is_gems = name == "new" and not owner.is_declared
        return None if is_gems else common.method(modules.MODULE_METHODS.get(name), owner)

    def _member_of_core_value(self, vm: Machine, owner: Value, name: str) -> Value | None:
        match owner, name:
            case Seq(), _:
                return common.method(collections.ARRAY_METHODS.get(name), owner)
            case Obj(), _:
                return common.method(collections.HASH_METHODS.get(name), owner)
            case Closure() as block, "call" | "[]" | "yield":
                return Builtin(lambda _, given: calling.call_block(vm, block, *given.positional))
            case Pattern(source), "source":
                return Builtin(lambda *_: Const(source))
            case Const("", _, None), "match" | "[]" | "slice":
                return Builtin(lambda *_: NONE)
            case Const("", _, None), "remove" | "squish" | "first" | "last" | "from":
                return Builtin(lambda *_: owner)
            case Const(str()), "to_sym" | "intern":
                return Builtin(lambda *_: calling.as_symbol(owner))
            case Const(str()), "constantize" | "safe_constantize":
                return Builtin(partial(self._constantize, text_of(owner) or ""))
            case Const(str()), _ if handler := vm.library.get(f"String#{name}"):
                return calling.with_receiver(handler, owner)
            case Const(int()), "times" | "upto":
                return Builtin(partial(_count, owner, name))
            case Const(), "in?":
                return Builtin(lambda _, given: contains(vm, given.at(0), owner))
            case Const(), _:
                return common.pure_method(strings.SCALAR_METHODS.get(name), owner)
        return None

    def _member_of_any(self, vm: Machine, owner: Value, name: str) -> Value | None:
        if handler := vm.library.get(f"Object#{name}"):
            return calling.with_receiver(handler, owner)
        if name in self._methods or isinstance(owner, Native):
            return common.method(self._methods.get(name), owner)
        return calling.foreign_method(vm, owner, name, unknown_from(owner))

    def _constantize(self, path: str, vm: Machine, given: Arguments) -> Value:
        found: Value | None = self.world.current_top(vm)
        for name in filter(None, path.split("::")):
            found = found.constant_like(vm, name) if isinstance(found, Namespace) else None
        return found or Library(path)


def _note_macro(owner: Namespace, name: str, vm: Machine, given: Arguments) -> Value:
    if vm.call_stack:
        owner.macros.append(Macro(name, given, vm.call_stack[-1].at))
    return Unknown(f"`{owner.name}.{name}` is computed at run time")


def _exception(vm: Machine, raised: Value, arguments: list[Value]) -> Value:
    """Return what `raise` throws. A gem's error is known by its class alone."""
    if isinstance(raised, Namespace):
        raised = calling.send(vm, raised, "new", *arguments)
    if isinstance(raised, Library):
        return Library(raised.path.partition(".")[0])
    return raised if text_of(raised) is None else Library("RuntimeError")


def _count(owner: Value, name: str, vm: Machine, given: Arguments) -> Value:
    operator, ends = ("...", [Const(0), owner]) if name == "times" else ("..", [owner, given.at(0)])
    return collections.each(vm, vm.language.operate(vm, operator, ends) or NONE, given)


def _case_equals(vm: Machine, option: Value, subject: Value) -> Value:
    if isinstance(option, Pattern):
        return common.pure(strings.matches)(vm, Arguments([subject, option]))
    if isinstance(option, Library | Namespace):
        return kernel.is_a(vm, subject, option)
    return contains(vm, option, subject) if isinstance(option, Seq) else equals(option, subject)


def _operate_on_list(vm: Machine, operator: str, items: Seq, other: Value) -> Value | None:
    match operator:
        case "<<":
            return collections.append(vm, items, [other])
        case "+":
            return vm.new_list([*items.items, *vm.items(other)])
        case "|":
            return vm.new_list(common.distinct(vm, [*items.items, *vm.items(other)]))
        case "-":
            return collections.difference(vm, items, other)
        case "&":
            return vm.new_list(common.select(vm, items.items, partial(contains, vm, other)))
    return None
