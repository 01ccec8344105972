"""Find what Python modules and classes declare, whether or not start-up reaches it."""

import re
from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Class, Closure, Library, Value, native_of


def statements_of(vm: Machine, path: str, key: ir.BodyKey = ()) -> Iterator[ir.Node]:
    """Yield a body's statements, with those in its branches."""
    body = vm.enter(path, key)
    return _flattened(body.statements if body else ())


def undecorated(node: ir.Node) -> tuple[ir.Node, list[ir.Node]]:
    """Return what a statement assigns, and the expressions of its decorators, outermost first."""
    node, decorators = node.value if isinstance(node, ir.Assign) else node, []
    while isinstance(node, ir.Decorate):
        decorators.append(node.decorator)
        node = node.target
    return node, decorators


def decorators_written_on(vm: Machine, node: ir.Function | ir.Class) -> list[ir.Node]:
    declared = map(undecorated, statements_of(vm, node.at.path, node.at.body))
    return next((decorators for one, decorators in declared if decorators and one == node), [])


def classes_in(vm: Machine, path: str) -> list[Class]:
    scope, nodes = vm.load(vm.module(path)), (undecorated(one)[0] for one in statements_of(vm, path))
    defined = (classes.define(vm, node, scope) for node in nodes if isinstance(node, ir.Class))
    return [one for one in defined if isinstance(one, Class)]


def classes_named(session: Session, dotted: str, near: str) -> Iterator[Class]:
    """Yield the classes that a library's registry could mean by a name, those of the file `near` first."""
    name = dotted.rpartition(".")[2]

    def within(path: str) -> Iterator[Class]:
        return (one for one in classes_in(session.vm, path) if one.node.name == name)

    if name.isidentifier():
        yield from within(near)
        for path in session.memory.matching(re.compile(rb"class %b\b" % name.encode())):
            yield from within(path) if path != near else ()


def functions_under(session: Session, decorator: str) -> list[Closure]:
    """Return the functions that a decorator of this name registers, such as `@manager.user_loader`."""
    vm, found = session.vm, []
    for path in session.memory.matching(re.compile(rb"\.%b\s" % decorator.encode())):
        for node, decorators in map(undecorated, statements_of(vm, path)):
            is_marked = any(isinstance(one, ir.Member) and one.name == decorator for one in decorators)
            if is_marked and isinstance(node, ir.Function):
                found.append(Closure(node, vm.load(vm.module(path)), node.flavor))
    return found


def attributes_of(vm: Machine, cls: Class) -> dict[str, ir.Site]:
    """Return the names that a class itself binds or annotates, in their order, each with its place."""
    classes.prepare(vm, cls)
    found: dict[str, ir.Site] = {}
    for statement in statements_of(vm, cls.node.at.path, cls.node.body):
        match statement, undecorated(statement)[0]:
            case ir.Assign(ir.Name(name)), (ir.Function(at=at) | ir.Class(at=at)):
                found.setdefault(name, at)
            case ((ir.Field(name, at=ir.Site() as at) | ir.Assign(ir.Name(name), at=ir.Site() as at)), _):
                found.setdefault(name, at)
    later = (name for name in cls.slots if isinstance(name, str) and name.isidentifier())
    return found | {name: cls.node.at for name in later if name not in found}


def last_name(value: Value | None) -> str:
    """Return `String` for a library's `String`, for `String(5)`, and for an instance of a subclass."""
    made = value and native_of(value)
    return made.path.removesuffix("()").rpartition(".")[2] if isinstance(made, Library) else ""


def made_with(value: Value | None) -> Arguments:
    """Return what a library's class was called with, also where the project has a subclass of it."""
    return (value and arguments_of(native_of(value))) or Arguments()


def _flattened(block: ir.Block) -> Iterator[ir.Node]:
    for node in block:
        if isinstance(node, ir.If):
            yield from _flattened(node.then + node.otherwise)
        elif isinstance(node, ir.Try):
            yield from _flattened(node.body)
        else:
            yield node
