"""Starlette's route objects, and the `routes` list through which code reads, copies and removes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Builtin,
    Conditions,
    Const,
    Handler,
    Library,
    Native,
    Unknown,
    Value,
)
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder, flattened, mount_of
from unwind_analysis.routing.records import Mount, Piece, Place, Record, Route, Router

# As stand-ins, these make `isinstance` ask the value. A route that is not known stays so.
ROUTE_TYPES: dict[str, Handler] = dict.fromkeys(
    ("starlette.routing.Route", "starlette.routing.Mount", "fastapi.routing.APIRoute"),
    lambda *_: Unknown("it is a route that was not seen being made"),
)

_READER = "code that reads its routes"


class Entries(Native):
    """What `Route(…)` or `Mount(…)` is: records that wait to be put into a router."""

    is_wiring = True

    def __init__(self, records: list[Record]) -> None:
        super().__init__()
        self.records = records

    def is_a(self, class_name: str) -> bool:
        first = self.records[0] if self.records else None
        if not isinstance(first, Route):
            return class_name == "Mount"
        return class_name == "Route" or (class_name == "APIRoute" and not first.skips_prefix)


class RouteList(Entries):
    """`router.routes`. Put into another router as a whole, it is a mount."""

    def __init__(self, recorder: Recorder, router: Router) -> None:
        super().__init__([Mount(piece=Piece("", Place(router.at)), child=router)])
        self.recorder = recorder
        self.router = router

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "append" | "extend":
                return Builtin(lambda _, given: self.add(given.at(0)))
            case "insert":
                return Builtin(self._insert)
            case "remove":
                return Builtin(lambda _, given: self._remove(given.at(0)))
            case "pop":
                return Builtin(lambda _, given: self.delete(vm, given.get(0) or Const(-1)))
            case "clear":
                return Builtin(lambda *_: self.set_to(NONE))
            case "copy":
                return Builtin(lambda *_: vm.new_list(list(self._listed())))
        self.router.passed_to = self.router.passed_to or _READER
        return None

    def items(self) -> list[Value] | None:
        return list(self._listed())

    def delete(self, vm: Machine, key: Value) -> Value:
        listed = list(self._listed())
        position = key.value if isinstance(key, Const) and type(key.value) is int else None
        # A written position also counts the routes that FastAPI adds by itself.
        is_written = isinstance(key, Const) and bool(key.sources) and self.router.is_app
        if position is None or not -len(listed) <= position < len(listed) or (is_written and position >= 0):
            return self._remove(Unknown("a position is not known"))
        self._remove(listed[position])
        return listed[position]

    def add(self, entries: Value) -> Value:
        for conditions, entry in flattened(entries):
            if isinstance(entry, Entries):
                self.add_records(entry.records, conditions)
            elif isinstance(entry, Unknown) or (isinstance(entry, Library) and "WebSocket" not in entry.path):
                self.add_records([mount_of(self.recorder.implied_piece(), entry)], conditions)
        return NONE

    def add_records(self, records: list[Record], conditions: Conditions = ()) -> Value:
        for record in (one for one in records if not (isinstance(one, Mount) and one.child is self.router)):
            self.recorder.add(self.router, replace(record, skips_prefix=True), record.conditions + conditions)
        return NONE

    def set_to(self, entries: Value) -> Value:
        """Follow `router.routes = …`, which mostly keeps some of the routes that were there."""
        given = list(flattened(entries))
        kept = {
            id(one.original): when
            for when, one in given
            if isinstance(one, _Listed) and one.is_in(self.router)
        }
        is_vague = any(isinstance(one, Unknown | Library) for _, one in given)
        keeps_all = any(isinstance(one, RouteList) and one.router is self.router for _, one in given)
        for one in [] if keeps_all else list(self._listed()):
            when = kept.get(id(one.original))
            if when is None or any(condition not in self.recorder.vm.conditions for condition in when):
                one.remove(is_sure=when is None and not is_vague)
        for when, entry in given:
            if isinstance(entry, Entries) and not (isinstance(entry, _Listed) and entry.is_in(self.router)):
                self.add_records(entry.records, when)
        return NONE

    def _insert(self, vm: Machine, given: Arguments) -> Value:
        records, position = self.router.records, given.at(0)
        count = len(records)
        self.add(given.at(1))
        if isinstance(position, Const) and position.value == 0:
            records[:] = records[count:] + records[:count]
        return NONE

    def _remove(self, entries: Value) -> Value:
        for conditions, entry in flattened(entries):
            for one in [entry] if isinstance(entry, _Listed) else self._listed():
                one.remove(is_sure=one is entry and not conditions)
        return NONE

    def _listed(self) -> Iterator[_Listed]:
        leaves = _leaves(self.recorder.vm, self.router, (self.router,))
        return (_Listed(self, original, whole) for original, whole in leaves)


class _Listed(Entries):
    """One item of `router.routes`. Its record is a copy of `original` that has the whole path."""

    def __init__(self, owner: RouteList, original: Record, whole: Record) -> None:
        super().__init__([whole])
        self._owner = owner
        self.original = original

    def is_in(self, router: Router) -> bool:
        return self._owner.router is router

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        router, record = self._owner.router, self.records[0]
        # Code that reads a router's routes one by one may be copying them to another.
        router.passed_to = router.passed_to or _READER
        if name == "path" and GAP not in record.piece.template:
            return Const(
                record.piece.written if isinstance(record, Route) else record.piece.written.rstrip("/")
            )
        if name == "methods" and isinstance(record, Route) and record.methods:
            return vm.new_list([Const(method) for method in record.methods])
        # A search for a mount that may match any of them must not add routes to them all.
        is_sure = not vm.conditions_since(router.born)
        if name == "routes" and isinstance(record, Mount) and record.child and is_sure:
            return RouteList(self._owner.recorder, record.child)
        return None

    def remove(self, *, is_sure: bool) -> None:
        """Whether the routes of an included router can be removed depends on FastAPI's version."""
        vm, router = self._owner.recorder.vm, self._owner.router
        arisen = vm.conditions_since(router.born)
        if any(condition.is_dead for condition in arisen):
            return
        is_dead = is_sure and not arisen and any(one is self.original for one in router.records)
        wording = f"{'' if is_dead else 'unless '}it is removed from its router's `routes`"
        self.original.conditions += (circumstance(wording, is_dead=is_dead),)


def _leaves(vm: Machine, router: Router, above: tuple[Router, ...]) -> Iterator[tuple[Record, Record]]:
    """Yield each record below a router, less those that only include another, with its copy."""
    for record in list(router.records):
        vm.budget.step()
        if any(condition.is_dead for condition in record.conditions):
            continue
        child = record.child if isinstance(record, Mount) and not record.is_isolated else None
        found = [(record, record)]
        if child and child not in above:
            found = [(leaf, _under(record, whole)) for leaf, whole in _leaves(vm, child, (*above, child))]
        for prefix in [] if record.skips_prefix else router.prefixes:
            start = Record(piece=prefix, middleware=tuple(router.inherited), conditions=prefix.conditions)
            yield from ((leaf, _under(start, whole)) for leaf, whole in found)
        if record.skips_prefix or not router.prefixes:
            inherited = () if record.skips_prefix else tuple(router.inherited)
            yield from ((leaf, replace(one, middleware=inherited + one.middleware)) for leaf, one in found)


def _under(outer: Record, inner: Record) -> Record:
    first, second = outer.piece, inner.piece
    piece = replace(
        second,
        template=templates.join(first.template, second.template),
        written=first.written + second.written,
        patterns=first.patterns + second.patterns,
        sources=first.sources + second.sources,
        is_static=second.is_static and not first.template,
        reason=first.reason or second.reason,
    )
    middleware, conditions = outer.middleware + inner.middleware, outer.conditions + inner.conditions
    return replace(inner, piece=piece, middleware=middleware, conditions=conditions)
