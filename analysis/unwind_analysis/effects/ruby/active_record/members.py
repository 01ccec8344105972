"""Put rows into an association, and take them out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis.detail.session import Session
from unwind_analysis.effects.ruby.active_record.associations import (
    criteria_of,
    foreign_key,
    is_joined,
    join_write,
)
from unwind_analysis.effects.ruby.active_record.tracking import Link, Tracked, row_in, step_on
from unwind_analysis.effects.ruby.callbacks import SAVE, supposing
from unwind_analysis.evaluate.values import Library, Value
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.records import Association, target_of
from unwind_analysis.shapes.steps import Step

if TYPE_CHECKING:
    from unwind_analysis.effects.ruby.active_record.saving import Saver


class Members:
    def __init__(self, owner: Saver, association: Association) -> None:
        self._owner, self._association = owner, association
        self._tracer, self._session = owner.tracer, owner.session
        self._link = Link(owner.row, owner.name, association)
        self._name = inflections_of(owner.session).singularize(association.name)
        self._target = target_of(owner.session, owner.row.cls, association.name)

    def add(self, child: Tracked, *, validates: bool = True) -> Step | None:
        association, step = self._association, None
        for name, value in criteria_of(self._session, self._link).presets:
            child.change(name, value)
        if child.is_new or not is_joined(association):
            step = self._owner.of(child, self._name).save(validates=validates)
        joining = join_write(self._session, self._link, "create") if is_joined(association) else None
        return self._tracer.add(joining) if joining else step

    def append(self, added: Value | None) -> Step | None:
        """Do what `<<` does. A new row's collection waits until the row is saved."""
        child = row_in(added) or (self._target and Tracked(self._session, self._target, was_new=False))
        if child and self._owner.row.is_new:
            self._owner.row.attached.append((self._association, child))
            return None
        return self.add(child) if child else None

    def replace(self, *, was_empty: bool = False) -> None:
        if not was_empty:
            self.release(self._association.options.get("dependent") or "nullify")
        step = None
        if is_joined(self._association):
            step = join_write(self._session, self._link, "create")
        elif self._target:
            step = step_on(self._session, "write", self._target, SAVE)
            step.values = dict(criteria_of(self._session, self._link).presets)
        if step:
            self._tracer.add(step)

    def release(self, manner: str | None, among: list[str] | None = None) -> Step | None:
        """Take out the rows, or those that pass more tests, in the way that a `dependent` option names."""
        session, tracer, association, target = self._session, self._tracer, self._association, self._target
        test = criteria_of(session, self._link).narrowed(among or []).test
        if association.kind == "has_and_belongs_to_many" or (manner and is_joined(association)):
            step = join_write(session, self._link, "delete")
            if step and among:
                step.expression = " and ".join(
                    [step.expression or "", *(f"{self._name}_{one}" for one in among)]
                )
        elif target is None or manner is None:
            return None
        elif manner == "destroy":
            step = self._owner.of(Tracked(session, target, was_new=False), self._name).destroy(test)
            step.at = step.at if among else association.at
            return step
        elif manner == "destroy_async":
            step = Step("job", "ActiveRecord::DestroyAssociationAsyncJob")
        elif manner == "nullify":
            step = step_on(session, "write", target, "update", test)
            step.values = {foreign_key(session, self._owner.row.cls, association): "null"}
        elif manner.startswith("delete"):
            step = step_on(session, "write", target, "delete", test)
        else:
            step = step_on(session, "read", target, "exists", test)
        if step is None:
            return None
        step.at = None if among else association.at
        tracer.add(step)
        if manner == "restrict_with_exception":
            with supposing(tracer, tracer.spell.name_result(step)):
                tracer.vm.note_thrown(Library("ActiveRecord::DeleteRestrictionError"))
        return step


def collection_behind(session: Session, row: Tracked, name: str) -> Association | None:
    """Return the association whose rows an attribute such as `tags` or `tag_ids` replaces."""
    record = row.record
    if record is None or name in record.columns:
        return None
    plural = inflections_of(session).pluralize(name.removesuffix("_ids")) if name.endswith("_ids") else name
    found = record.associations.get(plural)
    return found if found and found.is_many else None
