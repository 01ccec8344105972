"""Follow each way through a handler's steps, to a refusal or to what it has written."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.limits import MAX_RESTATED_STEPS
from unwind_analysis.operations.classifying import quoted
from unwind_analysis.operations.restating import outline
from unwind_analysis.operations.restating.evaluating import Evaluator, parsed
from unwind_analysis.operations.restating.outline import has_kind, walk
from unwind_analysis.operations.restating.rows import Change, change_of, row_of
from unwind_analysis.operations.restating.values import (
    ALWAYS,
    Fields,
    Part,
    Row,
    Test,
    Value,
    constant,
    field_named,
)
from unwind_analysis.shapes.rules import UnrestatableError
from unwind_model.flows import Step

_LEAVING = ("throw", "respond", "return")
# What the drivers call the number of rows that a statement has changed.
_COUNTS = ("rowsAffected", "affected", "rowCount", "rowcount", "count", "changes")


class Ending(NamedTuple):
    """`writes` has the entity of each, and `change` the first, if understood. A lost way may do anything."""

    step: Step | None = None
    writes: tuple[str | None, ...] = ()
    change: Change | None = None
    is_lost: bool = False


class Branch(NamedTuple):
    """A `test` that cannot be restated is None."""

    test: Test | None
    step: Step
    then: "Ways"
    otherwise: "Ways"


Ways = Branch | Ending


class _Return(NamedTuple):
    """The end of a call's steps, with the names of its caller."""

    call: Step
    names: Mapping[str, Value]


_Pending = tuple[Step | _Return, ...]


class Walker:
    """`doubts` gathers why the ways may not be all that the handler does. Each completes "it"."""

    def __init__(self, steps: Sequence[Step], returns_at: Callable[[Step], bool]) -> None:
        self._returns_at = returns_at
        self.doubts: list[str] = []
        # The ids of the writes that some way comes to.
        self.reached: set[int] = set()
        self._left = MAX_RESTATED_STEPS
        results = (one.result or "" for one in walk(steps) if one.kind == "compute")
        self._computed = {one.rpartition(".")[2] for one in results if "." in one}

    def follow(self, pending: _Pending, values: Evaluator, done: Ending) -> Ways:
        while pending:
            step, pending, self._left = pending[0], pending[1:], self._left - 1
            if self._left < 0:
                return self._lost("has too many ways through it")
            if isinstance(step, _Return):
                values = replace(values, names=step.names).naming(step.call.result, None)
            elif step.kind == "respond" and _goes_on(pending, has_returned=self._returns_at(step)):
                return self._lost("may write after it has answered")
            elif step.kind in ("throw", "respond"):
                return self._end(step, values, done)
            elif step.kind == "return":
                ends = ((at, one) for at, one in enumerate(pending) if isinstance(one, _Return))
                position, end = next(ends)
                result = values.attempt(step.expression or "null")
                values, pending = replace(values, names=end.names), pending[position + 1 :]
                values = values.naming(end.call.result, result)
            elif step.kind == "condition" and not self._is_aside(step, values, done):
                return self._branch(step, pending, values, done)
            elif step.kind == "write":
                return self._write(step, pending, values, done)
            elif (
                step.kind in ("call", "transaction") and step.steps and not self._is_aside(step, values, done)
            ):
                if any(one.kind == "catch" and not outline.gives_up(one) for one in step.steps):
                    return self._lost("handles a failure in its own way")
                self._note(step, done)
                if step.kind == "call":
                    pending, values = (_Return(step, values.names), *pending), _entered(values, step)
                pending = (*step.steps, *pending)
            elif step.kind != "catch" and has_kind(step.steps, "write"):
                return self._lost(f"writes within {quoted(step.expression or step.name)}")
            elif step.kind == "loop" and has_kind(step.steps, "return", "respond"):
                return self._lost(f"may end within {quoted(step.expression)}")
            elif step.kind != "catch":
                values = self._plain(step, values, done)
        return self._end(None, values, done)

    def _is_aside(self, step: Step, values: Evaluator, done: Ending) -> bool:
        """Say whether it can be passed over, at the price of its results."""
        inner = [*(step.steps or ()), *(step.otherwise or ())]
        if has_kind(inner, "write", "throw", "respond") or (
            step.kind != "call" and has_kind(inner, "return")
        ):
            return False
        if step.kind == "condition":
            return bool(done.writes) or not has_kind(inner, "compute", "read") or not _test(step, values)
        return bool(done.writes) or (step.kind == "call" and not step.result)

    def _branch(self, step: Step, pending: _Pending, values: Evaluator, done: Ending) -> Ways:
        test = _test(step, values)
        if test and isinstance(test.yes, bool):
            return self.follow(
                (*((step.steps if test.yes else step.otherwise) or ()), *pending), values, done
            )
        known = test or ALWAYS
        then = self.follow((*(step.steps or ()), *pending), values.knowing(known.known_if_yes), done)
        otherwise = self.follow((*(step.otherwise or ()), *pending), values.knowing(known.known_if_no), done)
        return Branch(test, step, then, otherwise)

    def _write(self, step: Step, pending: _Pending, values: Evaluator, done: Ending) -> Ways:
        self.reached.add(id(step))
        entity, exists = values.context.entities.get(step.target or ""), ALWAYS
        try:
            if entity is None or done.writes or step.action not in ("create", "update", "delete"):
                raise UnrestatableError
            if step.action != "create":
                # A session does not name a row that was changed elsewhere. To set another's field is a doubt.
                is_set = (step.query or {}).get("row") == "?" and {*(step.values or "?")} <= self._computed
                row = values.context.own if is_set else row_of(values, step, entity)
                if not (row and row.is_own and row.entity is entity):
                    raise UnrestatableError
                values.context.is_own_written = True
                exists = ALWAYS if "row" in (step.query or {}) else row.exists
            change = change_of(values, step, entity, self._computed)
        except UnrestatableError:
            what = "writes more than once" if done.writes else f"writes {quoted(step.name)} in a way that"
            self.doubts.append(what if done.writes else f"{what} cannot be restated")
            return self.follow(
                pending, values.naming(step.result, None), done._replace(writes=(*done.writes, step.target))
            )

        def result(count: int) -> Value:
            is_row = (step.query or {}).get("gives") in ("one", "required")
            found = Row(entity, ALWAYS if count else ALWAYS.negated)
            return found if is_row else Fields(dict.fromkeys(_COUNTS, constant(count)))

        after = replace(values, assigned={}).naming(step.result, result(1))
        written = self.follow(pending, after, Ending(None, (entity.id,), change))
        if exists.yes is True:
            return written
        return Branch(
            exists, step, written, self.follow(pending, values.naming(step.result, result(0)), done)
        )

    def _plain(self, step: Step, values: Evaluator, done: Ending) -> Evaluator:
        entity = values.context.entities.get(step.target or "")
        gives, given = (step.query or {}).get("gives"), values.attempt(step.expression)
        if step.kind == "read" and entity and outline.gives_a_row(step) and not done.writes:
            try:
                row = row_of(values, step, entity)
            except UnrestatableError:
                row = None
            if row and gives is None and row.key is None:
                row = None
            if gives == "required" and not (row and row.exists.yes is True):
                self.doubts.append(f"needs a row of {quoted(step.name)}")
            return values.naming(step.result, row)
        if step.kind == "compute":
            owner, _, name = (step.result or "").rpartition(".")
            if not owner:
                return values.naming(name, given)
            holder = values.attempt(owner)
            if isinstance(holder, Row) and holder.is_own and (own := field_named(holder.entity, name)):
                return replace(values, assigned={**values.assigned, own.name: given})
        is_dump = step.name in ("dict", "model_dump") and step.values in (None, {"exclude_unset": "true"})
        if step.kind == "convert" and is_dump and isinstance(given, Part):
            return values.naming(step.result, replace(given, is_as_sent=bool(step.values)))
        if (
            step.kind == "validate"
            and isinstance(given, Part)
            and not has_kind(step.steps, "call", "compute")
        ):
            return values.naming(step.result, Fields({"success": constant(True), "data": given}))
        for one in walk([step]):
            self._note(one, done)
        # A function's own names are not its caller's.
        for one in [step] if step.kind == "call" else walk([step]):
            values = values.naming(one.result, None)
        return values

    def _note(self, step: Step, done: Ending) -> None:
        """Before the write, what has no step may change a value or refuse."""
        if done.writes:
            return
        unshown = [one for one in step.unshown or () if not outline.is_idle(one)]
        if step.ending == "library" and not step.result and not outline.is_idle(step.name or ""):
            unshown.append(step.name or "")
        self.doubts += (f"also does {quoted(one)}, which is not modelled" for one in unshown)
        if step.kind == "compute" and "." in (step.result or ""):
            self.doubts.append(f"sets {quoted(step.result)}")
        if step.kind in ("validate", "throw"):
            self.doubts.append(f"may be refused by {quoted(step.name)}")

    def _end(self, step: Step | None, values: Evaluator, done: Ending) -> Ending:
        if step and has_kind(step.steps, "write"):
            self.doubts.append(f"writes on the way to {quoted(step.name)}")
        if values.assigned and not (step and outline.is_refusal(step)):
            self.doubts.append(f"sets {quoted(next(iter(values.assigned)))}, and no step writes that")
        if step and outline.is_refusal(step) and done.writes:
            self.doubts.append("may refuse after it has written")
        return done._replace(step=step)

    def _lost(self, doubt: str) -> Ending:
        self.doubts.append(doubt)
        return Ending(is_lost=True)


def _test(step: Step, values: Evaluator) -> Test | None:
    """A session writes a row if it has `changed`, and to write no field is the same as not to write."""
    if re.fullmatch(r"changed\(\w+\)", step.expression or ""):
        return None if any("*" in (one.values or ()) for one in walk(step.steps)) else ALWAYS
    try:
        return values.test(parsed(step.expression))
    except UnrestatableError:
        return None


def _goes_on(pending: _Pending, *, has_returned: bool) -> bool:
    """Say whether a write may follow, as it does where a `return` was forgotten."""
    for step in pending:
        if isinstance(step, _Return):
            has_returned = False
        elif not has_returned and step.kind != "catch":
            if has_kind([step], "write"):
                return True
            has_returned = step.kind in _LEAVING
    return False


def _entered(values: Evaluator, call: Step) -> Evaluator:
    given = {name: name for name in call.shared or ()} | (call.values or {})
    return replace(values, names={name: values.attempt(text) for name, text in given.items()})
