"""Most middleware does the same for every route, and is most of a request's work. So it is run only once.

It is first run without being told the path. One that tests the path and may refuse is run for each route.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.evaluate.values import Choice, Const, Obj, Value
from unwind_analysis.exchanges.go.visit import Visit
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.go.values import Withheld


@dataclass(slots=True)
class _Record:
    """`notes` are only what the step added, and `slots` the visit's once it had run."""

    step: Step
    notes: Notes
    slots: dict[Hashable, Value]
    mask: int


class Replays:
    """It lives as long as one machine, which ends when any code that it read changes."""

    def __init__(self) -> None:
        self._records: dict[Hashable, _Record | None] = {}
        # Those that depend on the path still serve the probes of one route.
        self._route: LinkedRoute | None = None
        self._of_route: dict[Hashable, _Record | None] = {}

    def run(self, visit: Visit, callee: Callee, action: Callable[[], object]) -> None:
        """Have the effects that `action` has on the current step."""
        exchange = visit.exchange
        if not visit.vm.allowance.shares_work:
            action()
            return
        state = frozenset((key, _outline(value)) for key, value in visit.slots.items())
        route = (
            exchange.linked.method,
            exchange.framework,
            exchange.current.is_by_default,
            exchange.is_anonymous,
        )
        key = (callee.value, callee.place, route, visit.is_guarded, tuple(exchange.notes.offered), state)
        if self._route is not exchange.linked:
            self._route, self._of_route = exchange.linked, {}
        lacks_inputs = exchange.is_probe and not exchange.is_anonymous
        if key not in self._records and not lacks_inputs:
            self._records[key] = _record(visit, action, Withheld(schemas.STRING))
        if not self._records.get(key) and key not in self._of_route and not lacks_inputs:
            self._of_route[key] = _record(visit, action, None)
        record = self._records.get(key) or self._of_route.get(key)
        # Only one that can refuse behaves differently without an input.
        claims = record.notes.claims if record and record.notes.outcomes else ()
        if record is None or any((one.location, one.path) in exchange.absent for one in claims):
            action()
        else:
            _replay(visit, record)


def _record(visit: Visit, action: Callable[[], object], path: Withheld | None) -> _Record | None:
    """Run the step aside, leaving the request as it was."""
    exchange, memory = visit.exchange, visit.vm.memory
    notes, current, slots = exchange.notes, exchange.current, visit.slots
    step, own = current.copy(), Notes(offered=list(notes.offered))
    own.steps = [*notes.steps[:-1], step]
    exchange.notes, exchange.current, visit.slots = own, step, dict(slots)
    visit.withheld_path, visit.is_particular = path, False
    bindings = list(visit.binder.bindings)
    try:
        with memory.apart():
            action()
            mask = memory.touched
        written = {key: _snapshot(value) for key, value in visit.slots.items() if value is not slots.get(key)}
    finally:
        exchange.notes, exchange.current, visit.slots, visit.withheld_path = notes, current, slots, None
    visit.is_particular |= len(visit.binder.bindings) > len(bindings)
    visit.binder.bindings = bindings
    del own.offered[: len(notes.offered)]
    may_guard = step.schemes or step.extractor or step.reads_identity or step.is_opaque or own.outcomes
    held = (one for value in written.values() for _, one in alternatives(value))
    is_tied = visit.is_particular or own.has_reached_handler or any(isinstance(one, Part) for one in held)
    return None if is_tied or (path and path.is_used and may_guard) else _Record(step, own, written, mask)


def _replay(visit: Visit, record: _Record) -> None:
    notes, step = visit.exchange.notes, visit.exchange.current
    visit.vm.memory.touched |= record.mask
    identity = step.name, step.at, step.is_conditional
    own = record.notes.copied(record.step, step)
    step.name, step.at, step.is_conditional = identity
    own.rate_limits = [one._replace(name=step.name) for one in own.rate_limits]
    notes.add(own)
    for key, value in record.slots.items():
        visit.vm.write(visit, key, _snapshot(value))


def _snapshot(value: Value) -> Value:
    """What a request writes into a struct is taken back at its end, and an input is that request's."""
    if isinstance(value, Choice):
        return type(value)(tuple((when, _snapshot(one)) for when, one in value.options))
    if isinstance(value, Obj) and value.cls:
        slots = {
            name: Shaped(one.schema) if isinstance(one, Input) else one for name, one in value.slots.items()
        }
        return Obj(value.cls, is_open=value.is_open, slots=slots)
    return Shaped(value.schema) if isinstance(value, Input) else value


def _outline(value: Value) -> Hashable:
    if isinstance(value, Choice):
        return tuple(_outline(one) for _, one in value.options)
    if isinstance(value, Obj) and value.cls:
        return value.cls, frozenset(
            (name, one.value) for name, one in value.slots.items() if isinstance(one, Const)
        )
    return type(value).__name__, value.value if isinstance(value, Const) else None
