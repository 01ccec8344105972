"""Sequelize's models, their instances, and the methods that associations give those."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import option_of
from unwind_analysis.effects.javascript.filters import spell_filter
from unwind_analysis.effects.javascript.forms import form_by_name
from unwind_analysis.effects.javascript.performing import perform_as
from unwind_analysis.effects.javascript.reading import (
    bare,
    entry,
    fields,
    known_text,
    library_of,
    option,
    receivers,
)
from unwind_analysis.effects.javascript.rows import build, saving, unsaved
from unwind_analysis.evaluate.values import NONE, Class, Library, Unknown, Value, base_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.orms.javascript.sequelize import naming
from unwind_analysis.orms.javascript.sequelize.declarations import name_of
from unwind_analysis.orms.javascript.sequelize.model import Row, Sequelize
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.steps import Step

# Each method of a model, with its action and the position of its options.
_STATIC: dict[str, tuple[str | None, int]] = {
    **dict.fromkeys(("findAll", "findOne", "findAndCountAll", "count", "findOrBuild"), (None, 0)),
    **dict.fromkeys(("findByPk", "findById", "sum", "min", "max"), (None, 1)),
    **dict.fromkeys(("create", "bulkCreate"), ("create", 1)),
    **dict.fromkeys(("findOrCreate", "findCreateFind"), ("upsert", 0)),
    **dict.fromkeys(("update", "increment", "decrement"), ("update", 1)),
    **dict.fromkeys(("destroy", "truncate"), ("delete", 0)),
    "upsert": ("upsert", 1),
    "restore": ("update", 0),
}
_CHANGES = ("update", "increment", "decrement", "restore")
_OF_A_ROW = ("save", "set", "destroy", "reload", *_CHANGES)
_SCOPES = ("scope", "unscoped")
_ACCESSOR = re.compile(r"\$?(get|count|has|set|add|remove|create)([A-Z]\w*)?")
_LINKS = {"add": "create", "create": "create", "remove": "delete", "set": "save"}

_GIVES = {"findAll": "many", "findOne": "one", "findByPk": "one", "create": "one", "count": "count"}


class SequelizeEffects(Effect):
    name = "sequelize-effects"
    title = "Sequelize"
    covers = "The queries of models, `include`, the methods of instances and those of associations"
    omits = "Hooks, scopes, and rows that are created through `include`"

    def perform(self, call: Call) -> Value | None:
        is_known = call.name in (*_STATIC, *_OF_A_ROW, *_SCOPES, "build") or _ACCESSOR.fullmatch(call.name)
        if call.is_own or not (is_known or call.node.constructs) or not self._entities():
            return None
        if call.node.constructs:
            entity = self._model(call.callee, call.node.callee)
            return build(call, entity.at) if entity else None
        written = call.node.callee.owner if isinstance(call.node.callee, ir.Member) else None
        for receiver in receivers(call):
            if entity := self._entity_of_row(call, receiver):
                return self._of_a_row(call, entity, receiver)
            if call.name in _SCOPES and self._model(receiver, written):
                return receiver
            if call.name in (*_STATIC, "build") and (entity := self._model(receiver, written)):
                return build(call, entity.at) if call.name == "build" else self._query(call, entity)
        return None

    def _entities(self) -> tuple[Entity, ...]:
        return self.session.entities(self.session.model(Sequelize))

    def _model(self, value: Value, written: ir.Node | None) -> Entity | None:
        """A name alone must be spelled as the model's is, or be read from the models: not `req.session`."""
        entity = (
            self.session.model(Sequelize).entity_of(value)
            if isinstance(value, Class | Library | Unknown)
            else None
        )
        if entity is None or isinstance(value, Class) or self.session.types.of(value):
            return entity
        if isinstance(value, Library) and library_of(self.session, value):
            return entity if "sequelize" in value.path.lower() else None
        holder = ir.label(written.owner) or "" if isinstance(written, ir.Member) else ""
        is_among_models = holder.rpartition(".")[2] in ("db", "models", "model")
        return entity if is_among_models or (name_of(value) or "")[:1].isupper() else None

    def _entity_of_row(self, call: Call, row: Value) -> Entity | None:
        if isinstance(row, Row):
            return row.entity
        cls = base_of(self.session.types.of(row) or row) if not isinstance(row, Class) else None
        place = cls.node.at if isinstance(cls, Class) else unsaved(call.tracer, row).entity
        return next((one for one in self._entities() if one.at == place), None)

    def _query(self, call: Call, entity: Entity) -> Value:
        action, position = _STATIC[call.name]
        written, options = call.written(position), call.arguments.get(position)
        step = Step("write" if action else "read", entity=entity.at, action=action)
        if call.name in ("findByPk", "findById") and (given := call.written(0)):
            key = next((one.name for one in entity.columns if one.is_primary), "id")
            step.expression = call.tracer.spell(ir.Operator("==", (ir.Name(key), given)))
        elif entry(written, "where") or option_of(self.vm, options, "where"):
            step.expression = spell_filter(call, option(written, "where"))
        step.query = form_by_name(call, _GIVES, call.written(1 if call.name == "findByPk" else position))
        if action:
            step.values = self._values(call) if position else fields(call, entry(written, "defaults"))
        included = [Step("read", entity=one) for one in self._included(entity, options)] if not action else []
        return perform_as(call, step, after=included)

    def _included(self, entity: Entity, options: Value | None) -> list[str]:
        targets = {one.name.lower(): one.name for one in self._entities()}
        targets |= {one.name.lower(): one.target for one in entity.relationships}
        found = []
        for _, one in flattened(option_of(self.vm, options, "include") or NONE):
            named = option_of(self.vm, one, "model") or option_of(self.vm, one, "association") or one
            found.append(targets.get((name_of(named) or "").lower(), ""))
        return [one for one in dict.fromkeys(found) if one]

    def _values(self, call: Call) -> dict[str, str]:
        if call.name not in ("increment", "decrement"):
            return {} if call.name == "restore" else fields(call, call.written(0))
        sign, by = "+" if call.name == "increment" else "-", entry(call.written(1), "by")
        name, amount = known_text(call.arguments.get(0)), call.tracer.spell(by) if by else "1"
        listed = call.written(0) if isinstance(bare(call.written(0)), ir.MapOf) else None
        amounts = {name: amount} if name else fields(call, listed)
        return {name: f"{name} {sign} {amount}" for name, amount in amounts.items()}

    def _of_a_row(self, call: Call, entity: Entity, row: Value) -> Value | None:
        if call.name == "set":
            unsaved(call.tracer, row).take_setting(call)
            return row
        if call.name == "save":
            return perform_as(call, saving(call.tracer, row, entity.at))
        if call.name in _CHANGES:
            return perform_as(
                call, Step("write", entity=entity.at, action="update", values=self._values(call))
            )
        if call.name == "destroy":
            return perform_as(call, Step("write", entity=entity.at, action="delete"))
        if call.name == "reload":
            return perform_as(call, Step("read", entity=entity.at))
        found = _ACCESSOR.fullmatch(call.name)
        name = known_text(call.arguments.get(0)) if call.name.startswith("$") else found and found[2]
        wanted = naming.singular(name or "").lower()
        link = next(
            (one for one in entity.relationships if naming.singular(one.name).lower() == wanted), None
        )
        return self._through(call, entity, link, found[1]) if found and link else None

    def _through(self, call: Call, entity: Entity, link: Relationship, verb: str) -> Value:
        """Whichever table holds the key is written."""
        if verb not in _LINKS:
            return perform_as(call, Step("read", entity=link.target))
        holder = entity.at if link.kind == "belongsTo" else link.target
        linked = Step(
            "write", entity=link.through or holder, action=_LINKS[verb] if link.through else "update"
        )
        if verb != "create":
            return perform_as(call, linked)
        values = fields(call, call.written(int(call.name.startswith("$"))))
        made = Step("write", entity=link.target, action="create", values=values)
        return perform_as(call, made, after=[linked] if link.through or link.kind == "belongsTo" else [])
