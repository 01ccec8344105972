"""Find values that nothing leads to from a route: those of a module, and those that a call is given."""

import re
from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Value
from unwind_analysis.syntax import Unit


def first_arguments(session: Session, name: str) -> Iterator[Value]:
    """Yield what each call of this name is given first."""
    for path in session.memory.matching(re.compile(rb"\b%b\s*\(" % name.encode())):
        yield from (given[0] for given in arguments_in(session, path, name) if given)


def arguments_in(session: Session, path: str, name: str) -> Iterator[list[Value]]:
    """Yield the arguments of a file's calls of this name. A function's own variables are not known."""
    vm = session.vm
    for written in session.memory.of_file(path, _arguments, name) or ():
        scope = vm.load(vm.module(path))
        yield [vm.eval(one, scope) for one in written]


def bindings_of(session: Session, path: str) -> Iterator[tuple[str, Value]]:
    """Yield what a module itself assigns to its names and to its exports."""
    vm = session.vm
    scope, body = vm.load(vm.module(path)), session.memory.body(path, ())
    for node in body.statements if body else ():
        match node:
            case ir.Assign(ir.Name(name) | ir.Member(_, name) as target, value):
                if not isinstance(value, ir.Function | ir.Class | ir.Literal):
                    yield name, vm.eval(target, scope)


def _arguments(unit: Unit, name: str) -> tuple[ir.Block, ...]:
    calls = unit.calls_near(unit.find_word(name))
    return tuple(call.arguments for call in calls if ir.called_name(call) == name)
