"""Python's rules for modules, names and members."""

import builtins
import posixpath
import sys
import typing
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.semantics import Semantics, Sources
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Lazy,
    Library,
    Module,
    Obj,
    Scope,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.languages import filesystem
from unwind_analysis.languages.python import fields, hooks, library, methods, operators, reflection, system
from unwind_analysis.languages.python.resolution import Resolver, package_folder
from unwind_analysis.languages.python.subclassing import SubclassHooks


class PythonSemantics(Semantics):
    constructor = "__init__"
    passes_self = True
    absent_is_none = False
    empty_is_false = True
    literals_are_maps = True
    defers_class_attributes = True
    library = library.FUNCTIONS | reflection.FUNCTIONS | system.FUNCTIONS | fields.FUNCTIONS | hooks.FUNCTIONS

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._resolver = Resolver(sources)
        self._hooks = SubclassHooks(sources)
        self._searching: set[tuple[Module, str]] = set()

    def start(self, vm: Machine) -> None:
        self._resolver.libraries = {path.partition(".")[0] for path in vm.library} | vm.packages
        for path in fields.FIELD_FUNCTIONS if vm.reads_details else ():
            # Models read these calls. A new instance still gets its defaults from them.
            vm.library.pop(path, None)
        vm.library["importlib.import_module"] = self._import_module
        vm.library["__import__"] = self._import
        vm.library["importlib.util.find_spec"] = self._find_module
        for path in ("sys.path.append", "sys.path.insert", "site.addsitedir"):
            vm.library[path] = self._extend_search_path

    def entry_points(self) -> list[str]:
        return self._resolver.entry_points()

    def package_of(self, path: str) -> tuple[str | None, str]:
        return self._resolver.package_of(path)

    def prepare_module(self, vm: Machine, module: Module, scope: Scope) -> None:
        scope.slots[ir.IS_ENTRY] = Const(module.path in vm.entry_modules)

    def run_import(self, vm: Machine, node: ir.Import, scope: Scope) -> None:
        importer = scope.frame.module
        path = self._resolver.resolve(importer.path, node.specifier)
        if node.form == "star":
            importer.stars.append(self.module_named(vm, importer.path, node.specifier))
        for imported in node.names:
            specifier = imported.alias if node.form == "plain" else node.specifier
            binding = Lazy(partial(self._imported, vm, importer.path, specifier, imported.member))
            vm.write(scope.function_scope, imported.alias, binding)
        if path is None or node.types_only:
            return
        self._run_if_needed(vm, path, importer.path, node.specifier if node.form == "plain" else None)
        for member, alias in node.names:
            if member and (below := self._resolver.submodule(path, member)) is not None:
                self._run_if_needed(vm, below, importer.path, alias)

    def origins(self, importer: str, node: ir.Import) -> list[str | Library]:
        resolver, top = self._resolver, node.specifier.partition(".")[0]
        if (path := resolver.resolve(importer, node.specifier)) is not None:
            below = [resolver.submodule(path, member) if member else None for member, _ in node.names]
            return [one or path for one in below or [None] if (one or path).endswith(".py")]
        is_foreign = top and top not in sys.stdlib_module_names and resolver.top(importer, top) is None
        return [Library(top)] if is_foreign else []

    def module_member(self, vm: Machine, module: Module, name: str) -> Value | None:
        if name.startswith("__") and (found := self._module_attribute(vm, module, name)):
            return found
        below = self._resolver.submodule(module.path, name)
        if module.path.endswith(".py"):
            scope = vm.load(module)
            if found := vm.read(scope, name) or self._from_stars(vm, module, name, is_certain=True):
                return found
            if below is None and (fallback := vm.read(scope, "__getattr__")) and not name.startswith("__"):
                return vm.call(fallback, Const(name))
        return self._from_stars(vm, module, name, is_certain=False) if below is None else vm.module(below)

    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        if found := self._module_attribute(vm, module, name):
            return found
        if name == "globals":
            return Builtin(lambda *_: reflection.namespace(vm, module))
        found = self._from_stars(vm, module, name, is_certain=hasattr(builtins, name))
        if found is None and (below := self._resolver.submodule(module.path, name)) and below in vm.modules:
            # Importing `package.module` binds `module` in the package.
            return vm.module(below)
        return found or (Library(name) if hasattr(builtins, name) else None)

    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        if isinstance(owner, Library):
            return system.value_at(f"{owner.path}.{name}") or library.pattern_method(owner, name)
        return methods.member(vm, owner, name)

    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        return operators.operate(vm, operator, operands)

    def spell(self, value: Const) -> str:
        return str(value.value)

    def initialise_fields(self, vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
        fields.initialise(vm, instance, arguments)

    def is_placeholder(self, body: ir.Body) -> bool:
        is_empty = body.statements in ((), (ir.Name("Ellipsis"),))
        return is_empty and body.full_type != ir.Literal(None)

    def class_defined(self, vm: Machine, cls: Class) -> None:
        self._hooks.run(vm, cls)

    def finish_class(self, vm: Machine, cls: Class) -> None:
        fields.make_enum_members(vm, cls)

    def _run_if_needed(self, vm: Machine, path: str, importer: str, bound_name: str | None) -> None:
        """A module that may register routes runs in its turn. Others wait until a value of theirs is read."""
        module, folder = vm.module(path), package_folder(path)
        if module.scope is not None or not path.endswith(".py"):
            return
        is_reexport = posixpath.basename(importer) == "__init__.py"
        is_eager = importer in vm.eager_importers
        if is_eager and (folder is not None or vm.wiring.in_file(path)):
            vm.eager_importers.add(path)
        if (
            is_eager
            or vm.wiring.in_file(path)
            or self._hooks.concern(path)
            or (folder is not None and vm.wiring.in_folder(folder))
            or (bound_name and not is_reexport and self.sources.is_unused(importer, bound_name))
        ):
            vm.load(module)

    def _imported(self, vm: Machine, importer: str, specifier: str, member: str | None) -> Value:
        module = self.module_named(vm, importer, specifier)
        return module if member is None else vm.member(module, member)

    def module_named(self, vm: Machine, importer: str, specifier: str) -> Value:
        if (path := self._resolver.resolve(importer, specifier)) is not None:
            return vm.module(path)
        top = specifier.partition(".")[0]
        home = self._resolver.top(importer, specifier) if top else None
        if not top or (home is not None and home.endswith(".py")):
            return Unknown(f"`{specifier}` was not found", is_lost_module=True)
        return Library(specifier)

    def _import_module(self, vm: Machine, given: Arguments) -> Value:
        importer = vm.call_stack[-1].at.path if vm.call_stack else ""

        def load(name: Value) -> Value:
            specifier, anchor = text_of(name), importer
            if specifier and specifier.startswith("."):
                package = self._resolver.resolve(importer, text_of(given.at(1, "package")) or "")
                folder = None if package is None else package_folder(package)
                anchor = importer if folder is None else posixpath.join(folder, "__init__.py")
            if not specifier:
                vm.has_lost_import = True
                return Unknown("a module is chosen at run time", is_lost_module=True)
            module = self.module_named(vm, anchor, specifier)
            if isinstance(module, Module) and module.path.endswith(".py"):
                vm.load(module)
            return module

        return vm.each(given.at(0, "name"), load)

    def _import(self, vm: Machine, given: Arguments) -> Value:
        """Without names to take from it, the result is the outermost package."""
        name = given.at(0, "name")
        module = self._import_module(vm, Arguments([name]))
        if truth(vm, given.at(3, "fromlist")).guess is False and (dotted := text_of(name)):
            return self._import_module(vm, Arguments([Const(dotted.partition(".")[0])]))
        return module

    def _extend_search_path(self, vm: Machine, given: Arguments) -> Value:
        for location in given.positional[-1:]:
            if (folder := filesystem.locate(vm, system.as_text(location))) is not None:
                self._resolver.search_also(folder)
        return NONE

    def _find_module(self, vm: Machine, given: Arguments) -> Value:
        """Only the project's own modules are known to be there, or to be missing."""
        importer, name = vm.call_stack[-1].at.path if vm.call_stack else "", text_of(given.at(0, "name"))
        module = self.module_named(vm, importer, name) if name and not name.startswith(".") else None
        if isinstance(module, Module):
            return Obj(is_open=True)
        return NONE if isinstance(module, Unknown) else Unknown("it depends on what is installed")

    def _module_attribute(self, vm: Machine, module: Module, name: str) -> Value | None:
        folder = package_folder(module.path)
        match name:
            case "__name__":
                return Const(self._resolver.dotted_name(module.path))
            case "__package__":
                dotted = self._resolver.dotted_name(module.path)
                return Const(dotted if folder is not None else dotted.rpartition(".")[0])
            case "__file__":
                return Const(filesystem.absolute(self.sources, module.path))
            case "__path__" if folder is not None:
                return vm.new_list([Const(filesystem.absolute(self.sources, folder))])
            case "__dict__":
                return reflection.namespace(vm, module)
            case "__doc__":
                return NONE
        return None

    def _from_stars(
        self, vm: Machine, module: Module, name: str, *, is_certain: bool, searched: set[Module] | None = None
    ) -> Value | None:
        """Look in what `from … import *` brought. A library may have any name, so it comes last.

        Many chains of such imports may lead to one module, which is searched once.
        """
        if not module.stars or name.startswith(("_", "<")) or (module, name) in self._searching:
            return None
        searched = searched or set()
        searched.add(module)
        self._searching.add((module, name))
        try:
            lost: Value | None = None
            for star in module.stars[::-1]:
                if isinstance(star, Module) and star.path.endswith(".py"):
                    scope = star.scope or vm.load(star)
                    found = vm.read(scope, name) if name in scope.slots else None
                    if not found and star.stars and star not in searched:
                        found = self._from_stars(vm, star, name, is_certain=is_certain, searched=searched)
                    if isinstance(found, Unknown) and found.is_lost_module:
                        # It may have imported the name back from this module, which has it from another.
                        lost = lost or found
                    elif found:
                        return found
            if lost:
                return lost
            foreign = [vm.member(star, name) for star in module.stars if not isinstance(star, Module)]
            # Which names `typing` has is known, so it takes none from another library.
            foreign.sort(key=lambda one: _is_from_typing(one) != hasattr(typing, name))
            modelled = [one for one in foreign if isinstance(one, Library) and one.path in vm.library]
            return next(iter(modelled or ([] if is_certain else foreign)), None)
        finally:
            self._searching.discard((module, name))


def _is_from_typing(value: Value) -> bool:
    return isinstance(value, Library) and value.path.startswith("typing.")
