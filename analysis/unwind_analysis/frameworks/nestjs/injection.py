"""As much of dependency injection as paths need: `@nestjs/config`, and the project's services around it."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Conditions,
    Const,
    Lazy,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    assume,
    innermost_function,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.routing.recorder import flattened

_SERVICE_PATHS = ("@nestjs/config.ConfigService", "@nestjs/config/dist/config.service.ConfigService")
# Building every dependency would run most of the project, so only those that may bear on routes are built.
_BEARS_ON_ROUTES = re.compile(r"conf|env|setting|secret|AdapterHost", re.IGNORECASE)
# Gives the providers of the modules whose files have some words.
_Providers = Callable[..., Iterator[tuple[Conditions, Value]]]


class _Factory(Native):
    """A function that gives settings. The result of `registerAs` is also its own injection token."""

    def __init__(self, vm: Machine, function: Value, namespace: str | None) -> None:
        super().__init__()
        self.namespace = namespace
        self._vm = vm
        self._function = function

    @cached_property
    def values(self) -> Value:
        with self._vm.detached(), self._vm.budget.for_wiring():
            return self._vm.call(self._function)

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        return self.values

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return self if name == "KEY" else None


class Settings(Native):
    """What `ConfigModule.forRoot` and `forFeature` return."""

    def __init__(self, vm: Machine, options: Value) -> None:
        super().__init__()
        self._vm = vm
        self._options = options

    @cached_property
    def factories(self) -> list[_Factory]:
        listed = (one for _, one in flattened(self._vm.member(self._options, "load")) if not is_none(one))
        return [one if isinstance(one, _Factory) else _Factory(self._vm, one, None) for one in listed]

    @cached_property
    def validated(self) -> Value:
        """The environment, with the defaults that its schema gives it."""
        vm = self._vm
        validate, schema = (vm.member(self._options, name) for name in ("validate", "validationSchema"))
        environment = vm.member(Library("process"), "env")
        with vm.detached(), vm.budget.for_wiring():
            if not is_none(validate):
                return vm.call(validate, environment)
            if not is_none(schema):
                return vm.call(Library("env-schema"), Obj(slots={"schema": schema}))
        return NONE


class _ConfigService(Native):
    def __init__(self, settings: list[Settings]) -> None:
        super().__init__()
        self._settings = settings

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(self._get) if name in ("get", "getOrThrow") else None

    def _get(self, vm: Machine, given: Arguments) -> Value:
        key = text_of(given.at(0))
        if key is None:
            return unknown_from(given.at(0))
        candidates = self._candidates(vm, key)
        known = (one for one in candidates if not isinstance(one, Unknown | Library) and not _is_unset(one))
        if found := next(known, None):
            return found
        default = given.at(1)
        if not is_none(default) and not (isinstance(default, Obj) and "infer" in default.slots):
            return assume(default, key)
        unknown = (unknown_from(one) for one in candidates if not _is_unset(one))
        return next(unknown, Const(None, assumed=key))

    def _candidates(self, vm: Machine, key: str) -> list[Value]:
        names = key.split(".")
        found = []
        for factory in (one for settings in self._settings[::-1] for one in settings.factories[::-1]):
            if factory.namespace in (None, names[0]):
                value = factory.values
                for name in names[bool(factory.namespace) :]:
                    value = vm.member(value, name)
                found.append(value)
        # Nest puts a schema's defaults into the environment, where the factories read them.
        unset = [one.assumed for one in found if isinstance(one, Const) and _is_unset(one) and one.assumed]
        for name in unset + [key] * (len(names) == 1):
            found += [assume(vm.member(settings.validated, name), name) for settings in self._settings]
        return found


class Container:
    """One application's providers."""

    def __init__(
        self, vm: Machine, settings: list[Settings], providers: _Providers, adapter: Callable[[], Value]
    ) -> None:
        self._vm = vm
        self._providers = providers
        self._adapter = adapter
        self._service = _ConfigService(settings)
        self._instances: dict[Class | str, Value] = {}

    def provide(self, token: Value) -> Value:
        if isinstance(token, Library) and token.path == "@nestjs/core.HttpAdapterHost":
            return Obj(slots={"httpAdapter": Lazy(self._adapter)}, is_open=True)
        if isinstance(token, Library):
            return self._service if token.path in _SERVICE_PATHS else Library(f"{token.path}()")
        if isinstance(token, _Factory):
            return token.values
        key = token if isinstance(token, Class) else text_of(token)
        if key is None:
            return _injected()
        if key not in self._instances:
            self._instances[key] = _injected()
            self._instances[key] = self._resolve(key)
        return self._instances[key]

    def _resolve(self, key: Class | str) -> Value:
        vm, provider = self._vm, self._custom_provider(key) or Obj()
        if value := vm.read(provider, "useValue"):
            return value
        if existing := vm.read(provider, "useExisting"):
            return self.provide(existing)
        if factory := vm.read(provider, "useFactory"):
            given = [self.provide(one) for one in vm.items(vm.read(provider, "inject") or Seq([]))]
            with vm.detached():
                return vm.call(factory, *given)
        if cls := vm.read(provider, "useClass"):
            return vm.each(cls, lambda one: self._build(one) if isinstance(one, Class) else self.provide(one))
        if isinstance(key, Class):
            return self._build(key)
        # Until Nest 8, a class's name was a token for it.
        return self._service if key == "ConfigService" else _injected()

    def _custom_provider(self, key: Class | str) -> Obj | None:
        name = key if isinstance(key, str) else key.node.name
        if not name or not _BEARS_ON_ROUTES.search(name):
            return None
        # A constant of any name may hold a string token.
        words = ("provide",) if isinstance(key, str) else ("provide", name)
        for _, provider in self._providers(self._vm, *words):
            if isinstance(provider, Obj):
                token = self._vm.member(provider, "provide")
                if token is key or text_of(token) == key:
                    return provider
        return None

    def _build(self, cls: Class) -> Value:
        vm = self._vm
        constructor = innermost_function(
            classes.find(vm, classes.ancestry(vm, cls), "constructor", cls) or NONE
        )
        body = constructor and vm.sources.body(constructor.node.at.path, constructor.node.body)
        given = []
        for parameter in body.parameters if body else ():
            if (
                constructor
                and parameter.annotation
                and _BEARS_ON_ROUTES.search(ir.label(parameter.annotation) or "")
            ):
                provided = self.provide(vm.eval(parameter.annotation, constructor.scope))
                given.append(_injected() if isinstance(provided, Library) else provided)
            else:
                given.append(_injected())
        with vm.detached():
            instance = classes.instantiate(vm, cls, Arguments(given))
        if isinstance(instance, Obj) and classes.inherits(vm, cls, _SERVICE_PATHS):
            instance.native = self._service
        return instance


def install(vm: Machine) -> None:
    for path in _SERVICE_PATHS:
        vm.library[path] = _new_service
    vm.library["@nestjs/config.registerAs"] = lambda _, given: _Factory(vm, given.at(1), text_of(given.at(0)))
    vm.library["@nestjs/config.ConfigModule.forRoot"] = lambda _, given: Settings(vm, given.at(0))
    vm.library["@nestjs/config.ConfigModule.forFeature"] = lambda _, given: _loading(vm, given.at(0))
    vm.lazy_options += ("@nestjs/config.ConfigModule.",)


def _new_service(vm: Machine, given: Arguments) -> Value:
    return _ConfigService([_loading(vm, Builtin(lambda *_: given.at(0)))])


def _loading(vm: Machine, factory: Value) -> Settings:
    return Settings(vm, Obj(slots={"load": factory}))


def _injected() -> Unknown:
    return Unknown("it is injected at run time")


def _is_unset(value: Value) -> bool:
    return isinstance(value, Const) and value.value is None
