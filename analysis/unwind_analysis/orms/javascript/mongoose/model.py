"""Mongoose's models, as the project or Nest registers them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from unwind_analysis.detail.chains import option_of, receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.languages.javascript import types
from unwind_analysis.orms.javascript.mongoose.documents import Collection, Found
from unwind_analysis.orms.javascript.mongoose.naming import collection_of
from unwind_analysis.orms.javascript.mongoose.schemas import NEST, Blueprint, Paths, blueprint_of
from unwind_analysis.orms.javascript.watching import Seen, Watcher
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.javascript.decorators import decorators_of
from unwind_analysis.typings.javascript.forms import parts_of

_REGISTERS = re.compile(rb"model\s*(?:<[^()]*>)?\(\s*[^(),]+,|MongooseModule\s*\.forFeature")
_MENTIONS = re.compile(rb"[mM]ongoose")
_MOST_WRAPPERS = 12


class Mongoose(Model):
    name = "mongoose"
    title = "Mongoose"
    covers = (
        "Schemas with their options, `add` and the project's plugins; @nestjs/mongoose; the documents that "
        "queries give, with `select`, methods, statics and `toJSON`"
    )
    omits = "Discriminators, virtuals, aggregations, the paths that a library's plugin adds, and Typegoose"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._watcher = Watcher(self.vm, "model", "forFeature", "forFeatureAsync")

    def entities(self) -> Iterable[Entity]:
        models = {(one.name, one.made.at): one for one in self._registered()}.values()
        tables = {one.name: one.table or collection_of(one.name) for one in models}
        return [self._entity(one, tables) for one in models]

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        self._watcher.see(callee, arguments)
        path, name = callee.path if isinstance(callee, Library) else "", receiver_of(callee)[1]
        if name not in ("Schema", "model", "createForClass") or not self.vm.call_stack:
            return None
        first, second, at = arguments.at(0), arguments.at(1), self.vm.call_stack[-1].at
        if name == "model" and (model := text_of(first)):
            if isinstance(second, Blueprint):
                return Collection(self.session, model, second, text_of(arguments.at(2)), at)
            return self._named(model) if path.startswith("mongoose") else None
        if name == "Schema" and (path.startswith("mongoose") or not path):
            made = Blueprint(at, second)
            made.add(self.vm, first)
            return made
        return (
            blueprint_of(self.session, first) if path.startswith(NEST) and isinstance(first, Class) else None
        )

    def member(self, value: Library | Unknown) -> Value | None:
        """An injected model is known by its type."""
        if not (isinstance(value, Library) and value.path.startswith("mongoose.")):
            return None
        owner, name = receiver_of(value)
        model = self.collection_of(owner) if owner else None
        return model.member(self.vm, name, model) if model else None

    def collection_of(self, value: Value) -> Collection | None:
        if isinstance(value, Collection):
            return value
        declared = self.session.types.of(value)
        kind, given = parts_of(declared) if declared else ("", ())
        if not (kind.endswith("Model") and given and (cls := self.class_in(given[0]))):
            return None
        model = self.session.once(("mongoose", cls), partial(self._injected, cls))
        return model if isinstance(model, Collection) else None

    def shape(self, value: Value) -> Schema | None:
        return value.sent() if isinstance(value, Found) else None

    def _injected(self, cls: Class) -> Value:
        return Collection(
            self.session, cls.node.name or "", blueprint_of(self.session, cls), None, cls.node.at
        )

    def class_in(self, declared: Value) -> Class | None:
        pending = [declared]
        for one in pending:
            plain = self.session.types.plain(one)
            if isinstance(cls := base_of(plain), Class) and decorators_of(self.session, cls).of(NEST).listed:
                return cls
            name, given = parts_of(plain)
            if (name == types.INTERSECTION or name.endswith("Document")) and len(pending) < _MOST_WRAPPERS:
                pending += given
        return None

    def _named(self, name: str) -> Value | None:
        """Only the files that have the name are run, since they may in turn ask for other models."""
        quoted = re.compile(rb"model\s*(?:<[^()]*>)?\(\s*['\"`]%b['\"`]\s*," % re.escape(name).encode())
        seen = (one for path in self.session.memory.matching(quoted) for one in self._watcher.calls_in(path))
        return next((model for one in seen for model in self._models(one) if model.name == name), None)

    def _registered(self) -> Iterator[Collection]:
        memory = self.session.memory
        for path in memory.matching(_REGISTERS) if memory.matching(_MENTIONS) else ():
            for seen in self._watcher.calls_in(path):
                yield from self._models(seen)

    def _models(self, seen: Seen) -> Iterator[Collection]:
        vm, given = self.vm, seen.arguments
        listed = [(given.get(0), given.get(1), given.get(2))]
        if seen.name != "model":
            listed = []
            for one in first.items if isinstance(first := given.at(0), Seq) else ():
                factory = option_of(vm, one, "useFactory")
                made = (
                    vm.call_with(factory, Arguments(is_open=True))
                    if factory
                    else option_of(vm, one, "schema")
                )
                listed.append((option_of(vm, one, "name"), made, option_of(vm, one, "collection")))
        for name, made, table in listed:
            if type(made) is Obj and isinstance(seen.receiver, Library) and "mongoose" in seen.receiver.path:
                # A plain object is made into a schema.
                written, made = made, Blueprint(seen.at, None)
                made.add(vm, written)
            if (text := text_of(name)) and isinstance(made, Blueprint):
                yield Collection(self.session, text, made, text_of(table), seen.at)

    def _entity(self, model: Collection, tables: dict[str, str]) -> Entity:
        paths = Paths(self.session).of(model.made)
        relationships = (
            Relationship(
                name=column.name,
                kind="hasMany" if column.is_list else "belongsTo",
                target=target,
                at=column.at,
                columns=(column.name,),
            )
            for column, _, target, _ in paths
            if target
        )
        return Entity(
            name=model.name,
            table=model.table or collection_of(model.name),
            at=model.made.at,
            evidence=Evidence("orm", self.name, model.made.at),
            columns=tuple(replace(one.column, references=tables.get(one.target or "")) for one in paths),
            relationships=tuple(relationships),
        )
