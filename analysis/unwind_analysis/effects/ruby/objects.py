"""The ways in which Rails and its gems pass a call on to the project's own objects."""

from unwind_analysis.detail.chains import entries_of, receiver_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.callbacks import run_callbacks, validate
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Obj, Value
from unwind_analysis.exchanges.ruby.macros import Declared, bases_of, macros_of, own_method
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.languages.ruby.calling import send
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.orms.ruby.active_record.rows import Row

_FORMS = ("ActiveModel::Model", "ActiveModel::API")
_VALIDATED = {*_FORMS, "ActiveModel::Validations"}
# The methods of a class that make an instance, by the gem's module, with the method that they then call.
_RUNNERS = {
    "Interactor": (("call", "call!"), "call"),
    "ActiveInteraction::Base": (("run", "run!"), "execute"),
}


class _Filled(Instance):
    """A library has set its variables, from what is not known."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return unknown() if name.startswith("@") else None


class ServiceObjects(Effect):
    name = "service-objects"
    title = "Service objects"
    covers = (
        "`delegate`, `class_attribute`, forms with `ActiveModel::Model`, a job's `perform_now`, "
        "Interactor and ActiveInteraction"
    )
    omits = "`delegate_missing_to`, `SimpleDelegator`, and what an interactor's context holds"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        for base in _FORMS:
            self.vm.library[f"{base}#new"] = _new_form

    def foreign(self, call: Call) -> Value | None:
        owner = receiver_of(call.callee)[0]
        if isinstance(owner, Namespace):
            return self._of_class(call, owner) if owner.is_declared else None
        if not isinstance(owner, Instance | Row):
            return None
        if call.name in ("valid?", "invalid?", "validate!") and self._is_form(owner):
            run_callbacks(call.tracer, owner, "before_validation")
            step = validate(call.tracer, owner)
            if step and call.name == "valid?":
                call.stands_for(step)
            return unknown()
        for macro in macros_of(self.vm, owner.cls, "delegate"):
            if (name := _delegated(macro, call.name)) and (to := macro.text("to")) and to != call.name:
                target = self.vm.member(owner, to) if to.startswith("@") else send(self.vm, owner, to)
                return self.vm.call_with(self.vm.member(target, name), call.arguments)
        return None

    def _is_form(self, owner: Instance | Row) -> bool:
        return isinstance(owner, Instance) and not _VALIDATED.isdisjoint(bases_of(self.vm, owner.cls))

    def _of_class(self, call: Call, cls: Namespace) -> Value | None:
        vm, bases = self.vm, bases_of(self.vm, cls)
        if any(call.name in one.words for one in macros_of(vm, cls, "class_attribute")):
            given = [one for macro in macros_of(vm, cls, f"{call.name}=") for one in macro.call.positional]
            return given[-1] if given and isinstance(given[-1], Namespace) else None
        if call.name == "perform_now" and (method := own_method(vm, _Filled(cls), "perform")):
            return vm.call_with(method, call.arguments)
        if call.name in ("call", "call!") and "Interactor::Organizer" in bases:
            for one in (one for macro in macros_of(vm, cls, "organize") for one in macro.call.positional):
                send(vm, one, "call")
            return unknown()
        for base, (starts, name) in _RUNNERS.items():
            if call.name in starts and base in bases and (method := own_method(vm, _Filled(cls), name)):
                vm.call(method)
                return unknown()
        return None


def _delegated(macro: Declared, name: str) -> str | None:
    if macro.has("prefix"):
        prefix = f"{macro.text('prefix') or macro.text('to')}_"
        name = name.removeprefix(prefix) if name.startswith(prefix) else ""
    return name if name in macro.words else None


def _new_form(vm: Machine, given: Arguments) -> Value:
    cls, attributes = given.at(0), given.get(1)
    if not isinstance(cls, Namespace):
        return unknown()
    form = _Filled(cls)
    if initialize := own_method(vm, form, "initialize"):
        vm.call_with(initialize, Arguments(given.positional[1:], given.named))
    elif isinstance(attributes, Obj):
        for entry in entries_of(vm, attributes):
            send(vm, form, f"{entry.name}=", entry.value)
    return form
