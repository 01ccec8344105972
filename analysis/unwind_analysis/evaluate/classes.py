"""Classes: bodies that run on first use, inheritance, instances, and values known only by their type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.values import (
    NONE,
    Above,
    Arguments,
    Builtin,
    Choice,
    Class,
    Closure,
    Frame,
    Library,
    Native,
    Obj,
    Origin,
    Scope,
    Seq,
    Unknown,
    Value,
    base_of,
)

if TYPE_CHECKING:
    from unwind_analysis.evaluate.machine import Machine


def define(vm: Machine, node: ir.Class, scope: Scope) -> Value:
    known = vm.definitions.get((node.at.path, node.body))
    if vm.reads_details and isinstance(known, Class) and known.scope is scope:
        # It was carried over from start-up before its module's binding was read.
        return known
    cls = Class(node, scope)
    vm.definitions[node.at.path, node.body] = cls
    if scope.parent is not None:
        # In a function, the names of the bases may be bound to something else by the time they are needed.
        bases(vm, cls)
    if vm.wiring.directly_in_body(node.at.path, node.body):
        prepare(vm, cls)
    vm.language.class_defined(vm, cls)
    return cls


def prepare(vm: Machine, cls: Class) -> None:
    """Run the class's body, if it has not run."""
    if cls.is_ready:
        vm.recall(cls)
        return
    cls.is_ready = True
    with vm.detached(), vm.remembering(cls):
        if body := vm.enter(cls.node.at.path, cls.node.body):
            frame = Frame(cls.scope.frame.module, cls.qualified_name)
            scope = Scope(cls.scope, frame, cls=cls, slots=cls.slots)
            cls.slots[ir.OWNER] = cls
            vm.run_once(body, scope)
            vm.language.finish_class(vm, cls)


def bases(vm: Machine, cls: Class) -> list[Value]:
    if cls.bases is None:
        cls.bases = []
        with vm.detached(), vm.remembering(cls, is_lasting=True):
            cls.bases = [base_of(vm.eval(base, cls.scope)) for base in cls.node.bases]
    return cls.bases


def ancestry(vm: Machine, cls: Class) -> list[Value]:
    """Return the class and its bases in lookup order: a shared base comes after all that inherit it."""
    if cls.line:
        return list(cls.line)
    line: list[Value] = []
    is_final = _add_ancestors_first(vm, cls, line, set())
    line.reverse()
    vm.budget.go_through(len(line))
    if is_final:
        cls.line = tuple(line)
    return line


def _add_ancestors_first(vm: Machine, cls: Value, line: list[Value], seen: set[Value]) -> bool:
    """Visit each class once, even in a cycle. Say whether all their bases have been evaluated."""
    seen.add(cls)
    is_final = True
    if isinstance(cls, Class):
        own = bases(vm, cls)
        is_final = len(own) == len(cls.node.bases)
        for base in reversed(own):
            if base not in seen:
                is_final &= _add_ancestors_first(vm, base, line, seen)
    line.append(cls)
    return is_final


def foreign_base(vm: Machine, cls: Class) -> Value | None:
    """Return the first base that is not a class of the project."""
    return next((base for base in ancestry(vm, cls) if not isinstance(base, Class)), None)


def inherits(vm: Machine, cls: Class, library_paths: tuple[str, ...]) -> bool:
    return any(isinstance(base, Library) and base.path in library_paths for base in ancestry(vm, cls))


def find(vm: Machine, line: list[Value], name: str, this: Value) -> Value | None:
    for cls in line:
        if isinstance(cls, Class):
            prepare(vm, cls)
            if name in cls.slots and (found := vm.read(cls, name)):
                return vm.inherit(found, this, name)
    return None


def library_method(vm: Machine, line: list[Value], name: str, cls: Class) -> Value | None:
    """Return a modelled class method of one of the library's bases, tied to the class."""
    paths = (f"{base.path}.{name}" for base in line if isinstance(base, Library))
    handler = next(filter(None, map(vm.class_methods.get, paths)), None)
    if handler is None:
        give = vm.class_values.get(name)
        return give(cls) if give and not all(isinstance(base, Class) for base in line) else None

    def call(vm: Machine, given: Arguments) -> Value:
        return handler(vm, Arguments([cls, *given.positional], given.named, [], given.is_open))

    return Builtin(call)


def find_above(vm: Machine, above: Above, name: str) -> Value:
    this = above.this
    start = this.cls if isinstance(this, Obj) and this.cls else this if isinstance(this, Class) else above.cls
    line = ancestry(vm, start)
    line = line[line.index(above.cls) + 1 :] if above.cls in line else ancestry(vm, above.cls)[1:]
    if found := find(vm, line, name, this):
        return found
    if isinstance(this, Class) and (found := library_method(vm, line, name, this)):
        return found
    if isinstance(this, Obj):
        if name == vm.language.constructor:
            return Builtin(lambda _, arguments: _construct_base(vm, this, line, arguments))
        if found := native_member(vm, this, name):
            return found
    if vm.reads_details and (base := next((one for one in line if isinstance(one, Library)), None)):
        return Library(f"{base.path}.{name}", origin=Origin(this, name))
    return Unknown(f"`{name}` is inherited from a library")


def native_member(vm: Machine, instance: Obj, name: str) -> Value | None:
    if isinstance(instance.native, Native):
        return vm.read(instance.native, name) or instance.native.member(vm, name, instance)
    return instance.native and vm.language.builtin_member(vm, instance.native, name)


def instantiate(vm: Machine, cls: Class, arguments: Arguments) -> Value:
    line = ancestry(vm, cls)
    instance = cls.last_instance = Obj(cls)
    constructor = find(vm, line, vm.language.constructor, instance)
    if constructor is None:
        _construct_base(vm, instance, line, arguments)
    vm.language.initialise_fields(vm, instance, None if constructor else arguments)
    if constructor:
        result = vm.call_with(constructor, arguments)
        if isinstance(result, Native | Obj) and not vm.language.passes_self:
            return result
        # A constructor that was cut short may have had more to set.
        instance.is_open = instance.is_open or isinstance(result, Unknown)
    return instance


def member_by_declared_type(vm: Machine, owner: Unknown | Library, name: str) -> Value | None:
    """Let an unknown value stand for a router of its declared type, or for each class that could be its own.

    Evaluating a type loads modules, so this is tried only for members that can lead to routes.
    """
    methods = vm.wiring.methods_named(name)
    if owner.stand_in is None and owner.declared and (methods or name in vm.routing_members):
        with vm.detached():
            declared = owner.declared()
        if isinstance(declared, Library) and declared.path in vm.stand_ins:
            owner.stand_in = vm.guarded(vm.stand_ins[declared.path], Arguments([owner]))
        elif isinstance(declared, Class):
            return _member_of_subclasses(vm, declared, name, methods)
    return vm.member(owner.stand_in, name) if owner.stand_in else None


def _member_of_subclasses(
    vm: Machine, declared: Class, name: str, methods: list[tuple[str, ir.BodyKey]]
) -> Value | None:
    options = []
    for path, key in methods:
        with vm.detached():
            vm.load(vm.module(path))
        cls = vm.definitions.get((path, key[:-1]))
        if isinstance(cls, Class) and declared in ancestry(vm, cls):
            instance = cls.last_instance or instantiate(vm, cls, Arguments(is_open=True))
            wording = f"if the `{declared.qualified_name}` in use is a `{cls.qualified_name}`"
            conditions = () if cls is declared else (circumstance(wording, cls.node.at),)
            options.append((conditions, vm.member(instance, name)))
    return Choice(tuple(options)) if options else None


def _construct_base(vm: Machine, instance: Obj, line: list[Value], arguments: Arguments) -> Value:
    for base in line:
        is_modelled = isinstance(base, Library) and base.path in vm.library
        made = vm.call_with(base, arguments) if is_modelled else None
        if isinstance(made, Native | Seq) or (isinstance(made, Obj) and made.is_map):
            instance.native = made
            break
        if isinstance(base, Closure):
            vm.call_with(vm.bind(base, instance), arguments)
    else:
        if foreign := next((base for base in line if isinstance(base, Library)), None):
            vm.construct_foreign(instance, foreign, arguments)
        if vm.language.passes_self and not isinstance(instance.native, Native):
            # Libraries' data classes keep their named arguments as members.
            instance.slots.update(arguments.named.items())
    return NONE
