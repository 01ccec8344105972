"""The libraries that only stack middleware: alice, negroni and `chi.Chain`."""

from collections.abc import Callable

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Native, Unknown, Value
from unwind_analysis.frameworks.go.handlers import Layer, middleware_in
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Callee

_NEGRONI = ("github.com/urfave/negroni", "github.com/codegangsta/negroni")


class Chain(Native):
    def __init__(self, recorder: Recorder, middleware: list[Callee]) -> None:
        super().__init__()
        self._recorder = recorder
        self.middleware = middleware

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("Then", "ThenFunc", "Handler", "HandlerFunc"):
            return Builtin(lambda _, given: Layer(given.at(0), tuple(self.middleware)))
        return Builtin(self._append) if name in ("Append", "Extend") else None

    def _append(self, vm: Machine, given: Arguments) -> Value:
        other = given.at(0)
        more = other.middleware if isinstance(other, Chain) else middleware_in(self._recorder, given, 0)
        return Chain(self._recorder, self.middleware + more)


class _Negroni(Layer):
    """A stack that is itself a handler. What `negroni.Wrap` or `UseHandler` adds to it answers."""

    def __init__(self, recorder: Recorder, serve: Callable[[Value], Value], given: Arguments) -> None:
        super().__init__(Unknown("its handler is added at run time"))
        self._recorder = recorder
        self._serve = serve
        self._use(recorder.vm, given)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "Use" | "UseFunc":
                return Builtin(self._use)
            case "UseHandler" | "UseHandlerFunc":
                return Builtin(lambda _, given: self._use(vm, Arguments([Layer(given.at(0))])))
            case "With":
                return Builtin(self._with)
            case "Run":
                return Builtin(lambda *_: self._serve(self))
        return super().member(vm, name, this)

    def _use(self, vm: Machine, given: Arguments) -> Value:
        for position, value in enumerate(given.positional):
            if isinstance(value, Layer):
                self.wraps = value
            else:
                self.middleware += tuple(middleware_in(self._recorder, given, position, position + 1))
        return NONE

    def _with(self, vm: Machine, given: Arguments) -> Value:
        longer = _Negroni(self._recorder, self._serve, given)
        longer.middleware = self.middleware + longer.middleware
        return longer


def install(recorder: Recorder, serve: Callable[[Value], Value]) -> None:
    library = recorder.vm.library
    for path in ("github.com/justinas/alice.New", "github.com/go-chi/chi.Chain"):
        library[path] = lambda _, given: Chain(recorder, middleware_in(recorder, given, 0))
    for package in _NEGRONI:
        for name in ("New", "Classic"):
            library[f"{package}.{name}"] = lambda _, given: _Negroni(recorder, serve, given)
        library[f"{package}.Wrap"] = library[f"{package}.WrapFunc"] = lambda _, given: Layer(given.at(0))
        library[f"{package}.HandlerFunc"] = lambda _, given: given.at(0)
