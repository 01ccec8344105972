"""A helper that answers with an error, as after each `if err != nil`, is followed once for a route."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.notes import Outcome, Step
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.evaluate.values import NONE, TRUE, Const, Value
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.go.errors import Fault

if TYPE_CHECKING:
    from unwind_analysis.exchanges.go.visit import Visit

WRITTEN = "<written>"


class _Refusal(NamedTuple):
    step: Step
    outcomes: list[Outcome]
    slots: dict[Hashable, Value]


class Refusals:
    """The helpers have no results, and are known by their definitions."""

    def __init__(self) -> None:
        self._known: dict[Hashable, _Refusal] = {}

    def follow(self, visit: Visit, helper: Hashable, given: list[Value], call: Callable[[], Value]) -> Value:
        exchange, key = visit.exchange, (helper, *map(_outline, given))
        outcomes = exchange.notes.outcomes
        # A probe of inputs asks only whether the request can still succeed, and not how it fails.
        known = self._known.get(helper if exchange.absent else key)
        is_alike = any(isinstance(one, Fault) for one in given) if exchange.absent else None not in key
        if known and is_alike and (exchange.absent or known.step is exchange.current):
            outcomes += [one._replace(step=exchange.current) for one in known.outcomes if exchange.absent]
            for slot, value in known.slots.items():
                visit.vm.write(visit, slot, value)
            return NONE
        before, count = dict(visit.slots), len(outcomes)
        result = call()
        has_error = any(isinstance(one, Fault) for one in given)
        is_refusal = outcomes[count:] and all(one.status[0] in "45" for one in outcomes[count:])
        if is_refusal and (has_error or visit.slots.get(WRITTEN) is TRUE):
            changed = {slot: value for slot, value in visit.slots.items() if value is not before.get(slot)}
            refusal = _Refusal(exchange.current, outcomes[count:], changed | {WRITTEN: TRUE})
            self._known |= dict.fromkeys((key, helper) if has_error else (key,), refusal)
        return result


def _outline(value: Value) -> Hashable:
    """Return what of an argument can choose the answer, or None if that is not known. A message cannot."""
    if isinstance(value, Part):
        return type(value).__name__
    if isinstance(value, Fault):
        return "any error" if value.is_opaque else value
    is_message = isinstance(value, Const) and isinstance(value.value, str) and " " in value.value
    if is_message or (type(value) is Shaped and value.schema is schemas.STRING):
        return "a message"
    return (value.value,) if isinstance(value, Const) else None
