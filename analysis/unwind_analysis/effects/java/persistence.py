"""What JPA writes: what it is told to, what cascades from that, and what a transaction has changed."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.effects.java.calls import this_of
from unwind_analysis.effects.java.values import Row, class_of, field_of, fields_of, instances_in, item_of
from unwind_analysis.evaluate.values import Class, Lazy, Obj, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.java.jpa.entities import Jpa
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import Marks

READ_ONLY = "read-only"

_CHANGES_OF_A_COLLECTION = {
    "add": "create",
    "addAll": "create",
    "remove": "delete",
    "removeIf": "delete",
    "removeAll": "delete",
    "clear": "delete",
}


class _Change(NamedTuple):
    """`action` is what it means for an associated row. It `is_flushed` if a transaction will write it."""

    name: str
    action: str
    step: Step
    holder: list[Step]
    is_flushed: bool


@dataclass
class _Context:
    """`aliases` has the field that each local variable of a function was given."""

    aliases: dict[tuple[ir.Site, str], ir.Member] = field(default_factory=dict)
    managed: set[Obj] = field(default_factory=set)
    changes: defaultdict[Obj, list[_Change]] = field(default_factory=lambda: defaultdict(list))


class DirtyChecking(Effect):
    name = "jpa-changes"
    title = "JPA's changed entities"
    covers = "A loaded entity that is changed in a transaction is updated, with its join tables and cascades"
    omits = "Lazy loading, entity listeners, and changes to an entity that is reached through another"
    calls = frozenset(_CHANGES_OF_A_COLLECTION)

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        note_change(tracer, owner, name, step)

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        held = tracer.vm.neutral(node.value)
        if isinstance(node.target, ir.Name) and isinstance(held, ir.Member) and self.vm.running:
            tracer.state_of(_Context).aliases[self.vm.running[-1][0].node.at, node.target.name] = held
        return False

    def perform(self, call: Call) -> Value | None:
        tracer, callee = call.tracer, call.node.callee
        held = (tracer.vm.neutral(callee.owner) or callee.owner) if isinstance(callee, ir.Member) else None
        if isinstance(held, ir.Name) and self.vm.running:
            held = tracer.state_of(_Context).aliases.get((self.vm.running[-1][0].node.at, held.name), held)
        if not isinstance(held, ir.Name | ir.Member):
            return None
        owner = (tracer.seen.get(id(held.owner)) if isinstance(held, ir.Member) else None) or this_of(tracer)
        entity = _entity_of(self.session, class_of(self.session, owner))
        if owner is None or entity is None or all(one.name != held.name for one in entity.relationships):
            return None
        step = tracer.add(
            Step("call", ir.label(callee), expression=tracer.spell(call.node), ending="library")
        )
        note_change(tracer, owner, held.name, step, _CHANGES_OF_A_COLLECTION[call.name])
        return call.proceed()

    def finished(self, tracer: Tracer) -> None:
        """The write stands after the last change in each block, where it keeps that block's conditions."""
        for instance, changes in tracer.state_of(_Context).changes.items():
            blocks: dict[int, list[_Change]] = {}
            for change in (one for one in changes if one.is_flushed):
                blocks.setdefault(id(change.holder), []).append(change)
            for block in blocks.values() if instance.cls and _entity_of(self.session, instance.cls) else ():
                self._flush(instance, block)

    def _flush(self, instance: Obj, block: list[_Change]) -> None:
        cls, last = instance.cls, block[-1]
        assert cls
        values = {one.name: one.step.expression or "" for one in block if _is_column(self.session, cls, one)}
        writes = [step_on(cls, "update", values)] if values else []
        writes += _associated(self.session, cls, {one.name: one.action for one in block})
        for write in writes:
            write.at, write.word, write.within = last.step.at, last.step.word, last.step.within
        position = last.holder.index(last.step) + 1
        last.holder[position:position] = writes


def step_on(cls: Class | None, action: str | None = None, values: dict[str, str] | None = None) -> Step:
    name, entity = (cls.node.name, cls.node.at) if cls else (None, None)
    return Step("write" if action else "read", name, entity, action, values=values or {})


def load(tracer: Tracer, cls: Class) -> Row:
    row = Row(tracer.vm.session, cls)
    tracer.state_of(_Context).managed.add(row.instance)
    return row


def note_change(tracer: Tracer, owner: Value, name: str, step: Step, action: str = "save") -> None:
    context = tracer.state_of(_Context)
    transaction = next((one for one in reversed(tracer.around) if one.kind == "transaction"), None)
    is_written = transaction is not None and transaction.action != READ_ONLY
    for instance in instances_in(owner):
        is_flushed = is_written and instance in context.managed
        context.changes[instance].append(_Change(name, action, step, tracer.current, is_flushed))


def save(call: Call, cls: Class | None, action: str = "save") -> Value:
    """Add the writes that saving the first argument makes."""
    tracer, session, given = call.tracer, call.tracer.vm.session, call.arguments.at(0)
    context, row = tracer.state_of(_Context), item_of(session, given) or given
    instances, cls = instances_in(row), class_of(session, row) or cls
    changes = [change for one in instances for change in context.changes.pop(one, ())]
    if action == "save" and instances:
        actions = {"update" if one in context.managed else "create" for one in instances}
        has_key = actions == {"create"} and any(_has_key(session, one) for one in instances)
        action = action if has_key or len(actions) > 1 else actions.pop()
    context.managed.update(instances)
    call.stands_for(tracer.add(step_on(cls, action, {"*": call.spell(0) or ""})))
    for step in _associated(session, cls, {one.name: one.action for one in changes}) if cls else ():
        tracer.add(step)
    return given if instances or cls is None or row is not given else load(tracer, cls)


def delete(call: Call, cls: Class | None, expression: str | None) -> None:
    """Add the writes that removing an entity makes, those that depend on it first."""
    tracer, session = call.tracer, call.tracer.vm.session
    for instance in instances_in(call.arguments.get(0)):
        tracer.state_of(_Context).changes.pop(instance, None)
    entity = _entity_of(session, cls)
    for related in entity.relationships if entity and cls else ():
        if cls and related.through and _is_owned(session, cls, related):
            tracer.add(Step("write", entity=related.through, action="delete"))
        elif related.on_delete == "cascade" and related.kind in ("hasMany", "hasOne"):
            tracer.add(Step("write", entity=related.target, action="delete"))
    call.stands_for(tracer.add(step_on(cls, "delete"))).expression = expression


def _entity_of(session: Session, cls: Class | None) -> Entity | None:
    if cls is None or not Marks(session.vm, cls).has("Entity"):
        return None
    return next((one for one in session.entities(session.model(Jpa)) if one.at == cls.node.at), None)


def _marks_of(session: Session, cls: Class, name: str) -> Marks:
    declared = field_of(session.vm, cls, name)
    return Marks(session.vm, *([declared] if declared else []))


def _has_key(session: Session, instance: Obj) -> bool:
    """A new object that has been given a key may stand for a row that is there."""
    fields = fields_of(session.vm, instance.cls) if instance.cls else []
    keys = (one.name for one in fields if one.name == "id" or Marks(session.vm, one).has("Id", "EmbeddedId"))
    return any(not isinstance(instance.slots.get(name), Lazy | None) for name in keys)


def _is_column(session: Session, cls: Class, change: _Change) -> bool:
    marks = _marks_of(session, cls, change.name)
    return not marks.has("Transient", "OneToMany", "ManyToMany", "ElementCollection")


def _is_owned(session: Session, cls: Class, related: Relationship) -> bool:
    return not _marks_of(session, cls, related.name).get("ManyToMany", "OneToMany").text("mappedBy")


def _associated(session: Session, cls: Class, changed: dict[str, str]) -> list[Step]:
    """Give the writes of other tables that follow from changes to an entity's associations."""
    entity, steps = _entity_of(session, cls), []
    for related in (one for one in (entity.relationships if entity else ()) if one.name in changed):
        marks, action = _marks_of(session, cls, related.name), changed[related.name]
        mark = marks.get("OneToMany", "OneToOne", "ManyToOne")
        cascades = (
            mark.flag("orphanRemoval")
            if action == "delete"
            else {"ALL", "PERSIST"} & set(mark.words("cascade"))
        )
        if cascades or marks.has("ElementCollection"):
            steps.append(Step("write", entity=related.target, action=action))
        if related.through and _is_owned(session, cls, related):
            steps.append(Step("write", entity=related.through, action=action))
    return steps
