"""Nest's routes, and the calls of its own that the project's code makes."""

from unwind_analysis.detail.chains import number_of, receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import Arguments, Const, Library, Unknown, Value, is_none, native_of
from unwind_analysis.exchanges.javascript.nestjs import exceptions
from unwind_analysis.exchanges.javascript.nestjs.context import COMMON, reflect
from unwind_analysis.exchanges.javascript.nestjs.cycle import NestCycle
from unwind_analysis.exchanges.javascript.nestjs.guards import THROTTLER

_REFLECTING = ("get", "getAll", "getAllAndOverride", "getAllAndMerge")
_MILLISECONDS = {"seconds": 1000, "minutes": 60_000, "hours": 3_600_000, "days": 86_400_000}


class Nest(Model):
    name = "nestjs"
    title = "NestJS"
    covers = (
        "Parameter decorators, pipes, statuses, exceptions and filters, interceptors that wrap a result, "
        "uploads, Swagger's decorators, and guards with their metadata, also Passport's and the throttler's"
    )
    omits = "What a custom provider or `@Inject(REQUEST)` injects; the payloads of `@Crud` and ts-rest"
    packages = (COMMON, "@nestjs/core", THROTTLER, "Reflect.get", "rxjs")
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
        if path.startswith("rxjs"):
            # An operator's callback runs once a stream is piped through it.
            return calls.call_foreign(self.vm, callee, arguments) if name == "map" else None
        if ".Reflector()" in path and name in _REFLECTING:
            return reflect(self.session, name, arguments)
        if name == "getMetadata" and not arguments.get(2):
            found = reflect(self.session, "get", arguments) if self.vm.exchange else None
            return None if is_none(found) else found
        if path.startswith(THROTTLER) and (count := number_of(arguments.get(0))) and name in _MILLISECONDS:
            return Const(count * _MILLISECONDS[name])
        return arguments.at(0) if name == "mixin" else exceptions.exception(path, arguments)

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
