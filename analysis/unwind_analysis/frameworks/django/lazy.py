"""The helpers of `django.utils.functional`, behind which projects keep their sites and registries."""

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Native, Obj, Value

_WRAPPED = "_wrapped"


class _LazyObject(Native):
    """A subclass's `_setup` makes the object that it stands for."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name.startswith("_") or not isinstance(this, Obj):
            return None
        if _WRAPPED not in this.slots:
            with vm.detached(), vm.budget.for_wiring():
                vm.call(vm.member(this, "_setup"))
        return vm.member(vm.member(this, _WRAPPED), name)


def install(vm: Machine) -> None:
    vm.library["django.utils.functional.LazyObject"] = lambda *_: _LazyObject()
    vm.library["django.utils.functional.cached_property"] = vm.library["functools.cached_property"]
