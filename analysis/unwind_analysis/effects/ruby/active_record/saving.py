"""What a save, a destroy or a touch does, in the order in which Active Record does it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from unwind_analysis.effects.ruby.active_record.associations import (
    as_columns,
    criteria_of,
    foreign_key,
    is_joined,
    join_write,
)
from unwind_analysis.effects.ruby.active_record.statements import after_commit
from unwind_analysis.effects.ruby.active_record.tracking import Link, Tracked, step_on
from unwind_analysis.effects.ruby.callbacks import AFTER_COMMIT, SAVE, run_callbacks, supposing, validate
from unwind_analysis.evaluate.values import NONE, Library, Value
from unwind_analysis.exchanges.ruby.macros import macros_of
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.records import Association, target_of
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step

NOW = "now()"

# In a tracer's state: the classes from which a write has spread to here.
_SPREAD = "spread"
# How many associations away a destroy or a touch is followed.
_FARTHEST = 3
_ACTIONS = {True: "create", False: "update", None: SAVE}
_TAGGING = ("acts_as_taggable", "acts_as_taggable_on", "acts_as_ordered_taggable")
_RESTRICTING = "ActiveRecord::DeleteRestrictionError"


class Saver:
    """`name` is the expression by which the code knows the row."""

    def __init__(self, tracer: Tracer, row: Tracked, name: str) -> None:
        self._tracer = tracer
        self._session = tracer.vm.session
        self._row = row
        self._name = name

    def validate(self) -> Step | None:
        action = _ACTIONS[self._row.is_new]
        self._run("before_validation", action=action)
        step = validate(self._tracer, self._row, action)
        self._run("after_validation", action=action)
        return step

    def save(self, *, validates: bool = True, is_strict: bool = False) -> Step:
        row, tracer, action = self._row, self._tracer, _ACTIONS[self._row.is_new]
        checked = self.validate() if validates else None
        if checked and is_strict:
            with supposing(tracer, f"not {self._name}.valid"):
                tracer.vm.note_thrown(Library("ActiveRecord::RecordInvalid"))
        attached, row.attached = row.attached, []
        for association, parent in attached:
            if association.kind == "belongs_to" and parent.is_new:
                Saver(tracer, parent, f"{self._name}.{association.name}").save(validates=False)
        self._run("before_save", "around_save", action=action)
        self._run("before_create", "around_create", "before_update", "around_update", action=action)
        values = row.unsaved()
        row.note_saved()
        step = self.write(action, {k: v for k, v in values.items() if not self._association_behind(k)})
        self._reach_parents("+" if action == "create" else None)
        for association, child in attached:
            if association.kind != "belongs_to" and (child.is_new or not child.saves):
                self.add(association, child, validates=False)
        for name in values:
            self._save_nested(name, action)
        self._run("after_create", "after_update", action=action)
        self._run("after_save", action=action)
        self._commit(action)
        return step

    def destroy(self, test: str | None = None) -> Step:
        row = self._row
        self._run("before_destroy", "around_destroy", action="destroy")
        with self._spreading() as goes_on:
            for association in self._associations() if goes_on else ():
                if association.kind != "belongs_to":
                    self.release(association, association.options.get("dependent"))
        if macros_of(self._tracer.vm, row.cls, "acts_as_paranoid"):
            step = self.write("update", {"deleted_at": NOW}, test)
        else:
            step = self.write("delete", {}, test)
        self._reach_parents("-")
        with self._spreading() as goes_on:
            for association in self._associations() if goes_on else ():
                if association.kind == "belongs_to":
                    self.release(association, association.options.get("dependent"))
        self._run("after_destroy", action="destroy")
        self._commit("destroy")
        return step

    def touch(self, columns: list[str], test: str | None = None) -> Step:
        record = self._row.record
        has_stamp = not record or not record.columns or "updated_at" in record.columns
        step = self.write("update", dict.fromkeys([*["updated_at"] * has_stamp, *columns], NOW), test)
        self._reach_parents(None)
        self._run("after_touch")
        self._commit("update")
        return step

    def write(self, action: str, values: dict[str, str], test: str | None = None) -> Step:
        """Add the row's own statement, and nothing that a callback does."""
        own = None if action == "create" else test or f"id == {self._name}.id"
        step = step_on(self._session, "write", self._row.cls, action, own)
        step.values = as_columns(self._session, self._row.cls, values)
        return self._tracer.add(step)

    def add(self, association: Association, child: Tracked, *, validates: bool = True) -> Step | None:
        """Put a row into a `has_many` or a `has_one`."""
        link, step = Link(self._row, self._name, association), None
        for name, value in criteria_of(self._session, link).presets:
            child.change(name, value)
        if child.is_new or not is_joined(association):
            step = Saver(self._tracer, child, f"{self._name}.{association.name}").save(validates=validates)
        joining = join_write(self._session, link, "create") if is_joined(association) else None
        return self._tracer.add(joining) if joining else step

    def append(self, association: Association, added: Value | None) -> Step | None:
        """Do what `<<` does. A new row's collection waits until the row is saved."""
        target = target_of(self._session, self._row.cls, association.name)
        rows = (one for _, one in alternatives(added or NONE) if isinstance(one, Tracked))
        child = next(rows, None) or (target and Tracked(self._session, target, was_new=False))
        if child and self._row.is_new:
            self._row.attached.append((association, child))
            return None
        return self.add(association, child) if child else None

    def release(self, association: Association, manner: str | None) -> Step | None:
        """Take all rows out of an association, in the way that a `dependent` option names."""
        session, tracer, link = self._session, self._tracer, Link(self._row, self._name, association)
        target, test = target_of(session, self._row.cls, association.name), criteria_of(session, link).test
        if association.kind == "has_and_belongs_to_many" or (manner and is_joined(association)):
            step = join_write(session, link, "delete")
        elif target is None or manner is None:
            return None
        elif manner == "destroy":
            name = inflections_of(session).singularize(association.name)
            return Saver(tracer, Tracked(session, target, was_new=False), name).destroy(test)
        elif manner == "destroy_async":
            step = Step("job", "ActiveRecord::DestroyAssociationAsyncJob")
        elif manner == "nullify":
            step = step_on(session, "write", target, "update", test)
            step.values = {foreign_key(session, self._row.cls, association): "null"}
        elif manner.startswith("delete"):
            step = step_on(session, "write", target, "delete", test)
        else:
            step = step_on(session, "read", target, "exists", test)
        if step is None:
            return None
        step.at = association.at
        tracer.add(step)
        if manner == "restrict_with_exception":
            with supposing(tracer, tracer.spell.name_result(step)):
                tracer.vm.note_thrown(Library(_RESTRICTING))
        return step

    def replace(self, association: Association, *, was_empty: bool = False) -> None:
        """Give a collection other rows."""
        session, link = self._session, Link(self._row, self._name, association)
        target = target_of(session, self._row.cls, association.name)
        if not was_empty:
            self.release(association, association.options.get("dependent") or "nullify")
        step = join_write(session, link, "create") if is_joined(association) else None
        if target and not is_joined(association):
            step = step_on(session, "write", target, SAVE)
            step.values = dict(criteria_of(session, link).presets)
        if step:
            self._tracer.add(step)

    def _save_nested(self, name: str, action: str) -> None:
        association = self._association_behind(name)
        target = association and target_of(self._session, self._row.cls, association.name)
        if association and not name.endswith("_attributes"):
            self.replace(association, was_empty=action == "create")
        elif name.endswith("_list") and macros_of(self._tracer.vm, self._row.cls, *_TAGGING):
            self._tracer.add(Step("write", entity="tags", action=SAVE))
            self._tracer.add(Step("write", entity="taggings", action=SAVE))
        elif association and target:
            child = Tracked(self._session, target, was_new=action == "create" or None)
            child.change("*", f"{self._name}.{name}")
            with self._spreading() as goes_on:
                if goes_on:
                    self.add(association, child, validates=False)

    def _association_behind(self, name: str) -> Association | None:
        """Return the association whose rows an attribute such as `tag_ids` or `items_attributes` sets."""
        record = self._row.record
        if record and name.endswith("_attributes") and name not in record.columns:
            return record.associations.get(name.removesuffix("_attributes"))
        return self.collection_behind(name)

    def collection_behind(self, name: str) -> Association | None:
        record = self._row.record
        if record is None or name in record.columns:
            return None
        plural = inflections_of(self._session).pluralize(name[:-4]) if name.endswith("_ids") else name
        found = record.associations.get(plural)
        return found if found and found.is_many else None

    def _reach_parents(self, sign: str | None) -> None:
        """Count the row in or out, and touch those to which it belongs."""
        session = self._session
        for association in self._associations():
            options = association.options
            is_counted = sign and "counter_cache" in options
            if association.kind != "belongs_to" or not (is_counted or "touch" in options):
                continue
            target = target_of(session, self._row.cls, association.name)
            test = criteria_of(session, Link(self._row, self._name, association)).test
            with self._spreading() as goes_on:
                if target is None or not goes_on:
                    continue
                parent = Tracked(session, target, was_new=False)
                saver = Saver(self._tracer, parent, f"{self._name}.{association.name}")
                if "touch" in options:
                    step = saver.touch(list(filter(None, [options["touch"]])), test)
                else:
                    step = saver.write("update", {}, test)
                step.at = association.at
                if is_counted:
                    column = options["counter_cache"] or f"{self._plural(self._row.cls)}_count"
                    step.values[column] = f"{column} {sign} 1"

    @contextmanager
    def _spreading(self) -> Iterator[bool]:
        """Say whether a write may spread from this row to others."""
        passed: list[Namespace] = self._tracer.state.setdefault(_SPREAD, [])
        goes_on = self._row.cls not in passed and len(passed) < _FARTHEST
        passed.append(self._row.cls)
        try:
            yield goes_on
        finally:
            passed.pop()

    def _plural(self, cls: Namespace) -> str:
        rules = inflections_of(self._session)
        return rules.pluralize(rules.underscore(cls.name.rpartition("::")[2]))

    def _associations(self) -> list[Association]:
        return list(self._row.record.associations.values()) if self._row.record else []

    def _commit(self, action: str) -> None:
        after_commit(self._tracer, partial(self._run, *AFTER_COMMIT, action=action))

    def _run(self, *names: str, action: str = SAVE) -> None:
        run_callbacks(self._tracer, self._row, *names, action=action)
