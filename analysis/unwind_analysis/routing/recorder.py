"""Turn the values that a framework model is called with into records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar, TypeVar

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.evaluate.calls import stop_runaway
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    Bound,
    Choice,
    Class,
    Closure,
    Conditions,
    Const,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    native_of,
    unknown_from,
)
from unwind_analysis.limits import MAX_ROUTES_PER_CALL, MAX_TEXT_LENGTH
from unwind_analysis.routing.places import current_call, place_of_path
from unwind_analysis.routing.records import Callee, FormerPath, Mount, Piece, Place, Record, Router, Variant

# Translates a framework's path syntax. It raises ValueError, with the reason, for a path that it cannot.
PathSyntax = Callable[[str], list[Variant]]
SomeRecord = TypeVar("SomeRecord", bound=Record)


class Recorder:
    """All the routers of one boot."""

    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.routers: list[Router] = []
        self.former_paths: list[FormerPath] = []
        # Every call that led to a record, so that candidate sites can be accounted for.
        self.used_sites: set[ir.Site] = set()
        # The files in which one call has added too many records.
        self.flooded: set[str] = set()
        self._added: Counter[ir.Site] = Counter()
        # What the framework itself does around the project's code: load its conventional files, scan classes.
        self.before_sweep: list[Callable[[], None]] = []
        self.after_sweep: list[Callable[[], None]] = []

    def new_router(self, framework: str, *, is_app: bool, keeps_trailing_slash: bool) -> Router:
        vm = self.vm
        router = Router(framework, current_call(vm), is_app, vm.conditions, vm.swept, keeps_trailing_slash)
        self.routers.append(router)
        return router

    def add(self, router: Router, record: SomeRecord, conditions: Conditions = ()) -> SomeRecord:
        call = record.piece.place.call
        self._added[call] += 1
        if self._added[call] > MAX_ROUTES_PER_CALL:
            self.flooded.add(call.path)
            stop_runaway(self.vm)
            raise OverrunError
        every = (*self.vm.conditions, *record.piece.conditions, *conditions)
        record.conditions = every and tuple(dict.fromkeys(one for one in every if one not in router.born))
        record.swept = self.vm.swept
        if not (every and contradicts(record.conditions, record.conditions)):
            router.records.append(record)
        self.used_sites.update(call.at for call in self.vm.call_stack)
        return record

    def pieces(
        self, path: Value, syntax: PathSyntax, owner: Router | None = None, keyword: str = "path"
    ) -> list[Piece]:
        """Return each path that the value stands for. A path that is not known gives a piece with a gap."""
        found: list[Piece] = []
        for conditions, value in alternatives(path):
            is_text = isinstance(value, Const) and isinstance(value.value, str)
            sources = value.sources if isinstance(value, Const | Unknown) else ()
            place, is_literal = place_of_path(self.vm, sources, keyword, partial(_is_routed, owner))
            assumed = reason = None
            if isinstance(value, Const) and is_text:
                written, assumed = str(value.value), value.assumed
            else:
                known = value.text if isinstance(value, Unknown) else None
                written, reason = known or GAP, unknown_from(value).reason
            if len(written) > MAX_TEXT_LENGTH:
                written, reason = GAP, f"it is longer than {MAX_TEXT_LENGTH:,} characters"
            try:
                variants = syntax(written)
            except ValueError as error:
                variants, reason = [Variant(GAP)], reason or str(error)
            found += (
                Piece(
                    template,
                    place,
                    written=written,
                    patterns=patterns,
                    sources=sources,
                    is_static=is_literal and is_text,
                    assumed=assumed,
                    reason=reason if GAP in template else None,
                    conditions=conditions,
                )
                for template, patterns in variants
            )
        return found

    def implied_piece(self) -> Piece:
        """Return the empty path of a call that names none."""
        return Piece("", Place(current_call(self.vm)))

    def callee(self, value: Value, written: ir.Node | None = None, conditions: Conditions = ()) -> Callee:
        """Describe a middleware: by what the call says, else by what the value is."""
        function = innermost_function(value)
        is_named = isinstance(value, Closure | Bound) and function is not None and _is_declared(function)
        name = function.qualified_name if function and is_named else ir.label(written) or _name(value)
        definition = function.node.at if function else _class_site(value)
        return Callee(name, self._argument_place(written), definition, False, conditions, value)

    def handler(self, value: Value, written: ir.Node | None = None) -> Callee:
        function = innermost_function(next((one for _, one in alternatives(value)), value))
        if function is None:
            return self.callee(value, written)
        function = self._decorated_behind(function)
        is_method = function.owner is not None
        name = function.qualified_name or function.alias
        return Callee(name, self._argument_place(written), function.node.at, is_method, value=value)

    def decorators(self, value: Value) -> tuple[Callee, ...]:
        """Describe what was put around a function, by decorators or by plain calls, outermost first."""
        found: list[Callee] = []
        link: Value | None = value.function if isinstance(value, Bound) else value
        while isinstance(link, Closure | Library) and innermost_function(link):
            if isinstance(link, Closure) and link.decorators:
                return (*found, *(self.callee(one, written) for one, written in link.decorators))
            if isinstance(link, Library):
                found.append(Callee(_name(Library(link.path.removesuffix("()"))), value=link))
            elif link.wraps:
                found.append(
                    Callee(link.scope.frame.name.partition(".")[0], definition=link.node.at, value=link)
                )
            link = link.wraps
        return tuple(found)

    def _decorated_behind(self, function: Closure) -> Closure:
        """A decorator may register a wrapper of its own making. The handler is what it decorates."""
        is_decorating = any(isinstance(frame, ir.Decorate) for frame in self.vm.call_stack)
        if not is_decorating or function.scope.parent is None or ir.DECORATED in function.slots:
            return function
        held = function.scope.slots.values()
        found = [one for one in held if isinstance(one, Closure) and one.serial < function.scope.serial]
        is_clear = len(found) == 1 and ir.DECORATED in found[0].slots
        return (innermost_function(found[0]) or function) if is_clear else function

    def _argument_place(self, written: ir.Node | None) -> Place | None:
        call = self.vm.call_stack[-1] if self.vm.call_stack else None
        if not isinstance(call, ir.Call):
            return None
        return next((Place(call.at, n) for n, one in enumerate(call.arguments) if one is written), None)


class RouterValue(Native):
    """The value that stands for a router while start-up runs."""

    is_wiring = True
    member_names: ClassVar[frozenset[str]]
    # Libraries that add routes of their own to a router that they are given.
    route_adders: ClassVar[tuple[str, ...]] = ()

    def __init__(self, recorder: Recorder, router: Router) -> None:
        super().__init__()
        self.recorder = recorder
        self.router = router

    def passed_to(self, callee: str) -> None:
        self.router.passed_to = self.router.passed_to or callee

    def lent_to(self, callee: Value) -> None:
        """A module that is not there, such as a generated one, may add any route."""
        is_lost = isinstance(callee, Unknown) and callee.is_lost_module
        is_adder = isinstance(callee, Library) and callee.path.startswith(self.route_adders)
        if (is_lost or is_adder) and self.router.is_app:
            self.recorder.add(self.router, mount_of(self.recorder.implied_piece(), callee))


def alternatives(value: Value) -> Iterator[tuple[Conditions, Value]]:
    if not isinstance(value, Choice):
        yield (), value
        return
    for conditions, option in value.options:
        for more, one in alternatives(option):
            yield conditions + more, one


def flattened(value: Value, depth: int = 8) -> Iterator[tuple[Conditions, Value]]:
    """Yield the alternatives of a value, and of the items of a list."""
    for conditions, option in alternatives(value):
        if not isinstance(option, Seq):
            yield conditions, option
        elif depth:
            for item in option.items:
                yield from ((conditions + more, one) for more, one in flattened(item, depth - 1))


def router_of(value: Value) -> Router | None:
    """Return the router that a value is, even inside a library's wrapper."""
    while isinstance(value, Library) and value.wraps:
        value = value.wraps
    native = native_of(value.stand_in if isinstance(value, Unknown | Library) and value.stand_in else value)
    return native.router if isinstance(native, RouterValue) else None


def mount_of(piece: Piece, value: Value) -> Mount:
    """Return the mount of a router, or of a value that should be one."""
    if child := router_of(value):
        return Mount(piece=piece, child=child)
    reason = unknown_from(value).reason
    return Mount(piece=piece, child=None, reason=reason, is_foreign=isinstance(value, Library))


def _is_routed(owner: Router | None, value: Value) -> bool:
    """Say whether the value could be what a path leads to: a handler, a class of them, or another router."""
    is_handler = isinstance(value, Class) or innermost_function(value) is not None
    return is_handler or router_of(value) not in (None, owner)


def _is_declared(function: Closure) -> bool:
    """Say whether a function has a name of its own, as opposed to one that a factory makes."""
    return function.node.name is not None and (function.scope.parent is None or function.owner is not None)


def _name(value: Value) -> str | None:
    if isinstance(value, Library):
        module, _, rest = value.path.rpartition("/")[2].partition(".")
        return (
            (f"{module}.{rest}" if rest else module)
            if "(" in value.path
            else rest.rpartition(".")[2] or module
        )
    if isinstance(value, Obj | Class):
        cls = value if isinstance(value, Class) else value.cls
        return cls.qualified_name if cls else None
    function = innermost_function(value)
    if function is None:
        return None
    if isinstance(value, Closure) and value.alias:
        return value.alias
    return function.qualified_name if _is_declared(function) else _maker(function)


def _maker(function: Closure) -> str | None:
    return f"{function.scope.frame.name}(…)" if function.scope.frame.name else function.node.name


def _class_site(value: Value) -> ir.Site | None:
    cls = value.cls if isinstance(value, Obj) else value
    return cls.node.at if isinstance(cls, Class) else None
