"""See through the layers of an `http.Handler`, such as `logged(http.StripPrefix("/api", mux))`."""

from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Closure,
    Conditions,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.routing.recorder import Recorder, RouterValue, flattened
from unwind_analysis.routing.records import Callee, Router

# A response writer and a request.
_HANDLER_ARITY = 2


class NestedRouter(RouterValue):
    """`family` are the routers from the one that a constructor made down to this one."""

    family: tuple[Router, ...]


class Layer(Builtin):
    """A handler that a modelled library makes around another. It may cut `stripped` off the path."""

    def __init__(
        self, inner: Value, middleware: tuple[Callee, ...] = (), stripped: Value | None = None
    ) -> None:
        super().__init__(self._handle, inner)
        self.middleware = middleware
        self.stripped = stripped

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return self if name == "ServeHTTP" else None

    def passed_to(self, callee: str) -> None:
        if isinstance(self.wraps, RouterValue | Layer):
            self.wraps.passed_to(callee)

    def _handle(self, vm: Machine, given: Arguments) -> Value:
        self.passed_to("a call of `ServeHTTP`")
        return NONE


@dataclass(slots=True, eq=False)
class Applying(Value):
    """Middleware that start-up has already put around a handler: `wrapper` passes requests to `inner`."""

    wrapper: Closure | Bound
    inner: Value


class Target(NamedTuple):
    """What a request finally reaches, and what it passes on the way."""

    core: Value
    middleware: tuple[Callee, ...] = ()
    stripped: tuple[Value, ...] = ()
    conditions: Conditions = ()


def targets(vm: Machine, handler: Value, *, into_routers: bool) -> list[Target]:
    """With `into_routers`, a struct that holds one router is taken to pass its requests on to it."""
    return _Unwrapping(vm, into_routers).targets(handler)


def middleware_in(recorder: Recorder, given: Arguments, start: int, end: int | None = None) -> list[Callee]:
    found = []
    for position, value in list(enumerate(given.positional))[start:end]:
        written = given.written_at(position)
        for conditions, one in flattened(value):
            if not isinstance(one, Const):
                callee = recorder.callee(one, written, conditions)
                found.append(callee._replace(definition=one.node.at) if isinstance(one, Closure) else callee)
    return found


def describe_handler(recorder: Recorder, core: Value, written: ir.Node | None) -> Callee:
    """A function that `s.handleList()` returns goes by the name of its maker."""
    callee = recorder.handler(core, written)
    if isinstance(core, Closure) and core.node.name is None and isinstance(written, ir.Call):
        is_written_here = core.node.at.body[:-1] == written.at.body and core.node.at.path == written.at.path
        return callee if is_written_here else callee._replace(name=core.scope.frame.name or None)
    return callee


class _Unwrapping:
    def __init__(self, vm: Machine, into_routers: bool) -> None:
        self._vm = vm
        self._into_routers = into_routers
        self._known: dict[Value, list[Target]] = {}

    def targets(self, value: Value) -> list[Target]:
        if value not in self._known:
            # A value that holds itself ends here.
            self._known[value] = [Target(value)]
            self._known[value] = self._unwrap(value)
        return self._known[value]

    def _unwrap(self, value: Value) -> list[Target]:
        match value:
            case Choice(options):
                found = [(when, one) for when, option in options for one in self.targets(option)]
                return _merged([one._replace(conditions=when + one.conditions) for when, one in found])
            case Layer(wraps=Value() as inner):
                return self._around(inner, value.middleware, value.stripped)
            case Library(path, Value() as inner):
                return self._around(inner, (Callee(path.rpartition("/")[2].rstrip("()"), value=value),))
            case Closure(wraps=Value() as inner):
                return self._around(inner, (self._maker(value)._replace(value=Applying(value, inner)),))
            case Unknown(stand_in=Value() as inner) | Library(stand_in=Value() as inner):
                return self.targets(inner)
            case Obj() if not isinstance(method := self._vm.member(value, "ServeHTTP"), Unknown | Const):
                return self.targets(method)
            case Bound(function, Obj() as this) if function.node.name == "ServeHTTP":
                if held := self._held(this):
                    own = Callee(function.qualified_name, None, function.node.at, value=Applying(value, held))
                    return self._around(held, (own,))
        return [Target(value)]

    def _around(
        self, inner: Value, middleware: tuple[Callee, ...], stripped: Value | None = None
    ) -> list[Target]:
        cut = (stripped,) if stripped else ()
        return [
            one._replace(middleware=middleware + one.middleware, stripped=cut + one.stripped)
            for one in self.targets(inner)
        ]

    def _held(self, struct: Obj) -> Value | None:
        """Return the one field of a handler to which it can pass a request."""
        routers: dict[Router, Value] = {}
        functions: list[Value] = []
        for value in list(struct.slots.values()):
            core = self.targets(value)[0].core if not isinstance(value, Const) else value
            function = innermost_function(core)
            if isinstance(core, NestedRouter):
                # Of a router and its own groups, the router gets the requests.
                routers.setdefault(core.family[0], value)
            elif function and function.node.arity >= _HANDLER_ARITY:
                functions.append(value)
        found = list(routers.values()) if routers and self._into_routers else functions
        return found[0] if len(found) == 1 else None

    def _maker(self, wrapper: Closure) -> Callee:
        """`requireRole("admin")(next)` is named after the nearest function that has a name."""
        path, key = wrapper.node.at.path, wrapper.node.body
        outer = (self._vm.definitions.get((path, key[:end])) for end in range(len(key) - 1, 0, -1))
        for one in outer:
            if isinstance(one, Closure) and one.node.name:
                return Callee(one.qualified_name if one.owner else one.node.name, None, one.node.at)
        return Callee(None, None, wrapper.node.at)


def _merged(found: list[Target]) -> list[Target]:
    """After `if debug { h = logged(h) }` there is one target, with a middleware that is conditional."""
    ways: dict[tuple[Value, tuple[Value, ...]], list[Target]] = {}
    for one in found:
        ways.setdefault((one.core, one.stripped), []).append(one)
    merged = []
    for same in ways.values():
        longest = max(same, key=lambda one: len(one.middleware))
        certain = set.intersection(*({(m.name, m.definition) for m in one.middleware} for one in same))
        middleware = tuple(
            one if (one.name, one.definition) in certain else one._replace(conditions=longest.conditions)
            for one in longest.middleware
        )
        shared = tuple(c for c in longest.conditions if all(c in one.conditions for one in same))
        merged.append(longest._replace(middleware=middleware, conditions=shared))
    return merged
