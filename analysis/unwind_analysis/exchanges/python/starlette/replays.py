"""A step that sees nothing of the route does the same for every route, so it is evaluated once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.notes import Outcome, Step
from unwind_analysis.evaluate.values import Obj, Seq, Value
from unwind_analysis.exchanges.python.starlette.errors import own_routers
from unwind_analysis.exchanges.python.starlette.parts import Request
from unwind_analysis.routing.recorder import alternatives


class _Run(NamedTuple):
    step: Step
    outcomes: list[Outcome]
    # What the request's state and its scope hold afterwards.
    slots: list[dict[Hashable, Value]]
    mask: int


@dataclass(slots=True, eq=False)
class _Runs(Value):
    by_manner: dict[Hashable, _Run] = field(default_factory=dict)


def run_once(request: Request, subject: Hashable, run: Callable[[], Step]) -> Step:
    """What a middleware reads and touches is its own affair, and no part of any one endpoint."""
    exchange, session = request.exchange, request.exchange.session
    if not exchange.vm.allowance.shares_work:
        return run()
    notes, stores = exchange.notes, (request.state, request.scope)
    runs = session.once(("runs", subject, own_routers(exchange)[0]), _Runs)
    assert isinstance(runs, _Runs)
    held = tuple(entry for store in stores for entry in store.slots.items())
    manner = (exchange.linked.method, exchange.is_probe, exchange.is_anonymous, held)
    if known := runs.by_manner.get(manner):
        step = known.step.copy()
        notes.steps.append(step)
        notes.outcomes += (one.moved_to(step) for one in known.outcomes)
        session.memory.touched |= known.mask
        for store, slots in zip(stores, known.slots, strict=True):
            store.slots = dict(slots)
        return step
    claims, partial, touched = len(notes.claims), set(notes.partial), set(notes.touched)
    outcomes, others, paths_told = len(notes.outcomes), _others(request), request.paths_told
    with session.memory.apart():
        step = run()
        mask = session.memory.touched
    del notes.claims[claims:]
    notes.partial, notes.touched, step.reads = partial, touched, []
    is_alone = notes.steps[-1:] == [step] and _others(request) == others
    is_lasting = all(_is_lasting(one) for store in stores for one in store.slots.values())
    if is_alone and is_lasting and request.paths_told == paths_told:
        after = [dict(store.slots) for store in stores]
        runs.by_manner[manner] = _Run(step.copy(), notes.outcomes[outcomes:], after, mask)
    return step


def _others(request: Request) -> tuple[int, int]:
    return len(request.exchange.notes.offered), len(request.exchange.notes.rate_limits)


def _is_lasting(value: Value) -> bool:
    """An input belongs to one request, and a later step may change an object."""
    return not any(isinstance(one, Input | Part | Obj | Seq) for _, one in alternatives(value))
