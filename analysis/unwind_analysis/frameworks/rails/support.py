"""What routes and controllers use of ActiveSupport: concerns and `with_options`."""

from collections import defaultdict

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import copy_entries
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Closure, Native, Obj, Value, text_of
from unwind_analysis.frameworks.rails.ruby import read_call, send, symbol


def install_support(vm: Machine) -> None:
    concerns = _Concerns()
    vm.library["Module#included"] = concerns.included
    vm.library["Module#prepended"] = concerns.included
    vm.library["Module#class_methods"] = concerns.class_methods
    vm.library["Object#with_options"] = _with_options


class _Concerns:
    """A concern's blocks run in the class that includes it, even by way of another concern."""

    def __init__(self) -> None:
        self._blocks: defaultdict[Value, list[Value]] = defaultdict(list)
        self._class_methods: defaultdict[Value, list[Value]] = defaultdict(list)
        self._dependencies: defaultdict[Value, list[Value]] = defaultdict(list)
        self._applied: set[tuple[Value, Value]] = set()

    def class_methods(self, vm: Machine, given: Arguments) -> Value:
        if block := read_call(vm, given).block:
            self._class_methods[given.at(0)].append(block)
        return NONE

    def included(self, vm: Machine, given: Arguments) -> Value:
        concern, base = given.at(0), given.get(1)
        if block := read_call(vm, given).block:
            self._blocks[concern].append(block)
        elif isinstance(base, Native) and base.is_a("Class"):
            self._apply(vm, concern, base)
        elif base:
            self._dependencies[base].append(concern)
        return NONE

    def _apply(self, vm: Machine, concern: Value, base: Value) -> None:
        if (concern, base) in self._applied:
            return
        self._applied.add((concern, base))
        for dependency in self._dependencies[concern]:
            self._apply(vm, dependency, base)
        if isinstance(methods := send(vm, concern, "const_get", symbol("ClassMethods")), Native):
            send(vm, base, "extend", methods)
        for block in self._class_methods[concern]:
            send(vm, base, "instance_eval", block=block)
        for block in self._blocks[concern]:
            send(vm, base, "class_eval", block=block)


class _OptionMerger(Native):
    """Passes each call on, with more options."""

    is_wiring = True

    def __init__(self, target: Value, options: Value) -> None:
        super().__init__()
        self._target = target
        self._options = options

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._forward) if name == "method_missing" else None

    def _forward(self, vm: Machine, given: Arguments) -> Value:
        name, *positional = given.positional
        merged = Obj(is_map=True)
        copy_entries(vm, merged, self._options)
        if positional and isinstance(own := positional[-1], Obj):
            copy_entries(vm, merged, positional.pop())
            merged.strays = own.strays
        return send(
            vm, self._target, text_of(name) or "", *positional, merged, block=given.named.get(ir.BLOCK)
        )


def _with_options(vm: Machine, given: Arguments) -> Value:
    merger, block = _OptionMerger(given.at(0), given.at(1)), read_call(vm, given).block
    if not isinstance(block, Closure):
        return merger
    return (
        send(vm, block, "call", merger)
        if block.node.arity
        else send(vm, merger, "instance_eval", block=block)
    )
