"""The changes that a session holds, and the writes that they come to."""

from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.effects.python.reading import is_stand_in, options_of
from unwind_analysis.effects.python.sqlalchemy import relations
from unwind_analysis.effects.python.sqlalchemy.relations import Row, row_of, stored_in
from unwind_analysis.effects.values import typical
from unwind_analysis.evaluate.values import Conditions, Obj, Value
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step

REPLACED = ("delete", "create")


class Change(NamedTuple):
    """`written` is the value as it was spelled in `place`, the list of steps that the change was made in."""

    row: Row
    name: str
    written: str
    conditions: Conditions
    place: list[Step]
    value: Value | None = None
    joins: tuple[str, ...] = REPLACED
    # The row, as it was spelled.
    subject: str | None = None


@dataclass(slots=True)
class Work:
    changes: list[Change] = field(default_factory=list)
    # The write of each new object that has been added, and whether it has been flushed since.
    created: dict[Value, Step] = field(default_factory=dict)
    flushed: set[Value] = field(default_factory=set)
    # Whether a generator commits once the code that it has yielded to is done.
    is_committed_later: bool = False


class Planner:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.vm = session.vm

    def creation(self, tracer: Tracer, row: Row, action: str) -> list[Step]:
        work = tracer.state_of(Work)
        step = Step("write", entity=stored_in(row.mapping).at, action=action)
        own = [one._replace(joins=("create",)) for one in work.changes if one.row.value is row.value]
        is_repeated = row.value in work.created
        work.created[row.value] = step
        work.changes = [one for one in work.changes if one.row.value is not row.value]
        step.values, others = self.split(tracer, own)
        parents = [Step("write", entity=at, action=action) for at in tables_of(row)[:-1]]
        return [*parents, step, *others] if own or not is_repeated else [step]

    def updates(self, tracer: Tracer, changes: list[Change], place: list[Step]) -> list[Step]:
        """A value that was spelled elsewhere goes by its field, which a step there has set."""
        named = [one if one.place is place else one._replace(written=_by_field(one)) for one in changes]
        values, others = self.split(tracer, named)
        entity = stored_in(changes[0].row.mapping).at
        subjects = {one.subject if one.place is place else None for one in changes}
        row = (subjects.pop() if len(subjects) == 1 else None) or "?"
        step = Step("write", entity=entity, action="update", values=values, query={"row": row})
        return [step] * bool(values) + others

    def split(self, tracer: Tracer, changes: list[Change]) -> tuple[dict[str, str], list[Step]]:
        """Return what goes into the row's own table, and the writes that its relationships lead to."""
        values: dict[str, str] = {}
        others: dict[object, Step] = {}
        for change in changes:
            link = relations.relationship_of(self.session, change.row.mapping, change.name)
            members = self.rows_in(change.value, is_list=True) + self.rows_in(change.value) if link else []
            new = [one for one in members if self.is_new(tracer.state_of(Work), one)]
            for step in (step for one in new for step in self.creation(tracer, one, "create")):
                others[step.entity, step.action] = step
            if link is None or link.kind == "belongsTo":
                values[change.name] = change.written
            elif link.kind == "manyToMany":
                for action in (one for one in change.joins if one == "delete" or change.written != "[]"):
                    listed = {change.name: change.written} if action == "create" else {}
                    others[link.through, action] = Step(
                        "write", entity=link.through, action=action, values=listed
                    )
            elif not new and change.written != "[]":
                others[link.target, "save"] = Step("write", entity=link.target, action="save")
        return values, list(others.values())

    def rows_in(self, value: Value | None, *, is_list: bool = False) -> list[Row]:
        items = self.vm.items(value) if value and is_list else [value]
        held = map(typical, items)
        rows = (row_of(self.session, option) for one in held for option in options_of(one))
        return list({(one.cls, isinstance(one.value, Obj)): one for one in rows if one}.values())

    def is_new(self, work: Work, row: Row) -> bool:
        is_made = isinstance(row.value, Obj) and not is_stand_in(self.session, row.value)
        return is_made and row.value not in work.created


def tables_of(row: Row) -> list[ir.Site]:
    """With joined inheritance, a row is in its parents' tables too."""
    return list(dict.fromkeys(stored_in(one).at for one in row.mapping.line))


def _by_field(change: Change) -> str:
    return "?" if change.name == "*" else f"{change.row.mapping.name}.{change.name}"
