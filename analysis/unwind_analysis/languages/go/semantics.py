"""Go's rules for packages, names, members and calls."""

import posixpath
import re
from contextlib import nullcontext
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import contains, equals
from unwind_analysis.evaluate.semantics import Semantics, Sources
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Applied,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Class,
    Closure,
    Const,
    Lazy,
    Library,
    Many,
    Maybe,
    Module,
    Obj,
    Scope,
    Seq,
    Unknown,
    Value,
    assume,
    is_none,
    next_serial,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.go import injection, library, structs, wrapping
from unwind_analysis.languages.go.names import BASIC, FUNCTION, GENERIC, MAP, POINTER, SLICE, TUPLE, TYPE
from unwind_analysis.languages.go.packages import Package, Packages
from unwind_analysis.languages.go.resolution import Resolver, library_name, without_version
from unwind_analysis.languages.go.settings import Settings, instantiated
from unwind_analysis.limits import MAX_LOOP_ROUNDS

_COMMAND_LIBRARIES = ("github.com/spf13/cobra.", "github.com/urfave/cli.", "gopkg.in/urfave/cli.")
_COMMAND_ACTIONS = ("Run", "RunE", "Action")
_DECODER = re.compile(r"Unmarshal|Decode|Process|Parse|Load|Read|Scan|Bind|Populate|MapTo|Merge|Set$")
_SHARED_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")


class GoSemantics(Semantics):
    constructor = "<constructor>"
    passes_self = True
    absent_is_none = False
    empty_is_false = False
    literals_are_maps = True
    no_text = ""
    library = library.FUNCTIONS

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._resolver = Resolver(sources)
        self._packages = Packages(self._resolver)
        self._settings = Settings(sources)
        self._types = structs.Types()
        self._programs: list[str] = []

    def start(self, vm: Machine) -> None:
        self._programs = [] if vm.reads_details else self._packages.find_programs(vm)
        vm.library |= injection.functions(self._call_function) | self._settings.functions()
        vm.library_values |= {path: partial(Const, text) for path, text in library.CONSTANTS.items()}

    def entry_points(self) -> list[str]:
        return self._programs

    def package_of(self, path: str) -> tuple[str | None, str]:
        return self._resolver.package_of(path)

    def may_call(self, caller: str, function: Closure) -> bool:
        # Neither a file of the same package nor the caller of a method has to import anything.
        return bool(function.owner) or posixpath.dirname(caller) == posixpath.dirname(function.node.at.path)

    def prepare_module(self, vm: Machine, module: Module, scope: Scope) -> None:
        self._packages.prepare(vm, module, scope)

    def run_import(self, vm: Machine, node: ir.Import, scope: Scope) -> None:
        module, specifier, name = scope.frame.module, node.specifier, node.names[0].alias
        folder = self._resolver.resolve(posixpath.dirname(module.path), specifier)
        value: Value
        if folder is None:
            value = Library(without_version(specifier))
        elif self._resolver.files(folder):
            value = Lazy(partial(self._packages.get, folder))
            name = name or self._resolver.package_name(folder)
        else:
            value = Unknown(f"`{specifier}` was not found", is_lost_module=True)
        module.slots[(".", specifier) if name == "." else name or library_name(specifier)] = value

    def origins(self, importer: str, node: ir.Import) -> list[str | Library]:
        if (folder := self._resolver.resolve(posixpath.dirname(importer), node.specifier)) is not None:
            return [f"{folder}/"] if self._resolver.files(folder) else []
        host, *rest = without_version(node.specifier).split("/")
        # The standard library has no host. On a shared one, the owner comes before the repository.
        length = 2 if host in _SHARED_HOSTS else 1
        return [Library("/".join((host, *rest[:length])))] if "." in host else []

    def module_member(self, vm: Machine, module: Module, name: str) -> Value | None:
        return self._packages.holding(module.path).find(vm, name)

    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        name = name.removeprefix(TYPE)
        if found := vm.read(module, name) or self.module_member(vm, module, name):
            return found
        if name in library.BUILTINS:
            return Builtin(library.BUILTINS[name])
        merged = [vm.read(module, key) or NONE for key in module.slots if isinstance(key, tuple)]
        own = (one.find(vm, name) for one in merged if isinstance(one, Package))
        foreign = (vm.member(one, name) for one in merged if isinstance(one, Library))
        return next(filter(None, own), None) or next(foreign, None)

    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        is_handler = isinstance(owner, Closure | Bound) or (isinstance(owner, Library) and owner.wraps)
        # Converting a function to `http.HandlerFunc` leaves it as it is, so it is its own method.
        return owner if is_handler and name == "ServeHTTP" else self._types.member(vm, owner, name)

    def finish_class(self, vm: Machine, cls: Class) -> None:
        package, name = self._packages.holding(cls.node.at.path), cls.node.name
        if name and cls.scope.parent is None:
            for method in package.index.methods.get(name, ()):
                cls.slots[method] = Lazy(partial(package.member, vm, f"{name}.{method}", package))

    def initialise_fields(self, vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
        # Only the sweep makes an instance without a literal, and it knows none of the fields.
        instance.is_open = True

    def spell(self, value: Const) -> str:
        return str(value.value).lower() if isinstance(value.value, bool) else str(value.value)

    def call(self, vm: Machine, node: ir.Call, callee: Value, arguments: Arguments) -> Value:
        if node.constructs:
            if isinstance(callee, Library) and callee.path.startswith(_COMMAND_LIBRARIES):
                self._packages.commands += filter(None, map(arguments.named.get, _COMMAND_ACTIONS))
            return self._types.build(vm, callee, arguments)
        match callee:
            case Class():
                return self._types.convert(vm, callee, arguments.at(0))
            case Choice():
                return vm.each(callee, lambda one: self.call(vm, node, one, arguments))
            case Closure() | Bound():
                return self._call_function(vm, callee, arguments)
        if isinstance(callee, Library) and callee.path.endswith(".Go"):
            # An error group or a wait group, which runs the function at once.
            return (
                self.call(vm, node, arguments.at(0), Arguments())
                if isinstance(arguments.at(0), Closure | Bound)
                else NONE
            )
        result = vm.call_with(callee, arguments)
        if isinstance(callee, Unknown) or (isinstance(callee, Library) and callee.path not in vm.library):
            return self._after_foreign_call(vm, node, result, arguments)
        if isinstance(result, Seq) and (kind := self._types.named.get(arguments.at(0))):
            # What is appended to a named slice has its methods.
            self._types.convert(vm, kind, result)
        return result

    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        match operator, operands:
            case "==", [left, right]:
                return _equals(left, right) or _equals(right, left)
            case "+", [left, right] if library.is_unset(left) and library.is_unset(right):
                return left
            case "/", [Const(int() as left), Const(int() as right)] if right:
                return Const(left // right)
            case "result", [whole, Const(int() as position)]:
                is_told = isinstance(whole, Seq) and position < len(whole.items)
                return (
                    vm.item(whole, Const(position)) if is_told else unknown_from(whole) if position else whole
                )
            case "subscript", [owner, key]:
                is_generic = isinstance(owner, Closure | Class | Library)
                return instantiated(owner, key) if is_generic else vm.item(owner, key)
            case "slice", [owner, *bounds]:
                return common.sliced(vm, owner, bounds)
            case "look up", [owner, key]:
                return Seq(
                    [vm.item(owner, key), Const(False) if is_none(owner) else contains(vm, owner, key)]
                )
            case "range", [source]:
                return _pairs(vm, source)
            case "values", [source]:
                is_plain = isinstance(source, Seq | Unknown | Library)
                return source if is_plain else vm.new_list(members.column(vm, _pairs(vm, source).items, 1))
            case "flag", [name, default]:
                return library.flag(name, default)
            case "variable", [name, value]:
                if isinstance(value, Obj) and value.cls:
                    structs.fill(vm, value, set())
                return assume(value, text_of(name))
            case "lend", [name, value]:
                is_blank = text_of(value) == ""
                return structs.unset(text_of(name) or "", value) if is_blank else assume(value, text_of(name))
            case "rewriter", [Closure() as wrapper, *called]:
                return wrapping.note_rewritten(vm, wrapper, called)
            case "wrapper", [Closure() as wrapper, *called]:
                return wrapping.note_wrapped(vm, wrapper, called)
            case "unset", [name, zero]:
                return structs.unset(text_of(name) or "", zero)
            case "setting", [name, zero, tag]:
                return self._settings.field(text_of(name) or "", zero, text_of(tag) or "")
            case "configured", [name, test]:
                return assume(test, text_of(name))
            case "succeeded", _:
                return TRUE
            case "failed", [Seq([error])]:
                return error
            case "fail", _:
                raise ThrownError(len(vm.conditions))
            case "declare", [path]:
                self._packages.declare(vm, text_of(path) or "")
                return NONE
        return self._operate_on_type(vm, operator, operands)

    def _operate_on_type(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        types = self._types
        match operator, operands:
            case "zero", [kind]:
                return types.zero(vm, kind)
            case "element type", [kind]:
                return types.element_type(vm, kind)
            case "copy", [value]:
                return types.copy(value)
            case "convert", [kind, value]:
                return types.convert(vm, kind, value) if isinstance(kind, Class) else value
            case "is", [value, kind]:
                return types.is_a(vm, value, kind)
            case "as", [value, kind]:
                return _typed(value, kind)
            case "assert", [value, kind]:
                return Seq([_typed(value, kind), types.is_a(vm, value, kind)])
        if operator in (POINTER, SLICE, MAP, FUNCTION, TUPLE):
            return Applied(Library(operator), tuple(operands))
        if operator == GENERIC:
            return Applied(operands[0], tuple(operands[1:]))
        return Library(text_of(operands[0]) or "") if operator == BASIC else None

    def _call_function(self, vm: Machine, callee: Closure | Bound, arguments: Arguments) -> Value:
        function = callee.function if isinstance(callee, Bound) else callee
        identity = (function.node.at.path, function.node.body)
        receivers = [callee.this] if isinstance(callee, Bound) else []
        entries, started = vm.entered.get(identity), next_serial()
        # The way from `main` to the routes is often long, and lies in the packages that import them.
        is_on_the_way = not entries and self._packages.leads_to_wiring(vm, identity[0])
        with vm.budget.for_wiring() if is_on_the_way else nullcontext():
            result = vm.call_with(callee, arguments)
        if vm.entered.get(identity) == entries and isinstance(result, Unknown):
            # The call was not followed. It may have set fields, and its declared result still says something.
            for value in (*receivers, *arguments.positional):
                if isinstance(value, Obj) and value.cls:
                    value.is_open = True
            result.declared = partial(_result_type, vm, function)
        elif isinstance(result, Closure) and result.serial > started and wrapping.WRAPPED not in result.slots:
            body = vm.sources.body(*identity) or ir.Body(())
            passed: list[Value] = [NONE] * len(receivers) + arguments.positional
            result.wraps = wrapping.wrapped_by_function(vm, body, passed)
            # The innermost call that wraps is the middleware. Those around it only pass it on.
            if result.wraps:
                result.slots[wrapping.WRAPPED] = result.wraps
        return result

    def _after_foreign_call(self, vm: Machine, node: ir.Call, result: Value, arguments: Arguments) -> Value:
        if _DECODER.search(ir.called_name(node) or ""):
            for value in arguments.positional:
                if not isinstance(value, Seq) or not value.items:
                    structs.fill(vm, value, set())
        inner = None if node.is_statement else wrapping.wrapped_by_library(vm, arguments.positional)
        if isinstance(result, Library):
            return Library(result.path, inner or result.wraps, origin=result.origin)
        if inner:
            return Library(f"{ir.label(node.callee) or 'a function'}()", inner)
        return unknown_from(result)


def _result_type(vm: Machine, function: Closure) -> Value:
    body = vm.sources.body(function.node.at.path, function.node.body)
    return vm.eval(body.returns, function.scope) if body and body.returns else NONE


def _typed(value: Value, kind: Value) -> Value:
    if isinstance(value, Unknown | Library) and not (isinstance(value, Library) and value.wraps):
        return Unknown(unknown_from(value).reason, declared=lambda: kind)
    return value


def _equals(value: Value, other: Value) -> Value | None:
    if library.is_unset(value) and isinstance(value, Const) and text_of(other) is not None:
        return equals(Const("", (), value.assumed), other)
    if is_none(other) and isinstance(value, Seq) and not value.items:
        return Const(True)
    return Const(False) if is_none(other) and isinstance(value, Library) and value.wraps else None


def _pairs(vm: Machine, source: Value) -> Seq:
    """Return what a `range` yields, as pairs of a key and a value."""
    if isinstance(source, Const) and type(source.value) is int and source.value <= MAX_LOOP_ROUNDS:
        return Seq([Seq([Const(number), NONE]) for number in range(source.value)])
    if isinstance(source, Obj):
        return Seq(members.entries(vm, source))
    pairs: list[Value] = []
    for position, item in enumerate(library.elements(vm, source)):
        if isinstance(item, Maybe):
            pairs.append(Maybe(tuple((when, Seq([Const(position), one])) for when, one in item.options)))
        else:
            pairs.append(item if isinstance(item, Many) else Seq([Const(position), item]))
    return Seq(pairs)
