"""Packages and programs. A file is parsed only when a name that it declares is needed."""

import posixpath
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Frame,
    Lazy,
    Module,
    Native,
    Scope,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.languages.go.resolution import Resolver


class Package(Native):
    """A folder. The scopes of all its files share its slots."""

    def __init__(self, resolver: Resolver, folder: str) -> None:
        super().__init__()
        self.folder = folder
        self.index = resolver.index(folder)
        self.has_started = False

    def member(self, vm: Machine, name: str, this: Value) -> Value:
        if found := self.find(vm, name):
            return found
        if name in self.slots:
            return Unknown(f"`{name}` depends on itself")
        return Unknown(f"{self.folder or 'the package'} has no `{name}`", is_lost_module=True)

    def find(self, vm: Machine, name: str) -> Value | None:
        if name not in self.slots and name in self.index.files:
            vm.load(vm.module(self.index.files[name][0]))
        return vm.read(self, name)


class Packages:
    """The packages of the program that is running. Each starts with none, so they share no variable."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._by_folder: dict[str, Package] = {}
        self._waiting: dict[str, dict[str, bool]] = {}
        self._imported: set[str] = set()
        self._leading: dict[str, bool] = {}
        # What the running program's command line library may call.
        self.commands: list[Value] = []

    def get(self, folder: str) -> Package:
        if folder not in self._by_folder:
            self._by_folder[folder] = Package(self._resolver, folder)
        return self._by_folder[folder]

    def holding(self, path: str) -> Package:
        return self.get(posixpath.dirname(path))

    def find_programs(self, vm: Machine) -> list[str]:
        """Return the programs that import any code that may register routes."""
        for path in self._resolver.programs():
            imported = self._resolver.imported_by(path)
            if self.leads_to_wiring(vm, path):
                self._waiting[path] = imported
                self._imported |= imported.keys()
        return list(self._waiting)

    def leads_to_wiring(self, vm: Machine, path: str) -> bool:
        """Say whether a file's package, or one that it imports, may register routes."""
        return self._leads(vm, posixpath.dirname(path))

    def prepare(self, vm: Machine, module: Module, scope: Scope) -> None:
        if self._is_starting(vm, module.path):
            self._by_folder.clear()
            vm.modules = {module.path: module}
        scope.slots = self.holding(module.path).slots
        # The variables are older than any branch in which the file happens to be loaded.
        scope.serial = -1

    def declare(self, vm: Machine, path: str) -> None:
        """Bind what a file declares, and start its package or its program."""
        module, package, body = vm.module(path), self.holding(path), vm.sources.body(path, ())
        scope = vm.load(module)
        fields = [one for one in body.statements if isinstance(one, ir.Field)] if body else []
        values = [_binding(vm, field, scope) for field in fields]
        for field, value in zip(fields, values, strict=True):
            if field.name == "init" or (field.name == "_" and vm.wiring.in_file(path)):
                module.stars.append(value)
            elif field.name != "_":
                package.slots.setdefault(field.name, value)
        for field, value in zip(fields, values, strict=True):
            if isinstance(value, Closure) and "." in field.name:
                owner = package.find(vm, field.name.partition(".")[0])
                value.owner = owner if isinstance(owner, Class) else None
        if self._is_starting(vm, path):
            self._run_program(vm, path)
        elif not vm.reads_details and not any(self._is_starting(vm, other) for other in self._waiting):
            self._start(vm, package)

    def _is_starting(self, vm: Machine, path: str) -> bool:
        return path in self._waiting and path in vm.entry_modules

    def _run_program(self, vm: Machine, path: str) -> None:
        # Other packages start when they are first used, if ever.
        for folder, is_for_effect in self._waiting.pop(path).items():
            if is_for_effect or self._has_wiring(vm, folder):
                self._start(vm, self.get(folder))
        if isinstance(main := self.holding(path).find(vm, "main"), Closure):
            vm.run_once(vm.enter(path, main.node.body) or ir.Body(()), _scope_of(main))
        commands, self.commands = self.commands, []
        for command in commands:
            function = innermost_function(command)
            if function and self.leads_to_wiring(vm, function.node.at.path):
                with vm.detached(), vm.budget.for_wiring():
                    vm.call_with(command, Arguments(is_open=True))

    def _start(self, vm: Machine, package: Package) -> None:
        if package.has_started:
            return
        package.has_started = True
        is_certain = package.folder in self._imported or not self._imported
        conditions = () if is_certain else (circumstance(f"if {package.folder} is imported"),)
        files = package.index.files
        for path in sorted({*files.get("init", ()), *filter(vm.wiring.in_file, files.get("_", ()))}):
            module = vm.module(path)
            with vm.detached(conditions), vm.budget.for_wiring():
                vm.load(module)
                for one in module.stars:
                    if isinstance(one, Lazy):
                        vm.force(one)
                    else:
                        vm.call(one)

    def _leads(self, vm: Machine, folder: str) -> bool:
        if folder not in self._leading:
            self._leading[folder] = self._has_wiring(vm, folder)
            imported = self._resolver.imports(folder)
            self._leading[folder] = self._leading[folder] or any(self._leads(vm, one) for one in imported)
        return self._leading[folder]

    def _has_wiring(self, vm: Machine, folder: str) -> bool:
        return vm.wiring.in_folder(folder) and any(map(vm.wiring.in_file, self._resolver.files(folder)))


def _scope_of(main: Closure) -> Scope:
    return Scope(main.scope, Frame(main.scope.frame.module, "main"))


def _binding(vm: Machine, field: ir.Field, scope: Scope) -> Value:
    value = field.value or ir.Literal(None)
    if isinstance(value, ir.Function | ir.Class | ir.Literal):
        return vm.eval(value, scope)
    return Lazy(partial(_compute, vm, value, field, scope))


def _compute(vm: Machine, value: ir.Node, field: ir.Field, scope: Scope) -> Value:
    with vm.budget.for_wiring():
        return vm.declare(vm.eval(value, scope), field.annotation, field.full_type, scope)
