"""What saving and deleting an instance of a model write."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.effects.python.cascades import cascade
from unwind_analysis.effects.python.reading import (
    assigned_in,
    class_of,
    is_followed,
    is_of_super,
    is_stand_in,
    options_of,
    own_method,
    owner_node,
)
from unwind_analysis.effects.python.signals import Signals
from unwind_analysis.evaluate.values import NONE, Arguments, Bound, Class, Const, Library, Obj, Value, text_of
from unwind_analysis.exchanges.python.django.request import User
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tidying import has_effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.rows import Row
from unwind_analysis.orms.python.django.tables import Table
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.steps import Step

Links = dict[str, list[tuple[Relationship, Entity]]]


class Instance(NamedTuple):
    value: Value
    model: Value
    table: Table


@dataclass(slots=True)
class Pending:
    """What the next `save` of each instance does, and the fields that it has been given since the last."""

    actions: dict[Value, str] = field(default_factory=dict)
    values: dict[Value, dict[str, str]] = field(default_factory=dict)
    writes: int = 0


class Instances(Effect):
    name = "django-instances"
    title = "Django's instances"
    covers = (
        "`save` and `delete` with their overrides and signals, `update_fields`, parents' tables, cascades"
    )
    omits = "Generic relations, and the history tables of libraries"

    @cached_property
    def _orm(self) -> DjangoModels:
        return self.session.model(DjangoModels)

    def perform(self, call: Call) -> Value | None:
        tracer, name = call.tracer, call.name.removeprefix("a")
        if isinstance(call.callee, Class | Library) and (table := self._orm.tables.of(call.callee)):
            made = call.proceed() if isinstance(call.callee, Class) else Row(self._orm.tables, call.callee)
            is_keyed = any(table.field(one) is table.key for one in call.arguments.named)
            self.prepare(tracer, made, "save" if is_keyed else "create", call.fields())
            return made
        if call.name == "setattr" and (instance := self.instance(call.arguments.get(0))):
            changed = {text_of(call.arguments.get(1)) or "*": call.spell(2) or "?"}
            self.prepare(tracer, instance.value, None, changed)
            return call.proceed()
        if name not in ("save", "delete") or (instance := self.instance(call.receiver)) is None:
            return None
        if is_followed(call) and is_of_super(call):
            return None
        passed = None if is_of_super(call) else call.arguments
        if name == "delete":
            self.delete(tracer, instance, tracer.spell(owner_node(call.node.callee)), passed)
        else:
            self._choose_fields(tracer, instance, texts_of(call.arguments.named.get("update_fields")))
            self.save(tracer, instance, passed)
        return NONE

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        instance = self.instance(owner)
        if instance and (instance.table.field(name) or instance.table.field(name.removesuffix("_id"))):
            self.prepare(tracer, instance.value, None, {name: assigned_in(step)})

    def instance(self, value: Value | None) -> Instance | None:
        for held in options_of(value):
            # Each read of `request.user` gives a new value for the same row.
            one = self.session.once("django user's row", self._user) if isinstance(held, User) else held
            model = one.model if isinstance(one, Row) else class_of(self.session, one)
            if model and (table := self._orm.tables.of(model)):
                return Instance(one, model, table)
        return None

    def prepare(self, tracer: Tracer, value: Value, action: str | None, values: dict[str, str]) -> None:
        pending = tracer.state_of(Pending)
        pending.values[value] = pending.values.get(value, {}) | values
        if action:
            pending.actions[value] = action

    def create(self, tracer: Tracer, model: Value, action: str, values: dict[str, str]) -> Value:
        """Save a row that a library has made, or has found and changed."""
        row = Row(self._orm.tables, model)
        if instance := self.instance(row):
            self.prepare(tracer, row, action, values)
            self.save(tracer, instance, Arguments())
        return row

    def save(self, tracer: Tracer, instance: Instance, given: Arguments | None) -> None:
        """With arguments to give it, the model's own `save` runs first."""
        if given and self._run_override(tracer, instance, "save", given):
            return
        pending, value = tracer.state_of(Pending), instance.value
        is_loaded = isinstance(value, Row) or (
            isinstance(value, Obj) and not is_stand_in(self.session, value)
        )
        action = pending.actions.pop(value, "update" if is_loaded else "save")
        pending.writes += 1
        self._signal(tracer, "pre_save", instance, {})
        *parents, own = self._tables_of(instance.table)
        for entity in parents:
            tracer.add(Step("write", entity=entity, action=action))
        tracer.add(Step("write", entity=own, action=action, values=pending.values.pop(value, {})))
        is_sure = action in ("create", "update")
        created = Const(action == "create") if is_sure else Shaped(schemas.BOOLEAN)
        self._signal(tracer, "post_save", instance, {"created": created, "raw": Const(False)})

    def delete(self, tracer: Tracer, instance: Instance, row: str | None, given: Arguments | None) -> None:
        if not (given and self._run_override(tracer, instance, "delete", given)):
            self.remove(tracer, instance, row, row)

    def remove(self, tracer: Tracer, instance: Instance, row: str | None, test: str | None) -> Step:
        tracer.state_of(Pending).writes += 1
        self._signal(tracer, "pre_delete", instance, {})
        links: Links = self.session.memo("django dependants", self._dependants, {})
        table = instance.table.proxy_of or instance.table
        for step in cascade(lambda name: links.get(name, ()), table.name, row):
            tracer.add(step)
        own, *parents = reversed(self._tables_of(table))
        step = tracer.add(Step("write", entity=own, action="delete", expression=test))
        for entity in parents:
            tracer.add(Step("write", entity=entity, action="delete"))
        self._signal(tracer, "post_delete", instance, {})
        return step

    def _user(self) -> Value:
        return Row(self._orm.tables, self._orm.user_model())

    def _run_override(self, tracer: Tracer, instance: Instance, name: str, given: Arguments) -> bool:
        """Say whether it has dealt with the call. One that is cut short most likely calls its base's."""
        own, pending = own_method(self.session, instance.model, name), tracer.state_of(Pending)
        if own is None:
            return False
        writes, position = pending.writes, len(tracer.current)
        self.vm.call_with(Bound(own, instance.value), given)
        is_cut = any(one.ending in ("depth", "budget", "cycle") for one in tracer.current[position:])
        return pending.writes > writes or not is_cut

    def _choose_fields(self, tracer: Tracer, instance: Instance, names: list[str]) -> None:
        pending = tracer.state_of(Pending)
        if names:
            known = pending.values.get(instance.value, {})
            pending.values[instance.value] = {name: known.get(name, "?") for name in names}
            pending.actions[instance.value] = "update"

    def _signal(self, tracer: Tracer, name: str, instance: Instance, more: dict[str, Value]) -> None:
        signals = self.session.model(Signals)
        if found := signals.receivers(Library(f"django.db.models.signals.{name}"), name, instance.model):
            named = {"sender": instance.model, "instance": instance.value, "using": unknown(), **more}
            step = tracer.add(Step("event", name))
            signals.deliver(tracer, step, found, Arguments(named=named))
            if not any(map(has_effect, step.steps)):
                tracer.current.remove(step)

    def _tables_of(self, table: Table) -> list[ir.Site | str]:
        table = table.proxy_of or table
        parents = (self._orm.tables.target(one) for one in table.own if one.is_parent_link)
        return [*(at for one in parents if one for at in self._tables_of(one)), entity_of(table)]

    def _dependants(self) -> Links:
        found: Links = {}
        for name, link, entity in self._links():
            found.setdefault(name, []).append((link, entity))
        return found

    def _links(self) -> Iterator[tuple[str, Relationship, Entity]]:
        """A model that joins two others has keys of its own, which say what happens to it."""
        entities = self.session.entities(self._orm)
        tables = {one.table for one in entities}
        for entity in entities:
            for link in entity.relationships:
                if link.kind != "manyToMany":
                    yield link.target, link, entity
                elif link.through not in tables:
                    yield from ((name, link, entity) for name in (entity.name, link.target))


def entity_of(table: Table) -> ir.Site | str:
    stored = table.proxy_of or table
    return stored.at or stored.table
