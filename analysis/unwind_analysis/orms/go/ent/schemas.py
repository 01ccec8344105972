"""ent's entities, from its schemas and not from the code that it generates."""

import re
from collections.abc import Iterable
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.evaluate.values import Bound, Class, Library, Obj, Value, text_of
from unwind_analysis.orms.go.ent.edges import connect, edges_in
from unwind_analysis.orms.go.ent.fields import annotation, column_of, snake
from unwind_analysis.orms.go.gorm.naming import WORDS
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.structs import GoTypes
from unwind_model.spec import Generator

_EMBEDS_SCHEMA = re.compile(rb"\bent\.Schema\b")
_TIME_MIXINS = {
    "Time": ("create_time", "update_time"),
    "CreateTime": ("create_time",),
    "UpdateTime": ("update_time",),
}
_GENERATORS: dict[str, Generator] = {"create_time": "now", "update_time": "updated"}


class Ent(Model):
    name = "ent"
    title = "ent"
    covers = "Fields, mixins, edges with their keys and join tables, edge schemas, unique indexes, `entsql`"
    omits = "Fields that extensions add; `SchemaType`; enums whose values come from a Go type; views"

    def entities(self) -> Iterable[Entity]:
        types, vm = self.session.model(GoTypes), self.vm
        declared = (
            kind
            for path in self.session.memory.matching(_EMBEDS_SCHEMA)
            for *_, kind in types.declarations(path)
        )
        schemas = [
            cls
            for cls in declared
            if isinstance(cls, Class)
            and any(
                one.is_embedded and kinds.path_of(one.type(vm)).endswith("/ent.Schema")
                for one in kinds.fields_of(vm, cls)
            )
        ]
        mixins = {
            one.cls for cls in schemas for one in self._listed(Obj(cls), "Mixin") if isinstance(one, Obj)
        }
        entities = {cls: self._entity(cls) for cls in schemas if cls not in mixins}
        edges = [edge for cls in entities for one in self._all(cls, "Edges") for edge in edges_in(cls, one)]
        joins = []
        for edge in edges:
            if edge.ref is None and edge.target in entities:
                sides = (edge.target, edge.owner, edge.name)
                inverse = next((one for one in edges if (one.owner, one.target, one.ref) == sides), None)
                joins.append(connect(vm, edge, inverse, entities))
        return [*(self._indexed(cls, entity) for cls, entity in entities.items()), *filter(None, joins)]

    def _entity(self, cls: Class) -> Entity:
        vm, at, name = self.vm, cls.node.at, cls.node.name or ""
        annotations = [*self._listed(Obj(cls), "Config"), *reversed(self._all(cls, "Annotations"))]
        found = [one for mixin in self._listed(Obj(cls), "Mixin") for one in self._columns(mixin, at)]
        columns = {one.name: one for one in (*found, *self._columns(Obj(cls), at))}
        calls = (chain_of(one).call("ID") for one in annotations)
        composite = [text for call in calls if call for one in call.positional for text in texts_of(one)]
        if not composite:
            implied = Column(
                name="id", column="id", type="bigint", at=at, is_primary=True, generator="autoincrement"
            )
            columns = {"id": implied} | columns
        table = annotation(vm, annotations, "Table")
        return Entity(
            name=name,
            table=text_of(table) if table else WORDS.pluralize(snake(name)),
            at=at,
            evidence=Evidence("orm", self.name, at),
            columns=tuple(
                replace(one, is_primary=True) if one.name in composite else one for one in columns.values()
            ),
        )

    def _columns(self, holder: Value, at: ir.Site) -> list[Column]:
        if isinstance(holder, Obj) and isinstance(holder.prototype, Library):
            names = _TIME_MIXINS.get(holder.prototype.path.rpartition("/mixin.")[2], ())
            return [
                Column(name=one, column=one, type="datetime", at=at, generator=_GENERATORS[one])
                for one in names
            ]
        return list(filter(None, (column_of(self.vm, one) for one in self._listed(holder, "Fields"))))

    def _indexed(self, cls: Class, entity: Entity) -> Entity:
        stored = {one.name: one.column for one in entity.columns}
        stored |= {one.name: one.columns[0] for one in entity.relationships if one.columns}
        uniques = []
        for chain in map(chain_of, self._all(cls, "Indexes")):
            given = (one.arguments for one in chain.links if one.name in ("Fields", "Edges"))
            names = [text for call in given if call for one in call.positional for text in texts_of(one)]
            uniques += [tuple(stored.get(one) or one for one in names)] if "Unique" in chain.names else []
        columns = (
            replace(one, is_unique=True) if (one.column,) in uniques else one for one in entity.columns
        )
        return replace(entity, columns=tuple(columns), uniques=tuple(one for one in uniques if len(one) > 1))

    def _all(self, cls: Class, method: str) -> list[Value]:
        """Return what a schema's mixins list, and then what it does."""
        holders = (*self._listed(Obj(cls), "Mixin"), Obj(cls))
        return [one for holder in holders for one in self._listed(holder, method)]

    def _listed(self, holder: Value, name: str) -> list[Value]:
        method = self.vm.member(holder, name) if isinstance(holder, Obj) and holder.cls else None
        if not isinstance(method, Bound):
            return []
        with self.vm.budget.for_wiring():
            return [one for _, one in flattened(self.vm.call(method))]
