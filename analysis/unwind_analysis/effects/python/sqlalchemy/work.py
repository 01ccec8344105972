"""A session's unit of work: what is added, changed and deleted is written when it is flushed."""

from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.python.cascades import cascade
from unwind_analysis.effects.python.reading import (
    assigned_in,
    gives,
    is_followed,
    is_stand_in,
    options_of,
    owner_node,
    path_of,
    state_of,
)
from unwind_analysis.effects.python.sqlalchemy import relations
from unwind_analysis.effects.python.sqlalchemy.relations import Row, row_of, stored_in
from unwind_analysis.effects.python.sqlalchemy.sessions import is_on_session, is_surely_on_session
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.values import NONE, Class, Conditions, Many, Obj, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.sqlalchemy.mappings import mapping_of
from unwind_analysis.shapes.steps import Step

_ADDERS = ("add", "add_all", "bulk_save_objects")
_MAKERS = ("model_validate", "from_orm", "parse_obj")
# What each method of a collection does to the rows that join its members to their owner.
_COLLECTION = dict.fromkeys(("append", "extend", "add", "add_all", "insert", "update"), ("create",))
_COLLECTION |= dict.fromkeys(("remove", "clear", "pop", "discard"), ("delete",))
_REPLACED = ("delete", "create")


class Change(NamedTuple):
    """`written` is the value as it was spelled in `place`, the list of steps that the change was made in."""

    row: Row
    name: str
    written: str
    conditions: Conditions
    place: list[Step]
    value: Value | None = None
    joins: tuple[str, ...] = _REPLACED


@dataclass(slots=True)
class Work:
    changes: list[Change] = field(default_factory=list)
    # The write of each new object that has been added, and whether it has been flushed since.
    created: dict[Value, Step] = field(default_factory=dict)
    flushed: set[Value] = field(default_factory=set)
    # Whether a generator commits once the code that it has yielded to is done.
    is_committed_later: bool = False


class Sessions(Effect):
    name = "sqlalchemy-sessions"
    title = "SQLAlchemy's sessions"
    covers = (
        "`add`, `merge` and `delete`; changes to loaded rows, at `commit` or `flush`; association tables; "
        "what relationships add, delete and detach"
    )
    omits = "Event listeners, `passive_deletes`, `delete-orphan`, and the history tables of libraries"

    def perform(self, call: Call) -> Value | None:
        tracer, name = call.tracer, call.name
        if isinstance(call.callee, Class):
            return self._construct(call, call.callee) if mapping_of(self.session, call.callee) else None
        if name in _MAKERS and isinstance(cls := call.receiver, Class) and mapping_of(self.session, cls):
            return None if is_followed(call) else self._make(call, cls)
        if name in ("setattr", "populate_obj", "sqlmodel_update") and not is_followed(call):
            self._note_update(call)
        elif name in _COLLECTION and self._changes_collection(call):
            return NONE
        elif name in (*_ADDERS, "merge", "delete") and not is_followed(call) and is_on_session(call):
            return self._take(call)
        elif name in ("commit", "flush") and not is_followed(call) and is_on_session(call):
            state_of(tracer, Work).is_committed_later |= self.is_in_generator()
            self.flush(tracer, call.node.at)
            return NONE
        return None

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        if row := row_of(self.session, owner):
            value = self.vm.read(row.value, name) if isinstance(row.value, Obj) else None
            self._note(tracer, row, name, assigned_in(step), value)

    def finished(self, tracer: Tracer) -> None:
        work = state_of(tracer, Work)
        left = [one for one in work.changes if not self._is_new(work, one.row)] * work.is_committed_later
        for _, same in groupby(left, lambda one: (id(one.place), one.row.cls)):
            changes = list(same)
            place = changes[0].place
            exits = (n for n, one in enumerate(place) if one.kind in ("return", "respond"))
            position = next(exits, len(place))
            before = place[max(position - 1, 0)] if place else Step("write")
            for step in reversed(self._updates(tracer, changes, place)):
                step.at, step.word, step.within = before.at, before.word, before.within
                place.insert(position, step)

    def flush(self, tracer: Tracer, at: ir.Site, only: Class | None = None) -> list[Step]:
        """Write the loaded rows that have changed. One that only some requests change has a condition."""
        work, now = state_of(tracer, Work), self.vm.conditions
        written: list[Step] = []
        due = [
            one
            for one in work.changes
            if only in (None, one.row.cls)
            and not contradicts(one.conditions, now)
            and not self._is_new(work, one.row)
        ]
        for cls in dict.fromkeys(one.row.cls for one in due):
            own = [one for one in due if one.row.cls is cls]
            steps = self._updates(tracer, own, tracer.current)
            for step in steps:
                step.at = at
            if steps and not any(set(one.conditions) <= set(now) for one in own):
                test = f"changed({own[0].row.mapping.name})"
                steps = [Step("condition", expression=test, at=at, steps=steps)]
            written += map(tracer.add, steps)
        # A flush in one arm of a branch leaves the changes from before the branch to the other arm.
        done = {id(one) for one in due if set(now) <= set(one.conditions) or only}
        work.changes = [one for one in work.changes if id(one) not in done]
        work.flushed.update(() if only else work.created)
        return written

    def is_in_generator(self) -> bool:
        function = self.vm.running[-1][0].node if self.vm.running else None
        body = function and self.vm.enter(function.at.path, function.body)
        return bool(body and body.is_generator)

    def _construct(self, call: Call, cls: Class) -> Value:
        made = call.proceed()
        if row := row_of(self.session, made):
            for name, written in call.fields().items():
                self._note(call.tracer, row, name, written, call.arguments.named.get(name))
        return made

    def _make(self, call: Call, cls: Class) -> Value:
        """What SQLModel validates into a table's class is a new row."""
        call.proceed()
        made, more = Obj(cls, is_open=True), call.written(None, "update")
        if row := row_of(self.session, made):
            for name, written in ((call.fields(more) if more else {}) | {"*": call.spell(0) or "?"}).items():
                self._note(call.tracer, row, name, written)
        return made

    def _note_update(self, call: Call) -> None:
        given = call.arguments
        if call.name == "setattr" and (row := row_of(self.session, given.get(0))):
            self._note(call.tracer, row, text_of(given.get(1)) or "*", call.spell(2) or "?", given.get(2))
        elif call.name == "sqlmodel_update" and (row := row_of(self.session, call.receiver)):
            self._note(call.tracer, row, "*", call.spell(0) or "?")
        elif "wtf" in path_of(call) and (row := row_of(self.session, given.get(0))):
            self._note(call.tracer, row, "*", call.tracer.spell(owner_node(call.node.callee)))

    def _changes_collection(self, call: Call) -> bool:
        held = owner_node(call.node.callee)
        row = row_of(self.session, call.tracer.seen.get(id(owner_node(held))))
        link = (
            row
            and isinstance(held, ir.Member)
            and relations.relationship_of(self.session, row.mapping, held.name)
        )
        if not row or not link or link.kind not in ("hasMany", "manyToMany"):
            return False
        written, value = call.spell(0) or "?", next(reversed(call.arguments.positional), None)
        self._note(call.tracer, row, link.name, written, value, _COLLECTION[call.name])
        return True

    def _note(
        self,
        tracer: Tracer,
        row: Row,
        name: str,
        written: str,
        value: Value | None = None,
        joins: tuple[str, ...] = _REPLACED,
    ) -> None:
        work, is_column = state_of(tracer, Work), name == "*" or relations.has_column(row.mapping, name)
        if not is_column and not relations.relationship_of(self.session, row.mapping, name):
            return
        change = Change(row, name, written, self.vm.conditions, tracer.current, value, joins)
        if row.value not in work.created or row.value in work.flushed:
            work.changes.append(change)
            return
        values, others = self._split(tracer, [change._replace(joins=("create",))])
        work.created[row.value].values |= values
        for step in others:
            tracer.add(step)

    def _take(self, call: Call) -> Value | None:
        tracer, given, written = call.tracer, call.arguments.get(0), call.spell(0)
        is_list = call.name in _ADDERS[1:]
        rows = self._rows_in(given, is_list=is_list)
        action = {"merge": "upsert", "delete": "delete"}.get(call.name, "save")
        if not rows and not is_surely_on_session(call):
            return None
        if not rows:
            tracer.add(Step("write", action=action, values={"*": written or "?"}))
        for row in rows:
            if action == "delete":
                dependants = partial(relations.dependants, self.session)
                for step in cascade(dependants, stored_in(row.mapping).name, written, is_by_row=True):
                    tracer.add(step)
                for at in reversed(_tables(row)):
                    tracer.add(Step("write", entity=at, action=action, expression=written))
            elif self._is_new(state_of(tracer, Work), row):
                for step in self._creation(tracer, row, "create" if action == "save" else action):
                    tracer.add(step)
            elif (
                not self.flush(tracer, call.node.at, row.cls)
                and row.value not in state_of(tracer, Work).created
            ):
                step = tracer.add(Step("write", entity=stored_in(row.mapping).at, action=action))
                return gives(call, step, row.value)
        return (given or unknown()) if action == "upsert" else NONE

    def _creation(self, tracer: Tracer, row: Row, action: str) -> list[Step]:
        work = state_of(tracer, Work)
        step = Step("write", entity=stored_in(row.mapping).at, action=action)
        own = [one._replace(joins=("create",)) for one in work.changes if one.row.value is row.value]
        is_repeated = row.value in work.created
        work.created[row.value] = step
        work.changes = [one for one in work.changes if one.row.value is not row.value]
        step.values, others = self._split(tracer, own)
        parents = [Step("write", entity=at, action=action) for at in _tables(row)[:-1]]
        return [*parents, step, *others] if own or not is_repeated else [step]

    def _updates(self, tracer: Tracer, changes: list[Change], place: list[Step]) -> list[Step]:
        """A value that was spelled elsewhere goes by its field, which a step there has set."""
        named = [one if one.place is place else one._replace(written=_by_field(one)) for one in changes]
        values, others = self._split(tracer, named)
        entity = stored_in(changes[0].row.mapping).at
        return [Step("write", entity=entity, action="update", values=values)] * bool(values) + others

    def _split(self, tracer: Tracer, changes: list[Change]) -> tuple[dict[str, str], list[Step]]:
        """Return what goes into the row's own table, and the writes that its relationships lead to."""
        values: dict[str, str] = {}
        others: dict[object, Step] = {}
        for change in changes:
            link = relations.relationship_of(self.session, change.row.mapping, change.name)
            members = self._rows_in(change.value, is_list=True) + self._rows_in(change.value) if link else []
            new = [one for one in members if self._is_new(state_of(tracer, Work), one)]
            for step in (step for one in new for step in self._creation(tracer, one, "create")):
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

    def _rows_in(self, value: Value | None, *, is_list: bool = False) -> list[Row]:
        items = self.vm.items(value) if value and is_list else [value]
        held = (one.sample if isinstance(one, Many) else one for one in items)
        rows = (row_of(self.session, option) for one in held for option in options_of(one))
        return list({(one.cls, isinstance(one.value, Obj)): one for one in rows if one}.values())

    def _is_new(self, work: Work, row: Row) -> bool:
        is_made = isinstance(row.value, Obj) and not is_stand_in(self.session, row.value)
        return is_made and row.value not in work.created


def _tables(row: Row) -> list[ir.Site]:
    """With joined inheritance, a row is in its parents' tables too."""
    return list(dict.fromkeys(stored_in(one).at for one in row.mapping.line))


def _by_field(change: Change) -> str:
    return "?" if change.name == "*" else f"{change.row.mapping.name}.{change.name}"
