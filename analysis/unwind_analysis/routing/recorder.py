"""Turn the values that a framework model is called with into records."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import ClassVar, TypeVar

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import contradicts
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
from unwind_analysis.routing.records import Callee, FormerPath, Piece, Place, Record, Router, Variant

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

    def new_router(self, framework: str, *, is_app: bool, keeps_trailing_slash: bool) -> Router:
        vm = self.vm
        # In a subclass, the router is made by whoever calls the class, not by `super()`.
        calls = [call for call in vm.call_stack if not _calls_super(call)]
        at = calls[-1].at if calls else ir.Site("", (), 0)
        router = Router(framework, at, is_app, vm.conditions, vm.swept, keeps_trailing_slash)
        self.routers.append(router)
        return router

    def add(self, router: Router, record: SomeRecord, conditions: Conditions = ()) -> SomeRecord:
        every = (*self.vm.conditions, *record.piece.conditions, *conditions)
        record.conditions = tuple(dict.fromkeys(one for one in every if one not in router.born))
        record.swept = self.vm.swept
        if not contradicts(record.conditions, record.conditions):
            router.records.append(record)
        self.used_sites.update(call.at for call in self.vm.call_stack)
        return record

    def pieces(self, path: Value, syntax: PathSyntax, keyword: str = "path") -> list[Piece]:
        """Return each path that the value stands for. A path that is not known gives a piece with a gap."""
        found: list[Piece] = []
        for conditions, value in alternatives(path):
            is_text = isinstance(value, Const) and isinstance(value.value, str)
            sources = value.sources if isinstance(value, Const | Unknown) else ()
            place, is_literal = self._place(sources, keyword)
            piece = Piece(
                GAP, place, sources=sources, is_static=is_literal and is_text, conditions=conditions
            )
            if isinstance(value, Const) and is_text:
                piece = replace(piece, written=str(value.value), assumed=value.assumed)
            else:
                known = value.text if isinstance(value, Unknown) else None
                piece = replace(piece, written=known or GAP, reason=unknown_from(value).reason)
            found += _translate(piece, syntax)
        return found

    def implied_piece(self) -> Piece:
        """Return the empty path of a call that names none."""
        return Piece("", Place(self._place((), "")[0].call))

    def callee(self, value: Value, written: ir.Node | None = None, conditions: Conditions = ()) -> Callee:
        """Describe a middleware: by what the call says, else by what the value is."""
        function = innermost_function(value)
        is_named = isinstance(value, Closure | Bound) and function is not None and _is_declared(function)
        name = function.qualified_name if function and is_named else ir.label(written) or _name(value)
        definition = function.node.at if function else _class_site(value)
        return Callee(name, self._argument_place(written), definition, False, conditions)

    def handler(self, value: Value, written: ir.Node | None = None) -> Callee:
        function = innermost_function(next((one for _, one in alternatives(value)), value))
        if function is None:
            return self.callee(value, written)
        is_method = function.owner is not None
        return Callee(function.qualified_name, self._argument_place(written), function.node.at, is_method)

    def _argument_place(self, written: ir.Node | None) -> Place | None:
        call = self.vm.call_stack[-1] if self.vm.call_stack else None
        if not isinstance(call, ir.Call):
            return None
        return next((Place(call.at, n) for n, one in enumerate(call.arguments) if one is written), None)

    def _place(self, sources: tuple[ir.Site, ...], keyword: str) -> tuple[Place, bool]:
        """Find the call that users think of as the registration, and say whether it holds the path itself.

        That is not the innermost call when a helper or a subclass's method passes the path on.
        """
        stack = self.vm.call_stack
        calls = [call for frame in reversed(stack) if (call := _call_of(frame))]
        for call in calls:
            for position, argument in enumerate(call.arguments):
                if len(sources) == 1 and sources[0] in _literal_sites(argument):
                    return Place(call.at, position), True
        decorators = [call for call in calls if call.decorates]
        outside = [call for call in calls if not _calls_super(call)]
        if not (chosen := next(iter(decorators + outside + calls), None)):
            return Place(stack[-1].at if stack else ir.Site("", (), 0)), False
        named = (n for n, one in enumerate(chosen.arguments) if _keyword(one) == keyword)
        first = 0 if chosen.arguments and keyword == "path" and not _keyword(chosen.arguments[0]) else None
        return Place(chosen.at, next(named, first)), False


class RouterValue(Native):
    """The value that stands for a router while start-up runs."""

    is_wiring = True
    member_names: ClassVar[frozenset[str]]

    def __init__(self, recorder: Recorder, router: Router) -> None:
        super().__init__()
        self.recorder = recorder
        self.router = router

    def passed_to(self, callee: str) -> None:
        self.router.passed_to = self.router.passed_to or callee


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
    native = native_of(value.stand_in if isinstance(value, Unknown) and value.stand_in else value)
    return native.router if isinstance(native, RouterValue) else None


def _translate(piece: Piece, syntax: PathSyntax) -> list[Piece]:
    try:
        variants = syntax(piece.written)
    except ValueError as error:
        return [replace(piece, reason=piece.reason or str(error))]
    return [
        replace(piece, template=template, patterns=patterns, reason=piece.reason if GAP in template else None)
        for template, patterns in variants
    ]


def _call_of(frame: ir.Call | ir.Decorate) -> ir.Call | None:
    call = frame.decorator if isinstance(frame, ir.Decorate) else frame
    return call if isinstance(call, ir.Call) else None


def _calls_super(call: ir.Call | ir.Decorate) -> bool:
    return (
        isinstance(call, ir.Call)
        and isinstance(call.callee, ir.Member)
        and isinstance(call.callee.owner, ir.Super)
    )


def _keyword(argument: ir.Node) -> ir.Scalar:
    return (
        argument.key.value if isinstance(argument, ir.Pair) and isinstance(argument.key, ir.Literal) else None
    )


def _literal_sites(argument: ir.Node) -> set[ir.Site]:
    match argument:
        case ir.Literal(_, ir.Site() as at):
            return {at}
        case ir.Pair(_, value):
            return _literal_sites(value)
        case ir.ListOf(items):
            return {site for item in items for site in _literal_sites(item)}
    return set()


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
    return function.qualified_name if _is_declared(function) else _maker(function)


def _maker(function: Closure) -> str | None:
    return f"{function.scope.frame.name}(…)" if function.scope.frame.name else function.node.name


def _class_site(value: Value) -> ir.Site | None:
    cls = value.cls if isinstance(value, Obj) else value
    return cls.node.at if isinstance(cls, Class) else None
