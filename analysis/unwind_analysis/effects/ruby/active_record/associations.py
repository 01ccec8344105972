"""The keys and the join tables behind associations."""

from unwind_analysis.detail.session import Session
from unwind_analysis.effects.ruby.active_record.tracking import Criteria, Link, step_on
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of, join_table_name
from unwind_analysis.orms.ruby.active_record.records import Association, record_of, target_of
from unwind_analysis.shapes.steps import Step


def is_joined(association: Association) -> bool:
    return association.kind == "has_and_belongs_to_many" or "through" in association.options


def foreign_key(session: Session, cls: Namespace, association: Association) -> str:
    kind, name, _, options = association
    record = record_of(session, cls)
    own = inflections_of(session).underscore((record.name if record else cls.name).rpartition("::")[2])
    return options.get("foreign_key") or f"{name if kind == 'belongs_to' else options.get('as') or own}_id"


def criteria_of(session: Session, link: Link) -> Criteria:
    """Return what picks the rows at the far end."""
    owner, name, association = link
    key = foreign_key(session, owner.cls, association)
    primary = association.options.get("primary_key") or "id"
    if association.kind == "belongs_to":
        return Criteria((f"{primary} == {name}.{key}",), link=link)
    if is_joined(association):
        return Criteria((f"id in {name}.{association.name}",), link=link)
    return Criteria((f"{key} == {name}.{primary}",), ((key, f"{name}.{primary}"),), link)


def join_write(session: Session, link: Link, action: str) -> Step | None:
    """Return the write that adds rows to a joined association, or takes them out of it."""
    owner, name, association = link
    record, target = owner.record, target_of(session, owner.cls, association.name)
    through = record.associations.get(association.options.get("through", "")) if record else None
    if through and (middle := target_of(session, owner.cls, through.name)):
        step, key = step_on(session, "write", middle, action), foreign_key(session, owner.cls, through)
    elif (
        not through
        and record
        and record.table
        and target
        and (other := record_of(session, target))
        and other.table
    ):
        table = association.options.get("join_table") or join_table_name(record.table.name, other.table.name)
        step, key = Step("write", entity=table, action=action), foreign_key(session, owner.cls, association)
    else:
        return None
    if action == "create":
        step.values = {key: f"{name}.id"}
    else:
        step.expression = f"{key} == {name}.id"
    return step


def as_columns(session: Session, cls: Namespace, values: dict[str, str]) -> dict[str, str]:
    """Restate each row that is given for a `belongs_to` as its key."""
    record, found = record_of(session, cls), {}
    for name, text in values.items():
        association = record.associations.get(name) if record else None
        if association and association.kind == "belongs_to":
            is_plain = text not in ("null", "?") and " " not in text
            name, text = foreign_key(session, cls, association), f"{text}.id" if is_plain else text
        found[name] = text
    return found
