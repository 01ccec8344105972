"""Match the statuses that code sets with the bodies that it gives elsewhere, by the branches around both."""

from collections.abc import Sequence
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.values import Choice, Conditions, Const, Value, next_serial

OK = Const(200)

_CALLBACK = "if a callback runs"


class Setting(NamedTuple):
    """A status or a body, with the conditions under which it was set."""

    conditions: Conditions
    value: Value
    at: ir.Site | None
    serial: int = 0


class Statuses:
    """The statuses that have been set and not yet sent."""

    def __init__(self, exchange: Exchange) -> None:
        self.pending: list[Setting] = []
        self._exchange = exchange

    def set(self, status: Value) -> None:
        conditions = self._exchange.vm.conditions
        self.pending = [one for one in self.pending if one.conditions != conditions]
        self.pending.append(Setting(conditions, status, self._exchange.here, next_serial()))

    def current(self, default: Value = OK, exits: Sequence[Conditions] = ()) -> Value:
        """Return the status that holds here. One that was set on the way to another of `exits` does not."""
        found = self._holding(exits)
        values = [one.value for one in found]
        if not _is_certain(found, self._exchange.vm.conditions, exits):
            values.append(default)
        return values[0] if len(values) == 1 else Choice(tuple(((), one) for one in values))

    def take(self, default: Value = OK) -> Value:
        """Return the status of a response that is sent here."""
        status, here = self.current(default), self._exchange.vm.conditions
        self.pending = [one for one in self.pending if one.conditions != here]
        return status

    def take_failure(self) -> Value | None:
        """Return the error status that was set just before a throw, and not after the branch that throws."""
        here = self._exchange.vm.conditions
        found = [
            one
            for one in self._holding(())
            if is_failure(one.value) and all(c in one.conditions or c.token > one.serial for c in here)
        ]
        self.pending = [one for one in self.pending if one not in found]
        return found[0].value if found else None

    def drain(self, exits: Sequence[Conditions] = (), *, only_failures: bool = True) -> None:
        """Respond with the statuses that went with no body."""
        exchange, used = self._exchange, list[Setting]()
        for conditions in exits:
            with exchange.vm.under(conditions):
                used += self._holding(exits)
        for one in self.pending:
            if one not in used and (is_failure(one.value) or not only_failures):
                with exchange.vm.under(one.conditions):
                    exchange.respond(Reply(one.value, at=one.at))
        self.pending = []

    def _holding(self, exits: Sequence[Conditions]) -> list[Setting]:
        """A branch that sets an error status seldom goes on, and one that throws leaves no condition."""
        here, found = self._exchange.vm.conditions, list[Setting]()
        for one in reversed(self.pending):
            if is_implied(one.conditions, here):
                return [*found, one]
            is_taken = contradicts(one.conditions, here) or any(is_implied(one.conditions, e) for e in exits)
            if not is_taken and not is_failure(one.value):
                found.append(one)
        return found


def is_implied(conditions: Conditions, by: Conditions) -> bool:
    return all(one in by for one in conditions)


def is_failure(status: Value | None) -> bool:
    return all(one[0] in "45" for one in statuses_of(status))


def _is_certain(found: list[Setting], here: Conditions, exits: Sequence[Conditions]) -> bool:
    """Say whether one was set on the way here, in a callback, or in each arm of a branch that goes on."""
    arms = [*exits, *(one.conditions for one in found)]
    return any(
        is_implied(one.conditions, here)
        or any(each.wording == _CALLBACK and each not in here for each in one.conditions)
        or any(contradicts(one.conditions[-1:], other[-1:]) for other in arms)
        for one in found
    )
