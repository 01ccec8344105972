"""What writes through a model's class or a relation."""

import re

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.effects.ruby.active_record.assigning import assign
from unwind_analysis.effects.ruby.active_record.associations import as_columns, is_joined
from unwind_analysis.effects.ruby.active_record.filters import by_key
from unwind_analysis.effects.ruby.active_record.members import Members
from unwind_analysis.effects.ruby.active_record.query_call import QueryCall
from unwind_analysis.effects.ruby.active_record.saving import NOW, Saver
from unwind_analysis.effects.ruby.active_record.statements import statement_of
from unwind_analysis.effects.ruby.active_record.tracking import (
    Criteria,
    step_on,
)
from unwind_analysis.effects.ruby.reading import (
    THIS,
    all_spelled,
    fields,
    spelled,
)
from unwind_analysis.effects.sql import sql_texts, steps_of_sql
from unwind_analysis.evaluate.values import Seq
from unwind_analysis.shapes.steps import Step

_INSERTING = re.compile(r"(insert|upsert|import)(_all)?!?")
_DELETING = ("delete_all", "delete_by", "delete", "clear")
_DESTROYING = ("destroy_all", "destroy_by", "destroy")
_COUNTING = {"increment_counter": "+", "decrement_counter": "-"}
_ADDING = ("<<", "push", "append", "concat")


class Writing(QueryCall):
    def perform(self) -> Step | None:
        call, name, criteria = self._call, self._call.name, self._criteria
        link = criteria.link if criteria.is_whole else None
        if link and name in (*_ADDING, "delete", "delete_all", "clear", "replace"):
            return self._through_association()
        if inserting := _INSERTING.fullmatch(name):
            action = "upsert" if inserting[1] == "upsert" else "create"
            return self._statement(action, Criteria(), dict(criteria.presets) | fields(call))
        if name in _DELETING or name in _DESTROYING:
            tests = self._tests() if name.endswith("_by") else by_key(call) if "_" not in name else []
            criteria = criteria.narrowed(tests)
            if name in _DELETING:
                return self._statement("delete", criteria, {})
            if link and is_joined(link.association):
                return self._through_association()
            self._take_over()
            return Saver(self._tracer, self._row(), THIS).destroy(criteria.test or "true")
        if name in ("update", "update!"):
            return self._update_each()
        if name == "update_all":
            return self._statement("update", criteria, self._assignments())
        if name == "touch_all":
            columns = ["updated_at", *texts_of(Seq(call.arguments.positional))]
            return self._statement("update", criteria, dict.fromkeys(columns, NOW))
        if name in _COUNTING:
            values = {one: f"{one} {_COUNTING[name]} 1" for one in texts_of(call.arguments.get(0))}
            return self._statement("update", criteria.narrowed([f"id == {spelled(call, 1)}"]), values)
        if name == "update_counters" and (last := len(call.arguments.positional) - 1) >= 0:
            values = {
                column: f"{column} + {by}" for column, by in fields(call, last).items() if column != "touch"
            }
            return self._statement("update", criteria.narrowed([f"id == {spelled(call, 0)}"] * last), values)
        return None

    def _through_association(self) -> Step | None:
        link, name = self._criteria.link, self._call.name
        assert link
        self._take_over()
        members = Members(Saver(self._tracer, link.owner, link.name), link.association)
        if name in _ADDING:
            return members.append(self._call.arguments.get(0))
        if name == "replace":
            members.replace()
            return None
        dependent = link.association.options.get("dependent", "")
        manner = "delete" if dependent.startswith(("delete", "destroy")) else "nullify"
        among = [f"id == {one}.id" for one in all_spelled(self._call)] if "_" not in name else []
        return members.release(
            dependent if name == "delete" and dependent == "destroy" else manner, among[:1]
        )

    def _update_each(self) -> Step:
        call, row = self._call, self._row()
        has_key = len(call.arguments.positional) > 1
        self._read(self._criteria.narrowed([f"id == {spelled(call, 0)}"] * has_key)).result = "row"
        assign(call, row, int(has_key))
        return Saver(self._tracer, row, "row").save(is_strict=call.name.endswith("!"))

    def _assignments(self) -> dict[str, str]:
        text, parameters = statement_of(self._call)
        steps = (
            step for one in sql_texts(text) for step in steps_of_sql(f"UPDATE own SET {one}", parameters)
        )
        return next((one.values for one in steps if one.values), None) or fields(self._call)

    def _statement(self, action: str, criteria: Criteria, values: dict[str, str]) -> Step:
        self._take_over()
        step = step_on(self._session, "write", self._cls, action, criteria.test)
        step.values = as_columns(self._session, self._cls, values)
        return self._tracer.add(step)
