"""`defaultdict`, and the project's own classes that hold items: by inheritance, or by `__getitem__`."""

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import contains
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Const, Library, Obj, Seq, Unknown, Value

_BASES = ("dict", "list", "set", "collections.OrderedDict", "collections.defaultdict")
_SPECIAL_METHODS = {
    "item": "__getitem__",
    "set item": "__setitem__",
    "iterate": "__iter__",
    "in": "__contains__",
}
_OPERATORS = {special: operator for operator, special in _SPECIAL_METHODS.items()}


def contents(vm: Machine, instance: Obj) -> Obj | Seq | None:
    """Return the dictionary or list within an instance of a subclass of one."""
    if instance.native is None and instance.cls:
        line = classes.ancestry(vm, instance.cls)
        if base := next((one for one in line if isinstance(one, Library) and one.path in _BASES), None):
            instance.native = vm.call(base)
    return instance.native if isinstance(instance.native, Obj | Seq) else None


def special_method(held: Obj | Seq, name: str) -> Value | None:
    """Return what an overriding `__getitem__` or `__setitem__` finds through `super()`."""
    operator = _OPERATORS.get(name)
    return Builtin(lambda vm, given: _apply(vm, operator, held, given.positional)) if operator else None


def operate(vm: Machine, operator: str, owner: Obj, given: list[Value]) -> Value | None:
    if owner.cls is None:
        return _default_item(vm, owner, given[0]) if operator == "item" else None
    if own := classes.find(vm, classes.ancestry(vm, owner.cls), _SPECIAL_METHODS[operator], owner):
        return vm.call_with(own, Arguments(given))
    held = contents(vm, owner)
    return held and _apply(vm, operator, held, given)


def _apply(vm: Machine, operator: str, held: Obj | Seq, given: list[Value]) -> Value:
    match operator, given:
        case "item", [key]:
            return vm.item(held, key)
        case "in", [wanted]:
            return contains(vm, held, wanted)
        case "set item", [key, value]:
            members.set_item(vm, held, key, value)
            return NONE
    return held


def _default_item(vm: Machine, owner: Obj, key: Value) -> Value | None:
    """A `defaultdict` keeps its factory as its prototype. The new entry outlasts the branch that asked."""
    if owner.prototype is None or isinstance(key, Unknown | Seq):
        return None
    if members.key_of(vm, key) not in owner.slots and not isinstance(owner.prototype, Const):
        with vm.detached():
            members.set_item(vm, owner, key, vm.call(owner.prototype))
    return None
