"""What the code of a view can reach."""

from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Builtin, Const, Obj, Value
from unwind_analysis.exchanges.ruby.macros import own_method
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.frameworks.rails.ruby import Options
from unwind_analysis.languages.ruby.calling import find_method, send


class View(Part):
    """`self` in a view, which has its locals, and the controller's variables and helpers."""

    def __init__(self, controller: Controller, given: Options) -> None:
        super().__init__(controller.exchange)
        self._controller = controller
        self._given = given

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        controller = self._controller
        if name.startswith("<"):
            return None
        if name in self._given:
            return Builtin(lambda *_: self._given[name])
        if name.startswith("@"):
            # A variable that seems unset is more likely set by code that was not followed.
            return vm.read(controller, name) or unknown()
        if name == "local_assigns":
            return Builtin(lambda *_: Obj(is_map=True, slots=dict(self._given.items())))
        modules = (f"{controller.cls.name.removesuffix('Controller')}Helper", "ApplicationHelper")
        helpers = [send(vm, Const(one), "safe_constantize") for one in modules]
        return (
            own_method(vm, controller, name)
            or find_method(vm, helpers, self, name)
            or vm.member(controller, name)
        )
