"""Follow thrown values to the clause that catches them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Missing, unknown
from unwind_analysis.evaluate import bindings, classes
from unwind_analysis.evaluate.branches import circumstance, run_arm, truth
from unwind_analysis.evaluate.values import (
    Arguments,
    Choice,
    Class,
    Conditions,
    Library,
    Native,
    Obj,
    Scope,
    Seq,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from unwind_analysis.detail.machine import DetailMachine

_FAULTS = {"Exception", "RuntimeError", "NotImplementedError", "KeyError", "LookupError"}
_CATCH_ALL = ("Exception", "BaseException", "Error", "Throwable", "RuntimeException", "StandardError")


class Thrown(NamedTuple):
    value: Value
    at: ir.Site | None
    conditions: Conditions


def attempt(vm: DetailMachine, node: ir.Try, scope: Scope) -> ir.Exit | None:
    """Code that is not followed may throw anything, so each clause runs, except in a probe."""
    assert vm.exchange
    outer, vm.thrown, before = vm.thrown, [], vm.conditions
    try:
        outcome = vm.run(node.body, scope)
    finally:
        pending, vm.thrown = vm.thrown, outer
    after, vm.conditions = vm.conditions, before
    is_certain, goes_on = outcome is ir.Exit.THROW, outcome is None
    for clause in node.catches:
        types = [vm.eval(one, scope) for one in clause.types]
        caught = [one for one in pending if not types or any(is_instance(vm, one.value, t) for t in types)]
        taken = set(map(id, caught))
        pending = [one for one in pending if id(one) not in taken]
        run = partial(_run_clause, vm, clause, caught, scope)
        if is_certain and caught and not pending:
            outcome = run()
            is_certain, goes_on, after = False, outcome is None, vm.conditions
        elif caught or not vm.exchange.is_probe:
            shared = set.intersection(*(set(one.conditions) for one in caught)) if caught else set()
            with vm.under(tuple(sorted(shared)) if vm.exchange.is_probe else ()):
                left = run_arm(vm, circumstance("if it fails"), run).result
            goes_on = goes_on or left is None
            outcome = left if outcome is ir.Exit.THROW else outcome
    vm.thrown += pending
    vm.conditions = after if outcome is None else before
    return vm.run(node.final, scope) or (None if goes_on else outcome)


def is_instance(vm: DetailMachine, value: Value, kind: Value) -> bool:
    """Say whether a thrown value is of a class, or of one in a list."""
    if isinstance(kind, Seq):
        return any(is_instance(vm, value, one) for one in kind.items)
    cls = value.cls if isinstance(value, Obj) else value
    line = classes.ancestry(vm, cls) if isinstance(cls, Class) else [value]
    if isinstance(value, Native) and isinstance(own := vm.language.operate(vm, "ancestry", [value]), Seq):
        # The language has classes of its own kind.
        line = own.items
    if not isinstance(kind, Library):
        return kind in line
    if check := vm.library.get(f"{kind.path}.__instancecheck__"):
        # A model knows how its library's classes are related.
        return bool(truth(vm, check(vm, Arguments([value]))).guess)
    name = kind.path.rpartition(".")[2]
    names = (one.path.removesuffix("()").rpartition(".")[2] for one in line if isinstance(one, Library))
    return name in _CATCH_ALL or name in names


def are_faults(thrown: list[Thrown], passed: list[Value]) -> bool:
    """Say whether a call only complains of an abstract method, or of something that start-up has yet to set.

    A running application is past both, so the call does return.
    """
    is_probed = any(isinstance(one, Missing) for one in passed)
    names = {one.value.path.removesuffix("()") if isinstance(one.value, Library) else "" for one in thrown}
    return bool(names) and not is_probed and names <= _FAULTS


def _run_clause(vm: DetailMachine, clause: ir.Catch, caught: list[Thrown], scope: Scope) -> ir.Exit | None:
    known = [one.value for one in caught if not isinstance(one.value, Unknown)]
    is_all = len(known) == len(caught) and vm.exchange is not None and vm.exchange.is_probe
    options = [*dict.fromkeys(known), *([] if is_all and known else [unknown()])]
    error = options[0] if len(options) == 1 else Choice(tuple(((), one) for one in options))
    inner = Scope(scope, scope.frame, is_block=True, slots={ir.CAUGHT: error})
    if clause.target:
        bindings.assign(vm, clause.target, error, inner)
    return vm.run(clause.body, inner)
