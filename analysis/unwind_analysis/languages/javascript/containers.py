"""Dependency containers: TSyringe, TypeDI and Inversify."""

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Handler,
    Native,
    Obj,
    Unknown,
    Value,
)
from unwind_analysis.languages import common

_NOT_KNOWN = "it comes from a dependency container"


class _Container(Native):
    """Inversify's container, in which a token can stand for a class or a value."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        handler = {"bind": self._bind, "load": self._load, "get": self._get, "resolve": self._get}.get(name)
        return handler and Builtin(handler)

    def _bind(self, vm: Machine, given: Arguments) -> Value:
        def keep(vm: Machine, target: Arguments) -> Value:
            vm.write(self, ("token", members.key_of(vm, given.at(0))), target.at(0))
            return Unknown(_NOT_KNOWN)

        return Obj(slots=dict.fromkeys(("to", "toConstantValue"), Builtin(keep)), is_open=True)

    def _load(self, vm: Machine, given: Arguments) -> Value:
        # A module is handed `bind` itself, or since version 7 an object that has it.
        bind = Builtin(self._bind)
        bind.slots["bind"] = Builtin(self._bind)
        for module in given.positional:
            vm.call(module, bind)
        return NONE

    def _get(self, vm: Machine, given: Arguments) -> Value:
        bound = vm.read(self, ("token", members.key_of(vm, given.at(0))))
        return bound if bound and not isinstance(bound, Class) else _service(vm, bound or given.at(0))


def _service(vm: Machine, cls: Value, waiting: tuple[Class, ...] = ()) -> Value:
    """Of what a constructor asks for by type, only the classes that take part in routing are made."""
    if not isinstance(cls, Class) or cls in waiting:
        return Unknown(_NOT_KNOWN)
    if cls.last_instance:
        return cls.last_instance
    arguments = Arguments(is_open=True)
    constructor = classes.find(vm, classes.ancestry(vm, cls), vm.language.constructor, cls)
    if isinstance(constructor, Bound):
        function = constructor.function
        body = vm.sources.body(function.node.at.path, function.node.body)
        for parameter in body.parameters if body else ():
            if parameter.default or parameter.passing is not ir.Passing.POSITIONAL:
                break
            wanted = vm.eval(parameter.annotation, function.scope) if parameter.annotation else NONE
            is_wiring = isinstance(wanted, Class) and vm.wiring.in_file(wanted.node.at.path)
            arguments.positional.append(_service(vm, wanted if is_wiring else NONE, (*waiting, cls)))
    return classes.instantiate(vm, cls, arguments)


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys(
        ("tsyringe.container.resolve", "typedi.Container.get", "typedi.get"),
        lambda vm, given: _service(vm, given.at(0)),
    ),
    "inversify.Container": lambda *_: _Container(),
    "inversify.ContainerModule": common.first_argument,
}
