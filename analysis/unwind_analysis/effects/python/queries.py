"""Queries that are built a clause at a time, and run only once their rows are wanted.

Where that happens is often not seen: in a template, say. So a query has a read from the start, which moves on
with each clause until a call is seen to run it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.effects.conditions import all_of
from unwind_analysis.evaluate.values import Condition
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step


@dataclass(slots=True, eq=False)
class Reading:
    step: Step
    holder: list[Step]
    conditions: frozenset[Condition]
    tests: tuple[str, ...]
    may_move: bool


class Query(NamedTuple):
    """`tests` must all hold for a row. `form` is its step's `query`."""

    entity: ir.Site | str | None
    name: str
    tests: tuple[str, ...] = ()
    reading: Reading | None = None
    form: Mapping[str, str] = {}

    @property
    def expression(self) -> str | None:
        return all_of(self.tests)

    def where(self, tests: Iterable[str]) -> Query:
        return self._replace(tests=(*self.tests, *tests))

    def formed(self, **form: str) -> Query:
        return self._replace(form={**self.form, **form})


def merged(queries: Sequence[Query]) -> Query:
    """Return what stands for a query that the arms of a branch have given different clauses."""
    shared = tuple(test for test in queries[0].tests if all(test in one.tests for one in queries))
    is_vague = any(one.tests != shared for one in queries)
    reading = next((one.reading for one in queries if one.reading and one.reading.may_move), None)
    form = _agreed([one.form for one in queries])
    return queries[0]._replace(tests=shared + (UNKNOWN,) * is_vague, reading=reading, form=form)


def _agreed(forms: Sequence[Mapping[str, str]]) -> dict[str, str]:
    stated = {key: text for one in forms for key, text in one.items()}
    return {
        key: text if all(one.get(key) == text for one in forms) else f"sometimes({text})"
        for key, text in stated.items()
    }


def read(tracer: Tracer, query: Query, *, is_run: bool) -> tuple[Query, Step]:
    """Show a query's read here. A clause that only some requests add leaves it where it is."""
    reading, conditions = query.reading, frozenset(tracer.vm.conditions)
    if reading and reading.may_move and not is_run and not conditions <= reading.conditions:
        if query.tests != reading.tests:
            reading.step.expression = all_of((*reading.tests, UNKNOWN))
        reading.step.query = _agreed([reading.step.query, query.form])
        return query, Step("compute")
    withdraw(query)
    step = tracer.add(Step("read", entity=query.entity, expression=query.expression, query=dict(query.form)))
    return query._replace(reading=Reading(step, tracer.current, conditions, query.tests, not is_run)), step


def withdraw(query: Query) -> None:
    """Take back a read that has not run. If the code has named the query, the name keeps a meaning."""
    reading = query.reading
    if reading is None or not reading.may_move:
        return
    step, reading.may_move = reading.step, False
    step.kind, step.entity = "compute", None
    step.expression = f"query({', '.join(filter(None, (query.name, all_of(reading.tests))))})"
    if step.result is None:
        reading.holder.remove(step)
