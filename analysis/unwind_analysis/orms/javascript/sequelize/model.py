"""Sequelize's entities, and the rows that its models' queries give."""

from collections.abc import Iterable

from unwind_analysis.detail.chains import option_of, receiver_of, texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, list_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Closure,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
)
from unwind_analysis.languages.javascript import types
from unwind_analysis.orms.javascript.sequelize.declarations import Declarations, name_of
from unwind_analysis.orms.javascript.sequelize.tables import Tables
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.javascript.forms import parts_of

_ONE = ("findOne", "findByPk", "findById", "create", "build")
_MANY = ("findAll", "bulkCreate")
_QUERIES = frozenset(
    (*_ONE, *_MANY, "findAndCountAll", "findOrCreate", "count", "update", "destroy", "upsert")
)
_SAME_ROW = ("save", "update", "reload", "set", "toJSON", "increment", "decrement")


class Row(Shaped):
    def __init__(self, entity: Entity, schema: Schema, cls: Class | None) -> None:
        super().__init__(schema)
        self.entity = entity
        self._cls = cls

    def member(self, vm: Machine, name: str) -> Value | None:
        own = classes.find(vm, classes.ancestry(vm, self._cls), name, self) if self._cls else None
        if own and name != "toJSON" and not isinstance(own, Closure):
            return own
        if name == "get":
            return Builtin(lambda _, given: vm.item(self, given.at(0)) if texts_of(given.at(0)) else self)
        if name in _SAME_ROW:
            return Builtin(lambda *_: self)
        return self if name == "dataValues" else super().member(vm, name)


class Sequelize(Model):
    name = "sequelize"
    title = "Sequelize"
    covers = (
        "`define`, `init` and sequelize-typescript; timestamps, `underscored`, the keys and join tables of "
        "associations; the rows that queries give, with `attributes` and `include`"
    )
    omits = "Scopes, indexes, a model's own `toJSON`, and the decorators of Sequelize 7"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._declarations = Declarations(session)

    def entities(self) -> Iterable[Entity]:
        models, associations = self._declarations.find()
        return Tables(self.vm, models).entities(associations)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        self._declarations.watcher.see(callee, arguments)
        receiver, name = receiver_of(callee)
        entity = self.entity_of(receiver) if receiver and name in _QUERIES and self.vm.exchange else None
        if entity is None:
            return None
        self.vm.touch(entity.at)
        options = arguments.get(1 if name in ("findByPk", "findById", "create") else 0)
        row = Row(entity, self._row(entity, options), receiver if isinstance(receiver, Class) else None)
        results: dict[str, Value] = {
            **dict.fromkeys(_ONE, row),
            **dict.fromkeys(_MANY, list_of(row)),
            "findAndCountAll": Obj(slots={"count": Shaped(schemas.INTEGER), "rows": list_of(row)}),
            "findOrCreate": Seq([row, Shaped(schemas.BOOLEAN)]),
            "count": Shaped(schemas.INTEGER),
        }
        return results.get(name)

    def entity_of(self, model: Value) -> Entity | None:
        entities = self.session.entities(self)
        declared = self.session.types.of(model) if entities and isinstance(model, Unknown) else None
        form, given = parts_of(declared) if declared else ("", ())
        model = given[0] if given and form in (types.TYPEOF, "ModelStatic", "ModelCtor") else model
        if isinstance(model, Class):
            return next((one for one in entities if one.at == model.node.at), None)
        name = (name_of(model) or "").lower() if entities else ""
        return next((one for one in entities if one.name.lower() == name), None)

    def _row(self, entity: Entity, options: Value | None) -> Schema:
        vm = self.vm
        chosen = option_of(vm, options, "attributes")
        excluded = texts_of(option_of(vm, chosen, "exclude"))
        names = texts_of(chosen) or [one.name for one in entity.columns if one.name not in excluded]
        row, included = entity.row(names), option_of(vm, options, "include")
        properties = list(schemas.properties_of(row).values())
        for one in (included.items if isinstance(included, Seq) else [included]) if included else ():
            named = (
                option_of(vm, one, "as") or option_of(vm, one, "association") or option_of(vm, one, "model")
            )
            name = (name_of(named or one) or "").lower()
            for link in [
                link for link in entity.relationships if name in (link.name.lower(), link.target.lower())
            ][:1]:
                target = next(other for other in self.session.entities(self) if other.name == link.target)
                held = self._row(target, one)
                held = schemas.array_of(held) if link.kind.endswith("Many") else schemas.nullable(held)
                evidence = row[schemas.EVIDENCE]._replace(at=link.at)
                properties.append(schemas.Property(link.name, schemas.marked(held, evidence), True))
        return schemas.object_of(properties, row[schemas.EVIDENCE])
