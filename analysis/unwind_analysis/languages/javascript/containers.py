"""Dependency containers: TSyringe, TypeDI, Inversify and Awilix."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Const,
    Handler,
    Lazy,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    text_of,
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


class _Resolver(Native):
    """What Awilix's `asClass`, `asFunction` and `asValue` give. A lifetime changes nothing here."""

    def __init__(self, kind: str, target: Value) -> None:
        super().__init__()
        self._kind = kind
        self._target = target

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("inject", "classic"):
            return Unknown(_NOT_KNOWN)
        return Builtin(lambda *_: self)

    def make(self, vm: Machine, cradle: Value) -> Value:
        return self._target if self._kind == "asValue" else vm.call(self._target, cradle)


class _Awilix(Native):
    """What it makes is handed the `cradle`, which has each registration under its name."""

    def __init__(self) -> None:
        super().__init__()
        self._cradle = Obj(is_open=True)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "register":
                return Builtin(self._register)
            case "resolve":
                return Builtin(lambda _, given: vm.item(self._cradle, given.at(0)))
            case "build":
                return Builtin(lambda _, given: self._make(vm, given.at(0)))
            case "loadModules":
                return Builtin(lambda *_: self)
        return self._cradle if name == "cradle" else None

    def _register(self, vm: Machine, given: Arguments) -> Value:
        table = given.at(0)
        resolvers = table.slots if isinstance(table, Obj) else {text_of(table): given.at(1)}
        for name, resolver in resolvers.items():
            vm.write(self._cradle, name, Lazy(partial(self._make, vm, resolver)))
        return self

    def _make(self, vm: Machine, resolver: Value) -> Value:
        if isinstance(resolver, _Resolver):
            return resolver.make(vm, self._cradle)
        return vm.call(resolver, self._cradle)


def _awilix(vm: Machine, given: Arguments) -> Value:
    """In the classic mode, arguments are matched by their names, which is not modelled."""
    match vm.member(given.at(0), "injectionMode"):
        case Const("CLASSIC") | Library("awilix.InjectionMode.CLASSIC"):
            return Unknown(_NOT_KNOWN)
    return _Awilix()


def _resolver(kind: str) -> Handler:
    return lambda _, given: _Resolver(kind, given.at(0))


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
    "awilix.createContainer": _awilix,
    **{f"awilix.{kind}": _resolver(kind) for kind in ("asClass", "asFunction", "asValue")},
    "inversify.Container": lambda *_: _Container(),
    "inversify.ContainerModule": common.first_argument,
}
