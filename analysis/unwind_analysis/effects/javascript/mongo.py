"""Mongoose's models and documents, and the collections of MongoDB's driver, which has the same methods."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, flag_of, option_of
from unwind_analysis.effects.javascript.filters import spell_filter
from unwind_analysis.effects.javascript.performing import perform_as, take_back
from unwind_analysis.effects.javascript.reading import (
    bare,
    entry,
    fields,
    known_text,
    library_of,
    options_of,
    receivers,
)
from unwind_analysis.effects.javascript.rows import build, saving, unsaved
from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.orms.javascript.mongoose.documents import Found
from unwind_analysis.orms.javascript.mongoose.model import Mongoose
from unwind_analysis.shapes.steps import Step

_UNFILTERED = ("aggregate", "distinct", "estimatedDocumentCount", "where", "bulkWrite")
_ACTIONS: dict[str, str | None] = {
    **dict.fromkeys(("find", "findOne", "findById", "exists", "count", "countDocuments", "paginate")),
    **dict.fromkeys(_UNFILTERED),
    **dict.fromkeys(("create", "insert", "insertOne", "insertMany"), "create"),
    **dict.fromkeys(("update", "updateOne", "updateMany", "replaceOne", "findOneAndReplace"), "update"),
    **dict.fromkeys(("findOneAndUpdate", "findByIdAndUpdate"), "update"),
    **dict.fromkeys(("remove", "deleteOne", "deleteMany", "findOneAndDelete", "findOneAndRemove"), "delete"),
    **dict.fromkeys(("findByIdAndDelete", "findByIdAndRemove"), "delete"),
    "bulkWrite": "save",
}


class MongoEffects(Effect):
    name = "mongo-effects"
    title = "Mongoose and MongoDB"
    covers = "The queries of models and of the driver's collections, and a document's `save` and `deleteOne`"
    omits = "Middleware, `populate`, and the stages of an aggregation"

    def perform(self, call: Call) -> Value | None:
        if call.is_own:
            return None
        if call.node.constructs:
            model = next(
                filter(None, map(self.session.model(Mongoose).collection_of, options_of(call.callee))), None
            )
            return model and build(call, model.made.at)
        for receiver in receivers(call) if call.name in (*_ACTIONS, "save", "set") else ():
            if entity := self._document(call, receiver):
                return self._of_a_document(call, receiver, entity)
            if call.name in _ACTIONS and (model := self.session.model(Mongoose).collection_of(receiver)):
                return perform_as(call, self._query(call, model.made.at))
            last = chain_of(receiver).links[-1:]
            if call.name in _ACTIONS and last and last[0].name == "collection" and last[0].arguments:
                name = known_text(last[0].arguments.get(0))
                if "firebase" not in library_of(self.session, receiver):
                    return perform_as(call, self._query(call, name))
        return None

    def _document(self, call: Call, value: Value) -> ir.Site | str | None:
        if isinstance(value, Found):
            return value.model.made.at
        declared = self.session.types.of(value)
        cls = self.session.model(Mongoose).class_in(declared) if declared else None
        made = unsaved(call.tracer, value).entity
        is_ours = made and any(one.at == made for one in self.session.entities(self.session.model(Mongoose)))
        return cls.node.at if cls else made if is_ours else None

    def _of_a_document(self, call: Call, document: Value, entity: ir.Site | str) -> Value | None:
        if call.name == "save":
            return perform_as(call, saving(call.tracer, document, entity))
        if call.name == "set":
            unsaved(call.tracer, document).take_setting(call)
            return document
        action, query = _ACTIONS[call.name], call.earlier
        if action not in ("update", "delete"):
            return None
        step = Step("write", entity=entity, action=action)
        step.values = self._changes(call, call.written(0)) if action == "update" else {}
        owner = call.node.callee.owner if isinstance(call.node.callee, ir.Member) else None
        if query and isinstance(owner, ir.Call) and not owner.awaited and take_back(call, query):
            # The query has only chosen what to write.
            step.expression = query.expression
        return perform_as(call, step)

    def _query(self, call: Call, entity: ir.Site | str | None) -> Step:
        action, first = _ACTIONS[call.name], call.written(0)
        step = Step("write" if action else "read", entity=entity, action=action)
        if action == "create":
            step.values = fields(call, first)
        elif "ById" in call.name and first:
            step.expression = call.tracer.spell(ir.Operator("==", (ir.Name("_id"), first)))
        elif call.name not in _UNFILTERED:
            step.expression = spell_filter(call, first)
        if action == "update":
            step.values = self._changes(call, call.written(1))
            step.action = "upsert" if flag_of(option_of(self.vm, call.arguments.get(2), "upsert")) else action
        return step

    def _changes(self, call: Call, written: ir.Node | None) -> dict[str, str]:
        values: dict[str, str] = {}
        for key, text in fields(call, bare(written)).items():
            if not key.startswith("$"):
                values[key] = text
                continue
            for name, given in fields(call, entry(written, key)).items():
                forms = {"$set": given, "$setOnInsert": given, "$inc": f"{name} + {given}", "$unset": "null"}
                values[name] = forms.get(key, f"{key[1:]}({name}, {given})")
        return values
