"""JavaScript's rules for modules, names and members."""

import posixpath
import re
from collections.abc import Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.semantics import Semantics, Sources
from unwind_analysis.evaluate.values import (
    DEFERRED,
    NONE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Frame,
    Lazy,
    Library,
    Module,
    Obj,
    Scope,
    Unknown,
    Value,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import filesystem
from unwind_analysis.languages.javascript import (
    containers,
    files,
    library,
    loaders,
    lodash,
    methods,
    objects,
    operators,
    settings,
    types,
)
from unwind_analysis.languages.javascript.packages import package_name
from unwind_analysis.languages.javascript.resolution import Resolver

# A name such as `__DEV__` is a setting that a bundler fills in.
_BUNDLER_CONSTANT = re.compile(r"__[A-Z][A-Z_]*__")
# A schema's `catch` is not that of a promise.
_HAVE_OWN_CATCH = (DEFERRED, "zod", "@hono/zod-openapi.z")
# Where projects have Prisma generate its client, which they seldom commit.
_PRISMA_OUTPUT = re.compile(r"generated[/-](prisma|client)\b|prisma[/-]generated\b|\./prisma/client\b")
_REGISTRY_OR_VERSION = re.compile(r"^(node|npm|jsr):|(?<=\w)@[\^~]?\d[^/]*")


class JavaScriptSemantics(Semantics):
    constructor = "constructor"
    passes_self = False
    absent_is_none = True
    empty_is_false = False
    literals_are_maps = False
    library = (
        library.FUNCTIONS
        | files.FUNCTIONS
        | loaders.FUNCTIONS
        | lodash.FUNCTIONS
        | settings.FUNCTIONS
        | objects.FUNCTIONS
        | containers.FUNCTIONS
    )

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._resolver = Resolver(sources)
        self._global = Obj(is_open=True)
        self._configs: dict[str, Value | None] = {}
        self._searching: set[tuple[Module, str]] = set()

    def entry_points(self) -> list[str]:
        return self._resolver.entry_points()

    def package_of(self, path: str) -> tuple[str | None, str]:
        return self._resolver.package_of(path)

    def prepare_module(self, vm: Machine, module: Module, scope: Scope) -> None:
        exports = Obj()
        scope.slots["exports"] = scope.slots[ir.THIS] = exports
        scope.slots["module"] = scope.slots["<module>"] = Obj(slots={"exports": exports}, is_open=True)
        scope.slots[ir.IS_ENTRY] = Const(module.path in vm.entry_modules)

    def run_import(self, vm: Machine, node: ir.Import, scope: Scope) -> None:
        importer = scope.frame.module.path
        path = self._resolver.resolve(importer, node.specifier)
        if path and not node.types_only and self._must_run_now(vm, node, importer, path):
            vm.load(vm.module(path))
        elif path:
            vm.module(path)
        for imported in node.names:
            scope.slots[imported.alias] = Lazy(partial(self._imported, vm, importer, node, imported.member))
            if vm.reads_details:
                find = partial(self._imported_type, vm, importer, node, imported.member)
                scope.slots[types.slot(imported.alias)] = Lazy(find)

    def as_import(self, node: ir.Node) -> ir.Import | None:
        match node:
            case ir.Call(ir.Name("require" | "import"), (ir.Literal(str() as specifier),)):
                return ir.Import(specifier, ())
        return super().as_import(node)

    def origins(self, importer: str, node: ir.Import) -> list[str | Library]:
        if path := self._resolver.resolve(importer, node.specifier):
            return [path]
        name = None if self._resolver.is_local(importer, node.specifier) else package_name(node.specifier)
        return [Library(name)] if name else []

    def module_member(self, vm: Machine, module: Module, name: str) -> Value | None:
        return self._exported(vm, module, name, set())

    def _exported(self, vm: Machine, module: Module, name: str, searched: set[Module]) -> Value | None:
        """Many chains of `export *` may lead to one module, which is searched once."""
        if module in searched:
            return None
        searched.add(module)
        vm.load(module)
        if not _is_es_module(module):
            exports = _exports(vm, module)
            if name == "default" and not (isinstance(exports, Obj) and "__esModule" in exports.slots):
                return exports
            return vm.member(exports, name)
        if (found := vm.read(module, name)) or name == "default" or (module, name) in self._searching:
            return found
        self._searching.add((module, name))
        try:
            stars = members.star_modules(vm, module)
            own = (self._exported(vm, star, name, searched) for star in stars if isinstance(star, Module))
            foreign = (vm.member(star, name) for star in stars if not isinstance(star, Module))
            found = next((one for one in own if one and not is_none(one)), None)
            return found or (methods.promise_member(module, name) or next(foreign, None))
        finally:
            self._searching.discard((module, name))

    def free_name(self, vm: Machine, name: str, scope: Scope) -> Value | None:
        if name.startswith(types.PREFIX):
            return types.unbound(vm, name, scope)
        return self.global_name(vm, name, scope.frame.module)

    def global_name(self, vm: Machine, name: str, module: Module) -> Value | None:
        match name:
            case "require" | "import":
                return self._loader(module.path, name)
            case "__filename":
                return Const(filesystem.absolute(self.sources, module.path))
            case "__dirname":
                return Const(filesystem.absolute(self.sources, posixpath.dirname(module.path)))
            case "import.meta":
                file = filesystem.absolute(self.sources, module.path)
                known = {"url": f"file://{file}", "filename": file, "dirname": posixpath.dirname(file)}
                slots: dict[Hashable, Value] = {key: Const(text) for key, text in known.items()}
                return Obj(slots={**slots, "env": settings.Environment()}, is_open=True)
            case "global" | "globalThis":
                return self._global
        if _BUNDLER_CONSTANT.fullmatch(name):
            return vm.read(self._global, name) or Const(None, assumed=name)
        return vm.read(self._global, name) or (Library(name) if name in library.GLOBALS else None)

    def builtin_member(self, vm: Machine, owner: Value, name: str) -> Value | None:
        if isinstance(owner, Library):
            if name == "default" and "(" not in owner.path:
                return owner
            if name == "catch" and owner.path.startswith(_HAVE_OWN_CATCH):
                return None
            if (owner.path, name) == ("module", "createRequire"):
                return Builtin(self._create_require)
            if found := library.value_at(f"{owner.path}.{name}"):
                return found
        return methods.member(vm, owner, name)

    def call(self, vm: Machine, node: ir.Call, callee: Value, arguments: Arguments) -> Value | None:
        return settings.parse_environment(vm, callee, arguments.get(0))

    def operate(self, vm: Machine, operator: str, operands: list[Value]) -> Value | None:
        return operators.operate(vm, operator, operands)

    def spell(self, value: Const) -> str:
        scalar = value.value
        if isinstance(scalar, bool):
            return str(scalar).lower()
        return str(int(scalar)) if isinstance(scalar, float) and scalar.is_integer() else str(scalar)

    def is_left_out(self, value: Value) -> bool:
        """Unlike `null`, `undefined` has no source."""
        return isinstance(value, Const) and value.value is None and not value.sources

    def key(self, value: Const) -> Hashable:
        return self.spell(value)

    def initialise_fields(self, vm: Machine, instance: Obj, arguments: Arguments | None) -> None:
        for cls in reversed(classes.ancestry(vm, instance.cls) if instance.cls else []):
            if not isinstance(cls, Class):
                continue
            classes.prepare(vm, cls)
            frame = Frame(cls.scope.frame.module, cls.qualified_name, vm.conditions)
            scope = Scope(cls.scope, frame, slots={ir.THIS: instance, ir.OWNER: cls})
            for field in cls.fields:
                vm.budget.step()
                if field.value is not None:
                    value = vm.eval(field.value, scope)
                    if isinstance(value, Closure) and value.scope is scope:
                        value.owner = cls
                    vm.write(
                        instance, field.name, vm.declare(value, field.annotation, field.full_type, scope)
                    )

    def _must_run_now(self, vm: Machine, node: ir.Import, importer: str, path: str) -> bool:
        """A module that may register routes runs in its turn. Others wait until a value of theirs is read."""
        if node.for_effect or vm.wiring.in_file(path):
            return True
        if posixpath.basename(path).startswith("index.") and vm.wiring.in_folder(posixpath.dirname(path)):
            return True
        is_whole = node.form == "require" and node.names[0].member is None
        return is_whole and self.sources.is_unused(importer, node.names[0].alias)

    def _imported(self, vm: Machine, importer: str, node: ir.Import, member: str | None) -> Value:
        whole = self._module_value(vm, importer, node.specifier, as_required=node.form == "require")
        if member is None or (member == "default" and not isinstance(whole, Module) and not node.form):
            return whole
        return vm.member(whole, member)

    def _imported_type(self, vm: Machine, importer: str, node: ir.Import, member: str | None) -> Value:
        whole = self._module_value(vm, importer, node.specifier, as_required=node.form == "require")
        return whole if member is None else types.exported(vm, whole, member) or Library("unknown")

    def _load_dynamically(self, vm: Machine, importer: str, specifier: Value, form: str) -> Value:
        def load(one: Value) -> Value:
            if (text := text_of(one)) is None:
                vm.has_lost_import = True
                return Unknown("a module is chosen at run time", is_lost_module=True)
            value = self._module_value(vm, importer, text, as_required=form == "require")
            if isinstance(value, Module):
                vm.load(value)
            return value

        return vm.each(specifier, lambda one: load(concatenate(vm, [one])))

    def _module_value(self, vm: Machine, importer: str, specifier: str, *, as_required: bool) -> Value:
        path = self._resolver.resolve(importer, specifier)
        if path is None:
            if _PRISMA_OUTPUT.search(specifier):
                return Library("@prisma/client")
            if self._resolver.is_local(importer, specifier):
                return Unknown(f"`{specifier}` was not found", is_lost_module=True)
            if specifier == "config" and (config := self._node_config(vm, importer)):
                return config
            return Library(_REGISTRY_OR_VERSION.sub("", specifier))
        if path.endswith(".json"):
            return settings.read_data(vm, path)
        module = vm.module(path)
        if as_required:
            vm.load(module)
        return _exports(vm, module) if as_required and not _is_es_module(module) else module

    def _create_require(self, vm: Machine, arguments: Arguments) -> Value:
        importer = filesystem.relative(self.sources, (text_of(arguments.at(0)) or "").removeprefix("file://"))
        return self._loader(importer or "", "require")

    def _loader(self, importer: str, form: str) -> Value:
        def resolve(vm: Machine, given: Arguments) -> Value:
            path = self._resolver.resolve(importer, text_of(given.at(0)) or "")
            return Const(filesystem.absolute(self.sources, path)) if path else unknown_from(given.at(0))

        loader = Builtin(lambda vm, given: self._load_dynamically(vm, importer, given.at(0), form))
        loader.slots["resolve"] = Builtin(resolve)
        return loader

    def _node_config(self, vm: Machine, importer: str) -> Value | None:
        _, folder = self.package_of(importer)
        if folder not in self._configs:
            # A file of settings may itself import the package.
            self._configs[folder] = None
            self._configs[folder] = settings.node_config(vm, folder)
        return self._configs[folder]


def _is_es_module(module: Module) -> bool:
    return bool(module.slots or module.stars)


def _exports(vm: Machine, module: Module) -> Value:
    holder = module.scope.slots["<module>"] if module.scope else NONE
    if (module.path, ()) not in vm.entered or not isinstance(holder, Obj):
        return Unknown(f"{module.path} could not be read", is_lost_module=True)
    return holder.slots["exports"]
