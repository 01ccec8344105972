"""Nest's routes, and the calls of its own that the project's code makes."""

from dataclasses import replace

from unwind_analysis.detail.chains import number_of, receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, Shaped
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    is_none,
    native_of,
)
from unwind_analysis.exchanges.javascript.nestjs import exceptions, providers
from unwind_analysis.exchanges.javascript.nestjs.context import COMMON, reflect
from unwind_analysis.exchanges.javascript.nestjs.cycle import NestCycle
from unwind_analysis.exchanges.javascript.nestjs.guards import THROTTLER, extracted
from unwind_analysis.shapes import schemas

_REFLECTING = ("get", "getAll", "getAllAndOverride", "getAllAndMerge")
_EXTRACTORS = "passport-jwt.ExtractJwt."
_TERMINUS = "@nestjs/terminus"
# An observable of one value is that value here, as a promise is.
_UNWRAPPED = ("of", "from", "firstValueFrom", "lastValueFrom")
_MILLISECONDS = {"seconds": 1000, "minutes": 60_000, "hours": 3_600_000, "days": 86_400_000}


class Nest(Model):
    name = "nestjs"
    title = "NestJS"
    covers = (
        "Parameter decorators, pipes, statuses, exceptions and filters, interceptors that wrap a result, "
        "uploads, Swagger's decorators, providers by `useClass`, CQRS, and guards with their metadata, "
        "also those of Passport, Better Auth and the throttler"
    )
    omits = "What a factory or `@Inject(REQUEST)` injects; the payloads of `@Crud` and ts-rest"
    packages = (
        COMMON,
        "@nestjs/core",
        THROTTLER,
        "Reflect.get",
        "rxjs",
        providers.CQRS,
        _TERMINUS,
        _EXTRACTORS,
    )
    frameworks = ("nestjs",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._compare = self.vm.operators["instanceof"]
        self.vm.operators["instanceof"] = self._is_instance
        self.vm.lazy_options += (f"{COMMON}.Module", "@nestjs/swagger.")

    def serve(self, exchange: Exchange) -> None:
        NestCycle(exchange).serve_route()

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        path, name = callee.path if isinstance(callee, Library) else "", receiver_of(callee)[1]
        if path.startswith(providers.CQRS):
            return providers.executed(self.session, arguments.at(0)) if name == "execute" else None
        if isinstance(callee, Library) and path.startswith(_EXTRACTORS):
            return extracted(self.vm.exchange, callee) if self.vm.exchange else None
        if path.startswith(_TERMINUS):
            return _health() if path.endswith(".HealthCheckService().check") else None
        if path.startswith("rxjs"):
            if name in _UNWRAPPED and len(arguments.positional) == 1:
                return arguments.at(0)
            # An operator's callback runs once a stream is piped through it.
            return calls.call_foreign(self.vm, callee, arguments) if name == "map" else None
        if name == "SetMetadata" and isinstance(
            made := calls.call_foreign(self.vm, callee, arguments), Library
        ):
            # Otherwise the arms of `flag ? Public() : Private()` would be taken for the same value.
            return replace(made, wraps=Obj())
        if ".Reflector()" in path and name in _REFLECTING:
            return reflect(self.session, name, arguments)
        if name == "getMetadata" and not arguments.get(2):
            found = reflect(self.session, "get", arguments) if self.vm.exchange else None
            return None if is_none(found) else found
        if path.startswith(THROTTLER) and (count := number_of(arguments.get(0))) and name in _MILLISECONDS:
            return Const(count * _MILLISECONDS[name])
        return arguments.at(0) if name == "mixin" else exceptions.exception(path, arguments)

    def injected(self, cls: Class) -> Arguments | None:
        return providers.injected(self.session, cls)

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        made = exceptions.inherited(self.vm, owner)
        return made and self.vm.member(made, name)

    def error(self, thrown: Value) -> Reply | None:
        return Reply(self.vm.member(thrown, "status")) if exceptions.is_http(thrown) else None

    def _is_instance(self, operands: list[Value]) -> Value | None:
        error, kind = operands
        if exceptions.is_http(error) and isinstance(kind, Library) and kind.path.startswith(COMMON):
            name = kind.path.rpartition(".")[2]
            native = native_of(error)
            return Const(
                name == exceptions.BASE
                or (isinstance(native, Library) and native.path.endswith(f".{name}()"))
            )
        return self._compare(operands)


def _health() -> Value:
    part = Shaped({"type": "object"})
    return Obj(slots={"status": Shaped(schemas.STRING), "info": part, "error": part, "details": part})
