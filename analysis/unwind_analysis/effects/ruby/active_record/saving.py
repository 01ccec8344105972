"""What a save, a destroy or a touch does, in the order in which Active Record does it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from unwind_analysis.effects.ruby.active_record.associations import (
    as_columns,
    criteria_of,
    foreign_key,
)
from unwind_analysis.effects.ruby.active_record.members import Members, collection_behind
from unwind_analysis.effects.ruby.active_record.statements import after_commit, committing
from unwind_analysis.effects.ruby.active_record.tracking import Link, Tracked, always_held, step_on
from unwind_analysis.effects.ruby.callbacks import AFTER_COMMIT, SAVE, run_callbacks, supposing, validate
from unwind_analysis.evaluate.values import Library
from unwind_analysis.exchanges.ruby.macros import macros_of
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.records import Association, target_of
from unwind_analysis.shapes.steps import Step

NOW = "now()"

# In a tracer's state: the classes from which a write has spread to here.
_SPREAD = "spread"
# How many associations away a destroy or a touch is followed.
_FARTHEST = 3
_ACTIONS = {True: "create", False: "update", None: SAVE}
_TAGGING = ("acts_as_taggable", "acts_as_taggable_on", "acts_as_ordered_taggable")


class Saver:
    """`name` is the expression by which the code knows the row."""

    def __init__(self, tracer: Tracer, row: Tracked, name: str) -> None:
        self.tracer = tracer
        self.session = tracer.vm.session
        self.row = row
        self.name = name

    def of(self, row: Tracked, name: str) -> "Saver":
        return Saver(self.tracer, row, name)

    def validate(self) -> Step | None:
        """What a row that has not changed went through before is not shown again."""
        row, now = self.row, self.tracer.vm.conditions
        if row.validated and always_held(row.validated[0], now) and row.validated[1] == len(row.changes):
            return validate(self.tracer, row, None)
        action = _ACTIONS[row.is_new]
        self._run("before_validation", action=action)
        step = validate(self.tracer, row, action)
        self._run("after_validation", action=action)
        row.validated = now, len(row.changes)
        return step

    def save(self, *, validates: bool = True, is_strict: bool = False) -> Step:
        row, tracer, action = self.row, self.tracer, _ACTIONS[self.row.is_new]
        if validates and self.validate() and is_strict:
            with supposing(tracer, f"not {self.name}.valid"):
                tracer.vm.note_thrown(Library("ActiveRecord::RecordInvalid"))
        attached, row.attached = row.attached, []
        with committing(tracer):
            for association, parent in attached:
                if association.kind == "belongs_to" and parent.is_new:
                    self.of(parent, f"{self.name}.{association.name}").save(validates=False)
            self._run("before_save", "around_save", action=action)
            self._run("before_create", "around_create", "before_update", "around_update", action=action)
            values = row.unsaved()
            row.note_saved()
            step = self.write(action, {k: v for k, v in values.items() if not self._association_behind(k)})
            self._commit(action)
            self._reach_parents("+" if action == "create" else None)
            for association, child in attached:
                if association.kind != "belongs_to" and (child.is_new or not child.saves):
                    Members(self, association).add(child, validates=False)
            for name in values:
                self._save_nested(name, action)
            self._run("after_create", "after_update", action=action)
            self._run("after_save", action=action)
        return step

    def destroy(self, test: str | None = None) -> Step:
        with committing(self.tracer):
            self._run("before_destroy", "around_destroy", action="destroy")
            self._release(are_parents=False)
            if macros_of(self.tracer.vm, self.row.cls, "acts_as_paranoid"):
                step = self.write("update", {"deleted_at": NOW}, test)
            else:
                step = self.write("delete", {}, test)
            self._commit("destroy")
            self._reach_parents("-")
            self._release(are_parents=True)
            self._run("after_destroy", action="destroy")
        return step

    def touch(self, columns: list[str], test: str | None = None, presence: str | None = None) -> Step:
        """`presence` is the test of whether there is such a row, where there may be none."""
        record = self.row.record
        has_stamp = not record or not record.columns or "updated_at" in record.columns
        with committing(self.tracer):
            with self._given(presence):
                step = self.write("update", dict.fromkeys([*["updated_at"] * has_stamp, *columns], NOW), test)
                self._reach_parents(None)
                self._run("after_touch")
            self._commit("update", presence)
        return step

    def write(self, action: str, values: dict[str, str], test: str | None = None) -> Step:
        """Add the row's own statement, and nothing that a callback does."""
        own = None if action == "create" else test or f"id == {self.name}.id"
        step = step_on(self.session, "write", self.row.cls, action, own)
        step.values = as_columns(self.session, self.row.cls, values)
        return self.tracer.add(step)

    def _release(self, *, are_parents: bool) -> None:
        with self._spreading() as goes_on:
            for association in self._associations() if goes_on else ():
                if (association.kind == "belongs_to") == are_parents:
                    Members(self, association).release(association.options.get("dependent"))

    def _save_nested(self, name: str, action: str) -> None:
        association = self._association_behind(name)
        target = association and target_of(self.session, self.row.cls, association.name)
        if association and not name.endswith("_attributes"):
            Members(self, association).replace(was_empty=action == "create")
        elif name.endswith("_list") and macros_of(self.tracer.vm, self.row.cls, *_TAGGING):
            self.tracer.add(Step("write", entity="tags", action=SAVE))
            self.tracer.add(Step("write", entity="taggings", action=SAVE))
        elif association and target:
            child = Tracked(self.session, target, was_new=action == "create" or None)
            child.change("*", f"{self.name}.{name}")
            with self._spreading() as goes_on:
                if goes_on:
                    Members(self, association).add(child, validates=False)

    def _association_behind(self, name: str) -> Association | None:
        """Return the association whose rows an attribute such as `tag_ids` or `items_attributes` sets."""
        record = self.row.record
        if record and name.endswith("_attributes") and name not in record.columns:
            return record.associations.get(name.removesuffix("_attributes"))
        return collection_behind(self.session, self.row, name)

    def _reach_parents(self, sign: str | None) -> None:
        """Count the row in or out, and touch those to which it belongs."""
        for association in self._associations():
            options = association.options
            counts = sign if "counter_cache" in options else None
            if association.kind == "belongs_to" and (counts or "touch" in options):
                with self._spreading() as goes_on:
                    if goes_on and (target := target_of(self.session, self.row.cls, association.name)):
                        self._reach_parent(association, target, counts)

    def _reach_parent(self, association: Association, target: Namespace, sign: str | None) -> None:
        session, options = self.session, association.options
        test = criteria_of(session, Link(self.row, self.name, association)).test
        key = f"{self.name}.{foreign_key(session, self.row.cls, association)}"
        presence = f"{key} != null" if "optional" in options else None
        parent = self.of(Tracked(session, target, was_new=False), f"{self.name}.{association.name}")
        if "touch" in options:
            step = parent.touch(list(filter(None, [options["touch"]])), test, presence)
        else:
            with self._given(presence):
                step = parent.write("update", {}, test)
        step.at = association.at
        if sign:
            rules = inflections_of(session)
            plural = rules.pluralize(rules.underscore(self.row.cls.name.rpartition("::")[2]))
            column = options["counter_cache"] or f"{plural}_count"
            step.values[column] = f"{column} {sign} 1"

    @contextmanager
    def _spreading(self) -> Iterator[bool]:
        """Say whether a write may spread from this row to others."""
        passed: list[Namespace] = self.tracer.state.setdefault(_SPREAD, [])
        goes_on = self.row.cls not in passed and len(passed) < _FARTHEST
        passed.append(self.row.cls)
        try:
            yield goes_on
        finally:
            passed.pop()

    def _associations(self) -> list[Association]:
        return list(self.row.record.associations.values()) if self.row.record else []

    def _given(self, test: str | None) -> AbstractContextManager[object]:
        return supposing(self.tracer, test) if test else nullcontext()

    def _commit(self, action: str, presence: str | None = None) -> None:
        def run() -> None:
            with self._given(presence):
                self._run(*AFTER_COMMIT, action=action)

        after_commit(self.tracer, self.row.cls, action, run)

    def _run(self, *names: str, action: str = SAVE) -> None:
        run_callbacks(self.tracer, self.row, *names, action=action)
