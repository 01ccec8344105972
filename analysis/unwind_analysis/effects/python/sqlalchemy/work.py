"""A session's unit of work: what is added, changed and deleted is written when it is flushed."""

from functools import cached_property, partial
from itertools import groupby

from unwind_analysis import ir
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.python.cascades import cascade
from unwind_analysis.effects.python.reading import assigned_in, gives, is_followed, owner_node
from unwind_analysis.effects.python.sqlalchemy import relations
from unwind_analysis.effects.python.sqlalchemy.changes import REPLACED, Change, Planner, Work, tables_of
from unwind_analysis.effects.python.sqlalchemy.emptiness import empty_relationships
from unwind_analysis.effects.python.sqlalchemy.relations import Row, row_of, stored_in
from unwind_analysis.effects.python.sqlalchemy.sessions import is_on_session, is_surely_on_session
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.budget import OverrunError
from unwind_analysis.evaluate.values import NONE, Class, Obj, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.sqlalchemy.mappings import mapping_of
from unwind_analysis.shapes.steps import Step

_ADDERS = ("add", "add_all", "bulk_save_objects")
_MAKERS = ("model_validate", "from_orm", "parse_obj")
# What each method of a collection does to the rows that join its members to their owner.
_COLLECTION = dict.fromkeys(("append", "extend", "add", "add_all", "insert", "update"), ("create",))
_COLLECTION |= dict.fromkeys(("remove", "clear", "pop", "discard"), ("delete",))


class Sessions(Effect):
    name = "sqlalchemy-sessions"
    title = "SQLAlchemy's sessions"
    covers = (
        "`add`, `merge` and `delete`; changes to loaded rows, at `commit` or `flush`; association tables; "
        "what relationships add, delete and detach"
    )
    omits = "Event listeners, `passive_deletes`, `delete-orphan`, and the history tables of libraries"

    @cached_property
    def _plan(self) -> Planner:
        return Planner(self.session)

    def perform(self, call: Call) -> Value | None:
        tracer, name = call.tracer, call.name
        if isinstance(call.callee, Class):
            return self._construct(call, call.callee) if mapping_of(self.session, call.callee) else None
        if name in _MAKERS and isinstance(cls := call.receiver, Class) and mapping_of(self.session, cls):
            return None if is_followed(call) else self._make(call, cls)
        if name in ("setattr", "populate_obj", "sqlmodel_update", "load") and not is_followed(call):
            return self._update(call)
        if name in _COLLECTION and self._changes_collection(call):
            return NONE
        if name in (*_ADDERS, "merge", "delete") and not is_followed(call) and is_on_session(call):
            return self._take(call)
        if name in ("commit", "flush") and not is_followed(call) and is_on_session(call):
            tracer.state_of(Work).is_committed_later |= self.is_in_generator()
            self.flush(tracer, call.node.at)
            return NONE
        return None

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        if row := row_of(self.session, owner):
            value = self.vm.read(row.value, name) if isinstance(row.value, Obj) else None
            self._note(
                tracer, row, name, assigned_in(step), value, subject=(step.result or "").rpartition(".")[0]
            )

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        """Setting an item of a column's JSON changes the row."""
        held = node.target.owner if isinstance(node.target, ir.Index) else None
        if isinstance(held, ir.Member) and (row := row_of(self.session, tracer.seen.get(id(held.owner)))):
            self._note(tracer, row, held.name, tracer.spell(held))
        return False

    def finished(self, tracer: Tracer) -> None:
        work = tracer.state_of(Work)
        left = [one for one in work.changes if not self._plan.is_new(work, one.row)] * work.is_committed_later
        for _, same in groupby(left, lambda one: (id(one.place), one.row.cls)):
            changes = list(same)
            place = changes[0].place
            exits = (n for n, one in enumerate(place) if one.kind in ("return", "respond"))
            position = next(exits, len(place))
            before = place[max(position - 1, 0)] if place else Step("write")
            for step in reversed(self._plan.updates(tracer, changes, place)):
                step.at, step.word, step.within = before.at, before.word, before.within
                place.insert(position, step)

    def flush(self, tracer: Tracer, at: ir.Site, only: Class | None = None) -> list[Step]:
        """Write the loaded rows that have changed. One that only some requests change has a condition."""
        work, now = tracer.state_of(Work), self.vm.conditions
        written: list[Step] = []
        due = [
            one
            for one in work.changes
            if only in (None, one.row.cls)
            and not contradicts(one.conditions, now)
            and not self._plan.is_new(work, one.row)
        ]
        for cls in dict.fromkeys(one.row.cls for one in due):
            own = [one for one in due if one.row.cls is cls]
            steps = self._plan.updates(tracer, own, tracer.current)
            for step in steps:
                step.at = at
            if steps and not any(set(one.conditions) <= set(now) for one in own):
                test = f"changed({own[0].row.mapping.name})"
                steps = [Step("condition", expression=test, at=at, steps=steps)]
            written += map(tracer.add, steps)
        # A flush in one arm of a branch leaves the changes from before the branch to the other arm.
        in_handler = self.vm.exchange is not None and self.vm.exchange.is_in_handler
        done = {id(one) for one in due if set(now) <= set(one.conditions) or only or not in_handler}
        work.changes = [one for one in work.changes if id(one) not in done]
        work.flushed.update(() if only else work.created)
        return written

    def is_in_generator(self) -> bool:
        function = self.vm.running[-1][0].node if self.vm.running else None
        body = function and self.vm.enter(function.at.path, function.body)
        return bool(body and body.is_generator)

    def _construct(self, call: Call, cls: Class) -> Value:
        """A constructor that reflects on its mapper must not use up the steps that its caller needs."""
        budget = self.vm.budget
        kept = max(budget.deadline - budget.steps, 0) * 3 // 4
        budget.deadline -= kept
        try:
            made = call.proceed()
        except OverrunError:
            made = Obj(cls, is_open=True)
        finally:
            budget.deadline += kept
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

    def _update(self, call: Call) -> Value | None:
        given = call.arguments
        filled = {"sqlmodel_update": call.receiver, "load": given.named.get("instance")}
        if call.name == "setattr" and (row := row_of(self.session, given.get(0))):
            self._note(call.tracer, row, text_of(given.get(1)) or "*", call.spell(2) or "?", given.get(2))
        elif row := row_of(self.session, filled.get(call.name)):
            subject = call.tracer.spell(owner_node(call.node.callee))
            self._note(call.tracer, row, "*", call.spell(0) or "?", subject=subject)
        elif "wtf" in path_of(call) and (row := row_of(self.session, given.get(0))):
            self._note(call.tracer, row, "*", call.tracer.spell(owner_node(call.node.callee)))
        else:
            return None
        return call.proceed()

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
        joins: tuple[str, ...] = REPLACED,
        subject: str | None = None,
    ) -> None:
        work, is_column = tracer.state_of(Work), name == "*" or relations.has_column(row.mapping, name)
        if not is_column and not relations.relationship_of(self.session, row.mapping, name):
            return
        change = Change(row, name, written, self.vm.conditions, tracer.current, value, joins, subject)
        if row.value not in work.created or row.value in work.flushed:
            work.changes.append(change)
            return
        values, others = self._plan.split(tracer, [change._replace(joins=("create",))])
        work.created[row.value].values |= values
        for step in others:
            tracer.add(step)

    def _take(self, call: Call) -> Value | None:
        tracer, given, written = call.tracer, call.arguments.get(0), call.spell(0)
        is_list = call.name in _ADDERS[1:]
        rows = self._plan.rows_in(given, is_list=is_list)
        action = {"merge": "upsert", "delete": "delete"}.get(call.name, "save")
        if not rows and not is_surely_on_session(call):
            return None
        if not rows:
            tracer.add(Step("write", action=action, values={"*": written or "?"}))
        for row in rows:
            if action == "delete":
                name = stored_in(row.mapping).name
                empty = {
                    (name, one) for one in empty_relationships(tracer, row.cls, ir.label(call.written(0)))
                }
                for step in cascade(
                    partial(relations.dependants, self.session, empty), name, written, is_by_row=True
                ):
                    tracer.add(step)
                for at in reversed(tables_of(row)):
                    tracer.add(Step("write", entity=at, action=action, expression=written))
            elif self._plan.is_new(tracer.state_of(Work), row):
                for step in self._plan.creation(tracer, row, "create" if action == "save" else action):
                    tracer.add(step)
                tracer.state_of(Work).created[row.value].query["row"] = written or "?"
            elif (
                not self.flush(tracer, call.node.at, row.cls)
                and row.value not in tracer.state_of(Work).created
            ):
                step = tracer.add(Step("write", entity=stored_in(row.mapping).at, action=action))
                return gives(call, step, row.value)
        return (given or unknown()) if action == "upsert" else NONE
