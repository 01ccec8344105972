"""A call of a method of a model's class or of a relation.

A relation is read where it is written down. Each call in a chain takes back the read of the one before it.
"""

from dataclasses import replace

from unwind_analysis.effects.ruby.active_record.filters import by_key, tests_of
from unwind_analysis.effects.ruby.active_record.tracking import (
    Criteria,
    Query,
    Tracked,
    step_on,
)
from unwind_analysis.effects.ruby.reading import receiver_node, subject
from unwind_analysis.evaluate.values import Obj, Seq
from unwind_analysis.flows.effect import Call
from unwind_analysis.shapes.steps import Step


class QueryCall:
    def __init__(self, call: Call, owner: Query) -> None:
        self._call, self._tracer, self._session = call, call.tracer, call.tracer.vm.session
        self._cls, self._owner = owner.row.cls, owner
        node = receiver_node(call)
        self._is_chained = owner.node is None or owner.node is node
        self._criteria = owner.criteria
        if not self._is_chained:
            # The variable may hold the relation of any arm of a branch.
            self._criteria = replace(owner.criteria, filters=(f"id in {subject(call)}",))

    def _read(self, criteria: Criteria) -> Step:
        self._take_over()
        return self._tracer.add(step_on(self._session, "read", self._cls, test=criteria.test))

    def _tests(self) -> list[str]:
        call = self._call
        is_key = call.name == "exists?" and not isinstance(call.arguments.get(0), Obj | Seq)
        return by_key(call) if is_key else tests_of(call, self._cls)

    def _row(self) -> Tracked:
        return Tracked(self._session, self._cls, was_new=False, selected=self._owner.row.selected)

    def _take_over(self) -> None:
        if self._is_chained:
            self._owner.withdraw(self._tracer)
