"""The operators that Python does not share with the other languages."""

import re

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate, contains, negate
from unwind_analysis.evaluate.operators import operate as operate_shared
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Class,
    Const,
    EnumMember,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    derive,
    is_none,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.python import containers
from unwind_analysis.languages.python.methods import dictionary
from unwind_analysis.languages.python.system import PathValue

_TYPE_NAMES = {"str", "int", "float", "bool", "dict", "type", "types.FunctionType"}


def operate(vm: Machine, operator: str, operands: list[Value]) -> Value | None:
    match operator, operands:
        case "+=", [Seq() as target, added]:
            vm.append(target, vm.items(added))
            return target
        case "+=", _:
            return operate_shared(vm, "+", operands)
        case (("+" | "|"), [Seq(), _]) | ("+", [_, Seq()]):
            return vm.new_list([item for operand in operands for item in vm.items(operand)])
        case "-", [Seq() as whole, Seq() as part] if vm.reads_details:
            return vm.new_list(
                common.select(vm, whole.items, lambda one: negate(vm, contains(vm, part, one)))
            )
        case "|", [Obj(is_map=True), _]:
            return dictionary(vm, Arguments(operands))
        case "|", [first, second] if vm.reads_details and _is_union(first, second):
            return Applied(Library("typing.Union"), (first, second))
        case "placeholder", [initial]:
            return Unknown("it is set once the program runs") if vm.reads_details else initial
        case "type variable", _:
            return Library("typing.TypeVar()")
        case "/", [PathValue() as path, name]:
            return path.joined(vm, [name])
        case "%", [Const(str()) as template, values]:
            return _interpolate(vm, template, values.items if isinstance(values, Seq) else [values])
        case (("item" | "set item" | "iterate"), [Obj() as owner, *given]):
            return containers.operate(vm, operator, owner, given)
        case "in", [wanted, Obj(Class()) as owner]:
            return containers.operate(vm, operator, owner, [wanted])
        case "==", [Library(first), Library(second)] if {first, second} <= _TYPE_NAMES:
            return Const(first == second)
        case "slice", [owner, *bounds]:
            return common.sliced(vm, owner, bounds)
        case "dict", _:
            return dictionary(vm, Arguments(operands))
        case "enter", [Seq() as yielded]:
            return vm.item(yielded, Const(0))
        case "enter", [manager]:
            return manager
        case "iterate", [Const(str() as text) as whole] if vm.reads_details:
            return vm.new_list([derive(letter, [whole]) for letter in text])
        case "iterate", [Class() as cls]:
            classes.prepare(vm, cls)
            listed: list[Value] = [one for one in cls.slots.values() if isinstance(one, EnumMember)]
            return vm.new_list(listed) if listed else None
    return None


def _is_union(*operands: Value) -> bool:
    """Tell `X | Y` from an operation on flags or on a library's objects, such as two queries."""
    return not any(isinstance(one, Seq | Obj) for one in operands) and any(
        is_none(one) or isinstance(one, Class | Applied) or (isinstance(one, Library) and "(" not in one.path)
        for one in operands
    )


def _interpolate(vm: Machine, template: Const, values: list[Value]) -> Value:
    literals = re.split(r"%(?:\(\w+\))?[sd]", str(template.value))
    if len(values) == 1 and (keys := re.findall(r"%\((\w+)\)[sd]", str(template.value))):
        values = [vm.item(values[0], Const(key)) for key in keys]
    if len(literals) != len(values) + 1 or any("%" in literal for literal in literals):
        return unknown_from(template)
    fragments = [derive(literal, [template]) for literal in literals]
    return concatenate(
        vm, [part for pair in zip(fragments, [*values, Const("")], strict=True) for part in pair]
    )
