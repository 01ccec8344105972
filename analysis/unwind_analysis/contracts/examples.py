"""Word a trace for people, and as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any

from unwind_analysis.contracts.evaluating import Row, State
from unwind_analysis.contracts.expressions import INPUT, NOW, SELF, Column, Scalar, Value
from unwind_analysis.contracts.kinds import INT, Type
from unwind_analysis.contracts.nodes import Clause, Entity
from unwind_analysis.contracts.outcomes import Example
from unwind_analysis.contracts.running import Step, Trace

# No clause can name a moment, so any will do as time 0.
_EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
_LONGEST_TEXT = 40
_FARTHEST_SECONDS = 10**10


def example_of(trace: Trace, entities: Mapping[str, Entity], clauses: Sequence[Clause]) -> Example:
    """The lines have only the fields that these clauses read."""
    read = [
        one.expression
        for one in clauses
        if one.expression and one.implied not in ("clock", "length", "input")
    ]
    read += [one.expression for one in clauses[:1] if one.expression]
    wording = _Wording(
        entities,
        {column for one in read for column in one.columns()},
        any(NOW in one.variables() for one in read),
    )
    nothing: State = {name: {} for name in trace.start}
    lines = [f"given  {one}" for one in wording.changes(nothing, trace.start, "")]
    for before, step in zip(trace.states, trace.steps, strict=False):
        lines += [
            f"call   {wording.call(step)}",
            *(f"then   {one}" for one in wording.changes(before, step.state, "new ")),
        ]
    steps = [
        {
            "operation": one.operation.id,
            "row": _plain(one.variables.get(SELF), INT),
            "input": {name: _plain(value, kind) for name, value, kind in _inputs(one)},
            "now": _plain(one.variables.get(NOW), one.operation.variable_types[NOW]),
            "state": _data(one.state, entities),
        }
        for one in trace.steps
    ]
    return Example(tuple(lines), {"start": _data(trace.start, entities), "steps": steps})


class _Wording:
    def __init__(self, entities: Mapping[str, Entity], shown: set[Column], is_timed: bool) -> None:
        self._entities = entities
        self._shown = shown
        self._is_timed = is_timed

    def call(self, step: Step) -> str:
        operation, types = step.operation, step.operation.variable_types
        given = ", ".join(f"{name} = {_spelled(value, kind)}" for name, value, kind in _inputs(step))
        text = f"{operation.name}({given})"
        if operation.has_row and operation.action != "create":
            text += f" on {_spelled(step.variables[SELF], types[SELF])}"
        return text + f" at {_spelled(step.variables.get(NOW), types[NOW])}" * self._is_timed

    def changes(self, before: State, after: State, mark: str) -> Iterator[str]:
        for name, entity in self._entities.items():
            for key in sorted(before[name].keys() | after[name].keys()):
                title, former = _spelled(key, entity.row_type), before[name].get(key)
                if key not in after[name]:
                    yield f"{title} is gone"
                elif (fields := self._fields(entity, after[name][key], former)) or former is None:
                    yield f"{mark * (former is None)}{title}{f': {fields}' * bool(fields)}"

    def _fields(self, entity: Entity, row: Row, former: Row | None) -> str:
        own = (
            one
            for one in entity.fields.values()
            if one.name in row and (entity.name, one.name) in self._shown
        )
        changed = (one for one in own if former is None or former.get(one.name) != row[one.name])
        return ", ".join(f"{one.name} = {_spelled(row[one.name], one.type)}" for one in changed)


def _inputs(step: Step) -> Iterator[tuple[str, Value, Type]]:
    own = (one for one in step.operation.inputs.values() if INPUT + one.name in step.variables)
    return ((one.name, step.variables[INPUT + one.name], one.type) for one in own)


def _spelled(value: Value, kind: Type) -> str:
    if isinstance(value, frozenset):
        return (
            f"{{{', '.join(_spelled(one, kind.item or INT) for one in sorted(value))}}}" if value else "set()"
        )
    if isinstance(value, str):
        is_long = len(value) > _LONGEST_TEXT
        text = value[: _LONGEST_TEXT // 2] + "…" if is_long else value
        spelled = (
            json.dumps(text, ensure_ascii=not text.isprintable()) + f" ({len(value)} characters)" * is_long
        )
    else:
        spelled = str(_plain(value, kind))
    return f"{kind.entity} {spelled}" if kind.entity and value is not None else spelled


def _plain(value: Value, kind: Type) -> Any:
    """A fraction that no decimal spells is a text, such as `1/3`."""
    if isinstance(value, frozenset):
        return [_plain(one, kind.item or INT) for one in sorted(value)]
    if isinstance(value, int | Fraction) and kind.kind in ("time", "date"):
        seconds = Fraction(value) * (24 * 60 * 60 if kind.kind == "date" else 1)
        if abs(seconds) < _FARTHEST_SECONDS:
            moment = _EPOCH + timedelta(seconds=float(seconds))
            return (
                moment.date().isoformat()
                if kind.kind == "date"
                else moment.isoformat().replace("+00:00", "Z")
            )
    if not isinstance(value, Fraction):
        return value
    if value.denominator == 1:
        return value.numerator
    return (
        float(value)
        if abs(value) < _FARTHEST_SECONDS and Fraction(repr(float(value))) == value
        else str(value)
    )


def _data(state: State, entities: Mapping[str, Entity]) -> dict[str, list[dict[str, Any]]]:
    def row_data(entity: Entity, key: Scalar, row: Row) -> dict[str, Any]:
        return {entity.key: key} | {
            one.name: _plain(row[one.name], one.type) for one in entity.fields.values() if one.name in row
        }

    return {
        name: [row_data(entities[name], key, rows[key]) for key in sorted(rows)]
        for name, rows in state.items()
    }
