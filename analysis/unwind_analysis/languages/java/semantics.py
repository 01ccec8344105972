"""Java's rules for packages, imports, names and members. Every member is computed when it is first read."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, operators
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import (
    METHOD,
    Build,
    Member,
    Mirror,
    Reflective,
    inner_scope,
    members_of,
)
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Lazy,
    Library,
    Module,
    Obj,
    Scope,
    Seq,
    Unknown,
    Value,
)
from unwind_analysis.languages.java import library
from unwind_analysis.languages.java.lower_declarations import PACKAGE
from unwind_analysis.languages.java.lower_expressions import APPLY, CONSTRUCTOR
from unwind_analysis.languages.java.resolution import Resolver

_GETTER = re.compile(r"(?:get|is)([A-Z])(\w*)")


@dataclass
class _Imports:
    """`owners` has the package or class that each imported name comes from, and `found` past lookups."""

    owners: dict[str, str] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    found: dict[str, Value] = field(default_factory=dict)


class JavaSemantics(Reflective):
    constructor = CONSTRUCTOR
    passes_self = False
    absent_is_none = False
    empty_is_false = False
    literals_are_maps = True
    library = library.FUNCTIONS

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._resolver = Resolver(sources)
        self._imports: defaultdict[str, _Imports] = defaultdict(_Imports)
        self._overloads: defaultdict[tuple[Class, str], list[Member]] = defaultdict(list)

    def entry_points(self) -> list[str]:
        """No `main` method registers a route."""
        return []

    def source_files(self) -> list[str]:
        return self._resolver.files

    def namespace_of(self, cls: Class) -> str:
        return self._resolver.package_of(cls.node.at.path)

    def class_named(self, vm: Machine, full_name: str, importer: str) -> Value | None:
        owner, _, name = full_name.replace("$", ".").rpartition(".")
        return self._inside(vm, owner, name, importer)

    def build_of(self, path: str) -> Build:
        return self._resolver.builds.of_file(path)

    def package_of(self, path: str) -> tuple[str | None, str]:
        return self.build_of(path)[:2]

    def prepare_module(self, vm: Machine, module: Module, scope: Scope) -> None:
        self._imports[module.path] = _Imports()

    def run_import(self, vm: Machine, node: ir.Import, scope: Scope) -> None:
        imports = self._imports[scope.frame.module.path]
        imports.owners.update((one.alias, node.specifier) for one in node.names)
        if not node.names and node.form != PACKAGE:
            imports.stars.append(node.specifier)

    def origins(self, importer: str, node: ir.Import) -> list[str | Library]:
        if node.form == PACKAGE:
            return []
        parts = [*node.specifier.split("."), *(one.alias for one in node.names)]
        package = list(takewhile(lambda part: not part[:1].isupper(), parts))
        name = next(iter(parts[len(package) :]), None)
        if name and (path := self._resolver.find(".".join(package), name, importer)):
            return [path]
        # A library goes by its organisation, as in `org.springframework`.
        owner = package[: 2 + (package[1:2] == ["github"])]
        is_own = self._resolver.package_of(importer).split(".")[: len(owner)] == owner
        return [] if is_own or parts[0] == "java" else [Library(".".join(owner))]

    def module_member(self, vm: Machine, module: Module, name: str) -> Value | None:
        return vm.read(vm.load(module), name)

    def free_name(self, vm: Machine, name: str, scope: Scope) -> Value | None:
        """The members of each enclosing class come before the imports."""
        around: Scope | None = scope
        while around is not None:
            if isinstance(owner := around.slots.get(ir.OWNER), Class):
                this = around.slots.get(ir.THIS, owner)
                if found := self._own_member(vm, this, name):
                    return found
            around = around.parent
        return self.global_name(vm, name, scope.frame.module)

    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        imports = self._imports[module.path]
        if name not in imports.found and not name.startswith("<"):
            # A name that is asked for while it is looked up comes from outside: a base class's import, say.
            imports.found[name] = Library(name)
            imports.found[name] = self._import(vm, name, module.path, imports)
        return imports.found.get(name)

    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        match owner:
            case Const(str()):
                return library.text_method(owner, name)
            case Seq():
                return library.list_method(owner, name)
            case Closure():
                # A lambda is the one method of its interface.
                return owner if name in ("accept", "apply", "get", "run", "test") else None
            case Library(path) if name[:1].isupper():
                return self._top_level_class(
                    vm, path, name, vm.call_stack[-1].at.path if vm.call_stack else ""
                )
            case Class():
                return self._overloaded(vm, owner, name) or self.builtin_member(vm, Mirror(owner), name)
            case Mirror(cls):
                return library.class_method(cls, name, self.namespace_of(cls))
            case Obj(is_map=True):
                return library.map_method(owner, name)
            case Obj():
                return self._overloaded(vm, owner, name) or _generated_getter(vm, owner, name)
        return None

    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        if operator == APPLY:
            return Applied(operands[0], tuple(operands[1:]))
        if operator == "==" and any(isinstance(one, Mirror) for one in operands):
            return operators.equals(*map(library.reflected, operands))
        return None

    def spell(self, value: Const) -> str:
        return str(value.value).lower() if isinstance(value.value, bool) else str(value.value)

    def finish_class(self, vm: Machine, cls: Class) -> None:
        declared = members_of(vm, cls)
        uses = Counter(member.name for member in declared)
        for member in declared:
            if METHOD not in member.modifiers:
                # An instance's final field can be a constant too.
                if "static" in member.modifiers or ("final" in member.modifiers and member.node.value):
                    cls.slots[member.name] = Lazy(partial(_initial_value, vm, member, None))
            elif uses[member.name] > 1:
                self._overloads[cls, member.name].append(member)
            else:
                cls.slots[member.name] = Lazy(partial(_method, member))

    def initialise_fields(self, vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
        members = (member for cls in reversed(_line(vm, instance)) for member in members_of(vm, cls))
        fields = [member for member in members if member.modifiers.isdisjoint((METHOD, "static"))]
        instance.slots.update((one.name, Lazy(partial(_initial_value, vm, one, instance))) for one in fields)
        if arguments is None:
            return
        if constructor := self._overloaded(vm, instance, CONSTRUCTOR):
            vm.call_with(constructor, arguments)
        elif len(arguments.positional) == len(fields):
            # Arguments without a constructor to take them are for the one that Lombok writes.
            instance.slots.update(zip((one.name for one in fields), arguments.positional, strict=True))

    def _import(self, vm: Machine, name: str, path: str, imports: _Imports) -> Value:
        if (owner := imports.owners.get(name)) is not None:
            return self._inside(vm, owner, name, path) or Library(f"{owner}.{name}")
        if found := self._top_level_class(vm, self._resolver.package_of(path), name, path):
            return found
        brought = (self._inside(vm, star, name, path) for star in imports.stars)
        return next(filter(None, brought), None) or Library(name)

    def _inside(self, vm: Machine, owner: str, name: str, importer: str) -> Value | None:
        """Return a class of a package, or a static member of a class, if it is the project's."""
        if found := self._top_level_class(vm, owner, name, importer):
            return found
        outer, _, last = owner.rpartition(".")
        cls = self._inside(vm, outer, last, importer) if last[:1].isupper() else None
        return self._own_member(vm, cls, name) if cls else None

    def _top_level_class(self, vm: Machine, package: str, name: str, importer: str) -> Value | None:
        path = self._resolver.find(package, name, importer)
        if path is None:
            return None
        with vm.detached():
            return self.module_member(vm, vm.module(path), name) or Unknown(f"{path} has no `{name}`")

    def _own_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        found = vm.read(owner, name) if isinstance(owner, Obj) else None
        return (
            found or classes.find(vm, [*_line(vm, owner)], name, owner) or self._overloaded(vm, owner, name)
        )

    def _overloaded(self, vm: Machine, owner: Value, name: str) -> Value | None:
        """Overloads are told apart by the number of their parameters alone."""
        methods = [one for cls in _line(vm, owner) for one in self._overloads.get((cls, name), ())]

        def call(vm: Machine, given: Arguments) -> Value:
            fitting = [one for one in methods if len(one.parameters) == len(given.positional)]
            if not fitting or any(one.owner is fitting[0].owner for one in fitting[1:]):
                return Unknown(f"`{name}` is overloaded")
            return vm.call_with(vm.bind(_method(fitting[0]), owner), given)

        return Builtin(call) if methods else None


def _line(vm: Machine, value: Value) -> list[Class]:
    cls = value.cls if isinstance(value, Obj) else value
    return (
        [one for one in classes.ancestry(vm, cls) if isinstance(one, Class)] if isinstance(cls, Class) else []
    )


def _method(member: Member) -> Value:
    function = member.node.value
    assert isinstance(function, ir.Function)
    return Closure(function, inner_scope(member.owner), function.flavor, member.owner)


def _initial_value(vm: Machine, member: Member, instance: Obj | None) -> Value:
    scope, node = inner_scope(member.owner), member.node
    if instance:
        scope.slots[ir.THIS] = instance
    value = vm.eval(node.value, scope) if node.value else Unknown(f"`{node.name}` is set at run time")
    return vm.declare(value, node.annotation, node.full_type, scope)


def _generated_getter(vm: Machine, owner: Obj, name: str) -> Value | None:
    """Code that calls a getter which the class lacks can only compile if Lombok writes it."""
    getter = _GETTER.fullmatch(name)
    held = vm.read(owner, getter[1].lower() + getter[2]) if getter else None
    return Builtin(lambda *_: held) if held else None
